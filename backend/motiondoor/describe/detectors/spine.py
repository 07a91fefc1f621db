"""Attribute detectors for the torso and head. A sided attribute is detected for the left only."""

import numpy as np

from motiondoor.arrays import Array, compute_dot_product, compute_norm
from motiondoor.describe.attribute_table import AttributeTable
from motiondoor.describe.pose_batch import PoseBatch, compute_slope_degrees
from motiondoor.describe.segments import MonotonicRuns
from motiondoor.motion.canonical_skeleton import Joint

_WRISTS = (Joint.LEFT_WRIST, Joint.RIGHT_WRIST)
_ANKLES = (Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE)
_DESCRIPTOR_ATTRIBUTES = {
    "neck/pelvis z": ("moves_forward", "moves_back", 0.11),
    "neck/pelvis x": ("moves_left", "moves_right", 0.11),
    "left shoulder/right shoulder z": ("rotates_right", "rotates_left", 0.14),
}


def detect_spine_attributes(table: AttributeTable) -> None:
    """Fill `table` with the attributes of the torso and head."""
    pose_batch = table.pose_batch
    twist_angle = compute_yaw_from_pelvis(pose_batch, Joint.SPINE3)
    head_yaw = compute_yaw_from_pelvis(pose_batch, Joint.HEAD)
    gaze_direction = pose_batch.get_axis(Joint.HEAD, 2)
    head_pitch = compute_slope_degrees(
        compute_dot_product(gaze_direction, pose_batch.get_axis(Joint.SPINE3, 1))
    )
    pitch, roll = (
        np.degrees(
            np.arctan2(pose_batch.torso_direction[..., 2], pose_batch.torso_direction[..., 1])
        ),
        compute_slope_degrees(pose_batch.torso_direction[..., 0]),
    )
    is_stationary = table.periods.compute_mean(pose_batch.root_speed) < 0.4
    pitch_runs = MonotonicRuns(pitch - compute_slope_degrees(gaze_direction[..., 1]) / 2)
    is_recoil = (
        (pitch_runs.amplitude < -28)
        & (pitch_runs.speed > 75)
        & (pitch_runs.segments.get_next_values(pitch) < -6)
    )
    table.detect_event(
        "recoils",
        pitch_runs.segments.build_midpoint_mask(
            is_recoil & (pitch_runs.segments.get_first_values(pitch) < 25)
        ),
    )
    table.detect_rhythm("rocks", MonotonicRuns(pitch).compute_cycle_fractions(18, 1.2))
    table.detect_rhythm("sways", MonotonicRuns(roll).compute_cycle_fractions(14, 1.8))
    table.detect_rhythm("twists", MonotonicRuns(twist_angle).compute_cycle_fractions(28, 1.8))
    table.detect_rhythm(
        "looks_around",
        MonotonicRuns(head_yaw).compute_cycle_fractions(45, 2.5),
        ~table["twists"],
        has_repeat_count=False,
    )
    table.detect_rhythm(
        "shakes_head",
        MonotonicRuns(head_yaw - twist_angle).compute_cycle_fractions(14, 0.55),
        is_stationary & ~table.moving_mask,
    )
    table.detect_rhythm(
        "nods",
        MonotonicRuns(head_pitch).compute_cycle_fractions(9, 0.7),
        is_stationary & ~table.moving_mask,
    )
    body_center = (
        pose_batch.get_position(Joint.LEFT_ANKLE)
        + pose_batch.get_position(Joint.RIGHT_ANKLE)
        + 2 * pose_batch.get_position(Joint.NECK)
    ) / 4
    lateral_offset = pose_batch.to_heading_space(
        pose_batch.get_position(Joint.PELVIS) - body_center
    )[..., 0]
    table.detect_rhythm(
        "hips_sway",
        MonotonicRuns(lateral_offset).compute_cycle_fractions(0.09),
        has_repeat_count=False,
    )
    table.detect_exclusive_poses(
        _detect_poses(pose_batch, pitch, roll), pose_batch.torso_direction, 0.3
    )
    is_upright = pose_batch.torso_direction[..., 1] > 0.5
    head_roll = compute_slope_degrees(
        -compute_dot_product(
            pose_batch.get_axis(Joint.HEAD, 0), pose_batch.get_axis(Joint.SPINE3, 1)
        )
    )
    spine_flexion = compute_slope_degrees(
        compute_dot_product(
            pose_batch.get_axis(Joint.SPINE3, 1), pose_batch.get_axis(Joint.PELVIS, 2)
        )
    )
    table.detect_pose_detail("twisted_left", twist_angle > 24)
    table.detect_pose_detail("hunched", (spine_flexion > 31) & (pitch > 8))
    table.detect_pose_detail(
        "head_up", is_upright & (compute_slope_degrees(gaze_direction[..., 1]) > 20)
    )
    table.detect_pose_detail(
        "head_down",
        is_upright & (compute_slope_degrees(gaze_direction[..., 1]) < -28) & (head_pitch < -14),
    )
    table.detect_pose_detail("head_left", (head_yaw > 32) & (head_yaw - twist_angle > 16))
    table.detect_pose_detail("head_tilted_left", head_roll > 17)
    table.detect_pose_detail(
        "head_level", is_upright & (np.abs(gaze_direction[..., 1]) < 0.2) & (np.abs(head_yaw) < 14)
    )
    table.detect_pose_detail("arched", spine_flexion < -24)
    _detect_floor_shapes(table)
    table.detect_trembling(
        pose_batch.get_position(Joint.HEAD) - pose_batch.get_position(Joint.PELVIS), 0.004
    )
    table.detect_movements(_DESCRIPTOR_ATTRIBUTES)
    table.grade_amplitude(head_pitch, (17, 36), table["nods"])
    table.grade_amplitude(head_yaw - twist_angle, (30, 60), table["shakes_head"])
    table.detect_stillness(
        np.concatenate(
            [pose_batch.torso_direction, 0.4 * pose_batch.to_heading_space(gaze_direction)], axis=-1
        ),
        0.07,
    )


def _detect_floor_shapes(table: AttributeTable) -> None:
    pose_batch = table.pose_batch
    pelvis_height = pose_batch.get_height(Joint.PELVIS)
    wrist_height, ankle_height = (
        np.maximum(*map(pose_batch.get_height, joint_pair)) for joint_pair in (_WRISTS, _ANKLES)
    )
    is_face_down = pose_batch.get_axis(Joint.HEAD, 2)[..., 1] < 0
    table.detect_pose_detail(
        "head_on_floor",
        (pose_batch.get_height(Joint.HEAD) < 0.24) & (pelvis_height > 0.22) & is_face_down,
    )
    is_face_up = pose_batch.get_axis(Joint.PELVIS, 2)[..., 1] > 0.65
    table.detect_pose_detail(
        "hips_raised",
        is_face_up & (pelvis_height > 0.24) & (pelvis_height < 0.7) & (ankle_height < 0.2),
    )
    is_wide = compute_norm(pose_batch.compute_offset(Joint.LEFT_WRIST, Joint.LEFT_ANKLE)) > 0.7
    is_inverted = (pelvis_height > 0.62) & (pose_batch.torso_direction[..., 1] < -0.3)
    table.detect_pose_detail(
        "piked", is_inverted & is_wide & (wrist_height < 0.18) & (ankle_height < 0.3)
    )


def compute_yaw_from_pelvis(pose_batch: PoseBatch, joint: int) -> Array:
    """Return the (clips, frames) yaw of `joint` from the pelvis in degrees; left is positive."""
    lateral_axis = pose_batch.get_axis(joint, 0)
    sine = -compute_dot_product(lateral_axis, pose_batch.get_axis(Joint.PELVIS, 2))
    cosine = compute_dot_product(lateral_axis, pose_batch.get_axis(Joint.PELVIS, 0))
    return np.degrees(np.arctan2(sine, cosine))


def _detect_poses(pose_batch: PoseBatch, pitch: Array, roll: Array) -> dict[str, Array]:
    pelvis_height, torso_axis_y = (
        pose_batch.get_height(Joint.PELVIS),
        pose_batch.torso_direction[..., 1],
    )
    forward_axis_y, left_axis_y = (
        pose_batch.get_axis(Joint.SPINE3, 2)[..., 1],
        pose_batch.get_axis(Joint.SPINE3, 0)[..., 1],
    )
    is_lying = pose_batch.is_lying & (torso_axis_y < 0.5)
    is_pelvis_prone = (pelvis_height < 0.18) & (pose_batch.get_axis(Joint.PELVIS, 2)[..., 1] < -0.8)
    is_hand_supported = (pelvis_height < 0.68) & (
        np.minimum(*(pose_batch.get_height(joint) for joint in _WRISTS)) < 0.16
    )
    is_lateral = np.abs(roll) > np.maximum(12, 0.7 * np.abs(pitch))
    return {
        "on_back": is_lying & (forward_axis_y > 0.65),
        "on_front": (is_lying & (forward_axis_y < -0.65)) | is_pelvis_prone,
        "on_left": is_lying & (left_axis_y < 0),
        "on_right": is_lying,
        "upside_down": (torso_axis_y < -0.6)
        & (np.maximum(*(pose_batch.get_height(joint) for joint in _ANKLES)) > 0.5),
        "propped_left": (pelvis_height < 0.62) & (left_axis_y < -0.62),
        "propped_right": (pelvis_height < 0.62) & (left_axis_y > 0.62),
        "level": is_hand_supported & (torso_axis_y < 0.45) & (forward_axis_y < -0.5),
        "reclined": (pelvis_height < 0.65) & (pitch < -24),
        "leaning_left": is_lateral & (roll > 0),
        "leaning_right": is_lateral,
        "bent_double": pitch > 72,
        "bent_forward": pitch > 36,
        "leaning_forward": pitch > 15,
        "leaning_back": pitch < -13,
        "upright": torso_axis_y > 0,
    }
