"""Segmentation of per-frame signals, and reductions over the segments."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.features import FPS
from motiondoor.motion.resample import smooth_signal

SMOOTHING_FRAMES = 1.0  # the standard deviation; unfiltered noise splits runs


@dataclass(frozen=True)
class Segments:
    """Consecutive frame ranges in a batch. `clip_index`, `start` and `stop` are (segments,).

    The reductions take a (clips, frames) signal and return (segments,) values.
    """

    clip_index: Array
    start: Array
    stop: Array
    shape: tuple[int, ...]  # (clips, frames)

    @classmethod
    def from_equal_values(cls, values: Array) -> "Segments":
        """Split (clips, frames) `values` wherever the value changes."""
        is_start = np.ones(values.shape, bool)
        is_start[:, 1:] = values[:, 1:] != values[:, :-1]
        clip_index, start_frames = np.nonzero(is_start)
        return cls(
            clip_index,
            start_frames,
            start_frames + np.diff(np.flatnonzero(is_start), append=is_start.size),
            values.shape,
        )

    @property
    def frame_counts(self) -> Array:
        return self.stop - self.start

    @property
    def seconds(self) -> Array:
        return self.frame_counts / FPS

    def get_first_values(self, signal: Array) -> Array:
        """Return the value of `signal` on each segment's first frame."""
        return signal[self.clip_index, self.start]

    def get_next_values(self, signal: Array) -> Array:
        """Return the value on the frame after each segment, clamped to the clip's last frame."""
        return signal[self.clip_index, np.minimum(self.stop, self.shape[1] - 1)]

    def compute_change(self, signal: Array) -> Array:
        """Return the change of `signal` from each segment's first frame to the frame after it."""
        return self.get_next_values(signal) - self.get_first_values(signal)

    def compute_sum(self, signal: Array) -> Array:
        """Return the sum of `signal` over each segment."""
        return np.add.reduceat(signal.ravel(), self._get_flat_indices(), dtype=float)

    def compute_mean(self, signal: Array) -> Array:
        """Return the mean of `signal` over each segment."""
        return self.compute_sum(signal) / self.frame_counts

    def compute_max(self, signal: Array) -> Array:
        """Return the maximum of `signal` over each segment."""
        return np.maximum.reduceat(signal.ravel(), self._get_flat_indices())

    def broadcast_to_frames(self, values: Array) -> Array:
        """Repeat (segments, ...) `values` to (clips, frames, ...)."""
        return np.repeat(values, self.frame_counts, axis=0).reshape(*self.shape, *values.shape[1:])

    def build_midpoint_mask(self, segment_mask: Array) -> Array:
        """Return a (clips, frames) mask of the midpoints of the segments in `segment_mask`."""
        midpoint_mask = np.zeros(self.shape, bool)
        midpoint_mask[
            self.clip_index[segment_mask], ((self.start + self.stop) // 2)[segment_mask]
        ] = True
        return midpoint_mask

    def _get_flat_indices(self) -> Array:
        return self.clip_index * self.shape[1] + self.start


class MonotonicRuns:
    """The monotonic runs of a (clips, frames) signal, with signed `amplitude` and `speed`."""

    def __init__(self, signal: Array) -> None:
        self.signal = smooth_signal(signal, SMOOTHING_FRAMES, axis=1)
        differences = np.diff(self.signal, axis=1)
        differences = np.concatenate([differences, differences[:, -1:]], axis=1)
        # A change within the dead zone has sign 0, so a constant interval ends a run.
        dead_zone = 0.004 * np.ptp(self.signal, axis=1, keepdims=True) + 1e-6
        self.segments = Segments.from_equal_values(
            np.sign(differences) * (np.abs(differences) > dead_zone)
        )
        self.amplitude = self.segments.compute_change(self.signal)
        self.speed = np.abs(self.amplitude) / self.segments.seconds

    def compute_cycle_fractions(self, min_amplitude: float, max_seconds: float = 1.3) -> Array:
        """Return each frame's fraction of an oscillation cycle, as (clips, frames).

        An oscillation is 3 or more alternating runs, each of at least `min_amplitude` and at most
        `max_seconds`. Other frames are 0.
        """
        runs = self.segments
        candidate_indices = np.flatnonzero(
            (np.abs(self.amplitude) >= min_amplitude) & (runs.seconds <= max_seconds)
        )
        previous_run_indices, next_run_indices = candidate_indices[:-1], candidate_indices[1:]
        amplitude_ratio = -self.amplitude[next_run_indices] / self.amplitude[previous_run_indices]
        is_alternating = (
            (runs.clip_index[previous_run_indices] == runs.clip_index[next_run_indices])
            & (amplitude_ratio > 0.35)
            & (amplitude_ratio < 2.8)
        )
        is_alternating &= (
            runs.start[next_run_indices] - runs.stop[previous_run_indices]
            <= 0.4 * max_seconds * FPS
        )
        triple_starts = np.flatnonzero(is_alternating[:-1] & is_alternating[1:])
        cycle_counts = np.zeros(len(self.amplitude))
        cycle_counts[
            candidate_indices[np.concatenate([triple_starts, triple_starts + 1, triple_starts + 2])]
        ] = 0.5
        return runs.broadcast_to_frames(cycle_counts / runs.frame_counts)
