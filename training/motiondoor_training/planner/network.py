"""The planner's network: a pretrained BERT encoder, and a transformer decoder of plan symbols."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from motiondoor.planner.network import MAX_SYMBOLS
from motiondoor.planner.prompt_tokens import FIRST_MARKER_ID
from motiondoor.planner.symbols import MAX_MARKERS

# Our module names, and BERT's for the same weights.
_BERT_EMBEDDING_NAMES = {
    "word_embedding": "word_embeddings",
    "position_embedding": "position_embeddings",
    "embedding_norm": "LayerNorm",
}
_BERT_LAYER_NAMES = {
    "attention.output": "attention.output.dense",
    "attention.query": "attention.self.query",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


@dataclass(frozen=True)
class EncoderConfig:
    """The fields of a BERT `config.json`."""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int

    @classmethod
    def read_directory(cls, directory: Path) -> "EncoderConfig":
        values = json.loads((directory / "config.json").read_bytes())
        return cls(**{name: values[name] for name in cls.__dataclass_fields__})


class Attention(nn.Module):
    def __init__(self, width: int, head_count: int) -> None:
        super().__init__()
        self.head_count = head_count
        self.query, self.output = nn.Linear(width, width), nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)

    def project_memory(self, x: Tensor) -> Tensor:
        """(batch, tokens, width) to keys and values, (2, batch, heads, tokens, head width)."""
        return self.key_value(x).unflatten(2, (2, self.head_count, -1)).permute(2, 0, 3, 1, 4)

    def forward(
        self, x: Tensor, memory: Tensor, mask: Tensor | None = None, is_causal: bool = False
    ) -> Tensor:
        query = self.query(x).unflatten(2, (self.head_count, -1)).transpose(1, 2)
        if self.training or mask is not None or is_causal:
            values = functional.scaled_dot_product_attention(
                query, memory[0], memory[1], mask, is_causal=is_causal
            )
        else:  # this exports to fewer operators, and broadcasts one memory over a beam
            scores = query @ memory[0].transpose(2, 3) * query.shape[3] ** -0.5
            values = scores.softmax(dim=3) @ memory[1]
        return self.output(values.transpose(1, 2).flatten(2))


class EncoderLayer(nn.Module):
    def __init__(self, config: EncoderConfig, dropout: float) -> None:
        super().__init__()
        width = config.hidden_size
        self.attention = Attention(width, config.num_attention_heads)
        self.attention_norm, self.output_norm = (
            nn.LayerNorm(width, 1e-12),
            nn.LayerNorm(width, 1e-12),
        )
        self.expand = nn.Linear(width, config.intermediate_size)
        self.contract = nn.Linear(config.intermediate_size, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        attention_output = self.attention(x, self.attention.project_memory(x), mask)
        x = self.attention_norm(x + self.dropout(attention_output))
        return self.output_norm(x + self.dropout(self.contract(functional.gelu(self.expand(x)))))


class BertEncoder(nn.Module):
    """Word embeddings stay frozen, so that words absent from the examples keep their meaning."""

    def __init__(self, config: EncoderConfig, dropout: float) -> None:
        super().__init__()
        width = config.hidden_size
        self.word_embedding = nn.Embedding(config.vocab_size, width).requires_grad_(False)
        self.position_embedding = nn.Embedding(config.max_position_embeddings, width)
        self.embedding_norm, self.dropout = nn.LayerNorm(width, 1e-12), nn.Dropout(dropout)
        self.layers = nn.ModuleList(
            EncoderLayer(config, dropout) for _ in range(config.num_hidden_layers)
        )

    def load_pretrained(self, directory: Path) -> None:
        weights = load_file(directory / "model.safetensors")
        state = {}
        for name in self.state_dict():
            module, _, parameter = name.rpartition(".")
            if module in _BERT_EMBEDDING_NAMES:
                state[name] = weights[f"embeddings.{_BERT_EMBEDDING_NAMES[module]}.{parameter}"]
                continue
            _, index, submodule = module.split(".", 2)
            source_names = ["attention.self.key", "attention.self.value"]
            source_names = (
                [_BERT_LAYER_NAMES[submodule]] if submodule in _BERT_LAYER_NAMES else source_names
            )
            state[name] = torch.cat(
                [
                    weights[f"encoder.layer.{index}.{source_name}.{parameter}"]
                    for source_name in source_names
                ]
            )
        state["position_embedding.weight"] += weights["embeddings.token_type_embeddings.weight"][0]
        self.load_state_dict(state)

    def forward(self, token_ids: Tensor, extra_embeddings: Tensor, mask: Tensor | None) -> Tensor:
        position_embeddings = self.position_embedding.weight[: token_ids.shape[1]]
        x = self.word_embedding(token_ids) + extra_embeddings + position_embeddings
        x = self.dropout(self.embedding_norm(x))
        for layer in self.layers:
            x = layer(x, mask)
        return x


class DecoderLayer(nn.Module):
    def __init__(self, width: int, head_count: int, dropout: float) -> None:
        super().__init__()
        self.self_attention, self.cross_attention = (Attention(width, head_count) for _ in range(2))
        self.self_norm, self.cross_norm, self.feed_norm = (nn.LayerNorm(width) for _ in range(3))
        self.expand, self.contract = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, x: Tensor, memory: Tensor, mask: Tensor | None, cache: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """With a `cache` of earlier keys and values, `x` is one position. Returns the new cache."""
        normalized_states = self.self_norm(x)
        keys_values = self.self_attention.project_memory(normalized_states)
        if cache is not None:
            keys_values = torch.cat([cache, keys_values], dim=3)
        x = x + self.dropout(
            self.self_attention(normalized_states, keys_values, is_causal=cache is None)
        )
        x = x + self.dropout(self.cross_attention(self.cross_norm(x), memory, mask))
        feed_forward_output = self.contract(functional.relu(self.expand(self.feed_norm(x))))
        return x + self.dropout(feed_forward_output), keys_values


class PlanTransformer(nn.Module):
    def __init__(
        self,
        config: EncoderConfig,
        symbol_count: int,
        decoder_layer_count: int,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        width = config.hidden_size
        self.encoder = BertEncoder(config, dropout)
        self.marker_embedding = nn.Parameter(0.05 * torch.randn(MAX_MARKERS, width))
        # A sentence encoder's last layer keeps little of each token's identity and position.
        self.token_projection = nn.Linear(width, width)
        self.source_position_embedding = nn.Embedding(config.max_position_embeddings, width)
        self.memory_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.symbol_embedding = nn.Embedding(symbol_count, width)
        self.position_embedding = nn.Embedding(MAX_SYMBOLS, width)
        for embedding in (
            self.source_position_embedding,
            self.symbol_embedding,
            self.position_embedding,
        ):
            nn.init.normal_(embedding.weight, std=0.1)
        self.layers = nn.ModuleList(
            DecoderLayer(width, max(width // 64, 1), dropout) for _ in range(decoder_layer_count)
        )
        self.head = nn.Linear(width, symbol_count)

    def encode_tokens(self, token_ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """(batch, tokens) ids to (batch, tokens, width). `mask` is (batch, 1, 1, tokens)."""
        marker_ids = torch.arange(
            FIRST_MARKER_ID, FIRST_MARKER_ID + MAX_MARKERS, device=token_ids.device
        )
        marker_embeddings = (token_ids[..., None] == marker_ids).float() @ self.marker_embedding
        lexical_embeddings = self.token_projection(
            self.encoder.word_embedding(token_ids) + marker_embeddings
        )
        position_embeddings = self.source_position_embedding.weight[: token_ids.shape[1]]
        return self.memory_norm(
            self.encoder(token_ids, marker_embeddings, mask)
            + lexical_embeddings
            + position_embeddings
        )

    def compute_memory(self, token_ids: Tensor) -> Tensor:
        """Return one prompt's keys and values: (2 x layers, 1, heads, tokens, head width)."""
        encoder_states = self.encode_tokens(token_ids)
        return torch.cat(
            [layer.cross_attention.project_memory(encoder_states) for layer in self._list_layers()]
        )

    def decode_step(
        self, symbols: Tensor, position: Tensor, memory: Tensor, cache: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(beam, symbols) logits after (beam,) `symbols` at (1,) `position`, and the new cache."""
        x = (self.symbol_embedding(symbols) + self.position_embedding(position))[:, None]
        caches = []
        for layer, layer_memory, layer_cache in zip(
            self.layers, memory.split(2), cache.split(2), strict=True
        ):
            x, layer_cache = layer(x, layer_memory, None, layer_cache)
            caches.append(layer_cache)
        return self.head(self.output_norm(x[:, 0])), torch.cat(caches)

    def forward(self, token_ids: Tensor, symbols: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, length, symbols) logits, and the encoded tokens. Token id 0 is padding."""
        mask = (token_ids != 0)[:, None, None]
        encoder_states = self.encode_tokens(token_ids, mask)
        x = self.symbol_embedding(symbols) + self.position_embedding.weight[: symbols.shape[1]]
        for layer in self._list_layers():
            x, _ = layer(x, layer.cross_attention.project_memory(encoder_states), mask, None)
        return self.head(self.output_norm(x)), encoder_states

    def _list_layers(self) -> list[DecoderLayer]:
        return list(self.layers)  # type: ignore[arg-type]
