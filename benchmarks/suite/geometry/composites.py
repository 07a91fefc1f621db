"""Measures, poses and checks shared by the development and held-out sets. Sides are the right's."""

import numpy as np

from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    Check,
    check_any_frame,
    check_count,
    check_distance,
    check_during_pose,
    check_increase,
    check_oscillation,
    check_sequence,
    check_transition,
    mirror_sides,
    require_both_sides,
    require_either_side,
)
from benchmarks.suite.geometry.clip import Array, Clip
from benchmarks.suite.geometry.signals import Signal, map_signals
from motiondoor.motion.canonical_skeleton import Joint


def subtract_first_frame(value: Signal) -> Signal:
    """`value` relative to the first frame of the whole motion."""
    return map_signals(lambda values: values - values[0], value)


def _project_on_first_frame(vectors: Array, axes: Array) -> Array:
    return np.asarray(vectors @ axes[0])


def _project_on_principal_axis(path: Array) -> Array:
    return np.asarray(path @ np.linalg.svd(path - path.mean(0), full_matrices=False)[2][0])


def _project_across_chord(path: Array) -> Array:
    normal = np.cross(path[-1], [0, 1, 0])
    return np.asarray(path @ normal / max(float(np.linalg.norm(normal)), 1e-9))


# The pelvis path, relative to the position and heading of the first frame.
_GROUND_PATH = subtract_first_frame(m.project_to_ground(m.PELVIS_POSITION))
DISPLACEMENT = m.compute_norm(_GROUND_PATH)
FORWARD_OFFSET = map_signals(_project_on_first_frame, _GROUND_PATH, m.FORWARD_AXIS)
OFFSET_RIGHT = map_signals(_project_on_first_frame, _GROUND_PATH, m.RIGHT)
PRINCIPAL_OFFSET = map_signals(_project_on_principal_axis, _GROUND_PATH)
CHORD_OFFSET = map_signals(_project_across_chord, _GROUND_PATH)
HEADING = subtract_first_frame(m.YAW)
CHEST_YAW = m.YAW + m.TRUNK_TWIST

OTHER_KNEE_POSITION = m.get_position(Joint.LEFT_KNEE)
HAND_TO_FOOT = m.compute_norm(m.WRIST_POSITION - m.ANKLE_POSITION)
HAND_TO_OTHER_FOOT = m.compute_norm(m.WRIST_POSITION - m.OTHER_ANKLE_POSITION)
HAND_TO_KNEE = m.compute_norm(m.WRIST_POSITION - m.KNEE_POSITION)
HAND_TO_OTHER_KNEE = m.compute_norm(m.WRIST_POSITION - OTHER_KNEE_POSITION)
HAND_TO_OTHER_SHOULDER = m.compute_norm(m.WRIST_POSITION - m.OTHER_SHOULDER_POSITION)
HAND_TO_OTHER_ELBOW = m.compute_norm(m.WRIST_POSITION - m.OTHER_ELBOW_POSITION)
ELBOW_TO_OTHER_KNEE = m.compute_norm(m.ELBOW_POSITION - OTHER_KNEE_POSITION)
HAND_LEAD_DIFFERENCE = m.compute_dot_product(
    m.WRIST_POSITION - m.OTHER_WRIST_POSITION, m.FORWARD_AXIS
)
ELBOW_Y = m.get_height(m.ELBOW_POSITION)

ARM_RAISED = m.HAND_ELEVATION > 0.25
ARM_ABDUCTED = (m.HAND_LOCAL_X > 0.42) & (m.HAND_LOCAL_Y > -0.38)
ARM_EXTENDED = (m.ARM_EXTENSION > 0.42) & (m.HAND_ELEVATION > -0.28)
REACHING_POSE = (m.HAND_FORWARD_OFFSET > 0.3) & (m.HAND_ELEVATION > -0.4)
HAND_IN_FRONT = (m.HAND_FORWARD_OFFSET > 0.14) & m.HAND_ELEVATION.is_in_range(-0.42, 0.25)
HAND_NEAR_FACE = (m.HAND_TO_HEAD < 0.34) & (m.HAND_LOCAL_Y > -0.1) & (m.HAND_LOCAL_Z > 0.03)
HAND_ON_TORSO = p.is_hand_in_box((-0.22, 0.22), (-0.5, 0.03), (0.03, 0.27)) & (m.ELBOW_BEND > 50)
HAND_ON_LOWER_BACK = p.is_hand_in_box((-0.15, 0.27), (-0.55, -0.15), (-1, -0.04)) & (
    m.ELBOW_BEND > 40
)
HAND_LOW = m.HAND_Y < 0.5
HAND_ON_FLOOR = m.HAND_Y < 0.2
TWO_HANDED_GRIP = m.HAND_DISTANCE < 0.35
CARRYING_POSE = require_both_sides(HAND_IN_FRONT) & (m.HAND_DISTANCE < 0.75)
KNEES_BENT = require_both_sides(m.KNEE_BEND > 30) & (m.PELVIS_Y < 0.88) & p.ON_FEET
LOW_POSTURE = (m.HEAD_Y < 1.3) & p.ON_FEET
STOOPED_POSE = (m.TRUNK_PITCH > 15) & (m.PELVIS_Y > 0.6)
HEAD_LOWERED = (m.HEAD_PITCH > 28) | (m.TRUNK_PITCH > 12)
LEANING_BACK = (m.TRUNK_PITCH < -8) & (m.PELVIS_Y > 0.6)
WIDE_STANCE = m.FOOT_DISTANCE > 0.5
FOOT_RAISED = (m.FOOT_HEIGHT_DIFFERENCE > 0.1) & mirror_sides(m.SOLE_Y < 0.1)
BODY_ON_FLOOR = (m.PELVIS_Y < 0.4) & (m.HEAD_Y < 0.65)
SIDE_LYING_POSE = (
    p.PELVIS_ON_FLOOR & (m.HEAD_Y < 0.6) & (abs(m.CHEST_NORMAL_Y) < 0.65) & (m.TRUNK_TILT > 55)
)
SUPINE = p.PELVIS_ON_FLOOR & (m.CHEST_NORMAL_Y > 0.4)
PRONE = p.PELVIS_ON_FLOOR & (m.CHEST_NORMAL_Y < -0.4)
LOW_SQUAT = (m.PELVIS_Y < 0.7) & p.ON_FEET & require_both_sides(m.KNEE_BEND > 60)
STATIC_POSE = (m.SPEED < 0.15) & require_both_sides((m.HAND_SPEED < 0.35) & (m.FOOT_SPEED < 0.3))


def check_advance(pose: Signal, distance_meters: float = 0.8) -> Check:
    """Steps forward by `distance_meters` within one interval in which `pose` is true."""
    return check_during_pose(
        pose,
        check_distance(m.FORWARD_SPEED, distance_meters)
        & check_oscillation(m.STRIDE_LENGTH, 0.08, 2),
    )


def check_retreat(pose: Signal, distance_meters: float = 0.5) -> Check:
    """Moves backward by `distance_meters` within one interval in which `pose` is true."""
    return check_during_pose(pose, check_distance(-m.FORWARD_SPEED, distance_meters))


def check_median(value: Signal, minimum: float, maximum: float = np.inf) -> Check:
    """The median of `value`, over the frames with locomotion, is between `minimum` and
    `maximum`.
    """

    def evaluate_clip(clip: Clip) -> bool:
        values = value(clip)[m.SPEED(clip) > 0.12]
        return len(values) >= 10 and bool(minimum <= np.median(values) <= maximum)

    return Check(evaluate_clip)


def check_peak(value: Signal, minimum: float, maximum: float = np.inf) -> Check:
    """The maximum of `value` is between `minimum` and `maximum`."""
    return Check(lambda clip: minimum <= value(clip).max() <= maximum)


def check_jump_count(minimum: int, maximum: float | None = None) -> Check:
    """There are `minimum` flight phases, or up to `maximum`."""
    return check_count(p.AIRBORNE_POSE, minimum, maximum)


def check_squat_count(minimum: int, maximum: float | None = None) -> Check:
    """There are `minimum` squats, or up to `maximum`."""
    return check_count(LOW_SQUAT, minimum, maximum, reset=m.PELVIS_Y > 0.79)


def check_circle(
    first_signal: Signal, second: Signal, amplitude: float, min_stroke_count: int = 3
) -> Check:
    """Both coordinates oscillate by `amplitude`, out of phase, so that they enclose an area."""

    def encloses_area(clip: Clip) -> bool:
        x, y = first_signal(clip) - first_signal(clip).mean(), second(clip) - second(clip).mean()
        cumulative_area = np.r_[0, np.cumsum(x[:-1] * y[1:] - x[1:] * y[:-1]) / 2]
        return bool(np.ptp(cumulative_area) > 0.6 * amplitude**2)

    oscillation_check = check_oscillation(
        first_signal, amplitude, min_stroke_count
    ) & check_oscillation(second, amplitude, min_stroke_count)
    return oscillation_check & Check(encloses_area)


def _has_impaired_right_leg(clip: Clip) -> bool:
    """The right knee flexes less, or the right foot has the shorter stance phase."""
    is_moving = m.SPEED(clip) > 0.12
    if is_moving.sum() < 20:
        return False
    side_clips = (clip, clip.mirror_sides())
    flexion_ranges = [
        np.ptp(np.percentile(m.KNEE_BEND(side_clip)[is_moving], [5, 95]))
        for side_clip in side_clips
    ]
    stance_fractions = [
        (m.FOOT_SPEED(side_clip)[is_moving] < 0.35).mean() for side_clip in side_clips
    ]
    return bool(
        flexion_ranges[0] < 0.75 * flexion_ranges[1]
        or stance_fractions[0] < 0.8 * stance_fractions[1]
    )


ADVANCE_CHECK = check_during_pose(
    m.FORWARD_SPEED > 0.08,
    check_distance(m.FORWARD_SPEED, 0.7) & check_oscillation(m.STRIDE_LENGTH, 0.08, 2),
)
STEP_FORWARD_CHECK = check_during_pose(m.FORWARD_SPEED > 0.08, check_distance(m.FORWARD_SPEED, 0.2))
STEP_BACK_CHECK = check_during_pose(m.FORWARD_SPEED < -0.08, check_distance(-m.FORWARD_SPEED, 0.2))
STEP_SIDEWAYS_CHECK = check_during_pose(
    abs(m.FORWARD_SPEED) < m.SIDE_SPEED, check_distance(m.SIDE_SPEED, 0.2)
)
JOG_CHECK = check_during_pose(
    p.RUNNING_GAIT & (m.FORWARD_SPEED > 0.7),
    check_distance(m.FORWARD_SPEED, 1.2) & do.check_steps(2),
)
TURN_CHECK = check_increase(m.YAW, 55)
LIMP_CHECK = ADVANCE_CHECK & Check(_has_impaired_right_leg)
WEAVE_CHECK = check_oscillation(CHORD_OFFSET, 0.15, 3)
# Loss of balance: an abrupt trunk rotation, pelvis drop or lateral velocity.
STUMBLE_CHECK = check_any_frame(
    (abs(m.TRUNK_PITCH.compute_derivative()) > 55)
    | (abs(m.TRUNK_ROLL.compute_derivative()) > 45)
    | (m.PELVIS_Y.compute_derivative() < -0.6)
    | (abs(m.SIDE_SPEED) > 0.55)
)
LOOK_AROUND_CHECK = check_oscillation(CHEST_YAW, 22, 2) | check_oscillation(
    m.compute_dot_product(m.HEAD_POSITION - m.NECK_POSITION, m.CHEST_RIGHT_AXIS), 0.03, 2
)
LOOK_BEHIND_CHECK = require_either_side(
    check_any_frame(m.TRUNK_TWIST > 22)
    | (check_increase(CHEST_YAW, 50) & check_increase(-CHEST_YAW, 40))
)
STAND_UP_CHECK = check_sequence(check_any_frame(m.PELVIS_Y < 0.68), check_any_frame(p.UPRIGHT_POSE))
COLLAPSE_CHECK = check_sequence(check_any_frame(m.HEAD_Y > 1.1), check_any_frame(BODY_ON_FLOOR))
PULL_CHECK = check_transition(
    REACHING_POSE, (m.HAND_FORWARD_OFFSET < 0.2) & (m.ELBOW_BEND > 45), seconds=1.5
)
TOSS_CHECK = g.THROW_CHECK | check_transition(
    m.HAND_FORWARD_OFFSET < 0.15,
    REACHING_POSE & (m.HAND_SPEED.compute_local_max(0.15) > 1.8),
    seconds=0.6,
)
DOWNSTROKE_CHECK = check_transition(
    m.HAND_ELEVATION > 0.05, (m.HAND_ELEVATION < -0.15) & (m.HAND_Y.compute_derivative() < -1.2)
)
STOMP_CHECK = check_transition(
    m.FOOT_HEIGHT_DIFFERENCE > 0.1,
    (m.SOLE_Y < 0.08) & (m.ANKLE_Y.compute_derivative() < -0.7),
    seconds=0.4,
)
SWAY_CHECK = check_oscillation(m.HIP_SWAY, 0.04, 3) | check_oscillation(m.TRUNK_ROLL, 8, 3)
LUNGE_CHECK = check_any_frame(
    (m.STRIDE_LENGTH > 0.5) & (m.KNEE_BEND > 40) & (m.PELVIS_Y < 0.83) & (m.TRUNK_TILT < 55)
)
FLOOR_ROLL_CHECK = check_sequence(check_any_frame(PRONE), check_any_frame(SUPINE)) | check_sequence(
    check_any_frame(SUPINE), check_any_frame(PRONE)
)
SOMERSAULT_CHECK = check_transition(
    (m.HEAD_Y < 0.5) & (m.HEAD_Y < m.PELVIS_Y),
    (m.PELVIS_Y < 0.45) & (m.CHEST_NORMAL_Y > 0.4),
    seconds=1,
)
