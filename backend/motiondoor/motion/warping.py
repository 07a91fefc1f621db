"""Motion warping: smooth offsets that satisfy exact constraints on given frames."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import (
    from_quaternions,
    from_rotation_vectors,
    invert_rotations,
    to_quaternions,
    to_rotation_vectors,
    unwrap_quaternions,
)

FALLOFF_SECONDS = 0.5
_SLOPE_FRACTION = 0.25  # of falloff_frames


def compute_falloff_weights(
    constraint_frames: list[int], frame_count: int, falloff_frames: float
) -> Array:
    """Return (frames, constraints) weights for the sorted `constraint_frames`.

    A weight is 1 on its frame, and 0 from `falloff_frames` away or from the adjacent constraint.
    Constraints on two consecutive frames also set the velocity on either side of them.
    """
    radii = np.minimum(
        np.diff(constraint_frames, prepend=-np.inf, append=np.inf), max(falloff_frames, 1)
    )
    frame_offsets = np.arange(frame_count)[:, None] - np.array(constraint_frames)
    distances = np.abs(frame_offsets) / np.where(frame_offsets < 0, radii[:-1], radii[1:])
    # A quintic adds no acceleration on the constrained frame, where a cubic has its maximum.
    proximity = (1 - distances).clip(0)
    weights = proximity**3 * (10 - 15 * proximity + 6 * proximity**2)
    for index in np.flatnonzero(np.diff(constraint_frames) == 1):
        for outer_index, inner_index, sign in ((index, index + 1, -1), (index + 1, index, 1)):
            distance = np.maximum(sign * frame_offsets[:, outer_index], 0)
            slope = (
                weights[:, outer_index]
                * distance
                * np.exp(-distance / (_SLOPE_FRACTION * falloff_frames))
            )
            weights[:, outer_index] += slope
            weights[:, inner_index] -= slope
    return weights


def warp_points(
    points: Array, constraint_frames: list[int], targets: Array, falloff_frames: float
) -> Array:
    """Warp (frames, n) `points` through (constraints, n) `targets` at `constraint_frames`."""
    return points + compute_falloff_weights(constraint_frames, len(points), falloff_frames) @ (
        targets - points[constraint_frames]
    )


def warp_rotations(
    matrices: Array, constraint_frames: list[int], targets: Array, falloff_frames: float
) -> Array:
    """Warp (frames, ..., 3, 3) `matrices` through (constraints, ..., 3, 3) `targets`."""
    residuals = to_rotation_vectors(invert_rotations(matrices[constraint_frames]) @ targets)
    return matrices @ from_rotation_vectors(
        np.tensordot(
            compute_falloff_weights(constraint_frames, len(matrices), falloff_frames), residuals, 1
        )
    )


def warp_to_poses(
    motion: Motion, poses: Mapping[int, Motion], falloff_seconds: float = FALLOFF_SECONDS
) -> Motion:
    """Warp `motion` through `poses`, which maps a frame index to a motion whose frame 0 is used."""
    if not poses:
        return motion
    constraint_frames, falloff_frames = sorted(poses), falloff_seconds * motion.fps
    targets = from_quaternions(np.stack([poses[frame].rotations[0] for frame in constraint_frames]))
    local_rotations = warp_rotations(
        from_quaternions(motion.rotations), constraint_frames, targets, falloff_frames
    )
    pelvis_positions = warp_points(
        motion.pelvis,
        constraint_frames,
        np.stack([poses[frame].pelvis[0] for frame in constraint_frames]),
        falloff_frames,
    )
    return replace(
        motion,
        rotations=unwrap_quaternions(to_quaternions(local_rotations)),
        pelvis=pelvis_positions,
        loop=False,
    )
