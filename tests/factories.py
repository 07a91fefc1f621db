"""Synthetic motions and skeletons with known properties, and helpers for the command line."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, LEGS, Joint
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.skeleton import Skeleton, Take

ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA_DIRECTORY = ROOT.parent / "shared" / "data"
RELEASE_0_1_0_DIRECTORY = ROOT / "tests/compatibility/0.1.0"  # files written by release 0.1.0
requires_shared_data = pytest.mark.skipif(
    not SHARED_DATA_DIRECTORY.is_dir(), reason="the public test data is not in ../shared"
)
LOWERED_ARM_ROTATIONS = {"left_shoulder": (0, 0, -80), "right_shoulder": (0, 0, 80)}


def build_keyed_motion(seconds, pelvis=None, fps=20.0, **joints):
    """Return a standing pose with the given joint rotations and `pelvis` position in meters.

    Each value is one rotation vector in degrees, or a list of evenly spaced keyframes.
    """
    frame_count = round(seconds * fps)

    def interpolate_keyframes(keyframes):
        keyframes = np.atleast_2d(np.array(keyframes, float))
        key_indices = np.linspace(0, len(keyframes) - 1, frame_count)
        return np.stack(
            [np.interp(key_indices, np.arange(len(keyframes)), column) for column in keyframes.T], 1
        )

    rotations = np.tile([0.0, 0, 0, 1], (frame_count, 22, 1))
    for name, keyframes in (LOWERED_ARM_ROTATIONS | joints).items():
        joint = Joint.PELVIS if name == "hips" else Joint[name.upper()]
        rotations[:, joint] = Rotation.from_rotvec(
            interpolate_keyframes(keyframes), degrees=True
        ).as_quat()
    return Motion(
        rotations,
        interpolate_keyframes(CANONICAL_SKELETON.rest[0] if pelvis is None else pelvis),
        fps,
    )


def build_walk_motion(seconds=4.0, direction=1):
    """Return a compass-gait walk along Z, whose stance foot is stationary."""
    step_count = round(seconds / 0.5)
    hip_keyframes = [(20 * (-1) ** step, 0, 0) for step in range(step_count + 1)]
    flexion_keyframes = [(50 * (step % 4 == 1), 0, 0) for step in range(2 * step_count + 3)]
    knee_keyframes = (flexion_keyframes[:-2], flexion_keyframes[2:])[::direction]
    motion = build_keyed_motion(
        seconds,
        [(0, 0.96, 0), (0, 0.96, direction * step_count * 1.64 * np.sin(np.radians(20)))],
        left_hip=hip_keyframes,
        right_hip=-np.array(hip_keyframes),
        left_knee=knee_keyframes[0],
        right_knee=knee_keyframes[1],
    )
    world_rotations = motion.world_rotations.copy()
    world_rotations[:, [*LEGS[0][2:], *LEGS[1][2:]]] = np.eye(3)
    motion = Motion.from_world(world_rotations, motion.pelvis, motion.fps)
    min_ankle_height = motion.positions[:, [Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE], 1].min(axis=1)
    return motion.translate_root((0.08 - min_ankle_height)[:, None] * (0, 1, 0))


def build_clap_motion():
    """Return two claps in front of the abdomen. The first and last frames are equal."""
    elbow_keyframes = [(0, -degrees, 0) for degrees in (70, 85, 70, 85, 70)]
    angles = [(-80, -adduction) for adduction in (15, 45, 15, 45, 15)]
    shoulder_keyframes = Rotation.from_euler("zy", angles, degrees=True).as_rotvec(degrees=True)
    mirror_signs = np.array([1, -1, -1])
    return build_keyed_motion(
        2,
        fps=30.0,
        left_shoulder=shoulder_keyframes,
        right_shoulder=shoulder_keyframes * mirror_signs,
        left_elbow=elbow_keyframes,
        right_elbow=elbow_keyframes * mirror_signs,
    )


def build_random_motion(seed, frames=40, fps=20.0, size=1.0):
    """Return `frames` frames of smoothed noise; `size` scales the joint angles."""
    rng = np.random.default_rng(seed)
    rotation_vectors = smooth_signal(rng.normal(size=(frames + 40, 22, 3)), 6)[20:-20] * 1.5 * size
    rotation_vectors[:, 0, 1] += rng.uniform(-3, 3)
    rotations = (
        Rotation.from_rotvec(rotation_vectors.reshape(-1, 3)).as_quat().reshape(frames, 22, 4)
    )
    return Motion(
        rotations,
        smooth_signal(rng.normal(size=(frames + 40, 3)), 6)[20:-20] + CANONICAL_SKELETON.rest[0],
        fps,
    )


MIXAMO_NAMES = """Hips LeftUpLeg RightUpLeg Spine LeftLeg RightLeg Spine1 LeftFoot RightFoot Spine2
LeftToeBase RightToeBase Neck LeftShoulder RightShoulder Head LeftArm RightArm LeftForeArm
RightForeArm LeftHand RightHand""".split()


def build_mixamo_skeleton(scale=100.0, axes=None, arm_degrees=45.0):
    """Return the canonical skeleton in an A-pose, with Mixamo's names, scaled and rotated."""
    a_pose = build_keyed_motion(
        0.05, left_shoulder=(0, 0, -arm_degrees), right_shoulder=(0, 0, arm_degrees)
    )
    rest_positions = a_pose.positions[0] * scale @ (np.eye(3) if axes is None else axes).T
    return Skeleton(
        tuple(f"rig:{name}" for name in MIXAMO_NAMES), CANONICAL_SKELETON.parents, rest_positions
    )


def run_cli(*arguments, module="motiondoor", env=None):
    """Run `python -m module` with `arguments`, and return the completed process."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(
        command,
        capture_output=True,
        stdin=subprocess.DEVNULL,
        text=True,
        env=os.environ | (env or {}),
        timeout=400,
    )


def assert_one_line_error(completed_process, *expected_substrings):
    """Assert a failure whose only output is one stderr line with every expected substring."""
    assert completed_process.returncode != 0
    assert completed_process.stdout == ""
    assert len(completed_process.stderr.strip().splitlines()) == 1, completed_process.stderr
    assert all(substring in completed_process.stderr for substring in expected_substrings), (
        completed_process.stderr
    )


def build_random_rig(seed=None, legs=1.0, arms=1.0, shoulders=1.0, opaque=False, loose_feet=False):
    """Return a skeleton and its Unreal bone names. A `seed` randomizes its topology and shape.

    `legs`, `arms` and `shoulders` scale the proportions. `opaque` replaces the skeleton's names
    with numbers, and `loose_feet` parents the feet to the root.
    """
    rng = np.random.default_rng(seed or 0)

    def sample_uniform(default, low, high):
        return default if seed is None else rng.uniform(low, high)

    def build_rotation(*degrees):
        return Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()

    thigh_length, shin_length = (
        0.43 * legs * sample_uniform(1, 0.85, 1.15),
        0.41 * legs * sample_uniform(1, 0.85, 1.15),
    )
    knee_degrees, abduction_degrees, ankle_height = (
        sample_uniform(4, 0, 14),
        sample_uniform(3, 0, 10),
        sample_uniform(0.09, 0.06, 0.12),
    )
    thigh_vector = build_rotation(-knee_degrees, 0, abduction_degrees) @ (0, -thigh_length, 0)
    shin_vector = build_rotation(knee_degrees, 0, abduction_degrees) @ (0, -shin_length, 0)
    hip_position = np.array(
        [sample_uniform(0.1, 0.07, 0.13), ankle_height - (thigh_vector + shin_vector)[1], 0]
    )
    bones = {"root": (None, np.zeros(3))} if sample_uniform(1, 0, 1) > 0.4 else {}
    bones["pelvis"] = (
        next(iter(bones), None),
        hip_position * (0, 1, 0) + (0, sample_uniform(0.06, 0, 0.1), 0),
    )
    spine_length = sample_uniform(0.5, 0.42, 0.6)
    for name, bone_count, start_height, end_height in (
        ("spine", sample_uniform(3, 1, 6.9), 0.1, spine_length),
        ("neck", sample_uniform(1, 0, 3.9), spine_length + 0.05, spine_length + 0.15),
    ):
        for index, height in enumerate(
            np.linspace(start_height, end_height, int(bone_count), endpoint=False)
        ):
            bones[f"{name}_0{index + 1}"] = (
                list(bones)[-1],
                (0, hip_position[1] + 0.05 + height, sample_uniform(0, -0.02, 0.02)),
            )
    chest_name = [name for name in bones if "spine" in name][-1]
    bones["head"] = (list(bones)[-1], (0, hip_position[1] + spine_length + 0.2, 0))
    bones["head_end"] = ("head", (0, hip_position[1] + spine_length + 0.42, 0))
    shoulder_position = np.array(
        [
            0.18 * shoulders * sample_uniform(1, 0.8, 1.2),
            hip_position[1] + spine_length + 0.03,
            -0.02,
        ]
    )
    shoulder_rotation, elbow_rotation = (
        build_rotation(0, 0, -sample_uniform(45, 0, 75)),
        build_rotation(0, -sample_uniform(8, 0, 50), 0),
    )
    elbow_position = shoulder_position + shoulder_rotation @ (
        0.28 * arms * sample_uniform(1, 0.85, 1.15),
        0,
        0,
    )
    wrist_position = elbow_position + shoulder_rotation @ elbow_rotation @ (
        0.25 * arms * sample_uniform(1, 0.85, 1.15),
        0,
        0,
    )
    left_bones = (
        {"clavicle": (chest_name, shoulder_position * (0.2, 1, 1))}
        if sample_uniform(1, 0, 1) > 0.3
        else {}
    )
    left_bones["upperarm"] = (next(iter(left_bones), chest_name), shoulder_position)
    left_bones |= {"lowerarm": ("upperarm", elbow_position), "hand": ("lowerarm", wrist_position)}
    if sample_uniform(1, 0, 1) > 0.5:
        left_bones["upperarm_twist"] = ("upperarm", (shoulder_position + elbow_position) / 2)
        left_bones["lowerarm_twist"] = ("lowerarm", (elbow_position + wrist_position) / 2)
        for finger, forward_offset in (
            ("thumb", 0.04),
            ("index", 0.03),
            ("middle", 0),
            ("pinky", -0.03),
        ):
            for segment_index in range(3):
                position = (
                    (0.03 + 0.02 * segment_index, -0.015, forward_offset + 0.02 * segment_index)
                    if finger == "thumb"
                    else (0.09 + 0.03 * segment_index, 0, forward_offset)
                )
                left_bones[f"{finger}_0{segment_index + 1}"] = (
                    f"{finger}_0{segment_index}" if segment_index else "hand",
                    wrist_position + shoulder_rotation @ elbow_rotation @ position,
                )
    foot_position = hip_position + thigh_vector + shin_vector
    left_bones |= {
        "thigh": ("pelvis", hip_position),
        "calf": ("thigh", hip_position + thigh_vector),
    }
    left_bones["foot"] = (next(iter(bones)) if loose_feet else "calf", foot_position)
    if sample_uniform(1, 0, 1) > 0.3 or opaque:
        left_bones["ball"] = (
            "foot",
            foot_position * (1, 0, 1) + (0, 0.02, sample_uniform(0.14, 0.1, 0.18)),
        )
    for side, reflection in (("_l", (1, 1, 1)), ("_r", (-1, 1, 1))):
        for name, (parent, position) in left_bones.items():
            bones[name + side] = (
                parent + side if parent in left_bones else parent,
                position * reflection,
            )
    bone_names = list(bones)
    axes = np.eye(3) if seed is None else Rotation.create_group("O").as_matrix()[rng.integers(24)]
    rest_positions = (
        np.array([position for _, position in bones.values()])
        @ axes.T
        * 100
        * sample_uniform(1, 0.05, 3)
    )
    shin_indices = [bone_names.index(f"calf_{side}") for side in "lr"] * loose_feet
    return Skeleton(
        tuple(f"Bone.{index:03d}" for index in rng.permutation(len(bone_names)))
        if opaque
        else tuple(bone_names),
        tuple(bone_names.index(parent) if parent else -1 for parent, _ in bones.values()),
        rest_positions,
        {joint: rest_positions[joint + 1] - rest_positions[joint] for joint in shin_indices},
    ), bone_names


def convert_to_take(pose_sequence, fps=20):
    """Convert a pose sequence to a take, in its skeleton's units and axes."""
    humanoid, joints = pose_sequence.humanoid, range(len(pose_sequence.rest))
    rotations = np.stack([pose_sequence.get_rotation(joint) for joint in joints], axis=1)
    positions = humanoid.to_rig_points(
        np.stack([pose_sequence.compute_position(joint) for joint in joints], axis=1)
    )
    return Take(
        "",
        humanoid.skeleton,
        humanoid.rig_to_body.T @ rotations @ humanoid.rig_to_body,
        positions,
        fps,
    )
