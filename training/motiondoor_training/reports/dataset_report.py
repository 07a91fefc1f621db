"""A dataset's HTML report. Expensive statistics are measured on a random sample."""

import base64
import io
import random
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from motiondoor.arrays import normalize_vectors
from motiondoor.atomic_write import write_atomically
from motiondoor.describe import fine_grained
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.errors import ModelError
from motiondoor.inference.model import Model
from motiondoor.motion.features import FPS, compute_motion_features
from motiondoor.motion.motion import Motion
from motiondoor.plan.phrase_text import split_clauses
from motiondoor.plan.schema import PART_NAMES
from motiondoor.plan.words import GLUE, split_words
from motiondoor.preview import draw_contact_sheet
from motiondoor_training.dataset.build_log import BuildLog
from motiondoor_training.dataset.storage import REPORT_FILE, Dataset, Recording
from motiondoor_training.evaluation.physical_metrics import compute_reconstruction_errors

_SAMPLE_COUNT = 100
_PREVIEW_COUNT = 10
_MAX_LISTED_COUNT = 15
_MAX_PLOTTED_COUNT = 250
_MAX_FRAMES = 400


def write_dataset_report(dataset: Dataset, build_log: BuildLog) -> None:
    """Write REPORT_FILE to the directory of `dataset`."""
    recordings = dataset.index.recordings
    sample_indices = random.Random(0).sample(
        range(len(recordings)), min(_SAMPLE_COUNT, len(recordings))
    )
    sampled_recordings = list(dataset.read_recordings(sample_indices))
    clips = [clip for recording in recordings for clip in recording.clips]
    caption_counts = Counter(clip.caption for clip in clips)
    sampled_clips = random.Random(0).sample(clips, min(5000, len(clips)))
    phrase_counts = Counter(
        period[part]
        for clip in sampled_clips
        for period in clip.periods
        for part in PART_NAMES
        if part in period
    )
    word_counts = Counter(
        word.text
        for clip in sampled_clips
        for word in split_words(clip.caption)
        if word.stem not in {*GLUE, ",", "and"}
    )
    template_values: dict[str, Any] = {
        "totals": dataset.index.compute_totals(),
        "groups": build_log.group_entries(),
        "captions": caption_counts.most_common(_MAX_LISTED_COUNT),
        "words": word_counts.most_common(_MAX_LISTED_COUNT),
        "previews": _render_previews(sampled_recordings[:_PREVIEW_COUNT]),
        "periods": sorted(Counter(len(clip.periods) for clip in clips).items()),
        "phrases": Counter(
            clause for text in phrase_counts.elements() for clause in split_clauses(text)
        ).most_common(_MAX_LISTED_COUNT),
        "descriptions": _count_descriptions([motion for _, motion in sampled_recordings]),
    }
    try:
        model = Model()
        template_values |= _measure_reconstruction(model, sampled_recordings) | {
            "points": _project_text_embeddings(model, [*caption_counts], [*phrase_counts])
        }
    except ModelError as error:  # without the backbone, only these sections are omitted
        template_values["missing"] = str(error)
    template = Path(__file__).with_name("dataset_report.html").read_text("utf-8")
    with write_atomically(dataset.directory / REPORT_FILE) as path:
        path.write_text(jinja2.Template(template, autoescape=True).render(template_values), "utf-8")


def _render_previews(sampled_recordings: list[tuple[Recording, Motion]]) -> str:
    rows = [
        (
            f"{recording.source}: {recording.clips[0].caption}"[:150],
            motion[recording.clips[0].start : recording.clips[0].stop],
        )
        if recording.clips
        else (recording.source, motion[: int(10 * FPS)])
        for recording, motion in sampled_recordings
    ]
    file = io.BytesIO()
    draw_contact_sheet(rows, 8).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def _count_descriptions(motions: list[Motion]) -> dict[str, list[tuple[str, int]]]:
    pose_batches = (PoseBatch.from_motion(motion[:_MAX_FRAMES]) for motion in motions[:30])
    descriptions = [
        description
        for pose_batch in pose_batches
        for description in fine_grained.list_descriptions(pose_batch)
    ]
    return {
        "intensity": Counter(
            fine_grained.INTENSITY_WORDS[description.intensity] for description in descriptions
        ).most_common(),
        "speed": Counter(
            fine_grained.SPEED_WORDS[description.speed] for description in descriptions
        ).most_common(),
        "descriptor": Counter(description.descriptor for description in descriptions).most_common(
            _MAX_LISTED_COUNT
        ),
    }


def _measure_reconstruction(
    model: Model, sampled_recordings: list[tuple[Recording, Motion]]
) -> dict[str, Any]:
    errors = [
        (
            recording.source,
            1000
            * compute_reconstruction_errors(model, compute_motion_features(motion[:_MAX_FRAMES]))[
                "all_layers"
            ].mean(),
        )
        for recording, motion in sampled_recordings
    ]
    sorted_errors = sorted(
        ((name, round(error, 1)) for name, error in errors), key=lambda item: -item[1]
    )
    return {
        "errors": sorted_errors[:5],
        "mean_error": np.mean([error for _, error in errors]),
        "sampled": len(errors),
    }


def _project_text_embeddings(
    model: Model, captions: list[str], phrases: list[str]
) -> list[tuple[str, str, float, float]]:
    from sklearn.manifold import TSNE  # slow to import, and only needed here

    texts = [
        (kind, text)
        for kind, candidates in (("caption", captions), ("phrase", phrases))
        for text in random.Random(0).sample(candidates, min(_MAX_PLOTTED_COUNT, len(candidates)))
    ]
    if len(texts) < 8:
        return []
    vectors = normalize_vectors(
        np.array([model.backbone.compute_features(text).mean(axis=0) for _, text in texts])
    )
    points = TSNE(perplexity=min(30, len(texts) / 4), max_iter=400, random_state=0).fit_transform(
        vectors
    )
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-9)
    return [(kind, text, x, y) for (kind, text), (x, y) in zip(texts, points.tolist(), strict=True)]
