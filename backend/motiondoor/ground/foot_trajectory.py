"""One foot's trajectory through its footholds, with swings that clear the ground."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from motiondoor.arrays import (
    GROUND_AXES,
    Array,
    X,
    Y,
    Z,
    compute_derivative,
    compute_norm,
    normalize_vectors,
    smoothstep,
)
from motiondoor.ground.bounded_curve import HARD_WEIGHT, fit_bounded_curve
from motiondoor.ground.footholds import Foothold
from motiondoor.ground.height_field import HeightField
from motiondoor.ground.soles import ANKLES, BALLS, compute_motion_soles, compute_sole_points
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, Joint
from motiondoor.motion.contacts import detect_foot_contacts, select_contact_pivot
from motiondoor.motion.least_squares import compute_slip_correction
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import rotate_vectors, slerp

SWING_CLEARANCE = 0.025  # meters around the sole, at mid-swing
# Alternative phase ranges for a swing's horizontal travel. A late start lets the toes rise past
# a riser first, and an early end lets the heel pass an edge before it descends.
_TRAVEL_PHASES = ((0, 1), (0.15, 1), (0.3, 1), (0, 0.85), (0, 0.7))
_MAX_SWING_ARC = 0.06  # meters, between footholds of different heights
_MAX_SUPPORT_GAP = 0.008  # meters above the lowest point of a sole
_RETIMING_COST_FACTOR = 1.2
_HEIGHT_FREQUENCY = 6.0  # rad/s, at which a swing's height returns to its default


@dataclass(frozen=True, eq=False)
class FootTrajectory:
    """World-space arrays, in meters."""

    ankles: Array  # (frames, 3)
    foot_rotations: Array  # (frames, 3, 3)
    toe_rotations: Array  # (frames, 3, 3)
    support_offsets: Array  # (frames, 3) the footholds' offsets, interpolated

    def compute_soles(self, frames: slice = slice(None)) -> Array:
        """Return the (frames, 10, 3) world sole points."""
        return compute_sole_points(
            self.ankles[frames], self.foot_rotations[frames], self.toe_rotations[frames]
        )


def compute_foot_trajectory(
    motion: Motion, side: int, footholds: list[Foothold], ground: HeightField, root_offsets: Array
) -> FootTrajectory:
    """Return the trajectory on `ground` of the foot `side` of `motion`, which is on the flat floor.

    A foot without footholds follows the (frames, 3) horizontal `root_offsets`, in meters.
    """
    footholds = [foothold for foothold in footholds if foothold.stance.side == side]
    flat_ankles = motion.positions[:, ANKLES[side]]
    progress = _compute_foothold_progress(flat_ankles, footholds)
    if footholds:
        indices = progress.astype(int)
        next_indices = np.minimum(indices + 1, len(footholds) - 1)
        fractions = progress - indices

        def interpolate_vectors(vectors: list[Array]) -> Array:
            values = np.array(vectors)
            return values[indices] + fractions[:, None] * (values[next_indices] - values[indices])

        stance_tilts = np.array([foothold.tilt for foothold in footholds])
        tilts = slerp(stance_tilts[indices], stance_tilts[next_indices], fractions)
        pivots = interpolate_vectors([foothold.pivot for foothold in footholds])
        offsets = interpolate_vectors([foothold.offset for foothold in footholds])
        ankles = pivots + rotate_vectors(tilts, flat_ankles - pivots)
        # Outside the first and last stances, the foot follows the root.
        frames = np.arange(len(motion)).clip(
            footholds[0].stance.start, footholds[-1].stance.stop - 1
        )
        offsets += root_offsets - root_offsets[frames]
    else:
        tilts, ankles = np.eye(3), flat_ankles
        offsets = root_offsets + ground.sample_heights(motion.pelvis + root_offsets)[:, None] * Y
    trajectory = FootTrajectory(
        ankles + offsets,
        tilts @ motion.world_rotations[:, ANKLES[side]],
        tilts @ motion.world_rotations[:, BALLS[side]],
        offsets,
    )
    trajectory.ankles[:, 1] -= _compute_excess_swing_height(motion, side, footholds)
    _cancel_slip(trajectory, _detect_support_points(motion, side), motion.fps)
    stops = [0, *(foothold.stance.stop for foothold in footholds)]
    starts = [*(foothold.stance.start for foothold in footholds), len(motion)]
    for start, stop in zip(stops, starts, strict=True):
        if stop > start:
            _clear_swing(trajectory, start, stop, ground, motion.fps)
    trajectory.ankles[:, 1] += ground.compute_depths(trajectory.compute_soles()).max(axis=1).clip(0)
    return trajectory


def _compute_foothold_progress(ankles: Array, footholds: list[Foothold]) -> Array:
    """Return each frame's fractional foothold index, which advances as the ankle travels."""
    progress = np.zeros(len(ankles))
    for index, (previous, current) in enumerate(pairwise(footholds)):
        first, last = previous.stance.stop - 1, current.stance.start
        distances = np.cumsum(compute_norm(np.diff(ankles[first : last + 1], axis=0)) + 1e-6)
        eased = smoothstep(np.arange(1, len(distances) + 1), 0, len(distances))
        progress[first + 1 : last + 1] = index + (distances / distances[-1] + eased) / 2
        progress[last:] = index + 1
    return progress


def _compute_excess_swing_height(motion: Motion, side: int, footholds: list[Foothold]) -> Array:
    """Return the (frames,) meters by which to lower swings between footholds of different heights.

    The height difference already flexes the knee, and a high swing would fold the leg completely.
    """
    jump_heights = (motion.pelvis[:, 1] - CANONICAL_SKELETON.rest[Joint.PELVIS, 1]).clip(0)
    heights = motion.positions[:, ANKLES[side], 1] - jump_heights
    excess = np.zeros(len(motion))
    for previous, current in pairwise(footholds):
        frames = np.arange(previous.stance.stop - 1, current.stance.start + 1)
        chord = np.linspace(heights[frames[0]], heights[frames[-1]], len(frames))
        arc = (heights[frames] - chord).clip(0)
        weight = smoothstep(np.abs(current.offset[1] - previous.offset[1]), 0.02, 0.12)
        excess[frames] = weight * arc * (1 - _MAX_SWING_ARC / max(arc.max(), _MAX_SWING_ARC))
    return excess


def _detect_support_points(motion: Motion, side: int) -> Array:
    """Return the (frames, 2) mask of the heel and ball that bear a planted foot's weight."""
    is_planted = detect_foot_contacts(motion).reshape(-1, 2, 2)[:, side].any(axis=1, keepdims=True)
    heights = compute_motion_soles(motion)[:, side, :2, 1]
    return is_planted & (heights < heights.min(axis=1, keepdims=True) + _MAX_SUPPORT_GAP)


def _cancel_slip(trajectory: FootTrajectory, contacts: Array, fps: float) -> None:
    """Displace the ankle in place, to hold the heel or the ball during its (frames, 2) contacts."""
    if len(contacts) < 3:
        return
    displacements = compute_derivative(trajectory.compute_soles()[:, :2], 1)[..., GROUND_AXES]
    pivots = select_contact_pivot(displacements, contacts)
    trajectory.ankles[:, GROUND_AXES] += compute_slip_correction(
        displacements[np.arange(len(pivots)), pivots], contacts.any(axis=1), fps
    )


def _clear_swing(
    trajectory: FootTrajectory, start: int, stop: int, ground: HeightField, fps: float
) -> None:
    """Displace the ankle in place on the frames from `start` to `stop`, to clear `ground`."""
    frame_count = len(trajectory.ankles)
    frames = slice(max(start - 2, 0), min(stop + 2, frame_count))
    indices = np.arange(frames.start, frames.stop)
    is_swing = (indices >= start) & (indices < stop)
    phases = ((indices - start + 1) / (stop - start + 1)).clip(0, 1)
    ankles, soles = trajectory.ankles[frames], trajectory.compute_soles(frames)
    first, last = trajectory.ankles[[max(start - 1, 0), min(stop, frame_count - 1)]]
    direction = normalize_vectors((last - first) * (X + Z))
    unevenness = min(np.ptp(ground.sample_heights(soles)) / 0.1, 1)
    margins = (SWING_CLEARANCE * unevenness * np.sin(np.pi * phases))[:, None, None]
    weights = np.where(is_swing, (_HEIGHT_FREQUENCY / fps) ** 4, HARD_WEIGHT)

    shift_options = [np.zeros_like(ankles)]
    if unevenness > 0.5 and start > 0 and stop < frame_count and stop - start < fps:
        distances = (ankles - first) @ direction
        shift_options += [
            (is_swing * (smoothstep(phases, *limits) * ((last - first) @ direction) - distances))[
                :, None
            ]
            * direction
            for limits in _TRAVEL_PHASES
        ]
    results, costs = [], []
    for index, shifts in enumerate(shift_options):
        points = soles + shifts[:, None]
        depths = np.maximum(
            *(ground.compute_depths(points + margins * (sign * direction - Y)) for sign in (1, -1))
        ).max(axis=1)
        depths = np.maximum(depths, ground.compute_depths(points).max(axis=1))
        lifts = fit_bounded_curve(np.zeros(len(depths)), weights, np.where(is_swing, depths, -1))
        results.append(ankles + shifts + (lifts * is_swing)[:, None] * Y)
        cost = np.square(np.diff(results[-1], 2, axis=0)).sum()
        costs.append(cost * (_RETIMING_COST_FACTOR if index else 1))
    trajectory.ankles[frames] = results[int(np.argmin(costs))]
