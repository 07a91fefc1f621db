"""Adds a quantity, a side, a direction, a speed or a style to a unit, in its text and its plan."""

import re
from dataclasses import replace
from random import Random

from motiondoor.plan.attribute_groups import (
    DIRECTION_ATTRIBUTES,
    EVENTS,
    GAITS,
    MODIFIER_ATTRIBUTES,
    RHYTHM_ATTRIBUTES,
    TURN_ATTRIBUTES,
)
from motiondoor.plan.attribute_vocabulary import COUNT_ATTRIBUTES, TURN_DEGREES
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, BodyPart, Side
from motiondoor.plan.compact_format import parse_compact
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.posture import TRAJECTORY
from motiondoor.plan.transforms import change_speed, is_travelling
from motiondoor.plan.typed_plan import Periods, TypedPeriod
from motiondoor.planner.quantities import find_quantities
from motiondoor_training.planner.english import spell_number
from motiondoor_training.planner.units import (
    ACTION_NAME,
    FIRST_TAG,
    TAG_COUNT,
    Unit,
    add_final_hold,
    find_active_side,
    read_grammar_data,
    tag_periods,
)

GAIT_STYLES = ("limp_left", "drag_left", "staggering", "skipping", "waddling", "shuffling")
_DIRECTION_PATTERN = re.compile(
    r"\b(left|right|forwards?|back\w*|side\w*|a(head|way|round|cross)|circle|place|spot|straight|diagonal\w*|reverse|up|down|to)\b"
)
_SPEED_PATTERN = re.compile(r"\b(slow\w*|quick\w*|fast|rapid\w*|brisk\w*|speed|pace)\b")
_NUMBER_RANGES = {
    "count": (2, 12),
    "steps": (2, 30),
    "seconds": (2, 45),
    "hold_seconds": (2, 15),
    "meters": (1, 20),
}
_CIRCLE_SECONDS = 7.0


def add_quantity(unit: Unit, rng: Random) -> Unit:
    """Unchanged if the unit has no core, or states a quantity already."""
    unit = add_final_hold(unit)
    if not unit.core or find_quantities(unit.text):
        return unit
    core_periods = unit.periods[unit.core]
    if any(period.has_any([TRAJECTORY], TURN_ATTRIBUTES) for period in core_periods):
        kinds = ["count"] if _DIRECTION_PATTERN.sub("", unit.text) == unit.text else ["degrees"] * 4
    elif len(core_periods) == 1 and core_periods[0].has_any(LEG_PARTS, GAITS):
        kinds = ["steps", "seconds", *["meters", "steps"] * is_travelling(core_periods[0])]
    elif ACTION_NAME in unit.text or any(
        p.has_any(BodyPart, RHYTHM_ATTRIBUTES) for p in core_periods
    ):
        kinds = ["count", "count", "seconds"]
    elif len(core_periods) > 1 or core_periods[0].has_any(BodyPart, EVENTS - MODIFIER_ATTRIBUTES):
        kinds = ["count"] * 6 + ["seconds"]
    else:
        kinds = ["hold_seconds"]
    kind, tag = rng.choice(kinds), rng.randrange(TAG_COUNT)
    templates = read_grammar_data("templates")
    candidate_templates = templates["twice" if kind == "count" and rng.random() < 0.25 else kind]
    if (
        kind == "count"
        and len(unit.text.split()) <= 2
        and unit.text[-1] != "s"
        and rng.random() < 0.4
    ):
        candidate_templates = (
            templates["counted_noun"] if ACTION_NAME not in unit.text else candidate_templates
        )
    template = rng.choice(candidate_templates).replace("{n}", format_number(kind, rng))
    text = insert_tag(template, tag).replace("{a}", unit.text)
    periods = tag_periods(unit.periods, unit.core, tag)
    periods[unit.core] = [_remove_counts(period) for period in periods[unit.core]]
    return replace(unit, text=text, periods=periods, core=None, state_text="")


def format_number(kind: str, rng: Random) -> str:
    if kind == "degrees":
        number = rng.choice([30, 45, 45, 60, 90, 90, 120, 135, 180, 180, 270, 360, 540, 720])
    else:
        min_value, max_value = _NUMBER_RANGES[kind]
        number = round(min_value * (max_value / min_value) ** rng.random() ** 1.3)
    if kind in ("meters", "seconds") and rng.random() < 0.15:
        return rng.choice([f"{number}.5", f"{number},5", f"{spell_number(number)} and a half"])
    return str(number) if rng.random() < 0.5 else spell_number(number)


def insert_tag(text: str, tag: int) -> str:
    """Before the first quantity of `text`."""
    start = next((quantity.start for quantity in find_quantities(text)), 0)
    return text[:start] + chr(FIRST_TAG + tag) + text[start:]


def create_counted_unit(rng: Random) -> Unit:
    """Steps or a turn, with the number before the direction."""
    templates, tag = read_grammar_data("templates"), rng.randrange(TAG_COUNT)
    if rng.random() < 0.6:
        direction = rng.choice(["forward", "backward", "left", "right"])
        direction_text = rng.choice(templates["directions"][direction])
        text = rng.choice(templates["counted_steps"]).format(
            n=format_number("count", rng), way=direction_text
        )
        plan_line = f"3 G:walks T:{direction}"
    else:
        side = rng.choice(list(Side))
        word = rng.choice([side, side, {"left": "counterclockwise", "right": "clockwise"}[side]])
        text = rng.choice(templates["counted_turn"]).format(
            n=format_number("degrees", rng), side=word
        )
        plan_line = f"1.4 G:steps_in_place T:turns_{side} quarter_turn"
    return Unit(insert_tag(text, tag), tag_periods(parse_compact([plan_line]), slice(None), tag))


def add_side(unit: Unit, rng: Random) -> Unit:
    if mirror_text(unit.text) != unit.text or any(map(is_travelling, unit.periods)):
        return unit
    for template_key, parts in (("sided_leg", LEG_PARTS), ("sided_arm", ARM_PARTS)):
        if side := find_active_side(unit.periods, parts):
            template = rng.choice(read_grammar_data("templates")[template_key])
            text = template.format(a=unit.text, side=side, poss="{poss}")
            unit = replace(unit, text=text, state_text="")
            return unit.mirror() if rng.random() < 0.6 else unit
    return unit


def add_direction(unit: Unit, rng: Random) -> Unit:
    """For a plan that only goes forward, or one that only turns."""
    templates = read_grammar_data("templates")
    trajectory_attributes = {
        name for period in unit.periods for name in period.get_phrase(TRAJECTORY).attributes
    }
    if (
        len(unit.periods) == 1
        and "quarter_turn" in trajectory_attributes
        and trajectory_attributes.isdisjoint(DIRECTION_ATTRIBUTES)
    ):
        turn_size, words = rng.choice(list(templates["turns"].items()))
        periods = _replace_trajectory(unit.periods, "quarter_turn", {turn_size})
        periods = [replace(periods[0], seconds=1 + TURN_DEGREES[turn_size] / 150)]
        return Unit(f"{unit.text} {rng.choice(words)}", periods)
    if trajectory_attributes & (DIRECTION_ATTRIBUTES | TURN_ATTRIBUTES) != {
        "forward"
    } or _DIRECTION_PATTERN.search(unit.text):
        return unit
    is_route = len(unit.periods) == 1 and rng.random() < 0.4
    template_key, words = rng.choice(
        list(templates["routes" if is_route else "directions"].items())
    )
    periods = _replace_trajectory(unit.periods, "forward", set(template_key.split()))
    if "full_turn" in template_key:
        periods = [replace(periods[0], seconds=_CIRCLE_SECONDS)]
    elif template_key == "stationary":
        leg_phrases = {
            part: periods[0].parts[part]
            for part in LEG_PARTS
            if periods[0].has_any([part], {"walks"})
        }
        leg_phrases = {
            part: leg_phrase.update_attributes({"steps_in_place"}, {"walks"})
            for part, leg_phrase in leg_phrases.items()
        }
        periods = [periods[0].update_parts(leg_phrases)]
    text = f"{unit.text} {rng.choice(words)}"
    return replace(unit, text=text, periods=periods, core=None if is_route else unit.core)


def add_speed(unit: Unit, rng: Random) -> Unit:
    if _SPEED_PATTERN.search(unit.text) or ACTION_NAME in unit.text:
        return unit
    speed = rng.choice(["slow", "fast"])
    text = rng.choice(read_grammar_data("templates")[speed]).format(a=unit.text)
    return replace(
        unit, text=text, periods=change_speed(unit.periods, speed == "fast"), state_text=""
    )


def sample_style(periods: Periods, rng: Random) -> tuple[list[TypedPeriod], str, str]:
    """The periods in a style, with a subject and an adverb that state it. One of them is empty."""
    if any(period.styles for period in periods):
        return list(periods), "", ""
    styles = read_grammar_data("styles")
    has_gait = any(period.has_any(LEG_PARTS, {"walks", "runs"}) for period in periods)
    name = rng.choice([name for name in styles if has_gait or name not in GAIT_STYLES])
    template_key, side = rng.choice(["subjects", "adverbs"]), rng.choice(list(Side))
    text = rng.choice(styles[name][template_key]).format(
        side=side, other=side.opposite, poss="{poss}"
    )
    styled_periods = [replace(p, styles=frozenset({name.replace("left", side)})) for p in periods]
    return (styled_periods, text, "") if template_key == "subjects" else (styled_periods, "", text)


def _replace_trajectory(periods: Periods, name: str, replacements: set[str]) -> list[TypedPeriod]:
    return [
        period.update_parts(
            {TRAJECTORY: period.parts[TRAJECTORY].update_attributes(replacements, {name})}
        )
        if period.has_any([TRAJECTORY], {name})
        else period
        for period in periods
    ]


def _remove_counts(period: TypedPeriod) -> TypedPeriod:
    return period.update_parts(
        {
            part: phrase.update_attributes(
                {"repeatedly"} if phrase.has_any(RHYTHM_ATTRIBUTES) else (), COUNT_ATTRIBUTES
            )
            for part, phrase in period.parts.items()
            if phrase.has_any(COUNT_ATTRIBUTES[:-1])
        }
    )
