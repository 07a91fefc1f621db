import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories import build_random_motion
from motiondoor.motion.resample import resample_motion

SEEDS = st.integers(0, 10_000)


@given(SEEDS, st.sampled_from([24, 29.97, 30, 60]))
def test_resampling_preserves_duration_and_poses(seed, fps):
    motion = build_random_motion(seed)
    upsampled_motion = resample_motion(motion, fps)
    assert upsampled_motion.seconds == pytest.approx(motion.seconds, abs=0.5 / fps)
    assert (
        np.abs(resample_motion(upsampled_motion, 20).positions - motion.positions)[:-1].max() < 0.01
    )
