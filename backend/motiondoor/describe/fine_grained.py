"""The paper's fine-grained description conversion: a sentence for each descriptor's runs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from motiondoor.describe.descriptors import DESCRIPTORS
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.describe.segments import MonotonicRuns
from motiondoor.describe.statistics import (
    compute_intensity_level,
    compute_speed_level,
    load_statistics,
)
from motiondoor.motion.motion import Motion

BIN_COUNT = 10
INTENSITY_WORDS = ("stationary", "slightly", "moderately", "significantly")
SPEED_WORDS = ("very slowly", "slowly", "at a moderate speed", "fast", "very fast")


@dataclass(frozen=True)
class Description:
    """One monotonic run of a descriptor. `str` renders it as a sentence."""

    descriptor: str
    start: int  # a frame index at 20 fps
    stop: int
    is_rising: bool
    intensity: int  # 1 to 3
    speed: int  # 0 to 4

    @property
    def rarity(self) -> float:
        """The negative logarithm of this description's frequency per minute in the corpus."""
        frequencies = load_statistics()["descriptions"][self.descriptor]
        return -float(np.log(frequencies[self.intensity - 1][self.speed] + 1e-3))

    def __str__(self) -> str:
        descriptor = DESCRIPTORS[self.descriptor]
        verb = descriptor.rising_text if self.is_rising else descriptor.falling_text
        intensity, speed = INTENSITY_WORDS[self.intensity], SPEED_WORDS[self.speed]
        return f"{descriptor.subject} is {intensity} {verb}, {speed}"


def list_descriptions(pose_batch: PoseBatch) -> Iterator[Description]:
    """Yield a description of each non-stationary run of each descriptor."""
    for name, descriptor in DESCRIPTORS.items():
        runs = MonotonicRuns(descriptor.compute_signal(pose_batch))
        intensities = compute_intensity_level(name, runs.amplitude)
        speeds = compute_speed_level(name, runs.speed)
        for run_index in np.flatnonzero(intensities):
            start, stop = int(runs.segments.start[run_index]), int(runs.segments.stop[run_index])
            is_rising = bool(runs.amplitude[run_index] > 0)
            yield Description(
                name, start, stop, is_rising, int(intensities[run_index]), int(speeds[run_index])
            )


def convert_to_fine_grained(motion: Motion, per_bin: int = 8) -> list[list[Description]]:
    """Return `BIN_COUNT` time bins, each with its `per_bin` rarest descriptions, by start frame."""
    pose_batch = PoseBatch.from_motion(motion)
    description_bins: list[list[Description]] = [[] for _ in range(BIN_COUNT)]
    for description in list_descriptions(pose_batch):
        description_bins[description.start * BIN_COUNT // pose_batch.facing.shape[1]].append(
            description
        )
    # Without the intensity term, a rare low-amplitude drift would outrank the action.
    return [
        sorted(descriptions, key=lambda candidate: -candidate.rarity - 1.5 * candidate.intensity)[
            :per_bin
        ]
        for descriptions in description_bins
    ]
