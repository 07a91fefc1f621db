"""Reading FBX files through a Blender subprocess."""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from motiondoor.errors import FormatError
from motiondoor.formats import limits
from motiondoor.motion.rotations import invert_rotations, remove_scale
from motiondoor.motion.skeleton import Skeleton, Take

BLENDER_VARIABLE = "MOTIONDOOR_BLENDER"
TIMEOUT_SECONDS = 1800
_USER_SUBDIRECTORIES = ("config", "scripts", "extensions", "datafiles")
_SCRIPT_PATH = Path(__file__).with_name("fbx_conversion_script.py")
_Z_UP_TO_Y_UP_MATRIX = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
_logger = logging.getLogger(__name__)


def read_fbx(path: Path) -> list[Take]:
    """Return one take for each animation of each skeleton, with Y up."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        arguments = ["--", str(path.resolve()), temporary_directory, str(limits.MAX_JOINT_FRAMES)]
        try:
            completed_process = subprocess.run(
                [*_find_blender_command(), *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                env=os.environ | _create_user_directories(Path(temporary_directory, "user")),
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except subprocess.TimeoutExpired as error:
            raise FormatError(f"Blender timed out after {TIMEOUT_SECONDS} s") from error
        result_path = Path(temporary_directory, "result.txt")
        if not result_path.exists():
            stderr = completed_process.stderr.decode(errors="replace").strip()
            _logger.debug("Blender's stderr:\n%s", stderr)
            message = f"Blender exited with status {completed_process.returncode}"
            raise FormatError(": ".join([message, *stderr.splitlines()[-1:]]))
        if error_message := result_path.read_text("utf-8"):
            raise FormatError(error_message)
        takes = list(map(_build_take, sorted(Path(temporary_directory).glob("*.npz"))))
    if not takes:
        raise FormatError("it has no animated skeleton")
    return takes


def _create_user_directories(root_directory: Path) -> dict[str, str]:
    """Return the environment variables that redirect Blender's user directories into
    `root_directory`.

    With factory settings no extension is enabled, so Blender deletes every installed wheel in
    its extensions directory. It ignores a variable whose directory does not exist.
    """
    directories = {"resources": root_directory} | {
        name: root_directory / name for name in _USER_SUBDIRECTORIES
    }
    for directory in directories.values():
        directory.mkdir()
    return {f"BLENDER_USER_{name.upper()}": str(path) for name, path in directories.items()}


def _find_blender_command() -> list[str]:
    configured_path = os.environ.get(BLENDER_VARIABLE)
    current_executable_path = getattr(
        getattr(sys.modules.get("bpy"), "app", None), "binary_path", ""
    )
    if not (configured_path or current_executable_path) and (
        "bpy" in sys.modules or find_spec("bpy")
    ):
        return [sys.executable, "-P", str(_SCRIPT_PATH)]
    if executable := shutil.which(configured_path or current_executable_path or "blender"):
        return [executable, "--background", "--factory-startup", "--python", str(_SCRIPT_PATH)]
    raise FormatError(f"FBX needs Blender; add it to PATH, set {BLENDER_VARIABLE}, or install bpy")


def _build_take(path: Path) -> Take:
    with np.load(path) as arrays:
        rest_matrices, world_matrices, fps = (
            _Z_UP_TO_Y_UP_MATRIX @ arrays["rest"],
            _Z_UP_TO_Y_UP_MATRIX @ arrays["world"],
            arrays["fps"],
        )
        joint_names, parent_indices, take_name = (
            arrays[key].tolist() for key in ("names", "parents", "name")
        )
    limits.check_size(len(world_matrices), len(joint_names), float(fps))
    if not (np.isfinite(world_matrices).all() and np.isfinite(rest_matrices).all()):
        raise FormatError("a joint transform is not finite")
    rotations = remove_scale(world_matrices) @ invert_rotations(remove_scale(rest_matrices))
    skeleton = Skeleton(tuple(joint_names), tuple(parent_indices), rest_matrices[:, :3, 3])
    return Take(take_name, skeleton, rotations, world_matrices[..., :3, 3], float(fps))
