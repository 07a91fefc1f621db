import numpy as np
import pytest

from factories import build_walk_motion
from motiondoor.motion.floor import estimate_floor_height


def test_floor_height_is_estimated_from_a_walk():
    assert estimate_floor_height(
        build_walk_motion().translate_root(np.array([0, 0.7, 0]))
    ) == pytest.approx(0.7, abs=0.01)
