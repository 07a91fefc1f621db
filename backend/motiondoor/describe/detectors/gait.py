"""Gait analysis: foot contact phases, flight phases and locomotion types."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from motiondoor.arrays import GROUND_AXES, Array, compute_norm
from motiondoor.describe.pose_batch import PoseBatch, compute_velocity
from motiondoor.describe.segments import Segments
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, LEGS, Joint


class Foot:
    """One foot's (clips, frames) clearance and masks, and its stance and swing phases."""

    def __init__(self, pose_batch: PoseBatch, leg: list[int]) -> None:
        ankle, ball = leg[2:]
        self.clearance = np.minimum(
            *(
                pose_batch.get_height(joint) - CANONICAL_SKELETON.rest[joint, 1]
                for joint in (ankle, ball)
            )
        )
        speeds = [
            compute_norm(compute_velocity(pose_batch.get_position(joint))[..., GROUND_AXES])
            for joint in (ankle, ball)
        ]
        self.is_planted = (self.clearance < 0.05) & (np.minimum(*speeds) < 0.4)
        self.phases = Segments.from_equal_values(self.is_planted)
        self.stride = self.phases.compute_change(pose_batch.get_position(ankle))
        self.is_step = ~self.phases.get_first_values(self.is_planted) & (self.phases.seconds < 1.3)
        self.is_step &= (compute_norm(self.stride) > 0.1) | (
            self.phases.compute_max(self.clearance) > 0.06
        )
        self.is_stepping = self.phases.broadcast_to_frames(self.is_step)


class Gait:
    """Per-frame gait masks, and masks of the midpoints of jumps and of left-leg hops."""

    def __init__(self, pose_batch: PoseBatch) -> None:
        self.left, self.right = (Foot(pose_batch, leg) for leg in LEGS)
        pelvis_height = pose_batch.get_height(Joint.PELVIS)
        self.is_airborne = (np.minimum(self.left.clearance, self.right.clearance) > 0.025) & (
            pose_batch.floor_clearance > 0.02
        )
        flight_segments = Segments.from_equal_values(self.is_airborne)
        is_ballistic = flight_segments.compute_max(np.abs(compute_velocity(pelvis_height))) > 0.5
        is_flight = (
            flight_segments.get_first_values(self.is_airborne)
            & (flight_segments.frame_counts >= 2)
            & is_ballistic
        )
        clearance_difference = self.right.clearance - self.left.clearance
        is_left_lower = -flight_segments.compute_max(-clearance_difference) > 0.04
        is_right_lower = flight_segments.compute_max(clearance_difference) < -0.04
        ankle_distance = compute_norm(
            pose_batch.compute_offset(Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE)[..., 1:]
        )
        is_symmetric = (flight_segments.compute_max(np.abs(clearance_difference)) < 0.12) & (
            flight_segments.compute_mean(ankle_distance) < 0.3
        )
        is_hop = is_flight & is_left_lower & (flight_segments.frame_counts >= 3)
        is_jump = (
            is_flight
            & (is_symmetric | (flight_segments.seconds > 0.36))
            & ~is_hop
            & ~(is_right_lower & (flight_segments.frame_counts >= 3))
        )
        self.jumps, self.hops = (
            flight_segments.build_midpoint_mask(is_jump),
            flight_segments.build_midpoint_mask(is_hop),
        )
        is_takeoff = is_jump | (
            is_flight & (is_left_lower | is_right_lower) & (flight_segments.frame_counts >= 3)
        )
        self.takeoffs = flight_segments.build_midpoint_mask(is_takeoff)
        self.high_jumps = flight_segments.build_midpoint_mask(
            is_jump & (flight_segments.compute_max(pose_batch.floor_clearance) > 0.3)
        )
        self.is_jumping = _dilate_mask(flight_segments.broadcast_to_frames(is_takeoff), 5)
        is_alternating = (
            _dilate_mask(self.left.is_stepping, 13)
            & _dilate_mask(self.right.is_stepping, 13)
            & ~self.is_jumping
        )
        is_alternating &= _dilate_mask(self.left.is_stepping | self.right.is_stepping, 4)
        is_bipedal = (
            is_alternating & (pelvis_height > 0.6) & (pose_batch.torso_direction[..., 1] > 0.2)
        )
        has_no_contact = (
            ~self.left.is_planted & ~self.right.is_planted & (pose_batch.floor_clearance > 0.008)
        )
        has_flight_phase = uniform_filter1d(has_no_contact.astype(float), 15, axis=1) > 0.17
        self.is_running = is_bipedal & ((pose_batch.root_speed > 2.0) | has_flight_phase)
        self.is_walking = is_bipedal & ~self.is_running & (pose_batch.root_speed > 0.22)
        self.is_stepping_in_place = is_bipedal & ~self.is_running & ~self.is_walking


def _dilate_mask(mask: Array, radius_frames: int) -> Array:
    return maximum_filter1d(mask, 2 * radius_frames + 1, axis=1)
