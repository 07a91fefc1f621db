# SPDX-License-Identifier: GPL-3.0-or-later
"""The bone map that the panel displays: the stored one, or else the detected one."""

from contextlib import suppress

import bpy

from motiondoor.errors import MotionDoorError
from motiondoor.retarget.bone_mapping import schema

from .armature_reader import read_armature

# The panel reads the map once for each role on every redraw.
_bone_map_cache: dict[tuple[int, tuple[str, ...]], dict[str, str]] = {}


def get_displayed_bone_map(armature: bpy.types.Object) -> dict[str, str]:
    if armature.type != "ARMATURE":
        return {}
    if bone_map_json := armature.motiondoor.bone_map:
        with suppress(MotionDoorError):
            return schema.parse_bone_map(bone_map_json)
        return {}
    cache_key = (armature.session_uid, tuple(armature.data.bones.keys()))
    if cache_key not in _bone_map_cache:
        _bone_map_cache.clear()
        _bone_map_cache[cache_key] = _detect_bone_map(armature)
    return _bone_map_cache[cache_key]


def set_bone_role(armature: bpy.types.Object, role: str, name: str) -> None:
    armature.motiondoor.bone_map = schema.serialize_bone_map(
        get_displayed_bone_map(armature) | {role: name}
    )


def _detect_bone_map(armature: bpy.types.Object) -> dict[str, str]:
    """Return bone names by role. If detection fails, return the partial name-based map."""
    from motiondoor.retarget.bone_mapping.detection import find_roles
    from motiondoor.retarget.bone_mapping.name_based import find_limbs_by_name
    from motiondoor.retarget.bone_mapping.name_tokens import BoneNames
    from motiondoor.retarget.control_rig import list_body_candidates
    from motiondoor.retarget.virtual_wrists import add_virtual_wrists, find_handless_forearms

    armature_data = read_armature(armature)
    skeletons = list_body_candidates(armature_data)
    for skeleton in skeletons:
        with suppress(MotionDoorError):
            forearms = find_handless_forearms(armature_data, skeleton)
            roles = find_roles(
                add_virtual_wrists(armature_data, skeleton, forearms) if forearms else skeleton
            )
            joint_count = len(skeleton.names)  # without virtual wrists
            return {
                role: skeleton.names[joint] for role, joint in roles.items() if joint < joint_count
            }
    roles = find_limbs_by_name(skeletons[0], BoneNames(skeletons[0].names))
    return {role: skeletons[0].names[joint] for role, joint in roles.items()}
