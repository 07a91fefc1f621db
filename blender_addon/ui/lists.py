# SPDX-License-Identifier: GPL-3.0-or-later
"""The rows of the panels' lists."""

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..properties import PART_LABELS
from ..scene import takes
from ..scene.armature_reader import get_active_armature


class _ListBase:
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: Any,
        item: Any,
        icon: int,
        active_data: Any,
        name: str,
    ) -> None:
        self.draw_row(layout.row(align=True), item, data)

    def draw_row(self, row: UILayout, item: Any, settings: Any) -> None:
        raise NotImplementedError


class Takes(_ListBase, UIList):
    bl_idname = "MOTIONDOOR_UL_takes"

    def draw_row(self, row: UILayout, item: Any, settings: Any) -> None:
        row.prop(item, "name", text="", emboss=False, icon="ACTION")
        icon_name = "SOLO_ON" if item.motiondoor.kept else "SOLO_OFF"
        row.prop(item.motiondoor, "kept", text="", emboss=False, icon=icon_name)

    def filter_items(self, context: Context, data: Any, name: str) -> tuple[list[int], list[int]]:
        armature, name_filter = get_active_armature(context), self.filter_name.lower()
        visibility_flags = (
            takes.is_take_of_rig(action, armature) and name_filter in action.name.lower()
            for action in data.actions
        )
        return [self.bitflag_filter_item * is_visible for is_visible in visibility_flags], []


class Periods(_ListBase, UIList):
    bl_idname = "MOTIONDOOR_UL_periods"

    def draw_row(self, row: UILayout, item: Any, settings: Any) -> None:
        def count_matching_periods(part: str) -> int:
            return sum(
                getattr(period, part) == getattr(item, part) for period in settings.periods[:50]
            )

        # Show the phrase that the fewest other periods have.
        part = min(
            PART_LABELS,
            key=lambda body_part: (
                not getattr(item, body_part),
                count_matching_periods(body_part),
                body_part != "trajectory",
            ),
        )
        split_layout = row.split(factor=0.22)
        split_layout.label(text=f"{item.seconds:.1f} s")
        split_layout.label(text=getattr(item, part) or "free", translate=False)


class Blocks(_ListBase, UIList):
    bl_idname = "MOTIONDOOR_UL_blocks"

    def draw_row(self, row: UILayout, item: Any, settings: Any) -> None:
        split_layout = row.split(factor=0.22)
        split_layout.label(text=f"{item.frames}")
        split_layout.label(text=item.prompt or "(no prompt)", translate=False)


class Marks(_ListBase, UIList):
    bl_idname = "MOTIONDOOR_UL_marks"

    def draw_row(self, row: UILayout, item: Any, settings: Any) -> None:
        kind_label = "Touch" if item.kind in ("left", "right") else item.kind.title()
        split_layout = row.split(factor=0.22)
        split_layout.label(text=f"{item.frame}")
        split_layout.label(
            text=f"{kind_label}: {item.target.name if item.target else '(no object)'}",
            translate=False,
        )


class Poses(_ListBase, UIList):
    bl_idname = "MOTIONDOOR_UL_poses"

    def draw_row(self, row: UILayout, item: Any, settings: Any) -> None:
        row.label(icon="KEYFRAME_HLT")
        row.prop(item, "frame", emboss=False)


def draw_list(layout: UILayout, settings: Any, name: str, is_movable: bool = False) -> Any:
    """Draw the list `name` with its buttons, and return the selected item or None."""
    row, rows = layout.row(), getattr(settings, name)
    row.template_list(
        f"MOTIONDOOR_UL_{name}",
        "",
        settings,
        name,
        settings,
        f"{name}_index",
        rows=4 if is_movable else 2,
    )
    button_column = row.column(align=True)
    button_column.operator("motiondoor.add_row", text="", icon="ADD").rows = name
    button_column.operator("motiondoor.remove_row", text="", icon="REMOVE").rows = name
    if is_movable:
        button_column.separator()
        for step, icon in ((-1, "TRIA_UP"), (1, "TRIA_DOWN")):
            operator = button_column.operator("motiondoor.move_row", text="", icon=icon)
            operator.rows, operator.step = name, step
    index = getattr(settings, f"{name}_index")
    return rows[index] if 0 <= index < len(rows) else None


CLASSES = (Takes, Periods, Blocks, Marks, Poses)
