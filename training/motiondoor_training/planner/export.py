"""Writes a trained planner as int8 ONNX graphs, with its settings."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from motiondoor.atomic_write import write_atomically
from motiondoor.inference.model_config import compute_file_hash
from motiondoor.planner.network import DECODER_FILE, ENCODER_FILE, SETTINGS_FILE, PlannerSettings
from motiondoor_training.export import trace_module
from motiondoor_training.planner.network import PlanTransformer


class _Method(nn.Module):
    def __init__(self, transformer: PlanTransformer, name: str) -> None:
        super().__init__()
        self.transformer, self._name = transformer, name

    def forward(self, *inputs: Tensor) -> Tensor:
        return getattr(self.transformer, self._name)(*inputs)


def save_planner(transformer: PlanTransformer, settings: PlannerSettings, directory: Path) -> None:
    transformer = transformer.cpu().eval()
    token_ids = torch.arange(5)[None]
    with torch.no_grad():
        memory = transformer.compute_memory(token_ids)
    decoder_inputs = {
        "symbols": torch.arange(3),
        "position": torch.tensor([4]),
        "memory": memory,
        "cache": memory[..., :4, :].repeat(1, 3, 1, 1, 1),
    }
    graphs: dict[str, tuple[Any, ...]] = {
        ENCODER_FILE: ("compute_memory", {"token_ids": token_ids}, [(1,)], ["memory"]),
        DECODER_FILE: (
            "decode_step",
            decoder_inputs,
            [(0,), (), (3,), (1, 3)],
            ["logits", "new_cache"],
        ),
    }
    for name, (method, inputs, dynamic_axes, output_names) in graphs.items():
        model = trace_module(_Method(transformer, method), inputs, dynamic_axes, output_names, True)
        del model.graph.value_info[:]  # the quantizer transposes weights without updating it
        with (
            tempfile.TemporaryDirectory() as temporary_directory,
            write_atomically(directory / name) as path,
        ):
            onnx.save(model, Path(temporary_directory, name))
            logging.disable(logging.WARNING)  # it advises a preprocessing step that export has done
            # Unsigned weights avoid the saturation of signed products on CPUs without VNNI.
            quantize_dynamic(
                Path(temporary_directory, name),
                path,
                per_channel=True,
                weight_type=QuantType.QUInt8,
            )
            logging.disable(logging.NOTSET)
    hashes = {name: compute_file_hash(directory / name) for name in graphs}
    with write_atomically(directory / SETTINGS_FILE) as path:
        path.write_text(settings.model_copy(update={"hashes": hashes}).model_dump_json() + "\n")
