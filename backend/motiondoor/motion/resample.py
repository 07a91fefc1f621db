"""Resampling and smoothing in time."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from motiondoor.arrays import Array, normalize_vectors
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import unwrap_quaternions


def resample_motion(motion: Motion, fps: float) -> Motion:
    """Return `motion` at the frame rate `fps`, with the same duration."""
    if abs(fps - motion.fps) < 1e-6:
        return motion
    frame_step = motion.fps / fps
    return sample_motion(
        motion, np.arange(max(1, round(len(motion) / frame_step))) * frame_step, fps
    )


def sample_motion(motion: Motion, frame_indices: Array, fps: float) -> Motion:
    """Return the poses at fractional, clamped `frame_indices` as a motion at `fps`."""
    frame_step = motion.fps / fps
    frame_indices = np.clip(frame_indices, 0, len(motion))
    rotations = normalize_vectors(
        _interpolate_cubic(unwrap_quaternions(motion.rotations), frame_indices, frame_step)
    )
    finger_curls = (
        None
        if motion.fingers is None
        else _interpolate_cubic(motion.fingers, frame_indices, frame_step).clip(0, 1)
    )
    angles = (
        None
        if motion.finger_angles is None
        else _interpolate_cubic(motion.finger_angles, frame_indices, frame_step)
    )
    pelvis_positions = _interpolate_cubic(motion.pelvis, frame_indices, frame_step)
    return Motion(rotations, pelvis_positions, fps, finger_curls, finger_angles=angles)


def smooth_signal(values: Array, sigma_frames: float, axis: int = 0) -> Array:
    """Apply a Gaussian filter along `axis`. Odd padding preserves a linear trend at both ends."""
    margin = int(3 * sigma_frames) + 1
    padding = [(0, 0)] * values.ndim
    padding[axis] = (margin, margin)
    padded_values = np.pad(values, padding, mode="reflect", reflect_type="odd")
    filtered_values = gaussian_filter1d(padded_values, sigma_frames, axis=axis, radius=margin)
    return np.take(filtered_values, np.arange(values.shape[axis]) + margin, axis=axis)


def _interpolate_cubic(values: Array, frame_indices: Array, step: float) -> Array:
    if len(values) == 1:
        return np.repeat(values, len(frame_indices), axis=0)
    if step >= 2:  # low-pass filter against aliasing
        values = smooth_signal(values, 0.3 * step)
    # Upsampling reads past the last frame, so extrapolate linearly by one frame.
    values = np.concatenate([values, 2 * values[-1:] - values[-2:-1]])
    return CubicSpline(np.arange(len(values)), values, bc_type="natural")(frame_indices)
