"""Samples random paraphrases of a batch's attributes."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array
from motiondoor.describe.summarizer import compute_salience
from motiondoor.inference.control_signals import TextKind
from motiondoor.plan.attribute_vocabulary import (
    KIND_BY_PART,
    MODIFIERS,
    load_vocabulary,
    mirror_to_left_side,
)
from motiondoor.plan.phrase_text import split_clauses
from motiondoor.plan.schema import PART_NAMES
from motiondoor_training.batching.batch_sampler import AnnotatedBatch

Text = tuple[TextKind, str]
PART_DROPOUT, PHRASE_DROPOUT = 0.1, 0.07  # of a part in all periods, and in one period
_ONSET_PROBABILITY = 0.75  # prompts often name a pose without the transition into it


@dataclass(frozen=True)
class ParaphraseBatch:
    texts: list[Text]  # clauses; a right limb's are mirrored
    indices: Array  # (clauses, 3): each one's window, period and part
    stated_attributes: dict[str, Array]  # by part, (periods of the batch, attributes)


def sample_paraphrases(batch: AnnotatedBatch, rng: np.random.Generator) -> ParaphraseBatch:
    """Sample clauses for a random subset of each period's active attributes."""
    period_counts = batch.period_of_token[:, -1] + 1
    window_indices = np.repeat(np.arange(len(period_counts)), period_counts)
    period_indices = np.concatenate([np.arange(count) for count in period_counts])
    is_detected = ~np.isin(window_indices, list(batch.stored_plans))
    verbosity = rng.uniform(0.65, 1.35, len(period_counts))[window_indices, None]
    texts: list[Text] = []
    indices, stated_attributes = [], {}
    for part_index, (part, kind) in enumerate(KIND_BY_PART.items()):
        attributes, detected_attributes = load_vocabulary(kind).attributes, batch.attributes[part]
        probabilities = 0.12 + 0.17 * compute_salience(kind)
        probabilities[: len(MODIFIERS)] = 0.75 if kind == "trajectory" else 0.5
        probabilities[load_vocabulary(kind).index_by_name["briefly"]] = 2
        is_stated = detected_attributes.active_mask & (
            rng.random(detected_attributes.active_mask.shape) < probabilities * verbosity
        )
        has_phrase = (rng.random(len(period_counts)) > PART_DROPOUT)[window_indices] & (
            rng.random(len(window_indices)) > PHRASE_DROPOUT
        )
        is_stated &= (has_phrase & is_detected & is_stated[:, len(MODIFIERS) :].any(axis=1))[
            :, None
        ]
        stated_attributes[part] = np.where(
            is_detected[:, None], is_stated, detected_attributes.active_mask
        )
        rows, columns = np.nonzero(is_stated)
        onset_flags = detected_attributes.onset_mask[rows, columns] & (
            rng.random(len(rows)) < _ONSET_PROBABILITY
        )
        for column, is_onset, random_value in zip(
            columns, onset_flags, rng.random(len(rows)), strict=True
        ):
            paraphrases = (
                attributes[column].onset_paraphrases if is_onset else attributes[column].paraphrases
            )
            texts.append((kind, paraphrases[int(random_value * len(paraphrases))].lower()))
        indices.append(
            np.column_stack(
                [window_indices[rows], period_indices[rows], np.full(len(rows), part_index)]
            )
        )
    for window_index, periods in batch.stored_plans.items():
        for period_index, period in enumerate(periods):
            for part, phrase in period.phrases.items():
                clauses = split_clauses(mirror_to_left_side(part, phrase))
                texts += [(KIND_BY_PART[part], clause) for clause in clauses]
                indices.append(
                    np.tile([window_index, period_index, PART_NAMES.index(part)], (len(clauses), 1))
                )
    return ParaphraseBatch(texts, np.concatenate(indices), stated_attributes)
