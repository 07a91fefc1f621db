"""Finger angles: their kinematics, and their transfer through motions, rigs and files."""

from dataclasses import replace

import numpy as np
import pytest

from factories import build_keyed_motion, convert_to_take
from motiondoor.arrays import normalize_vectors
from motiondoor.errors import FormatError
from motiondoor.formats import read_motions, write_motion
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, REFLECTION_SIGNS
from motiondoor.motion.fingers import (
    SKELETON_WITH_FINGERS,
    compute_joint_angles,
    compute_segment_frames,
    convert_angles_to_curls,
    convert_curls_to_angles,
)
from motiondoor.motion.motion import concatenate_motions
from motiondoor.motion.resample import resample_motion
from motiondoor.motion.rotations import from_quaternions, from_rotation_vectors
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.humanoid import Humanoid
from motiondoor.retarget.solver import retarget_to_body, retarget_to_rig

SEEDS = range(4)


def build_motion(seed):
    """Return one second of a motion whose finger angles change linearly."""
    motion = build_keyed_motion(1, left_wrist=(40, 10, -20), right_elbow=(0, 60, 0))
    lower_limits, upper_limits = np.radians([[-20, -10, -10, -30, -30], [100, 105, 90, 30, 30]])
    start_angles, end_angles = np.random.default_rng(seed).uniform(
        lower_limits, upper_limits, (2, 2, 5, 5)
    )
    return replace(motion, finger_angles=np.linspace(start_angles, end_angles, len(motion)))


def compute_positions(motion):
    """Return (frames, 52, 3) world positions."""
    world_rotations = SKELETON_WITH_FINGERS.to_world(
        from_quaternions(motion.compute_rotations_with_fingers())
    )
    return SKELETON_WITH_FINGERS.compute_positions(
        world_rotations, np.tile(SKELETON_WITH_FINGERS.offsets, (len(motion), 1, 1))
    )


def build_rig(removed_name_parts=(), seed=None):
    """Return the skeleton without `removed_name_parts` joints; `seed` flexes and rotates its rest
    pose.
    """
    source_skeleton, rest_positions, tip_offsets = (
        SKELETON_WITH_FINGERS,
        SKELETON_WITH_FINGERS.rest,
        SKELETON_WITH_FINGERS.tips,
    )
    if seed is not None:
        rest_positions = compute_positions(
            replace(build_keyed_motion(1), finger_angles=0.2 * build_motion(seed).finger_angles)
        )
        rest_positions, tip_offsets = (
            100 * rest_positions[0] @ from_rotation_vectors(np.array([np.pi / 2, 0, 0])).T,
            {},
        )
    joint_indices = [
        joint
        for joint, name in enumerate(source_skeleton.names)
        if not any(part in name for part in removed_name_parts)
    ]
    skeleton = Skeleton(
        tuple(source_skeleton.names[joint] for joint in joint_indices),
        tuple(
            joint_indices.index(source_skeleton.parents[joint]) if joint else -1
            for joint in joint_indices
        ),
        rest_positions[joint_indices],
        {
            joint_indices.index(joint): tip
            for joint, tip in tip_offsets.items()
            if joint in joint_indices
        },
    )
    return Humanoid.from_rest(skeleton)


def retarget_round_trip(rig, motion):
    return retarget_to_body(convert_to_take(retarget_to_rig(motion, rig)), rig, rig.origin)


@pytest.mark.parametrize("seed", SEEDS)
def test_joint_angles_invert_segment_frames(seed):
    angles = build_motion(seed).finger_angles
    segment_frames = compute_segment_frames(angles)
    for finger in range(5):
        assert np.allclose(
            compute_joint_angles(segment_frames[:, :, finger], finger), angles[:, :, finger]
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_curls_round_trip_through_angles(seed):
    curls = np.random.default_rng(seed).random((6, 2, 2))
    assert np.allclose(convert_angles_to_curls(convert_curls_to_angles(curls)), curls)


@pytest.mark.parametrize("seed", SEEDS)
def test_mirroring_reflects_the_finger_joints(seed):
    motion = build_motion(seed)
    left_finger_slice, right_finger_slice = slice(22, 37), slice(37, 52)
    expected_positions = compute_positions(motion)[:, left_finger_slice] * REFLECTION_SIGNS
    assert np.allclose(
        compute_positions(motion.mirror_sides())[:, right_finger_slice], expected_positions
    )


def test_angles_are_preserved_by_slicing_concatenation_and_resampling():
    motion = build_motion(0)
    assert np.array_equal(
        concatenate_motions([motion[:7], motion[7:]]).finger_angles, motion.finger_angles
    )
    assert np.allclose(resample_motion(motion, 40).finger_angles[::2], motion.finger_angles)


def test_concatenation_converts_curls_only_if_a_motion_has_angles():
    curl_motion = replace(build_keyed_motion(1), fingers=np.full((20, 2, 2), 0.8))
    assert concatenate_motions([curl_motion, build_keyed_motion(1)]).finger_angles is None
    assert np.allclose(concatenate_motions([curl_motion, build_motion(0)]).fingers[:20], 0.8)


@pytest.mark.parametrize("extension", ["npz", "bvh", "glb"])
@pytest.mark.parametrize("seed", SEEDS[:2])
def test_finger_angles_round_trip_through_files(tmp_path, extension, seed):
    motion = build_motion(seed)
    write_motion(motion, path := tmp_path / f"clip.{extension}")
    (actual_motion,) = read_motions(path).values()
    assert np.allclose(actual_motion.finger_angles, motion.finger_angles, atol=1e-3)
    assert np.allclose(actual_motion.world_rotations, motion.world_rotations, atol=1e-4)


def rewrite_npz(path, **changes):
    write_motion(build_motion(0), path)
    with np.load(path) as archive:
        arrays = {**archive, **changes}
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return read_motions(path)[""]


@pytest.mark.parametrize("changes", [{}, {"finger_angles": None}])
def test_npz_curls_apply_if_edited_or_without_angles(tmp_path, changes):
    motion = rewrite_npz(tmp_path / "clip.npz", fingers=np.ones((20, 2, 2)), **changes)
    assert motion.finger_angles is None
    assert (motion.fingers == 1).all()


@pytest.mark.parametrize("angles", [np.zeros((20, 2, 5)), np.full((20, 2, 5, 5), np.nan)])
def test_invalid_npz_angles_are_rejected(tmp_path, angles):
    with pytest.raises(FormatError, match="finger_angles"):
        rewrite_npz(tmp_path / "clip.npz", finger_angles=angles)


@pytest.mark.parametrize("seed", SEEDS)
def test_angles_round_trip_through_a_rig_with_a_flexed_rest_pose(seed):
    motion = build_motion(seed)
    actual_motion = retarget_round_trip(build_rig(seed=seed), motion)
    assert np.allclose(actual_motion.finger_angles, motion.finger_angles, atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_bone_directions_do_not_depend_on_the_rest_pose(seed):
    motion, pose_sequence = (
        build_motion(seed),
        retarget_to_rig(build_motion(seed), build_rig(seed=seed)),
    )
    expected_positions = compute_positions(motion)
    for joint in [*range(22, 52, 3), *range(23, 52, 3)]:
        direction = normalize_vectors(
            pose_sequence.compute_position(joint + 1) - pose_sequence.compute_position(joint)
        )
        assert np.allclose(
            direction,
            normalize_vectors(expected_positions[:, joint + 1] - expected_positions[:, joint]),
            atol=1e-6,
        )


@pytest.mark.parametrize(
    ("removed", "fingers"),
    [
        (["ring"], [0, 1, 2, 4]),
        (["ring", "little"], [0, 1, 2]),
        (["middle", "ring", "little"], [0, 1]),
        (["thumb3", "index3", "middle3", "ring3", "little3"], [0, 1, 2, 3, 4]),
    ],
)
def test_reduced_hands_preserve_the_flexion_of_remaining_fingers(removed, fingers):
    motion = build_motion(0)
    actual_motion = retarget_round_trip(build_rig(removed), motion)
    assert np.allclose(
        actual_motion.finger_angles[:, :, fingers, 0], motion.finger_angles[:, :, fingers, 0]
    )


def test_take_without_finger_animation_has_no_angles():
    assert (
        retarget_round_trip(Humanoid.from_rest(CANONICAL_SKELETON), build_motion(0)).finger_angles
        is None
    )
    rest_motion = replace(build_keyed_motion(1), finger_angles=np.zeros((20, 2, 5, 5)))
    assert retarget_round_trip(build_rig(), rest_motion).finger_angles is None
