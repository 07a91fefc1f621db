"""Detection of deform bones that neither parenting nor a constraint attaches to the body."""

from motiondoor.arrays import compute_norm
from motiondoor.retarget.armature import Armature
from motiondoor.retarget.humanoid import Humanoid


def find_detached_bones(armature: Armature, humanoid: Humanoid) -> dict[int, int]:
    """Return bone index -> the humanoid joint that the bone must follow."""
    return _find_duplicate_legs(armature, humanoid) | _find_orphan_bones(armature, humanoid)


def _find_duplicate_legs(armature: Armature, humanoid: Humanoid) -> dict[int, int]:
    """Find unconstrained copies of the legs, such as MMD's D bones after an export."""
    bones, rest_positions, joint_by_bone = armature.bones, humanoid.skeleton.rest, dict[int, int]()
    for leg in humanoid.bones.legs:
        joints, tolerance = [leg.upper, leg.lower, leg.end], 0.01 * humanoid.units_per_meter
        for foot_bone in (
            (compute_norm(armature.skeleton.rest - rest_positions[leg.end]) < tolerance)
            .nonzero()[0]
            .tolist()
        ):
            chain_joint_by_bone = dict(
                zip(armature.skeleton.get_ancestors(foot_bone)[::-1], joints[::-1], strict=False)
            )
            if len(chain_joint_by_bone) == len(joints) and all(
                bones[bone].deforms
                and not bones[bone].constraints
                and compute_norm(bones[bone].head - rest_positions[joint]) < tolerance
                for bone, joint in chain_joint_by_bone.items()
            ):
                joint_by_bone |= chain_joint_by_bone
    return joint_by_bone


def _find_orphan_bones(armature: Armature, humanoid: Humanoid) -> dict[int, int]:
    """Exporting only Rigify's DEF bones leaves its pelvis, breast and face bones on the root."""
    bone_map, skeleton, joint_by_bone = humanoid.bones, humanoid.skeleton, dict[int, int]()
    trunk_joints = [bone_map.hips, *bone_map.spine, *bone_map.neck, bone_map.head]
    for index, bone in enumerate(armature.bones):
        is_top_level = bone.parent < 0 or armature.bones[bone.parent].parent < 0
        if bone.name.startswith("DEF-") and is_top_level and not bone.constraints:
            joint = skeleton.names.index(bone.name) if bone.name in skeleton.names else None
            if joint is not None and bone_map.hips not in skeleton.get_ancestors(joint):
                distances = (
                    compute_norm(skeleton.rest[trunk_joints] - bone.head) / humanoid.units_per_meter
                )
                if distances.min() < 0.3 and joint not in skeleton.get_ancestors(bone_map.hips):
                    joint_by_bone[index] = trunk_joints[distances.argmin()]
    return joint_by_bone
