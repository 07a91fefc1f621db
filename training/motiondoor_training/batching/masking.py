"""Which latents are hidden from a generator in training, and which controls it is given.

Every mask is sampled on the training device.
"""

import torch
from torch import Tensor, nn

from motiondoor.inference.control_signals import CONTROL_WIDTHS, POSE_CONTROLS

CONTROL_PROBABILITY = 0.3
_MAX_KEY_TOKENS = 4
# The controls that are given together, and the probability that they are given on every token.
_CONTROL_SETS = (
    (POSE_CONTROLS, 0.05),
    (POSE_CONTROLS, 0.05),
    (("left_arm_pose",), 0.3),
    (("right_arm_pose",), 0.3),
    (("left_hand",), 0.15),
    (("right_hand",), 0.15),
    (("left_hand", "right_hand"), 0.15),
    (("place",), 0.3),
    (("place", "facing"), 0.2),
    (("facing",), 0.3),
    (("speed",), 0.9),
    (("travel",), 0.9),
    (("travel",), 0.9),
    (("travel", "turn"), 0.9),
    (("travel", "turn"), 0.9),
    (("height",), 0.3),
)


def sample_hidden_region(shape: torch.Size, device: torch.device) -> Tensor:
    """Sample (count, tokens, streams) booleans: usually all, else a time span or some streams."""
    window_count, token_count, stream_count = shape
    times = torch.arange(token_count, device=device) / token_count
    first_time, second_time, mode_sample = torch.rand(3, window_count, 1, device=device)
    start, stop = torch.minimum(first_time, second_time), torch.maximum(first_time, second_time)
    is_middle = (times >= start - 0.1) & (times <= stop + 0.1)
    time_mask = torch.where(mode_sample < 0.97, is_middle, times <= stop)
    time_mask = (mode_sample < 0.76) | torch.where(
        mode_sample < 0.88, times >= 0.6 * start, time_mask
    )
    stream_mask = torch.rand(window_count, 1, stream_count, device=device) < 0.5
    stream_mask |= ~stream_mask.any(dim=2, keepdim=True) | (
        torch.rand(window_count, 1, 1, device=device) > 0.12
    )
    return time_mask[..., None] & stream_mask


def sample_hidden_codes(shape: torch.Size, device: torch.device, use_regions: bool) -> Tensor:
    """Sample (count, tokens, streams) booleans: a cosine-distributed fraction of a region."""
    region_mask = sample_hidden_region(shape, device) | (not use_regions)
    mask_fraction = torch.cos(torch.rand(shape[0], 1, 1, device=device) * torch.pi / 2)
    scores = torch.where(region_mask, torch.rand(shape, device=device), torch.inf)
    return (scores < mask_fraction) | (scores == scores.amin(dim=(1, 2), keepdim=True))


class ControlMaskSampler(nn.Module):
    """Enables one or two control sets in some windows: on all tokens, a span or key tokens."""

    def __init__(self) -> None:
        super().__init__()
        columns = [
            [name in names for name, width in CONTROL_WIDTHS.items() for _ in range(width + 1)]
            for names, _ in _CONTROL_SETS
        ]
        self.set_columns = nn.Buffer(torch.tensor(columns))
        self.dense_probabilities = nn.Buffer(
            torch.tensor([probability for _, probability in _CONTROL_SETS])
        )

    def forward(self, window_count: int, token_count: int) -> Tensor:
        """Sample (window_count, token_count, CONTROL_WIDTH) booleans."""
        device = self.set_columns.device

        def sample_uniform(*shape: int) -> Tensor:
            return torch.rand(window_count, *shape, device=device)

        set_indices = torch.randint(len(_CONTROL_SETS), (window_count, 2), device=device)
        key_token_indices = torch.randint(
            -2, token_count + 2, (window_count, 2, _MAX_KEY_TOKENS, 1), device=device
        )
        offsets = torch.arange(token_count, device=device) - key_token_indices.clamp(
            0, token_count - 1
        )
        is_key = (offsets == 0) & (sample_uniform(2, _MAX_KEY_TOKENS, 1) < 0.5)
        span_tokens = 1 + 15 * sample_uniform(2, 1) * (sample_uniform(2, 1) < 0.3)
        span_mask = (offsets[:, :, 0] >= 0) & (offsets[:, :, 0] < span_tokens)
        is_dense = sample_uniform(2, 1) < self.dense_probabilities[set_indices][..., None]
        control_mask = is_dense | span_mask | is_key.any(dim=2)
        control_mask &= sample_uniform(1, 1) < CONTROL_PROBABILITY
        control_mask[:, 1] &= sample_uniform(1) < 0.5
        return (control_mask[..., None] & self.set_columns[set_indices][:, :, None]).any(dim=1)
