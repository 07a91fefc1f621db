"""The compact text of a plan: a line for each period, with only the parts that change.

    0.7 R:>raised_bent
    2 R:raised_bent waves repeatedly

`docs/planner.md` defines the format.
"""

import re
from collections.abc import Iterable, Iterator

from motiondoor.plan.attribute_groups import get_poses
from motiondoor.plan.attribute_vocabulary import get_style_indices
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, BodyPart
from motiondoor.plan.typed_plan import (
    FREE,
    PartPhrase,
    Periods,
    TypedPeriod,
    list_attribute_names,
)

STYLE_CODE = "M"
PARTS_BY_CODE: dict[str, tuple[BodyPart, ...]] = {
    "S": (BodyPart.SPINE,),
    "A": ARM_PARTS,
    "L": ARM_PARTS[:1],
    "R": ARM_PARTS[1:],
    "G": LEG_PARTS,
    "l": LEG_PARTS[:1],
    "r": LEG_PARTS[1:],
    "T": (BodyPart.TRAJECTORY,),
}
MIN_PERIOD_SECONDS, MAX_PERIOD_SECONDS = 0.1, 60.0
_FIELD_START_PATTERN = re.compile(rf"\s+([{''.join(PARTS_BY_CODE)}{STYLE_CODE}]):")

Field = tuple[str, PartPhrase]  # a part code and what it states


def list_code_attributes(code: str) -> tuple[str, ...]:
    """The names that may follow `code`, in canonical order."""
    if code == STYLE_CODE:
        return (*get_style_indices(), "slight", "significant")
    return list_attribute_names(PARTS_BY_CODE[code][0].kind)


def apply_fields(
    previous_period: TypedPeriod | None, seconds: float, fields: Iterable[Field]
) -> TypedPeriod:
    """The period that follows `previous_period` with these changes."""
    parts = (
        {
            part: previous_phrase.carry_over()
            for part, previous_phrase in previous_period.parts.items()
        }
        if previous_period
        else {}
    )
    styles = previous_period.styles if previous_period else frozenset()
    for code, phrase in fields:
        if code == STYLE_CODE:
            styles = phrase.attributes
        for part in PARTS_BY_CODE.get(code, ()):
            has_onset = phrase.arrives and phrase.has_any(get_poses(part.kind))
            parts[part] = PartPhrase(phrase.attributes, has_onset)
    return TypedPeriod(seconds, parts, styles)


def find_changed_fields(
    previous_period: TypedPeriod | None, period: TypedPeriod
) -> Iterator[Field]:
    """The inverse of `apply_fields`."""
    inherited_period = apply_fields(previous_period, period.seconds, ())
    if period.styles != inherited_period.styles:
        yield STYLE_CODE, PartPhrase(period.styles)
    changed_parts = {
        part for part in BodyPart if period.parts.get(part) != inherited_period.parts.get(part)
    }
    for code, parts in PARTS_BY_CODE.items():
        if (
            changed_parts.issuperset(parts)
            and len({period.get_phrase(part) for part in parts}) == 1
        ):
            changed_parts.difference_update(parts)
            yield code, period.get_phrase(parts[0])


def parse_compact(lines: Iterable[str]) -> list[TypedPeriod]:
    """Raises ValueError with the first invalid line's problem."""
    periods: list[TypedPeriod] = []
    for line in lines:
        seconds_text, *field_tokens = _FIELD_START_PATTERN.split(line.strip())
        seconds = float(seconds_text)
        if not MIN_PERIOD_SECONDS <= seconds <= MAX_PERIOD_SECONDS:
            raise ValueError(
                f"seconds must be between {MIN_PERIOD_SECONDS} and {MAX_PERIOD_SECONDS:g}, "
                f"got {seconds_text}"
            )
        fields = list(
            zip(field_tokens[::2], map(PartPhrase.from_names, field_tokens[1::2]), strict=True)
        )
        for code, phrase in fields:
            if unknown_attributes := phrase.attributes.difference(list_code_attributes(code)):
                raise ValueError(f"unknown attribute {min(unknown_attributes)!r} for part {code}")
        periods.append(apply_fields(periods[-1] if periods else None, seconds, fields))
    return periods


def format_compact(periods: Periods) -> str:
    lines = []
    for previous_period, period in zip([None, *periods], periods, strict=False):
        fields = [
            f"{code}:{'>' * phrase.arrives}{' '.join(sort_attributes(code, phrase))}"
            if phrase != FREE
            else f"{code}:free"
            for code, phrase in find_changed_fields(previous_period, period)
        ]
        lines.append(" ".join([f"{round(period.seconds, 2):g}", *fields]))
    return "\n".join(lines)


def sort_attributes(code: str, phrase: PartPhrase) -> list[str]:
    return [name for name in list_code_attributes(code) if name in phrase.attributes]
