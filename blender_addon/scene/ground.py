# SPDX-License-Identifier: GPL-3.0-or-later
"""Sampling of a ground object's meshes into the height field of a request."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from motiondoor.arrays import GROUND_AXES, Array
from motiondoor.errors import MotionDoorError

from .frame_evaluation import create_isolated_evaluator

# Lengths are in canonical meters.
_MIN_CELL = 0.02
_MAX_RAY_COUNT = 400_000
_ROUTE_MARGIN = 12.0  # around the start, the path and the marks
_RAY_OFFSET = 1e-4  # a ray exactly on an edge between two faces can miss both


def sample_height_field(
    scene: bpy.types.Scene,
    ground: bpy.types.Object,
    frame: int,
    to_root_space: Callable[[Array], Array],
    route_points: Array,
) -> dict[str, Any] | None:
    """Return the top surface of `ground` and its descendants at `frame`, as a request's `ground`.

    `to_root_space` converts (n, 3) world points to the request's space. Only the surroundings of
    the (n, 2) `route_points`, (x, z) in that space, are sampled; None means no mesh is there.
    """
    world_vertices, polygons = _read_meshes(scene, ground, frame)
    vertices = to_root_space(world_vertices)
    points = vertices[:, GROUND_AXES]
    bounds_min = np.maximum(points.min(axis=0), route_points.min(axis=0) - _ROUTE_MARGIN)
    bounds_max = np.minimum(points.max(axis=0), route_points.max(axis=0) + _ROUTE_MARGIN)
    if (bounds_max <= bounds_min).any():
        return None
    cell = max(_MIN_CELL, float(np.sqrt(np.prod(bounds_max - bounds_min) / _MAX_RAY_COUNT)))
    origin = bounds_min - cell  # the border, which extends without limit, is outside the meshes
    xs, zs = (
        np.arange(start, stop + 2 * cell, cell) + _RAY_OFFSET
        for start, stop in zip(origin, bounds_max, strict=True)
    )
    bvh_tree, ray_height = (
        BVHTree.FromPolygons(vertices.tolist(), polygons),
        vertices[:, 1].max() + 1,
    )

    def cast_ray(x: float, z: float) -> float:
        hit_point = bvh_tree.ray_cast((x, ray_height, z), (0, -1, 0))[0]
        return np.nan if hit_point is None else hit_point.y

    heights = np.array([[cast_ray(x, z) for x in xs.tolist()] for z in zs.tolist()])
    heights[np.isnan(heights)] = np.nanmin(heights, initial=0)
    return {"origin": origin.tolist(), "cell": cell, "heights": heights.round(4).tolist()}


def _read_meshes(
    scene: bpy.types.Scene, ground: bpy.types.Object, frame: int
) -> tuple[Array, list[list[int]]]:
    """Return (n, 3) world vertices with modifiers applied, and each polygon's vertex indices."""
    vertices, polygons = np.zeros((0, 3)), list[list[int]]()
    for mesh_object in (ground, *ground.children_recursive):
        if mesh_object.type != "MESH":
            continue
        with create_isolated_evaluator(scene, mesh_object) as evaluate_frame:
            evaluated = evaluate_frame(frame)
            mesh, matrix = evaluated.data, np.array(evaluated.matrix_world)
            coordinates = np.empty(3 * len(mesh.vertices), np.float32)
            mesh.vertices.foreach_get("co", coordinates)
            polygons += [
                [len(vertices) + index for index in face.vertices] for face in mesh.polygons
            ]
        vertices = np.vstack(
            [vertices, coordinates.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]]
        )
    if not polygons:
        raise MotionDoorError(
            f'The ground "{ground.name}" has no mesh faces; choose a mesh or a parent of meshes.'
        )
    return vertices, polygons
