"""Retargeting of fixed motions onto humanoid rigs, measured on Blender's evaluated pose."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from rig_factories import (
    BONE_PATTERN_BY_FILE,
    CANONICAL_LIMB_JOINTS,
    assert_below_bound,
    build_character,
    capture_error_message,
    create_rigify_character,
    get_fcurves,
    load_character,
    load_motion,
    select_object,
)

from factories import build_clap_motion, build_keyed_motion, requires_shared_data
from motiondoor import write_motion
from motiondoor.arrays import compute_dot_product, compute_norm, normalize_vectors
from motiondoor.motion.contacts import SOLE_JOINTS, detect_foot_contacts

SEQUENCE_NAME = "walk_wave_squat_turn"
MAX_MEAN_ERROR_DEGREES = 1.0
# Stylized proportions need larger hand and foot corrections.
MAX_MEAN_ERROR_DEGREES_BY_FILE = {
    "rigs/kenney_human.glb": 1.6,
    "rigs/cesiumman.glb": 2.3,
    "rigs/kaykit_knight.glb": 2.1,
}
apply_file = bpy.ops.motiondoor.apply_file


def compute_foot_slide(sole_positions, motion):
    """Return the mean speed in m/s of each foot's slower contact point during contact."""
    sole_speeds = compute_norm(np.diff(sole_positions[..., ::2], axis=0)) * motion.fps
    pivot_speeds = (
        np.where(detect_foot_contacts(motion)[:-1], sole_speeds, np.inf).reshape(-1, 2).min(axis=1)
    )
    return pivot_speeds[np.isfinite(pivot_speeds)].mean()


def assert_matches_motion(
    character, motion, max_error_degrees=MAX_MEAN_ERROR_DEGREES, known_ankle_error=None
):
    evaluated_frames = character.evaluate_frames()
    assert evaluated_frames.compute_angle_errors(motion).mean() < max_error_degrees
    bone_lengths = compute_norm(np.diff(evaluated_frames.limbs, axis=2)) * character.units_per_meter
    assert np.abs(bone_lengths / compute_norm(np.diff(character.rest, axis=1)) - 1).max() < 0.02
    if character.toes[0] != character.limbs[2][2]:
        sole_positions = np.stack(
            [evaluated_frames.limbs[:, 2:, 2], evaluated_frames.toes], axis=2
        ).reshape(-1, 4, 3)
        assert (
            compute_foot_slide(sole_positions, motion)
            < compute_foot_slide(motion.positions[:, SOLE_JOINTS], motion) + 0.005
        )
    head_cosines = compute_dot_product(
        evaluated_frames.rotations["head"][..., 2], motion.world_rotations[:, 15, :, 2]
    )
    assert head_cosines.min() > np.cos(np.radians(3))
    for side, sign in enumerate((1, -1)):
        # The rest palm normal is perpendicular to the forearm and the forward axis.
        forearm_direction = character.axes @ normalize_vectors(
            character.rest[side, 2] - character.rest[side, 1]
        )
        palm_normals = evaluated_frames.rotations[side] @ normalize_vectors(
            sign * np.cross(forearm_direction, (0, 0, 1))
        )
        assert (
            compute_dot_product(palm_normals, -motion.world_rotations[:, 20 + side, :, 1]).mean()
            > 0.75
        )
    is_planted = detect_foot_contacts(motion).reshape(-1, 2, 2).all(axis=2)
    ankle_errors = np.abs(evaluated_frames.limbs[:, 2:, 2, 1] - motion.positions[:, [7, 8], 1])
    assert_below_bound(ankle_errors[is_planted].mean(), 0.012, known_ankle_error)


@requires_shared_data
@pytest.mark.parametrize("file_name", BONE_PATTERN_BY_FILE)
def test_shared_rig_matches_the_source_motion(file_name):
    if file_name.endswith(".blend") and bpy.app.version < (4, 5):
        pytest.skip("saved by a newer Blender")
    character, (motion, path) = load_character(file_name), load_motion(SEQUENCE_NAME)
    # The knight's hanging arms are inside his torso, so avoiding it changes their direction.
    character.rig.motiondoor.avoid_collisions = "kaykit" not in file_name
    apply_file(filepath=path)
    max_error_degrees = MAX_MEAN_ERROR_DEGREES_BY_FILE.get(file_name, MAX_MEAN_ERROR_DEGREES)
    assert_matches_motion(character, motion, max_error_degrees)


@pytest.mark.parametrize("seed", range(12))
def test_random_rig_matches_the_source_motion(seed):
    mode = ("QUATERNION", "ZXY", "AXIS_ANGLE", "YZX")[seed % 4]
    character = build_character(seed, mode, roll=seed, opaque=seed % 2, loose_feet=seed % 3 == 0)
    motion, path = load_motion(SEQUENCE_NAME)
    apply_file(filepath=path)
    assert_matches_motion(character, motion)


def test_rigify_matches_the_source_motion_in_ik_and_fk():
    character, (motion, path) = create_rigify_character(), load_motion(SEQUENCE_NAME)
    bones = character.rig.pose.bones
    bones["chest"].rotation_quaternion = (0.9, 0.4, 0, 0)  # an unkeyed pose
    bones["foot_heel_ik.L"].rotation_euler.x = 0.5
    apply_file(filepath=path)
    keyed_bones = {fcurve.data_path.split('"')[1] for fcurve in get_fcurves(character.action)}
    assert {"root", "torso", "hand_ik.L", "hand_fk.L", "thigh_ik_target.R"} <= keyed_bones
    assert not [name for name in keyed_bones if name[:4] in ("DEF-", "ORG-", "MCH-")]
    for fk_influence, uses_pole_target in ((0.0, False), (0.0, True), (1.0, False)):
        for limb in (
            "upper_arm_parent.L",
            "upper_arm_parent.R",
            "thigh_parent.L",
            "thigh_parent.R",
        ):
            bones[limb]["IK_FK"], bones[limb]["pole_vector"] = fk_influence, uses_pole_target
        character.rig.update_tag()
        assert_matches_motion(character, motion)
    apply_file(filepath=path)
    assert_matches_motion(character, motion)


@requires_shared_data
def test_quadruped_is_rejected():
    load_character("rigs/fox.glb")
    assert "two legs" in capture_error_message(bpy.ops.motiondoor.generate, prompt="walk")


@pytest.mark.parametrize(("opaque", "reason"), [(False, "right leg"), (True, "two legs")])
def test_rig_with_a_missing_leg_is_rejected(opaque, reason):
    build_character(omitted_bones=("thigh_r", "calf_r", "foot_r", "ball_r"), opaque=opaque)
    assert reason in capture_error_message(bpy.ops.motiondoor.generate, prompt="walk")


def test_constraint_that_only_interferes_in_later_frames_is_rejected(tmp_path):
    rig = build_character().rig
    constraint = rig.pose.bones["lowerarm_l"].constraints.new("LIMIT_ROTATION")
    constraint.owner_space = "LOCAL"
    for axis in "xyz":
        for name, value in (("use_limit", True), ("min", -0.3), ("max", 0.3)):
            setattr(constraint, f"{name}_{axis}", value)
    elbow_keyframes = [(0, 0, 0), (0, 0, 0), (0, -120, 0), (0, 0, 0), (0, 0, 0)]
    write_motion(build_keyed_motion(2, left_elbow=elbow_keyframes), tmp_path / "curl.npz")
    assert "lowerarm_l" in capture_error_message(apply_file, filepath=str(tmp_path / "curl.npz"))


def test_rig_without_hand_bones_is_animated_and_its_bone_map_can_be_saved(tmp_path):
    rig = build_character().rig
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "lr":
        hand = rig.data.edit_bones[f"hand_{side}"]
        rig.data.edit_bones[f"lowerarm_{side}"].tail = hand.head
        for bone in (*hand.children_recursive, hand):
            rig.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones["lowerarm_l"].constraints.new("LIMIT_ROTATION")  # enables the verification
    write_motion(build_keyed_motion(0.2, left_shoulder=(0, 0, 80)), tmp_path / "raise.npz")
    bpy.ops.motiondoor.export_bone_map(filepath=str(tmp_path / "map.json"))
    for _ in range(2):
        apply_file(filepath=str(tmp_path / "raise.npz"))
        forearm_direction = rig.pose.bones["lowerarm_l"]
        assert forearm_direction.vector.normalized().y > 0.9
        bpy.ops.motiondoor.import_bone_map(filepath=str(tmp_path / "map.json"))


def test_unsupported_constraints_are_rejected():
    rig = build_character().rig
    ik_target = bpy.data.objects.new("Aim", None)
    rig.pose.bones["lowerarm_l"].constraints.new("IK").target = ik_target
    ik_target.location = (2, 1, 9)
    rig.pose.bones["lowerarm_l"].constraints[0].chain_count = 2
    assert "arm_l" in capture_error_message(apply_file, filepath=load_motion(SEQUENCE_NAME)[1])
    assert rig.animation_data is None
    assert not any(bone.matrix_basis.to_quaternion().angle for bone in rig.pose.bones)


@pytest.mark.parametrize("leg_scale", [0.7, 1.3])
def test_root_displacement_scales_with_leg_length(leg_scale):
    character, (motion, path) = build_character(legs=leg_scale), load_motion("jog")
    apply_file(filepath=path)
    expected_positions = motion.positions[:, 1:3].mean(axis=1)
    actual_positions = character.evaluate_frames().hips
    scale = character.units_per_meter / 100
    assert compute_norm(actual_positions[-1] - actual_positions[0]) == pytest.approx(
        scale * compute_norm(expected_positions[-1] - expected_positions[0]), rel=0.02
    )
    assert actual_positions[:, 2].std() == pytest.approx(
        scale * expected_positions[:, 1].std(), rel=0.2
    )
    # Known defect: with short legs, the planted ankle's mean height error is 0.0127 m.
    assert_matches_motion(character, motion, known_ankle_error=0.014 if leg_scale < 1 else None)


@pytest.mark.parametrize("proportions", [{"shoulders": 1.6}, {"shoulders": 0.6, "arms": 1.2}])
@pytest.mark.parametrize("motion_name", ["clap", "hands_on_hips"])
def test_hand_contacts_are_preserved(proportions, motion_name):
    character, (motion, path) = build_character(**proportions), load_motion(motion_name)
    apply_file(filepath=path)
    expected_positions = motion.positions[:, CANONICAL_LIMB_JOINTS]
    actual_positions = character.evaluate_frames().world
    limb_and_joint = (1, 2) if motion_name == "clap" else (2, 0)
    distances = [
        compute_norm(positions[:, 0, 2] - positions[:, limb_and_joint[0], limb_and_joint[1]])
        for positions in (expected_positions, actual_positions)
    ]
    frame = distances[0].argmin() if motion_name == "clap" else -1
    assert distances[0][frame] < 0.25
    assert distances[1][frame] == pytest.approx(
        distances[0][frame] * proportions.get("arms", 1), abs=0.03
    )


def test_forearms_stay_outside_a_wide_torso_mesh(tmp_path):
    character, radius = build_character(shoulders=1.6, upright=True), 0.29
    bpy.ops.mesh.primitive_cylinder_add(radius=radius, depth=0.6, location=(0, 0, 1.2))
    torso = bpy.context.object
    torso.modifiers.new("Armature", "ARMATURE").object = character.rig
    torso.vertex_groups.new(name="spine_02").add(range(len(torso.data.vertices)), 1, "REPLACE")
    select_object(character.rig)
    write_motion(build_clap_motion(), tmp_path / "clap.npz")
    distances = []
    for is_enabled in (False, True):
        character.rig.motiondoor.avoid_collisions = is_enabled
        apply_file(filepath=str(tmp_path / "clap.npz"))
        forearm_midpoints = character.evaluate_frames().world[:, :2, 1:].mean(axis=2)
        distances.append(compute_norm(forearm_midpoints[..., :2]).min())
    assert distances[0] < radius - 0.02 < distances[1]


def test_arm_spacing_abducts_lowered_arms():
    character, widths = build_character(), []
    for spacing_degrees in (0, 15):
        character.rig.motiondoor.arm_spacing = np.radians(spacing_degrees)
        apply_file(filepath=load_motion("walk")[1])
        widths.append(
            compute_norm(np.diff(character.evaluate_frames().limbs[:, :2, 1], axis=1)).mean()
        )
    assert widths[1] - widths[0] == pytest.approx(2 * 0.28 * np.sin(np.radians(15)), abs=0.03)


def test_finger_pose_follows_the_plan():
    character, distances_by_shape = build_character(), {}
    for shape in ("fingers open", "fingers relaxed", "fingers in a fist", "finger points"):
        row = (character.rig.motiondoor.periods or [character.rig.motiondoor.periods.add()])[0]
        row.right_upper_limb = f"arm reaches forward, {shape}"
        bpy.ops.motiondoor.generate_from_plan()
        bones = character.rig.pose.bones
        distances_by_shape[shape] = [
            (bones[f"{finger}_03_r"].head - bones["hand_r"].head).length
            for finger in ("index", "middle")
        ]
    open_distances, relaxed_distances, fist_distances, pointing_distances = (
        distances_by_shape.values()
    )
    assert open_distances[1] > relaxed_distances[1] > fist_distances[1] + 4
    assert pointing_distances == pytest.approx([open_distances[0], fist_distances[1]], abs=0.01)


def test_twist_bone_receives_a_fraction_of_the_wrist_twist(tmp_path):
    character = build_character()
    write_motion(build_keyed_motion(1, left_wrist=(80, 0, 0)), tmp_path / "twist.npz")
    apply_file(filepath=str(tmp_path / "twist.npz"))
    twist_angle = character.rig.pose.bones["lowerarm_twist_l"].matrix_basis.to_quaternion().angle
    assert 25 < np.degrees(twist_angle) < 60


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "YXZ"])
@pytest.mark.parametrize(
    "axis", [(0, 0, 1), (1, 0, 0), (0, 1, 0)], ids=["cartwheel", "roll", "spin"]
)
def test_full_rotation_has_continuous_fcurves_and_an_upright_root(tmp_path, mode, axis):
    character = build_character(rotation_mode=mode, roll=0.0)
    motion = build_keyed_motion(4, (0, 1.2, 0), 30, hips=np.outer([0, 0, 360, 360], axis))
    write_motion(
        replace(motion, pelvis=motion.pelvis + np.outer(np.linspace(0, 1, 120), (1, 0, 0))),
        tmp_path / "turn.npz",
    )
    apply_file(filepath=str(tmp_path / "turn.npz"))
    assert character.evaluate_frames().compute_angle_errors(motion).max() < 0.5
    for fcurve in get_fcurves(character.action):
        key_deltas = np.abs(np.diff([key.co.y for key in fcurve.keyframe_points]))
        assert "rotation" not in fcurve.data_path or key_deltas.max() < (
            0.1 if mode == "QUATERNION" else 1.5
        )
    root = character.rig.pose.bones["root"]
    for frame in range(1, 121, 4):
        bpy.context.scene.frame_set(frame)
        root_rotation = (root.matrix @ root.bone.matrix_local.inverted()).to_3x3()
        assert root_rotation[1][1] > 0.9999
        assert axis[1] or root_rotation[2][2] > 0.99


@requires_shared_data
def test_unreal_ik_bones_track_their_limbs():
    bones = load_character("rigs/ue4_mannequin.fbx").rig.pose.bones
    apply_file(filepath=load_motion(SEQUENCE_NAME)[1])
    bpy.context.scene.frame_set(100)
    for name in ("foot_l", "foot_r", "hand_l", "hand_r"):
        assert (bones[f"ik_{name}"].head - bones[name].head).length < 0.01


def test_edited_bone_map_is_applied_saved_and_exported(tmp_path):
    character = build_character(3, opaque=True)
    settings, (motion, path) = character.rig.motiondoor, load_motion(SEQUENCE_NAME)
    assert settings.bones.left_shin == character.limbs[2][1]
    settings.bones.left_shin = character.limbs[3][1]
    assert "twice" in capture_error_message(apply_file, filepath=path)
    settings.bones.left_shin = character.limbs[2][1]
    bpy.ops.motiondoor.export_bone_map(filepath=str(tmp_path / "map.json"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert character.rig.motiondoor.bone_map == (tmp_path / "map.json").read_text()
    bpy.ops.motiondoor.reset_bone_map()
    bpy.ops.motiondoor.import_bone_map(filepath=str(tmp_path / "map.json"))
    apply_file(filepath=path)
    assert_matches_motion(character, motion)
    build_character()
    assert "has no bone" in capture_error_message(
        bpy.ops.motiondoor.import_bone_map, filepath=str(tmp_path / "map.json")
    )
