"""Preview rendering: single frames and contact sheets.

The character's left side is orange and its right side blue. Floor tiles are 0.5 m wide.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from motiondoor.arrays import Array, X, Z
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, TRUNK_JOINTS, Joint
from motiondoor.motion.mannequin import SEGMENTS
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import build_yaw_rotation, from_rotation_vectors, rotate_vectors

_CAMERA_ROTATION = from_rotation_vectors(np.radians(12) * X) @ build_yaw_rotation(np.radians(50))
_VIEW_HEIGHT_METERS = 2.5
_TILE_SIZE = 0.5
_OVERSAMPLING_FACTOR = 2
_BACKGROUND_COLOR, _GRID_COLOR = "#f6f6f4", "#cfcfcc"
_SHADOW_COLOR, _TEXT_COLOR = "#d9d9d6", "#22252a"
_LEFT_COLOR, _RIGHT_COLOR, _CENTER_COLOR = "#e8802a", "#3577c9", "#8b9099"


def draw_frames(motion: Motion, frames: Sequence[int], size: tuple[int, int]) -> list[Image.Image]:
    """Render `frames` at `size`, (width, height) in pixels, with a camera that tracks the root."""
    camera_targets = smooth_signal(motion.pelvis, 0.15 * motion.fps) * (X + Z)
    return [_draw_frame(motion, frame, camera_targets[frame], size) for frame in frames]


def draw_contact_sheet(rows: Sequence[tuple[str, Motion]], column_count: int = 12) -> Image.Image:
    """Render a row of evenly spaced frames for each (label, motion) pair."""
    width, height = 130, 170
    contact_sheet = Image.new("RGB", (width * column_count, height * len(rows)))
    canvas, font = ImageDraw.Draw(contact_sheet), ImageFont.load_default(14)
    for row, (label, motion) in enumerate(rows):
        frames = np.linspace(0, len(motion) - 1, column_count).round().astype(int).tolist()
        for column, image in enumerate(draw_frames(motion, frames, (width, height))):
            contact_sheet.paste(image, (column * width, row * height))
        canvas.text((4, row * height + 2), f"{label}  ({motion.seconds:.1f} s)", _TEXT_COLOR, font)
    return contact_sheet


def _get_segment_color(joint: int, radius: float) -> str:
    if joint == Joint.HEAD and radius < 0.05:  # a facial feature
        return _TEXT_COLOR
    if joint in TRUNK_JOINTS:
        return _CENTER_COLOR
    return _LEFT_COLOR if CANONICAL_SKELETON.rest[joint, 0] > 0 else _RIGHT_COLOR


def _draw_frame(
    motion: Motion, frame: int, camera_target: Array, size: tuple[int, int]
) -> Image.Image:
    width, height = (extent * _OVERSAMPLING_FACTOR for extent in size)
    scale = height / _VIEW_HEIGHT_METERS
    image = Image.new("RGB", (width, height), _BACKGROUND_COLOR)
    canvas = ImageDraw.Draw(image)

    def project_point(point: Array) -> tuple[float, float]:
        x, y, _ = _CAMERA_ROTATION @ (point - camera_target) * scale
        return width / 2 + x, 0.89 * height - y

    def draw_capsule(start: Array, end: Array, radius: float, color: str) -> None:
        canvas.line([project_point(start), project_point(end)], color, round(2 * radius * scale))
        for point in (start, end):
            canvas.circle(project_point(point), radius * scale, color)

    grid_origin = np.round(camera_target / _TILE_SIZE) * _TILE_SIZE
    for offset in np.arange(-3, 4) * _TILE_SIZE:
        for offset_axis, line_axis in ((X, Z), (Z, X)):
            midpoint = grid_origin + offset * offset_axis
            canvas.line(
                [
                    project_point(midpoint - 1.5 * line_axis),
                    project_point(midpoint + 1.5 * line_axis),
                ],
                _GRID_COLOR,
                _OVERSAMPLING_FACTOR,
            )
    positions, rotations = motion.positions[frame], motion.world_rotations[frame]
    capsules = []
    for segment in SEGMENTS:
        joint = segment.joint
        endpoints = positions[joint] + rotate_vectors(
            rotations[joint], np.array([segment.start, segment.end])
        )
        color = _get_segment_color(joint, segment.radius)
        capsules.append((endpoints, segment.radius, color))
        draw_capsule(endpoints[0] * (X + Z), endpoints[1] * (X + Z), 0.03, _SHADOW_COLOR)
    for endpoints, radius, color in sorted(
        capsules, key=lambda capsule_data: _CAMERA_ROTATION[2] @ capsule_data[0].sum(axis=0)
    ):
        draw_capsule(endpoints[0], endpoints[1], radius, color)
    return image.reduce(_OVERSAMPLING_FACTOR)
