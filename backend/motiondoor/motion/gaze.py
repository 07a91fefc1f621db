"""Look-at: pointing the head's forward axis, +Z, at a target track.

Angle pairs are (yaw, pitch) in radians: to the left, and upward.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motiondoor.arrays import Array, X, compute_dot_product, smoothstep
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import (
    build_yaw_rotation,
    from_quaternions,
    from_rotation_vectors,
    invert_rotations,
    rotate_vectors,
    slerp,
    to_quaternions,
    unwrap_quaternions,
)
from motiondoor.motion.target_tracks import TargetTrack

EASE_SECONDS = 0.6
MAX_HEAD_ANGLES = np.radians([75, 55])  # relative to the chest
MAX_CHEST_ANGLES = np.radians([40, 20])  # the yaw is relative to the pelvis, the pitch is added
_CHEST_WEIGHTS = np.array([0.25, 0.15])
_CHEST_ASSIST_ANGLES = np.radians([55, 40])  # the chest takes all of the head's angle above these
_NECK_WEIGHT = 0.45
_SPINE_WEIGHTS = {Joint.SPINE1: 0.25, Joint.SPINE2: 0.35, Joint.SPINE3: 0.4}
# The weight falls to 0 over this range of yaw, so that the head never snaps to the other side.
_RELEASE_YAWS = np.radians([120, 180])
_HEAD_ITERATIONS = 3  # rotating the neck moves the head, and so the direction to the target


def turn_chest(motion: Motion, tracks: Sequence[TargetTrack], frame_weights: Array) -> Motion:
    """Rotate the spine by its share of the angle to the targets, which are in world space.

    `frame_weights` is (frames,), and scales the correction from 0 to 1.
    """
    angles, weights = _compute_target_angles(motion, tracks)
    magnitudes = np.abs(angles)
    corrections = np.sign(angles) * np.maximum(
        _CHEST_WEIGHTS * magnitudes, magnitudes - _CHEST_ASSIST_ANGLES
    )
    chest_rotations, pelvis_rotations = (
        motion.world_rotations[:, joint] for joint in (Joint.SPINE3, Joint.PELVIS)
    )
    lateral_axes = (invert_rotations(pelvis_rotations) @ chest_rotations)[..., 0]
    twists = np.arctan2(-lateral_axes[:, 2], lateral_axes[:, 0])[:, None] * (1, 0)
    corrections = corrections.clip(
        np.minimum(-MAX_CHEST_ANGLES - twists, 0), np.maximum(MAX_CHEST_ANGLES - twists, 0)
    )
    corrections *= (weights * frame_weights)[:, None]
    rotations = {
        joint: from_quaternions(motion.rotations[:, joint])
        @ _build_rotations(joint_weight * corrections)
        for joint, joint_weight in _SPINE_WEIGHTS.items()
    }
    return _replace_rotations(motion, rotations)


def aim_head(motion: Motion, tracks: Sequence[TargetTrack], frame_weights: Array) -> Motion:
    """Rotate the neck and the head toward the targets, by at most MAX_HEAD_ANGLES.

    `frame_weights` is (frames,), and scales the correction from 0 to 1.
    """
    neck_rotations, head_rotations = (
        from_quaternions(motion.rotations[:, j]) for j in (Joint.NECK, Joint.HEAD)
    )
    aimed_motion = motion
    for _ in range(_HEAD_ITERATIONS):
        angles, weights = _compute_target_angles(aimed_motion, tracks)
        angles, weights = angles.clip(-MAX_HEAD_ANGLES, MAX_HEAD_ANGLES), weights * frame_weights
        aimed_neck_rotations = _build_rotations(_NECK_WEIGHT * angles)
        aimed_head_rotations = invert_rotations(aimed_neck_rotations) @ _build_rotations(angles)
        rotations = {
            Joint.NECK: slerp(neck_rotations, aimed_neck_rotations, weights),
            Joint.HEAD: slerp(head_rotations, aimed_head_rotations, weights),
        }
        aimed_motion = _replace_rotations(motion, rotations)
    return aimed_motion


def _compute_target_angles(motion: Motion, tracks: Sequence[TargetTrack]) -> tuple[Array, Array]:
    """Return the targets' (frames, 2) angles in the chest's space, and their (frames,) weights."""
    world_to_chest = invert_rotations(motion.world_rotations[:, Joint.SPINE3])
    weighted_angles, weight_sums = np.zeros((len(motion), 2)), np.zeros(len(motion))
    for track in tracks:
        track_weights = track.compute_weights(len(motion), EASE_SECONDS * motion.fps)
        for points, key_weights in _split_track(track, len(motion)):
            offsets = points - motion.positions[:, Joint.HEAD]
            x, y, z = rotate_vectors(world_to_chest, offsets).T
            yaws, pitches = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))
            weights = track_weights * key_weights * smoothstep(np.abs(yaws), *_RELEASE_YAWS[::-1])
            # The yaw is undefined on the chest's vertical axis.
            yaws *= smoothstep(np.abs(pitches), np.pi / 2, np.radians(72))
            weighted_angles += weights[:, None] * np.stack([yaws, pitches], axis=1)
            weight_sums += weights
    return weighted_angles / weight_sums.clip(1e-9)[:, None], weight_sums.clip(max=1)


def _split_track(track: TargetTrack, frame_count: int) -> list[tuple[Array, Array]]:
    """Return the (frames, 3) previous and next targets, each with its (frames,) weights.

    Their angles are blended, because the line between two keys can pass through the head.
    """
    key_points, first_frames = track.key_points, [key.first_frame for key in track.keys]
    points = track.interpolate_values(key_points, frame_count)
    indices = (np.searchsorted(first_frames, np.arange(frame_count), "right") - 1).clip(0)
    chords = np.diff(key_points, axis=0, append=key_points[-1:])[indices]
    fractions = compute_dot_product(points - key_points[indices], chords)
    fractions = (fractions / compute_dot_product(chords, chords).clip(1e-12)).clip(0, 1)
    previous_points = points - fractions[:, None] * chords
    return [(previous_points, 1 - fractions), (previous_points + chords, fractions)]


def _build_rotations(angles: Array) -> Array:
    return build_yaw_rotation(angles[:, 0]) @ from_rotation_vectors(-angles[:, 1:] * X)


def _replace_rotations(motion: Motion, local_rotations: dict[Joint, Array]) -> Motion:
    rotations = motion.rotations.copy()
    for joint, matrices in local_rotations.items():
        rotations[:, joint] = unwrap_quaternions(to_quaternions(matrices))
    return replace(motion, rotations=rotations)
