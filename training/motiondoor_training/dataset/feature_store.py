"""One split of a dataset as features, memory-mapped so that it need not fit in memory."""

import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.atomic_write import translate_write_errors
from motiondoor.describe.attribute_detection import detect_attributes
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.motion import features as layout
from motiondoor.plan.attribute_vocabulary import MODIFIERS
from motiondoor.plan.body_parts import ARM_PARTS
from motiondoor.plan.schema import PART_NAMES
from motiondoor_training.dataset.storage import Clip, Dataset, Split, unpack_motion
from motiondoor_training.dataset.styles import (
    STYLE_NAMES,
    label_caption,
    measure_style_postures,
)

RARITY_EXPONENT = 0.75
IDLE_FRAMES = 30
_RARE_FREQUENCY = 0.0007  # a rarer attribute gains no more weight, or a few clips are memorized
_MIN_STD = 0.2  # or the noise in a feature that hardly varies is magnified
_TILE_FRAMES, _PERIOD_FRAMES, _TILES_PER_TASK = 72, 24, 128
# Each style is weighted towards this fraction of the samples, by a factor within the range.
_STYLE_FRACTION, _STYLE_FACTOR_RANGE = 0.007, (0.4, 5)
_MAX_CYCLE_FRAMES, _TILED_FRAMES = 150, 200
_MAX_SEAM_DISTANCE, _MIN_CYCLE_SPEED = 0.7, 0.2  # in feature units, and m/s

MapFunction = Callable[..., Iterator[Any]]  # `map`, or a process pool's


@dataclass(frozen=True)
class Corpus:
    features: Array  # (all frames, 140), one recording after another
    recording_offsets: Array  # (recordings + 1,) first frame of each
    clips: list[Clip]  # whose start and stop index `features`
    mirror: bool
    recording_weights: Array | None = None  # (recordings,)
    feature_path: Path | None = None  # the file that `features` is mapped from

    @classmethod
    def load(
        cls,
        dataset: Dataset,
        split: Split,
        temporary_directory: Path | None = None,
        source_weights: Mapping[str, float] = {},
        map_function: MapFunction = map,
        tile_cycles: bool = False,
    ) -> "Corpus | None":
        """Return the features of `split`, or None if it is empty.

        With `tile_cycles`, short cyclic recordings are repeated.
        """
        recordings = dataset.index.recordings
        indices = [index for index, recording in enumerate(recordings) if recording.split == split]
        if not indices:
            return None
        packed_motions = (packed_motion for _, packed_motion in dataset.read_packed(indices))
        offsets, clips, weights = [0], [], []
        with (
            translate_write_errors(temporary_directory or Path(tempfile.gettempdir())),
            tempfile.NamedTemporaryFile(
                prefix=".part", dir=temporary_directory, delete=False
            ) as file,
        ):
            decoded_features = map_function(_decode_features, packed_motions)
            for index, features in zip(indices, decoded_features, strict=True):
                recording, offset = recordings[index], offsets[-1]
                spans: list[dict[str, Any]] = [
                    {"start": clip.start + offset, "stop": clip.stop + offset}
                    for clip in recording.clips
                ]
                if tile_cycles and len(features := tile_cycle(features)) > recording.frames:
                    span = {"start": offset, "stop": offset + len(features), "loose": True}
                    spans = [span] * len(spans)
                clips += [
                    clip.model_copy(update=span)
                    for clip, span in zip(recording.clips, spans, strict=True)
                ]
                file.write(features.tobytes())
                offsets.append(offset + len(features))
                matching_weights = (
                    weight
                    for pattern, weight in source_weights.items()
                    if fnmatchcase(recording.source, pattern)
                )
                weights.append(
                    next(matching_weights, 1.0) * (recording.frames / len(features)) ** 0.5
                )
        path = Path(file.name)
        features = _map_features(path)
        weakref.finalize(features.base, _remove_file, path)
        return cls(
            features, np.array(offsets), clips, dataset.index.mirror, np.array(weights), path
        )

    def __getstate__(self) -> dict[str, Any]:
        """Worker processes map the same file instead of receiving a copy of the features."""
        return vars(self) | ({"features": None} if self.feature_path else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.feature_path:
            vars(self)["features"] = _map_features(self.feature_path)

    def precompute_statistics(self, map_function: MapFunction) -> None:
        """Fill the cached properties, so that worker processes do not each compute them."""
        vars(self)["weights"] = self._measure_weights(map_function)
        _ = self.idle_starts, self.style_postures

    def select_recordings(self, keep_mask: Array) -> "Corpus":
        """Return an in-memory corpus of the recordings in the (recordings,) `keep_mask`."""
        frame_mask = np.repeat(keep_mask, np.diff(self.recording_offsets))
        frame_offsets = np.cumsum(~frame_mask).tolist()
        clips = [
            clip.model_copy(
                update={"start": clip.start - frame_offset, "stop": clip.stop - frame_offset}
            )
            for clip in self.clips
            if frame_mask[clip.start]
            for frame_offset in [frame_offsets[clip.start]]
        ]
        return replace(
            self,
            features=self.features[frame_mask],
            recording_offsets=np.cumsum([0, *np.diff(self.recording_offsets)[keep_mask]]),
            clips=clips,
            recording_weights=None,
            feature_path=None,
        )

    @cached_property
    def weights(self) -> Array:
        """(2, all frames) sampling weights with mean 1, for the trunk and legs and for the arms."""
        return self._measure_weights(map)

    @cached_property
    def style_labels(self) -> Array:
        """(all frames, styles) booleans, from the captions."""
        labels = np.zeros((len(self.features), len(STYLE_NAMES)), bool)
        for clip in self.clips:
            if (clip_labels := label_caption(clip.caption)).any():
                labels[clip.start : clip.stop] |= clip_labels
        return labels

    @cached_property
    def style_postures(self) -> Array:
        """(styles, 7, 3), as `measure_style_postures` returns."""
        stride = 1 + len(self.features) // 300_000
        return measure_style_postures(self.features[::stride], self.style_labels[::stride])

    @cached_property
    def idle_starts(self) -> Array:
        """The first frames of the most static standing segments with lowered arms."""
        starts = np.arange(0, max(len(self.features) - IDLE_FRAMES, 1), IDLE_FRAMES)
        probe_frames = np.minimum(
            starts[:, None] + [0, IDLE_FRAMES // 2, IDLE_FRAMES], self.recording_offsets[-1] - 1
        )
        poses = self.features[probe_frames]
        arm_elevation = poses[..., layout.LEFT_ARM.start :].reshape(*probe_frames.shape, 2, 4, 6)[
            ..., 1:3, 1
        ]
        cost = np.ptp(poses, axis=1).sum(axis=1) + 60 * arm_elevation.max(axis=(1, 2, 3))
        cost -= 30 * poses[..., layout.ROOT_HEIGHT].min(axis=1).clip(max=0.94)
        cost += 100 * (self.get_recording_range(starts)[1] < starts + IDLE_FRAMES)
        return starts[np.argsort(cost)[: 1 + len(starts) // 25]]

    @cached_property
    def mean_and_std(self) -> tuple[Array, Array]:
        """The (140,) mean and standard deviation of the features, symmetric in left and right."""
        sampled_features = self.features[:: 1 + len(self.features) // 100_000]
        symmetric_sample = np.concatenate(
            [sampled_features, layout.mirror_features(sampled_features)], dtype=float
        )
        std = np.maximum(symmetric_sample.std(axis=0), _MIN_STD)
        return symmetric_sample.mean(axis=0).astype(np.float32), std.astype(np.float32)

    def get_recording_range(self, frame_indices: Array) -> tuple[Array, Array]:
        """Return the start and stop frames of the recording that contains each frame index."""
        index = np.searchsorted(self.recording_offsets, frame_indices, side="right")
        return self.recording_offsets[index - 1], self.recording_offsets[index]

    def _measure_weights(self, map_function: MapFunction) -> Array:
        """Weight frames by their rarest attribute, their source and their style label."""
        spans = zip(self.recording_offsets[:-1], self.recording_offsets[1:], strict=True)
        starts = np.concatenate([np.arange(*span, _TILE_FRAMES) for span in spans])
        last_frames = self.get_recording_range(starts)[1] - 1
        frame_indices = np.minimum(starts[:, None] + np.arange(_TILE_FRAMES), last_frames[:, None])
        chunks = np.array_split(frame_indices, 1 + len(frame_indices) // _TILES_PER_TASK)
        tables = list(map_function(_detect_attributes, (self.features[chunk] for chunk in chunks)))
        weights = np.ones((2, len(self.features)))
        for part in PART_NAMES:
            table = np.concatenate([chunk_tables[part] for chunk_tables in tables])
            rarity = (table * (table.mean(axis=0) + _RARE_FREQUENCY) ** -RARITY_EXPONENT).max(
                axis=1
            )
            np.maximum.at(
                weights[int(part in ARM_PARTS)],
                frame_indices.ravel(),
                np.repeat(rarity, _PERIOD_FRAMES),
            )
        if self.recording_weights is not None:
            weights *= np.repeat(self.recording_weights, np.diff(self.recording_offsets))
        fractions = np.array([weights[0, mask].sum() for mask in self.style_labels.T])
        factors = _STYLE_FRACTION * weights[0].sum() / np.maximum(fractions, 1)
        is_styled = self.style_labels.any(axis=1)
        factors = self.style_labels[is_styled] * factors.clip(*_STYLE_FACTOR_RANGE)
        weights[:, is_styled] *= factors.max(axis=1)
        return weights / weights.mean(axis=1, keepdims=True)


def tile_cycle(features: Array) -> Array:
    """Repeat (frames, 140) `features` if they are a short gait cycle, or else return them."""
    pose_columns = slice(layout.ROOT_HEIGHT, layout.CONTACT_COLUMNS.start)
    distances = compute_norm(features[-4:, pose_columns] - features[0, pose_columns])
    is_moving = compute_norm(features[[0, -1], layout.ROOT_VELOCITY]).min() > _MIN_CYCLE_SPEED
    if len(features) >= _MAX_CYCLE_FRAMES or distances.min() > _MAX_SEAM_DISTANCE or not is_moving:
        return features
    stop = len(features) - 4 + int(distances.argmin())
    seam_delta = features[stop] - features[0]
    seam_delta[: layout.ROOT_HEIGHT] = seam_delta[layout.CONTACT_COLUMNS] = 0
    ramp = np.linspace(0, 1, stop, endpoint=False, dtype=np.float32)[:, None]
    return np.tile(features[:stop] - ramp * seam_delta, (-(-_TILED_FRAMES // stop), 1))


def _map_features(path: Path) -> Array:
    return np.asarray(np.memmap(path, np.float32, "c")).reshape(-1, layout.FEATURE_COUNT)


def _remove_file(path: Path) -> None:
    with suppress(OSError):  # this fails on Windows while another process maps it
        path.unlink()


def _decode_features(packed_motion: bytes) -> Array:
    return layout.compute_motion_features(unpack_motion(packed_motion))


def _detect_attributes(tiles: Array) -> dict[str, Array]:
    """Return each part's (periods, attributes) mask for (tiles, _TILE_FRAMES, 140) `tiles`."""
    period_of_frame = np.tile(np.arange(_TILE_FRAMES) // _PERIOD_FRAMES, (len(tiles), 1))
    attribute_tables = detect_attributes(
        PoseBatch.from_pose(*layout.to_pose(tiles)), period_of_frame
    )
    return {
        part: table.active_mask[:, len(MODIFIERS) :] for part, table in attribute_tables.items()
    }
