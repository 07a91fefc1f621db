"""Rare named actions and poses. Prompts and tests are model-labelled."""

import math

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import composites as c
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_distance,
    check_during_pose,
    check_increase,
    check_min_count,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    check_transition,
    mirror_sides,
    require_both_sides,
    require_either_side,
)

CASES = [
    Case(
        "rare",
        "warrior two pose",
        check_pose_duration(
            (m.FOOT_DISTANCE > 0.65)
            & require_either_side(m.KNEE_BEND > 35)
            & require_both_sides(c.ARM_EXTENDED & (m.HAND_ELEVATION < 0.22))
            & (m.HAND_DISTANCE > 1.1)
            & (m.TRUNK_TILT < 30),
            1,
        ),
    ),
    Case(
        "rare",
        "A sumo wrestler performs shiko, the ceremonial leg stomp.",
        require_either_side(
            check_sequence(
                check_any_frame((m.FOOT_HEIGHT_DIFFERENCE > 0.3) & (m.FOOT_LATERAL_OFFSET > 0.35)),
                check_any_frame(c.KNEES_BENT & c.WIDE_STANCE),
            )
        ),
    ),
    Case(
        "rare",
        "Fencer: en garde, advance, lunge.",
        require_either_side(
            check_any_frame((m.FOOT_DISTANCE > 0.65) & (m.PELVIS_Y < 0.85) & c.ARM_EXTENDED)
        )
        & ~do.check_stationary(0.4),
    ),
    Case(
        "rare",
        "an American football referee signals a touchdown",
        check_pose_duration(
            require_both_sides(p.HAND_OVERHEAD & p.STRAIGHT_ARM) & (m.HAND_DISTANCE > 0.22), 0.6
        ),
    ),
    Case(
        "rare",
        "a curler delivers the stone",
        require_either_side(
            check_pose_duration(
                (m.PELVIS_Y < 0.6)
                & (m.STRIDE_LENGTH > 0.5)
                & require_either_side((m.HAND_Y < 0.5) & (m.HAND_FORWARD_OFFSET > 0.1)),
                0.6,
            )
        ),
    ),
    Case(
        "rare",
        "Scything tall grass",
        check_during_pose(
            require_both_sides(m.HAND_ELEVATION < -0.1)
            & (m.HAND_DISTANCE < 0.75)
            & require_either_side(m.HAND_FORWARD_OFFSET > 0.12),
            require_either_side(check_oscillation(m.HAND_LATERAL_OFFSET, 0.3, 3))
            | check_oscillation(c.CHEST_YAW, 40, 3),
        ),
    ),
    Case(
        "rare",
        "He does a burpee.",
        check_sequence(
            check_any_frame(
                (m.CHEST_NORMAL_Y < -0.6)
                & (m.PELVIS_Y < 0.55)
                & require_both_sides(m.KNEE_BEND < 55)
            ),
            check_any_frame(p.AIRBORNE_POSE),
        ),
    ),
    Case(
        "rare",
        "shot put, from the neck",
        require_either_side(
            check_transition(
                (m.HAND_TO_HEAD < 0.3) & (m.ELBOW_BEND > 95),
                (m.ARM_EXTENSION > 0.43)
                & (m.HAND_ELEVATION > 0.08)
                & (m.HAND_SPEED.compute_local_max(0.2) > 1.4),
                seconds=0.8,
            )
        ),
    ),
    Case(
        "rare",
        "child's pose",
        check_pose_duration(
            require_both_sides((m.KNEE_Y < 0.2) & (m.KNEE_BEND > 100))
            & (m.HEAD_Y < 0.42)
            & (m.PELVIS_Y < 0.52)
            & (m.CHEST_NORMAL_Y < -0.5),
            1,
        ),
    ),
    Case(
        "rare",
        "Cossack squat dance, arms folded, kicking the legs out",
        check_during_pose(m.PELVIS_Y < 0.72, check_oscillation(m.STRIDE_LENGTH, 0.35, 3))
        & check_pose_duration(require_both_sides(p.HAND_LIFTED) & (m.PELVIS_Y < 0.72)),
    ),
    Case(
        "rare",
        "Ballet arabesque.",
        require_either_side(
            check_pose_duration(
                (m.FOOT_FORWARD_OFFSET < -0.45)
                & (m.FOOT_HEIGHT_DIFFERENCE > 0.35)
                & (m.KNEE_BEND < 50),
                0.6,
            )
        )
        & check_any_frame(
            require_either_side(m.ARM_EXTENSION > 0.42)
            & require_either_side(m.HAND_ELEVATION > -0.2)
        ),
    ),
    Case(
        "rare",
        "performing chest compressions on someone on the floor",
        check_during_pose(
            (m.PELVIS_Y < 0.65) & c.TWO_HANDED_GRIP & require_both_sides(c.HAND_LOW),
            check_oscillation(m.get_height(m.CHEST_POSITION), 0.025, 6, 4),
        ),
    ),
    Case(
        "rare",
        "A Muslim man prays: standing, bowing with hands on knees, then prostrating.",
        check_sequence(
            check_any_frame(p.UPRIGHT_POSE),
            check_any_frame(p.BENT_OVER & require_both_sides(c.HAND_TO_KNEE < 0.3)),
            check_any_frame((m.HEAD_Y < 0.38) & require_both_sides(m.KNEE_Y < 0.2)),
        ),
    ),
    Case(
        "rare",
        "hopscotch",
        c.check_jump_count(3, math.inf)
        & check_distance(m.FORWARD_SPEED, 0.9)
        & check_any_frame(require_either_side(m.FOOT_HEIGHT_DIFFERENCE > 0.12))
        & check_any_frame((m.STANCE_WIDTH > 0.3) & (abs(m.FOOT_HEIGHT_DIFFERENCE) < 0.06)),
    ),
    Case(
        "rare",
        "glute bridge",
        check_pose_duration(
            (m.CHEST_NORMAL_Y > 0.4)
            & (m.HEAD_Y < 0.3)
            & (m.PELVIS_Y > 0.24)
            & require_both_sides((m.KNEE_BEND > 55) & (m.ANKLE_Y < 0.2)),
            0.4,
        ),
    ),
    Case(
        "rare",
        "twirling a lasso overhead and then throwing it",
        require_either_side(
            check_sequence(
                g.check_hand_oscillation(m.HAND_ELEVATION > 0.12, 0.08, 4),
                check_any_frame(c.REACHING_POSE & (m.HAND_ELEVATION < 0.25)),
            )
        ),
    ),
    Case(
        "rare",
        "a baseball catcher in his stance receives a pitch",
        check_pose_duration(p.SQUATTING_POSE, 1)
        & check_any_frame(p.SQUATTING_POSE & require_either_side(c.REACHING_POSE)),
    ),
    Case(
        "rare",
        "Going under the limbo bar",
        check_during_pose(
            (m.TRUNK_PITCH < -18) & require_both_sides(m.KNEE_BEND > 22),
            check_distance(m.FORWARD_SPEED, 0.35),
        ),
    ),
    Case(
        "rare",
        "a blacksmith hammers on an anvil, holding the tongs in his other hand",
        require_either_side(
            check_during_pose(
                mirror_sides(c.HAND_IN_FRONT),
                check_oscillation(m.HAND_Y, 0.22, 4)
                & check_oscillation(m.HAND_HEIGHT_DIFFERENCE, 0.18, 4),
            )
        ),
    ),
    Case(
        "rare",
        "Do the YMCA arm letters.",
        check_sequence(
            check_any_frame(require_both_sides(c.ARM_RAISED) & (m.HAND_DISTANCE > 0.65)),
            check_any_frame(require_both_sides((m.HAND_LOCAL_Y > -0.1) & (m.ELBOW_BEND > 70))),
            check_any_frame(
                require_either_side((m.HAND_LOCAL_X < 0.05) & mirror_sides(m.HAND_LOCAL_X > 0.3))
            ),
            check_any_frame(require_both_sides(c.ARM_RAISED) & (m.HAND_DISTANCE < 0.4)),
        ),
    ),
    Case(
        "rare",
        "making a snow angel",
        check_during_pose(
            p.SUPINE_POSE,
            require_both_sides(check_oscillation(m.HAND_LOCAL_Y, 0.3, 3))
            & check_oscillation(m.FOOT_DISTANCE, 0.25, 3),
        ),
    ),
    Case(
        "rare",
        "Volleyball forearm pass (a dig)",
        check_any_frame(c.KNEES_BENT)
        & check_during_pose(
            (m.HAND_DISTANCE < 0.25)
            & require_both_sides((m.ARM_EXTENSION > 0.38) & (m.HAND_FORWARD_OFFSET > 0.12)),
            check_increase(m.HAND_Y, 0.12),
        ),
    ),
    Case(
        "rare",
        "A whirling dervish",
        require_either_side(
            check_during_pose(
                require_both_sides(m.HAND_LOCAL_Y > -0.3) & (m.HAND_DISTANCE > 0.7),
                check_increase(m.YAW, 500),
            )
        )
        & do.check_stationary(1.6),
    ),
    Case(
        "rare",
        "ten-pin bowling: approach and release",
        check_distance(m.FORWARD_SPEED, 0.7)
        & require_either_side(
            check_transition(
                m.HAND_FORWARD_OFFSET < -0.18,
                (m.HAND_Y < 0.65),
                m.HAND_FORWARD_OFFSET > 0.28,
                seconds=1,
            )
        ),
    ),
    Case(
        "rare",
        "Karate Kid crane stance followed by the kick",
        check_sequence(
            check_pose_duration(
                require_either_side(p.KNEE_RAISED) & require_both_sides(m.HAND_ELEVATION > -0.1),
                0.5,
            ),
            check_any_frame(require_either_side(p.KICKING_POSE)),
        ),
    ),
    Case(
        "rare",
        "mountain climbers",
        check_during_pose(
            (m.CHEST_NORMAL_Y < -0.5) & require_both_sides(m.HAND_Y < 0.22),
            check_oscillation(m.KNEE_BEND - mirror_sides(m.KNEE_BEND), 60, 4),
        ),
    ),
    Case(
        "rare",
        "Triangle pose (trikonasana)",
        check_pose_duration(
            (m.FOOT_DISTANCE > 0.55)
            & (m.TRUNK_TILT > 40)
            & require_either_side((m.HAND_HEIGHT_DIFFERENCE > 0.85) & c.ARM_RAISED)
            & require_both_sides(m.KNEE_BEND < 45),
            1,
        ),
    ),
    Case(
        "rare",
        "paddling a canoe, kneeling, two strokes on each side",
        check_during_pose(
            m.PELVIS_Y < 0.65,
            require_both_sides(
                check_any_frame((m.HAND_HEIGHT_DIFFERENCE > 0.15) & (m.HAND_LATERAL_OFFSET < 0.12))
            )
            & require_either_side(check_oscillation(m.HAND_FORWARD_OFFSET, 0.18, 4)),
        )
        & check_pose_duration(p.KNEELING_POSE, 1),
    ),
    Case(
        "rare",
        "soccer throw-in",
        check_transition(
            require_both_sides((m.HAND_ELEVATION > 0.12) & (m.HAND_LOCAL_Z < 0.12))
            & (m.HAND_DISTANCE < 0.45),
            require_both_sides(m.HAND_FORWARD_OFFSET > 0.25),
            seconds=0.8,
        ),
    ),
    Case(
        "rare",
        "Sowing seed by hand across a field, from a bag at the hip",
        c.ADVANCE_CHECK
        & require_either_side(
            check_min_count(
                (m.HAND_LOCAL_Y > -0.38) & ((m.HAND_LOCAL_X > 0.38) | (m.HAND_LOCAL_Z > 0.36)),
                2,
                m.HAND_LOCAL_X < 0.2,
            )
        ),
    ),
    Case(
        "rare",
        "a sprinter in the blocks: on your marks, set, go",
        check_sequence(
            check_pose_duration(require_both_sides(m.HAND_Y < 0.28) & (m.PELVIS_Y < 0.9), 0.4),
            c.JOG_CHECK,
        ),
    ),
    Case(
        "rare",
        "Haka: wide stance, slapping the thighs and stamping",
        check_pose_duration(c.KNEES_BENT & (m.FOOT_DISTANCE > 0.42), 0.7)
        & require_both_sides(check_oscillation(c.HAND_TO_KNEE, 0.12, 4))
        & check_any_frame(require_either_side(m.FOOT_HEIGHT_DIFFERENCE > 0.06)),
    ),
    Case(
        "rare",
        "Olympic clean and jerk",
        check_sequence(
            check_any_frame(require_both_sides(c.HAND_LOW)),
            check_any_frame(
                require_both_sides(m.HAND_ELEVATION.is_in_range(-0.18, 0.18)) & (m.TRUNK_TILT < 35)
            ),
            check_pose_duration(require_both_sides(p.HAND_OVERHEAD), 0.3),
        ),
    ),
    Case(
        "rare",
        "skipping a stone across a lake",
        require_either_side(
            check_transition(
                (m.HAND_FORWARD_OFFSET < 0) & (m.HAND_LOCAL_X > 0.28),
                (m.HAND_FORWARD_OFFSET > 0.25)
                & (m.HAND_ELEVATION < 0.1)
                & (m.HAND_SPEED.compute_local_max(0.15) > 2),
                seconds=0.6,
            )
        ),
    ),
    Case(
        "rare",
        "Crab walk",
        check_during_pose(
            (m.CHEST_NORMAL_Y > 0.3)
            & require_both_sides(m.HAND_Y < 0.25)
            & m.PELVIS_Y.is_in_range(0.17, 0.6),
            check_distance(m.SPEED, 0.5),
        ),
    ),
    Case(
        "rare",
        "ringing a heavy church bell by its rope",
        check_during_pose(
            m.HAND_DISTANCE < 0.4,
            check_min_count(
                require_both_sides(m.HAND_ELEVATION > 0.08),
                2,
                require_both_sides(m.HAND_ELEVATION < -0.08),
            )
            & check_oscillation(m.HAND_Y, 0.35, 3),
        ),
    ),
    Case(
        "rare",
        "Usain Bolt's lightning bolt victory pose",
        require_either_side(
            check_pose_duration(
                (m.ARM_EXTENSION > 0.43)
                & (m.HAND_ELEVATION > 0.08)
                & (m.HAND_LOCAL_X > 0.35)
                & mirror_sides((m.ELBOW_BEND > 65) & (m.HAND_LOCAL_Y > -0.25)),
                0.7,
            )
        ),
    ),
    Case(
        "rare",
        "discus throw with a full spin",
        require_either_side(check_increase(m.YAW, 280))
        & check_any_frame(
            require_either_side(
                c.ARM_EXTENDED & (m.compute_norm(m.WRIST_POSITION.compute_derivative()) > 3)
            )
        ),
    ),
    Case(
        "rare",
        "operating a two-man crosscut saw",
        check_during_pose(
            (m.HAND_DISTANCE < 0.45) & require_both_sides(m.HAND_ELEVATION < 0.05),
            require_both_sides(check_oscillation(m.HAND_FORWARD_OFFSET, 0.17, 4))
            | require_either_side(check_oscillation(m.HAND_LATERAL_OFFSET, 0.25, 4)),
        )
        & do.check_stationary(0.8),
    ),
    Case(
        "rare",
        "a pistol squat",
        require_either_side(
            check_any_frame(
                (m.PELVIS_Y < 0.6)
                & (m.KNEE_BEND > 85)
                & (m.SOLE_Y < 0.1)
                & mirror_sides((m.KNEE_BEND < 50) & (m.FOOT_FORWARD_OFFSET > 0.45))
                & (m.PELVIS_Y > 0.2)
            )
        )
        & c.STAND_UP_CHECK,
    ),
]
