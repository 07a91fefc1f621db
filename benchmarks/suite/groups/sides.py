"""Sides and directions. `left` and `right` fail the mirror image of whatever they pass."""

from functools import partial

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_change,
    check_distance,
    check_during_pose,
    check_pose_duration,
    check_transition,
    mirror_sides,
    require_left_only,
    require_right_only,
)

case = partial(Case, "sides")

_SIDE_JUMP_CHECK = check_any_frame(p.JUMPING_POSE & (m.SIDE_SPEED > 0.4)) & check_distance(
    m.SIDE_SPEED, 0.25
)
_HAND_TO_FOOT_DISTANCE = m.compute_minimum(
    m.compute_norm(m.WRIST_POSITION - m.ANKLE_POSITION),
    m.compute_norm(m.OTHER_WRIST_POSITION - m.ANKLE_POSITION),
)
_VEER_CHECK = check_change(m.YAW, 30, 150)
_TWIST_CHECK = check_pose_duration((m.TRUNK_TWIST > 25) & p.IN_PLACE, 0.2)
_SIDE_LYING_CHECK = check_pose_duration(p.LYING_POSE & (m.get_height(m.CHEST_RIGHT_AXIS) < -0.6))
_SIDE_LUNGE_CHECK = check_pose_duration(
    (m.STANCE_WIDTH > 0.6) & (mirror_sides(m.KNEE_BEND) + 25 < m.KNEE_BEND) & (m.PELVIS_Y < 0.83),
    0.25,
)

CASES = (
    case(
        "wave with the left hand",
        require_left_only(g.WAVE_CHECK),
        r"waves (with )?\w+ left (hand|arm)",
    ),
    case(
        "Right Hand Wave", require_right_only(g.WAVE_CHECK), r"waves (with )?\w+ right (hand|arm)"
    ),
    case("raise your left arm above your head", require_left_only(g.RAISE_CHECK)),
    case("a student puts her right hand up high", require_right_only(g.RAISE_CHECK)),
    case(
        "point to the left",
        require_left_only(
            check_pose_duration((m.HAND_LATERAL_OFFSET > 0.55) & (m.HAND_ELEVATION > -0.22), 0.3)
            | check_pose_duration(
                (mirror_sides(m.HAND_LATERAL_OFFSET) < -0.25)
                & mirror_sides(p.STRAIGHT_ARM & (m.HAND_ELEVATION > -0.22)),
                0.3,
            )
        ),
    ),
    case(
        "hold the right arm straight out to the side",
        require_right_only(check_pose_duration(p.ARM_SIDEWAYS)),
    ),
    case(
        "reach forward with the left hand",
        require_left_only(check_pose_duration(p.ARM_FORWARD, 0.25)),
    ),
    case("Left Jab", require_left_only(g.PUNCH_CHECK), r"^(body )?(jab|cross) left"),
    case(
        "throws a straight right punch",
        require_right_only(g.PUNCH_CHECK),
        r"^(body )?(jab|cross) right",
    ),
    case("Right Uppercut", require_right_only(g.UPPERCUT_CHECK), r"uppercut right"),
    case("throw a ball left handed", require_left_only(g.THROW_CHECK)),
    case("left hand on hip", require_left_only(check_pose_duration(p.HAND_ON_HIP, 0.8))),
    case(
        "put the right hand on top of the head",
        require_right_only(check_pose_duration(p.HAND_ON_HEAD)),
    ),
    case(
        "touch your left shoulder with your right hand",
        require_right_only(
            check_pose_duration(
                m.compute_norm(m.WRIST_POSITION - m.OTHER_SHOULDER_POSITION) < 0.22, 0.25
            )
        ),
    ),
    case(
        "he bends and touches his left foot",
        require_left_only(
            check_any_frame(
                (_HAND_TO_FOOT_DISTANCE < 0.3)
                & (mirror_sides(_HAND_TO_FOOT_DISTANCE) - 0.04 > _HAND_TO_FOOT_DISTANCE)
                & (m.TRUNK_TILT > 35)
            )
        ),
    ),
    case("windmill the right arm", require_right_only(g.ARM_CIRCLE_CHECK)),
    case("holds a phone to her left ear", require_left_only(g.PHONE_CHECK)),
    case(
        "Kick With Left Leg",
        require_left_only(do.KICK_CHECK),
        r"left_front_kick|kick\w* .*left (leg|foot)|^front kick left",
    ),
    case(
        "front kick, right foot",
        require_right_only(check_any_frame(p.KICKING_POSE & (m.FOOT_FORWARD_OFFSET > 0.4))),
        r"right_front_kick|kick\w* .*right (leg|foot)",
    ),
    case(
        "side kick to the right",
        require_right_only(check_any_frame(p.KICKING_POSE & (m.FOOT_LATERAL_OFFSET > 0.45))),
        r"side.*kick.*right|^side right",
    ),
    case(
        "stand on the left leg",
        require_left_only(do.BALANCE_CHECK),
        r"(stand|balanc)\w* on \w+ left",
    ),
    case("lift the rigth knee", require_right_only(check_pose_duration(p.KNEE_RAISED, 0.2))),
    case("hop on the left foot", require_left_only(do.HOP_CHECK), r"hop on left"),
    case("Hopping On Right Leg", require_right_only(do.HOP_CHECK), r"hop on right"),
    case(
        "lunge forward with the left leg",
        require_left_only(check_pose_duration(p.LUNGING_POSE, 0.25)),
    ),
    case("Side Lunge Right", require_right_only(_SIDE_LUNGE_CHECK)),
    case("kneel on the right knee", require_right_only(check_pose_duration(p.ON_ONE_KNEE))),
    case(
        "stomp the left foot",
        require_left_only(
            check_transition(
                p.FOOT_RAISED & p.IN_PLACE,
                (m.ANKLE_Y.compute_derivative() < -0.9) & p.IN_PLACE,
                m.SOLE_Y < 0.04,
                seconds=0.4,
            )
        ),
    ),
    case("Left Turn 90", require_left_only(do.check_turn(90)), r"turn left 90|90.degree left turn"),
    case(
        "turn to face right",
        require_right_only(do.check_turn(90)),
        r"turn right 90|90.degree right turn",
    ),
    case("spin clockwise", require_right_only(do.SPIN_CHECK)),
    case("do a full spin to the left", require_left_only(do.SPIN_CHECK)),
    case(
        "walk in a counterclockwise circle",
        require_left_only(do.CIRCLE_CHECK),
        r"counter.?clockwise circle",
    ),
    case(
        "jogs round in a clockwise circle",
        require_right_only(do.CIRCLE_CHECK) & do.RUN_CHECK,
        r"^(?!.*(counter|anti)).*(run|jog)\w* .* clockwise",
    ),
    case(
        "walk, curving off to the left",
        require_left_only(_VEER_CHECK) & do.WALK_CHECK,
        r"walk, veer left|walk turn left",
    ),
    case(
        "Running Right Turn",
        require_right_only(_VEER_CHECK) & do.RUN_CHECK,
        r"^run.*(veer right|turn right|right turn)",
    ),
    case(
        "Left Strafe Walk",
        require_left_only(do.STRAFE_CHECK),
        r"sideways to the left|side ?steps? .*left",
    ),
    case(
        "shuffle sideways to the right",
        require_right_only(do.STRAFE_CHECK),
        r"sideways to the right|side ?steps? .*right",
    ),
    case(
        "take one step to the left",
        require_left_only(do.SIDESTEP_CHECK) & do.check_stationary(1.1),
        r"side ?step left",
    ),
    case("jump to the right", require_right_only(_SIDE_JUMP_CHECK), r"jumps? to the right"),
    case(
        "Dodge Left",
        require_left_only(
            check_transition(
                p.UPRIGHT_POSE,
                m.compute_dot_product(m.HEAD_POSITION.compute_derivative(), m.RIGHT) > 0.8,
            )
        )
        & do.check_stationary(1.8),
        r"dodge left",
    ),
    case(
        "walk diagonally forward and to the right",
        require_right_only(do.check_displacement(45, 1, 25)) & do.check_steps(),
    ),
    case("lean to the left", require_left_only(do.LEAN_CHECK), r"leans? to (the|his) left"),
    case("Side Bend Right", require_right_only(do.LEAN_CHECK), r"(lean|bend)s? to (the|his) right"),
    case("twist the upper body to the left", require_left_only(_TWIST_CHECK)),
    case("lying on his right side", require_right_only(_SIDE_LYING_CHECK)),
    case(
        "Walking Backwards",
        do.WALK_BACK_CHECK & ~do.WALK_CHECK,
        r"^(normal )?walk backwards?$|is walking backwards",
    ),
    case(
        "jump backward",
        check_any_frame(p.JUMPING_POSE & (m.FORWARD_SPEED < -0.3))
        & do.check_displacement(180, 0.25, 50),
        r"jump\w* backward",
    ),
    case(
        "leap forwards",
        check_any_frame(p.JUMPING_POSE & (m.FORWARD_SPEED > 0.5)) & do.check_displacement(0, 0.5),
        r"^forward jump|^jumpforward|jumps forward",
    ),
    case(
        "crawl backwards",
        check_during_pose(p.QUADRUPED_POSE, check_distance(-m.FORWARD_SPEED, 0.4)),
        r"^crawl backward",
    ),
    case(
        "Falling Flat On Back",
        do.FALL_CHECK & check_any_frame(p.SUPINE_POSE) & ~check_any_frame(p.PRONE_POSE),
    ),
    case(
        "lean back",
        check_pose_duration((m.TRUNK_PITCH < -14) & (m.PELVIS_Y > 0.4), 0.3)
        & ~check_pose_duration(p.BENT_OVER),
        r"leans? back|bending back",
    ),
)
