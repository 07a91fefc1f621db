# SPDX-License-Identifier: GPL-3.0-or-later
"""Evaluation of frames other than the current one, without side effects on the scene."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import bpy
import numpy as np

_COMPONENT_COUNT_BY_CHANNEL = {
    "location": 3,
    "rotation_quaternion": 4,
    "rotation_euler": 3,
    "rotation_axis_angle": 4,
    "scale": 3,
}


@contextmanager
def create_isolated_evaluator(
    source_scene: bpy.types.Scene,
    scene_object: bpy.types.Object,
) -> Iterator[Callable[[int], bpy.types.Object]]:
    """Yield a function that evaluates `scene_object` at a frame; each call invalidates the last.

    A temporary scene limits evaluation to the object's dependencies, which excludes skinned meshes
    and other characters.
    """
    render_settings, scene = source_scene.render, bpy.data.scenes.new("Motion Door")

    def evaluate_frame(frame: int) -> bpy.types.Object:
        scene.frame_set(frame)
        return scene_object.evaluated_get(scene.view_layers[0].depsgraph)

    try:
        for name in ("fps", "fps_base", "frame_map_old", "frame_map_new"):
            setattr(scene.render, name, getattr(render_settings, name))
        scene.collection.objects.link(scene_object)
        yield evaluate_frame
    finally:
        bpy.data.scenes.remove(scene)


@contextmanager
def preserve_current_frame(scene: bpy.types.Scene) -> Iterator[None]:
    """Restore the current frame on exit, along with unkeyed transforms and poses."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    pose_restorers = [
        create_pose_restorer(scene_object)
        for scene_object in scene.objects
        if scene_object.animation_data and not scene_object.library
    ]
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        for restore_pose in pose_restorers:
            restore_pose()


def create_pose_restorer(scene_object: bpy.types.Object) -> Callable[[], None]:
    """Return a function that restores the current transforms of an object and its bones."""
    bones = scene_object.pose.bones if scene_object.pose else ()
    object_channels = {
        name: tuple(getattr(scene_object, name)) for name in _COMPONENT_COUNT_BY_CHANNEL
    }
    bone_channels = {}
    for name, component_count in _COMPONENT_COUNT_BY_CHANNEL.items() if bones else ():
        bone_channels[name] = np.empty(len(bones) * component_count, np.float32)
        scene_object.pose.bones.foreach_get(name, bone_channels[name])

    def restore_pose() -> None:
        for name, values in object_channels.items():
            setattr(scene_object, name, values)
        for name, array in bone_channels.items():
            scene_object.pose.bones.foreach_set(name, array)
        scene_object.update_tag(refresh={"OBJECT", "DATA"} if bone_channels else {"OBJECT"})

    return restore_pose
