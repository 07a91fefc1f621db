"""Samples batches of windows with their captions, periods and detected attributes."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import argrelmin

from motiondoor.arrays import Array
from motiondoor.describe.attribute_detection import PartAttributes, detect_attributes
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.describe.summarizer import compute_pose_change_rate, snap_boundaries_to_pauses
from motiondoor.inference.control_signals import MAX_TOKENS
from motiondoor.motion.features import FPS, FRAMES_PER_TOKEN, TOKENS_PER_SECOND, to_pose
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.schema import Period, Plan
from motiondoor_training.augmentation.pipeline import AUGMENTATION_NAMES, augment_windows
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.config import AugmentationRates
from motiondoor_training.dataset.storage import Clip

MIN_TOKENS, DEFAULT_TOKENS = 8, 26
MAX_PERIODS = 10
STORED_PLAN_FRACTION = 0.1
POSE_TO_POSE_FRACTION = 0.3  # of windows, which get one period per movement


@dataclass(frozen=True)
class AnnotatedBatch:
    """Every window of a batch has the same length, so nothing is padded in time."""

    features: Array  # (count, frames, 140)
    captions: list[str]  # empty where a window has none
    period_of_token: Array  # (count, tokens)
    attributes: dict[str, PartAttributes]
    stored_plans: dict[int, list[Period]]  # by window index, where the dataset's plan is used
    styles: Array  # (count, styles) strengths
    augmentation_flags: Array  # (count, augmentations), in the order of AUGMENTATION_NAMES


class BatchSampler:
    """Without augmentation, it yields only the dataset's triplets, as in the paper.

    Without `rates`, only speed and mirroring vary, so the captions remain valid.
    """

    def __init__(self, windows: WindowSampler, rates: AugmentationRates | None = None) -> None:
        self.rates = rates if windows.augment else None
        self.window_sampler, self.clips = windows, windows.corpus.clips
        self._starts = np.array([clip.start for clip in self.clips], int)
        self._lengths = np.array([clip.stop - clip.start for clip in self.clips], int)
        self._is_loosely_timed = np.array([clip.loose for clip in self.clips], bool)
        self._weights = windows.compute_mean_weight(self._starts, self._starts + self._lengths)

    @property
    def rng(self) -> np.random.Generator:
        return self.window_sampler.rng

    def sample_batch(
        self,
        rng: np.random.Generator,
        window_count: int,
        captioned_fraction: float,
        token_count: int | None = None,
    ) -> tuple[AnnotatedBatch, PoseBatch]:
        """Sample about as many tokens as `window_count` windows of DEFAULT_TOKENS contain."""
        self.window_sampler.rng = rng
        features, styles, captions, clips = self._sample_windows(
            window_count, captioned_fraction, token_count
        )
        token_count = features.shape[1] // FRAMES_PER_TOKEN
        flags = self._augment_batch(features, styles, captions)
        poses = PoseBatch.from_pose(*to_pose(features))
        periods = np.stack(
            [
                self._sample_periods(token_count, change_rate)
                for change_rate in compute_pose_change_rate(poses)
            ]
        )
        stored_plans = {}
        for index, clip in enumerate(clips):
            is_stored = not self.window_sampler.augment or rng.random() < STORED_PLAN_FRACTION
            if is_stored and not flags[index].any() and len(clip[0].periods) <= MAX_PERIODS:
                stored_plans[index], periods[index] = _align_stored_plan(*clip)
        attributes = detect_attributes(poses, np.repeat(periods, FRAMES_PER_TOKEN, axis=1))
        return AnnotatedBatch(
            features, captions, periods, attributes, stored_plans, styles, flags
        ), poses

    def sample_captioned(self, rng: np.random.Generator, count: int) -> tuple[Array, list[str]]:
        """Sample (count, frames, 140) features and their captions, without attributes."""
        self.window_sampler.rng = rng
        features, _, captions, clips = self._sample_windows(count, 1, None)
        return features[: len(clips)], captions[: len(clips)]

    def _sample_windows(
        self, window_count: int, captioned_fraction: float, token_count: int | None
    ) -> tuple[Array, Array, list[str], list[tuple[Clip, Array, bool]]]:
        """Sample features, style strengths and captions, with the captioned windows first.

        The last item has each captioned window's clip, token frames and mirror flag.
        """
        window_sampler = self.window_sampler
        token_count = token_count or self._sample_token_count(captioned_fraction)
        frame_count = token_count * FRAMES_PER_TOKEN
        scaled_window_count = (
            scale_window_count(window_count, token_count)
            if window_sampler.augment
            else window_count
        )
        starts, speeds = window_sampler.sample_positions(scaled_window_count, frame_count)
        captioned_count = (
            round(scaled_window_count * captioned_fraction)
            if window_sampler.augment
            else scaled_window_count
        )
        clip_indices = self._sample_clips(captioned_count, frame_count)
        rows, clip_spans = slice(len(clip_indices)), self._lengths[clip_indices] - 1
        max_speeds = np.clip(clip_spans / (frame_count - 1), 0, 1.15)
        speeds[rows] = np.minimum(
            max_speeds, np.maximum(window_sampler.sample_speeds(len(max_speeds)), 0.8 * max_speeds)
        )
        offsets = (clip_spans - speeds[rows] * (frame_count - 1)) * self.rng.random(len(max_speeds))
        starts[rows] = self._starts[clip_indices] + offsets
        is_mirrored = window_sampler.sample_mirror_flags(scaled_window_count)
        captions, clips = [""] * scaled_window_count, []
        for row, clip in enumerate(self.clips[index] for index in clip_indices):
            captions[row] = (
                mirror_text(clip.caption) if is_mirrored[row] else clip.caption
            ).lower()
            token_frames = (
                offsets[row] + (np.arange(token_count) + 0.5) * FRAMES_PER_TOKEN * speeds[row]
            )
            clips.append((clip, token_frames, bool(is_mirrored[row])))
        features = window_sampler.extract_windows(starts, speeds, frame_count, is_mirrored)
        styles = window_sampler.get_styles(starts + speeds * (frame_count - 1) / 2, is_mirrored)
        return features, styles, captions, clips

    def _sample_token_count(self, captioned_fraction: float) -> int:
        if self.clips and (
            not self.window_sampler.augment or self.rng.random() < 0.5 * captioned_fraction
        ):
            return int(np.clip(self.rng.choice(self._lengths) // FRAMES_PER_TOKEN, 4, MAX_TOKENS))
        return int(self.rng.triangular(MIN_TOKENS, 16, MAX_TOKENS))

    def _sample_clips(self, count: int, frame_count: int) -> Array:
        """Sample indices of clips whose length is near `frame_count`, so the captions apply."""
        is_eligible = (self._lengths >= 0.82 * frame_count) & (
            self._is_loosely_timed | (self._lengths <= 1.5 * frame_count)
        )
        if not is_eligible.any():
            return np.zeros(0, int)
        weights = is_eligible * self._weights * np.where(self._is_loosely_timed, 0.4, 1)
        return self.rng.choice(
            len(weights), min(count, 2 * is_eligible.sum()), p=weights / weights.sum()
        )

    def _augment_batch(self, features: Array, styles: Array, captions: list[str]) -> Array:
        """Change the arguments in place, and return (count, augmentations) flags."""
        if not self.rates:
            return np.zeros((len(features), len(AUGMENTATION_NAMES)), bool)
        flags = augment_windows(features, styles, self.window_sampler, self.rates)
        is_rewritten = flags["reversed"] | flags["joined"] | flags["posed_body"]
        has_new_arms = flags["spliced_arms"] | flags["posed_arms"] | flags["reaching_arms"]
        # Half keep a caption that contradicts the arms, so that the plan overrides the prompt.
        for row in np.flatnonzero(
            is_rewritten | (has_new_arms & self.window_sampler.sample_bernoulli(len(styles), 0.5))
        ):
            captions[row] = ""
        return np.stack([flags[name] for name in AUGMENTATION_NAMES], axis=1)

    def _sample_periods(self, token_count: int, change_rate: Array) -> Array:
        """Sample (token_count,) period indices, for 1 to MAX_PERIODS uneven periods."""
        pause_frames = argrelmin(change_rate, order=3)[0]
        if len(pause_frames) and self.rng.random() < POSE_TO_POSE_FRACTION:
            return _assign_token_periods(
                pause_frames[np.argsort(change_rate[pause_frames])[: MAX_PERIODS - 1]], token_count
            )
        mean_length = np.exp(self.rng.uniform(np.log(0.55), np.log(3.4))) * TOKENS_PER_SECOND
        period_count = int(
            np.clip(round(token_count / mean_length), 1, min(MAX_PERIODS, token_count // 2))
        )
        period_lengths = 2 + self.rng.dirichlet(np.full(period_count, 3.0)) * (
            token_count - 2 * period_count
        )
        boundaries = np.cumsum([0, *period_lengths]) * FRAMES_PER_TOKEN
        boundaries = snap_boundaries_to_pauses(
            boundaries, change_rate, 0.3 * FPS * (self.rng.random() < 0.7)
        )
        return _assign_token_periods(boundaries[1:-1], token_count)


def scale_window_count(window_count: int, token_count: int) -> int:
    """Return how many windows of `token_count` match `window_count` windows of DEFAULT_TOKENS."""
    return max(2, round(window_count * DEFAULT_TOKENS / token_count))


def _assign_token_periods(boundary_frames: Array, token_count: int) -> Array:
    boundaries = np.unique(
        np.clip(np.round(boundary_frames / FRAMES_PER_TOKEN), 1, token_count - 1)
    )
    return np.searchsorted(boundaries, np.arange(token_count), side="right")


def _align_stored_plan(
    clip: Clip, token_frames: Array, is_mirrored: bool
) -> tuple[list[Period], Array]:
    plan = Plan.from_dict(clip.plan)
    plan = plan.mirror_sides() if is_mirrored else plan
    end_frames = np.cumsum(plan.compute_durations(clip.stop - clip.start))[:-1]
    period_indices, period_of_token = np.unique(
        np.searchsorted(end_frames, token_frames), return_inverse=True
    )
    return [plan.periods[period] for period in period_indices], period_of_token
