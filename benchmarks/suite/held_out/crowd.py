"""Sentences by HumanML3D crowd workers (Guo et al. 2022), verbatim. Tests are model-labelled."""

import math

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import composites as c
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_change,
    check_distance,
    check_during_pose,
    check_end,
    check_increase,
    check_min_count,
    check_most_frames,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    mirror_sides,
    require_both_sides,
    require_either_side,
    require_left_only,
)

CASES = [
    Case(
        "crowd",
        "a person balances along a beam",
        c.ADVANCE_CHECK
        & c.check_median(m.SPEED, 0.1, 1.0)
        & (
            check_pose_duration(require_either_side(c.ARM_ABDUCTED), 1)
            | c.check_median(abs(m.STANCE_WIDTH), 0, 0.09)
        ),
    ),
    Case(
        "crowd",
        "a man walks forward, trips to the right and then comes back to the center.",
        c.ADVANCE_CHECK
        & c.STUMBLE_CHECK
        & check_sequence(
            c.STEP_FORWARD_CHECK,
            check_increase(c.OFFSET_RIGHT, 0.2),
            check_increase(-c.OFFSET_RIGHT, 0.15),
        ),
    ),
    Case(
        "crowd",
        "a person kicks alternating legs",
        require_both_sides(check_any_frame(p.KICKING_POSE)),
    ),
    Case(
        "crowd",
        "a person slowly creeps backwards along the ground before turning around and "
        "returning from where they started",
        check_sequence(
            c.check_retreat(m.HEAD_Y < 1.45), require_either_side(check_increase(m.YAW, 120))
        )
        & do.check_return(0.7),
    ),
    Case(
        "crowd",
        "person is light hopping up-and-down",
        c.check_jump_count(2, math.inf)
        & do.check_stationary(0.9)
        & c.check_peak(m.LOWER_SOLE_Y, 0.03, 0.35),
    ),
    Case("crowd", "a person walks forward and back.", c.ADVANCE_CHECK & do.check_return(0.8)),
    Case(
        "crowd",
        "a person shuffles to one side then shuffles back.",
        require_either_side(
            check_sequence(c.STEP_SIDEWAYS_CHECK, mirror_sides(c.STEP_SIDEWAYS_CHECK))
        )
        & check_oscillation(c.OFFSET_RIGHT, 0.35, 2),
    ),
    Case(
        "crowd",
        "a person continually walks forward.",
        do.WALK_CHECK & do.check_displacement(0, 2) & check_most_frames(p.ROOT_MOVING, 0.7),
    ),
    Case(
        "crowd",
        "a person stands in one spot, then lifts their left hand to their face, and then "
        "lowers their hand",
        do.check_stationary(0.5)
        & check_sequence(
            check_any_frame(require_left_only(c.HAND_NEAR_FACE)),
            check_any_frame(require_both_sides(p.ARM_LOWERED)),
        ),
    ),
    Case(
        "crowd",
        "person standing there looks at the watch on his right wrist",
        do.check_stationary(0.5)
        & g.LOOK_AT_WATCH_CHECK
        & check_any_frame(m.HAND_HEIGHT_DIFFERENCE > 0.04),
    ),
    Case(
        "crowd",
        "a person walks from the right to the left in a zig zag line.",
        check_distance(m.SPEED, 2)
        & check_oscillation(c.CHORD_OFFSET, 0.2, 3)
        & ~do.check_stationary(1.5),
    ),
    Case(
        "crowd",
        "a person walks to the right, making a half circle.",
        check_distance(m.FORWARD_SPEED, 1.5)
        & check_change(m.YAW, 110, 260)
        & ~do.check_stationary(0.9),
    ),
    Case(
        "crowd",
        "a person is jogging on a treadmill",
        do.JOG_IN_PLACE_CHECK & do.check_stationary(0.9),
    ),
    Case(
        "crowd",
        "a person takes side steps to the right, then to the left, then back to the "
        "starting position.",
        check_sequence(c.STEP_SIDEWAYS_CHECK, mirror_sides(c.STEP_SIDEWAYS_CHECK))
        & check_end(c.DISPLACEMENT < 0.5)
        & ~do.check_stationary(0.35),
    ),
    Case(
        "crowd",
        "a man holds his arms up at the side of his body and then uses his right hand to "
        "place something in front of him and repeats this motion",
        check_any_frame(require_both_sides(c.ARM_ABDUCTED | p.HAND_LIFTED))
        & check_during_pose(
            mirror_sides(m.HAND_LOCAL_Y > -0.42),
            check_min_count(c.REACHING_POSE, 2, m.HAND_FORWARD_OFFSET < 0.25),
        ),
    ),
    Case(
        "crowd",
        "a person makes a complete circle then stops, leaving his right foot inside the "
        "circle and the left foot outside the circle.",
        require_either_side(check_change(m.YAW, 270))
        & check_distance(m.FORWARD_SPEED, 1.8)
        & check_end(p.STANDING_POSE),
    ),
    Case("crowd", "a person is walking in a clockwise circle.", do.CIRCLE_CHECK),
    Case(
        "crowd",
        "a person appears to be jumproping, then puts both hands together",
        check_sequence(c.check_jump_count(2, math.inf), check_pose_duration(p.HANDS_TOGETHER, 0.2)),
    ),
    Case("crowd", "person is running across.", c.JOG_CHECK & ~do.check_stationary(2)),
    Case(
        "crowd",
        "the person raises their hand as if saluting.",
        require_either_side(check_pose_duration(g.require_other_hand_idle(p.HAND_AT_BROW), 0.25)),
    ),
]
