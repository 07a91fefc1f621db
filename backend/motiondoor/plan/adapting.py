"""Changing an action's plan to suit what the prompt says about it."""

import re
from collections.abc import Callable
from dataclasses import replace

from motiondoor.inference.root_control import SPEED_BY_ATTRIBUTE as SPEEDS
from motiondoor.plan import attribute_vocabulary as facts
from motiondoor.plan.library import ARM_PARTS, LEG_PARTS, Action
from motiondoor.plan.phrase_text import mirror_text, split_clauses
from motiondoor.plan.qualifiers import Qualifiers, read_qualifiers
from motiondoor.plan.schema import PART_NAMES, Period, get_opposite_part
from motiondoor.plan.words import split_words

_wording = facts.load_vocabulary("trajectory").get_canonical_text
PACES, COUNTS = (
    tuple(map(_wording, facts.SPEED_ATTRIBUTES)),
    tuple(map(_wording, facts.COUNT_ATTRIBUTES)),
)
_TURNS = {_wording(name): degrees for name, degrees in facts.TURN_DEGREES.items()}
_TRAVEL = re.compile(r"moves (forward|backward|sideways|diagonally)")
_RETURNS = {"side to side": ("left", "right"), "back and forth": ("forward", "backward")}
_ON_THE_SPOT = {"steps in a walk cycle": "steps on the spot"}
_RUNNING = {"steps in a walk cycle": "strides in a run cycle"}
_CROUCHED = dict.fromkeys(("stands planted", "straightens to stand"), "planted with the knee bent")
_EVENT = re.compile(
    r"once|punches|kicks|jumps|turns|steps|sweeps|overarm|drives|stomps|rolls|briefly"
)
_CIRCLE_SECONDS = 7.0
# A smaller and a larger one.
_BENDS = {
    "bends forward at the waist": ("leans forward", "bends all the way down"),
    "bent forward": ("leaning forward", "bent double"),
}


def adapt(action: Action, how: Qualifiers) -> Action:
    named = read_qualifiers(split_words(action.name)).directions - {"left", "right"}
    ways = set() if how.directions <= named else how.directions  # "a reverse lunge, backward"
    if {"forward", "backward"} <= ways and travels(action):  # "four steps forward and back"
        one_way = adapt(action, replace(how, directions=set()))
        return _there_and_back(one_way, _RETURNS["back and forth"]).changed(kind=one_way.kind)
    sideways = next((side for side in ("left", "right") if side in ways), None)
    moves_about = bool(ways) and (travels(action) or jumps(action))
    if sideways and ways == {sideways} and _says(action, "trajectory", "sideways"):  # a dodge
        said = " ".join(period.phrases.get("trajectory", "") for period in action.periods)
        wrong_way = not said.partition("sideways")[2].startswith(f" to the {sideways}")
        action, moves_about, sideways = action.mirrored() if wrong_way else action, False, None
    side = how.side or (None if moves_about else sideways)
    if side in ("left", "right") and action.side not in (None, side):
        action = action.mirrored()
    elif side == "both" and action.side:
        action = action.mapped(lambda period: _on_both_sides(period, action))
    elif (
        how.side in ("left", "right") and not action.side and action.parts <= {"spine", *ARM_PARTS}
    ):
        action = _rephrase(action, (f"{mirror_text(how.side)}_upper_limb",), lambda _: [])
    if moves_about:
        there_and_back = next((_RETURNS[way] for way in ways & _RETURNS.keys()), None)
        action = (
            _there_and_back(action, there_and_back)
            if there_and_back
            else _redirect(action, ways, sideways)
        )
    if how.running:
        action = _rephrase(action, LEG_PARTS, lambda said: [_RUNNING.get(c, c) for c in said])
        action = _rephrase(action, ("trajectory",), lambda said: _shift_pace(said, 2))
    if how.low:
        action = _rephrase(action, LEG_PARTS, lambda said: [_CROUCHED.get(c, c) for c in said])
        action = _rephrase(action, ("trajectory",), lambda said: [*said, "low"])
    if how.degrees:
        action = _turn_by(action, how.degrees)
    if how.speed:
        action = _change_speed(action, how.speed)
    if how.size:
        action = _change_size(action, how.size)
    if how.spine and "spine" not in action.parts:
        action = action.mapped(lambda p: replace(p, phrases=p.phrases | {"spine": how.spine}))
    if side == "each" and action.side:
        return _on_each_side(action, how.count or 2)
    return _repeat(action, how.count) if how.count else action


def jumps(action: Action) -> bool:
    return _says(action, "trajectory", "jumps")


def travels(action: Action) -> bool:
    return any(_TRAVEL.search(period.phrases.get("trajectory", "")) for period in action.periods)


def seconds_of(periods: tuple[Period, ...] | list[Period]) -> float:
    return sum(period.seconds or 0 for period in periods)


def seconds_to_cover(action: Action, metres: float) -> float | None:
    """For a steady gait."""
    said = split_clauses(action.periods[0].phrases.get("trajectory", ""))
    speeds = [speed for pace, speed in zip(PACES, SPEEDS.values(), strict=True) if pace in said]
    return metres / speeds[0] if speeds and travels(action) and action.kind == "cycle" else None


def scaled(periods: tuple[Period, ...], factor: float) -> tuple[Period, ...]:
    return tuple(replace(period, seconds=(period.seconds or 0) * factor) for period in periods)


def _says(action: Action, part: str, words: str) -> bool:
    return any(words in period.phrases.get(part, "") for period in action.periods)


def _rephrase(
    action: Action, parts: tuple[str, ...], change: Callable[[list[str]], list[str]]
) -> Action:
    def rephrase(period: Period) -> Period:
        phrases = {
            part: ", ".join(change(split_clauses(text))) if part in parts else text
            for part, text in period.phrases.items()
        }
        return replace(period, phrases={part: text for part, text in phrases.items() if text})

    return action.mapped(rephrase)


def _on_both_sides(period: Period, action: Action) -> Period:
    arm = f"{action.side}_upper_limb"
    copied = (
        {get_opposite_part(arm): mirror_text(period.phrases[arm])} if arm in period.phrases else {}
    )
    return replace(period, phrases=period.phrases | copied)


def _on_each_side(action: Action, count: int) -> Action:
    once = _repeat(action, 1) if action.kind == "hold" else action
    sides = [(*one.before, *one.periods, *one.after) for one in (once, once.mirrored())]
    periods = tuple(period for turn in range(max(count, 2)) for period in sides[turn % 2])
    return once.changed(before=(), periods=periods, after=(), kind="once")


def _there_and_back(action: Action, ways: tuple[str, str]) -> Action:
    legs = [_redirect(action, {way}, way if way in ("left", "right") else None) for way in ways]
    share = 0.6 if action.kind == "cycle" else 1
    return action.changed(periods=scaled(legs[0].periods + legs[1].periods, share), kind="cycle")


def _redirect(action: Action, ways: set[str], side: str | None) -> Action:
    backs_away = "forward" not in ways and _says(action, "trajectory", "backward")
    lengthwise = "backward" if "backward" in ways or backs_away else "forward"
    turning = ways & {"circle", "curve"}
    if "curve" in ways and not travels(action):  # a jump with a turn
        way = ["stays in place", f"turns {side or 'left'}", "a half turn"]
    elif turning:
        way = [f"moves {lengthwise}", f"turns {side or 'left'}"]
        way.append("a full turn" if "circle" in ways else "a quarter turn")
    elif "in place" in ways:
        way = ["stays in place"]
    elif "diagonal" in ways or (side and ways & {"forward", "backward"}):
        way = [f"moves diagonally {lengthwise} and {side or 'left'}"]
    elif side or "sideways" in ways:
        way = [f"moves sideways to the {side or 'left'}"]
    elif ways == {"forward"} and travels(action):
        return action
    else:
        way = [f"moves {lengthwise}", "in a straight line"]
    was_travelling = travels(action)

    def change(said: list[str]) -> list[str]:
        if not any(_TRAVEL.search(c) if was_travelling else c == "jumps" for c in said):
            return said
        dropped = (
            "stays in place",
            "jumps high",
            "in a straight line",
            *(PACES if "in place" in ways else ()),
        )
        kept = [clause for clause in said if not _TRAVEL.search(clause) and clause not in dropped]
        # Nobody goes backward or sideways as fast as forward, or keeps up that speed on a small
        # circle.
        return way + (_shift_pace(kept, -1) if was_travelling else kept)

    action = _rephrase(action, ("trajectory",), change)
    if "in place" in ways:
        action = _rephrase(action, LEG_PARTS, lambda said: [_ON_THE_SPOT.get(c, c) for c in said])
    if "circle" in ways and action.kind == "cycle" and len(action.periods) == 1:
        action = action.changed(
            periods=scaled(action.periods, _CIRCLE_SECONDS / seconds_of(action.periods))
        )
    return action


def _turn_by(action: Action, degrees: float) -> Action:
    wanted = min(_TURNS, key=lambda turn: abs(_TURNS[turn] - degrees))
    if not _says(action, "trajectory", "turns "):
        return action
    action = _rephrase(
        action, ("trajectory",), lambda said: [wanted if c in _TURNS else c for c in said]
    )
    if jumps(action):
        return action
    seconds = max(1.0 + degrees / 150, seconds_of(action.periods))
    return action.changed(periods=scaled(action.periods, seconds / seconds_of(action.periods)))


def _shift_pace(said: list[str], step: int) -> list[str]:
    def shifted(clause: str) -> str:
        return PACES[min(max(PACES.index(clause) + step, 0), len(PACES) - 1)]

    return [shifted(clause) if clause in PACES else clause for clause in said]


def _change_speed(action: Action, step: int) -> Action:
    if travels(action):
        return _rephrase(action, ("trajectory",), lambda said: _shift_pace(said, step))
    action = _rephrase(action, PART_NAMES, lambda said: _shift_pace(said, step))
    if jumps(action):  # gravity sets the pace
        return action
    factor = 0.72 if step > 0 else 1.6
    action = action.mapped(lambda period: scaled((period,), factor)[0])
    adverb = "quickly" if step > 0 else "slowly"
    action = _rephrase(action, PART_NAMES, lambda said: _add_to_rhythm(said, adverb, PACES))
    return action.changed(beat=action.beat * factor)


def _change_size(action: Action, size: str) -> Action:
    small = size == "slightly"

    def change(said: list[str]) -> list[str]:
        if "steps in a walk cycle" in said or "strides in a run cycle" in said:
            return [*said, "short steps" if small else "long strides"]
        if "jumps" in said:
            return [c for c in said if c != "jumps high"] + ([] if small else ["jumps high"])
        if any(clause.startswith("kicks ") for clause in said):
            high = ["kicks high", *["leg straight out in front"] * ("kicks forward" in said)]
            return [c for c in said if c not in high] + ([] if small else high)
        said = [_BENDS.get(clause, (clause, clause))[not small] for clause in said]
        return _add_to_rhythm(said, size, ("slightly", "moderately", "a long way"))

    return _rephrase(action, PART_NAMES, change)


def _add_to_rhythm(said: list[str], adverb: str, rivals: tuple[str, ...]) -> list[str]:
    return [*(c for c in said if c not in rivals), adverb] if "repeatedly" in said else said


def _repeat(action: Action, count: int) -> Action:
    if _says(action, "trajectory", "moves sideways") and _says(action, LEG_PARTS[0], "walk cycle"):
        count *= 2  # in a side step, the other foot follows
    if action.kind == "cycle" and len(action.periods) == 1:
        action = _rephrase(action, PART_NAMES, lambda said: _counted(said, count))
        periods = scaled(action.periods, max(count * action.beat, 0.8) / seconds_of(action.periods))
        return action.changed(periods=periods, kind="once")
    said = " ".join(text for period in action.periods for text in period.phrases.values())
    if action.kind == "once" and not _EVENT.search(
        said
    ):  # a pose is repeated with its way in and out
        whole = (*action.before, *action.periods, *action.after)
        return action.changed(before=(), periods=whole * count, after=())
    if action.kind != "hold":
        return action.changed(periods=action.periods * count, kind="once")
    # A held pose is repeated by leaving it and taking it again.
    release = action.after or (Period(dict(_release(action)), 1.0),)
    one = (*action.before, *scaled(action.periods, 0.4 / seconds_of(action.periods)), *release)
    return action.changed(before=(), periods=one * count, after=(), kind="once", ends=action.starts)


def _counted(said: list[str], count: int) -> list[str]:
    if any(clause.endswith(" cycle") for clause in said):
        return [*said, f"{count} steps"]
    word = COUNTS[count - 1] if count < len(COUNTS) else f"{count} times"
    return [word if clause in COUNTS else clause for clause in said]


def _release(action: Action) -> list[tuple[str, str]]:
    to_rest = (
        "straightens up, looks ahead again",
        *["arm lowers to the side"] * 2,
        *["straightens to stand"] * 2,
    )
    phrases = dict(zip(PART_NAMES, (*to_rest, "stays in place"), strict=True))
    return [(part, text) for part, text in phrases.items() if part in action.parts]
