"""Numbers per frame, in metres, seconds and degrees. Limbs and sideways signs are the right's."""

from functools import cache, reduce

import numpy as np

from benchmarks.suite.geometry.clip import Array
from benchmarks.suite.geometry.signals import Signal, map_signals
from motiondoor.motion.canonical_skeleton import Joint


@cache
def get_position(joint: Joint) -> Signal:
    return Signal(lambda clip: clip.positions[:, joint])


def get_height(point: Signal) -> Signal:
    return map_signals(lambda vectors: vectors[:, 1], point)


def compute_norm(vector: Signal) -> Signal:
    return map_signals(lambda vectors: np.linalg.norm(vectors, axis=-1), vector)


def compute_dot_product(vector: Signal, axis: Signal) -> Signal:
    return map_signals(lambda a, axes: (a * axes).sum(-1), vector, axis)


def normalize_vector(vector: Signal) -> Signal:
    return map_signals(
        lambda vectors: vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9),
        vector,
    )


def project_to_ground(vector: Signal) -> Signal:
    return map_signals(lambda vectors: vectors * [1, 0, 1], vector)


def compute_angle(a: Signal, second_vector: Signal) -> Signal:
    return map_signals(
        lambda cosines: np.degrees(np.arccos(cosines.clip(-1, 1))),
        compute_dot_product(normalize_vector(a), normalize_vector(second_vector)),
    )


def compute_minimum(*signals: Signal) -> Signal:
    return map_signals(lambda *values: reduce(np.minimum, values), *signals)


def _compute_slope(rise: Signal, run: Signal) -> Signal:
    return map_signals(lambda a, run_values: np.degrees(np.arctan2(a, run_values)), rise, run)


def _compute_yaw(right_axes: Array) -> Array:
    return np.degrees(np.unwrap(np.arctan2(-right_axes[:, 2], -right_axes[:, 0])))


PELVIS_POSITION, NECK_POSITION, HEAD_POSITION = (
    get_position(Joint.PELVIS),
    get_position(Joint.NECK),
    get_position(Joint.HEAD),
)
SHOULDER_POSITION, ELBOW_POSITION, WRIST_POSITION = (
    get_position(Joint.RIGHT_SHOULDER),
    get_position(Joint.RIGHT_ELBOW),
    get_position(Joint.RIGHT_WRIST),
)
HIP_POSITION, KNEE_POSITION, ANKLE_POSITION = (
    get_position(Joint.RIGHT_HIP),
    get_position(Joint.RIGHT_KNEE),
    get_position(Joint.RIGHT_ANKLE),
)
TOE_POSITION = get_position(Joint.RIGHT_FOOT)
OTHER_SHOULDER_POSITION, OTHER_ELBOW_POSITION = (
    get_position(Joint.LEFT_SHOULDER),
    get_position(Joint.LEFT_ELBOW),
)
OTHER_WRIST_POSITION, OTHER_ANKLE_POSITION = (
    get_position(Joint.LEFT_WRIST),
    get_position(Joint.LEFT_ANKLE),
)

# The level frame follows the hip line, which survives bending over and lying on the back.
UP = Signal(lambda clip: np.tile([0.0, 1.0, 0.0], (len(clip), 1)))
RIGHT = normalize_vector(project_to_ground(HIP_POSITION - get_position(Joint.LEFT_HIP)))
FORWARD_AXIS = map_signals(np.cross, UP, RIGHT)
# The chest frame leans and twists with the trunk, so a gesture reads alike in any posture.
CHEST_POSITION = (SHOULDER_POSITION + OTHER_SHOULDER_POSITION) * 0.5
CHEST_RIGHT_AXIS = normalize_vector(SHOULDER_POSITION - OTHER_SHOULDER_POSITION)
CHEST_FORWARD_AXIS = normalize_vector(
    map_signals(np.cross, NECK_POSITION - get_position(Joint.SPINE1), CHEST_RIGHT_AXIS)
)
CHEST_UP_AXIS = map_signals(np.cross, CHEST_RIGHT_AXIS, CHEST_FORWARD_AXIS)

VELOCITY = project_to_ground(PELVIS_POSITION).compute_derivative().smooth_values(0.4)
SPEED = compute_norm(VELOCITY)
FORWARD_SPEED, SIDE_SPEED = (
    compute_dot_product(VELOCITY, FORWARD_AXIS),
    compute_dot_product(VELOCITY, RIGHT),
)
YAW = map_signals(_compute_yaw, RIGHT)  # Grows when turning right (clockwise from above).

PELVIS_Y, HEAD_Y = get_height(PELVIS_POSITION), get_height(HEAD_POSITION)
TRUNK_VECTOR = NECK_POSITION - PELVIS_POSITION
TRUNK_TILT = compute_angle(TRUNK_VECTOR, UP)
TRUNK_PITCH = _compute_slope(
    compute_dot_product(TRUNK_VECTOR, FORWARD_AXIS), get_height(TRUNK_VECTOR)
)
TRUNK_ROLL = -(compute_angle(TRUNK_VECTOR, RIGHT) - 90)
TRUNK_TWIST = _compute_slope(
    -compute_dot_product(CHEST_RIGHT_AXIS, FORWARD_AXIS),
    compute_dot_product(CHEST_RIGHT_AXIS, RIGHT),
)
CHEST_NORMAL_Y = get_height(CHEST_FORWARD_AXIS)  # 1 on the back, -1 on the belly.
HEAD_PITCH = _compute_slope(
    compute_dot_product(HEAD_POSITION - NECK_POSITION, FORWARD_AXIS),
    get_height(HEAD_POSITION - NECK_POSITION),
)
HIP_SWAY = compute_dot_product(
    PELVIS_POSITION - (NECK_POSITION + (ANKLE_POSITION + OTHER_ANKLE_POSITION) * 0.5) * 0.5, RIGHT
)
HIP_THRUST = compute_dot_product(
    PELVIS_POSITION - (NECK_POSITION + (ANKLE_POSITION + OTHER_ANKLE_POSITION) * 0.5) * 0.5,
    FORWARD_AXIS,
)

# From the middle of the shoulders. A hanging hand is at about out 0.22, up -0.5, ahead 0.05.
HAND_LOCAL_X, HAND_LOCAL_Y = (
    compute_dot_product(WRIST_POSITION - CHEST_POSITION, CHEST_RIGHT_AXIS),
    compute_dot_product(WRIST_POSITION - CHEST_POSITION, CHEST_UP_AXIS),
)
HAND_LOCAL_Z = compute_dot_product(WRIST_POSITION - CHEST_POSITION, CHEST_FORWARD_AXIS)
HAND_POSITION = map_signals(
    lambda *axes: np.stack(axes, -1), HAND_LOCAL_X, HAND_LOCAL_Y, HAND_LOCAL_Z
)
HAND_SPEED = compute_norm(HAND_POSITION.compute_derivative())
HAND_Y = get_height(WRIST_POSITION)
HAND_ELEVATION = get_height(WRIST_POSITION - SHOULDER_POSITION)  # Against gravity, unlike HAND_UP.
HAND_FORWARD_OFFSET = compute_dot_product(WRIST_POSITION - SHOULDER_POSITION, FORWARD_AXIS)
HAND_LATERAL_OFFSET = compute_dot_product(WRIST_POSITION - PELVIS_POSITION, RIGHT)
HAND_DISTANCE = compute_norm(WRIST_POSITION - OTHER_WRIST_POSITION)
HAND_TO_HEAD = compute_norm(WRIST_POSITION - HEAD_POSITION)
ARM_EXTENSION = compute_norm(WRIST_POSITION - SHOULDER_POSITION)  # 0.53 with a straight arm.
ELBOW_LOCAL_X, ELBOW_LOCAL_Y = (
    compute_dot_product(ELBOW_POSITION - CHEST_POSITION, CHEST_RIGHT_AXIS),
    compute_dot_product(ELBOW_POSITION - CHEST_POSITION, CHEST_UP_AXIS),
)
ELBOW_BEND = compute_angle(ELBOW_POSITION - SHOULDER_POSITION, WRIST_POSITION - ELBOW_POSITION)
FOREARM_RISE = get_height(WRIST_POSITION - ELBOW_POSITION)  # 0.25 when it points straight up.

KNEE_Y, ANKLE_Y = get_height(KNEE_POSITION), get_height(ANKLE_POSITION)
KNEE_DISTANCE = compute_norm(KNEE_POSITION - get_position(Joint.LEFT_KNEE))
KNEE_BEND = compute_angle(KNEE_POSITION - HIP_POSITION, ANKLE_POSITION - KNEE_POSITION)
SOLE_Y = compute_minimum(ANKLE_Y - 0.08, get_height(TOE_POSITION) - 0.02)
LOWER_SOLE_Y = compute_minimum(SOLE_Y, SOLE_Y.mirror_sides())
FOOT_FORWARD_OFFSET, FOOT_LATERAL_OFFSET = (
    compute_dot_product(ANKLE_POSITION - PELVIS_POSITION, FORWARD_AXIS),
    compute_dot_product(ANKLE_POSITION - PELVIS_POSITION, RIGHT),
)
FOOT_SPEED = compute_norm(ANKLE_POSITION.compute_derivative())
FOOT_DISTANCE = compute_norm(project_to_ground(ANKLE_POSITION - OTHER_ANKLE_POSITION))
HAND_HEIGHT_DIFFERENCE = HAND_Y - HAND_Y.mirror_sides()  # above the other hand
FOOT_HEIGHT_DIFFERENCE = ANKLE_Y - ANKLE_Y.mirror_sides()
STRIDE_LENGTH, STANCE_WIDTH = (
    compute_dot_product(ANKLE_POSITION - OTHER_ANKLE_POSITION, FORWARD_AXIS),
    compute_dot_product(ANKLE_POSITION - OTHER_ANKLE_POSITION, RIGHT),
)
