# SPDX-License-Identifier: GPL-3.0-or-later
"""Transactional writing of baked channels as a new take: a failure restores the rig."""

import math
from dataclasses import replace
from typing import Any

import bpy

from motiondoor.errors import MotionDoorError
from motiondoor.motion.motion import Motion
from motiondoor.motion.root_motion import RootTransform
from motiondoor.retarget.baking import BakedAnimation, BakeOptions, bake_motion
from motiondoor.retarget.rigify import is_rigify
from motiondoor.retarget.skin import measure_shape
from motiondoor.retarget.verification import find_deviating_bone

from . import actions, takes
from .armature_reader import RigHandle
from .blending import copy_flattened_action
from .frame_evaluation import create_pose_restorer
from .keyframes import write_action
from .mirroring import find_retargeted_paths, mirror_action
from .motion_constraints import MotionConstraints
from .pose_sampler import sample_pose_at_frame, sample_poses
from .skin import read_skinned_meshes

_RIGIFY_SAMPLE_COUNT = 16


def get_root_transform(rig_handle: RigHandle, frame: int) -> RootTransform:
    """Return the root transform at `frame`; up to a take's first frame, its stored one."""
    action = actions.get_active_action(rig_handle.armature)
    pose = sample_pose_at_frame(rig_handle, frame)
    is_take = takes.is_take_of_rig(action, rig_handle.armature)
    has_stance = bool(action and is_take and action.motiondoor.is_property_set("stance"))
    if action and has_stance and frame <= actions.get_action_frames(action, rig_handle.armature)[0]:
        *position, facing_angle = action.motiondoor.stance
        return RootTransform(tuple(position), facing_angle)
    return pose.compute_root_transform(rig_handle.rig, exact=has_stance)


def build_bake_options(rig_handle: RigHandle, **extra_options: Any) -> BakeOptions:
    """Return the rig's bake settings, combined with `extra_options`."""
    settings = rig_handle.armature.motiondoor
    if settings.avoid_collisions:
        extra_options["shape"] = measure_shape(
            rig_handle.rig, read_skinned_meshes(rig_handle.context.scene, rig_handle.armature)
        )
    extra_options["avoid_collisions"] = settings.avoid_collisions
    root_motion = settings.root_motion
    # Blender's FBX importer converts Unreal's root bone to the armature object.
    is_root_object = rig_handle.armature.name.partition(".")[0].lower() == "root"
    if root_motion == "ROOT" and rig_handle.rig.root is None and is_root_object:
        root_motion = "OBJECT"
    return BakeOptions(root_motion, settings.arm_spacing, **extra_options)


def create_take(
    rig_handle: RigHandle,
    motion: Motion,
    frame: int,
    name: str,
    root_transform: RootTransform | None = None,
    constraints: MotionConstraints | None = None,
    ends: str = "FREE",
    *,
    mirror: bool = False,
) -> bpy.types.Action:
    """Bake `motion` as a new take from `frame`. With `ends` "CONTINUE", keep earlier keyframes."""
    root_transform = root_transform or get_root_transform(rig_handle, frame)
    constraints = constraints or MotionConstraints()
    last_index, is_loop = len(motion) - 1, ends == "LOOP"
    poses = {min(frame_index, last_index): pose for frame_index, pose in constraints.poses.items()}
    hand_targets = [
        replace(hand_target, frame=min(hand_target.frame, last_index))
        for hand_target in constraints.hand_targets
    ]
    options = build_bake_options(rig_handle, loop=is_loop, poses=poses, touches=hand_targets)
    baked_animation = bake_motion(motion, rig_handle.rig, root_transform, options)
    frames = range(frame, frame + len(motion) + is_loop)
    previous_action = actions.get_active_action(rig_handle.armature)
    should_append = (
        ends == "CONTINUE"
        and previous_action
        and actions.get_action_frames(previous_action, rig_handle.armature)[0] < frame
    )
    return write_baked_action(
        rig_handle,
        baked_animation,
        frames,
        name,
        None if should_append else root_transform,
        loop=is_loop,
        mirror=mirror,
    )


def write_baked_action(
    rig_handle: RigHandle,
    baked_animation: BakedAnimation,
    frames: range,
    name: str,
    root_transform: RootTransform | None,
    keep_later: bool = False,
    *,
    loop: bool = False,
    mirror: bool = False,
) -> bpy.types.Action:
    """Write `baked_animation` over `frames` into a new take, and assign it.

    If `root_transform` is None, the take is a copy of the active action. With `mirror`, it is a
    mirrored copy, in which only the body's keyframes are replaced.
    """
    armature = rig_handle.armature
    previous_action = actions.get_active_action(armature)
    restore_pose = create_pose_restorer(armature)
    had_animation = armature.animation_data is not None
    should_copy = previous_action and (root_transform is None or mirror)
    action = (
        copy_flattened_action(rig_handle.context.scene, armature)
        if should_copy
        else bpy.data.actions.new(name)
    )
    try:
        action.name = name
        if not (keep_later or mirror):
            action.use_frame_range = action.use_cyclic = False
        if previous_action and root_transform and armature.matrix_basis != rig_handle.matrix_basis:
            armature.matrix_basis = rig_handle.matrix_basis
        data_paths = None
        if mirror:
            data_paths = find_retargeted_paths(rig_handle, baked_animation)
            mirror_action(action, rig_handle, data_paths)
        write_action(action, rig_handle, baked_animation, frames, keep_later, data_paths)
        if loop:
            action.frame_range, action.use_cyclic = (frames[0], frames[-1]), True
        actions.assign_action(armature, action)
        if baked_animation.expected:
            with actions.unhide_action(armature):
                _verify_baked_action(rig_handle, baked_animation, frames)
    except BaseException:
        if previous_action:
            actions.assign_action(armature, previous_action)
        bpy.data.actions.remove(action)
        if not had_animation:
            armature.animation_data_clear()
        restore_pose()
        raise
    takes.register_take(action, armature)
    actions.unhide_action(armature)
    if actions.has_strips(armature) and armature.animation_data.action_extrapolation == "HOLD":
        armature.animation_data.action_extrapolation = "HOLD_FORWARD"  # HOLD masks earlier strips
    if root_transform:
        action.motiondoor.stance = (*root_transform.position, root_transform.facing)
    rig_handle.context.view_layer.update()
    return action


def _verify_baked_action(
    rig_handle: RigHandle, baked_animation: BakedAnimation, frames: range
) -> None:
    """Raise MotionDoorError if unsupported constraints make a limb differ from
    `baked_animation`.
    """
    rig, armature = rig_handle.rig, rig_handle.armature
    limb_bones = [
        rig.body_bones[joint] for limb in rig.limbs for joint in (limb.upper, limb.lower, limb.end)
    ]
    bone_names = [
        rig.armature.bones[index].name for index in rig.armature.find_dependencies(limb_bones)
    ]
    if not (
        armature.visible_get() and any(armature.pose.bones[name].constraints for name in bone_names)
    ):
        return
    # Rigify's constraints are supported, and evaluating its hundreds of bones is slow.
    stride = math.ceil(len(frames) / _RIGIFY_SAMPLE_COUNT) if is_rigify(rig.armature) else 1
    frame_indices = range(0, len(frames), stride)
    actual = sample_poses(rig_handle, frames[::stride])
    if deviation := find_deviating_bone(rig, baked_animation.expected, actual, frame_indices):
        bone_index, frame_index = deviation
        raise MotionDoorError(
            f'The bone "{rig.armature.bones[bone_index].name}" does not follow its keys at frame '
            f"{frames[frame_index]}, because of unsupported constraints; disable them, or choose "
            "the rig's controls in the bone map."
        )
