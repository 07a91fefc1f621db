import numpy as np
import pytest

from motiondoor.describe.segments import MonotonicRuns


def test_run_amplitude_and_speed_match_the_signal():
    runs = MonotonicRuns(np.interp(np.arange(61), [0, 40, 60], [0, 2, 1.5])[None])
    assert runs.amplitude[np.abs(runs.amplitude) > 0.1] == pytest.approx([2, -0.5], abs=0.05)
    assert runs.speed[np.abs(runs.amplitude) > 0.1] == pytest.approx([1, 0.5], rel=0.1)
