import numpy as np

from factories import build_keyed_motion, build_walk_motion
from motiondoor.arrays import compute_norm
from motiondoor.motion.contacts import (
    compute_floor_clearance,
    compute_foot_slide,
)
from motiondoor.motion.foot_lock import lock_feet


def test_foot_lock_removes_sliding_with_a_small_correction():
    sliding_motion = build_keyed_motion(
        2,
        [(0, 0.94, 0), (0.12, 0.94, 0)],
        **{
            f"{side}_{joint}": (degrees, 0, 0)
            for side in ("left", "right")
            for joint, degrees in (("hip", -15), ("knee", 30), ("ankle", -15))
        },
    )
    locked_motion = lock_feet(sliding_motion)
    assert compute_foot_slide(sliding_motion) > 0.05
    assert compute_foot_slide(locked_motion) < 0.005
    assert compute_norm(locked_motion.positions - sliding_motion.positions).max() < 0.08


def test_foot_lock_removes_floor_penetration():
    assert (
        compute_floor_clearance(
            lock_feet(build_walk_motion().translate_root(np.array([0, -0.05, 0]))).positions
        ).min()
        > -0.005
    )
