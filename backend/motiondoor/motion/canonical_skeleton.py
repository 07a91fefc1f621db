"""The canonical skeleton: HumanML3D's 22 joints in a T-pose. Meters, Y up, +Z forward, +X left."""

from enum import IntEnum

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.skeleton import Skeleton


class Joint(IntEnum):
    PELVIS = 0
    LEFT_HIP = 1
    RIGHT_HIP = 2
    SPINE1 = 3
    LEFT_KNEE = 4
    RIGHT_KNEE = 5
    SPINE2 = 6
    LEFT_ANKLE = 7
    RIGHT_ANKLE = 8
    SPINE3 = 9
    LEFT_FOOT = 10
    RIGHT_FOOT = 11
    NECK = 12
    LEFT_COLLAR = 13
    RIGHT_COLLAR = 14
    HEAD = 15
    LEFT_SHOULDER = 16
    RIGHT_SHOULDER = 17
    LEFT_ELBOW = 18
    RIGHT_ELBOW = 19
    LEFT_WRIST = 20
    RIGHT_WRIST = 21


JOINT_NAMES = tuple(joint.name.lower() for joint in Joint)
SIDES = ("left", "right")


def _get_limb_joints(side: str, names: str) -> list[int]:
    return [JOINT_NAMES.index(f"{side}_{name}") for name in names.split()]


LEGS = [_get_limb_joints(side, "hip knee ankle foot") for side in SIDES]
ARM_JOINTS = [_get_limb_joints(side, "collar shoulder elbow wrist") for side in SIDES]
TRUNK_JOINTS: list[int] = [
    Joint.PELVIS,
    Joint.SPINE1,
    Joint.SPINE2,
    Joint.SPINE3,
    Joint.NECK,
    Joint.HEAD,
]
MIRRORED_JOINTS = [0, 2, 1, 3, 5, 4, 6, 8, 7, 9, 11, 10, 12, 14, 13, 15, 17, 16, 19, 18, 21, 20]
REFLECTION_SIGNS = np.array([-1.0, 1.0, 1.0])


def _mirror_rest_positions(
    limbs: list[list[int]], left_positions: list[list[float]]
) -> dict[int, Array]:
    return {
        joint: np.array(position) * reflection
        for limb, reflection in zip(limbs, (np.ones(3), REFLECTION_SIGNS), strict=True)
        for joint, position in zip(limb, left_positions, strict=True)
    }


_TRUNK_HEIGHTS = (0.96, 1.06, 1.18, 1.30, 1.49, 1.58)
_REST_POSITIONS = {
    **{joint: np.array([0, y, 0]) for joint, y in zip(TRUNK_JOINTS, _TRUNK_HEIGHTS, strict=True)},
    **_mirror_rest_positions(
        LEGS, [[0.09, 0.9, 0], [0.09, 0.49, 0], [0.09, 0.08, 0], [0.09, 0.02, 0.13]]
    ),
    **_mirror_rest_positions(
        ARM_JOINTS, [[0.04, 1.43, 0], [0.17, 1.43, 0], [0.45, 1.43, 0], [0.7, 1.43, 0]]
    ),
}

CANONICAL_SKELETON = Skeleton(
    names=JOINT_NAMES,
    parents=(-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19),
    rest=np.array([_REST_POSITIONS[joint] for joint in Joint]),
    tips={
        int(Joint.HEAD): np.array([0, 0.18, 0]),
        **_mirror_rest_positions([leg[-1:] for leg in LEGS], [[0, 0, 0.07]]),
        **_mirror_rest_positions([arm[-1:] for arm in ARM_JOINTS], [[0.16, 0, 0]]),
    },
)
LEG_LENGTH = float(
    CANONICAL_SKELETON.rest[Joint.LEFT_HIP, 1] - CANONICAL_SKELETON.rest[Joint.LEFT_ANKLE, 1]
)

# Each joint's height in meters when the body surface around it touches the floor.
FLOOR_CLEARANCES = np.full(len(Joint), 0.05)
FLOOR_CLEARANCES[TRUNK_JOINTS] = 0.08
FLOOR_CLEARANCES[[Joint.LEFT_FOOT, Joint.RIGHT_FOOT, Joint.LEFT_WRIST, Joint.RIGHT_WRIST]] = 0.02
FLOOR_CLEARANCES[[Joint.LEFT_ELBOW, Joint.RIGHT_ELBOW]] = 0.035


def compute_joint_positions(world_rotations: Array, pelvis: Array) -> Array:
    """Return (..., 22, 3) world positions in meters, by forward kinematics.

    `world_rotations` is (..., 22, 3, 3), and `pelvis` is the (..., 3) world position.
    """
    offsets = np.broadcast_to(
        CANONICAL_SKELETON.offsets.astype(world_rotations.dtype), world_rotations.shape[:-1]
    ).copy()
    offsets[..., Joint.PELVIS, :] = pelvis
    return CANONICAL_SKELETON.compute_positions(world_rotations, offsets)


def mirror_rotations(matrices: Array) -> Array:
    """Reflect (..., 22, 3, 3) local or world rotations across the sagittal plane."""
    return matrices[..., MIRRORED_JOINTS, :, :] * np.outer(
        REFLECTION_SIGNS, REFLECTION_SIGNS
    ).astype(matrices.dtype)
