"""Per-frame values that combine with operators before any clip exists."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from benchmarks.suite.geometry.clip import FPS, Array, Clip


@dataclass(frozen=True, eq=False)
class Signal:
    """A number, a vector or a truth value for each frame of a clip."""

    compute: Callable[[Clip], Array]

    def __call__(self, clip: Clip) -> Array:
        return clip.compute_signal(self.compute)

    def __add__(self, other: "Signal | float") -> "Signal":
        return map_signals(np.add, self, other)

    def __sub__(self, other: "Signal | float") -> "Signal":
        return map_signals(np.subtract, self, other)

    def __mul__(self, other: "Signal | float") -> "Signal":
        return map_signals(np.multiply, self, other)

    def __gt__(self, other: "Signal | float") -> "Signal":
        return map_signals(np.greater, self, other)

    def __lt__(self, other: "Signal | float") -> "Signal":
        return map_signals(np.less, self, other)

    def __and__(self, other: "Signal") -> "Signal":
        return map_signals(np.logical_and, self, other)

    def __or__(self, other: "Signal") -> "Signal":
        return map_signals(np.logical_or, self, other)

    def __invert__(self) -> "Signal":
        return map_signals(np.logical_not, self)

    def __neg__(self) -> "Signal":
        return map_signals(np.negative, self)

    def __abs__(self) -> "Signal":
        return map_signals(np.abs, self)

    def mirror_sides(self) -> "Signal":
        return Signal(lambda clip: self(clip.mirror_sides()))

    def is_in_range(self, low: float, high: float) -> "Signal":
        return (self > low) & (self < high)

    def compute_derivative(self) -> "Signal":
        """Change per second."""
        return map_signals(lambda values: np.gradient(values, axis=0) * FPS, self)

    def smooth_values(self, seconds: float) -> "Signal":
        window_size = round(seconds * FPS) | 1
        return map_signals(
            lambda values: uniform_filter1d(values.astype(float), window_size, 0, mode="nearest"),
            self,
        )

    def compute_local_max(self, seconds: float) -> "Signal":
        """The largest value (or any truth) up to `seconds` before or after."""
        window_size = 2 * round(seconds * FPS) + 1
        return map_signals(
            lambda values: maximum_filter1d(values, window_size, mode="nearest"), self
        )


def map_signals(function: Callable[..., Array], *inputs: Signal | float) -> Signal:
    """An array function applied to signals."""
    return Signal(
        lambda clip: function(
            *(operand(clip) if isinstance(operand, Signal) else operand for operand in inputs)
        )
    )
