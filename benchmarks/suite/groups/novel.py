"""Gestures, idioms, signals, roles, reactions and game moves that mocap corpora lack."""

from functools import partial

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_distance,
    check_during_pose,
    check_end,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    check_start,
    check_transition,
    mirror_sides,
    require_both_sides,
    require_either_side,
)

case = partial(Case, "novel")

_PRAYER_POSE = p.HANDS_TOGETHER & require_both_sides(
    p.is_hand_in_box(up=(-0.28, 0.15), ahead=(0.08, 0.38)) & (m.FOREARM_RISE > 0.02)
)
_SURRENDER_POSE = require_both_sides(
    p.is_hand_in_box(out=(0.18, 0.6), up=(0.05, 1)) & (m.FOREARM_RISE > 0.14) & p.HAND_STATIONARY
)
_HANDS_CROSSED = m.HAND_LOCAL_X + mirror_sides(m.HAND_LOCAL_X) < 0
_HEAD_RECOIL = (
    m.compute_dot_product(m.HEAD_POSITION.compute_derivative(), m.FORWARD_AXIS) < -0.8
) & ((m.TRUNK_PITCH < -12) | (m.HEAD_PITCH < -15)).compute_local_max(0.3)
_STAGGER_CHECK = (
    check_distance(-m.FORWARD_SPEED, 0.15) | do.FALL_CHECK | check_any_frame(m.TRUNK_PITCH < -20)
)
_ARM_EXTENDED = (m.ARM_EXTENSION > 0.44) & m.HAND_ELEVATION.is_in_range(-0.2, 0.25)

CASES = (
    case(
        "Akimbo And Stand At The Same Time",
        check_pose_duration(require_both_sides(p.HAND_ON_HIP) & p.STANDING_POSE, 0.8),
        r"hands on (\w+ )?hips",
    ),
    case(
        "Standing to Kneeling Down",
        check_start(p.UPRIGHT_POSE)
        & check_pose_duration(p.KNEELING_POSE)
        & check_end(m.PELVIS_Y < 0.65),
    ),
    case(
        "Getting Rocked By A Big UpperCut",
        check_sequence(check_any_frame(m.HEAD_Y > 1.25), check_any_frame(_HEAD_RECOIL))
        & (_STAGGER_CHECK | check_during_pose(m.FORWARD_SPEED < 0, check_distance(m.SPEED, 0.25))),
    ),
    # Gestures.
    case(
        "facepalm",
        require_either_side(
            check_pose_duration(
                g.require_other_hand_idle(p.HAND_AT_FACE & (m.HAND_LOCAL_Y > 0.02)), 0.6
            )
        ),
    ),
    case(
        "blow a kiss",
        require_either_side(
            check_transition(
                p.HAND_AT_FACE,
                (m.HAND_LOCAL_Z > 0.35) & (m.HAND_LOCAL_Y > -0.2) & (m.ARM_EXTENSION > 0.4),
                seconds=1,
            )
        )
        & ~require_either_side(g.PUNCH_CHECK & check_any_frame(m.HAND_SPEED > 3)),
    ),
    case("Military Salute", require_either_side(g.SALUTE_CHECK), r"\bsalutes?\b"),
    case(
        "namaste",
        check_pose_duration(_PRAYER_POSE & require_both_sides(p.HAND_STATIONARY), 0.7),
        r"\bpray(s|ing|er)?\b(?! mantis)",
    ),
    case(
        "hand on heart for the anthem",
        require_either_side(
            check_pose_duration(
                g.require_other_hand_idle(p.HAND_AT_CHEST & (m.HAND_LOCAL_X < 0.08))
                & p.STANDING_POSE,
                1,
            )
        ),
    ),
    case(
        "beckons someone to come closer",
        require_either_side(g.BECKON_CHECK),
    ),
    case(
        "shield your eyes from the sun and scan the horizon",
        require_either_side(check_pose_duration(g.require_other_hand_idle(p.HAND_AT_BROW), 1)),
    ),
    case(
        "covers both ears against a loud noise",
        check_pose_duration(require_both_sides(p.HAND_AT_EAR), 0.7),
    ),
    case(
        "Dab",
        require_either_side(
            check_pose_duration(
                (m.ARM_EXTENSION > 0.44)
                & p.is_hand_in_box(out=(0.42, 1), up=(0, 1))
                & mirror_sides(
                    p.is_hand_in_box(out=(-0.5, 0.05), up=(-0.08, 0.4)) & (m.ELBOW_BEND > 60)
                ),
                0.2,
            )
        ),
    ),
    case(
        "strokes his beard, pondering",
        require_either_side(
            check_pose_duration(
                p.is_hand_in_box((-0.12, 0.14), (-0.1, 0.1), (0.06, 0.26))
                & mirror_sides(m.HAND_LOCAL_Y < -0.18),
                1,
            )
        ),
    ),
    case(
        "bang on a door with a fist",
        require_either_side(
            check_during_pose(
                g.require_other_hand_idle(
                    (m.HAND_ELEVATION > -0.15) & (m.HAND_FORWARD_OFFSET > 0.1)
                ),
                check_oscillation(m.HAND_LOCAL_Z, 0.04, 4, 1.5),
            )
        ),
    ),
    case(
        "rubs her belly, hungry",
        require_either_side(g.check_hand_oscillation(p.HAND_AT_ABDOMEN & p.IN_PLACE, 0.04)),
    ),
    case(
        "make a big X with your forearms",
        check_pose_duration(
            _HANDS_CROSSED & require_both_sides((m.FOREARM_RISE > 0.08) & (m.HAND_LOCAL_Y > -0.2)),
            0.4,
        ),
    ),
    # Idioms.
    case("hands up, don't shoot", check_pose_duration(_SURRENDER_POSE, 0.8)),
    case("take a knee", check_pose_duration(require_either_side(p.ON_ONE_KNEE), 0.8)),
    case(
        "hit the deck",
        check_transition(m.HEAD_Y > 1.1, p.LYING_POSE & (m.CHEST_NORMAL_Y < 0), seconds=2),
    ),
    case(
        "tearing his hair out",
        check_pose_duration(require_both_sides(p.HAND_AT_HEAD & (m.HAND_LOCAL_Y > 0.1)), 0.6),
    ),
    case(
        "pat yourself on the back",
        require_either_side(
            check_pose_duration(
                (m.compute_norm(m.WRIST_POSITION - m.OTHER_SHOULDER_POSITION) < 0.22)
                | (
                    (m.compute_norm(m.WRIST_POSITION - m.SHOULDER_POSITION) < 0.26)
                    & (m.ELBOW_LOCAL_Y > 0)
                    & (m.HAND_LOCAL_Z < 0.05)
                ),
                0.6,
            )
        ),
    ),
    case(
        "kick back with hands behind the head",
        check_pose_duration(require_both_sides(p.HAND_BEHIND_HEAD), 0.8),
    ),
    case(
        "raise the roof",
        require_both_sides(
            check_during_pose(
                m.HAND_ELEVATION > 0.03, check_oscillation(m.HAND_ELEVATION, 0.08, 4, 3)
            )
        ),
    ),
    case(
        "shake a fist at the sky",
        require_either_side(
            g.check_hand_oscillation(g.require_other_hand_idle(m.HAND_ELEVATION > 0.1), 0.04, 4, 2)
        ),
    ),
    case(
        "curl up in a ball",
        check_pose_duration(
            (m.PELVIS_Y < 0.45)
            & require_both_sides(
                (m.compute_norm(m.KNEE_POSITION - m.CHEST_POSITION) < 0.48) & (m.KNEE_BEND > 90)
            ),
            0.8,
        ),
    ),
    # Sports signals.
    case(
        "referee signals a touchdown",
        check_pose_duration(
            require_both_sides(p.HAND_OVERHEAD & p.STRAIGHT_ARM) & (m.HAND_DISTANCE > 0.25), 0.6
        ),
    ),
    case(
        "coach calls a time-out, T with the hands",
        check_pose_duration(
            (m.HAND_DISTANCE < 0.28)
            & require_both_sides(p.is_hand_in_box(up=(-0.25, 0.25), ahead=(0.14, 1)))
            & require_either_side(mirror_sides(m.FOREARM_RISE) + 0.06 < m.FOREARM_RISE),
            0.5,
        ),
    ),
    case(
        "Umpire Calls Safe",
        check_transition(
            (m.HAND_DISTANCE < 0.4) & require_both_sides(m.HAND_LOCAL_Z > 0.1),
            require_both_sides((m.HAND_LOCAL_X > 0.52) & m.HAND_ELEVATION.is_in_range(-0.3, 0.2)),
            seconds=0.7,
        ),
    ),
    case(
        "ref shows a red card",
        require_either_side(
            check_pose_duration(
                g.require_other_hand_idle(p.HAND_OVERHEAD) & p.HAND_STATIONARY & p.IN_PLACE, 0.6
            )
        ),
    ),
    case(
        "cricket umpire signalling a wide",
        check_pose_duration(require_both_sides(p.ARM_SIDEWAYS) & p.STANDING_POSE, 0.7),
    ),
    case(
        "sprinter set in the starting blocks",
        check_pose_duration(
            require_both_sides(m.HAND_Y < 0.22)
            & m.PELVIS_Y.is_in_range(0.4, 0.95)
            & (m.TRUNK_TILT > 55)
            & (abs(m.STRIDE_LENGTH) > 0.12)
            & p.IN_PLACE,
            0.6,
        ),
    ),
    case(
        "Goalkeeper Dive",
        require_either_side(
            check_any_frame((m.TRUNK_ROLL > 45) & (m.SIDE_SPEED > 0.6) & (m.HAND_LOCAL_Y > 0))
        )
        & check_any_frame(m.PELVIS_Y < 0.45),
    ),
    # Roles.
    case(
        "bodybuilder hits a double biceps pose",
        check_pose_duration(require_both_sides(p.FLEXING_POSE), 0.6),
    ),
    case(
        "a sumo wrestler stomps",
        require_either_side(
            check_transition(
                (m.SOLE_Y > 0.2) & (m.FOOT_LATERAL_OFFSET > 0.3),
                (m.STANCE_WIDTH > 0.5) & (m.PELVIS_Y < 0.82) & require_both_sides(m.SOLE_Y < 0.08),
                seconds=1.5,
            )
        ),
    ),
    case(
        "cowboy twirling a lasso",
        require_either_side(
            check_during_pose(
                g.require_other_hand_idle(m.HAND_ELEVATION > 0.12),
                check_oscillation(m.HAND_LOCAL_X, 0.07, 4, 3)
                & check_oscillation(m.HAND_LOCAL_Z, 0.07, 4, 3),
            )
        ),
    ),
    case(
        "air guitar solo",
        require_either_side(
            g.check_hand_oscillation(
                p.is_hand_in_box((-0.15, 0.27), (-0.52, -0.12), (0.05, 0.4))
                & mirror_sides(p.is_hand_in_box((0.25, 1), (-0.38, 0.2), (0.05, 1))),
                0.04,
                5,
            )
        ),
    ),
    case(
        "King Kong beats his chest",
        require_both_sides(
            g.check_hand_oscillation(
                p.is_hand_in_box((-0.12, 0.3), (-0.3, 0.08), (0.04, 0.4)), 0.05, 4, 2
            )
        )
        & require_both_sides(check_any_frame(p.HAND_AT_CHEST)),
    ),
    case(
        "a monk meditates cross-legged",
        check_pose_duration(
            p.SEATED_ON_FLOOR
            & require_both_sides(
                (m.KNEE_BEND > 95) & (m.KNEE_Y < 0.38) & (m.FOOT_FORWARD_OFFSET > 0)
            )
            & (m.KNEE_DISTANCE > 0.4),
            1,
        ),
    ),
    case(
        "worshipper kowtows",
        check_pose_duration(require_both_sides(p.KNEE_ON_FLOOR) & (m.HEAD_Y < 0.42), 0.3),
    ),
    case(
        "sailor looks through binoculars",
        check_pose_duration(require_both_sides(p.HAND_AT_FACE & (m.HAND_LOCAL_Y > 0.03)), 1),
    ),
    # Reactions.
    case(
        "Gut Punch Reaction",
        check_transition(
            m.TRUNK_PITCH < 18,
            (m.TRUNK_PITCH > 28) & require_either_side(p.HAND_AT_ABDOMEN),
            seconds=1,
        ),
    ),
    case(
        "out of breath, hands on knees",
        check_pose_duration(
            require_both_sides(p.HAND_ON_KNEE) & (m.TRUNK_PITCH > 25) & (m.PELVIS_Y > 0.65), 0.8
        ),
    ),
    case(
        "cower in fear",
        check_pose_duration(
            (m.HEAD_Y < 1.3)
            & p.IN_PLACE
            & require_both_sides(m.HAND_TO_HEAD < 0.4)
            & (m.PELVIS_Y > 0.2),
            0.6,
        ),
    ),
    case(
        "Fainting",
        check_transition(p.UPRIGHT_POSE, p.LYING_POSE, seconds=3.5) & check_end(p.LYING_POSE),
    ),
    case(
        "drops to his knees in dispair",
        check_sequence(
            check_any_frame(p.UPRIGHT_POSE),
            check_pose_duration(require_both_sides(p.KNEE_ON_FLOOR)),
        ),
    ),
    case(
        "stubbed a toe, hopping in pain",
        require_either_side(do.HOP_CHECK) & do.check_stationary(1.5),
    ),
    # Game moves.
    case(
        "Hadouken",
        check_transition(
            (m.HAND_DISTANCE < 0.35)
            & require_both_sides(m.ARM_EXTENSION < 0.48)
            & require_either_side(m.HAND_FORWARD_OFFSET < 0.12),
            (m.HAND_DISTANCE < 0.35)
            & require_both_sides(
                (m.ARM_EXTENSION > 0.4) & (m.HAND_ELEVATION > -0.24) & (m.HAND_LOCAL_Z > 0.25)
            ),
            seconds=0.7,
        ),
    ),
    case(
        "Superhero Landing",
        require_either_side(
            check_pose_duration(
                (m.PELVIS_Y < 0.6)
                & (m.KNEE_Y < 0.25)
                & mirror_sides(m.KNEE_Y > 0.3)
                & require_either_side(m.HAND_Y < 0.25)
                & (m.HEAD_Y > 0.5),
                0.4,
            )
        ),
    ),
    case(
        "Draw Bow And Shoot Arrow",
        require_either_side(
            check_pose_duration(
                _ARM_EXTENDED
                & mirror_sides(
                    (m.HAND_TO_HEAD < 0.32) & (m.ELBOW_BEND > 95) & (m.ELBOW_LOCAL_Y > -0.16)
                ),
                0.4,
            )
        ),
    ),
    case(
        "Two-Handed Pistol Aim",
        check_pose_duration(
            require_both_sides(_ARM_EXTENDED | p.ARM_FORWARD) & (m.HAND_DISTANCE < 0.22), 0.7
        ),
    ),
    case(
        "Ground Pound Attack",
        require_either_side(
            check_transition(
                m.HAND_ELEVATION > 0.1, (m.HAND_Y < 0.3) & (m.PELVIS_Y > 0.25), seconds=0.8
            )
        ),
    ),
    case(
        "Naruto Run",
        check_during_pose(
            require_both_sides(m.HAND_FORWARD_OFFSET < -0.2) & (m.TRUNK_PITCH > 12),
            check_pose_duration(m.FORWARD_SPEED > 1.5) & do.check_steps(2),
        ),
    ),
)
