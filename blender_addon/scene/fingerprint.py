# SPDX-License-Identifier: GPL-3.0-or-later
"""A hash of an action's editable data, to detect edited takes."""

import hashlib
from array import array
from typing import Any

import bpy

from . import actions

# Each keyframe property's `array` type code and component count.
_KEYFRAME_PROPERTIES = {
    **dict.fromkeys(("co", "handle_left", "handle_right"), ("f", 2)),
    **dict.fromkeys(("amplitude", "back", "period"), ("f", 1)),
    **dict.fromkeys(
        ("interpolation", "easing", "type", "handle_left_type", "handle_right_type"), ("i", 1)
    ),
}
_FCURVE_PROPERTIES = ("data_path", "array_index", "extrapolation", "mute", "lock", "auto_smoothing")
_INTERFACE_PROPERTIES = ("rna_type", "active", "is_valid", "show_expanded")


def compute_fingerprint(action: bpy.types.Action) -> str:
    """Return the SHA-256 of `action`, excluding selection and other interface state."""
    digest = hashlib.sha256()
    settings: list[Any] = [
        action.name,
        (action.use_cyclic, action.use_frame_range, *action.frame_range),
        (action.motiondoor.blend_type, action.motiondoor.influence),
        [(marker.name, marker.frame) for marker in action.pose_markers],
        [
            (key, _convert_id_property(value))
            for key, value in action.items()
            if key != "motiondoor"
        ],
    ]
    for fcurve in actions.get_fcurves(action):
        group, keyframes = fcurve.group, fcurve.keyframe_points
        settings += [getattr(fcurve, name) for name in _FCURVE_PROPERTIES]
        settings += [group and (group.name, group.mute, group.lock), len(fcurve.sampled_points)]
        settings += map(_read_struct, fcurve.modifiers)
        for name, (type_code, component_count) in _KEYFRAME_PROPERTIES.items():
            values = array(type_code, [0]) * (component_count * len(keyframes))
            keyframes.foreach_get(name, values)
            digest.update(values)
    digest.update(repr(settings).encode())
    return digest.hexdigest()


def _read_struct(struct: bpy.types.bpy_struct) -> list[Any]:
    values = []
    for rna_property in struct.bl_rna.properties:
        if rna_property.identifier not in _INTERFACE_PROPERTIES:
            value = getattr(struct, rna_property.identifier)
            if rna_property.type == "COLLECTION":
                value = [_read_struct(item) for item in value]
            values.append(tuple(value) if getattr(rna_property, "is_array", False) else value)
    return values


def _convert_id_property(value: Any) -> Any:
    """Convert a custom property's group or array, whose repr omits its values."""
    for method_name in ("to_dict", "to_list"):
        if hasattr(value, method_name):
            return getattr(value, method_name)()
    return value
