from pathlib import Path

import pytest
from hypothesis import settings

from blenders import NEWEST_VERSION, install_blender
from motiondoor import Generator

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

TESTS_DIRECTORY = Path(__file__).parent
# A test also gets a marker from its directory, and from each fixture that it depends on.
DIRECTORY_MARKERS = {"addon": "blender", "training": "training"}
FIXTURE_MARKERS = {"bpy_python": "blender", "generator": "model"}
BLENDER_5_0_TEST_FILES = {"test_compatibility", "test_engine_export", "test_takes"}


def get_xdist_group(item):
    """Return the item's worker group: its Blender version, or else its file's stem."""
    if "blender" in item.fixturenames:
        return f"bpy{item.callspec.params['blender']}"
    return item.path.stem


def is_redundant(item):
    """Blender 5.0 has the Python of 4.2 and the API of 5.3, so it runs only some test files."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return (
        parameters.get("blender") == "5.0"
        and "test_path" in parameters
        and parameters["test_path"].stem not in BLENDER_5_0_TEST_FILES
    )


@pytest.hookimpl(tryfirst=True)  # before -m deselects, and before pytest-xdist reads the groups
def pytest_collection_modifyitems(config, items):
    redundant_items = list(filter(is_redundant, items))
    config.hook.pytest_deselected(items=redundant_items)
    items[:] = [item for item in items if item not in redundant_items]
    items.sort(key=lambda item: item.path.stem != "test_fit")  # the slowest group starts first
    for item in items:
        directory = item.path.relative_to(TESTS_DIRECTORY).parts[0]
        markers = {DIRECTORY_MARKERS.get(directory), *map(FIXTURE_MARKERS.get, item.fixturenames)}
        for marker in markers - {None}:
            item.add_marker(marker)
        item.add_marker(pytest.mark.xdist_group(get_xdist_group(item)))


@pytest.fixture(scope="session")
def generator():
    return Generator.load()


@pytest.fixture
def bpy_python(monkeypatch):
    """The Python executable of the newest Blender, which the library then uses to read FBX."""
    python_path = install_blender(NEWEST_VERSION)
    monkeypatch.setenv("MOTIONDOOR_BLENDER", str(python_path.with_name("blender")))
    return python_path
