"""Placement of a take, and absence of side effects on the scene."""

import bpy
import numpy as np
import pytest
from rig_factories import (
    MANNEQUIN_BONE_PATTERN,
    UNREAL_BONE_PATTERN,
    Character,
    add_skinned_mesh,
    build_character,
    capture_error_message,
    get_fcurves,
    list_data_blocks,
    load_motion,
)

from motiondoor import write_motion
from motiondoor.arrays import compute_norm

generate, apply_file = bpy.ops.motiondoor.generate, bpy.ops.motiondoor.apply_file


def capture_scene_state(rig, mesh_object):
    return (
        [(tuple(map(tuple, bone.matrix_local)), bone.length) for bone in rig.data.bones],
        [(bone.rotation_mode, len(bone.constraints)) for bone in rig.pose.bones],
        [[tuple(point.co) for point in key.data] for key in mesh_object.data.shape_keys.key_blocks],
        rig.matrix_world.copy(),
        (
            [scene_object.name for scene_object in bpy.context.selected_objects],
            bpy.context.object.name,
        ),
        (bpy.context.mode, bpy.context.scene.frame_current, bpy.context.scene.frame_end),
    )


@pytest.mark.parametrize("mode", ["OBJECT", "POSE"])
def test_generation_preserves_scene_state(mode):
    character = build_character(rotation_mode="ZXY")
    mesh_object = add_skinned_mesh(character)
    character.rig.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    bpy.ops.object.mode_set(mode=mode)
    bpy.context.scene.frame_set(10)
    initial_state = capture_scene_state(character.rig, mesh_object)
    generate(prompt="a person walks forward", seconds=4, seed=1)
    assert capture_scene_state(character.rig, mesh_object) == initial_state
    assert tuple(character.action.frame_range) == (10, 129)
    assert character.evaluate_frames().limbs[-1, 2, 0, 2] > 1.5


def test_one_undo_step_removes_all_takes():
    build_character()
    bpy.ops.ed.undo_push(message="Rig")
    generate("EXEC_DEFAULT", True, prompt="walk", variations=2)
    assert len(bpy.data.actions) == 2
    bpy.ops.ed.undo()
    assert (len(bpy.data.actions), bpy.data.objects["Rig"].animation_data) == (0, None)


@pytest.mark.parametrize("fps", [(24, 1), (30, 1.001), (60, 1)])
def test_duration_is_independent_of_frame_rate(fps):
    character, render_settings = build_character(), bpy.context.scene.render
    render_settings.fps, render_settings.fps_base = fps
    for create_take in (
        lambda: generate(prompt="walk", seconds=4),
        lambda: apply_file(filepath=load_motion("walk")[1]),
    ):
        create_take()
        assert character.action.frame_range[1] == round(4 * fps[0] / fps[1])


def test_takes_are_independent_and_persist_after_reload(tmp_path):
    generate(prompt="walk in a circle", seed=1)
    character = Character(bpy.context.object, MANNEQUIN_BONE_PATTERN)
    first_take = character.evaluate_frames()
    generate(prompt="kick", seed=1)
    generate(prompt="walk in a circle", seed=1)
    assert np.allclose(character.evaluate_frames().world, first_take.world, atol=1e-4)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    character.rig.motiondoor.take_index = bpy.data.actions.find("walk in a circle")
    assert (len(bpy.data.armatures), len(bpy.data.actions)) == (1, 3)
    assert np.allclose(character.evaluate_frames().world, first_take.world, atol=1e-4)


def test_take_starts_at_the_current_root_transform():
    character = build_character()
    generate(prompt="walk forward, then turn left")
    end_frame = round(character.action.frame_range[1])
    previous_pose = character.evaluate_frames([end_frame])
    bpy.context.scene.frame_set(end_frame)
    generate(prompt="walk forward")
    evaluated_frames = character.evaluate_frames()
    assert compute_norm((evaluated_frames.hips[0] - previous_pose.hips[0])[:2]) < 0.05
    displacement = (evaluated_frames.hips[-1] - evaluated_frames.hips[0])[:2]
    assert displacement @ previous_pose.facing[0] > 0.95 * compute_norm(displacement)


@pytest.mark.parametrize("mode", ["ROOT", "HIPS", "OBJECT", "IN_PLACE"])
def test_root_motion_mode_selects_the_translated_transform(mode):
    character, (motion, path) = build_character(), load_motion("circle")
    rig = character.rig
    rig.motiondoor.root_motion = mode
    apply_file(filepath=path)
    evaluated_frames, root_positions, object_positions = character.evaluate_frames(), [], []
    assert evaluated_frames.compute_angle_errors(motion).mean() < 2
    for frame in range(1, len(motion) + 1):
        bpy.context.scene.frame_set(frame)
        root_positions.append(rig.pose.bones["root"].head / 100)
        object_positions.append(rig.location.copy())
    has_moved = [
        np.ptp(positions, axis=0).max() > 0.6
        for positions in (root_positions, object_positions, evaluated_frames.hips)
    ]
    assert has_moved == [mode == "ROOT", mode == "OBJECT", mode != "IN_PLACE"]
    assert (
        np.ptp(evaluated_frames.hips[:, :2], axis=0).max() > 0.03
    )  # lateral sway remains on the hips
    if mode in ("ROOT", "OBJECT"):
        carrier_positions = np.array(root_positions if mode == "ROOT" else object_positions)
        jerks = [
            compute_norm(np.diff(positions, 3, axis=0)).mean()
            for positions in (carrier_positions, evaluated_frames.hips)
        ]
        assert jerks[0] < 0.2 * jerks[1]


def test_keyframe_reduction_respects_its_tolerance():
    character, results = build_character(), []
    for degrees in (0, 1):
        bpy.context.scene.frame_set(1)
        character.rig.motiondoor.key_error = np.radians(degrees)
        apply_file(filepath=load_motion("walk_wave_squat_turn")[1])
        quaternions = []
        for frame in range(1, 150):
            bpy.context.scene.frame_set(frame)
            quaternions.append(
                [bone.rotation_quaternion.normalized() for bone in character.rig.pose.bones]
            )
        results.append(
            (
                np.array(quaternions),
                sum(len(fcurve.keyframe_points) for fcurve in get_fcurves(character.action)),
            )
        )
    (exact_rotations, full_key_count), (reduced_rotations, reduced_key_count) = results
    assert np.degrees(2 * compute_norm(exact_rotations - reduced_rotations)).max() <= 1.01
    assert reduced_key_count < 0.4 * full_key_count


def test_linked_rig_requires_a_library_override(tmp_path):
    collection = bpy.data.collections.new("Character")
    collection.objects.link(build_character(upright=True).rig)
    bpy.data.libraries.write(str(tmp_path / "character.blend"), {collection})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "character.blend"), link=True) as (_, loaded_data):
        loaded_data.collections = ["Character"]
    scene, linked_collection = bpy.context.scene, loaded_data.collections[0]
    scene.collection.children.link(linked_collection)
    bpy.context.view_layer.objects.active = linked_collection.objects[0]
    assert "override" in capture_error_message(generate, prompt="walk")
    override_collection = linked_collection.override_hierarchy_create(
        scene, bpy.context.view_layer, do_fully_editable=True
    )
    character = Character(override_collection.objects[0], UNREAL_BONE_PATTERN)
    generate(prompt="walk", seconds=4)
    expected_frames, period_count = (
        character.evaluate_frames(),
        len(character.rig.motiondoor.periods),
    )
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert expected_frames.limbs[-1, 2, 0, 2] > 1.5
    assert np.allclose(character.evaluate_frames().world, expected_frames.world, atol=1e-4)
    assert len(character.rig.motiondoor.periods) == period_count > 0
    assert character.rig.motiondoor.identity == character.action.motiondoor.rig


def test_bvh_loads_without_the_importer_and_has_a_t_pose_rest(tmp_path):
    motion, path = load_motion("wave")[0], str(tmp_path / "wave.bvh")
    write_motion(motion, path)
    bpy.ops.import_anim.bvh(filepath=path)
    arm_rest_positions = Character(bpy.context.object, MANNEQUIN_BONE_PATTERN).rest[:2]
    assert np.ptp(arm_rest_positions[..., 1:], axis=(0, 1)).max() < 1e-3
    assert np.ptp(arm_rest_positions[..., 0]) == pytest.approx(140)
    character = build_character()
    bpy.ops.preferences.addon_disable(module="io_anim_bvh")
    try:
        apply_file(filepath=path)
    finally:
        bpy.ops.preferences.addon_enable(module="io_anim_bvh")
    assert character.evaluate_frames().compute_angle_errors(motion).mean() < 2


def test_invalid_input_is_rejected_before_a_mannequin_is_added(tmp_path):
    assert "prompt is empty" in capture_error_message(generate, prompt="  ")
    assert "none.bvh" in capture_error_message(apply_file, filepath=str(tmp_path / "none.bvh"))
    assert "2000" in capture_error_message(generate, prompt="walk " * 200_000)


def test_repeated_generation_and_undo_leaks_no_data_blocks():
    build_character()
    bpy.ops.ed.undo_push(message="Rig")
    initial_state = list_data_blocks()
    for seed in range(200):
        generate("EXEC_DEFAULT", True, prompt="walk", seconds=0.4, seed=seed)
        assert len(bpy.data.actions) == 1
        bpy.ops.ed.undo()
    assert list_data_blocks() == initial_state
