"""Characters, moods, injuries and gaits. Prompts and tests are model-labelled."""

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
    check_end,
    check_min_count,
    check_most_frames,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    check_start,
    mirror_sides,
    require_both_sides,
    require_either_side,
    require_right_only,
)

CASES = [
    Case(
        "style",
        "a ninety-year-old shuffling along with a cane",
        c.check_advance(m.TRUNK_PITCH > 9, 0.6) & c.check_median(m.SPEED, 0.1, 0.7),
    ),
    Case("style", "Limping badly on a sprained left ankle", mirror_sides(c.LIMP_CHECK)),
    Case(
        "style",
        "He's had way too much to drink and is trying to walk home.",
        check_distance(m.SPEED, 1.2)
        & (
            c.WEAVE_CHECK
            | check_oscillation(m.SIDE_SPEED, 0.5, 3)
            | check_oscillation(m.TRUNK_ROLL, 13, 3)
        ),
    ),
    Case(
        "style",
        "goose-stepping soldier on parade",
        c.ADVANCE_CHECK
        & require_both_sides(
            check_any_frame(
                (m.FOOT_HEIGHT_DIFFERENCE > 0.22)
                & (m.KNEE_BEND < 35)
                & (m.FOOT_FORWARD_OFFSET > 0.35)
            )
        ),
    ),
    Case(
        "style",
        "waddle like a penguin",
        check_distance(m.FORWARD_SPEED, 0.5)
        & c.check_peak(abs(m.STRIDE_LENGTH), 0, 0.42)
        & check_oscillation(m.TRUNK_ROLL, 7, 4)
        & check_most_frames(require_both_sides(m.HAND_ELEVATION < -0.22), 0.7),
    ),
    Case(
        "style",
        "catwalk strut, one hand on the hip",
        require_either_side(c.check_advance(require_right_only(p.HAND_ON_HIP), 1.5)),
    ),
    Case(
        "style",
        "a gorilla knuckle-walks, then rears up and beats its chest",
        check_sequence(
            check_during_pose(require_either_side(m.HAND_Y < 0.4), check_distance(m.SPEED, 0.4)),
            require_both_sides(
                g.check_hand_oscillation(
                    p.is_hand_in_box((-0.2, 0.35), (-0.35, 0.12), (0.03, 0.45))
                    & (m.TRUNK_TILT < 40),
                    0.04,
                    3,
                )
            ),
        ),
    ),
    Case(
        "style",
        "freezing cold, hugging herself and rubbing her arms",
        require_either_side(
            g.check_hand_oscillation(
                require_both_sides(p.is_hand_in_box((-0.35, 0.07), (-0.38, 0.08), (0.02, 0.33))),
                0.025,
                4,
            )
        ),
    ),
    Case(
        "style",
        "nine months pregnant, walking with a hand on the small of her back",
        require_either_side(c.check_advance(c.HAND_ON_LOWER_BACK | p.HAND_ON_HIP, 0.7))
        & c.check_median(m.SPEED, 0.1, 1),
    ),
    Case(
        "style",
        "pirate with a wooden right leg that doesn't bend",
        c.ADVANCE_CHECK
        & ~check_pose_duration((m.KNEE_BEND > 42) & p.ROOT_MOVING, 0.15)
        & check_any_frame(mirror_sides(m.KNEE_BEND > 42)),
    ),
    Case(
        "style",
        "cartoon burglar sneaking with exaggerated high steps",
        c.ADVANCE_CHECK
        & require_both_sides(check_any_frame(m.FOOT_HEIGHT_DIFFERENCE > 0.17))
        & c.check_median(m.SPEED, 0.1, 1)
        & check_pose_duration(m.HEAD_Y < 1.5, 1),
    ),
    Case(
        "style",
        "Just stubbed his right toe: hopping around, holding the foot.",
        check_pose_duration(
            (m.FOOT_HEIGHT_DIFFERENCE > 0.15)
            & (m.compute_minimum(c.HAND_TO_FOOT, mirror_sides(c.HAND_TO_OTHER_FOOT)) < 0.35),
            0.4,
        )
        & check_during_pose(
            m.FOOT_HEIGHT_DIFFERENCE > 0.1, check_oscillation(m.PELVIS_Y, 0.035, 4)
        ),
    ),
    Case(
        "style",
        "walking into a hurricane-force headwind",
        c.check_advance(m.TRUNK_PITCH > 13, 0.5) & c.check_median(m.SPEED, 0.1, 0.9),
    ),
    Case(
        "style",
        "Impatient customer, arms crossed, tapping a foot",
        check_during_pose(
            p.ARMS_FOLDED,
            require_either_side(
                check_oscillation(m.get_height(m.TOE_POSITION), 0.018, 4, 4)
                | check_oscillation(m.ANKLE_Y, 0.02, 4, 4)
            ),
        )
        & do.check_stationary(0.5),
    ),
    Case(
        "style",
        "laughing so hard he doubles over holding his belly",
        check_pose_duration((m.TRUNK_PITCH > 22) & require_either_side(c.HAND_ON_TORSO), 0.4)
        & check_oscillation(m.TRUNK_PITCH, 4, 3),
    ),
    Case(
        "style",
        "A stiff robot walks forward and makes a sharp right-angle turn.",
        c.ADVANCE_CHECK
        & require_either_side(do.check_turn(90, 30) & check_oscillation(m.YAW, 60, 1, 1.6)),
    ),
    Case(
        "style",
        "Bow-legged cowboy swagger, hands hovering by the holsters",
        c.check_advance(
            require_both_sides(p.is_hand_in_box((0.16, 0.48), (-0.55, -0.22), (-0.2, 0.27)))
        )
        & c.check_median(m.KNEE_DISTANCE, 0.27)
        & c.check_median(m.STANCE_WIDTH, 0.2),
    ),
    Case(
        "style",
        "hop like a frog",
        check_min_count(c.LOW_SQUAT, 2, m.PELVIS_Y > 0.78)
        & check_min_count(m.LOWER_SOLE_Y > 0.06, 2)
        & ~do.check_stationary(0.5),
    ),
    Case(
        "style",
        "running with a broken right arm cradled against the chest",
        c.check_advance(c.HAND_ON_TORSO & (m.SPEED > 1.2), 1.5)
        & c.JOG_CHECK
        & ~check_oscillation(m.HAND_LOCAL_Z, 0.14, 5),
    ),
    Case(
        "style",
        "a bodybuilder showing off his biceps on stage",
        check_pose_duration(require_either_side(p.FLEXING_POSE), 0.8) & do.check_stationary(1.3),
    ),
    Case(
        "style",
        "a giant taking huge, slow, heavy strides",
        c.ADVANCE_CHECK
        & require_both_sides(check_any_frame(m.STRIDE_LENGTH > 0.6))
        & ~check_oscillation(m.STRIDE_LENGTH, 0.4, 5, 2.2)
        & ~do.RUN_CHECK,
    ),
    Case(
        "style",
        "sleepwalker",
        c.ADVANCE_CHECK
        & c.check_median(m.SPEED, 0.1, 0.95)
        & (
            c.check_advance(require_both_sides(c.REACHING_POSE), 0.5)
            | c.check_advance(c.HEAD_LOWERED, 0.5)
        ),
    ),
    Case(
        "style",
        "barefoot on scorching sand",
        check_oscillation(m.FOOT_HEIGHT_DIFFERENCE, 0.2, 5, 3),
    ),
    Case(
        "style",
        "His back goes out as he bends over, and he's stuck there clutching it.",
        check_pose_duration(
            (m.TRUNK_PITCH > 22) & require_either_side(c.HAND_ON_LOWER_BACK | p.HAND_ON_HIP), 1
        )
        & check_end(m.TRUNK_PITCH > 15),
    ),
    Case(
        "style",
        "Lugging a very heavy suitcase in the right hand",
        c.check_advance(m.HAND_ELEVATION < -0.35)
        & (
            c.check_median(abs(m.TRUNK_ROLL), 4)
            | c.check_median(mirror_sides(m.HAND_LOCAL_X), 0.34)
        )
        & ~check_oscillation(m.HAND_FORWARD_OFFSET, 0.25, 4),
    ),
    Case(
        "style",
        "dizzy after a fairground ride, reeling, one hand to the head",
        check_pose_duration(require_either_side(p.HAND_AT_HEAD), 0.6)
        & (check_oscillation(m.TRUNK_ROLL, 8, 3) | check_oscillation(m.SIDE_SPEED, 0.35, 3))
        & check_distance(m.SPEED, 0.5),
    ),
    Case("style", "Furious, she storms off.", c.check_advance(m.SPEED > 1.15, 1.8) & do.WALK_CHECK),
    Case(
        "style",
        "a mime trapped behind an invisible wall",
        check_pose_duration(
            require_both_sides((m.HAND_FORWARD_OFFSET > 0.15) & (m.HAND_ELEVATION > -0.22)), 1.2
        )
        & require_both_sides(g.check_hand_oscillation(m.HAND_ELEVATION > -0.25, 0.08, 2, 8)),
    ),
    Case(
        "style",
        "a hunchbacked lab assistant lurching along, dragging one foot",
        require_either_side(c.LIMP_CHECK) & c.check_advance(c.STOOPED_POSE, 0.6),
    ),
    Case(
        "style",
        "bored teenager slouched in a chair, chin propped on one hand",
        check_pose_duration(
            m.PELVIS_Y.is_in_range(0.35, 0.75)
            & require_either_side(require_right_only(m.HAND_TO_HEAD < 0.28)),
            1.2,
        ),
    ),
    Case(
        "style",
        "first time on ice, feet slipping, arms windmilling, and down he goes",
        check_sequence(
            require_either_side(g.check_hand_oscillation(m.HAND_LOCAL_Y > -0.35, 0.2, 2, 3)),
            check_any_frame(p.PELVIS_ON_FLOOR),
        )
        & check_start(m.PELVIS_Y > 0.7),
    ),
    Case(
        "style",
        "A pompous butler carrying a tray at shoulder height, other arm behind his back",
        require_either_side(
            c.check_advance((m.HAND_ELEVATION > -0.17) & mirror_sides(c.HAND_ON_LOWER_BACK))
        ),
    ),
    Case(
        "style",
        "a marathon runner on his last legs, slowing from a jog to a stagger",
        check_sequence(
            check_during_pose(m.FORWARD_SPEED > 1.1, check_distance(m.FORWARD_SPEED, 1)),
            check_during_pose(
                m.SPEED.is_in_range(0.1, 0.9),
                check_distance(m.SPEED, 0.5)
                & check_pose_duration(c.HEAD_LOWERED | (abs(m.TRUNK_ROLL) > 6), 0.4),
            ),
        ),
    ),
    Case(
        "style",
        "Rock guitarist headbanging through a solo",
        check_during_pose(
            require_either_side(p.HAND_LIFTED), check_oscillation(m.HEAD_PITCH, 18, 5, 4)
        ),
    ),
    Case(
        "style",
        "Prisoner in leg irons, wrists cuffed behind him, being walked to his cell",
        c.check_advance(require_both_sides(m.HAND_LOCAL_Z < -0.03) & c.TWO_HANDED_GRIP, 0.6)
        & c.check_peak(abs(m.STRIDE_LENGTH), 0.05, 0.48),
    ),
    Case(
        "style",
        "shy kid, hands behind the back, twisting from side to side",
        check_during_pose(
            require_both_sides(c.HAND_ON_LOWER_BACK | p.HAND_BEHIND_BACK),
            check_oscillation(c.CHEST_YAW, 15, 3) | c.SWAY_CHECK,
        )
        & do.check_stationary(0.6),
    ),
    Case(
        "style",
        "Coughing fit, bent over with a fist at the mouth",
        check_during_pose(
            require_either_side(c.HAND_NEAR_FACE),
            check_any_frame(m.TRUNK_PITCH > 18)
            & (check_oscillation(m.TRUNK_PITCH, 3, 3) | check_oscillation(m.HEAD_PITCH, 6, 3)),
        ),
    ),
    Case(
        "style",
        "an evil sorcerer throws back his head and raises both arms to the storm",
        check_pose_duration(
            require_both_sides(m.HAND_ELEVATION > 0.12)
            & ((m.TRUNK_PITCH < -4) | (m.HEAD_PITCH < 2)),
            0.6,
        ),
    ),
    Case(
        "style",
        "desperate for the toilet, knees together, jiggling on the spot",
        check_during_pose(
            m.KNEE_DISTANCE < 0.22,
            check_oscillation(m.PELVIS_Y, 0.02, 5, 4)
            | check_oscillation(m.FOOT_HEIGHT_DIFFERENCE, 0.05, 4, 4),
        )
        & do.check_stationary(0.8),
    ),
    Case(
        "style",
        "a child galloping on an imaginary horse, holding the reins",
        check_during_pose(
            require_both_sides(c.HAND_IN_FRONT) & (m.HAND_DISTANCE < 0.5),
            check_distance(m.SPEED, 1.2) & check_oscillation(m.PELVIS_Y, 0.06, 4),
        ),
    ),
]
