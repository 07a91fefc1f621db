from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from factories import (
    MIXAMO_NAMES,
    build_keyed_motion,
    build_walk_motion,
)
from motiondoor.arrays import compute_norm
from motiondoor.errors import RigError
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, Joint
from motiondoor.motion.rotations import invert_rotations
from motiondoor.motion.skeleton import Skeleton, Take
from motiondoor.retarget.humanoid import Humanoid
from retarget_factories import retarget_round_trip


def test_tpose_is_estimated_from_motion_for_a_random_rest_pose():
    motion = build_walk_motion()
    elbow_rotations = np.tile([0.0, 0, 0, 1], (22, 1))
    elbow_rotations[[18, 19]] = Rotation.from_rotvec([(0, -0.5, 0), (0, 0.5, 0)]).as_quat()
    rotations = np.where((elbow_rotations[:, 3] < 1)[:, None], elbow_rotations, motion.rotations)
    motion = replace(motion, rotations=rotations)
    rest_rotations = Rotation.random(22, 1).as_matrix()
    rest_positions = CANONICAL_SKELETON.compute_positions(
        rest_rotations, CANONICAL_SKELETON.offsets.copy()
    )
    tip_offsets = {
        joint: rest_rotations[joint] @ tip for joint, tip in CANONICAL_SKELETON.tips.items()
    }
    skeleton = Skeleton(
        tuple(MIXAMO_NAMES), CANONICAL_SKELETON.parents, rest_positions, tip_offsets
    )
    take = Take(
        "",
        skeleton,
        motion.world_rotations @ invert_rotations(rest_rotations),
        motion.positions,
        20,
    )
    assert compute_norm(retarget_round_trip(take).positions - motion.positions).max() < 0.02


def test_quadruped_rest_pose_is_rejected():
    rest_positions = CANONICAL_SKELETON.rest.copy()
    is_upper_body = rest_positions[:, 1] > 0.96
    rest_positions[is_upper_body] = rest_positions[is_upper_body][:, [0, 2, 1]] + (0, 0.96, -0.96)
    with pytest.raises(RigError, match="two legs"):
        Humanoid.from_rest(replace(CANONICAL_SKELETON, rest=rest_positions))


def build_take_with_random_rest_pose(motion, seed, head_tip):
    """The neck bone leans 25 degrees forward, as in anatomy. `head_tip` is in the T-pose."""
    offsets = CANONICAL_SKELETON.offsets.copy()
    offsets[Joint.HEAD] = Rotation.from_euler("x", 25, degrees=True).apply(offsets[Joint.HEAD])
    rest_rotations = Rotation.random(22, seed).as_matrix()
    rest_positions = CANONICAL_SKELETON.compute_positions(rest_rotations, offsets)
    tip_offsets = {} if head_tip is None else {Joint.HEAD: rest_rotations[Joint.HEAD] @ head_tip}
    positions = motion.positions.copy()
    positions[:, Joint.HEAD] = (
        positions[:, Joint.NECK] + motion.world_rotations[:, Joint.NECK] @ offsets[Joint.HEAD]
    )
    skeleton = Skeleton(
        tuple(MIXAMO_NAMES), CANONICAL_SKELETON.parents, rest_positions, tip_offsets
    )
    rotations = motion.world_rotations @ invert_rotations(rest_rotations)
    return Take("", skeleton, rotations, positions, motion.fps)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("head_tip", [None, (0, 0.15, 0.06), (0, 0, 0.2), (0.2, 0, 0), (0, -1, 0)])
def test_head_is_upright_for_any_end_site_and_keeps_a_nod(seed, head_tip):
    motion = build_keyed_motion(3, head=[(0, 0, 0)] * 5 + [(40, 0, 0), (0, 0, 0)])
    actual = retarget_round_trip(build_take_with_random_rest_pose(motion, seed, head_tip))
    joints = [Joint.NECK, Joint.HEAD]
    assert np.abs(actual.world_rotations - motion.world_rotations)[:, joints].max() < 0.05


@pytest.mark.parametrize(
    ("head_tip", "head_pitch"), [((0, 0.2, 0), -30), ((0, -0.2, 0), 0), (None, 0)]
)
def test_head_of_a_performer_who_never_stands_uses_a_plausible_end_site(head_tip, head_pitch):
    motion = build_keyed_motion(1, hips=(90, 0, 0), head=(head_pitch, 0, 0))
    actual = retarget_round_trip(build_take_with_random_rest_pose(motion, 1, head_tip))
    assert np.abs(actual.world_rotations - motion.world_rotations)[:, Joint.HEAD].max() < 0.05
