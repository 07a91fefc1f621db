import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from factories import build_random_motion
from motiondoor.arrays import compute_norm
from motiondoor.motion.keyframe_reduction import select_keyframes


@given(st.integers(0, 1000), st.floats(0.001, 0.2))
def test_reduced_keyframes_stay_within_the_tolerance(seed, tolerance):
    pelvis_positions = build_random_motion(seed, 90).pelvis
    keyframes = select_keyframes(pelvis_positions, tolerance)
    interpolated_positions = np.stack(
        [np.interp(np.arange(90), keyframes, channel[keyframes]) for channel in pelvis_positions.T],
        axis=1,
    )
    assert compute_norm(interpolated_positions - pelvis_positions).max() <= tolerance
