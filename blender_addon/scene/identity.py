# SPDX-License-Identifier: GPL-3.0-or-later
"""The identifier that associates takes with a rig. Duplicating a rig also copies it."""

import secrets
from collections import defaultdict
from typing import Any

import bpy

from . import actions


def ensure_identity(armature: bpy.types.Object) -> str:
    """Return the rig's identifier, creating a unique one if necessary."""
    if not armature.motiondoor.identity:
        armature.motiondoor.identity = secrets.token_hex(8)
    separate_duplicates()
    return str(armature.motiondoor.identity)


@bpy.app.handlers.persistent
def separate_duplicates(*_: Any) -> None:
    """Give each duplicated rig a new identity. The original has the lowest `session_uid`.

    This also runs before saving, because loading assigns `session_uid` in order of names.
    """
    for rigs in _group_rigs_by_identity():
        original_rig, *duplicate_rigs = sorted(
            rigs, key=lambda rig: (not rig.users, rig.session_uid)
        )
        original_rig.motiondoor.identity_owner = original_rig.name
        for duplicate_rig in duplicate_rigs:
            _renew_identity(duplicate_rig)
            action = actions.get_active_action(duplicate_rig)
            # Duplicate Objects copies the active action just after the object.
            if (
                action
                and action.session_uid > duplicate_rig.session_uid
                and action.motiondoor.rig == original_rig.motiondoor.identity
                and action != actions.get_active_action(original_rig)
            ):
                action.motiondoor.rig = duplicate_rig.motiondoor.identity


@bpy.app.handlers.persistent
def separate_loaded_duplicates(*_: Any) -> None:
    """Renew duplicate identifiers in files saved without `separate_duplicates` (autosaves)."""
    for rigs in _group_rigs_by_identity():
        for duplicate_rig in sorted(rigs, key=_compute_originality_rank, reverse=True)[1:]:
            _renew_identity(duplicate_rig)


def _compute_originality_rank(rig: bpy.types.Object) -> tuple[bool, bool, int]:
    """Return a sort key: `identity_owner`, then slot names, then no ".001" on the data's name."""
    has_matching_slot = actions.HAS_SLOTS and any(
        slot.name_display == rig.name
        for action in bpy.data.actions
        if action.motiondoor.rig == rig.motiondoor.identity
        for slot in action.slots
    )
    return rig.name == rig.motiondoor.identity_owner, has_matching_slot, -len(rig.data.name)


def _renew_identity(rig: bpy.types.Object) -> None:
    rig.motiondoor.identity, rig.motiondoor.identity_owner = secrets.token_hex(8), rig.name


def _group_rigs_by_identity() -> list[list[bpy.types.Object]]:
    rigs_by_identity = defaultdict(list)
    for rig in bpy.data.objects:
        # Reading a linked rig's `motiondoor` allocates the property group. Without that, Blender
        # does not save the rows that a library override inserts into its collections.
        if rig.type == "ARMATURE" and rig.motiondoor.identity and not rig.library:
            rigs_by_identity[rig.motiondoor.identity].append(rig)
    return list(rigs_by_identity.values())
