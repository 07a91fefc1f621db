# SPDX-License-Identifier: GPL-3.0-or-later
"""The operators on the panel's lists: periods, blocks, marks and key poses."""

from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object, Operator

from motiondoor.errors import MotionDoorError

from ..properties import PART_LABELS
from ..scene import actions
from ..scene.armature_reader import RigHandle, get_active_rig_handle, get_scene_fps
from ..tasks import Coroutine
from ..workflows import live_preview
from .base import BlockingOperator, ModalOperator

MAX_KEY_POSE_COUNT = 100
_LIST_ITEMS = [(name, name.title(), "") for name in ("periods", "blocks", "marks", "poses")]


class _ListOperator(BlockingOperator):
    bl_options = {"UNDO", "INTERNAL"}
    rows: EnumProperty(name="List", description="The list to change", items=_LIST_ITEMS)

    def run_operation(self, context: Context, armature: Object) -> None:
        settings, index_property = armature.motiondoor, f"{self.rows}_index"
        rows = getattr(settings, self.rows)
        index = self.edit_list(
            context, armature, rows, min(getattr(settings, index_property), len(rows) - 1)
        )
        setattr(settings, index_property, max(min(index, len(rows) - 1), 0))
        if self.rows == "periods":
            live_preview.handle_plan_change(None, context)

    def edit_list(self, context: Context, armature: Object, rows: Any, index: int) -> int:
        """Edit `rows` at the selected `index`, and return the index to select."""
        raise NotImplementedError


class AddRow(_ListOperator, Operator):
    """Add a row after the selected one. A key pose is the rig's pose now"""

    bl_idname, bl_label = "motiondoor.add_row", "Add"

    def edit_list(self, context: Context, armature: Object, rows: Any, index: int) -> int:
        scene, values = context.scene, dict[str, Any]()
        if self.rows == "poses":
            from ..scene.pose_sampler import sample_current_pose

            rig_handle = RigHandle(context, armature)
            return _add_pose(rig_handle, scene.frame_current, sample_current_pose(rig_handle))
        if self.rows == "periods" and rows:
            values = {name: getattr(rows[index], name) for name in (*PART_LABELS, "seconds")}
        elif self.rows == "blocks":
            values = {
                "frames": round(3 * get_scene_fps(scene)),
                "prompt": "" if rows else scene.motiondoor.prompt,
            }
        elif self.rows == "marks":
            candidates = (
                candidate
                for candidate in context.selected_objects
                if armature not in (candidate, candidate.parent)
            )
            values = {"frame": scene.frame_current, "target": next(candidates, None)}
        row = rows.add()
        for name, value in values.items():
            setattr(row, name, value)
        rows.move(len(rows) - 1, index + 1)
        return index + 1


class RemoveRow(_ListOperator, Operator):
    """Remove the selected row"""

    bl_idname, bl_label = "motiondoor.remove_row", "Remove"

    def edit_list(self, context: Context, armature: Object, rows: Any, index: int) -> int:
        if rows:
            rows.remove(index)
        return index


class MoveRow(_ListOperator, Operator):
    """Move the selected row earlier or later"""

    bl_idname, bl_label = "motiondoor.move_row", "Move"
    step: IntProperty(name="Step", description="-1 is earlier, and 1 later", default=1)

    def edit_list(self, context: Context, armature: Object, rows: Any, index: int) -> int:
        if 0 <= index + self.step < len(rows):
            rows.move(index, index + self.step)
        return index + self.step


class PosesFromKeys(ModalOperator, Operator):
    """Take a key pose from every keyed frame of the rig's action"""

    bl_idname, bl_label = "motiondoor.poses_from_keys", "From Keyframes"

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        from ..scene.pose_sampler import sample_animation

        rig_handle = get_active_rig_handle(context)
        action = actions.get_active_action(rig_handle.armature)
        fcurves = actions.get_channelbag(action, rig_handle.armature).fcurves if action else []
        frames = sorted(
            {
                round(keyframe.co.x)
                for fcurve in fcurves
                for keyframe in fcurve.keyframe_points[: MAX_KEY_POSE_COUNT + 1]
            }
        )
        if not 0 < len(frames) <= MAX_KEY_POSE_COUNT:
            raise MotionDoorError(
                f"The rig's action must have keys on 1 to {MAX_KEY_POSE_COUNT} frames, "
                f"but has {'more' if frames else 'none'}."
            )
        animation = yield from sample_animation(rig_handle, frames)
        for index, frame in enumerate(frames):
            _add_pose(rig_handle, frame, animation[[index]])
        return []


def _add_pose(rig_handle: RigHandle, frame: int, pose: Any) -> int:
    """Insert `pose` in frame order, replacing any pose at `frame`, and return its index."""
    from ..scene.pose_sampler import serialize_pose

    rows = rig_handle.armature.motiondoor.poses
    index = sum(row.frame < frame for row in rows)
    if index == len(rows) or rows[index].frame != frame:
        rows.add()
        rows.move(len(rows) - 1, index)
    rows[index].frame, rows[index].bones = frame, serialize_pose(rig_handle, pose)
    return index


CLASSES = (AddRow, RemoveRow, MoveRow, PosesFromKeys)
