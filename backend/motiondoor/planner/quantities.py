"""Finds the counts, durations, distances and angles in a prompt."""

import re
from dataclasses import dataclass
from typing import Literal

from text_to_num import text2num

QuantityKind = Literal["count", "steps", "seconds", "meters", "degrees"]

# Each unit's spellings, its kind, and its size in the kind's base unit.
_UNITS: list[tuple[str, QuantityKind, float]] = [
    (r"times?|x|reps?|repetitions?", "count", 1),
    (r"(?:side[- ]?|foot)?steps?|paces?|strides?", "steps", 1),
    (r"seconds?|secs?|s", "seconds", 1),
    (r"minutes?|mins?", "seconds", 60),
    (r"met(?:er|re)s?|m", "meters", 1),
    (r"centimet(?:er|re)s?|cm", "meters", 0.01),
    (r"kilomet(?:er|re)s?|km", "meters", 1000),
    (r"feet|ft", "meters", 0.3048),
    (r"yards?|yds?", "meters", 0.9144),
    (r"degrees?|degs?|°", "degrees", 1),
]
_COUNT_BY_ADVERB = {"twice": 2, "thrice": 3}
_NUMBER_NAMES = {"a couple of": 2, "a couple": 2, "a pair of": 2, "half a dozen": 6, "a dozen": 12}
_NUMBER_NAMES_WITH_UNIT = {"half a": 0.5, "a half": 0.5, "a": 1, "a single": 1, "one more": 1}
_WORD_PATTERN = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+|°|[^\s-]")
_HALF_SUFFIX_WORDS = ["and", "a", "half"]
_MAX_NUMBER_WORDS, _MAX_STEP_ADJECTIVES = 6, 3


@dataclass(frozen=True)
class Quantity:
    kind: QuantityKind
    value: float  # repetitions, steps, seconds, meters or degrees
    start: int  # character offsets in the prompt
    stop: int


def find_quantities(prompt: str) -> list[Quantity]:
    """In the order of the prompt. A number of 2 or more with no unit is a count."""
    matches = list(_WORD_PATTERN.finditer(prompt))
    words = [match[0].lower() for match in matches]
    quantities: list[Quantity] = []
    index = 0
    while index < len(words):
        if not (parse_result := _parse_quantity(words, index)):
            index += 1
            continue
        kind, value, stop_index = parse_result
        quantity = Quantity(kind, value, matches[index].start(), matches[stop_index - 1].end())
        if quantities and _is_compound_duration(quantities[-1], quantity, prompt):
            previous_quantity = quantities.pop()
            quantity = Quantity(
                kind, previous_quantity.value + value, previous_quantity.start, quantity.stop
            )
        quantities.append(quantity)
        index = stop_index
    return [quantity for quantity in quantities if quantity.value > 0]


def _is_compound_duration(first_quantity: Quantity, second: Quantity, prompt: str) -> bool:
    """As in "1 minute 30 seconds"."""
    is_adjacent = prompt[first_quantity.stop : second.start].strip(" ,").lower() in ("", "and")
    return (
        first_quantity.kind == second.kind == "seconds"
        and first_quantity.value >= 60 > second.value
        and is_adjacent
    )


def _parse_quantity(words: list[str], start: int) -> tuple[QuantityKind, float, int] | None:
    """The kind, the value and the end index of a quantity that begins at `words[start]`."""
    if words[start] in _COUNT_BY_ADVERB:
        return "count", _COUNT_BY_ADVERB[words[start]], start + 1
    for stop in range(min(start + _MAX_NUMBER_WORDS, len(words)), start, -1):
        text = " ".join(words[start:stop])
        value = _NUMBER_NAMES_WITH_UNIT.get(text) or _parse_number(text)
        if value is None:
            continue
        value, stop = _add_half(words, value, stop)
        if unit := _find_unit(words, stop):
            kind, unit_scale, stop = unit
            if text in _NUMBER_NAMES_WITH_UNIT and kind in ("count", "steps"):
                return None  # "a step" and "at a time" are no quantities
            if words[stop - 1] == "feet" and value <= 2:  # a person's own
                return "count", value, stop - 1
            value, stop = _add_half(words, value, stop)
            return kind, value * unit_scale, stop
        if text not in _NUMBER_NAMES_WITH_UNIT and value >= 2 and not text.startswith("0"):
            return "count", value, stop
    return None


def _parse_number(text: str) -> float | None:
    if re.fullmatch(r"\d{1,9}([.,]\d{1,9})?", text):
        return float(text.replace(",", "" if re.search(r",\d{3}$", text) else "."))
    if text in _NUMBER_NAMES:
        return _NUMBER_NAMES[text]
    integer_text, _, fraction_text = text.removeprefix("a ").partition(" point ")
    if "and" in (integer_text.split()[0], integer_text.split()[-1]) or (
        text.startswith("a ") and "hundred" not in text
    ):
        return None
    try:
        digits = "".join(str(text2num(word, "en")) for word in fraction_text.split())
        return float(f"{text2num(integer_text, 'en')}.{digits}")
    except ValueError:
        return None


def _add_half(words: list[str], value: float, index: int) -> tuple[float, int]:
    has_half = words[index : index + len(_HALF_SUFFIX_WORDS)] == _HALF_SUFFIX_WORDS
    return (value + 0.5, index + len(_HALF_SUFFIX_WORDS)) if has_half else (value, index)


def _find_unit(words: list[str], start: int) -> tuple[QuantityKind, float, int] | None:
    """Only steps may follow adjectives, as in "three small steps"."""
    for index, word in enumerate(words[start : start + _MAX_STEP_ADJECTIVES + 1], start):
        for pattern, kind, unit_scale in _UNITS:
            if re.fullmatch(pattern, word) and (
                index == start or (kind == "steps" and word[-1] == "s")
            ):
                return kind, unit_scale, index + 1
        if word.endswith("s") or word in ("and", "then") or not (word.isalpha() or word == ","):
            break
    return None
