"""IK that keeps a palm on a target track, on the canonical skeleton or on a rig."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motiondoor.arrays import Array, X, Y, compute_norm, normalize_vectors
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    from_6d,
    from_rotation_vectors,
    invert_rotations,
    rotate_vectors,
    slerp,
    to_6d,
    to_rotation_vectors,
)
from motiondoor.motion.target_tracks import TargetTrack
from motiondoor.retarget.hand_contacts import HINGE_AXES, PALM_OFFSET
from motiondoor.retarget.pose_sequence import PoseSequence

EASE_SECONDS = 0.7
_CONTACT_EASE_SECONDS = 0.3  # the palm decelerates to the target's velocity
_MAX_EXTENSION = 0.95  # of the arm's length, before the body assists
_MAX_EASED_EXTENSION = 0.99
_MAX_LEAN_ANGLE = np.radians(50)
_MAX_HEAD_COMPENSATION = np.radians(20)
_BODY_SIGMA_SECONDS = 0.12
_BODY_ITERATIONS = 8


class HandTrack(NamedTuple):
    side: int  # 0 for the left hand
    track: TargetTrack
    max_pelvis_drop: float  # meters


def apply_hand_tracks(poses: PoseSequence, hand_tracks: Sequence[HandTrack], fps: float) -> None:
    """Keep the palms of `poses` on their tracks, in place. The points are in canonical space.

    A palm's world rotation is constant during a hold. For a target beyond arm's reach the trunk
    leans, and then the pelvis is lowered by at most the track's limit, with fixed feet.
    """
    _lean_trunk(poses, hand_tracks, fps)
    _lower_pelvis(poses, hand_tracks, fps)
    for side, track, _ in hand_tracks:
        _solve_arm(poses, side, track, fps)


def _compute_shoulder_offsets(poses: PoseSequence, side: int, track: TargetTrack) -> Array:
    """Return the (frames, 3) translation of the shoulder that brings the target within reach."""
    arm = poses.humanoid.bones.arms[side]
    points = track.interpolate_values(track.key_points, len(poses.hips))
    reach_vectors = points - poses.compute_position(arm.upper)
    max_distance = _MAX_EXTENSION * (poses.compute_limb_length(arm) + PALM_OFFSET)
    excess_distances = (compute_norm(reach_vectors) - max_distance).clip(0)
    return excess_distances[:, None] * normalize_vectors(reach_vectors)


def _extend_correction(values: Array, track: TargetTrack, fps: float) -> Array:
    """Smooth the (frames, 3) `values` on the track's span, and ease them out on either side."""
    frames = np.arange(len(values)).clip(track.span.start, track.span.stop - 1)
    weights = track.compute_weights(len(values), EASE_SECONDS * fps)
    return weights[:, None] * smooth_signal(values[frames], _BODY_SIGMA_SECONDS * fps)


def _lean_trunk(poses: PoseSequence, hand_tracks: Sequence[HandTrack], fps: float) -> None:
    bones, skeleton = poses.humanoid.bones, poses.humanoid.skeleton
    leg_ancestors = {joint for leg in bones.legs for joint in skeleton.get_ancestors(leg.upper)}
    waist_joint = next((joint for joint in bones.spine if joint not in leg_ancestors), None)
    if waist_joint is None:
        return
    joints = {waist_joint, *skeleton.get_descendants(waist_joint)} & poses.world_rotations.keys()
    original_rotations = {joint: poses.world_rotations[joint] for joint in joints}
    pivot, lean_vectors = poses.compute_position(waist_joint), np.zeros((len(poses.hips), 3))
    for side in sorted({hand_track.side for hand_track in hand_tracks}) * _BODY_ITERATIONS:
        lever_arm = poses.compute_position(bones.arms[side].upper) - pivot
        for track in (track for track_side, track, _ in hand_tracks if track_side == side):
            offsets = _compute_shoulder_offsets(poses, side, track)
            swing_vectors = to_rotation_vectors(
                compute_swing_rotation(lever_arm, lever_arm + offsets)
            )
            lean_vectors += _extend_correction(swing_vectors, track, fps)
        lean_vectors *= (_MAX_LEAN_ANGLE / compute_norm(lean_vectors).clip(_MAX_LEAN_ANGLE))[
            :, None
        ]
        rotation = from_rotation_vectors(lean_vectors)
        poses.world_rotations |= {joint: rotation @ original_rotations[joint] for joint in joints}
    # The head counter-rotates, so that a lean for a rig's shorter arms does not change its gaze.
    head_lean = (
        lean_vectors
        * (1 - _MAX_HEAD_COMPENSATION / compute_norm(lean_vectors).clip(_MAX_HEAD_COMPENSATION))[
            :, None
        ]
    )
    if bones.head in joints:
        for joint in {bones.head, *skeleton.get_descendants(bones.head)} & joints:
            poses.world_rotations[joint] = (
                from_rotation_vectors(head_lean) @ original_rotations[joint]
            )


def _lower_pelvis(poses: PoseSequence, hand_tracks: Sequence[HandTrack], fps: float) -> None:
    legs, original_hip_positions = poses.humanoid.bones.legs, poses.hips
    ankle_positions = [poses.compute_position(leg.end) for leg in legs]
    pelvis_drop = np.zeros(len(original_hip_positions))
    for side, track, max_drop in list(hand_tracks) * _BODY_ITERATIONS:
        offsets = _compute_shoulder_offsets(poses, side, track)
        pelvis_drop += (-_extend_correction(offsets, track, fps)[:, 1]).clip(
            0, (max_drop - pelvis_drop).clip(0)
        )
        poses.hips = original_hip_positions - pelvis_drop[:, None] * Y
    if pelvis_drop.any():
        for leg, ankle_position in zip(legs, ankle_positions, strict=True):
            poses.solve_limb_ik(leg, ankle_position, X)


def _compute_palm_rotations(
    poses: PoseSequence, side: int, track: TargetTrack, points: Array
) -> Array:
    """Return the hand's (frames, 3, 3) world rotations, which keep the wrist's mean local pose."""
    arm = poses.humanoid.bones.arms[side]
    reach_poses = poses.slice_frames(slice(None))
    directions = normalize_vectors(points - poses.compute_position(arm.upper))
    reach_poses.solve_limb_ik(arm, points - PALM_OFFSET * directions, HINGE_AXES[side])
    correction = reach_poses.get_rotation(arm.lower) @ invert_rotations(
        poses.get_rotation(arm.lower)
    )
    rotations_6d = to_6d(correction @ poses.get_rotation(arm.end))
    mean_rotations = [
        rotations_6d[key.first_frame : key.last_frame + 1].mean(axis=0) for key in track.keys
    ]
    return from_6d(track.interpolate_values(np.array(mean_rotations), len(points)))


def _solve_arm(poses: PoseSequence, side: int, track: TargetTrack, fps: float) -> None:
    arm, frame_count = poses.humanoid.bones.arms[side], len(poses.hips)
    points = track.interpolate_values(track.key_points, frame_count)
    weights = track.compute_weights(frame_count, EASE_SECONDS * fps)
    contact_weights = track.compute_weights(frame_count, _CONTACT_EASE_SECONDS * fps)
    rotations, original_rotations = (
        _compute_palm_rotations(poses, side, track, points),
        poses.get_rotation(arm.end),
    )
    hand_axes = poses.transform_tpose_axis(arm.end, X * (1 - 2 * side))
    hand_axes = rotate_vectors(rotations @ invert_rotations(original_rotations), hand_axes)
    contact_targets = points - PALM_OFFSET * hand_axes
    shoulder_positions, wrist_positions = (
        poses.compute_position(arm.upper),
        poses.compute_position(arm.end),
    )
    # Outside the span the offset at its nearest end fades out, so the arm follows a moving body.
    nearest_frames = np.arange(frame_count).clip(track.span.start, track.span.stop - 1)
    targets = (
        wrist_positions + weights[:, None] * (contact_targets - wrist_positions)[nearest_frames]
    )
    targets += contact_weights[:, None] * (contact_targets - targets)
    # A fully extended elbow would change its angle abruptly.
    distances = compute_norm(targets - shoulder_positions).clip(1e-9)
    max_distances = compute_norm(wrist_positions - shoulder_positions).clip(
        _MAX_EASED_EXTENSION * poses.compute_limb_length(arm)
    )
    targets = (
        shoulder_positions
        + (targets - shoulder_positions) * (max_distances / distances).clip(max=1)[:, None]
    )
    poses.solve_limb_ik(arm, targets, HINGE_AXES[side])
    poses.world_rotations[arm.end] = slerp(original_rotations, rotations, weights)
