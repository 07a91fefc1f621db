"""Numeric root controls from a plan's trajectory attributes, and the final root correction.

Guidance exaggerates text, so a quarter turn without a control comes out as almost a half turn.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, compute_norm, normalize_vectors
from motiondoor.inference.control_signals import ROOT_VELOCITY_GAIN, pack_controls, set_controls
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.motion import features as layout
from motiondoor.motion.resample import smooth_signal
from motiondoor.plan.attribute_vocabulary import SPEED_ATTRIBUTES, TURN_DEGREES, decode_attributes
from motiondoor.plan.schema import PART_NAMES

SPEED_BY_ATTRIBUTE = dict(zip(SPEED_ATTRIBUTES, (0.35, 0.7, 1.2, 2.2, 3.6), strict=True))  # m/s
BEARINGS = {"forward": 0, "forward_left": 45, "left": 90, "backward_left": 135, "backward": 180}
BEARINGS |= {
    name.replace("left", "right"): -bearing for name, bearing in BEARINGS.items() if "left" in name
}
_GAIT_ATTRIBUTES = {"walks", "runs", "steps_in_place", "high_steps", "crawls"}
_DEFAULT_SPEED, _LEAP_SPEED = 0.8, 1.1
_MAX_YAW_CORRECTION = np.radians(25)  # rad/s; the largest yaw correction in a period without a turn
_MIN_FLIGHT_FRACTION = 0.6
_STRIDE_FACTOR_RANGE = (0.7, 1.3)
_ACCELERATING_ATTRIBUTES = {"starts", "stops", "side_to_side", "back_and_forth"}
_TUMBLE_ATTRIBUTES = {"rolls_forward", "rolls_backward", "cartwheels", "falls"}


@dataclass(frozen=True)
class RootControl:
    yaw_rates: Array  # (periods,) total yaw of each period in radians; NaN if unspecified
    root_velocity: Array  # (periods, 2) m/s, left and forward; NaN if unspecified
    controls: Array  # (tokens, CONTROL_WIDTH)
    exact_speeds: Array  # (periods,) m/s where the plan gives a distance, else NaN


def compute_root_control(encoded_plan: EncodedPlan) -> RootControl:
    """Return the turn angles, root velocities and controls that `encoded_plan` states."""
    phrase_embeddings, period_of_token = (
        encoded_plan.stated_attributes,
        encoded_plan.period_of_token,
    )
    turn_angles, velocity = (
        np.full(len(phrase_embeddings), np.nan),
        np.full((len(phrase_embeddings), 2), np.nan),
    )
    for period_index, embeddings in enumerate(phrase_embeddings):
        trajectory_attributes = decode_attributes(
            "trajectory", embeddings[PART_NAMES.index("trajectory")]
        )
        leg_attributes = decode_attributes(
            "leg", embeddings[PART_NAMES.index("left_lower_limb")]
        ) | decode_attributes("leg", embeddings[PART_NAMES.index("right_lower_limb")])
        if not trajectory_attributes & _TUMBLE_ATTRIBUTES:
            turn_angles[period_index], velocity[period_index] = (
                _compute_turn_angle(trajectory_attributes, leg_attributes),
                _compute_root_velocity(trajectory_attributes, leg_attributes),
            )
    period_durations = (
        np.bincount(period_of_token, minlength=len(phrase_embeddings)) / layout.TOKENS_PER_SECOND
    )
    speeds, yaw_rates = encoded_plan.root_rates.T
    turn_angles = np.where(
        np.isnan(yaw_rates), turn_angles, np.sign(turn_angles) * yaw_rates * period_durations
    )
    speeds = np.where(compute_norm(velocity) > 0, speeds, np.nan)
    velocity = np.where(
        np.isnan(speeds)[:, None], velocity, normalize_vectors(velocity) * speeds[:, None]
    )
    token_yaw_rates = (turn_angles / np.maximum(period_durations, 1e-9))[period_of_token]
    control_values = {
        "turn": token_yaw_rates[:, None],
        "travel": ROOT_VELOCITY_GAIN * velocity[period_of_token],
    }
    token_masks = {
        "turn": np.nan_to_num(token_yaw_rates) != 0,
        "travel": np.isfinite(control_values["travel"][:, 0]),
    }
    control_values = {name: np.nan_to_num(value) for name, value in control_values.items()}
    return RootControl(
        turn_angles,
        velocity,
        pack_controls(control_values, token_masks, period_of_token.shape),
        speeds,
    )


def set_velocity_controls(
    controls: Array, velocity: Array, token_mask: Array | None = None
) -> Array:
    """Return `controls` with the (tokens, 2) `velocity` in m/s, in heading space.

    It is set at the (tokens,) `token_mask`, which defaults to the tokens with nonzero velocity.
    """
    token_mask = velocity.any(axis=1) if token_mask is None else token_mask
    return set_controls(controls, {"travel": ROOT_VELOCITY_GAIN * velocity}, token_mask)


def correct_root(features: Array, root_control: RootControl, period_of_token: Array) -> None:
    """Remove each period's yaw and velocity error from (samples, frames, 140) `features`.

    `features` is modified in place.
    """
    period_of_frame = np.repeat(period_of_token, layout.FRAMES_PER_TOKEN)
    for period_index in np.unique(period_of_token):
        period_features = features[
            :, slice(*np.searchsorted(period_of_frame, [period_index, period_index + 1]))
        ]
        turn_angle, velocity = (
            root_control.yaw_rates[period_index],
            root_control.root_velocity[period_index],
        )
        if np.isfinite(turn_angle):
            yaw_rates = period_features[..., layout.YAW_RATE]
            yaw_rate_error = turn_angle * layout.FPS / period_features.shape[1] - yaw_rates.mean(
                axis=1, keepdims=True
            )
            max_correction = np.inf if turn_angle else _MAX_YAW_CORRECTION
            # Weighted towards frames that already rotate, because planted feet would slide.
            weights = np.abs(yaw_rates) + 0.2
            yaw_rates += np.clip(yaw_rate_error, -max_correction, max_correction) * (
                weights / weights.mean(axis=1, keepdims=True)
            )
        if np.isfinite(velocity).all():
            # Only frames without foot contact are corrected, because planted feet would slide.
            flight_fraction = smooth_signal(
                1 - np.clip(period_features[..., layout.CONTACT_COLUMNS], 0, 1).max(axis=-1),
                1.5,
                axis=1,
            ).clip(0, 1)
            yaw_rate_error = velocity - period_features[..., layout.ROOT_VELOCITY].mean(
                axis=1, keepdims=True
            )
            flight_weights = flight_fraction / np.maximum(
                flight_fraction.mean(axis=1, keepdims=True), _MIN_FLIGHT_FRACTION
            )
            period_features[..., layout.ROOT_VELOCITY] += yaw_rate_error * flight_weights[..., None]
        if np.isfinite(
            root_control.exact_speeds[period_index]
        ):  # foot locking then changes the stride
            mean_speed = compute_norm(
                period_features[..., layout.ROOT_VELOCITY].mean(axis=1, keepdims=True)
            )[..., None]
            speed_factor = root_control.exact_speeds[period_index] / np.maximum(mean_speed, 1e-6)
            period_features[..., layout.ROOT_VELOCITY] *= speed_factor.clip(*_STRIDE_FACTOR_RANGE)


def _compute_turn_angle(trajectory_attributes: set[str], leg_attributes: set[str]) -> float:
    sign = ("turns_left" in trajectory_attributes) - ("turns_right" in trajectory_attributes)
    angles = [degrees for name, degrees in TURN_DEGREES.items() if name in trajectory_attributes]
    if sign and angles:
        return sign * float(np.radians(max(angles)))
    keeps_facing = "straight" in trajectory_attributes or (
        "stationary" in trajectory_attributes and leg_attributes & {"standing", *_GAIT_ATTRIBUTES}
    )
    return (
        0.0
        if keeps_facing
        and not (sign or angles)
        and not any("kicks" in attribute for attribute in leg_attributes)
        else np.nan
    )


def _compute_root_velocity(trajectory_attributes: set[str], leg_attributes: set[str]) -> Array:
    """Return (left, forward) in m/s for a gait or a jump, and NaN for other motion."""
    bearings = [
        np.radians(bearing) for name, bearing in BEARINGS.items() if name in trajectory_attributes
    ]
    if (
        not (leg_attributes & _GAIT_ATTRIBUTES or "jumps" in trajectory_attributes)
        or trajectory_attributes & _ACCELERATING_ATTRIBUTES
    ):
        return np.full(2, np.nan)
    if len(bearings) != 1:
        return np.full(2, 0.0 if "stationary" in trajectory_attributes and not bearings else np.nan)
    return compute_travel_speed(trajectory_attributes, leg_attributes) * np.array(
        [np.sin(bearings[0]), np.cos(bearings[0])]
    )


def compute_travel_speed(
    trajectory_attributes: Collection[str], leg_attributes: Collection[str]
) -> float:
    """Return the speed in m/s for the attributes that the trajectory and the legs state."""
    default_speed = _LEAP_SPEED if "jumps" in trajectory_attributes else _DEFAULT_SPEED
    if "walks" in leg_attributes and "forward" in trajectory_attributes:
        default_speed = SPEED_BY_ATTRIBUTE["steady"]
    default_speed = SPEED_BY_ATTRIBUTE["very_fast"] if "runs" in leg_attributes else default_speed
    speed = next(
        (speed for name, speed in SPEED_BY_ATTRIBUTE.items() if name in trajectory_attributes),
        default_speed,
    )
    return min(
        speed, 1.75 if "walks" in leg_attributes else 0.45 if "crawls" in leg_attributes else speed
    )
