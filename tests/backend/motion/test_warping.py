import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from motiondoor.motion.warping import compute_falloff_weights


@given(st.sets(st.integers(0, 59), min_size=1, max_size=8), st.floats(1, 30))
def test_falloff_weights_are_one_hot_at_constraint_frames(constraint_frames, falloff_frames):
    constraint_frames = sorted(constraint_frames)
    assert np.allclose(
        compute_falloff_weights(constraint_frames, 60, falloff_frames)[constraint_frames],
        np.eye(len(constraint_frames)),
    )
