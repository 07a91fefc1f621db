"""Root trajectories through timed waypoints, and the correction of features to follow them.

Positions are (x, z) in meters, angles are radians to the left of +Z, and frames are at FPS.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array, compute_derivative, compute_norm, smoothstep
from motiondoor.errors import PlanError
from motiondoor.motion.features import FPS, ROOT_VELOCITY, YAW_RATE, to_pose
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import wrap_angle
from motiondoor.request import MAX_SPEED

ARRIVAL_DISTANCE = 0.3  # a shorter displacement needs no steps
DEFAULT_WALK_SPEED, MIN_WALK_SPEED, MAX_WALK_SPEED = 1.1, 0.45, 2.0  # m/s
TURN_RATE = np.radians(150)  # per second, when turning in place
_MAX_IMPLICIT_TURN = np.radians(50)  # the part of a turn that is made while walking
_MIN_STEP_SPEED = 0.1  # m/s
_POINT_SPACING = 0.02
_BEARING_HALF_WINDOW = 0.25  # meters


@dataclass(frozen=True)
class Waypoint:
    frame: int
    position: Array | None  # None for the end of the path
    facing: float | None = None
    is_stop: bool = True
    lead_frame_count: int = 0  # the walk ends this many frames before `frame`
    approach: Array | None = None  # where the walk ends, if not at `position`
    is_linear: bool = False  # approached at a constant velocity and facing


@dataclass(frozen=True)
class RootTrajectory:
    """The first axis of every array is the frame."""

    position: Array  # (frames, 2)
    facing: Array
    walk_mask: Array  # the root follows `position`
    turn_mask: Array  # the root turns in place
    is_position_constrained: Array  # `position` must be met exactly
    is_facing_constrained: Array  # `facing` must be met exactly
    end_frame: int  # later frames are unconstrained

    @property
    def root_velocity(self) -> Array:
        """(frames, 2) m/s, left and forward."""
        return rotate_ground_vectors(compute_derivative(self.position, FPS), -self.facing)


class Polyline:
    """A (points, 2) curve, resampled at a uniform arc length."""

    def __init__(self, points: Array) -> None:
        arc_lengths = np.append(0, np.cumsum(compute_norm(np.diff(points, axis=0))))
        self.length = float(arc_lengths[-1])
        point_count = 2 + min(int(self.length / _POINT_SPACING), 200_000)
        self._arc_lengths = np.linspace(0, self.length, point_count)
        self.points = _interpolate_columns(self._arc_lengths, arc_lengths, points)

    def interpolate_points(self, arc_lengths: Array) -> Array:
        """Return the (n, 2) points at (n,) `arc_lengths`, clamped to the ends."""
        return _interpolate_columns(arc_lengths, self._arc_lengths, self.points)

    def compute_bearing(self, arc_lengths: Array) -> Array:
        """Return (n,) unwrapped tangent angles. A central difference rounds the corners."""
        next_points = self.interpolate_points(arc_lengths + _BEARING_HALF_WINDOW)
        previous_points = self.interpolate_points(arc_lengths - _BEARING_HALF_WINDOW)
        return np.unwrap(np.arctan2(*(next_points - previous_points).T))

    def split_at_point(self, point: Array) -> tuple[Array, Array]:
        """Return the points before the one nearest to `point`, and the remaining points."""
        # On a closed path, the penalty breaks the tie in favor of the end.
        start_penalty = 1e-3 * (self._arc_lengths < ARRIVAL_DISTANCE)
        index = int((compute_norm(self.points - point) + start_penalty).argmin())
        return self.points[:index], self.points[index:]

    def get_remaining_points(self, position: Array) -> "Polyline":
        """Return the polyline from the point nearest to `position`, preferring earlier points."""
        index = (compute_norm(self.points - position) + 1e-3 * self._arc_lengths).argmin()
        return Polyline(self.points[index:])


def rotate_ground_vectors(vectors: Array, radians: Array | float) -> Array:
    """Rotate (..., 2) horizontal vectors to the left, about +Y."""
    x, z = np.moveaxis(vectors, -1, 0)
    cosine, sine = np.cos(radians), np.sin(radians)
    return np.stack([cosine * x + sine * z, cosine * z - sine * x], axis=-1)


def interpolate_waypoints(
    start: Waypoint, waypoints: list[Waypoint], path: Array | None, planned_velocity: Array
) -> RootTrajectory:
    """Return a trajectory from `start` through `waypoints`, along the (points, 2) `path` if any.

    `planned_velocity` is (frames, 2) m/s, left and forward, and 0 where the plan is stationary.
    """
    frame_count = len(planned_velocity)
    trajectory = RootTrajectory(
        position=np.full((frame_count, 2), start.position, float),
        facing=np.full(frame_count, start.facing, float),
        walk_mask=np.zeros(frame_count, bool),
        turn_mask=np.zeros(frame_count, bool),
        is_position_constrained=np.arange(frame_count) == start.frame,
        is_facing_constrained=np.arange(frame_count) == start.frame,
        end_frame=waypoints[-1].frame,
    )
    for source_waypoint, target_waypoint in pairwise([start, *waypoints]):
        end_point = (
            target_waypoint.position
            if target_waypoint.approach is None
            else target_waypoint.approach
        )
        points, path = _split_path(path, end_point)
        points = points[-1:] if target_waypoint.is_linear else points
        route = Polyline(np.vstack([trajectory.position[source_waypoint.frame], points]))
        _write_segment(trajectory, source_waypoint, target_waypoint, route, planned_velocity)
    return trajectory


def _split_path(path: Array | None, end_point: Array | None) -> tuple[Array, Array | None]:
    """Return the points that lead to `end_point`, inclusive, and the rest of `path`."""
    if end_point is None:
        return np.empty((0, 2)) if path is None else path, None
    if path is None:
        return end_point[None], None
    points, remaining_path = Polyline(path).split_at_point(end_point)
    # Leave the path earlier by the lateral distance to `end_point`, to avoid a sharp corner.
    lateral_distance = compute_norm(points[-1:] - end_point).sum()
    point_count = max(len(points) - int(lateral_distance / _POINT_SPACING), 0)
    return np.vstack([points[:point_count], end_point]), remaining_path


def _write_segment(
    trajectory: RootTrajectory,
    source: Waypoint,
    target: Waypoint,
    route: Polyline,
    planned_velocity: Array,
) -> None:
    """Fill the frames of `trajectory` from `source` to `target` in place, and hold the last."""
    last_frame = target.frame
    span = slice(source.frame, last_frame + 1)
    earliest_turn_frame = 0.0  # relative to `source.frame`, as are the turn's frames
    if target.is_linear:
        arc_lengths = np.linspace(0, route.length, last_frame - source.frame + 1)
        trajectory.position[span] = route.interpolate_points(arc_lengths)
        trajectory.walk_mask[span] = arc_lengths[1] * FPS > _MIN_STEP_SPEED
    elif route.length > ARRIVAL_DISTANCE:
        _write_walk(trajectory, source, target, route, planned_velocity[span])
        earliest_turn_frame = np.flatnonzero(trajectory.walk_mask[span])[-1] - 0.4 * FPS
    if target.facing is not None:
        yaw_residual = float(wrap_angle(target.facing - trajectory.facing[last_frame]))
        turn_end = max(last_frame - source.frame - target.lead_frame_count, 1)
        turn_start = max(
            earliest_turn_frame, turn_end - _count_turn_frames(yaw_residual) - 0.7 * FPS
        )
        frames = np.arange(last_frame - source.frame + 1)
        weights = smoothstep(frames, min(turn_start, turn_end - 1), turn_end)
        trajectory.facing[span] += yaw_residual * weights
        trajectory.is_facing_constrained[last_frame] = True
    is_turning = np.abs(compute_derivative(trajectory.facing[span], FPS)) > 0.6
    trajectory.turn_mask[span] = is_turning & ~trajectory.walk_mask[span]
    if target.position is not None:
        trajectory.position[last_frame] = target.position
        trajectory.is_position_constrained[last_frame] = True
    trajectory.position[last_frame:] = trajectory.position[last_frame]
    trajectory.facing[last_frame:] = trajectory.facing[last_frame]


def _write_walk(
    trajectory: RootTrajectory, source: Waypoint, target: Waypoint, route: Polyline, velocity: Array
) -> None:
    """Move the root along `route`. `velocity` is the plan's, from `source` to `target`."""
    span = slice(source.frame, target.frame + 1)
    initial_facing, planned_speeds = trajectory.facing[source.frame], compute_norm(velocity)
    # A backward or sideways walk faces away from the route's tangent by this angle.
    strafe_angle = float(np.arctan2(*velocity.sum(axis=0))) if planned_speeds.any() else 0.0
    first_bearing, last_bearing = route.compute_bearing(np.array([0, route.length])) - strafe_angle
    start_margin, end_margin = source.lead_frame_count, target.lead_frame_count
    if source.is_stop:
        start_margin += _count_turn_frames(first_bearing - initial_facing)
    if target.is_stop and target.facing is not None:
        end_margin += _count_turn_frames(target.facing - last_bearing)
    speeds = _compute_speed_profile(
        planned_speeds, route.length, (start_margin, end_margin), (source.is_stop, target.is_stop)
    )
    arc_lengths = (np.cumsum(speeds) - speeds) * route.length / speeds[:-1].sum()
    trajectory.position[span] = route.interpolate_points(arc_lengths)
    trajectory.walk_mask[span] = speeds > 0.02 * speeds.max()
    bearings = route.compute_bearing(arc_lengths) - strafe_angle
    bearings += initial_facing + wrap_angle(bearings[0] - initial_facing) - bearings[0]
    turn_end = np.flatnonzero(trajectory.walk_mask[span])[0] + 0.5 * FPS
    turn_start = min(source.lead_frame_count, turn_end - 1)
    initial_weights = smoothstep(np.arange(len(speeds)), turn_end, turn_start)
    trajectory.facing[span] = (
        smooth_signal(bearings, 3) + (initial_facing - bearings[0]) * initial_weights
    )


def _count_turn_frames(radians: float) -> int:
    return int(max(float(abs(wrap_angle(radians))) - _MAX_IMPLICIT_TURN, 0) / TURN_RATE * FPS)


def _compute_speed_profile(
    planned_speeds: Array, distance: float, margins: tuple[int, int], is_stop: tuple[bool, bool]
) -> Array:
    """Return (frames,) relative speeds: `planned_speeds`, plus a walk if they fall short.

    For the start and the end, `margins` are the stationary frame counts, and `is_stop` is whether
    the speed ramps to 0.
    """
    frame_count = len(planned_speeds)
    if distance > MAX_SPEED * (frame_count - 1) / FPS:
        raise PlanError(
            f"The character cannot cover {distance:.1f} m in {(frame_count - 1) / FPS:.1f} s at "
            f"the maximum of {MAX_SPEED:g} m/s; allow more time, or shorten the distance."
        )
    # If time is short the margins shrink, so the turns overlap the walk.
    slack_frames = max(frame_count - distance / MAX_WALK_SPEED * FPS, 0.3 * frame_count)
    margin_scale = min(slack_frames / max(sum(margins), 1), 1)
    start_margin, end_margin = (int(margin * margin_scale) for margin in margins)
    available_frames = np.arange(start_margin, max(frame_count - end_margin, start_margin + 1))
    speeds = np.zeros(frame_count)
    speeds[available_frames] = planned_speeds[available_frames]
    if (planned_distance := speeds.sum() / FPS) < distance / 1.7:
        idle_frames = available_frames[speeds[available_frames] == 0]
        extra_frame_count = (
            int(np.ceil((distance - planned_distance) / DEFAULT_WALK_SPEED * FPS)) + 4
        )
        extra_frames = (
            idle_frames[:extra_frame_count] if speeds.any() else idle_frames[-extra_frame_count:]
        )
        speeds[extra_frames] = DEFAULT_WALK_SPEED
    starts_at_rest, ends_at_rest = is_stop
    if ends_at_rest:  # arrive early instead of walking below MIN_WALK_SPEED
        speeds[np.flatnonzero(speeds)[max(int(distance / MIN_WALK_SPEED * FPS), 8) :]] = 0
    edge_speeds = (speeds[0] * (not starts_at_rest), speeds[-1] * (not ends_at_rest))
    return smooth_signal(np.pad(speeds, 12, constant_values=edge_speeds), 3)[12:-12].clip(1e-9)


def correct_root_features(features: Array, trajectory: RootTrajectory) -> None:
    """Correct the root of (frames, 140) `features`, in place, to follow `trajectory`.

    `trajectory` is relative to the root transform of frame 0.
    """
    is_moving = trajectory.walk_mask | trajectory.turn_mask
    frame_weights = compute_norm(features[:, ROOT_VELOCITY]) + np.abs(features[:, YAW_RATE]) + 0.02
    facing = (np.cumsum(features[:, YAW_RATE]) - features[:, YAW_RATE]) / FPS
    yaw_residual = trajectory.facing - facing
    has_facing = is_moving | trajectory.is_facing_constrained
    yaw_residual[has_facing] = np.unwrap(wrap_angle(yaw_residual[has_facing]))
    yaw_correction = _distribute_residual(
        yaw_residual[:, None], is_moving, trajectory.is_facing_constrained, frame_weights
    )[:, 0]
    features[:-1, YAW_RATE] += np.diff(yaw_correction) * FPS
    position_residual = trajectory.position - to_pose(features)[1][:, GROUND_AXES]
    position_correction = _distribute_residual(
        position_residual, trajectory.walk_mask, trajectory.is_position_constrained, frame_weights
    )
    corrected_facing = facing + yaw_correction
    features[:-1, ROOT_VELOCITY] += (
        rotate_ground_vectors(np.diff(position_correction, axis=0), -corrected_facing[:-1]) * FPS
    )


def _distribute_residual(
    residual: Array, soft_mask: Array, hard_mask: Array, frame_weights: Array
) -> Array:
    """Return a (frames, n) correction that is 0 at frame 0.

    It equals `residual` on `hard_mask`, and the low-pass filtered `residual` on `soft_mask`.
    Elsewhere it changes in proportion to `frame_weights`, so that planted feet do not slide.
    """
    warped_times = np.cumsum(frame_weights)

    def interpolate_masked_values(values: Array, mask: Array) -> Array:
        knots = np.union1d(0, np.flatnonzero(mask))
        knot_values = values[knots] * (knots > 0)[:, None]
        return _interpolate_columns(warped_times, warped_times[knots], knot_values)

    correction = smooth_signal(interpolate_masked_values(residual, soft_mask | hard_mask), 5)
    return correction + interpolate_masked_values(residual - correction, hard_mask)


def _interpolate_columns(coordinates: Array, knots: Array, values: Array) -> Array:
    return np.stack([np.interp(coordinates, knots, column) for column in values.T], axis=-1)
