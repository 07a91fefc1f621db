"""Samples unlimited prompts with exact plans: written examples, varied and combined."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from random import Random

from motiondoor.plan.attribute_groups import GAITS
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, Side
from motiondoor.plan.compact_format import parse_compact
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.posture import find_end_posture, find_start_posture
from motiondoor.plan.transforms import (
    concatenate_plans,
    is_elastic,
    is_travelling,
    is_upper_body_only,
    overlay_plans,
)
from motiondoor.plan.typed_plan import Periods
from motiondoor.planner.prompt_tokens import normalize_prompt
from motiondoor.planner.quantities import find_quantities
from motiondoor.planner.symbols import MAX_MARKERS, Block
from motiondoor_training.planner import modifiers
from motiondoor_training.planner.corpus import TrainingExample
from motiondoor_training.planner.english import VerbForm, add_typo, inflect_phrase, starts_with_verb
from motiondoor_training.planner.units import (
    ACTION_NAME,
    FIRST_TAG,
    TAG_COUNT,
    TAG_PATTERN,
    TaggedPeriod,
    Unit,
    add_final_hold,
    create_action_unit,
    find_active_side,
    infer_core,
    read_grammar_data,
    sample_clause,
    tag_periods,
    tag_stated_quantities,
)

_MAX_UNIT_PERIODS, _MAX_UNIT_WORDS = 4, 9
_FREQUENT_LIBRARY_UNITS = 14  # the first library examples are walk, run, jump, sit down and so on
_SHORT_GAIT_SECONDS = 2.4  # of a gait that is one of several steps
_TYPO_PROBABILITY = 0.05


@dataclass(frozen=True)
class Sample:
    text: str
    marker_spans: list[tuple[int, int]]
    blocks: list[Block]  # none for a prompt to refuse
    example_index: int = -1  # of the written example, if the plan is one unchanged


@dataclass(frozen=True)
class _Draft:
    text: str  # with tags
    periods: Periods
    example_index: int = -1


class Grammar:
    def __init__(self, examples: Sequence[TrainingExample]) -> None:
        self._examples = examples
        self._example_indices = [
            index
            for index, example in enumerate(examples)
            for _ in range(round(len(example.prompts) ** 0.8))
        ]
        self._library_units: list[list[Unit]] = []
        self._written_units: list[list[Unit]] = []
        for example in examples:
            texts = [
                text
                for text in example.prompts
                if starts_with_verb(text)
                and len(text.split()) <= _MAX_UNIT_WORDS
                and not find_quantities(text)
            ]
            if texts and (example.core or len(example.periods) <= _MAX_UNIT_PERIODS):
                core_span = example.core or infer_core(example.periods)
                units = [Unit(text, example.periods, core_span) for text in texts]
                (self._library_units if example.core else self._written_units).append(units)
        all_units = self._library_units + self._written_units
        self._gestures = [units for units in all_units if is_upper_body_only(units[0].periods)]
        self._bases = [units for units in self._library_units if _is_overlay_base(units[0].periods)]
        self._gaits = [
            unit_group
            for unit_group in self._bases
            if len(unit_group[0].periods) == 1 and is_travelling(unit_group[0].periods[0])
        ]

    def sample(self, rng: Random) -> Sample:
        productions: dict[Callable[[Random], _Draft], float] = {
            self._sample_written: 0.5,
            self._sample_composed: 0.44,
            self._sample_joined_sentences: 0.04,
            self._sample_refusal: 0.02,
        }
        while True:
            draft = rng.choices(list(productions), list(productions.values()))[0](rng)
            if sample := resolve_tags(draft.text, draft.periods):
                return replace(sample, example_index=draft.example_index)

    def _sample_written(self, rng: Random) -> _Draft:
        index = rng.choice(self._example_indices)
        example = self._examples[index]
        text, periods = rng.choice(example.prompts), example.periods
        if mirror_text(text) != text and rng.random() < 0.5:
            text, periods = mirror_text(text), tuple(period.mirror() for period in periods)
        text, tagged_periods = tag_stated_quantities(normalize_prompt(text), periods, rng)
        if starts_with_verb(text) and rng.random() < 0.5:
            text = _add_subject(text, "", rng)
        elif len(text.split()) <= 3 and rng.random() < 0.1:
            text += rng.choice([" 01", " 02", " v 2", " loop", " anim", " take 03"])
        return _Draft(_add_distractors(text, rng, 0.2), tagged_periods, index)

    def _sample_joined_sentences(self, rng: Random) -> _Draft:
        drafts = [self._sample_written(rng) for _ in range(2)]
        if any(len(draft.periods) > _MAX_UNIT_PERIODS for draft in drafts):
            return drafts[0]
        text = (
            drafts[0].text.rstrip(".")
            + rng.choice([". Then ", ", then ", ". Next, "])
            + drafts[1].text
        )
        return _Draft(text, concatenate_plans(drafts[0].periods, drafts[1].periods))

    def _sample_refusal(self, rng: Random) -> _Draft:
        phrases = read_grammar_data("phrases")
        texts = rng.choice(
            [phrases["nonsense"]] * 3
            + [phrases["scenery"], read_grammar_data("refusals")["foreign"]]
        )
        return _Draft(rng.choice(texts), ())

    def _sample_composed(self, rng: Random) -> _Draft:
        templates = read_grammar_data("templates")
        form: VerbForm = rng.choices(["VB", "VBZ", "VBD", "VBG"], [5, 4.2, 0.5, 0.3])[0]  # type: ignore[assignment]
        clause_probability = rng.choice([0.15, 0.15, 0.9])
        unit_count = rng.choices([1, 2, 3, 4], [4.5, 3.6, 1.6, 0.4])[0]
        units = [self._sample_step(rng, form, clause_probability) for _ in range(unit_count)]
        if unit_count > 1:
            units = [_shorten_gait(unit) for unit in units]
        unit = units[0]
        for next_unit in units[1:]:
            template_key = (
                "reversed_sequence" if unit_count == 2 and rng.random() < 0.12 else "sequence"
            )
            unit = _join_units(
                unit,
                next_unit,
                _fill_template(rng.choice(templates[template_key]), unit, next_unit, form),
            )
        leading_text, random_value = "", rng.random()
        if random_value < 0.08:
            template_key = "negation" if random_value < 0.04 else "leading_negation"
            text = _fill_template(
                rng.choice(templates[template_key]), unit, self._sample_unit(rng, 0.1), form
            )
            leading_text, unit = (
                ("", replace(unit, text=text)) if template_key == "negation" else (text, unit)
            )
        elif random_value < 0.12 and unit_count < 3:
            other_unit, is_earlier = self._sample_unit(rng, clause_probability), random_value < 0.1
            leading_text = _fill_template(
                rng.choice(templates["leading_sequence" if is_earlier else "leading_later"]),
                unit,
                other_unit,
                form,
            )
            unit = _join_units(
                *((other_unit, unit) if is_earlier else (unit, other_unit)), unit.text
            )
        elif random_value < 0.14 and unit_count == 2 and not TAG_PATTERN.search(unit.text):
            unit = _repeat_unit(unit, rng)
        periods, subject, text = add_final_hold(unit).periods, "", unit.text
        if rng.random() < 0.13 and ACTION_NAME not in text:
            periods, subject, adverb = modifiers.sample_style(periods, rng)
            leading_text, text = (
                (f"{adverb}, {leading_text}", text)
                if adverb and unit_count > 1
                else (leading_text, f"{text} {adverb}")
            )
        text = _add_subject(text, subject, rng, form)
        return _Draft(_add_distractors(leading_text + text, rng, 0.25), periods)

    def _sample_step(self, rng: Random, form: VerbForm, clause_probability: float) -> Unit:
        """A unit, or two that happen at once."""
        templates, random_value = read_grammar_data("templates"), rng.random()
        if random_value < 0.16:
            base_unit = _choose_unit(self._bases, rng, is_library=True)
            base_unit = modifiers.add_direction(base_unit, rng) if rng.random() < 0.2 else base_unit
            return self._overlay_gesture(base_unit, rng, form, clause_probability)
        if random_value < 0.16 + 0.3 * clause_probability:
            first_unit, second_unit = (_sample_valid_clause(rng, must_hold=True) for _ in range(2))
            if (
                first_unit.held_parts.isdisjoint(second_unit.held_parts)
                and find_end_posture(first_unit.periods) == "standing"
            ):
                text = _fill_template(
                    rng.choice(templates["simultaneous"]), first_unit, second_unit, form
                )
                text = (
                    f"{first_unit.text} with {second_unit.state_text}"
                    if second_unit.state_text and rng.random() < 0.3
                    else text
                )
                longer_period = max(
                    first_unit.periods[0], second_unit.periods[0], key=lambda period: period.seconds
                )
                period = longer_period.update_parts(
                    {**first_unit.periods[0].parts, **second_unit.periods[0].parts}
                )
                return Unit(text, [period], None, first_unit.held_parts | second_unit.held_parts)
        if random_value > 0.99:
            gait_unit = _choose_unit(self._gaits, rng, is_library=True)
            text = _fill_template(rng.choice(templates["stopping"]), gait_unit, gait_unit, form)
            stop_periods = parse_compact(["1 G:standing T:stops", "1 T:stationary"])
            return Unit(
                text, concatenate_plans([replace(gait_unit.periods[0], seconds=1.6)], stop_periods)
            )
        unit = self._sample_unit(rng, clause_probability)
        return _add_continuation(unit, rng) if rng.random() < 0.12 else unit

    def _overlay_gesture(
        self, base: Unit, rng: Random, form: VerbForm, clause_probability: float
    ) -> Unit:
        template = rng.choice(read_grammar_data("templates")["overlay"])
        if rng.random() < 0.06:
            action_unit = create_action_unit(rng)
            placeholder_period = action_unit.periods[0]
            assert isinstance(placeholder_period, TaggedPeriod)
            periods = tag_periods(base.periods, slice(None), placeholder_period.tags[0])
            periods = [
                replace(period, action_modifiers=placeholder_period.action_modifiers)
                for period in periods
                if isinstance(period, TaggedPeriod)  # tag_periods converted them all
            ]
            return Unit(_fill_template(template, base, action_unit, form), periods)
        gesture_unit = add_final_hold(_sample_valid_clause(rng))
        if rng.random() > max(clause_probability, 0.4) or not is_upper_body_only(
            gesture_unit.periods
        ):
            gesture_unit = _choose_unit(self._gestures, rng)
            gesture_unit = (
                modifiers.add_side(gesture_unit, rng) if rng.random() < 0.2 else gesture_unit
            )
        text = _fill_template(template, base, gesture_unit, form)
        text = (
            f"{base.text} with {gesture_unit.state_text}"
            if gesture_unit.state_text and rng.random() < 0.6
            else text
        )
        return Unit(
            text, overlay_plans(base.periods, gesture_unit.periods), None, gesture_unit.held_parts
        )

    def _sample_unit(self, rng: Random, clause_probability: float) -> Unit:
        random_value = rng.random()
        if random_value < 0.05:
            return modifiers.create_counted_unit(rng)
        if random_value < 0.08:
            unit = create_action_unit(rng)
        elif rng.random() < clause_probability:
            unit = _sample_valid_clause(rng)
        else:
            is_library = rng.random() < 0.45
            unit = _choose_unit(
                self._library_units if is_library else self._written_units, rng, is_library
            )
        for apply_modifier, probability in (
            (modifiers.add_side, 0.15),
            (modifiers.add_direction, 0.3),
            (modifiers.add_speed, 0.07),
            (modifiers.add_quantity, 0.2),
        ):
            unit = apply_modifier(unit, rng) if rng.random() < probability else unit
        return unit


def resolve_tags(tagged_text: str, periods: Periods) -> Sample | None:
    """Find the markers as the planner does. None if a tagged quantity is not among them."""
    tagged_text = normalize_prompt(tagged_text)
    matches = enumerate(TAG_PATTERN.finditer(tagged_text))
    offsets = {ord(match[0]) - FIRST_TAG: match.start() - index for index, match in matches}
    text = TAG_PATTERN.sub("", tagged_text)
    spans = [(quantity.start, quantity.start) for quantity in find_quantities(text)]
    spans = sorted(spans + [match.span() for match in re.finditer(ACTION_NAME, text)])
    starts, blocks = [start for start, _ in spans], []
    for tags, group in groupby(periods, key=lambda period: getattr(period, "tags", ())):
        if len(spans) > MAX_MARKERS or any(offsets.get(tag) not in starts for tag in tags):
            return None
        group_periods = list(group)
        blocks.append(
            Block(
                [
                    period
                    for period in group_periods
                    if not getattr(period, "is_placeholder", False)
                ],
                [starts.index(offsets[tag]) for tag in tags],
                list(getattr(group_periods[0], "action_modifiers", ())),
            )
        )
    return Sample(text, spans, blocks)


def _is_overlay_base(periods: Periods) -> bool:
    longest_period = max(periods, key=lambda period: period.seconds)
    is_body_only = not any(part in period.parts for period in periods for part in ARM_PARTS)
    is_sustained = (
        longest_period.has_any(LEG_PARTS, GAITS) or find_end_posture(periods) != "standing"
    )
    return is_elastic(longest_period) and is_body_only and is_sustained and len(periods) <= 3


def _choose_unit(groups: list[list[Unit]], rng: Random, is_library: bool = False) -> Unit:
    is_frequent = is_library and rng.random() < 0.45
    units = rng.choice(
        groups[: min(_FREQUENT_LIBRARY_UNITS, 2 + len(groups) // 10)] if is_frequent else groups
    )
    unit = units[0] if rng.random() < 0.4 else rng.choice(units)
    return unit.mirror() if mirror_text(unit.text) != unit.text and rng.random() < 0.5 else unit


def _sample_valid_clause(rng: Random, must_hold: bool = False) -> Unit:
    while not (unit := sample_clause(rng, must_hold)):
        pass
    return unit


def _shorten_gait(unit: Unit) -> Unit:
    if len(unit.periods) > 1 or not (
        unit.periods[0].has_any(LEG_PARTS, GAITS) and is_elastic(unit.periods[0])
    ):
        return unit
    if unit.periods[0].has_any(unit.periods[0].parts, {"curved"}):
        return unit
    return replace(unit, periods=[replace(unit.periods[0], seconds=_SHORT_GAIT_SECONDS)])


def _join_units(first_unit: Unit, second: Unit, text: str) -> Unit:
    periods = concatenate_plans(first_unit.periods, second.periods, first_unit.held_parts)
    used_parts = {part for period in second.periods for part in period.parts}
    used_parts |= set(LEG_PARTS) if any(map(is_travelling, second.periods)) else set()
    return Unit(text, periods, None, first_unit.held_parts - used_parts | second.held_parts)


def _repeat_unit(unit: Unit, rng: Random) -> Unit:
    if find_end_posture(unit.periods, find_start_posture(unit.periods)) != find_start_posture(
        unit.periods
    ):
        return unit
    template, tag = (
        rng.choice(read_grammar_data("templates")["repetition"]),
        rng.randrange(TAG_COUNT),
    )
    text = modifiers.insert_tag(template.format(n=modifiers.format_number("count", rng)), tag)
    return Unit(unit.text + text, tag_periods(unit.periods, slice(None), tag))


def _add_continuation(unit: Unit, rng: Random) -> Unit:
    """The same movement on the other side, or a raised limb lowered again."""
    templates = read_grammar_data("templates")
    for parts, template_key, rest_pose_template in (
        (LEG_PARTS, "lowering_leg", "G:>standing"),
        (ARM_PARTS, "lowering_arm", "{}:>hanging"),
    ):
        side = find_active_side(unit.periods, parts)
        if not side or TAG_PATTERN.search(unit.text) or any(map(is_travelling, unit.periods)):
            continue
        if not unit.held_parts:
            suffix = rng.choice(templates["other_side"]).format(other=side.opposite)
            return _join_units(unit, unit.mirror(), unit.text + suffix)
        lowering_periods = parse_compact(
            [f"0.8 {rest_pose_template.format('LR'[side is Side.RIGHT])}"]
        )
        periods = concatenate_plans(add_final_hold(unit).periods, lowering_periods)
        if rng.random() < 0.6:
            return Unit(unit.text + rng.choice(templates[template_key]), periods)
        suffix = rng.choice(templates["other_side"]).format(other=side.opposite)
        return _join_units(Unit("", periods), unit.mirror(), unit.text + suffix)
    return unit


def _fill_template(template: str, first_unit: Unit, second: Unit, form: VerbForm) -> str:
    """The leading verb stays in its base form, for `_add_subject` to inflect."""
    template_values = {}
    for name, unit in (("a", first_unit), ("b", second)):
        is_leading = template.startswith(f"{{{name}}}")
        template_values[name] = inflect_phrase(unit.text, "VB" if is_leading else form)
        template_values |= {
            f"{name}_ing": inflect_phrase(unit.text, "VBG"),
            f"{name}_base": unit.text,
        }
    return template.format(**template_values)


def _add_subject(text: str, subject: str, rng: Random, form: VerbForm | None = None) -> str:
    phrases = read_grammar_data("phrases")
    form = form or rng.choices(["VB", "VBZ", "VBD", "VBG"], [1, 6, 1, 2])[0]  # type: ignore[assignment]
    if form == "VB" and not subject:
        prefix = rng.choice(phrases["prefixes"]) + " " if rng.random() < 0.12 else ""
        return (prefix + text).replace("{poss}", rng.choice(["your", "your", "the"]))
    subject = subject or rng.choice(
        [rng.choice(phrases["subjects"]), rng.choice(["a person", "he", "she", "the man"])]
    )
    subject = (
        rng.choice(["", subject, f"{subject} is"])
        if form == "VBG" and subject in phrases["subjects"]
        else subject
    )
    text = f"{subject}{':' if form == 'VB' else ''} {inflect_phrase(text, form or 'VB')}"
    possessive = rng.choice(["his", "her", "their"])
    return re.sub(r"\{poss\}|\byour\b", possessive, text)


def _add_distractors(text: str, rng: Random, probability: float) -> str:
    """Scenery, purposes, locations and typos, none of which change the motion."""
    phrases, text = read_grammar_data("phrases"), text.replace("{poss}", "their").strip()
    if rng.random() < probability:
        scene_phrase = rng.choice(phrases["scenery"])
        text = rng.choice(
            [
                f"{scene_phrase}. {text}",
                f"{scene_phrase} and {text}",
                f"{rng.choice(['as', 'when', 'while'])} {scene_phrase}, {text}",
                f"{text.rstrip('.')} {rng.choice(['as', 'while', 'because'])} {scene_phrase}",
                f"{text.rstrip('.')}. {scene_phrase}.",
                f"{rng.choice(phrases['headings'])}. {scene_phrase}. {text}",
                *[f"{text.rstrip('.')} {rng.choice(phrases['purposes'])}"] * 3,
                f"{text.rstrip('.')} {rng.choice(phrases['locations'])}",
            ]
        )
    if rng.random() < _TYPO_PROBABILITY and not TAG_PATTERN.search(text):
        text = add_typo(text, rng)
    return text + "." * (rng.random() < 0.15 and text[-1:].isalpha())
