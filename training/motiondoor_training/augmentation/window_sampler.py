"""Samples windows from a corpus, with random speed and mirroring."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion import features as layout
from motiondoor_training.dataset.feature_store import IDLE_FRAMES, Corpus
from motiondoor_training.dataset.styles import MIRRORED_STYLE_INDICES

LOG_SPEED_RANGE = 0.16
_RATE_COLUMNS = slice(layout.YAW_RATE, layout.ROOT_VELOCITY.stop)


def retime_features(features: Array, times: Array, start: Array | int, stop: Array | int) -> Array:
    """Sample rows `start` to `stop` of `features` at (..., frames) fractional row indices.

    Catmull-Rom interpolation preserves sharp impacts.
    """
    fraction = (times % 1).astype(np.float32)
    tap_weights = [
        fraction * (fraction * (2 - fraction) - 1),
        fraction * fraction * (3 * fraction - 5) + 2,
        fraction * (fraction * (4 - 3 * fraction) + 1),
        fraction * fraction * (fraction - 1),
    ]
    rows = np.clip(times.astype(int)[..., None] + np.arange(-1, 3), start, stop - 1)
    retimed_features = (np.stack(tap_weights, axis=-1)[..., None, :] / 2 @ features[rows])[
        ..., 0, :
    ]
    retimed_features[..., _RATE_COLUMNS] *= np.gradient(times, axis=-1)[..., None]
    retimed_features[..., layout.CONTACT_COLUMNS] = (
        retimed_features[..., layout.CONTACT_COLUMNS] > 0.5
    )
    return retimed_features


class WindowSampler:
    def __init__(self, corpus: Corpus, rng: np.random.Generator, augment: bool) -> None:
        self.corpus, self.rng, self.augment = corpus, rng, augment
        body_weights, arm_weights = (
            corpus.weights if augment else np.ones((2, len(corpus.features)))
        )
        self._cumulative_weights = {
            False: np.cumsum(0.75 * body_weights + 0.25 * arm_weights),
            True: np.cumsum(arm_weights),
        }

    def compute_mean_weight(self, starts: Array, stops: Array) -> Array:
        """Return the mean sampling weight of each frame range."""
        cumulative_weights = self._cumulative_weights[False]
        return (cumulative_weights[stops - 1] - cumulative_weights[starts]) / (stops - 1 - starts)

    def sample_speeds(self, window_count: int) -> Array:
        """Sample (window_count,) playback speeds, which are 1 without augmentation."""
        return np.exp(self.rng.uniform(-1, 1, window_count) * LOG_SPEED_RANGE * self.augment)

    def sample_bernoulli(self, window_count: int, probability: Array | float) -> Array:
        return self.rng.random(window_count) < probability

    def sample_mirror_flags(self, window_count: int) -> Array:
        return self.sample_bernoulli(window_count, 0.5 * self.corpus.mirror)

    def sample_positions(
        self, window_count: int, frame_count: int, for_arms: bool = False
    ) -> tuple[Array, Array]:
        """Sample start frames and speeds of windows, each in one recording, by frame weight."""
        cumulative_weights = self._cumulative_weights[for_arms]
        center_frames = np.searchsorted(
            cumulative_weights, self.rng.random(8 * window_count) * cumulative_weights[-1]
        )
        start, stop = self.corpus.get_recording_range(center_frames)
        max_speeds = (stop - start - 1) / (frame_count - 1)
        # Prefer recordings that are long enough. Shorter ones are slowed to fill the window.
        indices = np.argsort(-np.minimum(max_speeds, 0.8), kind="stable")[:window_count]
        speeds = np.minimum(self.sample_speeds(window_count), max_speeds[indices])
        span = (frame_count - 1) * speeds
        starts = center_frames[indices] - span * self.rng.uniform(0.15, 0.85, window_count)
        starts = np.clip(starts, start[indices], stop[indices] - 1 - span)
        return (starts if self.augment else np.floor(starts + 1e-6)), speeds

    def extract_windows(
        self, starts: Array, speeds: Array, frame_count: int, is_mirrored: Array
    ) -> Array:
        """Return (count, frame_count, 140) features. The array arguments are (count,)."""
        times = starts[:, None] + speeds[:, None] * np.arange(frame_count)
        start, stop = self.corpus.get_recording_range(starts + 1e-3)
        features = retime_features(
            self.corpus.features, times, start[:, None, None], stop[:, None, None]
        )
        features[is_mirrored] = layout.mirror_features(features[is_mirrored])
        return features

    def get_styles(self, frame_indices: Array, is_mirrored: Array) -> Array:
        """Return (count, styles) strengths at the corpus's (count,) `frame_indices`."""
        labels = self.corpus.style_labels[frame_indices.astype(int)]
        return np.where(is_mirrored[:, None], labels[:, MIRRORED_STYLE_INDICES], labels).astype(
            np.float32
        )

    def sample_windows(self, window_count: int, frame_count: int, for_arms: bool = False) -> Array:
        """Sample (window_count, frame_count, 140) features."""
        return self.extract_windows(
            *self.sample_positions(window_count, frame_count, for_arms),
            frame_count,
            self.sample_mirror_flags(window_count),
        )

    def sample_idle_features(self, frame_count: int) -> Array:
        """Sample (frame_count, 140) features of idle standing, in slow ping-pong playback."""
        start = self.rng.choice(self.corpus.idle_starts)
        triangle_wave = np.abs(
            (np.arange(frame_count) / 2 / IDLE_FRAMES + self.rng.random()) % 2 - 1
        )
        times = start + (IDLE_FRAMES - 1) * (1 - np.cos(np.pi * triangle_wave)) / 2
        return retime_features(self.corpus.features, times, start, start + IDLE_FRAMES)
