"""Matching a solved pose sequence to a rig's key poses and existing animation."""

from collections.abc import Mapping, Sequence

import numpy as np

from motiondoor.arrays import X, Z, compute_norm
from motiondoor.motion.heading import compute_heading
from motiondoor.motion.rotations import build_yaw_rotation, invert_rotations
from motiondoor.motion.warping import FALLOFF_SECONDS, warp_points, warp_rotations
from motiondoor.retarget.constraint_evaluator import RigidTransform
from motiondoor.retarget.control_rig import ControlRig
from motiondoor.retarget.control_transforms import to_canonical_space
from motiondoor.retarget.pose_sequence import PoseSequence
from motiondoor.retarget.sampled_animation import SampledAnimation

_POSITION_TOLERANCE, _FACING_TOLERANCE = 0.15, np.radians(15)


def match_key_poses(
    poses: PoseSequence, rig: ControlRig, key_poses: Mapping[int, SampledAnimation], fps: float
) -> None:
    """Warp `poses` in place through `key_poses`, which are indexed by frame.

    A key pose whose position or facing differs by more than the tolerance is first aligned to
    `poses`.
    """
    if not key_poses:
        return
    key_frames, hips_joint, joints = (
        sorted(key_poses),
        rig.humanoid.bones.hips,
        list(poses.world_rotations),
    )
    rotations, hip_positions = [], []
    for frame in key_frames:
        sampled_rotations, sampled_positions = (
            component[0] for component in _get_canonical_transform(rig, key_poses[frame])
        )
        ground_offset = (poses.hips[frame] - sampled_positions[hips_joint]) * (X + Z)
        yaw_offset = compute_heading(
            (poses.world_rotations[hips_joint][frame] @ sampled_rotations[hips_joint].T)[None], fps
        )[0]
        is_displaced = (
            compute_norm(ground_offset) > _POSITION_TOLERANCE or abs(yaw_offset) > _FACING_TOLERANCE
        )
        rotations.append(build_yaw_rotation(yaw_offset * is_displaced) @ sampled_rotations[joints])
        hip_positions.append(sampled_positions[hips_joint] + ground_offset * is_displaced)
    solved_rotations, falloff_frames = (
        np.stack(list(poses.world_rotations.values()), axis=1),
        FALLOFF_SECONDS * fps,
    )
    warped_rotations = warp_rotations(
        solved_rotations, key_frames, np.stack(rotations), falloff_frames
    )
    poses.world_rotations = dict(zip(joints, warped_rotations.swapaxes(0, 1), strict=True))
    poses.hips = warp_points(poses.hips, key_frames, np.stack(hip_positions), falloff_frames)


def get_part_joints(poses: PoseSequence, parts: Sequence[str]) -> set[int]:
    """Return the animated joints that belong to the body `parts`."""
    bones, get_descendants = poses.humanoid.bones, poses.humanoid.skeleton.get_descendants
    arm_roots = [
        arm.upper if arm.collar_or_toes is None else arm.collar_or_toes for arm in bones.arms
    ]
    joints_by_part = {
        "head": [*bones.neck, bones.head],
        "spine": [*bones.spine],
        "left_arm": [arm_roots[0], *get_descendants(arm_roots[0])],
        "right_arm": [arm_roots[1], *get_descendants(arm_roots[1])],
        "legs": [
            bones.hips,
            *(j for leg in bones.legs for j in (leg.upper, *get_descendants(leg.upper))),
        ],
    }
    return {
        joint for part in parts for joint in joints_by_part[part]
    } & poses.world_rotations.keys()


def preserve_unselected_parts(
    poses: PoseSequence,
    rig: ControlRig,
    original_animation: SampledAnimation,
    selected_joints: set[int],
) -> None:
    """Restore, in place, the local rotations of `original_animation` outside `selected_joints`."""
    skeleton, hips_joint = rig.humanoid.skeleton, rig.humanoid.bones.hips
    sampled_rotations, sampled_positions = _get_canonical_transform(rig, original_animation)
    solved_rotations = dict(poses.world_rotations)
    if hips_joint not in selected_joints:
        poses.world_rotations[hips_joint], poses.hips = (
            sampled_rotations[:, hips_joint],
            sampled_positions[:, hips_joint],
        )
    for joint in skeleton.get_descendants(hips_joint):
        if joint in solved_rotations:
            ancestor = poses.find_animated_ancestor(skeleton.parents[joint])
            rotation_pair = (
                (solved_rotations[ancestor], solved_rotations[joint])
                if joint in selected_joints
                else (sampled_rotations[:, ancestor], sampled_rotations[:, joint])
            )
            poses.world_rotations[joint] = (
                poses.world_rotations[ancestor]
                @ invert_rotations(rotation_pair[0])
                @ rotation_pair[1]
            )


def _get_canonical_transform(rig: ControlRig, animation: SampledAnimation) -> RigidTransform:
    take = animation.to_take(rig)
    return to_canonical_space(rig, RigidTransform(take.world_rotations, take.positions))
