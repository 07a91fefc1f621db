"""The heading: the body's yaw angle about the vertical axis."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.resample import smooth_signal

SMOOTHING_SECONDS = 0.12


def compute_heading(pelvis_rotations: Array, fps: float) -> Array:
    """Return the smoothed, unwrapped (..., frames) yaw in radians; 0 faces +Z.

    `pelvis_rotations` is (..., frames, 3, 3) in world space. The heading is its twist about Y,
    which is singular when the body is inverted. Those frames are interpolated, so that a roll or a
    cartwheel does not change the heading.
    """
    matrices = pelvis_rotations
    twist = np.arctan2(
        matrices[..., 0, 2] - matrices[..., 2, 0], matrices[..., 0, 0] + matrices[..., 2, 2]
    )
    is_defined = matrices[..., 1, 1] > -0.5
    frame_indices = np.arange(twist.shape[-1])
    for clip_index in np.ndindex(twist.shape[:-1]):
        valid_frames = frame_indices[is_defined[clip_index]]
        twist[clip_index] = (
            np.interp(frame_indices, valid_frames, np.unwrap(twist[clip_index][valid_frames]))
            if len(valid_frames)
            else 0
        )
    return smooth_signal(twist, SMOOTHING_SECONDS * fps, axis=-1)
