# SPDX-License-Identifier: GPL-3.0-or-later
"""Mirroring an action: the body is retargeted, and all other F-curves are mirrored or kept."""

import math
from collections import defaultdict
from itertools import compress
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from motiondoor.arrays import Array
from motiondoor.retarget.baking import BakedAnimation
from motiondoor.retarget.symmetry import (
    BoneMirror,
    find_body_bones,
    find_bone_mirrors,
    swap_side_names,
)

from . import actions
from .armature_reader import RigHandle
from .fcurves import append_keyframes, negate_fcurve, read_keyframes, write_keyframes
from .keyframes import encode_rotation

_ROTATION_PROPERTIES = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")
_MATRIX_TOLERANCE = 1e-3


def find_retargeted_paths(rig_handle: RigHandle, baked_animation: BakedAnimation) -> set[str]:
    """Return the data paths whose values come from `baked_animation` rather than the source
    F-curves.
    """
    rig, pose_bones = rig_handle.rig, rig_handle.armature.pose.bones
    data_paths = {"location", *_ROTATION_PROPERTIES}  # sampling includes the object's motion
    for index in find_body_bones(rig) & (
        baked_animation.channels.keys() | baked_animation.rest_bones
    ):
        property_names = [
            *_ROTATION_PROPERTIES,
            *(["scale"] if index in baked_animation.scales else []),
        ]
        if (
            index in baked_animation.rest_bones
            or index == rig.root
            or np.abs(baked_animation.channels[index].position).max()
            > _MATRIX_TOLERANCE * rig.humanoid.units_per_meter
        ):
            property_names.append("location")
        data_paths.update(
            map(pose_bones[rig.armature.bones[index].name].path_from_id, property_names)
        )
    return data_paths


def mirror_action(
    action: bpy.types.Action, rig_handle: RigHandle, retargeted_paths: set[str]
) -> None:
    """Mirror `action` in place, leaving the F-curves of `retargeted_paths` without keyframes."""
    armature, mirror_by_bone_name = rig_handle.armature, find_bone_mirrors(rig_handle.rig)
    channelbag = actions.get_channelbag(action, armature)
    frames = actions.get_action_frames(action, armature)
    bones_by_path = {bone.path_from_id(): bone for bone in armature.pose.bones}
    fcurves_by_path = defaultdict(list)
    for fcurve in channelbag.fcurves:
        fcurves_by_path[fcurve.data_path].append(fcurve)
    for data_path, fcurves in fcurves_by_path.items():
        bone_path = data_path[: data_path.find('"]') + 2]
        bone, suffix = bones_by_path.get(bone_path), data_path.removeprefix(bone_path)
        if not bone or bone.name not in mirror_by_bone_name:
            if data_path in retargeted_paths:
                _clear_fcurves(fcurves)
            continue
        mirror, property_name = mirror_by_bone_name[bone.name], suffix[1:]
        opposite_bone = armature.pose.bones[mirror.opposite_name]
        if property_name in _ROTATION_PROPERTIES and property_name != _get_rotation_property(bone):
            for fcurve in fcurves:  # they have no effect in this bone's rotation mode
                channelbag.fcurves.remove(fcurve)
            continue
        opposite_name = (
            _get_rotation_property(opposite_bone)
            if property_name in _ROTATION_PROPERTIES
            else property_name
        )
        target_path = opposite_bone.path_from_id() + suffix[:1] + opposite_name
        if not _has_data_path(armature, target_path):
            continue
        if target_path in retargeted_paths:
            _clear_fcurves(fcurves)
        elif property_name in ("location", "scale", *_ROTATION_PROPERTIES):
            fcurves = _mirror_transform(
                channelbag, fcurves, bone, opposite_bone, property_name, mirror, frames
            )
            if target_path not in fcurves_by_path and data_path not in retargeted_paths:
                # Without keys, this bone would stay in its last evaluated pose.
                pose = np.array([tuple(getattr(opposite_bone, opposite_name))])
                pose = _mirror_values(
                    pose,
                    opposite_name,
                    opposite_bone,
                    bone,
                    mirror_by_bone_name[opposite_bone.name],
                )
                constant_fcurves = _write_fcurves(channelbag, [], np.array(frames[:1]), pose)
                _move_fcurves(channelbag, constant_fcurves, data_path, bone.name)
        _move_fcurves(channelbag, fcurves, target_path, opposite_bone.name)
    for marker in action.pose_markers:
        marker.name = swap_side_names(marker.name)


def _get_rotation_property(bone: bpy.types.PoseBone) -> str:
    property_names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return property_names.get(bone.rotation_mode, "rotation_euler")


def _has_data_path(armature: bpy.types.Object, data_path: str) -> bool:
    try:
        armature.path_resolve(data_path)
    except ValueError:
        return False
    return True


def _clear_fcurves(fcurves: list[bpy.types.FCurve]) -> None:
    """Remove keyframes and all modifiers but Cycles, since sampling includes their effect."""
    for fcurve in fcurves:
        fcurve.keyframe_points.clear()
        fcurve.mute = False
        for modifier in list(fcurve.modifiers):
            if modifier.type != "CYCLES":
                fcurve.modifiers.remove(modifier)


def _move_fcurves(
    channelbag: Any, fcurves: list[bpy.types.FCurve], data_path: str, group_name: str
) -> None:
    group = channelbag.groups.get(group_name) or channelbag.groups.new(group_name)
    for fcurve in fcurves:
        fcurve.data_path = data_path
        if fcurve.group != group:
            fcurve.group = group


def _get_component_matrix(property_name: str, mirror: BoneMirror) -> Array:
    """Return the (components, components) matrix that mirrors `property_name`."""
    if property_name == "location":
        return mirror.location_matrix
    if property_name == "scale":
        return mirror.rotation_matrix**2
    if property_name == "rotation_euler":  # exact only if the matrix is diagonal
        return mirror.rotation_matrix
    matrix = np.eye(4)
    matrix[1:, 1:] = mirror.rotation_matrix
    return matrix


def _mirror_values(
    values: Array,
    property_name: str,
    bone: bpy.types.PoseBone,
    opposite_bone: bpy.types.PoseBone,
    mirror: BoneMirror,
) -> Array:
    """Mirror (frames, components) `values` of `bone` into the rotation mode of `opposite_bone`."""
    if property_name not in _ROTATION_PROPERTIES:
        return values @ _get_component_matrix(property_name, mirror).T
    if property_name == "rotation_euler":
        rotations = [Euler(row, bone.rotation_mode) for row in values]
    elif property_name == "rotation_axis_angle":
        rotations = [Quaternion(row[1:], row[0]) for row in values]
    else:
        rotations = [Quaternion(row).normalized() for row in values]
    matrices = np.array([rotation.to_matrix() for rotation in rotations], float)
    rotation_matrix = mirror.rotation_matrix
    return encode_rotation(opposite_bone, rotation_matrix @ matrices @ rotation_matrix.T).values


def _mirror_transform(
    channelbag: Any,
    fcurves: list[bpy.types.FCurve],
    bone: bpy.types.PoseBone,
    opposite_bone: bpy.types.PoseBone,
    property_name: str,
    mirror: BoneMirror,
    frames: range,
) -> list[bpy.types.FCurve]:
    """Mirror `fcurves`, preserving keyframes if possible and resampling otherwise."""
    matrix = _get_component_matrix(property_name, mirror)
    signs = np.diag(matrix)
    is_modified = [
        any(modifier.type != "CYCLES" for modifier in fcurve.modifiers) for fcurve in fcurves
    ]
    is_same_property = (
        property_name not in _ROTATION_PROPERTIES
        or bone.rotation_mode == opposite_bone.rotation_mode
    )
    if is_same_property and np.abs(matrix - np.diag(signs)).max() < _MATRIX_TOLERANCE:
        is_negated = [signs[fcurve.array_index] < 0 for fcurve in fcurves]
        if not np.logical_and(is_modified, is_negated).any():
            for fcurve in compress(fcurves, is_negated):
                negate_fcurve(fcurve)
            return fcurves
    is_linear = (
        property_name != "rotation_euler" and len(fcurves) == len(matrix) and not any(is_modified)
    )
    if is_same_property and is_linear and _multiply_keyframes(fcurves, matrix):
        return fcurves

    key_frames = [key.co.x for fcurve in fcurves for key in fcurve.keyframe_points]
    if any(is_modified) or not key_frames:
        key_frames += [frames[0], frames[-1]]
    sample_frames = np.arange(math.floor(min(key_frames)), math.ceil(max(key_frames)) + 1)
    values = np.tile(tuple(getattr(bone, property_name)), (len(sample_frames), 1))
    for fcurve in fcurves:
        if not fcurve.mute:
            values[:, fcurve.array_index] = [*map(fcurve.evaluate, sample_frames.tolist())]
    _clear_fcurves(fcurves)
    values = _mirror_values(values, property_name, bone, opposite_bone, mirror)
    return _write_fcurves(channelbag, fcurves, sample_frames, values)


def _multiply_keyframes(fcurves: list[bpy.types.FCurve], matrix: Array) -> bool:
    """Apply `matrix` to the keyframes if all components have equal timing; return success."""
    fcurves = sorted(fcurves, key=lambda fcurve: fcurve.array_index)
    component_keys = [read_keyframes(fcurve) for fcurve in fcurves]
    first_keys = component_keys[0]
    if any(fcurve.mute for fcurve in fcurves) or not all(
        np.array_equal(keys["co"][:, 0], first_keys["co"][:, 0])
        and np.array_equal(keys["interpolation"], first_keys["interpolation"])
        for keys in component_keys
    ):
        return False
    for point_name in ("co", "handle_left", "handle_right"):
        rows = matrix @ np.array([keys[point_name][:, 1] for keys in component_keys])
        for keys, row in zip(component_keys, rows, strict=True):
            keys[point_name][:, 1] = row
    for fcurve, keys in zip(fcurves, component_keys, strict=True):
        write_keyframes(fcurve, keys)
    return True


def _write_fcurves(
    channelbag: Any, empty_fcurves: list[bpy.types.FCurve], frames: Array, values: Array
) -> list[bpy.types.FCurve]:
    """Key each column of `values`, reusing `empty_fcurves`. The caller must set the data path."""
    unused_fcurves = {fcurve.array_index: fcurve for fcurve in empty_fcurves}
    # The final data path may still be in use, and `new` refuses duplicates.
    fcurves = [
        unused_fcurves.pop(index, None) or channelbag.fcurves.new("unassigned", index=index)
        for index in range(values.shape[1])
    ]
    for fcurve in unused_fcurves.values():
        channelbag.fcurves.remove(fcurve)
    for fcurve, column in zip(fcurves, values.T, strict=True):
        append_keyframes(fcurve, frames, column)
    return fcurves
