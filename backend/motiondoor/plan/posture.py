"""Whole-body postures: which one a period is in, and what the parts that it omits do there."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from motiondoor.plan.attribute_groups import (
    DIRECTION_ATTRIBUTES,
    EVENTS,
    FLOOR_LEG_POSES,
    GAIT_ARM_ATTRIBUTES,
    GAITS,
    MODIFIER_ATTRIBUTES,
    TURN_ATTRIBUTES,
    get_main_poses,
)
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, BodyPart
from motiondoor.plan.compact_format import parse_compact
from motiondoor.plan.typed_plan import FREE, PartPhrase, Periods, TypedPeriod

Posture = Literal[
    "standing", "crouched", "seated", "kneeling", "all_fours", "on_floor", "on_back", "on_front"
]
SPINE, TRAJECTORY = BodyPart.SPINE, BodyPart.TRAJECTORY

# The movement into each posture. What carries over from it is the posture at rest.
_TRANSITION_BY_POSTURE: dict[Posture, TypedPeriod] = {
    "standing": parse_compact(["1.6 S:>upright G:>standing T:>tall rises"])[0],
    "crouched": parse_compact(["1.2 S:free G:>squatting T:>seat_height"])[0],
    "seated": parse_compact(["1.6 S:free G:>seated T:>seat_height"])[0],
    "kneeling": parse_compact(["1.6 S:free G:>kneeling T:>seat_height"])[0],
    "all_fours": parse_compact(["1.8 S:>level A:>on_floor G:>kneeling T:>seat_height"])[0],
    "on_floor": parse_compact(["1.6 S:free G:>knee_up_on_floor T:>floor_level"])[0],
    "on_back": parse_compact(["1.6 S:>on_back G:>flat_on_floor T:>floor_level"])[0],
    "on_front": parse_compact(["1.6 S:>on_front G:>flat_on_floor T:>floor_level"])[0],
}
FLOOR_POSTURES = ("on_floor", "on_back", "on_front")
_FLOOR_TRANSITION_SECONDS = 2.8
# The first entry that a period states decides its posture.
_POSTURE_ATTRIBUTES: list[tuple[Posture, tuple[BodyPart, ...], frozenset[str]]] = [
    ("on_back", (SPINE,), frozenset({"on_back", "on_left", "on_right", "hips_raised"})),
    ("on_front", (SPINE,), frozenset({"on_front"})),
    ("all_fours", (SPINE,), frozenset({"level", "piked", "propped_left", "propped_right"})),
    ("all_fours", LEG_PARTS, frozenset({"crawls"})),
    ("seated", LEG_PARTS, frozenset({"seated"})),
    ("kneeling", LEG_PARTS, frozenset({"kneeling", "sitting_on_heel"})),
    ("on_floor", LEG_PARTS, FLOOR_LEG_POSES),
    ("crouched", LEG_PARTS, frozenset({"squatting"})),
    ("standing", LEG_PARTS, GAITS | {"standing", "bent", "tiptoe", "lunging", "jumps", "hops"}),
    ("standing", (TRAJECTORY,), frozenset({"tall"})),
]
_SUPPORTING_LEG_POSES = FLOOR_LEG_POSES | {"seated", "kneeling", "squatting", "bent"}
_TILTED_SPINE_POSES = get_main_poses("spine") - {"upright", "leaning_forward", "leaning_back"}
_TUMBLE_ATTRIBUTES = frozenset({"falls", "rolls_forward", "rolls_backward", "cartwheels"})
_ARM_ATTRIBUTES_BY_GAIT = {
    "runs": "pumps",
    "walks": "hanging swings",
    "seated": "on_knee",
    "standing": "hanging",
    "steps_in_place": "hanging",
}


def classify_posture(period: TypedPeriod, previous_posture: Posture) -> Posture:
    """The posture at the end of `period`."""
    for posture, parts, names in _POSTURE_ATTRIBUTES:
        if period.has_any(parts, names):
            return posture
    return previous_posture


def find_start_posture(periods: Periods) -> Posture:
    static_phrases = {
        part: phrase for part, phrase in periods[0].parts.items() if not phrase.arrives
    }
    return classify_posture(replace(periods[0], parts=static_phrases), "standing")


def find_end_posture(periods: Periods, start: Posture = "standing") -> Posture:
    for period in periods:
        start = classify_posture(period, start)
    return start


def create_transition(start: Posture, end: Posture) -> TypedPeriod:
    period = _TRANSITION_BY_POSTURE[end]
    is_floor_transition = (start in FLOOR_POSTURES) != (end in FLOOR_POSTURES)
    return replace(period, seconds=_FLOOR_TRANSITION_SECONDS) if is_floor_transition else period


def get_resting_parts(posture: Posture) -> dict[BodyPart, PartPhrase]:
    """The phrases that hold `posture`, for every part."""
    parts = {
        part: phrase.carry_over() for part, phrase in _TRANSITION_BY_POSTURE[posture].parts.items()
    }
    upright_phrase, hanging_phrase = (
        PartPhrase.from_names("upright"),
        PartPhrase.from_names("hanging"),
    )
    parts[TRAJECTORY] = PartPhrase.from_names("stationary")
    if posture in ("seated", "kneeling"):
        parts[SPINE] = upright_phrase
    arm_phrase = {"standing": hanging_phrase, "seated": PartPhrase.from_names("on_knee")}.get(
        posture, FREE
    )
    return dict.fromkeys(ARM_PARTS, arm_phrase) | parts


def fill_implicit_phrases(periods: Periods) -> Iterator[TypedPeriod]:
    """State what a plan leaves implicit: poses that persist, and parts at rest."""
    previous_period = None
    posture = find_start_posture(periods)
    for period in periods:
        previous_period = _retain_poses(period, previous_period) if previous_period else period
        posture = classify_posture(previous_period, posture)
        yield _fill_resting_parts(previous_period, posture)


def _retain_poses(period: TypedPeriod, previous_period: TypedPeriod) -> TypedPeriod:
    """Keep the previous main pose in each phrase that names neither a pose nor a movement."""
    retained_phrases = {}
    for part, phrase in period.parts.items():
        poses, previous_phrase = get_main_poses(part.kind), previous_period.get_phrase(part)
        pose_exit_attributes = EVENTS | GAITS | GAIT_ARM_ATTRIBUTES | {"hops"}
        if part in LEG_PARTS and not previous_phrase.has_any(_SUPPORTING_LEG_POSES):
            continue
        if part is TRAJECTORY or phrase == FREE or previous_phrase.has_any({"briefly"}):
            continue
        if (
            not phrase.has_any(poses | (pose_exit_attributes - MODIFIER_ATTRIBUTES))
            and not phrase.free_text
        ):
            retained_phrases[part] = phrase.update_attributes(previous_phrase.attributes & poses)
    return period.update_parts(retained_phrases)


def _fill_resting_parts(period: TypedPeriod, posture: Posture) -> TypedPeriod:
    parts = dict(period.parts)
    resting_phrases, trajectory_phrase = get_resting_parts(posture), period.get_phrase(TRAJECTORY)
    is_moving = trajectory_phrase.has_any(DIRECTION_ATTRIBUTES | EVENTS - MODIFIER_ATTRIBUTES)
    for part in LEG_PARTS:
        # Legs that a plan omits while the body moves have to do whatever moves it.
        is_unconstrained = is_moving and (
            part.opposite not in period.parts or trajectory_phrase.has_any({"jumps"})
        )
        parts.setdefault(part, FREE if is_unconstrained else resting_phrases[part])
    parts.setdefault(TRAJECTORY, resting_phrases[TRAJECTORY])
    if trajectory_phrase.has_any(DIRECTION_ATTRIBUTES) and not trajectory_phrase.has_any(
        TURN_ATTRIBUTES | {"curved"}
    ):
        parts[TRAJECTORY] = trajectory_phrase.update_attributes({"straight"})
    leg_attributes = parts[LEG_PARTS[0]].attributes & parts[LEG_PARTS[1]].attributes
    has_neutral_upper_body = not (
        period.styles
        or trajectory_phrase.has_any(_TUMBLE_ATTRIBUTES)
        or period.has_any([SPINE], _TILTED_SPINE_POSES)
    )
    arm_attributes = next(
        (
            names
            for name, names in _ARM_ATTRIBUTES_BY_GAIT.items()
            if name in leg_attributes and has_neutral_upper_body
        ),
        "",
    )
    parts.setdefault(
        SPINE, PartPhrase.from_names("upright") if arm_attributes else resting_phrases[SPINE]
    )
    if SPINE not in period.parts and posture == "standing" and not arm_attributes:
        parts[SPINE] = FREE
    for part in ARM_PARTS:
        parts.setdefault(
            part,
            resting_phrases[part]
            if posture == "all_fours"
            else PartPhrase.from_names(arm_attributes),
        )
        if parts[part].attributes == {"swings"}:  # a style has its own way of carrying the arms
            parts[part] = FREE if period.styles else parts[part].update_attributes({"hanging"})
    return replace(period, parts=parts)
