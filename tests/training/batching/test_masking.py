import pytest
import torch

from motiondoor.inference.control_signals import CONTROL_WIDTH, CONTROL_WIDTHS
from motiondoor_training.batching.masking import (
    CONTROL_PROBABILITY,
    ControlMaskSampler,
    sample_hidden_codes,
    sample_hidden_region,
)

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


@pytest.mark.parametrize("token_count", [5, 50])
def test_masked_region_is_nonempty_contiguous_and_usually_full_length(token_count):
    mask = sample_hidden_region(torch.Size([4000, token_count, 5]), CPU)
    is_hidden = mask.any(dim=2)
    assert is_hidden.any(dim=1).all()
    span_counts = is_hidden[:, 0] + (is_hidden[:, 1:] & ~is_hidden[:, :-1]).sum(dim=1)
    assert (span_counts == 1).all()
    assert 0.6 < mask.all(dim=(1, 2)).float().mean() < 0.8


@pytest.mark.parametrize("use_regions", [False, True])
def test_every_window_has_a_hidden_code(use_regions):
    assert sample_hidden_codes(torch.Size([4000, 5, 1]), CPU, use_regions).any(dim=(1, 2)).all()


def test_hidden_code_fraction_follows_the_cosine_schedule():
    mask = sample_hidden_codes(torch.Size([4000, 50, 1]), CPU, use_regions=False)
    assert mask.float().mean() == pytest.approx(2 / torch.pi, abs=0.02)


def test_control_mask_enables_whole_controls_at_the_configured_rate():
    mask = ControlMaskSampler()(4000, 12)
    assert mask.shape == (4000, 12, CONTROL_WIDTH)
    assert mask.any(dim=(1, 2)).float().mean() == pytest.approx(CONTROL_PROBABILITY, abs=0.03)
    for columns in mask.split([width + 1 for width in CONTROL_WIDTHS.values()], dim=2):
        assert columns.any()
        assert torch.equal(columns.any(dim=2), columns.all(dim=2))
