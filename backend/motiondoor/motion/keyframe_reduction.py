"""Keyframe reduction for linearly interpolated curves."""

import numpy as np

from motiondoor.arrays import Array, compute_norm


def select_keyframes(values: Array, tolerance: float) -> Array:
    """Return the sorted frame indices that interpolate (frames, n) `values` within `tolerance`."""
    frame_indices = np.arange(len(values))
    keyframes = np.unique(frame_indices[[0, -1]])
    while len(keyframes) < len(frame_indices):
        interpolated_values = np.stack(
            [np.interp(frame_indices, keyframes, column[keyframes]) for column in values.T], axis=1
        )
        errors = compute_norm(interpolated_values - values)
        max_errors = np.maximum.reduceat(errors, keyframes)[
            np.searchsorted(keyframes, frame_indices, "right") - 1
        ]
        new_keyframes = frame_indices[(errors == max_errors) & (errors > tolerance)]
        if not len(new_keyframes):
            break
        keyframes = np.union1d(keyframes, new_keyframes)
    return keyframes
