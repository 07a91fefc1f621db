"""Trains the base generator on masked codes, and the residual generator on the higher layers."""

import torch
from torch import Tensor
from torch.nn import functional

from motiondoor_training.batching.masking import sample_hidden_codes
from motiondoor_training.stages.generator import Columns, GeneratorStage

TARGET_TEMPERATURE = 0.1  # of the soft target, relative to the nearest code's distance


class CodeStage(GeneratorStage):
    def _compute_batch_loss(self, batch: Columns) -> Tensor:
        codes, latents, is_residual = (
            batch["codes"],
            batch["latents"].float(),
            self.name == "residual",
        )
        stream_count, layer_count = codes.shape[2:]
        # Lower layers matter more, so they are sampled more often.
        layer = 1 + int((layer_count - 1) * torch.rand(()) ** 2.5) if is_residual else 0
        stream_indices = torch.arange(stream_count, device=self._device)
        vectors = [self.codebooks[stream_indices, i, codes[..., i]] for i in range(max(layer, 1))]
        model_input = torch.stack(vectors).sum(dim=0)
        is_masked = sample_hidden_codes(codes.shape[:3], self._device, self.augment) | is_residual
        logits = self.network(
            model_input,
            (is_masked == is_residual).float(),
            codes.new_tensor([max(layer - 1, 0)]),
            *self._sample_conditioning(batch),
        )
        residuals = latents - model_input if is_residual else latents
        loss_sum = latents.new_zeros(())
        with torch.autocast(self._device.type, enabled=False):
            for stream_index in range(stream_count):
                target = codes[:, :, stream_index, layer].flatten()
                if self.augment:
                    target = _compute_soft_target(
                        residuals[:, :, stream_index].flatten(0, 1),
                        self.codebooks[stream_index, layer],
                    )
                stream_logits = logits[stream_index].flatten(0, 1).float()
                losses = functional.cross_entropy(stream_logits, target, reduction="none")
                loss_sum = loss_sum + (losses * is_masked[..., stream_index].flatten()).sum()
        return loss_sum / is_masked.sum()


def _compute_soft_target(latents: Tensor, codebook: Tensor) -> Tensor:
    distances = torch.addmm((codebook**2).sum(dim=1), latents, codebook.T, alpha=-2)
    min_distance = distances.amin(dim=1, keepdim=True) + (latents**2).sum(dim=1, keepdim=True)
    return (distances / (-TARGET_TEMPERATURE * min_distance.clamp(min=1e-6))).softmax(dim=1)
