import json
import shutil
from random import Random

import pytest
import torch
from safetensors.torch import save_file

from motiondoor import Generator
from motiondoor.errors import ModelError
from motiondoor.inference.model_config import DEFAULT_MODEL_DIRECTORY
from motiondoor.plan.examples import EXAMPLE_DIRECTORY, read_examples
from motiondoor.planner.symbols import decode_symbols, encode_blocks, list_symbols
from motiondoor_training.planner import network
from motiondoor_training.planner.corpus import convert_examples
from motiondoor_training.planner.fit import SCHEDULE, fit_planner
from motiondoor_training.planner.grammar import Grammar

HIDDEN_SIZE = 32
CONFIG = network.EncoderConfig(30522, HIDDEN_SIZE, 1, 2, HIDDEN_SIZE, 128)


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    for name in ("library_01.txt", "named_01.txt"):
        shutil.copy(EXAMPLE_DIRECTORY / name, directory)
    return directory


def write_random_encoder(directory):
    directory.mkdir()
    (directory / "config.json").write_text(json.dumps(vars(CONFIG)))
    shapes = {
        "embeddings.word_embeddings": (CONFIG.vocab_size, HIDDEN_SIZE),
        "embeddings.position_embeddings": (128, HIDDEN_SIZE),
        "embeddings.token_type_embeddings": (2, HIDDEN_SIZE),
        "embeddings.LayerNorm": (HIDDEN_SIZE,),
    }
    for name in [*network._BERT_LAYER_NAMES.values(), "attention.self.key", "attention.self.value"]:
        shapes[f"encoder.layer.0.{name}"] = (
            (HIDDEN_SIZE,) if "Norm" in name else (HIDDEN_SIZE, HIDDEN_SIZE)
        )
    weights = {f"{name}.weight": 0.2 * torch.randn(shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": torch.zeros(HIDDEN_SIZE) for name in shapes}
    save_file(weights, directory / "model.safetensors")


def test_grammar_samples_are_seeded_and_encodable(example_directory):
    grammar = Grammar(convert_examples(read_examples(example_directory), {}))
    first_samples, second_samples = (
        [grammar.sample(rng) for _ in range(400)] for rng in (Random(0), Random(0))
    )
    assert first_samples == second_samples
    assert sum(bool(block.markers) for sample in first_samples for block in sample.blocks) > 30
    for sample in first_samples:
        symbols = encode_blocks(sample.blocks)
        assert set(symbols) <= set(list_symbols())
        markers = [index for block in decode_symbols(symbols) for index in block.markers]
        assert markers == [index for block in sample.blocks for index in block.markers]
        assert all(index < len(sample.marker_spans) for index in markers)


def test_cached_decoding_matches_the_parallel_pass():
    torch.manual_seed(0)
    transformer = network.PlanTransformer(CONFIG, 50, 2).eval()
    token_ids, symbols = torch.tensor([[101, 1, 2000, 102]]), torch.tensor([[1, 7, 9]])
    with torch.no_grad():
        expected_logits, _ = transformer(token_ids, symbols)
        memory = transformer.compute_memory(token_ids)
        cache = memory[..., :0, :]
        for position in range(3):
            logits, cache = transformer.decode_step(
                symbols[:, position], torch.tensor([position]), memory, cache
            )
            torch.testing.assert_close(logits, expected_logits[:, position], atol=1e-4, rtol=1e-4)


def test_trained_planner_in_a_model_directory_is_used(example_directory, tmp_path):
    model_directory = shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path / "model")
    (model_directory / "actions").mkdir()
    (model_directory / "actions/studio.toml").write_text(
        '[[action]]\nnames = ["zorble"]\nperiods = [{ seconds = 2, arms = "arm overhead" }]'
    )
    write_random_encoder(tmp_path / "encoder")
    schedule = SCHEDULE.model_copy(
        update={"steps": 30, "batch": 16, "learning_rate": 0.01, "buffer_windows": 500}
    )
    arguments = (model_directory / "planner", [example_directory], schedule, 0, None)
    fit_planner(*arguments, tmp_path / "encoder", worker_count=0)
    settings = json.loads((model_directory / "planner/planner.json").read_text())
    assert settings["metrics"]["validation_loss"] < 5  # uniform guessing gives 5.8
    generator = Generator.load(model_directory)
    plan = generator.plan("walk 3 m, then wave. " * 20, seconds=6)
    assert plan.seconds == pytest.approx(6)
    assert "unsure" in plan.notes[0]
    assert generator.plan("do the zorble").metadata["matched"] == ["zorble"]
    with pytest.raises(ModelError, match="already holds a planner"):
        fit_planner(*arguments)
