import numpy as np
import pytest

from factories import build_keyed_motion, build_random_motion
from motiondoor.arrays import X, Z, compute_dot_product, normalize_vectors
from motiondoor.errors import RigError
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, CANONICAL_SKELETON
from motiondoor.motion.root_motion import RootTransform
from motiondoor.retarget.armature import Armature, Bone
from motiondoor.retarget.baking import BakeOptions, bake_motion
from motiondoor.retarget.control_rig import ControlRig

SIDE_SIGNS = {"L": np.array([1, 1, 1]), "R": np.array([-1, 1, 1])}
ARM_CHAIN = ("clavicle", "upper_arm", "forearm", "hand")


def build_armature(arm_chain=ARM_CHAIN, finger_names=()):
    """Return a T-pose armature. A bone is at the joint whose name it contains."""
    rest = CANONICAL_SKELETON.rest
    head_by_role = dict(zip(ARM_CHAIN, rest[ARM_JOINTS[0]], strict=True))
    head_by_role |= {"paw": rest[20], "thigh": rest[1], "shin": rest[4], "foot": rest[7]}
    rows = {"hips": (None, rest[0]), "chest": ("hips", rest[9]), "head": ("chest", rest[15])}
    for side, signs in SIDE_SIGNS.items():
        for parent, chain in (("hips", ("thigh", "shin", "foot")), ("chest", arm_chain)):
            for name in chain:
                head = next(head for role, head in head_by_role.items() if role in name)
                rows[f"{name}.{side}"] = (parent, head * signs)
                parent = f"{name}.{side}"
        for index, name in enumerate(finger_names):
            knuckle = rest[20] + (0, 0, 0.03 - 0.03 * index)
            rows[f"{name}_1.{side}"] = (parent, knuckle * signs)
            rows[f"{name}_2.{side}"] = (f"{name}_1.{side}", (knuckle + 0.05 * X) * signs)
    index_by_name = {name: index for index, name in enumerate(rows)}
    return Armature(
        tuple(
            Bone(
                name,
                index_by_name.get(parent, -1),
                head,
                head + 0.25 * np.sign(head[0]) * ("arm" in name) * X + 0.01 * Z,
                np.eye(3),
                np.eye(3),
            )
            for name, (parent, head) in rows.items()
        )
    )


def get_left_arm_names(rig):
    arm, names = rig.humanoid.bones.arms[0], rig.humanoid.skeleton.names
    joints = (arm.collar_or_toes, arm.upper, arm.lower, arm.end)
    return [names[joint].removesuffix(".L") for joint in joints if joint is not None]


@pytest.mark.parametrize("pattern", ["ROOT-{}", "{}_socket", "HNG-{}", "{}_offset"])
@pytest.mark.parametrize("role", ["upper_arm", "forearm"])
@pytest.mark.parametrize("expected", [ARM_CHAIN, ARM_CHAIN[1:]])
def test_socket_bone_has_no_role(pattern, role, expected):
    chain = list(expected)
    chain.insert(chain.index(role), pattern.format(role))
    assert get_left_arm_names(ControlRig.from_armature(build_armature(chain))) == list(expected)


@pytest.mark.parametrize("finger_names", [(), ("thumb", "finger_a", "finger_b")])
@pytest.mark.parametrize("chain", [ARM_CHAIN[:3], ARM_CHAIN[1:3]])
def test_arm_without_a_hand_bone_follows_the_motion(chain, finger_names):
    armature = build_armature(chain, finger_names)
    motion = build_keyed_motion(
        1, left_shoulder=(0, 0, 40), left_elbow=(0, -60, 0), left_wrist=(30, 0, 50)
    )
    rig = ControlRig.from_armature(armature)
    baked = bake_motion(motion, rig, RootTransform(), BakeOptions())
    for name, joint in (("upper_arm.L", 16), ("forearm.L", 18)):
        actual = baked.expected[armature.index_by_name[name]].rotation[..., 0]
        expected = normalize_vectors(motion.positions[:, joint + 2] - motion.positions[:, joint])
        assert compute_dot_product(actual, expected).min() > np.cos(np.radians(5))


@pytest.mark.parametrize("seed", range(3))
def test_fingers_stay_attached_to_a_forearm_without_a_hand_bone(seed):
    armature = build_armature(ARM_CHAIN[:3], ("thumb", "finger_a", "finger_b"))
    rig = ControlRig.from_armature(armature)
    baked = bake_motion(build_random_motion(seed), rig, RootTransform(), BakeOptions())
    for name in ("forearm.L", "thumb_1.L", "finger_a_1.R"):
        assert np.abs(baked.channels[armature.index_by_name[name]].position).max() < 1e-6


def test_hand_with_an_unknown_name_is_still_mapped():
    chain = [*ARM_CHAIN[:3], "paw"]
    assert get_left_arm_names(ControlRig.from_armature(build_armature(chain))) == chain


def test_bone_map_may_omit_both_hands_but_not_one():
    armature = build_armature()
    bone_map = {"hips": "hips", "chest": "chest", "head": "head"} | {
        f"{side}_{role}": f"{role}.{side[0].upper()}"
        for side in ("left", "right")
        for role in ("upper_arm", "forearm", "thigh", "shin", "foot")
    }
    rig = ControlRig.from_armature(armature, bone_map)
    baked = bake_motion(build_random_motion(0), rig, RootTransform(), BakeOptions())
    assert armature.index_by_name["hand.L"] not in baked.channels
    with pytest.raises(RigError, match="no right hand"):
        ControlRig.from_armature(armature, bone_map | {"left_hand": "hand.L"})
