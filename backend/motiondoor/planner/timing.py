"""Applies exact quantities to periods, and fits a plan to a length."""

from dataclasses import replace

from motiondoor.errors import PlanError
from motiondoor.inference.phase_signals import CYCLE_FREQUENCIES, compute_tempo
from motiondoor.inference.phase_signals import GAITS as PHASED_GAITS
from motiondoor.inference.root_control import compute_travel_speed
from motiondoor.plan.attribute_groups import (
    DIRECTION_ATTRIBUTES,
    EVENTS,
    GAITS,
    MODIFIER_ATTRIBUTES,
    TURN_ATTRIBUTES,
)
from motiondoor.plan.attribute_vocabulary import COUNT_ATTRIBUTES, SPEED_ATTRIBUTES, TURN_DEGREES
from motiondoor.plan.body_parts import LEG_PARTS, BodyPart
from motiondoor.plan.posture import TRAJECTORY
from motiondoor.plan.schema import MAX_PERIODS
from motiondoor.plan.transforms import is_elastic, is_travelling, scale_periods
from motiondoor.plan.typed_plan import Periods, TypedPeriod, sum_seconds
from motiondoor.planner.quantities import Quantity

_MIN_COUNTED_SECONDS = 0.8
_MIN_DURATION_SCALE, _MAX_SLOWDOWN_FACTOR = 0.4, 1.2
_TURN_DEGREES_PER_SECOND = 150
_LATERAL_DIRECTIONS = frozenset({"left", "right"})


def apply_quantity(periods: Periods, quantity: Quantity) -> list[TypedPeriod] | None:
    """None if the periods have nothing that `quantity` could measure."""
    if quantity.kind == "seconds":
        return fit_to_seconds(periods, quantity.value, is_repeatable=True)
    has_turn = any(period.has_any([TRAJECTORY], TURN_ATTRIBUTES) for period in periods)
    # "Turn 45" gives no unit.
    if quantity.kind == "degrees" or (
        quantity.kind == "count" and has_turn and quantity.value >= 15
    ):
        return _set_turn(periods, quantity.value) if has_turn else None
    if quantity.kind == "meters":
        return _set_distance(periods, quantity.value)
    return _set_count(periods, max(1, round(quantity.value)))


def fit_to_seconds(
    periods: Periods, seconds: float, is_repeatable: bool = False
) -> list[TypedPeriod]:
    """Gaits, rhythms and holds take up the difference. Events keep their speed while they can.

    A plan of events alone is followed by rest, or with `is_repeatable` is repeated.
    """
    is_mostly_events = _sum_elastic_seconds(periods) < 0.4 * sum_seconds(periods)
    if is_repeatable and is_mostly_events and seconds > 1.5 * sum_seconds(periods):
        periods = _repeat_periods(periods, round(seconds / sum_seconds(periods)))
        return scale_periods(periods, seconds / sum_seconds(periods))
    max_elastic_seconds = max(
        (period.seconds for period in periods if is_elastic(period)), default=0
    )
    # A brief pause before or between movements is not what a longer clip should be filled with.
    stretch_mask = [
        is_elastic(period) and period.seconds >= 0.5 * max_elastic_seconds for period in periods
    ]
    stretch_mask[0] &= len(periods) == 1 or periods[0].seconds >= 1
    if elastic_seconds := sum(
        candidate_period.seconds
        for candidate_period, should_stretch in zip(periods, stretch_mask, strict=True)
        if should_stretch
    ):
        factor = max(1 + (seconds - sum_seconds(periods)) / elastic_seconds, _MIN_DURATION_SCALE)
        periods = [
            replace(period, seconds=period.seconds * factor) if should_stretch else period
            for period, should_stretch in zip(periods, stretch_mask, strict=True)
        ]
    if seconds <= _MAX_SLOWDOWN_FACTOR * sum_seconds(periods):
        return scale_periods(periods, seconds / sum_seconds(periods))
    last_period = periods[-1]
    parts = {
        part: phrase.carry_over()
        for part, phrase in last_period.parts.items()
        if part != TRAJECTORY
    }
    parts = {part: phrase for part, phrase in parts.items() if not phrase.has_any(GAITS)}
    return [*periods, TypedPeriod(seconds - sum_seconds(periods), parts, last_period.styles)]


def _sum_elastic_seconds(periods: Periods) -> float:
    return sum_seconds([period for period in periods if is_elastic(period)])


def _repeat_periods(periods: Periods, count: int) -> list[TypedPeriod]:
    if count * len(periods) > MAX_PERIODS:
        raise PlanError(f"This prompt asks for more than {MAX_PERIODS} periods.")
    return list(periods) * count


def _set_count(periods: Periods, count: int) -> list[TypedPeriod]:
    """One period with a gait or a rhythm takes the count itself. Anything else is repeated."""
    period = periods[0]
    trajectory_phrase = period.get_phrase(TRAJECTORY)
    parts = [leg_part for leg_part in LEG_PARTS if period.has_any([leg_part], PHASED_GAITS)] or [
        part
        for part, phrase in period.parts.items()
        if phrase.has_any(CYCLE_FREQUENCIES[part.kind].keys() - EVENTS)
    ]
    if len(periods) > 1 or not parts or trajectory_phrase.has_any(TURN_ATTRIBUTES):
        return _repeat_periods([_set_single_count(period) for period in periods], count)
    names = period.parts[parts[0]].attributes
    attribute = next(name for name in CYCLE_FREQUENCIES[parts[0].kind] if name in names)
    if attribute in PHASED_GAITS:
        count *= 1 + trajectory_phrase.has_any(
            _LATERAL_DIRECTIONS
        )  # in a side step, the other foot follows
        seconds = count / 2 / compute_tempo("leg", attribute, names | trajectory_phrase.attributes)
    else:
        seconds = count / compute_tempo(parts[0].kind, attribute, names)
    counted_phrases = {part: replace(period.parts[part], count=count) for part in parts}
    return [
        replace(period.update_parts(counted_phrases), seconds=max(seconds, _MIN_COUNTED_SECONDS))
    ]


def _set_single_count(period: TypedPeriod) -> TypedPeriod:
    return period.update_parts(
        {
            part: phrase.update_attributes({"once"}, COUNT_ATTRIBUTES)
            for part, phrase in period.parts.items()
            if phrase.has_any(COUNT_ATTRIBUTES) and phrase.has_any(EVENTS - MODIFIER_ATTRIBUTES)
        }
    )


def _set_distance(periods: Periods, meters: float) -> list[TypedPeriod] | None:
    travel_seconds = sum_seconds([period for period in periods if is_travelling(period)])
    if not travel_seconds:
        return None
    updated_periods = []
    for period in periods:
        if is_travelling(period):
            period = replace(period, meters=meters * period.seconds / travel_seconds)
            if period.has_any(LEG_PARTS, GAITS):
                leg_attributes = {
                    name for part in LEG_PARTS for name in period.get_phrase(part).attributes
                }
                speed = compute_travel_speed(
                    period.get_phrase(TRAJECTORY).attributes, leg_attributes
                )
                period = replace(period, seconds=max((period.meters or 0) / speed, 0.6))
        updated_periods.append(period)
    return updated_periods


def _set_turn(periods: Periods, degrees: float) -> list[TypedPeriod]:
    turn_count = sum(period.has_any([TRAJECTORY], TURN_ATTRIBUTES) for period in periods)
    updated_periods = []
    for period in periods:
        trajectory_phrase = period.get_phrase(BodyPart.TRAJECTORY)
        if trajectory_phrase.has_any(TURN_ATTRIBUTES):
            period_degrees = degrees / turn_count
            turn_attribute = min(
                TURN_DEGREES, key=lambda name: abs(TURN_DEGREES[name] - period_degrees)
            )
            seconds = period.seconds
            if not trajectory_phrase.has_any(
                {"jumps", "spins"} | DIRECTION_ATTRIBUTES | {*SPEED_ATTRIBUTES}
            ):
                seconds = 1 + period_degrees / _TURN_DEGREES_PER_SECOND
            elif not trajectory_phrase.has_any({"jumps"}):
                seconds = max(seconds, period_degrees / 360)
            period = period.update_parts(
                {TRAJECTORY: trajectory_phrase.update_attributes({turn_attribute}, TURN_DEGREES)}
            )
            period = replace(period, seconds=seconds, degrees=period_degrees)
        updated_periods.append(period)
    return updated_periods
