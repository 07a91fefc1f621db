"""Screenplay lines with scenery, bystanders and negation. Prompts and tests are model-labelled."""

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
    check_pose_duration,
    check_sequence,
    check_transition,
    require_both_sides,
    require_either_side,
)

CASES = [
    Case(
        "screenplay",
        "The guard levels his rifle. Ilya backs away, palms out, trying to calm him down.",
        c.check_retreat(require_both_sides((m.HAND_LOCAL_Y > -0.33) & (m.HAND_LOCAL_Z > 0.05))),
    ),
    Case(
        "screenplay",
        "A bottle flies across the saloon. Jed ducks, and it shatters on the mirror behind him.",
        check_transition(m.HEAD_Y > 1.35, m.HEAD_Y < 1.25, seconds=0.7)
        & ~check_any_frame(p.LYING_POSE)
        & do.check_stationary(1),
    ),
    Case(
        "screenplay",
        "The detective crouches beside the body, picks something off the carpet and "
        "holds it up to the light.",
        check_sequence(
            check_any_frame((m.PELVIS_Y < 0.7) & require_either_side(c.HAND_LOW)),
            check_pose_duration(require_either_side(m.HAND_ELEVATION > -0.08), 0.4),
        ),
    ),
    Case(
        "screenplay",
        "The car won't start, so Luis gets behind it and pushes, while Ana steers.",
        c.check_advance(
            require_both_sides(m.HAND_FORWARD_OFFSET > 0.15) & (m.TRUNK_PITCH > 10), 0.5
        ),
    ),
    Case(
        "screenplay",
        "The queen enters. The old general, too proud to kneel, offers only a stiff bow.",
        check_sequence(
            check_any_frame(p.UPRIGHT_POSE),
            check_any_frame(m.TRUNK_PITCH > 16),
            check_any_frame(m.TRUNK_PITCH < 12),
        )
        & ~check_any_frame(m.PELVIS_Y < 0.72),
    ),
    Case(
        "screenplay",
        "Sunlight blinds her as she leaves the cave; she keeps walking, one hand "
        "shielding her eyes.",
        require_either_side(c.check_advance((m.HAND_TO_HEAD < 0.38) & (m.HAND_ELEVATION > 0.03))),
    ),
    Case(
        "screenplay",
        "Back flat against the wall, twelve floors above the traffic, Kim inches along "
        "the ledge to her left.",
        check_during_pose(m.TRUNK_TILT < 25, check_distance(-m.SIDE_SPEED, 0.5))
        & c.check_median(m.SPEED, 0.1, 0.75),
    ),
    Case(
        "screenplay",
        "She sprints after the bus, but it's no use. She stops, doubled over, hands on her knees.",
        check_sequence(
            c.JOG_CHECK,
            check_pose_duration(
                (m.TRUNK_PITCH > 25) & require_both_sides(c.HAND_TO_KNEE < 0.3) & p.IN_PLACE
            ),
        ),
    ),
    Case(
        "screenplay",
        "The ceiling of the mine shaft is barely four feet high. Rosa presses on, bent double.",
        c.check_advance(m.HEAD_Y < 1.25),
    ),
    Case(
        "screenplay",
        "Without looking back at the burning house, she walks away. She does not run.",
        do.WALK_CHECK
        & ~do.RUN_CHECK
        & ~do.check_stationary(1.8)
        & ~check_any_frame(abs(m.TRUNK_TWIST) > 35),
    ),
    Case(
        "screenplay",
        "A puddle blocks the path. Not wanting to ruin her shoes, Jo jumps it and carries on.",
        check_sequence(
            check_any_frame(p.AIRBORNE_POSE & (m.FORWARD_SPEED > 0.5) & (m.PELVIS_Y > 0.97)),
            do.FEW_STEPS_CHECK,
        ),
    ),
    Case(
        "screenplay",
        "A wasp! Aunt Bea flails at the air around her head as the picnic guests scatter.",
        require_either_side(g.check_hand_oscillation(m.HAND_ELEVATION > -0.15, 0.14, 4, 3)),
    ),
    Case(
        "screenplay",
        "Where's the wallet? He pats his chest, then both trouser pockets. The waiter waits.",
        check_sequence(
            check_any_frame(require_either_side(p.HAND_AT_CHEST)),
            check_any_frame(
                require_both_sides(p.is_hand_in_box((0.05, 0.32), (-0.58, -0.3), (-0.15, 0.2)))
            ),
        )
        & do.check_stationary(0.6),
    ),
    Case(
        "screenplay",
        "Moving day. Greg heaves a box of books off the floor and carries it out to the van.",
        check_sequence(
            check_any_frame(require_both_sides(m.HAND_Y < 0.55)),
            c.check_advance(require_both_sides(m.HAND_FORWARD_OFFSET > 0.08) & (m.ELBOW_BEND > 25)),
        ),
    ),
    Case(
        "screenplay",
        "Her daughter comes running through Arrivals. Elena crouches and opens her arms wide.",
        check_pose_duration(
            (m.PELVIS_Y < 0.75)
            & (m.HAND_DISTANCE > 0.75)
            & require_both_sides(m.HAND_ELEVATION > -0.35),
            0.4,
        )
        & ~do.RUN_CHECK,
    ),
    Case(
        "screenplay",
        "The lights go out. Hannah gropes her way forward, arms outstretched, afraid of "
        "hitting the furniture.",
        c.check_advance(
            require_both_sides(m.HAND_ELEVATION > -0.33) & require_either_side(c.REACHING_POSE), 0.6
        )
        & c.check_median(m.SPEED, 0.1, 0.9),
    ),
    Case(
        "screenplay",
        "He downs the whisky in one and slams the glass on the bar. The barman flinches.",
        require_either_side(
            check_transition(
                c.HAND_NEAR_FACE,
                (m.HAND_ELEVATION < -0.18)
                & (m.HAND_Y.compute_derivative().compute_local_max(0.1) < 0)
                & (m.HAND_SPEED.compute_local_max(0.2) > 1.1),
                seconds=1.5,
            )
        ),
    ),
    Case(
        "screenplay",
        "Cinderella scrubs the flagstones on her knees as her stepsisters sweep past to the ball.",
        require_either_side(
            g.check_hand_oscillation(
                require_either_side(m.KNEE_Y < 0.2) & (m.HAND_Y < 0.28), 0.07, 4, 4
            )
        ),
    ),
    Case(
        "screenplay",
        "The apprentice yanks at the sword in the stone with both hands, loses his grip "
        "and lands on his backside.",
        check_sequence(
            check_pose_duration(c.TWO_HANDED_GRIP & (m.PELVIS_Y > 0.55), 0.4),
            check_any_frame(p.PELVIS_ON_FLOOR & (m.CHEST_NORMAL_Y > -0.4)),
        ),
    ),
    Case(
        "screenplay",
        "Told to face the wall, the suspect turns his back on us, spreads his feet and "
        "puts his hands up against the bricks.",
        check_pose_duration(
            (abs(c.HEADING) > 130)
            & (m.FOOT_DISTANCE > 0.38)
            & require_both_sides(m.HAND_ELEVATION > -0.1)
        ),
    ),
]
