"""Trains a planner from the built-in examples and a studio's own."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from motiondoor.errors import FormatError, ModelError
from motiondoor.inference.text_backbone import TextBackbone, download_hub_file
from motiondoor.plan.examples import EXAMPLE_DIRECTORY, Example, read_examples
from motiondoor.planner.network import SETTINGS_FILE, PlannerSettings
from motiondoor.planner.symbols import list_symbols
from motiondoor_training.batching.loader import WorkerPool, start_workers
from motiondoor_training.config import StageSchedule
from motiondoor_training.planner.batches import PlannerBatchSource
from motiondoor_training.planner.corpus import TrainingExample, convert_examples, read_sentences
from motiondoor_training.planner.export import save_planner
from motiondoor_training.planner.grammar import Grammar
from motiondoor_training.planner.network import EncoderConfig, PlanTransformer
from motiondoor_training.planner.stage import PlannerStage
from motiondoor_training.stages.trainer import Trainer, start_accelerator

ENCODER_REPOSITORY = "sentence-transformers/all-MiniLM-L12-v2"
ENCODER_REVISION = "a50ef00143b4d5391434df20ae11632588ac25be"
DECODER_LAYER_COUNT = 4
SCHEDULE = StageSchedule(
    steps=8000,
    batch=768,
    learning_rate=1e-3,
    dropout=0.1,
    weight_decay=0.05,
    reuse_count=0,
    buffer_windows=2_000_000,
)
_MAX_SAMPLES_PER_LOAD, _EXAMPLES_PER_TASK = 512, 500
_logger = logging.getLogger(__name__)


def fit_planner(
    output_directory: Path,
    example_directories: Sequence[Path] = (EXAMPLE_DIRECTORY,),
    schedule: StageSchedule = SCHEDULE,
    seed: int = 0,
    sentence_path: Path | None = None,
    encoder_directory: Path | None = None,
    worker_count: int | None = None,
) -> None:
    """Run it again after an interruption, and it resumes from its last checkpoint."""
    if (output_directory / SETTINGS_FILE).exists():
        raise ModelError(f"{output_directory} already holds a planner; choose another directory.")
    source_examples = []
    for directory in example_directories:
        if not (examples_in_directory := list(read_examples(directory))):
            raise FormatError(f"There are no planner examples (*.txt) in {directory}.")
        source_examples += examples_in_directory
    sentences = read_sentences(sentence_path) if sentence_path else {}
    encoder_directory = encoder_directory or _download_encoder()
    accelerator = start_accelerator()
    torch.manual_seed(seed)
    config = EncoderConfig.read_directory(encoder_directory)
    transformer = PlanTransformer(
        config, len(list_symbols()), DECODER_LAYER_COUNT, schedule.dropout
    )
    transformer.encoder.load_pretrained(encoder_directory)
    checkpoint_path = output_directory / "checkpoint.pt"
    with start_workers(worker_count, accelerator.num_processes) as workers:
        examples = _convert_examples_in_workers(source_examples, sentences, workers)
        training_examples = [example for example in examples if not example.is_held_out]
        validation_examples = [example for example in examples if example.is_held_out]
        load_size = min(schedule.batch, _MAX_SAMPLES_PER_LOAD)
        batch_source = PlannerBatchSource(
            Grammar(training_examples), TextBackbone().directory, load_size
        )
        stage = PlannerStage(
            transformer,
            batch_source,
            len(training_examples),
            validation_examples,
            schedule,
            accelerator.device,
        )
        trainer = Trainer(accelerator, workers, seed)
        metrics = trainer.train_stage("planner", stage, schedule, checkpoint_path)
    accelerator.end_training()
    if accelerator.is_main_process:
        settings = PlannerSettings(symbols=list(list_symbols()), metrics=metrics)
        save_planner(transformer, settings, output_directory)
        checkpoint_path.unlink()
        _logger.info("Wrote the planner to %s.", output_directory)


def _download_encoder() -> Path:
    download_hub_file("config.json", ENCODER_REPOSITORY, ENCODER_REVISION)
    return download_hub_file("model.safetensors", ENCODER_REPOSITORY, ENCODER_REVISION).parent


def _convert_examples_in_workers(
    examples: list[Example], sentences: dict[str, str], workers: WorkerPool
) -> list[TrainingExample]:
    used_prompts = {prompt for example in examples for prompt in example.prompts}
    convert_chunk = partial(
        convert_examples,
        sentences={
            sentence_id: sentence
            for sentence_id, sentence in sentences.items()
            if sentence_id in used_prompts
        },
    )
    chunks = [
        examples[i : i + _EXAMPLES_PER_TASK] for i in range(0, len(examples), _EXAMPLES_PER_TASK)
    ]
    return [example for chunk in workers.map(convert_chunk, chunks) for example in chunk]
