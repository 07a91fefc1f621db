# SPDX-License-Identifier: GPL-3.0-or-later
"""Actions across Blender's versions: they have slots from 4.4, and only slots from 5.0."""

from contextlib import ExitStack
from typing import Any

import bpy

from motiondoor.errors import MotionDoorError

HAS_SLOTS = bpy.app.version >= (4, 4)


def get_active_action(armature: bpy.types.Object) -> bpy.types.Action | None:
    return armature.animation_data.action if armature.animation_data else None


def require_active_action(armature: bpy.types.Object) -> bpy.types.Action:
    """Return the active action, or raise MotionDoorError if there is none."""
    action = get_active_action(armature)
    if action is None:
        raise MotionDoorError(f'The rig "{armature.name}" has no action.')
    return action


def verify_active_action(armature: bpy.types.Object, action_uid: int) -> None:
    """Raise MotionDoorError unless the active action's `session_uid` is `action_uid`."""
    if getattr(get_active_action(armature), "session_uid", None) != action_uid:
        raise MotionDoorError("The rig's action changed during the operation; try again.")


def has_strips(armature: bpy.types.Object) -> bool:
    animation_data = armature.animation_data
    return bool(animation_data) and any(track.strips for track in animation_data.nla_tracks)


def get_fcurves(action: bpy.types.Action, slot: Any = None) -> list[bpy.types.FCurve]:
    """Return the F-curves of `slot`, or of all slots, without modifying `action`."""
    if not HAS_SLOTS:
        return list(action.fcurves)
    return [
        fcurve
        for layer in action.layers
        for strip in layer.strips
        for channelbag in strip.channelbags
        if slot is None or channelbag.slot_handle == slot.handle
        for fcurve in channelbag.fcurves
    ]


def get_animated_paths(armature: bpy.types.Object) -> set[str]:
    """Return the data paths keyed by the rig's active action and its NLA strips."""
    animation_data = armature.animation_data
    if not animation_data:
        return set()
    action_sources = [
        animation_data,
        *(strip for track in animation_data.nla_tracks for strip in track.strips),
    ]
    return {
        fcurve.data_path
        for source in action_sources
        if source.action
        for fcurve in get_fcurves(source.action, getattr(source, "action_slot", None))
    }


def get_action_slot(action: bpy.types.Action, armature: bpy.types.Object) -> Any:
    """Return the rig's active or last used slot, or else the best match, or a new slot."""
    animation_data = armature.animation_data
    active_slot = animation_data.action_slot if animation_data else None
    if active_slot and animation_data.action == action:
        return active_slot

    def rank_slot(slot: Any) -> tuple[bool, ...]:
        data_paths = (fcurve.data_path for fcurve in get_fcurves(action, slot))
        return (
            slot.identifier == action.motiondoor.slot,
            any(data_path.startswith("pose.bones") for data_path in data_paths),
            slot.name_display == armature.name,
            active_slot is not None and slot.identifier == active_slot.identifier,
        )

    slots = [slot for slot in action.slots if slot.target_id_type in ("OBJECT", "UNSPECIFIED")]
    return max(slots, key=rank_slot) if slots else action.slots.new("OBJECT", armature.name)


def get_channelbag(action: bpy.types.Action, armature: bpy.types.Object) -> Any:
    """Return the container of the rig's `fcurves` and `groups`, creating it if necessary."""
    if not HAS_SLOTS:
        return action
    layer = next(iter(action.layers), None) or action.layers.new("Layer")
    strip = next(iter(layer.strips), None) or layer.strips.new(type="KEYFRAME")
    return strip.channelbag(get_action_slot(action, armature), ensure=True)


def copy_rig_action(action: bpy.types.Action, armature: bpy.types.Object) -> bpy.types.Action:
    """Return a copy with only the rig's slot. Other objects keep using the original."""
    if action == get_active_action(armature):
        store_playback_settings(armature)
    action_copy = action.copy()
    if HAS_SLOTS:
        slot_handle = get_action_slot(action, armature).handle
        for slot in [slot for slot in action_copy.slots if slot.handle != slot_handle]:
            action_copy.slots.remove(slot)
    return action_copy


def store_playback_settings(armature: bpy.types.Object) -> None:
    """Copy the object's slot and blend settings to the action, for `assign_action` to restore."""
    animation_data = armature.animation_data
    if not animation_data or not animation_data.action or animation_data.action.library:
        return
    record = animation_data.action.motiondoor
    record.blend_type = animation_data.action_blend_type
    record.influence = animation_data.action_influence
    if HAS_SLOTS and animation_data.action_slot:
        record.slot = animation_data.action_slot.identifier


def assign_action(armature: bpy.types.Object, action: bpy.types.Action) -> None:
    """Assign `action` with its slot and blend settings. The previous action gets a fake user."""
    store_playback_settings(armature)
    slot = get_action_slot(action, armature) if HAS_SLOTS else None
    animation_data = armature.animation_data or armature.animation_data_create()
    if animation_data.action and not animation_data.action.library:
        animation_data.action.use_fake_user = True  # or Blender drops it when the file is saved
    animation_data.action = action
    if slot:
        animation_data.action_slot = slot
    animation_data.action_blend_type = action.motiondoor.blend_type
    animation_data.action_influence = action.motiondoor.influence


def unhide_action(armature: bpy.types.Object) -> ExitStack:
    """Turn off Rest Position and NLA solo, which hide the active action.

    Closing the returned stack turns them on again.
    """
    restore_stack = ExitStack()
    if armature.data.pose_position == "REST":
        armature.data.pose_position = "POSE"
        restore_stack.callback(setattr, armature.data, "pose_position", "REST")
    for track in armature.animation_data.nla_tracks if get_active_action(armature) else ():
        if track.is_solo:
            track.is_solo = False
            armature.update_tag(refresh={"TIME"})
            restore_stack.callback(setattr, track, "is_solo", True)
    return restore_stack


def get_frame_range(action: bpy.types.Action, armature: bpy.types.Object) -> tuple[float, float]:
    """Return the frame range of the rig's slot, whereas `Action.frame_range` spans all slots."""
    if HAS_SLOTS and len(action.slots) > 1 and not action.use_frame_range:
        fcurves = get_fcurves(action, get_action_slot(action, armature))
        if frame_ranges := [fcurve.range() for fcurve in fcurves if fcurve.keyframe_points]:
            return min(start for start, _ in frame_ranges), max(end for _, end in frame_ranges)
    return action.frame_range[0], action.frame_range[1]


def get_action_frames(action: bpy.types.Action, armature: bpy.types.Object) -> range:
    first_frame, last_frame = map(round, get_frame_range(action, armature))
    return range(first_frame, last_frame + 1)
