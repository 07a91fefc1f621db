"""The transformer layer that the text encoder, the motion encoder and the generators share."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from motiondoor_training.config import TransformerConfig

MASKED_LOGIT = -1e4


class TransformerLayer(nn.Module):
    def __init__(self, config: TransformerConfig, dropout: float) -> None:
        super().__init__()
        self.head_count = config.heads
        self.attention_norm, self.feed_norm = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        self.query_key_value = nn.Linear(config.width, 3 * config.width, bias=False)
        self.merge = nn.Linear(config.width, config.width, bias=False)
        self.expand = nn.Linear(config.width, config.feed_forward)
        self.contract = nn.Linear(config.feed_forward, config.width, bias=False)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        """Transform (batch, tokens, width); `bias` is added to the attention scores."""
        qkv_projection = self.query_key_value(self.attention_norm(x)).unflatten(
            2, (3, self.head_count, -1)
        )
        query, key, value = qkv_projection.permute(2, 0, 3, 1, 4).unbind(0)
        x = x + self.dropout(
            self.merge(compute_attention(query, key, value, bias).transpose(1, 2).flatten(2))
        )
        return x + self.dropout(self.contract(functional.relu(self.expand(self.feed_norm(x)))))


def compute_attention(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
    # The fused kernel is slower on a CPU, for short sequences with a learned bias.
    scores = query @ key.transpose(-1, -2) * query.shape[-1] ** -0.5
    return (scores if bias is None else scores + bias.to(scores.dtype)).softmax(dim=-1) @ value


def compute_positional_encoding(sequence: Tensor) -> Tensor:
    """Return (length, width) sinusoids for a (batch, length, ..., width) `sequence`."""
    width = sequence.shape[-1]
    frequencies = torch.exp(
        torch.arange(0, width, 2, device=sequence.device) * (-math.log(1000.0) / width)
    )
    angles = torch.arange(sequence.shape[1], device=sequence.device)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)
