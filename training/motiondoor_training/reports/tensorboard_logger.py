"""TensorBoard logs of each stage's metrics, with contact sheets of samples."""

from pathlib import Path

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from motiondoor.generator import Generator
from motiondoor.inference.model import Model
from motiondoor.motion.features import FRAMES_PER_TOKEN, to_motion
from motiondoor.motion.motion import Motion
from motiondoor.preview import draw_contact_sheet
from motiondoor_training.config import StageName
from motiondoor_training.dataset.feature_store import Corpus

LOG_DIRECTORY_NAME = "logs"
_PROMPTS = ("walk", "wave", "jump")


class TensorBoardLogger:
    def __init__(self, output_directory: Path, corpus: Corpus) -> None:
        self._writer, self._corpus = (
            SummaryWriter(str(output_directory / LOG_DIRECTORY_NAME)),
            corpus,
        )

    def log_metrics(
        self, stage: StageName, step: int, metrics: dict[str, float], model: Model
    ) -> None:
        """Log `metrics` at `step`, and an image of samples from `model`."""
        for name, value in metrics.items():
            self._writer.add_scalar(f"{stage}/{name}", value, step)
        if stage != "alignment":
            rows = (
                self._sample_reconstructions(model)
                if stage == "tokenizer"
                else self._generate_samples(model)
            )
            image = np.array(draw_contact_sheet(rows, 8))
            self._writer.add_image(f"{stage}/samples", image, step, dataformats="HWC")
        self._writer.flush()

    def _sample_reconstructions(self, model: Model) -> list[tuple[str, Motion]]:
        real_features = np.array(
            self._corpus.features[
                : min(self._corpus.recording_offsets[1] // FRAMES_PER_TOKEN, 30) * FRAMES_PER_TOKEN
            ]
        )
        return [
            ("real", to_motion(real_features)),
            (
                "reconstructed",
                to_motion(model.decode_latents(model.encode_features(real_features[None]))[0]),
            ),
        ]

    def _generate_samples(self, model: Model) -> list[tuple[str, Motion]]:
        generator = Generator(model)
        rows = [(prompt, generator.generate(prompt, 3, 0)) for prompt in _PROMPTS]
        captions = [clip.caption for clip in self._corpus.clips[:1]]
        return rows + [
            (caption[:100], generator.generate(caption, 3, 0, plan={"0": {}}))
            for caption in captions
        ]
