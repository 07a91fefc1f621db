"""Explicit instructions: limbs, sides, counts, distances. Prompts and tests are model-labelled."""

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import composites as c
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_count,
    check_distance,
    check_during_pose,
    check_end,
    check_increase,
    check_min_count,
    check_most_frames,
    check_ordered_pair,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    mirror_sides,
    require_both_sides,
)

CASES = [
    Case(
        "literal",
        "Turn 90 degrees to the left and walk about two metres.",
        do.check_displacement(-90, 1.3) & do.check_stationary(3.2) & do.WALK_CHECK,
    ),
    Case(
        "literal",
        "Touch your left foot with your right hand, come up, then touch your right foot "
        "with your left hand.",
        check_sequence(
            check_any_frame(c.HAND_TO_OTHER_FOOT < 0.35),
            check_any_frame(m.TRUNK_TILT < 35),
            check_any_frame(
                mirror_sides(c.HAND_TO_OTHER_FOOT < 0.35) & (c.HAND_TO_OTHER_FOOT > 0.35)
            ),
        ),
    ),
    Case(
        "literal",
        "Do a full turn clockwise on the spot, then a half turn counterclockwise.",
        check_sequence(check_increase(m.YAW, 300), check_increase(-m.YAW, 130))
        & do.check_turn(180, 70)
        & do.check_stationary(1),
    ),
    Case(
        "literal",
        "Clap three times above your head.",
        check_count(
            (m.HAND_DISTANCE < 0.2) & require_both_sides(m.HAND_ELEVATION > 0.2),
            3,
            reset=m.HAND_DISTANCE > 0.25,
        ),
    ),
    Case(
        "literal",
        "Sit on the floor, legs straight out in front, and lift both arms overhead.",
        check_pose_duration(
            p.SEATED_ON_FLOOR & require_both_sides((m.KNEE_BEND < 45) & c.ARM_RAISED)
        ),
    ),
    Case(
        "literal",
        "Twist the upper body to the left and then to the right without moving the feet.",
        check_sequence(check_any_frame(m.TRUNK_TWIST < -18), check_any_frame(m.TRUNK_TWIST > 18))
        & do.check_stationary(0.3)
        & require_both_sides(~check_any_frame(m.SOLE_Y > 0.1)),
    ),
    Case(
        "literal",
        "Run forward five metres and stop in a crouch.",
        c.JOG_CHECK
        & do.check_displacement(0, 3.5)
        & do.check_stationary(7)
        & check_end((m.PELVIS_Y < 0.76) & (m.SPEED < 0.5)),
    ),
    Case(
        "literal",
        "Walk backwards in a straight line with arms crossed over the chest.",
        c.check_retreat(p.ARMS_FOLDED, 1) & do.check_displacement(180, 1),
    ),
    Case(
        "literal",
        "Point to the left with the left arm, then point straight up with the right.",
        check_ordered_pair(
            check_pose_duration(mirror_sides(p.ARM_SIDEWAYS), 0.25),
            check_pose_duration(p.HAND_OVERHEAD, 0.25),
        ),
    ),
    Case(
        "literal",
        "one step forward, one step right, one step back, one step left",
        check_sequence(
            check_increase(c.FORWARD_OFFSET, 0.2),
            check_increase(c.OFFSET_RIGHT, 0.2),
            check_increase(-c.FORWARD_OFFSET, 0.2),
            check_increase(-c.OFFSET_RIGHT, 0.2),
        )
        & do.check_stationary(1.5),
    ),
    Case(
        "literal",
        "Bring the left knee up to meet the right elbow, twice.",
        check_count(
            (c.ELBOW_TO_OTHER_KNEE < 0.33) & mirror_sides(c.FOOT_RAISED),
            2,
            reset=c.ELBOW_TO_OTHER_KNEE > 0.48,
        ),
    ),
    Case(
        "literal",
        "Swing the right leg forward and back like a pendulum, hands on hips.",
        check_during_pose(
            require_both_sides(p.HAND_ON_HIP) & mirror_sides(m.SOLE_Y < 0.08),
            check_oscillation(m.FOOT_FORWARD_OFFSET, 0.4, 3),
        )
        & do.check_stationary(0.6),
    ),
    Case(
        "literal",
        "Move diagonally forward and to the left for two metres, then wave with the right hand.",
        do.check_displacement(-45, 1.2, 28)
        & check_sequence(check_distance(m.SPEED, 1), g.WAVE_CHECK),
    ),
    Case(
        "literal",
        "Bend the left knee so the heel comes up behind, and grab that ankle with the left hand.",
        check_pose_duration(
            mirror_sides(
                (m.KNEE_BEND > 95)
                & c.FOOT_RAISED
                & (c.HAND_TO_FOOT < 0.3)
                & (m.FOOT_FORWARD_OFFSET < 0.05)
            )
        ),
    ),
    Case(
        "literal",
        "head, shoulders, knees, toes: touch each with both hands in that order",
        check_sequence(
            check_any_frame(require_both_sides(p.HAND_AT_HEAD)),
            check_any_frame(require_both_sides((m.ARM_EXTENSION < 0.27) & (m.HAND_LOCAL_Y < 0.12))),
            check_any_frame(require_both_sides(c.HAND_TO_KNEE < 0.25)),
            check_any_frame(require_both_sides(c.HAND_TO_FOOT < 0.3)),
        ),
    ),
    Case(
        "literal",
        "Sit on a chair, cross the right leg over the left, fold the arms.",
        check_pose_duration(
            m.PELVIS_Y.is_in_range(0.38, 0.75)
            & (m.FOOT_HEIGHT_DIFFERENCE > 0.06)
            & (m.STANCE_WIDTH < 0.08)
            & p.ARMS_FOLDED
        ),
    ),
    Case(
        "literal",
        "Raise and lower the arms alternately: when the left is up the right is down. Four times.",
        check_oscillation(m.HAND_HEIGHT_DIFFERENCE, 0.9, 3)
        & require_both_sides(
            check_min_count(c.ARM_RAISED & mirror_sides(m.HAND_ELEVATION < -0.1), 2)
        ),
    ),
    Case(
        "literal",
        "tap the left foot out to the side and back in, then the right, nothing with the arms",
        check_sequence(
            check_any_frame(mirror_sides(m.FOOT_LATERAL_OFFSET > 0.28) & (m.STANCE_WIDTH > 0.4)),
            check_any_frame(m.STANCE_WIDTH < 0.33),
            check_any_frame((m.FOOT_LATERAL_OFFSET > 0.28) & (m.STANCE_WIDTH > 0.4)),
        )
        & check_most_frames(require_both_sides(p.ARM_LOWERED), 0.85),
    ),
    Case(
        "literal",
        "With the hands clasped behind the back, bow twice.",
        check_count(
            (m.TRUNK_PITCH > 25)
            & require_both_sides(m.HAND_LOCAL_Z < 0)
            & (m.HAND_DISTANCE < 0.35),
            2,
            reset=m.TRUNK_PITCH < 17,
        ),
    ),
    Case(
        "literal",
        "Lie down on your left side and pull the knees up to the chest.",
        check_pose_duration(
            c.SIDE_LYING_POSE
            & (m.get_height(m.SHOULDER_POSITION - m.OTHER_SHOULDER_POSITION) > 0.12)
            & require_both_sides(
                (m.KNEE_BEND > 70) & (m.compute_norm(m.KNEE_POSITION - m.CHEST_POSITION) < 0.62)
            )
        ),
    ),
]
