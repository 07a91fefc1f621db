"""Reading and writing Biovision Hierarchy (BVH) files."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from motiondoor.arrays import Array
from motiondoor.atomic_write import read_text
from motiondoor.errors import FormatError
from motiondoor.formats.limits import FPS_RANGE, MAX_COORDINATE, check_size
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON
from motiondoor.motion.fingers import SKELETON_WITH_FINGERS
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import from_rotation_vectors, to_euler
from motiondoor.motion.skeleton import Skeleton, Take

CENTIMETERS_PER_METER = 100
_TIMING_PATTERN = re.compile(
    r"\bMOTION\s+Frames\s*:\s*(\d+)\s+Frame\s*Time\s*:\s*(\S+)", re.IGNORECASE
)
_CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation", "scale") for axis in "xyz"]
_MAX_HIERARCHY_LENGTH = 10_000_000  # characters
_ROTATION_ORDERS = ("ZXY", "YZX", "XZY", "ZYX", "YXZ", "XYZ")  # the most common one first
_SMOOTH_STEP_DEGREES = 30.0  # per frame


def read_bvh(path: Path) -> list[Take]:
    """Return the file's single take, in the file's units and axes."""
    text = read_text(path, errors="replace")
    timing_match = _TIMING_PATTERN.search(text, endpos=_MAX_HIERARCHY_LENGTH)
    if timing_match is None:
        raise FormatError("it has no MOTION section with Frames and Frame Time")
    skeleton, channels = _parse_hierarchy(text[: timing_match.start()])
    frame_count, frame_time = int(timing_match[1]), float(timing_match[2])
    fps = 1 / frame_time if frame_time > 0 else 0.0
    # Frame Time is printed to a few digits: 0.0333 means 30 fps, but 0.033367 is 29.97.
    decimal_count = len(timing_match[2].partition(".")[2])
    if 1 <= fps <= FPS_RANGE[1] and round(1 / round(fps), decimal_count) == frame_time:
        fps = round(fps)
    check_size(max(frame_count, 1), len(skeleton.names), fps)
    channel_values = _parse_frames(
        text[timing_match.end() :], frame_count, len(channels), len(skeleton.names), fps
    )
    frame_count = len(channel_values)
    if not (np.abs(channel_values) < MAX_COORDINATE).all():
        raise FormatError(f"a channel value is not finite, or not below {MAX_COORDINATE:g}")
    local_rotations = np.tile(np.eye(3), (frame_count, len(skeleton.names), 1, 1))
    offsets = np.tile(skeleton.offsets, (frame_count, 1, 1))
    for (joint, channel), column in zip(channels, channel_values.T, strict=True):
        if channel < 3:
            offsets[:, joint, channel] = column
        elif channel < 6:  # scale channels are ignored, as in Blender
            local_rotations[:, joint] = local_rotations[:, joint] @ from_rotation_vectors(
                np.radians(column)[:, None] * np.eye(3)[channel - 3]
            )
    world_rotations = skeleton.to_world(local_rotations)
    return [
        Take(
            "",
            skeleton,
            world_rotations,
            skeleton.compute_positions(world_rotations, offsets),
            float(fps),
        )
    ]


def _parse_frames(
    text: str, declared_frame_count: int, channel_count: int, joint_count: int, fps: float
) -> Array:
    """Return (frames, channels) values. Complete lines override a wrong `Frames:` count.

    A file that is more than one frame short of `declared_frame_count` is rejected as truncated.
    """
    frame_count = declared_frame_count
    tokens = text.split(maxsplit=frame_count * channel_count)
    if len(tokens) != frame_count * channel_count:
        actual_count_text = (
            "more" if len(tokens) > frame_count * channel_count else str(len(tokens))
        )
        frame_count = sum(1 for _ in re.finditer(r"\S.*", text))
        check_size(max(frame_count, 1), joint_count, fps)
        tokens = text.split(maxsplit=frame_count * channel_count)
        if len(tokens) != frame_count * channel_count or frame_count < declared_frame_count - 1:
            raise FormatError(
                f"it declares {declared_frame_count} frames of {channel_count} values, "
                f"but has {actual_count_text} values"
            )
    check_size(frame_count, joint_count, fps)
    return np.array(tokens, dtype=float).reshape(frame_count, channel_count)


def _parse_hierarchy(text: str) -> tuple[Skeleton, list[tuple[int, int]]]:
    """Return the skeleton, and each column's (joint index, index into `_CHANNELS`)."""
    joint_names: list[str] = []
    parent_indices: list[int] = []
    rest_positions: list[Array] = []
    end_site_positions: dict[int, Array] = {}
    channels: list[tuple[int, int]] = []
    joint_stack: list[int] = []
    is_in_end_site = False
    tokens = iter(re.sub(r"([{}])", r" \1 ", text).split())
    try:
        for token in tokens:
            keyword = token.upper()
            if keyword in ("ROOT", "JOINT"):
                joint_names.append(" ".join(iter(tokens.__next__, "{")))
                parent_indices.append(joint_stack[-1] if joint_stack else -1)
                rest_positions.append(
                    rest_positions[parent_indices[-1]].copy() if joint_stack else np.zeros(3)
                )
                joint_stack.append(len(joint_names) - 1)
                check_size(1, len(joint_names), 30)
            elif keyword in ("END", "ENDSITE", "END_SITE"):
                is_in_end_site = True
            elif keyword == "OFFSET":
                offset = np.array([float(next(tokens)) for _ in range(3)])
                if is_in_end_site:
                    end_site_positions[joint_stack[-1]] = offset
                else:
                    rest_positions[joint_stack[-1]] += offset
            elif keyword == "CHANNELS":
                channel_names = [next(tokens).lower() for _ in range(int(next(tokens)))]
                channels += [(joint_stack[-1], _CHANNELS.index(name)) for name in channel_names]
            elif keyword == "}":
                if not is_in_end_site:
                    joint_stack.pop()
                is_in_end_site = False
    except (StopIteration, IndexError, ValueError) as error:
        reason = str(error)[:100] or "unexpected end"
        raise FormatError(
            f"the hierarchy is malformed after {len(joint_names)} joints: {reason}"
        ) from error
    if (
        joint_stack
        or not channels
        or not np.abs([*rest_positions, *end_site_positions.values()]).max() < MAX_COORDINATE
    ):
        raise FormatError("the hierarchy has an unclosed joint, no channels or an invalid OFFSET")
    return Skeleton(
        tuple(joint_names), tuple(parent_indices), np.array(rest_positions), end_site_positions
    ), channels


def write_bvh(motion: Motion, path: Path) -> None:
    """Write `motion` in centimeters, Y up, with a T-pose as the rest pose.

    The skeleton has finger joints if `motion` has fingers.
    """
    skeleton, rotations = CANONICAL_SKELETON, motion.rotations
    if motion.fingers is not None:
        skeleton, rotations = SKELETON_WITH_FINGERS, motion.compute_rotations_with_fingers()
    rotation_order, angles = _select_rotation_order(skeleton, rotations)
    header = [
        "HIERARCHY",
        *_format_joint_lines(skeleton, 0, rotation_order),
        "MOTION",
        f"Frames: {len(motion)}",
        f"Frame Time: {1 / motion.fps:.8f}",
    ]
    channel_values = np.concatenate([motion.pelvis * CENTIMETERS_PER_METER, angles], axis=1)
    np.savetxt(path, channel_values, fmt="%.4f", header="\n".join(header), comments="")


def _select_rotation_order(skeleton: Skeleton, rotations: Array) -> tuple[str, Array]:
    """Return one rotation order for all joints, and the (frames, joints * 3) angles in degrees.

    Some readers apply the root's order to every joint. The first order with smooth curves is
    selected; if all pass near gimbal lock, the one with the smallest step between frames.
    """
    joints = sorted(range(len(skeleton.names)), key=skeleton.get_ancestors)
    candidates = []
    for order in _ROTATION_ORDERS:
        angles = np.degrees(np.hstack([to_euler(rotations[:, joint], order) for joint in joints]))
        max_step = np.abs(np.diff(angles, axis=0)).max(initial=0)
        if max_step <= _SMOOTH_STEP_DEGREES:
            return order, angles
        candidates.append((max_step, order, angles))
    return min(candidates)[1:]


def _format_joint_lines(skeleton: Skeleton, joint: int, rotation_order: str) -> Iterator[str]:
    def format_offset(offset_meters: Array) -> str:
        return "\tOFFSET " + " ".join(
            f"{value + 0:.4f}" for value in offset_meters * CENTIMETERS_PER_METER
        )

    rotation_channels = " ".join(f"{axis}rotation" for axis in rotation_order)
    yield f"{'JOINT' if joint else 'ROOT'} {skeleton.names[joint]}"
    yield "{"
    # Readers differ on whether the root's offset is added to its position, so it is zero.
    yield format_offset(skeleton.offsets[joint] if joint else np.zeros(3))
    yield (
        f"\tCHANNELS 3 {rotation_channels}"
        if joint
        else f"\tCHANNELS 6 Xposition Yposition Zposition {rotation_channels}"
    )
    for child in skeleton.get_children(joint):
        yield from (f"\t{line}" for line in _format_joint_lines(skeleton, child, rotation_order))
    if joint in skeleton.tips:
        yield from ("\tEnd Site", "\t{", "\t" + format_offset(skeleton.tips[joint]), "\t}")
    yield "}"
