import contextlib
import os
import pickle

import numpy as np
import pytest

from factories import build_walk_motion
from motiondoor.errors import FormatError
from motiondoor.formats.motion_files import read_motions
from motiondoor.formats.pickle_parser import decode_numeric_array, parse_pickle


def build_results(seconds=2):
    sample = build_walk_motion(seconds).positions.transpose(1, 2, 0).astype(np.float32)
    return {
        "motion": np.stack([sample, sample]),
        "text": ["a person walks"] * 2,
        "lengths": np.array([40, 30]),
        "num_samples": 1,
        "num_repetitions": 2,
    }


def test_each_sample_is_a_take_of_its_own_length(tmp_path):
    results = build_results()
    np.save(tmp_path / "results.npy", results)
    np.save(tmp_path / "joints.npy", results["motion"][0].transpose(2, 0, 1))
    actual, expected = (read_motions(tmp_path / name) for name in ("results.npy", "joints.npy"))
    assert {name: len(motion) for name, motion in actual.items()} == {
        "a person walks": 40,
        "a person walks.2": 30,
    }
    assert np.allclose(actual["a person walks"].positions, expected[""].positions)


@pytest.mark.parametrize("protocol", [3, 4])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8", "i8", "u1"])
def test_numeric_arrays_round_trip(protocol, order, dtype):
    expected = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    actual = decode_numeric_array(parse_pickle(pickle.dumps(expected, protocol)), "array")
    assert np.array_equal(actual, expected)


def test_pickled_call_is_not_executed(tmp_path):
    class DirectoryCreator:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    np.save(tmp_path / "results.npy", build_results() | {"extra": DirectoryCreator()})
    assert len(read_motions(tmp_path / "results.npy")) == 2
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ({"poses": 1}, "MDM's results"),
        ({"motion": [1, 2]}, "motion must be a NumPy array"),
        ({"motion": np.zeros((1, 25, 6, 9))}, r"got \(1, 25, 6, 9\)"),
        ({"motion": np.zeros((0, 22, 3, 9))}, "no frames"),
        ({"motion": np.zeros((1, 22, 3, 9)), "lengths": np.array([0])}, "lengths must be"),
    ],
)
def test_invalid_results_are_explained(tmp_path, results, message):
    np.save(tmp_path / "results.npy", results)
    with pytest.raises(FormatError, match=message):
        read_motions(tmp_path / "results.npy")


def test_corrupt_pickle_raises_only_format_errors(tmp_path):
    path, rng = tmp_path / "results.npy", np.random.default_rng(0)
    np.save(path, build_results() | {"motion": build_results()["motion"][..., :1]})
    content = path.read_bytes()
    for offset in (*range(128, 400, 3), *range(len(content) - 200, len(content), 3)):
        path.write_bytes(content[:offset] + rng.bytes(1) + content[offset + 1 :])
        with contextlib.suppress(FormatError), np.errstate(all="ignore"):
            read_motions(path)
