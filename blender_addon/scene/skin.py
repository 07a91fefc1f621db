# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the meshes that an armature deforms, for the character's collision volumes."""

import bpy
import numpy as np

from motiondoor.retarget.skin import SkinnedMesh


def read_skinned_meshes(scene: bpy.types.Scene, armature: bpy.types.Object) -> list[SkinnedMesh]:
    """Return the meshes with an Armature modifier on `armature`, at rest and in its space."""
    return [
        _read_mesh(candidate, armature)
        for candidate in scene.objects
        if candidate.type == "MESH"
        and not candidate.hide_render
        and any(
            modifier.type == "ARMATURE" and modifier.object == armature
            for modifier in candidate.modifiers
        )
    ]


def _read_mesh(mesh_object: bpy.types.Object, armature: bpy.types.Object) -> SkinnedMesh:
    mesh = mesh_object.data
    vertices = np.empty(3 * len(mesh.vertices), np.float32)
    triangles = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.vertices.foreach_get("co", vertices)
    mesh.loop_triangles.foreach_get("vertices", triangles)
    mesh_to_armature = np.array(armature.matrix_world.inverted_safe() @ mesh_object.matrix_world)
    bones = armature.data.bones
    index_by_name = {bone.name: index for index, bone in enumerate(bones) if bone.use_deform}
    bone_by_group = {
        group.index: index_by_name[group.name]
        for group in mesh_object.vertex_groups
        if group.name in index_by_name
    }

    def get_dominant_bone(vertex_index: int) -> int:
        groups = mesh.vertices[vertex_index].groups
        weights = [
            (group_element.weight, bone_by_group[group_element.group])
            for group_element in groups
            if group_element.group in bone_by_group
        ]
        return max(weights, default=(0, -1))[1]

    vertices = vertices.reshape(-1, 3) @ mesh_to_armature[:3, :3].T + mesh_to_armature[:3, 3]
    return SkinnedMesh(vertices, triangles.reshape(-1, 3), get_dominant_bone)
