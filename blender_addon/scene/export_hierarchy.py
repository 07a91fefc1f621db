# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes to an export proxy's hierarchy that preserve its world-space animation."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np
from mathutils import Matrix

from motiondoor.retarget.rigify import find_deform_parents, is_rigify

from . import actions
from .armature_reader import read_armature
from .fcurves import append_keyframes
from .frame_evaluation import create_pose_restorer
from .keyframes import encode_rotation

_TRANSFORM_PATHS = (
    "location",
    "rotation_quaternion",
    "rotation_euler",
    "rotation_axis_angle",
    "scale",
)


def bake_parent_transform(
    clip: bpy.types.Action, original: bpy.types.Object, proxy: bpy.types.Object
) -> None:
    """Convert the object keys of `clip` from the parent space of `original` to world space."""
    fcurves = actions.get_channelbag(clip, proxy).fcurves
    object_fcurves = [fcurve for fcurve in fcurves if fcurve.data_path in _TRANSFORM_PATHS]
    if not (original.parent and object_fcurves):
        return
    parent_to_world = (
        original.parent.matrix_world @ original.matrix_parent_inverse
        if original.parent_type == "OBJECT"
        else original.matrix_world @ original.matrix_basis.inverted_safe()
    )
    frames, restore_pose = actions.get_action_frames(clip, proxy), create_pose_restorer(proxy)
    proxy.matrix_basis, matrices = original.matrix_basis, list[Matrix]()
    for frame in frames:
        for fcurve in object_fcurves:
            if not fcurve.mute:
                getattr(proxy, fcurve.data_path)[fcurve.array_index] = fcurve.evaluate(frame)
        matrices.append(parent_to_world @ proxy.matrix_basis)
    restore_pose()
    for fcurve in object_fcurves:
        fcurves.remove(fcurve)
    locations, quaternions, scales = zip(*(matrix.decompose() for matrix in matrices), strict=True)
    rotation = encode_rotation(proxy, np.array([item.to_matrix() for item in quaternions]))
    for path, values in (
        ("location", np.array(locations)),
        (rotation.name, rotation.values),
        ("scale", np.array(scales)),
    ):
        for index, column in enumerate(values.T):
            append_keyframes(fcurves.new(path, index=index), np.array(frames), column)


def connect_deform_bones(
    context: bpy.types.Context, proxy: bpy.types.Object, cleanup_stack: ExitStack
) -> None:
    """Reparent the deform bones of a Rigify `proxy` into one tree, in a copy of its data.

    A reparented bone first copies the transform of a new helper bone on its former parent.
    """
    armature = read_armature(proxy)
    if not is_rigify(armature):
        return
    original_data, data = proxy.data, proxy.data.copy()
    cleanup_stack.callback(bpy.data.armatures.remove, data)
    proxy.data, data.use_mirror_x = data, False
    cleanup_stack.callback(setattr, proxy, "data", original_data)
    helper_name_by_name = {}
    with _enter_edit_mode(context, proxy):
        for index, parent_index in find_deform_parents(armature).items():
            bone = data.edit_bones[armature.bones[index].name]
            parent = (
                data.edit_bones[armature.bones[parent_index].name] if parent_index >= 0 else None
            )
            if parent:
                parent.use_deform = True  # the root control, which carries the root motion
            if bone.parent == parent:
                continue
            helper = data.edit_bones.new("MCH-export")
            for name in ("head", "tail", "roll", "parent", "use_inherit_rotation", "inherit_scale"):
                setattr(helper, name, getattr(bone, name))
            helper.use_deform = bone.use_connect = False
            bone.parent, bone.use_inherit_rotation, bone.inherit_scale = parent, True, "FULL"
            helper_name_by_name[bone.name] = helper.name
    for name, helper_name in helper_name_by_name.items():
        constraints = proxy.pose.bones[name].constraints
        constraint = constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = proxy, helper_name
        constraints.move(len(constraints) - 1, 0)


@contextmanager
def _enter_edit_mode(context: bpy.types.Context, armature: bpy.types.Object) -> Iterator[None]:
    """Edit `armature` alone, then restore the selection. The mode is Object Mode afterwards."""
    if context.object and context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    context.view_layer.update()
    objects = context.view_layer.objects
    with ExitStack() as restore_stack:
        restore_stack.callback(setattr, objects, "active", objects.active)
        for selected_object in list(objects.selected):
            selected_object.select_set(False)
            restore_stack.callback(selected_object.select_set, True)
        objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        restore_stack.callback(bpy.ops.object.mode_set, mode="OBJECT")
        yield
