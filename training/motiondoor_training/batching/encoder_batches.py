"""Batches for the tokenizer and the text and motion encoders. This runs in worker processes."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor_training.augmentation.pipeline import augment_windows
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.batching.batch_sampler import AnnotatedBatch, BatchSampler
from motiondoor_training.batching.paraphrase_sampler import ParaphraseBatch, sample_paraphrases
from motiondoor_training.config import AugmentationRates
from motiondoor_training.dataset.styles import STYLE_NAMES

_AUGMENTED_FRAMES, _PLAIN_FRAMES = 32, 64


def sample_tokenizer_batch(
    window_sampler: WindowSampler,
    rates: AugmentationRates,
    window_count: int,
    rng: np.random.Generator,
    _index: int,
) -> Array:
    """Sample (window_count, frames, 140) features."""
    window_sampler.rng = rng
    features = window_sampler.sample_windows(
        window_count, _AUGMENTED_FRAMES if window_sampler.augment else _PLAIN_FRAMES
    )
    if window_sampler.augment:
        augment_windows(features, np.zeros((window_count, len(STYLE_NAMES))), window_sampler, rates)
    return features


def sample_alignment_batch(
    sampler: BatchSampler, window_count: int, rng: np.random.Generator, _index: int
) -> tuple[AnnotatedBatch, ParaphraseBatch]:
    batch, _ = sampler.sample_batch(rng, window_count, captioned_fraction=1)
    return batch, sample_paraphrases(batch, rng)


def sample_captioned_batch(
    sampler: BatchSampler, window_count: int, rng: np.random.Generator, _index: int
) -> tuple[Array, list[str]]:
    return sampler.sample_captioned(rng, window_count)
