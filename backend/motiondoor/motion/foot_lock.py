"""Foot locking: removal of foot sliding and floor penetration during contacts."""

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array, Y, compute_derivative, compute_norm
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    FLOOR_CLEARANCES,
    LEG_LENGTH,
    LEGS,
    TRUNK_JOINTS,
)
from motiondoor.motion.contacts import (
    SOLE_HEIGHTS,
    SOLE_JOINTS,
    detect_foot_contacts,
    select_contact_pivot,
)
from motiondoor.motion.floor import lift_arms_above_floor
from motiondoor.motion.ik import solve_two_bone_ik
from motiondoor.motion.least_squares import (
    compute_envelope,
    compute_slip_correction,
    fit_smooth_curve,
)
from motiondoor.motion.motion import Motion

MAX_PELVIS_DROP = 0.04  # meters
MAX_LEG_EXTENSION = 0.998 * LEG_LENGTH  # 7 degrees of flexion, short of the IK singularity
_LENGTH_WEIGHT = 3.0  # of a straight leg's length, against the smoothness of the pelvis


def lock_feet(motion: Motion, contacts: Array | None = None) -> Motion:
    """Solve the legs so that the feet are stationary during `contacts`.

    `contacts` is a (frames, 4) mask in the order of `SOLE_JOINTS`; by default it is detected.
    """
    if len(motion) < 3:
        return motion
    if contacts is None:
        contacts = detect_foot_contacts(motion)
    contacts = contacts.reshape(-1, 2, 2)
    motion = _adjust_body_height(motion, contacts)
    sole_positions = motion.positions[:, SOLE_JOINTS].reshape(-1, 2, 2, 3)
    offsets = [
        _compute_foot_offset(sole_positions[:, side_index], contacts[:, side_index], motion.fps)
        for side_index in range(2)
    ]
    targets = sole_positions[:, :, 0] + np.stack(offsets, axis=1)
    return move_ankles(_preserve_knee_flexion(motion, targets, contacts.any(axis=2)), targets)


def _preserve_knee_flexion(motion: Motion, targets: Array, is_planted: Array) -> Motion:
    """Offset the pelvis vertically so that planted legs keep their length at the new ankles.

    `targets` is (frames, 2, 3) world ankle positions and `is_planted` is (frames, 2). A leg's
    weight grows as it straightens, because its knee angle then changes fastest with its length.
    """
    hip_positions, ankle_positions = (
        motion.positions[:, [leg[index] for leg in LEGS]] for index in (0, 2)
    )
    leg_lengths = compute_norm(ankle_positions - hip_positions)
    is_vertical = (hip_positions - targets)[..., 1] > 0.7 * leg_lengths
    weights = is_planted * is_vertical * 0.01 / (1.01 - (leg_lengths / LEG_LENGTH).clip(max=1))
    weight_sums = weights.sum(axis=1)
    offsets = (weights * (leg_lengths - compute_norm(targets - hip_positions))).sum(axis=1) / (
        weight_sums + 1e-9
    )
    return motion.translate_root(
        fit_smooth_curve(offsets, _LENGTH_WEIGHT * weight_sums, motion.fps)[:, None] * Y
    )


def _adjust_body_height(motion: Motion, contacts: Array) -> Motion:
    """Offset the root vertically, to reduce the correction that leg IK must apply."""
    sole_clearances = motion.positions[:, SOLE_JOINTS, 1] - SOLE_HEIGHTS
    height_offset = fit_smooth_curve(
        -sole_clearances.min(axis=1), contacts.any(axis=(1, 2)) * 0.1, motion.fps
    )
    proximal_joints = [
        *TRUNK_JOINTS,
        *(joint for limb in (*ARM_JOINTS, *LEGS) for joint in limb[:2]),
    ]
    body_clearance = (motion.positions[..., 1] - FLOOR_CLEARANCES)[:, proximal_joints].min(axis=1)
    height_offset += compute_envelope(-(body_clearance + height_offset), motion.fps)
    return lift_arms_above_floor(motion.translate_root(height_offset[:, None] * Y))


def _compute_foot_offset(sole_positions: Array, contacts: Array, fps: float) -> Array:
    """Return one foot's (frames, 3) offset, from (frames, 2, 3) heel and ball world positions."""
    displacements = compute_derivative(sole_positions, 1)[..., GROUND_AXES]
    pivots = select_contact_pivot(displacements, contacts)
    is_planted = contacts.any(axis=1)
    offset = np.zeros((len(sole_positions), 3))
    offset[:, GROUND_AXES] = compute_slip_correction(
        displacements[np.arange(len(displacements)), pivots], is_planted, fps
    )
    clearance = (sole_positions[..., 1] - SOLE_HEIGHTS[:2]).min(axis=1)
    offset[:, 1] = np.maximum(fit_smooth_curve(-clearance, is_planted * 3.0, fps), -clearance)
    return offset


def move_ankles(motion: Motion, targets: Array, max_pelvis_drop: float = MAX_PELVIS_DROP) -> Motion:
    """Solve both legs for (frames, 2, 3) world ankle `targets`, keeping the feet's rotations.

    The pelvis is lowered by at most `max_pelvis_drop` meters for a target that is out of range.
    """
    hip_joints, knee_joints, ankle_joints, _ = (list(pair) for pair in zip(*LEGS, strict=True))
    positions = motion.positions
    # Lower the pelvis instead of fully extending a knee, whose angle would change abruptly.
    max_lengths = np.maximum(
        compute_norm(positions[:, ankle_joints] - positions[:, hip_joints]), MAX_LEG_EXTENSION
    )
    excess_length = (compute_norm(targets - positions[:, hip_joints]) - max_lengths).max(axis=1)
    pelvis_drop = (
        compute_envelope(np.minimum(excess_length, max_pelvis_drop), motion.fps, 0.05)[:, None] * Y
    )
    positions = positions - pelvis_drop[:, None]
    world_rotations = motion.world_rotations.copy()
    hinge_axes = world_rotations[:, hip_joints][..., 0]
    thigh_correction, shin_correction = solve_two_bone_ik(
        positions[:, hip_joints],
        positions[:, knee_joints],
        positions[:, ankle_joints],
        targets,
        hinge_axes,
    )
    world_rotations[:, hip_joints] = thigh_correction @ world_rotations[:, hip_joints]
    world_rotations[:, knee_joints] = shin_correction @ world_rotations[:, knee_joints]
    return Motion.from_world(world_rotations, motion.pelvis - pelvis_drop, motion.fps)
