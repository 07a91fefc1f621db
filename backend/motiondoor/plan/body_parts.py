"""The six body parts of a plan."""

from enum import StrEnum
from typing import Literal

Kind = Literal["spine", "arm", "leg", "trajectory"]


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"

    @property
    def opposite(self) -> "Side":
        return Side.RIGHT if self is Side.LEFT else Side.LEFT


class BodyPart(StrEnum):
    """The values are the keys of a plan's JSON, in the order of the model's input."""

    SPINE = "spine"
    LEFT_ARM = "left_upper_limb"
    RIGHT_ARM = "right_upper_limb"
    LEFT_LEG = "left_lower_limb"
    RIGHT_LEG = "right_lower_limb"
    TRAJECTORY = "trajectory"

    @property
    def kind(self) -> Kind:
        """Both limbs of a pair share one list of attributes."""
        return _KIND_BY_PART[self]

    @property
    def opposite(self) -> "BodyPart":
        """The other limb of the pair. The spine and the trajectory are their own opposites."""
        return _OPPOSITE_BY_PART.get(self, self)


ARM_PARTS = (BodyPart.LEFT_ARM, BodyPart.RIGHT_ARM)
LEG_PARTS = (BodyPart.LEFT_LEG, BodyPart.RIGHT_LEG)
ARM_BY_SIDE = dict(zip(Side, ARM_PARTS, strict=True))
_KIND_BY_PART: dict[BodyPart, Kind] = {
    BodyPart.SPINE: "spine",
    BodyPart.LEFT_ARM: "arm",
    BodyPart.RIGHT_ARM: "arm",
    BodyPart.LEFT_LEG: "leg",
    BodyPart.RIGHT_LEG: "leg",
    BodyPart.TRAJECTORY: "trajectory",
}
_OPPOSITE_BY_PART = {
    pair[index]: pair[1 - index] for pair in (ARM_PARTS, LEG_PARTS) for index in (0, 1)
}
