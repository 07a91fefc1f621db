import numpy as np
import pytest
from scipy.optimize import lsq_linear

from motiondoor.ground.bounded_curve import fit_bounded_curve


@pytest.mark.parametrize("seed", range(5))
def test_curve_matches_a_general_bounded_solver(seed):
    rng = np.random.default_rng(seed)
    targets, lower_bounds = rng.normal(size=(2, 30))
    weights = rng.uniform(0.01, 1, 30)
    matrix = np.vstack([np.diff(np.eye(30), 2, axis=0), np.diag(weights**0.5)])
    values = np.concatenate([np.zeros(28), weights**0.5 * targets])
    expected = lsq_linear(matrix, values, (lower_bounds, np.inf), method="bvls").x
    assert fit_bounded_curve(targets, weights, lower_bounds) == pytest.approx(expected, abs=1e-3)
