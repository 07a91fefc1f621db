"""Takes keep their rig, their options and the animator's edits."""

import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from rig_factories import get_fcurves, select_object

from mock_llm_server import serve_mock_llm
from motiondoor import Generator, write_motion
from motiondoor.arrays import compute_norm

ops = bpy.ops.motiondoor


def get_keyframe(take):
    return get_fcurves(take)[0].keyframe_points[0]


EDITS = {
    "value": lambda take: setattr(get_keyframe(take), "co", get_keyframe(take).co * 1.5),
    "interpolation": lambda take: setattr(get_keyframe(take), "interpolation", "CONSTANT"),
    "handle": lambda take: setattr(get_keyframe(take), "handle_right_type", "FREE"),
    "modifier": lambda take: get_fcurves(take)[0].modifiers.new("NOISE"),
    "mute": lambda take: setattr(get_fcurves(take)[0], "mute", True),
    "extrapolation": lambda take: setattr(get_fcurves(take)[0], "extrapolation", "LINEAR"),
    "marker": lambda take: take.pose_markers.new("Hit"),
    "frame range": lambda take: setattr(take, "frame_range", (2, 9)),
    "custom property": lambda take: take.__setitem__("notes", "approved"),
    "name": lambda take: setattr(take, "name", "final"),
    "asset": lambda take: take.asset_mark(),
}


def save_and_reopen(tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))


def run_live_draft(addon):
    """Timers do not run in background mode."""
    assert bpy.app.timers.is_registered(addon.live_preview.poll_draft)
    while addon.live_preview.poll_draft():
        time.sleep(0.01)
    bpy.app.timers.unregister(addon.live_preview.poll_draft)


def duplicate_rig(rig, name):
    duplicate_object = rig.copy()
    duplicate_object.name = name
    bpy.context.scene.collection.objects.link(duplicate_object)
    return duplicate_object


@pytest.mark.parametrize("runs_save_handlers", [True, False])
def test_take_ownership_is_preserved_when_a_duplicate_sorts_first(
    default_character, tmp_path, runs_save_handlers
):
    ops.generate(prompt="walk", seconds=1, variations=3)
    duplicate_rig(default_character.rig, "Alpha")
    handlers = list(bpy.app.handlers.save_pre)
    if not runs_save_handlers:
        bpy.app.handlers.save_pre.clear()
    save_and_reopen(tmp_path)
    bpy.app.handlers.save_pre[:] = handlers
    select_object(bpy.data.objects["Alpha"])
    ops.discard_takes()
    assert [take.motiondoor.rig for take in bpy.data.actions] == [
        default_character.rig.motiondoor.identity
    ] * 3
    select_object(default_character.rig)
    ops.discard_takes()
    assert len(bpy.data.actions) == 1


def test_renamed_duplicate_is_associated_only_with_its_copied_action(default_character, tmp_path):
    ops.generate(prompt="walk", seconds=1, variations=2)
    bpy.ops.object.duplicate(linked=False)
    duplicate_object = bpy.context.object
    duplicate_object.animation_data.action = duplicate_object.animation_data.action.copy()
    duplicate_action_name = duplicate_object.animation_data.action.name
    default_character.rig.name, duplicate_object.name = "Zulu", "Rig"
    save_and_reopen(tmp_path)
    rig_name_by_identity = {rig.motiondoor.identity: rig.name for rig in bpy.data.objects}
    assert rig_name_by_identity[bpy.data.actions["walk #1"].motiondoor.rig] == "Zulu"
    assert rig_name_by_identity[bpy.data.actions[duplicate_action_name].motiondoor.rig] == "Rig"


@pytest.mark.parametrize(
    "options",
    [
        {"prompt": "wave"},
        {"prompt": "walk", "speed": 0.7, "direction": 1.2, "seconds": 2},
        {"prompt": "walk", "speed": 0.9, "ends": "LOOP", "frames": 40},
        {"prompt": "punch", "ends": "IDLE", "seconds": 3},
    ],
    ids=str,
)
def test_generate_from_plan_uses_stored_take_options(default_character, tmp_path, options):
    ops.generate(**options)
    expected_positions = default_character.evaluate_frames().world
    save_and_reopen(tmp_path)
    scene_settings = bpy.context.scene.motiondoor
    scene_settings.speed = 3
    scene_settings.direction = -2
    scene_settings.ends = "LOOP"
    scene_settings.frames = 17
    ops.generate_from_plan()
    actual_positions = default_character.evaluate_frames().world
    assert actual_positions.shape == expected_positions.shape
    assert compute_norm(actual_positions - expected_positions).max() < 0.01


def test_generate_from_plan_preserves_the_initial_pose(default_character):
    default_character.rig.pose.bones["upperarm_l"].rotation_quaternion = (0.8, 0.6, 0, 0)
    ops.generate(prompt="walk", seconds=2, ends="CONTINUE")
    expected_positions = default_character.evaluate_frames([1]).world
    bpy.context.scene.frame_set(30)
    ops.generate_from_plan()
    assert (
        compute_norm(default_character.evaluate_frames([1]).world - expected_positions).max() < 0.01
    )


def test_discard_preserves_every_edited_take(default_character, tmp_path):
    ops.generate(prompt="wave", seconds=0.5, variations=len(EDITS) + 4)
    active_take, plan_edited_take, viewed_take, _unedited_take, *edited_takes = bpy.data.actions
    for take, edit in zip(edited_takes, EDITS.values(), strict=True):
        edit(take)
    settings = default_character.rig.motiondoor
    settings.take_index = bpy.data.actions.find(plan_edited_take.name)
    settings.periods[0].spine = "leaning back"
    for take in (viewed_take, active_take):
        settings.take_index = bpy.data.actions.find(take.name)
    expected_names = {take.name for take in (active_take, plan_edited_take, *edited_takes)}
    save_and_reopen(tmp_path)
    ops.discard_takes()
    assert set(bpy.data.actions.keys()) == expected_names


def test_any_edit_prevents_replacement_of_a_live_draft(addon, default_character):
    scene_settings = bpy.context.scene.motiondoor
    scene_settings.live, scene_settings.seconds, scene_settings.prompt = True, 0.5, "wave"
    run_live_draft(addon)
    edits = EDITS | {
        "influence": lambda _: setattr(
            default_character.rig.animation_data, "action_influence", 0.5
        )
    }
    undetected_edits = []
    for name, edit in edits.items():
        edit(default_character.action)
        take_count = len(bpy.data.actions)
        scene_settings.prompt += " "
        run_live_draft(addon)
        if len(bpy.data.actions) == take_count:
            undetected_edits.append(name)
    assert not undetected_edits


def test_live_drafts_are_undone_and_redone(addon, default_character):
    bpy.context.scene.motiondoor.live = True
    bpy.ops.ed.undo_push(message="Live")
    for prompt in ("kick", "bow"):
        bpy.context.scene.motiondoor.prompt = prompt
        bpy.ops.ed.undo_push(message="Prompt")  # as the text field does
        run_live_draft(addon)
    bpy.ops.ed.undo()
    assert bpy.data.actions.keys() == ["kick"]
    bpy.ops.ed.redo()
    assert (bpy.context.scene.motiondoor.prompt, default_character.action.name) == ("bow", "bow")
    bpy.context.scene.motiondoor.prompt = "jump"
    bpy.ops.ed.undo()
    assert not bpy.app.timers.is_registered(addon.live_preview.poll_draft)


def test_live_mode_sends_only_confirmed_prompts_to_the_llm(addon, default_character, preferences):
    scene_settings = bpy.context.scene.motiondoor
    with serve_mock_llm() as endpoint:
        preferences.planner, preferences.url, preferences.llm_model = "CUSTOM", endpoint.url, "tiny"
        scene_settings.live = True
        bpy.app.timers.unregister(addon.live_preview.poll_draft)
        scene_settings.prompt = "un sal"
        assert not bpy.app.timers.is_registered(addon.live_preview.poll_draft)
        scene_settings.confirmed_prompt = "un salut"
        run_live_draft(addon)
    assert (len(endpoint.requests), default_character.action.name) == (1, "un salut")


@pytest.mark.parametrize("fps", [30, 24])
def test_imported_loop_is_cyclic(addon, default_character, tmp_path, fps):
    generator = Generator.load(backbone=Path(addon.__file__).with_name("backbone"))
    write_motion(generator.generate("walk", 32 / 30, 0, loop=True), tmp_path / "walk.npz")
    bpy.context.scene.render.fps = fps
    ops.apply_file(filepath=str(tmp_path / "walk.npz"))
    evaluated_frames = default_character.evaluate_frames()
    assert default_character.action.use_cyclic
    assert tuple(default_character.action.frame_range) == (1, 1 + round(32 / 30 * fps))
    cycle_displacement = evaluated_frames.hips[-1] - evaluated_frames.hips[0]
    assert (
        compute_norm(
            evaluated_frames.world[-1] - cycle_displacement - evaluated_frames.world[0]
        ).max()
        < 0.003
    )
    if fps == 30:
        ops.generate(prompt="walk", ends="LOOP", frames=32)
        assert np.allclose(
            default_character.evaluate_frames().world, evaluated_frames.world, atol=1e-3
        )
