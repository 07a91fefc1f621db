import numpy as np

from factories import (
    MIXAMO_NAMES,
    build_keyed_motion,
    build_walk_motion,
)
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON
from motiondoor.motion.motion import concatenate_motions
from motiondoor.motion.rotations import invert_rotations
from motiondoor.motion.skeleton import Skeleton, Take
from retarget_factories import retarget_round_trip


def test_first_frame_tpose_replaces_a_missing_bind_pose():
    saved_pose = build_keyed_motion(0.05, head=(0, 40, 0), spine2=(20, 0, 0))
    motion = concatenate_motions(
        [
            build_keyed_motion(0.5, left_shoulder=(0, 0, 0), right_shoulder=(0, 0, 0)),
            build_walk_motion(),
        ]
    )
    skeleton = Skeleton(tuple(MIXAMO_NAMES), CANONICAL_SKELETON.parents, saved_pose.positions[0])
    rotations = motion.world_rotations @ invert_rotations(saved_pose.world_rotations[0])
    actual_motion = retarget_round_trip(Take("", skeleton, rotations, motion.positions, 20))
    assert np.allclose(actual_motion.world_rotations, motion.world_rotations, atol=1e-4)
