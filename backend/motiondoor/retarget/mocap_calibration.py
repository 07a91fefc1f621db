"""Preprocessing of raw motion capture: multiple performers, props, and no bind pose."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from motiondoor.arrays import Array, compute_dot_product, normalize_vectors
from motiondoor.errors import RigError
from motiondoor.motion.rotations import invert_rotations
from motiondoor.motion.skeleton import Skeleton, Take
from motiondoor.retarget.bone_mapping.detection import find_roles
from motiondoor.retarget.humanoid import Humanoid, compute_hip_center

_MIN_JOINT_COUNT = 13
_MIN_TPOSE_COSINE = np.cos(np.radians(15))


def split_performers(take: Take) -> list[Take]:
    """Return one take per humanoid, or `[take]` if there are fewer than two."""
    skeleton, branch_joint = take.skeleton, -1
    while len(branch_roots := _find_large_branches(skeleton, branch_joint)) == 1:
        branch_joint = branch_roots[0]
    performer_takes = []
    for root in branch_roots:
        branch_take = _extract_branch(take, root)
        with suppress(RigError):  # markers, a prop, or one body's arm
            find_roles(branch_take.skeleton)
            name = skeleton.names[root].rpartition(":")[0] or skeleton.names[root]
            performer_takes.append(replace(branch_take, name=f"{take.name} {name}".strip()))
    return performer_takes if len(performer_takes) > 1 else [take]


def calibrate_rest_pose(
    take: Take, bone_map_override: dict[str, str] | None
) -> tuple[Take, Humanoid]:
    """Return the take and its humanoid, with the first frame as the rest pose if appropriate.

    That applies if the first frame is a T-pose and the rest pose is not: without a bind pose, a
    file's rest pose is arbitrary.
    """
    humanoid = Humanoid.from_take(take, bone_map_override)
    if _is_in_tpose(humanoid, take.skeleton.rest) or not _is_in_tpose(humanoid, take.positions[0]):
        return take, humanoid
    skeleton = replace(take.skeleton, rest=take.positions[0], tips={})
    rotations = take.world_rotations @ invert_rotations(take.world_rotations[0])
    take = replace(take, skeleton=skeleton, world_rotations=rotations)
    return take, Humanoid.from_take(take, bone_map_override)


def _is_in_tpose(humanoid: Humanoid, points: Array) -> bool:
    bones = humanoid.bones
    up_axis = normalize_vectors(points[bones.head] - compute_hip_center(points, bones))
    left_axis = normalize_vectors(points[bones.legs[0].upper] - points[bones.legs[1].upper])
    limb_directions = [
        normalize_vectors(points[limb.end] - points[limb.upper])
        for limb in (*bones.arms, *bones.legs)
    ]
    return bool(
        (
            compute_dot_product(
                np.array(limb_directions), np.array([left_axis, -left_axis, -up_axis, -up_axis])
            )
            > _MIN_TPOSE_COSINE
        ).all()
    )


def _find_large_branches(skeleton: Skeleton, branch_joint: int) -> list[int]:
    return [
        child
        for child in skeleton.get_children(branch_joint)
        if len(skeleton.get_descendants(child)) >= _MIN_JOINT_COUNT - 1
    ]


def _extract_branch(take: Take, root: int) -> Take:
    source_skeleton, joints = take.skeleton, [root, *take.skeleton.get_descendants(root)]
    index_by_joint = {joint: index for index, joint in enumerate(joints)}
    skeleton = Skeleton(
        tuple(source_skeleton.names[joint] for joint in joints),
        tuple(index_by_joint.get(source_skeleton.parents[joint], -1) for joint in joints),
        source_skeleton.rest[joints],
        {
            index_by_joint[joint]: tip_offset
            for joint, tip_offset in source_skeleton.tips.items()
            if joint in index_by_joint
        },
    )
    return Take(
        take.name, skeleton, take.world_rotations[:, joints], take.positions[:, joints], take.fps
    )
