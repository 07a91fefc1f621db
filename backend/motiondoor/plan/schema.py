"""The plan: for each period of time, a short phrase for each of six body parts."""

import json
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, TypeAdapter, ValidationError

from motiondoor.atomic_write import decode_text
from motiondoor.errors import PlanError, format_validation_error
from motiondoor.format_version import check_format_version
from motiondoor.plan.body_parts import BodyPart
from motiondoor.plan.phrase_text import mirror_text

PART_NAMES: tuple[str, ...] = tuple(part.value for part in BodyPart)
VERSION = 1
MAX_PERIODS = 1000
MAX_PHRASE_CHARACTERS = 500
MAX_PLAN_BYTES = 4_000_000
MAX_SECONDS = 600.0
_MIN_PERIOD_SECONDS = 0.1

_PHRASE_ADAPTER: TypeAdapter[str] = TypeAdapter(
    Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_PHRASE_CHARACTERS)]
)
_SECONDS_ADAPTER: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(gt=0, le=MAX_SECONDS)])


def get_opposite_part(part: str) -> str:
    """Return the key of the other limb, or `part` itself for the spine and the trajectory."""
    return BodyPart(part).opposite.value


@dataclass(frozen=True)
class Period:
    phrases: dict[str, str]  # by part; a missing part is unconstrained
    seconds: float | None = None

    def mirror_sides(self) -> "Period":
        phrases = {
            get_opposite_part(part): mirror_text(text) for part, text in self.phrases.items()
        }
        return replace(self, phrases=phrases)


@dataclass(frozen=True)
class Plan:
    periods: tuple[Period, ...]
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def seconds(self) -> float | None:
        """The total duration, or None unless every period has a duration."""
        durations = [period.seconds for period in self.periods if period.seconds]
        return sum(durations) if len(durations) == len(self.periods) else None

    @property
    def notes(self) -> list[str]:
        """The planner's warnings for the user."""
        notes = self.metadata.get("notes")
        return [str(note) for note in notes] if isinstance(notes, list) else []

    def compute_durations(self, total_seconds: float) -> list[float]:
        """Return each period's seconds, scaled to sum to `total_seconds`.

        Periods without a duration divide the remainder equally.
        """
        explicit_durations = [period.seconds for period in self.periods if period.seconds]
        unspecified_count = len(self.periods) - len(explicit_durations)
        remainder_per_period = (total_seconds - sum(explicit_durations)) / max(unspecified_count, 1)
        default_seconds = (
            remainder_per_period
            if remainder_per_period > 0.2 or not explicit_durations
            else sum(explicit_durations) / len(explicit_durations)
        )
        durations = [period.seconds or default_seconds for period in self.periods]
        scale = total_seconds / sum(durations)
        return [seconds * scale for seconds in durations]

    def set_durations(self, durations: Sequence[float]) -> "Plan":
        """Return a copy whose periods last `durations` seconds."""
        period_durations = zip(self.periods, durations, strict=True)
        return replace(
            self,
            periods=tuple(
                replace(period, seconds=max(seconds, 0.001)) for period, seconds in period_durations
            ),
        )

    def slice_periods(self, start: float, stop: float) -> "Plan":
        """Return the plan between the fractions `start` and `stop` of its duration, from 0 to 1."""
        total_seconds = self.seconds or float(len(self.periods))
        boundaries = [
            min(max(boundary, start * total_seconds), stop * total_seconds)
            for boundary in accumulate(self.compute_durations(total_seconds), initial=0)
        ]
        periods = (
            replace(period, seconds=period_stop - period_start)
            for period, (period_start, period_stop) in zip(
                self.periods, pairwise(boundaries), strict=True
            )
        )
        return replace(
            self, periods=tuple(period for period in periods if (period.seconds or 0) > 0.001)
        )

    def overlay_plan(self, other: "Plan", start: float) -> "Plan":
        """Return the plan with the phrases of `other` from `start` seconds on.

        Every period of both plans must have a duration.
        """
        layers = [
            (
                plan,
                list(accumulate((period.seconds or 0 for period in plan.periods), initial=offset)),
            )
            for plan, offset in ((self, 0.0), (other, start))
        ]
        (_, base_boundaries), (_, overlay_boundaries) = layers
        distinct_boundaries = [
            boundary
            for boundary in base_boundaries
            if min(abs(boundary - overlay_boundary) for overlay_boundary in overlay_boundaries)
            > _MIN_PERIOD_SECONDS
        ]
        periods = []
        for period_start, period_stop in pairwise(
            sorted({0.0, *distinct_boundaries, *overlay_boundaries})
        ):
            phrases: dict[str, str] = {}
            for plan, boundaries in layers:
                if (
                    0
                    < (index := bisect(boundaries, (period_start + period_stop) / 2))
                    < len(boundaries)
                ):
                    phrases |= plan.periods[index - 1].phrases
            periods.append(Period(phrases, max(period_stop - period_start, 0.001)))
        return Plan(tuple(periods))

    def mirror_sides(self) -> "Plan":
        return replace(self, periods=tuple(period.mirror_sides() for period in self.periods))

    def to_dict(self) -> dict[str, Any]:
        """Return the periods under the keys "0", "1" and so on, merged with the metadata."""
        periods = {
            str(index): {
                part: period.phrases[part] for part in PART_NAMES if part in period.phrases
            }
            | ({"seconds": round(period.seconds, 3)} if period.seconds else {})
            for index, period in enumerate(self.periods)
        }
        return periods | self.metadata

    def to_json(self) -> str:
        """Serialize the plan with its format version."""
        return json.dumps(self.to_dict() | {"version": VERSION}, indent=2)

    @classmethod
    def from_dict(cls, data: object) -> "Plan":
        """Validate and parse the output of `to_dict`. Raise PlanError if `data` is invalid."""
        if not isinstance(data, dict):
            raise PlanError(
                'A plan is a JSON object of periods, such as {"0": {"spine": "upright"}}.'
            )
        entries = {str(key).strip(): value for key, value in data.items()}
        version = entries.pop("version", VERSION)
        if isinstance(version, int) and version > VERSION:  # other values are treated as version 1
            check_format_version(version, VERSION, "The plan", error_type=PlanError)
        period_keys = sorted((key for key in entries if key.isdecimal() and len(key) < 10), key=int)
        if not 1 <= len(period_keys) <= MAX_PERIODS:
            raise PlanError(
                f'A plan has 1 to {MAX_PERIODS} periods, under the keys "0", "1" and so on, '
                f"got {len(period_keys)}."
            )
        return cls(tuple(parse_period(key, entries.pop(key)) for key in period_keys), entries)

    @classmethod
    def load(cls, path: str | Path) -> "Plan":
        """Read a JSON plan file. Raise PlanError if it is unreadable or invalid."""
        try:
            with Path(path).open("rb") as file:
                content = file.read(MAX_PLAN_BYTES + 1)
            if len(content) > MAX_PLAN_BYTES:
                raise PlanError(f"The plan {path} is larger than 4 MB.")
            return cls.from_dict(
                json.loads(decode_text(content), object_pairs_hook=_reject_duplicate_keys)
            )
        except OSError as error:
            raise PlanError(f"Cannot read the plan {path}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise PlanError(f"The plan {path} is not valid JSON: {error}.") from error


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object. A duplicate key would otherwise silently drop a period."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} appears twice")
        members[key] = value
    return members


def parse_period(period_key: str, data: object) -> Period:
    """Validate and parse `data`. `period_key` identifies the period in error messages."""
    if not isinstance(data, dict):
        raise PlanError(
            f"Period {period_key} of the plan must be an object of body parts and phrases."
        )
    phrases, seconds = {}, None
    for key, value in data.items():
        name = "_".join(str(key).lower().replace("-", " ").split())
        if name not in (*PART_NAMES, "seconds"):
            raise PlanError(
                f"Period {period_key} has the unknown part {key!r}; use {', '.join(PART_NAMES)}."
            )
        try:
            if value is not None and name == "seconds":
                seconds = _SECONDS_ADAPTER.validate_python(value)
            elif value is not None and (phrase := _PHRASE_ADAPTER.validate_python(value)):
                phrases[name] = phrase
        except ValidationError as error:
            raise PlanError(
                f"In period {period_key}, {name}: {format_validation_error(error)}."
            ) from None
    return Period(phrases, seconds)
