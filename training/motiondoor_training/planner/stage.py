"""Trains the planner's network on the grammar's samples."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from motiondoor.planner.prompt_tokens import normalize_prompt
from motiondoor_training.batching.ring_buffer import RingBuffer
from motiondoor_training.config import StageSchedule
from motiondoor_training.planner.batches import Buckets, PlannerBatchSource
from motiondoor_training.planner.corpus import TrainingExample
from motiondoor_training.planner.grammar import resolve_tags
from motiondoor_training.planner.network import PlanTransformer
from motiondoor_training.planner.units import tag_stated_quantities
from motiondoor_training.stages.base import Stage

LABEL_SMOOTHING = 0.03
# An auxiliary loss makes the encoder identify each written example from any of its prompts.
RETRIEVAL_WEIGHT, RETRIEVAL_WIDTH, RETRIEVAL_SCALE = 0.05, 192, 16.0
TOKEN_DROPOUT = 0.04  # in written prompts, so that no single word is memorized as the key
_MASK_ID, _FIRST_WORD_ID = 103, 1000  # in BERT's vocabulary
_MEAN_SYMBOL_COUNT = 22
_PROBE_BATCH_COUNT = 4


class PlannerStage(Stage):
    is_capturable = True

    def __init__(
        self,
        transformer: PlanTransformer,
        source: PlannerBatchSource,
        example_count: int,
        held_out: Sequence[TrainingExample],
        schedule: StageSchedule,
        device: torch.device,
    ) -> None:
        super().__init__()
        self.transformer, self.batch_source, self._device = transformer, source, device
        self.projection = nn.Linear(transformer.head.in_features, RETRIEVAL_WIDTH)
        self.prototypes = nn.Embedding(example_count, RETRIEVAL_WIDTH)
        nn.init.normal_(self.prototypes.weight, std=0.02)
        self.network = nn.ModuleList([transformer, self.projection, self.prototypes])
        self.pretrained_parameters = list(transformer.encoder.parameters())
        self.loads_per_step = schedule.batch / source.sample_count
        self._example_count, self._batch_size = example_count, schedule.batch
        # Every step samples each bucket, in the proportions that the grammar produces.
        probe_batches = [
            source(np.random.default_rng(index), index) for index in range(_PROBE_BATCH_COUNT)
        ]
        counts: dict[tuple[int, int], int] = {}
        for bucket_lengths, columns in (
            item for probe_batch in probe_batches for item in probe_batch.items()
        ):
            counts[bucket_lengths] = counts.get(bucket_lengths, 0) + len(columns["symbols"])
        self._fractions = {
            bucket_lengths: count / sum(counts.values()) for bucket_lengths, count in counts.items()
        }
        self._ring_buffers = {
            bucket_lengths: RingBuffer(1 + int(schedule.buffer_windows * fraction), device)
            for bucket_lengths, fraction in self._fractions.items()
        }
        for probe_batch in probe_batches:
            self.store_batch(probe_batch)
        rng = Random(0)
        samples = (
            resolve_tags(*tag_stated_quantities(normalize_prompt(prompt), example.periods, rng))
            for example in held_out
            for prompt in example.prompts
        )
        self._validation_batches = source.pad_samples(filter(None, samples))

    def count_epoch_examples(self) -> int:
        return self._example_count

    def store_batch(self, batch: Buckets) -> None:
        for bucket_lengths in batch.keys() & self._ring_buffers.keys():
            self._ring_buffers[bucket_lengths].add_rows(self._move_columns(batch[bucket_lengths]))

    def compute_loss(self, shape: None) -> Tensor:
        losses = []
        for bucket_lengths, ring_buffer in self._ring_buffers.items():
            rows = ring_buffer.sample_rows(
                max(1, round(self._batch_size * self._fractions[bucket_lengths]))
            )
            token_ids, symbols, example_indices = (
                rows[column_name].long()
                for column_name in ("token_ids", "symbols", "example_index")
            )
            is_dropped = torch.rand(token_ids.shape, device=self._device) < TOKEN_DROPOUT
            is_dropped &= (example_indices[:, None] >= 0) & (token_ids >= _FIRST_WORD_ID)
            logits, encoder_states = self.transformer(
                token_ids.masked_fill(is_dropped, _MASK_ID), symbols[:, :-1]
            )
            losses.append(
                _sum_cross_entropy(logits, symbols[:, 1:], LABEL_SMOOTHING) / _MEAN_SYMBOL_COUNT
            )
            if RETRIEVAL_WEIGHT:
                scores = self.score_examples(encoder_states, token_ids).float()
                losses.append(
                    RETRIEVAL_WEIGHT
                    * functional.cross_entropy(
                        scores, example_indices, ignore_index=-1, reduction="sum"
                    )
                )
        return torch.stack(losses).sum() / self._batch_size

    def score_examples(self, encoder_states: Tensor, token_ids: Tensor) -> Tensor:
        """(batch, examples) logits of which written example a prompt asks for."""
        query = self.projection((encoder_states * (token_ids != 0)[..., None]).sum(dim=1))
        keys = functional.normalize(self.prototypes.weight, dim=1)
        return RETRIEVAL_SCALE * functional.normalize(query, dim=1) @ keys.T

    def compute_validation_metrics(self) -> dict[str, float]:
        """On written examples that training never sees, with the true previous symbols given."""
        loss = correct_count = symbol_count = 0.0
        for columns in map(self._move_columns, self._validation_batches.values()):
            symbols = columns["symbols"].long()
            logits, _ = self.transformer(columns["token_ids"].long(), symbols[:, :-1])
            targets = symbols[:, 1:]
            loss += _sum_cross_entropy(logits, targets, 0).item()
            correct_count += ((logits.argmax(dim=2) == targets) & (targets != 0)).sum().item()
            symbol_count += (targets != 0).sum().item()
        if not symbol_count:
            return {}
        return {
            "validation_loss": loss / symbol_count,
            "symbol_accuracy": correct_count / symbol_count,
        }

    def _move_columns(self, columns: dict[str, np.ndarray]) -> dict[str, Tensor]:
        is_cuda = self._device.type == "cuda"
        return {
            column_name: torch.from_numpy(column).to(self._device, non_blocking=is_cuda)
            for column_name, column in columns.items()
        }


def _sum_cross_entropy(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    log_probabilities = logits.float().log_softmax(dim=2)
    losses = -log_probabilities.gather(2, targets[..., None])[..., 0]
    return (losses.lerp(-log_probabilities.mean(dim=2), smoothing) * (targets != 0)).sum()
