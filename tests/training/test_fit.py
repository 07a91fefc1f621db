import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from factories import assert_one_line_error, build_keyed_motion, run_cli
from motiondoor import Generator, write_motion
from motiondoor.errors import ModelError
from motiondoor.inference.model_config import DEFAULT_MODEL_DIRECTORY
from motiondoor_training import fit
from motiondoor_training.batching.clause_dataset import sample_labeled_clauses
from motiondoor_training.dataset.build import build_dataset
from motiondoor_training.evaluation.ablation import VARIANTS
from motiondoor_training.export import load_networks
from motiondoor_training.fit import FitOptions
from motiondoor_training.networks.model import Networks
from motiondoor_training.presets import PRESETS
from motiondoor_training.stages import alignment, trainer
from motiondoor_training.stages.tokenizer import TokenizerStage

run_training_cli = partial(run_cli, module="motiondoor_training")
RANK_SCRIPT = Path(__file__).with_name("run_rank.py")


def find_changed_networks(state, reference_state):
    return {
        name.split(".")[0] for name in state if not torch.equal(state[name], reference_state[name])
    }


@pytest.fixture(scope="module")
def smoke_model(dataset, tmp_path_factory):
    model_directory = tmp_path_factory.mktemp("smoke")
    config_path = tmp_path_factory.mktemp("config") / "config.toml"
    config_path.write_text("[schedule.stages.base]\nsteps = 7\nlearning_rate = 0.001\n")
    options = ("--preset", "smoke", "--config", config_path, "--seed", 3)
    result = run_training_cli("fit", dataset, "-o", model_directory, *options)
    assert result.returncode == 0, result.stderr
    return model_directory


def test_trained_model_generates_finite_motion(smoke_model):
    motion = Generator.load(smoke_model).generate("walk", 2, 0)
    assert motion.positions.shape == (60, 22, 3)
    assert np.isfinite(motion.positions).all()
    stages = json.loads((smoke_model / "settings.json").read_text())["training"]
    assert stages["tokenizer"]["joint_error_mm"] > 0
    assert stages["base"]["validation_loss"] > 0
    assert not (smoke_model / "checkpoints").exists()


def test_config_overrides_are_applied_and_saved_in_the_settings(smoke_model):
    settings = json.loads((smoke_model / "settings.json").read_text())
    stages = settings["config"]["schedule"]["stages"]
    assert (stages["base"]["steps"], stages["base"]["learning_rate"]) == (7, 0.001)
    assert stages["tokenizer"] == PRESETS["smoke"].schedule.stages["tokenizer"].model_dump()
    assert settings["training"]["base"]["steps"] == 7
    assert settings["config"]["seed"] == 3


def test_config_with_an_unknown_key_is_rejected(dataset, tmp_path):
    config_path = tmp_path / "config.toml"
    config_path.write_text("[schedule.stages.base]\nlearning_rat = 0.001\n")
    result = run_training_cli("fit", dataset, "-o", tmp_path / "model", "--config", config_path)
    assert_one_line_error(result, "config.toml", "learning_rat")
    assert not (tmp_path / "model").exists()


def test_weights_depend_on_the_seed_and_not_on_the_worker_count(dataset, tmp_path, monkeypatch):
    states = []
    monkeypatch.setattr(
        fit, "save_model", lambda networks, *_: states.append(networks.state_dict())
    )
    monkeypatch.setattr(fit, "write_actions", lambda *_: None)
    # Otherwise the workers compute the features of every labeled clause.
    clauses = sample_labeled_clauses(0)[::100]
    monkeypatch.setattr(alignment, "sample_labeled_clauses", lambda **_: clauses)
    options = FitOptions(steps=dict.fromkeys(fit.STAGES, 3))
    for seed, worker_count in [(1, 0), (1, 2), (2, 0)]:
        schedule = PRESETS["smoke"].schedule.model_copy(update={"worker_count": worker_count})
        preset = PRESETS["smoke"].model_copy(update={"seed": seed, "schedule": schedule})
        fit.fit_model(dataset, tmp_path / f"{seed}_{worker_count}", preset, options)
    expected_state, multi_worker_state, other_seed_state = states
    assert find_changed_networks(multi_worker_state, expected_state) == set()
    assert find_changed_networks(other_seed_state, expected_state) == {
        "tokenizer",
        "alignment",
        "base",
    }


def test_existing_model_is_not_overwritten(smoke_model, dataset):
    with pytest.raises(ModelError, match="already holds a model"):
        fit.fit_model(dataset, smoke_model, PRESETS["smoke"], FitOptions())


def test_evaluate_ranks_the_default_model_above_an_untrained_one(smoke_model, dataset):
    default_metrics, untrained_metrics = (
        json.loads(run_training_cli("evaluate", model, dataset).stdout)
        for model in ("default", smoke_model)
    )
    assert (
        default_metrics["tokenizer_error_mm"]["all_layers"]
        < untrained_metrics["tokenizer_error_mm"]["all_layers"]
    )
    assert (
        default_metrics["ours"]["plan_adherence"]["mean"]
        > untrained_metrics["ours"]["plan_adherence"]["mean"]
    )
    assert default_metrics["real"] == untrained_metrics["real"]  # the evaluator is frozen
    assert not default_metrics["evaluator_counts"]


def test_interrupted_run_resumes_from_its_checkpoint(dataset, tmp_path, monkeypatch):
    steps, compute_loss = [], TokenizerStage.compute_loss

    def count_steps_and_interrupt(stage, batch):
        steps.append(len(steps))
        if len(steps) == 8:
            raise KeyboardInterrupt
        return compute_loss(stage, batch)

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(TokenizerStage, "compute_loss", count_steps_and_interrupt)
    monkeypatch.setattr(fit, "save_model", lambda *_: None)
    options = FitOptions(steps=dict.fromkeys(fit.STAGES, 1) | {"tokenizer": 12})
    with pytest.raises(KeyboardInterrupt):
        fit.fit_model(dataset, tmp_path, PRESETS["smoke"], options)
    with pytest.raises(ModelError, match="another dataset, preset"):
        fit.fit_model(dataset, tmp_path, PRESETS["default"], options)
    (tmp_path / "checkpoints/notes.txt").write_text("mine")
    fit.fit_model(dataset, tmp_path, PRESETS["smoke"], options)
    assert len(steps) == 12 + 1
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["notes.txt"]


def test_stages_before_the_last_checkpoint_are_frozen(tmp_path):
    schedules = PRESETS["smoke"].schedule.stages
    for name in ("tokenizer", "alignment"):
        (tmp_path / f"{name}.pt").touch()
    frozen_schedules = fit._freeze_completed_stages(schedules, tmp_path)
    assert {name: schedule.steps for name, schedule in frozen_schedules.items()} == {"tokenizer": 1}
    with pytest.raises(ModelError, match="other stages"):
        fit._freeze_completed_stages({"base": schedules["base"]}, tmp_path)


def test_residual_generator_falls_back_to_the_base_schedule():
    smoke_preset = PRESETS["smoke"]
    configs = smoke_preset.architecture.model_copy(
        update={"residual": smoke_preset.architecture.base}
    )
    assert Networks(configs, smoke_preset.schedule).residual


def test_two_ranks_resume_after_sigkill_and_end_with_identical_weights(dataset, tmp_path):
    launcher_command = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
    ]
    command = [
        *launcher_command,
        "--local-addr=127.0.0.1",
        RANK_SCRIPT,
        dataset,
        tmp_path / "model",
    ]
    killed_result = subprocess.run([*command, "kill"], capture_output=True, text=True)
    assert "SIGKILL" in killed_result.stderr, killed_result.stderr[-3000:]
    resumed_result = subprocess.run([*command, "complete"], capture_output=True, text=True)
    assert resumed_result.returncode == 0, resumed_result.stderr[-12000:]
    assert "tokenizer: resuming at step 4" in resumed_result.stderr
    first_state, second_state = (torch.load(tmp_path / f"model/{rank}/weights.pt") for rank in "01")
    assert any("quantiser" in name for name in first_state)
    assert [
        name for name in first_state if not torch.equal(first_state[name], second_state[name])
    ] == []


def test_time_limit_stops_training_and_logs_sample_images(dataset, tmp_path, monkeypatch):
    saved_values, step_counts = [], dict.fromkeys(fit.STAGES, 10**6)
    monkeypatch.setattr(fit, "save_model", lambda *arguments: saved_values.append(arguments[4]))
    fit.fit_model(dataset, tmp_path, PRESETS["smoke"], FitOptions(steps=step_counts, minutes=0.02))
    assert all(0 < stage["steps"] < 1000 for stage in saved_values[0].values())
    tags = EventAccumulator(str(tmp_path / "logs")).Reload().Tags()
    assert {*tags["images"]} == {"tokenizer/samples", "base/samples"}
    assert "base/validation_loss" in tags["scalars"]


def test_fine_tuning_updates_only_the_generator_and_adds_caption_actions(tmp_path, monkeypatch):
    saved_values, arm_raise_motion = (
        [],
        build_keyed_motion(4, left_shoulder=[(0, 0, -80), *[(0, 0, 80)] * 3]),
    )
    write_motion(arm_raise_motion, tmp_path / "clips/a.bvh")
    (tmp_path / "clips/captions.csv").write_text('file,caption\na.bvh,"the ""zorblat"" hail"')
    build_dataset([tmp_path / "clips"], tmp_path / "data")
    monkeypatch.setattr(
        fit, "save_model", lambda networks, *_: saved_values.append(networks.state_dict())
    )
    source_directory = shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path / "source")
    (source_directory / "fingers.npz").write_bytes(b"studio fingers")
    options = FitOptions(source_directory, steps={"base": 2})
    fit.fit_model(tmp_path / "data", tmp_path / "model", PRESETS["smoke"], options)
    assert (tmp_path / "model/fingers.npz").read_bytes() == b"studio fingers"
    (tmp_path / "model/fingers.npz").unlink()
    initial_state = load_networks(DEFAULT_MODEL_DIRECTORY)[0].state_dict()
    assert find_changed_networks(saved_values[0], initial_state) == {"base"}
    shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path / "model", dirs_exist_ok=True)
    motion = Generator.load(tmp_path / "model").generate("do a zorblat", seed=0)
    assert motion.positions[-1, 20, 1] > 1.6 > motion.positions[-1, 21, 1]


def test_ablation_reports_metrics_for_every_variant(dataset, tmp_path):
    result = run_training_cli(
        "ablation", dataset, "-o", tmp_path, "--hold-out=walks,strides", "--steps=12"
    )
    metrics = json.loads(result.stdout)
    assert metrics["captions"] == 2
    assert len({metrics[name]["matching_distance"]["mean"] for name in VARIANTS}) > 2
    other_result = run_training_cli(
        "ablation", dataset, "-o", tmp_path, "--hold-out=walks,strides,hops"
    )
    assert_one_line_error(other_result, "--hold-out")


def test_the_paper_preset_trains_exports_and_generates(dataset, tmp_path):
    paper_preset = PRESETS["paper"]
    # The paper's options, with fewer layers and a smaller batch so that the test is quick.
    configs = {
        name: getattr(paper_preset.architecture, name).model_copy(update={"layers": 1})
        for name in ("alignment", "base", "residual")
    }
    configs["tokenizer"] = paper_preset.architecture.tokenizer.model_copy(
        update={"coders": {"whole": 32}, "latent": 16}
    )
    stages = {
        name: stage.model_copy(update={"batch": 4})
        for name, stage in paper_preset.schedule.stages.items()
    }
    overrides = {
        "architecture": paper_preset.architecture.model_copy(update=configs),
        "schedule": paper_preset.schedule.model_copy(update={"stages": stages}),
    }
    fit.fit_model(
        dataset,
        tmp_path,
        paper_preset.model_copy(update=overrides),
        FitOptions(steps=dict.fromkeys(fit.STAGES, 2)),
    )
    generator = Generator.load(tmp_path)
    assert generator.model.codebooks.shape[:3] == (1, 6, 512)
    assert np.isfinite(generator.generate("walk", 2, 0).positions).all()


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ([], "not a complete dataset"),
        (["--preset", "huge"], "smoke"),
        (["--steps", "all=3"], "STAGE"),
    ],
)
def test_invalid_arguments_print_one_line_and_create_no_directory(tmp_path, options, expected_text):
    assert_one_line_error(
        run_training_cli("fit", tmp_path, "-o", tmp_path / "model", *options), expected_text
    )
    assert not list(tmp_path.iterdir())
