import numpy as np
import pytest

from factories import ROOT, build_random_rig
from ground_factories import (
    GROUNDS,
    build_ground,
    build_stairs,
    compute_rig_soles,
    measure_penetration,
    measure_slide,
)
from motiondoor import read_motion
from motiondoor.arrays import Y, compute_norm
from motiondoor.errors import PlanError
from motiondoor.ground.adaptation import adapt_to_ground, flatten_motion
from motiondoor.ground.footholds import detect_stances
from motiondoor.ground.soles import compute_motion_soles
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.motion.contacts import SOLE_JOINTS
from motiondoor.retarget.humanoid import Humanoid
from motiondoor.retarget.solver import retarget_to_rig
from motiondoor.retarget.uneven_ground import is_on_uneven_ground

MOTION_DIRECTORY = ROOT / "tests/addon/in_blender/motions"
WALK = read_motion(MOTION_DIRECTORY / "walk.npz")


@pytest.mark.parametrize("shorten_from", [None, 0])
@pytest.mark.parametrize("name", GROUNDS)
def test_soles_rest_on_the_ground_without_sliding(name, shorten_from):
    ground = GROUNDS[name]
    motion = adapt_to_ground(WALK, ground, shorten_from=shorten_from)
    soles = compute_motion_soles(motion)[:, :, :2]
    assert measure_penetration(motion, ground) < 0.002
    assert measure_slide(soles, ground, motion.fps) < 0.015
    for stance in detect_stances(WALK)[2:-2]:
        depths = ground.compute_depths(soles[stance.start : stance.stop, stance.side])
        assert depths.min(axis=1).max() > -0.015, "the heel and the ball are both supported"
    assert np.abs(motion.pelvis[:, 1] - ground.sample_heights(motion.pelvis) - 0.85).max() < 0.35
    assert compute_norm(np.diff(soles, 2, axis=0)).max() < 0.12


def test_shortened_strides_climb_one_riser_per_step():
    ground = build_stairs(0.17, riser_count=20)
    soles = compute_motion_soles(adapt_to_ground(WALK, ground, shorten_from=0))
    heights = [soles[s.start : s.stop, s.side, 1, 1].min() for s in detect_stances(WALK)[:-1]]
    assert heights[-1] > 0.6
    assert np.diff(heights).max() < 0.19


def test_level_ground_only_translates_the_motion():
    ground = build_ground(lambda z: 0 * z + 2)
    motion = adapt_to_ground(WALK, ground, shorten_from=0)
    joints = [Joint.HEAD, *SOLE_JOINTS]
    expected = pytest.approx(WALK.positions[:, joints], abs=0.02)
    assert motion.positions[:, joints] - 2 * Y == expected
    assert flatten_motion(motion, ground).positions[:, joints] == expected


@pytest.mark.parametrize("frame_count", [1, 2, 3, 6])
def test_short_clips_stay_above_the_ground(frame_count):
    ground = GROUNDS["stairs+0.2"]
    motion = adapt_to_ground(WALK[40 : 40 + frame_count], ground, shorten_from=0)
    assert measure_penetration(motion, ground) < 0.002


def test_a_wall_is_rejected():
    with pytest.raises(PlanError, match=r"ground changes height by .* the limit is 1 m"):
        adapt_to_ground(WALK, build_stairs(3, riser_count=1))


def test_a_run_on_a_slope_is_classified_as_uneven():
    run = read_motion(MOTION_DIRECTORY / "jog.npz")
    assert is_on_uneven_ground(adapt_to_ground(run, GROUNDS["slope+20"]))


def test_flat_motions_are_not_classified_as_uneven():
    for path in MOTION_DIRECTORY.glob("*.npz"):
        assert not is_on_uneven_ground(read_motion(path)), path.name


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", GROUNDS)
def test_retargeting_keeps_the_footholds(name, seed):
    ground, humanoid = GROUNDS[name], Humanoid.from_rest(build_random_rig(seed)[0])
    poses = retarget_to_rig(adapt_to_ground(WALK, ground, shorten_from=0), humanoid)
    soles = compute_rig_soles(poses)
    assert ground.compute_depths(soles).max() < 0.01
    assert measure_slide(soles, ground, WALK.fps) < 0.015
