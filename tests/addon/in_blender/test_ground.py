"""Generation over a ground object."""

import bpy
import numpy as np
from rig_factories import capture_error_message, select_object

RISER_HEIGHT, TREAD_DEPTH, RISER_COUNT = 0.15, 0.32, 4


def add_stairs():
    """Return an empty whose child boxes ascend along -Y from y = -1, to a landing."""
    parent = bpy.data.objects.new("Stairs", None)
    bpy.context.scene.collection.objects.link(parent)
    for index in range(RISER_COUNT):
        location = (0, -4 - index * TREAD_DEPTH, (index + 0.5) * RISER_HEIGHT)
        bpy.ops.mesh.primitive_cube_add(size=1, location=location)
        bpy.context.object.scale, bpy.context.object.parent = (3, 6, RISER_HEIGHT), parent
    return parent


def test_character_climbs_the_ground_object_to_a_mark(default_character):
    settings, target = default_character.rig.motiondoor, bpy.data.objects.new("Mark", None)
    bpy.context.scene.collection.objects.link(target)
    target.location = (0, -3, RISER_COUNT * RISER_HEIGHT)
    mark = settings.marks.add()
    mark.kind, mark.target, mark.frame = "stand", target, 130
    stairs = add_stairs()
    select_object(default_character.rig)
    assert "give a ground" in capture_error_message(bpy.ops.motiondoor.generate, prompt="walk")
    settings.ground, scene_count = stairs, len(bpy.data.scenes)
    bpy.ops.motiondoor.generate(prompt="walk", seconds=5, seed=1)
    assert len(bpy.data.scenes) == scene_count
    ankles = default_character.evaluate_frames().world[:, 2:, 2]
    rest_height = ankles[0, :, 2].min()
    # The margin excludes ankles within one sample of a riser.
    riser_counts = np.ceil((-1.03 - ankles[..., 1]) / TREAD_DEPTH).clip(0, RISER_COUNT)
    assert (ankles[..., 2] - RISER_HEIGHT * riser_counts).min() > rest_height - 0.03
    assert abs(ankles[129, :, 2].min() - rest_height - target.location.z) < 0.04


def test_ground_without_faces_is_reported(default_character):
    default_character.rig.motiondoor.ground = empty = bpy.data.objects.new("Empty", None)
    bpy.context.scene.collection.objects.link(empty)
    assert "no mesh faces" in capture_error_message(bpy.ops.motiondoor.generate, prompt="walk")
