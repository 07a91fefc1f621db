"""Foothold planning: a position and a tilt on the ground for each stance phase."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_closing

from motiondoor.arrays import (
    GROUND_AXES,
    Array,
    X,
    Y,
    Z,
    compute_dot_product,
    compute_norm,
    find_true_spans,
)
from motiondoor.errors import PlanError
from motiondoor.ground.height_field import HeightField
from motiondoor.ground.soles import ANKLES, compute_motion_soles
from motiondoor.motion.contacts import detect_foot_contacts
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import build_yaw_rotation, compute_swing_rotation

MAX_STEP_HEIGHT = 1.0  # meters between consecutive footholds
_MAX_GRADIENT = np.tan(np.radians(35))  # a steeper surface is a riser
_COMFORTABLE_STEP_HEIGHT = 0.21  # meters
# Candidate displacements in meters, along the foot's lateral and forward axes.
_SHIFTS = np.array([(x, 0, z / 100) for x in (0, -0.06, 0.06) for z in range(-24, 25)])
# Cost weights, relative to a foothold's squared displacement.
_SUPPORT_WEIGHT, _OVERHANG_WEIGHT, _STRIDE_WEIGHT, _STEP_HEIGHT_WEIGHT = 4.0, 0.3, 1.0, 3.0
_LATERAL_WEIGHT = 4.0
_SWEEP_MARGIN_FACTOR = 1.04  # 5 mm at the toes and the heel
_FIXED_WEIGHT = 1e4


@dataclass(frozen=True)
class Stance:
    """The frames from `start` to before `stop`, on which one foot is planted."""

    side: int  # 0 is left
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Foothold:
    """The rigid transform of a stance: a rotation about `pivot`, then a translation."""

    stance: Stance
    pivot: Array  # (3,) world position on the flat floor, in meters
    tilt: Array  # (3, 3) world rotation
    offset: Array  # (3,) meters; its y is the foothold's height


@dataclass(frozen=True, eq=False)
class _Candidates:
    pivot: Array  # (3,)
    shifts: Array  # (n, 3) horizontal displacements from the default position
    offsets: Array  # (n, 3)
    tilts: Array  # (n, 3, 3)
    costs: Array  # (n,)


def detect_stances(motion: Motion) -> list[Stance]:
    """Return the stance phases of a motion on the flat floor, ordered by their first frame."""
    is_planted = detect_foot_contacts(motion).reshape(-1, 2, 2).any(axis=2)
    is_planted[1:] |= is_planted[:-1].copy()  # a contact lasts until the next frame
    is_planted |= binary_closing(is_planted, np.ones((int(0.1 * motion.fps) + 1, 1)))
    stances = [
        Stance(side, *span) for side in range(2) for span in find_true_spans(is_planted[:, side])
    ]
    return sorted(stances, key=lambda stance: stance.start)


def plan_footholds(
    motion: Motion, ground: HeightField, root_offsets: Array, is_fixed: Array
) -> list[Foothold]:
    """Return the footholds on `ground` for `motion`, which is on the flat floor.

    The Viterbi algorithm trades support under each sole against changes of stride. `root_offsets`
    is the (frames, 3) horizontal displacement of the root, in meters. A stance that includes a
    frame of the (frames,) mask `is_fixed` keeps its horizontal position.
    """
    stances, soles = detect_stances(motion), compute_motion_soles(motion)
    if not stances:
        return []
    candidates = [
        _build_candidates(motion, soles, stance, ground, root_offsets, is_fixed)
        for stance in stances
    ]
    costs, predecessors = candidates[0].costs, []
    for previous, current in pairwise(candidates):
        step_heights = np.abs(current.offsets[:, None, 1] - previous.offsets[:, 1])
        totals = (
            costs
            + _STRIDE_WEIGHT * compute_norm(current.shifts[:, None] - previous.shifts) ** 2
            + _STEP_HEIGHT_WEIGHT * (step_heights - _COMFORTABLE_STEP_HEIGHT).clip(0) ** 2
        )
        predecessors.append(totals.argmin(axis=1))
        costs = totals.min(axis=1) + current.costs
    indices = [int(costs.argmin())]
    for best_indices in reversed(predecessors):
        indices.append(int(best_indices[indices[-1]]))
    footholds = [
        Foothold(stance, options.pivot, options.tilts[index], options.offsets[index])
        for stance, options, index in zip(stances, candidates, reversed(indices), strict=True)
    ]
    for first, second in pairwise(footholds):
        if (height := abs(second.offset[1] - first.offset[1])) > MAX_STEP_HEIGHT:
            raise PlanError(
                f"ground changes height by {height:.2f} m within the step at "
                f"{second.stance.start / motion.fps:.1f} s, and the limit is {MAX_STEP_HEIGHT:g} m."
            )
    return footholds


def _build_candidates(
    motion: Motion,
    soles: Array,
    stance: Stance,
    ground: HeightField,
    root_offsets: Array,
    is_fixed: Array,
) -> _Candidates:
    frames = slice(stance.start, stance.stop)
    stance_soles = soles[frames, stance.side]
    flat_index = int(stance_soles[:, :2, 1].max(axis=1).argmin())
    pivot = stance_soles[flat_index, :2].mean(axis=0) * (X + Z)
    footprint = (stance_soles[flat_index] - pivot) * (X + Z)
    # The foot rolls and pivots, so sample its volume over the whole stance.
    sample_indices = np.unique(np.linspace(0, len(stance_soles) - 1, 12).round().astype(int))
    swept_points = (stance_soles[sample_indices] - pivot).reshape(-1, 3)
    swept_points[:, GROUND_AXES] *= _SWEEP_MARGIN_FACTOR
    swept_points[:, 1] = swept_points[:, 1].clip(0)
    lateral_axis = motion.world_rotations[stance.start + flat_index, ANKLES[stance.side], :, 0]
    shifts = _SHIFTS @ build_yaw_rotation(np.arctan2(-lateral_axis[2], lateral_axis[0])).T
    centers = pivot + root_offsets[frames].mean(axis=0) + shifts

    gradients = np.median(ground.sample_gradients(centers[:, None] + footprint), axis=1)
    gradients *= compute_norm(gradients)[:, None] < _MAX_GRADIENT
    tilts = compute_swing_rotation(Y, Y - gradients)
    depths = ground.compute_depths(
        centers[:, None] + np.concatenate([footprint, swept_points]) @ tilts.swapaxes(1, 2)
    )
    heights = depths.max(axis=1)
    gaps = (heights[:, None] - depths[:, : len(footprint)]).clip(max=0.15)
    shift_weight = _FIXED_WEIGHT if is_fixed[frames].any() else 1
    costs = (
        shift_weight * compute_dot_product(shifts, shifts)
        + _LATERAL_WEIGHT * _SHIFTS[:, 0] ** 2
        + _SUPPORT_WEIGHT * (gaps[:, 1] + 0.25 * gaps[:, 0])  # under the ball and the ankle
        + _OVERHANG_WEIGHT * gaps.mean(axis=1)
    )
    return _Candidates(pivot, shifts, centers - pivot + heights[:, None] * Y, tilts, costs)
