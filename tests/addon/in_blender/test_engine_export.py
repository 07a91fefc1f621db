"""The root motion and the skeleton that a game engine receives."""

import bpy
import numpy as np
import pygltflib
import pytest
from rig_factories import (
    add_skinned_mesh,
    apply_motion,
    build_character,
    create_rigify_character,
    list_data_blocks,
    select_object,
)

from motiondoor.formats.gltf_reader import read_gltf


def export_walk(character, path, seconds, **options):
    apply_motion("walk", seconds)
    character.action.motiondoor.kept = True
    initial_data_blocks, expected = list_data_blocks(), character.evaluate_frames().world
    bpy.ops.motiondoor.export_takes(filepath=str(path), **options)
    assert list_data_blocks() == initial_data_blocks
    assert bpy.context.selected_objects == [bpy.context.object] == [character.rig]
    assert np.allclose(character.evaluate_frames().world, expected, atol=1e-5)
    return expected


def import_fbx(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)


def read_glb_limb_positions(character, path):
    """Return (frames, 4, 3, 3) positions in Blender's world axes."""
    (take,) = read_gltf(path)
    joints = [[take.skeleton.names.index(name) for name in limb] for limb in character.limbs]
    return take.positions[:, joints][..., [0, 2, 1]] * (1, -1, 1)


@pytest.mark.parametrize(
    ("root_motion", "rotation_mode"), [("OBJECT", "XYZ"), ("ROOT", "QUATERNION")]
)
def test_object_under_a_scaled_parent_carries_the_root_motion(tmp_path, root_motion, rotation_mode):
    """Blender imports Unreal's root bone as the armature object, under an empty of scale 0.01."""
    character = build_character()
    rig = character.rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.remove(rig.data.edit_bones["root"])
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.name = character.name = "root"
    rig.parent = bpy.data.objects.new("Mannequin", None)
    bpy.context.scene.collection.objects.link(rig.parent)
    rig.parent.matrix_basis, rig.matrix_basis = rig.matrix_basis, rig.parent.matrix_basis.copy()
    rig.rotation_mode, rig.motiondoor.root_motion = rotation_mode, root_motion
    select_object(rig)
    expected = export_walk(character, tmp_path / "rig", 0.7, kind="FBX_EACH")
    import_fbx(tmp_path / "rig_walk.fbx")
    assert np.allclose(character.evaluate_frames().world, expected, atol=1e-3)
    root_positions = []
    for frame in (0, len(expected) - 1):
        bpy.context.scene.frame_set(frame)
        root_positions.append(character.rig.matrix_world.translation.copy())
    hips = expected[:, 2:, 0].mean(axis=1)
    hips_distance = np.linalg.norm(hips[-1] - hips[0])
    assert (root_positions[1] - root_positions[0]).length == pytest.approx(hips_distance, rel=0.3)


def test_rigify_exports_one_tree_of_deform_bones(tmp_path):
    character = create_rigify_character()
    add_skinned_mesh(character)
    expected_names = {"root", *(bone.name for bone in character.rig.data.bones if bone.use_deform)}
    expected = export_walk(character, tmp_path / "rig.glb", 0.2)
    document = pygltflib.GLTF2.load(tmp_path / "rig.glb")
    joints = [document.nodes[index] for index in document.skins[0].joints]
    parent_by_name = {
        document.nodes[child].name: joint.name for joint in joints for child in joint.children
    }
    assert {joint.name for joint in joints} == expected_names
    assert expected_names - parent_by_name.keys() == {"root"}
    assert {
        "DEF-spine": "root",
        "DEF-thigh.L": "DEF-spine",
        "DEF-shoulder.R": "DEF-spine.003",
        "DEF-upper_arm.R": "DEF-shoulder.R",
        "DEF-palm.01.L": "DEF-hand.L",
        "DEF-nose": "DEF-spine.006",
    }.items() <= parent_by_name.items()
    actual = read_glb_limb_positions(character, tmp_path / "rig.glb")
    assert np.abs(actual - expected).max() < 0.005
    bpy.ops.motiondoor.export_takes(filepath=str(tmp_path / "rig"), kind="FBX_EACH")
    import_fbx(tmp_path / "rig_walk.fbx")
    assert set(character.rig.data.bones.keys()) == expected_names
    assert np.abs(character.evaluate_frames().world - expected).max() < 0.005
