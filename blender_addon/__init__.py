# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion Door for Blender. Registration only: the library is imported when it is first used."""

import importlib
import sys

import bpy

# On an upgrade, Blender unloads an add-on's own modules but not those of its wheels.
if f"{__name__}.backend_client" not in sys.modules:
    for _module_name in [name for name in sys.modules if name.split(".")[0] == "motiondoor"]:
        del sys.modules[_module_name]
    importlib.invalidate_caches()

from . import backend_client, operators, preferences, properties, ui
from .scene import identity
from .session import session
from .workflows import live_preview

_CLASSES = (*properties.CLASSES, preferences.Preferences, *operators.CLASSES, *ui.CLASSES)
_PROPERTY_GROUP_BY_TYPE = {
    bpy.types.Scene: properties.SceneSettings,
    bpy.types.Object: properties.RigSettings,
    bpy.types.Action: properties.TakeRecord,
}
_HANDLERS = (
    (bpy.app.handlers.undo_pre, live_preview.cancel_draft),
    (bpy.app.handlers.redo_pre, live_preview.cancel_draft),
    (bpy.app.handlers.load_pre, live_preview.cancel_draft),
    (bpy.app.handlers.load_post, identity.separate_loaded_duplicates),
    (bpy.app.handlers.save_pre, identity.separate_duplicates),
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for id_type, property_group in _PROPERTY_GROUP_BY_TYPE.items():
        id_type.motiondoor = bpy.props.PointerProperty(
            type=property_group, override={"LIBRARY_OVERRIDABLE"}
        )
    for handlers, handler in _HANDLERS:
        handlers.append(handler)
    ui.timeline.register_overlay()


def unregister() -> None:
    ui.timeline.unregister_overlay()
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
    live_preview.cancel_draft()
    session.cancel_operator_task(bpy.context)
    backend_client.process.stop()
    for id_type in _PROPERTY_GROUP_BY_TYPE:
        del id_type.motiondoor
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
