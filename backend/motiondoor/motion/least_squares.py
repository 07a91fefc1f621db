"""Temporally smooth corrections, solved as banded least-squares problems."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d

from motiondoor.arrays import Array
from motiondoor.motion.resample import smooth_signal

RELEASE_SECONDS = 0.25  # the decay time constant of an unconstrained correction
CONTACT_STIFFNESS = 3000.0  # the weight of the velocity residual in contact; otherwise 1


def compute_slip_correction(slip: Array, is_planted: Array, fps: float) -> Array:
    """Return the (frames, n) offset that cancels `slip` on the frames where `is_planted`.

    `slip` is a point's (frames, n) displacement to the next frame; `is_planted` is (frames,).
    """
    stiffness = np.where(is_planted, CONTACT_STIFFNESS, 1.0)[:-1]
    weighted_slip = (stiffness * is_planted[:-1])[:, None] * slip[:-1]
    right_hand_side = np.diff(weighted_slip, axis=0, prepend=0, append=0)
    return _solve_least_squares(stiffness, np.zeros(len(slip)), right_hand_side, fps)


def fit_smooth_curve(targets: Array, weights: Array, fps: float) -> Array:
    """Fit a smooth curve to (frames, ...) `targets`; it decays to 0 where `weights` is 0."""
    weights = weights * (20 / fps) ** 2
    return _solve_least_squares(np.ones(len(targets) - 1), weights, (weights * targets.T).T, fps)


def _solve_least_squares(
    stiffness: Array, weights: Array, right_hand_side: Array, fps: float
) -> Array:
    """Solve the tridiagonal normal equations.

    `stiffness` weights the (frames - 1,) first differences, and `weights` the (frames,) values.
    """
    bands = np.zeros((2, len(weights)))
    bands[0, 1:] = -stiffness
    bands[1] = weights + 1 / (RELEASE_SECONDS * fps) ** 2
    bands[1, 1:] += stiffness
    bands[1, :-1] += stiffness
    return solveh_banded(bands, right_hand_side)


def compute_envelope(values: Array, fps: float, radius_seconds: float = 0.1) -> Array:
    """Return a smooth (frames,) upper envelope of the positive part of `values`."""
    dilated_values = maximum_filter1d(np.maximum(values, 0), 2 * round(radius_seconds * fps) + 1)
    return smooth_signal(dilated_values, radius_seconds / 2 * fps)
