"""The `motiondoor-train` command. Subcommands import lazily, because torch loads slowly."""

import json
import math
from importlib.util import find_spec
from pathlib import Path
from typing import cast, get_args

import click

from motiondoor import __version__, console
from motiondoor.atomic_write import write_atomically
from motiondoor.errors import FormatError, MotionDoorError
from motiondoor.inference.model_config import DEFAULT_MODEL_DIRECTORY
from motiondoor_training.config import StageName
from motiondoor_training.fingers.command import train_fingers
from motiondoor_training.presets import PRESETS

_TORCH_MODULES = ("torch", "accelerate", "onnxscript", "vector_quantize_pytorch", "tensorboard")
_PATH_TYPE = click.Path(path_type=Path)
_backbone_option = click.option(
    "--backbone", type=_PATH_TYPE, help="A local directory with the text backbone."
)


@click.group()
@click.version_option(__version__)
def cli() -> None:
    """Train a Motion Door model on your own mocap."""


cli.add_command(train_fingers)


@cli.command("dataset")
@click.argument("source_dirs", type=_PATH_TYPE, nargs=-1, required=True)
@click.option(
    "-o", "--output", type=_PATH_TYPE, required=True, help="The dataset directory to write."
)
@click.option(
    "--mirror/--no-mirror",
    default=None,
    help="Whether training may swap left and right. By default as in the last build, else yes.",
)
@click.option(
    "--bone-map",
    type=_PATH_TYPE,
    help="A bone map from the add-on, for skeletons that have its bones.",
)
@click.option("--no-bone-map", is_flag=True, help="Remove the bone map of the last build.")
def run_dataset_command(
    source_dirs: tuple[Path, ...],
    output: Path,
    mirror: bool | None,
    bone_map: Path | None,
    no_bone_map: bool,
) -> None:
    """Build a dataset from directories of motion files. Run it again to update it."""
    _require_modules("sklearn")
    from motiondoor.retarget.bone_mapping import schema
    from motiondoor_training.dataset.build import build_dataset
    from motiondoor_training.dataset.storage import REPORT_FILE, Dataset
    from motiondoor_training.reports.dataset_report import write_dataset_report

    if bone_map and no_bone_map:
        raise click.UsageError("Use either --bone-map or --no-bone-map.")
    bone_names = schema.load_bone_map(bone_map) if bone_map else {} if no_bone_map else None
    index, report = build_dataset(source_dirs, output, mirror, bone_names)
    write_dataset_report(Dataset(output, index), report)
    for split, seconds, recording_count, clip_count in index.compute_totals():
        duration = f"{seconds / 60:.1f} minutes"
        click.echo(f"{split}: {recording_count} recordings, {duration}, {clip_count} triplets")
    click.echo("\n".join(report.group_entries()))
    unreadable_entries = [
        entry for entry in report.entries if entry.reason.startswith("unreadable")
    ]
    for entry in unreadable_entries[:50]:
        console.log_message(f"Skipped: {entry.what}")
    console.log_message(f"Each case is listed in {output / REPORT_FILE}.")


@cli.command("summarise")
@click.argument("dataset_dir", type=_PATH_TYPE)
@click.option("--llm-model", required=True, help="The model's name at the endpoint.")
@click.option("--llm-url", help="An OpenAI-compatible endpoint. By default, OpenAI's.")
@click.option(
    "--per-minute",
    type=click.FloatRange(0, min_open=True),
    default=60,
    show_default=True,
    help="The request rate limit, including retries.",
)
@click.option("--concurrency", type=click.IntRange(1, 256), default=8, show_default=True)
@click.option("--yes", is_flag=True, help="Skip the confirmation.")
def run_summarize_command(
    dataset_dir: Path,
    llm_model: str,
    llm_url: str | None,
    per_minute: float,
    concurrency: int,
    yes: bool,
) -> None:
    """Have an LLM write the training clips' plans. Their captions are sent to it."""
    from tqdm import tqdm

    from motiondoor_training.dataset.llm_summarizer import LlmSummarizer

    summarizer = LlmSummarizer(dataset_dir, llm_model, llm_url, per_minute)
    request_count, input_token_count, output_token_count = summarizer.estimate_usage()
    token_summary, minutes = (
        f"{input_token_count:,} tokens in and {output_token_count:,} out",
        request_count / per_minute,
    )
    console.log_message(
        f"{request_count} requests: about {token_summary}, and at least {minutes:.0f} minutes."
    )
    if request_count and not yes:
        click.confirm("Continue?", abort=True, err=True)
    failures = [
        *filter(
            None,
            tqdm(
                summarizer.run_requests(concurrency),
                "clips",
                len(summarizer.requests),
                disable=None,
            ),
        )
    ]
    for failure in failures:
        console.log_message(f"Kept the measured plan of {failure}")
    clip_count = len(summarizer.requests)
    console.log_message(f"Summarised {clip_count - len(failures)} of {clip_count} clips.")


@cli.command("fit")
@click.argument("dataset_dir", type=_PATH_TYPE)
@click.option(
    "-o", "--output", type=_PATH_TYPE, required=True, help="The model directory to write."
)
@click.option("--preset", type=click.Choice(list(PRESETS)), default="default", show_default=True)
@click.option(
    "--from", "start_from", help="Fine-tune this model directory; 'default' is the shipped model."
)
@click.option(
    "--steps", multiple=True, metavar="[STAGE=]N", help="Steps for every stage, or for one."
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    default=math.inf,
    help="A time limit for all stages together.",
)
@click.option(
    "--replay/--no-replay",
    default=True,
    help="With --from: also train on that model's samples, to limit forgetting.",
)
@click.option(
    "--encoders-from", help="Initialize the tokenizer and the text encoder from this model."
)
@click.option("--config", type=_PATH_TYPE, help="A TOML file of values that override the preset's.")
@click.option("--seed", type=click.IntRange(0), help="Overrides the config's seed.")
@_backbone_option
def run_fit_command(
    dataset_dir: Path,
    output: Path,
    preset: str,
    start_from: str | None,
    steps: tuple[str, ...],
    minutes: float,
    replay: bool,
    encoders_from: str | None,
    config: Path | None,
    seed: int | None,
    backbone: Path | None,
) -> None:
    """Train every stage and write a model directory. Run it again to resume."""
    step_counts = _parse_stage_steps(
        steps, ("base", "residual") if start_from else get_args(StageName)
    )
    if start_from and encoders_from:
        raise click.UsageError("Give --from or --encoders-from, not both.")
    training_config = PRESETS[preset].apply_config_file(config) if config else PRESETS[preset]
    if seed is not None:
        training_config = training_config.model_copy(update={"seed": seed})
    source_directory, encoder_directory = (
        _resolve_model_directory(name) if name else None for name in (start_from, encoders_from)
    )
    _require_modules(*_TORCH_MODULES)
    from motiondoor_training.fit import FitOptions, fit_model

    options = FitOptions(
        source_directory, backbone, step_counts, minutes, replay, encoder_directory
    )
    fit_model(dataset_dir, output, training_config, options)


@cli.command("evaluate")
@click.argument("model_dir")
@click.argument("dataset_dir", type=_PATH_TYPE)
@click.option("--split", type=click.Choice(["val", "test"]), default="val", show_default=True)
@click.option(
    "--captions", type=click.IntRange(2), default=256, show_default=True, help="The maximum count."
)
@click.option(
    "--evaluator-steps",
    type=click.IntRange(1),
    help="Training steps for the dataset's evaluator, if it has none.",
)
@_backbone_option
def run_evaluate_command(
    model_dir: str,
    dataset_dir: Path,
    split: str,
    captions: int,
    evaluator_steps: int | None,
    backbone: Path | None,
) -> None:
    """Measure a model against a dataset's real motion, and print the metrics as JSON."""
    _require_modules(*_TORCH_MODULES)
    from motiondoor_training.dataset.storage import Split
    from motiondoor_training.evaluation.runner import evaluate_model

    metrics = evaluate_model(
        _resolve_model_directory(model_dir),
        dataset_dir,
        cast(Split, split),
        captions,
        evaluator_steps,
        backbone,
    )
    click.echo(json.dumps(metrics, indent=2))


@cli.command("ablation")
@click.argument("dataset_dir", type=_PATH_TYPE)
@click.option("-o", "--output", type=_PATH_TYPE, required=True, help="The checkpoint directory.")
@click.option("--hold-out", help="Words that name the actions to keep out of training.")
@click.option("--steps", type=click.IntRange(1), default=1200, show_default=True)
@click.option("--captions", type=click.IntRange(2), default=300, show_default=True)
def run_ablation_command(
    dataset_dir: Path, output: Path, hold_out: str | None, steps: int, captions: int
) -> None:
    """Train the five variants of the paper's ablation, and print their metrics as JSON."""
    _require_modules(*_TORCH_MODULES)
    from motiondoor_training.evaluation.ablation import HELD_OUT_ACTIONS, run_ablation

    actions = (hold_out or HELD_OUT_ACTIONS).replace(",", " ").split()
    click.echo(json.dumps(run_ablation(dataset_dir, output, actions, steps, captions), indent=2))


@cli.command("planner")
@click.argument("example_directories", type=_PATH_TYPE, nargs=-1)
@click.option("-o", "--output", type=_PATH_TYPE, required=True, help="Usually MODEL_DIR/planner.")
@click.option("--steps", "step_count", type=click.IntRange(1))
@click.option("--batch", "batch_size", type=click.IntRange(1))
@click.option("--minutes", type=click.FloatRange(0, min_open=True), help="A time limit.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--sentences", type=_PATH_TYPE, help="HumanML3D's captions, which examples cite by id."
)
@click.option(
    "--encoder", type=_PATH_TYPE, help="A directory with a BERT encoder, instead of the hub's."
)
def run_planner_command(
    example_directories: tuple[Path, ...],
    output: Path,
    step_count: int | None,
    batch_size: int | None,
    minutes: float | None,
    seed: int,
    sentences: Path | None,
    encoder: Path | None,
) -> None:
    """Train a planner on the built-in examples, and on any in EXAMPLE_DIRECTORIES."""
    _require_modules(*_TORCH_MODULES, "lemminflect")
    from motiondoor.plan.examples import EXAMPLE_DIRECTORY
    from motiondoor_training.planner.fit import SCHEDULE, fit_planner

    overrides = {"steps": step_count, "batch": batch_size, "seconds": minutes and 60 * minutes}
    schedule = SCHEDULE.model_copy(update={key: value for key, value in overrides.items() if value})
    directories = [EXAMPLE_DIRECTORY, *example_directories]
    fit_planner(output, directories, schedule, seed, sentences, encoder)


@cli.command("statistics", hidden=True)
@click.argument("dataset_dir", type=_PATH_TYPE)
@click.option("-o", "--output", type=_PATH_TYPE, required=True)
def run_statistics_command(dataset_dir: Path, output: Path) -> None:
    """Measure the describer's thresholds and frequencies, for describe/statistics.json."""
    from motiondoor_training.dataset.feature_store import Corpus
    from motiondoor_training.dataset.storage import Dataset
    from motiondoor_training.reports.descriptor_statistics import measure_statistics

    corpus = Corpus.load(Dataset(dataset_dir), "train")
    if corpus is None:
        raise FormatError(f"The dataset {dataset_dir} has nothing in its train split.")
    with write_atomically(output) as path:
        path.write_text(json.dumps(measure_statistics(corpus)) + "\n")


def _resolve_model_directory(name: str) -> Path:
    return DEFAULT_MODEL_DIRECTORY if name == "default" else Path(name)


def _require_modules(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise MotionDoorError(
            'Training needs more packages: install Motion Door with its extra, ".[train]".'
        )


def _parse_stage_steps(
    options: tuple[str, ...], default_stages: tuple[StageName, ...]
) -> dict[StageName, int]:
    step_counts: dict[StageName, int] = {}
    for option in options:
        stage, _, count = option.rpartition("=")
        if not count.isdecimal() or not int(count) or stage not in ("", *get_args(StageName)):
            stages = ", ".join(get_args(StageName))
            raise click.UsageError(
                f"--steps takes N or STAGE=N, with N at least 1 and STAGE one of {stages}; "
                f"got {option!r}."
            )
        step_counts |= dict.fromkeys(
            [cast(StageName, stage)] if stage else default_stages, int(count)
        )
    return step_counts


def main() -> None:
    console.run_command(cli)
