"""A motion under test."""

from collections.abc import Callable
from copy import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from motiondoor.motion.canonical_skeleton import Joint

Array: TypeAlias = NDArray[Any]

FPS = 20
_OPPOSITE_SIDES = {"LEFT": "RIGHT", "RIGHT": "LEFT"}
_MIRRORED_JOINTS = [
    Joint["_".join(_OPPOSITE_SIDES.get(w, w) for w in joint.name.split("_"))] for joint in Joint
]


class Clip:
    """(frames, 22, 3) positions at 20 fps: metres, Y up, floor at 0, left is +X facing +Z."""

    def __init__(self, positions: Array) -> None:
        full_positions = np.asarray(positions, dtype=float)
        if full_positions.shape[1:] != (len(Joint), 3) or len(full_positions) < 2:
            raise ValueError(
                f"Expected (frames >= 2, 22, 3) positions, got {full_positions.shape}."
            )
        self._sides = (full_positions, full_positions[:, _MIRRORED_JOINTS] * [-1, 1, 1])
        self._side = 0
        self._frames = range(len(full_positions))
        # Shared with parts and mirrors, since ordering checks try many cuts of one clip.
        self._signal_cache: dict[tuple[int, object], Array] = {}

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def positions(self) -> Array:
        return self._sides[self._side][self._frames.start : self._frames.stop]

    def slice_frames(self, start: int, stop: int | None = None) -> "Clip":
        sliced_clip = copy(self)
        sliced_clip._frames = self._frames[start:stop]
        return sliced_clip

    def mirror_sides(self) -> "Clip":
        mirrored_clip = copy(self)
        mirrored_clip._side = 1 - self._side
        return mirrored_clip

    def compute_signal(self, compute: Callable[["Clip"], Array]) -> Array:
        """Per-frame values, computed on the whole motion so that a cut leaves no edge effects."""
        cache_key = (self._side, compute)
        if cache_key not in self._signal_cache:
            full_clip = copy(self)
            full_clip._frames = range(len(self._sides[0]))
            self._signal_cache[cache_key] = compute(full_clip)
        return self._signal_cache[cache_key][self._frames.start : self._frames.stop]
