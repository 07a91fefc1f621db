"""A third set of plans in free wording: game moves, sports moments, reactions, roles and idioms.

The plans and the checks are model-labelled, and were written blind: without sight of the model's
vocabulary or of any motion it made. Each check tests what makes the planned motion recognisable,
so sides and order come from the plan. Every period lasts the default 1.8 seconds.
"""

import json
from pathlib import Path

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    Check,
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
from benchmarks.suite.geometry.signals import Signal

PLANS: dict[str, dict[str, dict[str, str]]] = json.loads(
    Path(__file__).with_suffix(".json").read_text(encoding="utf-8")
)

_UPRIGHT_POSE = (m.PELVIS_Y > 0.75) & (m.TRUNK_TILT < 35)
_LOW_POSTURE = (m.PELVIS_Y < 0.68) & (m.HEAD_Y > 0.5)
_TRUNK_FLEXED = (m.TRUNK_PITCH > 20) & (m.PELVIS_Y > 0.55)
_KNEE_ON_FLOOR = (m.KNEE_Y < 0.24) & (m.KNEE_BEND > 50) & (m.PELVIS_Y > 0.2)
_KNEELING_POSE = require_both_sides(_KNEE_ON_FLOOR) & (m.TRUNK_TILT < 50)
_LEG_ABDUCTED = (m.FOOT_HEIGHT_DIFFERENCE > 0.2) & (m.FOOT_LATERAL_OFFSET > 0.3)

_HAND_RAISED = (m.HAND_ELEVATION > 0.2) & (m.TRUNK_TILT < 50)
_HAND_IN_FRONT = m.HAND_FORWARD_OFFSET > 0.1
_HAND_EXTENDED = (m.HAND_FORWARD_OFFSET > 0.28) & m.HAND_ELEVATION.is_in_range(-0.3, 0.3)
_POINTING_POSE = (m.ARM_EXTENSION > 0.42) & m.HAND_ELEVATION.is_in_range(-0.24, 0.28)
_HAND_AT_WAIST = m.HAND_ELEVATION.is_in_range(-0.45, -0.1) & _HAND_IN_FRONT & (m.ELBOW_BEND > 30)
_HAND_NEAR_HEAD = (m.HAND_TO_HEAD < 0.34) & (m.HAND_LOCAL_Y > -0.08)
_HAND_ON_TORSO = p.is_hand_in_box((-0.2, 0.2), (-0.45, 0.03), (0.02, 0.28)) & (m.ELBOW_BEND > 55)
_HAND_ON_BACK = p.is_hand_in_box((-0.15, 0.28), (-0.6, -0.1), (-1, -0.05)) & (m.ELBOW_BEND > 30)
_BOTH_HANDS_LOW = require_both_sides(m.HAND_Y < 0.68) & (m.TRUNK_PITCH > 15) & (m.PELVIS_Y > 0.25)
_ARMS_SPREAD = (m.HAND_DISTANCE > 0.95) & require_both_sides(m.HAND_LOCAL_Y > -0.35)
_HANDS_LATERAL_OFFSET = (m.HAND_LATERAL_OFFSET - mirror_sides(m.HAND_LATERAL_OFFSET)) * 0.5


def _check_pose_sequence(*poses: Signal) -> Check:
    """The poses in order, with up to two periods from each to the next."""
    return check_transition(*poses, seconds=3.6)


def _check_advance(distance_meters: float) -> Check:
    return check_distance(m.FORWARD_SPEED, distance_meters) & check_oscillation(
        m.STRIDE_LENGTH, 0.12, 1
    )


def _check_approach(distance_meters: float = 0.4) -> Check:
    """Steps forward at some point, whatever comes before or after."""
    return check_during_pose(m.FORWARD_SPEED > 0.1, _check_advance(distance_meters))


_DEPARTURE_CHECK = require_either_side(check_increase(m.YAW, 55)) & _check_approach(0.6)

_GAME_CHECKS = {
    "a superhero's three-point landing, then the slow rise": check_sequence(
        check_pose_duration(
            _LOW_POSTURE
            & (m.HAND_Y < 0.3)
            & mirror_sides(m.HAND_Y > 0.3)
            & require_either_side(m.KNEE_Y < 0.3),
            0.6,
        ),
        check_any_frame(p.UPRIGHT_POSE),
    ),
    "an old wizard slams his staff down to bar the way": check_sequence(
        check_transition(
            require_both_sides(m.HAND_ELEVATION > 0.1) & (m.HAND_DISTANCE < 0.55),
            require_both_sides(m.HAND_ELEVATION < -0.12) & (m.HAND_Y.compute_derivative() < -0.9),
            seconds=1.2,
        ),
        check_pose_duration(
            require_both_sides(_HAND_IN_FRONT & (m.HAND_ELEVATION < 0))
            & (m.HAND_DISTANCE < 0.45)
            & (m.TRUNK_TILT < 45)
        ),
    )
    & do.check_stationary(0.8),
    "a fighter charges an energy ball at his hip and fires it": check_sequence(
        check_any_frame(
            (m.HAND_DISTANCE < 0.4)
            & (_HANDS_LATERAL_OFFSET > 0.08)
            & require_both_sides(m.HAND_ELEVATION < -0.15)
        ),
        check_pose_duration(
            require_both_sides(_POINTING_POSE & (m.HAND_LOCAL_Z > 0.25)) & (m.HAND_DISTANCE < 0.45),
            0.5,
        ),
    ),
    "pulling the sword from the stone": check_sequence(
        check_pose_duration(
            require_both_sides((m.HAND_Y < 1) & _HAND_IN_FRONT)
            & (m.HAND_DISTANCE < 0.35)
            & (m.TRUNK_PITCH > 12)
        ),
        check_pose_duration(_HAND_RAISED & _UPRIGHT_POSE & mirror_sides(m.HAND_ELEVATION < 0), 0.4),
    ),
    "a soldier pops up from low cover, fires a burst and ducks back": _check_pose_sequence(
        _LOW_POSTURE,
        (m.HEAD_Y > 1.25)
        & require_both_sides((m.HAND_ELEVATION > -0.25) & (m.HAND_LOCAL_Z > 0.08)),
        _LOW_POSTURE,
    ),
    "a paladin catches a giant's blow on his raised shield and is driven to one knee": check_sequence(  # noqa: E501
        check_any_frame(_UPRIGHT_POSE),
        check_pose_duration(
            require_either_side(_KNEE_ON_FLOOR)
            & mirror_sides(m.HAND_ELEVATION > 0.08)
            & (m.HAND_ELEVATION < 0),
            0.3,
        ),
        check_any_frame(_UPRIGHT_POSE),
    ),
    "the point man signals the patrol to halt and takes a knee": check_sequence(
        _check_approach(),
        check_pose_duration(
            g.require_other_hand_idle(m.HAND_ELEVATION > 0.03)
            & (m.FOREARM_RISE > 0.12)
            & (m.SPEED < 0.5),
            0.3,
        ),
        check_pose_duration(
            _KNEE_ON_FLOOR & mirror_sides(m.KNEE_Y > 0.28) & (m.TRUNK_TILT < 55), 0.3
        ),
    ),
    "a necromancer raises the dead from the ground": check_sequence(
        check_any_frame(_BOTH_HANDS_LOW),
        check_pose_duration(
            require_both_sides(_HAND_RAISED) & _UPRIGHT_POSE & (m.HAND_DISTANCE > 0.5)
        ),
    )
    & check_pose_duration(
        require_both_sides(m.HAND_Y.compute_derivative().smooth_values(0.3) > 0.12), 0.9
    )
    & do.check_stationary(),
    "the final boss dies: clutches his chest, drops to his knees and topples face first": check_sequence(  # noqa: E501
        check_any_frame(_HAND_ON_TORSO & (m.PELVIS_Y > 0.7)),
        check_pose_duration(_KNEELING_POSE, 0.2),
        check_pose_duration(p.LYING_POSE & (m.CHEST_NORMAL_Y < -0.4)),
    ),
    "a gunslinger shoots from the hip, blows the smoke off the barrel and holsters": _check_pose_sequence(  # noqa: E501
        p.ARM_LOWERED,
        (m.HAND_FORWARD_OFFSET > 0.2)
        & m.HAND_ELEVATION.is_in_range(-0.42, -0.05)
        & p.HAND_STATIONARY,
        g.require_other_hand_idle(_HAND_NEAR_HEAD & (m.HAND_LOCAL_Z > 0.07)),
        p.ARM_LOWERED,
    )
    & do.check_stationary(),
    "an ogre's two-fisted ground pound": check_sequence(
        check_transition(
            require_both_sides(_HAND_RAISED),
            require_both_sides(m.HAND_Y < 0.42) & (m.TRUNK_PITCH > 25),
            seconds=1.5,
        ),
        check_any_frame(_UPRIGHT_POSE),
    ),
    "an elf pulls an arrow from the quiver and looses it high over the wall": check_sequence(
        check_any_frame(
            _HAND_NEAR_HEAD & (m.HAND_LOCAL_Z < 0.12) & mirror_sides(m.HAND_ELEVATION < 0.05)
        ),
        check_pose_duration(
            mirror_sides((m.ARM_EXTENSION > 0.4) & (m.HAND_ELEVATION > 0.12))
            & _HAND_NEAR_HEAD
            & (m.HAND_DISTANCE > 0.35)
        ),
    ),
    "the hero opens a treasure chest and holds the loot over his head": check_sequence(
        check_pose_duration(
            (m.HEAD_Y < 1.25) & require_both_sides(_HAND_IN_FRONT & (m.HAND_Y < 0.95)), 0.8
        ),
        check_pose_duration(
            require_both_sides(_HAND_RAISED) & _UPRIGHT_POSE & (m.HAND_DISTANCE < 0.75)
        ),
    ),
    "an assassin creeps up on a guard, grabs him from behind and lowers him quietly": check_sequence(  # noqa: E501
        check_during_pose((m.HEAD_Y < 1.47) & (m.TRUNK_PITCH > 10), _check_approach()),
        check_any_frame(
            require_both_sides((m.HAND_LOCAL_Y > -0.2) & (m.HAND_LOCAL_Z > 0.12))
            & (m.HEAD_Y > 1.25)
        ),
        check_any_frame(_BOTH_HANDS_LOW & (m.PELVIS_Y < 0.75)),
    ),
}

_SPORT_CHECKS = {
    "a baseball umpire calls the runner safe": check_sequence(
        check_any_frame(_TRUNK_FLEXED),
        check_transition(
            (m.HAND_DISTANCE < 0.4) & require_both_sides(p.HAND_LIFTED),
            (m.HAND_DISTANCE > 1.1) & require_both_sides(m.HAND_ELEVATION.is_in_range(-0.28, 0.25)),
            seconds=1.8,
        ),
    )
    & do.check_stationary(),
    "a sumo wrestler's ceremonial stomps before the bout": _check_pose_sequence(
        _LEG_ABDUCTED,
        mirror_sides(_LEG_ABDUCTED),
        (m.STANCE_WIDTH > 0.45) & (m.PELVIS_Y < 0.8) & p.ON_FEET,
    ),
    "a goal scorer's knee slide toward the corner flag": check_sequence(
        check_pose_duration(m.FORWARD_SPEED > 1.3, 0.4),
        check_pose_duration(_KNEELING_POSE & (m.HAND_DISTANCE > 0.8)),
    ),
    "on your marks, get set, go": check_sequence(
        check_pose_duration(
            require_both_sides(m.HAND_Y < 0.3) & (m.TRUNK_PITCH > 40) & p.IN_PLACE, 0.8
        ),
        check_pose_duration((m.FORWARD_SPEED > 1.5) & (m.PELVIS_Y > 0.7), 0.4),
    ),
    "an Olympic lifter's clean and jerk": check_sequence(
        check_any_frame(_BOTH_HANDS_LOW),
        check_pose_duration(
            require_both_sides(m.HAND_LOCAL_Y.is_in_range(-0.2, 0.22) & (m.ELBOW_BEND > 85)), 0.25
        ),
        check_pose_duration(require_both_sides(p.HAND_OVERHEAD) & _UPRIGHT_POSE, 0.7),
    ),
    "the referee shows a red card and points to the tunnel": check_sequence(
        check_pose_duration(g.require_other_hand_idle(m.HAND_ELEVATION > 0.28), 0.4),
        check_pose_duration(mirror_sides(_POINTING_POSE & (m.HAND_LATERAL_OFFSET > 0.42)), 0.4),
    ),
    "a golfer squats to read the green, then taps in the putt": check_sequence(
        check_pose_duration(_LOW_POSTURE & require_both_sides(m.KNEE_BEND > 70), 0.4),
        check_during_pose(
            (m.PELVIS_Y > 0.76)
            & (m.TRUNK_PITCH > 12)
            & (m.HAND_DISTANCE < 0.28)
            & require_both_sides(m.HAND_ELEVATION < -0.25),
            check_pose_duration(p.IN_PLACE, 1) & check_oscillation(_HANDS_LATERAL_OFFSET, 0.08, 1),
        ),
    ),
    "a speed skater gliding down the back straight, hands behind the back": check_during_pose(
        (m.TRUNK_PITCH > 25) & require_both_sides(_HAND_ON_BACK),
        check_distance(m.FORWARD_SPEED, 1)
        & check_oscillation(m.FOOT_LATERAL_OFFSET - mirror_sides(m.FOOT_LATERAL_OFFSET), 0.2, 2),
    ),
    "a gymnast sticks the landing and salutes the judges": check_sequence(
        check_any_frame(require_both_sides(m.KNEE_BEND > 45) & (m.PELVIS_Y < 0.83)),
        check_pose_duration(
            require_both_sides(_HAND_RAISED & (m.ARM_EXTENSION > 0.42))
            & p.STANDING_POSE
            & (m.FOOT_DISTANCE < 0.35),
            1,
        ),
    ),
    "a libero shuffles across and digs a hard spike": check_sequence(
        check_during_pose(m.SIDE_SPEED > 0.1, check_distance(m.SIDE_SPEED, 0.3)),
        check_during_pose(
            (m.HAND_DISTANCE < 0.28)
            & require_both_sides((m.ARM_EXTENSION > 0.38) & _HAND_IN_FRONT),
            check_any_frame(m.PELVIS_Y < 0.82) & check_increase(m.HAND_Y, 0.15),
        ),
    ),
    "he has just missed the penalty that would have won the final": check_sequence(
        check_pose_duration(require_both_sides(_HAND_NEAR_HEAD) & _UPRIGHT_POSE, 0.3),
        check_pose_duration(require_both_sides(_HAND_NEAR_HEAD) & (m.PELVIS_Y < 0.62), 0.8),
    ),
}

_REACTION_CHECKS = {
    "stubbing a toe on the bed frame in the middle of the night": check_sequence(
        _check_approach(0.3),
        check_during_pose(
            (m.FOOT_HEIGHT_DIFFERENCE > 0.12) & (m.PELVIS_Y > 0.65),
            check_pose_duration(
                m.compute_minimum(
                    m.compute_norm(m.WRIST_POSITION - m.ANKLE_POSITION),
                    m.compute_norm(m.WRIST_POSITION - m.KNEE_POSITION),
                )
                < 0.3,
                0.7,
            )
            & check_oscillation(m.PELVIS_Y, 0.025, 3),
        ),
    ),
    "touching a hot pan and shaking off the burn": check_sequence(
        check_transition(
            m.HAND_FORWARD_OFFSET > 0.28,
            (m.HAND_FORWARD_OFFSET < 0.2) & (m.HAND_SPEED.compute_local_max(0.2) > 0.9),
        ),
        g.check_hand_oscillation(
            (m.HAND_LOCAL_Y > -0.45) & (mirror_sides(m.HAND_SPEED) * 1.5 < m.HAND_SPEED),
            0.04,
            5,
            1.5,
        ),
    )
    & do.check_stationary(0.9),
    "walking face first into a spider web": check_sequence(
        _check_approach(0.5),
        require_both_sides(
            g.check_hand_oscillation(
                (m.HAND_TO_HEAD < 0.45) & (m.HAND_LOCAL_Y > -0.12) & (m.SPEED < 0.7), 0.04, 3
            )
        ),
    ),
    "dad's back goes out as he tries to lift a box": check_sequence(
        check_any_frame(_BOTH_HANDS_LOW),
        check_pose_duration((m.TRUNK_PITCH > 15) & _HAND_ON_BACK & ~mirror_sides(_HAND_ON_BACK), 1),
    ),
    "waving back at someone who was greeting somebody else, and turning it into a head scratch": (
        check_sequence(
            g.WAVE_CHECK,
            check_pose_duration(
                g.require_other_hand_idle(p.HAND_AT_HEAD) & (m.HAND_LOCAL_Z < 0.15), 0.6
            ),
        )
    ),
    "patting every pocket for a missing wallet": _check_pose_sequence(
        require_both_sides(_HAND_ON_TORSO & (m.HAND_LOCAL_Y > -0.3)),
        require_both_sides((m.HAND_LOCAL_Y < -0.3) & (m.HAND_LOCAL_X < 0.32)),
        require_either_side((m.HAND_LOCAL_Y < -0.25) & (m.HAND_LOCAL_Z < -0.04)),
        require_either_side(_HAND_ON_TORSO & (m.HAND_LOCAL_Y > -0.3)),
    )
    & do.check_stationary(),
    "a freed prisoner steps out into blinding sunlight": check_sequence(
        _check_approach(0.3),
        check_pose_duration(
            (m.HAND_TO_HEAD < 0.38) & (m.HAND_LOCAL_Y > 0.03) & (m.HAND_LOCAL_Z > 0.05), 0.4
        ),
        check_pose_duration((m.HAND_DISTANCE > 0.95) & p.IN_PLACE, 0.4),
    ),
    "a student nods off in a lecture and jerks awake": check_during_pose(
        m.PELVIS_Y.is_in_range(0.35, 0.75) & require_both_sides(m.KNEE_Y > 0.3),
        check_pose_duration(p.SEATED, 1)
        & check_sequence(
            check_increase(m.TRUNK_PITCH + m.HEAD_PITCH, 25),
            check_increase(-(m.TRUNK_PITCH + m.HEAD_PITCH), 20)
            & check_any_frame((m.TRUNK_PITCH + m.HEAD_PITCH).compute_derivative() < -50),
        ),
    ),
    "a toddler's full meltdown on the supermarket floor": check_sequence(
        check_any_frame(_UPRIGHT_POSE),
        check_during_pose(
            p.PELVIS_ON_FLOOR & (m.CHEST_NORMAL_Y > 0.4),
            check_oscillation(m.FOOT_HEIGHT_DIFFERENCE, 0.12, 4, 3.6)
            & require_either_side(check_oscillation(m.HAND_Y, 0.07, 3, 3.6)),
        ),
    ),
    "a seasick passenger makes it to the rail just in time": check_sequence(
        check_during_pose(
            _HAND_NEAR_HEAD & (m.HAND_LOCAL_Z > 0.05), check_pose_duration(m.PELVIS_Y > 0.7)
        ),
        check_pose_duration((m.TRUNK_PITCH > 32) & (m.PELVIS_Y > 0.65) & (m.SPEED < 0.5)),
    )
    & _check_approach(),
    "hands up, get on your knees, hands behind your head": check_sequence(
        check_pose_duration(require_both_sides(m.HAND_ELEVATION > 0) & _UPRIGHT_POSE, 0.4),
        check_pose_duration(
            _KNEELING_POSE & require_both_sides(_HAND_NEAR_HEAD & (m.HAND_LOCAL_Z < 0.14))
        ),
    ),
    "a man walks straight into a glass door": check_sequence(
        _check_approach(0.6),
        check_during_pose(m.FORWARD_SPEED < -0.05, check_distance(-m.FORWARD_SPEED, 0.12)),
        check_pose_duration(_HAND_NEAR_HEAD & (m.HAND_LOCAL_Z > 0.05), 0.4),
    ),
}

_ROLE_CHECKS = {
    "a marshaller guides an airliner onto its stand and signals stop": check_sequence(
        check_during_pose(
            require_both_sides(m.HAND_ELEVATION > -0.15),
            require_both_sides(check_oscillation(m.ELBOW_BEND, 25, 3)),
        ),
        check_pose_duration(require_both_sides(_HAND_RAISED) & (m.HAND_DISTANCE < 0.35), 0.4),
    )
    & do.check_stationary(),
    "a traffic cop holds one lane and waves the other through": check_during_pose(
        mirror_sides(_HAND_EXTENDED) & _UPRIGHT_POSE,
        check_pose_duration(mirror_sides(m.HAND_SPEED < 0.7), 1.2)
        & check_oscillation(m.HAND_LOCAL_X, 0.14, 3),
    )
    & do.check_stationary(),
    "a blacksmith hammers a blade and quenches it": check_sequence(
        check_during_pose(
            mirror_sides((m.HAND_ELEVATION < -0.1) & (m.HAND_FORWARD_OFFSET > 0.05)),
            check_oscillation(m.HAND_Y, 0.22, 4),
        ),
        check_any_frame(mirror_sides(m.HAND_Y < 0.8) & (m.TRUNK_TILT > 18)),
    )
    & do.check_stationary(0.9),
    "a snooty waiter carries a tray at shoulder height and serves with a bow": check_sequence(
        check_during_pose(
            g.require_other_hand_idle((m.HAND_ELEVATION > -0.12) & (m.ELBOW_BEND > 60)),
            _check_advance(0.9),
        ),
        check_any_frame(
            (m.TRUNK_PITCH > 15)
            & (m.HAND_FORWARD_OFFSET > 0.18)
            & (m.HAND_ELEVATION < -0.05)
            & p.IN_PLACE
        ),
    ),
    "a magician pulls a rabbit out of a hat": check_sequence(
        check_pose_duration(
            mirror_sides(_HAND_AT_WAIST) & _HAND_IN_FRONT & (m.HAND_DISTANCE < 0.4), 0.8
        ),
        check_pose_duration(_HAND_RAISED & mirror_sides(m.HAND_ELEVATION < -0.1), 0.4),
    )
    & do.check_stationary(),
    "an angler gets a bite and fights a big fish": check_during_pose(
        require_both_sides(m.HAND_LOCAL_Z > 0.08) & (m.HAND_DISTANCE < 0.65) & (m.PELVIS_Y > 0.65),
        check_oscillation(m.TRUNK_PITCH, 10, 3)
        & check_increase(m.HAND_Y, 0.2)
        & mirror_sides(g.check_hand_oscillation(m.HAND_LOCAL_Y > -0.45, 0.04, 4)),
    )
    & do.check_stationary(1),
    "a lawnmower that will not start on the first pull": _check_pose_sequence(
        *(
            _TRUNK_FLEXED & (m.HAND_Y < 0.85) & (m.HAND_FORWARD_OFFSET > 0),
            (m.HAND_Y > 0.95)
            & (m.ELBOW_BEND > 65)
            & (mirror_sides(m.HAND_FORWARD_OFFSET) > m.HAND_FORWARD_OFFSET + 0.08),
        )
        * 2
    )
    & do.check_stationary(0.8),
    "a rock guitarist windmills the last chords": check_during_pose(
        mirror_sides(m.HAND_LOCAL_Y.is_in_range(-0.42, 0.2) & (m.ELBOW_BEND > 25)),
        check_min_count(m.HAND_ELEVATION > 0.28, 2, m.HAND_ELEVATION < -0.25),
    ),
    "a DJ cues a record with one ear on the headphones, then hypes the crowd": check_sequence(
        g.check_hand_oscillation(
            mirror_sides(_HAND_NEAR_HEAD) & (m.HAND_ELEVATION < -0.1) & _HAND_IN_FRONT, 0.03, 3
        ),
        check_during_pose(
            m.HAND_ELEVATION > 0,
            check_any_frame(_HAND_RAISED) & check_oscillation(m.HAND_Y, 0.07, 3),
        ),
    ),
    "a punter poles a flat boat down the river": _check_pose_sequence(
        *(
            mirror_sides(m.HAND_ELEVATION > 0.08) & (m.HAND_ELEVATION > -0.15),
            require_both_sides(m.HAND_ELEVATION < -0.12) & (_HANDS_LATERAL_OFFSET > 0.06),
        )
        * 2
    )
    & do.check_stationary(0.8),
    "a peasant sows a field by hand": check_during_pose(
        mirror_sides(m.HAND_LOCAL_Y.is_in_range(-0.48, -0.08) & (m.ELBOW_BEND > 40)),
        _check_advance(1) & check_min_count(m.HAND_LOCAL_X > 0.4, 2, m.HAND_LOCAL_X < 0.16),
    ),
    "a submariner cranks a stiff hatch wheel shut": check_during_pose(
        require_both_sides((m.HAND_FORWARD_OFFSET > 0.12) & (m.HAND_LOCAL_Y > -0.45))
        & (m.PELVIS_Y > 0.65),
        _check_pose_sequence(
            mirror_sides(m.HAND_Y) > m.HAND_Y + 0.12,
            mirror_sides(m.HAND_Y) + 0.06 < m.HAND_Y,
            mirror_sides(m.HAND_Y) > m.HAND_Y + 0.12,
        ),
    )
    & do.check_stationary(),
    "a cowgirl twirls a lasso, throws it and hauls in the calf": check_sequence(
        g.check_hand_oscillation(
            (m.HAND_ELEVATION > 0.12) & mirror_sides(m.HAND_ELEVATION < 0), 0.06, 3
        ),
        _check_pose_sequence(
            _HAND_EXTENDED,
            require_both_sides(m.HAND_ELEVATION < -0.12)
            & (m.HAND_FORWARD_OFFSET < 0.2)
            & (m.ELBOW_BEND > 45),
        ),
    ),
}

_LOCOMOTION_CHECKS = {
    "a wounded soldier staggers on, holding his side, until his legs give out": check_sequence(
        check_during_pose(_HAND_ON_TORSO & (m.PELVIS_Y > 0.65), _check_advance(0.6)),
        check_pose_duration(require_either_side(_KNEE_ON_FLOOR), 0.3),
    ),
    "feeling the way across a room in a power cut": check_during_pose(
        require_both_sides((m.HAND_FORWARD_OFFSET > 0.15) & (m.HAND_ELEVATION > -0.32))
        & require_either_side(_HAND_EXTENDED)
        & _UPRIGHT_POSE,
        _check_advance(0.6) & check_pose_duration(m.SPEED < 0.85, 2.5),
    ),
    "fording a chest-deep river with a rifle held overhead": check_during_pose(
        require_both_sides(m.HAND_ELEVATION > 0.17) & (m.SPEED < 1.3),
        _check_advance(0.9) & do.check_steps(2),
    ),
    "a model struts to the end of the runway, poses and heads back": check_sequence(
        _check_approach(0.7),
        check_pose_duration(
            p.is_hand_in_box((0.06, 0.34), (-0.5, -0.2), (-0.18, 0.2))
            & (m.ELBOW_BEND > 50)
            & p.IN_PLACE,
            0.4,
        ),
        _check_approach(0.6),
    )
    & do.TURN_AROUND_CHECK,
    "caught in a downpour, running for shelter with a jacket over the head": check_during_pose(
        require_both_sides((m.HAND_LOCAL_Y > 0.05) & (m.HAND_TO_HEAD < 0.5)),
        _check_advance(1.8) & check_pose_duration(m.FORWARD_SPEED > 1.3),
    ),
    "an expectant father paces outside the delivery room": check_during_pose(
        require_both_sides(_HAND_ON_BACK),
        check_sequence(
            _check_approach(0.5),
            require_either_side(check_increase(m.YAW, 120)),
            _check_approach(0.5),
        ),
    ),
}

_IDIOM_CHECKS = {
    "mic drop, and walk away": check_sequence(
        check_pose_duration(g.require_other_hand_idle(_HAND_NEAR_HEAD), 0.3),
        check_pose_duration(g.require_other_hand_idle(_POINTING_POSE), 0.3),
        _DEPARTURE_CHECK,
    ),
    "we're not worthy!": check_during_pose(
        require_both_sides(_KNEE_ON_FLOOR),
        _check_pose_sequence(
            (m.TRUNK_PITCH > 50) & require_both_sides(m.HAND_Y < 0.35),
            require_both_sides(m.HAND_ELEVATION > 0.12) & (m.TRUNK_TILT < 45),
            (m.TRUNK_PITCH > 50) & require_both_sides(m.HAND_Y < 0.35),
        ),
    ),
    "a sore loser flips the table and storms off": check_sequence(
        check_transition(
            require_both_sides((m.HAND_ELEVATION < -0.2) & _HAND_IN_FRONT) & (m.TRUNK_PITCH > 8),
            require_both_sides(m.HAND_ELEVATION > 0.05)
            & (m.HAND_Y.compute_derivative().compute_local_max(0.2) > 1.2),
            seconds=1.5,
        ),
        _DEPARTURE_CHECK,
    ),
    "mind: blown": check_sequence(
        check_pose_duration(require_both_sides(_HAND_NEAR_HEAD), 0.3),
        check_transition(
            require_both_sides(_HAND_NEAR_HEAD),
            _ARMS_SPREAD & require_both_sides(m.HAND_ELEVATION > -0.1),
            seconds=1.8,
        ),
    )
    & do.check_stationary(0.8),
}

_CHECK_BY_PROMPT = (
    _GAME_CHECKS
    | _SPORT_CHECKS
    | _REACTION_CHECKS
    | _ROLE_CHECKS
    | _LOCOMOTION_CHECKS
    | _IDIOM_CHECKS
)

CASES = [Case("free plans", prompt, _CHECK_BY_PROMPT[prompt]) for prompt in PLANS]
