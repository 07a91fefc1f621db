# SPDX-License-Identifier: GPL-3.0-or-later
"""The operators on takes."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object, Operator

from motiondoor.errors import MotionDoorError

from ..preferences import PATH_OPTIONS
from ..scene import actions, takes
from ..scene.armature_reader import get_active_armature
from ..scene.identity import separate_duplicates
from ..tasks import Coroutine
from .base import BlockingOperator, ModalOperator

_MAX_LISTED_FILES = 3


class _ActionOperator:
    @classmethod
    def poll(cls, context: Context) -> bool:
        armature = get_active_armature(context)
        action = armature and actions.get_active_action(armature)
        return bool(action and not action.library)


class MirrorTake(_ActionOperator, ModalOperator, Operator):
    """Make a take that swaps left and right"""

    bl_idname, bl_label = "motiondoor.mirror_take", "Mirror"

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        from ..workflows.take_editing import mirror_take

        yield from mirror_take(context)
        return []


class FitTake(_ActionOperator, BlockingOperator, Operator):
    """Make a copy of the take, sped up or slowed down to fill a frame range"""

    bl_idname, bl_label = "motiondoor.fit_take", "Fit to Range"

    start: IntProperty(name="From", description="The take's new first frame", default=1)
    end: IntProperty(name="To", description="Its new last frame", default=100)

    def invoke(self, context: Context, event: Event) -> set[str]:
        scene = context.scene
        self.start, self.end = scene.frame_start, scene.frame_end
        if scene.use_preview_range:
            self.start, self.end = scene.frame_preview_start, scene.frame_preview_end
        return context.window_manager.invoke_props_dialog(self)

    def run_operation(self, context: Context, armature: Object) -> None:
        from ..scene.fcurves import retime_keyframes

        source_action = actions.require_active_action(armature)
        first_frame, last_frame = actions.get_frame_range(source_action, armature)
        if self.end <= self.start or last_frame <= first_frame:
            raise MotionDoorError(
                f"The take ({first_frame:g} to {last_frame:g}) and the range ({self.start} to "
                f"{self.end}) must each span more than one frame."
            )
        take = actions.copy_rig_action(source_action, armature)
        scale = (self.end - self.start) / (last_frame - first_frame)
        offset = self.start - first_frame * scale
        for fcurve in actions.get_channelbag(take, armature).fcurves:
            retime_keyframes(fcurve, scale, offset)
        for marker in take.pose_markers:
            marker.frame = round(marker.frame * scale + offset)
        if take.use_frame_range:
            take.frame_range = (self.start, self.end)
        takes.register_take(take, armature)
        actions.assign_action(armature, take)
        actions.unhide_action(armature)


class MarkFootsteps(_ActionOperator, ModalOperator, Operator):
    """Add a pose marker to the action wherever a foot lands"""

    bl_idname, bl_label = "motiondoor.mark_footsteps", "Mark Footsteps"

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        from ..workflows.take_editing import mark_footsteps

        footstep_count = yield from mark_footsteps(context)
        hint = "The Action Editor shows them under Marker > Show Pose Markers."
        self.report({"INFO"}, f"Marked {footstep_count} footsteps. {hint}")
        return []


class PushDown(_ActionOperator, BlockingOperator, Operator):
    """Put the take on a new NLA track"""

    bl_idname, bl_label = "motiondoor.push_take", "Push to NLA"

    def run_operation(self, context: Context, armature: Object) -> None:
        animation_data = armature.animation_data
        if animation_data.use_tweak_mode:
            raise MotionDoorError("Leave the NLA's tweak mode first.")
        actions.store_playback_settings(armature)
        actions.unhide_action(armature)
        # With no strip below it, Blender plays the active action without its blending.
        is_blended = animation_data.use_nla and actions.has_strips(armature)
        take, track = animation_data.action, animation_data.nla_tracks.new()
        first_frame, last_frame = actions.get_frame_range(take, armature)
        strip = track.strips.new(take.name, round(first_frame), take)
        if actions.HAS_SLOTS:
            strip.action_slot = actions.get_action_slot(take, armature)
            if len(take.slots) > 1:  # the new strip spans the keys of all slots
                strip.action_frame_start, strip.action_frame_end = first_frame, last_frame
        strip.extrapolation = animation_data.action_extrapolation
        if strip.extrapolation == "HOLD" and len(animation_data.nla_tracks) > 1:
            strip.extrapolation = "HOLD_FORWARD"  # or it hides the tracks below until it starts
        if is_blended:
            strip.blend_type = animation_data.action_blend_type
            if animation_data.action_influence < 1:
                strip.influence = animation_data.action_influence
                strip.use_animated_influence = True
        track.name, animation_data.action, animation_data.use_nla = take.name, None, True
        animation_data.action_blend_type, animation_data.action_influence = "REPLACE", 1


class DiscardTakes(BlockingOperator, Operator):
    """Delete this rig's takes that are not kept, edited, renamed, assets or in use"""

    bl_idname, bl_label = "motiondoor.discard_takes", "Discard Others"

    def invoke(self, context: Context, event: Event) -> set[str]:
        return context.window_manager.invoke_confirm(self, event, message=f"{self.__doc__}?")

    def run_operation(self, context: Context, armature: Object) -> None:
        separate_duplicates()
        rig_takes = takes.list_takes(armature)
        disposable_takes = [take for take in rig_takes if takes.is_disposable(take)]
        for take in disposable_takes:
            bpy.data.actions.remove(take)
        self.report({"INFO"}, f"Discarded {len(disposable_takes)} of {len(rig_takes)} takes.")


class ExportTakes(BlockingOperator, Operator):
    """Export the kept takes on this rig, for a game engine"""

    bl_idname, bl_label = "motiondoor.export_takes", "Export Kept Takes"
    bl_options = {"REGISTER"}

    filepath: StringProperty(
        name="File",
        description="With a file for each take, the start of their names",
        subtype="FILE_PATH",
        options=PATH_OPTIONS,
    )
    kind: EnumProperty(
        name="Format",
        description="The files to write",
        items=[
            ("GLB", "One GLB", "One glTF file with every take"),
            ("GLB_EACH", "GLB per Take", "A glTF file for each take"),
            ("FBX_EACH", "FBX per Take", "An FBX file for each take"),
        ],
    )
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    overwrite: BoolProperty(
        name="Overwrite",
        description="Replace existing files whose names are derived from the file path",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        from ..scene.export import sanitize_file_name

        self.filepath = (
            self.filepath or f"{sanitize_file_name(get_active_armature(context).name)}.glb"
        )
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        previous_path, self.filepath = self.filepath, str(self._get_output_path())
        return bool(previous_path != self.filepath)

    def run_operation(self, context: Context, armature: Object) -> None:
        from ..scene.export import assign_output_paths, export_takes

        kept_takes = [take for take in takes.list_takes(armature) if take.motiondoor.kept]
        if not kept_takes:
            raise MotionDoorError("No take is kept; tick the star of each one to export.")
        path = self._get_output_path()
        takes_by_path = assign_output_paths(kept_takes, path, file_per_take=self.kind != "GLB")
        # The file browser has already warned about the one path that the user chose.
        selected_path = Path(bpy.path.abspath(self.filepath))
        existing_names = [
            output_path.name
            for output_path in takes_by_path
            if output_path != selected_path and output_path.exists()
        ]
        if existing_names and not self.overwrite:
            self._request_overwrite(existing_names)
            return
        export_takes(context, armature, takes_by_path)
        self.report({"INFO"}, f"Exported {len(kept_takes)} takes to {path.parent}.")

    def _request_overwrite(self, existing_names: list[str]) -> None:
        file_names = ", ".join(existing_names[:_MAX_LISTED_FILES])
        if (unlisted_count := len(existing_names) - _MAX_LISTED_FILES) > 0:
            file_names += f" and {unlisted_count} more"
        if bpy.app.background or not self.options.is_invoke:
            raise MotionDoorError(
                f"The export would replace {file_names}; pass overwrite=True or another filepath."
            )
        bpy.ops.motiondoor.confirm_export(
            "INVOKE_DEFAULT", filepath=self.filepath, kind=self.kind, file_names=file_names
        )

    def _get_output_path(self) -> Path:
        path = Path(bpy.path.abspath(self.filepath))
        if path.is_dir():
            path /= "takes"
        stem = path.stem if path.suffix.lower() in (".glb", ".fbx") else path.name
        return path.with_name(f"{stem}.{self.kind[:3].lower()}")


class ConfirmExport(Operator):
    """Export the kept takes over the existing files"""

    bl_idname, bl_label = "motiondoor.confirm_export", "Overwrite Files?"
    bl_options = {"INTERNAL"}

    filepath: StringProperty(options={"HIDDEN"})
    kind: StringProperty(options={"HIDDEN"})
    file_names: StringProperty(options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        return context.window_manager.invoke_confirm(
            self, event, message=self.file_names, confirm_text="Overwrite", icon="WARNING"
        )

    def execute(self, context: Context) -> set[str]:
        try:
            bpy.ops.motiondoor.export_takes(filepath=self.filepath, kind=self.kind, overwrite=True)
        except RuntimeError as error:
            self.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        self.report({"INFO"}, f"Replaced {self.file_names}.")
        return {"FINISHED"}


CLASSES = (MirrorTake, FitTake, MarkFootsteps, PushDown, DiscardTakes, ExportTakes, ConfirmExport)
