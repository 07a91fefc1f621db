import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motiondoor.arrays import compute_norm
from motiondoor.constraints.root_trajectory import Waypoint, interpolate_waypoints
from motiondoor.errors import PlanError
from motiondoor.motion.features import FPS

START = Waypoint(0, np.zeros(2), 0.0)
STATIONARY_VELOCITY = np.zeros((120, 2))


@given(st.floats(-3, 3), st.floats(1, 3), st.floats(-np.pi, np.pi))
def test_waypoint_is_reached_at_walking_speed_and_held(x, z, facing):
    waypoint = Waypoint(100, np.array([x, z]), facing)
    trajectory = interpolate_waypoints(START, [waypoint], None, STATIONARY_VELOCITY)
    assert np.allclose(trajectory.position[100:], (x, z))
    assert np.allclose(np.cos(trajectory.facing[100:] - facing), 1)
    assert compute_norm(np.diff(trajectory.position, axis=0)).max() * FPS < 2


def test_trajectory_stays_on_the_path():
    path = np.array([(0, 0), (0, 2), (2, 2)], float)
    trajectory = interpolate_waypoints(START, [Waypoint(119, None)], path, STATIONARY_VELOCITY)
    x, z = trajectory.position.T
    assert np.minimum(np.abs(x), np.abs(z - 2)).max() < 0.02
    assert trajectory.position[-1] == pytest.approx((2, 2), abs=0.01)


def test_waypoint_beyond_the_maximum_speed_is_rejected():
    waypoint = Waypoint(20, np.array([0.0, 9.0]))
    with pytest.raises(PlanError, match=r"cannot cover 9\.0 m in 1\.0 s"):
        interpolate_waypoints(START, [waypoint], None, STATIONARY_VELOCITY)
