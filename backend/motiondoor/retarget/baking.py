"""Baking a motion to the per-frame channel values of an armature's controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.motion.motion import Motion, concatenate_motions
from motiondoor.motion.root_motion import (
    RootTransform,
    compute_cycle_transform,
    compute_root_track,
    get_initial_root_transform,
)
from motiondoor.motion.rotations import build_yaw_rotation, invert_rotations, rotate_vectors
from motiondoor.retarget.body_shape import BodyShape, estimate_shape
from motiondoor.retarget.constraint_evaluator import ConstraintEvaluator, RigidTransform
from motiondoor.retarget.control_rig import ControlRig
from motiondoor.retarget.control_transforms import (
    compute_bone_transforms,
    to_canonical_space,
    to_rig_space,
)
from motiondoor.retarget.hand_targets import HandTarget
from motiondoor.retarget.pose_matching import (
    get_part_joints,
    match_key_poses,
    preserve_unselected_parts,
)
from motiondoor.retarget.pose_sequence import PoseSequence
from motiondoor.retarget.rigify_ik import compute_squash_compensation
from motiondoor.retarget.sampled_animation import SampledAnimation
from motiondoor.retarget.solver import retarget_to_rig

RootMotion = Literal["ROOT", "HIPS", "OBJECT", "IN_PLACE"]
# Metres. If the hips start further than this from the start transform, the root starts under them.
_MAX_POSE_DISTANCE = 0.25


@dataclass(frozen=True)
class BakeOptions:
    """The settings of `bake_motion` and `rebake_motion`."""

    root_motion: RootMotion = "ROOT"  # ROOT acts as HIPS on a rig without a root bone
    arm_spacing: float = 0.0  # radians
    loop: bool = False  # appends a frame that closes the cycle
    touches: Sequence[HandTarget] = ()
    poses: Mapping[int, SampledAnimation] = field(default_factory=dict)  # key poses by frame
    avoid_collisions: bool = True
    shape: BodyShape | None = None  # by default it is estimated from the skeleton


@dataclass(frozen=True)
class BakedAnimation:
    """The per-frame values to key on an armature."""

    channels: dict[int, RigidTransform]  # by bone, relative to its rest pose on its parent
    rest_bones: set[int]  # unkeyed dependencies, which must stay in the rest pose
    scales: dict[int, Array]  # by bone, (frames,) scale factors
    root_track: RigidTransform | None = None  # of the object, in the armature's space
    expected: dict[int, RigidTransform] = field(default_factory=dict)  # by bone, in rig space

    def slice_frames(self, frames: slice) -> "BakedAnimation":
        """Return the channels and scales of `frames`, without `root_track` and `expected`."""
        channels = {
            bone: RigidTransform(rotation[frames], location[frames])
            for bone, (rotation, location) in self.channels.items()
        }
        return BakedAnimation(
            channels, self.rest_bones, {bone: scale[frames] for bone, scale in self.scales.items()}
        )


def _retarget_motion(motion: Motion, rig: ControlRig, options: BakeOptions) -> PoseSequence:
    shape = (options.shape or estimate_shape(rig.humanoid)) if options.avoid_collisions else None
    return retarget_to_rig(motion, rig.humanoid, options.arm_spacing, options.touches, shape)


def bake_motion(
    motion: Motion, rig: ControlRig, start: RootTransform, options: BakeOptions
) -> BakedAnimation:
    """Return the channels that reproduce `motion` on `rig`.

    `motion` is relative to `start`, which is in canonical space.
    """
    initial_root, frames = get_initial_root_transform(motion), slice(None)
    if compute_norm(np.array(initial_root.position)) < _MAX_POSE_DISTANCE:
        initial_root = RootTransform(facing=initial_root.facing)
    if options.loop:  # solve three cycles and keep the second, so that its ends are continuous
        cycle_transform, frames = (
            compute_cycle_transform(motion),
            slice(len(motion), 2 * len(motion) + 1),
        )
        motion = concatenate_motions(
            [cycle_transform.to_local(motion), motion, cycle_transform.to_world(motion)]
        )
    motion = start.to_world(motion)
    poses = _retarget_motion(motion, rig, options)
    match_key_poses(poses, rig, options.poses, motion.fps)
    poses = poses.slice_frames(frames)
    root_offsets, yaw_offsets = (
        component[frames] - component[frames][:1]
        for component in compute_root_track(motion, options.loop)
    )
    start_transform = RigidTransform(
        build_yaw_rotation(np.array([start.facing])), np.array([start.position])
    )
    initial_position = start_transform.apply_offset(np.array(initial_root.position)).position
    root_rotations = build_yaw_rotation(start.facing + initial_root.facing + yaw_offsets)
    root_transform, object_track = (
        RigidTransform(root_rotations, initial_position + root_offsets),
        None,
    )
    if options.root_motion == "OBJECT":
        object_rotations = root_transform.rotation @ invert_rotations(start_transform.rotation)
        object_translations = root_transform.position - rotate_vectors(
            object_rotations, start_transform.position
        )
        poses.apply_root_transform(
            invert_rotations(object_rotations),
            -rotate_vectors(invert_rotations(object_rotations), object_translations),
        )
        object_track = to_rig_space(
            rig,
            RigidTransform(object_rotations, object_translations).apply_offset(
                rig.humanoid.to_canonical_points(np.zeros(3))
            ),
        )
    elif options.root_motion == "IN_PLACE":
        poses.hips = poses.hips - root_offsets
    target_transforms, joint_by_bone = compute_bone_transforms(
        rig, poses, root_transform if options.root_motion == "ROOT" else start_transform
    )
    evaluator = ConstraintEvaluator(rig.armature, target_transforms)
    channels = {
        bone: evaluator.compute_basis(bone)
        for bone in sorted(target_transforms)
        if rig.is_keyed(bone)
    }
    return BakedAnimation(
        channels,
        rig.find_dependencies(target_transforms) - channels.keys(),
        compute_squash_compensation(rig, joint_by_bone, target_transforms),
        object_track,
        target_transforms,
    )


def rebake_motion(
    motion: Motion,
    rig: ControlRig,
    original_animation: SampledAnimation,
    parts: Sequence[str],
    options: BakeOptions,
) -> BakedAnimation:
    """Return only the channels that change when `parts` of `motion` replace those of
    `original_animation`.

    Both have the same frame count, and `motion` is in the space of `original.to_motion(rig)`.
    """
    poses = _retarget_motion(motion, rig, options)
    selected_joints = get_part_joints(poses, parts)
    match_key_poses(poses, rig, options.poses, motion.fps)
    preserve_unselected_parts(poses, rig, original_animation, selected_joints)
    space_transform = to_canonical_space(
        rig, original_animation.space.apply_offset(rig.humanoid.origin)
    )
    poses.apply_root_transform(
        invert_rotations(space_transform.rotation),
        -rotate_vectors(invert_rotations(space_transform.rotation), space_transform.position),
    )
    target_transforms, joint_by_bone = compute_bone_transforms(rig, poses, None)
    original_transforms = {
        bone: RigidTransform(
            original_animation.rotations[:, bone], original_animation.positions[:, bone]
        )
        for bone in range(len(rig.armature.bones))
    }
    affected_joints = {
        descendant
        for joint in selected_joints
        for descendant in (joint, *rig.humanoid.skeleton.get_descendants(joint))
    }
    affected_bones = rig.armature.find_dependents(
        {bone for bone, joint in joint_by_bone.items() if joint in affected_joints}
    )
    known_transforms = {
        bone: target_transforms[bone] for bone in affected_bones & target_transforms.keys()
    }
    known_transforms |= {
        bone: transform
        for bone, transform in original_transforms.items()
        if bone not in affected_bones
    }
    evaluator, original_evaluator = (
        ConstraintEvaluator(rig.armature, known_transforms),
        ConstraintEvaluator(rig.armature, original_transforms),
    )
    channels = {
        bone: basis
        for bone in sorted(affected_bones & target_transforms.keys())
        if rig.is_keyed(bone)
        for basis in [evaluator.compute_basis(bone)]
        if joint_by_bone[bone] in selected_joints
        or not basis.is_near(original_evaluator.compute_basis(bone), rig.humanoid.units_per_meter)
    }
    return BakedAnimation(
        channels,
        (rig.find_dependencies(target_transforms) & affected_bones) - target_transforms.keys(),
        compute_squash_compensation(rig, joint_by_bone, target_transforms),
    )
