import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from factories import build_keyed_motion, build_walk_motion
from motiondoor import read_motion
from motiondoor.arrays import compute_norm
from motiondoor.errors import FormatError


def build_arrays(motion, up_axis="z", pose_width=156):
    to_file_axes = Rotation.from_euler("x", 90 * (up_axis == "z"), degrees=True)
    poses = np.zeros((len(motion), pose_width))
    poses[:, :66] = Rotation.from_quat(motion.rotations.reshape(-1, 4)).as_rotvec().reshape(-1, 66)
    poses[:, :3] = (to_file_axes * Rotation.from_quat(motion.rotations[:, 0])).as_rotvec()
    translations = to_file_axes.apply(0.95 * motion.pelvis)  # an average adult's shorter legs
    return {"poses": poses, "trans": translations, "mocap_framerate": motion.fps}


@pytest.mark.parametrize("pose_width", [66, 72, 156, 165])
@pytest.mark.parametrize("up_axis", "yz")
def test_walk_is_read_upright_on_the_floor(tmp_path, up_axis, pose_width):
    expected = build_walk_motion().rotate_yaw(1.0)
    arrays = build_arrays(expected, up_axis, pose_width)
    np.savez(tmp_path / "walk.npz", **arrays, markers_meta=np.array({"unused": None}))
    actual = read_motion(tmp_path / "walk.npz")
    assert actual.fps == expected.fps
    assert compute_norm(actual.pelvis - expected.pelvis).max() < 0.08
    assert compute_norm(actual.positions - expected.positions).max() < 0.12


def test_body_that_lies_along_y_is_not_read_as_standing(tmp_path):
    lying = build_keyed_motion(1, (0, 0.12, 0), hips=(-90, 0, 0))
    np.savez(tmp_path / "lying.npz", **build_arrays(lying))
    assert read_motion(tmp_path / "lying.npz").positions[..., 1].max() < 0.4


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("poses", np.zeros((20, 7)), r"poses must be .* got \(20, 7\)"),
        ("poses", np.full((20, 72), np.nan), "poses must be finite"),
        ("poses", np.array("text"), "poses must contain numbers"),
        ("poses", np.array({}), "Object arrays"),
        ("trans", np.zeros((3, 3)), r"trans must be \(20, 3\)"),
        ("trans", None, "needs trans"),
        ("mocap_framerate", None, "mocap_frame_rate"),
        ("mocap_framerate", 0, "frame rate"),
        ("mocap_framerate", [30, 60], "one number"),
    ],
)
def test_invalid_array_is_named(tmp_path, key, value, message):
    arrays = build_arrays(build_keyed_motion(1)) | {key: value}
    np.savez(
        tmp_path / "a.npz", **{name: item for name, item in arrays.items() if item is not None}
    )
    with pytest.raises(FormatError, match=message):
        read_motion(tmp_path / "a.npz")
