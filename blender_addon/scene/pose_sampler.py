# SPDX-License-Identifier: GPL-3.0-or-later
"""Sampling of a rig's evaluated pose, after constraints, drivers and the NLA."""

import json
import time
from collections.abc import Sequence

import bpy
import numpy as np

from motiondoor.arrays import Array
from motiondoor.errors import MotionDoorError
from motiondoor.motion.rotations import (
    from_quaternions,
    invert_rotations,
    remove_scale,
    to_quaternions,
)
from motiondoor.retarget.constraint_evaluator import RigidTransform
from motiondoor.retarget.sampled_animation import SampledAnimation

from ..tasks import Coroutine
from . import actions
from .armature_reader import RigHandle
from .frame_evaluation import create_isolated_evaluator

_TIME_SLICE_SECONDS = 0.025


def sample_current_pose(rig_handle: RigHandle) -> SampledAnimation:
    """Return the current pose as one frame in armature space."""
    rig_handle.context.view_layer.update()
    return _build_sampled_animation(
        rig_handle, [_read_pose_matrices(rig_handle.armature)], [np.eye(4)]
    )


def sample_pose_at_frame(rig_handle: RigHandle, frame: int) -> SampledAnimation:
    """Return the pose at `frame`, and update the handle's object space to that frame."""
    if frame == rig_handle.context.scene.frame_current:
        return sample_current_pose(rig_handle)
    with create_isolated_evaluator(rig_handle.context.scene, rig_handle.armature) as evaluate_frame:
        evaluated_armature = evaluate_frame(frame)
        rig_handle.update_object_space(evaluated_armature)
        return _build_sampled_animation(
            rig_handle, [_read_pose_matrices(evaluated_armature)], [np.eye(4)]
        )


def sample_poses(rig_handle: RigHandle, frames: Sequence[int]) -> SampledAnimation:
    """Return the poses at `frames` in armature space, without the object's motion."""
    with create_isolated_evaluator(rig_handle.context.scene, rig_handle.armature) as evaluate_frame:
        pose_matrices = [_read_pose_matrices(evaluate_frame(frame)) for frame in frames]
    return _build_sampled_animation(rig_handle, pose_matrices, [np.eye(4)] * len(frames))


def sample_animation(rig_handle: RigHandle, frames: Sequence[int]) -> Coroutine[SampledAnimation]:
    """Sample `frames` in the handle's object space, yielding every `_TIME_SLICE_SECONDS`."""
    pose_matrices, object_matrices = list[Array](), list[Array]()
    world_to_armature = np.linalg.inv(rig_handle.matrix_world)
    while len(pose_matrices) < len(frames):
        armature, start_time = rig_handle.armature, time.monotonic()
        with (
            actions.unhide_action(armature),
            create_isolated_evaluator(rig_handle.context.scene, armature) as evaluate_frame,
        ):
            for frame in frames[len(pose_matrices) :]:
                evaluated_armature = evaluate_frame(frame)
                pose_matrices.append(_read_pose_matrices(evaluated_armature))
                object_matrices.append(
                    world_to_armature @ np.array(evaluated_armature.matrix_world)
                )
                if time.monotonic() - start_time > _TIME_SLICE_SECONDS:
                    break
        yield None
    return _build_sampled_animation(rig_handle, pose_matrices, object_matrices)


def serialize_pose(rig_handle: RigHandle, pose: SampledAnimation) -> str:
    """Serialize one frame as each bone's quaternion (x, y, z, w) and position."""
    bone_names = [rig_handle.rig.armature.bones[bone].name for bone in rig_handle.rig.sampled_bones]
    take = pose.to_take(rig_handle.rig)
    rows = np.hstack([to_quaternions(take.world_rotations[0]), take.positions[0]]).round(6)
    return json.dumps(dict(zip(bone_names, rows.tolist(), strict=True)))


def parse_pose(rig_handle: RigHandle, text: str) -> SampledAnimation:
    """Parse the output of `serialize_pose`. Missing bones get their rest pose."""
    bones = rig_handle.rig.armature.bones
    try:
        row_by_name = json.loads(text)
        rows = np.array(
            [row_by_name.get(bone.name, [0, 0, 0, 1, *bone.head]) for bone in bones], float
        )
        rotations = from_quaternions(rows[None, :, :4])
    except (ValueError, AttributeError):
        raise MotionDoorError("A key pose has invalid data; remove it and add it again.") from None
    return SampledAnimation(
        rotations,
        rows[None, :, 4:],
        RigidTransform(np.eye(3)[None], np.zeros((1, 3))),
        rig_handle.fps,
    )


def _read_pose_matrices(armature: bpy.types.Object) -> Array:
    """Return (bones, 4, 4) armature-space matrices in pose order, which may not be bone order."""
    matrix_values = np.empty(16 * len(armature.pose.bones), np.float32)
    armature.pose.bones.foreach_get("matrix", matrix_values)
    return matrix_values.reshape(-1, 4, 4).swapaxes(1, 2)


def _build_sampled_animation(
    rig_handle: RigHandle, pose_matrices: list[Array], object_matrices: list[Array]
) -> SampledAnimation:
    index_by_name = {
        name: index for index, name in enumerate(rig_handle.armature.pose.bones.keys())
    }
    bones = rig_handle.rig.armature.bones
    matrices = np.stack(pose_matrices)[:, [index_by_name[bone.name] for bone in bones]]
    object_transforms = np.stack(object_matrices)
    if not np.isfinite(matrices).all():
        raise MotionDoorError("The rig's pose contains non-finite values.")
    rest_rotations = np.stack([bone.axes for bone in bones]).astype(np.float32)
    rotations = remove_scale(matrices) @ invert_rotations(rest_rotations)
    object_motion = RigidTransform(remove_scale(object_transforms), object_transforms[:, :3, 3])
    return SampledAnimation(rotations, matrices[..., :3, 3], object_motion, rig_handle.fps)
