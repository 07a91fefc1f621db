"""Arms posed by inverse kinematics towards targets that depend on the rest of the body.

Targets are other limbs, the floor, and directions against gravity while the torso is tilted.
"""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, X, Y, Z, compute_norm, normalize_vectors
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.motion import features as layout
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, Joint
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import build_yaw_rotation, invert_rotations, rotate_vectors
from motiondoor_training.augmentation.interpolation import (
    compute_fade_envelope,
    sample_smooth_noise,
)
from motiondoor_training.augmentation.synthetic_arms import blend_arm_rotations, solve_arm_rotations

_ARM_LENGTH, _UPPER_ARM_LENGTH, _FOREARM_LENGTH = 0.53, 0.28, 0.25
_PALM_OFFSET = 0.07  # metres from the wrist
_MAX_PALM_DISTANCE = 0.64  # metres from the shoulder, which the collar can move
_MIN_FEASIBLE_FRAMES = 14
# Targets that are rarely in reach are preferred. The others have weight 1.
_TARGET_WEIGHTS = {
    "other knee": 3,
    "other foot": 5,
    "shin": 3,
    "elbow at other knee": 8,
    "other wrist": 0.35,
}
_MIN_FREE_WRIST_HEIGHT = 0.13  # a lower hand may carry weight
_DIRECTIONS = {"up": Y, "down": normalize_vectors(0.1 * Z - Y), "forward": Z, "out": X}


@dataclass(frozen=True)
class _Target:
    """For the left arm. Vectors are (frames, 3) in world space."""

    wrist: Array
    palm_normal: Array
    is_feasible: Array  # (frames,)
    elbow_direction: Array | None = None
    both_arms_probability: float = 0.5


def pose_reaching_arms(features: Array, rng: np.random.Generator) -> bool:
    """Pose one or both arms of (frames, 140) `features` in place, if any target is feasible.

    Return whether `features` changed.
    """
    bilateral_poses = PoseBatch.from_pose(*layout.to_pose(features[None])).append_mirrored()
    side = int(rng.integers(2))
    poses = _select_clip(bilateral_poses, side)
    targets = _list_targets(poses)
    feasible_names = [
        name for name, target in targets.items() if target.is_feasible.sum() >= _MIN_FEASIBLE_FRAMES
    ]
    if not feasible_names:
        return False
    target_weights = np.array([_TARGET_WEIGHTS.get(name, 1.0) for name in feasible_names])
    if rng.random() > target_weights.sum():
        return False
    name = feasible_names[rng.choice(len(feasible_names), p=target_weights / target_weights.sum())]
    frame_count = len(features)
    blend_weight = compute_fade_envelope(np.arange(frame_count) / layout.FPS, rng, is_brief=False)
    blend_weight = blend_weight if rng.random() < 0.6 else np.ones(frame_count)
    is_supporting = np.quantile(poses.get_height(Joint.LEFT_WRIST), 0.3) < _MIN_FREE_WRIST_HEIGHT
    is_supporting &= not poses.is_lying.any()
    if is_supporting and poses.get_height(Joint.RIGHT_WRIST).max() > _MIN_FREE_WRIST_HEIGHT:
        return False
    arm_targets = [(side, poses, targets[name])]
    if not is_supporting and rng.random() < targets[name].both_arms_probability:
        mirrored_poses = _select_clip(bilateral_poses, 1 - side)
        arm_targets.append((1 - side, mirrored_poses, _list_targets(mirrored_poses)[name]))
    offset = rng.normal(0, 0.012, 3) + 0.004 * sample_smooth_noise(rng, frame_count)
    for arm_side, arm_poses, target in arm_targets:
        columns = (layout.LEFT_ARM, layout.RIGHT_ARM)[arm_side]
        feasibility = np.clip(1.6 * smooth_signal(target.is_feasible.astype(float), 5), 0, 1)
        rotations = _solve_arm(arm_poses, target, offset)
        features[:, columns] = blend_arm_rotations(
            features[:, columns], rotations, blend_weight * feasibility
        )
    return True


def _select_clip(bilateral_poses: PoseBatch, index: int) -> PoseBatch:
    rows = slice(index, index + 1)
    return PoseBatch(
        bilateral_poses.world_rotations[rows],
        bilateral_poses.positions[rows],
        bilateral_poses.facing[rows],
    )


def _solve_arm(poses: PoseBatch, target: _Target, offset: Array) -> Array:
    """(frames, 4, 3, 3) rotations of the left arm in chest space."""
    world_to_chest_rotation = invert_rotations(poses.world_rotations[0, :, Joint.SPINE3])
    wrist_position = rotate_vectors(
        world_to_chest_rotation, target.wrist + offset - poses.get_position(Joint.SPINE3)[0]
    )
    elbow_direction = (
        np.array([1, -0.5, -0.7])
        if target.elbow_direction is None
        else rotate_vectors(world_to_chest_rotation, target.elbow_direction)
    )
    palm_normal = rotate_vectors(world_to_chest_rotation, target.palm_normal)
    return solve_arm_rotations(
        wrist_position + CANONICAL_SKELETON.rest[Joint.SPINE3], elbow_direction, palm_normal
    )


def _list_targets(poses: PoseBatch) -> dict[str, _Target]:
    positions, world_rotations = poses.positions[0], poses.world_rotations[0]
    shoulder_position = positions[:, Joint.LEFT_SHOULDER]
    chest_rotation = world_rotations[:, Joint.SPINE3]

    def build_contact_target(
        point: Array, normal: Array, both_arms_probability: float = 0.5
    ) -> _Target:
        """Return the target for the palm at `point`, on a surface with `normal`."""
        wrist_position = point - _PALM_OFFSET * normalize_vectors(point - shoulder_position)
        is_reachable = compute_norm(point - shoulder_position) < _MAX_PALM_DISTANCE
        return _Target(wrist_position, -normal, is_reachable, None, both_arms_probability)

    targets = {}
    for prefix, knee_joint, ankle_joint, probability in (
        ("", Joint.LEFT_KNEE, Joint.LEFT_ANKLE, 0.6),
        ("other ", Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE, 0.05),
    ):
        thigh_forward_axis = world_rotations[:, CANONICAL_SKELETON.parents[knee_joint], :, 2]
        targets[f"{prefix}knee"] = build_contact_target(
            positions[:, knee_joint] + 0.07 * thigh_forward_axis, thigh_forward_axis, probability
        )
        instep_normal = world_rotations[:, ankle_joint, :, 1]
        targets[f"{prefix}foot"] = build_contact_target(
            positions[:, ankle_joint] + 0.07 * instep_normal, instep_normal, probability
        )
        knee_offset = positions[:, knee_joint] + 0.07 * thigh_forward_axis - shoulder_position
        elbow_position = shoulder_position + _UPPER_ARM_LENGTH * normalize_vectors(knee_offset)
        forearm_direction = normalize_vectors(
            np.cross(
                normalize_vectors(knee_offset),
                np.cross(chest_rotation[..., 1] - chest_rotation[..., 0] / 2, knee_offset),
            )
        )
        targets[f"elbow at {prefix}knee"] = _Target(
            elbow_position + _FOREARM_LENGTH * forearm_direction,
            -chest_rotation[..., 0],
            compute_norm(knee_offset) < _UPPER_ARM_LENGTH + 0.1,
            knee_offset - 0.3 * forearm_direction,
            probability,
        )
    shin_forward_axis = world_rotations[:, Joint.LEFT_KNEE, :, 2]
    shin_midpoint = positions[:, [Joint.LEFT_KNEE, Joint.LEFT_ANKLE]].mean(axis=1)
    targets["shin"] = build_contact_target(
        shin_midpoint + 0.06 * shin_forward_axis, shin_forward_axis
    )
    opposite_wrist_position = positions[:, Joint.RIGHT_WRIST]
    is_in_front = poses.to_joint_space(Joint.SPINE3, opposite_wrist_position[None])[0, :, 2] > 0.17
    up_axis = np.broadcast_to(Y, shoulder_position.shape)
    wrist_contact_target = build_contact_target(opposite_wrist_position + 0.03 * Y, up_axis)
    targets["other wrist"] = _Target(
        wrist_contact_target.wrist,
        -up_axis,
        wrist_contact_target.is_feasible & is_in_front,
        None,
        0,
    )

    is_tilted = (poses.torso_direction[0, :, 1] < 0.7) & (chest_rotation[:, 1, 2] < 0.3)
    heading_rotation = build_yaw_rotation(np.radians(poses.facing[0]))
    directions = {
        name: rotate_vectors(heading_rotation, axis) for name, axis in _DIRECTIONS.items()
    }
    directions["past the head"] = normalize_vectors(
        chest_rotation[..., 1] + 0.12 * chest_rotation[..., 0] + 0.1 * chest_rotation[..., 2]
    )
    for name, direction in directions.items():
        wrist_position = shoulder_position + _ARM_LENGTH * direction
        is_applicable = is_tilted | (poses.is_lying[0] & (name == "past the head"))
        is_within_shoulder_limit = (direction * chest_rotation[..., 2]).sum(
            axis=1
        ) > -0.6  # the shoulder's limit
        targets[name] = _Target(
            wrist_position,
            -chest_rotation[..., 0],
            is_applicable & is_within_shoulder_limit & (wrist_position[:, 1] > 0.04),
        )
    return targets
