"""Muon for the hidden matrices and AdamW for the rest, with no host synchronization."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from motiondoor_training.config import StageSchedule

MAX_GRADIENT_NORM = 1.0
_MOMENTUM = 0.95
_NEWTON_SCHULZ_COEFFICIENTS, _NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 5
_MIN_MUON_WIDTH = 32


class Optimizer:
    """Every gradient is a view of `flat_gradient`, and `learning_rate` is a tensor on the device.

    `torch.optim.Muon` always orthogonalizes in bf16, which is 20 times slower than fp32 on a CPU
    without native bf16. This class also stacks the matrices of each shape into one batch.
    """

    def __init__(
        self,
        network: nn.Module,
        schedule: StageSchedule,
        use_bf16: bool,
        pretrained_parameters: Sequence[Tensor] = (),
    ) -> None:
        parameters = [p for p in network.parameters() if p.requires_grad]
        device, sizes = parameters[0].device, [p.numel() for p in parameters]
        self.learning_rate = torch.zeros((), device=device)
        self._pretrained_rate = torch.zeros((), device=device)
        self._pretrained_rate_factor = schedule.pretrained_rate_factor
        pretrained_set = set(pretrained_parameters)
        self.flat_gradient = torch.zeros(sum(sizes), device=device)
        for parameter, gradient in zip(parameters, self.flat_gradient.split(sizes), strict=True):
            parameter.grad = gradient.view_as(parameter)
        self._weight_decay = schedule.weight_decay
        self._muon_dtype = torch.bfloat16 if use_bf16 else torch.float32
        matrices_by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for module in network.modules() if schedule.optimizer == "muon" else ():
            if not isinstance(module, nn.Linear) or module.weight in pretrained_set:
                continue
            if min(module.weight.shape) >= _MIN_MUON_WIDTH:
                matrices_by_shape[module.weight.shape].append(module.weight)
        self._matrix_groups = list(matrices_by_shape.values())
        self._momenta = [
            torch.zeros(len(matrix_group), *matrix_group[0].shape, device=device)
            for matrix_group in self._matrix_groups
        ]
        matrices = {matrix for group in self._matrix_groups for matrix in group}
        parameter_groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p not in matrices and p not in pretrained_set]},
            {"params": [p for p in parameters if p in pretrained_set], "lr": self._pretrained_rate},
        ]
        self._adamw = torch.optim.AdamW(
            parameter_groups,
            lr=self.learning_rate,
            betas=(0.9, 0.99),
            weight_decay=0 if matrices else schedule.weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )

    @torch.no_grad()
    def step(self) -> Tensor:
        """Clip, apply and zero the gradient. Return its norm before clipping."""
        gradient_norm = torch.linalg.vector_norm(self.flat_gradient)
        self.flat_gradient.mul_((MAX_GRADIENT_NORM / (gradient_norm + 1e-6)).clamp(max=1))
        self._pretrained_rate.copy_(self.learning_rate * self._pretrained_rate_factor)
        self._adamw.step()
        for group, momentum in zip(self._matrix_groups, self._momenta, strict=True):
            gradient = torch.stack([matrix.grad for matrix in group])  # type: ignore[misc]
            nesterov_gradient = gradient.lerp(momentum.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            # This scale matches the root mean square of an AdamW update.
            update = (
                0.2
                * max(group[0].shape) ** 0.5
                * _orthogonalize_matrices(nesterov_gradient, self._muon_dtype)
            )
            update += self._weight_decay * torch.stack(group)
            torch._foreach_sub_(group, (self.learning_rate * update).unbind())
        self.flat_gradient.zero_()
        return gradient_norm

    def state_dict(self) -> dict[str, Any]:
        return {"adamw": self._adamw.state_dict(), "momenta": self._momenta}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        # The stored groups would replace `learning_rate` by a copy.
        self._adamw.load_state_dict(state["adamw"])
        self._adamw.param_groups[0]["lr"] = self.learning_rate
        self._adamw.param_groups[1]["lr"] = self._pretrained_rate
        for momentum, saved_momentum in zip(self._momenta, state["momenta"], strict=True):
            momentum.copy_(saved_momentum)


def _orthogonalize_matrices(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Run Newton-Schulz iterations on (count, rows, columns)."""
    is_tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if is_tall else matrices
    x = (x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)).to(dtype)
    linear_coefficient, cubic_coefficient, quintic_coefficient = _NEWTON_SCHULZ_COEFFICIENTS
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram_matrix = x @ x.mT
        x = torch.baddbmm(
            x,
            torch.baddbmm(
                gram_matrix,
                gram_matrix,
                gram_matrix,
                beta=cubic_coefficient,
                alpha=quintic_coefficient,
            ),
            x,
            beta=linear_coefficient,
        )
    return (x.mT if is_tall else x).float()
