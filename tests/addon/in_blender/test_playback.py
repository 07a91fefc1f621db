"""Action slots, NLA blending and the other settings that change how an action plays."""

import bpy
import numpy as np
import pytest
from rig_factories import add_skinned_mesh, apply_motion, get_fcurves

from motiondoor import read_motion
from motiondoor.arrays import compute_norm

ops = bpy.ops.motiondoor
requires_slots = pytest.mark.skipif(bpy.app.version < (4, 4), reason="needs action slots")
BLEND_SETTINGS = [("COMBINE", 0.5), ("ADD", 1), ("REPLACE", 0.5)]


def assign_action_with_two_slots(default_character):
    """The first slot is a cube's, and is longer. Neither is named after the rig."""
    cube = bpy.data.objects.new("Cube", None)
    bpy.context.scene.collection.objects.link(cube)
    for frame in (1, 200):
        cube.keyframe_insert("location", frame=frame)
    animation_data = default_character.rig.animation_data_create()
    animation_data.action = cube.animation_data.action
    animation_data.action_slot = animation_data.action.slots.new("OBJECT", "Old Name")
    bone = default_character.rig.pose.bones["upperarm_l"]
    for frame, quaternion_x in ((1, 0), (60, 0.6)):
        bone.rotation_quaternion = (1, quaternion_x, 0, 0)
        bone.keyframe_insert("rotation_quaternion", frame=frame)


def layer_take_over_nla(default_character, blend_type, influence):
    apply_motion("walk", seconds=2)
    ops.push_take()
    apply_motion("wave", seconds=2)
    animation_data = default_character.rig.animation_data
    animation_data.action_blend_type, animation_data.action_influence = blend_type, influence


@requires_slots
@pytest.mark.parametrize("operator", ["regenerate", "fit_take", "mirror_take"])
def test_a_copy_of_an_action_with_two_slots_plays_and_exports(
    default_character, tmp_path, operator
):
    apply_motion("kick", seconds=1)
    assign_action_with_two_slots(default_character)
    add_skinned_mesh(default_character)
    default_character.rig.motiondoor.redo_prompt = "wave"
    getattr(ops, operator)(**{"start": 1, "end": 60} if operator == "fit_take" else {})
    expected_positions = default_character.evaluate_frames(range(1, 61)).world
    take = default_character.action
    assert tuple(take.frame_range) == (1, 60)
    for name in ("kick", take.name):
        default_character.rig.motiondoor.take_index = bpy.data.actions.find(name)
    assert np.allclose(
        default_character.evaluate_frames(range(1, 61)).world, expected_positions, atol=1e-4
    )
    take.motiondoor.kept = True
    ops.export_takes(filepath=str(tmp_path / "character.glb"))
    assert len(read_motion(tmp_path / "character.glb")) == 60


@requires_slots
def test_a_stored_take_with_two_slots_plays_exports_and_is_pushed(default_character, tmp_path):
    apply_motion("kick", seconds=1)
    assign_action_with_two_slots(default_character)
    add_skinned_mesh(default_character)
    expected_positions = default_character.evaluate_frames(range(1, 61)).world
    take = default_character.action
    record = take.motiondoor
    record.version, record.rig, record.kept = 1, default_character.rig.motiondoor.identity, True
    default_character.rig.animation_data.action = bpy.data.actions["kick"]
    ops.export_takes(filepath=str(tmp_path / "character.glb"))
    assert len(read_motion(tmp_path / "character.glb")) == 60
    default_character.rig.motiondoor.take_index = bpy.data.actions.find(take.name)
    assert default_character.rig.animation_data.action_slot.name_display == "Old Name"
    ops.push_take()
    strip = default_character.rig.animation_data.nla_tracks[0].strips[0]
    assert (strip.frame_start, strip.frame_end) == (1, 60)
    assert np.allclose(
        default_character.evaluate_frames([60]).world[0, 0, 1],
        expected_positions[-1, 0, 1],
        atol=0.2,
    )


@pytest.mark.parametrize(("blend_type", "influence"), BLEND_SETTINGS)
def test_new_take_uses_replace_mode_and_each_take_restores_its_blend_settings(
    default_character, blend_type, influence
):
    layer_take_over_nla(default_character, blend_type, influence)
    blended_positions = default_character.evaluate_frames().world
    apply_motion("kick", seconds=2)
    actual_positions = default_character.evaluate_frames().world
    default_character.rig.animation_data.use_nla = False
    assert np.allclose(actual_positions, default_character.evaluate_frames().world, atol=1e-3)
    default_character.rig.animation_data.use_nla = True
    default_character.rig.motiondoor.take_index = bpy.data.actions.find("wave")
    assert np.allclose(default_character.evaluate_frames().world, blended_positions, atol=1e-3)


@pytest.mark.parametrize("has_strips", [True, False])
@pytest.mark.parametrize(("blend_type", "influence"), BLEND_SETTINGS)
def test_push_and_fit_do_not_change_a_blended_animation(
    default_character, blend_type, influence, has_strips
):
    layer_take_over_nla(default_character, blend_type, influence)
    animation_data = default_character.rig.animation_data
    if not has_strips:
        animation_data.nla_tracks.remove(animation_data.nla_tracks[0])
    expected_positions = default_character.evaluate_frames().world
    ops.fit_take(start=1, end=60)
    assert np.allclose(default_character.evaluate_frames().world, expected_positions, atol=1e-3)
    ops.push_take()
    assert np.allclose(
        default_character.evaluate_frames(range(1, 61)).world, expected_positions, atol=1e-3
    )
    assert (animation_data.action_blend_type, animation_data.action_influence) == ("REPLACE", 1)


@pytest.mark.parametrize(("blend_type", "influence"), BLEND_SETTINGS)
def test_regenerate_and_continue_keep_a_blended_animation(default_character, blend_type, influence):
    layer_take_over_nla(default_character, blend_type, influence)
    expected_frames, settings = (
        default_character.evaluate_frames(),
        default_character.rig.motiondoor,
    )
    settings.redo_parts, settings.redo_prompt = {"left_arm"}, "raise the left arm"
    ops.regenerate()
    actual_positions = default_character.evaluate_frames().world
    assert np.allclose(actual_positions[:, 1:], expected_frames.world[:, 1:], atol=1e-3)
    default_character.rig.animation_data.use_nla = False
    assert np.allclose(actual_positions, default_character.evaluate_frames().world, atol=1e-3)
    default_character.rig.animation_data.use_nla = True
    settings.take_index = bpy.data.actions.find("wave")
    bpy.context.scene.frame_set(60)
    ops.generate(prompt="stand", seconds=1, ends="CONTINUE")
    continued_frames = default_character.evaluate_frames()
    assert np.allclose(continued_frames.world[:59], expected_frames.world[:59], atol=1e-3)
    assert compute_norm(continued_frames.hips[59] - expected_frames.hips[59]) < 0.01


def test_new_take_overrides_channels_animated_only_by_nla_strips(default_character):
    bone = default_character.rig.pose.bones["upperarm_l"]
    for frame, scale in ((1, 1), (20, 2)):
        bone.scale = (scale,) * 3
        bone.keyframe_insert("scale", frame=frame)
    ops.push_take()
    apply_motion("wave", seconds=1)
    assert bone.path_from_id("scale") in {
        fcurve.data_path for fcurve in get_fcurves(default_character.action)
    }


@pytest.mark.parametrize("setting", ["solo", "rest"])
def test_solo_and_rest_position_do_not_mask_a_new_take_or_an_export(
    default_character, tmp_path, setting
):
    def hide_action():
        if setting == "solo":
            default_character.rig.animation_data.nla_tracks[0].is_solo = True
        else:
            default_character.rig.data.pose_position = "REST"

    add_skinned_mesh(default_character)
    apply_motion("stand", seconds=2)
    ops.push_take()
    hide_action()
    apply_motion("walk", seconds=2)
    assert np.ptp(default_character.evaluate_frames().hips[:, 1]) > 1
    default_character.action.motiondoor.kept = True
    hide_action()
    ops.export_takes(filepath=str(tmp_path / "character.glb"))
    assert np.ptp(read_motion(tmp_path / "character.glb").pelvis, axis=0).max() > 1
    assert np.ptp(default_character.evaluate_frames().hips[:, 1]) < 0.3
