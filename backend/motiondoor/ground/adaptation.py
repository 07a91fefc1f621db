"""Transfer of a whole motion between the flat floor and a height field."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from motiondoor.arrays import Array, X, Y, Z, compute_norm, find_true_spans, smoothstep
from motiondoor.ground.bounded_curve import fit_bounded_curve
from motiondoor.ground.foot_trajectory import compute_foot_trajectory
from motiondoor.ground.footholds import Stance, plan_footholds
from motiondoor.ground.height_field import HeightField
from motiondoor.ground.soles import ANKLES, BALLS, HIPS, compute_motion_soles, lift_toes
from motiondoor.motion.canonical_skeleton import LEG_LENGTH
from motiondoor.motion.foot_lock import move_ankles
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.warping import warp_to_poses

_PELVIS_SMOOTHING_SECONDS = 0.15
_PELVIS_FREQUENCY = 7.0  # rad/s, at which a lowered pelvis returns to its default height
_MAX_LEG_EXTENSION = 0.985 * LEG_LENGTH
_RISE_PER_STEP = 0.17  # meters; strides are shortened to climb no more than this
_NOMINAL_STEP_LENGTH = 0.65  # meters
_MIN_STRIDE_SCALE = 0.4


def adapt_to_ground(
    motion: Motion,
    ground: HeightField,
    pelvis_offsets: Mapping[int, float | None] | None = None,
    is_fixed: Array | None = None,
    shorten_from: int | None = None,
) -> Motion:
    """Return `motion`, which is on the flat floor, with its feet on `ground`.

    Args:
        motion: The motion at height 0. Only its legs and its pelvis position change.
        ground: The surface, in the same world space.
        pelvis_offsets: The frames on which the pelvis keeps its horizontal position, each with its
            vertical offset in meters, or None to let the feet determine that.
        is_fixed: A (frames,) mask of the frames whose planted feet keep their horizontal positions.
        shorten_from: The frame from which strides on steep ground are shortened, which reduces the
            distance traveled. None keeps every stride.
    """
    motion = lift_toes(motion)
    root_offsets = np.zeros((len(motion), 3))
    if shorten_from is not None:
        root_offsets[shorten_from:] = _compute_stride_offsets(motion[shorten_from:], ground)
    if is_fixed is None:
        is_fixed = np.zeros(len(motion), bool)
    footholds = plan_footholds(motion, ground, root_offsets, is_fixed)
    feet = [
        compute_foot_trajectory(motion, side, footholds, ground, root_offsets) for side in range(2)
    ]
    offsets = root_offsets + smooth_signal(
        np.mean([foot.support_offsets for foot in feet], axis=0) - root_offsets,
        _PELVIS_SMOOTHING_SECONDS * motion.fps,
    )
    for frame, height in (pelvis_offsets or {}).items():
        target = (offsets[frame, 1] if height is None else height) * Y
        offsets += _compute_proximity(motion, frame)[:, None] * (target - offsets[frame])
    rotations = motion.world_rotations.copy()
    rotations[:, ANKLES] = np.stack([foot.foot_rotations for foot in feet], axis=1)
    rotations[:, BALLS] = np.stack([foot.toe_rotations for foot in feet], axis=1)
    moved = Motion.from_world(rotations, motion.pelvis + offsets, motion.fps)
    moved = _solve_legs(moved, np.stack([foot.ankles for foot in feet], axis=1))
    return replace(motion, rotations=moved.rotations, pelvis=moved.pelvis)


def flatten_motion(motion: Motion, ground: HeightField) -> Motion:
    """Return `motion`, which is on `ground`, moved vertically onto the flat floor."""
    soles = compute_motion_soles(motion)[..., :2, :]
    heights = soles[..., 1].min(axis=2) + ground.compute_depths(soles).max(axis=2)
    # The ground under a swinging foot is discontinuous at each edge.
    heights = np.minimum(smooth_signal(heights, 0.05 * motion.fps), soles[..., 1].min(axis=2))
    pelvis_heights = smooth_signal(heights.mean(axis=1), _PELVIS_SMOOTHING_SECONDS * motion.fps)
    moved = _solve_legs(
        motion.translate_root(-pelvis_heights[:, None] * Y),
        motion.positions[:, ANKLES] - heights[..., None] * Y,
    )
    return replace(motion, rotations=moved.rotations, pelvis=moved.pelvis)


def restore_poses(
    motion: Motion, poses: Mapping[int, Motion], ground: HeightField, stances: list[Stance]
) -> Motion:
    """Warp `motion` through `poses`, by frame index, and keep its `stances` on `ground`."""
    if not poses:
        return motion
    warped, frames = warp_to_poses(motion, poses), np.arange(len(motion))
    residuals = warped.positions[:, ANKLES] - motion.positions[:, ANKLES]
    is_known = np.zeros((len(motion), 2), bool)
    is_known[list(poses)] = True
    offsets = residuals.copy()
    for stance in stances:
        span = slice(stance.start, stance.stop)
        posed_frames = [frame for frame in poses if stance.start <= frame < stance.stop]
        offsets[span, stance.side] = residuals[posed_frames[0], stance.side] if posed_frames else 0
        is_known[span, stance.side] = True
    for side, axis in np.ndindex(2, 3):
        known_frames = frames[is_known[:, side]]
        offsets[:, side, axis] = np.interp(frames, known_frames, offsets[known_frames, side, axis])
    soles = compute_motion_soles(warped) + (offsets - residuals)[:, :, None]
    offsets[..., 1] += ground.compute_depths(soles).max(axis=2).clip(0)
    return warp_to_poses(_solve_legs(warped, motion.positions[:, ANKLES] + offsets), poses, 0.1)


def _solve_legs(motion: Motion, targets: Array) -> Motion:
    """Solve for (frames, 2, 3) ankle `targets`, and lower the pelvis as far as that requires."""
    hips = motion.positions[:, HIPS]
    max_lengths = np.maximum(compute_norm(motion.positions[:, ANKLES] - hips), _MAX_LEG_EXTENSION)
    vectors = hips - targets
    max_heights = np.sqrt((max_lengths**2 - compute_norm(vectors * (X + Z)) ** 2).clip(0))
    drops = fit_bounded_curve(
        np.zeros(len(motion)),
        np.full(len(motion), (_PELVIS_FREQUENCY / motion.fps) ** 4),
        (vectors[..., 1] - max_heights).max(axis=1),
    )
    return move_ankles(motion.translate_root(-drops[:, None] * Y), targets, max_pelvis_drop=0)


def _compute_stride_offsets(motion: Motion, ground: HeightField) -> Array:
    """Return the (frames, 3) root displacement that results from shorter strides on slopes."""
    track = smooth_signal(motion.pelvis * (X + Z), 0.2 * motion.fps)
    offsets = np.zeros_like(track)
    probe_distances = np.linspace(-0.45, 0.45, 10)[:, None]
    for frame, displacement in enumerate(np.diff(track, axis=0)):
        direction = displacement / max(float(compute_norm(displacement)), 1e-9)
        heights = ground.sample_heights(track[frame] + offsets[frame] + probe_distances * direction)
        gradient = abs(heights[5:].mean() - heights[:5].mean()) / 0.5
        scale = _RISE_PER_STEP / max(gradient * _NOMINAL_STEP_LENGTH, _RISE_PER_STEP)
        offsets[frame + 1] = offsets[frame] + (max(scale, _MIN_STRIDE_SCALE) - 1) * displacement
    return smooth_signal(offsets, 0.1 * motion.fps)


def _compute_proximity(motion: Motion, frame: int) -> Array:
    """Return (frames,) weights that are 1 while the pelvis stays near its position at `frame`."""
    weights = smoothstep(compute_norm(motion.pelvis - motion.pelvis[frame]), 0.6, 0.05)
    start, stop = next(span for span in find_true_spans(weights > 0) if span[0] <= frame < span[1])
    weights[:start] = weights[stop:] = 0
    return weights
