# SPDX-License-Identifier: GPL-3.0-or-later
"""The add-on's runtime state, which is excluded from .blend files and from undo."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import bpy

from .tasks import Task


@dataclass
class AddonSession:
    operator_task: Task | None = None  # of the running modal operator
    operator_timer: bpy.types.Timer | None = None
    live_task: Task | None = None
    live_change: str = "prompt"  # what scheduled the draft: "prompt", "plan" or "seed"
    live_message: str = ""  # shown in the panel, since incomplete prompts often fail
    updates_suspended: bool = False

    @contextmanager
    def suspend_updates(self) -> Iterator[None]:
        """Prevent property changes inside the block from scheduling a Live draft."""
        was_suspended, self.updates_suspended = self.updates_suspended, True
        try:
            yield
        finally:
            self.updates_suspended = was_suspended

    def cancel_operator_task(self, context: bpy.types.Context) -> None:
        task, timer = self.operator_task, self.operator_timer
        self.operator_task = self.operator_timer = None
        if timer:
            context.window_manager.event_timer_remove(timer)
        if task:
            task.cancel()

    def cancel_live_task(self) -> None:
        task, self.live_task = self.live_task, None
        if task:
            task.cancel()


session = AddonSession()
