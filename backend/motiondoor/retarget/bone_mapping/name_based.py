"""Detection of a humanoid's limbs and head from its joint names."""

import math

from motiondoor.motion.canonical_skeleton import SIDES
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.bone_mapping import name_tokens
from motiondoor.retarget.bone_mapping.name_tokens import BoneNames
from motiondoor.retarget.bone_mapping.schema import ARM_ROLES, LEG_ROLES, Roles

MAX_SOCKET_OFFSET = 0.02  # from the limb's joint, in lengths of the forearm or shin

_Keywords = tuple[str, ...]
_LIMB_KEYWORDS = {
    ARM_ROLES: (
        name_tokens.UPPER_ARM_KEYWORDS,
        name_tokens.FOREARM_KEYWORDS,
        name_tokens.HAND_KEYWORDS,
    ),
    LEG_ROLES: (name_tokens.THIGH_KEYWORDS, name_tokens.SHIN_KEYWORDS, name_tokens.FOOT_KEYWORDS),
}


def find_limbs_by_name(skeleton: Skeleton, names: BoneNames) -> Roles:
    """Return role -> joint index for each limb that the names identify."""
    roles: Roles = {}
    for side in SIDES:
        side_joints = [
            joint for joint in skeleton.get_descendants(-1) if names.get_side(joint) == side
        ]
        for limb_roles, keywords in _LIMB_KEYWORDS.items():
            limb_joints = _find_parented_limb(
                skeleton, names, side_joints, *keywords
            ) or _find_detached_limb(names, side_joints, *keywords)
            roles |= {
                f"{side}_{role}": joint
                for role, joint in zip(limb_roles, limb_joints, strict=False)
            }
    return roles


def find_head_by_name(skeleton: Skeleton, names: BoneNames) -> int | None:
    """Return the head joint, or else the last neck or spine joint, as Rigify names it."""
    central_joints = [joint for joint in skeleton.get_descendants(-1) if not names.get_side(joint)]
    if head_joints := names.rank_matches(central_joints, ("head",)):
        return head_joints[0]
    return names.find_first_match(central_joints[::-1], ("neck", "spine"))


def _find_parented_limb(
    skeleton: Skeleton,
    names: BoneNames,
    side_joints: list[int],
    upper_keywords: _Keywords,
    lower_keywords: _Keywords,
    end_keywords: _Keywords,
) -> tuple[int, ...]:
    end_joints = [
        end_joint
        for keyword in end_keywords
        for end_joint in names.rank_matches(side_joints, (keyword,))
    ]
    # Unreal's correctives "wrist_inner" and "ankle_fwd" are children of the hand and the foot.
    for end_joint in sorted(end_joints, key=lambda joint: skeleton.parents[joint] in end_joints):
        chain = [joint for joint in skeleton.get_ancestors(end_joint)[:-1] if names.get_side(joint)]
        lower_joint = names.find_first_match(chain[1:], lower_keywords[:-1])
        if lower_joint is None:
            lower_joint = names.find_first_match(chain[:0:-1], lower_keywords[-1:])
        if lower_joint is not None:
            ancestors = chain[: chain.index(lower_joint)]
            tolerance = MAX_SOCKET_OFFSET * skeleton.compute_rest_distance(lower_joint, end_joint)
            upper_candidates = names.find_matches(ancestors, upper_keywords) or ancestors[-1:]
            upper_joint = _select_most_balanced_chain(
                skeleton, upper_candidates, lower_joint, end_joint
            )
            lower_candidates = names.find_matches(chain[len(ancestors) :], lower_keywords)
            return (
                _skip_sockets(skeleton, names, upper_joint, upper_candidates, tolerance),
                _skip_sockets(skeleton, names, lower_joint, lower_candidates, tolerance),
                end_joint,
            )
    return ()


def _skip_sockets(
    skeleton: Skeleton, names: BoneNames, joint: int, candidates: list[int], tolerance: float
) -> int:
    """Return the limb's own bone among `joint` and the `candidates` within `tolerance` of it.

    A socket, such as CloudRig's ROOT- bone, is an ancestor at the same position as that bone.
    """
    coincident_joints = [
        candidate
        for candidate in (joint, *candidates)
        if skeleton.compute_rest_distance(joint, candidate) <= tolerance
    ]
    return min(
        coincident_joints,
        key=lambda candidate: (
            names.has_keyword(candidate, *name_tokens.SOCKET),
            len(names.tokens[candidate]),
            -len(skeleton.get_ancestors(candidate)),
        ),
    )


def _select_most_balanced_chain(
    skeleton: Skeleton, upper_candidates: list[int], lower: int, end: int
) -> int:
    """Return the candidate that best equalizes the segments; the first may be a pelvis helper."""
    expected_length = 1.05 * skeleton.compute_rest_distance(lower, end)
    return min(
        upper_candidates,
        key=lambda upper_joint: math.fabs(
            skeleton.compute_rest_distance(upper_joint, lower) - expected_length
        ),
    )


def _find_detached_limb(
    names: BoneNames, side_joints: list[int], *keywords: _Keywords
) -> tuple[int, ...]:
    """Return the joints of a limb whose bones are not parented to each other, or ()."""
    limb_joints: list[int] = []
    for joint_keywords in keywords:
        remaining_joints = [joint for joint in side_joints if joint not in limb_joints]
        joint = names.find_first_match(remaining_joints, joint_keywords)
        if joint is None and len(limb_joints) == 2:  # the IK control is the foot itself
            joint = next(
                (joint for joint in remaining_joints if names.has_keyword(joint, *joint_keywords)),
                None,
            )
        if joint is None:
            return ()
        limb_joints.append(joint)
    return tuple(limb_joints)
