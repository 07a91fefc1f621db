"""The `motiondoor-train fingers` subcommand."""

import json
from importlib.util import find_spec
from pathlib import Path

import click

from motiondoor.errors import MotionDoorError

_PATH_TYPE = click.Path(path_type=Path)


@click.command("fingers")
@click.argument("source_directories", type=_PATH_TYPE, nargs=-1, required=True)
@click.option(
    "-o", "--output", type=_PATH_TYPE, required=True, help="The file to write: MODEL/fingers.npz."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def train_fingers(source_directories: tuple[Path, ...], output: Path, seed: int) -> None:
    """Train the finger model on directories of motion files with finger bones."""
    if not find_spec("sklearn"):
        raise MotionDoorError('Training needs scikit-learn: install the extra ".[train]".')
    from motiondoor_training.fingers.corpus import read_finger_motions
    from motiondoor_training.fingers.fit import fit_finger_model

    model, report = fit_finger_model(read_finger_motions(source_directories), seed)
    model.save(output)
    click.echo(json.dumps(report, indent=2))
