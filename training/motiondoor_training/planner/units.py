"""The pieces that the grammar combines: a verb phrase with its plan."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from motiondoor.plan.attribute_groups import GAITS, RHYTHM_ATTRIBUTES, TURN_ATTRIBUTES
from motiondoor.plan.attribute_vocabulary import COUNT_ATTRIBUTES, TURN_DEGREES
from motiondoor.plan.body_parts import LEG_PARTS, BodyPart, Side
from motiondoor.plan.examples import Example
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.posture import TRAJECTORY
from motiondoor.plan.transforms import is_elastic, is_idle, is_travelling
from motiondoor.plan.typed_plan import Periods, TypedPeriod
from motiondoor.planner.quantities import Quantity, find_quantities

# In generated text, the character FIRST_TAG + k stands before the quantity or action with tag k.
FIRST_TAG, TAG_COUNT = 0xE000, 4096
TAG_PATTERN = re.compile(f"[{chr(FIRST_TAG)}-{chr(FIRST_TAG + TAG_COUNT - 1)}]")
ACTION_NAME = "zzaction"  # stands for a studio action's name, which the network never sees
_LIMB_CODES = {"arm": ("L", "R", "A"), "leg": ("l", "r", "G")}


@dataclass(frozen=True)
class TaggedPeriod(TypedPeriod):
    """Consecutive periods with the same `tags` form one block."""

    tags: tuple[int, ...] = ()
    action_modifiers: tuple[str, ...] = ()
    is_placeholder: bool = False  # it stands for a studio action, and is not written


@dataclass(frozen=True)
class Unit:
    text: str  # starts with a verb in its base form
    periods: Sequence[TypedPeriod]
    core: slice | None = None  # the periods that a quantity would apply to
    held_parts: frozenset[BodyPart] = field(default_factory=frozenset)
    state_text: str = ""  # the same pose with no verb, to follow "with"

    def mirror(self) -> "Unit":
        return Unit(
            mirror_text(self.text),
            [period.mirror() for period in self.periods],
            self.core,
            frozenset(part.opposite for part in self.held_parts),
            mirror_text(self.state_text),
        )


@cache
def read_grammar_data(name: str) -> dict[str, Any]:
    path = Path(__file__).with_name("grammar_data") / f"{name}.toml"
    return tomllib.loads(path.read_text("utf-8"))


def tag_periods(periods: Periods, span: slice, tag: int) -> list[TypedPeriod]:
    tagged_periods = list(periods)
    for index in range(len(periods))[span]:
        period = periods[index]
        if not isinstance(period, TaggedPeriod):
            period = TaggedPeriod(**{key.name: getattr(period, key.name) for key in fields(period)})
        tagged_periods[index] = replace(period, tags=(*period.tags, tag))
    return tagged_periods


def find_active_side(periods: Periods, parts: tuple[BodyPart, BodyPart]) -> Side | None:
    """The side of the only limb in `parts` that acts."""
    is_active = [any(not is_idle(period.get_phrase(part)) for period in periods) for part in parts]
    return list(Side)[is_active[1]] if is_active[0] != is_active[1] else None


def infer_core(periods: Periods) -> slice | None:
    """The only gait or rhythm of a plan, or else its final hold."""
    indices = [
        index
        for index, period in enumerate(periods)
        if period.has_any(BodyPart, (GAITS | RHYTHM_ATTRIBUTES) - {"trembles", "swings", "bobs"})
    ]
    if not indices and len(periods) > 1 and is_elastic(periods[-1]):
        indices = [len(periods) - 1]
    is_unique = len(indices) == 1 and not periods[indices[0]].has_any([TRAJECTORY], TURN_ATTRIBUTES)
    return slice(indices[0], indices[0] + 1) if is_unique else None


def tag_stated_quantities(text: str, periods: Periods, rng: Random) -> tuple[str, Periods]:
    """Tag the quantities of a written prompt, where it is plain which period each one measures."""
    quantities, tags = find_quantities(text), {}
    for kind in dict.fromkeys(quantity.kind for quantity in quantities):
        matching_quantities = [quantity for quantity in quantities if quantity.kind == kind]
        indices = [
            index
            for index, period in enumerate(periods)
            if any(_is_quantity_compatible(quantity, period) for quantity in matching_quantities)
        ]
        for quantity, index in (
            zip(matching_quantities, indices, strict=False)
            if len(indices) == len(matching_quantities)
            else ()
        ):
            if _is_quantity_compatible(quantity, periods[index]):
                tags[quantity.start] = rng.randrange(TAG_COUNT)
                periods = tag_periods(periods, slice(index, index + 1), tags[quantity.start])
    for start, tag in sorted(tags.items(), reverse=True):
        text = text[:start] + chr(FIRST_TAG + tag) + text[start:]
    return text, periods


def _is_quantity_compatible(quantity: Quantity, period: TypedPeriod) -> bool:
    if quantity.kind == "count":
        return period.has_any(
            BodyPart, {COUNT_ATTRIBUTES[min(round(quantity.value), len(COUNT_ATTRIBUTES)) - 1]}
        )
    if quantity.kind == "seconds":
        return abs(period.seconds - quantity.value) < 0.15 * quantity.value and is_elastic(period)
    if quantity.kind == "degrees":
        turn_sizes = {
            name for name, size in TURN_DEGREES.items() if 0.55 < quantity.value / size < 1.6
        }
        return period.has_any([TRAJECTORY], turn_sizes)
    return is_travelling(period) and period.has_any(LEG_PARTS, GAITS) and quantity.value > 1


def sample_clause(rng: Random, must_hold: bool = False) -> Unit | None:
    """One instruction for one body part. None if the sampled wording does not suit its limbs."""
    kind = rng.choices(["arm", "leg", "spine", "trajectory"], [5, 3, 2.2, 1.8 * (not must_hold)])[0]
    entries = [
        (entry, name)
        for entry in read_grammar_data("clause_plans")[kind]
        for name in entry["attributes"].split()
        if entry.get("holds") or not must_hold
    ]
    entry, name = rng.choice(entries)
    phrasings = read_grammar_data("clauses")[kind][name]
    verb = rng.choice(phrasings["verbs"])
    has_side, has_plural = "{side}" in verb, "{s}" in verb or "{foot}" in verb
    limbs = entry.get("limbs") or (
        "one" if has_side and (not has_plural or rng.random() < 0.7) else "both"
    )
    is_bilateral = kind in _LIMB_CODES and limbs == "both"
    if is_bilateral and has_side and not has_plural:
        return None
    states = [
        state
        for state in phrasings.get("states", ())
        if ("{side}" in state) == has_side and (not is_bilateral or not has_side or "{s}" in state)
    ]
    # With no side in the text, one limb is the right one.
    left_code, right_code, bilateral_code = _LIMB_CODES.get(kind, ("", "", ""))
    limb_code, opposite_code = (
        (bilateral_code, "")
        if is_bilateral
        else (left_code, right_code)
        if has_side
        else (right_code, left_code)
    )
    plan = (
        entry["plan"] if opposite_code else re.sub(r" Y:[^/]*?(?= [A-Z]:| /|$)", "", entry["plan"])
    )
    plan = plan.replace("X:", f"{limb_code}:").replace("Y:", f"{opposite_code}:").replace("*", name)
    example = Example(Path(), (verb,), tuple(plan.split(" / ")))
    periods = example.parse_periods()
    held_parts = frozenset(periods[-1].parts if entry.get("holds") else ())
    texts = [
        _substitute_side(text, is_bilateral, rng) for text in (verb, rng.choice(states or [""]))
    ]
    unit = Unit(texts[0], periods, example.core, held_parts, texts[1])
    return unit.mirror() if has_side and not is_bilateral and rng.random() < 0.5 else unit


def _substitute_side(template: str, is_bilateral: bool, rng: Random) -> str:
    if is_bilateral:
        template = re.sub(r"(\{poss\}|the|a) \{side\}", rng.choice(["{poss}", "both"]), template)
    values = (
        {"side": "both", "s": "s", "foot": "feet"}
        if is_bilateral
        else {"side": "left", "s": "", "foot": "foot"}
    )
    return template.format(poss="{poss}", other="right", **values)


def create_action_unit(rng: Random) -> Unit:
    """A studio action, perhaps with a side or a speed."""
    templates, tag = read_grammar_data("templates"), rng.randrange(TAG_COUNT)
    text = (
        rng.choice(["", "", "", "do ", "do a ", "do the ", "perform a "])
        + chr(FIRST_TAG + tag)
        + ACTION_NAME
    )
    modifiers = []
    if rng.random() < 0.3:
        modifiers.append(rng.choice(list(Side)).value)
        template = rng.choice([*templates["sided_arm"], *templates["sided_leg"], "{a} {side}"])
        text = template.format(a=text, side=modifiers[0], poss="{poss}")
    if rng.random() < 0.2:
        modifiers.append(rng.choice(["slow", "fast"]))
        text = rng.choice(templates[modifiers[-1]]).format(a=text)
    period = TaggedPeriod(1, tags=(tag,), action_modifiers=tuple(modifiers), is_placeholder=True)
    return Unit(text, [period], slice(0, 1))


def add_final_hold(unit: Unit) -> Unit:
    """A pose that is reached at the very end stays long enough to be seen."""
    last_period = unit.periods[-1]
    if not any(last_period.get_phrase(part).arrives for part in unit.held_parts):
        return unit
    hold_period = TypedPeriod(
        1.6,
        {part: phrase.carry_over() for part, phrase in last_period.parts.items()},
        last_period.styles,
    )
    period_count = len(unit.periods)
    return replace(
        unit, periods=[*unit.periods, hold_period], core=slice(period_count, period_count + 1)
    )
