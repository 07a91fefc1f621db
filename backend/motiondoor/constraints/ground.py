"""Requests with `ground`: generate on the flat floor, then adapt the result to the height field."""

from dataclasses import replace

import numpy as np

from motiondoor.arrays import GROUND_AXES
from motiondoor.constraints.inpainting import InpaintingContext
from motiondoor.constraints.marks import compute_mark_waypoint
from motiondoor.constraints.root_trajectory import Polyline
from motiondoor.constraints.sequence import RequestRunner
from motiondoor.errors import RequestError
from motiondoor.ground.adaptation import adapt_to_ground, flatten_motion, restore_poses
from motiondoor.ground.footholds import detect_stances
from motiondoor.ground.height_field import HeightField
from motiondoor.ground.soles import compute_motion_soles
from motiondoor.inference.sampler import ProgressCallback
from motiondoor.motion.canonical_skeleton import SIDES
from motiondoor.motion.motion import Motion, concatenate_motions
from motiondoor.plan.schema import Plan
from motiondoor.request import Mark, Request
from motiondoor.retarget.hand_targets import HandTarget, apply_hand_targets_to_motion

MAX_STAND_MARK_DISTANCE = 0.25  # meters above or below the ground: one riser, at a stair's edge
_MAX_POSE_DEPTH = 0.25  # meters
_CONTEXT_SECONDS = 1.0  # long enough to include the previous foothold


def generate_on_ground(
    generate_flat: RequestRunner, request: Request, progress: ProgressCallback | None
) -> tuple[Motion, Plan]:
    """Return the motion and the plan for a request with `ground`.

    `generate_flat` runs a request whose marks, key poses and context are on the flat floor.
    """
    assert request.ground is not None
    ground = HeightField(
        request.ground.origin, request.ground.cell, np.array(request.ground.heights)
    )
    marks = sorted(request.marks, key=lambda mark: mark.second)
    floor_heights = _compute_floor_heights(request, marks, ground)
    flat_request = _flatten_request(request, marks, floor_heights, ground)
    motion, plan = generate_flat(flat_request, progress)
    frame_count, fps = len(motion), motion.fps

    def get_frame(second: float) -> int:
        return min(round(second * fps), frame_count - 1)

    before, after = _sample_margins(flat_request, motion)
    true_before, true_after = _sample_margins(request, motion)
    start, stop = len(before), len(before) + frame_count
    poses = {index: true_before[index : index + 1] for index in range(start)[-2:]}
    poses |= {stop + index: true_after[index : index + 1] for index in range(len(after))[:2]}
    context = InpaintingContext.from_request(request)
    if start and context and context.context_motion.seconds - context.start > 0.5 / fps:
        poses[start] = context.sample_context(np.zeros(1), fps)
    for key_pose in request.poses:
        frame = get_frame(key_pose.second)
        # A key pose that the root does not travel to is only a body pose.
        if np.allclose(
            motion.pelvis[frame][GROUND_AXES],
            key_pose.pose.pelvis[0][GROUND_AXES],
            atol=0.01,
        ):
            poses[start + frame] = key_pose.pose[:1]
    _validate_poses(poses, ground, start, fps)
    pelvis_offsets = {
        start + get_frame(mark.second): height if mark.kind == "sit" else None
        for mark, height in zip(marks, floor_heights, strict=True)
        if mark.kind in ("stand", "sit")
    }
    hand_targets = [
        HandTarget(get_frame(mark.second), SIDES.index(mark.hand), mark.point)
        for mark in marks
        if mark.kind == "touch" and mark.until is None  # the tracking step applies the others
    ]
    is_fixed = np.ones(stop + len(after), bool)
    is_fixed[start:stop] = False
    is_fixed[list(poses)] = True
    mark_frames = [start + get_frame(mark.end_second) for mark in marks if mark.kind != "look"]
    last_constraint_frame = max([0, *poses, *mark_frames])
    is_route_free = not request.path and request.speed is None

    padded = concatenate_motions([before, motion, after])
    adapted = adapt_to_ground(
        padded,
        ground,
        pelvis_offsets,
        is_fixed,
        shorten_from=last_constraint_frame if is_route_free else None,
    )
    adapted = restore_poses(adapted, poses, ground, detect_stances(padded))[start:stop]
    if context and not request.generates_legs:
        adapted = context.restore_fixed_parts(motion, np.arange(frame_count) / fps)
    adapted = apply_hand_targets_to_motion(adapted, hand_targets)
    return replace(motion, rotations=adapted.rotations, pelvis=adapted.pelvis), plan


def _compute_floor_heights(request: Request, marks: list[Mark], ground: HeightField) -> list[float]:
    """Return the ground height in meters where the character stands for each of the `marks`."""
    context = InpaintingContext.from_request(request)
    position = context.start_position if context else np.zeros(2)
    facing = 0.0
    heights: list[float] = []
    for mark in marks:
        if mark.kind == "look":  # it does not move the root
            heights.append(heights[-1] if heights else 0.0)
            continue
        if len(request.path) > 1:  # the root approaches along the path
            points, _ = Polyline(np.array(request.path)).split_at_point(
                np.array(mark.point)[GROUND_AXES]
            )
            position = np.vstack([position, points])[-40:][0]
        waypoint = compute_mark_waypoint(mark, 0, position, facing)
        assert waypoint.position is not None
        position, facing = waypoint.position, facing if waypoint.facing is None else waypoint.facing
        x, z = position if waypoint.approach is None else waypoint.approach
        heights.append(float(ground.sample_heights(np.array([x, 0, z]))))
        if mark.kind == "stand" and abs(mark.point[1] - heights[-1]) > MAX_STAND_MARK_DISTANCE:
            raise RequestError(
                f"The height of the stand mark at {mark.second:.1f} s must be within "
                f"{MAX_STAND_MARK_DISTANCE:g} m of the ground's {heights[-1]:.2f} m, "
                f"got {mark.point[1]:.3g}."
            )
    return heights


def _flatten_request(
    request: Request, marks: list[Mark], floor_heights: list[float], ground: HeightField
) -> Request:
    flat_marks = []
    for mark, floor_height in zip(marks, floor_heights, strict=True):
        x, y, z = mark.point
        height = 0.0 if mark.kind == "stand" else y - floor_height
        flat_marks.append(mark.model_copy(update={"point": (x, height, z)}))
    poses = [
        key_pose.model_copy(update={"pose": flatten_motion(key_pose.pose[:1], ground)})
        for key_pose in request.poses
    ]
    over = None if request.over is None else flatten_motion(request.over, ground)
    return request.model_copy(
        update={"ground": None, "marks": flat_marks, "poses": poses, "over": over}
    )


def _sample_margins(request: Request, motion: Motion) -> tuple[Motion, Motion]:
    """Return the frames of `request.over` before and after `motion`. Either can be empty."""
    if (context := InpaintingContext.from_request(request)) is None:
        return motion[:0], motion[:0]
    remaining_seconds = context.context_motion.seconds - context.start - motion.seconds
    leading_count, trailing_count = (
        round(min(seconds, _CONTEXT_SECONDS) * motion.fps)
        for seconds in (context.start, remaining_seconds)
    )
    before, after = (
        context.sample_context(frames / motion.fps, motion.fps) if len(frames) else motion[:0]
        for frames in (np.arange(-leading_count, 0), len(motion) + np.arange(trailing_count))
    )
    return before, after


def _validate_poses(poses: dict[int, Motion], ground: HeightField, start: int, fps: float) -> None:
    for frame, pose in poses.items():
        depth = ground.compute_depths(compute_motion_soles(pose)[..., :2, :]).min(axis=-1).max()
        if depth > _MAX_POSE_DEPTH:
            raise RequestError(
                f"The pose of poses or over at {max(frame - start, 0) / fps:.1f} s "
                f"has a foot {depth:.2f} m below ground, and the limit is {_MAX_POSE_DEPTH:g} m."
            )
