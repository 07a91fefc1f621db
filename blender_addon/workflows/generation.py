# SPDX-License-Identifier: GPL-3.0-or-later
"""Coroutines that request motion from the backend and write it as new takes."""

import json
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from motiondoor.errors import MotionDoorError
from motiondoor.motion.root_motion import RootTransform
from motiondoor.plan.schema import MAX_SECONDS, Plan

from ..backend_client import GenerationResponse, await_response
from ..options import GenerationOptions
from ..scene import actions, takes
from ..scene.action_writer import create_take, get_root_transform
from ..scene.armature_reader import (
    RigHandle,
    get_active_armature,
    get_active_rig_handle,
    get_scene_fps,
)
from ..scene.mannequin import add_mannequin
from ..scene.motion_constraints import MotionConstraints, encode_motion, read_motion_constraints
from ..scene.pose_sampler import sample_animation, sample_pose_at_frame
from ..tasks import Coroutine

CONTEXT_SECONDS = 1.2
SEED_LIMIT = 2**31  # exclusive upper bound of an IntProperty


def generate_takes(
    context: bpy.types.Context,
    options: GenerationOptions,
    frame: int,
    plan: dict[str, Any] | None = None,
    take_count: int = 1,
) -> Coroutine[list[str]]:
    """Generate `take_count` takes with consecutive seeds from `frame`, and return warnings."""
    fps, end_mode, prompt = get_scene_fps(context.scene), options.ends, options.prompt
    seeds = [(options.seed + take_index) % SEED_LIMIT for take_index in range(take_count)]
    seconds = options.get_duration_seconds(fps)
    rig_handle = get_active_rig_handle(context) if get_active_armature(context) else None
    units_per_meter = _get_units_per_meter(rig_handle) if rig_handle else 1
    request = options.build_request(fps, units_per_meter) | {"plan": plan}
    root_transform, constraints = RootTransform(), MotionConstraints()
    frame_range = range(frame, frame + round((seconds or MAX_SECONDS) * fps) + 1)
    if rig_handle and end_mode == "CONTINUE":
        root_transform = sample_pose_at_frame(rig_handle, frame).compute_root_transform(
            rig_handle.rig, exact=True
        )
        constraints = yield from _build_continuation_constraints(
            rig_handle, root_transform, frame_range
        )
    elif rig_handle:
        root_transform = get_root_transform(rig_handle, frame)
        if end_mode != "LOOP":
            constraints = read_motion_constraints(rig_handle, root_transform, frame_range)
    response_by_seed = {}
    for seed in seeds:
        response_by_seed[seed] = yield from await_response(
            context, request | constraints.request | {"seed": seed}
        )
    rig_handle = rig_handle or RigHandle(context, add_mannequin(context))
    previous_action = actions.get_active_action(rig_handle.armature)
    title = " ".join(prompt.split()) or "Plan"
    for seed in seeds[::-1]:
        if end_mode == "CONTINUE" and previous_action:
            actions.assign_action(rig_handle.armature, previous_action)
        name = f"{title[:50]} #{seed}" if take_count > 1 else title
        take = create_take(
            rig_handle,
            response_by_seed[seed].motion,
            frame,
            name,
            root_transform,
            constraints,
            end_mode,
        )
        _record_take(rig_handle, take, response_by_seed[seed], replace(options, seed=seed), frame)
    return response_by_seed[seeds[0]].notes + _list_constraint_warnings(
        rig_handle, frame_range, end_mode
    )


def generate_from_plan(context: bpy.types.Context, seed: int | None = None) -> Coroutine[list[str]]:
    """Generate from the edited plan, with the active take's options and start frame."""
    armature, scene = get_active_rig_handle(context).armature, context.scene
    take, plan = actions.get_active_action(armature), takes.read_edited_plan(armature)
    if take and takes.is_take_of_rig(take, armature):
        options, frame = takes.read_options(take), actions.get_action_frames(take, armature)[0]
        keeps_duration = not takes.has_edited_timing(armature, take)
    else:
        options, frame = GenerationOptions.from_properties(scene.motiondoor), scene.frame_current
        keeps_duration = False
    if not keeps_duration:
        options = replace(options, seconds=0, frames=0)
    if seed is not None:
        options = replace(options, seed=seed)
    return (yield from generate_takes(context, options, frame, plan))


def generate_draft(context: bpy.types.Context, change_kind: str) -> Coroutine[list[str]]:
    """Generate a Live draft after a `change_kind` to the "prompt", the "plan" or the "seed".

    It replaces the previous draft, unless that is kept, is edited, or has an edited plan.
    """
    rig_handle, scene_settings = get_active_rig_handle(context), context.scene.motiondoor
    take = actions.get_active_action(rig_handle.armature)
    frame, previous_take_uid = context.scene.frame_current, 0
    if take and takes.is_take_of_rig(take, rig_handle.armature):
        frame = actions.get_action_frames(take, rig_handle.armature)[0]
        previous_take_uid = take.session_uid
    uses_plan = change_kind != "prompt" and len(rig_handle.armature.motiondoor.periods) > 0
    if uses_plan:
        notes = yield from generate_from_plan(
            context, scene_settings.seed if change_kind == "seed" else None
        )
    else:
        notes = yield from generate_takes(
            context, GenerationOptions.from_properties(scene_settings), frame
        )
    armature = rig_handle.armature
    draft_take, has_edited_plan = actions.require_active_action(armature), change_kind == "plan"
    for take in (
        candidate
        for candidate in takes.list_takes(armature)
        if candidate.session_uid == previous_take_uid
    ):
        had_edits = take.motiondoor.has_edited_plan
        has_edited_plan |= uses_plan and had_edits
        if take.motiondoor.draft and (uses_plan or not had_edits) and takes.is_disposable(take):
            bpy.data.actions.remove(take)
            draft_take.name = " ".join(draft_take.motiondoor.prompt.split()) or draft_take.name
            takes.register_take(draft_take, armature)  # the name is part of the fingerprint
    draft_take.motiondoor.draft = draft_take.motiondoor.fingerprint
    draft_take.motiondoor.has_edited_plan = has_edited_plan
    return notes


def generate_sequence(context: bpy.types.Context) -> Coroutine[list[str]]:
    """Generate one take from the rig's blocks, and return warnings."""
    rig_handle = get_active_rig_handle(context)
    settings = rig_handle.armature.motiondoor
    if not settings.blocks:
        raise MotionDoorError("The sequence is empty; add a block.")
    frame, frame_count = settings.sequence_start, sum(block.frames for block in settings.blocks)
    blocks = [
        {"prompt": block.prompt, "seconds": block.frames / rig_handle.fps, "seed": block.seed}
        for block in settings.blocks
    ]
    prompt = ", then ".join(block["prompt"] for block in blocks)
    root_transform = get_root_transform(rig_handle, frame)
    constraints = read_motion_constraints(
        rig_handle, root_transform, range(frame, frame + frame_count)
    )
    response = yield from await_response(
        context, {"blocks": blocks, "fps": rig_handle.fps} | constraints.request
    )
    take = create_take(rig_handle, response.motion, frame, prompt, root_transform, constraints)
    _record_take(rig_handle, take, response, GenerationOptions(prompt, blocks[0]["seed"]), frame)
    return response.notes


def _build_continuation_constraints(
    rig_handle: RigHandle, root_transform: RootTransform, frame_range: range
) -> Coroutine[MotionConstraints]:
    """Add the preceding animation as context, or only the current pose if that is unkeyed."""
    current_pose = sample_pose_at_frame(rig_handle, frame_range[0])
    context_frame_count = round(CONTEXT_SECONDS * rig_handle.fps)
    history_animation = current_pose[[0] * (context_frame_count + 1)]
    if actions.get_active_action(rig_handle.armature) or actions.has_strips(rig_handle.armature):
        sampled_history = yield from sample_animation(
            rig_handle, range(frame_range[0] - context_frame_count, frame_range[0] + 1)
        )
        if np.allclose(sampled_history.rotations[-1], current_pose.rotations[0], atol=1e-3):
            history_animation = sampled_history
    constraints = read_motion_constraints(rig_handle, root_transform, frame_range)
    context_motion = root_transform.to_local(history_animation.to_motion(rig_handle.rig))
    constraints.request |= {
        "over": encode_motion(context_motion),
        "start": context_frame_count / rig_handle.fps,
    }
    constraints.poses[0] = current_pose
    return constraints


def _record_take(
    rig_handle: RigHandle,
    take: bpy.types.Action,
    response: GenerationResponse,
    options: GenerationOptions,
    frame: int,
) -> None:
    """Store the take's record. If it starts before `frame`, extend its prompt and plan."""
    plan = ""
    offset_seconds = (
        frame - actions.get_action_frames(take, rig_handle.armature)[0]
    ) / rig_handle.fps
    prompt, seed = options.prompt, options.seed
    if offset_seconds > 0:
        previous_plan = takes.read_stored_plan(take)
        previous_plan = previous_plan.slice_periods(
            0, offset_seconds / (previous_plan.seconds or offset_seconds)
        )
        plan = previous_plan.overlay_plan(
            Plan.from_dict(json.loads(response.plan)), offset_seconds
        ).to_json()
        prompt = ", then ".join(filter(None, (take.motiondoor.prompt[-1000:], prompt)))
        # One request now covers both parts, so only their common options apply.
        previous_options = takes.read_options(take)
        options = GenerationOptions(
            prompt,
            seed,
            ends="CONTINUE" if previous_options.ends == "CONTINUE" else "FREE",
            speed=options.speed if options.speed == previous_options.speed else 0,
            direction=options.direction if options.direction == previous_options.direction else 0,
        )
    take.motiondoor.prompt, take.motiondoor.generation_options = prompt, options.to_json()
    takes.store_take_record(rig_handle.armature, plan or response.plan, seed, response.model)


def _list_constraint_warnings(rig_handle: RigHandle, frame_range: range, ends: str) -> list[str]:
    settings = rig_handle.armature.motiondoor
    frames = [row.frame for row in (*settings.marks, *settings.poses)]
    if ends == "LOOP" and (frames or settings.path):
        return ["A loop does not use the rig's path, marks or key poses."]
    if ends == "LOOP" and settings.ground:
        return ["A loop does not use the rig's ground."]
    if late_frames := [frame for frame in frames if frame >= frame_range.stop]:
        return [f"The take ends before the mark or key pose at frame {min(late_frames)}."]
    return []


def _get_units_per_meter(rig_handle: RigHandle) -> float:
    """Return the world units per canonical meter at this rig's scale."""
    return float(rig_handle.rig.humanoid.units_per_meter * rig_handle.matrix_world.median_scale)
