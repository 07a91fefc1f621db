"""The built zip, installed in a Blender that has nothing else, with no network and no model cache.

The tests in `in_blender` run in that Blender, once for each of `blenders.RELEASES`.
`tests/conftest.py` selects a subset of them for Blender 5.0.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from blenders import RELEASES, install_blender
from factories import ROOT

collect_ignore = ["in_blender"]
INSTALL_SCRIPT = """import bpy, os, sys
assert bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True) == {"FINISHED"}
bpy.ops.wm.save_userpref()
os._exit(0)"""


@dataclass(frozen=True)
class Blender:
    version: str
    home_directory: Path
    zip_path: Path  # of the extension for this Blender's Python version

    @property
    def resources_directory(self):
        return self.home_directory / "my resources"

    def __call__(self, *arguments):
        """Run Blender's Python with `arguments`, and return the standard output."""
        self.resources_directory.mkdir(exist_ok=True)
        environment = {
            "PATH": os.defpath,
            "HOME": str(self.home_directory),
            "BLENDER_USER_RESOURCES": str(self.resources_directory),
            "HF_HUB_OFFLINE": "1",
            # A proxy that the add-on must not use; nothing listens there.
            **dict.fromkeys(("http_proxy", "https_proxy"), "http://127.0.0.1:9"),
        }
        completed_process = subprocess.run(
            [install_blender(self.version), *map(str, arguments)],
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
            cwd=self.home_directory,
        )
        assert completed_process.returncode == 0, (
            completed_process.stdout[-9000:] + completed_process.stderr[:9000]
        )
        return completed_process.stdout

    def install_extension(self):
        self("-c", INSTALL_SCRIPT, self.zip_path)


@pytest.fixture(scope="session")
def build_zip(tmp_path_factory, worker_id):
    """Each zip is built once in a test run, and pytest-xdist workers share it."""
    base_directory = tmp_path_factory.getbasetemp()
    shared_directory = base_directory if worker_id == "master" else base_directory.parent

    def build_cached_zip(python_version):
        output_directory = shared_directory / f"dist-{python_version}"
        build_arguments = ["--python", python_version, "-o", output_directory]
        with FileLock(f"{output_directory}.lock"):
            if not any(output_directory.glob("motiondoor-*.zip")):
                subprocess.run(
                    [sys.executable, ROOT / "build_addon.py", *build_arguments], check=True
                )
        return next(output_directory.glob("motiondoor-*.zip"))

    return build_cached_zip


@pytest.fixture(scope="session", params=RELEASES, ids="bpy{}".format)
def blender(request, build_zip, tmp_path_factory):
    """The extension is installed in a read-only directory with a space and a non-ASCII letter."""
    zip_path = build_zip(RELEASES[request.param].python_version)
    installation = Blender(request.param, tmp_path_factory.mktemp("blender é"), zip_path)
    installation.install_extension()
    extension_directory = installation.resources_directory / "extensions/user_default/motiondoor"
    subprocess.run(["chmod", "-R", "a-w", extension_directory], check=True)
    yield installation
    subprocess.run(["chmod", "-R", "u+w", extension_directory], check=True)
