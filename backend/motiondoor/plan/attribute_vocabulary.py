"""The measurable attributes of each kind of body part, and their paraphrases.

A right limb is described as the left limb of the mirrored motion, so limb attributes are defined
for the left side only. `attribute_order.toml` fixes each attribute's embedding index.
"""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import get_args

from motiondoor.arrays import Array
from motiondoor.plan.body_parts import BodyPart, Kind
from motiondoor.plan.phrase_text import mirror_text

PART_KINDS: tuple[Kind, ...] = get_args(Kind)
KIND_BY_PART: dict[str, Kind] = {part.value: part.kind for part in BodyPart}

ARRIVES_ATTRIBUTE, BRIEFLY_ATTRIBUTE = "arrives", "briefly"
INTENSITIES = ("slight", "moderate", "significant")
SPEED_ATTRIBUTES = ("very_slow", "slow", "steady", "fast", "very_fast")
COUNT_ATTRIBUTES = ("once", "twice", "three_times", "four_times", "repeatedly")
TURN_DEGREES = {"small_turn": 45, "quarter_turn": 90, "half_turn": 180, "full_turn": 360}
MODIFIERS = (
    ARRIVES_ATTRIBUTE,
    *INTENSITIES,
    *SPEED_ATTRIBUTES,
    *COUNT_ATTRIBUTES,
    BRIEFLY_ATTRIBUTE,
)

STYLE_STRENGTHS = {"slightly ": 0.55, "": 1.0, "very ": 1.35}  # by prefix of a style's clause

_PARAPHRASE_FILES = {"arm": ("arm_poses", "arm_moves"), "spine": ("spine", "styles")}


@dataclass(frozen=True)
class AttributeDefinition:
    name: str
    paraphrases: tuple[str, ...]
    onset_paraphrases: tuple[str, ...] = ()  # for a pose: texts for moving into it

    def mirror_sides(self) -> "AttributeDefinition":
        """Return the definition for the right side."""
        paraphrases, onset_paraphrases = (
            tuple(map(mirror_text, texts)) for texts in (self.paraphrases, self.onset_paraphrases)
        )
        return AttributeDefinition(
            self.name.replace("left", "right"), paraphrases, onset_paraphrases
        )


@dataclass(frozen=True)
class Vocabulary:
    attributes: tuple[AttributeDefinition, ...]  # the modifiers first

    @cached_property
    def index_by_name(self) -> dict[str, int]:
        return {attribute.name: index for index, attribute in enumerate(self.attributes)}

    @cached_property
    def attributes_by_canonical_text(self) -> dict[str, list[int]]:
        """The attribute indices of each first paraphrase, which bypasses the text encoder."""
        onset_indices = {
            attribute.onset_paraphrases[0]: [index, self.index_by_name[ARRIVES_ATTRIBUTE]]
            for index, attribute in enumerate(self.attributes)
            if attribute.onset_paraphrases
        }
        return onset_indices | {
            attribute.paraphrases[0]: [index]
            for index, attribute in enumerate(self.attributes)
            if attribute.paraphrases
        }

    def get_canonical_text(self, name: str) -> str:
        """Return the first paraphrase of the attribute `name`."""
        return self.attributes[self.index_by_name[name]].paraphrases[0]


@cache
def load_vocabulary(kind: Kind) -> Vocabulary:
    """Return the attributes of `kind`, in embedding order."""
    attributes = {ARRIVES_ATTRIBUTE: AttributeDefinition(ARRIVES_ATTRIBUTE, ())}
    for file_stem in ("modifiers", *_PARAPHRASE_FILES.get(kind, (kind,))):
        attributes |= _read_sided_attributes(file_stem)
    ordered_names = tomllib.loads((files(__package__) / "attribute_order.toml").read_text("utf-8"))[
        kind
    ]
    if mismatched_names := attributes.keys() ^ ordered_names:
        raise ValueError(
            f"attribute_order.toml and the {kind} paraphrases differ in {mismatched_names}"
        )
    return Vocabulary(tuple(attributes[name] for name in ordered_names))


@cache
def get_style_indices() -> dict[str, int]:
    """Return each style's index in the spine's embedding. Styles apply to the whole body."""
    return {
        name: load_vocabulary("spine").index_by_name[name]
        for name in _read_sided_attributes("styles")
    }


@cache
def get_style_clauses() -> dict[str, tuple[str, float]]:
    """Return the style name and strength that each canonical clause states."""
    return {
        prefix + load_vocabulary("spine").get_canonical_text(name): (name, strength)
        for name in get_style_indices()
        for prefix, strength in STYLE_STRENGTHS.items()
    }


def _read_sided_attributes(file_stem: str) -> dict[str, AttributeDefinition]:
    attributes = read_paraphrases(file_stem)
    mirrored_attributes = (
        attribute.mirror_sides() for attribute in attributes if "left" in attribute.name
    )
    return {attribute.name: attribute for attribute in (*attributes, *mirrored_attributes)}


@cache
def read_paraphrases(file_stem: str) -> tuple[AttributeDefinition, ...]:
    """Read the attribute definitions in `paraphrases/{file_stem}.toml`."""
    tables = tomllib.loads(
        (files(__package__) / "paraphrases" / f"{file_stem}.toml").read_text("utf-8")
    )
    return tuple(
        AttributeDefinition(name, tuple(table["say"]), tuple(table.get("reach", ())))
        for name, table in tables.items()
    )


def decode_attributes(kind: Kind, embedding: Array) -> set[str]:
    """Return the names of the attributes above 0.5 in an attribute-aligned `embedding`."""
    attributes = load_vocabulary(kind).attributes
    return {
        attributes[index].name
        for index in (embedding[: len(attributes)] > 0.5).nonzero()[0].tolist()
    }


def mirror_to_left_side(part: str, text: str) -> str:
    """Mirror `text` if `part` is a right limb. The operation is its own inverse."""
    return mirror_text(text) if part.startswith("right") else text
