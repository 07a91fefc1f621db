"""The prompts and plans that the planners learn from, in `example_data/*.txt`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from motiondoor.atomic_write import read_text
from motiondoor.errors import FormatError
from motiondoor.plan.compact_format import parse_compact
from motiondoor.plan.posture import fill_implicit_phrases
from motiondoor.plan.schema import Plan
from motiondoor.plan.typed_plan import TypedPeriod, render_period

EXAMPLE_DIRECTORY = Path(__file__).with_name("example_data")
LIBRARY_PATTERN = "library_*.txt"  # named actions, the basic ones first
CORE_START_MARKER, CORE_STOP_MARKER = "[", "]"


@dataclass(frozen=True)
class Example:
    """A `# prompt | prompt` line, and a line for each period."""

    path: Path
    prompts: tuple[str, ...]
    lines: tuple[str, ...]  # may include CORE_START and CORE_STOP, around what a count repeats

    @property
    def period_lines(self) -> list[str]:
        return [line for line in self.lines if line not in (CORE_START_MARKER, CORE_STOP_MARKER)]

    @property
    def core(self) -> slice | None:
        """The periods that a count repeats or a duration stretches, if the example marks them."""
        if CORE_START_MARKER not in self.lines or CORE_STOP_MARKER not in self.lines:
            return None
        return slice(self.lines.index(CORE_START_MARKER), self.lines.index(CORE_STOP_MARKER) - 1)

    def render_plan(self) -> Plan:
        return Plan(tuple(map(render_period, fill_implicit_phrases(self.parse_periods()))))

    def parse_periods(self) -> list[TypedPeriod]:
        try:
            if not self.period_lines:
                raise ValueError("it has no periods")
            return parse_compact(self.period_lines)
        except ValueError as error:
            raise FormatError(f"In {self.path}, check {self.prompts[0]!r}: {error}.") from error


def read_examples(directory: Path = EXAMPLE_DIRECTORY, pattern: str = "*.txt") -> Iterator[Example]:
    for path in sorted(directory.glob(pattern)):
        text = path.read_text("utf-8") if directory == EXAMPLE_DIRECTORY else read_text(path)
        for block in re.split(r"^# ", text, flags=re.MULTILINE)[1:]:
            header, *lines = filter(None, map(str.strip, block.splitlines()))
            yield Example(
                path, tuple(prompt.strip() for prompt in header.split(" | ")), tuple(lines)
            )
