"""Keyframe interpolation, envelopes and noise for synthetic motion."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.resample import smooth_signal


class Keyframe(NamedTuple):
    values: Array
    transition_seconds: float  # from the previous keyframe
    hold_seconds: float  # until the next transition; if negative, the transitions overlap


def compute_minimum_jerk_easing(fraction: Array) -> Array:
    """Map `fraction` to the minimum-jerk curve from 0 to 1."""
    clamped_fraction = np.clip(fraction, 0, 1)
    return clamped_fraction**3 * (
        10 - 15 * clamped_fraction + 6 * clamped_fraction * clamped_fraction
    )


def interpolate_keyframes(keyframes: Sequence[Keyframe], times: Array) -> Array:
    """Return (frames, values) at `times` in seconds. The first keyframe is at time 0."""
    values, transition_durations, hold_durations = (
        np.array(column) for column in zip(*keyframes, strict=True)
    )
    start_times = np.cumsum(transition_durations + hold_durations)[:-1] - transition_durations[0]
    return values[0] + compute_minimum_jerk_easing(
        (times[:, None] - start_times) / transition_durations[1:]
    ) @ np.diff(values, axis=0)


def compute_fade_envelope(times: Array, rng: np.random.Generator, is_brief: bool) -> Array:
    """Return (frames,) weights that fade in and out. Either ramp may lie outside `times`."""
    fade_in_seconds, fade_out_seconds = rng.uniform(0.4, 1.0, 2)
    start_time = rng.uniform(-0.3, 0.4) * times[-1] - 0.3
    end_time = (
        start_time
        + fade_in_seconds
        + (rng.uniform(0.1, 0.8) if is_brief else rng.uniform(0.8, 1.5 + times[-1]))
    )
    return compute_minimum_jerk_easing(
        np.minimum(
            (times - start_time) / fade_in_seconds, 1 - (times - end_time) / fade_out_seconds
        )
    )


def sample_smooth_noise(rng: np.random.Generator, frame_count: int) -> Array:
    """Sample (frame_count, 3) low-pass noise with a standard deviation of about 1."""
    return 5 * smooth_signal(rng.normal(size=(frame_count + 48, 3)), 8)[24:-24]
