"""Captions from detected attributes, for takes whose names have no descriptive words."""

from collections import Counter

from motiondoor.describe.summarizer import compute_salience
from motiondoor.plan.attribute_vocabulary import (
    KIND_BY_PART,
    MODIFIERS,
    load_vocabulary,
    mirror_to_left_side,
)
from motiondoor.plan.phrase_text import split_clauses
from motiondoor.plan.schema import Plan

_MAX_CLAUSES = 4
_GAITS = {"steps in a walk cycle": "walks", "strides in a run cycle": "runs"}


def generate_caption(plan: Plan) -> str:
    """Return the rarest and longest-lasting attributes of `plan`, in chronological order."""
    scores = Counter[str]()
    for period in plan.periods:
        for part, phrase in period.phrases.items():
            kind, part_name = (
                KIND_BY_PART[part],
                part.replace("upper_limb", "arm").replace("lower_limb", "leg"),
            )
            for clause in split_clauses(mirror_to_left_side(part, phrase)):
                attribute_index = load_vocabulary(kind).attributes_by_canonical_text.get(
                    clause, [0]
                )[0]
                if attribute_index >= len(MODIFIERS):
                    text = mirror_to_left_side(part, clause)
                    text = f"{part_name.replace('_', ' ')}: {text}" if "limb" in part else text
                    scores[_GAITS.get(clause, text)] += compute_salience(kind)[
                        attribute_index
                    ] ** 2 * (1 + (kind == "trajectory"))
    top_scores = dict(scores.most_common(_MAX_CLAUSES))
    return "; ".join(text for text in scores if text in top_scores) or "stands"
