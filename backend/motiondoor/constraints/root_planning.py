"""Pipeline step 2: the root trajectory that the path, marks, key poses and context require."""

from dataclasses import dataclass, replace

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array, X, Z, compute_norm
from motiondoor.constraints.marks import compute_mark_waypoint
from motiondoor.constraints.plan_rewrite import (
    compute_planned_velocity,
    override_speed,
)
from motiondoor.constraints.position_marks import FollowingTouch, select_position_marks
from motiondoor.constraints.root_trajectory import (
    ARRIVAL_DISTANCE,
    Polyline,
    RootTrajectory,
    Waypoint,
    interpolate_waypoints,
    rotate_ground_vectors,
)
from motiondoor.constraints.timing import ClipTiming
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.motion.features import FPS, FRAMES_PER_TOKEN
from motiondoor.motion.motion import Motion
from motiondoor.motion.root_motion import (
    RootTransform,
    compute_facing_angles,
    get_initial_root_transform,
)
from motiondoor.request import Request

_FACING_WINDOW_FRAMES = 8  # context frames from which the facing at a boundary is estimated
_HOLD_STRIDE_FRAMES = 10  # between the waypoints of a held mark
_STOP_SECONDS = 0.7  # after walking with a moving target
_MIN_STOP_GAP_SECONDS = 2.0  # to the next mark; with less time the root does not stop
_APPROACH_POINT_COUNT = 40  # path points before a mark that define its approach direction


@dataclass(frozen=True)
class RootPlan:
    """The target root motion, in model frames."""

    encoded_plan: EncodedPlan  # with the context tokens, and the requested speed and direction
    velocity: Array  # (frames, 2) m/s, left and forward, that `encoded_plan` specifies
    origin: RootTransform  # of model frame 0, in world space
    is_pose_absolute: tuple[bool, ...]  # per key pose: whether its position and facing apply
    trajectory: RootTrajectory | None = None  # relative to `origin`; None if unconstrained


def plan_root_trajectory(timing: ClipTiming) -> RootPlan:
    """Return the clip's origin and its root trajectory. Raise PlanError if it is infeasible."""
    request = timing.request
    encoded_plan, velocity = _pad_plan(timing)
    origin = _compute_origin(timing, velocity)
    # Key poses that are all at the origin must not immobilize a plan that has root motion.
    is_stationary = not (velocity.any() or request.path or request.marks)
    is_pose_absolute = tuple(
        is_stationary or not _is_at_origin(key_pose.pose, origin) for key_pose in request.poses
    )
    root_plan = RootPlan(encoded_plan, velocity, origin, is_pose_absolute)
    if not request.generates_legs:
        return root_plan
    path = np.array(request.path) if len(request.path) > 1 else None
    start_waypoint = _build_start_waypoint(timing, origin)
    waypoints = _build_waypoints(timing, root_plan, start_waypoint, path)
    if not waypoints:
        return root_plan
    trajectory = interpolate_waypoints(start_waypoint, waypoints, path, velocity)
    return replace(root_plan, trajectory=_convert_to_local_space(trajectory, origin))


def _pad_plan(timing: ClipTiming) -> tuple[EncodedPlan, Array]:
    """Return the encoded plan with its context tokens, and its (frames, 2) root velocity."""
    request, token_counts = timing.request, timing.context_token_counts
    if request.overrides_velocity:
        encoded_plan, velocity = override_speed(
            timing.encoded_plan, request.speed, request.direction
        )
    else:
        encoded_plan, velocity = timing.encoded_plan, compute_planned_velocity(timing.encoded_plan)
    velocity = np.pad(velocity, (token_counts, (0, 0)))
    return encoded_plan.pad_tokens(*token_counts), np.repeat(velocity, FRAMES_PER_TOKEN, axis=0)


def _compute_origin(timing: ClipTiming, velocity: Array) -> RootTransform:
    """Use the first that exists of: the context, a key pose or mark at second 0, and the path."""
    request = timing.request
    if timing.context:
        times = (np.arange(FPS) - timing.first_model_frame) / FPS
        return get_initial_root_transform(timing.context.sample_context(times), 0)
    for key_pose in request.poses:
        if key_pose.second == 0:
            return get_initial_root_transform(key_pose.pose[:1], 0)
    for mark in select_position_marks(request.marks):
        if mark.second == 0:
            waypoint = compute_mark_waypoint(mark, 0, np.zeros(2), 0.0)
            assert waypoint.position is not None
            x, z = waypoint.position
            return RootTransform((x, 0, z), waypoint.facing or 0.0)
    return _compute_path_origin(request, velocity)


def _compute_path_origin(request: Request, velocity: Array) -> RootTransform:
    if len(request.path) < 2:
        return RootTransform()
    path = Polyline(np.array(request.path))
    strafe_angle = np.arctan2(*velocity.sum(axis=0))
    x, z = path.points[0].tolist()
    return RootTransform((x, 0, z), float(path.compute_bearing(np.zeros(1))[0] - strafe_angle))


def _is_at_origin(pose: Motion, origin: RootTransform) -> bool:
    return bool(compute_norm(pose.pelvis[0] * (X + Z) - origin.position) <= ARRIVAL_DISTANCE)


def _build_pose_waypoint(frame: int, motion: Motion, source_frame: int = 0) -> Waypoint:
    facing = float(compute_facing_angles(motion)[source_frame])
    return Waypoint(frame, motion.pelvis[source_frame, GROUND_AXES], facing, is_stop=False)


def _build_start_waypoint(timing: ClipTiming, origin: RootTransform) -> Waypoint:
    if not (timing.context and timing.first_model_frame):
        return Waypoint(0, np.array(origin.position)[GROUND_AXES], origin.facing, is_stop=False)
    preceding_motion = timing.context.sample_context(np.arange(-_FACING_WINDOW_FRAMES, 1) / FPS)
    waypoint = _build_pose_waypoint(timing.first_model_frame, preceding_motion, -1)
    return replace(waypoint, is_stop=timing.context.classify_start_posture() != "standing")


def _build_waypoints(
    timing: ClipTiming, root_plan: RootPlan, start: Waypoint, path: Array | None
) -> list[Waypoint]:
    """Return the waypoints after `start`, in world space and sorted by frame."""
    waypoints: dict[int, Waypoint] = {}
    for key_pose, is_absolute in zip(timing.request.poses, root_plan.is_pose_absolute, strict=True):
        if is_absolute:
            frame = timing.get_model_frame(key_pose.second)
            waypoints[frame] = _build_pose_waypoint(frame, key_pose.pose[:1])
    mark_waypoints = _build_mark_waypoints(timing, start, path)
    waypoints |= {waypoint.frame: waypoint for waypoint in mark_waypoints}
    last_frame = timing.get_model_frame(timing.seconds)
    last_position = [start, *mark_waypoints][-1].position
    if timing.context and timing.context_token_counts[1]:
        frames = last_frame - timing.first_model_frame + np.arange(_FACING_WINDOW_FRAMES + 1)
        following_motion = timing.context.sample_context(frames / FPS)
        waypoints[last_frame] = _build_pose_waypoint(last_frame, following_motion)
    elif path is not None and (not waypoints or compute_norm(path[-1] - last_position) > 1):
        moving_frames = np.flatnonzero(root_plan.velocity.any(axis=1))
        end_frame = last_frame
        if len(moving_frames) and moving_frames[-1] > max(waypoints, default=0):
            end_frame = int(moving_frames[-1])
        waypoints.setdefault(end_frame, Waypoint(end_frame, None, is_stop=end_frame < last_frame))
    return [waypoints[frame] for frame in sorted(waypoints) if frame > start.frame]


def _build_mark_waypoints(
    timing: ClipTiming, start: Waypoint, path: Array | None
) -> list[Waypoint]:
    waypoints: list[Waypoint] = []
    position, facing = start.position, start.facing or 0.0
    marks = select_position_marks(timing.request.marks)
    for index, mark in enumerate(marks):
        assert position is not None
        frame, previous_position = timing.get_model_frame(mark.second), position
        if path is not None:
            preceding_points, _ = Polyline(path).split_at_point(np.array(mark.point)[GROUND_AXES])
            position = np.vstack([position, preceding_points])[-_APPROACH_POINT_COUNT:][0]
        waypoint = compute_mark_waypoint(mark, frame, position, facing)
        if isinstance(mark, FollowingTouch):
            displacement = np.subtract(mark.point, marks[index - 1].point)[GROUND_AXES]
            waypoint = Waypoint(frame, previous_position + displacement, is_linear=True)
        waypoints = [other_item for other_item in waypoints if other_item.frame < frame] + [
            waypoint
        ]
        # The repeated waypoint keeps the root in place, and delays the next walk.
        hold_frames = range(timing.get_model_frame(mark.end_second), frame, -_HOLD_STRIDE_FRAMES)
        waypoints += [
            replace(waypoint, frame=hold_frame, approach=None)
            for hold_frame in reversed(hold_frames)
        ]
        next_second = min((other_item.second for other_item in marks[index + 1 :]), default=np.inf)
        if (
            waypoint.is_linear
            and not hold_frames
            and next_second - mark.second > _MIN_STOP_GAP_SECONDS
        ):
            waypoints.append(_build_stop_waypoint(timing, waypoints, mark.second))
        position, facing = (
            waypoints[-1].position,
            facing if waypoint.facing is None else waypoint.facing,
        )
    return waypoints


def _build_stop_waypoint(timing: ClipTiming, waypoints: list[Waypoint], second: float) -> Waypoint:
    """Return where the root stops, if it decelerates uniformly from the last of `waypoints`."""
    previous_waypoint, last_waypoint = waypoints[-2:][0], waypoints[-1]
    assert previous_waypoint.position is not None and last_waypoint.position is not None
    frame = timing.get_model_frame(second + _STOP_SECONDS)
    scale = (
        0.5 * (frame - last_waypoint.frame) / max(last_waypoint.frame - previous_waypoint.frame, 1)
    )
    return replace(
        last_waypoint,
        frame=frame,
        position=last_waypoint.position
        + scale * (last_waypoint.position - previous_waypoint.position),
    )


def _convert_to_local_space(trajectory: RootTrajectory, origin: RootTransform) -> RootTrajectory:
    offsets = trajectory.position - np.array(origin.position)[GROUND_AXES]
    return replace(
        trajectory,
        position=rotate_ground_vectors(offsets, -origin.facing),
        facing=trajectory.facing - origin.facing,
    )
