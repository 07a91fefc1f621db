# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing baked channels into an action, in each bone's rotation mode."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from motiondoor.arrays import Array, normalize_vectors
from motiondoor.motion.canonical_skeleton import LEG_LENGTH
from motiondoor.motion.keyframe_reduction import select_keyframes
from motiondoor.motion.rotations import to_euler, to_quaternions, unwrap_quaternions
from motiondoor.retarget.baking import BakedAnimation

from . import actions
from .armature_reader import RigHandle
from .fcurves import append_keyframes, splice_keyframes

_CONSTANT_TOLERANCE = 1e-5
_IDENTITY_ROTATION = np.eye(3)[None]


@dataclass(frozen=True)
class _Channel:
    owner: Any  # a pose bone, or the object
    name: str
    values: Array  # (frames or 1, components)
    units_per_radian: float  # tolerance of `values` per radian of allowed error


def write_action(
    action: bpy.types.Action,
    rig_handle: RigHandle,
    baked_animation: BakedAnimation,
    frames: range,
    keep_later: bool = False,
    data_paths: set[str] | None = None,
) -> None:
    """Key `baked_animation` over `frames`, preserving earlier keyframes, and later ones with
    `keep_later`.

    With `data_paths`, only those are written, and their F-curves must be empty.
    """
    armature = rig_handle.armature
    action_frames = actions.get_action_frames(action, rig_handle.armature)
    preserved_frames = range(
        action_frames.start, action_frames.stop if keep_later else frames.start
    )
    channelbag = actions.get_channelbag(action, armature)
    animated_paths = actions.get_animated_paths(armature)
    should_splice = data_paths is None and len(channelbag.fcurves) > 0
    has_fcurves, tolerance = len(channelbag.fcurves) > 0, armature.motiondoor.key_error
    end_indices = np.unique([0, len(frames) - 1])
    for channel in _iterate_channels(rig_handle, baked_animation, animated_paths):
        owner, values = channel.owner, channel.values
        data_path = owner.path_from_id(channel.name)
        if data_paths is not None and data_path not in data_paths:
            continue
        group_name = "Object Transforms" if owner == armature else owner.name
        group = channelbag.groups.get(group_name) or channelbag.groups.new(group_name)
        fcurves = [
            channelbag.fcurves.find(data_path, index=index) if has_fcurves else None
            for index in range(values.shape[1])
        ]
        if should_splice:
            values = _make_rotations_continuous(
                channel,
                [
                    fcurve.evaluate(frames[0] - 1) if fcurve else value
                    for fcurve, value in zip(fcurves, getattr(owner, channel.name), strict=True)
                ],
            )
        key_indices = np.arange(len(frames))
        if np.ptp(values, axis=0).max() < _CONSTANT_TOLERANCE * channel.units_per_radian:
            key_indices, values = (
                end_indices,
                np.broadcast_to(values[:1], (len(frames), values.shape[1])),
            )
        elif tolerance:
            key_indices = select_keyframes(values, tolerance * channel.units_per_radian)
        for index, fcurve in enumerate(fcurves):
            if fcurve is None:
                fcurve = channelbag.fcurves.new(data_path, index=index)
                fcurve.group = group
                if should_splice:
                    current_value = getattr(owner, channel.name)[index]
                    append_keyframes(fcurve, np.array(frames[:1]), np.array([current_value]))
            if should_splice:
                splice_keyframes(
                    fcurve, frames[0] + key_indices, values[key_indices, index], preserved_frames
                )
            else:
                append_keyframes(fcurve, frames[0] + key_indices, values[key_indices, index])
    if data_paths is not None:
        for fcurve in list(channelbag.fcurves):
            if fcurve.data_path in data_paths and not fcurve.keyframe_points:
                channelbag.fcurves.remove(fcurve)


def _iterate_channels(
    rig_handle: RigHandle, baked_animation: BakedAnimation, animated_paths: set[str]
) -> Iterator[_Channel]:
    armature, rig = rig_handle.armature, rig_handle.rig
    leg_length = LEG_LENGTH * rig.humanoid.units_per_meter
    for bone_index in sorted(baked_animation.channels.keys() | baked_animation.rest_bones):
        bone = armature.pose.bones[rig.armature.bones[bone_index].name]
        rotation, location = baked_animation.channels.get(
            bone_index, (_IDENTITY_ROTATION, np.zeros((1, 3)))
        )
        if bone_index not in baked_animation.channels and not _is_posed(bone, animated_paths):
            continue
        if not rig.armature.bones[bone_index].connected and (
            np.abs(location).max() > 1e-4 * leg_length
            or bone_index == rig.root  # another take may have displaced it
            or bone.location.length
            or bone.path_from_id("location") in animated_paths
        ):
            # The root's scale applies to its children, but not to its location.
            yield _Channel(
                bone,
                "location",
                location * (bone.scale.x if bone_index == rig.root else 1),
                leg_length,
            )
        yield encode_rotation(bone, rotation)
        if bone_index in baked_animation.scales:
            yield _Channel(
                bone, "scale", np.outer(baked_animation.scales[bone_index], np.ones(3)), 1
            )
        elif bone.path_from_id("scale") in animated_paths and bone_index != rig.root:
            yield _Channel(bone, "scale", np.ones((1, 3)), 1)
    if baked_animation.root_track:
        object_location, object_rotation, scale = rig_handle.matrix_basis.decompose()
        object_rotation = np.array(object_rotation.to_matrix())
        yield _Channel(
            armature,
            "location",
            np.array(object_location)
            + (baked_animation.root_track.position * scale) @ object_rotation.T,
            leg_length * abs(scale.x),
        )
        scale_signs = np.sign(scale)
        yield encode_rotation(
            armature,
            object_rotation
            @ (baked_animation.root_track.rotation * np.outer(scale_signs, scale_signs)),
        )


def _is_posed(bone: bpy.types.PoseBone, animated_paths: set[str]) -> bool:
    is_rotated = bone.matrix_basis.to_quaternion().angle > _CONSTANT_TOLERANCE
    property_names = (
        "location",
        "rotation_quaternion",
        "rotation_euler",
        "rotation_axis_angle",
        "scale",
    )
    return bool(
        is_rotated
        or bone.location.length
        or any(bone.path_from_id(name) in animated_paths for name in property_names)
    )


def encode_rotation(owner: Any, matrices: Array) -> _Channel:
    """Convert (frames, 3, 3) local rotation `matrices` to the rotation mode of `owner`."""
    quaternions, rotation_mode = unwrap_quaternions(to_quaternions(matrices)), owner.rotation_mode
    if rotation_mode == "QUATERNION":
        return _Channel(owner, "rotation_quaternion", quaternions[:, [3, 0, 1, 2]], 0.5)
    if rotation_mode == "AXIS_ANGLE":
        angles = 2 * np.arccos(np.clip(quaternions[:, 3:], -1, 1))
        axes = normalize_vectors(quaternions[:, :3] + (0, 1e-8, 0))
        return _Channel(owner, "rotation_axis_angle", np.hstack([angles, axes]), 0.4)
    angles = to_euler(quaternions, rotation_mode.lower())
    return _Channel(
        owner, "rotation_euler", angles[:, [rotation_mode.index(axis) for axis in "XYZ"]], 0.57
    )


def _make_rotations_continuous(channel: _Channel, previous_values: list[float]) -> Array:
    """Return the equivalent (frames, components) values nearest to `previous_values`."""
    values = channel.values
    if channel.name == "rotation_quaternion":
        return values if values[0] @ previous_values >= 0 else -values
    if channel.name != "rotation_euler":
        return values
    middle_axis = "XYZ".index(channel.owner.rotation_mode[1])
    candidates = [values, np.where(np.arange(3) == middle_axis, -values, values) + np.pi]
    candidates = [
        angles + 2 * np.pi * np.round((previous_values - angles[0]) / (2 * np.pi))
        for angles in candidates
    ]
    return min(candidates, key=lambda angles: np.abs(angles[0] - previous_values).sum())
