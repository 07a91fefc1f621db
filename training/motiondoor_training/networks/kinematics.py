"""Differentiable forward kinematics on motion features, for losses."""

import numpy as np
import torch
from torch import Tensor

from motiondoor.motion import features as layout
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    CANONICAL_SKELETON,
    LEGS,
    TRUNK_JOINTS,
    Joint,
)

_JOINT_ORDER = [
    *TRUNK_JOINTS[:4],
    *LEGS[0],
    *LEGS[1],
    *TRUNK_JOINTS[4:],
    *ARM_JOINTS[0],
    *ARM_JOINTS[1],
]


def _build_offset_matrix() -> Tensor:
    """Return (22 joints, 22 bones x 3 axes): each joint's offset along each bone's axes."""
    matrix = np.zeros((len(Joint), len(Joint), 3), np.float32)
    for joint in Joint:
        for ancestor in CANONICAL_SKELETON.get_ancestors(joint)[1:]:
            matrix[joint, _JOINT_ORDER.index(CANONICAL_SKELETON.parents[ancestor])] = (
                CANONICAL_SKELETON.offsets[ancestor]
            )
    return torch.from_numpy(matrix).flatten(1)


_OFFSET_MATRIX = _build_offset_matrix()


def compute_joint_positions(features: Tensor) -> Tensor:
    """Map (batch, frames, 140) to (3, 22, batch, frames) positions in heading space, in metres.

    The coordinate axis is first because arithmetic on a last dimension of 3 is slow on a CPU.
    """
    columns = torch.cat(
        [features[..., layout.BODY_ROTATION_COLUMNS], features[..., layout.LEFT_ARM.start :]], -1
    )
    x, y = columns.flatten(0, 1).T.unflatten(0, (-1, 2, 3)).permute(1, 2, 0, 3).contiguous()
    x = x * torch.rsqrt((x * x).sum(0) + 1e-8)
    y = y - (x * y).sum(0) * x
    y = y * torch.rsqrt((y * y).sum(0) + 1e-8)
    z = x.roll(-1, 0) * y.roll(1, 0) - x.roll(1, 0) * y.roll(-1, 0)
    trunk_rotations, head_rotations, leg_rotations, left_arm_rotations, right_arm_rotations = (
        torch.stack([x, y, z], dim=2).split([4, 2, 8, 4, 4], dim=1)
    )
    mirror_signs = features.new_tensor(layout.MIRROR_MATRIX_SIGNS)[:, None, :, None]
    chest_child_rotations = torch.cat(
        [head_rotations, left_arm_rotations, right_arm_rotations * mirror_signs], dim=1
    )
    chest_rotation = trunk_rotations[:, -1]
    chest_child_rotations = torch.stack(
        [chest_rotation[:, None, None, axis] * chest_child_rotations[axis] for axis in range(3)]
    ).sum(0)
    positions = _OFFSET_MATRIX.to(features) @ torch.cat(
        [trunk_rotations, leg_rotations, chest_child_rotations], dim=1
    ).flatten(1, 2)
    up_axis = features.new_tensor([0, 1, 0])[:, None, None, None]
    return positions.unflatten(2, features.shape[:2]) + up_axis * features[..., layout.ROOT_HEIGHT]


def compute_joint_velocities(features: Tensor, positions: Tensor) -> Tensor:
    """Return (3, 22, batch, frames - 1) ground-relative velocities in heading space, in m/s."""
    yaw_delta = features[:, :-1, layout.YAW_RATE] / layout.FPS
    lateral_speed, forward_speed = features[:, :-1, layout.ROOT_VELOCITY].unbind(-1)
    x, y, z = positions[..., 1:]
    next_positions = torch.stack(
        [yaw_delta.cos() * x + yaw_delta.sin() * z, y, yaw_delta.cos() * z - yaw_delta.sin() * x]
    )
    root_velocity = torch.stack([lateral_speed, torch.zeros_like(yaw_delta), forward_speed])[
        :, None
    ]
    return (next_positions - positions[..., :-1]) * layout.FPS + root_velocity
