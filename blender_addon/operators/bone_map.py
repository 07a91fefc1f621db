# SPDX-License-Identifier: GPL-3.0-or-later
"""The operators on a rig's bone map."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object, Operator
from bpy_extras.io_utils import ExportHelper, ImportHelper

from motiondoor.atomic_write import write_atomically
from motiondoor.retarget.bone_mapping import schema

from ..preferences import PATH_OPTIONS
from ..scene.armature_reader import read_armature
from ..scene.bone_map import get_displayed_bone_map
from .base import BlockingOperator


class ResetBoneMap(BlockingOperator, Operator):
    """Forget the corrections, and find the bones automatically"""

    bl_idname, bl_label = "motiondoor.reset_bone_map", "Reset Bone Map"

    def run_operation(self, context: Context, armature: Object) -> None:
        armature.motiondoor.bone_map = ""


class ExportBoneMap(BlockingOperator, ExportHelper, Operator):
    """Save the bone map, for another file or for building a dataset"""

    bl_idname, bl_label = "motiondoor.export_bone_map", "Export Bone Map"
    bl_options = {"REGISTER"}
    filename_ext = ".json"
    filepath: StringProperty(
        name="File", description="A bone map, as JSON", subtype="FILE_PATH", options=PATH_OPTIONS
    )
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run_operation(self, context: Context, armature: Object) -> None:
        with write_atomically(Path(bpy.path.abspath(self.filepath))) as path:
            path.write_text(schema.serialize_bone_map(get_displayed_bone_map(armature)))


class ImportBoneMap(BlockingOperator, ImportHelper, Operator):
    """Use a saved bone map on this rig"""

    bl_idname, bl_label = "motiondoor.import_bone_map", "Import Bone Map"
    filepath: StringProperty(
        name="File", description="A bone map, as JSON", subtype="FILE_PATH", options=PATH_OPTIONS
    )
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run_operation(self, context: Context, armature: Object) -> None:
        from motiondoor.retarget.control_rig import ControlRig

        bone_name_by_role = schema.load_bone_map(Path(bpy.path.abspath(self.filepath)))
        # Validate first, so that an invalid map does not replace the stored one.
        ControlRig.from_armature(read_armature(armature), bone_name_by_role)
        armature.motiondoor.bone_map = schema.serialize_bone_map(bone_name_by_role)


CLASSES = (ResetBoneMap, ExportBoneMap, ImportBoneMap)
