# SPDX-License-Identifier: GPL-3.0-or-later
"""Live mode: debounced generation on property changes. A newer change cancels the pending draft."""

from typing import Any

import bpy

from motiondoor.errors import MotionDoorError

from ..messages import translate_message
from ..preferences import is_llm_planner_enabled
from ..scene.armature_reader import get_active_armature, redraw_areas
from ..session import session
from ..tasks import Task

_POLL_SECONDS = 0.01
_DEBOUNCE_SECONDS = 0.06  # a dragged slider changes on every redraw
_LLM_DEBOUNCE_SECONDS = 1.0  # each request to an LLM may be billed


def handle_prompt_keystroke(_: Any, context: bpy.types.Context) -> None:
    """Schedule a draft, unless the planner is an LLM: see SceneSettings.confirmed_prompt."""
    if not is_llm_planner_enabled(context):
        _schedule_draft(context, "prompt")


def handle_prompt_confirmation(_: Any, context: bpy.types.Context) -> None:
    _schedule_draft(context, "prompt")


def handle_option_change(_: Any, context: bpy.types.Context) -> None:
    debounce_seconds = (
        _LLM_DEBOUNCE_SECONDS if is_llm_planner_enabled(context) else _DEBOUNCE_SECONDS
    )
    _schedule_draft(context, "prompt", debounce_seconds)


def handle_plan_change(_: Any, context: bpy.types.Context) -> None:
    _schedule_draft(context, "plan")


def handle_seed_change(_: Any, context: bpy.types.Context) -> None:
    _schedule_draft(context, "seed")


@bpy.app.handlers.persistent
def cancel_draft(*_: Any) -> None:
    """Cancel the pending draft. Also an undo handler: a late draft would erase the redo history."""
    if bpy.app.timers.is_registered(poll_draft):
        bpy.app.timers.unregister(poll_draft)
    session.cancel_live_task()


def _schedule_draft(
    context: bpy.types.Context, change_kind: str, debounce_seconds: float = _DEBOUNCE_SECONDS
) -> None:
    if session.updates_suspended:
        return
    cancel_draft()
    session.live_change, session.live_message = change_kind, ""
    if context.scene.motiondoor.live and get_active_armature(context):
        bpy.app.timers.register(poll_draft, first_interval=debounce_seconds)


def poll_draft() -> float | None:
    """Advance the draft, and return the timer's next interval in seconds, or None when done."""
    from . import generation

    context = bpy.context  # timers receive no context
    try:
        task = session.live_task = session.live_task or Task(
            generation.generate_draft(context, session.live_change)
        )
        if not task.advance_coroutine():
            return _POLL_SECONDS
        session.live_message = " ".join(map(translate_message, task.notes or []))
        _push_undo_step(context)
    except MotionDoorError as error:
        session.live_message = translate_message(error)
    session.cancel_live_task()
    redraw_areas(context)
    return None


def _push_undo_step(context: bpy.types.Context) -> None:
    """Push an undo step, which Blender omits for timers. A timer's context may lack a window."""
    with context.temp_override(window=context.window or context.window_manager.windows[0]):
        bpy.ops.ed.undo_push(message="Live Draft")
