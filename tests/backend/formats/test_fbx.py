import sys

import pytest

from motiondoor import read_motion
from motiondoor.errors import FormatError

# Like Blender with factory settings, it deletes the wheels in its extensions directory.
MOCK_BLENDER_SCRIPT = """import os, pathlib, sys
for wheel in pathlib.Path(os.environ["BLENDER_USER_EXTENSIONS"]).glob("*.whl"):
    wheel.unlink()
for wheel in pathlib.Path(os.environ["BLENDER_USER_RESOURCES"]).glob("*.whl"):
    wheel.unlink()
sys.exit("libX11 is missing")"""


def test_fbx_reader_isolates_user_directories_and_reports_a_crash(tmp_path, monkeypatch):
    (tmp_path / "blender").write_text(f"#!{sys.executable}\n{MOCK_BLENDER_SCRIPT}")
    (tmp_path / "blender").chmod(0o755)
    (tmp_path / "installed.whl").touch()
    (tmp_path / "clip.fbx").touch()
    monkeypatch.setenv("MOTIONDOOR_BLENDER", str(tmp_path / "blender"))
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(tmp_path))
    monkeypatch.setenv("BLENDER_USER_EXTENSIONS", str(tmp_path))
    with pytest.raises(FormatError, match="status 1: libX11 is missing"):
        read_motion(tmp_path / "clip.fbx")
    assert (tmp_path / "installed.whl").exists()
