"""Evaluation of a model through the inference backend, against a dataset's real motion."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist
from tqdm import tqdm

from motiondoor.arrays import compute_norm
from motiondoor.errors import FormatError, PlanError
from motiondoor.generator import Generator
from motiondoor.inference.adherence import compute_adherence
from motiondoor.inference.best_of_n import sample_features
from motiondoor.inference.model import Model
from motiondoor.inference.sampler import Conditioning
from motiondoor.motion import postprocess
from motiondoor.motion.features import FPS, compute_motion_features, to_motion
from motiondoor.plan.schema import Period, Plan
from motiondoor_training.dataset.feature_store import Corpus
from motiondoor_training.dataset.storage import Clip, Dataset, Split
from motiondoor_training.evaluation.evaluator import Evaluator
from motiondoor_training.evaluation.metrics import (
    compute_confidence_interval,
    compute_text_motion_metrics,
)
from motiondoor_training.evaluation.nearest_neighbor import compute_nearest_training_distance
from motiondoor_training.evaluation.physical_metrics import (
    compute_physical_metrics,
    compute_reconstruction_errors,
)

MIN_RELIABLE_TOP3 = 0.5
REPEATED_CAPTION_COUNT, REPEAT_COUNT = 12, 4  # for multimodality


def evaluate_model(
    model_directory: Path,
    dataset_directory: Path,
    split: Split,
    max_captions: int,
    evaluator_steps: int | None = None,
    backbone: Path | None = None,
) -> dict[str, Any]:
    """Return the model's metrics on up to `max_captions` captions of `split`.

    Plans come from the captions alone. Only the duration is taken from the real motion.
    """
    generator, dataset = Generator.load(model_directory, backbone), Dataset(dataset_directory)
    training_corpus, held_out_corpus = Corpus.load(dataset, "train"), Corpus.load(dataset, split)
    if training_corpus is None or held_out_corpus is None:
        raise FormatError(
            f"Evaluation needs recordings in the train and {split} splits of {dataset_directory}."
        )
    summary: dict[str, Any] = {
        "split": split,
        "tokenizer_error_mm": compute_tokenizer_error(generator.model, held_out_corpus),
    }
    rng = np.random.default_rng(0)
    clips = [clip for clip in held_out_corpus.clips if not clip.loose] or held_out_corpus.clips
    clips = [clips[index] for index in rng.permutation(len(clips))[:max_captions]]
    if len(clips) < 2:
        return summary | {"captions": len(clips)}
    evaluator = Evaluator(training_corpus, generator.model.backbone)
    evaluator.load_or_train(dataset, evaluator_steps)

    real_features = [held_out_corpus.features[clip.start : clip.stop] for clip in clips]
    conditionings = [build_caption_conditioning(generator, clip) for clip in clips]
    raw_features = [
        sample_features(generator.create_sampler(seed), conditioning)
        for seed, conditioning in enumerate(tqdm(conditionings, "captions", disable=None))
    ]
    raw_motions, processed_motions = (
        [to_motion(clip) for clip in raw_features],
        [postprocess.postprocess_motion(clip, FPS) for clip in raw_features],
    )
    generated_features = [compute_motion_features(motion) for motion in processed_motions]

    text_embeddings, reference_embeddings = (
        evaluator.embed_texts([clip.caption for clip in clips]),
        evaluator.embed_motions(real_features),
    )
    clip_ids = np.array([clip.start for clip in clips])
    metrics = {
        name: compute_text_motion_metrics(
            text_embeddings, evaluator.embed_motions(features), reference_embeddings, clip_ids, rng
        )
        | compute_physical_metrics(motions)
        | {
            "nearest_training_clip_cm": compute_confidence_interval(
                compute_nearest_training_distance(features, training_corpus), 100
            )
        }
        for name, features, motions in (
            ("real", real_features, list(map(to_motion, real_features))),
            ("ours", generated_features, processed_motions),
        )
    }
    metrics["ours"]["multimodality"] = compute_confidence_interval(
        [
            pdist(
                evaluator.embed_motions(
                    [
                        sample_features(generator.create_sampler(seed), conditioning)
                        for seed in range(REPEAT_COUNT)
                    ]
                )
            ).mean()
            for conditioning in conditionings[:REPEATED_CAPTION_COUNT]
        ]
    )
    planned_samples = [
        (clip, conditioning)
        for clip, conditioning in zip(generated_features, conditionings, strict=True)
        if conditioning.phrases.any()
    ]
    if generator.model.settings.anchored and planned_samples:
        metrics["ours"]["plan_adherence"] = compute_confidence_interval(
            [
                compute_adherence(clip[None], conditioning)[0]
                for clip, conditioning in planned_samples
            ]
        )
    displacements = [
        compute_norm(raw_motion.positions - processed_motion.positions).mean()
        for raw_motion, processed_motion in zip(raw_motions, processed_motions, strict=True)
    ]
    metrics["ours_without_cleanup"] = compute_physical_metrics(raw_motions) | {
        "cleanup_moves_cm": compute_confidence_interval(displacements, 100)
    }
    is_reliable = (
        len(clips) >= 32 and metrics["real"]["r_precision_top3"]["mean"] >= MIN_RELIABLE_TOP3
    )
    counts = {"captions": len(clips), "captions_without_a_plan": len(clips) - len(planned_samples)}
    return summary | counts | {"evaluator_counts": bool(is_reliable)} | metrics


def compute_tokenizer_error(model: Model, corpus: Corpus) -> dict[str, float]:
    """Return the mean joint position errors in millimeters, excluding root drift."""
    errors = [
        compute_reconstruction_errors(model, features)
        for features in np.split(corpus.features, corpus.recording_offsets[1:-1])
    ]
    return {
        name: round(
            1000
            * float(np.concatenate([recording_errors[name] for recording_errors in errors]).mean()),
            2,
        )
        for name in errors[0]
    }


def build_caption_conditioning(generator: Generator, clip: Clip) -> Conditioning:
    """Return the conditioning for the caption, with an empty plan if the planner rejects it."""
    caption, seconds = clip.caption, (clip.stop - clip.start) / FPS
    try:
        plan = generator.plan(caption, seconds)
    except PlanError:
        plan = Plan((Period({}),))
    return generator.build_conditioning(caption, plan, seconds)
