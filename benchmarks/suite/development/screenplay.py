"""Screenplay lines with scenery, bystanders and negation. Prompts and tests are model-labelled."""

import math

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import composites as c
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    check_any_frame,
    check_count,
    check_distance,
    check_end,
    check_increase,
    check_most_frames,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    check_start,
    require_both_sides,
    require_either_side,
)

CASES = [
    Case(
        "screenplay",
        "INT. KITCHEN - NIGHT. Mara stretches for the jar on the top shelf while her "
        "brother watches from the table.",
        require_either_side(check_pose_duration(c.ARM_RAISED & (m.PELVIS_Y > 0.8), 0.4))
        & ~check_any_frame(p.SITTING_POSE),
    ),
    Case(
        "screenplay",
        "Everyone else runs for the exits. Daniel doesn't. He slowly raises his hands.",
        do.check_stationary(0.6)
        & check_pose_duration(require_both_sides(m.HAND_ELEVATION > -0.03), 0.6),
    ),
    Case(
        "screenplay",
        "She reads the telegram. Her legs give out and she sinks to her knees on the platform.",
        check_sequence(
            check_any_frame(p.UPRIGHT_POSE),
            check_pose_duration(require_both_sides(m.KNEE_Y < 0.2) & (m.HEAD_Y > 0.4)),
        ),
    ),
    Case(
        "screenplay",
        "Instead of shaking the offered hand, Victor folds his arms.",
        check_pose_duration(p.ARMS_FOLDED, 0.8)
        & ~check_pose_duration(require_either_side(p.ARM_FORWARD), 0.5),
    ),
    Case(
        "screenplay",
        "EXT. PIER - DAWN. The ferry pulls away. Nora waves until it's out of sight, "
        "then lets her arm fall.",
        require_either_side(
            check_sequence(g.WAVE_CHECK, check_any_frame(require_both_sides(p.ARM_LOWERED)))
        )
        & do.check_stationary(1),
    ),
    Case(
        "screenplay",
        "Careful not to wake the baby, Tom creeps out of the nursery.",
        c.ADVANCE_CHECK & c.check_median(m.SPEED, 0.1, 0.85),
    ),
    Case(
        "screenplay",
        "Halfway to the door she remembers her keys, turns on her heel and hurries back.",
        check_sequence(
            do.FEW_STEPS_CHECK,
            require_either_side(check_increase(m.YAW, 120)),
            check_distance(m.FORWARD_SPEED, 0.7),
        )
        & do.check_return(0.8),
    ),
    Case(
        "screenplay",
        "He wants to punch the wall. He doesn't. He just sits down on the edge of the "
        "bed, head in his hands.",
        check_pose_duration(
            m.PELVIS_Y.is_in_range(0.35, 0.75) & require_both_sides(m.HAND_TO_HEAD < 0.33), 0.8
        )
        & ~check_any_frame(require_either_side(p.PUNCHING_POSE & (m.HAND_SPEED > 2.5))),
    ),
    Case(
        "screenplay",
        "A SHOT rings out. The courier clutches his stomach, staggers, and crumples onto "
        "the cobblestones.",
        check_sequence(
            check_pose_duration(require_either_side(c.HAND_ON_TORSO) & (m.PELVIS_Y > 0.65), 0.3),
            check_any_frame(c.BODY_ON_FLOOR),
        )
        & check_end(m.PELVIS_Y < 0.4),
    ),
    Case(
        "screenplay",
        "Maternity ward corridor, 3 a.m. The father-to-be paces up and down.",
        check_oscillation(c.PRINCIPAL_OFFSET, 0.8, 2, 20) & do.TURN_AROUND_CHECK & do.WALK_CHECK,
    ),
    Case(
        "screenplay",
        "Smoke fills the hallway. Priya drops to all fours and crawls toward the stairs.",
        check_sequence(check_any_frame(m.HEAD_Y > 1), do.CRAWL_CHECK),
    ),
    Case(
        "screenplay",
        "No answer. He pounds on the door again with his fist, then steps back to look "
        "at the upstairs window.",
        check_sequence(
            require_either_side(
                g.check_hand_oscillation(
                    (m.HAND_ELEVATION > -0.22) & (m.HAND_FORWARD_OFFSET > 0.1), 0.05, 4
                )
            ),
            c.STEP_BACK_CHECK,
        ),
    ),
    Case(
        "screenplay",
        "The winning number is read out. Grandpa leaps out of his armchair, both fists in the air.",
        check_sequence(
            check_any_frame(p.SEATED),
            check_any_frame((m.PELVIS_Y > 0.82) & require_both_sides(m.HAND_ELEVATION > 0.15)),
        ),
    ),
    Case(
        "screenplay",
        "The dog drops the stick at Ben's feet. He picks it up and hurls it down the beach.",
        check_sequence(
            check_any_frame(require_either_side(c.HAND_LOW)), require_either_side(g.THROW_CHECK)
        ),
    ),
    Case(
        "screenplay",
        '"Get out." She points at the door and doesn\'t move until he has gone.',
        require_either_side(
            check_pose_duration(g.require_other_hand_idle(c.ARM_EXTENDED) & p.HAND_STATIONARY, 1.2)
        )
        & do.check_stationary(0.6),
    ),
    Case(
        "screenplay",
        "The alarm clock rings. Oscar, flat on his back, sits up and stretches.",
        check_sequence(
            check_any_frame((m.CHEST_NORMAL_Y > 0.6) & (m.TRUNK_TILT > 60)),
            check_any_frame(
                (m.TRUNK_TILT < 45)
                & (m.PELVIS_Y < 0.75)
                & require_either_side(m.HAND_ELEVATION > 0.05)
            ),
        ),
    ),
    Case(
        "screenplay",
        "While the band plays and couples dance around him, Arthur only checks his watch.",
        require_either_side(g.LOOK_AT_WATCH_CHECK) & do.check_stationary(0.5) & ~do.DANCE_CHECK,
    ),
    Case(
        "screenplay",
        "In front of the whole restaurant, Sam goes down on one knee and holds out the ring.",
        check_pose_duration(
            require_either_side(p.ON_ONE_KNEE) & require_either_side(c.REACHING_POSE), 0.6
        ),
    ),
    Case(
        "screenplay",
        "Fireworks go off next door. The boy clamps his hands over his ears and squats down.",
        check_pose_duration(require_both_sides(p.HAND_AT_HEAD) & (m.PELVIS_Y < 0.7)),
    ),
    Case(
        "screenplay",
        "Locked. The agent takes a step back and kicks the door in.",
        check_sequence(check_increase(-c.FORWARD_OFFSET, 0.15), require_either_side(do.KICK_CHECK)),
    ),
    Case(
        "screenplay",
        "Footsteps behind him. Eli glances over his shoulder and breaks into a run.",
        check_sequence(c.LOOK_BEHIND_CHECK, c.JOG_CHECK),
    ),
    Case(
        "screenplay",
        "The widow kneels, lays the flowers on the grave, and rises. The mourners keep "
        "their distance.",
        check_sequence(
            check_any_frame(
                require_either_side(p.KNEE_ON_FLOOR) & require_either_side(m.HAND_Y < 0.45)
            ),
            check_any_frame(p.UPRIGHT_POSE),
        ),
    ),
    Case(
        "screenplay",
        "The best man gets up from his seat and lifts his glass to the bride.",
        check_sequence(
            check_any_frame(p.SEATED),
            check_pose_duration(
                p.UPRIGHT_POSE & require_either_side(m.HAND_ELEVATION > -0.12), 0.4
            ),
        ),
    ),
    Case(
        "screenplay",
        "He grabs the unconscious sentry under the arms and drags him backwards into the bushes.",
        c.check_retreat((m.HEAD_Y < 1.47) & require_both_sides(m.HAND_LOCAL_Z > 0.08), 0.7),
    ),
    Case(
        "screenplay",
        "GRENADE! Corporal Hayes throws himself face down and covers his head.",
        check_pose_duration(c.PRONE & require_both_sides(m.HAND_TO_HEAD < 0.38), 0.4)
        & check_any_frame(m.HEAD_Y > 1),
    ),
    Case(
        "screenplay",
        "The curtain falls to thunderous applause. The soprano spreads her arms, then bows low.",
        check_sequence(
            check_any_frame(require_both_sides(c.ARM_ABDUCTED)), check_any_frame(m.TRUNK_PITCH > 35)
        ),
    ),
    Case(
        "screenplay",
        "The teacher asks who broke the window. Nobody stirs. Then, from her desk, Lily "
        "slowly puts up her hand.",
        check_pose_duration(
            p.SEATED & require_either_side(g.require_other_hand_idle(m.HAND_ELEVATION > 0.12)), 0.5
        ),
    ),
    Case(
        "screenplay",
        "The appraiser walks all the way around the statue, hands behind his back, never "
        "touching it.",
        require_either_side(do.CIRCLE_CHECK)
        & check_most_frames(require_both_sides(c.HAND_ON_LOWER_BACK), 0.5),
    ),
    Case(
        "screenplay",
        "A cyclist tears past, bell ringing. Mrs. Okafor jumps back onto the kerb, a "
        "hand on her heart.",
        c.STEP_BACK_CHECK & check_pose_duration(require_either_side(p.HAND_AT_CHEST), 0.4),
    ),
    Case(
        "screenplay",
        "The referee counts: six, seven... The boxer drags himself up off the canvas and "
        "gets his guard up.",
        check_sequence(
            check_any_frame(m.PELVIS_Y < 0.4),
            check_pose_duration(p.GUARD_POSE & (m.PELVIS_Y > 0.75), 0.3),
        ),
    ),
    Case(
        "screenplay",
        "They've left him a chair. He ignores it and sits on the floor.",
        check_pose_duration(p.SEATED_ON_FLOOR, 0.8) & check_end(p.PELVIS_ON_FLOOR),
    ),
    Case(
        "screenplay",
        "EXT. DESERT - NOON. A helicopter, far off. The pilot of the wrecked plane jumps "
        "up and down, waving both arms.",
        c.check_jump_count(2, math.inf)
        & require_both_sides(g.check_hand_oscillation(m.HAND_ELEVATION > 0, 0.1, 3)),
    ),
    Case(
        "screenplay",
        "Last shovelful. The gravedigger tosses the earth aside, straightens, and wipes his brow.",
        check_sequence(
            check_any_frame(m.TRUNK_PITCH > 20),
            check_any_frame(require_either_side(p.HAND_AT_BROW) & (m.TRUNK_PITCH < 25)),
        ),
    ),
    Case(
        "screenplay",
        "Ten paces, says the second. The duellist walks, turns, and takes aim.",
        check_sequence(
            do.WALK_CHECK,
            require_either_side(check_increase(m.YAW, 80)),
            require_either_side(g.POINT_CHECK),
        ),
    ),
    Case(
        "screenplay",
        "The stretcher comes through. The intern steps aside to his right to let it pass.",
        c.STEP_SIDEWAYS_CHECK & check_end(c.OFFSET_RIGHT > 0.25) & do.check_stationary(1.8),
    ),
    Case(
        "screenplay",
        "At the sight of the needle, the big man faints dead away and ends up on his back.",
        check_start(m.HEAD_Y > 1) & check_end(p.SUPINE_POSE),
    ),
    Case(
        "screenplay",
        "The verdict is read. The gallery cheers, but the prosecutor doesn't clap; she "
        "stands with her hands on her hips.",
        check_pose_duration(require_both_sides(p.HAND_ON_HIP) & p.UPRIGHT_POSE, 1) & ~g.CLAP_CHECK,
    ),
    Case(
        "screenplay",
        "The coast is clear. The sergeant, crouched behind the wall, beckons his men forward.",
        require_either_side(
            g.check_hand_oscillation((m.PELVIS_Y < 0.76) & (m.HAND_ELEVATION > -0.25), 0.1, 3, 4)
        ),
    ),
    Case(
        "screenplay",
        "Phone pressed to her ear, the editor strides through the newsroom, ignoring the "
        "reporters who wave at her.",
        require_either_side(c.check_advance(p.HAND_AT_EAR, 1.5)),
    ),
    Case(
        "screenplay",
        "The squire raises the axe high above the chain that holds the prisoner and "
        "brings it down once.",
        g.CHOP_CHECK
        & check_count(
            require_both_sides(m.HAND_ELEVATION > 0.08),
            1,
            reset=require_both_sides(m.HAND_ELEVATION < -0.15),
        ),
    ),
]
