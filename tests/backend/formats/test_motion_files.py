import contextlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories import (
    SHARED_DATA_DIRECTORY,
    assert_one_line_error,
    build_keyed_motion,
    build_random_motion,
    requires_shared_data,
    run_cli,
)
from motiondoor import MotionDoorError, read_motion, write_motion
from motiondoor.errors import FormatError, RigError
from motiondoor.formats import bvh, read_motions
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, Joint

CRAWL_ROTATIONS = {"hips": (90, 0, 0), "left_hip": (-90, 0, 0), "right_hip": (-90, 0, 0)}
CRAWL_ROTATIONS |= {"left_shoulder": (0, -90, 0), "right_shoulder": (0, 90, 0)}


@pytest.mark.parametrize("extension", ["bvh", "npz", "glb", "BVH"])
@pytest.mark.parametrize("seed", range(3))
def test_motion_round_trips_through_each_format(tmp_path, extension, seed):
    motion = build_random_motion(seed, fps=30)
    write_motion(motion, tmp_path / f"clip.{extension}")
    (actual_motion,) = read_motions(tmp_path / f"clip.{extension}").values()
    assert actual_motion.fps == 30
    assert np.allclose(actual_motion.positions, motion.positions, atol=1e-4)


@pytest.mark.parametrize("extension", ["bvh", "npz", "glb"])
@given(fraction=st.floats(0, 1), inserted_bytes=st.binary(max_size=8))
def test_corrupted_file_is_finite_or_rejected(
    tmp_path_factory, extension, fraction, inserted_bytes
):
    path = tmp_path_factory.getbasetemp() / f"corrupted.{extension}"
    write_motion(build_keyed_motion(0.2), path)
    content = path.read_bytes()
    offset = int(fraction * min(len(content), 6000))
    path.write_bytes(content[:offset] + inserted_bytes + content[offset + 5 :])
    with contextlib.suppress(MotionDoorError):
        assert np.isfinite(read_motion(path).positions).all()


def test_failed_write_preserves_the_file_and_leaves_no_temporary_file(tmp_path):
    (tmp_path / "long.gif").write_text("old")
    with pytest.raises(FormatError, match="at most"):
        write_motion(build_keyed_motion(200), tmp_path / "long.gif")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@requires_shared_data
@pytest.mark.parametrize(
    ("name", "take"),
    [
        ("formats/bvh/run_120fps_daz.bvh", None),
        ("formats/bvh/smpl22_layout.bvh", None),
        ("rigs/makehuman_tpose.bvh", None),
        ("game-clips/Med_MovementBasic.glb", "Rig_Medium|Walking_A"),
    ],
)
def test_third_party_files_are_upright_and_floor_aligned(name, take):
    heights = read_motion(SHARED_DATA_DIRECTORY / name, take).positions[..., 1]
    assert 1.3 < np.median(heights[:, Joint.HEAD]) < 1.75
    assert abs(np.quantile(heights.min(axis=1), 0.1)) < 0.04


def test_quadruped_is_rejected_but_a_crawling_human_is_read(tmp_path, monkeypatch):
    crawl_motion = build_keyed_motion(1, **CRAWL_ROTATIONS)
    write_motion(crawl_motion, tmp_path / "human.bvh")
    assert len(read_motion(tmp_path / "human.bvh")) == 20
    monkeypatch.setattr(
        bvh, "CANONICAL_SKELETON", replace(CANONICAL_SKELETON, rest=crawl_motion.positions[0])
    )
    write_motion(
        build_keyed_motion(1, left_shoulder=(0, 0, 0), right_shoulder=(0, 0, 0)),
        tmp_path / "dog.bvh",
    )
    with pytest.raises(RigError, match="quadruped"):
        read_motion(tmp_path / "dog.bvh")
    assert_one_line_error(run_cli("describe", tmp_path / "dog.bvh"), "dog.bvh", "quadruped")


@requires_shared_data
def test_fox_is_rejected_as_a_quadruped():
    with pytest.raises(RigError, match="quadruped"):
        read_motion(SHARED_DATA_DIRECTORY / "rigs/fox.glb")


@pytest.mark.parametrize("extension", ["bvh", "npz", "glb"])
@given(seed=st.integers(0, 10_000), frame_count=st.integers(1, 12))
def test_valid_file_of_any_length_is_read(tmp_path_factory, extension, seed, frame_count):
    path = tmp_path_factory.getbasetemp() / f"valid.{extension}"
    write_motion(expected_motion := build_random_motion(seed, frame_count), path)
    (actual_motion,) = read_motions(path).values()
    assert len(actual_motion) == frame_count
    assert np.allclose(actual_motion.positions, expected_motion.positions, atol=1e-4)
