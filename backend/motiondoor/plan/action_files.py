"""The TOML files that define actions. See docs/actions.md."""

import logging
import os
import tomllib
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from motiondoor.atomic_write import read_text
from motiondoor.errors import PlanError, format_validation_error
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, BodyPart
from motiondoor.plan.hand_shapes import HandShape
from motiondoor.plan.posture import Posture
from motiondoor.plan.schema import Period, parse_period

ACTIONS_ENV_VAR = "MOTIONDOOR_ACTIONS"
_PARTS_BY_KEY: dict[str, tuple[str, ...]] = {"arms": ARM_PARTS, "legs": LEG_PARTS}
_PARTS_BY_KEY |= {part.name.lower(): (part,) for part in BodyPart}
_ACTION_KEYS = ("action", "actions")
_logger = logging.getLogger(__name__)


class ActionDefinition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    names: tuple[str, ...] = Field(min_length=1)
    before: tuple[Period, ...] = ()
    periods: tuple[Period, ...] = Field(min_length=1)
    after: tuple[Period, ...] = ()
    kind: Literal["once", "cycle", "hold"] = "once"
    beat: float = Field(0.8, gt=0, le=10)
    side: Literal["left", "right"] | None = None
    starts: Posture = "standing"
    ends: Posture | None = None
    free: bool = False
    caption: str = ""  # what the model was taught to call it
    hands: HandShape | None = None

    @field_validator("before", "periods", "after", mode="before")
    @classmethod
    def _parse_periods(cls, tables: list[dict[str, Any]]) -> list[Period]:
        if not isinstance(tables, list) or not all(
            isinstance(table, dict) and "seconds" in table for table in tables
        ):
            raise ValueError("each period is a table with seconds")
        expanded_tables = (
            {part: value for key, value in table.items() for part in _PARTS_BY_KEY.get(key, (key,))}
            for table in tables
        )
        return [parse_period(str(index), table) for index, table in enumerate(expanded_tables)]


ActionType = TypeVar("ActionType", bound=ActionDefinition)


def list_action_files(directory: Path) -> list[Path]:
    """Return the TOML files in `directory`, except hidden ones such as macOS's ._NAME.toml."""
    try:
        paths = [path for path in directory.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise PlanError(f"Cannot read the actions in {directory}: {error.strerror}.") from error
    for path in paths:
        if path.name.lower().endswith(".toml.txt"):  # Notepad appends .txt
            _logger.warning("Ignoring %s: an action file's name must end in .toml.", path)
    paths = [path for path in paths if path.suffix.lower() == ".toml"]
    return sorted(paths)


def read_actions(path: Path, action_class: type[ActionType]) -> list[ActionType]:
    try:
        return [
            action_class.model_validate(table)
            for table in _get_action_tables(tomllib.loads(read_text(path)))
        ]
    except ValidationError as error:
        raise PlanError(
            f"An action in {path} is wrong ({format_validation_error(error)})."
        ) from error
    except (OSError, ValueError, PlanError) as error:
        raise PlanError(f"Cannot read the actions in {path}: {str(error).rstrip('.')}.") from error


def _get_action_tables(document: dict[str, Any]) -> list[Any]:
    """Raises ValueError if an action's fields appear under any other top-level key."""
    tables = []
    for key, value in document.items():
        if key.lower() in _ACTION_KEYS:
            tables += value if isinstance(value, list) else [value]
        elif _has_action_fields({key: value}):
            raise ValueError(f"unexpected key {key!r}; each action starts with [[action]]")
    return tables


def _has_action_fields(value: object) -> bool:
    if isinstance(value, dict):
        return "names" in value or "periods" in value or _has_action_fields([*value.values()])
    return isinstance(value, list) and any(map(_has_action_fields, value))


def list_action_directories(model_directory: Path) -> list[Path]:
    """The directories in MOTIONDOOR_ACTIONS, and the model's own."""
    names = os.environ.get(ACTIONS_ENV_VAR, "").split(os.pathsep)
    directories = [Path(name) for name in names if name]
    if (model_directory / "actions").is_dir():
        directories.append(model_directory / "actions")
    return directories
