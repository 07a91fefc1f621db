"""Typed plans combined in sequence and in parallel, and fitted to a posture."""

from collections.abc import Collection
from dataclasses import replace
from itertools import accumulate

from motiondoor.plan.attribute_groups import (
    DIRECTION_ATTRIBUTES,
    EVENTS,
    GAIT_ARM_ATTRIBUTES,
    GAITS,
    MODIFIER_ATTRIBUTES,
    RHYTHM_ATTRIBUTES,
    TURN_ATTRIBUTES,
    get_poses,
)
from motiondoor.plan.attribute_vocabulary import SPEED_ATTRIBUTES
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, BodyPart
from motiondoor.plan.posture import (
    SPINE,
    TRAJECTORY,
    Posture,
    classify_posture,
    create_transition,
    find_end_posture,
    find_start_posture,
    get_resting_parts,
)
from motiondoor.plan.typed_plan import PartPhrase, Periods, TypedPeriod, sum_seconds

_IDLE_ATTRIBUTES = frozenset(
    {"upright", "hanging", "standing", "stationary", "tall", "still", "head_level"}
    | MODIFIER_ATTRIBUTES
)
_STANCE_ATTRIBUTES = frozenset({"wide", "together", "ahead", "behind"})
_MIN_OVERLAY_SECONDS = 0.15
_SPEEDUP_FACTOR, _SLOWDOWN_FACTOR = 0.7, 1.6  # of a movement's duration


def is_idle(phrase: PartPhrase) -> bool:
    return phrase.attributes <= _IDLE_ATTRIBUTES and not phrase.free_text


def is_travelling(period: TypedPeriod) -> bool:
    return period.has_any([TRAJECTORY], DIRECTION_ATTRIBUTES)


def is_upper_body_only(periods: Periods) -> bool:
    """Whether the plan can be performed in any posture, or while walking."""
    if find_start_posture(periods) != "standing":
        return False
    lower_phrases = [p.get_phrase(part) for p in periods for part in (*LEG_PARTS, TRAJECTORY)]
    return not any(
        phrase.attributes - _IDLE_ATTRIBUTES - _STANCE_ATTRIBUTES or phrase.free_text
        for phrase in lower_phrases
    ) and all(classify_posture(period, "standing") == "standing" for period in periods)


def continue_from_posture(periods: Periods, posture: Posture) -> list[TypedPeriod]:
    """The plan as performed by a character that is already in `posture`."""
    start_posture = find_start_posture(periods)
    if start_posture == posture:
        return list(periods)
    leg_phrase = periods[0].get_phrase(LEG_PARTS[0])
    if leg_phrase.arrives and leg_phrase.has_any({"standing"}):  # it starts by getting up
        return [create_transition(posture, "standing"), *periods[1:]]
    if is_upper_body_only(periods):
        return [_adapt_period_to_posture(period, posture) for period in periods]
    postures = list(
        accumulate(periods, lambda p, period: classify_posture(period, p), initial=start_posture)
    )
    travel_index = next((i for i, p in enumerate(periods) if is_travelling(p)), len(periods))
    if posture != "standing" and posture in postures[: travel_index + 1]:
        first_period, *remaining_periods = periods[
            postures.index(posture) - 1 :
        ]  # without the way into the posture
        if remaining_periods:
            return remaining_periods
        return [
            replace(
                first_period, parts={part: p.carry_over() for part, p in first_period.parts.items()}
            )
        ]
    if "standing" not in (start_posture, posture) and "standing" in postures:
        # It gets up, from whichever posture it was written for.
        return [create_transition(posture, "standing"), *periods[postures.index("standing") :]]
    return [create_transition(posture, start_posture), *periods]


def concatenate_plans(
    first_periods: Periods, second: Periods, held_parts: Collection[BodyPart] = ()
) -> list[TypedPeriod]:
    """`second` after `first_periods`. The `held_parts` keep their pose until `second` uses them."""
    if not first_periods or not second:
        return [*first_periods, *second]
    posture = find_end_posture(first_periods, find_start_posture(first_periods))
    periods = list(first_periods)
    for period in continue_from_posture(second, posture):
        posture, previous_period = classify_posture(period, posture), periods[-1]
        parts = dict(period.parts)
        for part, phrase in previous_period.parts.items():
            if part in held_parts and _is_unused(period, part):
                parts[part] = phrase.carry_over()
            elif part not in parts:
                is_resting = is_idle(phrase.carry_over()) and posture == "standing"
                parts[part] = (
                    phrase.carry_over() if is_resting else get_resting_parts(posture)[part]
                )
        periods.append(replace(period, parts=parts, styles=period.styles or previous_period.styles))
    return periods


def overlay_plans(base: Periods, gesture_periods: Periods) -> list[TypedPeriod]:
    """The spine and arms of `gesture_periods`, during the longest period of `base`."""
    index = max(range(len(base)), key=lambda i: base[i].seconds)
    main_period = base[index]
    posture = find_end_posture(base[: index + 1], find_start_posture(base))
    parts = ARM_PARTS if posture in ("on_back", "on_front", "all_fours") else (SPINE, *ARM_PARTS)
    overlay_periods: list[TypedPeriod] = []
    active_parts: set[BodyPart] = set()
    inherited_phrases = {part: phrase.carry_over() for part, phrase in main_period.parts.items()}
    for period in gesture_periods:
        phrases = {
            body_part: period.parts[body_part]
            for body_part in parts
            if not is_idle(period.get_phrase(body_part))
        }
        # A part that returns to rest keeps the gesture's phrase for that movement.
        returning_phrases = {
            body_part: period.parts[body_part]
            for body_part in active_parts
            if period.get_phrase(body_part).arrives
        }
        active_parts = set(phrases)
        base_phrases = inherited_phrases if overlay_periods else main_period.parts
        styles = main_period.styles | period.styles
        overlay_periods.append(
            TypedPeriod(period.seconds, {**base_phrases, **returning_phrases, **phrases}, styles)
        )
    remaining_seconds = main_period.seconds - sum_seconds(overlay_periods)
    if remaining_seconds > _MIN_OVERLAY_SECONDS:
        longest_index = max(range(len(overlay_periods)), key=lambda i: overlay_periods[i].seconds)
        overlay_periods[longest_index] = replace(
            overlay_periods[longest_index],
            seconds=overlay_periods[longest_index].seconds + remaining_seconds,
        )
    return [*base[:index], *overlay_periods, *base[index + 1 :]]


def scale_periods(periods: Periods, factor: float) -> list[TypedPeriod]:
    return [replace(period, seconds=period.seconds * factor) for period in periods]


def change_speed(periods: Periods, is_faster: bool) -> list[TypedPeriod]:
    """Travel moves by one speed word. Other movement takes more or less time, except in flight."""
    index_step, factor = (1, _SPEEDUP_FACTOR) if is_faster else (-1, _SLOWDOWN_FACTOR)
    scaled_periods = []
    for period in periods:
        trajectory_phrase = period.get_phrase(TRAJECTORY)
        if is_travelling(period):
            default_speed_index = SPEED_ATTRIBUTES.index(
                "very_fast" if period.has_any(LEG_PARTS, {"runs"}) else "steady"
            )
            speed_index = next(
                (
                    i
                    for i, name in enumerate(SPEED_ATTRIBUTES)
                    if name in trajectory_phrase.attributes
                ),
                default_speed_index,
            )
            speed = SPEED_ATTRIBUTES[
                min(max(speed_index + index_step, 0), len(SPEED_ATTRIBUTES) - 1)
            ]
            period = period.update_parts(
                {TRAJECTORY: trajectory_phrase.update_attributes({speed}, SPEED_ATTRIBUTES)}
            )
        elif not trajectory_phrase.has_any({"jumps", "falls"}):
            rhythm_phrases = {
                part: phrase.update_attributes({"fast" if is_faster else "slow"}, SPEED_ATTRIBUTES)
                for part, phrase in period.parts.items()
                if phrase.has_any(RHYTHM_ATTRIBUTES)
            }
            period = replace(period.update_parts(rhythm_phrases), seconds=period.seconds * factor)
        scaled_periods.append(period)
    return scaled_periods


def is_elastic(period: TypedPeriod) -> bool:
    """Whether it can last any time: a gait, a rhythm or a held pose, with no exact quantity."""
    phrases = period.parts.values()
    if period.meters or period.degrees or any(phrase.count for phrase in phrases):
        return False
    if period.is_elastic is not None:
        return period.is_elastic
    if any(
        p.has_any(RHYTHM_ATTRIBUTES | GAITS) and p.has_any({"repeatedly"} | GAITS) for p in phrases
    ):
        return not period.has_any([TRAJECTORY], TURN_ATTRIBUTES | {"stops"})
    return not any(phrase.arrives or phrase.has_any(EVENTS) for phrase in phrases)


def _is_unused(period: TypedPeriod, part: BodyPart) -> bool:
    if part not in period.parts:
        return part not in LEG_PARTS or not {*LEG_PARTS, TRAJECTORY} & period.parts.keys()
    return part in ARM_PARTS and period.parts[part].has_any(GAIT_ARM_ATTRIBUTES)


def _adapt_period_to_posture(period: TypedPeriod, posture: Posture) -> TypedPeriod:
    resting_phrases = get_resting_parts(posture)
    parts = {part: period.parts[part] for part in ARM_PARTS if part in period.parts}
    spine_phrase = period.get_phrase(SPINE)
    if posture in ("on_back", "on_front", "all_fours"):  # a lean would lift the body off the floor
        head_attributes = spine_phrase.attributes - get_poses("spine") | {
            name for name in spine_phrase.attributes if "head" in name
        }
        parts[SPINE] = resting_phrases[SPINE].update_attributes(head_attributes)
    elif SPINE in period.parts:
        parts[SPINE] = spine_phrase
    return replace(period, parts=parts | {part: resting_phrases[part] for part in LEG_PARTS})
