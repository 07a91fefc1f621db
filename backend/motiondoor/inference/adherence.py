"""Scores for how closely motions follow their plan. The model must be attribute-aligned."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.describe.attribute_detection import detect_attributes
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.describe.summarizer import compute_salience
from motiondoor.inference.sampler import Conditioning
from motiondoor.motion.features import FRAMES_PER_TOKEN, to_pose
from motiondoor.plan.attribute_vocabulary import (
    ARRIVES_ATTRIBUTE,
    KIND_BY_PART,
    MODIFIERS,
    get_style_indices,
    load_vocabulary,
)

_MODIFIER_WEIGHT = 2.0
_MISTIMED_SCORE = 0.6  # for an attribute that is detected one period early or late


def compute_adherence(features: Array, conditioning: Conditioning) -> Array:
    """Return (samples,) scores from 0 to 1 for (samples, frames, 140) `features`."""
    _, weights, scores = compute_attribute_scores(features, conditioning)
    return scores @ weights / weights.sum() if weights.any() else np.zeros(len(features))


def compute_attribute_scores(
    features: Array, conditioning: Conditioning
) -> tuple[list[str], Array, Array]:
    """Return the stated attributes' names, weights and (samples, attributes) scores from 0 to 1.

    An attribute has one entry for each period that states it. Rare attributes have larger weights.
    """
    sample_count = len(features)
    period_of_frame = np.tile(
        np.repeat(conditioning.period_of_token, FRAMES_PER_TOKEN), (sample_count, 1)
    )
    attribute_tables = detect_attributes(PoseBatch.from_pose(*to_pose(features)), period_of_frame)
    attribute_names, part_weights, part_scores = [], [], []
    for part_index, (part, kind) in enumerate(KIND_BY_PART.items()):
        attributes, weights = load_vocabulary(kind).attributes, compute_salience(kind) ** 2 / 4
        weights[: len(MODIFIERS)] = _MODIFIER_WEIGHT
        if kind == "spine":
            weights[list(get_style_indices().values())] = 0  # styles have no detector
        stated_mask = (
            conditioning.phrases[
                np.unique(conditioning.period_of_token), part_index, : len(attributes)
            ]
            > 0.5
        )
        active_mask = (
            attribute_tables[part].active_mask.reshape(sample_count, *stated_mask.shape).copy()
        )
        active_mask[..., load_vocabulary(kind).index_by_name[ARRIVES_ATTRIBUTE]] = (
            attribute_tables[part].onset_mask.any(axis=1).reshape(sample_count, -1)
        )
        padded_mask = np.pad(active_mask, ((0, 0), (1, 1), (0, 0)))
        part_scores.append(
            np.maximum(active_mask, _MISTIMED_SCORE * (padded_mask[:, :-2] | padded_mask[:, 2:]))[
                :, stated_mask
            ]
        )
        attribute_indices = np.nonzero(stated_mask)[1]
        attribute_names += [f"{part} {attributes[index].name}" for index in attribute_indices]
        part_weights.append(weights[attribute_indices])
    return attribute_names, np.concatenate(part_weights), np.concatenate(part_scores, axis=1)
