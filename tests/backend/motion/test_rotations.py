import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from motiondoor.arrays import normalize_vectors
from motiondoor.motion import rotations

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_rotation_representations_round_trip(seed):
    matrices = np.concatenate(
        [Rotation.random(20, seed).as_matrix(), rotations.from_rotation_vectors(np.pi * np.eye(3))]
    )
    assert np.allclose(rotations.from_quaternions(rotations.to_quaternions(matrices)), matrices)
    assert np.allclose(rotations.from_6d(rotations.to_6d(matrices)), matrices)


@given(SEEDS)
def test_swing_aligns_arbitrary_parallel_and_opposite_directions(seed):
    start_direction, end_direction = normalize_vectors(
        np.random.default_rng(seed).normal(size=(2, 3))
    )
    for target_direction in (end_direction, start_direction, -start_direction):
        assert np.allclose(
            rotations.rotate_vectors(
                rotations.compute_swing_rotation(start_direction, target_direction), start_direction
            ),
            target_direction,
            atol=1e-7,
        )


@pytest.mark.parametrize("order", ["xyz", "YZX", "zxy"])
@pytest.mark.parametrize("axis", np.eye(3))
def test_euler_angles_are_continuous_over_a_full_rotation(order, axis):
    rotation = Rotation.from_rotvec(np.linspace(0, 7, 100)[:, None] * axis)
    angles = rotations.to_euler(rotation.as_quat(), order)
    assert np.abs(np.diff(angles, axis=0)).max() < 0.1
    assert np.allclose(Rotation.from_euler(order, angles).as_matrix(), rotation.as_matrix())


@given(st.floats(-3.14, 3.14), st.integers(-5, 5))
def test_wrap_angle_removes_full_rotations(radians, rotation_count):
    assert rotations.wrap_angle(radians + 2 * np.pi * rotation_count) == pytest.approx(
        radians, abs=1e-9
    )
