"""The backend process, the preferences, and tasks in progress."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path

import bpy
import numpy as np
import pytest
from rig_factories import (
    apply_motion,
    build_character,
    capture_error_message,
    get_fcurves,
    load_motion,
)

from mock_llm_server import serve_mock_llm
from motiondoor import MotionDoorError

ops = bpy.ops.motiondoor


@pytest.fixture
def start_task(addon):
    """Return a function that starts a generation task, to be polled as the panel does."""
    workflow = import_module(f"{addon.__name__}.workflows.generation")

    def start_generation(prompt, seconds=0):
        options = addon.options.GenerationOptions(prompt, seconds=seconds)
        task = addon.tasks.Task(workflow.generate_takes(bpy.context, options, 1))
        task.advance_coroutine()
        return task

    return start_generation


def finish_task(task):
    while not task.advance_coroutine(5):
        pass


def test_start_failure_is_reported_and_backend_restarts_after_a_crash(addon, preferences, tmp_path):
    model_directory, preferences.model_folder = preferences.model_folder, str(tmp_path)
    assert "not a Motion Door model directory" in capture_error_message(ops.generate, prompt="walk")
    preferences.model_folder = model_directory
    ops.generate(prompt="walk")
    addon.backend_client.process._subprocess.kill()
    time.sleep(0.3)
    assert ops.generate(prompt="walk") == {"FINISHED"}


def test_backend_crash_during_a_request_creates_no_action(addon, start_task):
    build_character()
    ops.test_setup()
    task = start_task("walk", 600)
    task.advance_coroutine()
    addon.backend_client.process._subprocess.kill()
    with pytest.raises(MotionDoorError, match="backend stopped"):
        finish_task(task)
    assert not bpy.data.actions


def test_progress_is_reported_and_cancellation_deletes_the_job(addon, start_task):
    build_character()
    task = start_task("walk", 600)
    while not task.progress:
        assert not task.advance_coroutine(0.02)
    job_id = task._job._job_id
    task.cancel()
    with pytest.raises(MotionDoorError, match="no such job"):
        addon.backend_client.process.send_request("GET", f"/jobs/{job_id}")
    assert not bpy.data.actions


@pytest.mark.parametrize("event", ["delete", "open", "undo"])
def test_rig_removal_during_a_task_raises_and_later_requests_succeed(start_task, event):
    bpy.ops.ed.undo_push(message="Empty")
    rig = build_character().rig
    bpy.ops.ed.undo_push(message="Rig")
    task = start_task("walk")
    {
        "delete": lambda: bpy.data.objects.remove(rig),
        "open": bpy.ops.wm.read_homefile,
        "undo": bpy.ops.ed.undo,
    }[event]()
    with pytest.raises(MotionDoorError, match="deleted"):
        finish_task(task)
    assert not bpy.data.actions
    assert ops.generate(prompt="walk") == {"FINISHED"}


def test_custom_endpoint_is_used_and_api_key_is_absent_from_files_and_arguments(
    addon, preferences, tmp_path
):
    with serve_mock_llm() as endpoint:
        preferences.planner, preferences.url, preferences.llm_model = "CUSTOM", endpoint.url, "tiny"
        preferences.api_key = "sk-not-for-files"
        assert ops.test_setup() == {"FINISHED"}
        ops.generate(prompt="un salut")
    assert "Bearer sk-not-for-files" in endpoint.requests[-1][1].values()
    assert bpy.context.object.motiondoor.periods
    bpy.context.preferences.filepaths.use_file_compression = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), compress=False)
    bpy.ops.wm.save_userpref()
    process = addon.backend_client.process
    paths = [tmp_path / "shot.blend", Path(bpy.utils.user_resource("CONFIG"), "userpref.blend")]
    paths += [Path(f"/proc/{process._subprocess.pid}/cmdline"), process.log_path]
    assert not [path for path in paths if b"sk-not-for-files" in path.read_bytes()]
    preferences.planner = "OPENAI"
    assert preferences.api_key == ""
    assert "online access" in capture_error_message(ops.generate, prompt="wave")
    preferences.planner = "BUILT_IN"
    bpy.ops.wm.save_userpref()


def test_live_mode_cancels_stale_requests_and_preserves_an_edited_take(addon):
    def wait_for_draft():
        while addon.live_preview.poll_draft():
            time.sleep(0.01)

    character, settings = build_character(), bpy.context.scene.motiondoor
    settings.live = True
    for prompt in ("wave", "kick", "jump"):
        settings.prompt = prompt
        addon.live_preview.poll_draft()
    wait_for_draft()
    assert bpy.data.actions.keys() == ["jump"]
    settings.prompt = "zzxq"
    wait_for_draft()
    assert addon.session.live_message
    assert bpy.data.actions.keys() == ["jump"]
    settings.prompt = "walk"
    wait_for_draft()
    character.rig.motiondoor.periods[0].left_upper_limb = "arm straight overhead"
    wait_for_draft()
    assert bpy.data.actions.keys() == ["walk"]
    assert "arm straight overhead" in character.action.motiondoor.plan
    assert character.evaluate_frames([60]).limbs[0, 0, 2, 1] > 1.6
    get_fcurves(character.action)[0].keyframe_points[0].co.y += 0.1
    settings.prompt = "bow"
    wait_for_draft()
    assert bpy.data.actions.keys() == ["bow", "walk"]


def test_every_operator_and_setting_has_a_tooltip(addon):
    for cls in addon._CLASSES:
        is_operator = issubclass(cls, bpy.types.Operator)
        rna_type = (
            getattr(ops, cls.bl_idname.split(".")[1]).get_rna_type() if is_operator else cls.bl_rna
        )
        assert rna_type.description or not is_operator
        visible_properties = [
            rna_property
            for rna_property in rna_type.properties
            if rna_property.is_runtime and not rna_property.is_hidden
        ]
        undocumented_names = [
            rna_property.identifier
            for rna_property in visible_properties
            if not rna_property.description and rna_property.type not in ("COLLECTION", "POINTER")
        ]
        assert not undocumented_names, cls


def test_python_variables_in_the_environment_are_ignored(addon, monkeypatch, tmp_path):
    addon.backend_client.process.stop()
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    assert ops.test_setup() == {"FINISHED"}


def test_missing_dll_error_names_the_redistributable_and_logs_are_rotated(
    addon, monkeypatch, tmp_path
):
    error_message = "DLL load failed while importing onnxruntime_pybind11_state"
    package_directory = tmp_path / "motiondoor"
    package_directory.mkdir()
    (package_directory / "__init__.py").write_text(f"raise ImportError({error_message!r})")
    monkeypatch.setattr("motiondoor.__file__", str(package_directory / "__init__.py"))
    addon.backend_client.process.stop()
    for _ in range(addon.backend_client.MAX_LOG_COUNT + 1):
        assert "Visual C++ Redistributable" in capture_error_message(ops.generate, prompt="walk")
    log_paths = list(Path(bpy.utils.extension_path_user(addon.__name__), "logs").iterdir())
    assert len(log_paths) == addon.backend_client.MAX_LOG_COUNT
    assert all(error_message in path.read_text() for path in log_paths)


def test_polls_reuse_one_connection(addon, monkeypatch):
    ops.test_setup()
    addresses, original_connect = [], socket.socket.connect

    def record_connection(self, address):
        addresses.append(address)
        return original_connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", record_connection)
    for _ in range(20):
        addon.backend_client.process.send_request("GET", "/health")
    assert len(addresses) <= 1


def test_messages_omit_cli_flags_and_environment_variables(addon, preferences):
    messages = [capture_error_message(ops.generate, prompt="zzxq")]
    with serve_mock_llm() as endpoint:
        endpoint.replies = [401]
        preferences.planner, preferences.url, preferences.llm_model = "CUSTOM", endpoint.url, "tiny"
        preferences.api_key = "sk-not-for-logs"
        messages.append(capture_error_message(ops.generate, prompt="wave"))
    assert not re.search(r"--[a-z]|[A-Z]+_[A-Z]+", " ".join(messages))
    log_text = addon.backend_client.process.log_path.read_text()
    assert "Traceback" in log_text
    assert "sk-not-for-logs" not in log_text


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "FBX needs Blender; put it on the PATH, name it in MOTIONDOOR_BLENDER, or install bpy.",
            "FBX needs Blender; reinstall the add-on.",
        ),
        ('Cannot read /a --b.bvh: no take "x --y".', 'Cannot read /a --b.bvh: no take "x --y".'),
    ],
)
def test_command_line_hints_are_translated(addon, message, expected):
    assert addon.messages.translate_message(message) == expected


def test_an_upgrade_unloads_the_old_library(addon):
    script = f"""import bpy, importlib, os, sys
bpy.ops.preferences.addon_enable(module={addon.__name__!r})
sys.modules["motiondoor"].__version__ = "old"
for name in [name for name in sys.modules if name.startswith({addon.__name__!r})]:
    del sys.modules[name]  # as Blender's installer does
importlib.import_module({addon.__name__!r})
os._exit(sys.modules["motiondoor"].__version__ == "old")"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_paths_may_be_relative_to_the_blend_file(default_character, tmp_path):
    shutil.copy(load_motion("wave")[1], tmp_path / "wave.npz")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", RuntimeWarning)
        ops.apply_file(filepath="//wave.npz")
        default_character.action.motiondoor.kept = True
        ops.export_takes(filepath="//character.glb")
        ops.export_bone_map(filepath="//map.json")
        ops.import_bone_map(filepath="//map.json")
    assert not [
        warning.message for warning in caught_warnings if warning.category is RuntimeWarning
    ]


def test_an_fbx_is_read_without_blocking_and_can_be_cancelled(addon, default_character, tmp_path):
    apply_motion("walk", seconds=1)
    expected_positions = default_character.evaluate_frames().limbs
    default_character.action.motiondoor.kept = True
    ops.export_takes(filepath=str(tmp_path / "character"), kind="FBX_EACH")
    path = tmp_path / "character_walk.fbx"
    coroutine = import_module(f"{addon.__name__}.motion_files").read_motion_file(path, "")
    conversion_process = next(coroutine)
    assert conversion_process.poll(0) is None
    coroutine.close()
    with pytest.raises(ProcessLookupError):
        os.killpg(conversion_process._subprocess.pid, 0)
    ops.apply_file(filepath=str(path))
    assert np.allclose(default_character.evaluate_frames().limbs, expected_positions, atol=0.05)
    assert "none.fbx" in capture_error_message(ops.apply_file, filepath=str(tmp_path / "none.fbx"))
