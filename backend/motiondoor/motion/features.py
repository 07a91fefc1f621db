"""The networks' per-frame feature vector, and its conversion to and from a motion.

    root   yaw rate (rad/s), velocity (m/s, lateral and forward), pelvis height (m)
    body   6D rotations of the trunk and legs, relative to the heading (neck and head: the chest)
    feet   four contact flags
    arms   6D rotations of the left arm, then the mirrored right arm, relative to the chest

Rotations are not relative to their parents, so that errors do not accumulate along a limb.
"""

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    CANONICAL_SKELETON,
    LEGS,
    MIRRORED_JOINTS,
    REFLECTION_SIGNS,
    TRUNK_JOINTS,
    Joint,
)
from motiondoor.motion.contacts import detect_foot_contacts
from motiondoor.motion.heading import compute_heading
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import (
    build_yaw_rotation,
    from_6d,
    invert_rotations,
    rotate_vectors,
    to_6d,
)

FPS = 20.0
FRAMES_PER_TOKEN = 4
TOKENS_PER_SECOND = FPS / FRAMES_PER_TOKEN

BODY_JOINTS = [*TRUNK_JOINTS, *LEGS[0], *LEGS[1]]
YAW_RATE, ROOT_VELOCITY, ROOT_HEIGHT = 0, slice(1, 3), 3
BODY_ROTATION_COLUMNS = slice(4, 88)
SPINE_COLUMNS, HEAD_COLUMNS = slice(10, 28), slice(28, 40)  # within BODY_ROTATIONS
CONTACT_COLUMNS = slice(88, 92)
LEFT_ARM, RIGHT_ARM = slice(92, 116), slice(116, 140)
FEATURE_COUNT = 140
# The (start, stop) columns of each group, as a model directory stores them.
FEATURE_LAYOUT = {
    "yaw_rate": (YAW_RATE, YAW_RATE + 1),
    "root_velocity": (ROOT_VELOCITY.start, ROOT_VELOCITY.stop),
    "height": (ROOT_HEIGHT, ROOT_HEIGHT + 1),
    "body_rotations": (BODY_ROTATION_COLUMNS.start, BODY_ROTATION_COLUMNS.stop),
    "contacts": (CONTACT_COLUMNS.start, CONTACT_COLUMNS.stop),
    "left_arm": (LEFT_ARM.start, LEFT_ARM.stop),
    "right_arm": (RIGHT_ARM.start, RIGHT_ARM.stop),
}
_HEAD_JOINTS, _HEAD_INDICES = TRUNK_JOINTS[4:], slice(4, 6)
MIRROR_MATRIX_SIGNS = np.outer(REFLECTION_SIGNS, REFLECTION_SIGNS).astype(np.float32)


def compute_motion_features(motion: Motion) -> Array:
    """Return (frames, 140) float32 features of `motion`, whose frame rate must be `FPS`."""
    world_rotations, pelvis_positions, contacts = (
        motion.world_rotations,
        motion.pelvis,
        detect_foot_contacts(motion),
    )
    heading = compute_heading(world_rotations[..., Joint.PELVIS, :, :], FPS)
    world_to_heading = invert_rotations(build_yaw_rotation(heading)).astype(world_rotations.dtype)
    world_to_chest = invert_rotations(world_rotations[..., [Joint.SPINE3], :, :])
    yaw_rate = np.diff(heading, axis=-1) * FPS
    root_velocity = (
        rotate_vectors(world_to_heading[..., :-1, :, :], np.diff(pelvis_positions, axis=-2))[
            ..., GROUND_AXES
        ]
        * FPS
    )
    root_rates = np.concatenate([yaw_rate[..., None], root_velocity], axis=-1)

    def flatten_to_6d(rotations: Array) -> Array:
        return to_6d(rotations).reshape(*heading.shape, -1)

    body_rotations = world_to_heading[..., None, :, :] @ world_rotations[..., BODY_JOINTS, :, :]
    body_rotations[..., _HEAD_INDICES, :, :] = (
        world_to_chest @ world_rotations[..., _HEAD_JOINTS, :, :]
    )
    columns = [
        np.concatenate([root_rates, root_rates[..., -1:, :]], axis=-2),
        pelvis_positions[..., 1:2],
        flatten_to_6d(body_rotations),
        contacts,
        flatten_to_6d(world_to_chest @ world_rotations[..., ARM_JOINTS[0], :, :]),
        flatten_to_6d(
            world_to_chest @ world_rotations[..., ARM_JOINTS[1], :, :] * MIRROR_MATRIX_SIGNS
        ),
    ]
    return np.concatenate(columns, axis=-1, dtype=np.float32)


def to_pose(features: Array) -> tuple[Array, Array]:
    """Decode (..., frames, 140) features, starting at the origin and facing +Z.

    Returns (..., frames, 22, 3, 3) world rotations and (..., frames, 3) pelvis positions in meters.
    """
    batch_shape = features.shape[:-1]
    heading_rotations = build_yaw_rotation(
        _integrate_rates(features[..., [YAW_RATE]])[..., 0]
    ).astype(features.dtype)
    pelvis_positions = _integrate_rates(
        rotate_vectors(heading_rotations, np.insert(features[..., ROOT_VELOCITY], 1, 0, axis=-1))
    )
    pelvis_positions[..., 1] = features[..., ROOT_HEIGHT]

    def decode_rotations(columns: slice) -> Array:
        return from_6d(features[..., columns].reshape(*batch_shape, -1, 6))

    world_rotations = np.empty((*batch_shape, len(CANONICAL_SKELETON.names), 3, 3), features.dtype)
    world_rotations[..., BODY_JOINTS, :, :] = heading_rotations[..., None, :, :] @ decode_rotations(
        BODY_ROTATION_COLUMNS
    )
    chest_rotations = world_rotations[..., [Joint.SPINE3], :, :]
    world_rotations[..., _HEAD_JOINTS, :, :] = chest_rotations @ decode_rotations(HEAD_COLUMNS)
    world_rotations[..., ARM_JOINTS[0], :, :] = chest_rotations @ decode_rotations(LEFT_ARM)
    world_rotations[..., ARM_JOINTS[1], :, :] = chest_rotations @ (
        decode_rotations(RIGHT_ARM) * MIRROR_MATRIX_SIGNS
    )
    return world_rotations, pelvis_positions


def to_motion(features: Array) -> Motion:
    """Decode (frames, 140) features to a motion at `FPS` that starts at the origin, facing +Z."""
    return Motion.from_world(*to_pose(features.astype(float)), FPS)


def mirror_features(features: Array) -> Array:
    """Return the (..., 140) features of the mirrored motion."""
    return features[..., _MIRROR_COLUMNS] * _MIRROR_SIGNS


def _integrate_rates(rates: Array) -> Array:
    return (np.cumsum(rates, axis=-2) - rates) / FPS


def _build_mirror_map() -> tuple[Array, Array]:
    columns, signs = np.arange(FEATURE_COUNT), np.ones(FEATURE_COUNT, np.float32)
    signs[[YAW_RATE, ROOT_VELOCITY.start]] = -1
    signs[BODY_ROTATION_COLUMNS] = np.tile(to_6d(MIRROR_MATRIX_SIGNS), len(BODY_JOINTS))
    mirrored_indices = [BODY_JOINTS.index(MIRRORED_JOINTS[joint]) for joint in BODY_JOINTS]
    columns[BODY_ROTATION_COLUMNS] = (
        columns[BODY_ROTATION_COLUMNS].reshape(-1, 6)[mirrored_indices].ravel()
    )
    columns[CONTACT_COLUMNS] = np.roll(columns[CONTACT_COLUMNS], 2)
    columns[LEFT_ARM.start :] = np.roll(columns[LEFT_ARM.start :], 24)
    return columns, signs


_MIRROR_COLUMNS, _MIRROR_SIGNS = _build_mirror_map()
