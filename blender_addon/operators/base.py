# SPDX-License-Identifier: GPL-3.0-or-later
"""Operator base classes: error reporting, and modal polling of coroutines."""

import bpy
from bpy.types import Context, Event

from motiondoor.errors import MotionDoorError

from ..messages import translate_message
from ..scene.armature_reader import get_active_armature, redraw_areas
from ..session import session
from ..tasks import Coroutine, Task

_POLL_SECONDS = 0.01
_BLOCKING_TIMEOUT_SECONDS = 5.0


class BlockingOperator:
    """A mixin for an operator that runs synchronously on the active armature."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return get_active_armature(context) is not None

    def run_operation(self, context: Context, armature: bpy.types.Object) -> None:
        raise NotImplementedError

    def execute(self: bpy.types.Operator, context: Context) -> set[str]:
        try:
            self.run_operation(context, get_active_armature(context))
        except MotionDoorError as error:
            self.report({"ERROR"}, translate_message(error))
            return {"CANCELLED"}
        redraw_areas(context)
        return {"FINISHED"}


class ModalOperator:
    """A mixin for an operator that runs a coroutine."""

    bl_options = {"REGISTER", "UNDO"}
    _task: Task | None = None  # while this operator is modal

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        task = Task(self.create_coroutine(context))
        while not (status := self._advance_task(task, _BLOCKING_TIMEOUT_SECONDS)):
            pass
        return status

    def invoke(self, context: Context, event: Event) -> set[str]:
        return self.start_modal(context)

    def start_modal(self: bpy.types.Operator, context: Context) -> set[str]:
        if session.operator_task:
            self.report({"WARNING"}, "Wait for the motion under way, or press Esc to cancel it.")
            return {"CANCELLED"}
        task = Task(self.create_coroutine(context))
        if status := self._advance_task(task, 0):
            return status
        session.operator_task = self._task = task
        window_manager = context.window_manager
        session.operator_timer = window_manager.event_timer_add(
            _POLL_SECONDS, window=context.window
        )
        window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type not in ("ESC", "TIMER"):
            return {"PASS_THROUGH"}
        status: set[str] | None = {"CANCELLED"}
        try:
            if event.type == "TIMER" and self._task and self._task is session.operator_task:
                status = self._advance_task(self._task, 0)
        finally:
            if status:
                self.cancel(context)
        if context.area:
            for region in context.area.regions:
                if region.type == "UI":
                    region.tag_redraw()
        return status or {"PASS_THROUGH"}

    def cancel(self: bpy.types.Operator, context: Context) -> None:
        """Cancel the task. Blender also calls this on file load and on closing a file browser."""
        if self._task is session.operator_task:
            session.cancel_operator_task(context)
        redraw_areas(context)

    def _advance_task(self: bpy.types.Operator, task: Task, timeout: float) -> set[str] | None:
        try:
            if not task.advance_coroutine(timeout):
                return None
        except MotionDoorError as error:
            task.cancel()
            self.report({"ERROR"}, translate_message(error))
            return {"CANCELLED"}
        for message in task.notes or []:
            self.report({"WARNING"}, translate_message(message))
        return {"FINISHED"}
