"""Attribute detectors for the left leg. Distances are meters on the canonical skeleton."""

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array, compute_norm
from motiondoor.describe.attribute_table import AttributeTable
from motiondoor.describe.detectors.gait import Gait
from motiondoor.describe.pose_batch import PoseBatch, compute_velocity
from motiondoor.describe.segments import MonotonicRuns, Segments
from motiondoor.motion.canonical_skeleton import LEGS, Joint

_HIP, _KNEE, _ANKLE, _ = LEGS[0]
_DESCRIPTOR_ATTRIBUTES = {
    "left knee": ("bends", "extends", 28.0),
    "left foot/left hip y": ("moves_up", "moves_down", 0.14),
}


def detect_leg_attributes(table: AttributeTable, gait: Gait) -> None:
    """Fill `table` with the left leg's attributes."""
    pose_batch, periods = table.pose_batch, table.periods
    foot_offset, knee_flexion = (
        pose_batch.compute_offset(_ANKLE, _HIP),
        pose_batch.compute_bend_angle(_HIP, _KNEE, _ANKLE),
    )
    _detect_kicks(table, gait, foot_offset, knee_flexion)
    table.detect_event("jumps", gait.jumps)
    table.detect_event("hops", gait.hops)
    is_locomotion = _detect_gaits(table, gait)
    is_unclassified, has_no_jump = ~table.moving_mask, periods.compute_mean(gait.is_jumping) == 0
    table.detect_rhythm(
        "bounces",
        MonotonicRuns(knee_flexion).compute_cycle_fractions(16, 1.8) * gait.left.is_planted,
        is_unclassified & has_no_jump,
    )
    swing_cycles = np.maximum(
        *(
            MonotonicRuns(foot_offset[..., axis]).compute_cycle_fractions(0.25)
            for axis in GROUND_AXES
        )
    )
    table.detect_rhythm(
        "swings", swing_cycles, is_unclassified & (periods.compute_mean(gait.left.is_planted) < 0.1)
    )
    _detect_steps(table, gait, ~table.moving_mask)
    allows_pose = is_unclassified & ~is_locomotion
    leg_offsets = np.concatenate([foot_offset, pose_batch.compute_offset(_KNEE, _HIP)], axis=-1)
    table.detect_exclusive_poses(
        _detect_poses(pose_batch, gait, foot_offset, knee_flexion), leg_offsets, 0.22, allows_pose
    )
    _detect_stances(table, gait, allows_pose)
    _detect_leg_shapes(table, gait, knee_flexion, allows_pose)
    table.detect_trembling(pose_batch.get_position(_KNEE) - pose_batch.get_position(_HIP), 0.005)
    table.detect_movements(_DESCRIPTOR_ATTRIBUTES, ~is_locomotion)
    # A squat also shortens the foot's offset from the hip, so require floor clearance.
    has_clearance = periods.compute_max(gait.left.clearance) > 0.1
    table["moves_up"][:] &= has_clearance
    table["moves_down"][:] &= has_clearance
    table.detect_stillness(foot_offset, 0.04)


def _detect_poses(
    pose_batch: PoseBatch, gait: Gait, foot_offset: Array, knee_flexion: Array
) -> dict[str, Array]:
    pelvis_height, knee_height = pose_batch.get_height(Joint.PELVIS), pose_batch.get_height(_KNEE)
    lateral_offset, _, forward_offset = np.moveaxis(foot_offset, -1, 0)
    thigh_vector, clearance = pose_batch.compute_offset(_KNEE, _HIP), gait.left.clearance
    is_on_floor, is_grounded, is_raised = (
        (pelvis_height < 0.27) | pose_batch.is_lying,
        clearance < 0.06,
        clearance > 0.16,
    )
    # The center of mass is above the feet in a squat, and behind them when seated.
    center_of_mass = (
        pose_batch.get_position(Joint.PELVIS) + pose_batch.get_position(Joint.SPINE3)
    ) / 2
    support_offset = pose_batch.to_heading_space(
        (pose_batch.get_position(_ANKLE) + pose_batch.get_position(Joint.RIGHT_ANKLE)) / 2
        - center_of_mass
    )[..., 2]
    heel_height = pose_batch.get_height(_ANKLE) - 0.08
    return {
        "in_the_air": foot_offset[..., 1] > 0.4,
        "flat_on_floor": is_on_floor & (knee_flexion < 45) & (knee_height < 0.3),
        "folded_on_floor": is_on_floor
        & (knee_flexion > 90)
        & (thigh_vector[..., 0] > 0.17)
        & (knee_height < 0.33),
        "knee_up_on_floor": is_on_floor & (knee_height > 0.25),
        "kneeling": (knee_height < 0.15) & (knee_flexion > 55) & ~pose_batch.is_lying,
        "seated": ~is_on_floor
        & (pelvis_height < 0.75)
        & (thigh_vector[..., 1] > -0.24)
        & (support_offset > 0.16),
        "knee_raised": is_raised
        & (thigh_vector[..., 1] > -0.25)
        & (knee_flexion > 55)
        & (thigh_vector[..., 2] > 0),
        "heel_up": is_raised & (knee_flexion > 70),
        "raised_side": is_raised
        & (lateral_offset > 0.3)
        & (lateral_offset > np.abs(forward_offset)),
        "raised_forward": is_raised & (forward_offset > 0.3),
        "raised_back": is_raised & (forward_offset < -0.3),
        "lifted": ~is_grounded & ~gait.is_airborne & ~is_on_floor,
        "squatting": is_grounded
        & (knee_flexion > 92)
        & ~is_on_floor
        & (pose_batch.get_height(Joint.RIGHT_KNEE) > 0.13),
        "bent": is_grounded & (knee_flexion > 42) & (pelvis_height < 0.89) & ~is_on_floor,
        "tiptoe": is_grounded & (heel_height > 0.055) & (pelvis_height > 0.98),
        "standing": is_grounded & (pelvis_height > 0.7),
    }


def _detect_stances(table: AttributeTable, gait: Gait, period_mask: Array) -> None:
    pose_batch = table.pose_batch
    lateral_offset, _, forward_offset = np.moveaxis(
        pose_batch.compute_offset(_ANKLE, Joint.RIGHT_ANKLE), -1, 0
    )
    is_standing = (
        np.maximum(gait.left.clearance, gait.right.clearance) < 0.06
    ) & ~pose_batch.is_lying
    table.detect_pose_detail("wide", is_standing & (lateral_offset > 0.5), period_mask)
    table.detect_pose_detail(
        "together", is_standing & (np.hypot(lateral_offset, forward_offset) < 0.17), period_mask
    )
    table.detect_pose_detail("ahead", is_standing & (forward_offset > 0.3), period_mask)
    is_behind_hip = (pose_batch.compute_offset(_ANKLE, _HIP)[..., 2] < -0.65) & (
        gait.left.clearance < 0.1
    )
    table.detect_pose_detail(
        "behind",
        (is_standing & (forward_offset < -0.3)) | (is_behind_hip & ~pose_batch.is_lying),
        period_mask,
    )
    table.detect_pose_detail("crossed", lateral_offset < -0.04, period_mask)


def _detect_leg_shapes(
    table: AttributeTable, gait: Gait, knee_flexion: Array, period_mask: Array
) -> None:
    pose_batch = table.pose_batch
    pelvis_height, clearance, other_knee_flexion = (
        pose_batch.get_height(Joint.PELVIS),
        gait.left.clearance,
        pose_batch.compute_bend_angle(*LEGS[1][:3]),
    )
    ankle_offset = pose_batch.compute_offset(_ANKLE, Joint.RIGHT_ANKLE)
    is_leading = (ankle_offset[..., 2] > 0.5) | (
        (ankle_offset[..., 0] > 0.55) & (other_knee_flexion < 35)
    )
    is_loaded = (
        (clearance < 0.06) & (knee_flexion > 52) & (pelvis_height > 0.4) & (pelvis_height < 0.84)
    )
    other_knee_distance = pose_batch.measure_bone_distance(
        pose_batch.get_position(_ANKLE), Joint.RIGHT_HIP, Joint.RIGHT_KNEE, (0.6, 1.1)
    )
    pose_masks = {
        "knee_straight": knee_flexion < 20,
        "lunging": is_loaded & is_leading & (pose_batch.get_height(Joint.RIGHT_KNEE) > 0.11),
        "foot_at_knee": (other_knee_distance < 0.14) & (clearance > 0.2),
        "knee_to_chest": (compute_norm(pose_batch.compute_offset(_KNEE, Joint.SPINE3)) < 0.37)
        & (clearance > 0.15),
        "sitting_on_heel": (pose_batch.get_height(_KNEE) < 0.17)
        & (knee_flexion > 130)
        & (pelvis_height > 0.2),
        "split": (pelvis_height < 0.3)
        & (np.maximum(knee_flexion, other_knee_flexion) < 40)
        & (compute_norm(ankle_offset) > 1.4),
    }
    for name, mask in pose_masks.items():
        table.detect_pose_detail(name, mask, period_mask)


def _detect_kicks(
    table: AttributeTable, gait: Gait, foot_offset: Array, knee_flexion: Array
) -> None:
    pose_batch = table.pose_batch
    ankle_height = pose_batch.get_height(_ANKLE)
    is_extended = (
        (ankle_height > 0.28)
        & (compute_norm(foot_offset[..., GROUND_AXES]) > 0.45)
        & (knee_flexion < 65)
    )
    segments = Segments.from_equal_values(is_extended)
    speed = compute_norm(
        compute_velocity(pose_batch.get_position(_ANKLE) - pose_batch.get_position(Joint.PELVIS))
    )
    is_kick = (
        segments.get_first_values(is_extended)
        & (segments.seconds < 0.9)
        & (segments.compute_max(speed) > 1.7)
    )
    is_kick &= (segments.compute_mean(pose_batch.get_height(Joint.NECK)) > 0.85) & (
        segments.compute_mean(pose_batch.root_speed) < 2
    )
    is_kick &= (
        segments.compute_mean(pose_batch.get_height(Joint.RIGHT_ANKLE))
        < segments.compute_mean(ankle_height) - 0.12
    )
    lateral_offset, forward_offset = (
        segments.compute_mean(foot_offset[..., axis]) for axis in GROUND_AXES
    )
    is_lateral = lateral_offset > np.abs(forward_offset)
    table.detect_event(
        "kicks_forward", segments.build_midpoint_mask(is_kick & ~is_lateral & (forward_offset > 0))
    )
    table.detect_event("kicks_side", segments.build_midpoint_mask(is_kick & is_lateral))
    table.detect_event(
        "kicks_back",
        segments.build_midpoint_mask(
            is_kick
            & ~is_lateral
            & (forward_offset < 0)
            & (segments.compute_max(ankle_height) > 0.55)
        ),
    )
    table.set_attribute(
        "kicks_high", table.moving_mask & (table.periods.compute_max(ankle_height) > 1.1)
    )


def _detect_gaits(table: AttributeTable, gait: Gait) -> Array:
    pose_batch, compute_mean, left_foot = table.pose_batch, table.periods.compute_mean, gait.left
    run_fraction, walk_fraction = compute_mean(gait.is_running), compute_mean(gait.is_walking)
    is_translating = run_fraction + walk_fraction > 0.5
    is_run = is_translating & (run_fraction > walk_fraction)
    is_stepping = (
        ~is_translating
        & (run_fraction + walk_fraction + compute_mean(gait.is_stepping_in_place) > 0.6)
        & ~table.moving_mask
    )
    table.set_attribute("runs", is_run)
    table.set_attribute("walks", is_translating & ~is_run)
    table.set_attribute(
        "steps_in_place", is_stepping & (compute_mean(pose_batch.root_speed) < 0.25)
    )
    is_locomotion = is_translating | table["steps_in_place"]
    is_knee_raised = (
        left_foot.phases.compute_max(pose_batch.compute_offset(_KNEE, _HIP)[..., 1]) > -0.17
    )
    stride_length = left_foot.phases.broadcast_to_frames(
        compute_norm(left_foot.stride) * left_foot.is_step
    )
    max_stride_length = table.periods.compute_max(stride_length)
    table.set_attribute(
        "high_steps",
        is_locomotion
        & (
            compute_mean(left_foot.phases.broadcast_to_frames(is_knee_raised & left_foot.is_step))
            > 0.25
        ),
    )
    table.set_attribute(
        "long_steps", is_translating & (max_stride_length > np.where(is_run, 2.5, 1.45))
    )
    table.set_attribute(
        "short_steps",
        is_translating & (max_stride_length > 0) & (max_stride_length < np.where(is_run, 1.3, 0.6)),
    )
    is_quadrupedal = (pose_batch.torso_direction[..., 1] < 0.45) & (
        pose_batch.get_height(Joint.LEFT_WRIST) < 0.3
    )
    table.set_attribute(
        "crawls",
        compute_mean(
            is_quadrupedal & (pose_batch.root_speed > 0.12) & (pose_batch.get_height(_KNEE) < 0.4)
        )
        > 0.65,
    )
    is_locomotion |= table["crawls"]
    table.moving_mask |= is_locomotion
    return is_locomotion


def _detect_steps(table: AttributeTable, gait: Gait, period_mask: Array) -> None:
    pose_batch, left_foot = table.pose_batch, gait.left
    lateral_offset, _, forward_offset = left_foot.phases.get_first_values(
        pose_batch.to_heading_space(left_foot.phases.broadcast_to_frames(left_foot.stride))
    ).T
    is_step = left_foot.is_step & (
        left_foot.phases.get_first_values(pose_batch.get_height(Joint.PELVIS)) > 0.45
    )
    is_sagittal = np.abs(forward_offset) > np.abs(lateral_offset)
    descent_speed = left_foot.phases.compute_max(-compute_velocity(pose_batch.get_height(_ANKLE)))
    step_masks = {
        "stomps": (descent_speed > 1.7) & (compute_norm(left_foot.stride) < 0.35),
        "steps_forward": is_sagittal & (forward_offset > 0.2),
        "steps_back": is_sagittal & (forward_offset < -0.2),
        "steps_out": ~is_sagittal & (lateral_offset > 0.16),
        "steps_in": ~is_sagittal & (lateral_offset < -0.16),
    }
    for attribute, mask in step_masks.items():
        table.set_attribute(
            attribute,
            period_mask
            & (table.periods.compute_sum(left_foot.phases.build_midpoint_mask(is_step & mask)) > 0),
        )
