import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from motiondoor.arrays import X, normalize_vectors
from motiondoor.motion.ik import solve_two_bone_ik

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_two_bone_ik_reaches_the_target(seed):
    rng = np.random.default_rng(seed)
    root_position, middle_position, end_position = (
        np.zeros(3),
        np.array([0, -0.4, 0.1]),
        np.array([0, -0.8, 0]),
    )
    target_position = normalize_vectors(rng.normal(size=3)) * rng.uniform(0.2, 0.8)
    upper_rotation, lower_rotation = solve_two_bone_ik(
        root_position, middle_position, end_position, target_position, X
    )
    assert np.allclose(
        upper_rotation @ middle_position + lower_rotation @ (end_position - middle_position),
        target_position,
        atol=1e-6,
    )
