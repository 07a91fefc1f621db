"""Exports the torch networks to a model directory, and loads them from one."""

import json
import logging
import os
import shutil
import struct
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from motiondoor.inference import model_config, text_backbone
from motiondoor.inference.control_signals import CONTROL_WIDTH, TIMING_WIDTH
from motiondoor.inference.model_config import InputLayout, ModelSettings, SamplingConfig
from motiondoor.inference.phase_signals import PHASE_SIGNAL_WIDTH
from motiondoor.motion.features import FEATURE_COUNT
from motiondoor.plan.schema import PART_NAMES
from motiondoor_training.config import Architecture, Schedule
from motiondoor_training.networks.model import Networks

ONNX_OPSET_VERSION = 18


@dataclass(frozen=True)
class Graph:
    """One exported function: a method of one of the networks, with example inputs."""

    name: str
    module_name: str
    method: str
    inputs: dict[str, Tensor]


class _GraphModule(nn.Module):
    """Wraps all the networks, so that a graph's weight names match the state dict's."""

    def __init__(self, networks: Networks, graph: Graph) -> None:
        super().__init__()
        self.networks, self.graph = networks, graph

    def forward(self, *inputs: Tensor) -> Tensor:
        return getattr(self.networks.get_submodule(self.graph.module_name), self.graph.method)(
            *inputs
        )


def iterate_graphs(
    networks: Networks, batch_size: int = 2, token_count: int = 7, period_count: int = 3
) -> Iterator[Graph]:
    """Yield each graph to export, with random inputs of the given sizes."""
    config, embedding_width = (
        networks.architecture.tokenizer,
        networks.architecture.alignment.embedding,
    )
    stream_count = sum(networks.tokenizer.streams)
    latents = torch.randn(batch_size, token_count, stream_count, config.latent)
    text_inputs = {
        "tokens": 0.3 * torch.randn(batch_size, token_count, text_backbone.FEATURE_WIDTH),
        "present": torch.ones(batch_size, token_count),
        "kind": torch.arange(batch_size) * 4 % 5,
    }
    generator_inputs = {
        "latents": latents,
        "known": torch.rand(batch_size, token_count, stream_count).round(),
        **({"layer": torch.zeros(1, dtype=torch.long)} if networks.residual else {}),
        "prompt": 0.1 * torch.randn(batch_size, embedding_width),
        "phrases": 0.1 * torch.rand(batch_size, period_count, len(PART_NAMES), embedding_width),
        "period": (torch.arange(token_count) * period_count // token_count).repeat(batch_size, 1),
        "timing": torch.randn(batch_size, token_count, TIMING_WIDTH),
        "beats": torch.randn(batch_size, token_count, PHASE_SIGNAL_WIDTH),
        "controls": 0.1 * torch.randn(batch_size, token_count, CONTROL_WIDTH),
    }
    yield Graph("text", "alignment.text", "forward", text_inputs)
    yield Graph("base", "base", "forward", generator_inputs)
    if networks.residual:
        residual_inputs = {"layer": torch.ones(1, dtype=torch.long)}
        yield Graph("residual", "residual", "forward", generator_inputs | residual_inputs)
    yield Graph(
        "encoder",
        "tokenizer",
        "encode",
        {"features": torch.randn(batch_size, 4 * token_count, FEATURE_COUNT)},
    )
    yield Graph("decoder", "tokenizer", "decode", {"latents": latents})


def save_model(
    networks: Networks,
    output_directory: Path,
    backbone_hash: str,
    sampling: SamplingConfig,
    metrics: dict[str, Any],
    layout: InputLayout,
    config: dict[str, Any],
) -> None:
    """Write a model directory. Files are staged first, so a failure changes no existing model."""
    networks = networks.cpu().eval()
    output_directory.mkdir(parents=True, exist_ok=True)
    # Not mkdtemp: on Windows its owner-only ACL would stay on the files after they are moved.
    staging_directory = output_directory / f".part{os.getpid()}"
    staging_directory.mkdir(exist_ok=True)
    with ExitStack() as exit_stack:
        exit_stack.callback(shutil.rmtree, staging_directory)
        state = networks.state_dict()
        # The quantizers' running sums overflow half precision.
        quantizer_state = {name: value for name, value in state.items() if ".quantiser." in name}
        float16_state = {
            name: value.half() for name, value in state.items() if name not in quantizer_state
        }
        motion_encoder_state = {
            name: float16_state.pop(name)
            for name in list(float16_state)
            if name.startswith("alignment.motion.")
        }
        save_file(float16_state, staging_directory / model_config.WEIGHTS_FILE)
        save_file(
            quantizer_state | motion_encoder_state,
            staging_directory / model_config.TRAINING_WEIGHTS_FILE,
        )
        np.save(
            staging_directory / model_config.CODEBOOKS_FILE,
            networks.tokenizer.get_codebooks().numpy(),
        )
        for graph in iterate_graphs(networks):
            model = _trace_graph(networks, graph)
            _externalize_weights(model.graph, staging_directory / model_config.WEIGHTS_FILE)
            (staging_directory / f"{graph.name}.onnx").write_bytes(model.SerializeToString())
        file_names = sorted(path.name for path in staging_directory.iterdir())
        settings = ModelSettings(
            backbone_hash=backbone_hash,
            embedding=networks.architecture.alignment.embedding,
            anchored=networks.architecture.alignment.anchored,
            sampling=sampling,
            architecture=networks.architecture.model_dump(mode="json"),
            training=metrics,
            layout=layout,
            config=config,
            hashes={
                name: model_config.compute_file_hash(staging_directory / name)
                for name in file_names
            },
        )
        (staging_directory / model_config.SETTINGS_FILE).write_text(
            settings.model_dump_json(indent=2) + "\n"
        )
        for name in [*file_names, model_config.SETTINGS_FILE]:
            shutil.copymode(
                staging_directory / model_config.SETTINGS_FILE, staging_directory / name
            )
            (staging_directory / name).replace(output_directory / name)


def load_networks(
    model_directory: Path, schedule: Schedule | None = None
) -> tuple[Networks, ModelSettings]:
    """Load the networks in evaluation mode, with the dropout rates of `schedule`."""
    settings = model_config.read_settings(
        model_directory, (model_config.WEIGHTS_FILE, model_config.TRAINING_WEIGHTS_FILE)
    )
    networks = Networks(Architecture.model_validate(settings.architecture), schedule)
    networks.load_state_dict(
        load_file(model_directory / model_config.WEIGHTS_FILE)
        | load_file(model_directory / model_config.TRAINING_WEIGHTS_FILE)
    )
    return networks.eval(), settings


def _trace_graph(networks: Networks, graph: Graph) -> onnx.ModelProto:
    axis_counts = {"layer": 0, "kind": 1, "prompt": 1}
    dynamic_axes = [range(axis_counts.get(name, 2)) for name in graph.inputs]
    # Optimizing would copy weights into constants; the runtime folds them on load.
    return trace_module(
        _GraphModule(networks, graph), graph.inputs, dynamic_axes, ["output"], False
    )


def trace_module(
    module: nn.Module,
    inputs: dict[str, Tensor],
    dynamic_axes: Sequence[Iterable[int]],
    output_names: list[str],
    optimize: bool,
) -> onnx.ModelProto:
    """Export `module(*inputs)` to ONNX. `dynamic_axes` lists each input's variable axes."""
    dynamic_shapes = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in dynamic_axes)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the exporter's own deprecations
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=output_names,
            dynamic_shapes=(dynamic_shapes,),
            opset_version=ONNX_OPSET_VERSION,
            optimize=optimize,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for proto_element in (
        model.graph,
        *model.graph.node,
        *model.graph.value_info,
        *model.graph.input,
        *model.graph.output,
    ):
        del proto_element.metadata_props[:]  # stack traces, which contain local paths
    return model


def _externalize_weights(graph: onnx.GraphProto, weights_path: Path) -> None:
    """Point each initializer at its bytes in the safetensors file, to store it only once."""
    with weights_path.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
    used_names = {name for node in graph.node for name in node.input}
    initializers, nodes = (
        [tensor for tensor in graph.initializer if tensor.name in used_names],
        list(graph.node),
    )
    del graph.initializer[:], graph.node[:], graph.value_info[:]
    for tensor in initializers:
        name = tensor.name.removeprefix("networks.")
        if name not in header:
            graph.initializer.append(tensor)
            continue
        start, stop = header[name]["data_offsets"]
        float16_tensor = graph.initializer.add(
            name=f"{name}.half", dims=tensor.dims, data_type=onnx.TensorProto.FLOAT16
        )
        float16_tensor.data_location = onnx.TensorProto.EXTERNAL
        external_data = {
            "location": weights_path.name,
            "offset": 8 + header_size + start,
            "length": stop - start,
        }
        for key, value in external_data.items():
            float16_tensor.external_data.add(key=key, value=str(value))
        graph.node.append(
            onnx.helper.make_node(
                "Cast", [float16_tensor.name], [tensor.name], to=onnx.TensorProto.FLOAT
            )
        )
    graph.node.extend(nodes)
