"""Builds a run's stages from its corpus, its texts and, when fine-tuning, its replay."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from motiondoor.errors import FormatError
from motiondoor.inference.model import Model
from motiondoor.inference.model_config import InputLayout
from motiondoor.inference.text_backbone import TextBackbone
from motiondoor.plan.phrase_text import mirror_text
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.batching.batch_sampler import BatchSampler
from motiondoor_training.batching.loader import WorkerPool
from motiondoor_training.batching.replay import generate_replay_corpus
from motiondoor_training.batching.text_feature_cache import TextFeatureCache
from motiondoor_training.config import Schedule, StageName
from motiondoor_training.dataset.feature_store import Corpus
from motiondoor_training.dataset.storage import Dataset, Split
from motiondoor_training.networks.model import Networks
from motiondoor_training.stages.alignment import AlignmentStage
from motiondoor_training.stages.base import JointStage, Stage
from motiondoor_training.stages.denoiser import DenoiserStage
from motiondoor_training.stages.masked_modeling import CodeStage
from motiondoor_training.stages.tokenizer import TokenizerStage


@dataclass
class StageFactory:
    dataset: Dataset
    networks: Networks
    layout: InputLayout
    backbone: TextBackbone
    device: torch.device
    workers: WorkerPool
    temporary_directory: Path  # for features that may not fit in memory
    teacher_model: Model | None  # the model whose samples are replayed
    schedule: Schedule

    def __post_init__(self) -> None:
        self._teacher = deepcopy(self.networks.base).eval() if self.teacher_model else None

    @cached_property
    def corpus(self) -> Corpus:
        corpus = self._load_corpus("train")
        if corpus is None:
            raise FormatError(
                f"The dataset {self.dataset.directory} has nothing in its train split."
            )
        if not (corpus.clips or self.schedule.augment):
            raise FormatError(f"This preset needs captions, and {self.dataset.directory} has none.")
        if self.schedule.augment:
            corpus.precompute_statistics(self.workers.map)
        return corpus

    def create_stage(self, name: StageName) -> Stage:
        is_synthetic = not self.teacher_model
        stage = self._create_corpus_stage(name, self.corpus, self._validation_corpus, is_synthetic)
        if not self.teacher_model:
            return stage
        replay_stage = self._create_corpus_stage(name, self._replay_corpus, None, is_synthetic=True)
        if isinstance(replay_stage, DenoiserStage) and self._teacher:
            replay_stage.teacher = self._teacher.forward
        return JointStage([stage, replay_stage])

    @cached_property
    def _validation_corpus(self) -> Corpus | None:
        return self._load_corpus("val")

    @cached_property
    def _replay_corpus(self) -> Corpus:
        assert self.teacher_model
        captions = {clip.caption.lower() for clip in self.corpus.clips}
        return generate_replay_corpus(self.teacher_model, self.schedule.replay_clip_count, captions)

    @cached_property
    def _text_cache(self) -> TextFeatureCache:
        return TextFeatureCache(self.backbone, self.device)

    def _load_corpus(self, split: Split) -> Corpus | None:
        return Corpus.load(
            self.dataset,
            split,
            self.temporary_directory,
            self.schedule.source_weights,
            self.workers.map,
            tile_cycles=self.schedule.augment and split == "train",
        )

    def _create_corpus_stage(
        self, name: StageName, corpus: Corpus, validation_corpus: Corpus | None, is_synthetic: bool
    ) -> Stage:
        """`is_synthetic` enables the augmentations that change what a window shows."""
        networks, schedule, text_cache = self.networks, self.schedule, self._text_cache
        rng = np.random.default_rng(0)  # each batch replaces it
        window_sampler = WindowSampler(corpus, rng, schedule.augment)
        if name == "tokenizer":
            return TokenizerStage(networks.tokenizer, window_sampler, validation_corpus, schedule)
        validation_sampler = (
            BatchSampler(WindowSampler(validation_corpus, rng, augment=False))
            if validation_corpus
            else None
        )
        captions = {clip.caption for clip in corpus.clips}
        prompts = sorted(
            {text.lower() for caption in captions for text in (caption, mirror_text(caption))}
        )
        text_cache.prefetch_features(prompts, self.workers)
        if name == "alignment":
            encoders = (networks.alignment, networks.tokenizer)
            batch_size = schedule.get_stage_schedule(name).batch
            stage = AlignmentStage(
                *encoders, text_cache, BatchSampler(window_sampler), validation_sampler, batch_size
            )
            text_cache.prefetch_features(
                (clause.text for clause in stage.labeled_clauses), self.workers
            )
            return stage
        if prompts:  # with any worker count, because the batching affects the rounding
            text_cache.encode_texts_cached(
                networks.alignment.text.eval().forward, [("prompt", prompt) for prompt in prompts]
            )
        sampler = BatchSampler(
            window_sampler, schedule.augmentation_rates if is_synthetic else None
        )
        stage_class = CodeStage if networks.residual else DenoiserStage
        return stage_class(
            networks,
            name,
            text_cache,
            sampler,
            validation_sampler,
            schedule.get_stage_schedule(name),
            self.layout,
        )
