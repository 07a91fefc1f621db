"""Whole-body actions. One-sided ones go to the right, or use the right leg."""

import numpy as np

from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    Check,
    check_any_frame,
    check_change,
    check_distance,
    check_during_pose,
    check_increase,
    check_min_count,
    check_most_frames,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    check_transition,
    find_spans,
    mirror_sides,
    require_both_sides,
    require_either_side,
)
from benchmarks.suite.geometry.clip import Array, Clip


def check_displacement(bearing: float, distance_meters: float, tolerance: float = 35) -> Check:
    """Ends `distance_meters` away, `bearing` degrees to the right of the starting heading."""

    def evaluate_clip(clip: Clip) -> bool:
        displacement = m.PELVIS_POSITION(clip)[-1] - m.PELVIS_POSITION(clip)[0]
        forward_offset, lateral_offset = (
            displacement @ m.FORWARD_AXIS(clip)[0],
            displacement @ m.RIGHT(clip)[0],
        )
        bearing_error = (
            np.degrees(np.arctan2(lateral_offset, forward_offset)) - bearing + 180
        ) % 360 - 180
        return bool(
            np.hypot(forward_offset, lateral_offset) >= distance_meters
            and abs(bearing_error) <= tolerance
        )

    return Check(evaluate_clip)


def _compute_distances(clip: Clip) -> Array:
    path = m.PELVIS_POSITION(clip)[:, ::2]
    return np.asarray(np.linalg.norm(path - path[0], axis=-1))


def check_stationary(distance_meters: float = 0.6) -> Check:
    return Check(lambda clip: _compute_distances(clip).max() <= distance_meters)


def check_return(distance_meters: float = 1.0) -> Check:
    """Gets `distance_meters` away and comes at least halfway back."""
    return ~check_stationary(distance_meters) & Check(
        lambda clip: _compute_distances(clip)[-1] < _compute_distances(clip).max() / 2
    )


def check_turn(degrees: float, tolerance: float = 40) -> Check:
    return check_change(m.YAW, degrees - tolerance, degrees + tolerance)


def check_steps(count: int = 3) -> Check:
    return check_oscillation(m.STRIDE_LENGTH, 0.2, count)


def check_footfalls(min_count: int, max_count: int) -> Check:
    """Steps of either foot. Allow one more than asked for, to bring the feet together."""
    swing_signal = m.FOOT_SPEED.smooth_values(0.1) > 0.5

    def evaluate_clip(clip: Clip) -> bool:
        swing_spans = find_spans(swing_signal(clip)) + find_spans(swing_signal(clip.mirror_sides()))
        return min_count <= sum(stop - start >= 3 for start, stop in swing_spans) <= max_count

    return Check(evaluate_clip)


# Flight can fall between frames, so speed alone also counts as running.
_RUNNING_GAIT = (p.AIRBORNE_POSE.compute_local_max(0.4) & (m.FORWARD_SPEED > 1.2)) | (
    m.FORWARD_SPEED > 2.1
)
WALKING_GAIT = m.FORWARD_SPEED.is_in_range(0.2, 2.1) & (m.PELVIS_Y > 0.75) & ~_RUNNING_GAIT
WALK_CHECK = check_during_pose(WALKING_GAIT, check_distance(m.FORWARD_SPEED, 1.0) & check_steps(2))
FEW_STEPS_CHECK = check_during_pose(
    WALKING_GAIT, check_distance(m.FORWARD_SPEED, 0.6) & check_steps(1)
)  # One part of a sequence.
RUN_CHECK = check_during_pose(_RUNNING_GAIT, check_distance(m.FORWARD_SPEED, 1.5) & check_steps(2))
WALK_BACK_CHECK = check_during_pose(
    m.FORWARD_SPEED < -0.15, check_distance(-m.FORWARD_SPEED, 0.8) & check_steps(2)
)
SIDESTEP_CHECK = check_during_pose(
    abs(m.FORWARD_SPEED) < m.SIDE_SPEED,
    check_distance(m.SIDE_SPEED, 0.3) & check_oscillation(m.STANCE_WIDTH, 0.12, 1),
) & check_distance(m.SIDE_SPEED, 0.25)
STRAFE_CHECK = SIDESTEP_CHECK & check_distance(m.SIDE_SPEED, 0.9)
CIRCLE_CHECK = (
    check_change(m.YAW, 230) & check_distance(m.FORWARD_SPEED, 2.5) & ~check_stationary(0.9)
)
SPIN_CHECK = check_increase(m.YAW, 290) & check_stationary(1.2)
TURN_AROUND_CHECK = require_either_side(check_increase(m.YAW, 140))
STOP_CHECK = check_pose_duration((m.SPEED < 0.2) & (m.PELVIS_Y > 0.75), 0.3)
FOOT_ALTERNATION_CHECK = check_oscillation(m.ANKLE_Y - mirror_sides(m.ANKLE_Y), 0.16, 4)
JOG_IN_PLACE_CHECK = check_during_pose(
    p.IN_PLACE & p.UPRIGHT_POSE,
    check_oscillation(m.ANKLE_Y - mirror_sides(m.ANKLE_Y), 0.14, 5, 2.2),
)
MARCH_CHECK = require_both_sides(check_any_frame(p.KNEE_RAISED)) & FOOT_ALTERNATION_CHECK
CRAWL_CHECK = check_during_pose(p.QUADRUPED_POSE, check_distance(m.SPEED, 0.6))

JUMP_CHECK = check_any_frame(p.JUMPING_POSE)
HOP_CHECK = check_min_count(
    p.AIRBORNE_POSE & (mirror_sides(m.SOLE_Y) > m.SOLE_Y + 0.06)
) & check_pose_duration((mirror_sides(m.SOLE_Y) > 0.08) & (m.PELVIS_Y > 0.7), 0.9)
JUMPING_JACK_OPEN_POSE = require_both_sides(
    m.HAND_ELEVATION > 0.15
) & p.AIRBORNE_POSE.compute_local_max(0.4)
JUMPING_JACKS_CHECK = check_min_count(
    JUMPING_JACK_OPEN_POSE, 2, require_both_sides(m.HAND_ELEVATION < -0.1)
) & check_oscillation(m.STANCE_WIDTH, 0.22, 3)
KICK_CHECK = check_any_frame(p.KICKING_POSE & (m.FOOT_FORWARD_OFFSET > -0.1))
BALANCE_CHECK = check_pose_duration(mirror_sides(p.FOOT_RAISED) & p.IN_PLACE, 1.2)

SQUAT = check_sequence(
    check_any_frame(p.SQUATTING_POSE & p.IN_PLACE), check_any_frame(p.UPRIGHT_POSE)
)
DUCK_CHECK = check_transition(
    m.HEAD_Y > 1.35, (m.HEAD_Y < 1.15) & p.ON_FEET, seconds=0.6
) & ~check_pose_duration(require_either_side(p.HAND_AT_FLOOR), 0.2)
SIT_DOWN_CHECK = check_sequence(check_any_frame(p.UPRIGHT_POSE), check_pose_duration(p.SEATED))
GET_UP_CHECK = check_sequence(check_any_frame(p.PELVIS_ON_FLOOR), check_any_frame(p.UPRIGHT_POSE))
LIE_DOWN_CHECK = check_sequence(
    check_any_frame(m.HEAD_Y > 0.7), check_pose_duration(p.LYING_POSE, 0.3)
)
FALL_CHECK = check_transition(m.HEAD_Y > 1.1, p.PELVIS_ON_FLOOR & (m.HEAD_Y < 0.6), seconds=1.5)
BOW_CHECK = check_sequence(
    check_any_frame(p.UPRIGHT_POSE),
    check_pose_duration(p.BOWING_POSE, 0.3),
    check_any_frame(m.TRUNK_PITCH < 18),
) & ~check_any_frame(require_either_side(p.HAND_AT_FLOOR) | p.SQUATTING_POSE)
PICK_UP_CHECK = check_sequence(
    check_any_frame(require_either_side(p.HAND_AT_FLOOR) & (m.LOWER_SOLE_Y < 0.1)),
    check_any_frame(p.UPRIGHT_POSE),
)
LEAN_CHECK = check_pose_duration((m.TRUNK_ROLL > 14) & (m.PELVIS_Y > 0.7) & p.IN_PLACE, 0.3)
CARTWHEEL_CHECK = check_any_frame(
    p.INVERTED_POSE
    & require_both_sides(m.ANKLE_Y > 0.9)
    & (m.compute_norm(m.ANKLE_POSITION - m.OTHER_ANKLE_POSITION) > 0.6)
)
DANCE_CHECK = (
    check_most_frames((m.HAND_SPEED + mirror_sides(m.HAND_SPEED)).smooth_values(0.5) > 0.8, 0.5)
    & check_most_frames((m.SPEED < 0.8) & (m.PELVIS_Y > 0.65), 0.7)
    & require_either_side(check_most_frames(p.HAND_LIFTED, 0.3))
    & (check_oscillation(m.HIP_SWAY, 0.05, 5, 4) | check_oscillation(m.PELVIS_Y, 0.04, 6, 4))
)
