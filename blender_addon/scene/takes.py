# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes, which are actions with a generation record, and the plan editor's rows."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

import bpy

from motiondoor.errors import MotionDoorError

from ..options import GenerationOptions
from ..session import session
from . import actions
from .fingerprint import compute_fingerprint
from .identity import ensure_identity

if TYPE_CHECKING:
    from motiondoor.plan.schema import Plan


VERSION = 1
MIN_PERIOD_SECONDS = 0.05
_OBJECT_TRANSFORM_PATHS = (
    "location",
    "rotation_quaternion",
    "rotation_euler",
    "rotation_axis_angle",
)


def list_takes(armature: bpy.types.Object) -> list[bpy.types.Action]:
    return [action for action in bpy.data.actions if is_take_of_rig(action, armature)]


def is_take_of_rig(action: bpy.types.Action | None, armature: bpy.types.Object) -> bool:
    return bool(
        action
        and 0 < action.motiondoor.version <= VERSION
        and action.motiondoor.rig == armature.motiondoor.identity
    )


def register_take(action: bpy.types.Action, armature: bpy.types.Object) -> None:
    """Record `action`, which must be in its final state, as an unedited take of the rig."""
    record, identity = action.motiondoor, ensure_identity(armature)
    record.version, record.rig, record.kept, record.draft = VERSION, identity, False, ""
    record.edits, record.has_edited_plan, action.use_fake_user = "", False, True
    record.fingerprint = compute_fingerprint(action)


def is_disposable(take: bpy.types.Action) -> bool:
    """Return whether `take` is unused and unedited. Without a fingerprint, it counts as edited."""
    record = take.motiondoor
    return not (
        record.kept
        or take.library
        or take.asset_data
        or take.users > take.use_fake_user
        or (record.edits and json.loads(record.edits) != _parse_rows(record.plan))
        or record.fingerprint != compute_fingerprint(take)
    )


def read_options(take: bpy.types.Action) -> GenerationOptions:
    """Return the take's options, with defaults for those that it does not store."""
    record = take.motiondoor
    options = GenerationOptions.from_json(record.generation_options)
    end_mode = "LOOP" if take.use_cyclic else "FREE" if options.ends == "LOOP" else options.ends
    return replace(options, prompt=record.prompt, seed=record.seed, ends=end_mode)


def get_active_take_index(armature: bpy.types.Object) -> int:
    """Return the active action's index in `bpy.data.actions`, or -1."""
    action = actions.get_active_action(armature)
    return next(
        (index for index, candidate in enumerate(bpy.data.actions) if candidate == action), -1
    )


def activate_take(armature: bpy.types.Object, index: int) -> None:
    """Assign `bpy.data.actions[index]`, and store the plan edits of the previous take."""
    previous_action = actions.get_active_action(armature)
    is_tweak_mode = armature.animation_data and armature.animation_data.use_tweak_mode
    if (
        is_tweak_mode
        or not 0 <= index < len(bpy.data.actions)
        or bpy.data.actions[index] == previous_action
    ):
        return
    if previous_action and is_take_of_rig(previous_action, armature):
        _reset_object_transform(armature, previous_action)
        if (
            armature.motiondoor.shown_plan == previous_action.motiondoor.plan
            and not previous_action.library
        ):
            previous_action.motiondoor.edits = json.dumps(_serialize_rows(armature))
    record = bpy.data.actions[index].motiondoor
    actions.assign_action(armature, bpy.data.actions[index])
    actions.unhide_action(armature)
    show_plan(armature, record.plan, record.edits)


def _reset_object_transform(armature: bpy.types.Object, take: bpy.types.Action) -> None:
    """Restore the transform of the take's first frame, since the next take may not key it."""
    for fcurve in actions.get_channelbag(take, armature).fcurves:
        if fcurve.data_path in _OBJECT_TRANSFORM_PATHS:
            values = getattr(armature, fcurve.data_path)
            values[fcurve.array_index] = fcurve.evaluate(actions.get_frame_range(take, armature)[0])


def store_take_record(armature: bpy.types.Object, plan: str, seed: int, model: str) -> None:
    """Store the generation record of the active take, and show its JSON `plan`."""
    record = armature.animation_data.action.motiondoor
    record.plan, record.seed, record.model = plan, seed, model
    show_plan(armature, record.plan)


def read_stored_plan(take: bpy.types.Action) -> "Plan":
    """Return the take's plan, or one unconstrained period if it has none."""
    from motiondoor.plan.schema import Plan

    return Plan.from_dict(json.loads(take.motiondoor.plan or '{"0": {}}'))


def build_timed_plan(take: bpy.types.Action, armature: bpy.types.Object, fps: float) -> "Plan":
    """Return the take's plan, scaled to the action's current duration."""
    from motiondoor.plan.schema import MAX_SECONDS

    plan = read_stored_plan(take)
    return plan.set_durations(
        plan.compute_durations(
            min(len(actions.get_action_frames(take, armature)) / fps, MAX_SECONDS)
        )
    )


def show_plan(armature: bpy.types.Object, plan: str, edits_json: str = "") -> None:
    """Fill the plan editor from the JSON `plan`, or from `edits_json`, its unvalidated rows."""
    settings, rows = (
        armature.motiondoor,
        json.loads(edits_json) if edits_json else _parse_rows(plan),
    )
    with session.suspend_updates():
        settings.shown_plan = plan
        settings.periods.clear()
        for values in rows:
            row = settings.periods.add()
            for name, value in values.items():
                setattr(row, name, value)
    settings.periods_index = max(min(settings.periods_index, len(settings.periods) - 1), 0)


def read_edited_plan(armature: bpy.types.Object) -> dict[str, object]:
    """Return the editor's rows as a plan, with the active take's prompt and caption."""
    rows, action = _serialize_rows(armature), actions.get_active_action(armature)
    if not rows:
        raise MotionDoorError("The plan is empty; generate from a prompt, or add a period.")
    stored_plan = json.loads(action.motiondoor.plan or "{}") if action else {}
    metadata = {name: stored_plan[name] for name in ("prompt", "caption") if name in stored_plan}
    return metadata | {str(index): row for index, row in enumerate(rows)}


def _parse_rows(plan: str) -> list[dict[str, object]]:
    """Return the editor's rows for a JSON `plan`, in the format of `_serialize_rows`."""
    from motiondoor.plan.schema import PART_NAMES, Plan

    return [
        {part: period.phrases.get(part, "") for part in PART_NAMES}
        | {"seconds": round(max(period.seconds or 1, MIN_PERIOD_SECONDS), 3)}
        for period in (Plan.from_dict(json.loads(plan)).periods if plan else ())
    ]


def has_edited_timing(armature: bpy.types.Object, take: bpy.types.Action) -> bool:
    """Return whether the editor's period durations differ from those of the take's plan."""
    edited_rows, stored_rows = _serialize_rows(armature), _parse_rows(take.motiondoor.plan)
    return [row["seconds"] for row in edited_rows] != [row["seconds"] for row in stored_rows]


def _serialize_rows(armature: bpy.types.Object) -> list[dict[str, object]]:
    from motiondoor.plan.schema import PART_NAMES

    return [
        {part: getattr(row, part) for part in PART_NAMES} | {"seconds": round(row.seconds, 3)}
        for row in armature.motiondoor.periods
    ]
