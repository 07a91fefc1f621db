"""Rare named actions and poses. Prompts and tests are model-labelled."""

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import composites as c
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_count,
    check_during_pose,
    check_min_count,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    mirror_sides,
    require_both_sides,
    require_either_side,
)

CASES = [
    Case(
        "rare",
        "downward-facing dog",
        check_pose_duration(
            require_both_sides(c.HAND_ON_FLOOR & (m.KNEE_BEND < 55) & (m.SOLE_Y < 0.15))
            & (m.PELVIS_Y > m.HEAD_Y + 0.2)
            & (c.HAND_TO_FOOT > 0.6),
            1,
        ),
    ),
    Case(
        "rare",
        "Genuflect and make the sign of the cross.",
        check_any_frame(require_either_side(p.ON_ONE_KNEE))
        & require_either_side(
            check_sequence(
                check_any_frame(c.HAND_NEAR_FACE),
                check_any_frame(c.HAND_ON_TORSO),
                check_during_pose(
                    p.is_hand_in_box(up=(-0.28, 0.12)), check_oscillation(m.HAND_LOCAL_X, 0.1, 1)
                ),
            )
        ),
    ),
    Case(
        "rare",
        "tree pose with the palms joined overhead",
        check_pose_duration(
            require_either_side((m.FOOT_HEIGHT_DIFFERENCE > 0.18) & (m.KNEE_BEND > 80))
            & require_both_sides(c.ARM_RAISED)
            & c.TWO_HANDED_GRIP,
            1,
        ),
    ),
    Case(
        "rare",
        "An aircraft marshaller signals the plane to keep coming straight ahead.",
        check_during_pose(
            require_both_sides(m.HAND_ELEVATION > -0.12),
            require_both_sides(check_oscillation(m.ELBOW_BEND, 30, 4)),
        ),
    ),
    Case(
        "rare",
        "a cricket umpire signals a wide",
        check_pose_duration(require_both_sides(p.ARM_SIDEWAYS) & p.STANDING_POSE, 0.7),
    ),
    Case(
        "rare",
        "kettlebell swings",
        check_during_pose(
            m.HAND_DISTANCE < 0.4,
            check_oscillation(m.HAND_Y, 0.4, 4) & check_oscillation(m.TRUNK_PITCH, 22, 4),
        ),
    ),
    Case(
        "rare",
        "Nock an arrow, draw the longbow to the cheek, hold, loose.",
        require_either_side(
            check_pose_duration(
                mirror_sides(c.ARM_EXTENDED) & (m.HAND_TO_HEAD < 0.32) & (m.HAND_DISTANCE > 0.4),
                0.5,
            )
        ),
    ),
    Case(
        "rare",
        "She drops a deep curtsy.",
        check_sequence(
            check_any_frame(p.UPRIGHT_POSE),
            check_any_frame(
                (m.PELVIS_Y < 0.83)
                & require_either_side(m.KNEE_BEND > 45)
                & ((abs(m.STRIDE_LENGTH) > 0.15) | (m.STANCE_WIDTH < 0.03))
            ),
            check_any_frame(p.UPRIGHT_POSE),
        )
        & do.check_stationary(0.7),
    ),
    Case(
        "rare",
        "cobra pose",
        check_pose_duration(
            (m.PELVIS_Y < 0.27)
            & (m.HEAD_Y > m.PELVIS_Y + 0.22)
            & (m.CHEST_NORMAL_Y < -0.1)
            & require_both_sides(
                (m.KNEE_Y < 0.2) & (m.FOOT_FORWARD_OFFSET < -0.5) & (m.HAND_Y < 0.22)
            ),
            1,
        ),
    ),
    Case(
        "rare",
        "speed skater strides, one hand on the back",
        check_during_pose(
            m.TRUNK_PITCH > 25,
            check_oscillation(m.STANCE_WIDTH, 0.2, 3)
            | check_oscillation(c.OFFSET_RIGHT, 0.25, 3)
            | do.check_steps(3),
        )
        & check_pose_duration(
            (m.TRUNK_PITCH > 25) & require_either_side(m.HAND_LOCAL_Z < -0.03), 1
        ),
    ),
    Case(
        "rare",
        "side plank",
        require_either_side(
            check_pose_duration(
                (m.get_height(m.OTHER_SHOULDER_POSITION - m.SHOULDER_POSITION) > 0.18)
                & (m.HAND_Y < 0.2)
                & m.PELVIS_Y.is_in_range(0.2, 0.6)
                & require_both_sides((m.KNEE_BEND < 45) & (m.ANKLE_Y < 0.35)),
                1,
            )
        ),
    ),
    Case(
        "rare",
        "hauling up a bucket from a well, hand over hand",
        check_during_pose(
            require_either_side(c.HAND_IN_FRONT),
            check_oscillation(m.HAND_HEIGHT_DIFFERENCE, 0.2, 4)
            | check_oscillation(c.HAND_LEAD_DIFFERENCE, 0.25, 4),
        )
        & do.check_stationary(0.7),
    ),
    Case(
        "rare",
        "a hitchhiker thumbing a ride",
        require_either_side(
            check_pose_duration(
                g.require_other_hand_idle(c.ARM_ABDUCTED & (m.HAND_LOCAL_Y < 0.3)), 1
            )
        )
        & ~check_any_frame(m.PELVIS_Y < 0.7),
    ),
    Case(
        "rare",
        "The dab.",
        require_either_side(
            check_pose_duration(
                (m.ARM_EXTENSION > 0.42)
                & (m.HAND_LOCAL_X > 0.42)
                & (m.HAND_ELEVATION > -0.05)
                & mirror_sides(
                    (m.HAND_LOCAL_X < 0.1) & (m.HAND_LOCAL_Y > -0.12) & (m.ELBOW_BEND > 60)
                ),
                0.25,
            )
        ),
    ),
    Case(
        "rare",
        "boat pose",
        check_pose_duration(
            p.PELVIS_ON_FLOOR
            & require_both_sides(m.ANKLE_Y > 0.28)
            & (m.HEAD_Y > 0.45)
            & (m.CHEST_NORMAL_Y > 0.1),
            1,
        ),
    ),
    Case(
        "rare",
        "keeping a hula hoop going round the waist",
        c.check_circle(m.HIP_SWAY, m.HIP_THRUST, 0.035, 5)
        & do.check_stationary(0.7)
        & check_pose_duration(require_both_sides(m.HAND_LOCAL_Y > -0.42), 1),
    ),
    Case(
        "rare",
        "a basketball referee calls travelling, rolling his forearms around each other",
        check_during_pose(
            require_both_sides(c.HAND_IN_FRONT) & (m.HAND_DISTANCE < 0.42),
            check_oscillation(m.HAND_HEIGHT_DIFFERENCE, 0.07, 4, 3),
        )
        & do.check_stationary(0.7),
    ),
    Case(
        "rare",
        "bird dog exercise",
        require_either_side(
            check_pose_duration(
                (m.CHEST_NORMAL_Y < -0.5)
                & (m.PELVIS_Y < 0.7)
                & (m.HAND_Y > 0.35)
                & (m.KNEE_Y < 0.2)
                & mirror_sides((m.HAND_Y < 0.2) & (m.ANKLE_Y > 0.3) & (m.KNEE_BEND < 50)),
                0.5,
            )
        ),
    ),
    Case(
        "rare",
        "Kowtow three times.",
        check_count(
            (m.HEAD_Y < 0.42) & require_both_sides(m.KNEE_Y < 0.2), 3, reset=m.HEAD_Y > 0.52
        ),
    ),
    Case(
        "rare",
        "A castaway gives the distress signal, slowly raising and lowering both outstretched arms.",
        require_both_sides(check_oscillation(m.HAND_LOCAL_Y, 0.35, 4))
        & check_min_count(require_both_sides(p.ARM_SIDEWAYS), 2)
        & ~do.JUMPING_JACKS_CHECK,
    ),
]
