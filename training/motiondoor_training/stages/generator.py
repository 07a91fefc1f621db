"""The base of the generator stages: buffers of encoded windows, and their conditioning."""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from motiondoor.describe.summarizer import compute_salience
from motiondoor.inference.model_config import InputLayout
from motiondoor.plan.attribute_vocabulary import (
    BRIEFLY_ATTRIBUTE,
    KIND_BY_PART,
    MODIFIERS,
    get_style_indices,
)
from motiondoor.plan.schema import PART_NAMES
from motiondoor_training.batching.batch_sampler import BatchSampler, scale_window_count
from motiondoor_training.batching.generator_batches import (
    MAX_ATTRIBUTES,
    ONSET_STATE,
    GeneratorBatch,
    GeneratorBatchSource,
)
from motiondoor_training.batching.masking import ControlMaskSampler
from motiondoor_training.batching.ring_buffer import RingBuffer
from motiondoor_training.batching.text_feature_cache import TextFeatureCache
from motiondoor_training.config import StageName, StageSchedule
from motiondoor_training.networks.model import Networks
from motiondoor_training.stages.base import MAX_LOADED_WINDOWS, Stage

Columns = dict[str, Tensor]

# Classifier-free guidance needs the unconditional cases too.
PLAN_DROPOUT, PROMPT_DROPOUT, PHASE_DROPOUT, STYLE_DROPOUT = 0.15, 0.2, 0.15, 0.05
MISMATCHED_PROMPT_PROBABILITY = 0.08  # so that a plan overrides a prompt that contradicts it
PROMPT_NOISE_RANGE = (0.015, 0.065)  # unseen prompts embed near training captions, not on them
_ONSET_PROBABILITY = 0.75  # prompts often name a pose without the transition into it
_PHRASE_NOISE_PROBABILITY = 0.15  # of imitating the text encoder's output on free text
_VALIDATION_BATCH_COUNT, _VALIDATION_WINDOWS = 9, 32


def create_batch_source(
    networks: Networks, sampler: BatchSampler, schedule: StageSchedule
) -> GeneratorBatchSource:
    # Unaugmented captions stay true, and a studio's style has to be learned from them.
    captioned_fraction = 0.55 if sampler.rates else 0.9
    is_anchored = networks.architecture.alignment.anchored
    load_size = min(schedule.batch, MAX_LOADED_WINDOWS)
    return GeneratorBatchSource(sampler, load_size, captioned_fraction, as_text=not is_anchored)


class GeneratorStage(Stage):
    batch_source: GeneratorBatchSource

    def __init__(
        self,
        networks: Networks,
        name: StageName,
        text_cache: TextFeatureCache,
        sampler: BatchSampler,
        validation: BatchSampler | None,
        schedule: StageSchedule,
        layout: InputLayout,
    ) -> None:
        super().__init__()
        self.network, self.name = networks.get_submodule(name), name
        self.augment = sampler.window_sampler.augment
        self._text_cache, self._batch_size, self._clip_count = (
            text_cache,
            schedule.batch,
            len(sampler.clips),
        )
        self._plan_dropout = 0.3 if self.augment and not sampler.rates else PLAN_DROPOUT
        tokenizer = networks.tokenizer.eval()
        # Bound methods, so that the frozen networks are not part of this module.
        self._encode_motion = tokenizer.encode
        self._quantize_latents = tokenizer.quantize_latents if networks.residual else None
        self._embed_text = networks.alignment.text.eval().forward
        self._embedding_width = networks.architecture.alignment.embedding
        self.codebooks = tokenizer.get_codebooks().detach()
        self._device = self.codebooks.device
        self.sample_control_mask = ControlMaskSampler()
        self.statement_probabilities = nn.Buffer(_compute_statement_probabilities())
        self.style_indices = nn.Buffer(torch.tensor(list(get_style_indices().values())))
        self.attribute_mask = nn.Buffer(
            torch.from_numpy(layout.build_attribute_mask(self._embedding_width))
        )
        self.to(self._device)
        self.batch_source = create_batch_source(networks, sampler, schedule)
        self.loads_per_step = max(1, schedule.batch / MAX_LOADED_WINDOWS)
        self._ring_buffers = {
            token_count: RingBuffer(
                scale_window_count(round(schedule.buffer_windows * probability), token_count),
                self._device,
            )
            for token_count, probability in self.batch_source.token_probabilities.items()
        }
        self.min_batch_count = len(self._ring_buffers)
        self._validation_batches = []
        if validation:
            validation_schedule = schedule.model_copy(
                update={"batch": min(schedule.batch, _VALIDATION_WINDOWS)}
            )
            source, rng = (
                create_batch_source(networks, validation, validation_schedule),
                np.random.default_rng(0),
            )
            self._validation_batches = [
                self._encode_batch(source(rng, index)) for index in range(_VALIDATION_BATCH_COUNT)
            ]

    def count_epoch_examples(self) -> int:
        return self._clip_count

    def store_batch(self, batch: GeneratorBatch) -> None:
        columns = self._encode_batch(batch)
        self._ring_buffers[columns["period"].shape[1]].add_rows(columns)

    def sample_shape(self, rng: np.random.Generator) -> int:
        return self.batch_source.sample_token_count(rng)

    def compute_loss(self, shape: int) -> Tensor:
        window_count = (
            scale_window_count(self._batch_size, shape) if self.augment else self._batch_size
        )
        return self._compute_batch_loss(self._ring_buffers[shape].sample_rows(window_count))

    def compute_validation_metrics(self) -> dict[str, float]:
        if not self._validation_batches:
            return {}
        devices = [] if self._device.type == "cpu" else [self._device]
        with torch.random.fork_rng(devices, device_type=self._device.type):
            torch.manual_seed(0)
            losses = [self._compute_batch_loss(batch) for batch in self._validation_batches]
        return {"validation_loss": torch.stack(losses).mean().item()}

    @abstractmethod
    def _compute_batch_loss(self, batch: Columns) -> Tensor: ...

    @torch.no_grad()
    def _encode_batch(self, batch: GeneratorBatch) -> Columns:
        columns = {name: torch.from_numpy(values) for name, values in batch.columns.items()}
        columns["prompt"] = torch.zeros(len(batch.captions), self._embedding_width)
        if rows := [row for row, caption in enumerate(batch.captions) if caption]:
            columns["prompt"][rows] = self._text_cache.encode_texts_cached(
                self._embed_text, [("prompt", batch.captions[row]) for row in rows]
            )
        if batch.paraphrases:
            columns["phrases"] = torch.zeros(
                *columns["attributes"].shape[:3], self._embedding_width
            )
            if batch.paraphrases.texts:
                clause_embeddings = self._text_cache.encode_texts_cached(
                    self._embed_text, batch.paraphrases.texts
                )
                indices = tuple(torch.from_numpy(batch.paraphrases.indices).T)
                columns["phrases"].index_put_(indices, clause_embeddings, accumulate=True)
        # From pageable memory, a non-blocking copy is staged without waiting for the device.
        is_cuda = self._device.type == "cuda"
        columns = {
            name: column.to(self._device, non_blocking=is_cuda) for name, column in columns.items()
        }
        latents = self._encode_motion(columns.pop("features"))
        if self._quantize_latents:
            columns["codes"] = self._quantize_latents(latents)[1]
        return columns | {"latents": latents.half()}

    def _sample_conditioning(self, batch: Columns) -> tuple[Tensor, ...]:
        """Sample the prompt, phrases, periods, timing, phase signals and controls."""
        period_of_token = batch["period"].long()
        window_count, token_count = period_of_token.shape
        has_plan = self._sample_uniform(window_count) > self._plan_dropout
        if "phrases" in batch:
            phrases = batch["phrases"] * has_plan[:, None, None, None]
            phases = torch.zeros_like(batch["phases"])
        else:
            phrases, is_stated = self._sample_phrases(batch, has_plan)
            # A part has a phase signal only where its phrase states the rhythm, as in generation.
            phase_sources = batch["phase_sources"].long()
            has_phase = is_stated.gather(3, phase_sources.clamp(min=0)[..., None])[..., 0] & (
                phase_sources >= 0
            )
            has_phase = has_phase.gather(
                1, period_of_token[..., None].expand(-1, -1, len(PART_NAMES))
            )
            has_phase &= self._sample_uniform(window_count, 1, 1) > PHASE_DROPOUT
            phases = batch["phases"] * has_phase.repeat(1, 1, 4)
        controls = batch["controls"] * (
            self.sample_control_mask(window_count, token_count) & self.augment
        )
        prompt = self._sample_prompt(batch["prompt"], has_plan)
        return (
            prompt,
            phrases,
            period_of_token,
            batch["timing"].float(),
            phases.float(),
            controls.float(),
        )

    def _sample_prompt(self, embeddings: Tensor, has_plan: Tensor) -> Tensor:
        window_count = len(embeddings)
        is_mismatched = (
            has_plan
            & (self._sample_uniform(window_count) < MISMATCHED_PROMPT_PROBABILITY)
            & self.augment
        )
        embeddings = torch.where(is_mismatched[:, None], embeddings.roll(1, 0), embeddings)
        has_prompt = embeddings.any(dim=1) & (self._sample_uniform(window_count) > PROMPT_DROPOUT)
        min_noise, max_noise = PROMPT_NOISE_RANGE
        noise = (
            min_noise + (max_noise - min_noise) * self._sample_uniform(window_count, 1)
        ) * torch.randn_like(embeddings)
        return functional.normalize(embeddings + noise, dim=-1) * has_prompt[:, None]

    def _sample_phrases(self, batch: Columns, has_plan: Tensor) -> tuple[Tensor, Tensor]:
        """Sample anchored (count, periods, 6, embedding) phrases, and their attribute mask.

        Verbosity varies by window, and whole parts and single phrases are dropped at random.
        """
        attributes = batch["attributes"]
        window_count, period_count, part_count, _ = attributes.shape
        sample_uniform = self._sample_uniform
        probabilities = self.statement_probabilities * (0.4 + sample_uniform(window_count, 1, 1, 1))
        is_stated = (attributes > 0) & (sample_uniform(*attributes.shape) < probabilities)
        part_dropout = torch.where(sample_uniform(window_count, 1, 1) < 0.2, 0.5, 0.08)
        has_phrase = sample_uniform(window_count, 1, part_count) > part_dropout
        has_phrase = has_phrase & (sample_uniform(window_count, period_count, part_count) > 0.07)
        has_phrase &= has_plan[:, None, None] & is_stated[..., len(MODIFIERS) :].any(dim=3)
        is_stated &= has_phrase[..., None]
        has_onset = (is_stated & (attributes == ONSET_STATE)).any(dim=3, keepdim=True)
        has_onset &= sample_uniform(window_count, period_count, part_count, 1) < _ONSET_PROBABILITY
        phrases = torch.cat([has_onset, is_stated[..., 1:]], dim=3).float()
        spurious_activations = 0.5 * sample_uniform(*phrases.shape) ** 60 * has_phrase[..., None]
        noisy_phrases = (
            phrases * (1 - 0.5 * sample_uniform(*phrases.shape) ** 2) + spurious_activations
        )
        phrases = torch.where(
            sample_uniform(window_count, 1, 1, 1) < _PHRASE_NOISE_PROBABILITY,
            noisy_phrases,
            phrases,
        )
        phrases = functional.pad(phrases, (0, self._embedding_width - MAX_ATTRIBUTES))
        styles = (
            batch["styles"] * (has_plan & (sample_uniform(window_count) > STYLE_DROPOUT))[:, None]
        )
        phrases[:, :, 0].index_copy_(
            2, self.style_indices, styles[:, None].expand(-1, period_count, -1)
        )
        return phrases * self.attribute_mask, is_stated

    def _sample_uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=self._device)


def _compute_statement_probabilities() -> Tensor:
    """Return (6, MAX_ATTRIBUTES) probabilities of stating active attributes, by salience."""
    probabilities = np.zeros((len(PART_NAMES), MAX_ATTRIBUTES), np.float32)
    for row, kind in zip(probabilities, KIND_BY_PART.values(), strict=True):
        row[: len(compute_salience(kind))] = 0.12 + 0.17 * compute_salience(kind)
        row[: len(MODIFIERS)] = 0.75 if kind == "trajectory" else 0.5
        row[MODIFIERS.index(BRIEFLY_ATTRIBUTE)] = 2
    return torch.from_numpy(probabilities)
