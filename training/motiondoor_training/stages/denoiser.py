"""Trains a generator to predict clean latents from noisy ones."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor

from motiondoor.inference.diffusion import compute_latent_statistics
from motiondoor_training.batching.masking import sample_hidden_region
from motiondoor_training.stages.generator import Columns, GeneratorStage

# Of the logarithm of sigma. A static pose survives strong noise, since many tokens repeat it, so
# most of the motion is determined at high noise.
LOG_SIGMA_MEAN, LOG_SIGMA_STD = 0.7, 1.3
LEG_WEIGHT = 2.0
FLAG_DROPOUT = 0.3


class DenoiserStage(GeneratorStage):
    is_capturable = True
    # With a teacher, its prediction is the target. Training on a model's own samples instead would
    # apply their guidance twice.
    teacher: Callable[..., Tensor] | None = None

    @cached_property
    def _latent_statistics(self) -> tuple[Tensor, ...]:
        statistics = compute_latent_statistics(self.codebooks.cpu().numpy())
        return tuple(torch.from_numpy(values).to(self._device) for values in statistics)

    def _compute_batch_loss(self, batch: Columns) -> Tensor:
        mean, std = self._latent_statistics
        clean_latents = (batch["latents"].float() - mean) / std
        window_count, _, stream_count, _ = clean_latents.shape
        is_masked = sample_hidden_region(clean_latents.shape[:3], self._device)
        sigma = torch.exp(
            LOG_SIGMA_MEAN + LOG_SIGMA_STD * torch.randn_like(clean_latents[:, :1, :1, 0])
        )
        signal_scale = torch.rsqrt(1 + (sigma * is_masked) ** 2)
        noise = (sigma * is_masked)[..., None] * torch.randn_like(clean_latents)
        noisy_latents = signal_scale[..., None] * (clean_latents + noise)
        inputs = (noisy_latents, signal_scale, *self._sample_conditioning(batch))
        if self.teacher:
            with torch.no_grad():
                target, flags = self.teacher(*inputs), None
        else:
            is_unflagged = self._sample_uniform(window_count, 1) < FLAG_DROPOUT
            flags = torch.cat([batch["flags"] & ~is_unflagged, is_unflagged], dim=1).float()
            target = clean_latents
        errors = (self.network(*inputs, flags=flags) - target).square().mean(dim=3)
        is_leg_stream = torch.arange(stream_count, device=self._device) == 0
        weights = is_masked * (1 + 1 / (sigma**2 + 0.15)) * (1 + (LEG_WEIGHT - 1) * is_leg_stream)
        # The square root keeps large motion from dominating the small errors of a static pose.
        return torch.sqrt((weights * errors).mean(dim=1) + 0.05).mean()
