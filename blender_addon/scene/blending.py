# SPDX-License-Identifier: GPL-3.0-or-later
"""Converting an action that is blended over the NLA into one that plays in Replace mode."""

import bpy
import numpy as np

from . import actions
from .fcurves import append_keyframes
from .frame_evaluation import create_isolated_evaluator


def copy_flattened_action(scene: bpy.types.Scene, armature: bpy.types.Object) -> bpy.types.Action:
    """Return a copy of the active action with the same poses in Replace mode at influence 1.

    New keyframes are absolute poses, so they cannot be mixed with additive or partial ones.
    """
    animation_data = armature.animation_data
    is_blended = (
        animation_data.action_blend_type != "REPLACE" or animation_data.action_influence < 1
    )
    action_copy = actions.copy_rig_action(animation_data.action, armature)
    action_copy.motiondoor.blend_type, action_copy.motiondoor.influence = "REPLACE", 1
    if is_blended and animation_data.use_nla and actions.has_strips(armature):
        _bake_evaluated_values(scene, action_copy, armature)
    return action_copy


def _bake_evaluated_values(
    scene: bpy.types.Scene, action_copy: bpy.types.Action, armature: bpy.types.Object
) -> None:
    fcurves = [
        fcurve for fcurve in actions.get_fcurves(action_copy) if fcurve.is_valid and not fcurve.mute
    ]
    frame_bounds = [*action_copy.frame_range]
    for track in armature.animation_data.nla_tracks:
        for strip in () if track.mute else track.strips:
            frame_bounds += [strip.frame_start, strip.frame_end]
    frames = np.arange(round(min(frame_bounds)), round(max(frame_bounds)) + 1)
    with (
        actions.unhide_action(armature),
        create_isolated_evaluator(scene, armature) as evaluate_frame,
    ):
        rows = [
            [_read_value(evaluated_object, fcurve) for fcurve in fcurves]
            for evaluated_object in map(evaluate_frame, frames.tolist())
        ]
    for fcurve, values in zip(fcurves, np.array(rows).T, strict=True):
        if np.isfinite(values).all():
            fcurve.keyframe_points.clear()
            for modifier in list(fcurve.modifiers):
                fcurve.modifiers.remove(modifier)
            append_keyframes(fcurve, frames, values)


def _read_value(evaluated_object: bpy.types.Object, fcurve: bpy.types.FCurve) -> float:
    """Return the evaluated value of the F-curve's property, or NaN if it is not numeric."""
    try:
        value = evaluated_object.path_resolve(fcurve.data_path)
        return float(value[fcurve.array_index] if hasattr(value, "__len__") else value)
    except (ValueError, TypeError, IndexError):
        return np.nan
