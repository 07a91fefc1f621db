"""Everyday actions, done with either side."""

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
    check_min_count,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    mirror_sides,
    require_both_sides,
    require_either_side,
    require_right_only,
)

case = partial(Case, "everyday")

CASES = (
    case("walk", do.WALK_CHECK, r"^(normal ?)?walk$"),
    case(
        "Slow Stroll",
        do.WALK_CHECK & ~check_pose_duration(m.SPEED > 1.1),
        r"^(slow ?walk|walk slow)$",
    ),
    case(
        "a woman hurries along at a brisk walk",
        do.WALK_CHECK & check_pose_duration(m.SPEED > 1.25),
        r"walk fast|quickwalk|brisk|fast walk",
    ),
    case("Jogging", do.RUN_CHECK | do.JOG_IN_PLACE_CHECK, r"^run/jog$|^jog"),
    case("sprint flat out", do.RUN_CHECK & check_pose_duration(m.SPEED > 3, 0.3), r"sprint|^run$"),
    case(
        "run on the spot",
        do.JOG_IN_PLACE_CHECK & do.check_stationary(0.8),
        r"(run|jog)\w* in place",
    ),
    case("Jump", do.JUMP_CHECK, r"^(high )?jump$"),
    case(
        "he does jumping jacks",
        do.JUMPING_JACKS_CHECK,
        r"(does|doing|performs) .{0,10}jumping jacks",
    ),
    case("hop on one leg", require_either_side(do.HOP_CHECK), r"^hop on \w+ foot"),
    case(
        "skipping along happily",
        check_during_pose(
            p.ROOT_MOVING,
            check_min_count(p.AIRBORNE_POSE, 3) & check_distance(m.FORWARD_SPEED, 1.5),
        )
        & ~check_pose_duration(m.SPEED > 2.8),
        r"^skip|to skip",
    ),
    case("Soldier March", do.MARCH_CHECK, r"^march"),
    case(
        "sneak forward in a crouch",
        check_during_pose(
            (m.PELVIS_Y < 0.83) & (m.HEAD_Y < 1.38) & p.ON_FEET,
            check_distance(m.FORWARD_SPEED, 0.9) & do.check_steps(),
        ),
        r"^walk (on toes )?crouched",
    ),
    case("crawl on hands and knees", do.CRAWL_CHECK, r"^crawl"),
    case(
        "take a seat on a chair",
        do.SIT_DOWN_CHECK,
        r"sits? down (on|in) a|^sit on stepstool, stand|medium sit",
    ),
    case(
        "Sit To Stand",
        check_sequence(
            check_any_frame(p.SEATED | p.SEATED_ON_FLOOR), check_pose_duration(p.UPRIGHT_POSE, 0.2)
        ),
        r"up from (a )?chair",
    ),
    case(
        "she sits on the ground",
        check_pose_duration(p.SEATED_ON_FLOOR, 0.8),
        r"sit\w* (down )?on (the )?(ground|floor)",
    ),
    case("lie down on the floor", do.LIE_DOWN_CHECK, r"^lay(ing)? down|to lie|(lies|lays) down"),
    case(
        "Getting Up Off The Floor",
        do.GET_UP_CHECK,
        r"get\w* up from (the )?(ground|floor)|down and get",
    ),
    case("trips and falls over", do.FALL_CHECK, r"falls (down|over|to the (ground|floor))|^death"),
    case("Bodyweight Squat", do.SQUAT, r"\bsquats?\b"),
    case(
        "crouch down low",
        check_pose_duration(p.CROUCHED_POSE & p.IN_PLACE, 0.7),
        r"^crouch$|to crouch",
    ),
    case(
        "pick something up off the ground",
        do.PICK_UP_CHECK,
        r"pick\w* (up )?(box|ball)|picks .*up .*(ground|floor)",
    ),
    case(
        "touch your toes",
        check_pose_duration(
            require_both_sides(m.HAND_Y < 0.42)
            & require_both_sides(m.KNEE_BEND < 50)
            & p.BENT_OVER,
            0.2,
        ),
        r"touch\w* .*toes|sun salutation",
    ),
    case("Polite Bow", do.BOW_CHECK, r"^bow$|\bbows\b"),
    case("wave hello", require_either_side(g.WAVE_CHECK), r"\bwav(e|es|ing)\b"),
    case("claping hands", g.CLAP_CHECK, r"\bclap|applau"),
    case(
        "point at something in the distance",
        require_either_side(g.POINT_CHECK & ~mirror_sides(g.POINT_CHECK)),
        r"\bpoints\b|pointing",
    ),
    case(
        "a man stretches his arms over his head",
        check_pose_duration(require_both_sides(p.HAND_OVERHEAD)),
        r"stretch and yawn|^stretching$",
    ),
    case("Drinking From A Cup", require_either_side(g.DRINK_CHECK), r"^(drink|sipping|chugging)"),
    case(
        "talking on the phone",
        require_either_side(g.PHONE_CHECK),
        r"answering a phone|on (the|a) phone",
    ),
    case(
        "check the time on a wristwatch",
        require_either_side(require_right_only(g.LOOK_AT_WATCH_CHECK)),
        r"(his|their|a|at) watch\b",
    ),
    case("scratches his head", require_either_side(g.SCRATCH_HEAD_CHECK), r"scratch\w* .*head"),
    case(
        "stand with arms crossed",
        check_pose_duration(p.ARMS_FOLDED & p.STANDING_POSE, 0.8),
        r"arms crossed|cross\w* \w* ?arms",
    ),
    case("Shrugging", g.SHRUG_CHECK, r"shrug"),
    case(
        "throw a ball",
        require_either_side(g.THROW_CHECK),
        r"^throw(ing)?$|baseball pitch|throws? (a )?(foot)?ball",
    ),
    case("kick a football", require_either_side(do.KICK_CHECK), r"kick ball|^kicking|front_kick"),
    case("Punching", require_either_side(g.PUNCH_CHECK), r"^(jab|cross) |punch_seq|^boxing"),
    case("dance to the music", do.DANCE_CHECK, r"salsa dance|lambada|chicken dance"),
    case(
        "turn around",
        require_either_side(do.check_turn(180, 45)) & do.check_stationary(1),
        r"^turn around|^180",
    ),
    case(
        "balance on one foot",
        require_either_side(do.BALANCE_CHECK),
        r"(balanc|stand)\w* on one (leg|foot)",
    ),
    case(
        "pace back and forth",
        do.WALK_CHECK
        & do.TURN_AROUND_CHECK
        & check_sequence(do.WALK_CHECK, do.TURN_AROUND_CHECK, do.WALK_CHECK),
        r"^pacing|walking back and forth|turn around, walk back",
    ),
    case(
        "Sweeping The Floor",
        require_either_side(
            g.check_hand_oscillation(
                require_both_sides(m.HAND_ELEVATION < 0)
                & (m.HAND_DISTANCE < 0.6)
                & (m.TRUNK_PITCH > 10)
                & (m.SPEED < 0.6)
                & (m.HAND_LOCAL_Z > 0.05),
                0.12,
                4,
                5,
            )
        ),
        r"sweep floor|mop floor|broom|^rak",
    ),
    case(
        "wipe a window",
        require_either_side(
            g.check_hand_oscillation(
                (m.HAND_FORWARD_OFFSET > 0.22) & (m.HAND_ELEVATION > -0.2), 0.12, 4, 4
            )
        ),
        r"(wash|clean)\w* (a |the )?window",
    ),
    case(
        "hammer in a nail",
        require_either_side(
            check_during_pose(
                p.is_hand_in_box(up=(-0.45, 0.35), ahead=(0.12, 1)) & p.IN_PLACE,
                check_oscillation(m.HAND_Y, 0.05, 6, 3)
                & ~mirror_sides(check_oscillation(m.HAND_Y, 0.05, 4, 3)),
            )
        ),
        r"hammer",
    ),
    case(
        "carry a heavy box",
        check_during_pose(
            require_both_sides(p.is_hand_in_box((0.05, 0.38), (-0.5, 0), (0.15, 1))),
            check_distance(m.FORWARD_SPEED, 0.9),
        ),
        r"with box|walk and carry",
    ),
    case("push a heavy crate", g.PUSH_CHECK, r"^push(ing)? (obj|a swing|swing|heavy)|pushes"),
    case(
        "Golf Swing",
        g.TWO_HANDED_SWING_CHECK
        & check_any_frame(require_both_sides(p.HAND_HIGH))
        & check_any_frame(m.TRUNK_PITCH > 15),
        r"swings a golf|^swing$",
    ),
    case("chop firewood with an axe", g.CHOP_CHECK, r"chopping wood"),
    case(
        "dribble a basketball",
        require_either_side(
            check_during_pose(
                p.is_hand_in_box(up=(-0.55, -0.05), ahead=(0.12, 1)),
                check_oscillation(m.HAND_ELEVATION, 0.09, 6, 3),
            )
        ),
        r"dribbl",
    ),
    case("do a cartwheel", do.CARTWHEEL_CHECK, r"^cart ?wheel"),
    case("duck!", do.DUCK_CHECK, r"^duck|run duck"),
    case(
        "stand on tip toes and reach a high shelf",
        check_pose_duration(require_either_side(p.HAND_OVERHEAD) & p.ON_TIPTOE, 0.25),
        r"tiptoe",
    ),
)
