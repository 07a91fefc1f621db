"""Constrained generation through the Python interface, with the default model."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motiondoor.arrays import compute_norm
from motiondoor.errors import PlanError
from motiondoor.motion.canonical_skeleton import ARM_JOINTS
from motiondoor.motion.root_motion import compute_facing_angles


@settings(max_examples=12)
@given(st.floats(-4, 4), st.floats(-4, 4), st.floats(-180, 180), st.sampled_from(["walk", "wave"]))
def test_mark_position_and_facing_are_reached(generator, x, z, degrees, prompt):
    mark = {"second": 5, "point": (x, 0, z), "facing": degrees}
    motion = generator.generate(prompt, seed=0, marks=[mark])
    assert compute_norm(motion.pelvis[150, ::2] - (x, z)) < 0.02
    assert np.cos(compute_facing_angles(motion)[150] - np.radians(degrees)) > np.cos(np.radians(8))


def test_root_follows_a_path_with_a_corner(generator):
    motion = generator.generate("walk", seed=0, path=[(0, 0), (0, 3), (-3, 3)])
    x, _, z = motion.pelvis.T
    assert np.minimum(np.abs(x), np.abs(z - 3)).max() < 0.1
    assert (x[-1], z[-1]) == pytest.approx((-3, 3), abs=0.1)


def test_arm_regeneration_preserves_other_joints_and_frames(generator):
    walk_motion = generator.generate("walk", 6, 0)
    wave_motion = generator.regenerate(walk_motion, "wave", 1, 5, ["left_arm"], seed=0)
    is_changed = compute_norm(wave_motion.positions - walk_motion.positions) > 1e-4
    assert not np.delete(is_changed, ARM_JOINTS[0], axis=1).any()
    assert not is_changed[np.r_[:30, 150:180]].any()
    assert wave_motion.positions[:, 20, 1].max() > 1.4


def test_blocks_are_continuous(generator):
    blocks = [
        {"prompt": "walk", "seconds": 2},
        {"prompt": "lie down"},
        {"prompt": "walk", "seconds": 6},
    ]
    motion = generator.generate(blocks=blocks, seed=0)
    assert compute_norm(np.diff(motion.positions, axis=0)).max() < 0.2
    assert motion.pelvis[:, 1].min() < 0.3 < 0.8 < motion.pelvis[-1, 1]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"loop": True, "path": [(0, 0), (1, 1)]}, "loop"),
        ({"seconds": 2, "marks": [{"second": 3, "point": (0, 0, 0)}]}, "past"),
        ({"marks": [{"second": 3, "kind": "sit", "point": (0, 2, 0)}]}, "between 0.12 and 0.8 m"),
        ({"path": [(0, 0), (0, 5000)]}, "limit"),
        ({"path": [(0, 0), (0, float("nan"))]}, "path"),
        ({"parts": ["head"]}, "requires over and start"),
        ({"over": "not a motion"}, "over"),
    ],
)
def test_infeasible_request_raises_a_plan_error(generator, options, expected_message):
    with pytest.raises(PlanError, match=expected_message):
        generator.generate("walk", **options)
