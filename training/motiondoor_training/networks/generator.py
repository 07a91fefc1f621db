"""The generators: the paper's two, which predict codes, and one that denoises latents."""

import torch
from torch import Tensor, nn

from motiondoor_training.config import AugmentationRates, GeneratorConfig
from motiondoor_training.networks.generator_backbone import GeneratorBackbone

# One for each augmentation, and a last one for "not stated". All zeros asks for unaugmented motion.
FLAG_COUNT = len(AugmentationRates.model_fields) + 1


class CodeGenerator(GeneratorBackbone):
    """Predicts one layer of codes. `codebooks` is (streams, layers it predicts, codes, latent).

    The base generator sees the known codes of layer 0 and predicts the masked ones. The residual
    generator sees the sum of the layers below, and a token selects the layer to predict.
    """

    code_vectors: Tensor
    latent_scale: Tensor

    def __init__(
        self, config: GeneratorConfig, embedding_width: int, codebooks: Tensor, dropout: float = 0.0
    ) -> None:
        stream_count, layer_count, code_count, latent_width = codebooks.shape
        super().__init__(config, embedding_width, stream_count, latent_width, dropout)
        self.register_buffer(
            "code_vectors", torch.zeros(layer_count, stream_count, code_count, latent_width)
        )
        self.register_buffer("latent_scale", torch.ones(stream_count, 1))
        self.layer_token = nn.Embedding(layer_count, config.width) if layer_count > 1 else None
        self.ask = nn.Linear(config.width, stream_count * (latent_width + config.code_rank))
        self.code_keys = nn.Parameter(
            0.1 * torch.randn(layer_count, stream_count, code_count, config.code_rank)
        )
        self.code_bias = nn.Parameter(torch.zeros(layer_count, stream_count, 1, code_count))

    def set_codebooks(self, codebooks: Tensor, base_codebooks: Tensor) -> None:
        """Store the code vectors. Inputs and logits use them, so similar codes share gradients."""
        vectors = codebooks.transpose(0, 1)
        self.code_vectors.copy_(vectors / vectors.std(dim=(2, 3), keepdim=True).clamp(min=1e-6))
        self.latent_scale.copy_(1 / base_codebooks.std(dim=(1, 2))[:, None].clamp(min=1e-6))

    def forward(
        self, latents: Tensor, known_mask: Tensor, layer: Tensor, *conditioning: Tensor
    ) -> Tensor:
        """Return (streams, batch, tokens, codes) logits for `latents`.

        `known_mask` is 0 for a masked code. `layer` is a (1,) index into this generator's layers.
        """
        inputs = torch.cat([latents * self.latent_scale, torch.ones_like(latents[..., :1])], dim=3)
        x = self.read_motion((inputs * known_mask[..., None]).flatten(2))
        x = self.compute_hidden_states(
            x, self.layer_token(layer) if self.layer_token else None, *conditioning
        )
        keys = torch.cat([self.code_vectors[layer], self.code_keys[layer]], dim=3)[0]
        queries = self.ask(x).reshape(-1, keys.shape[0], keys.shape[2]).transpose(0, 1)
        logits = 0.3 * queries @ keys.transpose(1, 2) + self.code_bias[layer][0].to(queries.dtype)
        return logits.reshape(keys.shape[0], x.shape[0], x.shape[1], keys.shape[1])


class Denoiser(GeneratorBackbone):
    """Predicts clean latents from noisy ones, so no codebook limits the poses that it can reach."""

    def __init__(
        self,
        config: GeneratorConfig,
        embedding_width: int,
        stream_count: int,
        latent_width: int,
        dropout: float = 0.0,
    ) -> None:
        super().__init__(config, embedding_width, stream_count, latent_width, dropout)
        self.read_signal = nn.Linear(3 * stream_count, config.width, bias=False)
        self.answer = nn.Linear(config.width, stream_count * (latent_width + 1))
        nn.init.zeros_(self.answer.weight)
        self.flag_embedding = None
        if config.flagged:
            self.flag_embedding = nn.Parameter(torch.zeros(FLAG_COUNT, config.width))
            self.default_flags = nn.Buffer(torch.zeros(1, FLAG_COUNT))

    def forward(
        self,
        latents: Tensor,
        signal_scale: Tensor,
        *conditioning: Tensor,
        flags: Tensor | None = None,
    ) -> Tensor:
        """Denoise standardized (batch, tokens, streams, latent) `latents`.

        `signal_scale` is (batch, tokens, streams): 1 for a clean latent, and 0 for pure noise.
        `flags` is (batch, FLAG_COUNT), and is given in training only.
        """
        x = self.read_motion(torch.cat([latents, signal_scale[..., None]], dim=3).flatten(2))
        x = x + self.read_signal(
            4 * torch.cat([signal_scale.sqrt(), signal_scale**3, signal_scale**24], dim=2)
        )
        if self.flag_embedding is not None:
            flags = self.default_flags if flags is None else flags
            x = x + (flags @ self.flag_embedding)[:, None]
        output = self.answer(self.compute_hidden_states(x, None, *conditioning)).float()
        output = output.unflatten(2, (signal_scale.shape[2], -1))
        return output[..., 1:] + output[..., :1] * latents
