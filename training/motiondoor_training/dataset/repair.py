"""Repairs for common artifacts in captured and keyframed motion."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from motiondoor.arrays import (
    Array,
    X,
    Z,
    compute_derivative,
    compute_dot_product,
    compute_norm,
    normalize_vectors,
)
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, LEGS, Joint
from motiondoor.motion.contacts import SOLE_HEIGHTS, SOLE_JOINTS
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import (
    build_orthonormal_basis,
    compute_angle_between,
    from_rotation_vectors,
    unwrap_quaternions,
)

SPIKE_ANGLE = np.radians(30)
LOOP_SECONDS = 4.0
_EXTREMITY_JOINTS = [Joint.LEFT_WRIST, Joint.RIGHT_WRIST, Joint.LEFT_FOOT, Joint.RIGHT_FOOT]


def remove_spikes(motion: Motion) -> tuple[Motion, int]:
    """Replace outlier rotations with their running median. Also return the count of such frames."""
    rotations = unwrap_quaternions(motion.rotations)
    median_rotations = normalize_vectors(median_filter(rotations, size=(5, 1, 1), mode="nearest"))
    # The threshold grows with the joint's median speed, so that fast strikes are preserved.
    median_speeds = median_filter(
        compute_norm(compute_derivative(rotations, 2)), size=(9, 1), mode="nearest"
    )
    spike_mask = (
        compute_angle_between(rotations, median_rotations) > SPIKE_ANGLE + 3 * median_speeds
    )
    rotations = np.where(spike_mask[..., None], median_rotations, rotations)
    return replace(motion, rotations=rotations), int(spike_mask.any(axis=1).sum())


def smooth_extremities(motion: Motion) -> Motion:
    """Low-pass filter the wrists and toes, which have few markers and so the most noise."""
    rotations = unwrap_quaternions(motion.rotations)
    rotations[:, _EXTREMITY_JOINTS] = normalize_vectors(
        smooth_signal(rotations[:, _EXTREMITY_JOINTS], 0.06 * motion.fps)
    )
    return replace(motion, rotations=rotations)


def align_elbow_hinges(motion: Motion) -> Motion:
    """Twist each upper arm to align the elbow's hinge axis, preserving joint positions."""
    world_rotations = motion.world_rotations.copy()
    for (_, shoulder, elbow, _), sign in zip(ARM_JOINTS, (1, -1), strict=True):
        bone_axis, up_axis = world_rotations[:, shoulder, :, 0], world_rotations[:, shoulder, :, 1]
        normal = np.cross(world_rotations[:, elbow, :, 0], bone_axis) * sign
        # The plane of a nearly straight or hyperextended arm is ill-conditioned.
        confidence = np.clip(
            compute_dot_product(normalize_vectors(normal), up_axis) * 2 + 0.5, 0, 1
        ) * compute_norm(normal)
        world_rotations[:, shoulder] = build_orthonormal_basis(
            bone_axis, normal * confidence[:, None] + 0.03 * up_axis
        )
    return Motion.from_world(world_rotations, motion.pelvis, motion.fps)


def level_head_and_feet(motion: Motion) -> Motion:
    """Remove constant calibration offsets from the pitch and roll of the head and feet."""
    world_rotations = motion.world_rotations.copy()
    upright_mask = world_rotations[:, Joint.SPINE3, 1, 1] > 0.9
    if upright_mask.sum() < motion.fps:
        return motion
    static_mask = (
        compute_norm(compute_derivative(motion.positions[:, SOLE_JOINTS], motion.fps)) < 0.3
    )
    for side, (_, knee, ankle, ball_joint) in enumerate(LEGS):
        standing_mask = (
            upright_mask & static_mask[:, 2 * side] & (world_rotations[:, knee, 1, 1] > 0.95)
        )
        if standing_mask.sum() >= 3:
            leveling_rotation = _compute_leveling_rotation(
                world_rotations[standing_mask, ankle], (-20, 20), 20
            )
            world_rotations[:, [ankle, ball_joint]] = (
                world_rotations[:, [ankle, ball_joint]] @ leveling_rotation
            )
    # Only upward pitch is corrected, because a performer may look down for a whole take.
    world_rotations[:, Joint.HEAD] = world_rotations[:, Joint.HEAD] @ _compute_leveling_rotation(
        world_rotations[upright_mask, Joint.HEAD], (0, 35), 12
    )
    return Motion.from_world(world_rotations, motion.pelvis, motion.fps)


def _compute_leveling_rotation(
    rotations: Array, pitch_range: tuple[float, float], max_roll: float
) -> Array:
    """Return the (3, 3) local rotation that makes the bone's median up axis vertical.

    `rotations` is (frames, 3, 3) in world space. The limits are in degrees.
    """
    up_axis = np.median(rotations[:, 1, :], axis=0)
    pitch = np.clip(np.arctan2(up_axis[2], up_axis[1]), *np.radians(pitch_range))
    roll = np.clip(-np.arctan2(up_axis[0], up_axis[1]), -np.radians(max_roll), np.radians(max_roll))
    return from_rotation_vectors(pitch * X + roll * Z)


def repeat_cycle(motion: Motion) -> Motion | None:
    """Repeat a short motion whose first and last poses are equal, or else return None."""
    is_cyclic = compute_angle_between(motion.rotations[0], motion.rotations[-1]).max() < np.radians(
        0.5
    )
    if not is_cyclic or not 0.4 < motion.seconds < LOOP_SECONDS / 2:
        return None
    cycle_count = int(np.ceil(LOOP_SECONDS / motion.seconds))
    stride = (motion.pelvis[-1] - motion.pelvis[0]) * (X + Z)
    pelvis = np.concatenate(
        [motion.pelvis[:-1] + cycle_index * stride for cycle_index in range(cycle_count)]
    )
    return Motion(np.tile(motion.rotations[:-1], (cycle_count, 1, 1)), pelvis, motion.fps)


def restore_root_motion(motion: Motion) -> Motion | None:
    """Add root motion to an in-place gait, from its foot sliding, or else return None."""
    if compute_norm(np.ptp(motion.pelvis * (X + Z), axis=0)) > 0.4:
        return None
    sole_positions = motion.positions[:, SOLE_JOINTS]
    heights = sole_positions[..., 1] - SOLE_HEIGHTS
    frame_indices, lowest_soles = np.arange(len(motion)), heights.argmin(axis=1)
    contact_mask = heights[frame_indices, lowest_soles] < 0.025
    if contact_mask.sum() < 3:
        return None
    slide_velocities = compute_derivative(sole_positions, motion.fps)[frame_indices, lowest_soles][
        contact_mask
    ] * (X + Z)
    median_velocity = np.median(slide_velocities, axis=0)
    is_steady = (
        slide_velocities @ median_velocity > 0.4 * median_velocity @ median_velocity
    ).mean() > 0.65
    foot_separation = (sole_positions[:, 0] - sole_positions[:, 2]) @ normalize_vectors(
        median_velocity
    )
    if (
        compute_norm(median_velocity) < 0.2
        or not is_steady
        or min(foot_separation.max(), -foot_separation.min()) < 0.08
    ):
        return None
    return motion.translate_root(-median_velocity * frame_indices[:, None] / motion.fps)
