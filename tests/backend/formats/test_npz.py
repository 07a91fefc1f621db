import numpy as np
import pytest

from factories import (
    build_walk_motion,
)
from motiondoor import read_motion, write_motion
from motiondoor.errors import FormatError
from motiondoor.motion.motion import concatenate_motions


def test_npz_has_the_documented_arrays(tmp_path):
    write_motion(build_walk_motion(1), tmp_path / "clip.npz")
    with np.load(tmp_path / "clip.npz") as arrays:
        assert (arrays["positions"].shape, arrays["rotations"].shape) == ((20, 22, 3), (20, 22, 4))
        assert (arrays["fps"], arrays["joint_names"][20]) == (20, "left_wrist")


@pytest.mark.parametrize("in_place", [False, True])
def test_loop_flag_round_trips_until_sliced_or_concatenated(generator, tmp_path, in_place):
    write_motion(generator.generate("walk", 1, 0, loop=True, in_place=in_place), tmp_path / "a.npz")
    motion = read_motion(tmp_path / "a.npz")
    assert motion.loop is True
    assert motion.mirror_sides().rotate_yaw(1).translate_root(np.ones(3)).loop
    assert not motion[:10].loop
    assert not concatenate_motions([motion, motion]).loop


def test_loop_flag_is_optional_and_validated(tmp_path):
    write_motion(build_walk_motion(1), path := tmp_path / "a.npz")
    assert read_motion(path).loop is False
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays, loop="no")
    with pytest.raises(FormatError, match="one boolean"):
        read_motion(path)


def test_version_may_be_a_float_and_must_not_be_newer(tmp_path):
    write_motion(build_walk_motion(1), path := tmp_path / "a.npz")
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | {"version": 1.0})
    assert len(read_motion(path)) == 20
    np.savez(path, **arrays | {"version": 2})
    with pytest.raises(FormatError, match=r"version 2 .* newer"):
        read_motion(path)
