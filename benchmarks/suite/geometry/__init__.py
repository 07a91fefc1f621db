"""Geometric checks on joint positions.

`measures` are numbers per frame. Comparing them gives `poses`, true or false per frame. `checks`
turns both into verdicts on a clip, and `moves` and `gestures` name the common verdicts.
Whatever has a side is written for the right; `mirror`, `either`, `both`, `left` and `right` pick.
"""

from benchmarks.suite.geometry.clip import FPS, Clip

__all__ = ["FPS", "Clip"]
