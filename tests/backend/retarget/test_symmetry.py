import pytest

from motiondoor.retarget.symmetry import find_bone_mirrors
from retarget_factories import build_rig
from rig_families import RIG_FAMILIES, build_skeleton


@pytest.mark.parametrize("family", RIG_FAMILIES)
def test_each_role_mirrors_to_its_opposite(family):
    skeleton, roles = build_skeleton(family)
    bone_mirrors = find_bone_mirrors(build_rig(skeleton))
    for role, joint in roles.items():
        opposite_joint = roles[role.replace("left_", "right_")]
        if not role.startswith("right_"):
            assert (
                bone_mirrors[skeleton.names[joint]].opposite_name == skeleton.names[opposite_joint]
            )
