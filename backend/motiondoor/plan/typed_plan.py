"""Periods as sets of attributes. English is rendered from them, and is never edited."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from motiondoor.plan.attribute_groups import (
    EVENTS,
    GAITS,
    HAND_SHAPES,
    MODIFIER_ATTRIBUTES,
    get_poses,
)
from motiondoor.plan.attribute_vocabulary import (
    ARRIVES_ATTRIBUTE,
    COUNT_ATTRIBUTES,
    STYLE_STRENGTHS,
    get_style_clauses,
    get_style_indices,
    load_vocabulary,
    mirror_to_left_side,
)
from motiondoor.plan.body_parts import BodyPart, Kind
from motiondoor.plan.hand_shapes import HAND_SHAPE_PHRASES
from motiondoor.plan.phrase_text import mirror_text, split_clauses
from motiondoor.plan.schema import Period

# The prefix of a style's wording, by the modifier that is stated with it.
_STYLE_PREFIXES = dict(zip(("slight", "", "significant"), STYLE_STRENGTHS, strict=True))


@dataclass(frozen=True)
class PartPhrase:
    """What one body part does in one period. With no content, the generator decides."""

    attributes: frozenset[str] = frozenset()
    arrives: bool = False  # the part moves into its pose during the period
    count: int | None = None  # repetitions, or steps of a gait
    free_text: tuple[str, ...] = ()  # clauses that only the text encoder can read

    @classmethod
    def from_names(cls, text: str) -> "PartPhrase":
        """From space-separated attribute names. A ">" before any of them sets `arrives`."""
        return cls(frozenset(text.replace(">", "").split()) - {"free"}, ">" in text)

    def has_any(self, names: Iterable[str]) -> bool:
        return not self.attributes.isdisjoint(names)

    def update_attributes(
        self, add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> "PartPhrase":
        return replace(self, attributes=self.attributes.difference(remove).union(add))

    def carry_over(self) -> "PartPhrase":
        """What still holds in the next period: poses, rhythms, gaits and travel."""
        attributes = self.attributes - EVENTS
        return PartPhrase(attributes if attributes - MODIFIER_ATTRIBUTES else frozenset())

    def mirror(self) -> "PartPhrase":
        free_text = tuple(map(mirror_text, self.free_text))
        return replace(self, attributes=mirror_names(self.attributes), free_text=free_text)


FREE = PartPhrase()


@dataclass(frozen=True)
class TypedPeriod:
    seconds: float
    parts: Mapping[BodyPart, PartPhrase] = field(default_factory=dict)  # a missing part is at rest
    styles: frozenset[str] = frozenset()  # style names, and optionally `slight` or `significant`
    meters: float | None = None  # the exact length of the travel
    degrees: float | None = None  # the exact size of the turn
    is_elastic: bool | None = None  # whether it can last any time; by default its attributes decide

    def get_phrase(self, part: BodyPart) -> PartPhrase:
        return self.parts.get(part, FREE)

    def has_any(self, parts: Iterable[BodyPart], names: Iterable[str]) -> bool:
        return any(self.get_phrase(part).has_any(names) for part in parts)

    def update_parts(self, parts: Mapping[BodyPart, PartPhrase]) -> "TypedPeriod":
        return replace(self, parts={**self.parts, **parts})

    def mirror(self) -> "TypedPeriod":
        parts = {part.opposite: phrase.mirror() for part, phrase in self.parts.items()}
        return replace(self, parts=parts, styles=mirror_names(self.styles))


Periods = Sequence[TypedPeriod]


def mirror_names(names: Iterable[str]) -> frozenset[str]:
    return frozenset(
        name.replace("left", "right")
        if "left" in name
        else name.replace("right", "left")
        if name != "upright"
        else name
        for name in names
    )


def sum_seconds(periods: Periods) -> float:
    return sum(period.seconds for period in periods)


@cache
def list_attribute_names(kind: Kind) -> tuple[str, ...]:
    """What a phrase of this kind of part can state, in the order of rendering."""
    names = [
        attribute_name
        for attribute_name in load_vocabulary(kind).index_by_name
        if attribute_name != ARRIVES_ATTRIBUTE and attribute_name not in get_style_indices()
    ]
    names += list(HAND_SHAPE_PHRASES) if kind == "arm" else []
    return tuple(
        sorted(names, key=lambda name: (name in MODIFIER_ATTRIBUTES, name not in get_poses(kind)))
    )


def render_period(period: TypedPeriod) -> Period:
    """The period in the wordings that the model reads exactly."""
    clauses_by_part = {part: render_clauses(part, period.get_phrase(part)) for part in BodyPart}
    prefix = _STYLE_PREFIXES[min(period.styles & _STYLE_PREFIXES.keys(), default="")]
    clauses_by_part[BodyPart.SPINE] += [
        prefix + load_vocabulary("spine").get_canonical_text(name)
        for name in sorted(period.styles - MODIFIER_ATTRIBUTES)
    ]
    for amount, unit in ((period.meters, "m"), (period.degrees, "degrees")):
        clauses_by_part[BodyPart.TRAJECTORY] += [f"{round(amount, 2):g} {unit}"] if amount else []
    phrases = {part.value: ", ".join(texts) for part, texts in clauses_by_part.items() if texts}
    return Period(phrases, period.seconds)


def render_clauses(part: BodyPart, phrase: PartPhrase) -> list[str]:
    attributes, index = (
        load_vocabulary(part.kind).attributes,
        load_vocabulary(part.kind).index_by_name,
    )
    texts, has_onset = [], phrase.arrives
    for name in filter(phrase.attributes.__contains__, list_attribute_names(part.kind)):
        if part.kind == "arm" and name in HAND_SHAPES:
            texts.append(HAND_SHAPE_PHRASES[name])
        elif has_onset and attributes[index[name]].onset_paraphrases:
            texts.append(attributes[index[name]].onset_paraphrases[0])
            has_onset = False
        elif not (phrase.count and name in COUNT_ATTRIBUTES):
            texts.append(attributes[index[name]].paraphrases[0])
    if phrase.count and phrase.has_any(GAITS):
        texts.append(f"{phrase.count} steps")
    elif phrase.count and phrase.count < len(COUNT_ATTRIBUTES):
        texts.append(attributes[index[COUNT_ATTRIBUTES[phrase.count - 1]]].paraphrases[0])
    elif phrase.count:
        texts.append(f"{phrase.count} times")
    return [*(mirror_to_left_side(part, text) for text in texts), *phrase.free_text]


def convert_to_typed_period(period: Period) -> TypedPeriod:
    """Exact wordings become attributes, and every other clause is kept as free text."""
    parts, styles = {}, set()
    for key, text in period.phrases.items():
        part, names, free_text = BodyPart(key), set[str](), []
        for clause in split_clauses(text):
            if matched_names := _get_names_by_clause(part.kind).get(
                mirror_to_left_side(part, clause)
            ):
                names.update(matched_names)
            elif part is BodyPart.SPINE and get_style_clauses().get(clause, ("", 0))[1] == 1:
                styles.add(get_style_clauses()[clause][0])
            else:
                free_text.append(clause)
        parts[part] = PartPhrase(
            frozenset(names - {ARRIVES_ATTRIBUTE}), ARRIVES_ATTRIBUTE in names, None, (*free_text,)
        )
    return TypedPeriod(period.seconds or 1.0, parts, frozenset(styles))


@cache
def _get_names_by_clause(kind: Kind) -> dict[str, list[str]]:
    attributes = load_vocabulary(kind).attributes
    names = {
        text.lower(): [attributes[index].name for index in indices]
        for text, indices in load_vocabulary(kind).attributes_by_canonical_text.items()
        if text not in get_style_clauses()
    }
    return names | (
        {text: [shape] for shape, text in HAND_SHAPE_PHRASES.items()} if kind == "arm" else {}
    )
