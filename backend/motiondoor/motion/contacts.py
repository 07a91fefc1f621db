"""Foot contact detection and foot sliding metrics."""

import numpy as np
from scipy.ndimage import median_filter

from motiondoor.arrays import GROUND_AXES, Array, compute_derivative, compute_norm, find_true_spans
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, FLOOR_CLEARANCES, LEGS
from motiondoor.motion.motion import Motion

# Left heel, left ball, right heel, right ball. The ankle joint approximates the heel.
SOLE_JOINTS = [joint for leg in LEGS for joint in leg[2:]]
SOLE_HEIGHTS = CANONICAL_SKELETON.rest[SOLE_JOINTS, 1]
CONTACT_HEIGHT = 0.045  # meters
CONTACT_SPEED = 0.35  # m/s


def detect_foot_contacts(motion: Motion) -> Array:
    """Return a (frames, 4) mask of the `SOLE_JOINTS` in contact from each frame to the next."""
    sole_positions = motion.positions[:, SOLE_JOINTS]
    is_low = sole_positions[..., 1] - SOLE_HEIGHTS < CONTACT_HEIGHT
    # The threshold grows with root speed: a running contact lasts 3 frames and is never static.
    root_speed = compute_norm(compute_derivative(motion.pelvis, motion.fps)[:, GROUND_AXES])
    is_slow = (
        compute_norm(compute_derivative(sole_positions, motion.fps))
        < CONTACT_SPEED + 0.2 * root_speed[:, None]
    )
    window_size = 2 * int(motion.fps / 20) + 1
    return median_filter(is_low & is_slow, size=(window_size, 1), mode="nearest")


def detect_footfalls(motion: Motion) -> list[tuple[int, int]]:
    """Return each footfall's frame index and side index (0 is left), in time order."""
    footfalls = []
    for side_index, is_planted in enumerate(
        detect_foot_contacts(motion).reshape(-1, 2, 2).any(axis=2).T
    ):
        swing_spans = find_true_spans(~is_planted)
        footfalls += [
            (stop, side_index)
            for start, stop in swing_spans
            if stop - start > 0.12 * motion.fps and stop < len(motion)
        ]
    return sorted(footfalls)


def select_contact_pivot(velocities: Array, contacts: Array) -> Array:
    """Return the (n,) index of the slowest sole point in contact, or 0 where none is in contact.

    `velocities` is the (n, 2, 2) ground-plane velocity of a foot's heel and ball, in any unit, and
    `contacts` is their (n, 2) contact mask.
    """
    return np.where(contacts, compute_norm(velocities), np.inf).argmin(axis=1)


def compute_floor_clearance(positions: Array) -> Array:
    """Return the (...) height of the body surface in meters, from (..., 22, 3) world positions."""
    return (positions[..., 1] - FLOOR_CLEARANCES).min(axis=-1)


def compute_foot_slide(motion: Motion) -> float:
    """Return the mean ground-plane speed in m/s of the contact pivots of the planted feet."""
    velocities = compute_derivative(motion.positions[:, SOLE_JOINTS], motion.fps)
    velocities = velocities[..., GROUND_AXES].reshape(-1, 2, 2)
    contacts = detect_foot_contacts(motion).reshape(-1, 2)
    pivots = select_contact_pivot(velocities, contacts)
    speeds = compute_norm(velocities[np.arange(len(pivots)), pivots])[contacts.any(axis=1)]
    return float(speeds.mean()) if len(speeds) else 0.0
