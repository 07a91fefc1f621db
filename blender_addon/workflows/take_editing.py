# SPDX-License-Identifier: GPL-3.0-or-later
"""Coroutines that create or annotate a take without the backend."""

import json
from dataclasses import replace
from pathlib import Path

import bpy

from motiondoor.errors import MotionDoorError
from motiondoor.motion.contacts import detect_footfalls
from motiondoor.motion.resample import resample_motion
from motiondoor.motion.root_motion import RootTransform, get_initial_root_transform
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.schema import Plan

from ..motion_files import read_motion_file
from ..scene import actions, takes
from ..scene.action_writer import create_take
from ..scene.armature_reader import (
    RigHandle,
    get_active_armature,
    get_active_rig_handle,
    get_scene_fps,
)
from ..scene.mannequin import add_mannequin
from ..scene.pose_sampler import sample_animation
from ..tasks import Coroutine

_FOOTSTEP_MARKER_NAMES = ("Footstep L", "Footstep R")


def apply_motion_file(context: bpy.types.Context, path: Path, take_name: str) -> Coroutine[None]:
    """Create a take from a motion file, starting at the current frame."""
    frame = context.scene.frame_current
    rig_handle = get_active_rig_handle(context) if get_active_armature(context) else None
    motion = yield from read_motion_file(path, take_name)
    end_mode = "LOOP" if motion.loop else "FREE"
    motion = resample_motion(motion, get_scene_fps(context.scene))
    rig_handle = rig_handle or RigHandle(context, add_mannequin(context))
    local_motion = get_initial_root_transform(motion).to_local(motion)
    create_take(rig_handle, local_motion, frame, path.stem, ends=end_mode)
    takes.show_plan(rig_handle.armature, "")


def mirror_take(context: bpy.types.Context) -> Coroutine[None]:
    """Create a take from the active action, with its motion, plan and prompt mirrored."""
    rig_handle = get_active_rig_handle(context)
    source_action = actions.require_active_action(rig_handle.armature)
    frames = actions.get_action_frames(source_action, rig_handle.armature)
    is_loop, action_uid = source_action.use_cyclic, source_action.session_uid
    name = f"{source_action.name[:54]} mirrored"
    animation = yield from sample_animation(rig_handle, frames[: len(frames) - is_loop])
    actions.verify_active_action(rig_handle.armature, action_uid)
    root_transform = animation.compute_root_transform(rig_handle.rig)
    motion = root_transform.to_local(animation.to_motion(rig_handle.rig)).mirror_sides()
    end_mode = "LOOP" if is_loop else "FREE"
    take = create_take(
        rig_handle, motion, frames[0], name, root_transform, ends=end_mode, mirror=True
    )
    record, options = take.motiondoor, takes.read_options(take)
    if record.plan:
        record.plan = Plan.from_dict(json.loads(record.plan)).mirror_sides().to_json()
        record.prompt = mirror_text(record.prompt)
    record.generation_options = replace(options, direction=-options.direction).to_json()
    takes.show_plan(rig_handle.armature, record.plan)


def mark_footsteps(context: bpy.types.Context) -> Coroutine[int]:
    """Replace the active action's footstep markers, and return the marker count."""
    rig_handle = get_active_rig_handle(context)
    action = actions.require_active_action(rig_handle.armature)
    frames, action_name = actions.get_action_frames(action, rig_handle.armature), action.name
    animation = yield from sample_animation(rig_handle, frames)
    floor_height = animation.compute_root_transform(rig_handle.rig).position[1]
    floor_transform = RootTransform((0, floor_height, 0))
    footfalls = detect_footfalls(floor_transform.to_local(animation.to_motion(rig_handle.rig)))
    if action_name not in bpy.data.actions:
        raise MotionDoorError(f'The action "{action_name}" was deleted during sampling.')
    markers = bpy.data.actions[action_name].pose_markers
    for index in reversed(range(len(markers))):
        if markers[index].name in _FOOTSTEP_MARKER_NAMES:
            markers.remove(markers[index])
    for frame_index, side in footfalls:
        markers.new(_FOOTSTEP_MARKER_NAMES[side]).frame = frames[frame_index]
    return len(footfalls)
