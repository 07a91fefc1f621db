"""Windows with everything that conditions a generator, as arrays. This runs in worker processes."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array
from motiondoor.inference.control_signals import (
    CONTROL_WIDTHS,
    compute_control_values,
    encode_period_timing,
    pack_controls,
)
from motiondoor.inference.phase_signals import encode_phases
from motiondoor.motion.features import FRAMES_PER_TOKEN
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART
from motiondoor.plan.schema import PART_NAMES
from motiondoor_training.batching.batch_sampler import MAX_PERIODS, BatchSampler
from motiondoor_training.batching.paraphrase_sampler import ParaphraseBatch, sample_paraphrases
from motiondoor_training.batching.phase_labels import measure_phases

MAX_ATTRIBUTES = 96  # of any body part
ACTIVE_STATE, ONSET_STATE = 1, 3  # the values of a true attribute
# Windows have a few fixed lengths, so that each has one buffer and one CUDA graph.
_TOKEN_COUNT_WEIGHTS = {5: 3, 8: 8, 12: 13, 16: 16, 21: 16, 27: 15, 34: 12, 42: 9, 50: 8}
_MIN_LENGTH_PROBABILITY = 0.01


@dataclass(frozen=True)
class GeneratorBatch:
    columns: dict[str, Array]  # each starts with (count,)
    captions: list[str]
    paraphrases: (
        ParaphraseBatch | None
    )  # the plans as text, for a text encoder that is not anchored


class GeneratorBatchSource:
    """The first batches have each of the window lengths in turn."""

    def __init__(
        self, sampler: BatchSampler, window_count: int, captioned_fraction: float, as_text: bool
    ) -> None:
        self._sampler, self._window_count = sampler, window_count
        self._captioned_fraction, self._as_text = captioned_fraction, as_text
        frame_counts = np.diff(sampler.window_sampler.corpus.recording_offsets)
        weights = {
            token_count: weight
            * frame_counts[frame_counts >= 0.8 * FRAMES_PER_TOKEN * token_count].sum()
            for token_count, weight in _TOKEN_COUNT_WEIGHTS.items()
        }
        threshold = _MIN_LENGTH_PROBABILITY * sum(weights.values())
        weights = {count: weight for count, weight in weights.items() if weight > threshold}
        self.token_probabilities = {
            count: float(weight / sum(weights.values())) for count, weight in weights.items()
        }

    def sample_token_count(self, rng: np.random.Generator) -> int:
        probabilities = self.token_probabilities
        return int(rng.choice(list(probabilities), p=list(probabilities.values())))

    def __call__(self, rng: np.random.Generator, index: int) -> GeneratorBatch:
        token_counts = list(self.token_probabilities)
        token_count = (
            token_counts[index] if index < len(token_counts) else self.sample_token_count(rng)
        )
        batch, poses = self._sampler.sample_batch(
            rng, self._window_count, self._captioned_fraction, token_count
        )
        period_of_token = batch.period_of_token
        window_count = len(period_of_token)
        phases, phase_attributes = measure_phases(
            poses, batch.attributes, np.repeat(period_of_token, FRAMES_PER_TOKEN, axis=1)
        )
        period_count = min(MAX_PERIODS, token_count)
        is_used = np.arange(period_count) <= period_of_token[:, -1:]
        attributes = np.zeros(
            (window_count, period_count, len(PART_NAMES), MAX_ATTRIBUTES), np.uint8
        )
        for part_index, part in enumerate(KIND_BY_PART):
            part_attributes = batch.attributes[part]
            attribute_states = part_attributes.active_mask * np.where(
                part_attributes.onset_mask, ONSET_STATE, ACTIVE_STATE
            )
            attributes[is_used, part_index, : attribute_states.shape[1]] = attribute_states
        phase_sources = np.full((window_count, period_count, len(PART_NAMES)), -1, np.int8)
        phase_sources[is_used] = phase_attributes
        control_masks = dict.fromkeys(CONTROL_WIDTHS, np.ones(period_of_token.shape, bool))
        controls = pack_controls(
            compute_control_values(batch.features, poses), control_masks, period_of_token.shape
        )
        columns = {
            "features": batch.features,
            "controls": controls.astype(np.float16),
            "period": period_of_token.astype(np.int8),
            "timing": encode_period_timing(period_of_token).astype(np.float16),
            "phases": encode_phases(phases).astype(np.float16),
            "attributes": attributes,
            "phase_sources": phase_sources,
            "styles": batch.styles,
            "flags": batch.augmentation_flags,
        }
        paraphrases = sample_paraphrases(batch, rng) if self._as_text else None
        return GeneratorBatch(columns, batch.captions, paraphrases)
