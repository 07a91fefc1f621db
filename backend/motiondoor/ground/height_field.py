"""A ground surface, as heights on a regular grid."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from motiondoor.arrays import Array, X, Z


@dataclass(frozen=True, eq=False)
class HeightField:
    """Heights are interpolated bilinearly, and the border extends outward without limit."""

    origin: tuple[float, float]  # world (x, z) of heights[0, 0], in meters
    cell: float  # the distance between samples, in meters
    heights: Array  # (z samples, x samples) world y, in meters

    def sample_heights(self, points: Array) -> Array:
        """Return the (...) ground heights in meters under (..., 3) world `points`."""
        indices = (points.reshape(-1, 3)[:, [2, 0]] - self.origin[::-1]) / self.cell
        indices = indices.clip(0, np.array(self.heights.shape) - 1)
        heights = map_coordinates(self.heights, indices.T, float, order=1, mode="nearest")
        return heights.reshape(points.shape[:-1])

    def sample_gradients(self, points: Array, radius: float = 0.01) -> Array:
        """Return (..., 3) horizontal gradients, by central differences over `radius` meters."""
        axes = np.array([X, Z])
        ahead, behind = (
            self.sample_heights(points[..., None, :] + step * axes) for step in (radius, -radius)
        )
        return (ahead - behind) / (2 * radius) @ axes

    def compute_depths(self, points: Array) -> Array:
        """Return the (...) meters by which (..., 3) world `points` are below the ground."""
        return self.sample_heights(points) - points[..., 1]
