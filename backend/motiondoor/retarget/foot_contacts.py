"""Preservation of foot contacts and floor clearance on legs of different proportions."""

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array, X, Y, compute_derivative, compute_norm, smoothstep
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, FLOOR_CLEARANCES, LEGS, Joint
from motiondoor.motion.contacts import (
    SOLE_HEIGHTS,
    SOLE_JOINTS,
    detect_foot_contacts,
    select_contact_pivot,
)
from motiondoor.motion.least_squares import (
    compute_envelope,
    compute_slip_correction,
    fit_smooth_curve,
)
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.retarget.bone_mapping.schema import Limb
from motiondoor.retarget.pose_sequence import PoseSequence
from motiondoor.retarget.uneven_ground import is_on_uneven_ground, match_foot_positions

_MAX_LEG_EXTENSION = 0.999


def preserve_foot_contacts(poses: PoseSequence, motion: Motion) -> None:
    """Correct the hips and legs of `poses` in place, to match the foot contacts of `motion`.

    The hips absorb the planted feet's mean offset, because IK is ill-conditioned for a nearly
    straight knee.
    """
    if len(motion) < 3:
        return
    if is_on_uneven_ground(motion):
        match_foot_positions(poses, motion)
        return
    legs, fps = poses.humanoid.bones.legs, motion.fps
    source_sole_positions = motion.positions[:, SOLE_JOINTS].reshape(-1, 2, 2, 3)
    # Include soles within 12 mm of the floor, since detectors disagree at a contact's boundaries.
    contacts = detect_foot_contacts(motion).reshape(-1, 2, 2)
    contacts = contacts | (source_sole_positions[..., 1] - SOLE_HEIGHTS[:2] < 0.012)
    foot_offsets = np.stack(
        [
            _compute_foot_offset(poses, leg, source_sole_positions[:, side], contacts[:, side], fps)
            for side, leg in enumerate(legs)
        ]
    )
    ankle_targets = np.stack([poses.compute_position(leg.end) for leg in legs]) + foot_offsets
    is_planted = contacts.any(axis=2).T
    mean_offset = (foot_offsets * is_planted[..., None]).sum(axis=0) / np.maximum(
        is_planted.sum(axis=0), 1
    )[:, None]
    leg_extensions = [
        compute_norm(poses.compute_position(leg.end) - poses.compute_position(leg.upper))
        for leg in legs
    ]
    poses.hips = poses.hips + fit_smooth_curve(mean_offset, is_planted.any(axis=0) * 0.6, fps)
    poses.hips = poses.hips + _compute_floor_offset(poses, motion)[:, None] * Y
    overextensions = [
        is_planted[side]
        * (
            compute_norm(ankle_targets[side] - poses.compute_position(leg.upper))
            - np.maximum(leg_extensions[side], _MAX_LEG_EXTENSION * poses.compute_limb_length(leg))
        )
        for side, leg in enumerate(legs)
    ]
    upright_weights = smoothstep(motion.pelvis[:, 1], 0.4, 0.7)
    poses.hips = (
        poses.hips
        - (1.15 * compute_envelope(np.maximum(*overextensions) * upright_weights, fps))[:, None] * Y
    )
    for side, leg in enumerate(legs):
        # An airborne foot follows the hips; the correction applies only near the floor.
        airborne_weights = 1 - smooth_signal(is_planted[side] * 1.0, 0.04 * fps).clip(0, 1)
        sole_heights = source_sole_positions[:, side, :, 1].min(axis=1)
        airborne_weights = (
            airborne_weights * ~is_planted[side] * smoothstep(sole_heights, 0.03, 0.12)
        )[:, None]
        poses.solve_limb_ik(
            leg,
            ankle_targets[side]
            + airborne_weights * (poses.compute_position(leg.end) - ankle_targets[side]),
            X,
        )


def _compute_foot_offset(
    poses: PoseSequence, leg: Limb, source_sole_positions: Array, contacts: Array, fps: float
) -> Array:
    """Return one foot's (frames, 3) correction, from (frames, 2, 3) heel and ball positions."""
    heel_position = poses.rest[leg.end]
    toe_joints = poses.humanoid.get_toe_joints(leg)
    ball_position = (
        poses.rest[toe_joints].mean(axis=0)
        if toe_joints
        else heel_position + CANONICAL_SKELETON.offsets[Joint.LEFT_FOOT]
    )
    target_sole_positions = np.stack(
        [poses.transform_point(leg.end, point) for point in (heel_position, ball_position)], axis=1
    )
    source_velocities = compute_derivative(source_sole_positions, 1)[..., GROUND_AXES]
    pivot_indices = select_contact_pivot(source_velocities, contacts)
    added_slip = (
        compute_derivative(target_sole_positions, 1)[..., GROUND_AXES] - source_velocities
    )[np.arange(len(source_velocities)), pivot_indices]
    offsets = np.zeros((len(source_sole_positions), 3))
    offsets[:, GROUND_AXES] = compute_slip_correction(added_slip, contacts.any(axis=1), fps)
    source_heights = (source_sole_positions[..., 1] - SOLE_HEIGHTS[:2]).min(axis=1)
    target_heights = (target_sole_positions[..., 1] - (heel_position[1], ball_position[1])).min(
        axis=1
    )
    offsets[:, 1] = smooth_signal(
        (source_heights - target_heights) * smoothstep(source_heights, 0.3, 0.05), 0.015 * fps
    )
    return offsets


def _compute_floor_offset(poses: PoseSequence, motion: Motion) -> Array:
    """Return the (frames,) metres that restore the clearance of the chest, head and knees."""
    bones = poses.humanoid.bones
    target_by_source_joint = {Joint.SPINE3: bones.chest, Joint.HEAD: bones.head}
    target_by_source_joint |= {
        Joint(source_joint[1]): leg.lower
        for source_joint, leg in zip(LEGS, bones.legs, strict=True)
    }
    depths = [
        np.minimum(motion.positions[:, source_joint, 1], FLOOR_CLEARANCES[source_joint])
        - poses.compute_position(target_joint)[:, 1]
        for source_joint, target_joint in target_by_source_joint.items()
    ]
    return compute_envelope(np.max(depths, axis=0), motion.fps)
