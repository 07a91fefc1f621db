"""The interface between the trainer and a stage."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from motiondoor_training.batching.loader import BatchSource, JointBatchSource

MAX_LOADED_WINDOWS = 96  # in one batch from a loader; a step may sample more from a buffer


class Stage(ABC, nn.Module):
    """Holds the network that it trains, and the batches that a loader has produced for it."""

    network: nn.Module
    batch_source: BatchSource
    loads_per_step = 1.0  # batches from `batch_source` that hold one step's windows
    pretrained_parameters: Sequence[Tensor] = ()  # trained with AdamW, at a reduced rate
    min_batch_count = 1  # to store before the first step
    is_capturable = False  # `compute_loss` reads nothing from the host, so it fits a CUDA graph

    @abstractmethod
    def store_batch(self, batch: Any) -> None:
        """Store a batch from `batch_source`."""

    def sample_shape(self, rng: np.random.Generator) -> Hashable:
        """Sample a key for the tensor shapes of the next step."""
        return None

    @abstractmethod
    def compute_loss(self, shape: Any) -> Tensor:
        """Return the loss on stored windows, for a key from `sample_shape`."""

    def compute_validation_metrics(self) -> dict[str, float]:
        """Return metrics on the validation split, or none if it is empty."""
        return {}

    @abstractmethod
    def count_epoch_examples(self) -> int: ...


class JointStage(Stage):
    """Stages that take each step together, on one network or on several. The first validates.

    Stages with the same `batch_source` receive the same batches.
    """

    def __init__(self, stages: Sequence[Stage]) -> None:
        super().__init__()
        self.submodules = nn.ModuleList(stages)
        self.network = nn.ModuleList(dict.fromkeys(stage.network for stage in stages))
        self._stages = stages
        self._sources = list(dict.fromkeys(stage.batch_source for stage in stages))
        self.batch_source = JointBatchSource(self._sources)
        self.loads_per_step = stages[0].loads_per_step
        self.min_batch_count = max(stage.min_batch_count for stage in stages)

    def store_batch(self, batch: list[Any]) -> None:
        for stage in self._stages:
            stage.store_batch(batch[self._sources.index(stage.batch_source)])

    def sample_shape(self, rng: np.random.Generator) -> Hashable:
        return tuple(stage.sample_shape(rng) for stage in self._stages)

    def compute_loss(self, shape: Sequence[Any]) -> Tensor:
        stage_shape_pairs = zip(self._stages, shape, strict=True)
        return torch.stack(
            [stage.compute_loss(stage_shape) for stage, stage_shape in stage_shape_pairs]
        ).mean()

    def compute_validation_metrics(self) -> dict[str, float]:
        return self._stages[0].compute_validation_metrics()

    def count_epoch_examples(self) -> int:
        return self._stages[0].count_epoch_examples()
