"""The generation request and its limits. Every interface validates its input with this schema.

Positions are (x, z) or (x, y, z) in meters, in world space. Angles are degrees to the left of +Z.
Times are seconds from the first generated frame.
"""

import base64
import io
import math
import secrets
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from motiondoor.errors import FormatError, RequestError, format_validation_error
from motiondoor.plan.body_parts import Side
from motiondoor.plan.schema import MAX_SECONDS

MAX_PROMPT_CHARACTERS = 2000
MIN_SECONDS = 0.2
DEFAULT_FPS = 30.0
MAX_SPEED = 8.0  # m/s
MIN_PATH_LENGTH = 0.3  # meters
MAX_PATH_POINTS, MAX_MARKS = 20_000, 200
MAX_GROUND_SAMPLES = 2_000_000
MAX_STAND_MARK_HEIGHT = 0.1  # meters above or below the floor, without `ground`

# The values of `parts`. They partition the skeleton's joints, whereas BodyPart partitions a plan.
JointGroup = Literal["head", "spine", "left_arm", "right_arm", "legs"]
BODY_PARTS: tuple[JointGroup, ...] = get_args(JointGroup)
ARM_GROUP_BY_SIDE: dict[Side, JointGroup] = {Side.LEFT: "left_arm", Side.RIGHT: "right_arm"}
_INCOMPATIBLE_FIELDS = {
    "loop": ("path", "marks", "poses", "blocks", "over", "from_idle", "ground"),
    "blocks": ("plan", "from_idle", "start"),
    "in_place": ("path", "marks", "ground"),
}


def generate_seed() -> int:
    """Return a random seed that is short enough to type."""
    return secrets.randbelow(1_000_000)


def _parse_motion(value: object) -> object:
    """Accept a non-empty Motion, or its .npz file in base64."""
    from motiondoor.formats.npz import read_npz
    from motiondoor.motion.motion import Motion

    if isinstance(value, Motion) and len(value):
        return value
    if not isinstance(value, str):
        raise ValueError("must be a non-empty Motion, or its .npz file in base64")
    try:
        return read_npz(io.BytesIO(base64.b64decode(value)))
    except FormatError as error:
        raise ValueError(str(error)) from None


MotionField = Annotated[Any, AfterValidator(_parse_motion)]
Meters = Annotated[float, Field(ge=-1e5, le=1e5)]
Degrees = Annotated[float, Field(ge=-3600, le=3600)]
Timestamp = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
Seconds = Annotated[float, Field(ge=MIN_SECONDS, le=MAX_SECONDS)]
Prompt = Annotated[str, Field(max_length=MAX_PROMPT_CHARACTERS)]
Seed = Annotated[int, Field(ge=0, lt=2**64)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Mark(_StrictModel):
    """A timed target: a standing position, a seat surface, or a point to touch or to look at."""

    second: Timestamp
    until: Timestamp | None = None  # the end of the hold; by default the mark holds for one frame
    kind: Literal["stand", "sit", "touch", "look"] = "stand"
    point: tuple[Meters, Meters, Meters]
    facing: Degrees | None = None
    hand: Side = Side.RIGHT

    @property
    def end_second(self) -> float:
        """The last second at which the mark holds."""
        return self.second if self.until is None else self.until


class KeyPose(_StrictModel):
    second: Timestamp
    pose: MotionField  # only its first frame is used


class Ground(_StrictModel):
    """A height field. `heights[i][j]` is the y at (origin x + j * cell, origin z + i * cell)."""

    origin: tuple[Meters, Meters]
    cell: float = Field(ge=0.001, le=1000)
    heights: list[list[Meters]] = Field(min_length=1)

    @model_validator(mode="after")
    def _validate_shape(self) -> Self:
        row_lengths = {len(row) for row in self.heights}
        if len(row_lengths) > 1:
            raise RequestError(
                "The rows of ground.heights must have equal lengths, "
                f"got {min(row_lengths)} to {max(row_lengths)}."
            )
        sample_count = len(self.heights) * len(self.heights[0])
        if not 1 <= sample_count <= MAX_GROUND_SAMPLES:
            raise RequestError(
                f"ground.heights must have 1 to {MAX_GROUND_SAMPLES} samples, got {sample_count}."
            )
        return self


class Block(_StrictModel):
    prompt: Prompt
    seconds: Seconds | None = None
    seed: Seed | None = None


class Request(_StrictModel):
    """The arguments of `Generator.generate`, which documents them.

    `model_copy` skips validation. The pipeline relies on that for derived requests, such as a
    block's part of a path, which may be shorter than MIN_PATH_LENGTH.
    """

    prompt: Prompt = ""
    seconds: Seconds | None = None
    seed: Seed | None = None
    fps: float = Field(DEFAULT_FPS, ge=1, le=240)
    plan: dict[str, Any] | None = None
    blocks: list[Block] = Field([], max_length=MAX_MARKS)

    loop: bool = False
    in_place: bool = False
    from_idle: bool = False
    speed: float | None = Field(None, gt=0, le=MAX_SPEED)
    direction: Degrees | None = None

    path: list[tuple[Meters, Meters]] = Field([], max_length=MAX_PATH_POINTS)
    marks: list[Mark] = Field([], max_length=MAX_MARKS)
    poses: list[KeyPose] = Field([], max_length=MAX_MARKS)
    ground: Ground | None = None

    over: MotionField | None = None
    start: float | None = Field(None, ge=0)
    parts: list[JointGroup] = Field(list(BODY_PARTS), min_length=1)

    @classmethod
    def from_fields(cls, values: object) -> "Request":
        """Validate a mapping of field names to values, or raise RequestError."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise RequestError(f"Check {format_validation_error(error)}.") from None

    @property
    def generates_legs(self) -> bool:
        """Whether the legs, and with them the root, are generated."""
        return "legs" in self.parts

    @property
    def overrides_velocity(self) -> bool:
        """Whether `speed` or `direction` replaces the plan's root velocity."""
        return self.speed is not None or self.direction is not None

    @model_validator(mode="after")
    def _validate_field_combinations(self) -> Self:
        """Raise RequestError, which pydantic propagates unchanged."""
        prompts = [block.prompt for block in self.blocks] or [self.prompt]
        if self.plan is None and not all(prompt.strip() for prompt in prompts):
            raise RequestError(
                'The prompt is empty; describe a motion, such as "a person walks forward".'
            )
        for name, incompatible_names in _INCOMPATIBLE_FIELDS.items():
            if self._is_set(name) and (conflicts := [*filter(self._is_set, incompatible_names)]):
                raise RequestError(f"{name} cannot be combined with {', '.join(conflicts)}.")
        self._validate_stand_heights()
        self._validate_context()
        self._validate_blocks()
        self._validate_marks()
        path_length = sum(map(math.dist, self.path, self.path[1:]))
        if self.path and path_length < MIN_PATH_LENGTH:
            raise RequestError(
                f"The path must be at least {MIN_PATH_LENGTH:g} m long, got {path_length:.3g} m."
            )
        return self

    def _is_set(self, name: str) -> bool:
        value = getattr(self, name)
        return bool(value) if isinstance(value, bool | list | dict) else value is not None

    def _validate_stand_heights(self) -> None:
        for index, mark in enumerate(self.marks if self.ground is None else []):
            if mark.kind == "stand" and abs(mark.point[1]) > MAX_STAND_MARK_HEIGHT:
                raise RequestError(
                    f"marks[{index}] is a stand mark at a height of {mark.point[1]:.3g} m; "
                    f"give a ground, or keep it within {MAX_STAND_MARK_HEIGHT:g} m of the floor."
                )

    def _validate_context(self) -> None:
        if self.over is not None and (self.start or 0) > self.over.seconds + 1e-6:
            raise RequestError(
                f"start must be between 0 and {self.over.seconds:g} s, the duration of over, "
                f"got {self.start:g}."
            )
        if {*self.parts} != {*BODY_PARTS} and (self.over is None or self.start is None):
            raise RequestError(f"parts={self.parts} is a subset, which requires over and start.")

    def _validate_marks(self) -> None:
        next_second_by_effector: dict[str, float] = {}
        for index, mark in sorted(enumerate(self.marks), key=lambda item: item[1].second)[::-1]:
            effector = {"touch": mark.hand.value, "look": "head"}.get(mark.kind, "root")
            max_second = next_second_by_effector.get(effector, MAX_SECONDS)
            if not mark.second <= mark.end_second <= max_second + 1e-6:
                raise RequestError(
                    f"marks[{index}].until must be between its second, {mark.second:g}, and "
                    f"{max_second:g} s, when the next mark for the same body part starts or "
                    f"a clip must end, got {mark.until:g}."
                )
            next_second_by_effector[effector] = mark.second

    def _validate_blocks(self) -> None:
        durations = [block.seconds or 0 for block in self.blocks]
        if sum(durations) > MAX_SECONDS:
            raise RequestError(
                f"The blocks last {sum(durations):g} s, and the limit is {MAX_SECONDS:g} s."
            )
        if (self.marks or self.poses) and 0 in durations:
            raise RequestError(
                f"blocks[{durations.index(0)}].seconds is required when marks or poses are given."
            )
