# SPDX-License-Identifier: GPL-3.0-or-later
"""Regeneration of selected body parts and frames, in a copy of the rig's active action."""

import json
from dataclasses import replace

import bpy

from motiondoor.errors import MotionDoorError
from motiondoor.motion.motion import concatenate_motions
from motiondoor.motion.root_motion import RootTransform
from motiondoor.plan.schema import MAX_SECONDS, Plan
from motiondoor.request import BODY_PARTS, MIN_SECONDS
from motiondoor.retarget.baking import rebake_motion

from ..backend_client import await_response
from ..scene import actions, takes
from ..scene.action_writer import build_bake_options, write_baked_action
from ..scene.armature_reader import get_active_rig_handle
from ..scene.motion_constraints import encode_motion, read_motion_constraints
from ..scene.pose_sampler import sample_animation
from ..tasks import Coroutine
from .generation import CONTEXT_SECONDS, SEED_LIMIT

_LOOP_MARGIN_FRAME_COUNT = 2  # preserved at each end of a loop, so that it stays seamless


def regenerate_take(
    context: bpy.types.Context,
    prompt: str,
    parts: list[str],
    frames: range | None,
    seed: int | None = None,
) -> Coroutine[list[str]]:
    """Regenerate `parts` over `frames` (None for all), and return warnings.

    An empty `prompt` selects the edited plan, and `seed` defaults to the take's seed plus 1.
    """
    rig_handle = get_active_rig_handle(context)
    action, fps = actions.get_active_action(rig_handle.armature), rig_handle.fps
    if not action:
        raise MotionDoorError("This rig has no action to regenerate a part of.")
    if not parts:
        raise MotionDoorError("Choose at least one body part.")
    action_frames = actions.get_action_frames(action, rig_handle.armature)
    name, action_uid = action.name, action.session_uid
    frames = _clamp_frame_range(
        action, action_frames, action_frames if frames is None else frames, fps
    )
    seed = (action.motiondoor.seed + 1) % SEED_LIMIT if seed is None else seed
    request = {"prompt": prompt, "parts": parts, "seconds": len(frames) / fps, "fps": fps}
    if prompt.strip():
        plan = takes.build_timed_plan(action, rig_handle.armature, fps)
    else:
        plan = Plan.from_dict(takes.read_edited_plan(rig_handle.armature))
        boundary_fractions = (
            (boundary_frame - action_frames.start) / len(action_frames)
            for boundary_frame in (frames.start, frames.stop)
        )
        request["plan"] = plan.slice_periods(*boundary_fractions).to_dict()

    context_frame_count = round(CONTEXT_SECONDS * fps)
    sampled_frames = range(
        max(frames.start - context_frame_count, action_frames.start),
        min(frames.stop + context_frame_count, action_frames.stop),
    )
    start_index = frames.start - sampled_frames.start
    stop_index = frames.stop - sampled_frames.start
    source_animation = yield from sample_animation(rig_handle, sampled_frames)
    floor_transform = RootTransform(
        (0, source_animation.compute_root_transform(rig_handle.rig).position[1], 0)
    )
    context_motion = floor_transform.to_local(source_animation.to_motion(rig_handle.rig))
    constraints = read_motion_constraints(rig_handle, floor_transform, frames)
    request |= constraints.request | {
        "over": encode_motion(context_motion),
        "start": start_index / fps,
        "seed": seed,
    }
    response = yield from await_response(context, request)
    actions.verify_active_action(rig_handle.armature, action_uid)

    motion = floor_transform.to_world(
        concatenate_motions(
            [context_motion[:start_index], response.motion, context_motion[stop_index:]]
        )
    )
    poses = {start_index + frame: pose for frame, pose in constraints.poses.items()}
    boundary_indices = (start_index - 2, start_index - 1, stop_index, stop_index + 1)
    poses |= {
        boundary_frame: source_animation[[boundary_frame]]
        for boundary_frame in boundary_indices
        if 0 <= boundary_frame < len(sampled_frames)
    }
    hand_targets = [
        replace(hand_target, frame=start_index + hand_target.frame)
        for hand_target in constraints.hand_targets
    ]
    options = build_bake_options(rig_handle, poses=poses, touches=hand_targets)
    baked_animation = rebake_motion(
        motion, rig_handle.rig, source_animation, parts, options
    ).slice_frames(slice(start_index, stop_index))
    write_baked_action(rig_handle, baked_animation, frames, name, None, keep_later=True)
    if prompt.strip():
        generated_plan = Plan.from_dict(json.loads(response.plan))
        plan = plan.overlay_plan(generated_plan, (frames.start - action_frames.start) / fps)
    takes.store_take_record(rig_handle.armature, plan.to_json(), seed, response.model)
    return response.notes


def regenerate_block(context: bpy.types.Context) -> Coroutine[list[str]]:
    """Regenerate the selected block with its next seed, preserving its boundary poses."""
    rig_handle = get_active_rig_handle(context)
    settings = rig_handle.armature.motiondoor
    block_index = settings.blocks_index
    if not 0 <= block_index < len(settings.blocks):
        raise MotionDoorError("Select a block first.")
    block = settings.blocks[block_index]
    start_frame = settings.sequence_start + sum(
        previous_block.frames for previous_block in settings.blocks[:block_index]
    )
    frames, seed = range(start_frame, start_frame + block.frames), (block.seed + 1) % SEED_LIMIT
    notes = yield from regenerate_take(context, block.prompt, list(BODY_PARTS), frames, seed)
    for block in rig_handle.armature.motiondoor.blocks[block_index : block_index + 1]:
        block.seed = seed
    return notes


def _clamp_frame_range(
    action: bpy.types.Action, action_frames: range, frames: range, fps: float
) -> range:
    margin_frame_count = _LOOP_MARGIN_FRAME_COUNT * action.use_cyclic
    frames = range(
        max(frames.start, action_frames.start + margin_frame_count),
        min(frames.stop, action_frames.stop - margin_frame_count),
    )
    if not MIN_SECONDS * fps <= len(frames) <= MAX_SECONDS * fps:
        raise MotionDoorError(
            f"The range lasts {len(frames) / fps:.2f} s, but must last {MIN_SECONDS} to "
            f"{MAX_SECONDS:g} s within the action's frames, "
            f"{action_frames[0]} to {action_frames[-1]}."
        )
    return frames
