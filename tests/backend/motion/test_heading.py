import numpy as np
import pytest

from motiondoor.arrays import X, Z
from motiondoor.motion import rotations
from motiondoor.motion.heading import compute_heading


@pytest.mark.parametrize("axis", [X, Z])
def test_heading_is_constant_through_an_inverted_pose(axis):
    pelvis_rotations = rotations.build_yaw_rotation(0.7) @ rotations.from_rotation_vectors(
        np.linspace(0, 2 * np.pi, 40)[:, None] * axis
    )
    assert np.allclose(compute_heading(pelvis_rotations, 20), 0.7, atol=0.01)
