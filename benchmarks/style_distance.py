"""Measure the distance from generated motions to a dataset's test takes, before and after tuning.

python -m benchmarks.style_distance DATASET MODEL_DIR "indian dance"
"""

from pathlib import Path

import click
import numpy as np

from motiondoor import Generator
from motiondoor.arrays import Array
from motiondoor.motion.features import FPS, compute_motion_features
from motiondoor.preview import draw_contact_sheet
from motiondoor_training.dataset.feature_store import Corpus
from motiondoor_training.dataset.storage import Dataset
from motiondoor_training.evaluation.metrics import compute_confidence_interval
from motiondoor_training.evaluation.nearest_neighbor import (
    WINDOW_FRAMES,
    compute_nearest_training_distance,
)

SEED_COUNT, SECONDS = 24, 8


@click.command(help=__doc__)
@click.argument("dataset", type=click.Path(path_type=Path))
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("caption")
@click.option(
    "--sheet",
    "sheet_path",
    type=click.Path(path_type=Path),
    help="Write a contact sheet to this path.",
)
def main(dataset: Path, model: Path, caption: str, sheet_path: Path | None) -> None:
    dataset_store = Dataset(dataset)
    test_corpus, training_corpus = (
        Corpus.load(dataset_store, "test"),
        Corpus.load(dataset_store, "train"),
    )
    assert test_corpus and training_corpus
    rows = [
        ("held out", motion[: round(SECONDS * FPS)])
        for _, motion in list(dataset_store.read_split("test"))[:3]
    ]
    features_by_label = {"its training takes": training_corpus.features}
    for name, generator in (("before", Generator.load()), ("after", Generator.load(model))):
        motions = [
            generator.generate(caption, SECONDS, seed, fps=FPS) for seed in range(SEED_COUNT)
        ]
        features_by_label[name] = np.concatenate(
            [compute_motion_features(motion) for motion in motions]
        )
        rows += [(name, motion) for motion in motions[:3]]
    for name, frame_features in features_by_label.items():
        confidence_interval = compute_confidence_interval(
            compute_nearest_training_distance(_split_windows(frame_features), test_corpus), 100
        )
        click.echo(
            f"{name}: {confidence_interval['mean']:.1f} ± {confidence_interval['ci95']:.1f} cm "
            "from the nearest 2 s"
        )
    if sheet_path:
        draw_contact_sheet(rows).save(sheet_path)


def _split_windows(features: Array) -> list[Array]:
    return np.split(features, range(WINDOW_FRAMES, len(features), WINDOW_FRAMES))


if __name__ == "__main__":
    main()
