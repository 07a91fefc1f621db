"""A skeleton with a bone map, and its calibration: axes, scale and T-pose."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motiondoor.arrays import Array, X, Y, Z, compute_dot_product, compute_norm, normalize_vectors
from motiondoor.errors import RigError
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, LEG_LENGTH, Joint
from motiondoor.motion.rotations import (
    build_orthonormal_basis,
    compute_swing_rotation,
    invert_rotations,
    rotate_vectors,
)
from motiondoor.motion.skeleton import Skeleton, Take
from motiondoor.retarget.bone_mapping.detection import find_roles, resolve_named_roles
from motiondoor.retarget.bone_mapping.name_tokens import BoneNames
from motiondoor.retarget.bone_mapping.schema import BoneMap, Limb, assemble_bone_map
from motiondoor.retarget.finger_chains import Hand, find_hand

MIN_HINGE_BEND = np.sin(np.radians(25))
_MIN_UPRIGHT_TRUNK_COSINE = np.cos(np.radians(15))
_MIN_UPRIGHT_SECONDS = 0.5
_MIN_END_SITE_COSINE = np.cos(np.radians(75))  # between the head's end site and the chest's up axis


@dataclass(frozen=True, eq=False)
class Humanoid:
    """A skeleton calibrated against the canonical skeleton."""

    skeleton: Skeleton
    bones: BoneMap
    rig_to_body: Array  # (3, 3) from the skeleton's world axes to the canonical axes
    rest_to_tpose: Array  # (joints, 3, 3) from each bone's rest pose to the canonical T-pose

    @classmethod
    def from_rest(
        cls, skeleton: Skeleton, bone_map_override: dict[str, str] | None = None
    ) -> "Humanoid":
        """Calibrate from an upright rest pose, whose limbs may have any pose.

        `bone_map_override` maps roles to bone names. By default the roles are detected.
        """
        skeleton, bones = _resolve_bone_map(skeleton, bone_map_override)
        if not _is_upright(skeleton.rest, bones):
            raise RigError("This rig is not a humanoid: its rest pose does not stand on two legs.")
        return cls._from_upright_pose(skeleton, bones)

    @classmethod
    def from_take(cls, take: Take, bone_map_override: dict[str, str] | None = None) -> "Humanoid":
        """Calibrate from the rest pose if it is upright, and otherwise from the take's frames."""
        skeleton, bones = _resolve_bone_map(take.skeleton, bone_map_override)
        if _is_upright(skeleton.rest, bones):
            return cls._from_upright_pose(skeleton, bones)
        if _is_quadruped(skeleton.rest, bones) and not _is_upright(take.positions[0], bones):
            raise RigError(
                "This rig is a quadruped, not a humanoid: its rest pose stands on four legs."
            )
        return cls(skeleton, bones, np.eye(3), _estimate_tpose_from_motion(take, bones))

    @classmethod
    def _from_upright_pose(cls, skeleton: Skeleton, bones: BoneMap) -> "Humanoid":
        axes = _estimate_axes(skeleton, bones)
        humanoid = cls(skeleton, bones, axes, _estimate_tpose_from_rest(skeleton, bones, axes))
        for arm, hand, tpose_direction in zip(bones.arms, humanoid.hands, (X, -X), strict=True):
            rotation = humanoid.rest_to_tpose[arm.end]
            humanoid.rest_to_tpose[arm.end] = (
                _compute_palm_down_rotation(skeleton, arm.end, hand, rotation, tpose_direction)
                @ rotation
            )
        return humanoid

    @cached_property
    def names(self) -> BoneNames:
        return BoneNames(self.skeleton.names)

    @cached_property
    def hands(self) -> list[Hand]:
        return [
            find_hand(
                self.skeleton,
                self.names,
                arm.end,
                self.skeleton.compute_rest_distance(arm.lower, arm.end),
            )
            for arm in self.bones.arms
        ]

    def get_toe_joints(self, leg: Limb) -> list[int]:
        """Return the joint mapped to the toes of `leg`, or else the root joint of each toe."""
        if leg.collar_or_toes is not None:
            return [leg.collar_or_toes]
        toe_joints = [
            joint
            for joint in self.skeleton.get_descendants(leg.end)
            if self.names.has_keyword(joint, "toe")
        ]
        return [joint for joint in toe_joints if self.skeleton.parents[joint] not in toe_joints]

    @cached_property
    def origin(self) -> Array:
        """The (3,) rig-space floor point below the hips, for the canonical ankle height."""
        rest_positions, up_axis = self.skeleton.rest, self.rig_to_body[1]
        hip_center, ankle_positions = (
            compute_hip_center(rest_positions, self.bones),
            rest_positions[[leg.end for leg in self.bones.legs]],
        )
        ankle_height = CANONICAL_SKELETON.rest[Joint.LEFT_ANKLE, 1] * self.units_per_meter
        return hip_center + up_axis * (
            up_axis @ (ankle_positions.mean(axis=0) - hip_center) - ankle_height
        )

    def to_canonical_points(self, points: Array) -> Array:
        """Convert (..., 3) `points` from rig space to canonical space."""
        return (points - self.origin) @ self.rig_to_body.T / self.units_per_meter

    def to_rig_points(self, points: Array) -> Array:
        """Convert (..., 3) `points` from canonical space to rig space."""
        return self.origin + points @ self.rig_to_body * self.units_per_meter

    @cached_property
    def units_per_meter(self) -> float:
        """The skeleton's leg length, divided by the canonical leg length in metres."""
        rest_positions = self.skeleton.rest
        lengths = [
            compute_norm(rest_positions[leg.lower] - rest_positions[leg.upper])
            + compute_norm(rest_positions[leg.end] - rest_positions[leg.lower])
            for leg in self.bones.legs
        ]
        return float(np.mean(lengths)) / LEG_LENGTH


def _resolve_bone_map(
    skeleton: Skeleton, bone_map_override: dict[str, str] | None
) -> tuple[Skeleton, BoneMap]:
    roles = (
        resolve_named_roles(skeleton, bone_map_override)
        if bone_map_override
        else find_roles(skeleton)
    )
    skeleton, bones = assemble_bone_map(skeleton, roles)
    for limb in (*bones.arms, *bones.legs):
        for parent_joint, child_joint in ((limb.upper, limb.lower), (limb.lower, limb.end)):
            if not skeleton.compute_rest_distance(parent_joint, child_joint) > 0:
                raise RigError(
                    f'This rig\'s bone "{skeleton.names[parent_joint]}" has zero length.'
                )
    return skeleton, bones


def compute_hip_center(positions: Array, bones: BoneMap) -> Array:
    """Return the (..., 3) midpoint of the hip joints, from (..., joints, 3) `positions`.

    Unlike the pelvis joint, this point is consistent across rigs.
    """
    return positions[..., [leg.upper for leg in bones.legs], :].mean(axis=-2)


def _compute_lateral_vector(positions: Array, limbs: tuple[Limb, Limb]) -> Array:
    return positions[..., limbs[0].upper, :] - positions[..., limbs[1].upper, :]


def _is_quadruped(rest: Array, bones: BoneMap) -> bool:
    """Whether all limbs extend across the trunk's axis and end on a common ground plane."""
    hip_center, shoulder_center = (
        compute_hip_center(rest, bones),
        rest[[arm.upper for arm in bones.arms]].mean(axis=0),
    )
    foot_positions, hand_positions = (
        rest[[limb.end for limb in limbs]] for limbs in (bones.legs, bones.arms)
    )
    leg_vector = hip_center - foot_positions.mean(axis=0)
    up_axis = normalize_vectors(leg_vector)
    return bool(
        abs(compute_dot_product(normalize_vectors(shoulder_center - hip_center), up_axis)) < 0.7
        and compute_dot_product(
            normalize_vectors(shoulder_center - hand_positions.mean(axis=0)), up_axis
        )
        > 0.7
        and np.abs((hand_positions - foot_positions) @ up_axis).max()
        < 0.5 * compute_norm(leg_vector)
        and compute_dot_product(
            normalize_vectors(_compute_lateral_vector(rest, bones.arms)),
            normalize_vectors(_compute_lateral_vector(rest, bones.legs)),
        )
        > 0.8
    )


def _is_upright(rest: Array, bones: BoneMap) -> bool:
    hip_center = compute_hip_center(rest, bones)
    foot_center = np.mean([rest[leg.end] for leg in bones.legs], axis=0)
    spine_cosine = compute_dot_product(
        normalize_vectors(rest[bones.head] - hip_center),
        normalize_vectors(hip_center - foot_center),
    )
    lateral_cosine = compute_dot_product(
        normalize_vectors(_compute_lateral_vector(rest, bones.arms)),
        normalize_vectors(_compute_lateral_vector(rest, bones.legs)),
    )
    return bool(spine_cosine > 0.8 and lateral_cosine > 0.8)


def _estimate_axes(skeleton: Skeleton, bones: BoneMap) -> Array:
    """Return `rig_to_body`. Up snaps to a nearby world axis, so that posture does not tilt it."""
    rest_positions = skeleton.rest
    up_axis = normalize_vectors(
        rest_positions[bones.head]
        - np.mean([rest_positions[leg.end] for leg in bones.legs], axis=0)
    )
    if np.abs(up_axis).max() > 0.95:
        up_axis = np.round(up_axis)
    left_axis = _compute_lateral_vector(rest_positions, bones.legs)
    return invert_rotations(
        build_orthonormal_basis(
            left_axis - compute_dot_product(left_axis, up_axis) * up_axis, up_axis
        )
    )


def _estimate_end_direction(skeleton: Skeleton, joint: int) -> Array | None:
    """Return the (3,) rest direction of a hand, foot or head, or None if it is undefined."""
    children = skeleton.get_children(joint)
    offset = skeleton.offsets[children].mean(axis=0) if children else skeleton.tips.get(joint)
    return offset if offset is not None and compute_norm(offset) > 1e-9 else None


def _estimate_tpose_from_rest(skeleton: Skeleton, bones: BoneMap, axes: Array) -> Array:
    """Return `rest_to_tpose`, which straightens the limbs and keeps the trunk and sole pitch."""
    rest_positions = skeleton.rest
    rotations = np.tile(axes, (len(rest_positions), 1, 1))
    limb_axes = zip((*bones.arms, *bones.legs), (X, -X, -Y, -Y), (-Y, Y, X, X), strict=True)
    for limb, tpose_direction, hinge_axis in limb_axes:
        upper_vector, lower_vector = (
            rest_positions[limb.lower] - rest_positions[limb.upper],
            rest_positions[limb.end] - rest_positions[limb.lower],
        )
        rotation = compute_swing_rotation(axes @ upper_vector, tpose_direction) @ axes
        normal = np.cross(normalize_vectors(upper_vector), normalize_vectors(lower_vector))
        if compute_norm(normal) > MIN_HINGE_BEND:
            rotation = build_orthonormal_basis(tpose_direction, hinge_axis) @ invert_rotations(
                build_orthonormal_basis(upper_vector, normal)
            )
        rotations[limb.upper] = rotation
        rotations[limb.lower] = (
            compute_swing_rotation(rotation @ lower_vector, tpose_direction) @ rotation
        )
    for arm in bones.arms:
        rotations[arm.end] = rotations[arm.lower]
    for leg in bones.legs:
        toe_direction = _estimate_end_direction(skeleton, leg.end)
        foot_direction = (
            Z if toe_direction is None else (axes @ normalize_vectors(toe_direction)) * (X + Z)
        )
        if foot_direction[2] > 0.3:
            rotations[[leg.end, leg.collar_or_toes or leg.end]] = (
                compute_swing_rotation(foot_direction, Z) @ axes
            )
    return rotations


def _compute_palm_down_rotation(
    skeleton: Skeleton, wrist: int, hand: Hand, rotation: Array, tpose_direction: Array
) -> Array:
    """Return the (3, 3) correction for a hand whose knuckles show flexion or roll at rest."""
    if not (hand.thumb and hand.fingers):
        return np.eye(3)
    offsets = (skeleton.rest - skeleton.rest[wrist]) @ rotation.T
    knuckle_offsets = offsets[[finger[0] for finger in hand.fingers]]
    # The thumb lies below the palm's plane, so it is less reliable than a row of knuckles.
    has_knuckle_row = len(knuckle_offsets) > 2
    forward_axis = (
        knuckle_offsets[0] - knuckle_offsets[-1] if has_knuckle_row else offsets[hand.thumb[-1]]
    )
    hand_direction = knuckle_offsets.mean(axis=0)
    correction = build_orthonormal_basis(tpose_direction, Z) @ invert_rotations(
        build_orthonormal_basis(hand_direction, forward_axis)
    )
    if (np.trace(correction) - 1) / 2 < np.cos(np.radians(20 if has_knuckle_row else 60)):
        return correction
    return np.eye(3)


def _estimate_neck_and_head_up(
    take: Take, bones: BoneMap, chest_up_axis: Array
) -> dict[int, Array]:
    """Return joint -> (3,) rest-space direction that is vertical in the neutral posture.

    The neck bone leans forward and an end site may point anywhere, so neither gives that direction.
    While the trunk is upright, the median head is assumed level, and the median neck aligned with
    the (frames, 3) world direction `chest_up_axis`.
    """

    def compute_median_local_vector(
        joint: int, world_vectors: Array, frames: Array | slice
    ) -> Array:
        local_vectors = rotate_vectors(
            invert_rotations(take.world_rotations[:, joint]), world_vectors
        )
        return normalize_vectors(np.median(local_vectors[frames], axis=0))

    shoulder_center = take.positions[:, [arm.upper for arm in bones.arms]].mean(axis=1)
    trunk_up = normalize_vectors(shoulder_center - compute_hip_center(take.positions, bones))
    is_upright = trunk_up[:, 1] > _MIN_UPRIGHT_TRUNK_COSINE
    if is_upright.sum() >= min(_MIN_UPRIGHT_SECONDS * take.fps, len(is_upright)):
        return {
            **{
                joint: compute_median_local_vector(joint, chest_up_axis, is_upright)
                for joint in bones.neck
            },
            bones.head: compute_median_local_vector(
                bones.head, np.broadcast_to(Y, chest_up_axis.shape), is_upright
            ),
        }
    up_axis = compute_median_local_vector(bones.head, chest_up_axis, slice(None))
    end_site = _estimate_end_direction(take.skeleton, bones.head)
    if end_site is not None and normalize_vectors(end_site) @ up_axis > _MIN_END_SITE_COSINE:
        up_axis = end_site
    return {bones.head: up_axis}


def _estimate_tpose_from_motion(take: Take, bones: BoneMap) -> Array:
    """Return `rest_to_tpose`. Twist is estimated from the hips, shoulders, knees and elbows."""
    skeleton, positions, rest_positions = take.skeleton, take.positions, take.skeleton.rest
    rotations = np.tile(np.eye(3), (len(rest_positions), 1, 1))

    def compute_mean_local_vector(joint: int, world_vectors: Array) -> Array:
        return rotate_vectors(invert_rotations(take.world_rotations[:, joint]), world_vectors).mean(
            axis=0
        )

    def align_bone(
        joint: int,
        rest_direction: Array | None,
        tpose_direction: Array,
        world_vectors: Array,
        secondary_axis: Array,
    ) -> None:
        """Map the (frames, 3) `world_vectors` to `secondary_axis` of the T-pose."""
        if rest_direction is None:
            rotations[joint] = rotations[skeleton.parents[joint]]
            return
        rotations[joint] = build_orthonormal_basis(
            tpose_direction, secondary_axis
        ) @ invert_rotations(
            build_orthonormal_basis(rest_direction, compute_mean_local_vector(joint, world_vectors))
        )

    hip_axes, shoulder_axes = (
        normalize_vectors(_compute_lateral_vector(positions, bones.legs)),
        normalize_vectors(_compute_lateral_vector(positions, bones.arms)),
    )
    trunk_joints = [bones.hips, *bones.spine, *bones.neck, bones.head]
    for joint, child in itertools.pairwise(trunk_joints):
        align_bone(joint, rest_positions[child] - rest_positions[joint], Y, shoulder_axes, X)
    trunk_vectors = positions[:, bones.chest] - compute_hip_center(positions, bones)
    align_bone(bones.hips, compute_mean_local_vector(bones.hips, trunk_vectors), Y, hip_axes, X)
    chest_up_axis = rotate_vectors(
        take.world_rotations[:, bones.chest], rotations[bones.chest].T @ Y
    )
    for joint, up_axis in _estimate_neck_and_head_up(take, bones, chest_up_axis).items():
        align_bone(joint, up_axis, Y, shoulder_axes, X)
    limb_axes = zip((*bones.arms, *bones.legs), (X, -X, -Y, -Y), (-Y, Y, X, X), strict=True)
    for limb, tpose_direction, hinge_axis in limb_axes:
        upper_positions, lower_positions, end_positions = (
            positions[:, j] for j in (limb.upper, limb.lower, limb.end)
        )
        normal = np.cross(lower_positions - upper_positions, end_positions - lower_positions)
        align_bone(
            limb.upper,
            rest_positions[limb.lower] - rest_positions[limb.upper],
            tpose_direction,
            normal,
            hinge_axis,
        )
        align_bone(
            limb.lower,
            rest_positions[limb.end] - rest_positions[limb.lower],
            tpose_direction,
            normal,
            hinge_axis,
        )
        if limb in bones.arms:
            align_bone(
                limb.end,
                _estimate_end_direction(skeleton, limb.end),
                tpose_direction,
                normal,
                hinge_axis,
            )
            if limb.collar_or_toes is not None:
                align_bone(
                    limb.collar_or_toes,
                    rest_positions[limb.upper] - rest_positions[limb.collar_or_toes],
                    tpose_direction,
                    chest_up_axis,
                    Y,
                )
        else:
            align_bone(
                limb.end,
                _estimate_end_direction(skeleton, limb.end),
                CANONICAL_SKELETON.offsets[Joint.LEFT_FOOT],
                normal,
                X,
            )
            rotations[limb.collar_or_toes or limb.end] = rotations[limb.end]
    return rotations
