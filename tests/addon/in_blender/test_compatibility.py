"""The extension reads the .blend file that release 0.1.0 wrote."""

import json

import bpy
import pytest

from factories import RELEASE_0_1_0_DIRECTORY

ops = bpy.ops.motiondoor


@pytest.fixture
def rig():
    bpy.ops.wm.open_mainfile(filepath=str(RELEASE_0_1_0_DIRECTORY / "shot.blend"))
    return bpy.data.objects["Rig"]


def activate_take(rig, name):
    rig.motiondoor.take_index = bpy.data.actions.find(name)
    assert rig.animation_data.action.name == name


def test_take_records_are_preserved(rig):
    records = {action.name: action.motiondoor for action in bpy.data.actions}
    assert {
        name: (record.prompt, record.seed, record.kept) for name, record in records.items()
    } == {
        "jump": ("jump", 4, False),
        "walk, then bow": ("walk, then bow", 5, False),
        "wave": ("wave", 3, True),
    }
    assert {record.model for record in records.values()} == {"6a4c7ba1a142"}
    assert json.loads(records["wave"].plan)["1"]["right_upper_limb"] == "hand rises beside the head"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("jump", (-0.239, -0.1493, 1.2323)),
        ("walk, then bow", (-0.1477, -0.4603, 0.8744)),
        ("wave", (-0.261, -0.234, 1.4567)),
    ],
)
def test_take_plays_on_its_rig(rig, name, expected):
    activate_take(rig, name)
    bpy.context.scene.frame_set(15)
    wrist_position = rig.matrix_world @ rig.pose.bones["hand_r"].head
    assert tuple(wrist_position) == pytest.approx(expected, abs=1e-3)


def test_marks_blocks_and_settings_are_preserved(rig):
    settings = rig.motiondoor
    assert [(mark.kind, mark.target.name, mark.frame) for mark in settings.marks] == [
        ("stand", "Spot", 45),
        ("sit", "Seat", 200),
    ]
    assert [(block.prompt, block.frames, block.seed) for block in settings.blocks] == [
        ("walk", 45, 5),
        ("bow", 30, 6),
    ]
    assert settings.arm_spacing == pytest.approx(0.1)
    assert bpy.context.scene.motiondoor.prompt == "jump"


def test_generation_from_stored_edited_plan_succeeds(rig):
    activate_take(rig, "wave")
    assert rig.motiondoor.periods[0].spine == "leaning back"
    ops.generate_from_plan()
    assert len(bpy.data.actions) == 4
    assert json.loads(rig.animation_data.action.motiondoor.plan)["0"]["spine"] == "leaning back"


def test_generation_from_stored_blocks_and_marks_succeeds(rig):
    ops.generate_sequence()
    assert tuple(rig.animation_data.action.frame_range) == (1, 75)
    bpy.context.scene.frame_set(45)
    pelvis_position = rig.matrix_world @ rig.pose.bones["pelvis"].head
    assert pelvis_position[:2] == pytest.approx((0.3, -1.2), abs=0.06)


def test_discard_preserves_the_kept_and_active_takes(rig):
    ops.discard_takes()
    assert {"jump", "wave"} <= set(bpy.data.actions.keys())
