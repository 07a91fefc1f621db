"""Trains the tokenizer to reconstruct motion."""

import itertools
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from motiondoor.arrays import Array
from motiondoor.motion import features as layout
from motiondoor.motion.contacts import SOLE_JOINTS
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.batching.encoder_batches import sample_tokenizer_batch
from motiondoor_training.batching.ring_buffer import RingBuffer
from motiondoor_training.config import Schedule
from motiondoor_training.dataset.feature_store import Corpus
from motiondoor_training.networks.kinematics import (
    compute_joint_positions,
    compute_joint_velocities,
)
from motiondoor_training.networks.tokenizer import Tokenizer
from motiondoor_training.stages.base import MAX_LOADED_WINDOWS, Stage

COMMITMENT_WEIGHT = 0.02
_MAX_VALIDATION_RECORDINGS = 24


def set_statistics(tokenizer: Tokenizer, corpus: Corpus) -> None:
    """Set the tokenizer's feature normalization to the corpus's mean and standard deviation."""
    for buffer, values in zip((tokenizer.mean, tokenizer.spread), corpus.mean_and_std, strict=True):
        buffer.copy_(torch.from_numpy(values))


class TokenizerStage(Stage):
    network: Tokenizer

    def __init__(
        self,
        network: Tokenizer,
        window_sampler: WindowSampler,
        validation: Corpus | None,
        schedule: Schedule,
    ) -> None:
        super().__init__()
        self.network, self.validation = network, validation
        self.uses_kinematic_loss = schedule.kinematic_losses
        self._frame_count = len(window_sampler.corpus.features)
        stage_schedule = schedule.get_stage_schedule("tokenizer")
        self._batch_size = stage_schedule.batch
        load_size = min(self._batch_size, 2 * MAX_LOADED_WINDOWS)
        self.batch_source = partial(
            sample_tokenizer_batch, window_sampler, schedule.augmentation_rates, load_size
        )
        self.loads_per_step = self._batch_size / load_size
        self._buffer = RingBuffer(stage_schedule.buffer_windows, network.mean.device)

    def count_epoch_examples(self) -> int:
        return self._frame_count

    def store_batch(self, batch: Array) -> None:
        self._buffer.add_rows({"features": torch.from_numpy(batch).to(self.network.mean.device)})

    def compute_loss(self, shape: None) -> Tensor:
        features = self._buffer.sample_rows(self._batch_size)["features"]
        reconstruction, commitment_loss = self.network(features)
        with torch.autocast(features.device.type, enabled=False):
            error = (reconstruction - features) / self.network.spread
            loss = functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.3)
            if self.uses_kinematic_loss:
                loss = loss + _compute_kinematic_loss(reconstruction, features)
        return loss + COMMITMENT_WEIGHT * commitment_loss

    def compute_validation_metrics(self) -> dict[str, float]:
        """Return mean joint position errors in heading space, which excludes root drift."""
        if self.validation is None:
            return {}
        errors: dict[str, list[Tensor]] = {"joint_error_mm": [], "base_layer_error_mm": []}
        spans = list(itertools.pairwise(self.validation.recording_offsets))
        for start, stop in spans[:: 1 + len(spans) // _MAX_VALIDATION_RECORDINGS]:
            trimmed_features = self.validation.features[start : stop - (stop - start) % 4]
            features = torch.from_numpy(trimmed_features)[None].to(self.network.mean.device)
            for max_layers, distances in zip((None, 1), errors.values(), strict=True):
                reconstruction, _ = self.network(features, max_layers)
                distances.append(
                    _compute_smooth_norm(
                        compute_joint_positions(reconstruction) - compute_joint_positions(features)
                    ).flatten()
                )
        return {
            name: 1000 * torch.cat(distances).mean().item() for name, distances in errors.items()
        }


def _compute_smooth_norm(vectors: Tensor) -> Tensor:
    return ((vectors * vectors).sum(dim=0) + 1e-8).sqrt()


def _compute_kinematic_loss(reconstruction: Tensor, features: Tensor) -> Tensor:
    positions, target_positions = (
        compute_joint_positions(reconstruction),
        compute_joint_positions(features),
    )
    velocity_error = compute_joint_velocities(reconstruction, positions) - compute_joint_velocities(
        features, target_positions
    )
    contacts = features[:, :-1, layout.CONTACT_COLUMNS].permute(2, 0, 1)
    # Twist of the chest or the head moves no joint, but is visible.
    rotation_error = (reconstruction - features)[
        ..., layout.SPINE_COLUMNS.start : layout.HEAD_COLUMNS.stop
    ]
    root_drift = (reconstruction - features)[..., : layout.ROOT_HEIGHT].cumsum(dim=1) / layout.FPS
    return (
        12 * _compute_smooth_norm(positions - target_positions).mean()
        + 0.5 * _compute_smooth_norm(velocity_error).mean()
        + 0.25 * _compute_smooth_norm(velocity_error.diff(dim=-1)).mean()
        + 0.5 * (_compute_smooth_norm(velocity_error[:, SOLE_JOINTS]) * contacts).mean()
        + 1.5 * rotation_error.abs().mean()
        + 2 * rotation_error.diff(dim=1).abs().mean()
        + 1.5 * root_drift.abs().mean()
    )
