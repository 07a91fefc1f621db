"""Foot placement on a rig, for a motion that is not on the floor at height 0."""

import numpy as np

from motiondoor.arrays import (
    GROUND_AXES,
    Array,
    X,
    Y,
    compute_derivative,
    compute_norm,
    find_true_spans,
    normalize_vectors,
)
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, LEGS, Joint
from motiondoor.motion.contacts import SOLE_HEIGHTS, SOLE_JOINTS, select_contact_pivot
from motiondoor.motion.least_squares import compute_envelope, compute_slip_correction
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.retarget.bone_mapping.schema import Limb
from motiondoor.retarget.pose_sequence import PoseSequence

_MIN_SUPPORT_HEIGHT = 0.08  # meters from the floor
_MIN_SUPPORT_SECONDS = 0.15  # longer than the apex of a jump
_MAX_FLIGHT_SECONDS = 1.2  # detects a run, whose contacts are too short
_MAX_SUPPORT_SPEED = 0.1  # m/s
_MIN_RUN_SPEED = 1.0  # m/s
_MAX_PLANTED_SPEED = 0.3  # m/s
_MIN_STANDING_HEIGHT = 0.65  # meters, of the pelvis above the supporting sole
# A longer foot extends mostly forward, where footholds leave more space than behind the ankle.
_HEEL_AND_BALL_WEIGHTS = (0.75, 0.25)
_MAX_CONTACT_GAP = 0.008  # meters, above the lowest point of a sole
_MAX_GRADIENT = 0.45
_MAX_LEG_EXTENSION = 0.995


def is_on_uneven_ground(motion: Motion) -> bool:
    """Return whether the character ever stands on a surface above or below the floor."""
    soles = motion.positions[:, SOLE_JOINTS]
    heights = soles[..., 1] - SOLE_HEIGHTS
    speeds = compute_norm(compute_derivative(soles, motion.fps))
    lowest_heights = heights.min(axis=1)
    is_off_floor = (np.abs(lowest_heights) > _MIN_SUPPORT_HEIGHT) & (
        motion.pelvis[:, 1] - lowest_heights > _MIN_STANDING_HEIGHT
    )
    sole_speeds = speeds[np.arange(len(motion)), heights.argmin(axis=1)]
    pelvis_speeds = compute_norm(compute_derivative(motion.pelvis, motion.fps))
    # A runner's sole lags the pelvis at each contact. That of a flying or swimming body does not.
    is_running_contact = (pelvis_speeds > _MIN_RUN_SPEED) & (sole_speeds < 0.5 * pelvis_speeds)
    is_standing = any(
        stop - start >= _MIN_SUPPORT_SECONDS * motion.fps
        for start, stop in find_true_spans(is_off_floor & (sole_speeds < _MAX_SUPPORT_SPEED))
    )
    return is_standing or any(
        stop - start >= _MAX_FLIGHT_SECONDS * motion.fps and is_running_contact[start:stop].any()
        for start, stop in find_true_spans(is_off_floor)
    )


def match_foot_positions(poses: PoseSequence, motion: Motion) -> None:
    """Correct the hips and legs of `poses` in place, so that the soles follow those of `motion`.

    The ground is unknown here, and only the source's own sole positions are certain to clear it.
    """
    legs = poses.humanoid.bones.legs
    targets = [_compute_ankle_targets(poses, motion, side, leg) for side, leg in enumerate(legs)]
    ankles = [poses.compute_position(leg.end) for leg in legs]
    extensions = [
        compute_norm(ankle - poses.compute_position(leg.upper))
        for leg, ankle in zip(legs, ankles, strict=True)
    ]
    poses.hips = poses.hips + smooth_signal(
        np.subtract(targets, ankles).mean(axis=0), 0.2 * motion.fps
    )
    drops = []
    for leg, target, extension in zip(legs, targets, extensions, strict=True):
        max_length = np.maximum(extension, _MAX_LEG_EXTENSION * poses.compute_limb_length(leg))
        vector = poses.compute_position(leg.upper) - target
        max_height = np.sqrt((max_length**2 - compute_norm(vector[:, GROUND_AXES]) ** 2).clip(0))
        drops.append(vector[:, 1] - max_height)
    drop = np.max(drops, axis=0)
    poses.hips = poses.hips - np.maximum(compute_envelope(drop, motion.fps), drop)[:, None] * Y
    for leg, target in zip(legs, targets, strict=True):
        poses.solve_limb_ik(leg, target, X)


def _compute_ankle_targets(poses: PoseSequence, motion: Motion, side: int, leg: Limb) -> Array:
    """Return the (frames, 3) ankle positions that align the rig's sole with the source's."""
    heel, toes = poses.rest[leg.end], poses.humanoid.get_toe_joints(leg)
    ball = (
        poses.rest[toes].mean(axis=0)
        if toes
        else heel + CANONICAL_SKELETON.offsets[Joint.LEFT_FOOT]
    )
    soles = np.stack(
        [poses.transform_point(leg.end, point) - point[1] * Y for point in (heel, ball)], axis=1
    )
    source_soles = motion.positions[:, LEGS[side][2:]] - SOLE_HEIGHTS[:2, None] * Y
    left_hip, right_hip = (poses.rest[limb.upper] for limb in poses.humanoid.bones.legs)
    extra_width = (
        compute_norm(left_hip - right_hip) / 2 - CANONICAL_SKELETON.rest[Joint.LEFT_HIP, 0]
    )
    offsets = np.average(source_soles - soles, axis=1, weights=_HEEL_AND_BALL_WEIGHTS)
    offsets += (
        (1 - 2 * side) * extra_width * motion.world_rotations[:, LEGS[side][2], :, 0] * (1, 0, 1)
    )

    source_displacements = compute_derivative(source_soles, 1)
    speeds = compute_norm(source_displacements) * motion.fps
    gradients = _estimate_gradients(source_soles, speeds)[:, None]

    def compute_heights(points: Array) -> Array:
        return points[..., 1] - (gradients * points).sum(axis=-1)

    source_heights = compute_heights(source_soles)
    heights = compute_heights(soles)
    contacts = speeds < _MAX_PLANTED_SPEED
    contacts &= heights < heights.min(axis=1, keepdims=True) + _MAX_CONTACT_GAP
    pivots = select_contact_pivot(source_displacements[..., GROUND_AXES], contacts)
    added_slip = compute_derivative(soles + offsets[:, None], 1) - source_displacements
    offsets[:, GROUND_AXES] += compute_slip_correction(
        added_slip[np.arange(len(motion)), pivots][:, GROUND_AXES], contacts.any(axis=1), motion.fps
    )
    offsets[:, 1] += source_heights.min(axis=1) - compute_heights(soles + offsets[:, None]).min(
        axis=1
    )
    return poses.compute_position(leg.end) + offsets


def _estimate_gradients(soles: Array, speeds: Array) -> Array:
    """Return the ground's (frames, 3) horizontal gradient along a foot, from when it is at rest.

    `soles` is the (frames, 2, 3) heel and ball positions, and `speeds` is (frames, 2) in m/s.
    """
    spans = find_true_spans(speeds.max(axis=1) < _MAX_SUPPORT_SPEED)
    if not spans:
        return np.zeros((len(soles), 3))
    vectors = soles[:, 1] - soles[:, 0]
    slopes = vectors[:, 1] / np.maximum(compute_norm(vectors[:, GROUND_AXES]), 1e-6)
    gradients = slopes.clip(-_MAX_GRADIENT, _MAX_GRADIENT)[:, None] * normalize_vectors(
        vectors * (1, 0, 1)
    )
    knots = [frame for start, stop in spans for frame in (start, stop - 0.5)]
    values = np.repeat(
        [np.median(gradients[start:stop], axis=0) for start, stop in spans], 2, axis=0
    )
    return np.column_stack([np.interp(np.arange(len(soles)), knots, column) for column in values.T])
