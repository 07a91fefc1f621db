"""Preservation of LLM-written plans across rebuilds of a dataset."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from motiondoor.arrays import compute_norm
from motiondoor.errors import FormatError
from motiondoor.motion.motion import Motion
from motiondoor_training.dataset import storage
from motiondoor_training.dataset.build_log import BuildLog
from motiondoor_training.dataset.storage import Clip, Dataset, Recording

# Metres, averaged over the frames. A new release may clean the same take slightly differently.
MAX_MOTION_DIFFERENCE = 0.06
DROPPED_REASON = "LLM summary of a changed or removed clip; run `summarise` again"


class StoredSummaries:
    """The summarised clips of `dataset`.

    A summary applies to a training clip that has the same caption, frame range and motion.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._clips: dict[int, list[Clip]] = defaultdict(list)  # by recording index
        self._indices: dict[str, list[int]] = defaultdict(list)  # by source name and by zip entry
        self._restored: set[tuple[int, int]] = set()  # (recording index, index in `_clips`)
        cached_plans = _read_cached_plans(dataset.directory / storage.SUMMARY_DIRECTORY_NAME)
        for index, recording in enumerate(dataset.index.recordings):
            for clip in recording.clips:
                # Datasets from release 0.1.0 do not set is_summarised.
                if clip.is_summarised or (cached_plans and _encode_plan(clip.plan) in cached_plans):
                    self._clips[index].append(clip)
            if index in self._clips:
                self._indices[recording.source].append(index)
                self._indices[recording.entry].append(index)

    def restore_plans(self, recording: Recording, packed_motion: bytes) -> None:
        """Replace the plan of each clip in `recording` to which a summary applies."""
        if recording.split != "train":
            return
        indices = [*self._indices[recording.entry], *self._indices[recording.source]]
        for index in dict.fromkeys(indices):
            if not self._has_same_motion(index, recording, packed_motion):
                continue
            for clip_index, stored_clip in enumerate(self._clips[index]):
                for clip in recording.clips:
                    if _get_clip_key(clip) == _get_clip_key(stored_clip):
                        clip.plan, clip.is_summarised = stored_clip.plan, True
                        self._restored.add((index, clip_index))

    def report_unrestored(self, build_log: BuildLog) -> None:
        """Log each summary that applies to no clip of the new build."""
        for index, clips in self._clips.items():
            source = self._dataset.index.recordings[index].source
            for clip_index, clip in enumerate(clips):
                if (index, clip_index) not in self._restored:
                    build_log.log_drop(DROPPED_REASON, f"{source}: {clip.caption}")

    def _has_same_motion(self, index: int, recording: Recording, packed_motion: bytes) -> bool:
        stored_recording = self._dataset.index.recordings[index]
        if stored_recording.entry == recording.entry:
            return True
        if stored_recording.frames == recording.frames:
            with suppress(FormatError):  # the stored motion is damaged
                ((_, motion),) = self._dataset.read_recordings([index])
                return _is_similar_motion(motion, storage.unpack_motion(packed_motion))
        return False


def _is_similar_motion(first_motion: Motion, second: Motion) -> bool:
    """Compare per joint, so that a difference in one arm is not averaged away."""
    distances = compute_norm(first_motion.positions - second.positions).mean(axis=0)
    return bool(distances.max() < MAX_MOTION_DIFFERENCE)


def _get_clip_key(clip: Clip) -> tuple[str, int, int]:
    return clip.caption, clip.start, clip.stop


def _encode_plan(plan: dict[str, Any]) -> str:
    return json.dumps({key: plan[key] for key in plan if key.isdecimal()}, sort_keys=True)


def _read_cached_plans(directory: Path) -> set[str]:
    plans = set()
    for path in directory.glob("*.json"):
        with suppress(OSError, ValueError):
            if isinstance(plan := json.loads(path.read_bytes()), dict):
                plans.add(_encode_plan(plan))
    return plans
