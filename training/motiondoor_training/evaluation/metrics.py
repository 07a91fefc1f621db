"""Standard text-to-motion metrics on embeddings, each with a 95% confidence interval."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist, pdist

from motiondoor.arrays import Array, compute_norm

POOL_SIZE = 32
RESAMPLE_COUNT = 200
Interval = dict[str, float]


def compute_confidence_interval(values: Array | Sequence[float], scale: float = 1.0) -> Interval:
    """Return the mean of the independent `values` times `scale`, with its interval."""
    values = np.asarray(values, float) * scale
    standard_error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else 0.0
    return {"mean": round(float(values.mean()), 4), "ci95": round(1.96 * float(standard_error), 4)}


def compute_bootstrap_interval(
    statistic: Callable[[Array], float], row_count: int, rng: np.random.Generator
) -> Interval:
    """Return `statistic` of all `row_count` row indices, with its bootstrap interval."""
    standard_error = np.std(
        [statistic(rng.integers(row_count, size=row_count)) for _ in range(RESAMPLE_COUNT)]
    )
    return {
        "mean": round(statistic(np.arange(row_count)), 4),
        "ci95": round(1.96 * float(standard_error), 4),
    }


def compute_r_precision(
    text_embeddings: Array, motion_embeddings: Array, clip_ids: Array, rng: np.random.Generator
) -> Array:
    """Return (pairs, 3) probabilities that a motion's caption ranks in the top 1, 2 and 3 of 32.

    The embeddings are (pairs, width). The 31 distractors are captions with other `clip_ids`.
    """
    distances = cdist(motion_embeddings, text_embeddings)
    hit_rates = np.zeros((len(text_embeddings), 3))
    for row, true_distance in enumerate(distances.diagonal()):
        closer_mask = distances[row, clip_ids != clip_ids[row]] < true_distance
        distractor_count = min(POOL_SIZE - 1, len(closer_mask))
        ranks = (
            rng.hypergeometric(
                closer_mask.sum(), (~closer_mask).sum(), distractor_count, RESAMPLE_COUNT
            )
            if distractor_count
            else np.zeros(1)
        )
        hit_rates[row] = (ranks[:, None] < np.arange(1, 4)).mean(axis=0)
    return hit_rates


def compute_frechet_distance(first_embeddings: Array, second: Array) -> float:
    """Return the squared Frechet distance between Gaussians fitted to two (rows, width) arrays."""
    first_covariance, second_covariance = (
        np.cov(first_embeddings, rowvar=False),
        np.cov(second, rowvar=False),
    )
    eigenvalues, eigenvectors = np.linalg.eigh(first_covariance)
    covariance_sqrt = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)) @ eigenvectors.T
    cross_trace = np.sqrt(
        np.maximum(np.linalg.eigvalsh(covariance_sqrt @ second_covariance @ covariance_sqrt), 0)
    ).sum()
    return float(
        ((first_embeddings.mean(axis=0) - second.mean(axis=0)) ** 2).sum()
        + np.trace(first_covariance + second_covariance)
        - 2 * cross_trace
    )


def compute_text_motion_metrics(
    text_embeddings: Array,
    motion_embeddings: Array,
    reference_embeddings: Array,
    clip_ids: Array,
    rng: np.random.Generator,
) -> dict[str, Interval]:
    """Return R-precision, FID, matching distance and diversity for (pairs, width) embeddings."""
    hit_rates = compute_r_precision(text_embeddings, motion_embeddings, clip_ids, rng)
    return {
        **{
            f"r_precision_top{rank_index + 1}": compute_confidence_interval(
                hit_rates[:, rank_index]
            )
            for rank_index in range(3)
        },
        "fid": compute_bootstrap_interval(
            lambda rows: compute_frechet_distance(motion_embeddings[rows], reference_embeddings),
            len(motion_embeddings),
            rng,
        ),
        "matching_distance": compute_confidence_interval(
            compute_norm(text_embeddings - motion_embeddings)
        ),
        "diversity": compute_bootstrap_interval(
            lambda rows: float(pdist(motion_embeddings[rows]).mean()), len(motion_embeddings), rng
        ),
    }
