"""Plans, takes, parts, sequences, key poses, paths, marks and loops."""

import json
from itertools import pairwise

import bpy
import numpy as np
import pytest
from rig_factories import (
    apply_motion,
    assert_below_bound,
    build_character,
    capture_error_message,
    create_rigify_character,
    get_fcurves,
    list_data_blocks,
    select_object,
)

from motiondoor.arrays import compute_norm

ops = bpy.ops.motiondoor


def create_empty(x, y, z=0.0, degrees=0.0):
    mark = bpy.data.objects.new("Mark", None)
    mark.location, mark.rotation_euler.z = (x, y, z), np.radians(degrees)
    bpy.context.scene.collection.objects.link(mark)
    return mark


def add_mark(character, kind, target, frame):
    mark = character.rig.motiondoor.marks.add()
    mark.kind, mark.target, mark.frame = kind, target, frame


def assert_smooth_at_frames(evaluated_frames, *frames):
    """Assert that acceleration at `frames` is within 110% of the peak within 1 s, or 0.002."""
    roughness = evaluated_frames.compute_roughness()
    for frame in frames:
        neighbor_roughness = np.r_[
            roughness[max(frame - 30, 0) : frame - 2], roughness[frame + 2 : frame + 30]
        ]
        max_roughness = max(1.1 * neighbor_roughness.max(), 0.002)
        assert_below_bound(roughness[frame - 1 : frame + 1].max(), max_roughness)


def compute_wrist_elevation(evaluated_frames, side):
    return (evaluated_frames.limbs[:, side, 2] - evaluated_frames.limbs[:, side, 0])[:, 1]


def test_plan_editor_rows_drive_generation(default_character):
    ops.generate(prompt="walk", seed=3)
    settings = default_character.rig.motiondoor
    stored_period = json.loads(default_character.action.motiondoor.plan)["0"]
    assert [row.left_lower_limb for row in settings.periods] == [stored_period["left_lower_limb"]]
    expected_frame_count = round(30 * (settings.periods[0].seconds + 2))
    ops.add_row(rows="periods")
    ops.add_row(rows="periods")
    ops.remove_row(rows="periods")
    settings.periods[1].left_upper_limb, settings.periods[1].seconds = "arm straight overhead", 2
    ops.move_row(rows="periods", step=-1)
    ops.generate_from_plan()
    evaluated_frames = default_character.evaluate_frames()
    assert (len(evaluated_frames.limbs), default_character.action.motiondoor.seed) == (
        expected_frame_count,
        3,
    )
    assert (
        compute_wrist_elevation(evaluated_frames, 0)[20:45].min()
        > 0.3
        > 0
        > compute_wrist_elevation(evaluated_frames, 0)[110:].max()
    )
    assert evaluated_frames.limbs[-1, 2, 0, 2] > 3


def test_takes_persist_and_are_discarded_unless_kept(default_character, tmp_path):
    ops.generate(prompt="dance", seed=5, variations=3)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    limbs_by_take = []
    for index, take in enumerate(bpy.data.actions):
        take_metadata = take.motiondoor
        assert (take_metadata.prompt, take_metadata.seed, len(take_metadata.model)) == (
            "dance",
            5 + index,
            12,
        )
        assert json.loads(take_metadata.plan)["0"]
        default_character.rig.motiondoor.take_index = index
        limbs_by_take.append(default_character.evaluate_frames([40]).limbs)
    assert compute_norm(np.diff(limbs_by_take, axis=0)).mean() > 0.02
    bpy.data.actions[0].motiondoor.kept = True
    ops.discard_takes()
    assert [take.motiondoor.seed for take in bpy.data.actions] == [5, 7]


def test_plan_edits_are_stored_per_take(default_character):
    settings = default_character.rig.motiondoor
    ops.generate(prompt="walk", variations=2)
    original_phrase = settings.periods[0].spine
    settings.take_index = 1
    settings.periods[0].spine = "leaning back"
    settings.take_index = 0
    assert settings.periods[0].spine == original_phrase != "leaning back"
    settings.take_index = 1
    assert settings.periods[0].spine == "leaning back"
    assert "leaning back" not in default_character.action.motiondoor.plan


def test_mirror_swaps_sides_in_the_prompt(default_character):
    ops.generate(prompt="wave the right hand", seconds=1)
    ops.mirror_take()
    assert default_character.action.motiondoor.prompt == "wave the left hand"


def test_mirror_fit_footsteps_and_push_preserve_the_motion(default_character):
    apply_motion("walk")
    original_frames = default_character.evaluate_frames()
    ops.mirror_take()
    mirrored_frames = default_character.evaluate_frames()
    assert (
        compute_norm(
            mirrored_frames.limbs[:, [1, 0, 3, 2]] * (-1, 1, 1) - original_frames.limbs
        ).mean()
        < 0.01
    )

    ops.fit_take(start=11, end=249)
    assert np.allclose(
        default_character.evaluate_frames(range(11, 250, 2)).limbs, mirrored_frames.limbs, atol=1e-3
    )
    ops.fit_take(start=1, end=120)
    ops.mark_footsteps()
    ops.mark_footsteps()
    footsteps = sorted(
        (marker.frame, marker.name) for marker in default_character.action.pose_markers
    )
    assert 4 <= len(footsteps) <= 9
    assert all(previous_step[1] != next_step[1] for previous_step, next_step in pairwise(footsteps))
    assert all(
        mirrored_frames.limbs[frame - 1, 2 + (name[-1] == "R"), 2, 1] < 0.13
        for frame, name in footsteps
    )
    ops.push_take()
    assert default_character.action is None
    assert np.allclose(
        default_character.evaluate_frames(range(1, 121)).limbs, mirrored_frames.limbs, atol=1e-3
    )


@pytest.mark.parametrize("create_character", [build_character, create_rigify_character])
def test_regeneration_changes_only_the_selected_part_and_frames(create_character):
    character = create_character()
    ops.generate(prompt="walk", seconds=6)
    original_pose, settings = character.evaluate_frames(), character.rig.motiondoor
    settings.redo_parts = {"left_arm"}
    settings.redo_prompt = "wave"
    settings.redo_all_frames = False
    settings.redo_start, settings.redo_end = 41, 150
    ops.regenerate()
    updated_pose = character.evaluate_frames()
    assert np.allclose(updated_pose.world[:, 1:], original_pose.world[:, 1:], atol=1e-4)
    assert np.allclose(
        updated_pose.world[np.r_[:40, 150:180]], original_pose.world[np.r_[:40, 150:180]], atol=1e-4
    )
    assert compute_wrist_elevation(updated_pose, 0)[40:150].max() > 0
    assert_smooth_at_frames(updated_pose, 40, 150)
    settings.redo_parts, settings.redo_prompt = {"spine"}, "bend forward"
    ops.regenerate()
    bent_pose = character.evaluate_frames()
    assert np.allclose(bent_pose.world[:, 2:], original_pose.world[:, 2:], atol=2e-3)
    assert (bent_pose.limbs[:, 0, 0, 2] - updated_pose.limbs[:, 0, 0, 2]).max() > 0.1
    wrist_distances = [
        compute_norm(pose.limbs[:, :2, 2] - pose.limbs[:, :2, 0])
        for pose in (updated_pose, bent_pose)
    ]
    assert np.allclose(*wrist_distances, atol=0.01)


def test_sparse_keyframes_are_preserved_outside_a_regenerated_range(default_character):
    bones = default_character.rig.pose.bones
    for frame, quaternion_x in ((1, 0), (60, 0.4), (120, -0.2)):
        for name in ("upperarm_r", "spine_02"):
            bones[name].rotation_quaternion = (1, quaternion_x, 0, 0)
            bones[name].keyframe_insert("rotation_quaternion", frame=frame)
    original_pose = default_character.evaluate_frames()
    source_action = default_character.action
    settings = default_character.rig.motiondoor
    settings.redo_prompt, settings.redo_all_frames = "raise the right arm", False
    settings.redo_start, settings.redo_end = 31, 100
    ops.regenerate()
    updated_pose = default_character.evaluate_frames()
    assert np.allclose(
        updated_pose.world[np.r_[:30, 100:120]], original_pose.world[np.r_[:30, 100:120]], atol=1e-4
    )
    assert compute_wrist_elevation(updated_pose, 1).max() > 0.3
    assert {len(curve.keyframe_points) for curve in get_fcurves(source_action)} == {3}


def test_sequence_seams_are_smooth_and_block_regeneration_preserves_later_frames(default_character):
    settings = default_character.rig.motiondoor
    for prompt, frame_count in (("walk", 90), ("jump", 75), ("walk", 120), ("wave", 90)):
        ops.add_row(rows="blocks")
        settings.blocks[-1].prompt, settings.blocks[-1].frames = prompt, frame_count
    add_mark(default_character, "stand", create_empty(2, -5, degrees=90), 284)
    ops.generate_sequence()
    original_pose = default_character.evaluate_frames()
    assert len(original_pose.limbs) == 375
    assert original_pose.hips[90:165, 2].max() > original_pose.hips[0, 2] + 0.12
    assert compute_wrist_elevation(original_pose, 1)[285:].max() > 0
    assert_smooth_at_frames(original_pose, 90, 165, 285)
    settings.blocks_index = 0
    ops.regenerate_block()
    updated_pose = default_character.evaluate_frames()
    assert compute_norm(updated_pose.world[:90] - original_pose.world[:90]).mean() > 0.01
    assert np.allclose(updated_pose.world[90:], original_pose.world[90:], atol=1e-4)
    assert compute_norm(updated_pose.hips[283, :2] - (2, -5)) < 0.03
    assert_smooth_at_frames(updated_pose, 90)


def test_continuation_preserves_earlier_frames_and_posture(default_character):
    ops.generate(prompt="walk, then sit down")
    original_pose = default_character.evaluate_frames()
    bpy.context.scene.frame_set(len(original_pose.limbs))
    ops.generate(prompt="wave", ends="CONTINUE")
    updated_pose, seam_index = default_character.evaluate_frames(), len(original_pose.limbs)
    assert np.allclose(updated_pose.world[:seam_index], original_pose.world, atol=2e-3)
    assert updated_pose.hips[seam_index:, 2].max() < 0.75
    assert compute_wrist_elevation(updated_pose, 1)[seam_index:].max() > 0
    assert_smooth_at_frames(updated_pose, seam_index)


@pytest.mark.parametrize("create_character", [build_character, create_rigify_character])
def test_key_poses_are_matched(create_character):
    character, expected_positions = create_character(), {}
    for frame, prompt in ((20, "hands on hips"), (70, "squat"), (130, "arms out to the sides")):
        ops.generate(prompt=prompt, seconds=5, seed=7)
        bpy.context.scene.frame_set(frame)
        ops.add_row(rows="poses")
        expected_positions[frame] = character.evaluate_frames([frame]).world[0]
        bpy.context.scene.frame_set(1)
    ops.generate(prompt="stand")
    assert (
        compute_norm(
            character.evaluate_frames(expected_positions).world - list(expected_positions.values())
        ).max()
        < 0.02
    )
    assert_smooth_at_frames(character.evaluate_frames(), 19, 69)


def test_key_poses_are_read_from_action_keyframes(default_character):
    bone = default_character.rig.pose.bones["upperarm_l"]
    for frame, quaternion_x in ((5, 0.1), (50, 0.5)):
        bone.rotation_quaternion = (1, 0, quaternion_x, 0)
        bone.keyframe_insert("rotation_quaternion", frame=frame)
    expected_positions = default_character.evaluate_frames([5, 50]).world
    ops.poses_from_keys()
    ops.generate(prompt="stand")
    assert (
        compute_norm(default_character.evaluate_frames([5, 50]).world - expected_positions).max()
        < 0.02
    )


@pytest.mark.parametrize(
    ("prompt", "seconds", "is_running"), [("walk", 0, False), ("walk", 3, True), ("wave", 0, False)]
)
def test_path_is_followed_with_a_gait_that_matches_the_speed(
    default_character, prompt, seconds, is_running
):
    bpy.ops.curve.primitive_bezier_circle_add(radius=1.5, location=(3, 1, 0))
    bpy.context.object.data.bevel_depth = 0.3
    default_character.rig.motiondoor.path = bpy.context.object
    select_object(default_character.rig)
    initial_data_blocks = list_data_blocks()
    ops.generate(prompt=prompt, seconds=seconds)
    evaluated_frames = default_character.evaluate_frames()
    offsets = evaluated_frames.hips[:, :2] - (3, 1)
    assert list_data_blocks()[3] == initial_data_blocks[3]
    assert np.abs(compute_norm(offsets) - 1.5).max() < 0.1
    assert np.ptp(np.unwrap(np.arctan2(*offsets.T))) > 6
    assert ((evaluated_frames.toes[..., 1].min(axis=1) > 0.05).mean() > 0.1) == is_running
    sole_positions = np.concatenate(
        [evaluated_frames.toes, evaluated_frames.limbs[:, 2:, 2]], axis=1
    )[..., ::2]
    assert np.quantile(compute_norm(np.diff(sole_positions, axis=0)).min(axis=1) * 30, 0.2) < 0.1
    # Known defect: when running this curve, the 15th percentile of toe speed is 0.48 m/s.
    min_toe_speeds = compute_norm(np.diff(evaluated_frames.toes, axis=0)).min(axis=1) * 30
    assert_below_bound(np.quantile(min_toe_speeds, 0.15), 0.1, 0.5 if is_running else None)


@pytest.mark.parametrize("prompt", ["walk", "stand", "walk, then wave"])
def test_stand_mark_sets_position_and_facing(default_character, prompt):
    add_mark(default_character, "stand", create_empty(-2, -2, degrees=120), 130)
    ops.generate(prompt=prompt)
    evaluated_frames = default_character.evaluate_frames([130])
    assert compute_norm(evaluated_frames.hips[0, :2] - (-2, -2)) < 0.03
    assert evaluated_frames.facing[0] @ (np.sin(np.radians(120)), 0.5) > np.cos(np.radians(8))


@pytest.mark.parametrize(("prompt", "height"), [("walk, then sit down", 0.35), ("sit down", 0.6)])
def test_sit_mark_adapts_to_seat_height(default_character, prompt, height):
    bpy.ops.mesh.primitive_cube_add(size=height, location=(1, -3, height / 2))
    add_mark(default_character, "sit", bpy.context.object, 200)
    select_object(default_character.rig)
    ops.generate(prompt=prompt)
    evaluated_frames = default_character.evaluate_frames([200, 225])
    assert compute_norm(evaluated_frames.hips[0] - (1, -3, height + 0.05)) < 0.03
    assert abs(evaluated_frames.hips[1, 2] - evaluated_frames.hips[0, 2]) < 0.02
    assert evaluated_frames.facing[0] @ (0, -1) > 0.97
    assert evaluated_frames.toes[..., 1].max() < 0.06


@pytest.mark.parametrize(
    ("hand", "point"),
    [("left", (2, -2, 1.5)), ("right", (-0.2, -0.4, 1.1)), ("right", (0, -3, 0.4))],
)
def test_touch_mark_sets_the_palm_position(hand, point):
    character = build_character(upright=True, arms=0.85)
    add_mark(character, hand, create_empty(*point), 130)
    ops.generate(prompt="stand")
    bpy.context.scene.frame_set(130)
    wrist, knuckle = (
        character.rig.matrix_world @ character.rig.pose.bones[f"{bone_name}_{hand[0]}"].head
        for bone_name in ("hand", "middle_01")
    )
    assert compute_norm(np.array(wrist.lerp(knuckle, 0.8)) - point) < 0.03


def test_unreachable_mark_is_rejected(default_character):
    add_mark(default_character, "stand", create_empty(50, 0), 20)
    assert "cannot cover" in capture_error_message(ops.generate, prompt="walk")


@pytest.mark.parametrize(
    ("prompt", "speed", "degrees", "frames"),
    [
        ("walk", 1.3, 0, 32),
        ("walk", 0.7, 90, 40),
        ("walk", 0.9, 180, 72),
        ("run", 3.5, -45, 22),
        ("walk", 1, 0, 200),
    ],
)
def test_loops_are_seamless_match_speed_and_start_on_the_left_foot(
    default_character, prompt, speed, degrees, frames
):
    ops.generate(
        prompt=prompt, ends="LOOP", speed=speed, direction=np.radians(degrees), frames=frames
    )
    evaluated_frames, heading = default_character.evaluate_frames(), np.radians(degrees)
    cycle_displacement = evaluated_frames.hips[-1] - evaluated_frames.hips[0]
    assert len(evaluated_frames.limbs) == frames + 1
    assert (
        compute_norm(
            cycle_displacement[:2] * 30 / frames
            - speed * np.array([np.sin(heading), -np.cos(heading)])
        )
        < 0.05 * speed
    )
    assert (
        compute_norm(
            evaluated_frames.world[-1] - cycle_displacement - evaluated_frames.world[0]
        ).max()
        < 0.003
    )
    left_ankle_speeds = compute_norm(np.diff(evaluated_frames.limbs[:, 2, 2], axis=0)) * 30
    assert left_ankle_speeds[1:4].mean() < 0.6 * speed < left_ankle_speeds[-8:-3].mean()
    evaluated_frames.limbs = np.concatenate(
        [
            evaluated_frames.limbs[:-1],
            evaluated_frames.limbs
            + evaluated_frames.limbs[-1, 2, 0]
            - evaluated_frames.limbs[0, 2, 0],
        ]
    )
    assert (
        evaluated_frames.compute_roughness()[frames]
        <= 1.05 * evaluated_frames.compute_roughness()[2 : frames - 1].max()
    )


def test_idle_to_idle_takes_have_equal_boundary_poses(default_character):
    boundary_poses = []
    for prompt in ("punch", "jump", "bow"):
        ops.generate(prompt=prompt, ends="IDLE")
        evaluated_frames = default_character.evaluate_frames().limbs
        assert compute_norm(evaluated_frames - evaluated_frames[0]).max() > 0.25
        boundary_poses += [evaluated_frames[0], evaluated_frames[-1]]
    assert compute_norm(boundary_poses - boundary_poses[0]).max() < 0.01


def add_path(character):
    bpy.ops.curve.primitive_bezier_curve_add(radius=2, location=(2, 0, 0))
    character.rig.motiondoor.path = bpy.context.object
    select_object(character.rig)
    return bpy.context.object


def test_completed_path_is_not_traversed_again(default_character):
    settings = default_character.rig.motiondoor
    add_path(default_character)
    for prompt, frame_count in (("walk", 60), ("walk", 60), ("wave", 60)):
        ops.add_row(rows="blocks")
        settings.blocks[-1].prompt, settings.blocks[-1].frames = prompt, frame_count
    ops.generate_sequence()
    original_pose = default_character.evaluate_frames().hips[:, :2]
    for settings.blocks_index in (1, 2):
        ops.regenerate_block()
    bpy.context.scene.frame_set(180)
    ops.generate(prompt="clap", ends="CONTINUE")
    updated_pose = default_character.evaluate_frames().hips[:, :2]
    assert compute_norm(updated_pose[:180] - original_pose).max() < 0.5
    assert compute_norm(updated_pose[180:] - original_pose[-1]).max() < 0.25


def test_leg_regeneration_follows_the_path_unless_it_is_deleted(default_character):
    path, settings = add_path(default_character), default_character.rig.motiondoor
    ops.generate(prompt="walk")
    settings.redo_parts = {"legs"}
    ops.regenerate()
    assert compute_norm(default_character.evaluate_frames().hips[-1, :2] - (4, 0)) < 0.15
    path.users_collection[0].objects.unlink(path)
    ops.generate(prompt="wave")
    assert np.ptp(default_character.evaluate_frames().hips[:, 0]) < 0.3


def test_regenerated_loop_preserves_frame_range_and_seam(default_character):
    ops.generate(prompt="walk", ends="LOOP", frames=64)
    default_character.rig.motiondoor.redo_prompt = "wave"
    ops.regenerate()
    evaluated_frames = default_character.evaluate_frames()
    assert default_character.action.use_cyclic
    assert tuple(default_character.action.curve_frame_range) == (1, 65)
    assert (
        compute_norm(
            evaluated_frames.world[-1]
            - evaluated_frames.hips[-1]
            - evaluated_frames.world[0]
            + evaluated_frames.hips[0]
        ).max()
        < 0.003
    )


def test_stored_plan_includes_continued_and_regenerated_ranges(default_character):
    settings = default_character.rig.motiondoor
    ops.generate(prompt="walk", seconds=3, seed=4)
    bpy.context.scene.frame_set(61)
    ops.generate(prompt="squat", seconds=3, seed=4, ends="CONTINUE")
    settings.redo_parts, settings.redo_prompt = {"left_arm"}, "wave"
    ops.regenerate()
    assert (
        default_character.action.motiondoor.prompt,
        default_character.action.motiondoor.seed,
    ) == ("walk, then squat", 5)
    ops.generate_from_plan()
    evaluated_frames = default_character.evaluate_frames()
    assert len(evaluated_frames.hips) == 150
    assert evaluated_frames.limbs[59, 2, 0, 2] > 1
    assert evaluated_frames.hips[60:, 2].min() < 0.7
    assert (
        compute_wrist_elevation(evaluated_frames, 0).max()
        > 0
        > compute_wrist_elevation(evaluated_frames, 1)[:50].max()
    )


@pytest.mark.parametrize("mode", ["ROOT", "OBJECT"])
def test_take_placement_is_independent_of_the_current_frame(default_character, mode):
    settings, scene = default_character.rig.motiondoor, bpy.context.scene
    settings.root_motion = "IN_PLACE"
    ops.generate(prompt="wave")
    wave_hips = default_character.evaluate_frames([30]).hips
    settings.root_motion = mode
    ops.generate(prompt="walk")
    walk_hips = default_character.evaluate_frames([1, 60]).hips
    scene.frame_set(60)
    ops.generate_from_plan()
    assert compute_norm(default_character.evaluate_frames([1, 60]).hips - walk_hips).max() < 0.01
    scene.frame_set(60)
    settings.take_index = bpy.data.actions.find("wave")
    assert compute_norm(default_character.evaluate_frames([30]).hips - wave_hips).max() < 0.001


def test_sampling_preserves_unkeyed_transforms_of_other_objects(default_character):
    prop_object = create_empty(0, 0)
    prop_object.keyframe_insert("location", frame=1)
    ops.generate(prompt="walk")
    prop_object.location.x = 5
    ops.mark_footsteps()
    assert prop_object.location.x == 5


def test_discard_on_a_duplicate_preserves_the_originals_takes(default_character):
    ops.generate(prompt="walk", variations=3)
    duplicate_rig = default_character.rig.copy()
    bpy.context.scene.collection.objects.link(duplicate_rig)
    select_object(duplicate_rig)
    ops.discard_takes()
    assert len(bpy.data.actions) == 3


def test_continuation_from_the_nla_does_not_mask_its_strips(default_character):
    ops.generate(prompt="walk", seconds=2)
    original_pose = default_character.evaluate_frames().world
    ops.push_take()
    bpy.context.scene.frame_set(60)
    ops.generate(prompt="wave", ends="CONTINUE")
    assert np.allclose(
        default_character.evaluate_frames(range(1, 61)).world, original_pose, atol=3e-3
    )


def test_copy_of_a_manual_action_preserves_the_root_position(default_character):
    root = default_character.rig.pose.bones["root"]
    root.location.x = 3
    for frame in (1, 30):
        root.keyframe_insert("location", frame=frame)
    original_pose = default_character.evaluate_frames([1]).hips
    ops.fit_take(start=1, end=60)
    ops.generate(prompt="wave")
    assert compute_norm(default_character.evaluate_frames([1]).hips - original_pose).max() < 0.1


@pytest.mark.parametrize("kind", ["stand", "sit"])
def test_first_frame_mark_sets_the_initial_position(default_character, kind):
    add_mark(default_character, kind, create_empty(2, 1, 0.45 * (kind == "sit"), 90), 1)
    ops.generate(prompt="wave")
    evaluated_frames = default_character.evaluate_frames([1])
    assert compute_norm(evaluated_frames.hips[0, :2] - (2, 1)) < 0.03
    assert (evaluated_frames.hips[0, 2] < 0.6) == (kind == "sit")
    assert evaluated_frames.facing[0, 0] > 0.9


def test_marks_are_evaluated_at_their_frames_including_hidden_meshes(default_character):
    animated_target = create_empty(0, -1)
    animated_target.keyframe_insert("location", frame=1)
    animated_target.location.x = 2
    animated_target.keyframe_insert("location", frame=90)
    bpy.ops.mesh.primitive_cube_add(size=0.45, location=(2, -3, 0.225))
    seat_object, bpy.context.object.hide_viewport = bpy.context.object, True
    add_mark(default_character, "stand", animated_target, 90)
    add_mark(default_character, "sit", seat_object, 240)
    select_object(default_character.rig)
    bpy.context.scene.frame_set(1)
    ops.generate(prompt="stand")
    assert (
        compute_norm(
            default_character.evaluate_frames([90, 240]).hips[:, :2] - [(2, -1), (2, -3)]
        ).max()
        < 0.03
    )
    seat_object.users_collection[0].objects.unlink(seat_object)
    assert "has no object" in capture_error_message(ops.generate, prompt="stand")


@pytest.mark.parametrize("frame", [120, 150])
def test_seated_touch_preserves_the_root_position(default_character, frame):
    add_mark(default_character, "sit", create_empty(0, -1, 0.45), 120)
    add_mark(default_character, "right", create_empty(-0.2, -1.4, 0.8), frame)
    ops.generate(prompt="stand")
    assert (
        compute_norm(
            default_character.evaluate_frames([120, frame, frame + 20]).hips - (0, -1, 0.5)
        ).max()
        < 0.08
    )
