"""An armature's left-right symmetry: which bones pair up, and how their channels mirror."""

import re
from dataclasses import astuple, dataclass

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.retarget.control_rig import ControlRig

_MAX_PAIR_DISTANCE_METERS = 0.02
_SIDE_PAIRS = ("left right", "Left Right", "LEFT RIGHT", "l r", "L R", "左 右")
_OPPOSITE_SIDES = {
    side: opposite
    for pair in map(str.split, _SIDE_PAIRS)
    for side, opposite in (pair, reversed(pair))
}
_SIDE_PATTERN = re.compile(
    r"Left|Right|[左右]|(?<![A-Z])(?:LEFT|RIGHT)|(?<![A-Za-z])(?:left|right)"
    r"|(?<![A-Za-z])[lr](?![a-z])|(?<![A-Z])[LR](?:(?![A-Za-z])|(?=[A-Z][a-z]))"
)


@dataclass(frozen=True)
class BoneMirror:
    """Maps a bone's local channels to those of its opposite bone, which may be itself."""

    opposite_name: str
    location_matrix: Array  # (3, 3) for the location
    rotation_matrix: Array  # (3, 3) for the rotation axis, or a quaternion's vector part


def swap_side_names(name: str) -> str:
    """Return `name` for the opposite side: "hand.R" for "hand.L", "RightFoot" for "LeftFoot"."""
    return _SIDE_PATTERN.sub(lambda match: _OPPOSITE_SIDES[match[0]], name)


def find_bone_mirrors(rig: ControlRig) -> dict[str, BoneMirror]:
    """Return bone name -> mirror. An off-centre bone that has no opposite is omitted."""
    bones, normal = rig.armature.bones, rig.humanoid.rig_to_body[0]
    reflection = np.eye(3) - 2 * np.outer(normal, normal)
    mirrors = {}
    for index, opposite_index in _pair_bones(rig).items():
        bone, opposite = bones[index], bones[opposite_index]
        mirrors[bone.name] = BoneMirror(
            opposite.name,
            opposite.location_axes.T @ reflection @ bone.location_axes,
            -opposite.axes.T @ reflection @ bone.axes,  # an axis is a pseudovector
        )
    return mirrors


def find_body_bones(rig: ControlRig) -> set[int]:
    """Return the bones that affect the trunk, head or limbs, without finger and twist bones."""
    bone_map = rig.humanoid.bones
    joints = {bone_map.hips, *bone_map.spine, *bone_map.neck, bone_map.head}
    for limb in rig.limbs:
        joints |= {limb.upper, limb.lower, limb.end}
        joints |= set() if limb.collar_or_toes is None else {limb.collar_or_toes}
    return rig.find_dependencies(rig.map_bones_to_joints(joints))


def _pair_bones(rig: ControlRig) -> dict[int, int]:
    """Bone index -> opposite bone index: by name, or else by rest position under paired parents."""
    armature, opposite_by_bone = rig.armature, {-1: -1}
    for index, bone in enumerate(armature.bones):
        opposite_index = armature.index_by_name.get(swap_side_names(bone.name), index)
        if opposite_index != index:
            opposite_by_bone[index] = opposite_index
    for left_limb, right_limb in (rig.humanoid.bones.arms, rig.humanoid.bones.legs):
        for joints in zip(astuple(left_limb), astuple(right_limb), strict=True):
            if None not in joints:
                left_bone, right_bone = (rig.body_bones[joint] for joint in joints)
                opposite_by_bone |= {left_bone: right_bone, right_bone: left_bone}
    head_positions = rig.humanoid.to_canonical_points(
        np.array([bone.head for bone in armature.bones])
    )
    parents = np.array([bone.parent for bone in armature.bones])
    for index in armature.skeleton.get_descendants(-1):
        if index in opposite_by_bone:
            continue
        distances = compute_norm(head_positions - head_positions[index] * (-1, 1, 1))
        parent = armature.bones[index].parent
        is_candidate = parents == opposite_by_bone.get(parent, parent)
        is_candidate &= distances < _MAX_PAIR_DISTANCE_METERS
        candidates = [
            other_index
            for other_index in np.flatnonzero(is_candidate)
            if other_index not in opposite_by_bone
        ]
        if candidates:
            nearest_index = (
                index if index in candidates else min(candidates, key=distances.__getitem__)
            )
            opposite_by_bone |= {index: int(nearest_index), int(nearest_index): index}
    del opposite_by_bone[-1]
    return opposite_by_bone
