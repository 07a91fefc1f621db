import numpy as np
import pytest

from motiondoor.ground.height_field import HeightField


def test_rows_are_z_and_the_border_extends_outward():
    ground = HeightField((1, 2), 0.5, np.array([[0.0, 1.0], [2.0, 3.0]]))
    points = np.array([(1.5, 0, 2), (1, 0, 2.5), (1.25, 0, 2.25), (-9, 0, -9), (9, 0, 9)])
    assert ground.sample_heights(points) == pytest.approx([1, 2, 1.5, 0, 3])
    assert ground.sample_gradients(points[2]) == pytest.approx([2, 0, 4])
