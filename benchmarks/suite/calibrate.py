"""Tests the tests: mocap of an action should pass its check, and random mocap should not.

python -m benchmarks.suite.calibrate DATASET [MODULE]
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import FPS, Clip
from motiondoor_training.dataset.storage import Dataset

MATCHING_CLIP_COUNT, RANDOM_CLIP_COUNT, SEED = 12, 60, 0
MAX_CHANCE_RATE = 0.15  # A check that passes more random mocap than this deserves a look.


@dataclass
class Take:
    """A captioned stretch of mocap, posed only if some case needs it."""

    motion: Any
    frames: slice

    @cached_property
    def clip(self) -> Clip:
        return Clip(self.motion.positions[self.frames])


@dataclass(frozen=True)
class Result:
    case: Case
    matching: list[bool]
    chance: float
    still: bool


def read_takes(dataset_directory: Path) -> dict[str, list[Take]]:
    takes = defaultdict(list)
    for recording, motion in Dataset(dataset_directory).read_split("train"):
        for clip in recording.clips:
            if clip.stop - clip.start >= FPS:
                takes[clip.caption.lower()].append(Take(motion, slice(clip.start, clip.stop)))
    return takes


def sample_clips(takes: list[Take], count: int) -> list[Clip]:
    return [take.clip for take in random.Random(SEED).sample(takes, min(count, len(takes)))]


def sample_matching_clips(case: Case, takes: dict[str, list[Take]]) -> list[Clip]:
    if case.mocap is None:
        return []
    captions = filter(re.compile(case.mocap).search, takes)
    return sample_clips(
        [take for caption in captions for take in takes[caption]], MATCHING_CLIP_COUNT
    )


def calibrate_cases(cases: Sequence[Case], takes: dict[str, list[Take]]) -> list[Result]:
    random_clips = sample_clips(
        [take for group in takes.values() for take in group], RANDOM_CLIP_COUNT
    )
    standing_clips = sample_clips(takes.get("stand", []), 3)
    static_clips = [Clip(np.repeat(clip.positions[:1], 4 * FPS, axis=0)) for clip in standing_clips]
    return [
        Result(
            case,
            [case.check(clip) for clip in sample_matching_clips(case, takes)],
            mean(case.check(clip) for clip in random_clips),
            any(case.check(clip) for clip in static_clips),
        )
        for case in cases
    ]


def format_result(result: Result) -> str:
    match_summary = f"{sum(result.matching)}/{len(result.matching)}" if result.matching else "-"
    warning = "  PASSES STANDING STILL" * result.still
    return f"{match_summary:>8} {result.chance:>6.0%}  {result.case.prompt}{warning}"


def format_summary(name: str, results: list[Result]) -> str:
    match_rates = [mean(result.matching) for result in results if result.matching]
    match_summary = (
        f"{mean(match_rates):.0%} over {len(match_rates)} cases" if match_rates else "none"
    )
    return (
        f"{name}: {len(results)} cases; matching {match_summary}; "
        f"random {mean(result.chance for result in results):.1%}, "
        f"{sum(result.chance > MAX_CHANCE_RATE for result in results)} "
        f"above {MAX_CHANCE_RATE:.0%}; "
        f"{sum(result.still for result in results)} pass standing still"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("module", nargs="?", default="tuning", help="a module that has CASES")
    arguments = parser.parse_args()
    module_name = (
        arguments.module if "." in arguments.module else f"{__package__}.{arguments.module}"
    )
    results = calibrate_cases(import_module(module_name).CASES, read_takes(arguments.dataset))
    print("matching random  prompt", *map(format_result, results), "", sep="\n")
    for group in dict.fromkeys(result.case.group for result in results):
        print(format_summary(group, [result for result in results if result.case.group == group]))
    print(format_summary("all", results))


if __name__ == "__main__":
    main()
