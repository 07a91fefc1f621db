"""Overriding an encoded plan's attributes to agree with the root trajectory and the marks."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from motiondoor.arrays import Array, compute_derivative, compute_norm, find_true_spans
from motiondoor.constraints.position_marks import SeatedTouch, select_position_marks
from motiondoor.constraints.root_trajectory import (
    DEFAULT_WALK_SPEED,
    MAX_WALK_SPEED,
    RootTrajectory,
)
from motiondoor.constraints.touch_posture import (
    LOW_REACH_ATTRIBUTES,
    MAX_SQUAT_HEIGHT,
    find_contradicted_reaches,
)
from motiondoor.describe.detectors.trajectory import SPEED_THRESHOLDS
from motiondoor.inference.encoded_plan import EncodedPlan, PeriodEmbeddings
from motiondoor.inference.root_control import BEARINGS, compute_root_control
from motiondoor.motion.features import FPS, FRAMES_PER_TOKEN, TOKENS_PER_SECOND
from motiondoor.motion.target_tracks import MAX_GAP_SECONDS
from motiondoor.plan.attribute_vocabulary import ARRIVES_ATTRIBUTE, SPEED_ATTRIBUTES, TURN_DEGREES
from motiondoor.plan.body_parts import ARM_BY_SIDE, ARM_PARTS, LEG_PARTS, BodyPart, Side
from motiondoor.request import Mark

SIT_SECONDS, RISE_SECONDS, REACH_SECONDS = 1.6, 1.4, 0.8
TOKEN_CENTER_FRAMES = slice(FRAMES_PER_TOKEN // 2, None, FRAMES_PER_TOKEN)
_MIN_RUN_SPEED = 1.4  # m/s
_UNBOUNDED_SECONDS = 1e4  # later than the end of any clip
# The attributes of the legs, and of the trajectory.
_ATTRIBUTES_BY_POSTURE = {
    "stand": (("standing",), ("stationary", "tall")),
    "sit": (("seated", ARRIVES_ATTRIBUTE), ("sinks", "seat_height", ARRIVES_ATTRIBUTE)),
    "seated": (("seated",), ("stationary", "seat_height")),
    "rise": (("standing", ARRIVES_ATTRIBUTE), ("rises", "tall", ARRIVES_ATTRIBUTE)),
}
# The maximum target height in meters, and the attributes of the arm, the spine and the legs.
_REACH_ATTRIBUTES_BY_HEIGHT = (
    (MAX_SQUAT_HEIGHT, "down_forward", "bent_forward", "squatting"),
    (0.7, "down_forward", "bent_forward", None),
    (0.85, "down_forward", "leaning_forward", None),
    (1.2, "down_forward", None, None),
    (1.6, "forward", None, None),
    (np.inf, "up_forward", None, None),
)
_PRESERVED_TRAJECTORY_ATTRIBUTES = frozenset(
    ("low", "seat_height", "floor_level", "jumps", "once", "repeatedly")
)


class ReachTarget(NamedTuple):
    side: Side
    height: float  # meters
    is_in_contact: bool


@dataclass(frozen=True)
class TokenOverride:
    """The changes to one token's attributes. The default changes nothing."""

    posture: Literal["stand", "sit", "seated", "rise"] | None = None
    velocity: tuple[float, float] | None = None  # m/s, left and forward
    turn_degrees: float = 0.0  # of the whole turn in place
    reach: ReachTarget | None = None
    other_reach: ReachTarget | None = None  # of the left hand, which can overlap a held touch
    cancels_low_reach: bool = False


def compute_planned_velocity(encoded_plan: EncodedPlan) -> Array:
    """Return the plan's (tokens, 2) root velocity in m/s, left and forward; 0 if unspecified."""
    period_velocity = np.nan_to_num(compute_root_control(encoded_plan).root_velocity)
    return period_velocity[encoded_plan.period_of_token]


def apply_plan_overrides(
    encoded_plan: EncodedPlan,
    trajectory: RootTrajectory | None,
    marks: list[Mark],
    first_token: int,
) -> EncodedPlan:
    """Return the plan with the steps, turns, postures and reaches that the constraints require.

    `marks` are sorted by time, and `first_token` is the token at second 0.
    """
    overrides = [TokenOverride()] * len(encoded_plan.period_of_token)

    def update_overrides(start_time: float, end_time: float, **changes: Any) -> None:
        start, stop = (
            round(first_token + time_seconds * TOKENS_PER_SECOND)
            for time_seconds in (start_time, end_time)
        )
        for token_index in range(max(start, first_token), min(stop, len(overrides))):
            overrides[token_index] = replace(overrides[token_index], **changes)

    is_moving = compute_planned_velocity(encoded_plan).any(axis=1)
    is_period_seated = encoded_plan.has_attribute(BodyPart.LEFT_LEG, "seated")
    first_seat_time = next((mark.second for mark in marks if mark.kind == "sit"), 0)
    for token_index in range(
        first_token, trajectory.end_frame // FRAMES_PER_TOKEN if trajectory else 0
    ):
        is_seated = is_period_seated[encoded_plan.period_of_token[token_index]]
        precedes_seat = token_index < first_token + first_seat_time * TOKENS_PER_SECOND
        if is_moving[token_index] or (is_seated and precedes_seat):
            overrides[token_index] = TokenOverride("stand")
    position_marks = select_position_marks(marks)
    for mark in position_marks:
        later_times = [
            other_mark.second for other_mark in position_marks if other_mark.second > mark.second
        ]
        if mark.kind == "sit":
            end_time = min(later_times, default=_UNBOUNDED_SECONDS)
            if is_period_seated.any() and not later_times:  # the plan decides when to stand up
                end_time = max(other_mark.end_second for other_mark in marks) + 0.4
            update_overrides(mark.second - SIT_SECONDS, mark.second, posture="sit")
            update_overrides(mark.second, end_time, posture="seated")
        elif not later_times:
            is_always_moving = is_moving[
                round(first_token + mark.end_second * TOKENS_PER_SECOND) :
            ].all()
            end_time = _UNBOUNDED_SECONDS if is_always_moving else mark.end_second + 0.2
            update_overrides(mark.end_second, end_time, posture="stand")
    contradicted_spans = find_contradicted_reaches(encoded_plan, marks, first_token)
    if contradicted_spans or any(isinstance(mark, SeatedTouch) for mark in marks):
        update_overrides(*_find_seated_range(marks, is_moving[first_token:]), posture="seated")
    for start_time, end_time, changes in _list_reach_overrides(marks):
        update_overrides(start_time, end_time, **changes)
    if trajectory:
        _add_trajectory_overrides(overrides, trajectory)
    for start, stop in contradicted_spans:
        overrides[start:stop] = [
            replace(token_override, cancels_low_reach=True)
            for token_override in overrides[start:stop]
        ]
    return encoded_plan.apply_token_labels(overrides, _apply_override)


def _find_seated_range(marks: list[Mark], is_moving: Array) -> tuple[float, float]:
    """Return the seconds for which a plan that stands up only to reach is kept on its seat.

    `is_moving` is the (tokens,) mask of the plan's root motion, from second 0.
    """
    position_marks = select_position_marks(marks)
    if position_marks and position_marks[-1].kind == "sit":
        start_time, end_time = position_marks[-1].second, _UNBOUNDED_SECONDS
    elif any(isinstance(mark, SeatedTouch) and mark.overrides_plan for mark in marks):
        start_time, end_time = 0, position_marks[0].second if position_marks else _UNBOUNDED_SECONDS
    else:
        return 0, 0
    release_time = max(mark.end_second for mark in marks)
    moving_times = np.flatnonzero(is_moving) / TOKENS_PER_SECOND
    walk_time = float(moving_times[moving_times > release_time].min(initial=_UNBOUNDED_SECONDS))
    return start_time, min(end_time, max(walk_time - RISE_SECONDS, release_time))


def _list_reach_overrides(marks: list[Mark]) -> list[tuple[float, float, dict[str, ReachTarget]]]:
    """Return the start time, end time and TokenOverride fields of each reach and contact."""
    touches = [mark for mark in marks if mark.kind == "touch"]
    is_held = any(touch.until is not None for touch in touches)
    reach_overrides, release_time_by_side = [], dict.fromkeys(Side, -np.inf)
    for touch in touches:
        field_name = "other_reach" if is_held and touch.hand == Side.LEFT else "reach"
        contact_time, release_time = touch.second - 0.2, release_time_by_side[touch.hand]
        reach_target = ReachTarget(touch.hand, touch.point[1], is_in_contact=False)
        if touch.second - release_time <= MAX_GAP_SECONDS + 1e-6:  # the same target track
            contact_time = min(contact_time, release_time + 0.3)
        else:
            reach_overrides.append(
                (touch.second - REACH_SECONDS, contact_time, {field_name: reach_target})
            )
        contact_target = reach_target._replace(is_in_contact=True)
        reach_overrides.append((contact_time, touch.end_second + 0.3, {field_name: contact_target}))
        release_time_by_side[touch.hand] = touch.end_second
    return reach_overrides


def override_speed(
    encoded_plan: EncodedPlan, speed: float | None, direction: float | None
) -> tuple[EncodedPlan, Array]:
    """Return the plan at `speed` in m/s and `direction` in degrees, and its (tokens, 2) velocity.

    None keeps the plan's value. A plan without root motion becomes a walk.
    """
    velocity = compute_planned_velocity(encoded_plan)
    if not velocity.any():
        velocity = np.add(velocity, (0, DEFAULT_WALK_SPEED))
    speeds, bearings = compute_norm(velocity), np.arctan2(*velocity.T)
    speeds = speeds if speed is None else speed * (speeds > 0)
    bearings = bearings if direction is None else np.radians(direction) + 0 * bearings
    velocity = speeds[:, None] * np.stack([np.sin(bearings), np.cos(bearings)], axis=1)
    overrides = [
        TokenOverride(velocity=tuple(token_velocity) if token_velocity.any() else None)
        for token_velocity in velocity
    ]
    return encoded_plan.apply_token_labels(overrides, _apply_override), velocity


def _add_trajectory_overrides(overrides: list[TokenOverride], trajectory: RootTrajectory) -> None:
    """Add the trajectory's turns and walks to `overrides` in place, and a rise before each."""
    velocities = trajectory.root_velocity[TOKEN_CENTER_FRAMES]
    yaw_rates = np.degrees(compute_derivative(trajectory.facing, FPS))[TOKEN_CENTER_FRAMES]
    for start, stop in find_true_spans(trajectory.turn_mask[TOKEN_CENTER_FRAMES]):
        turn_degrees = float(yaw_rates[start:stop].sum() / TOKENS_PER_SECOND)
        for token_index in range(start, stop):
            overrides[token_index] = replace(
                overrides[token_index], posture=None, turn_degrees=turn_degrees
            )
    for start, stop in find_true_spans(trajectory.walk_mask[TOKEN_CENTER_FRAMES]):
        velocity = tuple(np.median(velocities[start:stop], axis=0).tolist())
        for token_index in range(start, stop):
            overrides[token_index] = replace(
                overrides[token_index], velocity=velocity, posture=None, turn_degrees=0.0
            )
    is_seated = np.array([override.posture == "seated" for override in overrides])
    for start, stop in find_true_spans(is_seated):
        if stop < len(overrides) and (overrides[stop].velocity or overrides[stop].turn_degrees):
            rise_start = max(start + 1, stop - round(RISE_SECONDS * TOKENS_PER_SECOND))
            overrides[rise_start:stop] = [TokenOverride("rise")] * (stop - rise_start)


def _apply_override(phrases: PeriodEmbeddings, override: TokenOverride) -> None:
    if override.cancels_low_reach:
        _cancel_low_reach(phrases)
    if override.velocity:
        _set_locomotion(phrases, *override.velocity)
    elif override.turn_degrees:
        _set_turn(phrases, override.turn_degrees)
    elif override.posture:
        _set_posture(phrases, override.posture)
    for reach in filter(None, (override.reach, override.other_reach)):
        _set_reach(phrases, reach, is_seated="seated" in phrases.get_attributes(BodyPart.LEFT_LEG))


def _cancel_low_reach(phrases: PeriodEmbeddings) -> None:
    if "seated" not in phrases.get_attributes(BodyPart.LEFT_LEG):
        _set_posture(phrases, "stand")
    phrases.set_attributes([BodyPart.SPINE], ["upright"])
    _replace_arm_attributes(phrases, {*LOW_REACH_ATTRIBUTES, "on_knee"}, ["hanging"])


def _set_locomotion(phrases: PeriodEmbeddings, left_speed: float, forward_speed: float) -> None:
    speed = float(np.hypot(left_speed, forward_speed))
    bearing_degrees = np.degrees(np.arctan2(left_speed, forward_speed))
    direction = min(
        BEARINGS, key=lambda name: abs((BEARINGS[name] - bearing_degrees + 180) % 360 - 180)
    )
    trajectory_attributes = phrases.get_attributes(BodyPart.TRAJECTORY)
    leg_attributes = {name for leg in LEG_PARTS for name in phrases.get_attributes(leg)}
    was_moving = bool(trajectory_attributes & BEARINGS.keys())
    attributes = {direction, SPEED_ATTRIBUTES[np.searchsorted(SPEED_THRESHOLDS, speed)]}
    if was_moving:
        attributes |= trajectory_attributes & _PRESERVED_TRAJECTORY_ATTRIBUTES
    phrases.set_attributes([BodyPart.TRAJECTORY], attributes)
    requires_run = speed > MAX_WALK_SPEED
    is_too_fast = "walks" in leg_attributes and requires_run
    is_too_slow = "runs" in leg_attributes and speed < _MIN_RUN_SPEED
    if not was_moving or is_too_fast or is_too_slow:
        phrases.set_attributes(LEG_PARTS, ["runs" if requires_run else "walks"])
        arm_attributes = ["pumps"] if requires_run else ["hanging", "swings"]
        _replace_arm_attributes(phrases, {"hanging", "pumps", "on_knee"}, arm_attributes)


def _set_turn(phrases: PeriodEmbeddings, degrees: float) -> None:
    magnitude_attribute = min(TURN_DEGREES, key=lambda name: abs(TURN_DEGREES[name] - abs(degrees)))
    direction = "turns_left" if degrees > 0 else "turns_right"
    phrases.set_attributes(LEG_PARTS, ["steps_in_place"])
    phrases.set_attributes([BodyPart.TRAJECTORY], ["stationary", direction, magnitude_attribute])


def _set_posture(phrases: PeriodEmbeddings, posture: str) -> None:
    leg_attributes, trajectory_attributes = _ATTRIBUTES_BY_POSTURE[posture]
    phrases.set_attributes(LEG_PARTS, leg_attributes)
    phrases.set_attributes([BodyPart.TRAJECTORY], trajectory_attributes)
    arm_attributes = ["on_knee"] if posture == "seated" else []
    _replace_arm_attributes(phrases, {"swings", "pumps"}, arm_attributes)
    if posture in ("sit", "rise"):
        phrases.set_attributes([BodyPart.SPINE], ["leaning_forward", "head_level"])


def _set_reach(phrases: PeriodEmbeddings, reach: ReachTarget, *, is_seated: bool) -> None:
    _, arm_attribute, spine_attribute, leg_attribute = next(
        row for row in _REACH_ATTRIBUTES_BY_HEIGHT if reach.height < row[0]
    )
    modifiers = [] if reach.is_in_contact else [ARRIVES_ATTRIBUTE]
    phrases.set_attributes([ARM_BY_SIDE[reach.side]], [arm_attribute, *modifiers])
    if spine_attribute:
        phrases.set_attributes([BodyPart.SPINE], [spine_attribute, *modifiers])
    if leg_attribute and not is_seated:
        phrases.set_attributes(LEG_PARTS, [leg_attribute, *modifiers])
        phrases.set_attributes([BodyPart.TRAJECTORY], ["stationary"])


def _replace_arm_attributes(
    phrases: PeriodEmbeddings, old_attributes: set[str], new_attributes: list[str]
) -> None:
    """Set `new_attributes` on each arm that has any of `old_attributes`."""
    arms = [arm for arm in ARM_PARTS if phrases.get_attributes(arm) & old_attributes]
    phrases.set_attributes(arms, new_attributes)
