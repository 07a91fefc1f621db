"""The array type, and generic vector and signal functions."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

X, Y, Z = np.eye(3)
GROUND_AXES = [0, 2]


def compute_norm(vectors: Array) -> Array:
    """Return the (...) Euclidean norms of (..., n) `vectors`."""
    return np.sqrt(compute_dot_product(vectors, vectors))


def compute_dot_product(a: Array, second_vectors: Array) -> Array:
    """Return the (...) dot products of (..., n) vectors."""
    return np.einsum("...i,...i->...", a, second_vectors)


def normalize_vectors(vectors: Array) -> Array:
    """Scale (..., n) `vectors` to unit length. A zero vector stays zero."""
    return vectors / np.maximum(compute_norm(vectors), 1e-9)[..., None]


def smoothstep(values: Array, zero_edge: float, one_edge: float) -> Array:
    """Map `values` to 0 at `zero_edge` and 1 at `one_edge`, with a clamped cubic between them."""
    fraction = np.clip((values - zero_edge) / (one_edge - zero_edge), 0, 1)
    return fraction * fraction * (3 - 2 * fraction)


def find_true_spans(mask: Array) -> list[tuple[int, int]]:
    """Return the half-open (start, stop) range of each run of True in a (frames,) `mask`."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], mask.astype(np.int8), [0]])))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def compute_derivative(values: Array, fps: float) -> Array:
    """Return the (frames, ...) forward difference per second. The last frame is repeated."""
    if len(values) < 2:
        return np.zeros_like(values)
    differences = np.diff(values, axis=0) * fps
    return np.concatenate([differences, differences[-1:]])
