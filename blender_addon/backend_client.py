# SPDX-License-Identifier: GPL-3.0-or-later
"""The backend process, and requests to it that can be polled without blocking Blender."""

import io
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

import motiondoor

from .preferences import get_backend_settings, get_log_directory
from .tasks import Coroutine

if TYPE_CHECKING:
    import requests

START_TIMEOUT_SECONDS = 120.0  # a virus scanner may read every library first
RESPONSE_TIMEOUT_SECONDS = 20.0
MAX_LOG_COUNT = 10
# -s and -P keep the user's own packages and the working directory off sys.path.
PYTHON_COMMAND = (sys.executable, "-s", "-P")
CREATION_FLAGS = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_MISSING_RUNTIME_MESSAGE = (
    "a DLL failed to load; install the latest Microsoft Visual C++ Redistributable from "
    "https://learn.microsoft.com/cpp/windows/latest-supported-vc-redist"
)


def build_environment(environment_variables: dict[str, str]) -> dict[str, str]:
    """Return a Python subprocess's environment, without the user's PYTHON* variables."""
    inherited_variables = {
        name: value for name, value in os.environ.items() if not name.startswith("PYTHON")
    }
    library_directory = Path(motiondoor.__file__).parents[1]
    return (
        inherited_variables
        | environment_variables
        | {"PYTHONPATH": str(library_directory), "PYTHONUTF8": "1"}
    )


def _create_log_path() -> Path:
    """Return a new log path and delete the oldest logs. Concurrent Blenders get separate files."""
    log_directory = get_log_directory()
    log_directory.mkdir(parents=True, exist_ok=True)
    for old_path in sorted(log_directory.glob("backend-*.log"))[: 1 - MAX_LOG_COUNT]:
        with suppress(OSError):  # Windows locks a file that another Blender has open
            old_path.unlink()
    return log_directory / f"backend-{datetime.now():%Y%m%d-%H%M%S-%f}.log"


class BackendProcess:
    """The backend subprocess. It exits when its stdin closes, so it cannot outlive Blender."""

    def __init__(self) -> None:
        self._subprocess: subprocess.Popen[bytes] | None = None
        self._temporary_directory: tempfile.TemporaryDirectory[str] | None = None
        self._http_session: requests.Session | None = None
        self.log_path: Path | None = None
        self._log_offset = 0  # bytes; earlier output cannot explain a later crash
        self._secret, self._address, self._start_time = "", "", 0.0
        self._settings: tuple[list[str], dict[str, str]] | None = None

    def start(self, arguments: list[str], environment_variables: dict[str, str]) -> None:
        """Start the process, or restart it if it has exited or the settings have changed."""
        if (
            self._subprocess
            and self._subprocess.poll() is None
            and self._settings == (arguments, environment_variables)
        ):
            return
        self.stop()
        self._settings = (arguments, environment_variables)
        self._secret, self._start_time = secrets.token_hex(16), time.monotonic()
        backbone_directory = Path(__file__).parent / "backbone"
        environment = build_environment(
            environment_variables
            | {"MOTIONDOOR_BACKBONE": str(backbone_directory), "MOTIONDOOR_SECRET": self._secret}
            | {"MOTIONDOOR_VERBOSE": "1"}
        )
        command = [*PYTHON_COMMAND, "-m", "motiondoor", "serve", "--port=0", "--exit-with-stdin"]
        try:
            self._temporary_directory = tempfile.TemporaryDirectory(
                prefix="motiondoor-", ignore_cleanup_errors=True
            )
            self.log_path, self._log_offset = _create_log_path(), 0
            with (
                self._get_temporary_path("address").open("wb") as stdout_file,
                self.log_path.open("wb") as log_file,
            ):
                self._subprocess = subprocess.Popen(
                    [*command, *arguments],
                    stdin=subprocess.PIPE,
                    stdout=stdout_file,
                    stderr=log_file,
                    env=environment,
                    creationflags=CREATION_FLAGS,
                )
        except OSError as error:
            raise motiondoor.MotionDoorError(
                f"The backend could not start: {error.strerror}."
            ) from error

    def stop(self) -> None:
        """Kill the process and release its temporary directory and HTTP session."""
        if self._subprocess:
            self._subprocess.kill()
            self._subprocess.communicate()
        if self._temporary_directory:
            self._temporary_directory.cleanup()
        if self._http_session:
            self._http_session.close()
        self._subprocess = self._temporary_directory = self._http_session = None
        self._address = ""

    def is_ready(self) -> bool:
        """Return whether the process has printed its address; raise if its start has failed."""
        if self._address:
            return True
        if not self._subprocess or self._subprocess.poll() is not None:
            raise self._build_error("could not start")
        stdout_text = self._get_temporary_path("address").read_text("utf-8")
        if stdout_text.endswith("\n"):
            self._address = stdout_text.split()[-1]
        elif time.monotonic() - self._start_time > START_TIMEOUT_SECONDS:
            raise self._build_error(f"did not start within {START_TIMEOUT_SECONDS:g} s")
        return bool(self._address)

    def send_request(self, method: str, path: str, body: Any = None) -> "requests.Response":
        """Send an authenticated HTTP request; raise MotionDoorError on any failure."""
        import requests

        if not self._address:
            raise motiondoor.MotionDoorError("The backend was stopped; generate again.")
        if not self._http_session:  # one keep-alive connection serves every poll
            self._http_session = requests.Session()
            self._http_session.trust_env = False  # ignore the user's proxy settings
            self._http_session.headers["Authorization"] = f"Bearer {self._secret}"
        try:
            response = self._http_session.request(
                method, self._address + path, json=body, timeout=RESPONSE_TIMEOUT_SECONDS
            )
        except requests.RequestException:
            raise self._build_error("stopped, and will restart when you generate again") from None
        if self.log_path:
            with suppress(OSError):
                self._log_offset = self.log_path.stat().st_size
        if not response.ok:
            raise motiondoor.MotionDoorError(response.json()["error"])
        return response

    def _get_temporary_path(self, name: str) -> Path:
        assert self._temporary_directory
        return Path(self._temporary_directory.name, name)

    def _build_error(self, failure: str) -> Exception:
        self.stop()
        log_text = ""
        if self.log_path:
            with suppress(OSError):
                log_text = (
                    self.log_path.read_bytes()[self._log_offset :].decode(errors="replace").strip()
                )
        reason = log_text.splitlines()[-1].removeprefix("Error: ").rstrip(".") if log_text else ""
        if "DLL load failed" in log_text:
            reason = _MISSING_RUNTIME_MESSAGE
        return motiondoor.MotionDoorError(f"The backend {failure}{reason and ': '}{reason}.")


process = BackendProcess()


def start_backend(context: bpy.types.Context) -> None:
    """Start the backend with the add-on's preferences, unless it already runs with them."""
    process.start(*get_backend_settings(context))


@dataclass(frozen=True)
class GenerationResponse:
    motion: "motiondoor.Motion"
    plan: str  # JSON
    model: str
    notes: list[str]


class Job:
    """A generation request, submitted on the first poll after the backend is ready."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._request, self._job_id = request, ""
        self.progress = 0.0

    def poll(self, timeout: float = 0.0) -> GenerationResponse | None:
        """Return the response, or None if it is not ready within `timeout` seconds."""
        if not process.is_ready():
            time.sleep(min(timeout, 0.01))
            return None
        self._job_id = (
            self._job_id or process.send_request("POST", "/jobs", self._request).json()["job"]
        )
        response = process.send_request("GET", f"/jobs/{self._job_id}?wait={timeout}")
        if response.status_code == 202:
            self.progress = response.json()["progress"]
            return None
        import numpy as np

        from motiondoor.formats.npz import read_npz

        self._job_id, notes = "", json.loads(response.headers["X-Notes"])
        with np.load(io.BytesIO(response.content)) as arrays:
            plan, model = str(arrays["plan"]), str(arrays["model"])
        return GenerationResponse(read_npz(io.BytesIO(response.content)), plan, model, notes)

    def cancel(self) -> None:
        if self._job_id:
            with suppress(motiondoor.MotionDoorError):  # a stopped backend has no job to cancel
                process.send_request("DELETE", f"/jobs/{self._job_id}")


def await_response(
    context: bpy.types.Context, request: dict[str, Any]
) -> Coroutine[GenerationResponse]:
    """Submit `request` and yield its job until it completes; closing the coroutine cancels it."""
    start_backend(context)
    job = Job(request)
    try:
        while (response := (yield job)) is None:
            pass
    finally:
        job.cancel()
    return response
