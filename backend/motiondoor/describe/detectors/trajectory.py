"""Attribute detectors for the root's translation, yaw and height."""

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.describe.attribute_table import AttributeTable
from motiondoor.describe.detectors.gait import Gait
from motiondoor.describe.pose_batch import compute_velocity
from motiondoor.describe.segments import MonotonicRuns, Segments
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.motion.features import FPS
from motiondoor.plan.attribute_vocabulary import SPEED_ATTRIBUTES

SPEED_THRESHOLDS = (0.45, 0.9, 1.5, 2.9)  # m/s, between the five levels of SPEEDS
TURN_THRESHOLDS_DEGREES = {"small_turn": 28, "quarter_turn": 65, "half_turn": 135, "full_turn": 270}
_BEARINGS = {"forward": 0, "forward_left": 30, "left": 62, "backward_left": 118, "backward": 152}


def detect_trajectory_attributes(table: AttributeTable, gait: Gait) -> None:
    """Fill `table` with the attributes of the root trajectory."""
    pose_batch, periods = table.pose_batch, table.periods
    pelvis_height = pose_batch.get_height(Joint.PELVIS)
    _detect_tumbles(table)
    has_jump = table.detect_event("jumps", gait.takeoffs)
    table.set_attribute("jumps_high", periods.compute_sum(gait.high_jumps) > 0)
    is_translating = _detect_translation(table)
    _detect_turns(table, is_translating)
    height_runs = MonotonicRuns(pelvis_height)
    height_segments = height_runs.segments
    is_fall = (
        (height_runs.amplitude < -0.45)
        & (height_segments.get_next_values(pelvis_height) < 0.3)
        & (height_segments.compute_max(-compute_velocity(pelvis_height)) > 1.5)
    )
    table.set_attribute(
        "falls",
        (periods.compute_sum(height_segments.build_midpoint_mask(is_fall)) > 0)
        & ~table.moving_mask,
    )
    table.detect_rhythm(
        "bobs", height_runs.compute_cycle_fractions(0.09, 1.8), ~has_jump & ~is_translating
    )
    for axis, attribute in enumerate(("side_to_side", "back_and_forth")):
        displacement = np.cumsum(pose_batch.root_velocity[..., axis], axis=1) / FPS
        table.detect_rhythm(
            attribute,
            MonotonicRuns(displacement).compute_cycle_fractions(0.14, 2.0),
            ~table.moving_mask,
        )
    height_masks = {
        "floor_level": pelvis_height < 0.3,
        "seat_height": pelvis_height < 0.66,
        "low": pelvis_height < 0.85,
        "tall": pelvis_height > 0,
    }
    table.detect_exclusive_poses(height_masks, pelvis_height[..., None], 0.16, ~has_jump)
    table.detect_movements({"position y": ("rises", "sinks", 0.12)}, ~is_translating & ~has_jump)


def _detect_translation(table: AttributeTable) -> Array:
    pose_batch, periods = table.pose_batch, table.periods
    left_speed, forward_speed = (
        periods.compute_mean(pose_batch.root_velocity[..., axis]) for axis in range(2)
    )
    net_speed, mean_speed = (
        np.hypot(left_speed, forward_speed),
        periods.compute_mean(pose_batch.root_speed),
    )
    ankle_displacement = sum(
        compute_norm(periods.compute_change(pose_batch.get_position(joint)))
        for joint in (Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE)
    )
    is_translating = (
        (net_speed > 0.16) & (net_speed * periods.seconds > 0.15) & (net_speed > 0.55 * mean_speed)
    )
    is_translating &= (ankle_displacement > 0.2) | (
        net_speed > 0.7
    )  # excludes sitting down, where the feet are fixed
    bearing = np.degrees(np.arctan2(left_speed, forward_speed))
    sector = np.searchsorted(list(_BEARINGS.values())[1:], np.abs(bearing))
    for sector_index, attribute in enumerate(_BEARINGS):
        table.set_attribute(
            attribute,
            is_translating & (sector == sector_index) & ((bearing > 0) | ("left" not in attribute)),
        )
    table.set_graded_attribute(
        SPEED_ATTRIBUTES, np.searchsorted(SPEED_THRESHOLDS, mean_speed), is_translating
    )
    table.set_attribute("stationary", ~is_translating & (mean_speed < 0.35))
    speed_samples = table.sample_periods(pose_batch.root_speed)
    table.set_attribute(
        "starts", is_translating & (speed_samples[:, 0] < 0.2) & (speed_samples[:, -1] > 0.5)
    )
    table.set_attribute("stops", (speed_samples[:, -1] < 0.2) & (speed_samples[:, 0] > 0.5))
    return is_translating


def _detect_turns(table: AttributeTable, is_translating: Array) -> None:
    facing = table.pose_batch.facing
    yaw_change = table.periods.compute_change(facing)
    turn_level = np.searchsorted(list(TURN_THRESHOLDS_DEGREES.values()), np.abs(yaw_change)) - 1
    table.set_attribute("turns_left", (turn_level >= 0) & (yaw_change > 0))
    table.set_graded_attribute(list(TURN_THRESHOLDS_DEGREES), turn_level, turn_level >= 0)
    mean_speed = table.periods.compute_mean(table.pose_batch.root_speed)
    table.set_attribute("curved", is_translating & (turn_level >= 0) & (mean_speed > 0.5))
    is_fast = np.abs(yaw_change) > np.maximum(200, 170 * table.periods.seconds)
    table.set_attribute("spins", is_fast & (mean_speed < 0.6))
    table.set_attribute(
        "straight",
        is_translating
        & (np.abs(yaw_change) < 15)
        & (np.ptp(table.sample_periods(facing), axis=1) < 30),
    )


def _detect_tumbles(table: AttributeTable) -> None:
    """Detect rotations through an inverted pose, and classify them by the pelvis's axis."""
    pose_batch = table.pose_batch
    up_axis = pose_batch.get_axis(Joint.PELVIS, 1)
    is_inverted = up_axis[..., 1] < -0.5
    segments = Segments.from_equal_values(is_inverted)
    pitch_change, roll_change = (
        segments.compute_sum(
            (compute_velocity(up_axis) * pose_batch.get_axis(Joint.PELVIS, axis)).sum(axis=-1)
        )
        / FPS
        for axis in (2, 0)
    )
    is_tumble = segments.get_first_values(is_inverted) & (np.hypot(pitch_change, roll_change) > 1.3)
    is_lateral = np.abs(roll_change) > np.abs(pitch_change)
    table.detect_event("cartwheels", segments.build_midpoint_mask(is_tumble & is_lateral))
    table.detect_event(
        "rolls_forward", segments.build_midpoint_mask(is_tumble & ~is_lateral & (pitch_change > 0))
    )
    table.detect_event(
        "rolls_backward", segments.build_midpoint_mask(is_tumble & ~is_lateral & (pitch_change < 0))
    )
