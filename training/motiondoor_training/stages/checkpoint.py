"""One stage's checkpoint file: weights, optimizer state and progress."""

import os
import pickle
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn

from motiondoor.atomic_write import write_atomically
from motiondoor.errors import ModelError
from motiondoor_training.stages.optimizer import Optimizer


@dataclass
class TrainingState:
    step: int = 0
    seconds: float = 0.0
    metrics: dict[str, float] = field(default_factory=dict)


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise ModelError(f"The checkpoint {path} is damaged; delete it to continue.") from error


def restore_checkpoint(
    checkpoint: dict[str, Any] | None, path: Path, network: nn.Module, optimizer: Optimizer
) -> TrainingState:
    if checkpoint is None:
        return TrainingState()
    try:
        network.load_state_dict(checkpoint.pop("network"))
        optimizer.load_state_dict(checkpoint.pop("optimizer"))
        return TrainingState(**checkpoint)
    except (RuntimeError, KeyError, ValueError, TypeError) as error:
        raise ModelError(
            f"The checkpoint {path} is from a run with other settings; delete it to continue."
        ) from error


def write_checkpoint(
    path: Path, state: TrainingState, network: nn.Module, optimizer: Optimizer
) -> None:
    weights = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        torch.save(asdict(state) | weights, file)
        file.flush()
        os.fsync(file.fileno())  # or a power loss destroys the previous checkpoint too
