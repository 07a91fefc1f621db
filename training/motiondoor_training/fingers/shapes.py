"""Finding each hand shape's pose in captured frames."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array
from motiondoor.plan.hand_shapes import HAND_SHAPES, HandShape

MIN_MATCH_COUNT = 15  # frames


@dataclass(frozen=True)
class Template:
    """An authored pose: the query for captured frames, and the fallback if too few match."""

    gain: float  # the fraction of the predicted motion that keeps the shape recognizable
    # For each finger from the thumb: three flexions, spread and twist, in degrees.
    degrees: tuple[tuple[int, int, int, int, int], ...]
    match_radius: float = 14.0  # degrees, as in compute_pose_distances
    max_match_count: int = 100  # the mean of more frames drifts towards the relaxed pose


_CLOSED_FINGER_DEGREES = (
    (82, 92, 70, 2, 0),
    (84, 92, 70, 2, 0),
    (84, 92, 70, 2, 0),
    (84, 92, 70, 3, 0),
)
SHAPE_TEMPLATES: dict[HandShape, Template] = {
    "relaxed": Template(
        1.0,
        (
            (3, 20, 13, -3, 5),
            (14, 20, 15, 0, -3),
            (19, 22, 20, -2, 0),
            (19, 26, 22, -2, 0),
            (18, 24, 28, -3, 5),
        ),
        max_match_count=20_000,
    ),
    "fist": Template(0.2, ((14, 50, 55, 0, 2), *_CLOSED_FINGER_DEGREES)),
    "open": Template(
        0.35,
        (
            (-15, 5, 0, 4, 0),
            (0, 3, 0, 6, 0),
            (0, 2, 0, -2, 0),
            (0, 2, 0, -8, 0),
            (0, 2, 0, -15, 0),
        ),
    ),
    "thumbs_up": Template(0.15, ((-42, -5, -15, 12, 0), *_CLOSED_FINGER_DEGREES)),
    "v_sign": Template(
        0.15,
        ((28, 45, 40, -2, 5), (0, 2, 0, 13, 0), (0, 2, 0, -13, 0), *_CLOSED_FINGER_DEGREES[2:]),
    ),
    "pinch": Template(
        0.12,
        (
            (4, 12, 16, 4, 10),
            (46, 50, 26, 2, 0),
            (30, 36, 22, -2, 0),
            (22, 32, 20, -5, 0),
            (14, 26, 18, -9, 0),
        ),
        match_radius=5.0,  # the fingertips must touch
    ),
    "cup_grip": Template(
        0.15,
        (
            (6, 8, 24, 22, 10),
            (20, 42, 28, 3, 0),
            (24, 42, 30, 0, 0),
            (24, 42, 30, -2, 0),
            (22, 36, 28, -4, 0),
        ),
    ),
    "handle_grip": Template(
        0.15,
        (
            (9, 35, 45, 0, 2),
            (54, 68, 50, 3, 2),
            (58, 70, 52, 1, 0),
            (60, 70, 52, 0, 0),
            (62, 70, 52, 0, 0),
        ),
    ),
    "claw": Template(
        0.35,
        (
            (-10, 10, 45, 8, 0),
            (-8, 52, 54, 14, 0),
            (-9, 54, 54, -2, 0),
            (-3, 54, 54, -12, 0),
            (8, 52, 54, -22, 0),
        ),
    ),
}


# Shapes that take each finger, from the thumb, from another shape.
COMPOSITE_SHAPES: dict[HandShape, tuple[HandShape, ...]] = {
    "pointing": ("fist", "open", "fist", "fist", "fist")
}


def compute_pose_distances(poses: Array, reference_poses: Array) -> Array:
    """Return (n, m) radians between (n, 25) and (m, 25) poses: the most distant finger's RMS."""
    squared_errors = [
        ((poses - pose) ** 2).reshape(-1, 5, 5).mean(axis=2) for pose in reference_poses
    ]
    return np.sqrt(np.max(squared_errors, axis=2)).T


def find_shape_poses(poses: Array) -> tuple[Array, dict[HandShape, int]]:
    """Return (shapes, 25) radians, and how many of the (n, 25) `poses` each one is the mean of.

    The count is 0 for a shape that keeps its authored pose, and absent for a composite.
    """
    shape_poses, match_counts = {}, {}
    for shape, template in SHAPE_TEMPLATES.items():
        template_pose = np.radians(template.degrees).ravel()
        distances = compute_pose_distances(poses, template_pose[None])[:, 0]
        nearest_indices = np.argsort(distances)[: template.max_match_count]
        match_indices = nearest_indices[
            distances[nearest_indices] < np.radians(template.match_radius)
        ]
        match_counts[shape] = len(match_indices) if len(match_indices) >= MIN_MATCH_COUNT else 0
        shape_poses[shape] = (
            poses[match_indices].mean(axis=0) if match_counts[shape] else template_pose
        )
    return _stack_shapes(shape_poses), match_counts


def build_shape_gains() -> Array:
    """Return the (shapes, 25) gain of each angle."""
    return _stack_shapes(
        {shape: np.full(25, template.gain) for shape, template in SHAPE_TEMPLATES.items()}
    )


def _stack_shapes(values_by_shape: dict[HandShape, Array]) -> Array:
    """Return (shapes, 25) in the order of HAND_SHAPES, from the (25,) values of each template."""
    source_shapes = [COMPOSITE_SHAPES.get(shape, (shape,) * 5) for shape in HAND_SHAPES]
    rows = [
        [
            values_by_shape[shape].reshape(5, 5)[finger_index]
            for finger_index, shape in enumerate(row)
        ]
        for row in source_shapes
    ]
    return np.reshape(rows, (len(HAND_SHAPES), -1))
