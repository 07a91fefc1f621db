"""Mirror keeps or mirrors everything in an action."""

import bpy
import numpy as np
import pytest
from rig_factories import apply_motion, build_character, create_rigify_character, get_fcurves

from motiondoor.arrays import compute_norm
from motiondoor.retarget.symmetry import swap_side_names

ops = bpy.ops.motiondoor


def add_bones(rig, bones):
    """Add `bones`, a mapping from name to (parent name, head, tail)."""
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent_name, head, tail) in bones.items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones[parent_name]
    bpy.ops.object.mode_set(mode="OBJECT")


def insert_rotation_keyframes(bone, mode="QUATERNION"):
    bone.rotation_mode = mode
    name = "rotation_quaternion" if mode == "QUATERNION" else "rotation_euler"
    for frame, angle in ((1, 0), (20, 0.7)):
        bone.rotation_quaternion, bone.rotation_euler = (1, angle, 0, angle), (angle,) * 3
        bone.keyframe_insert(name, frame=frame)


def sample_offsets(rig, names):
    """Return (bones, 3, 3) deformations relative to each parent, in armature axes."""
    bpy.context.scene.frame_set(20)
    offsets = []
    for bone in (rig.pose.bones[name] for name in names):
        deformation, parent_deformation = (
            pose_bone.matrix @ pose_bone.bone.matrix_local.inverted()
            for pose_bone in (bone, bone.parent)
        )
        offsets.append((parent_deformation.inverted() @ deformation).to_3x3())
    bpy.context.scene.frame_set(1)
    return np.array(offsets)


def reflect_matrices(matrices):
    return matrices * np.outer((-1, 1, 1), (-1, 1, 1))


@pytest.mark.parametrize("rotation_mode", ["QUATERNION", "ZXY"])
def test_fingers_extra_bones_properties_and_markers_are_preserved(rotation_mode):
    character = build_character(upright=True)
    rig = character.rig
    add_bones(
        rig,
        {
            "tail": ("pelvis", (0, 95, -10), (0, 95, -30)),
            "ear one": ("head", (9, 170, 0), (15, 178, 0)),
            "ear two": ("head", (-9, 170, 0), (-12, 178, 4)),
            "holster": ("pelvis", (20, 95, 0), (20, 80, 0)),
        },
    )
    apply_motion("wave", seconds=1)
    bone_names = ["index_01_l", "tail", "ear one", "holster"]
    for name in bone_names:
        insert_rotation_keyframes(
            rig.pose.bones[name], "QUATERNION" if "index" in name else rotation_mode
        )
    rig["glow"] = 0.5
    rig.keyframe_insert('["glow"]', frame=5)
    rig.pose.bones["head"].scale = (1.2,) * 3
    rig.pose.bones["head"].keyframe_insert("scale", frame=1)
    for name, frame in (("Hit", 7), ("Footstep L", 9)):
        character.action.pose_markers.new(name).frame = frame
    original_offsets = sample_offsets(rig, [*bone_names, "index_01_r", "ear two"])
    ops.mirror_take()
    mirrored_offsets = sample_offsets(
        rig, ["index_01_r", "tail", "ear two", "holster", "index_01_l", "ear one"]
    )
    expected_offsets = reflect_matrices(original_offsets)
    expected_offsets[3] = original_offsets[3]
    assert np.allclose(mirrored_offsets, expected_offsets, atol=1e-3)
    frame_by_marker_name = {marker.name: marker.frame for marker in character.action.pose_markers}
    assert frame_by_marker_name == {"Hit": 7, "Footstep R": 9}
    value_by_data_path = {
        fcurve.data_path: fcurve.evaluate(5) for fcurve in get_fcurves(character.action)
    }
    assert (
        value_by_data_path['["glow"]'],
        value_by_data_path['pose.bones["head"].scale'],
    ) == pytest.approx((0.5, 1.2))
    channels = [(fcurve.data_path, fcurve.array_index) for fcurve in get_fcurves(character.action)]
    assert len(channels) == len(set(channels))


def test_rigify_finger_controls_are_mirrored_with_their_keys():
    character = create_rigify_character()
    apply_motion("wave", seconds=1)
    insert_rotation_keyframes(character.rig.pose.bones["f_index.01_master.L"])
    original_pose = character.evaluate_frames()
    finger_rotations = sample_offsets(character.rig, ["DEF-f_index.01.L"])
    ops.mirror_take()
    assert np.allclose(
        sample_offsets(character.rig, ["DEF-f_index.01.R"]),
        reflect_matrices(finger_rotations),
        atol=0.01,
    )
    assert (
        compute_norm(
            character.evaluate_frames().limbs[:, [1, 0, 3, 2]] * (-1, 1, 1) - original_pose.limbs
        ).mean()
        < 0.01
    )
    data_path = 'pose.bones["f_index.01_master.R"].rotation_quaternion'
    key_counts = {
        len(fcurve.keyframe_points)
        for fcurve in get_fcurves(character.action)
        if fcurve.data_path == data_path
    }
    assert key_counts == {2}


def test_a_mirrored_loop_keeps_its_cycles_modifiers_and_reverses_its_direction(default_character):
    ops.generate(prompt="walk", ends="LOOP", frames=32, speed=0.8, direction=np.pi / 2)
    for fcurve in get_fcurves(default_character.action):
        fcurve.modifiers.new("CYCLES")
    ops.mirror_take()
    assert default_character.action.use_cyclic
    assert all(
        fcurve.modifiers
        for fcurve in get_fcurves(default_character.action)
        if "rotation" in fcurve.data_path
    )
    ops.generate_from_plan()
    assert np.diff(default_character.evaluate_frames([1, 33]).hips[:, 0]) < -0.7


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("f_index.01.L", "f_index.01.R"),
        ("mixamorig:RightHandIndex1", "mixamorig:LeftHandIndex1"),
        ("Bip01 L Finger0", "Bip01 R Finger0"),
        ("lHand", "rHand"),
        ("LThumb", "RThumb"),
        ("左親指", "右親指"),
        ("Root tail upright", "Root tail upright"),
    ],
)
def test_swap_side_names(name, expected):
    assert swap_side_names(name) == expected
