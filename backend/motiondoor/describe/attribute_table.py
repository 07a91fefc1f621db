"""The table of active attributes in each period of a batch of clips, and generic detectors."""

from collections.abc import Sequence

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.describe.descriptors import DESCRIPTORS
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.describe.segments import MonotonicRuns, Segments
from motiondoor.describe.statistics import compute_intensity_level, compute_speed_level
from motiondoor.motion.resample import smooth_signal
from motiondoor.plan.attribute_vocabulary import (
    BRIEFLY_ATTRIBUTE,
    COUNT_ATTRIBUTES,
    INTENSITIES,
    SPEED_ATTRIBUTES,
    Kind,
    load_vocabulary,
)

_SAMPLES_PER_PERIOD = 16  # frames on which poses are classified, for any period length


class AttributeTable:
    """The attributes of one kind of body part.

    `active_mask` and `onset_mask` are (periods, attributes); an onset is a pose that begins within
    the period. Every `period_mask` parameter is a (periods,) mask of the rows that may be set.
    """

    def __init__(self, kind: Kind, pose_batch: PoseBatch, periods: Segments) -> None:
        self.pose_batch, self.periods = pose_batch, periods
        vocabulary = load_vocabulary(kind)
        self._attributes, self._index_by_name = vocabulary.attributes, vocabulary.index_by_name
        self.active_mask = np.zeros((len(periods.clip_index), len(self._index_by_name)), bool)
        self.onset_mask = np.zeros_like(self.active_mask)
        self.moving_mask = np.zeros(len(periods.clip_index), bool)  # with an event or a rhythm
        self._counted_mask = np.zeros_like(self.moving_mask)
        fractions = np.linspace(0, 1, _SAMPLES_PER_PERIOD)
        self._sample_indices = (
            (periods.start[:, None] + fractions * (periods.frame_counts[:, None] - 1))
            .round()
            .astype(int)
        )

    def __getitem__(self, attribute: str) -> Array:
        return self.active_mask[:, self._index_by_name[attribute]]

    def set_attribute(self, attribute: str, period_mask: Array) -> None:
        """Activate `attribute` in the periods of `period_mask`."""
        self.active_mask[:, self._index_by_name[attribute]] |= period_mask

    def set_graded_attribute(
        self, attributes: Sequence[str], levels: Array, period_mask: Array
    ) -> None:
        """Activate the entry of `attributes` that each period's value in `levels` indexes."""
        for level, attribute in enumerate(attributes):
            self.set_attribute(attribute, period_mask & (levels == level))

    def sample_periods(self, signal: Array) -> Array:
        """Resample a (clips, frames, ...) signal to (periods, samples, ...)."""
        return signal[self.periods.clip_index[:, None], self._sample_indices]

    def detect_pose_detail(
        self, attribute: str, pose_mask: Array, period_mask: Array | bool = True
    ) -> None:
        """Activate a non-exclusive pose whose (clips, frames) mask covers a period or its end."""
        samples = self.sample_periods(pose_mask)
        is_final_pose = samples[:, -4:].sum(axis=1) >= 3
        is_active = (is_final_pose | (samples.mean(axis=1) > 0.7)) & period_mask
        self.set_attribute(attribute, is_active)
        if self._attributes[self._index_by_name[attribute]].onset_paraphrases:
            self.onset_mask[:, self._index_by_name[attribute]] |= (
                is_active & is_final_pose & ~samples[:, :3].any(axis=1)
            )

    def detect_exclusive_poses(
        self,
        pose_masks: dict[str, Array],
        point_positions: Array,
        min_distance: float,
        period_mask: Array | bool = True,
    ) -> None:
        """Activate at most one of `pose_masks`, each (clips, frames), in each period.

        The first match has priority, and the last pose is neutral. If the (clips, frames, n)
        `point_positions` moves more than `min_distance` and returns, the pose at its farthest
        sample is selected.
        """
        neutral_pose_index = len(pose_masks) - 1
        pose_indices = self.sample_periods(
            np.select(list(pose_masks.values()), range(len(pose_masks)), -1)
        )
        positions = self.sample_periods(point_positions)
        excursions = np.minimum(
            compute_norm(positions - positions[:, :1]), compute_norm(positions - positions[:, -1:])
        )
        row_indices = np.arange(len(pose_indices))
        farthest_pose, first_pose, last_pose = (
            pose_indices[row_indices, excursions.argmax(axis=1)],
            pose_indices[:, 0],
            pose_indices[:, -1],
        )
        fractions = (pose_indices[..., None] == np.arange(len(pose_masks))).mean(axis=1)
        dominant_pose = np.where(fractions.max(axis=1) >= 0.55, fractions.argmax(axis=1), -1)
        net_distance = compute_norm(positions[:, -1] - positions[:, 0])
        is_transient = (
            (excursions.max(axis=1) > np.maximum(min_distance, 0.9 * net_distance))
            & (farthest_pose != first_pose)
            & (farthest_pose != last_pose)
        )
        is_transient &= ~self.moving_mask | (dominant_pose < 0)
        is_transient &= (
            (farthest_pose >= 0)
            & (farthest_pose != neutral_pose_index)
            & ((last_pose == first_pose) | (last_pose == neutral_pose_index))
        )
        is_transition = (
            (last_pose != first_pose) & (last_pose >= 0) & (net_distance > 0.4 * min_distance)
        )
        is_transition &= ~is_transient & ~(self.moving_mask & (dominant_pose >= 0))
        is_transition &= (
            (last_pose != neutral_pose_index)
            | (dominant_pose != first_pose)
            | (pose_indices[:, -3] == last_pose)
        )
        selected_pose = np.where(
            is_transient, farthest_pose, np.where(is_transition, last_pose, dominant_pose)
        )
        columns = np.array([self._index_by_name[name] for name in pose_masks])[selected_pose]
        is_detected = (selected_pose >= 0) & period_mask
        self.active_mask[row_indices, columns] |= is_detected
        self.onset_mask[row_indices, columns] |= is_detected & (is_transition | is_transient)
        self.set_attribute(
            BRIEFLY_ATTRIBUTE,
            is_detected & is_transient & (dominant_pose != farthest_pose) & ~self.moving_mask,
        )

    def detect_event(
        self, attribute: str, event_mask: Array, period_mask: Array | bool = True
    ) -> Array:
        """Activate `attribute` where the (clips, frames) `event_mask` is set; return those periods.

        The first attribute detected in a period sets its repetition count.
        """
        event_count = self.periods.compute_sum(event_mask)
        return self._set_repeat_count(attribute, (event_count > 0) & period_mask, event_count)

    def detect_rhythm(
        self,
        attribute: str,
        cycle_fractions: Array,
        period_mask: Array | bool = True,
        has_repeat_count: bool = True,
    ) -> Array:
        """Activate a periodic `attribute` from (clips, frames) cycle fractions; return its mask."""
        cycle_count = self.periods.compute_sum(cycle_fractions)
        is_detected = (
            (self.periods.compute_mean(cycle_fractions > 0) > 0.5) | (cycle_count > 1.9)
        ) & period_mask
        return self._set_repeat_count(
            attribute,
            is_detected,
            np.floor(cycle_count + 0.4) * (cycle_count > 1.6) * has_repeat_count,
        )

    def detect_movements(
        self,
        descriptor_attributes: dict[str, tuple[str, str, float]],
        period_mask: Array | bool = True,
    ) -> None:
        """Detect net changes of descriptors. The largest sets the intensity and the speed.

        `descriptor_attributes` maps a descriptor to (attribute for an increase, attribute for a
        decrease, minimum change in the descriptor's unit).
        """
        relative_changes, intensities, speeds = [], [], []
        for name, (
            rising_attribute,
            falling_attribute,
            min_change,
        ) in descriptor_attributes.items():
            runs = MonotonicRuns(DESCRIPTORS[name].compute_signal(self.pose_batch))
            net_change = self.periods.compute_change(runs.signal)
            is_significant = np.abs(runs.amplitude) > 0.6 * min_change
            amplitude = self.periods.compute_max(
                runs.segments.broadcast_to_frames(np.abs(runs.amplitude) * is_significant)
            )
            speed = self.periods.compute_max(
                runs.segments.broadcast_to_frames(runs.speed * is_significant)
            )
            relative_changes.append(
                np.where(self.moving_mask, amplitude, np.abs(net_change)) / min_change
            )
            intensities.append(compute_intensity_level(name, relative_changes[-1] * min_change) - 1)
            speeds.append(compute_speed_level(name, speed))
            is_monotonic = (np.abs(net_change) > 0.5 * amplitude) & ~self.moving_mask & period_mask
            self.set_attribute(rising_attribute, is_monotonic & (net_change > min_change))
            self.set_attribute(falling_attribute, is_monotonic & (net_change < -min_change))
        dominant_indices, row_indices = (
            np.argmax(relative_changes, axis=0),
            np.arange(len(self.moving_mask)),
        )
        has_moved = np.max(relative_changes, axis=0) > 1
        self.set_graded_attribute(
            INTENSITIES,
            np.array(intensities)[dominant_indices, row_indices],
            has_moved & period_mask,
        )
        self.set_graded_attribute(
            SPEED_ATTRIBUTES,
            np.array(speeds)[dominant_indices, row_indices],
            has_moved & period_mask,
        )

    def grade_amplitude(
        self, signal: Array, thresholds: tuple[float, float], period_mask: Array
    ) -> None:
        """Replace the intensity in `period_mask` by the level of the (clips, frames) `signal`'s
        range.
        """
        for name in INTENSITIES:
            self[name][period_mask] = False
        amplitude = self.periods.compute_max(signal) + self.periods.compute_max(-signal)
        self.set_graded_attribute(INTENSITIES, np.searchsorted(thresholds, amplitude), period_mask)

    def detect_trembling(self, point_positions: Array, min_amplitude: float) -> None:
        """Activate "trembles" where (clips, frames, 3) `point_positions` moves more above 3 Hz than
        below.
        """
        smoothed_positions = smooth_signal(point_positions, 1.2, axis=1)
        tremor_amplitude = self.periods.compute_mean(
            compute_norm(point_positions - smoothed_positions)
        )
        movement = self.periods.compute_mean(
            compute_norm(smoothed_positions - smooth_signal(smoothed_positions, 1.5, axis=1))
        )
        self.set_attribute(
            "trembles", (tremor_amplitude > min_amplitude) & (tremor_amplitude > 2 * movement)
        )

    def detect_stillness(self, point_positions: Array, max_range: float) -> None:
        """Activate "still" where the range of (clips, frames, n) `point_positions` is below
        `max_range`.
        """
        self.set_attribute(
            "still",
            (compute_norm(np.ptp(self.sample_periods(point_positions), axis=1)) < max_range)
            & ~self.moving_mask,
        )

    def _set_repeat_count(self, attribute: str, is_detected: Array, repeat_count: Array) -> Array:
        self.set_attribute(attribute, is_detected)
        self.set_graded_attribute(
            COUNT_ATTRIBUTES,
            np.minimum(repeat_count, len(COUNT_ATTRIBUTES)) - 1,
            is_detected & ~self._counted_mask,
        )
        self._counted_mask |= is_detected & (repeat_count > 0)
        self.moving_mask |= is_detected
        return is_detected
