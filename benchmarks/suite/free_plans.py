"""Plans in free wording, for motions that are not among the planner's actions.

The plans are model-labelled, and were written without sight of the model's vocabulary. Each check
tests what makes the planned motion recognisable, so sides and order come from the plan.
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
    check_end,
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

PLANS: dict[str, dict[str, dict[str, str | float]]] = json.loads(
    Path(__file__).with_suffix(".json").read_text(encoding="utf-8")
)

_HAND_NEAR_HEAD = (m.HAND_TO_HEAD < 0.34) & (m.HAND_LOCAL_Y > -0.05)
_ARM_HORIZONTAL = (m.HAND_LOCAL_X > 0.5) & m.HAND_LOCAL_Y.is_in_range(-0.25, 0.25)
_HANDS_LATERAL_OFFSET = (m.HAND_LOCAL_X - mirror_sides(m.HAND_LOCAL_X)) * 0.5
_FOOT_RAISED = (mirror_sides(m.ANKLE_Y) + 0.1 < m.ANKLE_Y) & (m.PELVIS_Y > 0.7)
_LOW_POSTURE = (m.PELVIS_Y < 0.65) & (m.HEAD_Y < 1.2)
_LATERAL_MOVEMENT = abs(m.FORWARD_SPEED) < m.SIDE_SPEED
_STRAIGHT_LEG_RAISED = (
    (m.ANKLE_Y > 0.33) & (m.KNEE_BEND < 40) & (m.FOOT_FORWARD_OFFSET > 0.4) & p.UPRIGHT_POSE
)
_FOOT_SCRAPE_CHECK = check_oscillation(m.FOOT_FORWARD_OFFSET, 0.12, 3, 4)

_ARM_CHECKS = {
    "a scarecrow hanging on its pole": check_pose_duration(
        require_both_sides(
            (m.ELBOW_LOCAL_X > 0.33) & (m.ELBOW_LOCAL_Y > -0.15) & (m.FOREARM_RISE < -0.1)
        )
        & p.STANDING_POSE,
        0.7,
    ),
    "I'm a little teapot": check_pose_duration(
        mirror_sides(p.HAND_ON_HIP) & (m.HAND_LOCAL_X > 0.38) & (m.TRUNK_ROLL > 10), 0.3
    ),
    "a crocodile's jaws snapping, made with the arms": check_during_pose(
        require_both_sides(m.HAND_LOCAL_Z > 0.12),
        check_min_count(m.HAND_HEIGHT_DIFFERENCE > 0.4, 2, m.HAND_DISTANCE < 0.28),
    ),
    "a human clock showing three o'clock": check_pose_duration(
        p.HAND_OVERHEAD & mirror_sides(_ARM_HORIZONTAL), 0.8
    ),
    "an elephant swinging its trunk": check_sequence(
        check_during_pose(
            (m.TRUNK_PITCH > 20) & mirror_sides(_HAND_NEAR_HEAD) & (m.HAND_ELEVATION < -0.15),
            check_oscillation(m.HAND_LATERAL_OFFSET, 0.15, 3),
        ),
        check_any_frame(m.HAND_ELEVATION > 0.2),
    ),
    "a lucky cat figurine in a shop window": mirror_sides(
        check_during_pose(
            g.require_other_hand_idle(m.HAND_ELEVATION > -0.15)
            & p.STANDING_POSE
            & mirror_sides(m.HAND_LOCAL_X < 0.22),
            check_oscillation(m.HAND_LOCAL_Z, 0.06, 4, 4),
        )
    ),
    "a commuter hanging on to the strap of a lurching bus": check_during_pose(
        g.require_other_hand_idle(m.HAND_ELEVATION > 0.2),
        check_transition(m.TRUNK_ROLL < -5, m.TRUNK_ROLL > 5, seconds=3)
        & check_pose_duration(p.UPRIGHT_POSE, 1.5),
    ),
    "the fish was THIS big": check_transition(
        (m.HAND_DISTANCE < 0.4) & require_both_sides(m.HAND_LOCAL_Z > 0.12),
        m.HAND_DISTANCE > 1.1,
        seconds=4,
    )
    & check_pose_duration((m.HAND_DISTANCE > 1.1) & p.STANDING_POSE, 0.4),
    "a Victorian lady has an attack of the vapours": check_pose_duration(
        g.require_other_hand_idle(p.HAND_AT_BROW) & (m.TRUNK_PITCH < -8) & (m.PELVIS_Y > 0.7), 0.7
    ),
    "pretending to be a moose with antlers": check_during_pose(
        require_both_sides(_HAND_NEAR_HEAD),
        check_any_frame(m.TRUNK_PITCH > 12)
        & (check_oscillation(m.TRUNK_TWIST, 15, 3) | check_oscillation(m.TRUNK_ROLL, 12, 3)),
    ),
    "arms as windscreen wipers": check_during_pose(
        require_both_sides((m.FOREARM_RISE > 0) & (m.HAND_LOCAL_Y > -0.25)),
        check_oscillation(_HANDS_LATERAL_OFFSET, 0.15, 4),
    ),
    "a parking barrier letting a car through": check_transition(
        g.require_other_hand_idle(_ARM_HORIZONTAL),
        g.require_other_hand_idle(p.HAND_OVERHEAD & p.STRAIGHT_ARM),
        g.require_other_hand_idle(_ARM_HORIZONTAL),
        seconds=3,
    )
    & check_end(_ARM_HORIZONTAL),
    "a vampire hiding behind his cape": check_pose_duration(
        g.require_other_hand_idle(
            p.is_hand_in_box(out=(-0.45, 0.03), up=(-0.1, 0.3)) & (m.ELBOW_LOCAL_Y > -0.1)
        ),
        1,
    ),
    "sniffing an armpit to check the deodorant": check_pose_duration(
        g.require_other_hand_idle((m.ELBOW_LOCAL_Y > 0.05) & (m.ELBOW_BEND > 70)) & p.STANDING_POSE,
        0.7,
    )
    & check_end(p.ARM_LOWERED),
    "a child getting a trucker to sound his horn": check_during_pose(
        g.require_other_hand_idle(m.HAND_ELEVATION > -0.08) & p.IN_PLACE,
        check_oscillation(m.HAND_ELEVATION, 0.1, 5, 4),
    ),
}

_LEG_CHECKS = {
    "testing cold water with a toe": check_transition(
        (m.STRIDE_LENGTH > 0.25) & (m.KNEE_BEND < 45),
        _FOOT_RAISED & (m.KNEE_BEND > 65) & require_both_sides(p.HAND_LIFTED),
        seconds=2,
    )
    & do.check_stationary(),
    "a flamingo dozing in a lagoon": check_pose_duration(
        _FOOT_RAISED
        & (m.KNEE_BEND > 75)
        & require_both_sides((m.HAND_LOCAL_Z < 0) & (m.HAND_LOCAL_Y < -0.15)),
        1.5,
    ),
    "a bull pawing the ground before the charge": check_during_pose(
        (m.TRUNK_PITCH > 12) & require_both_sides(_HAND_NEAR_HEAD) & p.IN_PLACE, _FOOT_SCRAPE_CHECK
    ),
    "checking the sole of a shoe after stepping in something": check_pose_duration(
        _FOOT_RAISED
        & (m.KNEE_BEND > 75)
        & (m.FOOT_FORWARD_OFFSET < -0.12)
        & (m.TRUNK_TWIST > 8)
        & p.IN_PLACE,
        0.7,
    ),
    "wiping both feet on a doormat": check_sequence(
        _FOOT_SCRAPE_CHECK, mirror_sides(_FOOT_SCRAPE_CHECK)
    )
    & do.check_stationary(0.5)
    & ~check_any_frame(
        require_either_side(m.ANKLE_Y > 0.45) | require_either_side(p.HAND_HIGH) | ~p.UPRIGHT_POSE
    ),
    "inflating an air bed with a foot pump": check_during_pose(
        mirror_sides(m.SOLE_Y < 0.07) & p.IN_PLACE & require_either_side(p.HAND_ON_HIP),
        check_oscillation(m.ANKLE_Y, 0.07, 5),
    ),
    "a dog at a fire hydrant": check_pose_duration(
        p.QUADRUPED_POSE
        & mirror_sides(m.KNEE_Y < 0.2)
        & (m.KNEE_Y > 0.25)
        & (m.KNEE_DISTANCE > 0.35),
        0.4,
    ),
    "drawing a line in the sand with a foot": check_sequence(
        check_during_pose(
            (m.SOLE_Y < 0.15) & p.IN_PLACE,
            check_transition(
                (m.FOOT_LATERAL_OFFSET < 0.08) & (m.STRIDE_LENGTH > 0.15),
                m.FOOT_LATERAL_OFFSET > 0.28,
                seconds=2.5,
            ),
        ),
        check_any_frame(p.ARMS_FOLDED),
    ),
    "a child who badly needs the toilet": check_during_pose(
        require_both_sides(p.is_hand_in_box((-0.15, 0.17), (-0.65, -0.28), (0, 0.35)))
        & (m.KNEE_DISTANCE < 0.22)
        & p.IN_PLACE,
        require_either_side(check_oscillation(m.KNEE_BEND, 8, 5, 3)),
    ),
    "a leprechaun clicking his heels in mid-air": check_any_frame(
        p.AIRBORNE_POSE.compute_local_max(0.1)
        & (m.LOWER_SOLE_Y > 0.06)
        & (m.FOOT_DISTANCE < 0.28)
        & (m.FOOT_LATERAL_OFFSET - mirror_sides(m.FOOT_LATERAL_OFFSET) > 0.25)
    )
    & do.check_stationary(1),
    "a guardsman's goose step": require_both_sides(check_any_frame(_STRAIGHT_LEG_RAISED))
    & do.check_displacement(0, 1),
    "scratching one calf with the other foot while holding a tray": check_during_pose(
        _FOOT_RAISED & (m.FOOT_DISTANCE < 0.3) & require_both_sides(m.HAND_FORWARD_OFFSET > 0.12),
        check_oscillation(m.ANKLE_Y, 0.04, 4),
    ),
}

_TORSO_CHECKS = {
    "a drinking bird desk toy": check_during_pose(
        require_both_sides((m.HAND_LOCAL_Y < -0.3) & (m.KNEE_BEND < 45)),
        check_min_count(m.TRUNK_PITCH > 50, 2, m.TRUNK_PITCH < 25),
    ),
    "looking at the world upside down between the legs": check_pose_duration(
        (m.HEAD_Y < m.PELVIS_Y) & (m.PELVIS_Y > 0.65) & (m.STANCE_WIDTH > 0.45), 0.6
    ),
    "impersonating the Leaning Tower of Pisa": check_pose_duration(
        require_both_sides(m.HAND_LOCAL_Y > 0.28)
        & (m.TRUNK_ROLL < -10)
        & p.IN_PLACE
        & (m.PELVIS_Y > 0.75),
        1.2,
    ),
    "shaking water out of an ear after a swim": check_during_pose(
        (m.TRUNK_ROLL > 8) & mirror_sides(_FOOT_RAISED), check_oscillation(m.PELVIS_Y, 0.03, 4, 3)
    ),
    "an inflatable tube man outside a car dealership": check_sequence(
        check_during_pose(
            require_both_sides(m.HAND_LOCAL_Y > 0), check_oscillation(m.TRUNK_ROLL, 14, 3)
        ),
        check_transition(
            m.TRUNK_PITCH > 30,
            require_both_sides(m.HAND_ELEVATION > 0.15) & p.UPRIGHT_POSE,
            seconds=2,
        ),
    ),
    "a marionette whose strings go slack": check_sequence(
        check_any_frame(require_both_sides(m.HAND_ELEVATION > -0.03)),
        check_any_frame(g.require_other_hand_idle(m.HAND_ELEVATION > -0.03)),
        check_pose_duration(
            (m.TRUNK_PITCH > 35) & p.ON_FEET & require_both_sides(m.HAND_ELEVATION < -0.25)
        ),
    ),
    "a ski jumper from the ramp to the flight": check_sequence(
        check_any_frame(p.CROUCHED_POSE & (m.TRUNK_PITCH > 30)),
        check_pose_duration(
            (m.TRUNK_PITCH > 15)
            & require_both_sides((m.KNEE_BEND < 35) & (m.HAND_LOCAL_Z < 0.03))
            & p.IN_PLACE,
            1,
        ),
    ),
    "a garden sprinkler": check_during_pose(
        mirror_sides(_HAND_NEAR_HEAD)
        & (m.ARM_EXTENSION > 0.42)
        & m.HAND_ELEVATION.is_in_range(-0.25, 0.25),
        check_oscillation(m.TRUNK_TWIST + m.YAW, 25, 2),
    ),
    "peeking around a corner": check_during_pose(
        require_both_sides(p.HAND_LIFTED & (m.HAND_LOCAL_Z > 0.1)),
        check_min_count(m.TRUNK_ROLL > 11, 2, m.TRUNK_ROLL < 6),
    )
    & do.check_stationary(),
    "a dog shaking itself dry": check_during_pose(
        p.QUADRUPED_POSE & p.IN_PLACE,
        check_oscillation(
            m.get_height(m.SHOULDER_POSITION - m.OTHER_SHOULDER_POSITION), 0.06, 5, 2.5
        ),
    ),
}

_HEIGHT_CHECKS = {
    "a mime being squashed by a descending ceiling": check_during_pose(
        require_both_sides(m.HAND_ELEVATION > 0.08),
        check_increase(-m.PELVIS_Y, 0.22) & check_any_frame(_LOW_POSTURE),
    ),
    "Atlas bearing the world on his shoulders": check_pose_duration(
        p.ON_ONE_KNEE & require_both_sides(m.HAND_LOCAL_Y > 0) & (m.TRUNK_PITCH > 8), 1
    ),
    "a wolf howling at the moon": check_pose_duration(
        p.ON_BOTH_KNEES & require_both_sides(_HAND_NEAR_HEAD) & (m.TRUNK_PITCH < 3), 1
    ),
    "a jack-in-the-box": check_pose_duration(_LOW_POSTURE, 0.5)
    & check_transition(
        _LOW_POSTURE, p.UPRIGHT_POSE & require_both_sides(m.HAND_ELEVATION > 0.1), seconds=0.9
    ),
    "a snowman melting in the sun": check_sequence(
        check_any_frame(require_both_sides(m.HAND_LOCAL_X > 0.45) & p.UPRIGHT_POSE),
        check_any_frame(p.LYING_POSE),
    )
    & check_end(p.LYING_POSE)
    & ~check_transition(m.HEAD_Y > 1.35, p.LYING_POSE, seconds=1),
    "a seed growing into a sunflower": check_sequence(
        check_pose_duration(_LOW_POSTURE, 0.4),
        check_pose_duration(p.UPRIGHT_POSE & require_both_sides(m.HAND_ELEVATION > 0.25), 0.8),
    )
    & ~check_transition(
        _LOW_POSTURE, p.UPRIGHT_POSE & require_both_sides(m.HAND_ELEVATION > 0.25), seconds=0.9
    ),
    "making a snow angel": check_during_pose(
        p.SUPINE_POSE,
        require_both_sides(check_oscillation(m.HAND_LOCAL_Y, 0.25, 3))
        & check_oscillation(m.STANCE_WIDTH, 0.2, 3),
    ),
    "a beetle stuck on its back": check_during_pose(
        p.PELVIS_ON_FLOOR
        & (m.CHEST_NORMAL_Y > 0.5)
        & require_both_sides((m.ANKLE_Y > 0.2) & (m.HAND_Y > 0.25)),
        require_both_sides(check_oscillation(m.KNEE_BEND, 15, 3)),
    ),
    "a tracker putting an ear to the ground": check_sequence(
        check_pose_duration(
            require_both_sides(m.KNEE_Y < 0.2) & (m.HEAD_Y < 0.42) & (m.PELVIS_Y > 0.25), 0.3
        ),
        check_any_frame(p.KNEELING_POSE & p.ARM_FORWARD),
    ),
    "a mermaid basking on a rock": check_pose_duration(
        p.SEATED_ON_FLOOR
        & (mirror_sides(m.FOOT_LATERAL_OFFSET) + 0.2 < m.FOOT_LATERAL_OFFSET)
        & mirror_sides(m.HAND_Y < 0.25),
        1,
    )
    & check_any_frame(p.PELVIS_ON_FLOOR & _HAND_NEAR_HEAD),
    "the old fake elevator gag behind a sofa": check_sequence(
        check_any_frame(p.UPRIGHT_POSE & g.require_other_hand_idle(m.HAND_FORWARD_OFFSET > 0.25)),
        check_pose_duration(
            _LOW_POSTURE
            & p.ON_FEET
            & (m.TRUNK_TILT < 35)
            & require_both_sides(m.HAND_ELEVATION < -0.22),
            0.4,
        ),
        check_any_frame(p.UPRIGHT_POSE),
    ),
    "a skydiver in free fall, practised on the floor": check_pose_duration(
        p.PELVIS_ON_FLOOR
        & (m.CHEST_NORMAL_Y < -0.5)
        & require_both_sides((m.ANKLE_Y > 0.22) & (m.HAND_LOCAL_X > 0.3)),
        1,
    ),
    "being knighted by the queen": check_sequence(
        check_pose_duration(p.ON_ONE_KNEE & p.HAND_AT_CHEST, 0.3), check_any_frame(p.UPRIGHT_POSE)
    ),
}

_LOCOMOTION_CHECKS = {
    "inching along a narrow ledge with the back to the wall": check_during_pose(
        require_both_sides((m.HAND_LOCAL_X > 0.32) & (m.HAND_LOCAL_Z < 0.15)),
        check_distance(m.SIDE_SPEED, 0.5) & check_oscillation(m.STANCE_WIDTH, 0.08, 3),
    )
    & do.check_displacement(90, 0.5),
    "battling forward against a gale": check_during_pose(
        (m.TRUNK_PITCH > 12)
        & (m.HAND_TO_HEAD < 0.4)
        & g.require_other_hand_idle(m.HAND_LOCAL_Y > -0.1),
        check_distance(m.FORWARD_SPEED, 0.5) & do.check_steps(2),
    ),
    "crossing scorching sand barefoot": do.check_displacement(0, 1)
    & check_oscillation(m.KNEE_Y - mirror_sides(m.KNEE_Y), 0.25, 4, 2.5)
    & check_pose_duration(require_both_sides(p.HAND_LIFTED) & p.ROOT_MOVING, 0.8),
    "being taken for a walk by a huge dog": check_during_pose(
        (m.HAND_FORWARD_OFFSET > 0.32) & mirror_sides(m.HAND_FORWARD_OFFSET < 0.25),
        check_distance(m.FORWARD_SPEED, 1.3)
        & do.check_steps(3)
        & check_any_frame(m.TRUNK_PITCH < 0),
    ),
    "dragging a heavy rolled-up carpet backwards": check_during_pose(
        (m.TRUNK_PITCH > 22) & require_both_sides(m.HAND_Y < 0.85),
        check_distance(-m.FORWARD_SPEED, 0.8) & do.check_steps(2),
    ),
    "a chess knight making its move": check_sequence(
        check_distance(m.FORWARD_SPEED, 0.7),
        check_during_pose(_LATERAL_MOVEMENT, check_distance(m.SIDE_SPEED, 0.25)),
    )
    & do.check_turn(0)
    & do.check_displacement(25, 0.8, 20)
    & do.check_stationary(2.6),
    "giving a child a piggyback ride": check_during_pose(
        (m.TRUNK_PITCH > 10)
        & require_both_sides(
            (m.HAND_LOCAL_Z < 0.03) & (m.HAND_LOCAL_Y < -0.15) & (m.ELBOW_BEND > 30)
        ),
        check_distance(m.FORWARD_SPEED, 1) & do.check_steps(3),
    ),
    "a shark circling its prey, hand as a fin": check_during_pose(
        g.require_other_hand_idle(_HAND_NEAR_HEAD & (m.HAND_LOCAL_Y > 0.12))
        | g.require_other_hand_idle(p.HAND_OVERHEAD & ~p.STRAIGHT_ARM),
        check_increase(-m.YAW, 220) & check_distance(m.FORWARD_SPEED, 2),
    ),
    "walking off and realising the stove is still on": check_sequence(
        do.FEW_STEPS_CHECK, check_any_frame(_HAND_NEAR_HEAD), check_distance(m.FORWARD_SPEED, 0.8)
    )
    & do.TURN_AROUND_CHECK
    & do.check_return(0.8),
    "a toy steam train leaving the station": check_during_pose(
        require_both_sides((m.ELBOW_BEND > 40) & (m.HAND_LOCAL_Y < 0)) & (m.SPEED < 1.5),
        check_distance(m.FORWARD_SPEED, 1)
        & check_oscillation(m.HAND_FORWARD_OFFSET + mirror_sides(m.HAND_FORWARD_OFFSET), 0.16, 5),
    ),
}

_CHECK_BY_PROMPT: dict[str, Check] = (
    _ARM_CHECKS | _LEG_CHECKS | _TORSO_CHECKS | _HEIGHT_CHECKS | _LOCOMOTION_CHECKS
)

CASES = tuple(Case("free plans", prompt, _CHECK_BY_PROMPT[prompt]) for prompt in PLANS)
