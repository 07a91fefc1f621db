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
    check_during_pose,
    check_end,
    check_increase,
    check_min_count,
    check_most_frames,
    check_ordered_pair,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    check_transition,
    mirror_sides,
    require_both_sides,
    require_either_side,
    require_left_only,
    require_right_only,
)

CASES = [
    Case("crowd", "a person seems to be hopping on his legs.", c.check_jump_count(2, math.inf)),
    Case(
        "crowd",
        "a person waves with his right hand and then his left hand.",
        check_ordered_pair(g.WAVE_CHECK, mirror_sides(g.WAVE_CHECK)),
    ),
    Case(
        "crowd",
        "a person takes a large step backwards and to the right.",
        check_any_frame((c.FORWARD_OFFSET < -0.2) & (c.OFFSET_RIGHT > 0.15))
        & do.check_stationary(2)
        & check_any_frame(m.FOOT_DISTANCE > 0.42),
    ),
    Case(
        "crowd",
        "a person lifts up their left arm and dramatically dunks it down.",
        mirror_sides(c.DOWNSTROKE_CHECK)
        & check_any_frame(require_left_only(m.HAND_ELEVATION > 0.15)),
    ),
    Case(
        "crowd",
        "a person running while making the small circle",
        c.JOG_CHECK & require_either_side(check_change(m.YAW, 230)) & do.check_stationary(4.5),
    ),
    Case(
        "crowd",
        "a person walks backwards and turns around.",
        check_sequence(
            c.check_retreat(p.UPRIGHT_POSE, 0.6), require_either_side(check_increase(m.YAW, 120))
        ),
    ),
    Case(
        "crowd",
        "the person stands still and moves a few things around with their right hand.",
        do.check_stationary(0.5)
        & g.check_hand_oscillation(c.HAND_IN_FRONT, 0.1, 3, 8)
        & ~check_pose_duration(require_left_only(c.REACHING_POSE), 1),
    ),
    Case(
        "crowd",
        "a person walks to the right then back to the left and repeats the motion.",
        check_oscillation(c.PRINCIPAL_OFFSET, 0.6, 3, 20) & do.check_steps(3)
        | check_oscillation(c.OFFSET_RIGHT, 0.6, 3, 20),
    ),
    Case(
        "crowd",
        "a person kicked the right leg",
        require_right_only(check_any_frame(p.KICKING_POSE)),
    ),
    Case(
        "crowd",
        "a person raises both of their hands in the air and shakes their hips from side to side.",
        check_during_pose(
            require_both_sides(m.HAND_ELEVATION > 0.05), check_oscillation(m.HIP_SWAY, 0.04, 3)
        ),
    ),
    Case(
        "crowd",
        "walking backwards then standing still.",
        check_sequence(do.WALK_BACK_CHECK, do.STOP_CHECK) & check_end(p.STANDING_POSE),
    ),
    Case(
        "crowd",
        "the person pick something up and then moved it to the other side.",
        require_either_side(
            check_during_pose(
                c.HAND_IN_FRONT | c.HAND_LOW,
                require_either_side(
                    check_increase(
                        m.compute_dot_product(m.WRIST_POSITION - m.PELVIS_POSITION, m.RIGHT), 0.3
                    )
                    | check_increase(c.CHEST_YAW, 40)
                    | check_increase(c.OFFSET_RIGHT, 0.4)
                ),
            )
        ),
    ),
    Case(
        "crowd",
        "person turns jogs quickly to the left then to the right",
        c.JOG_CHECK
        & check_sequence(check_increase(-c.OFFSET_RIGHT, 0.7), check_increase(c.OFFSET_RIGHT, 0.7)),
    ),
    Case(
        "crowd",
        "take some thing and put it on the some other place.",
        require_either_side(
            check_any_frame(c.REACHING_POSE | c.HAND_LOW)
            & (
                check_oscillation(m.HAND_FORWARD_OFFSET, 0.15, 3)
                | check_oscillation(m.HAND_LATERAL_OFFSET, 0.25, 1)
                | check_oscillation(m.HAND_Y, 0.25, 3)
            )
        ),
    ),
    Case(
        "crowd",
        "a person does a throwing motion with his right arm",
        c.TOSS_CHECK & check_any_frame(require_right_only(m.HAND_ELEVATION > -0.15)),
    ),
    Case(
        "crowd",
        "a person is doing multiple cart wheels.",
        check_min_count(
            p.INVERTED_POSE & require_both_sides(m.ANKLE_Y > 0.8), 2, m.HEAD_Y > m.PELVIS_Y + 0.2
        ),
    ),
    Case(
        "crowd",
        "stretching arms above head.",
        check_pose_duration(require_both_sides(p.HAND_OVERHEAD), 0.5),
    ),
    Case(
        "crowd",
        "a person runs backwards from one end to the other.",
        c.check_retreat((m.FORWARD_SPEED < -1.3) | p.RUNNING_GAIT, 1.5),
    ),
    Case(
        "crowd",
        "a person working out running in place",
        do.JOG_IN_PLACE_CHECK & do.check_stationary(0.9),
    ),
    Case(
        "crowd",
        "a man suddenly bends forward at his waist.",
        check_transition(m.TRUNK_PITCH < 18, p.BENT_OVER, seconds=0.8) & do.check_stationary(0.8),
    ),
    Case(
        "crowd",
        "this person is standing still but moving the top half of their body in a "
        "circular clockwise motion",
        do.check_stationary(0.6) & c.check_circle(m.TRUNK_PITCH, m.TRUNK_ROLL, 14, 2),
    ),
    Case(
        "crowd",
        "the person goes from walking to running",
        check_sequence(do.FEW_STEPS_CHECK, c.JOG_CHECK),
    ),
    Case(
        "crowd",
        "the person is using his hand gesture to touch his nose.",
        require_either_side(check_pose_duration(g.require_other_hand_idle(p.HAND_AT_FACE), 0.25)),
    ),
    Case(
        "crowd",
        "a person reaches out hand.",
        require_either_side(check_pose_duration(c.ARM_EXTENDED & (m.HAND_ELEVATION < 0.35), 0.25)),
    ),
    Case(
        "crowd",
        "a person raises their right hand up to their head in front of their face.",
        check_pose_duration(require_right_only(c.HAND_NEAR_FACE), 0.3),
    ),
    Case(
        "crowd",
        "a person walking in a shuffling manner",
        c.ADVANCE_CHECK
        & c.check_median(m.SPEED, 0.1, 0.9)
        & c.check_peak(abs(m.STRIDE_LENGTH), 0.05, 0.48)
        & ~check_any_frame(require_either_side(m.SOLE_Y > 0.14)),
    ),
    Case(
        "crowd",
        "a person makes a short jump up in place, then shuffles right to left.",
        check_sequence(
            check_any_frame(p.AIRBORNE_POSE & (m.SPEED < 0.6)),
            require_either_side(c.STEP_SIDEWAYS_CHECK),
        )
        & mirror_sides(c.STEP_SIDEWAYS_CHECK),
    ),
    Case(
        "crowd",
        "a man plays a violin with his left hand.",
        require_either_side(
            g.check_hand_oscillation(
                mirror_sides((m.HAND_LOCAL_Y > -0.22) & (m.ARM_EXTENSION > 0.22))
                & (m.HAND_LOCAL_Y > -0.4),
                0.06,
                4,
                5,
            )
        ),
    ),
    Case(
        "crowd",
        "man does jumping jacks while standing in place.",
        do.JUMPING_JACKS_CHECK & do.check_stationary(0.8),
    ),
    Case(
        "crowd",
        "a person lifts something with two hands, then tilts one side of it upwards",
        check_sequence(
            check_during_pose(
                require_both_sides(c.HAND_IN_FRONT | c.HAND_LOW),
                require_both_sides(check_increase(m.HAND_Y, 0.1)),
            ),
            check_any_frame(
                require_either_side(m.HAND_HEIGHT_DIFFERENCE > 0.12)
                & require_both_sides(m.HAND_ELEVATION > -0.45)
            ),
        ),
    ),
    Case(
        "crowd",
        "a person raised the hands and lean it into face",
        check_pose_duration(require_both_sides(c.HAND_NEAR_FACE), 0.3),
    ),
    Case(
        "crowd",
        "a person is walking forward, stops, then puts his right hand by his face and "
        "keeps it there",
        check_sequence(
            do.FEW_STEPS_CHECK,
            check_pose_duration(require_right_only(m.HAND_TO_HEAD < 0.33) & p.IN_PLACE, 0.7),
        )
        & check_end(m.HAND_TO_HEAD < 0.36),
    ),
    Case(
        "crowd",
        "a person raised hiw right hand and pull it down, and keep doing it",
        check_min_count(require_right_only(m.HAND_ELEVATION > -0.05), 2, m.HAND_ELEVATION < -0.15),
    ),
    Case(
        "crowd",
        "a person takes many small jumps while shaking their arms and body.",
        c.check_jump_count(4, math.inf)
        & require_both_sides(check_most_frames(m.HAND_SPEED.smooth_values(0.4) > 0.4, 0.4)),
    ),
    Case("crowd", "a man waves his left arm.", require_left_only(g.WAVE_CHECK)),
    Case(
        "crowd",
        "a person pushes something forward and then pulls it back.",
        require_either_side(
            check_transition(
                m.HAND_FORWARD_OFFSET < 0.25,
                c.REACHING_POSE & (m.HAND_FORWARD_OFFSET > 0.34),
                (m.HAND_FORWARD_OFFSET < 0.24) & (m.ELBOW_BEND > 45),
                seconds=3,
            )
        ),
    ),
    Case(
        "crowd",
        "a person jumps to the side, then stands still.",
        check_any_frame(p.AIRBORNE_POSE & (abs(m.SIDE_SPEED) > 0.4))
        & check_end(p.STANDING_POSE & (abs(c.OFFSET_RIGHT) > 0.25)),
    ),
    Case(
        "crowd",
        "someone walks forward, turns around, and then walks back.",
        check_sequence(
            do.FEW_STEPS_CHECK,
            require_either_side(check_increase(m.YAW, 120)),
            c.STEP_FORWARD_CHECK,
        )
        & do.check_return(0.9),
    ),
    Case(
        "crowd",
        "a person does arm stretches.",
        do.check_stationary(1)
        & require_either_side(
            check_pose_duration(
                c.ARM_EXTENDED | p.HAND_BEHIND_HEAD | (p.HAND_LIFTED & (m.HAND_LOCAL_X < -0.1)), 0.8
            )
        ),
    ),
    Case(
        "crowd",
        "a person is stretching their arms.",
        do.check_stationary(1)
        & require_both_sides(
            check_pose_duration(
                c.ARM_EXTENDED | p.HAND_BEHIND_HEAD | (p.HAND_LIFTED & (m.HAND_LOCAL_X < 0)), 0.5
            )
        ),
    ),
]
