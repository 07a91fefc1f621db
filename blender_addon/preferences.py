# SPDX-License-Identifier: GPL-3.0-or-later
"""Planner and model preferences. API keys are stored in a separate file, never in a .blend."""

import json
import os
from pathlib import Path
from urllib.parse import urlsplit

import bpy
from bpy.props import EnumProperty, StringProperty

from motiondoor.atomic_write import write_atomically
from motiondoor.errors import MotionDoorError

ADDON_PACKAGE = __package__
_URL_BY_PLANNER = {
    "OPENAI": "https://api.openai.com/v1",
    "OLLAMA": "http://127.0.0.1:11434/v1",
    "LM_STUDIO": "http://127.0.0.1:1234/v1",
}
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
# From Blender 4.5, a path property that accepts "//" must declare it.
PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def get_log_directory() -> Path:
    return Path(bpy.utils.extension_path_user(ADDON_PACKAGE), "logs")


def is_llm_planner_enabled(context: bpy.types.Context) -> bool:
    return bool(context.preferences.addons[ADDON_PACKAGE].preferences.planner != "BUILT_IN")


def _get_key_file_path() -> Path:
    return Path(bpy.utils.extension_path_user(ADDON_PACKAGE, create=True), "keys.json")


def _read_api_keys() -> dict[str, str]:
    """Return the API keys by URL, so that one service's key is never sent to another."""
    return json.loads(_get_key_file_path().read_bytes()) if _get_key_file_path().exists() else {}


def _store_api_key(preferences: "Preferences", key: str) -> None:
    api_key_by_url = _read_api_keys() | {preferences.get_llm_url(): key.strip()}
    with write_atomically(_get_key_file_path()) as path:
        path.touch(0o600)
        path.write_text(
            json.dumps({url: api_key for url, api_key in api_key_by_url.items() if api_key})
        )


class Preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON_PACKAGE

    planner: EnumProperty(
        name="Planner",
        description="What turns a prompt into a plan",
        items=[
            ("BUILT_IN", "Built-in", "Offline, from a library of actions"),
            ("OPENAI", "OpenAI", "Sends each prompt to OpenAI"),
            ("OLLAMA", "Ollama", "A language model in Ollama, on this machine"),
            ("LM_STUDIO", "LM Studio", "A language model in LM Studio, on this machine"),
            ("CUSTOM", "Custom", "Sends each prompt to an OpenAI-compatible endpoint"),
        ],
    )
    url: StringProperty(name="Address", description="The endpoint; it usually ends in /v1")
    llm_model: StringProperty(name="Model Name", description="The language model's name there")
    api_key: StringProperty(
        name="API Key",
        description="Kept in a file in this extension's user folder, for this address only",
        subtype="PASSWORD",
        get=lambda self: _read_api_keys().get(self.get_llm_url(), ""),
        set=_store_api_key,
    )
    model_folder: StringProperty(
        name="Model Folder",
        description="A studio's own model. Empty uses the shipped one",
        subtype="DIR_PATH",
        options=PATH_OPTIONS,
    )

    def get_llm_url(self) -> str:
        return _URL_BY_PLANNER.get(self.planner, self.url.strip().rstrip("/"))

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "model_folder")
        layout.prop(self, "planner")
        if self.planner == "CUSTOM":
            layout.prop(self, "url")
        if self.planner != "BUILT_IN":
            layout.prop(self, "llm_model")
            layout.prop(self, "api_key")
        row = layout.row()
        row.operator("motiondoor.test_setup")
        if (log_directory := get_log_directory()).is_dir():
            row.operator("wm.path_open", text="Open Logs").filepath = str(log_directory)


def get_backend_settings(context: bpy.types.Context) -> tuple[list[str], dict[str, str]]:
    """Return the backend's arguments and environment variables. Secrets go only in the latter."""
    preferences = context.preferences.addons[ADDON_PACKAGE].preferences
    arguments = []
    if preferences.model_folder:
        arguments.append(f"--model={os.fspath(bpy.path.abspath(preferences.model_folder))}")
    if preferences.planner == "BUILT_IN":
        return arguments, {}
    if not (preferences.llm_model.strip() and preferences.get_llm_url()):
        raise MotionDoorError(
            "The LLM planner's Address or Model Name is empty; set both in the preferences."
        )
    if not (
        bpy.app.online_access or urlsplit(preferences.get_llm_url()).hostname in _LOOPBACK_HOSTS
    ):
        raise MotionDoorError(
            "This planner is online: allow online access in Preferences > System, or choose the "
            "built-in planner."
        )
    arguments += ["--planner=llm", f"--llm-model={preferences.llm_model.strip()}"]
    return arguments, {
        "MOTIONDOOR_LLM_URL": preferences.get_llm_url(),
        "MOTIONDOOR_LLM_KEY": preferences.api_key,
    }
