"""Wrist joints that have no bone, for an armature whose arms end at the forearms."""

from dataclasses import replace

import numpy as np

from motiondoor.motion.canonical_skeleton import SIDES
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.armature import Armature
from motiondoor.retarget.bone_mapping import name_tokens
from motiondoor.retarget.bone_mapping.name_tokens import BoneNames

VIRTUAL_NAME_BY_ROLE = {f"{side}_hand": f"(virtual {side} wrist)" for side in SIDES}
_FINGER_KEYWORDS = ("thumb", "finger", "index", "middle", "ring", "pinky", "little")
_WRIST_FRACTION = 0.85  # of the distance from the elbow to the knuckles


def find_handless_forearms(armature: Armature, skeleton: Skeleton) -> list[int]:
    """Return the left and right forearm joints if neither has a hand bone, and otherwise []."""
    bone_names = BoneNames(armature.skeleton.names)
    if any(
        bone_names.has_keyword(bone, *name_tokens.HAND_KEYWORDS)
        for bone in range(len(armature.bones))
    ):
        return []
    names, forearms = BoneNames(skeleton.names), []
    for side in SIDES:
        side_joints = [j for j in skeleton.get_descendants(-1) if names.get_side(j) == side]
        matches = names.rank_matches(side_joints, name_tokens.FOREARM_KEYWORDS)
        # Any other descendant may be a hand with an unknown name.
        if not matches or not all(
            names.has_keyword(joint, *_FINGER_KEYWORDS, *name_tokens.HELPER_KEYWORDS)
            for joint in skeleton.get_descendants(matches[0])
        ):
            return []
        forearms.append(matches[0])
    return forearms


def add_virtual_wrists(armature: Armature, skeleton: Skeleton, forearms: list[int]) -> Skeleton:
    """Append a wrist to the left and right joint of `forearms`, as the parent of its fingers."""
    names = BoneNames(skeleton.names)
    parents, wrist_positions = [*skeleton.parents, *forearms], []
    for wrist, forearm in enumerate(forearms, len(skeleton.names)):
        bone = armature.bones[armature.index_by_name[skeleton.names[forearm]]]
        children = skeleton.get_children(forearm)
        fingers = [joint for joint in children if names.has_keyword(joint, *_FINGER_KEYWORDS)]
        end_sites = [j for j in children if names.has_keyword(j, *name_tokens.END_KEYWORDS)]
        for finger in fingers:
            parents[finger] = wrist
        if fingers:
            knuckle_offset = skeleton.rest[fingers].mean(axis=0) - bone.head
            wrist_positions.append(bone.head + _WRIST_FRACTION * knuckle_offset)
        else:
            wrist_positions.append(skeleton.rest[end_sites[0]] if end_sites else bone.tail)
    return replace(
        skeleton,
        names=(*skeleton.names, *VIRTUAL_NAME_BY_ROLE.values()),
        parents=tuple(parents),
        rest=np.vstack([skeleton.rest, *wrist_positions]),
        tips={joint: tip for joint, tip in skeleton.tips.items() if joint not in forearms},
    )


def is_virtual_wrist(skeleton: Skeleton, joint: int) -> bool:
    """Return whether `add_virtual_wrists` added `joint`."""
    return skeleton.names[joint] in VIRTUAL_NAME_BY_ROLE.values()
