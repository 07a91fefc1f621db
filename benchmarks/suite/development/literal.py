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
    check_oscillation,
    check_pose_duration,
    check_sequence,
    mirror_sides,
    require_both_sides,
    require_either_side,
    require_left_only,
    require_right_only,
)

CASES = [
    Case(
        "literal",
        "Left hand on the hip, right arm straight up. Hold it.",
        check_pose_duration(mirror_sides(p.HAND_ON_HIP) & p.HAND_OVERHEAD, 1),
    ),
    Case(
        "literal",
        "take three steps backward, then kneel on the right knee",
        check_sequence(c.check_retreat(p.UPRIGHT_POSE, 0.7), check_pose_duration(p.ON_ONE_KNEE)),
    ),
    Case(
        "literal",
        "jump twice, then squat once",
        c.check_jump_count(2)
        & check_sequence(
            c.check_jump_count(2),
            check_pose_duration(c.LOW_SQUAT, 0.2),
            check_any_frame(p.UPRIGHT_POSE),
        ),
    ),
    Case(
        "literal",
        "Stand on the left leg with the right knee lifted to hip height and both arms "
        "out to the sides",
        check_pose_duration(p.KNEE_RAISED & require_both_sides(c.ARM_ABDUCTED), 0.8),
    ),
    Case(
        "literal",
        "sidestep left twice while keeping both hands on top of the head",
        check_during_pose(require_both_sides(p.HAND_ON_HEAD), check_distance(-m.SIDE_SPEED, 0.4)),
    ),
    Case(
        "literal",
        "Walk forward with the left arm held straight out in front and the right hand "
        "behind the back.",
        c.check_advance(mirror_sides(p.ARM_FORWARD) & c.HAND_ON_LOWER_BACK),
    ),
    Case(
        "literal",
        "Raise the right arm sideways to shoulder height, then the left, then drop both together",
        check_sequence(
            check_any_frame(p.ARM_SIDEWAYS & mirror_sides(m.HAND_LOCAL_Y < -0.25)),
            check_any_frame(require_both_sides(p.ARM_SIDEWAYS)),
            check_any_frame(require_both_sides(p.ARM_LOWERED)),
        ),
    ),
    Case(
        "literal",
        "kick forward with the left leg, then out to the side with the right",
        check_sequence(
            check_any_frame(mirror_sides(p.KICKING_POSE & (m.FOOT_FORWARD_OFFSET > 0.3))),
            check_any_frame((m.FOOT_HEIGHT_DIFFERENCE > 0.25) & (m.FOOT_LATERAL_OFFSET > 0.42)),
        ),
    ),
    Case(
        "literal",
        "Feet wide apart, bend forward until both palms are flat on the floor",
        check_pose_duration(
            c.WIDE_STANCE & require_both_sides(m.HAND_Y < 0.25) & (m.PELVIS_Y > 0.55), 0.3
        ),
    ),
    Case(
        "literal",
        "hop on the left foot four times",
        mirror_sides(do.HOP_CHECK) & c.check_jump_count(4, 5),
    ),
    Case(
        "literal",
        "Lunge forward on the right leg, return, then lunge on the left.",
        check_sequence(c.LUNGE_CHECK, check_any_frame(p.UPRIGHT_POSE), mirror_sides(c.LUNGE_CHECK)),
    ),
    Case(
        "literal",
        "walk 4 steps, stop, turn right, walk 2 more",
        check_sequence(do.WALK_CHECK, c.TURN_CHECK, c.STEP_FORWARD_CHECK)
        & do.check_turn(90)
        & check_end((c.FORWARD_OFFSET > 1.2) & (c.OFFSET_RIGHT > 0.5)),
    ),
    Case(
        "literal",
        "Lie on your back and raise the left leg straight up; the right one stays on the floor.",
        check_pose_duration(
            p.SUPINE_POSE
            & mirror_sides((m.ANKLE_Y > 0.6) & (m.KNEE_BEND < 50))
            & (m.ANKLE_Y < 0.25),
            0.4,
        ),
    ),
    Case(
        "literal",
        "right hand on left shoulder, left hand on right shoulder, then bow",
        check_pose_duration(
            require_both_sides(c.HAND_TO_OTHER_SHOULDER < 0.25) & (m.TRUNK_PITCH > 22), 0.3
        ),
    ),
    Case(
        "literal",
        "Punch left, left, right.",
        check_sequence(
            mirror_sides(check_min_count(p.PUNCHING_POSE, 2, m.ARM_EXTENSION < 0.38)), g.PUNCH_CHECK
        )
        & check_count(p.PUNCHING_POSE, 1, reset=m.ARM_EXTENSION < 0.38),
    ),
    Case(
        "literal",
        "Lean the torso to the right with the left arm arched over the head",
        check_pose_duration((m.TRUNK_ROLL > 14) & mirror_sides(m.HAND_LOCAL_Y > 0.22)),
    ),
    Case(
        "literal",
        "Get on hands and knees, then extend the right leg straight behind you.",
        check_pose_duration(
            p.QUADRUPED_POSE & mirror_sides(m.KNEE_Y < 0.2) & (m.ANKLE_Y > 0.3) & (m.KNEE_BEND < 50)
        ),
    ),
    Case(
        "literal",
        "jump and turn 180 in the air, land facing the opposite way",
        check_during_pose(
            p.AIRBORNE_POSE.compute_local_max(0.2), require_either_side(check_increase(m.YAW, 100))
        )
        & require_either_side(do.check_turn(180, 50)),
    ),
    Case(
        "literal",
        "Three squats with the arms held straight out in front.",
        c.check_squat_count(3)
        & check_min_count(c.LOW_SQUAT & require_both_sides(c.REACHING_POSE), 3),
    ),
    Case(
        "literal",
        "Go up on tiptoe, reach both hands to the ceiling, then drop into a deep squat.",
        check_sequence(
            check_any_frame(p.ON_TIPTOE & require_both_sides(c.ARM_RAISED)),
            check_any_frame(p.SQUATTING_POSE),
        ),
    ),
    Case(
        "literal",
        "Circle the left arm in big loops while the right arm hangs still.",
        mirror_sides(
            c.check_circle(m.HAND_LOCAL_Y, m.HAND_LOCAL_Z, 0.35)
            | c.check_circle(m.HAND_LOCAL_Y, m.HAND_LOCAL_X, 0.35)
        )
        & check_most_frames(p.ARM_LOWERED, 0.85),
    ),
    Case(
        "literal",
        "Kneel on both knees, put your hands behind your head and stay like that.",
        check_pose_duration(p.ON_BOTH_KNEES & require_both_sides(p.HAND_BEHIND_HEAD), 0.8)
        & check_end(p.KNEELING_POSE),
    ),
    Case(
        "literal",
        "walk a counterclockwise circle with the right hand raised above the head the entire time",
        mirror_sides(do.CIRCLE_CHECK) & check_most_frames(require_right_only(c.ARM_RAISED), 0.7),
    ),
    Case(
        "literal",
        "Jump forward with both feet, then jump back to where you began.",
        check_sequence(
            check_any_frame(p.AIRBORNE_POSE & (m.FORWARD_SPEED > 0.35)),
            check_any_frame(p.AIRBORNE_POSE & (m.FORWARD_SPEED < -0.3)),
        )
        & do.check_return(0.3),
    ),
    Case(
        "literal",
        "Upper arms out level with the shoulders, elbows bent 90 degrees, hands pointing up",
        check_pose_duration(require_both_sides(p.FLEXING_POSE & (m.ELBOW_BEND < 125)), 0.8),
    ),
    Case(
        "literal",
        "Squat down, put the left hand on the ground and raise the right one to the sky.",
        check_pose_duration(
            (m.PELVIS_Y < 0.7) & mirror_sides(m.HAND_Y < 0.28) & (m.HAND_ELEVATION > 0.22), 0.4
        ),
    ),
    Case(
        "literal",
        "stamp the right foot three times",
        c.STOMP_CHECK
        & check_count(m.FOOT_HEIGHT_DIFFERENCE > 0.07, 3, reset=m.FOOT_HEIGHT_DIFFERENCE < 0.035)
        & do.check_stationary(0.5),
    ),
    Case(
        "literal",
        "Lie face down, then roll over onto the back and sit up.",
        check_sequence(
            check_any_frame(p.PRONE_POSE),
            check_any_frame(p.SUPINE_POSE),
            check_any_frame(p.SEATED_ON_FLOOR),
        ),
    ),
    Case(
        "literal",
        "March in place, knees high, with both arms locked overhead.",
        check_during_pose(require_both_sides(c.ARM_RAISED), do.MARCH_CHECK)
        & do.check_stationary(0.8),
    ),
    Case(
        "literal",
        "Take one long step to the right, bring the feet together, and salute with the left hand.",
        check_sequence(
            check_increase(c.OFFSET_RIGHT, 0.3),
            check_pose_duration(require_left_only(p.HAND_AT_BROW) & (m.FOOT_DISTANCE < 0.35), 0.3),
        ),
    ),
    Case(
        "literal",
        "Right arm points forward, left arm points backward, both horizontal.",
        check_pose_duration(
            p.ARM_FORWARD
            & mirror_sides((m.HAND_FORWARD_OFFSET < -0.22) & (m.HAND_ELEVATION > -0.28))
        ),
    ),
    Case(
        "literal",
        "Walk forward three steps and then walk backward three steps without turning around.",
        check_sequence(do.FEW_STEPS_CHECK, c.check_retreat(p.UPRIGHT_POSE, 0.7))
        & ~check_any_frame(abs(c.HEADING) > 60),
    ),
    Case(
        "literal",
        "Spin twice to the left with the arms stretched out.",
        do.check_turn(-720, 130)
        & check_during_pose(require_both_sides(c.ARM_ABDUCTED), check_increase(-m.YAW, 360)),
    ),
    Case(
        "literal",
        "Keep the back flat and hinge forward to horizontal, arms spread like wings, "
        "then come back up.",
        check_sequence(
            check_any_frame(
                (m.TRUNK_PITCH > 60)
                & (m.PELVIS_Y > 0.7)
                & require_both_sides(m.HAND_LOCAL_X > 0.48)
            ),
            check_any_frame(p.UPRIGHT_POSE),
        ),
    ),
    Case(
        "literal",
        "Stay in a half squat and move four steps to the right.",
        check_during_pose(c.KNEES_BENT, check_distance(m.SIDE_SPEED, 0.7)),
    ),
    Case(
        "literal",
        "Cover your eyes with the left hand and feel ahead with the right as you walk "
        "slowly forward.",
        c.check_advance(mirror_sides(c.HAND_NEAR_FACE) & c.REACHING_POSE, 0.6)
        & c.check_median(m.SPEED, 0.1, 1),
    ),
    Case(
        "literal",
        "Drop to a plank, do two push-ups, stand up again.",
        check_during_pose(
            (m.CHEST_NORMAL_Y < -0.6) & (m.PELVIS_Y < 0.6),
            check_oscillation(m.get_height(m.CHEST_POSITION), 0.1, 4),
        )
        & check_any_frame(p.PLANK)
        & check_end(m.PELVIS_Y > 0.75),
    ),
    Case(
        "literal",
        "Turn around, take two steps, and sit down on the ground.",
        check_sequence(
            do.TURN_AROUND_CHECK, c.STEP_FORWARD_CHECK, check_pose_duration(p.SEATED_ON_FLOOR, 0.3)
        ),
    ),
    Case(
        "literal",
        "Jump to the left, jump to the right, then jump straight up with both arms raised.",
        check_sequence(
            check_any_frame(p.AIRBORNE_POSE & (m.SIDE_SPEED < -0.3)),
            check_any_frame(p.AIRBORNE_POSE & (m.SIDE_SPEED > 0.3)),
            check_any_frame(p.AIRBORNE_POSE & require_both_sides(c.ARM_RAISED)),
        ),
    ),
    Case(
        "literal",
        "Pat the top of your head with the right hand while the left rubs the stomach.",
        check_during_pose(
            p.HAND_ON_HEAD & mirror_sides(c.HAND_ON_TORSO),
            g.check_hand_oscillation(p.HAND_ON_HEAD, 0.02, 3)
            & mirror_sides(g.check_hand_oscillation(c.HAND_ON_TORSO, 0.025, 3)),
        ),
    ),
]
