"""Retargeting from a humanoid to the canonical skeleton, and the reverse."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, Joint
from motiondoor.motion.fingers import RELAXED_CURL
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import invert_rotations, rotate_vectors
from motiondoor.motion.skeleton import Take
from motiondoor.retarget.body_shape import BodyShape
from motiondoor.retarget.collisions import resolve_collisions
from motiondoor.retarget.finger_chains import compute_curl_rotations
from motiondoor.retarget.fingers import compute_bone_rotations, read_finger_angles
from motiondoor.retarget.foot_contacts import preserve_foot_contacts
from motiondoor.retarget.hand_contacts import apply_arm_spacing, preserve_hand_contacts
from motiondoor.retarget.hand_targets import HandTarget, apply_hand_targets
from motiondoor.retarget.humanoid import Humanoid, compute_hip_center
from motiondoor.retarget.pose_sequence import PoseSequence
from motiondoor.retarget.rotation_transfer import CANONICAL_BONE_MAP, transfer_rotations
from motiondoor.retarget.twist import distribute_twist
from motiondoor.retarget.virtual_wrists import is_virtual_wrist


def retarget_to_body(take: Take, humanoid: Humanoid, origin: Array) -> Motion:
    """Return `take` on the canonical skeleton. The (3,) rig-space `origin` becomes the origin."""
    tpose_relative_rotations = (
        humanoid.rig_to_body @ take.world_rotations @ invert_rotations(humanoid.rest_to_tpose)
    )
    rotations = transfer_rotations(
        tpose_relative_rotations,
        humanoid.skeleton,
        humanoid.bones,
        CANONICAL_SKELETON,
        CANONICAL_BONE_MAP,
    )
    for joint, parent in enumerate(CANONICAL_SKELETON.parents):
        rotations.setdefault(joint, rotations[max(parent, 0)])
    world_rotations = np.stack([rotations[joint] for joint in Joint], axis=1)
    hips_positions = (
        rotate_vectors(
            humanoid.rig_to_body, compute_hip_center(take.positions, humanoid.bones) - origin
        )
        / humanoid.units_per_meter
    )
    pelvis_to_hip_center = (
        compute_hip_center(CANONICAL_SKELETON.rest, CANONICAL_BONE_MAP)
        - CANONICAL_SKELETON.rest[Joint.PELVIS]
    )
    pelvis_positions = hips_positions - rotate_vectors(
        world_rotations[:, Joint.PELVIS], pelvis_to_hip_center
    )
    motion = Motion.from_world(world_rotations, pelvis_positions, take.fps)
    return replace(motion, finger_angles=read_finger_angles(take, humanoid))


def retarget_to_rig(
    motion: Motion,
    humanoid: Humanoid,
    arm_spacing: float = 0.0,
    hand_targets: Sequence[HandTarget] = (),
    shape: BodyShape | None = None,
) -> PoseSequence:
    """Return `motion` on `humanoid`, with root motion scaled to its legs and contacts preserved.

    `arm_spacing` is in radians. With a `shape`, the arms stay outside it and above the floor.
    """
    bones = humanoid.bones
    tpose_relative_rotations = transfer_rotations(
        motion.world_rotations, CANONICAL_SKELETON, CANONICAL_BONE_MAP, humanoid.skeleton, bones
    )
    rotations = {
        joint_index: rotation @ (humanoid.rest_to_tpose[joint_index] @ humanoid.rig_to_body.T)
        for joint_index, rotation in tpose_relative_rotations.items()
    }
    for leg, source_leg in zip(bones.legs, CANONICAL_BONE_MAP.legs, strict=True):
        foot_to_tpose = humanoid.rest_to_tpose[leg.end] @ humanoid.rig_to_body.T
        rotations |= dict.fromkeys(
            humanoid.get_toe_joints(leg),
            motion.world_rotations[:, source_leg.collar_or_toes] @ foot_to_tpose,
        )
    poses = PoseSequence(humanoid, rotations, np.zeros((len(motion), 3)))
    hip_center = np.mean([poses.compute_position(leg.upper) for leg in bones.legs], axis=0)
    poses.hips = compute_hip_center(motion.positions, CANONICAL_BONE_MAP) - hip_center
    preserve_foot_contacts(poses, motion)
    if arm_spacing:
        apply_arm_spacing(poses, arm_spacing)
    preserve_hand_contacts(poses, motion)
    finger_curls = np.full((1, 2, 2), RELAXED_CURL) if motion.fingers is None else motion.fingers
    for side, (arm, hand) in enumerate(zip(bones.arms, humanoid.hands, strict=True)):
        if motion.finger_angles is None:
            wrist_to_tpose = humanoid.rest_to_tpose[arm.end]
            finger_rotations = compute_curl_rotations(
                humanoid.skeleton,
                humanoid.names,
                hand,
                wrist_to_tpose,
                1 - 2 * side,
                finger_curls[:, side],
            )
        else:
            finger_rotations = compute_bone_rotations(humanoid, side, motion.finger_angles[:, side])
        for joint, local_rotation in finger_rotations.items():
            poses.world_rotations[joint] = poses.world_rotations[arm.end] @ (
                humanoid.rig_to_body @ local_rotation @ humanoid.rig_to_body.T
            )
    if shape:
        resolve_collisions(poses, shape, motion.fps)
    apply_hand_targets(poses, hand_targets, motion.fps)
    distribute_twist(poses)
    _lock_virtual_wrists(poses)
    return poses


def _lock_virtual_wrists(poses: PoseSequence) -> None:
    """Rotate each virtual wrist with its forearm, in place: no bone can bend the skin there."""
    skeleton, rotations = poses.humanoid.skeleton, poses.world_rotations
    for arm in poses.humanoid.bones.arms:
        if is_virtual_wrist(skeleton, arm.end):
            correction = rotations[arm.lower] @ invert_rotations(rotations[arm.end])
            for joint in rotations.keys() & {arm.end, *skeleton.get_descendants(arm.end)}:
                rotations[joint] = correction @ rotations[joint]
