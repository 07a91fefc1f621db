"""Transfer of T-pose-relative world rotations between two humanoid skeletons."""

from collections.abc import Sequence

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, LEGS, TRUNK_JOINTS, Joint
from motiondoor.motion.rotations import slerp
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.bone_mapping.schema import BoneMap, Limb


def _build_arm_limb(collar: int, shoulder: int, elbow: int, wrist: int) -> Limb:
    return Limb(shoulder, elbow, wrist, collar)


CANONICAL_BONE_MAP = BoneMap(
    hips=Joint.PELVIS,
    spine=tuple(TRUNK_JOINTS[1:4]),
    neck=(Joint.NECK,),
    head=Joint.HEAD,
    arms=(_build_arm_limb(*ARM_JOINTS[0]), _build_arm_limb(*ARM_JOINTS[1])),
    legs=(Limb(*LEGS[0]), Limb(*LEGS[1])),
)


def transfer_rotations(
    rotations: Array,
    source: Skeleton,
    source_bones: BoneMap,
    target: Skeleton,
    target_bones: BoneMap,
) -> dict[int, Array]:
    """Return target joint -> (frames, 3, 3), from the (frames, source joints, 3, 3) `rotations`."""
    joint_pairs = [(source_bones.hips, target_bones.hips), (source_bones.head, target_bones.head)]
    for source_limb, target_limb in zip(
        (*source_bones.arms, *source_bones.legs),
        (*target_bones.arms, *target_bones.legs),
        strict=True,
    ):
        joint_pairs += [
            (source_limb.upper, target_limb.upper),
            (source_limb.lower, target_limb.lower),
            (source_limb.end, target_limb.end),
        ]
        if source_limb.collar_or_toes is not None and target_limb.collar_or_toes is not None:
            joint_pairs.append((source_limb.collar_or_toes, target_limb.collar_or_toes))
    target_rotations = {
        target_joint: rotations[:, source_joint] for source_joint, target_joint in joint_pairs
    }

    def list_trunk_chains(bone_map: BoneMap) -> tuple[list[int], list[int]]:
        return [bone_map.hips, *bone_map.spine], [bone_map.chest, *bone_map.neck, bone_map.head]

    for source_chain, target_chain in zip(
        list_trunk_chains(source_bones), list_trunk_chains(target_bones), strict=True
    ):
        source_fractions = _compute_chain_fractions(source, source_chain)
        for joint, fraction in zip(
            target_chain[1:], _compute_chain_fractions(target, target_chain)[1:], strict=True
        ):
            fractional_index = float(
                np.interp(fraction, source_fractions, np.arange(len(source_fractions)))
            )
            lower_joint, upper_joint = (
                source_chain[int(fractional_index)],
                source_chain[int(np.ceil(fractional_index))],
            )
            target_rotations[joint] = slerp(
                rotations[:, lower_joint], rotations[:, upper_joint], fractional_index % 1
            )
    return target_rotations


def _compute_chain_fractions(skeleton: Skeleton, chain: Sequence[int]) -> Array:
    """Return each joint's normalized arc length along `chain`, from 0 to 1."""
    distances = np.cumsum([0, *compute_norm(np.diff(skeleton.rest[list(chain)], axis=0))])
    return distances / max(distances[-1], 1e-9)
