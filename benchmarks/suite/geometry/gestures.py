"""Actions of the arms. One-sided ones use the right arm."""

from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    Check,
    check_any_frame,
    check_during_pose,
    check_min_count,
    check_oscillation,
    check_pose_duration,
    check_transition,
    mirror_sides,
    require_both_sides,
    require_either_side,
)
from benchmarks.suite.geometry.signals import Signal


def check_hand_oscillation(
    hand_region: Signal, amplitude: float = 0.03, min_stroke_count: int = 4, seconds: float = 3
) -> Check:
    """The hand goes to and fro, along any axis, while `hand_region` holds."""
    lateral_check, vertical_check, forward_check = (
        check_oscillation(axis, amplitude, min_stroke_count, seconds)
        for axis in (m.HAND_LOCAL_X, m.HAND_LOCAL_Y, m.HAND_LOCAL_Z)
    )
    return check_during_pose(hand_region, lateral_check | vertical_check | forward_check)


def require_other_hand_idle(pose: Signal) -> Signal:
    """The other hand hangs or rests below the chest."""
    return pose & mirror_sides(m.HAND_LOCAL_Y < -0.22)


WAVE_CHECK = check_during_pose(
    (m.HAND_ELEVATION > -0.1) & (m.FOREARM_RISE > 0.06) & (m.HAND_TO_HEAD > 0.2),
    check_oscillation(m.HAND_LOCAL_X, 0.06, 3, 1.8),
)
RAISE_CHECK = check_pose_duration(p.HAND_OVERHEAD, 0.3)
POINT_CHECK = check_pose_duration(
    (m.ARM_EXTENSION > 0.44) & m.HAND_ELEVATION.is_in_range(-0.22, 0.3) & p.HAND_STATIONARY, 0.4
)
PUNCH_CHECK = check_any_frame(p.PUNCHING_POSE)
UPPERCUT_CHECK = check_transition(
    m.HAND_ELEVATION < -0.15,
    (m.HAND_ELEVATION > 0.05)
    & (m.HAND_LOCAL_Z > 0.15)
    & (m.HAND_Y.compute_derivative() > 1.3)
    & (m.ELBOW_BEND > 45),
    seconds=0.35,
)
THROW_CHECK = check_transition(
    (m.HAND_ELEVATION > 0) & (m.HAND_LOCAL_Z < 0.12),
    (m.HAND_LOCAL_Z > 0.3) & (m.HAND_SPEED.compute_local_max(0.1) > 2.5),
    seconds=0.5,
)
CLAP_CHECK = check_during_pose(
    require_both_sides(p.is_hand_in_box(up=(-0.42, 0.6), ahead=(0.08, 1))),
    check_oscillation(m.HAND_DISTANCE, 0.06, 4, 2)
    & check_min_count(p.CLAPPING_POSE & (m.HAND_DISTANCE.compute_derivative() < -0.3)),
)
SALUTE_CHECK = check_pose_duration(
    require_other_hand_idle(p.HAND_AT_BROW) & (m.ELBOW_LOCAL_X > 0.27) & p.HAND_STATIONARY, 0.3
)
DRINK_CHECK = check_pose_duration(
    require_other_hand_idle(
        (m.HAND_TO_HEAD < 0.33) & p.is_hand_in_box((-0.1, 0.2), (-0.06, 0.3), (0.1, 1))
    ),
    0.5,
)
PHONE_CHECK = check_pose_duration(require_other_hand_idle(p.HAND_AT_EAR), 1.2)
SCRATCH_HEAD_CHECK = check_hand_oscillation(
    require_other_hand_idle(p.HAND_AT_HEAD & (m.HAND_LOCAL_Y > 0.08)), 0.015, 3
)
LOOK_AT_WATCH_CHECK = check_pose_duration(
    p.is_hand_in_box((-0.15, 0.16), (-0.3, 0.03), (0.17, 0.42))
    & (m.ELBOW_LOCAL_X > 0.2)
    & p.HAND_STATIONARY,
    0.5,
)
ARM_CIRCLE_CHECK = check_transition(
    m.HAND_LOCAL_Y < -0.3,
    m.HAND_LOCAL_Z > 0.25,
    m.HAND_LOCAL_Y > 0.3,
    m.HAND_LOCAL_Z < -0.08,
    m.HAND_LOCAL_Y < -0.3,
) | check_transition(
    m.HAND_LOCAL_Y < -0.3,
    m.HAND_LOCAL_Z < -0.08,
    m.HAND_LOCAL_Y > 0.3,
    m.HAND_LOCAL_Z > 0.25,
    m.HAND_LOCAL_Y < -0.3,
)
BECKON_CHECK = check_during_pose(
    require_other_hand_idle(p.is_hand_in_box(up=(-0.3, 0.3), ahead=(0.08, 1))) & p.UPRIGHT_POSE,
    check_oscillation(m.ELBOW_BEND, 20, 4, 2.5) & check_oscillation(m.HAND_LOCAL_Z, 0.07, 4, 2.5),
)
PUSH_CHECK = check_transition(
    require_both_sides(m.HAND_FORWARD_OFFSET < 0.28), require_both_sides(p.ARM_FORWARD), seconds=1.2
) | check_during_pose(
    require_both_sides((m.HAND_FORWARD_OFFSET > 0.2) & (m.HAND_ELEVATION > -0.3))
    & (m.TRUNK_PITCH > 12),
    check_pose_duration(m.FORWARD_SPEED > 0.15, 1),
)
CHOP_CHECK = check_transition(
    require_both_sides(m.HAND_ELEVATION > 0.08) & (m.HAND_DISTANCE < 0.4),
    require_both_sides(m.HAND_ELEVATION < -0.22)
    & (m.HAND_DISTANCE < 0.4)
    & (m.HAND_FORWARD_OFFSET > 0.1),
    seconds=0.7,
)
TWO_HANDED_SWING_CHECK = check_during_pose(
    m.HAND_DISTANCE < 0.32,
    require_either_side(
        check_transition(m.HAND_LATERAL_OFFSET > 0.22, m.HAND_LATERAL_OFFSET < -0.06, seconds=0.6)
    ),
)
FLAP_CHECK = require_both_sides(
    check_during_pose(
        m.HAND_LOCAL_X > 0.25,
        check_oscillation(m.HAND_LOCAL_Y, 0.25, 4, 4) & check_any_frame(p.ARM_SIDEWAYS),
    )
)
# Only the wrists give a shrug away when the collars barely move.
SHRUG_CHECK = check_transition(
    require_both_sides(m.HAND_LOCAL_Y < -0.4),
    require_both_sides(
        p.is_hand_in_box((0.27, 0.6), (-0.42, 0.05), (0.03, 0.4)) & (m.ELBOW_BEND > 58)
    )
    & p.IN_PLACE,
    seconds=1,
) | check_during_pose(
    p.STANDING_POSE & require_both_sides(m.HAND_ELEVATION < -0.1),
    check_oscillation(m.compute_dot_product(m.CHEST_POSITION - m.NECK_POSITION, m.UP), 0.03, 2),
)
