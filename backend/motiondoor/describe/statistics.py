"""Training corpus statistics: intensity and speed thresholds, and attribute frequencies."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from motiondoor.arrays import Array


@cache
def load_statistics() -> dict[str, Any]:
    """Load statistics.json, which `motiondoor-train statistics` writes."""
    return json.loads((files(__package__) / "statistics.json").read_bytes())


def compute_intensity_level(descriptor: str, amplitudes: Array) -> Array:
    """Quantize `amplitudes`: 0 is stationary, 1 slight, 2 moderate and 3 significant."""
    return np.searchsorted(load_statistics()["sizes"][descriptor], np.abs(amplitudes))


def compute_speed_level(descriptor: str, speeds: Array) -> Array:
    """Quantize `speeds`, in the descriptor's unit per second: 0 is very slow and 4 very fast."""
    return np.searchsorted(load_statistics()["speeds"][descriptor], speeds)
