"""Distribution of a limb's twist over its bones, to avoid candy-wrapper skinning artifacts."""

import numpy as np

from motiondoor.arrays import Array, compute_norm, normalize_vectors
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    compute_twist_angle,
    from_rotation_vectors,
    invert_rotations,
)
from motiondoor.retarget.bone_mapping.name_tokens import TWIST_KEYWORDS
from motiondoor.retarget.bone_mapping.schema import Limb
from motiondoor.retarget.pose_sequence import PoseSequence

_MAX_TWIST_RADIANS = np.radians(150)


def distribute_twist(poses: PoseSequence) -> None:
    """Distribute the twist of each limb segment of `poses`, in place."""
    bones = poses.humanoid.bones
    for limb in (*bones.arms, *bones.legs):
        _distribute_lower_twist(poses, limb, limb in bones.arms)
        _distribute_upper_twist(poses, limb)


def _get_tpose_relative_rotation(poses: PoseSequence, joint: int) -> Array:
    humanoid = poses.humanoid
    return poses.get_rotation(joint) @ (humanoid.rig_to_body @ humanoid.rest_to_tpose[joint].T)


def _find_twist_bones(
    poses: PoseSequence, start_joint: int, end_joint: int, is_upper: bool
) -> dict[int, float]:
    """Return twist joint -> fraction along the segment, for joints in and beside its chain."""
    skeleton, names = poses.humanoid.skeleton, poses.humanoid.names
    ancestors = skeleton.get_ancestors(end_joint)
    chain = ancestors[ancestors.index(start_joint) + 1 : -1]
    distal_joints = {end_joint, *skeleton.get_descendants(end_joint)}
    segment = poses.rest[end_joint] - poses.rest[start_joint]
    offsets = (poses.rest - poses.rest[start_joint]) / compute_norm(segment)
    fractions = offsets @ normalize_vectors(segment)
    radial_distances = compute_norm(offsets - np.outer(fractions, normalize_vectors(segment)))
    # Some rig families make a twist bone a sibling of the bone that it deforms.
    parent = skeleton.parents[start_joint]
    off_chain_joints = [
        descendant
        for descendant in skeleton.get_descendants(parent)
        if descendant not in distal_joints
        and descendant != start_joint
        and names.has_keyword(descendant, *TWIST_KEYWORDS)
        if (
            start_joint in skeleton.get_ancestors(descendant)
            or (radial_distances[descendant] < 0.2 and -0.02 < fractions[descendant] < 1)
        )
        and not (fractions[descendant] > 0.98 and is_upper)
    ]
    return {joint: float(fractions[joint].clip(0, 1)) for joint in (*chain, *off_chain_joints)}


def _twist_bone(
    poses: PoseSequence, start_joint: int, end_joint: int, weights: dict[int, float], angle: Array
) -> None:
    """Twist each joint by its weight times the (frames,) `angle`, keeping `end_joint` fixed."""
    axis, base_rotation = (
        normalize_vectors(poses.rest[end_joint] - poses.rest[start_joint]),
        poses.world_rotations[start_joint],
    )
    original_segment = poses.compute_position(end_joint) - poses.compute_position(start_joint)
    for joint, weight in weights.items():
        poses.world_rotations[joint] = base_rotation @ from_rotation_vectors(
            weight * angle.clip(-_MAX_TWIST_RADIANS, _MAX_TWIST_RADIANS)[:, None] * axis
        )
    twisted_segment = poses.compute_position(end_joint) - poses.compute_position(start_joint)
    if (
        compute_norm(twisted_segment - original_segment).max() > 1e-5
    ):  # a bone of the chain lies off the axis
        correction = compute_swing_rotation(twisted_segment, original_segment)
        for joint in {start_joint, *weights}:
            poses.world_rotations[joint] = correction @ poses.world_rotations[joint]


def _distribute_lower_twist(poses: PoseSequence, limb: Limb, is_arm: bool) -> None:
    """Increase twist toward the end joint. A forearm without twist bones takes half of it."""
    fraction_by_joint = _find_twist_bones(poses, limb.lower, limb.end, is_upper=False)
    weights = {joint: 0.25 + 0.6 * fraction for joint, fraction in fraction_by_joint.items()}
    if weights or is_arm:
        axis = _compute_tpose_direction(poses, limb.lower, limb.end)
        inverse_lower_rotation = invert_rotations(_get_tpose_relative_rotation(poses, limb.lower))
        angle = compute_twist_angle(
            inverse_lower_rotation @ _get_tpose_relative_rotation(poses, limb.end), axis
        )
        if not weights:
            angle = angle + compute_twist_angle(
                inverse_lower_rotation @ _get_tpose_relative_rotation(poses, limb.upper), axis
            )
        _twist_bone(poses, limb.lower, limb.end, weights or {limb.lower: 0.5}, angle)


def _distribute_upper_twist(poses: PoseSequence, limb: Limb) -> None:
    """Counter-rotate the twist bones, most strongly near the shoulder or hip."""
    fraction_by_joint = _find_twist_bones(poses, limb.upper, limb.lower, is_upper=True)
    if not fraction_by_joint:
        return
    in_chain_joints = set(fraction_by_joint) & set(
        poses.humanoid.skeleton.get_ancestors(limb.lower)
    )
    weights = {
        joint: 0.0 if joint in in_chain_joints else 0.7 * (1 - fraction)
        for joint, fraction in fraction_by_joint.items()
    }
    parent = poses.find_animated_ancestor(poses.humanoid.skeleton.parents[limb.upper])
    local_rotation = (
        invert_rotations(poses.world_rotations[parent]) @ poses.world_rotations[limb.upper]
    )
    angle = compute_twist_angle(
        local_rotation, normalize_vectors(poses.rest[limb.lower] - poses.rest[limb.upper])
    )
    _twist_bone(
        poses,
        limb.upper,
        limb.lower,
        weights | ({limb.upper: 0.5} if in_chain_joints else {}),
        -angle,
    )


def _compute_tpose_direction(poses: PoseSequence, start_joint: int, end_joint: int) -> Array:
    rest_positions = poses.humanoid.skeleton.rest
    return normalize_vectors(
        poses.humanoid.rest_to_tpose[start_joint]
        @ (rest_positions[end_joint] - rest_positions[start_joint])
    )
