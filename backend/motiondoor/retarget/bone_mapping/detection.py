"""Automatic bone mapping: by name where the names suffice, and otherwise by structure."""

import numpy as np

from motiondoor.arrays import Array, compute_norm, normalize_vectors
from motiondoor.errors import RigError
from motiondoor.motion.canonical_skeleton import SIDES
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.bone_mapping import name_tokens
from motiondoor.retarget.bone_mapping.name_based import (
    MAX_SOCKET_OFFSET,
    find_head_by_name,
    find_limbs_by_name,
)
from motiondoor.retarget.bone_mapping.name_tokens import BoneNames
from motiondoor.retarget.bone_mapping.schema import Roles, find_missing_roles
from motiondoor.retarget.bone_mapping.structure_based import (
    find_head_by_structure,
    find_limbs_by_structure,
)

_LIMB_JOINT_COUNT = 12


def find_roles(skeleton: Skeleton) -> Roles:
    """Return role -> joint index. Raise a RigError that names a missing required bone."""
    names = BoneNames(skeleton.names)
    roles = find_limbs_by_name(skeleton, names)
    if len(roles) < _LIMB_JOINT_COUNT:
        structural_roles = _resolve_sides(skeleton, names, find_limbs_by_structure(skeleton))
        # Structure must confirm the named joints, so that a wing cannot replace a missing limb.
        if not structural_roles or not set(roles.values()) <= set(structural_roles.values()):
            raise RigError(f"This rig is not a humanoid: {_describe_missing_role(roles)}.")
        roles = structural_roles
    head_joint = find_head_by_name(skeleton, names)
    if (
        head_joint is None
        or not names.has_keyword(head_joint, "head", "spine")
        or _is_arm_ancestor(skeleton, head_joint, roles)
    ):
        head_joint = find_head_by_structure(skeleton, roles)
    if head_joint is None:
        raise RigError("This rig is not a humanoid: it has no head bone.")
    roles |= {"head": head_joint} | _find_trunk_roles(skeleton, names, roles, head_joint)
    if roles["chest"] == head_joint:
        raise RigError("This rig is not a humanoid: it has no head bone.")
    return roles | _find_collars_and_toes(skeleton, names, roles)


def _is_arm_ancestor(skeleton: Skeleton, joint: int, roles: Roles) -> bool:
    return joint in skeleton.get_ancestors(roles["left_upper_arm"])


def _describe_missing_role(roles: Roles) -> str:
    if not roles:
        return "neither its bone names nor its structure show two arms and two legs"
    role = next(role for role in find_missing_roles(roles) if "_" in role)
    return f"no {role.split('_')[0]} {'arm' if 'arm' in role else 'leg'} was found"


def _get_role_pair(roles: Roles, role: str) -> list[int]:
    return [roles[f"{side}_{role}"] for side in SIDES]


def _resolve_sides(skeleton: Skeleton, names: BoneNames, roles: Roles) -> Roles:
    """Assign sides by name, or else so that toes and knees point forward and elbows backward."""
    if not roles:
        return roles
    (
        thigh_positions,
        shin_positions,
        foot_positions,
        upper_arm_positions,
        forearm_positions,
        hand_positions,
    ) = (
        skeleton.rest[_get_role_pair(roles, role)]
        for role in ("thigh", "shin", "foot", "upper_arm", "forearm", "hand")
    )
    leg_length = compute_norm(thigh_positions[0] - foot_positions[0])
    forward_axis = np.cross(
        normalize_vectors(thigh_positions[0] - thigh_positions[1]),
        normalize_vectors((thigh_positions - foot_positions).mean(axis=0)),
    )
    bend_offsets = (shin_positions - (thigh_positions + foot_positions) / 2) - (
        forearm_positions - (upper_arm_positions + hand_positions) / 2
    )
    score = (bend_offsets + 2 * _compute_toe_offsets(skeleton, _get_role_pair(roles, "foot"))).sum(
        axis=0
    ) @ forward_axis
    named_sides = [names.get_side(joint) for joint in _get_role_pair(roles, "thigh")]
    score += 10 * leg_length * ((named_sides == [*SIDES]) - (named_sides == [*SIDES][::-1]))
    score += (
        1e-3 * leg_length * (forward_axis @ (0, -1, 1))
    )  # tie-break: Blender's and glTF's forward
    if score >= 0:
        return roles
    return {
        f"{SIDES[role.startswith('left')]}_{role.partition('_')[2]}": joint
        for role, joint in roles.items()
    }


def _compute_toe_offsets(skeleton: Skeleton, foot_joints: list[int]) -> Array:
    """Return (2, 3) foot-to-toe offsets. Importers synthesize leaf tails, so those weigh less."""
    return np.array(
        [
            skeleton.rest[skeleton.get_descendants(foot)].mean(axis=0) - skeleton.rest[foot]
            if skeleton.get_children(foot)
            else 0.3 * skeleton.tips.get(foot, np.zeros(3))
            for foot in foot_joints
        ]
    )


def _find_trunk_roles(skeleton: Skeleton, names: BoneNames, roles: Roles, head: int) -> Roles:
    """Return the hips and chest: where the limbs join the head's ancestors, or else by height."""
    head_ancestors, rest_positions = skeleton.get_ancestors(head), skeleton.rest
    thigh_joints, upper_arm_joints = (
        _get_role_pair(roles, "thigh"),
        _get_role_pair(roles, "upper_arm"),
    )
    hip_center = rest_positions[thigh_joints].mean(axis=0)
    trunk_vector = rest_positions[upper_arm_joints].mean(axis=0) - hip_center
    heights = (
        (rest_positions - hip_center) @ trunk_vector / max(trunk_vector @ trunk_vector, 1e-12)
    )  # 1 at the shoulders
    hips_joint = skeleton.find_common_ancestor(head, *thigh_joints)
    is_floor_root = hips_joint is not None and skeleton.compute_rest_distance(
        hips_joint, thigh_joints[0]
    ) > 1.5 * skeleton.compute_rest_distance(thigh_joints[0], roles["left_shin"])
    if hips_joint is None or is_floor_root:
        pelvis_joint = skeleton.find_common_ancestor(*thigh_joints)
        hips_joint = min(head_ancestors, key=lambda joint: abs(heights[joint]))
        hips_joint = (
            pelvis_joint
            if pelvis_joint is not None and pelvis_joint not in head_ancestors
            else hips_joint
        )
    parent = skeleton.parents[hips_joint]
    # 3ds Max parents the thighs to the first spine bone, and the collars to the neck.
    if (
        parent >= 0
        and names.has_keyword(hips_joint, "spine")
        and names.has_keyword(parent, "pelvis")
    ):
        hips_joint = parent
    chest_joint = skeleton.find_common_ancestor(head, *upper_arm_joints)
    if chest_joint is None or chest_joint in skeleton.get_ancestors(hips_joint)[:-1]:
        chest_joint = max(
            head_ancestors, key=lambda joint: heights[joint] * (heights[joint] < 0.95)
        )
    while names.has_keyword(chest_joint, "neck") and skeleton.parents[chest_joint] not in (
        hips_joint,
        -1,
    ):
        chest_joint = skeleton.parents[chest_joint]
    return {"hips": hips_joint, "chest": chest_joint}


def _find_collars_and_toes(skeleton: Skeleton, names: BoneNames, roles: Roles) -> Roles:
    optional_roles: dict[str, int | None] = {}
    trunk_joints = skeleton.get_ancestors(roles["head"])
    for side in SIDES:
        upper_arm_joint, foot = roles[f"{side}_upper_arm"], roles[f"{side}_foot"]
        unassigned_joints = [
            j
            for j in skeleton.get_descendants(-1)
            if names.get_side(j) == side and j not in roles.values()
        ]
        collar_candidates = [
            joint
            for joint in skeleton.get_ancestors(upper_arm_joint)[:-1]
            if joint not in trunk_joints
        ]
        if roles["chest"] not in skeleton.get_ancestors(upper_arm_joint):
            collar_candidates = names.find_matches(unassigned_joints, name_tokens.COLLAR_KEYWORDS)
        tolerance = MAX_SOCKET_OFFSET * skeleton.compute_rest_distance(
            roles[f"{side}_forearm"], roles[f"{side}_hand"]
        )
        non_sockets = [
            joint
            for joint in collar_candidates
            if skeleton.compute_rest_distance(joint, upper_arm_joint) > tolerance
        ]
        optional_roles[f"{side}_collar"] = next(
            iter(names.rank_matches(collar_candidates, name_tokens.COLLAR_KEYWORDS) or non_sockets),
            None,
        )
        children = sorted(skeleton.get_children(foot), key=lambda joint: len(names.tokens[joint]))
        toe_joint = names.find_first_match(children, name_tokens.TOE_KEYWORDS)
        if toe_joint is None and len(children) == 1:
            toe_joint = names.find_first_match(
                skeleton.get_children(children[0]), name_tokens.TOE_KEYWORDS[:3]
            )
            toe_joint = children[0] if toe_joint is None else toe_joint
        optional_roles[f"{side}_toes"] = toe_joint
    return {role: joint for role, joint in optional_roles.items() if joint is not None}


def resolve_named_roles(skeleton: Skeleton, name_by_role: dict[str, str]) -> Roles:
    """Return role -> joint index for a saved bone map, ignoring differences in namespace."""
    joint_by_name = {name.rpartition(":")[2]: joint for joint, name in enumerate(skeleton.names)}
    joint_by_name |= {name: joint for joint, name in enumerate(skeleton.names)}
    roles = {}
    for role, name in name_by_role.items():
        joint = joint_by_name.get(name, joint_by_name.get(name.rpartition(":")[2]))
        if joint is None:
            raise RigError(
                f'This rig has no bone "{name[:80]}", which its bone map assigns to {role}.'
            )
        roles[role] = joint
    return roles
