"""Finger joint angles, and the canonical skeleton with finger joints.

A hand's pose is a (5, 5) array of radians: a row for each of `FINGER_NAMES`, and a column for each
of `ANGLE_NAMES`. Flexion is positive towards the palm, and spread towards the thumb's side. At zero
the fingers are straight and parallel, and the thumb is straight along `BASE_FRAMES[0]`.

Hand space is the left wrist's frame in the T-pose: X towards the fingers, Y out of the back of the
hand, Z towards the thumb. A right hand is stored as its reflection, so mirroring swaps the hands.
"""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    CANONICAL_SKELETON,
    REFLECTION_SIGNS,
    SIDES,
)
from motiondoor.motion.rotations import build_orthonormal_basis, invert_rotations, to_quaternions
from motiondoor.motion.skeleton import Skeleton

FINGER_NAMES = ("thumb", "index", "middle", "ring", "little")
ANGLE_NAMES = ("flexion1", "flexion2", "flexion3", "spread", "twist")
POSE_SHAPE = (len(FINGER_NAMES), len(ANGLE_NAMES))
SPREAD, TWIST_INDEX = 3, 4
RELAXED_CURL = 0.22  # the curl of a finger without animation
FULL_CURL = np.radians([82, 98, 62])  # the flexion of a finger's three joints at curl 1
THUMB_FULL_CURL = np.radians([14, 32, 45])
# (5, 5) radians: a hand that lies flat, with its thumb in the plane of the palm.
FLAT_ANGLES = np.zeros(POSE_SHAPE)
FLAT_ANGLES[0, 0], FLAT_ANGLES[:, SPREAD] = -0.3, (-0.33, 0.1, 0, -0.08, -0.18)

# (5, 3, 3) in hand space: each finger's frame at zero angles. X is along it, and Y is dorsal.
BASE_FRAMES = np.array(
    [
        build_orthonormal_basis(np.array([0.77, -0.43, 0.47]), np.array([-0.25, 0.45, 1.0])),
        *[np.eye(3)] * 4,
    ]
)
# (5, 3) meters in hand space, and (5, 3) meters from each finger's first joint to its tip.
_BASE_JOINT_OFFSETS = np.array(
    [
        [0.022, -0.014, 0.024],
        [0.092, 0, 0.028],
        [0.094, 0, 0.008],
        [0.090, 0, -0.012],
        [0.082, 0, -0.031],
    ]
)
SEGMENT_LENGTHS = (
    np.array([[36, 32, 26], [38, 25, 21], [41, 28, 22], [38, 26, 21], [30, 20, 19]]) / 1000
)


def convert_curls_to_angles(curls: Array) -> Array:
    """Convert (..., 2) curls of the index finger and the others to (..., 5, 5) radians."""
    angles = np.zeros((*curls.shape[:-1], *POSE_SHAPE))
    angles[..., 0, :3] = (curls[..., 1:] - 0.1) * THUMB_FULL_CURL
    angles[..., 1:, :3] = curls[..., [0, 1, 1, 1], None] * FULL_CURL
    return angles


def convert_angles_to_curls(angles: Array) -> Array:
    """Convert (..., 5, 5) radians to (..., 2) curls of the index finger and the others, 0 to 1."""
    curls = angles[..., 1:, :3].sum(axis=-1) / FULL_CURL.sum()
    return np.stack([curls[..., 0], curls[..., 1:].mean(axis=-1)], axis=-1).clip(0, 1)


def compute_segment_frames(angles: Array) -> Array:
    """Return the (..., 5, 3, 3, 3) frame of each finger segment in hand space.

    `angles` is (..., 5, 5) radians. The first joint flexes, spreads and twists, in that order, so
    that gimbal lock is at a spread of 90 degrees. The other two joints are hinges.
    """
    proximal_rotations = (
        BASE_FRAMES
        @ _build_rotations(-angles[..., 0], axis=2)
        @ _build_rotations(-angles[..., SPREAD], axis=1)
        @ _build_rotations(angles[..., TWIST_INDEX], axis=0)
    )
    intermediate_rotations = proximal_rotations @ _build_rotations(-angles[..., 1], axis=2)
    return np.stack(
        [
            proximal_rotations,
            intermediate_rotations,
            intermediate_rotations @ _build_rotations(-angles[..., 2], axis=2),
        ],
        axis=-3,
    )


def compute_joint_angles(frames: Array, finger_index: int) -> Array:
    """Invert `compute_segment_frames` for one finger: (..., 3, 3, 3) frames to (..., 5) radians.

    A rotation of the second or third joint about any axis but its hinge is discarded.
    """
    proximal_rotations = BASE_FRAMES[finger_index].T @ frames[..., 0, :, :]
    hinge_rotations = invert_rotations(frames[..., :2, :, :]) @ frames[..., 1:, :, :]
    flexions = [
        np.arctan2(-rotation[..., 1, 0], rotation[..., 0, 0])
        for rotation in (
            proximal_rotations,
            hinge_rotations[..., 0, :, :],
            hinge_rotations[..., 1, :, :],
        )
    ]
    spread = np.arcsin(proximal_rotations[..., 2, 0].clip(-1, 1))
    return np.stack(
        [
            *flexions,
            spread,
            np.arctan2(proximal_rotations[..., 2, 1], proximal_rotations[..., 2, 2]),
        ],
        axis=-1,
    )


def compute_finger_quaternions(angles: Array) -> Array:
    """Return (frames, 30, 4) parent-relative xyzw rotations of the finger joints.

    `angles` is (frames, 2, 5, 5) radians.
    """
    rotations = compute_segment_frames(angles) @ invert_rotations(BASE_FRAMES)[:, None]
    rotations[..., 1:, :, :] = invert_rotations(rotations[..., :2, :, :]) @ rotations[..., 1:, :, :]
    rotations[:, 1] *= np.outer(REFLECTION_SIGNS, REFLECTION_SIGNS)
    return to_quaternions(rotations.reshape(len(angles), -1, 3, 3))


def _build_rotations(radians: Array, axis: int) -> Array:
    """Return (..., 3, 3) rotations about one coordinate axis."""
    matrices = np.zeros((*radians.shape, 3, 3))
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrices[..., axis, axis] = 1
    matrices[..., i, i] = matrices[..., j, j] = np.cos(radians)
    matrices[..., j, i] = np.sin(radians)
    matrices[..., i, j] = -matrices[..., j, i]
    return matrices


def _build_skeleton() -> Skeleton:
    names, parents, rest_positions = (
        list(CANONICAL_SKELETON.names),
        list(CANONICAL_SKELETON.parents),
        list(CANONICAL_SKELETON.rest),
    )
    tip_offsets = dict(CANONICAL_SKELETON.tips)
    for side, arm, reflection in zip(
        SIDES, ARM_JOINTS, (np.ones(3), REFLECTION_SIGNS), strict=True
    ):
        del tip_offsets[arm[-1]]
        for finger_index, name in enumerate(FINGER_NAMES):
            parent, offset = arm[-1], _BASE_JOINT_OFFSETS[finger_index] * reflection
            for joint_number, segment_length in enumerate(SEGMENT_LENGTHS[finger_index], 1):
                names.append(f"{side}_{name}{joint_number}")
                parents.append(parent)
                rest_positions.append(rest_positions[parent] + offset)
                parent = len(names) - 1
                offset = segment_length * BASE_FRAMES[finger_index, :, 0] * reflection
            tip_offsets[parent] = offset
    return Skeleton(tuple(names), tuple(parents), np.array(rest_positions), tip_offsets)


# The 22 joints of CANONICAL_SKELETON, then 30 finger joints ordered by hand, finger and joint.
SKELETON_WITH_FINGERS = _build_skeleton()
