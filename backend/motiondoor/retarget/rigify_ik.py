"""Corrections that make Blender's IK solution match the FK pose on a Rigify rig."""

from collections.abc import Iterator

import numpy as np

from motiondoor.arrays import (
    Array,
    compute_dot_product,
    compute_norm,
    normalize_vectors,
    smoothstep,
)
from motiondoor.motion.rotations import from_rotation_vectors
from motiondoor.retarget import rigify
from motiondoor.retarget.constraint_evaluator import RigidTransform
from motiondoor.retarget.control_rig import ControlRig

_SQUASH_FACTOR = 0.0135  # measured on the human metarig, with and without poles


def align_hinge_axes(
    rig: ControlRig, joint_by_bone: dict[int, int], bone_transforms: dict[int, RigidTransform]
) -> None:
    """Twist each IK base control, in place, until its hinge axis is normal to the limb's plane."""
    for base_control, rest_directions, (upper_direction, lower_direction) in _find_ik_chains(
        rig, joint_by_bone, bone_transforms
    ):
        hinge_axis, normal = (
            bone_transforms[base_control].rotation @ normalize_vectors(np.cross(*rest_directions)),
            np.cross(upper_direction, lower_direction),
        )
        angle = np.arctan2(
            compute_dot_product(np.cross(hinge_axis, normal), upper_direction),
            np.abs(compute_dot_product(hinge_axis, normal)),
        )
        correction = from_rotation_vectors(
            upper_direction * (angle * smoothstep(compute_norm(normal), 0.03, 0.3))[:, None]
        )
        bone_transforms[base_control] = RigidTransform(
            correction @ bone_transforms[base_control].rotation,
            bone_transforms[base_control].position,
        )


def compute_squash_compensation(
    rig: ControlRig, joint_by_bone: dict[int, int], bone_transforms: dict[int, RigidTransform]
) -> dict[int, Array]:
    """Return base control -> (frames,) scales that cancel a stretchy chain's shortening."""
    scales = {}
    for base_control, rest_directions, posed_directions in _find_ik_chains(
        rig, joint_by_bone, bone_transforms
    ):
        rest_bend_angle, posed_bend_angle = (
            np.maximum(compute_norm(directions[0] - directions[1]), 0.1)
            for directions in (rest_directions, posed_directions)
        )
        scales[base_control] = 1 + _SQUASH_FACTOR * np.log(
            np.maximum(posed_bend_angle / rest_bend_angle, 1)
        )
    return scales


def _find_ik_chains(
    rig: ControlRig, joint_by_bone: dict[int, int], bone_transforms: dict[int, RigidTransform]
) -> Iterator[tuple[int, Array, Array]]:
    """Yield each IK chain's base control, and its (2, 3) rest and (2, frames, 3) directions."""
    limb_by_upper_joint = (
        {limb.upper: limb for limb in rig.limbs} if rigify.is_rigify(rig.armature) else {}
    )
    for base_control, joint in joint_by_bone.items():
        if (limb := limb_by_upper_joint.get(joint)) and "_ik" in rig.armature.bones[
            base_control
        ].name:
            bones = [
                rig.body_bones[limb_joint] for limb_joint in (limb.upper, limb.lower, limb.end)
            ]
            rest_directions = normalize_vectors(
                np.diff([rig.armature.bones[bone].head for bone in bones], axis=0)
            )
            yield (
                base_control,
                rest_directions,
                normalize_vectors(
                    np.diff([bone_transforms[bone].position for bone in bones], axis=0)
                ),
            )
