"""These tests run inside Blender, on the installed extension. See ../conftest.py."""

import os
import sys

import bpy
import pytest

ADDON_PACKAGE = "bl_ext.user_default.motiondoor"
bpy.ops.preferences.addon_enable(module=ADDON_PACKAGE)


@pytest.fixture(autouse=True)
def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30


@pytest.fixture(scope="session")
def addon():
    return sys.modules[ADDON_PACKAGE]


@pytest.fixture
def default_character():
    """At the origin, facing -Y."""
    from rig_factories import build_character

    return build_character(upright=True)


@pytest.fixture
def preferences(addon):
    addon_preferences = bpy.context.preferences.addons[addon.__name__].preferences
    model_directory = addon_preferences.model_folder
    yield addon_preferences
    addon_preferences.planner, addon_preferences.model_folder = "BUILT_IN", model_directory


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_code = int(exitstatus)


def pytest_unconfigure(config):
    sys.stdout.flush()
    os._exit(config.exit_code)  # some versions of bpy hang at exit
