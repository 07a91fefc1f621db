"""Adapts torch networks to the `Model` interface, so that the sampler can run them."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from motiondoor.arrays import Array
from motiondoor.inference.model import Model
from motiondoor.inference.model_config import (
    DEFAULT_MODEL_DIRECTORY,
    WEIGHTS_FILE,
    InputLayout,
    ModelSettings,
    SamplingConfig,
)
from motiondoor.inference.text_backbone import TextBackbone
from motiondoor_training.export import iterate_graphs
from motiondoor_training.networks.model import Networks


class _TorchSession:
    def __init__(
        self, function: Callable[..., Tensor], input_names: list[str], device: torch.device
    ) -> None:
        self._function, self._input_names, self._device = function, input_names, device

    @torch.no_grad()
    def run(self, _: None, arrays: dict[str, Array]) -> list[Array]:
        tensors = (torch.tensor(arrays[name], device=self._device) for name in self._input_names)
        return [self._function(*tensors).float().cpu().numpy()]


class TorchModel(Model):
    def __init__(
        self,
        networks: Networks,
        backbone: TextBackbone,
        sampling: SamplingConfig,
        anchored: bool = True,
    ) -> None:
        self._networks, architecture = networks, networks.architecture
        settings = ModelSettings(
            backbone_hash=backbone.hash,
            embedding=architecture.alignment.embedding,
            anchored=anchored and architecture.alignment.anchored,
            sampling=sampling,
            architecture=architecture.model_dump(mode="json"),
            training={},
            hashes={WEIGHTS_FILE: ""},
            layout=InputLayout(),
        )
        self._initialize_sessions(
            DEFAULT_MODEL_DIRECTORY,
            settings,
            backbone,
            networks.tokenizer.get_codebooks().cpu().numpy(),
        )

    def _open_graph(self, graph: str) -> Any:
        spec = next(spec for spec in iterate_graphs(self._networks) if spec.name == graph)
        function = getattr(self._networks.get_submodule(spec.module_name), spec.method)
        return _TorchSession(function, list(spec.inputs), self._networks.tokenizer.mean.device)
