"""Text-motion alignment (TMA): a text encoder and a motion encoder with one embedding space."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from motiondoor.inference import text_backbone
from motiondoor.inference.control_signals import TEXT_KINDS
from motiondoor.motion.features import FEATURE_COUNT, FRAMES_PER_TOKEN
from motiondoor.plan.schema import PART_NAMES
from motiondoor_training.config import AlignmentConfig
from motiondoor_training.networks.transformer import (
    MASKED_LOGIT,
    TransformerLayer,
    compute_positional_encoding,
)

PROMPT_KIND_INDEX = TEXT_KINDS.index("prompt")
ANCHOR_PRIOR = 4.0  # a logit offset: most attributes are absent from a clause


class TextEncoder(nn.Module):
    """Encodes the backbone's token features. Sentence vectors confuse left and right."""

    def __init__(self, config: AlignmentConfig, dropout: float = 0.0) -> None:
        super().__init__()
        self.anchored, self.pooled = config.anchored, config.pooled
        self.embedding = config.embedding
        self.read = nn.Sequential(
            nn.Dropout(2 * dropout), nn.Linear(text_backbone.FEATURE_WIDTH, config.width)
        )
        self.kinds = nn.Embedding(len(TEXT_KINDS), config.width)
        self.layers = nn.ModuleList(TransformerLayer(config, dropout) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width)
        self.heads = nn.Linear(config.width, len(TEXT_KINDS) * config.embedding)

    def compute_logits(self, tokens: Tensor, token_mask: Tensor, kind: Tensor) -> Tensor:
        """Return (texts, embedding) for (texts, tokens, 384) `tokens` and (texts,) `kind`."""
        word_states = self.read(3 * tokens)
        x = torch.cat(
            [
                self.kinds(kind)[:, None],
                word_states + 0.3 * compute_positional_encoding(word_states),
            ],
            dim=1,
        )
        bias = (1 - torch.cat([token_mask[:, :1], token_mask], dim=1))[:, None, None] * MASKED_LOGIT
        for layer in self.layers:
            x = layer(x, bias)
        head_logits = self.heads(self.norm(x[:, 0])).unflatten(1, (len(TEXT_KINDS), -1)).float()
        kind_mask = kind[:, None] == torch.arange(len(TEXT_KINDS), device=kind.device)
        return (head_logits * kind_mask[..., None]).sum(dim=1)

    def forward(self, tokens: Tensor, token_mask: Tensor, kind: Tensor) -> Tensor:
        """Return (texts, embedding). A phrase's embedding is the sum over its clauses."""
        if self.pooled:
            pooled_states = (tokens * token_mask[..., None]).sum(dim=1)
            sentence_embedding = pooled_states @ self.read.get_parameter("1.weight").T
            return functional.normalize(sentence_embedding[:, : self.embedding].float(), dim=-1)
        logits = self.compute_logits(tokens, token_mask, kind)
        direction = functional.normalize(logits, dim=-1)
        if not self.anchored:
            return direction
        return torch.where(
            kind[:, None] == PROMPT_KIND_INDEX, direction, torch.sigmoid(logits - ANCHOR_PRIOR)
        )


class MotionEncoder(nn.Module):
    def __init__(self, config: AlignmentConfig, dropout: float = 0.0) -> None:
        super().__init__()
        self.read = nn.Linear(FEATURE_COUNT * FRAMES_PER_TOKEN, config.width)
        self.layers = nn.ModuleList(TransformerLayer(config, dropout) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width)
        self.whole = nn.Linear(config.width, config.embedding)
        self.parts = nn.Linear(config.width, len(PART_NAMES) * config.embedding)

    def forward(
        self, normalized_features: Tensor, period_of_token: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return (batch, embedding) for clips, and (batch, periods, 6, embedding) for parts."""
        x = self.read(normalized_features.reshape(*period_of_token.shape, -1))
        x = x + compute_positional_encoding(x)
        for layer in self.layers:
            x = layer(x)
        x = self.norm(x)
        period_mask = functional.one_hot(period_of_token).transpose(1, 2).to(x)
        pooled_states = period_mask @ x / period_mask.sum(dim=2, keepdim=True).clamp(min=1)
        return self.whole(x.mean(dim=1)), self.parts(pooled_states).unflatten(
            2, (len(PART_NAMES), -1)
        )


class Alignment(nn.Module):
    def __init__(self, config: AlignmentConfig, dropout: float = 0.0) -> None:
        super().__init__()
        self.text, self.motion = TextEncoder(config, dropout), MotionEncoder(config, dropout)
