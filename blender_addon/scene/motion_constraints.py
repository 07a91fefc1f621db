# SPDX-License-Identifier: GPL-3.0-or-later
"""Conversion of the rig's path, marks and key poses to request fields in root space."""

import base64
import io
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from motiondoor.arrays import GROUND_AXES, Array
from motiondoor.errors import MotionDoorError
from motiondoor.formats.npz import write_npz
from motiondoor.motion.motion import Motion
from motiondoor.motion.root_motion import RootTransform
from motiondoor.motion.rotations import build_yaw_rotation
from motiondoor.retarget.hand_targets import HandTarget
from motiondoor.retarget.sampled_animation import SampledAnimation

from .armature_reader import RigHandle
from .frame_evaluation import create_isolated_evaluator
from .ground import sample_height_field
from .pose_sampler import parse_pose, sample_pose_at_frame

_CURVE_RESOLUTION = 24
_POSITION_KINDS = ("stand", "sit")
# A moving object is sampled at the shortest interval in this range that fits the count.
_SAMPLE_INTERVAL_SECONDS, _SAMPLE_COUNT = (0.1, 0.9), 40


@dataclass
class MotionConstraints:
    request: dict[str, Any] = field(default_factory=dict)
    hand_targets: list[HandTarget] = field(default_factory=list)
    poses: dict[int, SampledAnimation] = field(default_factory=dict)


def encode_motion(motion: Motion) -> str:
    """Return `motion` as a base64 .npz file, for a JSON request."""
    buffer = io.BytesIO()
    write_npz(motion, buffer)
    return base64.b64encode(buffer.getvalue()).decode()


def read_motion_constraints(
    rig_handle: RigHandle, root_transform: RootTransform, frames: range
) -> MotionConstraints:
    """Return the path, the ground, and the marks and key poses within `frames`.

    Request points are in canonical meters, relative to `root_transform`. Frame indices are relative
    to `frames[0]`.
    """
    settings = rig_handle.armature.motiondoor
    constraints = MotionConstraints({"marks": [], "poses": []})
    world_to_armature = np.linalg.inv(rig_handle.matrix_world)

    def convert_to_canonical_space(points: Any) -> Array:
        return rig_handle.rig.humanoid.to_canonical_points(
            np.array(points) @ world_to_armature[:3, :3].T + world_to_armature[:3, 3]
        )

    def convert_to_root_space(points: Any) -> Array:
        return (convert_to_canonical_space(points) - root_transform.position) @ build_yaw_rotation(
            root_transform.facing
        )

    if settings.path and settings.path.users_scene:  # a pointer retains a deleted object
        path_points = convert_to_root_space(_sample_curve_points(settings.path))
        constraints.request["path"] = path_points[:, GROUND_AXES].tolist()
    torso_position = rig_handle.matrix_world @ Vector(
        rig_handle.rig.humanoid.to_rig_points(np.add(root_transform.position, (0, 1.3, 0)))
    )
    for mark, held_frames in _select_marks(settings.marks, frames):
        if not (mark.target and mark.target.users_scene):
            raise MotionDoorError(f"The mark at frame {mark.frame} has no object; choose one.")
        samples = _sample_mark(rig_handle, mark, held_frames, torso_position)
        for frame, point, forward_axis in samples:
            frame_index = frame - frames[0]
            hold_frame_count = len(held_frames) - 1 if len(samples) == 1 else 0
            position, forward_point = convert_to_root_space([point, point + forward_axis])
            mark_request = {
                "kind": mark.kind,
                "second": frame_index / rig_handle.fps,
                "point": position.tolist(),
            }
            if hold_frame_count:
                mark_request["until"] = (frame_index + hold_frame_count) / rig_handle.fps
            if mark.kind in _POSITION_KINDS:
                direction = (forward_point - position)[GROUND_AXES]
                mark_request["facing"] = np.degrees(np.arctan2(*direction))
            elif mark.kind != "look":
                mark_request |= {"kind": "touch", "hand": mark.kind}
                side, canonical_point = (
                    int(mark.kind == "right"),
                    tuple(convert_to_canonical_space(point)),
                )
                constraints.hand_targets.append(
                    HandTarget(frame_index, side, canonical_point, hold_frame_count)
                )
            constraints.request["marks"].append(mark_request)
    for key_pose in (row for row in settings.poses if row.frame in frames):
        frame_index = key_pose.frame - frames[0]
        constraints.poses[frame_index] = parse_pose(rig_handle, key_pose.bones)
        pose = root_transform.to_local(constraints.poses[frame_index].to_motion(rig_handle.rig))
        constraints.request["poses"].append(
            {"second": frame_index / rig_handle.fps, "pose": encode_motion(pose)}
        )
    if settings.ground and settings.ground.users_scene:
        start = sample_pose_at_frame(rig_handle, frames[0]).to_motion(rig_handle.rig)
        route_points = [
            root_transform.to_local(start).pelvis[0, GROUND_AXES],
            *constraints.request.get("path", ()),
            *(mark["point"][::2] for mark in constraints.request["marks"]),
        ]
        constraints.request["ground"] = sample_height_field(
            rig_handle.context.scene,
            settings.ground,
            frames[0],
            convert_to_root_space,
            np.array(route_points),
        )
    return constraints


def _select_marks(marks: Any, frames: range) -> list[tuple[Any, range]]:
    """Return the marks that hold within `frames`, sorted, each with the frames on which it does.

    A hold ends at the next mark for the same hand, the head or the position.
    """
    selected_marks, next_frame_by_effector = [], dict[str, int]()
    for mark in sorted(marks, key=lambda row: row.frame)[::-1]:
        effector = "root" if mark.kind in _POSITION_KINDS else mark.kind
        stop = min(mark.end_frame + 1, next_frame_by_effector.get(effector, frames.stop))
        stop = max(stop, mark.frame + 1) if mark.use_end_frame else mark.frame + 1
        next_frame_by_effector[effector] = mark.frame
        if held_frames := range(max(mark.frame, frames.start), min(stop, frames.stop)):
            selected_marks.append((mark, held_frames))
    return selected_marks[::-1]


def _sample_mark(
    rig_handle: RigHandle, mark: Any, held_frames: range, torso_position: Vector
) -> list[tuple[int, Vector, Vector]]:
    """Return (frame, point, forward axis) samples in world space; only one unless it moves."""
    interval = np.clip(len(held_frames) / rig_handle.fps / _SAMPLE_COUNT, *_SAMPLE_INTERVAL_SECONDS)
    sample_count = int(np.ceil((len(held_frames) - 1) / max(interval * rig_handle.fps, 1))) + 1
    sample_count = 1 if mark.kind in _POSITION_KINDS else sample_count
    sample_frames = np.linspace(held_frames[0], held_frames[-1], sample_count).round().astype(int)
    with create_isolated_evaluator(rig_handle.context.scene, mark.target) as evaluate_frame:
        target = evaluate_frame(held_frames[0])
        point = _get_mark_point(mark.kind, target, torso_position)
        samples = [(held_frames[0], point, -target.matrix_world.col[1].xyz)]
        local_point = target.matrix_world.inverted_safe() @ point
        for frame in sample_frames[1:].tolist():
            matrix_world = evaluate_frame(frame).matrix_world
            samples.append((frame, matrix_world @ local_point, -matrix_world.col[1].xyz))
    is_moving = any((sample[1] - point).length > 1e-4 for sample in samples)
    return samples if is_moving else samples[:1]


def _get_mark_point(kind: str, target: bpy.types.Object, torso_position: Vector) -> Vector:
    """Return the mark's point in world space."""
    matrix_world = target.matrix_world
    if kind in ("stand", "look") or target.type != "MESH" or not target.data.polygons:
        return matrix_world.translation.copy()
    # Build the BVH tree from mesh data, because `ray_cast` fails on a hidden object.
    points = [matrix_world @ vertex.co for vertex in target.data.vertices]
    bvh_tree = BVHTree.FromPolygons(points, [face.vertices[:] for face in target.data.polygons])
    bounds_min, bounds_max = np.min(points, axis=0), np.max(points, axis=0)
    center = Vector((bounds_min + bounds_max) / 2)
    # For a seat, cast the ray down through the center, which misses a backrest.
    ray_origin = (
        Vector((center.x, center.y, bounds_max[2] + 1)) if kind == "sit" else torso_position
    )
    hit_point = bvh_tree.ray_cast(ray_origin, center - ray_origin)[0]
    return bvh_tree.find_nearest(center)[0] if hit_point is None else hit_point


def _sample_curve_points(path: bpy.types.Object) -> list[Vector]:
    """Return world-space points along the first spline of `path`, ignoring any bevel."""
    if path.type != "CURVE" or not path.data.splines:
        raise MotionDoorError(f'The path "{path.name}" has no curve in it.')
    curve = path.data.copy()
    curve_object = bpy.data.objects.new("Path", curve)
    try:
        for spline in list(curve.splines)[1:]:
            curve.splines.remove(spline)
        curve.dimensions, curve.bevel_mode, curve.bevel_depth, curve.extrude = "3D", "ROUND", 0, 0
        curve.splines[0].resolution_u = _CURVE_RESOLUTION
        points = [path.matrix_world @ vertex.co for vertex in curve_object.to_mesh().vertices]
        return points + points[:1] * curve.splines[0].use_cyclic_u
    finally:
        bpy.data.objects.remove(curve_object)
        bpy.data.curves.remove(curve)
