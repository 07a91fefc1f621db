"""GenerationOptions, which does not depend on bpy."""

import math
import runpy
from dataclasses import FrozenInstanceError

import pytest

from factories import ROOT

# Importing the module by name would run the package's __init__, which needs bpy.
GenerationOptions = runpy.run_path(ROOT / "blender_addon/options.py")["GenerationOptions"]


def test_default_options_leave_duration_speed_and_direction_unset():
    assert GenerationOptions("walk").build_request(fps=30, units_per_meter=1) == {
        "prompt": "walk",
        "seed": 0,
        "seconds": None,
        "fps": 30,
        "loop": False,
        "from_idle": False,
        "speed": None,
        "direction": None,
    }


def test_request_is_in_seconds_meters_and_degrees():
    options = GenerationOptions("walk", seconds=9, frames=48, speed=150, direction=math.pi / 2)
    request = options.build_request(fps=24, units_per_meter=100)
    assert (request["seconds"], request["speed"], request["direction"]) == (2, 1.5, 90)


@pytest.mark.parametrize(
    ("ends", "expected"),
    [("LOOP", (True, False)), ("IDLE", (False, True)), ("CONTINUE", (False, False))],
)
def test_ends_selects_the_request_flags(ends, expected):
    request = GenerationOptions("walk", ends=ends).build_request(fps=30, units_per_meter=1)
    assert (request["loop"], request["from_idle"]) == expected


def test_json_round_trip_defaults_missing_keys_and_ignores_unknown_keys():
    options = GenerationOptions("run", 3, "LOOP", 1.5, 20, 2.0, -0.5)
    assert GenerationOptions.from_json(options.to_json()) == options
    assert GenerationOptions.from_json("") == GenerationOptions()
    assert GenerationOptions.from_json('{"seed": 2, "unknown": 1}') == GenerationOptions(seed=2)


def test_options_are_immutable():
    with pytest.raises(FrozenInstanceError):
        GenerationOptions().seed = 1
