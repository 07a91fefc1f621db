"""One prompt and the test of the motion made for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.suite.geometry import Clip

GROUPS = ("everyday", "sides", "compositions", "novel")


@dataclass(frozen=True)
class Case:
    group: str
    prompt: str
    check: Callable[[Clip], bool]
    mocap: str | None = None  # A regex for captions of mocap that should pass; for calibration.


build_everyday_case, build_side_case, build_composition_case, build_novel_case = (
    partial(Case, group) for group in GROUPS
)
