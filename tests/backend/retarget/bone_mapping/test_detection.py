import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories import build_random_rig
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.bone_mapping.detection import find_roles
from motiondoor.retarget.bone_mapping.name_tokens import BoneNames
from motiondoor.retarget.bone_mapping.schema import assemble_bone_map
from motiondoor.retarget.finger_chains import find_hand
from rig_families import RIG_FAMILIES, build_skeleton

NAME_TRANSFORMS = {
    "plain": str,
    "upper": str.upper,
    "lower": str.lower,
    "prefix": "Character_{}".format,
    "namespace": "Armature|character:{}".format,
}


def rename_joints(skeleton, names):
    return Skeleton(tuple(names), skeleton.parents, skeleton.rest)


@pytest.mark.parametrize("renaming", NAME_TRANSFORMS)
@pytest.mark.parametrize("family", RIG_FAMILIES)
def test_all_roles_are_detected_by_name(family, renaming):
    original_skeleton, expected_roles = build_skeleton(family)
    skeleton = rename_joints(
        original_skeleton, map(NAME_TRANSFORMS[renaming], original_skeleton.names)
    )
    actual_roles = find_roles(skeleton)
    assemble_bone_map(skeleton, actual_roles)
    for side in ("left", "right"):
        wrist_joint, elbow_joint = actual_roles[f"{side}_hand"], actual_roles[f"{side}_forearm"]
        hand = find_hand(
            skeleton,
            BoneNames(skeleton.names),
            wrist_joint,
            skeleton.compute_rest_distance(elbow_joint, wrist_joint),
        )
        actual_roles |= {f"{side}_thumb": hand.thumb[0], f"{side}_index": hand.fingers[0][0]}
    assert {role: original_skeleton.names[joint] for role, joint in actual_roles.items()} == {
        role: original_skeleton.names[joint] for role, joint in expected_roles.items()
    }


@pytest.mark.parametrize("family", RIG_FAMILIES)
def test_limbs_and_head_are_detected_by_structure(family):
    original_skeleton, expected_roles = build_skeleton(family)
    actual_roles = find_roles(
        rename_joints(original_skeleton, map(str, range(len(original_skeleton.names))))
    )
    required_roles = ("head", "upper_arm", "forearm", "hand", "thigh", "shin", "foot")
    roles = [role for role in expected_roles if role.endswith(required_roles)]
    assert {role: original_skeleton.names[actual_roles[role]] for role in roles} == {
        role: original_skeleton.names[expected_roles[role]] for role in roles
    }


@given(st.integers(0, 10_000), st.booleans())
def test_roles_of_random_rigs_are_detected_by_structure(seed, loose_feet):
    skeleton, original_names = build_random_rig(seed, opaque=True, loose_feet=loose_feet)
    actual_roles = {role: original_names[joint] for role, joint in find_roles(skeleton).items()}
    expected_roles = {
        "hips": "pelvis",
        "head": "head",
        "left_upper_arm": "upperarm_l",
        "left_hand": "hand_l",
    }
    expected_roles |= {"right_forearm": "lowerarm_r", "left_shin": "calf_l", "right_foot": "foot_r"}
    assert expected_roles.items() <= actual_roles.items()
