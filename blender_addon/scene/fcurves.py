# SPDX-License-Identifier: GPL-3.0-or-later
"""Bulk reading, writing and splicing of F-curve keyframes."""

import math

import bpy
import numpy as np

from motiondoor.arrays import Array

_LINEAR_INTERPOLATION = 1  # enum value of Keyframe.interpolation
_FREE_HANDLE = 0  # enum value of Keyframe.handle_left_type
_POINT_PROPERTIES = ("co", "handle_left", "handle_right")
_ENUM_PROPERTIES = ("interpolation", "handle_left_type", "handle_right_type", "type", "easing")


def append_keyframes(fcurve: bpy.types.FCurve, frames: Array, values: Array) -> None:
    """Add linear keyframes with (keys,) `frames` and `values` to an empty F-curve."""
    keyframes = fcurve.keyframe_points
    keyframes.add(len(frames))
    keyframes.foreach_set("co", np.column_stack([frames, values]).astype(np.float32).ravel())
    keyframes.foreach_set("interpolation", np.full(len(frames), _LINEAR_INTERPOLATION, np.int32))
    fcurve.update()


def read_keyframes(fcurve: bpy.types.FCurve) -> dict[str, Array]:
    """Return arrays by keyframe property: (keys, 2) for points, and (keys,) for enums."""
    keyframe_count = len(fcurve.keyframe_points)
    keyframes: dict[str, Array] = {
        name: np.empty((keyframe_count, 2), np.float32) for name in _POINT_PROPERTIES
    }
    keyframes |= {name: np.empty(keyframe_count, np.int32) for name in _ENUM_PROPERTIES}
    for name, values in keyframes.items():
        fcurve.keyframe_points.foreach_get(name, values.reshape(-1))
    return keyframes


def write_keyframes(fcurve: bpy.types.FCurve, keyframes: dict[str, Array]) -> None:
    """Replace all keyframes by `keyframes`, in the format of `read_keyframes`."""
    fcurve.keyframe_points.clear()
    fcurve.keyframe_points.add(len(keyframes["co"]))
    for name, values in keyframes.items():
        fcurve.keyframe_points.foreach_set(name, values.reshape(-1))
    fcurve.update()


def splice_keyframes(
    fcurve: bpy.types.FCurve, frames: Array, values: Array, preserved_frames: range
) -> None:
    """Replace the keyframes from `frames[0]` to `frames[-1]` by (keys,) `values`.

    Other frames in `preserved_frames` keep their values. Later keyframes are removed.
    """
    old_keyframes = read_keyframes(fcurve)
    key_frames, first_frame, last_frame = old_keyframes["co"][:, 0], int(frames[0]), int(frames[-1])
    is_before = key_frames <= first_frame - 1
    is_after = (key_frames >= last_frame + 1) & (last_frame + 1 in preserved_frames)
    # A Bezier segment that loses a keyframe is resampled on every frame to preserve its values.
    leading_frames = range(
        math.floor(key_frames[is_before].max()) + 1 if is_before.any() else first_frame - 1,
        first_frame,
    )
    trailing_frames = range(
        last_frame + 1, math.ceil(key_frames[is_after].min()) if is_after.any() else last_frame + 2
    )
    boundary_points = [
        [(frame, fcurve.evaluate(frame)) for frame in frame_range if frame in preserved_frames]
        for frame_range in (leading_frames, trailing_frames)
    ]
    points = np.array(
        [*boundary_points[0], *zip(frames, values, strict=True), *boundary_points[1]], np.float32
    )
    new_keyframes: dict[str, Array] = dict.fromkeys(_POINT_PROPERTIES, points)
    new_keyframes |= {
        name: np.full(len(points), _LINEAR_INTERPOLATION * (name == "interpolation"), np.int32)
        for name in _ENUM_PROPERTIES
    }
    boundary_indices = [*np.flatnonzero(is_before)[-1:], *np.flatnonzero(is_after)[:1]]
    old_keyframes["handle_left_type"][boundary_indices] = old_keyframes["handle_right_type"][
        boundary_indices
    ] = _FREE_HANDLE
    write_keyframes(
        fcurve,
        {
            name: np.concatenate([array[is_before], new_keyframes[name], array[is_after]])
            for name, array in old_keyframes.items()
        },
    )


def retime_keyframes(fcurve: bpy.types.FCurve, scale: float, offset: float) -> None:
    """Map each keyframe's frame to `frame * scale + offset`."""
    _transform_keyframes(fcurve, (scale, 1), (offset, 0))


def negate_fcurve(fcurve: bpy.types.FCurve) -> None:
    _transform_keyframes(fcurve, (1, -1), (0, 0))


def _transform_keyframes(
    fcurve: bpy.types.FCurve, scale: tuple[float, float], offset: tuple[float, float]
) -> None:
    """Apply `scale` and `offset`, each (frame, value), to the keyframes and their handles."""
    points = np.empty((len(fcurve.keyframe_points), 2), np.float32)
    for name in _POINT_PROPERTIES:
        fcurve.keyframe_points.foreach_get(name, points.reshape(-1))
        fcurve.keyframe_points.foreach_set(name, (points * scale + offset).astype("f").ravel())
    fcurve.update()
