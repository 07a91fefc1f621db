"""Malformed input gives a finite result or a MotionDoorError, and valid input succeeds."""

import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from factories import build_mixamo_skeleton, build_random_motion, build_random_rig
from motiondoor import MotionDoorError, Plan, read_motion, write_motion
from motiondoor.atomic_write import write_atomically
from motiondoor.inference.model import DEFAULT_MODEL_DIRECTORY, WEIGHTS_FILE
from motiondoor.inference.onnx_session import open_session
from motiondoor.motion.features import TOKENS_PER_SECOND
from motiondoor.plan.schema import PART_NAMES
from motiondoor.retarget.bone_mapping import schema
from motiondoor.retarget.bone_mapping.detection import find_roles
from motiondoor.retarget.humanoid import Humanoid

pytestmark = pytest.mark.model
fuzz_settings = settings(
    max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
valid_input_settings = settings(fuzz_settings, max_examples=15)
VALID_PERIODS = st.fixed_dictionaries(
    {"spine": st.sampled_from(["upright", "bends forward at the waist"])},
    optional={
        "seconds": st.floats(0.5, 5),
        "left_upper_limb": st.sampled_from(["hand waves", "polishes a window"]),
        "trajectory": st.sampled_from(["moves forward", "turns left, a quarter turn"]),
    },
)
MALFORMED_VALUES = [
    "",
    *"nan inf -1 0 1e308 1e-320 99999999999 { } \0".split(),
    "JOINT x {",
    "End Site",
]
PLAN_KEYS = st.sampled_from([*PART_NAMES, *"0 1 seconds version caption prompt notes".split()])
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=20),
    lambda children: (
        st.lists(children, max_size=3) | st.dictionaries(PLAN_KEYS, children, max_size=4)
    ),
)
PROMPT_WORDS = """walk jump wave sit lie turn kick then while after before and not , 3 100 0 1e9
times seconds left right arm both circle to with each again é""".split()
RESOURCE_LIMIT_SCRIPT = """import resource, signal, runpy
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
for kind, limit in (("AS", 3 << 30), ("CPU", 30), ("FSIZE", {})):
    resource.setrlimit(getattr(resource, "RLIMIT_" + kind), (limit, limit))
runpy.run_module("motiondoor", run_name="__main__")"""


def run_with_resource_limits(*arguments, max_file_bytes=-1):
    """Run the CLI with memory, CPU time and file size limits, and return its one-line error."""
    command = [
        sys.executable,
        "-B",
        "-c",
        RESOURCE_LIMIT_SCRIPT.format(max_file_bytes),
        *map(str, arguments),
    ]
    completed_process = subprocess.run(command, capture_output=True, text=True)
    assert (completed_process.returncode, len(completed_process.stderr.splitlines())) == (1, 1), (
        completed_process.stderr[-2000:]
    )
    return completed_process.stderr


@pytest.fixture(scope="module")
def bvh_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("bvh") / "clip.bvh"
    write_motion(build_random_motion(0, 3), path)
    return path.read_text()


@fuzz_settings
@given(
    st.lists(
        st.tuples(st.integers(0, 560), st.sampled_from(MALFORMED_VALUES)), min_size=1, max_size=3
    )
)
def test_mutated_bvh_is_finite_or_rejected(bvh_text, tmp_path, edits):
    tokens = bvh_text.split()
    for index, token in edits:
        tokens[index % len(tokens)] = token
    (tmp_path / "clip.bvh").write_text(" ".join(tokens))
    with suppress(MotionDoorError):
        assert np.isfinite(read_motion(tmp_path / "clip.bvh").positions).all()


@valid_input_settings
@given(
    st.lists(st.floats(-180, 180), min_size=1, max_size=3),
    st.sampled_from([" ", "\t", "\n", "\r\n"]),
)
def test_bvh_with_valid_angles_and_whitespace_is_read(bvh_text, tmp_path, angles, separator):
    tokens = bvh_text.split()
    tokens[-len(angles) :] = map(repr, angles)
    (tmp_path / "clip.bvh").write_bytes(separator.join(tokens).encode())
    positions = read_motion(tmp_path / "clip.bvh").positions
    assert positions.shape == (3, 22, 3)
    assert np.isfinite(positions).all()


@valid_input_settings
@given(st.lists(VALID_PERIODS, min_size=1, max_size=3))
def test_valid_plan_generates_a_finite_motion(generator, periods):
    plan = Plan.from_dict({str(index): period for index, period in enumerate(periods)})
    assert len(plan.periods) == len(periods)
    motion = generator.generate("", 0.5, 0, plan=plan)
    assert motion.seconds == pytest.approx(0.5)
    assert np.isfinite(motion.positions).all()


@valid_input_settings
@given(
    st.lists(st.sampled_from(["walk", "jump", "wave", "kick"]), min_size=1, max_size=3),
    st.floats(3, 60),
)
def test_valid_prompt_is_planned_with_the_requested_duration(generator, actions, seconds):
    plan = Plan.from_dict(generator.plan(" then ".join(actions), seconds).to_dict())
    # Plan durations are quantized to tokens.
    assert plan.seconds == pytest.approx(seconds, abs=1 / TOKENS_PER_SECOND)


@valid_input_settings
@given(st.integers(0, 10_000))
def test_valid_bone_map_builds_a_humanoid(seed):
    skeleton, _ = build_random_rig(seed)
    bone_name_by_role = {
        role: skeleton.names[joint] for role, joint in find_roles(skeleton).items()
    }
    parsed_bone_map = schema.parse_bone_map(
        json.dumps({"format": schema.FORMAT_NAME, "version": 1, "bones": bone_name_by_role})
    )
    assert parsed_bone_map == bone_name_by_role
    assert np.isfinite(Humanoid.from_rest(skeleton, parsed_bone_map).rest_to_tpose).all()


@fuzz_settings
@given(st.dictionaries(PLAN_KEYS, JSON_VALUES))
def test_arbitrary_json_plan_is_finite_or_rejected(generator, data):
    with suppress(MotionDoorError):
        plan = Plan.from_dict(data)
        assert np.isfinite(generator.generate("", 0.5, 0, plan=plan).positions).all()


@fuzz_settings
@given(
    st.lists(st.sampled_from(PROMPT_WORDS) | st.text(max_size=5), max_size=14),
    st.none() | st.floats(0.2, 600),
)
def test_arbitrary_prompt_is_planned_or_rejected(generator, words, seconds):
    with suppress(MotionDoorError):
        assert Plan.from_dict(generator.plan(" ".join(words), seconds).to_dict()).seconds > 0


@fuzz_settings
@given(
    st.dictionaries(
        st.sampled_from(schema.ROLES),
        st.sampled_from(build_mixamo_skeleton().names) | JSON_VALUES,
        max_size=3,
    )
)
def test_mutated_bone_map_is_finite_or_rejected(changes):
    skeleton = build_mixamo_skeleton()
    bone_name_by_role = {
        role: skeleton.names[joint] for role, joint in find_roles(skeleton).items()
    } | changes
    with suppress(MotionDoorError):
        parsed_bone_map = schema.parse_bone_map(
            json.dumps({"format": schema.FORMAT_NAME, "version": 1, "bones": bone_name_by_role})
        )
        assert np.isfinite(Humanoid.from_rest(skeleton, parsed_bone_map).rest_to_tpose).all()


@pytest.mark.parametrize(
    ("mutate", "expected_message"),
    [
        (lambda text: text.replace("Frames: 3", "Frames: 1000000000"), "too long"),
        (lambda text: text.replace("0.05000000", "nan"), "frame rate"),
        (lambda text: text.rpartition(" ")[0] + " inf", "not finite"),
        (
            lambda text: text.replace("JOINT", "JOINT a { " * 10**5 + "}" * 10**5 + " JOINT", 1),
            "2000 joints",
        ),
    ],
)
def test_out_of_range_bvh_is_rejected_within_resource_limits(
    bvh_text, tmp_path, mutate, expected_message
):
    (tmp_path / "clip.bvh").write_text(mutate(bvh_text))
    assert expected_message in run_with_resource_limits("describe", tmp_path / "clip.bvh")


@pytest.mark.parametrize("shape", ["(1000000000000000,)}", "(1,"])
def test_npz_with_an_invalid_array_header_is_rejected(tmp_path, shape):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}".encode()
    with zipfile.ZipFile(tmp_path / "clip.npz", "w") as archive:
        for name in ("positions", "rotations", "fps"):
            archive.writestr(f"{name}.npy", b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header)
    with pytest.raises(MotionDoorError):
        read_motion(tmp_path / "clip.npz")


@pytest.mark.parametrize("thread_setting", ["1,1", "auto"])
def test_session_opens_with_a_non_integer_thread_setting(monkeypatch, thread_setting):
    monkeypatch.setenv("OMP_NUM_THREADS", thread_setting)
    assert open_session(
        DEFAULT_MODEL_DIRECTORY / "decoder.onnx", DEFAULT_MODEL_DIRECTORY / WEIGHTS_FILE
    )


def test_directory_is_not_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        pytest.raises(MotionDoorError, match="Cannot write"),
        write_atomically(Path()) as temporary_path,
    ):
        temporary_path.touch()


@pytest.mark.parametrize("name", ["deep.gltf", "deep.json"])
def test_deeply_nested_json_is_rejected(tmp_path, name):
    (tmp_path / name).write_text('{"a":' * 100_000)
    command = (
        ["describe"] if name.endswith("gltf") else ["generate", "-o", tmp_path / "a.bvh", "--plan"]
    )
    assert name in run_with_resource_limits(*command, tmp_path / name)


@pytest.mark.parametrize("extension", ["bvh", "npz", "glb", "gif"])
def test_write_failure_preserves_the_existing_file(tmp_path, extension):
    (tmp_path / f"clip.{extension}").write_text("original")
    assert "Cannot write" in run_with_resource_limits(
        "generate", "walk", "-o", tmp_path / f"clip.{extension}", max_file_bytes=5000
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["original"]
