import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from factories import (
    build_clap_motion,
    build_keyed_motion,
    build_random_rig,
)
from motiondoor.arrays import X, compute_norm
from motiondoor.motion.root_motion import RootTransform
from motiondoor.retarget.baking import BakeOptions, bake_motion
from motiondoor.retarget.body_shape import estimate_shape
from motiondoor.retarget.hand_contacts import PALM_OFFSET
from motiondoor.retarget.hand_targets import HandTarget
from motiondoor.retarget.humanoid import Humanoid
from motiondoor.retarget.solver import retarget_to_rig
from retarget_factories import TORSO_RADIUS, build_wide_character

FPS = 30.0


def measure_forearm_depth(poses):
    """Return the metres by which a forearm's axis below the shoulders is inside the cylinder."""
    forearm_endpoints = np.array(
        [
            [poses.compute_position(arm.lower), poses.compute_position(arm.end)]
            for arm in poses.humanoid.bones.arms
        ]
    )
    points = np.linspace(forearm_endpoints[:, 0], forearm_endpoints[:, 1], 9)
    return TORSO_RADIUS - compute_norm(points[points[..., 1] < 1.4][:, ::2]).min()


def test_clap_forearms_do_not_penetrate_a_wide_torso():
    (rig, shape), motion = build_wide_character(), build_clap_motion()
    assert measure_forearm_depth(retarget_to_rig(motion, rig.humanoid)) > 0.05
    assert measure_forearm_depth(retarget_to_rig(motion, rig.humanoid, shape=shape)) < 0


def test_hand_target_is_exact_after_collision_resolution():
    (rig, shape), point = build_wide_character(), (0.2, 1.3, 0.42)
    poses = retarget_to_rig(
        build_clap_motion(), rig.humanoid, hand_targets=[HandTarget(30, 0, point)], shape=shape
    )
    wrist_joint = rig.humanoid.bones.arms[0].end
    palm_position = poses.compute_position(wrist_joint) + poses.transform_tpose_axis(
        wrist_joint, PALM_OFFSET * X
    )
    assert compute_norm(palm_position[30] - point) < 1e-3


def test_loop_is_closed_after_collision_resolution():
    rig, shape = build_wide_character()
    bake_result = bake_motion(
        build_clap_motion()[:-1], rig, RootTransform(), BakeOptions(loop=True, shape=shape)
    )
    assert (
        max(
            compute_norm(transform.position[-1] - transform.position[0])
            for transform in bake_result.expected.values()
        )
        < 1e-4
    )


def test_fingers_do_not_penetrate_the_floor():
    skeleton, names = build_random_rig()
    leg_rotations = {"left_hip": (-90, 0, 0), "right_hip": (-90, 0, 0)}
    motion, rig = (
        build_keyed_motion(1, (0, 0.12, 0), FPS, **leg_rotations),
        Humanoid.from_rest(skeleton),
    )
    finger_joints = skeleton.get_descendants(names.index("hand_l")) + skeleton.get_descendants(
        names.index("hand_r")
    )
    poses, corrected_poses = (
        retarget_to_rig(motion, rig),
        retarget_to_rig(motion, rig, shape=estimate_shape(rig)),
    )
    assert min(poses.compute_position(joint)[:, 1].min() for joint in finger_joints) < -0.03
    assert min(corrected_poses.compute_position(joint)[:, 1].min() for joint in finger_joints) > 0


@settings(max_examples=12)
@given(st.floats(-40, 10), st.floats(-80, -20), st.floats(60, 120), st.sampled_from([12, 30, 120]))
def test_collision_resolution_bounds_depth_and_wrist_acceleration(pitch, yaw, flexion, fps):
    rig, shape = build_wide_character()
    shoulder_keyframes, elbow_keyframes = (
        [(0, 0, -70), (pitch, yaw, -65)],
        [(0, -30, 0), (0, -flexion, 0)],
    )
    motion = build_keyed_motion(
        1.5, fps=fps, left_shoulder=shoulder_keyframes, left_elbow=elbow_keyframes
    )
    poses = retarget_to_rig(motion, rig.humanoid, shape=shape)
    assert measure_forearm_depth(poses) < 0.01
    wrist_positions = poses.compute_position(rig.humanoid.bones.arms[0].end)
    assert compute_norm(np.diff(wrist_positions, 2, axis=0)).max() * fps**2 < 10
