"""Resolves phrases that refer to others, such as "mirrors the left" and "holds its position"."""

import re
from functools import cache

import numpy as np

from motiondoor.arrays import Array
from motiondoor.inference.phase_signals import CYCLE_FREQUENCIES, EVENT_ATTRIBUTES, GAITS
from motiondoor.plan.attribute_groups import DIRECTION_ATTRIBUTES
from motiondoor.plan.attribute_vocabulary import (
    ARRIVES_ATTRIBUTE,
    MODIFIERS,
    Kind,
    decode_attributes,
    load_vocabulary,
    mirror_to_left_side,
)
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, BodyPart
from motiondoor.plan.phrase_text import split_clauses
from motiondoor.plan.schema import PART_NAMES, Period, get_opposite_part

_OTHER_SIDE_PATTERN = r"(it|the (right|other)( one| arm| hand| leg| foot| knee)?)"
_SAME_AS_OTHER_SIDE_PATTERN = re.compile(
    r"\b(mirror\w*|likewise|symmetric\w*|follows? suit|similarly|do(es|ing) the same"
    r"|(same as|similar to|match\w*|like|in (unison|sync) with) (the )?(right|other)"
    rf"|alongside( it)?$|(beside|next to|close to|joins?|to meet|copies) {_OTHER_SIDE_PATTERN}$)\b"
)
# These refer to the other limb only where the phrase states no pose.
_FOLLOWS_BODY_PATTERN = re.compile(
    rf"\b(follows?|too|also|as well|equally|alongside|together|the other"
    rf"|with {_OTHER_SIDE_PATTERN}$"
    rf"|(beside|next to|joins?|on top of|over|under) {_OTHER_SIDE_PATTERN})\b"
)
_CONTINUATION_PATTERN = re.compile(
    r"\b(remain|maintain|retain|stay|keep|hold|held|continu|sustain|unchanged|same|wait)"
)
_NO_CHANGE_PATTERN = re.compile(
    r"(the )?(left )?(arm |hand |leg |foot |knee )?(is )?"
    r"(unchanged|holds|waits|(stays|remains) (put|there|as it is|in position))"
)
_RHYTHM_ATTRIBUTES = {
    attribute for tempos in CYCLE_FREQUENCIES.values() for attribute in tempos
} - {*GAITS}
_POSE_INDEPENDENT_ATTRIBUTES = {
    "still",
    "stationary",
    "elbow_straight",
    "elbow_bent",
    "palm_up",
    "palm_down",
    "palm_forward",
}
_POSE_INDEPENDENT_ATTRIBUTES |= {
    attribute for attribute in _RHYTHM_ATTRIBUTES if not attribute.startswith(EVENT_ATTRIBUTES)
}
_MOVEMENT_ATTRIBUTES = _RHYTHM_ATTRIBUTES | {*GAITS}
_CONFIDENCE_GAIN = 2  # a false negative degrades more motions than a false positive
_LOW_POSTURE_ATTRIBUTES = {
    "squatting",
    "kneeling",
    "seated",
    "folded_on_floor",
    "flat_on_floor",
    "knee_up_on_floor",
}
# A trajectory phrase with one of these subjects is stationary, unless the legs state locomotion.
_STANCE_SUBJECT_PATTERN = re.compile(r"(the )?(weight|hips|pelvis|upper body|torso|shoulders)\b")
_LOCOMOTION_ATTRIBUTES = (
    "walks",
    "runs",
    "steps",
    "jumps",
    "hops",
    "crawls",
    "high_steps",
    "long_steps",
)
_TRAJECTORY_ATTRIBUTES = (*DIRECTION_ATTRIBUTES, "turns_left", "turns_right")


def resolve_references(period: Period, part: str) -> str:
    """Return the phrase of `part` for the left side, with references to the other limb expanded."""
    clauses = split_clauses(mirror_to_left_side(part, period.phrases[part]))
    opposite_part = get_opposite_part(part)
    if (
        opposite_part != part
        and opposite_part in period.phrases
        and any(map(_SAME_AS_OTHER_SIDE_PATTERN.search, clauses))
    ):
        opposite_clauses = split_clauses(
            mirror_to_left_side(opposite_part, period.phrases[opposite_part])
        )
        clauses = [
            clause
            for clause in (*opposite_clauses, *clauses)
            if not _SAME_AS_OTHER_SIDE_PATTERN.search(clause)
        ] or clauses
    return ", ".join(clauses)


def add_implied_attributes(
    kind: Kind, text: str, embedding: Array, previous_embedding: Array
) -> Array:
    """Return the attribute-aligned (width,) `embedding` plus the attributes implied by context.

    `previous_embedding` is the same part's in the previous period. A continuation such as "keeps
    going" repeats it, and a phrase that neither states nor leaves a pose inherits its pose.
    """
    embedding = np.minimum(_CONFIDENCE_GAIN * embedding, 1)
    vocabulary, stated_attributes = (
        load_vocabulary(kind),
        decode_attributes(kind, embedding) - {*MODIFIERS},
    )
    inherited_embedding = np.zeros_like(embedding)
    if _NO_CHANGE_PATTERN.fullmatch(text) and previous_embedding.any():
        embedding, stated_attributes = 0 * embedding, set()
    if not stated_attributes and _CONTINUATION_PATTERN.search(text):
        inherited_embedding[:] = previous_embedding
    elif (
        stated_attributes <= {"standing", "still"}
        and _CONTINUATION_PATTERN.search(text)
        and _is_low_posture(kind, previous_embedding)
    ):
        embedding, inherited_embedding[:] = (
            0 * embedding,
            previous_embedding,
        )  # "stays planted" keeps a low posture
    elif stated_attributes <= _POSE_INDEPENDENT_ATTRIBUTES and "briefly" not in decode_attributes(
        kind, previous_embedding
    ):
        inherited_embedding[_get_pose_indices(kind)] = previous_embedding[_get_pose_indices(kind)]
    inherited_embedding[
        [vocabulary.index_by_name[ARRIVES_ATTRIBUTE], vocabulary.index_by_name["briefly"]]
    ] = 0
    combined_embedding = np.minimum(embedding + inherited_embedding, 1)  # an attribute is at most 1
    if (
        "still" in stated_attributes and stated_attributes & _MOVEMENT_ATTRIBUTES
    ):  # "still outstretched, it sweeps round"
        combined_embedding[vocabulary.index_by_name["still"]] = 0
    return combined_embedding


def resolve_conflicts(period: Period, phrases: Array) -> None:
    """Reconcile one period's attribute-aligned (6, embedding) `phrases`, in place."""
    embeddings = dict(zip(PART_NAMES, phrases, strict=True))
    for part in (*ARM_PARTS, *LEG_PARTS):
        text, kind = mirror_to_left_side(part, period.phrases.get(part, "")), part.kind
        if _FOLLOWS_BODY_PATTERN.search(text) and not _has_pose_attribute(kind, embeddings[part]):
            embeddings[part][:] = np.maximum(embeddings[part], embeddings[part.opposite])
    leg_attributes = decode_attributes("leg", embeddings[BodyPart.LEFT_LEG])
    leg_attributes |= decode_attributes("leg", embeddings[BodyPart.RIGHT_LEG])
    if _STANCE_SUBJECT_PATTERN.match(period.phrases.get("trajectory", "").lower()) and not any(
        attribute.startswith(_LOCOMOTION_ATTRIBUTES) for attribute in leg_attributes
    ):
        index_by_name = load_vocabulary("trajectory").index_by_name
        embeddings["trajectory"][
            [index_by_name[attribute] for attribute in _TRAJECTORY_ATTRIBUTES]
        ] = 0


def _has_pose_attribute(kind: Kind, phrase_embedding: Array) -> bool:
    return bool((phrase_embedding[_get_pose_indices(kind)] > 0.5).any())


def _is_low_posture(kind: Kind, phrase_embedding: Array) -> bool:
    return kind == "leg" and bool(
        decode_attributes(kind, phrase_embedding) & _LOW_POSTURE_ATTRIBUTES
    )


@cache
def _get_pose_indices(kind: Kind) -> list[int]:
    return [
        index
        for index, attribute in enumerate(load_vocabulary(kind).attributes)
        if attribute.onset_paraphrases
    ]
