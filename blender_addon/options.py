# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of one generation, which its take stores and Generate from Plan reuses."""

import json
import math
from dataclasses import asdict, dataclass, fields
from typing import Any


@dataclass(frozen=True)
class GenerationOptions:
    """The field names are those of the Generate operator, and are stored in .blend files."""

    prompt: str = ""
    seed: int = 0
    ends: str = "FREE"
    seconds: float = 0.0  # 0: the plan sets the duration
    frames: int = 0  # overrides `seconds`, unless 0
    speed: float = 0.0  # scene units per second; 0: the prompt sets it
    direction: float = 0.0  # radians to the left; 0: the prompt sets it

    @classmethod
    def from_properties(cls, properties: Any) -> "GenerationOptions":
        """Read the options from the Generate operator or the scene's settings."""
        return cls(**{field.name: getattr(properties, field.name) for field in fields(cls)})

    @classmethod
    def from_json(cls, text: str) -> "GenerationOptions":
        values = json.loads(text or "{}")
        return cls(**{field.name: values.get(field.name, field.default) for field in fields(cls)})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def get_duration_seconds(self, fps: float) -> float | None:
        """Return the requested duration, or None if the plan sets it."""
        return self.frames / fps if self.frames else round(self.seconds, 4) or None

    def build_request(self, fps: float, units_per_meter: float) -> dict[str, Any]:
        """Return the body of a backend request, with speed in m/s and direction in degrees."""
        return {
            "prompt": self.prompt,
            "seed": self.seed,
            "seconds": self.get_duration_seconds(fps),
            "fps": fps,
            "loop": self.ends == "LOOP",
            "from_idle": self.ends == "IDLE",
            "speed": self.speed / units_per_meter or None,
            "direction": math.degrees(self.direction) or None,
        }
