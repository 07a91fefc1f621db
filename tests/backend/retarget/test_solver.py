import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from factories import (
    build_mixamo_skeleton,
    build_random_motion,
    build_walk_motion,
    convert_to_take,
)
from motiondoor.arrays import compute_norm
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, JOINT_NAMES
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.humanoid import Humanoid
from motiondoor.retarget.solver import retarget_to_rig
from retarget_factories import retarget_round_trip

AXIS_ROTATIONS = Rotation.create_group("O").as_matrix()


@example(seed=562, axes_index=0, scale=1.0, arm_degrees=0.0)  # a wrist at its knee
@given(st.integers(0, 1000), st.sampled_from(range(24)), st.floats(0.01, 100), st.floats(0, 70))
def test_round_trip_is_invariant_to_units_axes_and_rest_pose(seed, axes_index, scale, arm_degrees):
    motion, axes = (
        build_random_motion(seed).translate_root(np.array([0, 1, 0])),
        AXIS_ROTATIONS[axes_index],
    )
    take = convert_to_take(
        retarget_to_rig(motion, Humanoid.from_rest(build_mixamo_skeleton(scale, axes, arm_degrees)))
    )
    canonical_positions = take.positions @ axes / scale
    hinge_joints = [4, 5, 18, 19]  # random knees and elbows may bend backward, which IK corrects
    # A wrist within contact distance of its knee follows the corrected knee.
    knee_distances = compute_norm(motion.positions[:, [20, 21]] - motion.positions[:, [4, 5]])
    corrected_joints = [*hinge_joints, *(20 + np.flatnonzero(knee_distances.min(axis=0) < 0.23))]
    position_errors = np.delete(canonical_positions - motion.positions, corrected_joints, axis=1)
    assert np.allclose(position_errors, 0, atol=1e-3)
    assert np.allclose(retarget_round_trip(take).positions, canonical_positions, atol=1e-3)


def test_pelvis_position_is_preserved_when_thighs_are_parented_to_the_spine():
    parents = (-1, 3, 3, 0, *CANONICAL_SKELETON.parents[4:])
    joint_order = [0, 3, 1, 2, *range(4, 22)]
    names = tuple(JOINT_NAMES[joint] for joint in joint_order)
    parents = tuple(joint_order.index(parents[joint]) if joint else -1 for joint in joint_order)
    motion = build_walk_motion()
    take = convert_to_take(
        retarget_to_rig(
            motion,
            Humanoid.from_rest(Skeleton(names, parents, CANONICAL_SKELETON.rest[joint_order])),
        )
    )
    assert np.allclose(take.positions[:, 0], motion.pelvis, atol=1e-3)
