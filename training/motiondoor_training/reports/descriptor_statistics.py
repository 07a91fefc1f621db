"""Corpus statistics for `motiondoor.describe`: descriptor thresholds and attribute frequencies."""

from collections import defaultdict
from typing import Any

import numpy as np

from motiondoor.arrays import Array
from motiondoor.describe.attribute_detection import detect_attributes
from motiondoor.describe.descriptors import DESCRIPTORS
from motiondoor.describe.fine_grained import list_descriptions
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.describe.segments import MonotonicRuns
from motiondoor.describe.statistics import load_statistics
from motiondoor.motion.features import FPS, to_pose
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART, PART_KINDS, load_vocabulary
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.dataset.feature_store import Corpus

# Quantiles are weighted by amplitude, because most monotonic runs are noise.
SIZE_QUANTILES = (0.15, 0.55, 0.85)
SPEED_QUANTILES = (0.15, 0.4, 0.75, 0.93)
_WINDOW_COUNT, _WINDOW_FRAMES, _PERIOD_FRAMES = 1500, 90, 30


def measure_statistics(corpus: Corpus) -> dict[str, Any]:
    """Return the content of `describe/statistics.json`, measured on `corpus`."""
    try:
        return _update_statistics(load_statistics(), corpus)
    finally:
        load_statistics.cache_clear()


def _update_statistics(statistics: dict[str, Any], corpus: Corpus) -> dict[str, Any]:
    """Update the cached `statistics` in place, because the detectors read the new thresholds."""
    features = WindowSampler(corpus, np.random.default_rng(0), augment=False).sample_windows(
        _WINDOW_COUNT, _WINDOW_FRAMES
    )
    pose_batch = PoseBatch.from_pose(*to_pose(features))
    symmetric_batch = pose_batch.append_mirrored()  # so that left and right get the same thresholds
    statistics.update(sizes={}, speeds={})
    for name, descriptor in DESCRIPTORS.items():
        runs = MonotonicRuns(descriptor.compute_signal(symmetric_batch))
        amplitudes = np.abs(runs.amplitude)
        statistics["sizes"][name] = _compute_quantiles(amplitudes, amplitudes, SIZE_QUANTILES)
        moving_mask = amplitudes > statistics["sizes"][name][0]
        statistics["speeds"][name] = _compute_quantiles(
            runs.speed[moving_mask], amplitudes[moving_mask], SPEED_QUANTILES
        )
    counts: dict[str, Array] = defaultdict(lambda: np.zeros((3, 5)))
    for description in list_descriptions(symmetric_batch):
        counts[description.descriptor][description.intensity - 1, description.speed] += 1
    minutes = symmetric_batch.facing.size / FPS / 60
    statistics["descriptions"] = {
        name: (counts[name] / minutes).round(2).tolist() for name in DESCRIPTORS
    }
    period_of_frame = np.tile(np.arange(_WINDOW_FRAMES) // _PERIOD_FRAMES, (2 * _WINDOW_COUNT, 1))
    frequencies = {
        KIND_BY_PART[part]: attribute_table.active_mask.mean(axis=0)
        for part, attribute_table in detect_attributes(symmetric_batch, period_of_frame).items()
    }
    statistics["facts"] = {
        kind: dict(
            zip(
                load_vocabulary(kind).index_by_name,
                frequencies[kind].round(4).tolist(),
                strict=True,
            )
        )
        for kind in PART_KINDS
    }
    return statistics


def _compute_quantiles(values: Array, weights: Array, fractions: tuple[float, ...]) -> list[float]:
    sort_indices = np.argsort(values)
    cumulative_weights = np.cumsum(weights[sort_indices], dtype=float)
    return [
        float(f"{quantile:.3g}")
        for quantile in np.interp(
            fractions, cumulative_weights / cumulative_weights[-1], values[sort_indices]
        )
    ]
