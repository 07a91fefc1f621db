# SPDX-License-Identifier: GPL-3.0-or-later
"""Selection of the active rig, and conversion of its bones in armature space."""

from typing import TYPE_CHECKING

import bpy

from motiondoor.errors import MotionDoorError
from motiondoor.retarget.bone_mapping import schema

if TYPE_CHECKING:
    from motiondoor.retarget.armature import Armature, Constraint
    from motiondoor.retarget.control_rig import ControlRig

_PARENT_CONSTRAINT_TYPES = ("ARMATURE", "CHILD_OF")


def get_active_armature(context: bpy.types.Context) -> bpy.types.Object | None:
    """Return the armature of the active object, or else of a selected object."""
    objects = context.view_layer.objects
    for candidate in (objects.active, *objects.selected):
        if candidate and (
            armature := candidate if candidate.type == "ARMATURE" else candidate.find_armature()
        ):
            return armature
    return None


def get_scene_fps(scene: bpy.types.Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def redraw_areas(context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


class RigHandle:
    """A reference to a rig by `session_uid`, since undo invalidates object references."""

    def __init__(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        self.context = context  # a view of the current state, which stays valid across undo
        self._armature_uid, self._scene_uid = armature.session_uid, context.scene.session_uid
        self.rig = read_rig(armature)
        self.fps = get_scene_fps(context.scene)
        self.update_object_space(armature)

    def update_object_space(self, armature: bpy.types.Object) -> None:
        """Store the object's matrices, which its animation may change before keys are written."""
        self.matrix_world = armature.matrix_world.copy()
        self.matrix_basis = armature.matrix_basis.copy()

    @property
    def armature(self) -> bpy.types.Object:
        armature = next(
            (
                candidate
                for candidate in bpy.data.objects
                if candidate.session_uid == self._armature_uid
            ),
            None,
        )
        is_same_scene = self.context.scene.session_uid == self._scene_uid
        if armature is None or not is_same_scene or not armature.users_scene:
            raise MotionDoorError("The rig was deleted, or its scene left, before it was animated.")
        _require_writable_armature(armature)
        if armature.data.bones.keys() != [*self.rig.armature.index_by_name]:
            raise MotionDoorError("The rig's bones changed before it was animated; try again.")
        return armature


def get_active_rig_handle(context: bpy.types.Context) -> RigHandle:
    """Return a handle to the active armature, or raise MotionDoorError if there is none."""
    armature = get_active_armature(context)
    if not armature:
        raise MotionDoorError("Select a rig first.")
    return RigHandle(context, armature)


def read_rig(armature: bpy.types.Object) -> "ControlRig":
    """Return the control rig, or raise MotionDoorError if `armature` cannot be keyed."""
    from motiondoor.retarget.control_rig import ControlRig

    _require_writable_armature(armature)
    bone_map_json = armature.motiondoor.bone_map
    return ControlRig.from_armature(
        read_armature(armature), schema.parse_bone_map(bone_map_json) if bone_map_json else None
    )


def read_armature(armature: bpy.types.Object) -> "Armature":
    """Return the rest bones and their constraints, in armature space and units."""
    import numpy as np

    from motiondoor.retarget.armature import Armature, Bone

    bones = armature.data.bones
    index_by_name = {name: bone_index for bone_index, name in enumerate(bones.keys())}
    matrix_values = np.empty(16 * len(bones), np.float32)
    tail_positions = np.empty(3 * len(bones), np.float32)
    bones.foreach_get("matrix_local", matrix_values)
    bones.foreach_get("tail_local", tail_positions)
    matrices = matrix_values.reshape(-1, 4, 4).swapaxes(1, 2).astype(float)
    parsed_bones = []
    for bone, matrix, tail in zip(bones, matrices, tail_positions.reshape(-1, 3), strict=True):
        parent_index = index_by_name[bone.parent.name] if bone.parent else -1
        parent_axes = matrices[parent_index, :3, :3] if parent_index >= 0 else np.eye(3)
        constraints = _read_constraints(armature, armature.pose.bones[bone.name], index_by_name)
        constraint_parents = [
            constraint.target
            for constraint in constraints
            if constraint.kind in _PARENT_CONSTRAINT_TYPES and constraint.influence > 0.5
        ]
        parsed_bones.append(
            Bone(
                name=bone.name,
                parent=constraint_parents[0]
                if constraint_parents and parent_index < 0
                else parent_index,
                head=matrix[:3, 3],
                tail=tail.astype(float),
                axes=matrix[:3, :3],
                location_axes=matrix[:3, :3] if bone.use_local_location else parent_axes,
                connected=bone.use_connect,
                inherits_rotation=bone.use_inherit_rotation,
                deforms=bone.use_deform,
                constraints=constraints,
            )
        )
    return Armature(tuple(parsed_bones))


def _read_constraints(
    armature: bpy.types.Object, bone: bpy.types.PoseBone, index_by_name: dict[str, int]
) -> tuple["Constraint", ...]:
    """Return the constraints of `bone` whose target is a bone of `armature`."""
    from motiondoor.retarget.armature import Constraint

    constraints = []
    for constraint in bone.constraints:
        target_source = constraint
        if constraint.type == "ARMATURE" and constraint.targets:
            target_source = max(constraint.targets, key=lambda target: target.weight)
        if (
            getattr(target_source, "target", None) != armature
            or getattr(target_source, "subtarget", "") not in index_by_name
        ):
            continue
        is_ik = constraint.type == "IK"
        constraints.append(
            Constraint(
                kind=constraint.type,
                target=index_by_name[target_source.subtarget],
                influence=constraint.influence * constraint.enabled,
                local=constraint.target_space not in ("WORLD", "POSE"),
                pole=index_by_name.get(constraint.pole_subtarget) if is_ik else None,
                pole_angle=constraint.pole_angle if is_ik else 0.0,
                chain_length=constraint.chain_count if is_ik else 0,
            )
        )
    return tuple(constraints)


def _require_writable_armature(armature: bpy.types.Object) -> None:
    library_override = armature.override_library
    if armature.library or (library_override and library_override.is_system_override):
        raise MotionDoorError("This rig is linked; make an editable library override of it first.")
    if armature.mode == "EDIT":
        raise MotionDoorError("Leave Edit Mode before animating this rig.")
    if armature.animation_data and armature.animation_data.use_tweak_mode:
        raise MotionDoorError("Leave the NLA's tweak mode before animating this rig.")
