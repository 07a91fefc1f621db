import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from factories import build_random_motion
from motiondoor.arrays import X, Z
from motiondoor.motion import features, rotations
from motiondoor.motion.heading import compute_heading

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_features_round_trip_and_commute_with_mirroring(seed):
    motion = build_random_motion(seed, size=0.5)
    motion_features = features.compute_motion_features(motion)
    decoded_motion = features.to_motion(motion_features)
    initial_yaw = rotations.build_yaw_rotation(compute_heading(motion.world_rotations[:, 0], 20)[0])
    assert np.allclose(
        decoded_motion.positions @ initial_yaw.T + motion.pelvis[0] * (X + Z),
        motion.positions,
        atol=1e-4,
    )
    assert np.allclose(
        features.mirror_features(motion_features),
        features.compute_motion_features(motion.mirror_sides()),
        atol=1e-4,
    )
