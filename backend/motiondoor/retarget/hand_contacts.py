"""Preservation of hand contacts on arms and shoulders of different proportions."""

import numpy as np

from motiondoor.arrays import (
    Array,
    X,
    Y,
    Z,
    compute_derivative,
    compute_dot_product,
    compute_norm,
    normalize_vectors,
    smoothstep,
)
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, CANONICAL_SKELETON, LEGS, Joint
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import from_rotation_vectors
from motiondoor.retarget.pose_sequence import PoseSequence

HINGE_AXES = (-Y, Y)
PALM_OFFSET = 0.07  # metres from the wrist
_ARM_LENGTH = float(
    CANONICAL_SKELETON.rest[Joint.LEFT_WRIST, 0] - CANONICAL_SKELETON.rest[Joint.LEFT_SHOULDER, 0]
)


def apply_arm_spacing(poses: PoseSequence, radians: float) -> None:
    """Abduct the arms in place by up to `radians`, weighted by how far they point downward."""
    chest_joint = poses.humanoid.bones.chest
    up_axis, forward_axis = (poses.transform_tpose_axis(chest_joint, axis) for axis in (Y, Z))
    for arm, sign in zip(poses.humanoid.bones.arms, (1, -1), strict=True):
        downward_cosines = -compute_dot_product(
            normalize_vectors(
                poses.compute_position(arm.lower) - poses.compute_position(arm.upper)
            ),
            up_axis,
        )
        rotation = from_rotation_vectors(
            forward_axis * (sign * radians * smoothstep(downward_cosines, 0, 0.85))[:, None]
        )
        for joint in (arm.upper, arm.lower, arm.end):
            poses.world_rotations[joint] = rotation @ poses.world_rotations[joint]


def preserve_hand_contacts(poses: PoseSequence, motion: Motion) -> None:
    """Correct the arms of `poses` in place, to match the hand contacts of `motion`."""
    arms = poses.humanoid.bones.arms
    arm_scale = poses.compute_limb_length(arms[0]) / _ARM_LENGTH
    wrist_positions = np.stack([poses.compute_position(arm.end) for arm in arms])
    targets = np.stack(
        [
            _compute_body_relative_target(poses, motion, side, wrist_positions[side], arm_scale)
            for side in range(2)
        ]
    )
    targets = _preserve_hand_distance(poses, motion, targets, arm_scale)
    for arm, target, wrist_position, hinge_axis in zip(
        arms, targets, wrist_positions, HINGE_AXES, strict=True
    ):
        if compute_norm(target - wrist_position).max() > 1e-6:
            poses.solve_limb_ik(arm, target, hinge_axis)


def _compute_palm_position(motion: Motion, side: int) -> Array:
    wrist_joint = ARM_JOINTS[side][3]
    return motion.positions[:, wrist_joint] + motion.world_rotations[:, wrist_joint] @ (
        PALM_OFFSET * X * (1 - 2 * side)
    )


def _compute_body_relative_target(
    poses: PoseSequence, motion: Motion, side: int, wrist_position: Array, arm_scale: float
) -> Array:
    """Return (frames, 3) wrist targets that keep their offset from a hip, knee, head or floor."""
    bones, source_positions = poses.humanoid.bones, motion.positions
    shoulder_position, elbow_position, source_wrist_position = (
        source_positions[:, source_joint] for source_joint in ARM_JOINTS[side][1:]
    )
    flexion_weights = smoothstep(
        compute_dot_product(
            normalize_vectors(elbow_position - shoulder_position),
            normalize_vectors(source_wrist_position - elbow_position),
        ),
        0.8,
        0.6,
    )
    leg, target = bones.legs[side], wrist_position.copy()
    # Source joint, target joint, the wrist's contact distance in metres, and a weight.
    anchors = (
        (
            LEGS[side][0],
            leg.upper,
            0.23,
            flexion_weights
            * smoothstep(
                compute_dot_product(
                    source_wrist_position - source_positions[:, LEGS[side][0]],
                    motion.world_rotations[:, 0, :, 2],
                ),
                0.17,
                0.11,
            ),
        ),
        (LEGS[side][1], leg.lower, 0.16, 1.0),
        (Joint.HEAD, bones.head, 0.22, 1.0),
    )
    for source_joint, target_joint, contact_distance, anchor_weight in anchors:
        offset = source_wrist_position - source_positions[:, source_joint]
        static_weights = smoothstep(compute_norm(compute_derivative(offset, motion.fps)), 0.5, 0.2)
        weights = smooth_signal(
            smoothstep(compute_norm(offset), contact_distance + 0.07, contact_distance)
            * anchor_weight
            * static_weights,
            0.1 * motion.fps,
        )
        target += weights.clip(0, 1)[:, None] * (
            poses.compute_position(target_joint) + arm_scale * offset - target
        )
    target[:, 1] += smoothstep(source_wrist_position[:, 1], 0.25, 0.1) * (
        source_wrist_position[:, 1] - target[:, 1]
    )
    return target


def _preserve_hand_distance(
    poses: PoseSequence, motion: Motion, targets: Array, arm_scale: float
) -> Array:
    """Return (2, frames, 3) wrist targets that keep the source's spacing where hands are close."""
    wrist_offsets = motion.positions[:, Joint.LEFT_WRIST] - motion.positions[:, Joint.RIGHT_WRIST]
    hand_distances = np.minimum(
        compute_norm(_compute_palm_position(motion, 0) - _compute_palm_position(motion, 1)),
        compute_norm(wrist_offsets),
    )
    weights = smoothstep(hand_distances, 0.3, 0.14)[:, None]
    if not weights.any():
        return targets
    arms = poses.humanoid.bones.arms
    shoulder_positions = np.stack([poses.compute_position(arm.upper) for arm in arms])
    half_offsets = np.stack([wrist_offsets, -wrist_offsets]) * arm_scale / 2
    midpoint = targets.mean(axis=0)
    for _ in range(6):  # project the midpoint into the reach of both arms
        for side, arm in enumerate(arms):
            reach_vector = midpoint + half_offsets[side] - shoulder_positions[side]
            midpoint -= (
                normalize_vectors(reach_vector)
                * np.maximum(compute_norm(reach_vector) - poses.compute_limb_length(arm), 0)[
                    :, None
                ]
            )
    return targets + weights * (midpoint + half_offsets - targets)
