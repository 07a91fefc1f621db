"""Attribute detectors for the left arm. Distances are meters on the canonical skeleton."""

import numpy as np

from motiondoor.arrays import Array, compute_dot_product, compute_norm, normalize_vectors
from motiondoor.describe.attribute_table import AttributeTable
from motiondoor.describe.detectors.gait import Gait
from motiondoor.describe.pose_batch import PoseBatch, compute_slope_degrees, compute_velocity
from motiondoor.describe.segments import MonotonicRuns, Segments
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, LEGS, Joint
from motiondoor.motion.resample import smooth_signal

_COLLAR, _SHOULDER, _ELBOW, _WRIST = ARM_JOINTS[0]
_DESCRIPTOR_ATTRIBUTES = {
    "left hand/left shoulder x": ("moves_out", "moves_in", 0.16),
    "left hand/left shoulder y": ("moves_up", "moves_down", 0.14),
    "left hand/left shoulder z": ("moves_forward", "moves_back", 0.16),
    "left elbow": ("bends", "extends", 35.0),
}


def detect_arm_attributes(table: AttributeTable, gait: Gait) -> None:
    """Fill `table` with the left arm's attributes."""
    pose_batch = table.pose_batch
    chest_space_offset = pose_batch.to_joint_space(
        Joint.SPINE3, pose_batch.get_position(_WRIST)
    ) - (0.17, 0.13, 0)
    # The hand offset is in heading space, or in chest space for a lying pose.
    hand_offset = np.where(
        pose_batch.is_lying[..., None],
        chest_space_offset,
        pose_batch.compute_offset(_WRIST, _SHOULDER),
    )
    elbow_flexion = pose_batch.compute_bend_angle(_SHOULDER, _ELBOW, _WRIST)
    palm_position = pose_batch.get_position(_WRIST) + 0.08 * pose_batch.get_axis(_WRIST, 0)
    other_palm_position = pose_batch.get_position(Joint.RIGHT_WRIST) - 0.08 * pose_batch.get_axis(
        Joint.RIGHT_WRIST, 0
    )
    hand_distance = np.minimum(
        compute_norm(palm_position - other_palm_position),
        compute_norm(pose_batch.compute_offset(_WRIST, Joint.RIGHT_WRIST)),
    )
    _detect_strikes(table, hand_offset)
    is_striking = table.moving_mask.copy()
    _detect_rhythms(table, gait, hand_offset, elbow_flexion, hand_distance)
    table.detect_exclusive_poses(
        _detect_touch_poses(pose_batch, palm_position, elbow_flexion)
        | _detect_direction_poses(hand_offset, elbow_flexion),
        hand_offset,
        0.25,
        ~is_striking,
    )
    _detect_pose_details(table, hand_offset, elbow_flexion, hand_distance)
    _detect_contacts_and_alignment(table, palm_position, other_palm_position, elbow_flexion)
    table.detect_trembling(palm_position - pose_batch.get_position(_SHOULDER), 0.005)
    table.detect_movements(_DESCRIPTOR_ATTRIBUTES)
    table.detect_stillness(hand_offset, 0.07)


def _is_inside_box(
    point: Array,
    x_range: tuple[float, float],
    y_range: tuple[float, float],
    z_range: tuple[float, float],
) -> Array:
    lower_bounds, upper_bounds = np.transpose([x_range, y_range, z_range])
    return ((point > lower_bounds) & (point < upper_bounds)).all(axis=-1)


def _detect_touch_poses(
    pose_batch: PoseBatch, palm: Array, elbow_flexion: Array
) -> dict[str, Array]:
    head_offset = pose_batch.to_joint_space(Joint.HEAD, palm) - (0, 0.07, 0.01)
    chest_offset, pelvis_offset = (
        pose_batch.to_joint_space(Joint.SPINE3, palm),
        pose_batch.to_joint_space(Joint.PELVIS, palm),
    )
    other_wrist_offset = pose_batch.to_joint_space(
        Joint.SPINE3, pose_batch.get_position(Joint.RIGHT_WRIST)
    )
    elbow_position = pose_batch.to_joint_space(Joint.PELVIS, pose_batch.get_position(_ELBOW))
    is_near_head = compute_norm(head_offset) < 0.19
    is_pelvis_low = pose_batch.get_height(Joint.PELVIS) < 0.3
    thigh_vector = pose_batch.get_position(Joint.LEFT_KNEE) - pose_batch.get_position(
        Joint.LEFT_HIP
    )
    thigh_distance, other_thigh_distance = (
        pose_batch.measure_bone_distance(palm, hip, knee, (0.5, 1.05)) for hip, knee, _, _ in LEGS
    )
    shin_distance = pose_batch.measure_bone_distance(
        palm, Joint.LEFT_KNEE, Joint.LEFT_ANKLE, (0.3, 0.6)
    )
    other_arm_distance = pose_batch.measure_bone_distance(
        palm, Joint.RIGHT_SHOULDER, Joint.RIGHT_ELBOW, (0.5, 1)
    )
    is_hip_flexed = (
        compute_dot_product(normalize_vectors(thigh_vector), pose_batch.get_axis(Joint.SPINE3, 1))
        > -0.75
    )
    foot_distance, other_foot_distance = (
        compute_norm(pose_batch.get_position(leg[2]) - palm) for leg in LEGS
    )
    # Exclude sitting with both knees flexed, where the hands are near the feet at rest.
    allows_foot_contact = (
        ~is_pelvis_low
        | (pose_batch.compute_bend_angle(*LEGS[0][:3]) < 45)
        | (pose_batch.compute_bend_angle(*LEGS[1][:3]) < 45)
    )
    return {
        "on_head": (compute_norm(head_offset) < 0.21)
        & (head_offset[..., 1] > 0.09)
        & (np.abs(head_offset[..., 2]) < 0.1),
        "behind_head": _is_inside_box(head_offset, (-0.1, 0.14), (-0.2, 0.12), (-0.22, -0.06)),
        "at_throat": _is_inside_box(chest_offset, (-0.07, 0.07), (0.15, 0.22), (0.03, 0.13)),
        "at_brow": is_near_head & (head_offset[..., 1] > 0.02) & (head_offset[..., 2] > 0.04),
        "at_face": is_near_head & (head_offset[..., 2] > 0.06) & (head_offset[..., 0] < 0.09),
        "at_ear": is_near_head & (head_offset[..., 0] > 0.05) & (head_offset[..., 1] > -0.1),
        "on_floor": (palm[..., 1] < 0.11) & ~(pose_batch.is_lying & (elbow_flexion < 50)),
        "at_other_foot": (other_foot_distance < np.minimum(0.22, foot_distance - 0.08))
        & allows_foot_contact,
        "at_foot": (foot_distance < 0.22) & allows_foot_contact,
        "on_shin": shin_distance < np.minimum(0.11, thigh_distance),
        "on_other_knee": other_thigh_distance < np.minimum(0.13, thigh_distance - 0.04),
        "on_knee": (thigh_distance < 0.15) & is_hip_flexed,
        "on_own_shoulder": compute_norm(chest_offset - (0.18, 0.17, 0.05)) < 0.1,
        "on_other_shoulder": _is_inside_box(
            chest_offset, (-0.28, -0.08), (0.04, 0.27), (-0.1, 0.17)
        ),
        "folded": _is_inside_box(chest_offset, (-0.3, -0.04), (-0.22, 0.04), (0, 0.24))
        & _is_inside_box(other_wrist_offset, (-0.03, 0.25), (-0.22, 0.06), (0, 0.25)),
        "on_other_arm": other_arm_distance < 0.1,
        "on_other_hip": _is_inside_box(pelvis_offset, (-0.25, -0.09), (-0.06, 0.17), (-0.03, 0.16)),
        "on_chest": _is_inside_box(chest_offset, (-0.13, 0.12), (-0.09, 0.16), (0.03, 0.19)),
        "on_belly": _is_inside_box(pelvis_offset, (-0.13, 0.1), (0.04, 0.25), (0.05, 0.2)),
        "behind_back": _is_inside_box(pelvis_offset, (-0.15, 0.13), (-0.15, 0.35), (-0.3, -0.08)),
        "on_hip": _is_inside_box(pelvis_offset, (0.08, 0.23), (-0.03, 0.17), (-0.09, 0.12))
        & (elbow_flexion > 55)
        & (elbow_position[..., 0] > 0.28),
    }


def _detect_direction_poses(hand_offset: Array, elbow_flexion: Array) -> dict[str, Array]:
    lateral_offset, vertical_offset, forward_offset = np.moveaxis(hand_offset, -1, 0)
    elevation, azimuth = (
        compute_slope_degrees(normalize_vectors(hand_offset)[..., 1]),
        np.degrees(np.arctan2(lateral_offset, forward_offset)),
    )
    is_flexed, is_forward = elbow_flexion > 62, (azimuth > -40) & (azimuth < 45)
    is_lateral = (azimuth >= 45) & (azimuth < 125)
    return {
        "overhead": (vertical_offset > 0.36) & (elevation > 58),
        "raised_bent": is_flexed
        & (vertical_offset > 0.06)
        & ((lateral_offset > 0.04) | (vertical_offset > 0.25)),
        "across": (lateral_offset < -0.27) & (elevation > -50),
        "guard": is_flexed
        & (vertical_offset > -0.17)
        & (forward_offset > 0.12)
        & (lateral_offset < 0.17),
        "bent_out": is_flexed & (lateral_offset > 0.17),
        "forearm_forward": (elbow_flexion > 52)
        & (forward_offset > 0.17)
        & (vertical_offset <= -0.17),
        "bent_at_side": is_flexed & (vertical_offset < -0.1),
        "up_forward": (elevation > 24) & is_forward,
        "up_out": (elevation > 24) & (lateral_offset > 0),
        "forward": (elevation > -25) & is_forward,
        "out": (elevation > -27) & is_lateral,
        "back": (forward_offset < -0.24) & (elevation > -60),
        "down_forward": (elevation > -57) & is_forward,
        "down_out": (elevation > -60) & is_lateral,
        "hanging": elevation <= -57,
    }


def _detect_pose_details(
    table: AttributeTable, hand_offset: Array, elbow_flexion: Array, hand_distance: Array
) -> None:
    pose_batch = table.pose_batch
    is_raised = normalize_vectors(hand_offset)[..., 1] > -0.8
    palm_normal = pose_batch.to_heading_space(-pose_batch.get_axis(_WRIST, 1))
    forearm_vectors = (
        pose_batch.compute_offset(_WRIST, _ELBOW),
        pose_batch.compute_offset(Joint.RIGHT_WRIST, Joint.RIGHT_ELBOW),
    )
    is_crossed = pose_batch.compute_offset(_WRIST, Joint.RIGHT_WRIST)[..., 0] < -0.07
    is_crossed &= (forearm_vectors[0][..., 1] > 0.09) & (forearm_vectors[1][..., 1] > 0.09)
    table.detect_pose_detail("hands_together", (hand_distance < 0.13) & ~is_crossed)
    table.detect_pose_detail(
        "forearms_crossed", is_crossed, ~table["on_other_shoulder"] & ~table["folded"]
    )
    table.detect_pose_detail("elbow_straight", (elbow_flexion < 30) & is_raised)
    table.detect_pose_detail("elbow_bent", elbow_flexion > 80)
    table.detect_pose_detail(
        "elbow_raised",
        (elbow_flexion > 62) & (pose_batch.compute_offset(_ELBOW, _SHOULDER)[..., 1] > -0.07),
    )
    table.detect_pose_detail("palm_up", (palm_normal[..., 1] > 0.6) & is_raised)
    table.detect_pose_detail("palm_down", (palm_normal[..., 1] < -0.8) & is_raised)
    table.detect_pose_detail("palm_forward", (palm_normal[..., 2] > 0.7) & is_raised)
    collar_elevation = compute_dot_product(
        pose_batch.get_axis(_COLLAR, 0), pose_batch.get_axis(Joint.SPINE3, 1)
    )
    is_shrugged = (
        (collar_elevation > 0.24)
        & (hand_offset[..., 1] < -0.1)
        & (pose_batch.torso_direction[..., 1] > 0.5)
    )
    table.detect_pose_detail("shrugged", is_shrugged)
    table.set_attribute("shrugged", table.periods.compute_mean(is_shrugged) > 0.3)


def _detect_contacts_and_alignment(
    table: AttributeTable, palm: Array, other_palm_position: Array, elbow_flexion: Array
) -> None:
    """Detect attributes that combine with the hand's pose. The palms are world positions."""
    pose_batch = table.pose_batch
    elbow_position = pose_batch.get_position(_ELBOW)
    for name, (hip, knee, _, _) in zip(("elbow_on_knee", "elbow_on_other_knee"), LEGS, strict=True):
        table.detect_pose_detail(
            name, pose_batch.measure_bone_distance(elbow_position, hip, knee, (0.65, 1)) < 0.145
        )
    table.detect_pose_detail(
        "elbow_on_floor", (elbow_position[..., 1] < 0.1) & (pose_batch.get_height(_SHOULDER) > 0.22)
    )
    holds_wrist = compute_norm(palm - pose_batch.get_position(Joint.RIGHT_WRIST)) < 0.065
    table.detect_pose_detail(
        "on_other_wrist",
        holds_wrist & (compute_norm(other_palm_position - pose_batch.get_position(_WRIST)) > 0.11),
    )
    is_extended = (pose_batch.torso_direction[..., 1] < 0.65) & (elbow_flexion < 50)
    alignment = compute_dot_product(
        normalize_vectors(pose_batch.get_position(_WRIST) - pose_batch.get_position(_SHOULDER)),
        pose_batch.get_axis(Joint.SPINE3, 1),
    )
    table.detect_pose_detail("past_head", is_extended & (alignment > 0.72))
    table.detect_pose_detail(
        "along_torso", is_extended & (alignment < -0.82) & ~pose_batch.is_lying
    )


def _detect_strikes(table: AttributeTable, hand_offset: Array) -> None:
    """Detect peaks of hand speed, and classify them by the hand's displacement."""
    pose_batch = table.pose_batch
    speed = compute_norm(
        pose_batch.to_heading_space(
            compute_velocity(
                pose_batch.get_position(_WRIST) - pose_batch.get_position(Joint.PELVIS)
            )
        )
    )
    speed_segments = Segments.from_equal_values(speed > 1.3)
    is_fast = (speed_segments.compute_max(speed) > 2.6) & (
        speed_segments.compute_mean(pose_batch.root_speed) < 1.8
    )
    extension_runs = MonotonicRuns(compute_norm(hand_offset))
    extension_segments = extension_runs.segments
    end_offset = extension_segments.get_next_values(hand_offset)
    is_punch = (extension_runs.amplitude > 0.14) & (
        extension_segments.compute_max(compute_velocity(extension_runs.signal)) > 0.95
    )
    is_punch &= (
        (np.abs(end_offset[:, 1]) < 0.22)
        & (end_offset[:, 2] > 0.22)
        & (extension_segments.get_first_values(hand_offset)[:, 1] < 0.15)
    )
    has_punch = table.detect_event("punches", extension_segments.build_midpoint_mask(is_punch))
    fast_frame_mask = speed_segments.broadcast_to_frames(is_fast)
    vertical_runs, lateral_runs = (
        MonotonicRuns(hand_offset[..., 1]),
        MonotonicRuns(hand_offset[..., 0]),
    )
    vertical_segments, lateral_segments = vertical_runs.segments, lateral_runs.segments
    is_vertical = (
        (vertical_segments.compute_mean(fast_frame_mask) > 0.4)
        & (vertical_runs.speed > 1.1)
        & (vertical_segments.compute_mean(hand_offset[..., 2]) > 0.14)
    )
    is_downward = (
        is_vertical
        & (vertical_runs.amplitude < -0.35)
        & (vertical_segments.get_first_values(hand_offset)[:, 1] > 0.1)
    )
    has_downward_strike = table.detect_event(
        "strikes_down", vertical_segments.build_midpoint_mask(is_downward), ~has_punch
    )
    is_upward = (
        is_vertical
        & (vertical_runs.amplitude > 0.4)
        & (vertical_segments.get_next_values(hand_offset)[:, 1] > 0)
    )
    table.detect_event(
        "strikes_up",
        vertical_segments.build_midpoint_mask(is_upward),
        ~has_punch & ~has_downward_strike,
    )
    is_horizontal = (lateral_segments.compute_mean(fast_frame_mask) > 0.4) & (
        np.abs(lateral_segments.compute_mean(hand_offset[..., 1])) < 0.28
    )
    is_horizontal &= np.abs(lateral_segments.compute_change(hand_offset[..., 1])) < 0.7 * np.abs(
        lateral_runs.amplitude
    )
    is_unclassified = ~table.moving_mask
    table.detect_event(
        "sweeps_in",
        lateral_segments.build_midpoint_mask(is_horizontal & (lateral_runs.amplitude < -0.4)),
        is_unclassified,
    )
    table.detect_event(
        "sweeps_out",
        lateral_segments.build_midpoint_mask(is_horizontal & (lateral_runs.amplitude > 0.45)),
        is_unclassified,
    )


def _detect_rhythms(
    table: AttributeTable,
    gait: Gait,
    hand_offset: Array,
    elbow_flexion: Array,
    hand_distance: Array,
) -> None:
    pose_batch, compute_mean = table.pose_batch, table.periods.compute_mean
    contact_segments = Segments.from_equal_values(hand_distance < 0.14)
    is_clap = (
        (contact_segments.get_first_values(hand_distance) < 0.14)
        & (contact_segments.compute_max(-hand_distance) > -0.11)
        & (contact_segments.seconds < 0.5)
    )
    is_clap &= (
        contact_segments.get_first_values(np.roll(compute_velocity(hand_distance), 1, axis=1))
        < -0.6
    )
    table.detect_event(
        "claps",
        contact_segments.build_midpoint_mask(is_clap),
        (compute_mean(hand_distance) < 0.36) & ~table.moving_mask,
    )
    fingertip_offset = hand_offset + 0.14 * pose_batch.to_heading_space(
        pose_batch.get_axis(_WRIST, 0)
    )
    cycle_fractions = [
        MonotonicRuns(fingertip_offset[..., axis]).compute_cycle_fractions(0.07, 0.85)
        for axis in range(3)
    ]
    axis_speeds = np.stack(
        [
            compute_mean(
                np.abs(compute_velocity(fingertip_offset[..., axis])) * (cycle_fractions[axis] > 0)
            )
            for axis in range(3)
        ]
    )
    dominant_axis = axis_speeds.argmax(axis=0)
    is_unclassified = ~table.moving_mask
    is_locomotion = (
        compute_mean(gait.is_walking | gait.is_running | gait.is_stepping_in_place) > 0.5
    )
    swing_cycles = MonotonicRuns(hand_offset[..., 2]).compute_cycle_fractions(0.1)
    mean_height, is_flexed = compute_mean(hand_offset[..., 1]), compute_mean(elbow_flexion) > 65
    table.detect_rhythm(
        "pumps",
        swing_cycles,
        is_unclassified & is_locomotion & is_flexed & (mean_height < -0.12),
        has_repeat_count=False,
    )
    is_hanging = (
        is_unclassified
        & ~is_flexed
        & (mean_height < -0.35)
        & (is_locomotion | (axis_speeds[2] > 0.5))
    )
    table.detect_rhythm("swings", swing_cycles, is_hanging, has_repeat_count=False)
    table.moving_mask |= compute_mean(gait.is_running) > 0.5
    is_fast = axis_speeds.max(axis=0) > np.where(mean_height < -0.35, 0.5, 0.26)
    centered_offset = hand_offset - smooth_signal(hand_offset, 8, axis=1)
    velocity = compute_velocity(centered_offset)
    angular_momentum = smooth_signal(np.cross(centered_offset, velocity), 5, axis=1)
    circularity = compute_norm(angular_momentum) / (
        smooth_signal(compute_norm(centered_offset) * compute_norm(velocity), 5, axis=1) + 0.004
    )
    circle_cycles = np.maximum.reduce(cycle_fractions) * (circularity > 0.72)
    table.detect_rhythm("circles", circle_cycles, ~table.moving_mask & is_fast)
    is_raised = compute_mean(pose_batch.compute_offset(_WRIST, _ELBOW)[..., 1]) > 0.13
    table.detect_rhythm(
        "waves", cycle_fractions[0], ~table.moving_mask & is_raised & (dominant_axis == 0)
    )
    for axis, attribute in enumerate(("side_to_side", "up_and_down", "back_and_forth")):
        table.detect_rhythm(
            attribute, cycle_fractions[axis], ~table.moving_mask & is_fast & (dominant_axis == axis)
        )
