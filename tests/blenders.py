"""Virtual environments with Blender's Python module, created by uv under build/ on first use."""

import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from filelock import FileLock

from factories import ROOT


@dataclass(frozen=True)
class Release:
    python_version: str
    requirements: tuple[str, ...]


# The oldest release, the last one on Python 3.11, and the newest. The bpy 4.2 wheel accepts any
# numpy, so it is pinned to the version in the Blender 4.2 application.
RELEASES = {
    "4.2": Release("3.11", ("bpy==4.2.*", "numpy==1.24.3")),
    "5.0": Release("3.11", ("bpy==5.0.*",)),
    "5.3": Release("3.13", ("bpy==5.3.*",)),
}
NEWEST_VERSION = list(RELEASES)[-1]

# Implements `blender [OPTIONS] --python SCRIPT -- ARGUMENTS` with the bpy module.
_LAUNCHER_SCRIPT = """#!/bin/sh
while [ "$1" != --python ]; do shift || exit 2; done
shift
exec "$(dirname "$0")/python" -P "$@"
"""


def run_uv(*arguments, env=None):
    command = [sys.executable, "-m", "uv", *map(str, arguments)]
    result = subprocess.run(
        command, cwd=ROOT, env=os.environ | (env or {}), capture_output=True, text=True
    )
    if result.returncode:
        pytest.fail(f"{' '.join(command)} failed:\n{result.stderr[-3000:]}", pytrace=False)


@cache
def install_blender(version: str) -> Path:
    """Return the Python executable of an environment that has only bpy `version` and pytest."""
    release, environment_directory = RELEASES[version], ROOT / "build" / f"blender-{version}"
    python_path = environment_directory / "bin/python"
    environment_directory.parent.mkdir(exist_ok=True)
    with FileLock(f"{environment_directory}.lock"):  # pytest-xdist workers share the environment
        if not python_path.exists():
            # pyenv's shims hide every version but the selected one. uv downloads a missing one.
            environment = {"PYENV_VERSION": release.python_version}
            options = ("--clear", "--no-project", f"--python={release.python_version}")
            run_uv("venv", *options, environment_directory, env=environment)
        requirements = (*release.requirements, f"pytest=={metadata.version('pytest')}")
        run_uv("pip", "install", f"--python={python_path}", *requirements)
        launcher_path = python_path.with_name("blender")
        if not launcher_path.exists() or launcher_path.read_text() != _LAUNCHER_SCRIPT:
            launcher_path.write_text(_LAUNCHER_SCRIPT)
            launcher_path.chmod(0o755)
    return python_path
