"""Smooth curves with a lower bound."""

import numpy as np
from scipy.linalg import solveh_banded

from motiondoor.arrays import Array

HARD_WEIGHT = 1e6  # makes a target a constraint
_MAX_ITERATIONS = 50


def fit_bounded_curve(targets: Array, weights: Array, lower_bounds: Array) -> Array:
    """Return a (frames,) curve that is nowhere below the finite `lower_bounds`.

    It minimizes its squared second differences plus its squared distances from `targets` times the
    positive `weights`, by an active-set iteration. All arguments are (frames,).
    """
    if len(targets) < 3:
        return np.maximum(targets, lower_bounds)
    ones = np.ones(len(targets) - 2)
    bands = np.zeros((3, len(targets)))
    bands[0, 2:] = 1
    bands[1, 1:] = np.convolve(ones, [-2, -2])
    diagonal = np.convolve(ones, [1, 4, 1]) + weights
    is_active = np.zeros(len(targets), bool)
    for _ in range(_MAX_ITERATIONS):
        penalties = HARD_WEIGHT * is_active
        bands[2] = diagonal + penalties
        curve = solveh_banded(bands, weights * targets + penalties * lower_bounds)
        is_violated = curve < lower_bounds
        if (is_violated == is_active).all():
            break
        is_active = is_violated
    return np.maximum(curve, lower_bounds)
