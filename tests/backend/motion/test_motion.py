import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from factories import build_random_motion
from motiondoor.arrays import compute_norm
from motiondoor.motion.canonical_skeleton import (
    CANONICAL_SKELETON,
    MIRRORED_JOINTS,
    REFLECTION_SIGNS,
)

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_bone_lengths_are_constant_and_mirroring_reflects_positions(seed):
    motion = build_random_motion(seed)
    bone_vectors = motion.positions[:, 1:] - motion.positions[:, CANONICAL_SKELETON.parents[1:]]
    assert np.allclose(compute_norm(bone_vectors), compute_norm(CANONICAL_SKELETON.offsets[1:]))
    assert np.allclose(
        motion.mirror_sides().positions, motion.positions[:, MIRRORED_JOINTS] * REFLECTION_SIGNS
    )
