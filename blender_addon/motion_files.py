# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a motion file. An FBX needs a second Blender, so it is read in a polled subprocess."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import bpy

from motiondoor import Motion, MotionDoorError, read_motion

from .backend_client import CREATION_FLAGS, PYTHON_COMMAND, build_environment
from .tasks import Coroutine


class _ConversionProcess:
    progress = 0.0

    def __init__(self, input_path: Path, take_name: str, output_directory: Path) -> None:
        self._input_path = input_path
        self._output_path = output_directory / "motion.npz"
        self._log_path = output_directory / "stderr.log"
        # A killed process cannot delete its temporary files, so they go in `output_directory`.
        environment_variables = {
            "TMPDIR": str(output_directory),
            "MOTIONDOOR_BLENDER": bpy.app.binary_path,
        }
        script_path = Path(__file__).with_name("convert_motion.py")
        with self._log_path.open("wb") as log_file:
            self._subprocess = subprocess.Popen(
                [*PYTHON_COMMAND, script_path, input_path, take_name, self._output_path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log_file,
                env=build_environment(environment_variables),
                creationflags=CREATION_FLAGS,
                start_new_session=True,
            )

    def poll(self, timeout: float) -> Motion | None:
        try:
            exit_code = self._subprocess.wait(timeout)
        except subprocess.TimeoutExpired:
            return None
        if exit_code:
            log_lines = self._log_path.read_text("utf-8", "replace").strip().splitlines()
            fallback_message = (
                f"Cannot read {self._input_path}: the reader exited with code {exit_code}."
            )
            raise MotionDoorError(log_lines[-1] if log_lines else fallback_message)
        return read_motion(self._output_path)

    def kill_process_tree(self) -> None:
        if self._subprocess.poll() is not None:
            return
        if os.name == "nt":
            command = ["taskkill", "/F", "/T", "/PID", str(self._subprocess.pid)]
            subprocess.run(command, capture_output=True, creationflags=CREATION_FLAGS)
        else:
            with suppress(ProcessLookupError):
                os.killpg(self._subprocess.pid, signal.SIGKILL)
        self._subprocess.wait()


def read_motion_file(path: Path, take_name: str) -> Coroutine[Motion]:
    """Read the animation `take_name` from `path`; closing the coroutine kills the subprocess."""
    if path.suffix.lower() != ".fbx":
        return read_motion(path, take_name)
    try:
        with tempfile.TemporaryDirectory(
            prefix="motiondoor-", ignore_cleanup_errors=True
        ) as output_directory:
            conversion_process = _ConversionProcess(path, take_name, Path(output_directory))
            try:
                while (motion := (yield conversion_process)) is None:
                    pass
            finally:
                conversion_process.kill_process_tree()
    except OSError as error:
        raise MotionDoorError(f"Cannot read {path}: {error.strerror or error}.") from error
    return motion
