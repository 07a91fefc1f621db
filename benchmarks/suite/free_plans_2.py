"""A second set of plans in free wording, for motions that are not among the planner's actions.

The plans and the checks are model-labelled, and were written blind: without sight of the model's
vocabulary or of any motion it made. Each check tests what makes the planned motion recognisable,
so sides and order come from the plan.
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

PLANS: dict[str, dict[str, dict[str, str | float]]] = json.loads(
    Path(__file__).with_suffix(".json").read_text(encoding="utf-8")
)

_UPRIGHT_POSE = (m.PELVIS_Y > 0.75) & (m.TRUNK_TILT < 35)
_HAND_NEAR_HEAD = (m.HAND_TO_HEAD < 0.34) & (m.HAND_LOCAL_Y > -0.08)
_HAND_RAISED = (m.HAND_ELEVATION > 0.2) & _UPRIGHT_POSE
_HAND_BELOW_SHOULDER = m.HAND_ELEVATION < -0.15
_HAND_IN_FRONT = m.HAND_FORWARD_OFFSET > 0.1
_HAND_AT_WAIST = p.is_hand_in_box((0.03, 0.35), (-0.52, -0.2), (-0.22, 0.2)) & (m.ELBOW_BEND > 40)
_HANDS_LATERAL_OFFSET = (m.HAND_LATERAL_OFFSET - mirror_sides(m.HAND_LATERAL_OFFSET)) * 0.5
_SHOULDER_YAW = m.YAW + m.TRUNK_TWIST  # The heading of the shoulders.
_FOOT_RAISED = (m.FOOT_HEIGHT_DIFFERENCE > 0.1) & (m.PELVIS_Y > 0.65)
_KNEE_HIGH = (m.FOOT_HEIGHT_DIFFERENCE > 0.17) & (m.KNEE_Y > 0.6) & (m.KNEE_BEND > 45)
_TRUNK_FLEXED = (m.TRUNK_PITCH > 20) & (m.HEAD_Y < 1.42)
_LOW_REACH_POSE = require_both_sides(m.HAND_Y < 0.72) & (m.TRUNK_PITCH > 15) & (m.PELVIS_Y > 0.25)
_KNEES_ON_FLOOR = require_both_sides((m.KNEE_Y < 0.22) & (m.KNEE_BEND > 50))
_PRONE_POSE = p.LYING_POSE & (m.CHEST_NORMAL_Y < -0.4)
_SUPINE_POSE = p.PELVIS_ON_FLOOR & (m.HEAD_Y < 0.5) & (m.CHEST_NORMAL_Y > 0.5)
_PIKE_POSE = require_both_sides((m.HAND_Y < 0.3) & (m.KNEE_Y > 0.25)) & (m.PELVIS_Y > 0.65)
_DIAGONAL_REACH = (
    (m.HAND_LOCAL_Y > 0.25) & mirror_sides(m.KNEE_BEND < 50) & (m.KNEE_BEND > 50) & (m.KNEE_Y > 0.3)
)
_INSIDE_TAP = (
    (m.FOOT_HEIGHT_DIFFERENCE > 0.15)
    & (m.KNEE_BEND > 45)
    & (m.FOOT_FORWARD_OFFSET > -0.1)
    & (m.compute_dot_product(m.KNEE_POSITION - m.ANKLE_POSITION, m.RIGHT) > 0.08)
)

_ARM_CHECKS = {
    "a pizza chef tossing the base in the air": check_during_pose(
        _UPRIGHT_POSE & (m.HAND_DISTANCE < 0.8),
        check_min_count(
            require_both_sides(m.HAND_ELEVATION > 0.15),
            2,
            require_both_sides((m.HAND_ELEVATION < 0.03) & _HAND_IN_FRONT),
        ),
    )
    & do.check_stationary(),
    "an orchestra percussionist's big cymbal crash": check_transition(
        (m.HAND_DISTANCE > 0.65) & require_both_sides(p.HAND_LIFTED),
        (m.HAND_DISTANCE < 0.35) & require_both_sides(p.HAND_LIFTED & _HAND_IN_FRONT),
        require_both_sides(_HAND_RAISED) & (m.HAND_DISTANCE > 0.5),
        seconds=2,
    ),
    "a kid taking a shot with a slingshot": check_during_pose(
        mirror_sides((m.ARM_EXTENSION > 0.4) & m.HAND_ELEVATION.is_in_range(-0.22, 0.3)),
        check_transition(
            m.HAND_DISTANCE < 0.33, (m.HAND_DISTANCE > 0.35) & _HAND_NEAR_HEAD, seconds=2.5
        ),
    ),
    "hoisting the colours up a flagpole": check_during_pose(
        _UPRIGHT_POSE & require_both_sides(m.HAND_LOCAL_Y > -0.45),
        check_oscillation(m.HAND_HEIGHT_DIFFERENCE, 0.3, 3)
        & require_both_sides(check_any_frame(_HAND_RAISED)),
    )
    & do.check_stationary(),
    "the team captain lifts the trophy": check_sequence(
        check_any_frame(require_both_sides(_HAND_BELOW_SHOULDER & _HAND_IN_FRONT)),
        check_pose_duration(require_both_sides(_HAND_RAISED) & (m.HAND_DISTANCE < 0.8), 1.1),
    )
    & do.check_stationary(),
    "she gathers her hair into a ponytail": check_sequence(
        check_pose_duration(
            require_both_sides(
                _HAND_NEAR_HEAD
                & (
                    m.compute_dot_product(m.WRIST_POSITION - m.HEAD_POSITION, m.CHEST_FORWARD_AXIS)
                    < 0.08
                )
            )
            & _UPRIGHT_POSE,
            0.6,
        ),
        check_any_frame(require_both_sides(_HAND_BELOW_SHOULDER)),
    ),
    "straightening a necktie before the interview": check_pose_duration(
        p.is_hand_in_box((-0.15, 0.17), (-0.2, 0.12), (0.02, 0.3))
        & mirror_sides(p.is_hand_in_box((-0.15, 0.19), (-0.38, 0.02), (0.02, 0.3)))
        & (m.HAND_HEIGHT_DIFFERENCE > 0.02)
        & p.STANDING_POSE,
        0.7,
    ),
    "checking the width of a window with a tape measure": check_during_pose(
        require_both_sides(m.HAND_ELEVATION.is_in_range(-0.35, 0.2))
        & mirror_sides(_HAND_IN_FRONT & (m.HAND_LATERAL_OFFSET < 0.42)),
        check_sequence(
            check_any_frame(m.HAND_DISTANCE < 0.35),
            check_pose_duration((m.HAND_DISTANCE > 0.55) & (m.HAND_LATERAL_OFFSET > 0.35), 0.4),
        ),
    ),
    "a film director framing the shot with her fingers": check_during_pose(
        require_both_sides((m.HAND_ELEVATION > -0.12) & (m.HAND_LOCAL_Z > 0.18))
        & (m.HAND_DISTANCE < 0.5),
        check_sequence(check_increase(-_SHOULDER_YAW, 10), check_increase(_SHOULDER_YAW, 22)),
    ),
    "a graduate flinging her mortarboard into the air": check_transition(
        g.require_other_hand_idle(_HAND_NEAR_HEAD),
        m.HAND_ELEVATION < -0.22,
        g.require_other_hand_idle(_HAND_RAISED & (m.ARM_EXTENSION > 0.4)),
        seconds=2.5,
    ),
    "a backing singer rattling a tambourine over her head": g.check_hand_oscillation(
        (m.HAND_ELEVATION > 0.15) & mirror_sides(_HAND_AT_WAIST), 0.03, 4
    ),
    "a survivor bandages his own forearm": g.check_hand_oscillation(
        mirror_sides(
            p.is_hand_in_box((-0.25, 0.33), (-0.42, 0.03), (0.12, 0.55)) & (m.ELBOW_BEND > 40)
        )
        & (m.HAND_DISTANCE < 0.42)
        & (mirror_sides(m.HAND_SPEED).smooth_values(0.5) * 1.5 < m.HAND_SPEED.smooth_values(0.5))
        & p.IN_PLACE,
        0.06,
        4,
        4,
    ),
    "a doorman frisking a guest from shoulders to ankles": check_sequence(
        check_any_frame(
            require_both_sides((m.HAND_FORWARD_OFFSET > 0.22) & (m.HAND_ELEVATION > -0.22))
            & _UPRIGHT_POSE
        ),
        check_any_frame(require_both_sides(m.HAND_Y < 0.5) & (m.PELVIS_Y > 0.25)),
        check_any_frame(_UPRIGHT_POSE),
    ),
    "a cook putting on an apron": check_sequence(
        check_any_frame(require_both_sides(m.HAND_LOCAL_Y > 0.03)),
        check_pose_duration(
            require_both_sides((m.HAND_LOCAL_Z < -0.04) & _HAND_BELOW_SHOULDER)
            & (m.HAND_DISTANCE < 0.4)
            & _UPRIGHT_POSE,
            0.4,
        ),
    ),
    "stowing hand luggage in the locker above the seat": check_sequence(
        check_any_frame(_LOW_REACH_POSE),
        check_pose_duration(require_both_sides(_HAND_RAISED & (m.HAND_FORWARD_OFFSET > 0.05)), 0.3),
    )
    & do.check_stationary(0.8),
    "throwing a scarf over one shoulder with a flourish": check_sequence(
        check_any_frame(
            g.require_other_hand_idle(p.is_hand_in_box((-0.45, -0.02), (-0.08, 0.4), (-0.25, 0.28)))
            & _UPRIGHT_POSE
        ),
        check_any_frame(p.ARM_LOWERED),
    )
    & do.check_stationary(),
    "a matador leads the bull past with his cape": check_during_pose(
        mirror_sides(_HAND_AT_WAIST),
        check_transition(
            (m.HAND_LOCAL_Z > 0.2) & (m.HAND_ELEVATION < 0),
            (m.HAND_LOCAL_X > 0.42) & (m.HAND_ELEVATION < 0.15),
            _HAND_RAISED,
            seconds=2.5,
        ),
    ),
}

_LEG_CHECKS = {
    "kick-starting an old bike engine": check_during_pose(
        require_both_sides(m.HAND_FORWARD_OFFSET > 0.15),
        check_min_count(m.FOOT_HEIGHT_DIFFERENCE > 0.17, 2, m.FOOT_HEIGHT_DIFFERENCE < 0.12),
    )
    & ~check_any_frame(mirror_sides(m.FOOT_HEIGHT_DIFFERENCE > 0.17))
    & do.check_stationary(),
    "playing hacky sack with the inside of each foot": check_transition(
        _INSIDE_TAP, mirror_sides(_INSIDE_TAP), _INSIDE_TAP, seconds=3
    )
    & do.check_stationary(1),
    "pulling on a sock while standing up": mirror_sides(
        check_pose_duration(
            (m.FOOT_HEIGHT_DIFFERENCE > 0.15)
            & (m.PELVIS_Y > 0.6)
            & (m.compute_norm(m.WRIST_POSITION - m.ANKLE_POSITION) < 0.42)
            & (m.compute_norm(m.OTHER_WRIST_POSITION - m.ANKLE_POSITION) < 0.42),
            0.6,
        )
    ),
    "punting a football downfield": check_sequence(
        check_any_frame(
            require_both_sides((m.HAND_FORWARD_OFFSET > 0.15) & (m.HAND_ELEVATION < 0))
            & (m.HAND_DISTANCE < 0.5)
        ),
        check_any_frame(
            (m.ANKLE_Y > 0.55) & (m.FOOT_FORWARD_OFFSET > 0.35) & (m.KNEE_BEND < 55) & _FOOT_RAISED
        ),
    )
    & ~do.check_stationary(0.4),
    "a cheeky backheel pass": mirror_sides(
        check_transition(
            m.STRIDE_LENGTH > 0.08,
            (m.FOOT_FORWARD_OFFSET < -0.22)
            & (m.FOOT_HEIGHT_DIFFERENCE > 0.07)
            & (m.PELVIS_Y > 0.75),
        )
    )
    & ~check_any_frame(_FOOT_RAISED)
    & do.check_stationary(0.5),
    "one foot is stuck in a bog and finally comes free": check_sequence(
        check_pose_duration(
            (m.TRUNK_PITCH > 12)
            & (m.compute_norm(m.WRIST_POSITION - m.KNEE_POSITION) < 0.4)
            & (m.compute_norm(m.OTHER_WRIST_POSITION - m.KNEE_POSITION) < 0.42),
            0.6,
        ),
        check_any_frame(_KNEE_HIGH),
    ),
    "a thief stepping carefully over a tripwire": check_sequence(
        check_pose_duration(_KNEE_HIGH, 0.3), check_pose_duration(mirror_sides(_KNEE_HIGH), 0.2)
    )
    & do.check_displacement(0, 0.35, 50)
    & do.check_stationary(2.2),
    "a first ski lesson: holding the snowplough": check_pose_duration(
        (m.STANCE_WIDTH > 0.42)
        & require_both_sides(
            (m.KNEE_BEND > 18) & (m.HAND_FORWARD_OFFSET > 0.08) & (m.HAND_ELEVATION < -0.08)
        )
        & (m.KNEE_DISTANCE < m.STANCE_WIDTH - 0.04)
        & (m.PELVIS_Y > 0.6)
        & p.IN_PLACE,
        1.5,
    ),
    "the vending machine ate his coin, so he shakes it and gives it a kick": check_sequence(
        check_during_pose(
            require_both_sides((m.HAND_FORWARD_OFFSET > 0.12) & (m.HAND_ELEVATION > -0.35)),
            check_oscillation(m.HAND_FORWARD_OFFSET, 0.04, 3)
            | check_oscillation(m.TRUNK_PITCH, 4, 3),
        ),
        check_any_frame((m.FOOT_HEIGHT_DIFFERENCE > 0.08) & (m.FOOT_FORWARD_OFFSET > 0.28)),
    )
    & do.check_stationary(0.8),
    "shaking pins and needles out of a leg": mirror_sides(
        check_during_pose(
            (m.FOOT_HEIGHT_DIFFERENCE > 0.04) & (m.PELVIS_Y > 0.75) & p.IN_PLACE,
            check_oscillation(m.KNEE_BEND, 8, 5, 2.5)
            | check_oscillation(m.FOOT_FORWARD_OFFSET, 0.04, 5, 2.5)
            | check_oscillation(m.FOOT_LATERAL_OFFSET, 0.04, 5, 2.5),
        )
    ),
}

_TORSO_CHECKS = {
    "a nosy maid spying through a keyhole": check_sequence(
        check_pose_duration(
            (m.TRUNK_PITCH > 30)
            & p.ON_FEET
            & (m.PELVIS_Y > 0.55)
            & require_both_sides(m.compute_norm(m.WRIST_POSITION - m.KNEE_POSITION) < 0.3),
            0.7,
        ),
        check_any_frame(_UPRIGHT_POSE),
    ),
    "two slow reps of the good morning exercise": check_during_pose(
        require_both_sides(_HAND_NEAR_HEAD) & (m.PELVIS_Y > 0.7),
        check_min_count(m.TRUNK_PITCH > 42, 2, m.TRUNK_PITCH < 25),
    ),
    "taking a roast out of the oven and setting it on the counter": check_sequence(
        check_any_frame(
            _TRUNK_FLEXED & require_both_sides((m.HAND_Y < 0.85) & (m.HAND_FORWARD_OFFSET > 0.05))
        ),
        check_during_pose(
            require_both_sides((m.HAND_LOCAL_Z > 0.12) & (m.HAND_Y > 0.7)),
            check_increase(-m.YAW, 45),
        ),
    ),
    "frantically bailing water out of a sinking dinghy": check_min_count(
        (_HANDS_LATERAL_OFFSET > 0.18) & require_both_sides(m.HAND_Y > 0.7), 2, _LOW_REACH_POSE
    )
    & do.check_stationary(0.8),
    "a farmhand loading a wagon with a pitchfork": check_transition(
        _TRUNK_FLEXED & mirror_sides(m.HAND_Y < 0.9),
        mirror_sides(m.HAND_ELEVATION > 0.15)
        & (m.HAND_ELEVATION > -0.25)
        & (m.HAND_HEIGHT_DIFFERENCE < -0.05)
        & _UPRIGHT_POSE,
        seconds=3,
    )
    & do.check_stationary(0.8),
    "setting off dynamite with a detonator box, then bracing for the bang": check_sequence(
        check_any_frame(
            _TRUNK_FLEXED & require_both_sides(m.HAND_Y < 0.78) & (m.HAND_DISTANCE < 0.5)
        ),
        check_pose_duration(require_both_sides(_HAND_NEAR_HEAD) & (m.TRUNK_PITCH > 10), 0.6),
    ),
    "opening the bonnet and leaning in to inspect the engine": check_sequence(
        check_any_frame(require_both_sides(m.HAND_ELEVATION > 0.12)),
        check_pose_duration(
            (m.TRUNK_PITCH > 15) & mirror_sides(m.HAND_ELEVATION > 0) & _HAND_BELOW_SHOULDER, 0.7
        ),
    ),
    "passing sandbags along a human chain": check_during_pose(
        require_both_sides(m.HAND_ELEVATION < 0) & (m.HAND_DISTANCE < 0.7) & (m.PELVIS_Y > 0.6),
        check_transition(
            *[_HANDS_LATERAL_OFFSET < -0.13, _HANDS_LATERAL_OFFSET > 0.13] * 2, seconds=2
        ),
    )
    & do.check_stationary(),
    "a shopkeeper heaving up the metal shutter in the morning": check_sequence(
        check_any_frame(require_both_sides(m.HAND_Y < 0.5) & (m.PELVIS_Y > 0.25)),
        check_any_frame(require_both_sides(_HAND_RAISED)),
        check_any_frame(require_both_sides(_HAND_BELOW_SHOULDER)),
    )
    & do.check_stationary(0.8),
}

_HEIGHT_CHECKS = {
    "a catcher behind home plate giving the pitcher a target": check_pose_duration(
        (m.PELVIS_Y < 0.62)
        & require_both_sides(m.KNEE_BEND > 80)
        & p.ON_FEET
        & mirror_sides((m.HAND_FORWARD_OFFSET > 0.25) & (m.HAND_ELEVATION > -0.3))
        & (mirror_sides(m.HAND_FORWARD_OFFSET) - 0.15 > m.HAND_FORWARD_OFFSET),
        0.5,
    ),
    "delivering a curling stone": check_pose_duration(
        (m.PELVIS_Y < 0.65)
        & (m.STRIDE_LENGTH < -0.5)
        & mirror_sides(m.KNEE_BEND > 65)
        & _HAND_IN_FRONT
        & (m.HAND_Y < 0.65),
        0.8,
    ),
    "hold a side plank on the left arm": check_pose_duration(
        (m.get_height(m.CHEST_RIGHT_AXIS) > 0.55)
        & m.PELVIS_Y.is_in_range(0.18, 0.65)
        & mirror_sides(m.HAND_Y < 0.2)
        & (m.HAND_ELEVATION > 0.2)
        & require_both_sides(m.KNEE_BEND < 55),
        0.7,
    ),
    "the dead bug core exercise": check_during_pose(
        _SUPINE_POSE,
        check_sequence(
            check_any_frame(_DIAGONAL_REACH), check_any_frame(mirror_sides(_DIAGONAL_REACH))
        ),
    ),
    "an inchworm warm-up, out and back": check_sequence(
        check_any_frame(_PIKE_POSE),
        check_any_frame(
            require_both_sides((m.HAND_Y < 0.22) & (m.FOOT_FORWARD_OFFSET < -0.55))
            & (m.PELVIS_Y < 0.65)
        ),
        check_any_frame(_PIKE_POSE),
        check_any_frame(_UPRIGHT_POSE),
    ),
    "hunting for a dropped contact lens": check_during_pose(
        _KNEES_ON_FLOOR & (m.TRUNK_TILT > 45) & require_either_side(m.HAND_Y < 0.22),
        require_both_sides(
            check_oscillation(m.HAND_LATERAL_OFFSET, 0.07, 2)
            | check_oscillation(m.HAND_FORWARD_OFFSET, 0.07, 2)
        ),
    )
    & do.check_stationary(1.2),
    "fire drill: stop, drop and roll": check_sequence(
        check_any_frame(_UPRIGHT_POSE),
        check_any_frame(_PRONE_POSE),
        check_any_frame(_SUPINE_POSE),
        check_any_frame(_PRONE_POSE),
    ),
    "taking shelter as an earthquake hits": check_pose_duration(
        _KNEES_ON_FLOOR
        & (m.TRUNK_TILT > 40)
        & (m.HEAD_Y < 0.8)
        & require_both_sides(_HAND_NEAR_HEAD),
        0.8,
    ),
    "a prospector panning for gold at the creek": check_during_pose(
        (m.KNEE_Y < 0.2) & mirror_sides(m.KNEE_Y > 0.28) & (m.HAND_DISTANCE < 0.6),
        require_both_sides(g.check_hand_oscillation(m.HAND_LOCAL_Z > 0.1, 0.025, 3)),
    ),
    "milking a cow from a low stool": check_during_pose(
        m.PELVIS_Y.is_in_range(0.2, 0.68)
        & require_both_sides((m.KNEE_Y > 0.25) & (m.HAND_FORWARD_OFFSET > 0.05)),
        check_oscillation(m.HAND_HEIGHT_DIFFERENCE, 0.06, 4, 4),
    ),
    "a paramedic shocks a patient with the defibrillator paddles": check_during_pose(
        _KNEES_ON_FLOOR,
        check_transition(
            (m.TRUNK_PITCH > 25) & require_both_sides(m.HAND_Y < 0.5),
            (m.TRUNK_PITCH < 25) & require_both_sides(m.HAND_ELEVATION > -0.2),
            seconds=2,
        ),
    ),
    "a teenager on her stomach writing in a diary, feet in the air": check_during_pose(
        p.PELVIS_ON_FLOOR & (m.CHEST_NORMAL_Y < -0.25) & (m.HEAD_Y < 0.7),
        require_both_sides(
            check_any_frame(m.ANKLE_Y > 0.27) & check_oscillation(m.KNEE_BEND, 18, 2)
        ),
    ),
    "the start of a luge run": check_sequence(
        check_pose_duration(
            p.PELVIS_ON_FLOOR
            & (m.TRUNK_TILT < 60)
            & require_both_sides((m.KNEE_BEND < 60) & (m.HAND_Y < 0.45)),
            0.5,
        ),
        check_pose_duration(
            _SUPINE_POSE & require_both_sides((m.KNEE_BEND < 45) & (m.HAND_LOCAL_Y < -0.3)), 0.5
        ),
    ),
}

_LOCOMOTION_CHECKS = {
    "sweeping the beach with a metal detector": check_during_pose(
        (m.HAND_ELEVATION < -0.1) & (m.HAND_LOCAL_Z > 0.05) & (m.SPEED < 1),
        check_oscillation(m.HAND_LATERAL_OFFSET, 0.22, 3) & check_distance(m.FORWARD_SPEED, 0.5),
    ),
    "edging along a full row to a cinema seat": check_during_pose(
        require_both_sides((m.HAND_LOCAL_Y > -0.38) & (m.HAND_LOCAL_Z > 0.08))
        & (m.HAND_DISTANCE < 0.6),
        check_distance(-m.SIDE_SPEED, 0.45) & check_oscillation(m.STANCE_WIDTH, 0.08, 3),
    )
    & do.check_displacement(-90, 0.45),
    "a marathon winner crossing the finish line": check_any_frame(
        require_both_sides(m.HAND_ELEVATION > 0.15) & (m.FORWARD_SPEED > 1.3)
    )
    & do.check_displacement(0, 2),
    "a pallbearer in a slow procession": check_during_pose(
        g.require_other_hand_idle((m.HAND_ELEVATION > -0.12) & (m.ELBOW_BEND > 60))
        & _UPRIGHT_POSE
        & (m.SPEED < 1.3),
        check_distance(m.FORWARD_SPEED, 0.8) & do.check_steps(2),
    ),
    "moving house: carrying one end of a sofa, going backwards": check_sequence(
        check_any_frame(_LOW_REACH_POSE),
        check_during_pose(
            require_both_sides(_HAND_BELOW_SHOULDER & (m.HAND_LOCAL_Z > 0.05)),
            check_distance(-m.FORWARD_SPEED, 0.5),
        ),
    ),
    "heading for the sea in swimming flippers": check_transition(
        mirror_sides(_KNEE_HIGH), _KNEE_HIGH, mirror_sides(_KNEE_HIGH), seconds=2.5
    )
    & check_during_pose(m.SPEED < 1.5, check_distance(m.FORWARD_SPEED, 0.8))
    & do.check_displacement(0, 0.8),
    "a grandmother getting along with her walking frame": check_during_pose(
        (m.TRUNK_PITCH > 10)
        & require_both_sides((m.HAND_LOCAL_Z > 0.12) & _HAND_BELOW_SHOULDER)
        & (m.PELVIS_Y > 0.7)
        & (m.SPEED < 0.8),
        check_distance(m.FORWARD_SPEED, 0.3)
        & check_pose_duration(p.ON_FEET, 2.5)
        & check_oscillation(m.STRIDE_LENGTH, 0.08, 3),
    )
    & do.check_displacement(0, 0.3),
    "a heavily pregnant woman crossing the room": check_during_pose(
        p.is_hand_in_box((-0.15, 0.24), (-0.55, -0.18), (0.07, 0.42))
        & mirror_sides(_HAND_BELOW_SHOULDER & (m.HAND_LOCAL_Z < 0) & (m.ELBOW_BEND > 40))
        & (m.SPEED < 1.2),
        check_distance(m.FORWARD_SPEED, 0.8),
    ),
    "chased off from the picnic by a wasp": do.TURN_AROUND_CHECK
    & check_pose_duration(require_either_side(m.HAND_LOCAL_Y > 0.03) & (m.FORWARD_SPEED > 1.1), 0.4)
    & do.check_displacement(180, 1.2, 60),
    "a brewery worker rolling a barrel across the yard": check_during_pose(
        (m.TRUNK_PITCH > 25)
        & (m.PELVIS_Y > 0.6)
        & require_both_sides((m.HAND_Y < 1.05) & (m.HAND_LOCAL_Z > 0.12)),
        check_distance(m.FORWARD_SPEED, 0.8) & do.check_steps(2),
    ),
    "the outgoing runner takes the handover in a relay": check_sequence(
        check_pose_duration(
            mirror_sides((m.HAND_FORWARD_OFFSET < -0.25) & (m.ELBOW_BEND < 55))
            & (m.FORWARD_SPEED > 0.3),
            0.4,
        ),
        check_pose_duration(m.FORWARD_SPEED > 1.7, 0.4),
    ),
}

_CHECK_BY_PROMPT: dict[str, Check] = (
    _ARM_CHECKS | _LEG_CHECKS | _TORSO_CHECKS | _HEIGHT_CHECKS | _LOCOMOTION_CHECKS
)

CASES = tuple(Case("free plans", prompt, _CHECK_BY_PROMPT[prompt]) for prompt in PLANS)
