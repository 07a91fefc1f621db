"""Conversion of one motion file to recordings and triplets, in a worker process."""

import itertools
from collections.abc import Iterator

import numpy as np

from motiondoor.describe.summarizer import describe_motion
from motiondoor.errors import MotionDoorError
from motiondoor.formats import read_motions
from motiondoor.motion.features import FPS
from motiondoor.motion.motion import Motion
from motiondoor.plan.schema import Plan
from motiondoor_training.dataset import storage
from motiondoor_training.dataset.auto_captions import generate_caption
from motiondoor_training.dataset.build_log import UNREADABLE_REASON, BuildLog
from motiondoor_training.dataset.clean import MIN_SECONDS, clean_take
from motiondoor_training.dataset.joint_angle_bias import remove_flexion_bias
from motiondoor_training.dataset.sources import Caption, Source
from motiondoor_training.dataset.storage import Clip, Draft, Recording

MAX_CLIP_SECONDS = 10.0
_CLIP_TOLERANCE = 1.2  # a clip up to this multiple of the maximum is not split
_MIN_COVERAGE = 0.7  # the fraction of a caption's span that must be in one valid segment


def convert_source(source: Source) -> tuple[list[tuple[Recording, bytes]], BuildLog]:
    """Return each recording with its packed motion. An error is logged, and gives no recordings."""
    build_log = BuildLog()
    try:
        return _build_recordings(source, build_log), build_log
    except MotionDoorError as error:
        detail = str(error)
    except Exception as error:  # one failed take must not abort the build
        detail = f"Cannot convert {source.path}: {error!r}."
    build_log = BuildLog()
    build_log.log_drop(UNREADABLE_REASON, detail)
    return [], build_log


def _build_recordings(source: Source, build_log: BuildLog) -> list[tuple[Recording, bytes]]:
    takes = read_motions(source.path, source.bone_map)
    for caption in source.captions:
        if caption.take and caption.take not in takes:
            build_log.log_drop(
                "caption for a take that is not there", f"{source.name} {caption.take}"
            )
    recordings = []
    for take, raw_motion in takes.items():
        name = f"{source.name} {take}".strip()
        segments, frame_range = clean_take(
            remove_flexion_bias(raw_motion, source.overbend), name, build_log
        )
        clips: list[list[Clip]] = [[] for _ in segments]
        plans: dict[tuple[int, int, int], dict] = {}
        for caption in source.get_captions(take):
            clip_spans = list(_split_clips(caption, segments, frame_range))
            if caption.text and not clip_spans:
                build_log.log_drop("caption without clean motion", f"{name}: {caption.text}")
            for segment_index, start, stop, is_loose in clip_spans:
                if (segment_index, start, stop) not in plans:
                    plans[segment_index, start, stop] = describe_motion(
                        segments[segment_index][1][start:stop]
                    ).to_dict()
                plan = plans[segment_index, start, stop]
                text = caption.text or generate_caption(Plan.from_dict(plan))
                clip = Clip(start=start, stop=stop, caption=text, loose=is_loose, plan=plan)
                if not caption.text:
                    offset = segments[segment_index][0]
                    clip.draft = Draft(
                        file=source.name,
                        take=take,
                        start=(offset + start) / FPS,
                        end=(offset + stop) / FPS,
                    )
                clips[segment_index].append(clip)
        for (_, motion), segment_clips in zip(segments, clips, strict=True):
            split = source.get_split(take)
            recording = Recording(source=name, split=split, frames=len(motion), clips=segment_clips)
            recordings.append((recording, storage.pack_motion(motion)))
    return recordings


def _split_clips(
    caption: Caption, segments: list[tuple[int, Motion]], frame_range: range
) -> Iterator[tuple[int, int, int, bool]]:
    """Yield (segment index, start frame, stop frame, is_loose) for each clip of `caption`."""
    caption_start = max(frame_range.start, round((caption.start or 0) * FPS))
    caption_stop = (
        frame_range.stop if caption.end is None else min(frame_range.stop, round(caption.end * FPS))
    )
    max_frame_count = MAX_CLIP_SECONDS * FPS
    is_loose = caption_stop - caption_start > max_frame_count * _CLIP_TOLERANCE
    covered_frame_count = sum(
        max(0, min(caption_stop, segment_start + len(segment)) - max(caption_start, segment_start))
        for segment_start, segment in segments
    )
    for segment_index, (offset, motion) in enumerate(segments):
        start, stop = max(caption_start - offset, 0), min(caption_stop - offset, len(motion))
        usable_frame_count = covered_frame_count if is_loose else stop - start
        if stop - start >= MIN_SECONDS * FPS and (
            usable_frame_count >= _MIN_COVERAGE * (caption_stop - caption_start) or not caption.text
        ):
            clip_count = int(np.ceil((stop - start) / max_frame_count)) if is_loose else 1
            boundaries = np.linspace(start, stop, clip_count + 1).astype(int).tolist()
            yield from (
                (segment_index, clip_start, clip_stop, is_loose)
                for clip_start, clip_stop in itertools.pairwise(boundaries)
            )
