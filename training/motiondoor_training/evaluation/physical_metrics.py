"""Physical plausibility metrics and reconstruction errors."""

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array, compute_derivative, compute_norm
from motiondoor.inference.masked_decoding import quantize_latents
from motiondoor.inference.model import Model
from motiondoor.motion.contacts import (
    SOLE_HEIGHTS,
    SOLE_JOINTS,
    compute_floor_clearance,
    compute_foot_slide,
)
from motiondoor.motion.features import FRAMES_PER_TOKEN
from motiondoor.motion.motion import Motion
from motiondoor_training.evaluation.metrics import Interval, compute_confidence_interval
from motiondoor_training.evaluation.nearest_neighbor import compute_in_place_positions

CONTACT_HEIGHT = 0.025


def compute_foot_skating(motion: Motion) -> float:
    """Return the mean ground speed in m/s of the slowest sole below CONTACT_HEIGHT."""
    sole_positions = motion.positions[:, SOLE_JOINTS]
    speed = compute_norm(compute_derivative(sole_positions, motion.fps)[..., GROUND_AXES])
    min_speeds = np.where(
        sole_positions[..., 1] - SOLE_HEIGHTS < CONTACT_HEIGHT, speed, np.inf
    ).min(axis=1)
    return (
        float(min_speeds[np.isfinite(min_speeds)].mean()) if np.isfinite(min_speeds).any() else 0.0
    )


def compute_floor_penetration(motion: Motion) -> float:
    """Return the maximum depth in meters of the body's surface under the floor."""
    return float(max(0, -compute_floor_clearance(motion.positions).min()))


def compute_jerk(motion: Motion) -> float:
    """Return the mean jerk over joints and frames, in m/s³."""
    return float(compute_norm(np.diff(motion.positions, 3, axis=0)).mean() * motion.fps**3)


def compute_physical_metrics(motions: list[Motion]) -> dict[str, Interval]:
    """Return each metric's mean over `motions`, in the unit that its key names."""
    return {
        "foot_slide_cm_s": compute_confidence_interval(
            [compute_foot_slide(motion) for motion in motions], 100
        ),
        "skating_cm_s": compute_confidence_interval(
            [compute_foot_skating(motion) for motion in motions], 100
        ),
        "penetration_cm": compute_confidence_interval(
            [compute_floor_penetration(motion) for motion in motions], 100
        ),
        "jerk_m_s3": compute_confidence_interval([compute_jerk(motion) for motion in motions]),
    }


def compute_reconstruction_errors(model: Model, features: Array) -> dict[str, Array]:
    """Return the tokenizer's (frames * 22,) errors in meters, for each quantization level.

    `features` is (frames, 140).
    """
    features = features[None, : len(features) - len(features) % FRAMES_PER_TOKEN]
    real_positions, latents = compute_in_place_positions(features), model.encode_features(features)
    layers = quantize_latents(latents, model.codebooks)
    latents_by_level = {
        "unquantised": latents,
        "all_layers": np.sum(layers, axis=0),
        "base_layer": layers[0],
    }
    return {
        name: compute_norm(
            compute_in_place_positions(model.decode_latents(level_latents)) - real_positions
        ).ravel()
        for name, level_latents in latents_by_level.items()
    }
