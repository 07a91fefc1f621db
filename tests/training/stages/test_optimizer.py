from copy import deepcopy

import pytest
import torch
from torch import nn
from torch.nn import functional

from motiondoor_training.config import StageSchedule
from motiondoor_training.stages.optimizer import Optimizer

SCHEDULE = StageSchedule(batch=1, learning_rate=0.01, weight_decay=0.1)


def create_optimizer(network, use_bf16):
    optimizer = Optimizer(network, SCHEDULE, use_bf16)
    optimizer.learning_rate.fill_(SCHEDULE.learning_rate)
    return optimizer


@pytest.mark.parametrize("use_bf16", [False, True])
@pytest.mark.parametrize("sizes", [(32, 64), (64, 32)])
def test_muon_update_matches_torch(sizes, use_bf16):
    torch.manual_seed(0)
    layer = nn.Linear(*sizes)
    reference_layer, initial_weight = deepcopy(layer), layer.weight.detach().clone()
    optimizer = create_optimizer(layer, use_bf16)
    reference_optimizer = torch.optim.Muon(
        [reference_layer.weight],
        SCHEDULE.learning_rate,
        SCHEDULE.weight_decay,
        adjust_lr_fn="match_rms_adamw",
    )
    for _ in range(3):
        gradient = 0.01 * torch.randn_like(initial_weight)  # below the clipping threshold
        layer.weight.grad.copy_(gradient)
        reference_layer.weight.grad = gradient
        optimizer.step()
        reference_optimizer.step()
    actual_update, expected_update = (
        (module.weight.detach() - initial_weight).flatten() for module in (layer, reference_layer)
    )
    assert functional.cosine_similarity(actual_update, expected_update, dim=0) > 0.998
    assert actual_update.norm().item() == pytest.approx(expected_update.norm().item(), rel=0.03)


@pytest.mark.parametrize(("use_bf16", "expected"), [(False, torch.float32), (True, torch.bfloat16)])
def test_muon_orthogonalizes_in_bf16_only_on_request(use_bf16, expected, monkeypatch):
    dtypes, baddbmm = set(), torch.baddbmm

    def record_dtype(*tensors, **options):
        dtypes.update(tensor.dtype for tensor in tensors)
        return baddbmm(*tensors, **options)

    monkeypatch.setattr(torch, "baddbmm", record_dtype)
    layer = nn.Linear(32, 32)
    optimizer = create_optimizer(layer, use_bf16)
    layer(torch.ones(32)).sum().backward()
    optimizer.step()
    assert dtypes == {expected}
    assert not optimizer.flat_gradient.any()
