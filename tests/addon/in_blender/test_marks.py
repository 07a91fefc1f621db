"""Look marks, and marks with an end frame."""

import bpy
import numpy as np
import pytest
from mathutils import Vector
from rig_factories import build_character


def add_held_mark(character, kind, locations, frame, end_frame):
    """Add a mark on an empty that moves between two `locations` during the hold."""
    target = bpy.data.objects.new("Target", None)
    bpy.context.scene.collection.objects.link(target)
    for key_frame, location in zip((frame, end_frame), locations, strict=True):
        target.location = location
        target.keyframe_insert("location", frame=key_frame)
    mark = character.rig.motiondoor.marks.add()
    mark.kind, mark.target, mark.frame = kind, target, frame
    mark.use_end_frame, mark.end_frame = True, end_frame
    return target


def get_bone_matrix(character, name):
    return character.rig.matrix_world @ character.rig.pose.bones[name].matrix


@pytest.mark.parametrize("end_location", [(-0.2, -0.4, 1.1), (0.1, -0.4, 1.3)])
def test_held_touch_and_look_follow_their_objects(end_location):
    character = build_character(upright=True, arms=0.85)
    bpy.context.view_layer.update()
    forward_axis = get_bone_matrix(character, "head").to_3x3().inverted() @ Vector((0, -1, 0))
    handle = add_held_mark(character, "right", [(-0.2, -0.4, 1.1), end_location], 40, 100)
    partner = add_held_mark(character, "look", [(2, -3, 1.5), (-2, -3, 2)], 40, 100)
    assert bpy.ops.motiondoor.generate(prompt="stand") == {"FINISHED"}
    for frame in range(40, 101, 4):
        bpy.context.scene.frame_set(frame)
        wrist, knuckle, head = (
            get_bone_matrix(character, name) for name in ("hand_r", "middle_01_r", "head")
        )
        palm = wrist.translation.lerp(knuckle.translation, 0.8)
        assert (palm - handle.location).length < 0.03
        gaze = head.to_3x3() @ forward_axis
        assert np.degrees(gaze.angle(partner.location - head.translation)) < 5
