"""Actions at once, in order, and a number of times."""

from functools import partial

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_count,
    check_distance,
    check_during_pose,
    check_increase,
    check_ordered_pair,
    check_pose_duration,
    check_sequence,
    mirror_sides,
    require_both_sides,
    require_either_side,
    require_left_only,
    require_right_only,
)

case = partial(Case, "compositions")

_WAVE_CHECK, _KICK_CHECK, _PUNCH_CHECK = (
    require_either_side(g.WAVE_CHECK),
    require_either_side(do.KICK_CHECK),
    require_either_side(g.PUNCH_CHECK),
)
_ARMS_OVERHEAD = require_both_sides(p.HAND_OVERHEAD)
_CROUCH_CHECK = check_pose_duration(p.CROUCHED_POSE & p.IN_PLACE, 0.3)
_FORWARD_STEPS_CHECK = check_distance(m.FORWARD_SPEED, 0.8) & do.check_steps(2)
_STEP_RIGHT_CHECK = check_during_pose(
    abs(m.FORWARD_SPEED) < m.SIDE_SPEED,
    check_distance(m.SIDE_SPEED, 0.2) & check_any_frame(m.FOOT_SPEED > 0.5),
)

# Against the closest the hands come nearby, because small claps never open far.
_HAND_SEPARATION = m.HAND_DISTANCE + (-m.HAND_DISTANCE).compute_local_max(0.3)

SIMULTANEOUS_CASES = (
    case("walk while waving", check_during_pose(do.WALKING_GAIT, _WAVE_CHECK) & do.WALK_CHECK),
    case(
        "Walking With Hands On Head",
        check_during_pose(require_both_sides(p.HAND_AT_HEAD), _FORWARD_STEPS_CHECK),
    ),
    case(
        "strolls with his hands behind his back",
        check_during_pose(require_both_sides(p.HAND_BEHIND_BACK), _FORWARD_STEPS_CHECK),
    ),
    case(
        "walk and clap at the same time",
        check_during_pose(do.WALKING_GAIT, g.CLAP_CHECK) & do.WALK_CHECK,
    ),
    case(
        "run with both arms in the air",
        check_during_pose(require_both_sides(m.HAND_ELEVATION > 0.2), do.RUN_CHECK),
    ),
    case(
        "walk with arms stretched out to the sides",
        check_during_pose(require_both_sides(m.HAND_LOCAL_X > 0.55), _FORWARD_STEPS_CHECK),
        r"walk with arms out",
    ),
    case(
        "Walk And Talk On Phone",
        require_either_side(
            check_during_pose(p.HAND_AT_EAR & mirror_sides(~p.HAND_AT_EAR), _FORWARD_STEPS_CHECK)
        ),
    ),
    case(
        "back away with fists raised",
        check_during_pose(p.GUARD_POSE, check_distance(-m.FORWARD_SPEED, 0.5)),
        r"retreat",
    ),
    case(
        "squat with arms held straight out in front",
        check_pose_duration(p.SQUATTING_POSE & require_both_sides(p.ARM_FORWARD), 0.2),
    ),
    case("sitting and clapping", check_during_pose(p.SEATED | p.SEATED_ON_FLOOR, g.CLAP_CHECK)),
    case(
        "sit with arms folded",
        check_pose_duration((p.SEATED | p.SEATED_ON_FLOOR) & p.ARMS_FOLDED, 0.8),
    ),
    case("wave while kneeling", check_during_pose(p.KNEELING_POSE, _WAVE_CHECK)),
    case("jump with both hands overhead", check_any_frame(p.JUMPING_POSE & _ARMS_OVERHEAD)),
    case(
        "stand on one leg with arms spread wide",
        check_pose_duration(
            require_either_side(p.FOOT_RAISED) & require_both_sides(p.ARM_SIDEWAYS) & p.IN_PLACE,
            0.8,
        ),
        r"one leg, outstretched",
    ),
    case(
        "spin around with arms out",
        check_during_pose(
            require_both_sides(m.HAND_LOCAL_X > 0.48),
            require_either_side(check_increase(m.YAW, 220)),
        ),
    ),
    case(
        "left hand on hip while the right hand waves",
        require_right_only(check_during_pose(mirror_sides(p.HAND_ON_HIP), g.WAVE_CHECK)),
    ),
    case(
        "march in place while saluting",
        require_either_side(check_during_pose(p.HAND_AT_BROW, do.FOOT_ALTERNATION_CHECK))
        & do.check_stationary(0.8),
    ),
    case(
        "lying on the back, raise both legs",
        check_pose_duration(p.SUPINE_POSE & require_both_sides(m.ANKLE_Y > 0.4), 0.3),
    ),
)

SEQUENTIAL_CASES = (
    case(
        "walk forward then sit down",
        check_ordered_pair(do.FEW_STEPS_CHECK, check_pose_duration(p.SEATED | p.SEATED_ON_FLOOR)),
        r"walks .*(and|then) sits",
    ),
    case(
        "Walk To Run",
        check_ordered_pair(
            check_during_pose(do.WALKING_GAIT, check_distance(m.SPEED, 0.7)), do.RUN_CHECK
        ),
        r"^walk to run",
    ),
    case(
        "run and come to a stop",
        check_sequence(do.RUN_CHECK, do.STOP_CHECK),
        r"^run to stand|^runstop|runs forward and stops",
    ),
    case(
        "jump, then crouch",
        check_sequence(do.JUMP_CHECK, check_pose_duration(p.CROUCHED_POSE, 0.6)),
    ),
    case(
        "walk ahead, turn around, come back",
        do.WALK_CHECK & do.TURN_AROUND_CHECK & do.check_return(),
        r"turns? around(,| and) walks? back",
    ),
    case("he waves and then bows", check_ordered_pair(_WAVE_CHECK, do.BOW_CHECK)),
    case("bow first, wave afterwards", check_ordered_pair(do.BOW_CHECK, _WAVE_CHECK)),
    case(
        "punch followed by a kick",
        check_ordered_pair(_PUNCH_CHECK, _KICK_CHECK),
        r"^punch and kick",
    ),
    case(
        "stand up from a chair and walk away",
        check_sequence(check_any_frame(p.SEATED), do.FEW_STEPS_CHECK),
    ),
    case(
        "fall down then get back up", check_sequence(do.FALL_CHECK, check_any_frame(p.UPRIGHT_POSE))
    ),
    case(
        "pick up a ball and throw it",
        check_ordered_pair(
            check_any_frame(require_either_side(m.HAND_Y < 0.5)), require_either_side(g.THROW_CHECK)
        ),
    ),
    case(
        "raise the left arm, then the right",
        require_left_only(
            check_ordered_pair(
                check_any_frame(require_right_only(p.HAND_OVERHEAD)),
                check_any_frame(mirror_sides(p.HAND_OVERHEAD)),
            )
        ),
    ),
    case(
        "step right then step left",
        require_right_only(check_ordered_pair(_STEP_RIGHT_CHECK, mirror_sides(_STEP_RIGHT_CHECK))),
    ),
    case(
        "walks forwards and then backwords without turning",
        check_ordered_pair(do.FEW_STEPS_CHECK, do.WALK_BACK_CHECK) & ~do.TURN_AROUND_CHECK,
        r"walk\w* forwards?,? (and )?then backward",
    ),
    case(
        "before jumping, clap your hands",
        check_ordered_pair(check_any_frame(p.CLAPPING_POSE), do.JUMP_CHECK),
    ),
    case(
        "kneel down after walking a few steps",
        check_ordered_pair(do.FEW_STEPS_CHECK, check_pose_duration(p.KNEELING_POSE, 0.3)),
    ),
    case(
        "Run Jump Run",
        check_sequence(
            check_pose_duration(m.FORWARD_SPEED > 1.6, 0.2),
            do.JUMP_CHECK,
            check_pose_duration((m.FORWARD_SPEED > 1.6) & ~p.JUMPING_POSE, 0.5),
        ),
        r"run jump over",
    ),
    case(
        "squat, jump, then turn around",
        check_sequence(check_any_frame(p.CROUCHED_POSE), do.JUMP_CHECK, do.TURN_AROUND_CHECK),
    ),
    case(
        "Crouch To Walk", check_ordered_pair(_CROUCH_CHECK, do.FEW_STEPS_CHECK), r"^crouch to walk"
    ),
)

REPETITION_CASES = (
    case(
        "jump once",
        check_count(p.JUMPING_POSE, 1, reset=p.GROUND_CONTACT),
        r"jumps .*(once|one time)",
    ),
    case(
        "jump twice",
        check_count(p.JUMPING_POSE, 2, reset=p.GROUND_CONTACT),
        r"jumps .*(twice|two times)|^2 jump",
    ),
    case("she jumps up and down 4 times", check_count(p.JUMPING_POSE, 4, reset=p.GROUND_CONTACT)),
    case("do three squats", do.SQUAT & check_count(p.CROUCHED_POSE, 3, reset=m.PELVIS_Y > 0.82)),
    case("Two Squats", do.SQUAT & check_count(p.CROUCHED_POSE, 2, reset=m.PELVIS_Y > 0.82)),
    case(
        "clap three times",
        check_count(p.CLAPPING_POSE & (_HAND_SEPARATION < 0.02), 3, reset=_HAND_SEPARATION > 0.05),
    ),
    case(
        "punch twice",
        check_count(require_either_side(p.PUNCHING_POSE), 2)
        | (require_both_sides(check_count(p.PUNCHING_POSE, 1))),
    ),
    case(
        "kick two times with the right leg",
        require_right_only(check_count(p.KICKING_POSE, 2, reset=m.ANKLE_Y < 0.3)),
    ),
    case("bow twice", do.BOW_CHECK & check_count(p.BOWING_POSE, 2, reset=m.TRUNK_PITCH < 18)),
    case(
        "5 jumping jacks",
        do.JUMPING_JACKS_CHECK
        & check_count(
            do.JUMPING_JACK_OPEN_POSE, 5, reset=require_both_sides(m.HAND_ELEVATION < -0.1)
        ),
    ),
    case(
        "raise both arms overhead and lower them, three times",
        check_count(_ARMS_OVERHEAD, 3, reset=require_both_sides(m.HAND_ELEVATION < 0.1)),
    ),
    case(
        "take three steps forward",
        do.check_displacement(0, 0.8) & do.check_footfalls(3, 4),
        r"(three|3) steps forward|forward (three|3) steps",
    ),
    case(
        "two steps back",
        do.check_displacement(180, 0.4) & do.check_footfalls(2, 3),
        r"(two|2) steps back",
    ),
    case("spin around twice", require_either_side(do.check_turn(720, 110))),
    case(
        "hop three times on the right foot",
        require_right_only(do.HOP_CHECK) & check_count(p.AIRBORNE_POSE, 3, reset=p.GROUND_CONTACT),
    ),
)

CASES = (*SIMULTANEOUS_CASES, *SEQUENTIAL_CASES, *REPETITION_CASES)
