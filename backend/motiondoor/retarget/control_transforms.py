"""The rig-space transforms that a rig's controls need for a pose sequence."""

import numpy as np

from motiondoor.arrays import compute_dot_product, normalize_vectors
from motiondoor.retarget.constraint_evaluator import RigidTransform
from motiondoor.retarget.control_rig import ROOT, ControlRig, Pole
from motiondoor.retarget.pose_sequence import PoseSequence
from motiondoor.retarget.rigify_ik import align_hinge_axes

_POLE_DISTANCE = 0.8  # from the limb's root-to-end axis, in limb lengths


def compute_bone_transforms(
    rig: ControlRig, poses: PoseSequence, root_transform: RigidTransform | None
) -> tuple[dict[int, RigidTransform], dict[int, int]]:
    """Return bone -> transform in rig space, and bone -> the joint that it follows.

    `root_transform` is the root track in canonical space, or None to omit the root bone.
    """
    joint_by_bone = rig.map_bones_to_joints(set(poses.world_rotations))
    joint_transforms = {
        joint: to_rig_space(rig, RigidTransform(poses.world_rotations[joint], position))
        for joint, position in poses.compute_positions().items()
    }
    rest_positions = dict(enumerate(rig.humanoid.skeleton.rest))
    if root_transform and rig.root is not None:
        joint_transforms[ROOT], rest_positions[ROOT] = (
            to_rig_space(rig, root_transform),
            rig.humanoid.origin,
        )
    joint_by_bone = {
        bone: joint for bone, joint in joint_by_bone.items() if joint in joint_transforms
    }
    bones = rig.armature.bones
    bone_transforms = {
        bone: joint_transforms[joint].apply_offset(bones[bone].head - rest_positions[joint])
        for bone, joint in joint_by_bone.items()
    }
    for bone in rig.marker_bones.keys() & bone_transforms.keys():
        bone_transforms[bone] = joint_transforms[joint_by_bone[bone]]
    align_hinge_axes(rig, joint_by_bone, bone_transforms)
    for pole in rig.find_poles(joint_by_bone):
        bone_transforms[pole.bone], joint_by_bone[pole.bone] = (
            _compute_pole_transform(rig, poses, pole, bone_transforms),
            pole.limb.lower,
        )
    return bone_transforms, joint_by_bone


def to_rig_space(rig: ControlRig, transform: RigidTransform) -> RigidTransform:
    """Convert `transform` from canonical space to rig space."""
    axes = rig.humanoid.rig_to_body
    return RigidTransform(
        axes.T @ transform.rotation @ axes, rig.humanoid.to_rig_points(transform.position)
    )


def to_canonical_space(rig: ControlRig, transform: RigidTransform) -> RigidTransform:
    """Convert `transform` from rig space to canonical space."""
    axes = rig.humanoid.rig_to_body
    return RigidTransform(
        axes @ transform.rotation @ axes.T, rig.humanoid.to_canonical_points(transform.position)
    )


def _compute_pole_transform(
    rig: ControlRig, poses: PoseSequence, pole: Pole, bone_transforms: dict[int, RigidTransform]
) -> RigidTransform:
    """Blender rotates the chain until `pole_axis` of its first bone points toward the pole."""
    axes = rig.armature.bones[pole.chain_root].axes
    rotation, root_position = bone_transforms[pole.chain_root]
    pole_axis = rotation @ (axes[:, 0] * np.cos(pole.angle) + axes[:, 2] * np.sin(pole.angle))
    middle_position, end_position = (
        rig.humanoid.to_rig_points(poses.compute_position(joint))
        for joint in (pole.limb.lower, pole.limb.end)
    )
    chain_direction = normalize_vectors(end_position - root_position)
    pole_direction = normalize_vectors(
        pole_axis - chain_direction * compute_dot_product(pole_axis, chain_direction)[:, None]
    )
    distance = _POLE_DISTANCE * poses.compute_limb_length(pole.limb) * rig.humanoid.units_per_meter
    projected_middle_position = (
        root_position
        + chain_direction
        * compute_dot_product(middle_position - root_position, chain_direction)[:, None]
    )
    return RigidTransform(rotation, projected_middle_position + distance * pole_direction)
