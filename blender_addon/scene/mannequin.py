# SPDX-License-Identifier: GPL-3.0-or-later
"""The default character, which is added when no rig is selected."""

import bpy
import numpy as np

from motiondoor.motion.canonical_skeleton import TRUNK_JOINTS
from motiondoor.motion.fingers import SKELETON_WITH_FINGERS
from motiondoor.motion.mannequin import build_mannequin_mesh

_CANONICAL_TO_BLENDER_MATRIX = np.array(
    [[1, 0, 0], [0, 0, 1], [0, -1, 0]]
)  # for row vectors: Z up, facing -Y


def add_mannequin(context: bpy.types.Context) -> bpy.types.Object:
    """Add the mannequin at the 3D cursor, and return its armature, selected and active."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    armature = bpy.data.objects.new("Mannequin", bpy.data.armatures.new("Mannequin"))
    armature.location = context.scene.cursor.location
    armature.data.display_type = "STICK"
    is_collection_visible = context.view_layer.active_layer_collection.is_visible
    collection = (
        context.collection
        if is_collection_visible and not context.collection.library
        else context.scene.collection
    )
    collection.objects.link(armature)
    for selected_object in list(context.view_layer.objects.selected):
        selected_object.select_set(False)
    armature.select_set(True)
    context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    _add_bones(armature.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")
    collection.objects.link(_create_body_mesh(armature))
    return armature


def _add_bones(edit_bones: bpy.types.ArmatureEditBones) -> None:
    skeleton = SKELETON_WITH_FINGERS
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        # A bone points at its child in the trunk, or at the middle finger.
        children = sorted(
            skeleton.get_children(joint),
            key=lambda child: child not in TRUNK_JOINTS and "middle" not in skeleton.names[child],
        )
        bone_vector = skeleton.offsets[children[0]] if children else skeleton.tips[joint]
        bone = edit_bones.new(name)
        bone.head = skeleton.rest[joint] @ _CANONICAL_TO_BLENDER_MATRIX
        bone.tail = (skeleton.rest[joint] + bone_vector) @ _CANONICAL_TO_BLENDER_MATRIX
        bone.parent = edit_bones[skeleton.names[parent]] if parent >= 0 else None


def _create_body_mesh(armature: bpy.types.Object) -> bpy.types.Object:
    vertices, triangles, vertex_joints = build_mannequin_mesh()
    mesh = bpy.data.meshes.new("Mannequin Body")
    mesh.from_pydata(
        (vertices @ _CANONICAL_TO_BLENDER_MATRIX).tolist(), [], triangles.tolist(), shade_flat=False
    )
    mesh_object = bpy.data.objects.new("Mannequin Body", mesh)
    mesh_object.parent = armature
    for joint, name in enumerate(SKELETON_WITH_FINGERS.names):
        mesh_object.vertex_groups.new(name=name).add(
            np.flatnonzero(vertex_joints == joint).tolist(), 1.0, "REPLACE"
        )
    mesh_object.modifiers.new("Armature", "ARMATURE").object = armature
    return mesh_object
