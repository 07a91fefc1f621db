"""Trains every stage of a model, from a dataset to a model directory."""

import hashlib
import logging
import math
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import get_args

import torch

from motiondoor.atomic_write import write_atomically
from motiondoor.errors import ModelError
from motiondoor.inference import finger_model, model_config
from motiondoor.inference.model import Model
from motiondoor.inference.model_config import InputLayout, ModelSettings
from motiondoor.inference.text_backbone import TextBackbone
from motiondoor.motion.features import FPS
from motiondoor.planner.learned_planner import PLANNER_SUBDIRECTORY
from motiondoor_training.batching.loader import start_workers
from motiondoor_training.caption_actions import write_actions
from motiondoor_training.config import Preset, StageName, StageSchedule
from motiondoor_training.dataset import storage
from motiondoor_training.export import load_networks, save_model
from motiondoor_training.networks.model import Networks
from motiondoor_training.reports.tensorboard_logger import TensorBoardLogger
from motiondoor_training.stages.factory import StageFactory
from motiondoor_training.stages.tokenizer import set_statistics
from motiondoor_training.stages.trainer import Trainer, start_accelerator
from motiondoor_training.torch_session import TorchModel

STAGES: tuple[StageName, ...] = get_args(StageName)
CHECKPOINT_DIRECTORY_NAME, RUN_FINGERPRINT_FILE = "checkpoints", "run.txt"
FINE_TUNE_RATE_FACTOR = 0.3  # of the preset's learning rate
FINE_TUNE_STEPS, FINE_TUNE_STEPS_PER_MINUTE = 400, 15  # per minute of the dataset
_TIME_FRACTIONS: dict[StageName, float] = {
    "tokenizer": 2,
    "alignment": 1.3,
    "base": 7,
    "residual": 3,
}

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FitOptions:
    start_from: Path | None = None
    backbone: Path | None = None
    steps: dict[StageName, int] = field(default_factory=dict)
    minutes: float = math.inf  # the time limit for all stages together
    replay: bool = True
    encoders_from: Path | None = None  # initializes the tokenizer and the text and motion encoders


def fit_model(
    dataset_directory: Path, output_directory: Path, preset: Preset, options: FitOptions
) -> None:
    """Train and export a model, resuming from any checkpoint in `output_directory`."""
    dataset, source_directory = storage.Dataset(dataset_directory), options.start_from
    accelerator = start_accelerator()  # before the quantizers, which check for a process group
    networks, source_settings = _initialize_networks(preset, options)
    networks.to(accelerator.device)
    backbone_hash = source_settings.backbone_hash if source_settings else None
    backbone = TextBackbone(options.backbone, backbone_hash)
    fingerprint = [
        networks.architecture.model_dump_json(),
        model_config.compute_file_hash(dataset_directory / storage.INDEX_FILE),
        backbone.hash,
        str(source_settings and source_settings.hashes),
    ]
    with accelerator.main_process_first():
        checkpoint_directory = _verify_run_directory(output_directory, fingerprint)
    source_model = Model(source_directory, options.backbone) if source_directory else None
    settings = source_model.settings if source_model else None
    layout = settings.layout if settings else InputLayout()
    sampling = settings.sampling if settings else preset.sampling
    metrics = dict(settings.training) if settings else {}
    with start_workers(preset.schedule.worker_count, accelerator.num_processes) as workers:
        factory = StageFactory(
            dataset,
            networks,
            layout,
            backbone,
            accelerator.device,
            workers,
            checkpoint_directory,
            source_model if options.replay else None,
            preset.schedule,
        )
        corpus = factory.corpus
        if not source_settings:
            set_statistics(networks.tokenizer, corpus)
        schedules = _build_schedules(preset, options, networks, len(corpus.features))
        factory.schedule = preset.schedule.model_copy(update={"stages": schedules})
        tensorboard_logger = (
            TensorBoardLogger(output_directory, corpus) if accelerator.is_main_process else None
        )

        def log_metrics(name: StageName, step: int, values: dict[str, float]) -> None:
            assert tensorboard_logger
            tensorboard_logger.log_metrics(
                name, step, values, TorchModel(networks.eval(), backbone, sampling)
            )

        frozen_schedules = (
            _freeze_completed_stages(schedules, checkpoint_directory)
            if accelerator.is_main_process
            else {}
        )
        trainer = Trainer(accelerator, workers, preset.seed, preset.schedule.cuda_graphs)
        for name, schedule in (schedules | frozen_schedules).items():
            networks.share_codebooks()
            stage, checkpoint_path = factory.create_stage(name), checkpoint_directory / f"{name}.pt"
            metrics[name] = trainer.train_stage(
                name, stage, schedule, checkpoint_path, partial(log_metrics, name)
            )
    accelerator.end_training()  # on all ranks, before the main rank exports
    if accelerator.is_main_process:
        if source_directory:
            _copy_untrained_files(source_directory, output_directory)
        planning_model = source_model or TorchModel(networks.eval(), backbone, sampling)
        write_actions(output_directory, corpus.clips, planning_model)
        config = {"seed": preset.seed, "schedule": factory.schedule.model_dump(mode="json")}
        save_model(networks, output_directory, backbone.hash, sampling, metrics, layout, config)
        _remove_checkpoints(checkpoint_directory)
        _logger.info("Wrote the model to %s.", output_directory)


def _copy_untrained_files(source_directory: Path, output_directory: Path) -> None:
    """Copy the source model's actions, planner and finger model, which `fit_model` keeps."""
    for name in ("actions", PLANNER_SUBDIRECTORY):
        if (source_directory / name).is_dir():
            shutil.copytree(source_directory / name, output_directory / name, dirs_exist_ok=True)
    if (source_directory / finger_model.FILE_NAME).is_file():
        shutil.copy(source_directory / finger_model.FILE_NAME, output_directory)


def _initialize_networks(
    preset: Preset, options: FitOptions
) -> tuple[Networks, ModelSettings | None]:
    """Return the networks, and the settings of any model that supplied their weights."""
    torch.manual_seed(preset.seed)
    if options.start_from:
        return load_networks(options.start_from, preset.schedule)
    networks = Networks(preset.architecture, preset.schedule)
    if not options.encoders_from:
        return networks, None
    source_networks, settings = load_networks(options.encoders_from)
    for name in ("tokenizer", "alignment"):
        if getattr(source_networks.architecture, name) != getattr(preset.architecture, name):
            raise ModelError(
                f"The {name} of {options.encoders_from} differs in shape from the preset's."
            )
        networks.get_submodule(name).load_state_dict(
            source_networks.get_submodule(name).state_dict()
        )
    return networks, settings


def _build_schedules(
    preset: Preset, options: FitOptions, networks: Networks, frame_count: int
) -> dict[StageName, StageSchedule]:
    """Return the schedule of each stage to train, in order.

    Fine-tuning trains only the generators unless `options.steps` names other stages, because the
    generators depend on the latents and embeddings.
    """
    stage_names = [name for name in STAGES if name != "residual" or networks.residual]
    if options.start_from:
        stage_names = [name for name in stage_names if name in ("base", "residual", *options.steps)]
    schedules = {}
    for name in stage_names:
        schedule = preset.schedule.get_stage_schedule(name)
        overrides: dict[str, float] = {}
        if math.isfinite(options.minutes):
            time_fraction = _TIME_FRACTIONS[name] / sum(
                map(_TIME_FRACTIONS.__getitem__, stage_names)
            )
            overrides["seconds"] = 60 * options.minutes * time_fraction
        if options.start_from:
            step_count = FINE_TUNE_STEPS + round(
                FINE_TUNE_STEPS_PER_MINUTE * frame_count / FPS / 60
            )
            overrides |= {
                "steps": min(step_count, schedule.steps or step_count),
                "learning_rate": FINE_TUNE_RATE_FACTOR * schedule.learning_rate,
            }
            overrides["batch"] = schedule.batch // (1 + options.replay)
        schedules[name] = schedule.model_copy(
            update=overrides | ({"steps": options.steps[name]} if name in options.steps else {})
        )
    return schedules


def _freeze_completed_stages(
    schedules: dict[StageName, StageSchedule], checkpoint_directory: Path
) -> dict[StageName, StageSchedule]:
    """Return schedules that add no steps, for the stages before the last checkpointed one."""
    started_stages = [name for name in STAGES if (checkpoint_directory / f"{name}.pt").exists()]
    if started_stages != list(schedules)[: len(started_stages)]:
        raise ModelError(
            f"{checkpoint_directory} is from a run with other stages "
            f"({', '.join(started_stages)}); give the same --steps, or delete it to restart."
        )
    return {name: schedules[name].model_copy(update={"steps": 1}) for name in started_stages[:-1]}


def _verify_run_directory(output_directory: Path, fingerprint: list[str]) -> Path:
    """Return the checkpoint directory, unless it would overwrite a model or resume another run."""
    checkpoint_directory = output_directory / CHECKPOINT_DIRECTORY_NAME
    digest = hashlib.sha256("".join(fingerprint).encode()).hexdigest()
    fingerprint_path = checkpoint_directory / RUN_FINGERPRINT_FILE
    if not fingerprint_path.exists() and any(
        (output_directory / name).exists()
        for name in (model_config.SETTINGS_FILE, model_config.WEIGHTS_FILE)
    ):
        raise ModelError(
            f"{output_directory} already holds a model; choose another directory, or delete it."
        )
    if fingerprint_path.exists() and fingerprint_path.read_text() == digest:
        return checkpoint_directory  # no write, since several nodes may share the disk
    if any(checkpoint_directory.glob("*.pt")):
        raise ModelError(
            f"{checkpoint_directory} is from a run with another dataset, preset or --from; "
            "delete it to restart."
        )
    with write_atomically(fingerprint_path) as path:
        path.write_text(digest)
    return checkpoint_directory


def _remove_checkpoints(checkpoint_directory: Path) -> None:
    file_names = [RUN_FINGERPRINT_FILE, *(f"{stage}.pt" for stage in STAGES)]
    paths = [checkpoint_directory / name for name in file_names]
    for path in (*paths, *checkpoint_directory.glob(".part*")):
        path.unlink(missing_ok=True)
    with suppress(OSError):  # it contains other files
        checkpoint_directory.rmdir()
