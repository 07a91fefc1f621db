"""The lock files, and the selection of build targets."""

import re

import pytest

import build_addon
from blenders import run_uv
from factories import ROOT
from motiondoor.errors import MotionDoorError


def test_uv_lock_matches_pyproject():
    run_uv("lock", "--check")


def test_uv_lock_refers_to_pypi_only():
    hosts = set(re.findall(r'"(\w+://[^/"]*)', (ROOT / "uv.lock").read_text("utf-8")))
    assert hosts == {"https://pypi.org", "https://files.pythonhosted.org"}


@pytest.mark.parametrize("target", build_addon.TARGETS, ids=lambda target: target.name)
def test_zip_lock_file_matches_pyproject(target):
    build_addon.check_lock_file(target)


def test_stale_zip_lock_file_is_rejected(monkeypatch):
    monkeypatch.setitem(build_addon.NUMPY_VERSIONS, "3.11", "1.26.4")
    with pytest.raises(MotionDoorError, match="--lock"):
        build_addon.check_lock_file(build_addon.Target("linux-x64", "3.11"))


def test_unsupported_target_lists_the_supported_ones(monkeypatch):
    monkeypatch.setattr(build_addon, "get_host_platform", lambda: "macos-x64")
    with pytest.raises(MotionDoorError, match=r"with Python 3\.13; .*macos-x64-py311"):
        build_addon.select_host_targets("3.13")
