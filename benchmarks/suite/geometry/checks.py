"""Verdicts on a clip: holding, counting, oscillating, ordering, and choosing a side."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from benchmarks.suite.geometry.clip import FPS, Array, Clip
from benchmarks.suite.geometry.signals import Signal

_SPLIT_STRIDE_FRAMES = 4  # Frames between the cuts that ordering tries.


@dataclass(frozen=True, eq=False)
class Check:
    test: Callable[[Clip], object]

    def __call__(self, clip: Clip) -> bool:
        return bool(self.test(clip))

    def __and__(self, other: "Check") -> "Check":
        return Check(lambda clip: self(clip) and other(clip))

    def __or__(self, other: "Check") -> "Check":
        return Check(lambda clip: self(clip) or other(clip))

    def __invert__(self) -> "Check":
        return Check(lambda clip: not self(clip))

    def mirror_sides(self) -> "Check":
        return Check(lambda clip: self(clip.mirror_sides()))


Sided = TypeVar("Sided", Signal, Check)


def mirror_sides(condition: Sided) -> Sided:
    return condition.mirror_sides()


def require_either_side(condition: Sided) -> Sided:
    return condition | condition.mirror_sides()


def require_both_sides(condition: Sided) -> Sided:
    return condition & condition.mirror_sides()


def require_right_only(condition: Sided) -> Sided:
    """On the right and not on the left, so the mirror image of a pass always fails."""
    return condition & ~condition.mirror_sides()


def require_left_only(condition: Sided) -> Sided:
    return condition.mirror_sides() & ~condition


def find_spans(flags: Array) -> list[tuple[int, int]]:
    span_boundaries = np.flatnonzero(np.diff(flags.astype(int), prepend=0, append=0)).tolist()
    return list(zip(span_boundaries[::2], span_boundaries[1::2], strict=True))


def check_any_frame(pose: Signal) -> Check:
    return Check(lambda clip: pose(clip).any())


def check_pose_duration(pose: Signal, seconds: float = 0.5) -> Check:
    return Check(
        lambda clip: any(stop - start >= seconds * FPS for start, stop in find_spans(pose(clip)))
    )


def check_most_frames(pose: Signal, min_fraction: float = 0.6) -> Check:
    return Check(lambda clip: pose(clip).mean() >= min_fraction)


def check_start(pose: Signal) -> Check:
    return Check(lambda clip: pose(clip)[:6].mean() >= 0.5)


def check_end(pose: Signal) -> Check:
    return Check(lambda clip: pose(clip)[-6:].mean() >= 0.5)


def check_during_pose(pose: Signal, check: Check) -> Check:
    """`check` passes inside one stretch of `pose`; lapses of a few frames are forgiven."""
    smoothed_pose = pose.smooth_values(0.3) > 0.4
    return Check(
        lambda clip: any(
            check(clip.slice_frames(start, stop))
            for start, stop in find_spans(smoothed_pose(clip))
            if stop - start >= 4
        )
    )


def check_change(value: Signal, minimum: float, maximum: float = np.inf) -> Check:
    """By how much the last frame differs from the first."""
    return Check(lambda clip: minimum <= value(clip)[-1] - value(clip)[0] <= maximum)


def check_increase(value: Signal, min_increase: float) -> Check:
    """Grows by `min_increase` from any earlier frame."""
    return Check(
        lambda clip: (value(clip) - np.minimum.accumulate(value(clip))).max() >= min_increase
    )


def check_distance(speed: Signal, distance_meters: float) -> Check:
    return Check(lambda clip: speed(clip).sum() / FPS >= distance_meters)


def _count_strokes(values: Array, amplitude: float) -> int:
    stroke_count, direction = 0, 0
    minimum = maximum = float(values[0])
    for value in values.tolist():
        minimum, maximum = min(minimum, value), max(maximum, value)
        if direction <= 0 and value - minimum >= amplitude:
            stroke_count, direction, maximum = stroke_count + 1, 1, value
        elif direction >= 0 and maximum - value >= amplitude:
            stroke_count, direction, minimum = stroke_count + 1, -1, value
    return stroke_count


def check_oscillation(
    value: Signal, amplitude: float, min_stroke_count: int = 4, seconds: float = 10
) -> Check:
    """At least `min_stroke_count` one-way moves of `amplitude` within `seconds`. There and back is
    two.
    """
    window_frame_count = round(seconds * FPS)

    def evaluate_clip(clip: Clip) -> bool:
        values = value(clip)
        window_starts = range(
            0, max(len(values) - window_frame_count, 0) + _SPLIT_STRIDE_FRAMES, _SPLIT_STRIDE_FRAMES
        )
        return any(
            _count_strokes(values[start : start + window_frame_count], amplitude)
            >= min_stroke_count
            for start in window_starts
        )

    return Check(evaluate_clip)


def check_count(
    event: Signal, minimum: int, maximum: float | None = None, reset: Signal | None = None
) -> Check:
    """`event` occurs exactly `minimum` times, or up to `maximum`. Only after `reset` is it a new
    one.
    """
    reset_signal = ~event.compute_local_max(0.1) if reset is None else reset

    def evaluate_clip(clip: Clip) -> bool:
        states = event(clip)[event(clip) | reset_signal(clip)]
        return minimum <= len(find_spans(states)) <= (minimum if maximum is None else maximum)

    return Check(evaluate_clip)


def check_min_count(event: Signal, count: int = 2, reset: Signal | None = None) -> Check:
    return check_count(event, count, np.inf, reset)


def _find_earliest_split(check: Check, clip: Clip) -> int | None:
    split_frames = range(_SPLIT_STRIDE_FRAMES, len(clip) - 1, _SPLIT_STRIDE_FRAMES)
    return next(
        (split_frame for split_frame in split_frames if check(clip.slice_frames(0, split_frame))),
        None,
    )


def check_sequence(first_check: Check, *rest: Check) -> Check:
    """Each check passes on its own piece of the clip, in this order."""
    if not rest:
        return first_check
    remaining_sequence = check_sequence(*rest)
    return Check(
        lambda clip: (
            (split_frame := _find_earliest_split(first_check, clip))
            and remaining_sequence(clip.slice_frames(split_frame))
        )
    )


def check_ordered_pair(first_check: Check, second: Check) -> Check:
    """A sequence whose second part has not already happened, which rules out doing both at once."""

    def evaluate_clip(clip: Clip) -> bool:
        split_frame = _find_earliest_split(first_check, clip)
        return (
            split_frame is not None
            and not second(clip.slice_frames(0, split_frame))
            and second(clip.slice_frames(split_frame))
        )

    return Check(evaluate_clip)


def check_transition(*poses: Signal, seconds: float = 0.8) -> Check:
    """Passes through the poses in order, at most `seconds` from each to the next."""
    max_gap_frames = round(seconds * FPS)

    def evaluate_clip(clip: Clip) -> bool:
        is_reached = poses[0](clip)
        for pose in poses[1:]:
            was_recently_reached = (
                np.convolve(is_reached, np.r_[0, np.ones(max_gap_frames)])[: len(clip)] > 0
            )
            is_reached = was_recently_reached & pose(clip)
        return bool(is_reached.any())

    return Check(evaluate_clip)
