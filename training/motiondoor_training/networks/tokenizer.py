"""The residual VQ-VAE that turns motion features into streams of codes, and back."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from vector_quantize_pytorch import ResidualVQ

from motiondoor.motion.features import (
    FEATURE_COUNT,
    HEAD_COLUMNS,
    LEFT_ARM,
    RIGHT_ARM,
    SPINE_COLUMNS,
)
from motiondoor_training.config import CoderName, TokenizerConfig

QUANTIZER_DROPOUT = 0.2
_ALL_COLUMNS = list(range(FEATURE_COUNT))
_COLUMNS_BY_CODER: dict[CoderName, list[list[int]]] = {
    "whole": [_ALL_COLUMNS],
    # The leg stream includes the root and the pelvis.
    "legs": [
        _ALL_COLUMNS[: SPINE_COLUMNS.start] + _ALL_COLUMNS[HEAD_COLUMNS.stop : LEFT_ARM.start]
    ],
    "spine": [_ALL_COLUMNS[SPINE_COLUMNS]],
    "head": [_ALL_COLUMNS[HEAD_COLUMNS]],
    "arms": [_ALL_COLUMNS[LEFT_ARM], _ALL_COLUMNS[RIGHT_ARM]],
}


class TimeConvolution(nn.Linear):
    """A 3-tap convolution on (batch, time, channels), as one matrix product for CPU speed."""

    def __init__(self, input_width: int, output_width: int, dilation: int = 1) -> None:
        super().__init__(3 * input_width, output_width)
        self.dilation = dilation

    def forward(self, input: Tensor) -> Tensor:
        dilation = self.dilation
        padded_input = torch.cat(
            [input[:, :1]] * dilation + [input] + [input[:, -1:]] * dilation, dim=1
        )
        return super().forward(
            torch.cat(
                [padded_input[:, : -2 * dilation], input, padded_input[:, 2 * dilation :]], -1
            )
        )


class _Block(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.mix = TimeConvolution(width, width, dilation)
        self.out = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.out(functional.silu(self.mix(x)))


class _TimeReshape(nn.Module):
    """Stacks or unstacks frames, so that the last dimension has `channel_count` entries."""

    def __init__(self, channel_count: int) -> None:
        super().__init__()
        self.channels = channel_count

    def forward(self, x: Tensor) -> Tensor:
        return x.reshape(x.shape[0], -1, self.channels)


class _Autoencoder(nn.Module):
    """The encoder, codebooks and decoder of one stream."""

    def __init__(self, feature_count: int, width: int, config: TokenizerConfig) -> None:
        super().__init__()
        self.encoder = nn.Sequential()
        self.decoder = nn.Sequential(TimeConvolution(config.latent, width))
        levels = list(
            zip([feature_count] + [width] * len(config.strides), config.strides, strict=False)
        )
        for channel_count, stride in levels:
            self.encoder.extend(
                [_TimeReshape(channel_count * stride), nn.Linear(channel_count * stride, width)]
            )
            self.encoder.extend(_Block(width, dilation) for dilation in config.dilations)
        self.encoder.append(nn.Linear(width, config.latent))
        for channel_count, stride in reversed(levels):
            self.decoder.extend(_Block(width, dilation) for dilation in config.dilations)
            self.decoder.extend(
                [nn.Linear(width, channel_count * stride), _TimeReshape(channel_count)]
            )
        self.quantiser = ResidualVQ(
            dim=config.latent,
            num_quantizers=config.layers,
            codebook_size=config.codes,
            decay=0.98,
            dead_code_threshold_ratio=0.1,
            rotation_trick=False,
        )


class Tokenizer(nn.Module):
    """Both arms share one autoencoder: the right arm's features are mirrored."""

    mean: Tensor
    spread: Tensor

    def __init__(self, config: TokenizerConfig) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURE_COUNT))
        self.register_buffer("spread", torch.ones(FEATURE_COUNT))
        self.columns = [_COLUMNS_BY_CODER[name] for name in config.coders]
        self.streams = [len(columns) for columns in self.columns]
        self.coders = nn.ModuleList(
            _Autoencoder(len(_COLUMNS_BY_CODER[name][0]), width, config)
            for name, width in config.coders.items()
        )
        self.decoded_order = np.argsort(np.concatenate(self.columns, axis=None)).tolist()

    def normalize_features(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    def get_codebooks(self) -> Tensor:
        """Return (streams, layers, codes, latent)."""
        codebooks = [autoencoder.quantiser.codebooks for autoencoder in self._get_autoencoders()]
        return torch.stack(
            [
                codebook
                for codebook, stream_count in zip(codebooks, self.streams, strict=True)
                for _ in range(stream_count)
            ]
        )

    def encode(self, features: Tensor) -> Tensor:
        """Encode (batch, frames, 140) features as (batch, tokens, streams, latent)."""
        x, latents = self.normalize_features(features), []
        for autoencoder, streams in zip(self._get_autoencoders(), self.columns, strict=True):
            stream_latents = autoencoder.encoder(
                torch.cat([x[..., columns] for columns in streams])
            )
            latents += stream_latents.unflatten(0, (len(streams), -1)).unbind(0)
        return torch.stack(latents, dim=2).float()

    def quantize_latents(self, latents: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return per-layer vectors, (batch, tokens, streams, layers) codes and commitment loss."""
        vectors, codes, commitment_loss = [], [], latents.new_zeros(())
        for autoencoder, stream_latents in zip(
            self._get_autoencoders(), latents.split(self.streams, dim=2), strict=True
        ):
            _, indices, losses, layer_vectors = autoencoder.quantiser(
                stream_latents.flatten(1, 2), return_all_codes=True
            )
            vectors.append(layer_vectors.unflatten(2, stream_latents.shape[1:3]))
            codes.append(indices.unflatten(1, stream_latents.shape[1:3]))
            commitment_loss = commitment_loss + losses.mean()
        return torch.cat(vectors, dim=3), torch.cat(codes, dim=2), commitment_loss

    def decode(self, latents: Tensor) -> Tensor:
        """Decode (batch, tokens, streams, latent) to (batch, frames, 140) features."""
        stream_features: list[Tensor] = []
        for autoencoder, stream_latents in zip(
            self._get_autoencoders(), latents.split(self.streams, dim=2), strict=True
        ):
            decoded_features = autoencoder.decoder(torch.cat(stream_latents.unbind(2)))
            stream_features += decoded_features.unflatten(0, (stream_latents.shape[2], -1)).unbind(
                0
            )
        return (
            torch.cat(stream_features, dim=-1)[..., self.decoded_order].float() * self.spread
            + self.mean
        )

    def _get_autoencoders(self) -> list[_Autoencoder]:
        return cast(list[_Autoencoder], list(self.coders))

    def forward(self, features: Tensor, max_layers: int | None = None) -> tuple[Tensor, Tensor]:
        """Return the reconstruction from `max_layers` layers, and the commitment loss."""
        latents = self.encode(features)
        vectors, _, commitment_loss = self.quantize_latents(latents)
        vectors = vectors[:max_layers].detach()
        if self.training:
            layer_count, device = len(vectors), features.device
            layer_counts = torch.randint(1, layer_count + 1, (len(features),), device=device)
            is_truncated = torch.rand(len(features), device=device) < QUANTIZER_DROPOUT
            layer_mask = ~is_truncated | (
                torch.arange(layer_count, device=device)[:, None] < layer_counts
            )
            vectors = vectors * layer_mask.to(vectors)[..., None, None, None]
        return self.decode(latents + (vectors.sum(dim=0) - latents).detach()), commitment_loss
