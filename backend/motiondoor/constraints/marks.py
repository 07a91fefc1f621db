"""The constraints that marks impose: period durations, waypoints and the seat height."""

import numpy as np

from motiondoor.arrays import (
    GROUND_AXES,
    Array,
    Y,
    compute_norm,
    find_true_spans,
    normalize_vectors,
    smoothstep,
)
from motiondoor.constraints.plan_rewrite import (
    REACH_SECONDS,
    SIT_SECONDS,
    compute_planned_velocity,
)
from motiondoor.constraints.position_marks import FollowingTouch, select_position_marks
from motiondoor.constraints.root_trajectory import (
    ARRIVAL_DISTANCE,
    DEFAULT_WALK_SPEED,
    Polyline,
    Waypoint,
    rotate_ground_vectors,
)
from motiondoor.errors import PlanError, RequestError
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.inference.root_control import compute_root_control
from motiondoor.motion.canonical_skeleton import LEGS
from motiondoor.motion.contacts import SOLE_HEIGHTS, SOLE_JOINTS
from motiondoor.motion.features import FPS
from motiondoor.motion.foot_lock import move_ankles
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import wrap_angle
from motiondoor.plan.body_parts import BodyPart, Side
from motiondoor.plan.schema import MAX_SECONDS
from motiondoor.request import KeyPose, Mark, Request

# Lengths are in meters.
PELVIS_HEIGHT_ABOVE_SEAT = 0.11
_HEIGHT_RANGES = {"sit": (0.12, 0.8), "touch": (0.0, 2.02)}
_SEAT_APPROACH_DISTANCE = 0.36  # from the seat to the standing position in front of it
_TOUCH_DISTANCE = 0.45  # horizontal, from the pelvis to the touched point
_TOUCH_LATERAL_OFFSETS = {Side.LEFT: -0.12, Side.RIGHT: 0.12}  # of the pelvis, to the left


def get_remaining_path(
    request: Request, encoded_plan: EncodedPlan, position: Array
) -> list[list[float]]:
    """Return the (x, z) path points after `position`, or none if the clip has no root motion."""
    if not request.path or not (request.speed or compute_planned_velocity(encoded_plan).any()):
        return []
    remaining_path = Polyline(np.array(request.path)).get_remaining_points(position)
    return remaining_path.points.tolist() if remaining_path.length > ARRIVAL_DISTANCE else []


def resolve_durations(
    encoded_plan: EncodedPlan, durations: list[float], request: Request
) -> list[float]:
    """Retime `durations`, in seconds, to cover the path and to end each approach at its mark."""
    _validate_marks(request)
    speeds = compute_norm(np.nan_to_num(compute_root_control(encoded_plan).root_velocity))
    is_moving = speeds > 0
    min_durations = [mark.end_second + (mark.kind != "look") for mark in request.marks]
    min_durations += [key_pose.second + 1 / request.fps for key_pose in request.poses]
    if len(request.path) > 1:
        path_length = Polyline(np.array(request.path)).length
        if not is_moving.any():
            min_durations.append(path_length / (request.speed or DEFAULT_WALK_SPEED))
        elif not request.seconds:
            scale = path_length / (((request.speed or speeds) * is_moving) @ durations)
            scaled_durations = np.multiply(durations, scale).clip(0.4)
            durations = np.where(is_moving, scaled_durations, durations).tolist()
    boundaries = np.cumsum([0, *durations])
    is_seated = encoded_plan.has_attribute(BodyPart.LEFT_LEG, "seated")
    source_times, target_times = _match_arrivals(request.marks, boundaries, is_moving, is_seated)
    unconstrained_seconds = target_times[-1] + boundaries[-1] - source_times[-1]
    seconds = request.seconds or max([unconstrained_seconds, *min_durations])
    if seconds > MAX_SECONDS + 1:
        raise PlanError(
            f"The path, marks and poses need {seconds:.0f} s, and the limit is {MAX_SECONDS:g} s."
        )
    warped_boundaries = np.interp(
        boundaries, [*source_times, boundaries[-1]], [*target_times, seconds]
    )
    return np.diff(warped_boundaries).tolist()


def _match_arrivals(
    marks: list[Mark], boundaries: Array, is_moving: Array, is_seated: Array
) -> tuple[list[float], list[float]]:
    """Return a time warp's knots: the period boundaries at arrivals, and their marks' times."""
    source_times, target_times = [0.0], [0.0]
    for mark in select_position_marks(marks):
        if isinstance(mark, FollowingTouch):
            continue
        seated_spans = find_true_spans(is_seated) if mark.kind == "sit" else []
        boundary_indices = [start + 1 for start, _ in seated_spans]
        boundary_indices = boundary_indices or [stop for _, stop in find_true_spans(is_moving)]
        arrival_times = [
            boundaries[index]
            for index in boundary_indices
            if boundaries[index] > source_times[-1] and index < len(boundaries) - 1
        ]
        if arrival_times and mark.second > target_times[-1]:
            source_times.append(arrival_times[0])
            target_times.append(mark.second)
    return source_times, target_times


def _validate_marks(request: Request) -> None:
    constraints: list[Mark | KeyPose] = [*request.marks, *request.poses]
    for constraint in constraints:
        if request.seconds and constraint.second > request.seconds + 1e-6:
            raise RequestError(
                f"A mark or key pose at {constraint.second:.2f} s is past the end of the clip, "
                f"at {request.seconds:.2f} s."
            )
    for mark in request.marks:
        if request.seconds and mark.end_second > request.seconds + 1e-6:
            raise RequestError(
                f"The until of the {mark.kind} mark at {mark.second:.2f} s must be at most "
                f"{request.seconds:.2f} s, the end of the clip, got {mark.end_second:.2f}."
            )
        min_height, max_height = _HEIGHT_RANGES.get(mark.kind, (-np.inf, np.inf))
        if not min_height <= mark.point[1] <= max_height:
            raise RequestError(
                f"The height of the {mark.kind} mark at {mark.second:.1f} s must be between "
                f"{min_height:g} and {max_height:g} m at the model's scale, "
                f"got {mark.point[1]:.3g}."
            )


def compute_mark_waypoint(mark: Mark, frame: int, position: Array, facing: float) -> Waypoint:
    """Return the root's waypoint for `mark`, at model frame `frame`.

    The root approaches from `position`, (x, z) in meters and world space, with `facing` in radians.
    """
    point = np.array(mark.point)[GROUND_AXES]
    target_facing = None if mark.facing is None else float(np.radians(mark.facing))
    if mark.kind == "stand":
        return Waypoint(frame, point, target_facing, lead_frame_count=4)
    distance = compute_norm(point - position)
    bearing = float(np.arctan2(*(point - position))) if distance > ARRIVAL_DISTANCE else facing
    if mark.kind == "sit":
        if target_facing is None:
            target_facing = facing if bearing == facing else bearing + np.pi
        offset = rotate_ground_vectors(np.array([0, _SEAT_APPROACH_DISTANCE]), target_facing)
        return Waypoint(
            frame,
            point,
            target_facing,
            lead_frame_count=round(SIT_SECONDS * FPS),
            approach=point + offset,
        )
    touch_distance = _compute_touch_distance(mark)
    if distance < touch_distance + 0.1 and abs(wrap_angle(bearing - facing)) < 1.6:
        return Waypoint(frame, position, target_facing)
    if target_facing is None:
        retreat_direction = normalize_vectors(position - point)
    else:
        retreat_direction = -rotate_ground_vectors(np.array([0, 1.0]), target_facing)
    target_facing = float(np.arctan2(*-retreat_direction))
    offset = rotate_ground_vectors(np.array([_TOUCH_LATERAL_OFFSETS[mark.hand], 0]), target_facing)
    return Waypoint(
        frame,
        point + touch_distance * retreat_direction + offset,
        target_facing,
        lead_frame_count=round(0.5 * REACH_SECONDS * FPS),
    )


def _compute_touch_distance(mark: Mark) -> float:
    """Return the horizontal distance from the pelvis, which is shorter for a high, held point."""
    if mark.until is None:
        return _TOUCH_DISTANCE
    return float(np.interp(mark.point[1], (1.6, 2.0), (_TOUCH_DISTANCE, 0.15)))


def align_pelvis_to_seat(motion: Motion, frame: int, seat_height: float) -> Motion:
    """Rest the pelvis on a seat, `seat_height` meters high, in the seated span around `frame`.

    The ankles keep their horizontal positions.
    """
    pelvis_heights = motion.pelvis[:, 1]
    seated_height, standing_height = pelvis_heights[frame], max(pelvis_heights.max(), 0.9)
    is_lowered = pelvis_heights < max(standing_height - 0.04, seated_height + 0.01)
    span = next(
        slice(start, stop) for start, stop in find_true_spans(is_lowered) if start <= frame < stop
    )
    contact_weights = smoothstep(pelvis_heights[span], seated_height + 0.08, seated_height + 0.02)
    descent_weights = smoothstep(
        pelvis_heights[span],
        standing_height - 0.04,
        min(seated_height + 0.02, standing_height - 0.05),
    )
    offsets = np.zeros(len(motion))
    offsets[span] = (seat_height + PELVIS_HEIGHT_ABOVE_SEAT - seated_height) * descent_weights
    offsets[span] += contact_weights * (seated_height - pelvis_heights[span])
    # Seated mocap often has the feet on a footrest, so they are lowered to the floor.
    sole_clearances = motion.positions[span][:, SOLE_JOINTS, 1] - SOLE_HEIGHTS
    ankle_positions = motion.positions[:, [leg[2] for leg in LEGS]]
    ankle_positions[span, :, 1] -= contact_weights[:, None] * sole_clearances.reshape(-1, 2, 2).min(
        axis=2
    )
    return move_ankles(
        motion.translate_root(offsets[:, None] * Y), ankle_positions, max_pelvis_drop=0
    )
