"""Target tracks: timed points that are held, and interpolated where they are close in time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from motiondoor.arrays import Array, smoothstep

MAX_GAP_SECONDS = 1.0  # between two keys of one track
MIN_TRANSITION_SECONDS = 0.4  # a hold ends early if the next key follows sooner
_MIN_TRAJECTORY_KEY_COUNT = 4


class TargetKey(NamedTuple):
    """A point in meters that is held from `first_frame` to `last_frame`, inclusive."""

    first_frame: int
    last_frame: int
    point: tuple[float, float, float]


@dataclass(frozen=True)
class TargetTrack:
    """One or more keys that are sorted by frame, and do not overlap."""

    keys: tuple[TargetKey, ...]

    @property
    def span(self) -> slice:
        """The frames on which the target is constrained."""
        return slice(self.keys[0].first_frame, self.keys[-1].last_frame + 1)

    @property
    def key_points(self) -> Array:
        """The (keys, 3) points in meters."""
        return np.array([key.point for key in self.keys], float)

    def interpolate_values(self, values: Array, frame_count: int) -> Array:
        """Interpolate (keys, n) `values` to (frame_count, n), without overshoot between keys.

        The result is constant during each hold. A track of a few keys starts and ends at rest. A
        longer one samples a moving target, whose velocity decays outside `span`.
        """
        index_by_frame = {frame: index for index, key in enumerate(self.keys) for frame in key[:2]}
        knots, indices = list(index_by_frame), list(index_by_frame.values())
        if len(self.keys) < _MIN_TRAJECTORY_KEY_COUNT:
            knots, indices = [knots[0] - 1, *knots, knots[-1] + 1], [0, *indices, -1]
        curve, frames = PchipInterpolator(knots, values[indices]), np.arange(frame_count)
        nearest_frames = frames.clip(knots[0], knots[-1])
        offsets = frames - nearest_frames
        decay_frames = 0.25 * np.where(offsets < 0, knots[1] - knots[0], knots[-1] - knots[-2])
        eased_offsets = np.sign(offsets) * decay_frames * -np.expm1(-np.abs(offsets) / decay_frames)
        return curve(nearest_frames) + eased_offsets[:, None] * curve(nearest_frames, nu=1)

    def compute_weights(self, frame_count: int, ease_frames: float) -> Array:
        """Return (frame_count,) weights: 1 on `span`, and 0 from `ease_frames` outside it."""
        frames = np.arange(frame_count)
        distances = np.abs(frames - frames.clip(self.span.start, self.span.stop - 1))
        return smoothstep(distances, max(ease_frames, 1), 0)


def build_tracks(keys: Iterable[TargetKey], fps: float) -> list[TargetTrack]:
    """Group `keys` into tracks, sorted by frame. Of two keys on one frame, the last is used."""
    sorted_keys = sorted({key.first_frame: key for key in keys}.values())
    groups = [[key] for key in sorted_keys[:1]]
    for previous_key, key in pairwise(sorted_keys):
        if key.first_frame - previous_key.last_frame > np.ceil(MAX_GAP_SECONDS * fps):
            groups.append([key])
            continue
        latest_frame = key.first_frame - max(round(MIN_TRANSITION_SECONDS * fps), 1)
        last_frame = max(min(previous_key.last_frame, latest_frame), previous_key.first_frame)
        groups[-1][-1:] = [previous_key._replace(last_frame=last_frame), key]
    return [TargetTrack(tuple(group)) for group in groups]
