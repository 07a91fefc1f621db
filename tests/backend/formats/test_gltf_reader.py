import base64
import json

import numpy as np
import pytest

from factories import (
    build_keyed_motion,
    build_random_motion,
)
from motiondoor import read_motion, write_motion
from motiondoor.errors import FormatError
from motiondoor.formats import gltf_reader
from motiondoor.formats.gltf_reader import read_gltf


def write_minimal_gltf(directory, values, interpolation="LINEAR", mutate=lambda document: None):
    """Write one node that translates along X, keyed at 0, 1 and 2 s, with a 16-byte stride."""
    blob = np.array([0, 1, 2, *np.outer(values, (1, 0, 0, 0)).ravel()], "<f4").tobytes()
    sampler = {"input": 0, "output": 1, "interpolation": interpolation}
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"name": "épaule"}],
        "buffers": [{"uri": f"data:;base64,{base64.b64encode(blob).decode()}"}],
        "bufferViews": [{"buffer": 0}, {"buffer": 0, "byteOffset": 12, "byteStride": 16}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "SCALAR"},
            {"bufferView": 1, "componentType": 5126, "count": len(values), "type": "VEC3"},
        ],
        "animations": [{"samplers": [sampler], "channels": [channel]}],
    }
    mutate(document)
    (directory / "a.gltf").write_text(json.dumps(document, ensure_ascii=False), "utf-8-sig")
    return directory / "a.gltf"


def add_meshopt_extension(document):
    document["buffers"].append({"byteLength": 12})
    document["bufferViews"][0] = {"buffer": 1, "extensions": {"EXT_meshopt_compression": {}}}


@pytest.mark.parametrize(
    ("interpolation", "values", "expected_x"),
    [
        ("LINEAR", [0, 1, 0], [0, 0.5, 1, 0.5, 0]),
        ("STEP", [0, 1, 0], [0, 0, 1, 1, 0]),
        ("CUBICSPLINE", [0, 0, 1, 1, 1, -1, -1, 0, 0], [0, 0.5, 1, 0.5, 0]),  # a corner at 1 s
    ],
)
def test_samplers_interpolate(tmp_path, interpolation, values, expected_x):
    (take,) = read_gltf(write_minimal_gltf(tmp_path, values, interpolation))
    assert np.allclose(take.positions[::15, 0, 0], expected_x)
    assert take.skeleton.names == ("épaule",)


def test_sparse_accessor_is_read(tmp_path):
    def make_accessor_sparse(document):
        indices = {"bufferView": 0, "componentType": 5125}  # the first time, 0
        del document["accessors"][1]["bufferView"]
        document["accessors"][1]["sparse"] = {
            "count": 1,
            "indices": indices,
            "values": {"bufferView": 1},
        }

    (take,) = read_gltf(write_minimal_gltf(tmp_path, [4, 5, 6], mutate=make_accessor_sparse))
    assert np.allclose(take.positions[::30, 0, 0], [4, 0, 0])


@pytest.mark.parametrize(
    ("mutate", "expected_message"),
    [
        (add_meshopt_extension, "meshopt"),
        (lambda document: document["buffers"][0].update(uri="../outside.bin"), "same directory"),
        (lambda document: document["buffers"][0].update(uri="link.bin"), "same directory"),
        (lambda document: document["accessors"][1].update(count=4), "truncated"),
        (
            lambda document: document["accessors"][1].update(count=10**12, bufferView=None),
            "too many",
        ),
        (
            lambda document: document.update(
                nodes=[{}] * 2000, animations=document["animations"] * 250
            ),
            "too long",
        ),
    ],
)
def test_malformed_file_error_names_the_cause(tmp_path, mutate, expected_message):
    (tmp_path / "outside.bin").write_bytes(bytes(60))
    (tmp_path / "in").mkdir()
    (tmp_path / "in/link.bin").symlink_to(tmp_path / "outside.bin")
    with pytest.raises(FormatError, match=expected_message):
        read_motion(write_minimal_gltf(tmp_path / "in", [0, 1, 0], mutate=mutate))


@pytest.mark.parametrize("byte_count", [0, 10, 500, -100])
def test_truncated_glb_is_rejected(tmp_path, byte_count):
    write_motion(build_keyed_motion(0.2), path := tmp_path / "clip.glb")
    path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(FormatError, match="truncated"):
        read_motion(path)


@pytest.mark.parametrize("fps", [20, 24, 30000 / 1001, 60, 120, 240])
def test_frame_rate_round_trips(tmp_path, fps):
    write_motion(build_random_motion(0, 200, fps), tmp_path / "clip.glb")
    motion = read_motion(tmp_path / "clip.glb")
    assert (len(motion), motion.fps) == (200, pytest.approx(fps))


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (np.round(np.arange(100) / 60, 3), 60),
        (np.array([0, 1, 2, 10, 11, 45, 90]) / 60, 60),
        (np.float32(np.arange(36_000) / 60).astype(float), 60),
        (np.array([0, 0.001, 1, 2.5]), 30),
    ],
)
def test_gltf_frame_rate_is_detected_from_rounded_or_sparse_keyframes(times, expected):
    assert gltf_reader._detect_fps(times) == expected
