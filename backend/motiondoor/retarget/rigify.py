"""Support for generated Rigify rigs, whose ORG bones form the body and name the controls."""

import re

from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.armature import Armature
from motiondoor.retarget.humanoid import Humanoid


def is_rigify(armature: Armature) -> bool:
    """Return whether `armature` has Rigify's torso control and ORG bones."""
    return "torso" in armature.index_by_name and any(
        name.startswith("ORG-") for name in armature.index_by_name
    )


def find_body_bones(armature: Armature) -> Skeleton:
    """Return the ORG bones in the DEF bones' hierarchy: the ORG spine is parented to controls."""
    index_by_name, bones = armature.index_by_name, armature.bones

    def find_parent(bone_index: int) -> int:
        parent = bones[
            index_by_name.get(bones[bone_index].name.replace("ORG-", "DEF-"), bone_index)
        ].parent
        while parent >= 0:
            original_index = index_by_name.get(
                bones[parent].name.replace("DEF-", "ORG-"), bone_index
            )
            if original_index != bone_index and bones[original_index].name.startswith("ORG-"):
                return original_index
            parent = bones[parent].parent
        return -1

    return armature.extract_skeleton(
        [bone for name, bone in index_by_name.items() if name.startswith("ORG-")], find_parent
    )


def map_controls_to_joints(armature: Armature, humanoid: Humanoid) -> dict[int, int]:
    """Return bone index -> the joint that it follows, for both FK and IK controls."""
    bones, names = humanoid.bones, humanoid.skeleton.names
    # The torso control is at the spine's pivot, and is the ancestor of the lower spine's controls.
    joint_by_name = {"torso": (*bones.spine, bones.hips)[0], "neck": (*bones.neck, bones.head)[0]}
    joint_by_name["head"] = bones.head
    is_exported = not any(bone.constraints for bone in armature.bones)
    face_joints = set(humanoid.skeleton.get_descendants(bones.head))
    for joint in set(range(len(names))) - face_joints:
        stem, suffix = re.split(r"(?=(?:[._-][LR])?(?:\.\d{3})?$)", names[joint][4:], maxsplit=1)
        control_names = [stem + suffix, f"{stem}_fk{suffix}", f"{stem}_ik{suffix}"]
        joint_by_name |= dict.fromkeys(
            [*control_names, *[f"DEF-{stem}{suffix}"] * is_exported], joint
        )
    return {
        armature.index_by_name[name]: joint
        for name, joint in joint_by_name.items()
        if name in armature.index_by_name
    }


def find_deform_parents(armature: Armature) -> dict[int, int]:
    """Return deform bone -> its parent in one tree under the root control, as engines require.

    Many DEF bones are parented to an ORG bone or a control. The nearest ancestor that deforms, or
    whose DEF counterpart does, replaces that parent. Without a root control, a root's parent is -1.
    """
    bones, root = armature.bones, armature.index_by_name.get("root", -1)
    deform_bones = {index for index, bone in enumerate(bones) if bone.deforms and index != root}
    parent_by_bone = {
        index: bones[index].parent for index in deform_bones if bones[index].parent in deform_bones
    }

    def is_in_subtree(index: int, subtree_root: int) -> bool:
        while index != subtree_root and index in parent_by_bone:
            index = parent_by_bone[index]
        return index == subtree_root

    for index in sorted(deform_bones - parent_by_bone.keys()):
        candidates = (
            armature.index_by_name.get(bones[ancestor].name.replace("ORG-", "DEF-"), ancestor)
            for ancestor in armature.skeleton.get_ancestors(index)[::-1]
        )
        parent_by_bone[index] = next(
            (
                bone
                for bone in candidates
                if bone in deform_bones and not is_in_subtree(bone, index)
            ),
            root,
        )
    return parent_by_bone
