"""Floor height estimation, and correction of floor penetration."""

import numpy as np

from motiondoor.arrays import (
    Y,
    compute_derivative,
    compute_dot_product,
    compute_norm,
    normalize_vectors,
)
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, CANONICAL_SKELETON, FLOOR_CLEARANCES
from motiondoor.motion.contacts import SOLE_JOINTS
from motiondoor.motion.ik import solve_two_bone_ik
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import compute_swing_rotation, rotate_vectors

MAX_STATIONARY_SPEED = 0.5  # m/s


def estimate_floor_height(motion: Motion) -> float:
    """Return the height in meters at which the body's lowest point is stationary."""
    heights = motion.positions[..., 1] - FLOOR_CLEARANCES
    heights[:, SOLE_JOINTS] = (
        motion.positions[:, SOLE_JOINTS, 1] - CANONICAL_SKELETON.rest[SOLE_JOINTS, 1]
    )
    frame_indices, lowest_joints = np.arange(len(motion)), heights.argmin(axis=1)
    min_heights = heights[frame_indices, lowest_joints]
    is_stationary = (
        compute_norm(compute_derivative(motion.positions, motion.fps)[frame_indices, lowest_joints])
        < MAX_STATIONARY_SPEED
    )
    if is_stationary.mean() > 0.1:
        min_heights = min_heights[is_stationary]
    # A low quantile rejects stairs and seats above the floor, and capture errors below it.
    return float(np.median(min_heights[min_heights <= np.quantile(min_heights, 0.2) + 0.04]))


def align_to_floor(motion: Motion) -> Motion:
    """Translate `motion` vertically so that its estimated floor height is 0."""
    return motion.translate_root(-estimate_floor_height(motion) * Y)


def lift_arms_above_floor(motion: Motion) -> Motion:
    """Solve the arms out of the floor. Raising the root instead would lift a lying body off it."""
    for (_, *joints), hinge_axis in zip(ARM_JOINTS, (-Y, Y), strict=True):
        if (motion.positions[:, joints[1:], 1] >= FLOOR_CLEARANCES[joints[1:]]).all():
            continue
        world_rotations = motion.world_rotations.copy()
        shoulder, elbow, wrist = motion.positions[:, joints].swapaxes(0, 1)
        target = np.maximum(wrist, (-np.inf, FLOOR_CLEARANCES[joints[2]], -np.inf))
        corrections = solve_two_bone_ik(
            shoulder, elbow, wrist, target, world_rotations[:, joints[0]] @ hinge_axis
        )
        bone_origin = shoulder
        for joint, child, correction in zip(joints, joints[1:], corrections, strict=False):
            bone_vector = rotate_vectors(
                correction @ world_rotations[:, joint], CANONICAL_SKELETON.offsets[child]
            )
            vertical_length = np.maximum(
                bone_vector[:, 1], FLOOR_CLEARANCES[child] - bone_origin[:, 1]
            )[:, None]
            horizontal_length = np.sqrt(
                np.maximum(
                    compute_dot_product(bone_vector, bone_vector)[:, None] - vertical_length**2, 0
                )
            )
            corrected_bone_vector = vertical_length * Y + horizontal_length * normalize_vectors(
                bone_vector * (1, 0, 1)
            )
            world_rotations[:, joint] = (
                compute_swing_rotation(bone_vector, corrected_bone_vector)
                @ correction
                @ world_rotations[:, joint]
            )
            bone_origin = bone_origin + corrected_bone_vector
        motion = Motion.from_world(world_rotations, motion.pelvis, motion.fps)
    return motion
