import hashlib
import json
import shutil
import subprocess
import time
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import build_addon
from blenders import install_blender, run_uv
from factories import ROOT
from motiondoor import read_motion

IN_BLENDER_DIRECTORY = Path(__file__).with_name("in_blender")
ENABLE_SCRIPT = """import bpy, os, sys
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.motiondoor")
"""


@pytest.mark.parametrize("python_version", build_addon.NUMPY_VERSIONS)
def test_zip_contains_locked_wheels_and_excludes_training_code(build_zip, python_version):
    zip_path = build_zip(python_version)
    with zipfile.ZipFile(zip_path) as archive:
        wheels = [name for name in archive.namelist() if name.startswith("wheels/")]
        (library_wheel,) = (name for name in wheels if name.startswith("wheels/motiondoor"))
        library_files = zipfile.ZipFile(archive.open(library_wheel)).namelist()
        hashes = [
            hashlib.sha256(archive.read(name)).hexdigest()
            for name in wheels
            if name != library_wheel
        ]
    (target,) = build_addon.select_host_targets(python_version)
    _, *requirements = target.lock_path.read_text().splitlines()
    assert len(hashes) == len(requirements)
    assert all(any(digest in line for digest in hashes) for line in requirements)
    assert not [name for name in wheels if name.startswith(("wheels/numpy", "wheels/torch"))]
    assert not [name for name in library_files if "training" in name]
    assert "motiondoor/model/weights.safetensors" in library_files
    assert zip_path.stat().st_size < 150e6


def test_python_311_wheels_work_with_numpy_1_24_3_alone(build_zip, tmp_path):
    """Without site-packages, so that no dependency of bpy or pytest can replace a missing wheel."""
    shutil.unpack_archive(build_zip("3.11"), tmp_path)
    python_path = install_blender("4.2")
    options = ("--no-deps", f"--python={python_path}", f"--target={tmp_path / 'site'}")
    run_uv("pip", "install", *options, "numpy==1.24.3", *tmp_path.glob("wheels/*"))
    arguments = ["generate", "jump", "--backbone", "backbone", "-o", "jump.glb"]
    subprocess.run(
        [python_path, "-S", "-m", "motiondoor", *arguments],
        cwd=tmp_path,
        env={"PYTHONPATH": "site"},
        check=True,
    )
    assert np.ptp(read_motion(tmp_path / "jump.glb").pelvis[:, 1]) > 0.2


@pytest.mark.parametrize(
    "test_path",
    sorted(IN_BLENDER_DIRECTORY.glob("test_*.py")),
    ids=lambda test_path: test_path.stem,
)
def test_file_passes_in_blender(blender, test_path):
    output = blender(
        "-m", "pytest", "-q", "-rfEsx", "-c", IN_BLENDER_DIRECTORY / "pytest.ini", test_path
    )
    assert " passed" in output
    for line in output.splitlines():
        if line.startswith(("SKIPPED", "XFAIL")):  # the outer run would not report these
            warnings.warn(f"Blender {blender.version}: {line}", stacklevel=1)


def test_blender_validates_the_zip(blender):
    script = (
        "import bpy, bl_pkg, os; print(os.path.dirname(bl_pkg.__file__), flush=True); os._exit(0)"
    )
    validator_path = Path(blender("-c", script).splitlines()[-1], "cli", "blender_ext.py")
    assert "Success" in blender(validator_path, "validate", blender.zip_path)


@pytest.fixture(scope="module")
def modified_library_wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("modified")
    shutil.copytree(ROOT / "backend", directory / "backend")
    with (directory / "backend/motiondoor/__init__.py").open("a") as init_file:
        init_file.write("MODIFIED = True\n")
    return build_addon.build_library_wheel(directory / "backend", directory / "build")


def test_reinstalling_the_same_version_replaces_the_library(
    blender, modified_library_wheel, tmp_path
):
    original_blender = replace(blender, home_directory=tmp_path)
    original_blender.install_extension()
    wheel_directory = (
        original_blender.resources_directory / "extensions/user_default/motiondoor/wheels"
    )
    wheels = [path for path in wheel_directory.iterdir() if not path.name.startswith("motiondoor")]
    modified_blender = replace(original_blender, zip_path=tmp_path / "modified.zip")
    platform = build_addon.get_host_platform()
    build_addon.write_zip(modified_blender.zip_path, platform, [modified_library_wheel, *wheels])
    modified_blender.install_extension()
    script = (
        f"{ENABLE_SCRIPT}import motiondoor; print(motiondoor.MODIFIED, flush=True); os._exit(0)"
    )
    assert modified_blender("-c", script).splitlines()[-1] == "True"


def test_enabling_does_not_import_slow_modules(blender):
    slow_import_modules = "{'scipy', 'onnxruntime', 'pydantic', 'requests', 'openai'}"
    script = ENABLE_SCRIPT + (
        f"print([*{slow_import_modules} & sys.modules.keys()], flush=True); os._exit(0)"
    )
    assert blender("-c", script).splitlines()[-1] == "[]"


def test_backend_exits_when_blender_is_killed(blender):
    script = f"""{ENABLE_SCRIPT}bpy.ops.motiondoor.generate(prompt="walk")
addon = sys.modules["bl_ext.user_default.motiondoor"]
print(addon.backend_client.process._subprocess.pid, flush=True)
os._exit(0)"""
    cmdline_path = Path(f"/proc/{json.loads(blender('-c', script).splitlines()[-1])}/cmdline")
    for _ in range(100):
        if not (cmdline_path.exists() and cmdline_path.read_bytes()):
            return
        time.sleep(0.1)
    pytest.fail("the backend outlived Blender")
