"""The paper's pose descriptors: angles, root orientation and position, and joint pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.describe.pose_batch import PoseBatch, compute_slope_degrees
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, LEGS, SIDES, Joint
from motiondoor.motion.rotations import build_yaw_rotation, rotate_vectors


@dataclass(frozen=True)
class Descriptor:
    """A scalar pose signal, and the text that describes its changes."""

    subject: str
    rising_text: str  # the verb for a run that increases it
    falling_text: str
    compute_signal: Callable[[PoseBatch], Array]  # (clips, frames), in meters or degrees


# The canonical skeleton has no hand or torso joint, so the wrists and SPINE2 are used.
_LANDMARKS = {joint.name.lower().replace("_", " "): joint for joint in Joint} | {
    "left hand": Joint.LEFT_WRIST,
    "right hand": Joint.RIGHT_WRIST,
    "torso": Joint.SPINE2,
}
_SIDED_PAIRS = (
    "{0} ankle/neck",
    "{0} hip/{0} knee",
    "{0} hand/{0} shoulder",
    "{0} foot/{0} hip",
    "{0} wrist/neck",
    "{0} hand/{0} hip",
    "{0} hand/torso",
    "{0} foot/torso",
)
LANDMARK_PAIRS = (
    *(f"left {name}/right {name}" for name in ("shoulder", "elbow", "hand", "knee", "foot")),
    "neck/pelvis",
    *(pair.format(side) for pair in _SIDED_PAIRS for side in SIDES),
)
_AXIS_WORDS = {"x": ("right", "left"), "y": ("below", "above"), "z": ("behind", "the front")}
_COMPASS_WORDS = {"x": ("west", "east"), "y": ("up", "down"), "z": ("north", "south")}


def _build_angle_descriptor(subject: str, joints: list[int]) -> Descriptor:
    return Descriptor(
        f"the {subject}",
        "bending",
        "extending",
        lambda pose_batch: pose_batch.compute_bend_angle(*joints),
    )


def _build_position_descriptor(axis: str) -> Descriptor:
    """Build the descriptor of one pelvis coordinate. North is the initial heading."""

    def compute_coordinate(pose_batch: PoseBatch) -> Array:
        inverse_heading_rotation = build_yaw_rotation(-np.radians(pose_batch.facing[:, :1]))
        return rotate_vectors(inverse_heading_rotation, pose_batch.get_position(Joint.PELVIS))[
            ..., "xyz".index(axis)
        ]

    rising_text, falling_text = (f"moving {direction}ward" for direction in _COMPASS_WORDS[axis])
    return Descriptor("the body", rising_text, falling_text, compute_coordinate)


def _build_distance_descriptor(pair: str) -> Descriptor:
    landmark, reference_landmark = pair.split("/")
    return Descriptor(
        f"the {landmark}",
        f"moving away from the {reference_landmark}",
        f"moving closer to the {reference_landmark}",
        lambda pose_batch: compute_norm(
            pose_batch.get_position(_LANDMARKS[landmark])
            - pose_batch.get_position(_LANDMARKS[reference_landmark])
        ),
    )


def _build_offset_descriptor(pair: str, axis: str) -> Descriptor:
    landmark, reference_landmark = pair.split("/")
    negative_text, positive_text = _AXIS_WORDS[axis]
    return Descriptor(
        f"the {landmark}",
        f"moving from {negative_text} to {positive_text} relative to the {reference_landmark}",
        f"moving from {positive_text} to {negative_text} relative to the {reference_landmark}",
        lambda pose_batch: pose_batch.compute_offset(
            _LANDMARKS[landmark], _LANDMARKS[reference_landmark]
        )[..., "xyz".index(axis)],
    )


def _compute_pitch(pose_batch: PoseBatch) -> Array:
    _, up_component, forward_component = np.moveaxis(
        pose_batch.to_heading_space(pose_batch.get_axis(Joint.PELVIS, 1)), -1, 0
    )
    return np.unwrap(np.degrees(np.arctan2(forward_component, up_component)), period=360)


def _compute_roll(pose_batch: PoseBatch) -> Array:
    return compute_slope_degrees(
        pose_batch.to_heading_space(pose_batch.get_axis(Joint.PELVIS, 1))[..., 0]
    )


DESCRIPTORS: dict[str, Descriptor] = {
    **{
        f"{side} knee": _build_angle_descriptor(f"{side} knee", leg[:3])
        for side, leg in zip(SIDES, LEGS, strict=True)
    },
    **{
        f"{side} elbow": _build_angle_descriptor(f"{side} elbow", arm[1:])
        for side, arm in zip(SIDES, ARM_JOINTS, strict=True)
    },
    "pitch": Descriptor("the body", "leaning forward", "leaning backward", _compute_pitch),
    "yaw": Descriptor(
        "the body",
        "turning counterclockwise",
        "turning clockwise",
        lambda pose_batch: pose_batch.facing,
    ),
    "roll": Descriptor("the body", "leaning left", "leaning right", _compute_roll),
    **{f"position {axis}": _build_position_descriptor(axis) for axis in "xyz"},
    **{pair: _build_distance_descriptor(pair) for pair in LANDMARK_PAIRS},
    **{
        f"{pair} {axis}": _build_offset_descriptor(pair, axis)
        for pair in LANDMARK_PAIRS
        for axis in "xyz"
    },
}
