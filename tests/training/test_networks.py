import numpy as np
import pytest
import torch

from factories import build_random_motion
from motiondoor.inference.masked_decoding import quantize_latents
from motiondoor.inference.model_config import DEFAULT_MODEL_DIRECTORY, WEIGHTS_FILE
from motiondoor.inference.onnx_session import open_session
from motiondoor.motion.features import compute_motion_features
from motiondoor_training.evaluation import metrics
from motiondoor_training.evaluation.nearest_neighbor import compute_in_place_positions
from motiondoor_training.export import iterate_graphs, load_networks
from motiondoor_training.networks.kinematics import compute_joint_positions
from motiondoor_training.presets import PRESETS


@pytest.fixture(scope="module")
def default_networks():
    return load_networks(DEFAULT_MODEL_DIRECTORY)[0]


@pytest.mark.parametrize("sizes", [(1, 4, 1), (3, 50, 10)])
def test_the_exported_networks_match_torch(default_networks, sizes):
    torch.manual_seed(0)
    for graph in iterate_graphs(default_networks, *sizes):
        with torch.no_grad():
            expected = getattr(default_networks.get_submodule(graph.module_name), graph.method)(
                *graph.inputs.values()
            )
        inputs = {name: value.numpy() for name, value in graph.inputs.items()}
        (actual,) = open_session(
            DEFAULT_MODEL_DIRECTORY / f"{graph.name}.onnx", DEFAULT_MODEL_DIRECTORY / WEIGHTS_FILE
        ).run(None, inputs)
        np.testing.assert_allclose(actual, expected, atol=2e-3, rtol=1e-3, err_msg=graph.name)


def test_numpy_quantization_matches_torch(default_networks, generator):
    features = compute_motion_features(generator.generate("dance", 4, 0, fps=20))[None]
    with torch.no_grad():
        expected = default_networks.tokenizer.quantize_latents(
            default_networks.tokenizer.encode(torch.from_numpy(features))
        )[0]
    actual = quantize_latents(generator.model.encode_features(features), generator.model.codebooks)
    assert np.isclose(actual, expected, atol=1e-4).mean() > 0.98


def test_bundled_model_matches_the_default_preset(default_networks):
    assert default_networks.architecture == PRESETS["default"].architecture


def test_differentiable_kinematics_match_the_library():
    features = compute_motion_features(build_random_motion(0))[None]
    actual = compute_joint_positions(torch.from_numpy(features)).permute(2, 3, 1, 0)
    np.testing.assert_allclose(actual, compute_in_place_positions(features), atol=1e-5)


def test_each_channel_group_attends_to_one_body_part(default_networks):
    fusion, torch_rng = default_networks.base.fusions[0], torch.Generator().manual_seed(0)
    input_tensor, phrase_embeddings = (
        torch.randn(1, 5, 288, generator=torch_rng),
        torch.zeros(6, 1, 2, 128),
    )
    fused_outputs = []
    hook = fusion.join.register_forward_hook(lambda _, inputs, __: fused_outputs.append(inputs[0]))
    for value in (0, 1):
        phrase_embeddings[2] = value
        fusion(input_tensor, phrase_embeddings, torch.zeros(1, 5, 2, 5), torch.zeros(1, 1, 2))
    hook.remove()
    is_changed = (fused_outputs[0] != fused_outputs[1]).reshape(5, 6, 48).any(dim=2).any(dim=0)
    assert is_changed.tolist() == [False, False, True, False, False, False]


def test_r_precision_is_chance_for_noise_and_one_for_a_match():
    rng = np.random.default_rng(0)
    text_embeddings, noise_embeddings = rng.normal(size=(2, 600, 8))
    clip_ids = np.arange(600)
    assert metrics.compute_r_precision(text_embeddings, text_embeddings, clip_ids, rng).min() == 1
    assert metrics.compute_r_precision(text_embeddings, noise_embeddings, clip_ids, rng).mean(
        axis=0
    ) == pytest.approx(np.arange(1, 4) / 32, abs=0.025)


def test_frechet_distance_measures_translation_and_scaling():
    points = np.random.default_rng(0).normal(size=(500, 4))
    points -= points.mean(axis=0)
    assert metrics.compute_frechet_distance(points, points + 0.5) == pytest.approx(1)
    assert metrics.compute_frechet_distance(points, 2 * points) == pytest.approx(
        points.var(axis=0, ddof=1).sum()
    )
