"""Detection of a humanoid's limbs and head from a skeleton's hierarchy and proportions."""

import math
from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np

from motiondoor.arrays import Array, compute_norm, normalize_vectors
from motiondoor.motion.canonical_skeleton import LEG_LENGTH, SIDES
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.bone_mapping.schema import ARM_ROLES, LEG_ROLES, Roles

_MAX_PAIRS, _MAX_CHAIN_JOINTS, _MAX_SIBLINGS = 8, 14, 16
_SHOULDER_LATERAL_OFFSET, _HIP_LATERAL_OFFSET = 0.33, 0.12  # from the midline, in limb lengths
_MAX_EXTREMITY_LENGTH = 0.45  # of a hand or a foot, in limb lengths
_SKULL_HEIGHT = 0.135  # canonical metres; a longer last bone ends at the top of the head


@dataclass(frozen=True)
class _ChainPair:
    """The longest chains of two symmetric branches of one joint."""

    common_ancestor: int
    chains: tuple[list[int], list[int]]
    chain_length: float


def find_limbs_by_structure(skeleton: Skeleton) -> Roles:
    """Return the roles of all four limbs, or none. The assignment of sides is arbitrary."""
    skeleton = _attach_detached_extremities(skeleton)
    rest_positions, best_score, roles = skeleton.rest, 0.0, Roles()
    for leg_pair, arm_pair in permutations(_find_symmetric_pairs(skeleton), 2):
        foot_positions, hand_positions = (
            rest_positions[[chain[-1] for chain in pair.chains]] for pair in (leg_pair, arm_pair)
        )
        shoulder_center, hip_center = (
            rest_positions[[chain[0] for chain in pair.chains]].mean(axis=0)
            for pair in (arm_pair, leg_pair)
        )
        up_axis = normalize_vectors(shoulder_center - foot_positions.mean(axis=0))
        lateral_axis = normalize_vectors(foot_positions[0] - foot_positions[1])
        leg_joints = {joint for chain in leg_pair.chains for joint in chain}
        arm_joints = {joint for chain in arm_pair.chains for joint in chain}
        is_nested = (
            leg_joints & {arm_pair.common_ancestor, *arm_joints}
            or leg_pair.common_ancestor in arm_joints
        )
        is_upright = (
            normalize_vectors(shoulder_center - hip_center) @ up_axis > 0.5
            and normalize_vectors(hip_center - foot_positions.mean(axis=0)) @ up_axis > 0.8
        )
        hand_separation = (hand_positions[0] - hand_positions[1]) @ lateral_axis
        score = leg_pair.chain_length + 0.5 * arm_pair.chain_length + 0.5 * abs(hand_separation)
        if (
            is_nested
            or not is_upright
            or not 0.3 < arm_pair.chain_length / leg_pair.chain_length < 3
            or score <= best_score
        ):
            continue
        best_score, roles = score, {}
        arm_chains = arm_pair.chains if hand_separation > 0 else arm_pair.chains[::-1]
        for limb_roles, chains in ((ARM_ROLES, arm_chains), (LEG_ROLES, leg_pair.chains)):
            midpoint = rest_positions[[chain[0] for chain in chains]].mean(axis=0)
            for side, chain in zip(SIDES, chains, strict=True):
                lateral_offsets = np.abs((rest_positions[chain] - midpoint) @ lateral_axis)
                is_branching = [
                    sum(bool(skeleton.get_children(child)) for child in skeleton.get_children(j))
                    > 1
                    for j in chain
                ]
                joints = _select_limb_joints(
                    rest_positions[chain],
                    lateral_offsets,
                    is_branching,
                    -up_axis if limb_roles is LEG_ROLES else None,
                )
                roles |= {
                    f"{side}_{role}": chain[j] for role, j in zip(limb_roles, joints, strict=False)
                }
    return roles


def find_head_by_structure(skeleton: Skeleton, limb_roles: Roles) -> int | None:
    """Follow the midline up from the shoulders, until the face branches or the chain ends."""
    rest_positions = skeleton.rest
    upper_arm_joints = [limb_roles[f"{side}_upper_arm"] for side in SIDES]
    shoulder_center, hip, foot = (
        rest_positions[upper_arm_joints].mean(axis=0),
        limb_roles["left_thigh"],
        limb_roles["left_foot"],
    )
    up_axis, lateral_axis = (
        normalize_vectors(
            shoulder_center - rest_positions[[hip, limb_roles["right_thigh"]]].mean(axis=0)
        ),
        -np.diff(rest_positions[upper_arm_joints], axis=0)[0],
    )
    heights, is_central = (
        (rest_positions - shoulder_center) @ up_axis,
        np.abs((rest_positions - shoulder_center) @ lateral_axis)
        < 0.1 * lateral_axis @ lateral_axis,
    )
    branch_joint = skeleton.find_common_ancestor(*upper_arm_joints)
    chain = [-1 if branch_joint is None else branch_joint]
    arm_ancestors = {joint for arm in upper_arm_joints for joint in skeleton.get_ancestors(arm)}

    def compute_subtree_height(joint: int) -> float:
        return float(heights[[joint, *skeleton.get_descendants(joint)]].max())

    while candidates := [
        j for j in skeleton.get_children(chain[-1]) if is_central[j] and j not in arm_ancestors
    ]:
        # Face bones may also be children of the root; the spine is the tallest subtree.
        is_flat_hierarchy = len(chain) == 1 and (
            branch_joint is None or heights[branch_joint] < heights[hip]
        )
        joint = max(
            candidates, key=lambda j: compute_subtree_height(j) - is_flat_hierarchy * heights[j]
        )
        if len(chain) > 1 and heights[joint] <= heights[chain[-1]]:
            break
        chain.append(joint)
        if len(skeleton.get_children(joint)) > 2:
            break
    skull_height = _SKULL_HEIGHT * skeleton.compute_rest_distance(hip, foot) / LEG_LENGTH
    if len(chain) > 2 and skeleton.compute_rest_distance(*chain[-2:]) > skull_height:
        chain.pop()
    return chain[-1] if len(chain) > 1 and compute_subtree_height(chain[1]) > 0 else None


def _attach_detached_extremities(skeleton: Skeleton) -> Skeleton:
    """Reparent a joint, such as an IK foot, to a deeper leaf bone whose tail is at the joint."""
    parents = list(skeleton.parents)
    for leaf, tip_offset in skeleton.tips.items():
        ancestors = skeleton.get_ancestors(leaf)
        coincident_joints = np.flatnonzero(
            compute_norm(skeleton.rest - skeleton.rest[leaf] - tip_offset)
            < 0.01 * compute_norm(tip_offset)
        )
        detached_joints = [
            j
            for j in coincident_joints.tolist()
            if j not in ancestors and len(skeleton.get_ancestors(j)) < len(ancestors)
        ]
        if detached_joints and leaf not in replace(
            skeleton, parents=tuple(parents)
        ).get_descendants(detached_joints[0]):
            parents[detached_joints[0]] = leaf
    return replace(skeleton, parents=tuple(parents))


def _find_symmetric_pairs(skeleton: Skeleton) -> list[_ChainPair]:
    chain_lengths = [0.0] * len(skeleton.names)
    chains = [[joint] for joint in range(len(chain_lengths))]
    for joint in skeleton.get_descendants(-1)[::-1]:
        for child in skeleton.get_children(joint):
            length = chain_lengths[child] + skeleton.compute_rest_distance(joint, child)
            if length > chain_lengths[joint]:
                chain_lengths[joint], chains[joint] = (
                    length,
                    [joint, *chains[child]][:_MAX_CHAIN_JOINTS],
                )
    pairs = []
    for branch_joint in range(len(chain_lengths)):
        limb_roots = [
            child for child in skeleton.get_children(branch_joint) if len(chains[child]) >= 3
        ]
        for first_root, second_root in combinations(
            sorted(limb_roots, key=lambda j: -chain_lengths[j])[:_MAX_SIBLINGS], 2
        ):
            joint_pairs = zip(chains[first_root][:3], chains[second_root][:3], strict=True)
            asymmetry = max(
                abs(
                    skeleton.compute_rest_distance(branch_joint, first_joint)
                    - skeleton.compute_rest_distance(branch_joint, second_joint)
                )
                for first_joint, second_joint in joint_pairs
            )
            if (
                asymmetry < 0.04 * chain_lengths[first_root]
                and chain_lengths[second_root] > 0.7 * chain_lengths[first_root]
            ):
                pairs.append(
                    _ChainPair(
                        branch_joint,
                        (chains[first_root], chains[second_root]),
                        chain_lengths[second_root],
                    )
                )
    return sorted(pairs, key=lambda pair: -pair.chain_length)[:_MAX_PAIRS]


def _select_limb_joints(
    points: Array, lateral_offsets: Array, is_branching: list[bool], down_axis: Array | None
) -> tuple[int, int, int]:
    """Return the 3 indices into (n, 3) `points` that best fit a leg, or without `down_axis` an
    arm.
    """
    segment_vectors = np.diff(points, axis=0)
    distal_lengths = np.append(np.cumsum(compute_norm(segment_vectors)[::-1])[::-1], 0)
    is_zero_length = (compute_norm(segment_vectors) < 1e-3 * distal_lengths[0]).tolist()

    def compute_cost(joints: tuple[int, int, int]) -> float:
        upper_index, lower_index, end_index = joints
        upper_length = math.dist(points[upper_index], points[lower_index]) + 1e-9
        lower_length = math.dist(points[lower_index], points[end_index]) + 1e-9
        limb_length = upper_length + lower_length
        cost = abs(math.log(upper_length / lower_length) - 0.06)
        cost += 3 * abs(
            lateral_offsets[upper_index] / limb_length
            - (_SHOULDER_LATERAL_OFFSET if down_axis is None else _HIP_LATERAL_OFFSET)
        )
        cost += 4 * max(distal_lengths[end_index] / limb_length - _MAX_EXTREMITY_LENGTH, 0)
        cost -= 0.6 * is_branching[end_index]  # the end joint branches into fingers or toes
        cost += 0.01 * (
            is_zero_length[upper_index] + is_zero_length[lower_index]
        )  # a helper coincident with its bone
        if down_axis is not None:
            cost += (
                2 * (1 - normalize_vectors(segment_vectors[end_index - 1]) @ down_axis)
                + 2 * (distal_lengths[0] - distal_lengths[upper_index]) / limb_length
            )
        return float(cost)

    return min(combinations(range(len(points)), 3), key=compute_cost)
