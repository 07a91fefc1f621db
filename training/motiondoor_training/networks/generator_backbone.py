"""The transformer inside every generator, with compositional feature fusion (CFF)."""

import torch
from torch import Tensor, nn

from motiondoor.inference.control_signals import CONTROL_WIDTH, TIMING_WIDTH
from motiondoor.inference.phase_signals import PHASE_SIGNAL_WIDTH
from motiondoor.plan.schema import PART_NAMES
from motiondoor_training.config import GeneratorConfig
from motiondoor_training.networks.tokenizer import TimeConvolution
from motiondoor_training.networks.transformer import (
    MASKED_LOGIT,
    TransformerLayer,
    compute_attention,
    compute_positional_encoding,
)

_TEXT_GAIN = 4.0  # embeddings have a norm near 1, so their components are small
_MAX_TOKEN_DISTANCE, _MAX_PERIOD_DISTANCE = 24, 2


class Fusion(nn.Module):
    """Each sixth of the channels attends to one body part's phrases; a linear map joins them."""

    def __init__(
        self, config: GeneratorConfig, embedding_width: int, preferred_offset: int
    ) -> None:
        super().__init__()
        group_width = config.width // len(PART_NAMES)
        self.norm = nn.LayerNorm(config.width)
        self.query = nn.Parameter(
            torch.randn(len(PART_NAMES), group_width, group_width) / group_width
        )
        self.key_value = nn.Parameter(
            torch.randn(len(PART_NAMES), embedding_width, 2 * group_width) / embedding_width**0.5
        )
        self.join = nn.Linear(config.width, config.width, bias=False)
        offsets = torch.arange(-_MAX_PERIOD_DISTANCE, _MAX_PERIOD_DISTANCE + 1)
        initial_bias = 4.0 * (offsets == preferred_offset) - 2.0 * (
            offsets.abs() == _MAX_PERIOD_DISTANCE
        )
        self.period_bias = (
            nn.Parameter(initial_bias.repeat(len(PART_NAMES), 1)) if config.timed else None
        )

    def forward(self, x: Tensor, phrases: Tensor, offsets: Tensor, padding_bias: Tensor) -> Tensor:
        """Attend from (batch, tokens, width) `x` to (6, batch, periods, embedding) `phrases`.

        `offsets` is one-hot (batch, tokens, periods, 5), and `padding_bias` is an attention bias.
        """
        groups = self.norm(x).unflatten(2, (len(PART_NAMES), -1)).permute(2, 0, 1, 3)
        query = (groups.flatten(1, 2) @ self.query).reshape(groups.shape)
        key_value_projection = (phrases.flatten(1, 2) @ self.key_value).reshape(
            *phrases.shape[:3], -1
        )
        group_width = self.query.shape[1]
        bias = padding_bias
        if self.period_bias is not None:
            bias = bias + (offsets @ self.period_bias.T).permute(3, 0, 1, 2)
        attention_output = compute_attention(
            query,
            key_value_projection[..., :group_width],
            key_value_projection[..., group_width:],
            bias,
        )
        return x + self.join(attention_output.permute(1, 2, 0, 3).flatten(2))


class GeneratorBackbone(nn.Module):
    def __init__(
        self,
        config: GeneratorConfig,
        embedding_width: int,
        stream_count: int,
        latent_width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        width, self.timed, self.fusion = config.width, config.timed, config.fusion
        self.read_motion = (TimeConvolution if config.timed else nn.Linear)(
            stream_count * (latent_width + 1), width
        )
        self.read_controls = nn.Linear(CONTROL_WIDTH, width, bias=False)
        self.read_prompt = nn.Linear(embedding_width, width)
        if config.timed:
            self.read_period = nn.Linear(len(PART_NAMES) * embedding_width, width, bias=False)
            self.read_beats = nn.Linear(PHASE_SIGNAL_WIDTH, width, bias=False)
            self.read_timing = nn.Linear(TIMING_WIDTH, width, bias=False)
            distance = torch.arange(-_MAX_TOKEN_DISTANCE, _MAX_TOKEN_DISTANCE + 1).abs()
            slopes = 2.0 ** -torch.linspace(0, 6, config.heads)
            self.distance_bias = nn.Parameter(
                -(slopes[:, None] * distance).repeat(config.layers, 1, 1)
            )
        self.layers = nn.ModuleList(TransformerLayer(config, dropout) for _ in range(config.layers))
        self.fusions = nn.ModuleList(
            Fusion(config, embedding_width, (1, -1, 0)[layer_index % 3])
            for layer_index in range(config.layers)
        )
        self.norm = nn.LayerNorm(width)

    def compute_hidden_states(
        self,
        x: Tensor,  # (batch, tokens, width), the embedded motion
        layer_token: Tensor | None,
        prompt: Tensor,  # (batch, embedding), zeros for none
        phrases: Tensor,  # (batch, periods, 6, embedding), zeros for an unspecified part
        period: Tensor,  # (batch, tokens)
        timing: Tensor,  # (batch, tokens, TIMING_WIDTH)
        phases: Tensor,  # (batch, tokens, PHASE_SIGNAL_WIDTH), zeros where not periodic
        controls: Tensor,  # (batch, tokens, CONTROL_WIDTH)
    ) -> Tensor:
        if self.fusion == "joined":
            prompt = prompt + nn.functional.normalize(phrases.sum(dim=(1, 2)), dim=-1)
        if self.fusion != "parts":
            phrases = 0 * phrases
        x = x + self.read_controls(controls)
        prefix_tokens = [self.read_prompt(_TEXT_GAIN * prompt)[:, None]]
        if layer_token is not None:
            prefix_tokens.append(layer_token.expand_as(prefix_tokens[0]).to(prefix_tokens[0].dtype))
        phrases = _TEXT_GAIN * phrases
        period_offsets = torch.arange(phrases.shape[1], device=period.device) - period[..., None]
        if self.timed:
            period_states = (period_offsets == 0).to(x.dtype) @ self.read_period(phrases.flatten(2))
            x = (
                x
                + period_states
                + self.read_timing(timing)
                + self.read_beats(_TEXT_GAIN * phases)
                + sum(prefix_tokens)
            )
        else:
            x = x + compute_positional_encoding(x)
            phrases = phrases + 0.3 * compute_positional_encoding(phrases)[:, None]
        offset_range = torch.arange(
            -_MAX_PERIOD_DISTANCE, _MAX_PERIOD_DISTANCE + 1, device=period.device
        )
        offsets = (
            period_offsets.clamp(-_MAX_PERIOD_DISTANCE, _MAX_PERIOD_DISTANCE)[..., None]
            == offset_range
        ).to(x.dtype)
        padding_bias = (period_offsets[:, -1:] > 0).to(x.dtype) * MASKED_LOGIT
        phrases = phrases.permute(2, 0, 1, 3).to(x.dtype).contiguous()
        prefix = torch.cat(prefix_tokens, dim=1)
        for layer_index, (block, fusion) in enumerate(zip(self.layers, self.fusions, strict=True)):
            states = block(
                torch.cat([prefix, x], dim=1),
                self._compute_attention_bias(layer_index, x, len(prefix_tokens)),
            )
            prefix, x = (
                states[:, : len(prefix_tokens)],
                fusion(states[:, len(prefix_tokens) :], phrases, offsets, padding_bias),
            )
        return self.norm(x)

    def _compute_attention_bias(
        self, layer_index: int, x: Tensor, prefix_length: int
    ) -> Tensor | None:
        if not self.timed:
            return None
        positions = torch.arange(x.shape[1], device=x.device)
        distance = (positions - positions[:, None]).clamp(
            -_MAX_TOKEN_DISTANCE, _MAX_TOKEN_DISTANCE
        ) + _MAX_TOKEN_DISTANCE
        return nn.functional.pad(
            self.distance_bias[layer_index][:, distance], (prefix_length, 0, prefix_length, 0)
        )
