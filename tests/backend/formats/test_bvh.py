import re

import numpy as np
import pytest

from factories import (
    build_keyed_motion,
    build_walk_motion,
)
from motiondoor import MotionDoorError, read_motion, write_motion
from motiondoor.errors import FormatError
from motiondoor.formats.bvh import read_bvh


@pytest.fixture(scope="module")
def bvh_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("bvh") / "walk.bvh"
    write_motion(build_walk_motion(1), path)
    return path


def test_written_rest_pose_is_a_t_pose(bvh_path):
    skeleton = read_bvh(bvh_path)[0].skeleton
    shoulder_position, wrist_position = (
        skeleton.rest[skeleton.names.index(f"left_{name}")] for name in ("shoulder", "wrist")
    )
    assert np.allclose(wrist_position - shoulder_position, (53, 0, 0))


@pytest.mark.parametrize(
    "mutate",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", "  ").replace("\n", "\n\n"),
        lambda text: text.replace("Frames: ", "Frames:").replace("rotation", "ROTATION"),
        lambda text: text.replace("End Site", "EndSite"),
        lambda text: text.replace("End Site", "end site tip"),
    ],
)
def test_whitespace_case_and_end_site_variants_are_read(bvh_path, tmp_path, mutate):
    (tmp_path / "other.bvh").write_bytes(mutate(bvh_path.read_text()).encode())
    assert np.allclose(
        read_motion(tmp_path / "other.bvh").positions, read_motion(bvh_path).positions
    )


@pytest.mark.parametrize(
    ("mutate", "expected_message"),
    [
        (lambda text: text[:-200], "declares 20 frames"),
        (lambda text: text.replace("Frames: 20", "Frames: 1000000000"), "too long"),
        (lambda text: text.replace("0.05000000", "0"), "frame rate"),
        (lambda text: text.replace("0.05000000", "1e-320"), "frame rate"),
        (lambda text: text + " 0 0", "has more values"),
        (lambda text: text.replace("}", "", 1), "hierarchy"),
        (lambda text: text.rpartition(" ")[0] + " nan", "not finite"),
        (lambda text: text.replace("0.0000 -41.0000 0.0000", "0 0 0"), "zero length"),
        (lambda text: "", "no MOTION"),
    ],
)
def test_malformed_file_error_names_the_cause(bvh_path, tmp_path, mutate, expected_message):
    (tmp_path / "broken.bvh").write_text(mutate(bvh_path.read_text()))
    with pytest.raises(MotionDoorError, match=expected_message):
        read_motion(tmp_path / "broken.bvh")


def test_any_channel_order_scale_channels_and_multiple_roots_are_read(tmp_path):
    (tmp_path / "odd.bvh").write_text(
        """HIERARCHY ROOT a { OFFSET 0 0 0 CHANNELS 4 Zrotation Xscale Xrotation Yposition
        JOINT b { OFFSET 0 1 0 CHANNELS 1 Yposition } } ROOT c { OFFSET 7 0 0 CHANNELS 0 }
        MOTION Frames: 1 Frame Time: 0.1 90 1 90 5 2"""
    )
    (take,) = read_bvh(tmp_path / "odd.bvh")
    assert np.allclose(take.positions[0], [(0, 5, 0), (0, 5, 2), (7, 0, 0)])


@pytest.mark.parametrize("declared_count", [0, 19, 21])
def test_bvh_lines_override_the_declared_frame_count(tmp_path, declared_count):
    write_motion(build_walk_motion(1), path := tmp_path / "clip.bvh")
    expected_positions = read_motion(path).positions
    path.write_text(path.read_text().replace("Frames: 20", f"Frames: {declared_count}"))
    assert np.array_equal(read_motion(path).positions, expected_positions)


def test_bvh_truncated_at_a_line_boundary_is_rejected(tmp_path):
    write_motion(build_walk_motion(1), path := tmp_path / "clip.bvh")
    path.write_text("\n".join(path.read_text().splitlines()[:-5]))
    with pytest.raises(FormatError, match="declares 20 frames"):
        read_motion(path)


def test_bvh_has_one_rotation_order_that_avoids_gimbal_lock(tmp_path):
    motion = build_keyed_motion(1, left_knee=[(0, 1, 1), (140, 1, 1)], left_elbow=(0, -20, 0))
    write_motion(motion, path := tmp_path / "clip.bvh")
    assert len(set(re.findall(r"(?: .rotation){3}", path.read_text()))) == 1
    channel_values = np.loadtxt(path.read_text().splitlines()[-20:])
    assert np.abs(np.diff(channel_values, axis=0)).max() < 30
