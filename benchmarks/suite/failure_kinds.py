"""Ten prompts for each of ten planner failure kinds. Prompts and tests are model-labelled.

Each check requires the requested motion and rejects the misreading that defines its group.
The thresholds are not calibrated on generated or captured motion.
"""

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import FPS, Clip
from benchmarks.suite.geometry import composites as c
from benchmarks.suite.geometry import gestures as g
from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry import moves as do
from benchmarks.suite.geometry import poses as p
from benchmarks.suite.geometry.checks import (
    Check,
    check_any_frame,
    check_change,
    check_count,
    check_distance,
    check_during_pose,
    check_end,
    check_increase,
    check_most_frames,
    check_ordered_pair,
    check_oscillation,
    check_pose_duration,
    check_sequence,
    check_start,
    mirror_sides,
    require_both_sides,
    require_either_side,
    require_left_only,
    require_right_only,
)
from benchmarks.suite.geometry.signals import Signal

_UPRIGHT_POSE = (m.PELVIS_Y > 0.84) & (m.TRUNK_TILT < 18)
_KNEE_CONTACT = require_either_side(m.KNEE_Y < 0.2) & (m.HEAD_Y > 0.65)
_SEATED_ON_FLOOR = (m.PELVIS_Y < 0.35) & (m.HEAD_Y > 0.5)
_HANDS_AT_HEAD = require_both_sides(m.HAND_TO_HEAD < 0.34)
_TRUNK_FLEXED = (m.TRUNK_PITCH > 28) & (m.PELVIS_Y > 0.6)

_SINGLE_FALL = (
    c.COLLAPSE_CHECK
    & check_count(c.BODY_ON_FLOOR, 1, reset=m.HEAD_Y > 1.1)
    & check_end(c.BODY_ON_FLOOR)
)
_SINGLE_JUMP = check_count(p.JUMPING_POSE, 1, reset=p.GROUND_CONTACT)
_BOW_CHECK = check_pose_duration(_TRUNK_FLEXED, 0.2) & ~check_any_frame(m.PELVIS_Y < 0.55)
_NO_FALL_CHECK = ~check_any_frame(c.BODY_ON_FLOOR)
_NO_JUMP_CHECK = ~check_any_frame(p.JUMPING_POSE)
_NO_RUN_CHECK = ~do.RUN_CHECK
_NO_WAVE_CHECK = ~require_either_side(g.WAVE_CHECK)
_NO_SITTING_CHECK = ~check_pose_duration(p.SITTING_POSE, 0.5)


def _require_duration(seconds: float) -> Check:
    """The clip duration is `seconds`, with a tolerance of 0.5 s or 5%, whichever is larger."""
    return Check(lambda clip: abs(len(clip) / FPS - seconds) <= max(0.5, 0.05 * seconds))


def _require_offset(offset: Signal, distance_meters: float) -> Check:
    """`offset` changes by `distance_meters`, with a tolerance of 0.2 m or 10%, whichever is
    larger.
    """
    tolerance = max(0.2, 0.1 * abs(distance_meters))
    return check_change(offset, distance_meters - tolerance, distance_meters + tolerance)


def _require_posture(posture: Signal) -> Check:
    """The clip starts in `posture`, stays in it for 70% of the frames, and is never upright."""
    return check_start(posture) & check_most_frames(posture, 0.7) & ~check_any_frame(p.UPRIGHT_POSE)


def _require_pose_in_locomotion(pose: Signal, fraction: float = 0.7) -> Check:
    """`pose` is true in at least `fraction` of the frames with locomotion."""

    def check_fraction(clip: Clip) -> bool:
        is_moving = p.ROOT_MOVING(clip)
        return bool(is_moving.sum() >= FPS / 2 and pose(clip)[is_moving].mean() >= fraction)

    return Check(check_fraction)


def _require_transition(
    start_pose: Signal, end_pose: Signal, recovery_pose: Signal = _UPRIGHT_POSE
) -> Check:
    """`end_pose` follows the first frame of `start_pose`, with no `recovery_pose` of 0.2 s between
    them.
    """

    def check_transition(clip: Clip) -> bool:
        if not start_pose(clip).any():
            return False
        remaining_clip = clip.slice_frames(int(start_pose(clip).argmax()))
        if not end_pose(remaining_clip).any():
            return False
        transition_clip = remaining_clip.slice_frames(0, int(end_pose(remaining_clip).argmax()) + 1)
        return not check_pose_duration(recovery_pose, 0.2)(transition_clip)

    return Check(check_transition)


# Misreading: each description of one event becomes a separate action.
_SINGLE_EVENT_CHECKS = {
    "She faints, crumpling to the floor unconscious.": _SINGLE_FALL,
    "The guard is knocked out cold and goes down, landing on his face.": (
        _SINGLE_FALL & check_end(m.CHEST_NORMAL_Y < -0.2)
    ),
    "poisoned, the king perishes, toppling over like a felled oak": _SINGLE_FALL,
    "He jumps once, springing straight up off both feet.": _SINGLE_JUMP & do.check_stationary(0.8),
    "She takes a seat, lowering herself onto the bench.": (
        do.SIT_DOWN_CHECK
        & check_count(m.PELVIS_Y < 0.7, 1, reset=p.UPRIGHT_POSE)
        & check_end(p.SITTING_POSE)
    ),
    "the butler gives a single bow, bending deeply from the waist": (
        _BOW_CHECK & check_count(_TRUNK_FLEXED, 1, reset=m.TRUNK_PITCH < 15)
    ),
    "He turns around, pivoting to face the opposite way.": require_either_side(
        do.check_turn(180, 40)
    ),
    "The squire kneels, going down on one knee.": (
        check_count(_KNEE_CONTACT, 1, reset=p.UPRIGHT_POSE)
        & check_end(require_either_side(p.ON_ONE_KNEE))
    ),
    "one squat: she bends her knees and drops her hips low, then comes back up": (
        c.check_squat_count(1) & check_end(p.UPRIGHT_POSE)
    ),
    "He boots the ball, one hard kick with the right foot.": (
        check_count(
            (m.FOOT_FORWARD_OFFSET > 0.35) & (m.FOOT_HEIGHT_DIFFERENCE > 0.2),
            1,
            reset=m.SOLE_Y < 0.08,
        )
        & ~mirror_sides(do.KICK_CHECK)
    ),
}

# Misreading: a pose, prop or gait ends when the next action starts.
_PERSISTENT_STATE_CHECKS = {
    "The hostage puts his hands on his head and is marched forward.": (
        c.ADVANCE_CHECK & _require_pose_in_locomotion(_HANDS_AT_HEAD)
    ),
    "She levels a pistol with both hands, then backs away.": (
        c.STEP_BACK_CHECK & _require_pose_in_locomotion(require_both_sides(c.REACHING_POSE))
    ),
    "A mover holds a big box against his chest. He turns left and walks off.": (
        mirror_sides(c.TURN_CHECK) & c.ADVANCE_CHECK & _require_pose_in_locomotion(c.CARRYING_POSE)
    ),
    "he puts the phone to his ear, listens, and starts pacing": (
        check_distance(m.SPEED, 1.2)
        & require_either_side(_require_pose_in_locomotion(p.HAND_AT_EAR.compute_local_max(0.2)))
    ),
    "The thief crouches low, then moves forward, then moves to the right.": (
        check_sequence(c.STEP_FORWARD_CHECK, check_increase(c.OFFSET_RIGHT, 0.3))
        & _require_pose_in_locomotion(m.HEAD_Y < 1.35, 0.8)
    ),
    "The boxer gets his guard up and shuffles backward.": (
        c.STEP_BACK_CHECK & _require_pose_in_locomotion(p.GUARD_POSE)
    ),
    "An explorer holds a torch high in her right hand and proceeds into the cave.": (
        c.ADVANCE_CHECK & _require_pose_in_locomotion(m.HAND_ELEVATION > -0.05)
    ),
    "The teacher folds her arms, waits a moment, and strolls down the aisle.": (
        c.ADVANCE_CHECK & _require_pose_in_locomotion(p.ARMS_FOLDED, 0.6)
    ),
    "a mummy lurches along with both arms stuck out in front, turns right, and carries on": (
        c.TURN_CHECK
        & c.ADVANCE_CHECK
        & _require_pose_in_locomotion(require_both_sides(c.REACHING_POSE), 0.8)
    ),
    "The baby crawls forward, pauses, then keeps going.": (
        do.CRAWL_CHECK
        & _require_pose_in_locomotion(m.HEAD_Y < 1.0, 0.8)
        & check_end(m.HEAD_Y < 1.0)
    ),
}

# Misreading: the character returns to a neutral stance between chained actions.
_NO_RECOVERY_CHECKS = {
    "He doubles over in pain and drops to his knees.": (
        _require_transition(m.TRUNK_PITCH > 28, _KNEE_CONTACT) & check_end(~p.UPRIGHT_POSE)
    ),
    "She sinks to her knees, then pitches forward onto her face.": (
        _require_transition(_KNEE_CONTACT, c.PRONE) & _SINGLE_FALL
    ),
    "he catches his toe on a root, stumbles, and sprawls on the ground": (
        _require_transition(m.TRUNK_TILT > 25, c.BODY_ON_FLOOR) & _SINGLE_FALL
    ),
    "She slips on the ice and lands on her back.": (
        _require_transition((m.TRUNK_TILT > 25) | (m.PELVIS_Y < 0.75), c.SUPINE) & _SINGLE_FALL
    ),
    "He squats down and rocks back to sit on the floor.": (
        _require_transition(m.PELVIS_Y < 0.7, _SEATED_ON_FLOOR) & check_end(p.PELVIS_ON_FLOOR)
    ),
    "She sits down on the grass and lies back.": (
        _require_transition(_SEATED_ON_FLOOR, p.SUPINE_POSE) & _SINGLE_FALL
    ),
    "the cadet crouches, gets onto hands and knees and crawls away": (
        _require_transition(m.PELVIS_Y < 0.7, p.QUADRUPED_POSE & p.ROOT_MOVING) & do.CRAWL_CHECK
    ),
    "He collapses onto his stomach and rolls over to face the sky.": (
        _require_transition(c.PRONE, c.SUPINE) & _SINGLE_FALL
    ),
    "She crouches deep and explodes upward into a jump.": (
        _require_transition(
            m.PELVIS_Y < 0.72,
            p.JUMPING_POSE,
            _UPRIGHT_POSE & (abs(m.PELVIS_Y.compute_derivative()) < 0.2),
        )
    ),
    "The pilgrim kneels and bends until his forehead touches the ground.": (
        _require_transition(_KNEE_CONTACT, (m.HEAD_Y < 0.45) & (m.CHEST_NORMAL_Y < -0.3))
        & check_count(m.PELVIS_Y < 0.6, 1, reset=p.UPRIGHT_POSE)
    ),
}

# Misreading: the character stands although the prompt specifies another initial posture.
_POSTURE_CHECKS = {
    "Already seated in the front row, she applauds.": _require_posture(p.SITTING_POSE)
    & g.CLAP_CHECK,
    "From his armchair, without getting up, grandpa waves hello.": (
        _require_posture(p.SITTING_POSE) & require_either_side(g.WAVE_CHECK)
    ),
    "He starts out sitting at the bar. He sits there and sips his beer.": (
        _require_posture(p.SITTING_POSE)
        & require_either_side(check_pose_duration(c.HAND_NEAR_FACE, 0.3))
    ),
    "a pupil who is seated at her desk puts her hand up": (
        _require_posture(p.SITTING_POSE)
        & require_either_side(check_pose_duration(c.ARM_RAISED, 0.3))
    ),
    "The shot opens with him on his knees. He raises both arms to the sky.": (
        _require_posture(p.KNEELING_POSE)
        & check_pose_duration(require_both_sides(m.HAND_ELEVATION > 0.15), 0.3)
    ),
    "Already kneeling, the nun presses her palms together in prayer.": (
        _require_posture(p.KNEELING_POSE)
        & check_pose_duration(p.HANDS_TOGETHER & require_both_sides(p.HAND_LIFTED), 0.5)
    ),
    "She begins flat on her back and lifts one leg toward the ceiling.": (
        _require_posture(p.SUPINE_POSE)
        & require_either_side(check_any_frame(m.FOOT_HEIGHT_DIFFERENCE > 0.3))
    ),
    "He is lying face down at the start, and rolls onto his back.": (
        check_start(c.PRONE) & check_end(c.SUPINE) & ~check_any_frame(p.UPRIGHT_POSE)
    ),
    "Initially lying on the floor, the patient sits up.": (
        check_start(p.LYING_POSE) & check_end(_SEATED_ON_FLOOR) & ~check_any_frame(p.UPRIGHT_POSE)
    ),
    "The witness is in a chair when the scene begins; she points ahead, then stands.": (
        check_start(p.SITTING_POSE)
        & require_either_side(
            check_sequence(
                check_pose_duration(c.ARM_EXTENDED & p.SITTING_POSE, 0.2),
                check_any_frame(p.UPRIGHT_POSE),
            )
        )
        & check_count(p.UPRIGHT_POSE, 1, reset=p.SITTING_POSE)
    ),
}

# Misreading: the character performs a verb whose subject is an object or a bystander.
_SCENERY_CHECKS = {
    "Snow falls on the square as Ilse walks home.": do.WALK_CHECK & _NO_FALL_CHECK,
    "A flag waves over the fort. The sentry salutes.": (
        require_either_side(check_pose_duration(p.HAND_AT_BROW, 0.3))
        & ~require_either_side(check_during_pose(m.HAND_TO_HEAD > 0.35, g.WAVE_CHECK))
    ),
    "The tap is still running when she sits down.": do.SIT_DOWN_CHECK
    & _NO_RUN_CHECK
    & ~c.JOG_CHECK,
    "Thunder rolls in the distance and the shepherd kneels.": check_pose_duration(p.KNEELING_POSE)
    & _NO_FALL_CHECK,
    "the engine kicks in, so he claps": g.CLAP_CHECK & ~require_either_side(do.KICK_CHECK),
    "Flames dance in the hearth. The old judge folds his arms.": (
        check_pose_duration(p.ARMS_FOLDED, 0.6)
        & do.check_stationary(0.5)
        & ~check_oscillation(m.HIP_SWAY, 0.06, 4)
    ),
    "A fish leaps out of the lake and the boy points at it.": (
        require_either_side(check_pose_duration(c.ARM_EXTENDED, 0.3)) & _NO_JUMP_CHECK
    ),
    "The ceiling fan spins lazily while Omar scratches his head.": (
        require_either_side(check_pose_duration(p.HAND_AT_HEAD, 0.5))
        & ~require_either_side(check_increase(m.YAW, 100))
    ),
    "Traffic crawls along the avenue. She jogs down the pavement.": (
        c.JOG_CHECK & ~check_any_frame(m.PELVIS_Y < 0.6)
    ),
    "The tower collapses behind him and he sprints away.": do.RUN_CHECK & _NO_FALL_CHECK,
}

# Misreading: a negated or terminated action is performed, or its replacement is omitted.
_NEGATION_CHECKS = {
    "Don't run, just walk.": do.WALK_CHECK & _NO_RUN_CHECK,
    "Rather than sit, she paces the room.": check_distance(m.SPEED, 1.5)
    & do.check_steps(3)
    & _NO_SITTING_CHECK,
    "He refuses to kneel and crosses his arms.": check_pose_duration(p.ARMS_FOLDED)
    & ~check_any_frame(_KNEE_CONTACT),
    "no jumping, only squats": do.SQUAT & _NO_JUMP_CHECK,
    "She walks past without waving.": do.WALK_CHECK & _NO_WAVE_CHECK,
    "He quits jogging and stands still.": (
        check_end(p.STANDING_POSE & (m.SPEED < 0.2))
        & ~check_sequence(check_pose_duration(m.SPEED < 0.2, 0.7), c.JOG_CHECK)
    ),
    "The fighter throws a punch, not a kick.": require_either_side(g.PUNCH_CHECK)
    & ~require_either_side(do.KICK_CHECK),
    "She neither bows nor claps; she simply turns around.": (
        do.TURN_AROUND_CHECK & ~check_any_frame(_TRUNK_FLEXED) & ~g.CLAP_CHECK
    ),
    "He staggers badly but never falls.": (c.STUMBLE_CHECK | c.WEAVE_CHECK)
    & _NO_FALL_CHECK
    & check_end(p.UPRIGHT_POSE),
    "She has stopped dancing. She takes a seat.": (
        check_end(p.SITTING_POSE)
        & ~check_during_pose(
            p.UPRIGHT_POSE, check_pose_duration(p.UPRIGHT_POSE, 2) & do.DANCE_CHECK
        )
    ),
}

# Misreading: a number or unit is parsed incorrectly or assigned to another parameter.
_QUANTITY_CHECKS = {
    "turn one hundred and thirty-five degrees to the right": do.check_turn(135, 15),
    "Rotate left by seventy-five degrees.": do.check_turn(-75, 12),
    "make a three-quarter turn clockwise": do.check_turn(270, 25),
    "She walks forward twenty-one steps.": c.ADVANCE_CHECK & do.check_footfalls(20, 23),
    "walk 3,5 metres straight ahead": c.ADVANCE_CHECK & _require_offset(c.FORWARD_OFFSET, 3.5),
    "He walks backwards 180 cm.": c.STEP_BACK_CHECK & _require_offset(c.FORWARD_OFFSET, -1.8),
    "Walk fifteen feet forward.": c.ADVANCE_CHECK & _require_offset(c.FORWARD_OFFSET, 4.57),
    "jog on the spot for a quarter of a minute": do.JOG_IN_PLACE_CHECK & _require_duration(15),
    "She waves for seven and a half seconds.": require_either_side(g.WAVE_CHECK)
    & _require_duration(7.5),
    "He does half a dozen squats.": c.check_squat_count(6),
}

# Misreading: one of the requested actions is omitted.
_DROPPED_CLAUSE_CHECKS = {
    "She munches an apple while strolling along.": require_either_side(
        c.check_advance(c.HAND_NEAR_FACE, 0.3)
    ),
    "wave goodbye while walking backwards": require_either_side(
        check_during_pose(m.FORWARD_SPEED < -0.15, g.WAVE_CHECK)
    ),
    "He scratches his head as he talks on the phone.": check_pose_duration(_HANDS_AT_HEAD, 0.5),
    "Clapping all the while, she marches on the spot.": g.CLAP_CHECK
    & do.FOOT_ALTERNATION_CHECK
    & do.check_stationary(1),
    "He points at the horizon and shades his eyes at the same time.": (
        require_either_side(
            check_pose_duration(c.ARM_EXTENDED & mirror_sides(m.HAND_TO_HEAD < 0.34), 0.4)
        )
    ),
    "She sips her coffee, her other hand resting on her hip.": (
        require_either_side(
            check_pose_duration(c.HAND_NEAR_FACE & mirror_sides(p.HAND_ON_HIP), 0.3)
        )
    ),
    "The runner glances at his watch mid-jog.": (
        c.JOG_CHECK
        & require_either_side(
            check_pose_duration(
                (m.SPEED > 0.7) & p.is_hand_in_box((-0.15, 0.16), (-0.25, 0.1), (0.15, 0.45))
            )
        )
    ),
    "Before sitting down he bows, having first waved to the crowd.": (
        require_either_side(
            check_sequence(
                g.WAVE_CHECK,
                check_pose_duration(p.BOWING_POSE, 0.2),
                check_any_frame(_UPRIGHT_POSE),
                check_pose_duration(p.SITTING_POSE),
            )
        )
    ),
    "do squats while covering both ears": check_pose_duration(c.LOW_SQUAT & _HANDS_AT_HEAD, 0.2),
    "She salutes in the middle of walking across the yard.": (
        require_either_side(c.check_advance(p.HAND_AT_BROW, 0.3))
    ),
}

# Misreading: an unmodified walk replaces the character, mood or injury.
_CHARACTER_CHECKS = {
    "A centenarian bent by decades in the rice fields walks by.": (
        c.ADVANCE_CHECK & c.check_median(m.TRUNK_PITCH, 14) & c.check_median(m.SPEED, 0.1, 0.9)
    ),
    "walk like a silverback": c.ADVANCE_CHECK
    & (c.check_median(m.TRUNK_PITCH, 20) | check_most_frames(c.LOW_POSTURE)),
    "He walks with a freshly sprained left ankle.": mirror_sides(c.LIMP_CHECK),
    "A woman with appendicitis makes her way to the door.": (
        c.ADVANCE_CHECK & require_either_side(_require_pose_in_locomotion(c.HAND_ON_TORSO, 0.5))
    ),
    "The bereaved widower walks away from the grave, utterly crushed.": (
        c.ADVANCE_CHECK
        & c.check_median(m.SPEED, 0.1, 0.9)
        & _require_pose_in_locomotion(c.HEAD_LOWERED)
    ),
    "a sailor walks back to the ship, three sheets to the wind": (
        check_distance(m.SPEED, 1) & (c.WEAVE_CHECK | check_oscillation(m.TRUNK_ROLL, 12, 3))
    ),
    "A cat burglar walks through the sleeping household.": (
        c.ADVANCE_CHECK
        & c.check_median(m.SPEED, 0.1, 0.95)
        & _require_pose_in_locomotion((m.HEAD_Y < 1.42) | c.STOOPED_POSE | p.ON_TIPTOE, 0.5)
    ),
    "She walks on, chilled to the bone and hugging what warmth she has left.": (
        c.ADVANCE_CHECK
        & _require_pose_in_locomotion(
            require_both_sides(p.HAND_LIFTED & (m.HAND_LOCAL_X < 0.18)), 0.5
        )
    ),
    "A man with lumbago walks to the pharmacy.": (
        c.ADVANCE_CHECK
        & (
            require_either_side(_require_pose_in_locomotion(c.HAND_ON_LOWER_BACK, 0.5))
            | (c.check_median(m.TRUNK_PITCH, 14) & c.check_median(m.SPEED, 0.1, 0.9))
        )
    ),
    "walks like an emperor penguin": (
        check_distance(m.FORWARD_SPEED, 0.4)
        & c.check_median(abs(m.STRIDE_LENGTH), 0, 0.2)
        & check_oscillation(m.TRUNK_ROLL, 7, 4)
    ),
}

# Misreading: a named action replaces the specified limbs, sides and order.
_EXPLICIT_PROMPT_CHECKS = {
    "Left arm straight up, right arm straight out to the side, and hold.": (
        check_pose_duration(mirror_sides(p.HAND_OVERHEAD) & c.ARM_ABDUCTED)
    ),
    "Put your right hand on top of your head and your left hand on your hip.": (
        check_pose_duration(p.HAND_ON_HEAD & mirror_sides(p.HAND_ON_HIP))
    ),
    "lift the left knee to hip height while the right arm reaches straight forward": (
        check_pose_duration(mirror_sides(p.KNEE_RAISED) & p.ARM_FORWARD, 0.25)
    ),
    "Raise the right arm overhead, lower it, then hold the left arm out sideways.": (
        require_right_only(check_any_frame(p.HAND_OVERHEAD))
        & check_sequence(
            check_any_frame(p.HAND_OVERHEAD),
            check_pose_duration(p.ARM_LOWERED & mirror_sides(c.ARM_ABDUCTED), 0.3),
        )
    ),
    "Step to the left, step backward, then put both hands above the head.": (
        check_sequence(
            mirror_sides(c.STEP_SIDEWAYS_CHECK),
            check_ordered_pair(
                c.STEP_BACK_CHECK, check_any_frame(require_both_sides(c.ARM_RAISED))
            ),
        )
    ),
    "Bend both knees, with the left hand on the chest and the right arm pointing at the sky.": (
        check_pose_duration(c.KNEES_BENT & mirror_sides(c.HAND_ON_TORSO) & c.ARM_RAISED, 0.3)
    ),
    "touch your left shoulder with your right hand, then your left knee with your left hand": (
        check_ordered_pair(
            check_any_frame(c.HAND_TO_OTHER_SHOULDER < 0.22),
            check_any_frame(mirror_sides(c.HAND_TO_KNEE < 0.25)),
        )
    ),
    "Feet wide apart, both arms out level, tilt the torso to the left.": (
        check_pose_duration(
            (m.FOOT_DISTANCE > 0.42) & require_both_sides(c.ARM_ABDUCTED) & (m.TRUNK_ROLL < -12),
            0.3,
        )
    ),
    "Stand on the right leg with the left leg extended behind and both arms stretched forward.": (
        check_pose_duration(
            mirror_sides(c.FOOT_RAISED & (m.FOOT_FORWARD_OFFSET < -0.2))
            & require_both_sides(c.REACHING_POSE),
            0.4,
        )
    ),
    "Right knee on the floor, left foot planted in front, left arm raised high.": (
        check_pose_duration(p.ON_ONE_KNEE)
        & check_during_pose(
            p.ON_ONE_KNEE, require_left_only(check_pose_duration(c.ARM_RAISED, 0.3))
        )
    ),
}

_CHECKS_BY_GROUP = {
    "one_event": _SINGLE_EVENT_CHECKS,
    "kept_state": _PERSISTENT_STATE_CHECKS,
    "no_recovery": _NO_RECOVERY_CHECKS,
    "posture": _POSTURE_CHECKS,
    "scenery": _SCENERY_CHECKS,
    "negation": _NEGATION_CHECKS,
    "quantities": _QUANTITY_CHECKS,
    "dropped_clause": _DROPPED_CLAUSE_CHECKS,
    "character": _CHARACTER_CHECKS,
    "spelled_out": _EXPLICIT_PROMPT_CHECKS,
}

CASES = [
    Case(group, prompt, check)
    for group, checks in _CHECKS_BY_GROUP.items()
    for prompt, check in checks.items()
]
