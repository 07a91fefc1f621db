"""Clauses labeled with their attributes: paraphrases, their combinations, and free text."""

import random
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

from motiondoor.plan.attribute_vocabulary import (
    ARRIVES_ATTRIBUTE,
    MODIFIERS,
    PART_KINDS,
    Kind,
    load_vocabulary,
    mirror_to_left_side,
    read_paraphrases,
)

_CONJUNCTIONS = (" and ", " and ", " while ", " with ", " as it ", " ", " then ")
_COMBINATIONS = [
    *[{"modifier"}] * 2,
    *[{"conjunction"}] * 3,
    {"filler"},
    {"modifier", "conjunction"},
    {"modifier", "filler"},
]
_FREE_TEXT_WEIGHT = 2  # free text is closest to an LLM's output


@dataclass(frozen=True)
class LabeledClause:
    kind: Kind
    text: str
    attributes: tuple[int, ...]


def sample_labeled_clauses(combinations_per_paraphrase: float) -> list[LabeledClause]:
    """Return every labeled clause, and random combinations of them from a fixed seed."""
    rng = random.Random(0)
    filler_texts = read_paraphrases("fillers")[0].paraphrases
    clauses = []
    for kind in PART_KINDS:
        onset_index = load_vocabulary(kind).index_by_name[ARRIVES_ATTRIBUTE]
        base_clauses, modifiers = list[LabeledClause](), list[LabeledClause]()
        for index, attribute in enumerate(load_vocabulary(kind).attributes):
            clause_group = modifiers if index < len(MODIFIERS) else base_clauses
            clause_group += [
                LabeledClause(kind, text.lower(), (index,)) for text in attribute.paraphrases
            ]
            clause_group += [
                LabeledClause(kind, text.lower(), (index, onset_index))
                for text in attribute.onset_paraphrases
            ]
        filler_clauses = [LabeledClause(kind, text, ()) for text in filler_texts]
        free_text_clauses = [clause for clause in _read_summary_clauses() if clause.kind == kind]
        clauses += base_clauses + modifiers + filler_clauses + _FREE_TEXT_WEIGHT * free_text_clauses
        for _ in range(round(combinations_per_paraphrase * len(base_clauses))):
            clause = rng.choice(base_clauses)
            operations = rng.choice(_COMBINATIONS)
            if "modifier" in operations:
                clause = _add_modifiers(clause, rng.choice(modifiers), rng)
            if "conjunction" in operations:
                clause = _join_clauses(clause, rng.choice(_CONJUNCTIONS), rng.choice(base_clauses))
            if "filler" in operations:
                clause = _join_clauses(clause, " ", rng.choice(filler_clauses))
            clauses.append(clause)
    return clauses


@cache
def _read_summary_clauses() -> list[LabeledClause]:
    """Parse lines such as "0 left_arm: swings back [back arrives], for balance []"."""
    clauses = []
    for path in sorted((Path(__file__).parent / "labeled_clauses").rglob("*.txt")):
        for part, phrase in re.findall(r"^\d (\w+): (.*)", path.read_text("utf-8"), re.MULTILINE):
            kind = cast(Kind, part.rpartition("_")[2])
            for text, attribute_names in re.findall(r"([^,\[]+) \[([a-z_ ]*)\]", phrase):
                attribute_indices = tuple(
                    load_vocabulary(kind).index_by_name[name] for name in attribute_names.split()
                )
                clauses.append(
                    LabeledClause(
                        kind, mirror_to_left_side(part, text.strip().lower()), attribute_indices
                    )
                )
    return list(dict.fromkeys(clauses))


def _join_clauses(
    first_clause: LabeledClause, conjunction: str, second: LabeledClause
) -> LabeledClause:
    return LabeledClause(
        first_clause.kind,
        first_clause.text + conjunction + second.text,
        first_clause.attributes + second.attributes,
    )


def _add_modifiers(
    clause: LabeledClause, modifier: LabeledClause, rng: random.Random
) -> LabeledClause:
    words = clause.text.split()
    index = rng.choice([0, 1, len(words)]) if modifier.text.endswith("ly") else len(words)
    words.insert(index, modifier.text)
    return LabeledClause(clause.kind, " ".join(words), clause.attributes + modifier.attributes)
