"""Laying adapted actions out in time, one step after another, as one plan."""

import re
from dataclasses import replace
from itertools import groupby

from motiondoor.plan.adapting import adapt, jumps, scaled, seconds_of, seconds_to_cover, travels
from motiondoor.plan.arranging import is_handwork
from motiondoor.plan.library import ARM_PARTS, LEG_PARTS, Action, Posture
from motiondoor.plan.postures import at_rest, transition
from motiondoor.plan.reading import Reading, Request
from motiondoor.plan.schema import Period

TICK = 0.2  # one token
_LASTING_STEP_SECONDS = 2.6  # for a walk or a hold that is only one of several steps
_MOST_SLOWING = 1.2
_SETTLED = ("seated", "kneeling", "on_floor")
_IDLE = ("upright", "arm hangs at the side")  # these give way to another action's phrase
# What a leg can do while the body sits or lies.
_FREE_LEG = re.compile(
    r"kicks|leg (rises|raised|swings)|knee (raised|comes up)|off the floor|legs crossed"
)


def compose(reading: Reading, seconds: float | None, start: Posture | None = None) -> list[Period]:
    """With no `start`, the first action is already in the posture that it starts from."""
    steps = [_merge(step, len(reading.steps) > 1) for step in reading.steps]
    steps = _with_transitions([_with_lead_in(steps[0]), *steps[1:]], start)
    if seconds:
        steps = _fit(steps, seconds)
    periods = []
    posture = start or steps[0].starts
    for step in steps:
        whole_body = _uses_legs(step)
        for period in (*step.before, *step.periods, *step.after):
            period = replace(period, seconds=_in_ticks(period) * TICK)
            periods.append(
                period if step.free else at_rest(period, posture, whole_body, reading.still_arms)
            )
        posture = step.final_posture if whole_body else posture
    return periods


def _in_ticks(period: Period) -> int:
    return max(1, int((period.seconds or 0) / TICK + 0.501))


def _uses_legs(action: Action) -> bool:
    return bool(action.parts & {*LEG_PARTS}) or travels(action) or action.starts != "standing"


def _with_lead_in(action: Action) -> Action:
    """A gesture starts from rest. Left to itself, the model may open with the arm already there."""
    if _uses_legs(action) or action.free:
        return action
    return action.changed(before=(Period({}, 2 * TICK), *action.before))


def _length(action: Action) -> float:
    return seconds_of((*action.before, *action.periods, *action.after))


def _lasting(action: Action, seconds: float) -> Action:
    """With its main periods taking `seconds`: by holding, by cycling, or for an
    event by scaling.
    """
    periods, natural = action.periods, seconds_of(action.periods)
    if action.kind == "cycle" and len(periods) > 1:
        periods *= max(1, round(seconds / natural))
    elif action.kind == "hold" and seconds > seconds_of(periods[:-1]) + TICK:
        last = replace(periods[-1], seconds=seconds - seconds_of(periods[:-1]))
        return action.changed(periods=(*periods[:-1], last))
    return action.changed(periods=scaled(periods, seconds / seconds_of(periods)))


def _merge(step: list[Request], one_of_several: bool) -> Action:
    actions = []
    for request in step:
        action, how = adapt(request.action, request.how), request.how
        if how.metres and not how.seconds:
            how = replace(how, seconds=seconds_to_cover(action, how.metres))
        if how.seconds:
            if action.kind == "once":
                action = action.changed(kind="cycle") if len(action.periods) > 1 else action
            lead = seconds_of((*action.before, *action.after))
            action = _lasting(action, max(how.seconds - lead, how.seconds / 2)).changed(kind="once")
        elif action.kind == "cycle" and len(action.periods) > 1 and seconds_of(action.periods) < 3:
            action = _lasting(action, max(3.6, 2 * seconds_of(action.periods)))
        elif one_of_several and action.kind != "once" and "circle" not in how.directions:
            brief = _LASTING_STEP_SECONDS / (1 if action.kind == "cycle" else 2.2)
            action = (
                _lasting(action, min(seconds_of(action.periods), brief))
                if len(action.periods) == 1
                else action
            )
        actions.append(action)
    return actions[0] if len(actions) == 1 else _overlay(actions, [r.link for r in step])


def _overlay(actions: list[Action], links: list[str]) -> Action:
    """The action that travels or sets the posture has the legs; the others are laid over it."""
    base = max(
        actions,
        key=lambda a: (travels(a), a.final_posture != "standing", jumps(a), _uses_legs(a)),
    )
    others = list(actions)
    others.remove(base)
    if base.kind == "hold" and "while" in links:  # "while sitting" is already seated
        base = base.changed(before=(), starts=base.final_posture)
    span = max(map(_length, others))
    if base.kind == "once" and base.before + base.after:  # the others are in place when it happens
        base = base.changed(before=(), periods=(*base.before, *base.periods, *base.after), after=())
    span = max(span + 0.4 * travels(base), seconds_of(base.periods))
    if base.kind != "once":
        base = _lasting(base, span)
    tracks = [_ticks(base.periods, span, hold_last=True)]
    for other in others:
        lead = seconds_of((*other.before, *other.after))
        other = _lasting(other, max(span - lead, TICK)) if other.kind != "once" else other
        tracks.append(_ticks((*other.before, *other.periods, *other.after), span, hold_last=False))
    periods = []
    kept = {*LEG_PARTS, "trajectory"} if _uses_legs(base) else set()
    posture = base.final_posture
    resting = base.kind == "hold" and posture in ("seated", "on_floor", "on_back", "on_front")
    if posture in ("on_back", "on_front") and all(other.parts != {"spine"} for other in others):
        kept.add("spine")  # a standing gesture's lean would lift the body off the floor
    for _, run in groupby(zip(*tracks, strict=True), key=lambda tick: [own[0] for own in tick]):
        ticks = list(run)
        phrases = dict(ticks[0][0][1])
        for _, laid_over in ticks[0][1:]:
            phrases |= {
                part: text
                for part, text in laid_over.items()
                if (part not in kept or (resting and _FREE_LEG.search(text)))
                and not (text in _IDLE and part in phrases)
            }
        periods.append(Period(phrases, len(ticks) * TICK))
    lasts = all(action.kind != "once" for action in actions)
    if lasts and all(len(action.periods) == 1 for action in actions):
        main = max(range(len(periods)), key=lambda number: periods[number].seconds or 0)
        before, after = (*base.before, *periods[:main]), (*periods[main + 1 :], *base.after)
        return base.changed(before=before, periods=(periods[main],), after=after)
    return base.changed(
        periods=tuple(periods), kind="cycle" if travels(base) and base.kind == "cycle" else "once"
    )


def _ticks(
    periods: tuple[Period, ...], seconds: float, hold_last: bool
) -> list[tuple[int, dict[str, str]]]:
    """Each tick's (period number, phrases)."""
    ticks = [
        (number, period.phrases)
        for number, period in enumerate(periods)
        for _ in range(_in_ticks(period))
    ]
    total = round(seconds / TICK)
    return (ticks + [(-1, periods[-1].phrases if hold_last else {})] * total)[:total]


def _with_transitions(steps: list[Action], posture: Posture | None) -> list[Action]:
    joined: list[Action] = []
    for step in steps:
        if posture in _SETTLED and is_handwork(step):  # nobody gets up just to throw or to point
            step = step.mapped(_above_the_hips)
        if not _uses_legs(step):
            posture = posture or "standing"
        elif posture is None or posture == step.starts:
            posture = step.final_posture
        else:
            getting_up = step.ends == "standing" and posture != "standing"
            move = transition(posture, "standing" if getting_up else step.starts)
            if getting_up:  # whatever posture it was written for
                step = step.changed(before=(), periods=(move,), starts=posture)
            else:
                step = step.changed(before=(move, *step.before))
            posture = step.final_posture
        joined.append(step)
    return joined


def _above_the_hips(period: Period) -> Period:
    kept = {part: text for part, text in period.phrases.items() if part in ("spine", *ARM_PARTS)}
    return replace(period, phrases=kept)


def _fit(steps: list[Action], seconds: float) -> list[Action]:
    """Walks and holds take up the difference; events keep their own speed for as
    long as they can.
    """
    elastic = sum(seconds_of(step.periods) for step in steps if step.kind != "once")
    if elastic:
        factor = max(1 + (seconds - sum(map(_length, steps))) / elastic, 0.4)
        steps = [
            s if s.kind == "once" else _lasting(s, seconds_of(s.periods) * factor) for s in steps
        ]
    factor = seconds / sum(map(_length, steps))
    if factor > _MOST_SLOWING:
        rest = Period({}, seconds - sum(map(_length, steps)))
        return [*steps, Action.model_construct(names=("rest",), periods=(rest,))]
    return [step.mapped(lambda period: scaled((period,), factor)[0]) for step in steps]
