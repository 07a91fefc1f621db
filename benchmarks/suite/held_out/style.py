"""Characters, moods, injuries and gaits. Prompts and tests are model-labelled."""

import math

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import composites as c
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_distance,
    check_during_pose,
    check_end,
    check_min_count,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    check_transition,
    require_both_sides,
    require_either_side,
)

CASES = [
    Case(
        "style",
        "classic movie zombie",
        c.check_advance(require_either_side(c.REACHING_POSE), 0.6)
        & c.check_median(m.SPEED, 0.1, 1),
    ),
    Case(
        "style",
        "A toddler's tantrum: stamping and flinging the arms about",
        check_min_count(require_either_side(m.FOOT_HEIGHT_DIFFERENCE > 0.08) | p.AIRBORNE_POSE, 3)
        & require_both_sides(check_oscillation(m.HAND_Y, 0.18, 4))
        & do.check_stationary(1.5),
    ),
    Case(
        "style",
        "Heartbroken, dragging his feet, head hanging.",
        c.check_advance(c.HEAD_LOWERED) & c.check_median(m.SPEED, 0.1, 0.9),
    ),
    Case(
        "style",
        "A little girl skipping happily down the lane",
        c.check_jump_count(3, math.inf)
        & check_distance(m.FORWARD_SPEED, 1.5)
        & require_both_sides(check_any_frame(m.FOOT_HEIGHT_DIFFERENCE > 0.12)),
    ),
    Case(
        "style",
        "Ninja run, torso forward and arms trailing behind",
        c.check_advance(
            (m.TRUNK_PITCH > 15)
            & require_both_sides(m.HAND_FORWARD_OFFSET < -0.12)
            & (m.SPEED > 1.4),
            1.5,
        ),
    ),
    Case(
        "style",
        "a chicken, flapping its wings and pecking",
        require_both_sides(check_oscillation(m.ELBOW_LOCAL_Y, 0.06, 4))
        & check_pose_duration(require_both_sides(m.ELBOW_BEND > 70), 1)
        & (check_oscillation(m.TRUNK_PITCH, 12, 2) | check_oscillation(m.HEAD_PITCH, 15, 3)),
    ),
    Case(
        "style",
        "an astronaut bounding across the Moon",
        check_distance(m.FORWARD_SPEED, 1.5)
        & check_min_count((m.LOWER_SOLE_Y > 0.06) & (m.PELVIS_Y > 0.98), 2)
        & c.check_median(m.SPEED, 0.3, 2.4),
    ),
    Case(
        "style",
        "wounded soldier pulling himself along on his belly",
        check_during_pose(c.PRONE, check_distance(m.SPEED, 0.5)),
    ),
    Case(
        "style",
        "Paranoid, he walks on while constantly checking behind him.",
        c.ADVANCE_CHECK
        & (check_min_count(abs(m.TRUNK_TWIST) > 20, 2) | check_oscillation(c.CHEST_YAW, 45, 3)),
    ),
    Case(
        "style",
        "Terrified, cowering low with the arms over the head",
        check_pose_duration(
            (m.HEAD_Y < 1.2)
            & require_both_sides((m.HAND_TO_HEAD < 0.36) & (m.HAND_LOCAL_Y > -0.03)),
            0.8,
        ),
    ),
    Case(
        "style",
        "Geisha in a tight kimono: tiny quick steps, hands folded in front.",
        c.check_advance(c.TWO_HANDED_GRIP & require_both_sides(m.HAND_LOCAL_Z > 0.05), 0.5)
        & c.check_peak(abs(m.STRIDE_LENGTH), 0.05, 0.4),
    ),
    Case(
        "style",
        "a kid pretending to be an aeroplane, banking left and right",
        check_during_pose(
            require_both_sides(m.HAND_LOCAL_X > 0.48),
            check_distance(m.SPEED, 1) & check_oscillation(m.HAND_HEIGHT_DIFFERENCE, 0.3, 2),
        ),
    ),
    Case(
        "style",
        "T. rex stomping around with tiny arms",
        check_during_pose(
            require_both_sides((m.ELBOW_BEND > 75) & (m.HAND_LOCAL_Z > 0.06)),
            check_distance(m.SPEED, 0.8) & check_oscillation(m.FOOT_HEIGHT_DIFFERENCE, 0.18, 3),
        ),
    ),
    Case(
        "style",
        "Wading through waist-deep water, arms held up clear of it",
        c.check_advance(require_both_sides(m.HAND_LOCAL_Y > -0.3), 0.7)
        & c.check_median(m.SPEED, 0.1, 0.9),
    ),
    Case(
        "style",
        "Olympic race walker",
        c.check_advance((m.SPEED > 1.4) & require_both_sides(m.ELBOW_BEND > 50), 2)
        & ~check_pose_duration(m.LOWER_SOLE_Y > 0.06, 0.15),
    ),
    Case(
        "style",
        "sobbing into her hands",
        check_pose_duration(require_both_sides(c.HAND_NEAR_FACE), 1.2),
    ),
    Case(
        "style",
        "a marionette whose strings are suddenly cut",
        check_transition(m.HEAD_Y > 1.3, (m.HEAD_Y < 0.85) & (m.PELVIS_Y < 0.5), seconds=1.3)
        & check_end(m.HEAD_Y < 0.9),
    ),
    Case(
        "style", "a prowling cat on all fours", do.CRAWL_CHECK & c.check_median(m.SPEED, 0.1, 0.9)
    ),
    Case(
        "style",
        "Groucho Marx walk: knees bent, leaning forward, gliding along fast",
        c.check_advance((m.PELVIS_Y < 0.86) & (m.TRUNK_PITCH > 10) & (m.SPEED > 0.75), 1.3),
    ),
    Case(
        "style",
        "A victorious footballer runs, drops to his knees and throws his arms wide.",
        check_sequence(
            c.JOG_CHECK,
            check_any_frame(require_both_sides(m.KNEE_Y < 0.2) & (m.HAND_DISTANCE > 0.85)),
        ),
    ),
]
