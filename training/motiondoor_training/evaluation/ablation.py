"""The paper's ablation, on small generators and on actions held out from training."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch

from motiondoor.atomic_write import write_atomically
from motiondoor.errors import FormatError
from motiondoor.generator import Generator
from motiondoor.inference.best_of_n import sample_features
from motiondoor.inference.model_config import (
    DEFAULT_MODEL_DIRECTORY,
    InputLayout,
    SamplingConfig,
    compute_file_hash,
)
from motiondoor.motion import postprocess
from motiondoor.motion.features import FPS, compute_motion_features
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.batching.batch_sampler import BatchSampler
from motiondoor_training.batching.text_feature_cache import TextFeatureCache
from motiondoor_training.config import Fusion, GeneratorConfig, StageSchedule
from motiondoor_training.dataset.feature_store import Corpus
from motiondoor_training.dataset.storage import INDEX_FILE, Clip, Dataset
from motiondoor_training.evaluation.evaluator import Evaluator
from motiondoor_training.evaluation.metrics import compute_text_motion_metrics
from motiondoor_training.evaluation.runner import build_caption_conditioning
from motiondoor_training.export import load_networks
from motiondoor_training.networks.model import Networks
from motiondoor_training.stages.alignment import AlignmentStage
from motiondoor_training.stages.base import JointStage
from motiondoor_training.stages.denoiser import DenoiserStage
from motiondoor_training.stages.trainer import Trainer, start_accelerator
from motiondoor_training.torch_session import TorchModel

HELD_OUT_ACTIONS = "kick punch throw wave squat crawl climb drink golf sweep"
# Whether the text encoder is aligned with motion, and how phrases reach the generator.
VARIANTS: dict[str, tuple[bool, Fusion]] = {
    "prompt only": (False, "none"),
    "CFF*": (False, "joined"),
    "CFF": (False, "parts"),
    "TMA": (True, "joined"),
    "TMA and CFF": (True, "parts"),
}
_GENERATOR_CONFIG = GeneratorConfig(width=168, layers=2, heads=4, feed_forward=336, timed=True)


def run_ablation(
    dataset_directory: Path,
    output_directory: Path,
    actions: list[str],
    step_count: int,
    max_captions: int,
) -> dict[str, Any]:
    """Train each of VARIANTS without `actions`, and return its metrics on their captions.

    The variants use the default model's tokenizer and the same batches. Checkpoints are written to
    `output_directory`.
    """
    dataset, default_generator = Dataset(dataset_directory), Generator.load()
    full_corpus, backbone = Corpus.load(dataset, "train"), default_generator.model.backbone
    if full_corpus is None:
        raise FormatError(f"The dataset {dataset_directory} has no recordings in its train split.")
    training_corpus, held_out_clips = _split_corpus(
        full_corpus, re.compile(rf"\b({'|'.join(map(re.escape, actions))})", re.IGNORECASE)
    )
    index_hash = compute_file_hash(dataset_directory / INDEX_FILE)
    fingerprint = f"{index_hash} {step_count} {' '.join(sorted(actions))}"
    _verify_run_directory(output_directory, fingerprint)
    rng, accelerator = np.random.default_rng(0), start_accelerator()
    clips = [held_out_clips[index] for index in rng.permutation(len(held_out_clips))[:max_captions]]
    evaluator = Evaluator(full_corpus, backbone)
    evaluator.load_or_train(dataset, None)

    networks_by_variant = _build_variant_networks(load_networks(DEFAULT_MODEL_DIRECTORY)[0])
    sampler, trainer = (
        BatchSampler(WindowSampler(training_corpus, rng, augment=True)),
        Trainer(accelerator),
    )
    aligned_networks = networks_by_variant["TMA"].to(accelerator.device)
    text_caches = {
        is_aligned: TextFeatureCache(backbone, accelerator.device) for is_aligned in (True, False)
    }
    schedule = StageSchedule(steps=max(step_count // 3, 1), batch=48, learning_rate=2e-3)
    encoders = (aligned_networks.alignment, aligned_networks.tokenizer)
    stage = AlignmentStage(*encoders, text_caches[True], sampler, None, schedule.batch)
    trainer.train_stage("alignment", stage, schedule, output_directory / "alignment.pt")
    schedule = schedule.model_copy(update={"steps": step_count, "reuse_count": 5})
    stages = [
        DenoiserStage(
            networks.to(accelerator.device),
            "base",
            text_caches[VARIANTS[name][0]],
            sampler,
            None,
            schedule,
            InputLayout(),
        )
        for name, networks in networks_by_variant.items()
    ]
    for generator_stage in stages:  # the first has plans as text, so all train on the same text
        generator_stage.batch_source = stages[0].batch_source
    trainer.train_stage(
        "generators", JointStage(stages), schedule, output_directory / "generators.pt"
    )

    text_embeddings = evaluator.embed_texts([clip.caption for clip in clips])
    real_embeddings = evaluator.embed_motions(
        [full_corpus.features[clip.start : clip.stop] for clip in clips]
    )
    motion_embeddings = {"real motion": real_embeddings}
    for name, networks in networks_by_variant.items():
        # anchored=False disables root control, phase signals and resampling for all variants.
        generator = Generator(
            TorchModel(networks.eval(), backbone, SamplingConfig(), anchored=False),
            default_generator.planner,
        )
        samples = (
            sample_features(
                generator.create_sampler(seed), build_caption_conditioning(generator, clip)
            )
            for seed, clip in enumerate(clips)
        )
        motion_embeddings[name] = evaluator.embed_motions(
            [
                compute_motion_features(postprocess.postprocess_motion(features, FPS))
                for features in samples
            ]
        )
    clip_ids = np.array([clip.start for clip in clips])
    metrics = {
        name: compute_text_motion_metrics(
            text_embeddings, embeddings, real_embeddings, clip_ids, rng
        )
        for name, embeddings in motion_embeddings.items()
    }
    return {
        "captions": len(clips),
        "hours": round(len(training_corpus.features) / FPS / 3600, 1),
    } | metrics


def _verify_run_directory(output_directory: Path, fingerprint: str) -> None:
    """Reject another run's checkpoints, which may have been trained on the held-out actions."""
    fingerprint_path = output_directory / "ablation.txt"
    if (
        fingerprint_path.exists()
        and fingerprint_path.read_text("utf-8") != fingerprint
        and any(output_directory.glob("*.pt"))
    ):
        raise FormatError(
            f"{output_directory} is from a run with another dataset, --hold-out or --steps; "
            "choose another directory."
        )
    with write_atomically(fingerprint_path) as path:
        path.write_text(fingerprint, "utf-8")


def _split_corpus(corpus: Corpus, action_pattern: re.Pattern[str]) -> tuple[Corpus, list[Clip]]:
    """Return the recordings without a caption matching `action_pattern`, and the matching clips."""
    held_out_clips = [clip for clip in corpus.clips if action_pattern.search(clip.caption)]
    keep_mask = np.ones(len(corpus.recording_offsets) - 1, bool)
    keep_mask[
        np.searchsorted(corpus.recording_offsets, [clip.start for clip in held_out_clips], "right")
        - 1
    ] = False
    training_corpus = corpus.select_recordings(keep_mask)
    held_out_clips = [clip for clip in held_out_clips if not clip.loose] or held_out_clips
    if len(held_out_clips) < 2 or not training_corpus.clips:
        raise FormatError(
            "The ablation needs at least 2 captions that name the held-out actions and 1 other, "
            f"got {len(held_out_clips)} and {len(training_corpus.clips)}."
        )
    return training_corpus, held_out_clips


def _build_variant_networks(default_networks: Networks) -> dict[str, Networks]:
    networks_by_variant, encoders = {}, dict[bool, Any]()
    for name, (is_aligned, fusion) in VARIANTS.items():
        torch.manual_seed(0)
        alignment_config = default_networks.architecture.alignment.model_copy(
            update={"pooled": not is_aligned, "anchored": is_aligned}
        )
        architecture_update = {
            "alignment": alignment_config,
            "base": _GENERATOR_CONFIG.model_copy(update={"fusion": fusion}),
            "residual": None,
        }
        networks = networks_by_variant[name] = Networks(
            default_networks.architecture.model_copy(update=architecture_update)
        )
        networks.tokenizer, networks.alignment = (
            default_networks.tokenizer,
            encoders.setdefault(is_aligned, networks.alignment),
        )
    return networks_by_variant
