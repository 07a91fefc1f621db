# SPDX-License-Identifier: GPL-3.0-or-later
"""The sidebar: the main panel and its collapsible subpanels."""

import textwrap
from typing import Any

import bpy
from bpy.types import Context, Panel, UILayout

from motiondoor.retarget.bone_mapping.schema import ROLES

from ..preferences import is_llm_planner_enabled
from ..properties import PART_LABELS, build_generation_properties
from ..scene import actions, takes
from ..scene.armature_reader import get_active_armature
from ..session import session
from .lists import draw_list

_GENERATION_PROPERTY_NAMES = tuple(build_generation_properties(for_operator=True))


class _SidebarPanel:
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Motion Door"


class Main(_SidebarPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_main", "Motion Door"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.motiondoor
        armature = get_active_armature(context)
        if armature:
            rig_label = f"{armature.name}, from frame {context.scene.frame_current}"
            layout.label(text=rig_label, icon="ARMATURE_DATA", translate=False)
        else:
            layout.label(text="No rig selected: adds a mannequin", icon="INFO")
        prompt_property = "confirmed_prompt" if is_llm_planner_enabled(context) else "prompt"
        layout.prop(settings, prompt_property, text="", placeholder="a person walks forward")
        button_row = layout.row()
        button_row.scale_y = 1.4
        if session.operator_task:
            button_row.progress(factor=session.operator_task.progress, text="Working (Esc cancels)")
        else:
            operator = button_row.operator("motiondoor.generate", text="Generate", icon="PLAY")
            for name in _GENERATION_PROPERTY_NAMES:
                setattr(operator, name, getattr(settings, name))
        message_column = layout.column(align=True)
        message = session.live_message if settings.live else ""
        for line in textwrap.wrap(message, context.region.width // 8):
            message_column.label(text=line, translate=False)


class _CollapsedPanel(_SidebarPanel):
    bl_parent_id, bl_options = Main.bl_idname, {"DEFAULT_CLOSED"}


class _RigPanel(_CollapsedPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return get_active_armature(context) is not None

    def draw(self: Panel, context: Context) -> None:
        self.layout.use_property_decorate = False
        self.draw_rig(self.layout, get_active_armature(context).motiondoor)

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        raise NotImplementedError


def _draw_properties(layout: UILayout, property_group: Any, *names: str) -> UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in names:
        column.prop(property_group, name)
    return column


class Options(_CollapsedPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_options", "Options"

    def draw(self, context: Context) -> None:
        settings = context.scene.motiondoor
        _draw_properties(self.layout, settings, "live", "seed", "variations", "ends")
        _draw_properties(self.layout, settings, "seconds").active = not settings.frames
        _draw_properties(self.layout, settings, "frames", "speed", "direction")
        self.layout.operator("motiondoor.apply_file", icon="FILE_FOLDER")


class Takes(_RigPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_takes", "Takes"

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        layout.template_list(
            "MOTIONDOOR_UL_takes", "", bpy.data, "actions", settings, "take_index", rows=3
        )
        take = actions.get_active_action(settings.id_data)
        if takes.is_take_of_rig(take, settings.id_data) and take.motiondoor.model:
            layout.label(text=f"Seed {take.motiondoor.seed}, model {take.motiondoor.model}")
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for name in ("mirror_take", "fit_take", "mark_footsteps", "push_take", "discard_takes"):
            grid.operator(f"motiondoor.{name}")
        grid.operator("motiondoor.export_takes", text="Export Kept")


class Plan(_RigPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_plan", "Plan"

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        if period := draw_list(layout, settings, "periods", is_movable=True):
            layout.prop(period, "seconds")
            column = layout.column(align=True)
            for part, label in PART_LABELS.items():
                row = column.split(factor=0.25, align=True)
                row.label(text=label)
                row.prop(period, part, text="", placeholder="free")
        layout.operator("motiondoor.generate_from_plan", icon="FILE_REFRESH")


class Regenerate(_RigPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_regenerate", "Regenerate a Part"

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        column = layout.column(align=True)
        for parts in (("head",), ("left_arm", "spine", "right_arm"), ("legs",)):
            row = column.row(align=True)
            for part in parts:
                row.prop_enum(settings, "redo_parts", part)
        layout.prop(settings, "redo_all_frames")
        row = layout.row(align=True)
        row.enabled = not settings.redo_all_frames
        row.prop(settings, "redo_start")
        row.prop(settings, "redo_end")
        layout.prop(settings, "redo_prompt", text="", placeholder="Empty follows the plan")
        layout.operator("motiondoor.regenerate", icon="FILE_REFRESH")


class Marks(_RigPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_marks", "Path and Marks"

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        _draw_properties(layout, settings, "path", "ground")
        layout.label(text="Marks")
        if mark := draw_list(layout, settings, "marks"):
            _draw_properties(layout, mark, "kind", "target", "frame", "use_end_frame")
            if mark.use_end_frame:
                _draw_properties(layout, mark, "end_frame")


class Poses(_RigPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_poses", "Key Poses"

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        draw_list(layout, settings, "poses")
        layout.operator("motiondoor.poses_from_keys", icon="KEYFRAME")


class Sequence(_RigPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_sequence", "Sequence"

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        _draw_properties(layout, settings, "sequence_start")
        if block := draw_list(layout, settings, "blocks", is_movable=True):
            layout.prop(block, "prompt", text="", placeholder="What happens in this block")
            _draw_properties(layout, block, "frames", "seed")
        column = layout.column(align=True)
        column.operator("motiondoor.generate_sequence", icon="PLAY")
        column.operator("motiondoor.regenerate_block", icon="FILE_REFRESH")


class Rig(_RigPanel, Panel):
    bl_idname, bl_label = "MOTIONDOOR_PT_rig", "Rig"

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        _draw_properties(
            layout, settings, "root_motion", "avoid_collisions", "arm_spacing", "key_error"
        )


class BoneMap(_RigPanel, Panel):
    bl_idname, bl_label, bl_parent_id = "MOTIONDOOR_PT_bone_map", "Bone Map", Rig.bl_idname

    def draw_rig(self, layout: UILayout, settings: Any) -> None:
        row = layout.row(align=True)
        row.label(text="Corrected" if settings.bone_map else "Automatic")
        for name, icon in (("reset", "LOOP_BACK"), ("import", "IMPORT"), ("export", "EXPORT")):
            row.operator(f"motiondoor.{name}_bone_map", text="", icon=icon)
        column = _draw_properties(layout, settings)
        for role in ROLES:
            column.prop_search(settings.bones, role, settings.id_data.data, "bones")


CLASSES = (Main, Options, Takes, Plan, Regenerate, Marks, Poses, Sequence, Rig, BoneMap)
