"""IK that moves a palm to a target point at a frame, on the canonical skeleton or on a rig."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from motiondoor.arrays import Array, X, compute_norm, normalize_vectors
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, Joint
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    from_rotation_vectors,
    to_rotation_vectors,
)
from motiondoor.motion.target_tracks import TargetKey, build_tracks
from motiondoor.motion.warping import FALLOFF_SECONDS, compute_falloff_weights
from motiondoor.retarget.hand_contacts import HINGE_AXES, PALM_OFFSET
from motiondoor.retarget.hand_tracks import HandTrack, apply_hand_tracks
from motiondoor.retarget.humanoid import Humanoid
from motiondoor.retarget.pose_sequence import PoseSequence

_LEAN_ITERATIONS = 4


@dataclass(frozen=True)
class HandTarget:
    """The position that a palm must have at one frame, and for `hold_frame_count` after it."""

    frame: int
    side: int  # 0 for the left hand
    point: tuple[float, float, float]  # in canonical space
    hold_frame_count: int = 0
    max_pelvis_drop: float = 0.0  # meters, for a held or moving point that is too low to reach


def build_hand_tracks(hand_targets: Sequence[HandTarget], fps: float) -> list[HandTrack]:
    """Group each hand's targets into tracks, joining those that are close in time."""
    hand_tracks = []
    for side in range(2):
        targets = [target for target in hand_targets if target.side == side]
        keys = [
            TargetKey(
                hand_target.frame,
                hand_target.frame + hand_target.hold_frame_count,
                hand_target.point,
            )
            for hand_target in targets
        ]
        max_drop_by_frame = {target.frame: target.max_pelvis_drop for target in targets}
        hand_tracks += [
            HandTrack(side, track, max_drop_by_frame[track.span.start])
            for track in build_tracks(keys, fps)
        ]
    return hand_tracks


def requires_tracking(hand_targets: Sequence[HandTarget], fps: float) -> bool:
    """Return whether a palm is constrained on consecutive frames."""
    spans = [hand_track.track.span for hand_track in build_hand_tracks(hand_targets, fps)]
    return any(span.stop - span.start > 1 for span in spans)


def apply_hand_targets(poses: PoseSequence, hand_targets: Sequence[HandTarget], fps: float) -> None:
    """Move the palms of `poses` in place. The trunk leans toward a target beyond arm's reach."""
    if requires_tracking(hand_targets, fps):
        apply_hand_tracks(poses, build_hand_tracks(hand_targets, fps), fps)
        return
    for target in hand_targets:
        frames = sorted({other.frame for other in hand_targets if other.side == target.side})
        weights = compute_falloff_weights(frames, len(poses.hips), 1.4 * FALLOFF_SECONDS * fps)
        weights, arm = (
            weights[:, [frames.index(target.frame)]],
            poses.humanoid.bones.arms[target.side],
        )
        for _ in range(_LEAN_ITERATIONS):
            shoulder_position = poses.compute_position(arm.upper)[target.frame]
            reach_vector = _compute_wrist_target(poses, target) - shoulder_position
            if (
                excess_distance := compute_norm(reach_vector)
                - 0.97 * poses.compute_limb_length(arm)
            ) > 0:
                _lean_trunk(
                    poses,
                    target.frame,
                    shoulder_position,
                    shoulder_position + excess_distance * normalize_vectors(reach_vector),
                    weights,
                )
        wrist_position = poses.compute_position(arm.end)
        poses.solve_limb_ik(
            arm,
            wrist_position
            + weights * (_compute_wrist_target(poses, target) - wrist_position[target.frame]),
            HINGE_AXES[target.side],
        )


def apply_hand_targets_to_motion(motion: Motion, hand_targets: Sequence[HandTarget]) -> Motion:
    """Return `motion` with `hand_targets` applied."""
    if not hand_targets:
        return motion
    poses = PoseSequence(
        _get_canonical_humanoid(),
        {int(j): motion.world_rotations[:, j] for j in Joint},
        motion.pelvis,
    )
    apply_hand_targets(poses, hand_targets, motion.fps)
    world_rotations = np.stack([poses.world_rotations[joint] for joint in Joint], axis=1)
    return Motion.from_world(world_rotations, poses.hips, motion.fps)


@cache
def _get_canonical_humanoid() -> Humanoid:
    return Humanoid.from_rest(CANONICAL_SKELETON)


def _compute_wrist_target(poses: PoseSequence, target: HandTarget) -> Array:
    hand_directions = poses.transform_tpose_axis(
        poses.humanoid.bones.arms[target.side].end, X * (1 - 2 * target.side)
    )
    return np.array(target.point) - PALM_OFFSET * hand_directions[target.frame]


def _lean_trunk(
    poses: PoseSequence,
    frame: int,
    shoulder_position: Array,
    shoulder_target: Array,
    weights: Array,
) -> None:
    bones, skeleton = poses.humanoid.bones, poses.humanoid.skeleton
    leg_ancestors = {joint for leg in bones.legs for joint in skeleton.get_ancestors(leg.upper)}
    if waist_joints := [joint for joint in bones.spine if joint not in leg_ancestors][:1]:
        pivot = poses.compute_position(waist_joints[0])[frame]
        rotation = from_rotation_vectors(
            weights
            * to_rotation_vectors(
                compute_swing_rotation(shoulder_position - pivot, shoulder_target - pivot)
            )
        )
        for joint in {
            *waist_joints,
            *skeleton.get_descendants(waist_joints[0]),
        } & poses.world_rotations.keys():
            poses.world_rotations[joint] = rotation @ poses.world_rotations[joint]
