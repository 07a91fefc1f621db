"""Hand shapes in plans, and the shipped finger model."""

from dataclasses import replace

import numpy as np
import pytest

from factories import build_keyed_motion
from motiondoor.arrays import X, compute_norm
from motiondoor.constraints.hand_animation import animate_hands
from motiondoor.constraints.inpainting import InpaintingContext
from motiondoor.errors import FormatError
from motiondoor.inference.finger_model import FingerModel, compute_arm_features
from motiondoor.motion.fingers import FULL_CURL, SKELETON_WITH_FINGERS
from motiondoor.motion.rotations import from_quaternions, rotate_vectors
from motiondoor.plan.hand_shapes import HAND_SHAPE_PHRASES, parse_hand_shape
from motiondoor.plan.schema import Plan
from motiondoor.request import Request

FINGER_MODEL = FingerModel.load()


def build_body_motion(seconds=2, forearm_roll=0):
    """Return a motion with hanging upper arms and forearms that point forward."""
    return build_keyed_motion(
        seconds,
        left_shoulder=(0, 0, -80),
        right_shoulder=(0, 0, 80),
        left_elbow=[(0, -70, 0), (0, -100, 0), (0, -70, 0)],
        right_elbow=(0, 85, 0),
        left_wrist=(forearm_roll, 0, 0),
        right_wrist=(forearm_roll, 0, 0),
    )


def animate_plan(shape, motion, context=None, **options):
    phrases = {f"{side}_upper_limb": HAND_SHAPE_PHRASES[shape] for side in ("left", "right")}
    request = Request.from_fields({"prompt": "stand", "seed": 1} | options)
    return animate_hands(FINGER_MODEL, motion, Plan.from_dict({"0": phrases}), request, context)


def compute_fingertips(motion, name):
    """Return the (frames, 3) world position of a finger's tip, and the vector of its last bone."""
    skeleton = SKELETON_WITH_FINGERS
    joint_index = skeleton.names.index(f"{name}3")
    world_rotations = skeleton.to_world(from_quaternions(motion.compute_rotations_with_fingers()))
    positions = skeleton.compute_positions(
        world_rotations, np.tile(skeleton.offsets, (len(motion), 1, 1))
    )
    bone_vector = rotate_vectors(world_rotations[:, joint_index], skeleton.tips[joint_index])
    return positions[:, joint_index] + bone_vector, bone_vector


@pytest.mark.parametrize("shape", HAND_SHAPE_PHRASES)
def test_canonical_clause_overrides_keywords(shape):
    assert parse_hand_shape(f"Punches and points, {HAND_SHAPE_PHRASES[shape]}") == shape


@pytest.mark.parametrize(
    ("phrase", "shape"),
    [
        ("gives a thumbs up", "thumbs_up"),
        ("raises a cup to the mouth", "cup_grip"),
        ("grips a sword", "handle_grip"),
        ("elbow points out", "relaxed"),
        ("waves", "open"),
    ],
)
def test_keywords_select_a_shape(phrase, shape):
    assert parse_hand_shape(phrase) == shape


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("open", [0, 0, 0, 0]),
        ("fist", [1, 1, 1, 1]),
        ("pointing", [0, 1, 1, 1]),
        ("v_sign", [0, 0, 1, 1]),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_shape_sets_finger_flexion(shape, expected, seed):
    flexions = animate_plan(shape, build_body_motion(), seed=seed).finger_angles[:, :, 1:, :3]
    assert np.abs(flexions.sum(axis=-1) / FULL_CURL.sum() - expected).max() < 0.15


def test_pinch_joins_thumb_and_index_tips():
    motion = animate_plan("pinch", build_body_motion())
    thumb_tip, index_finger_tip = (
        compute_fingertips(motion, f"left_{name}")[0] for name in ("thumb", "index")
    )
    assert compute_norm(thumb_tip - index_finger_tip).max() < 0.02


@pytest.mark.parametrize("forearm_roll", [-80, 0, 80])
@pytest.mark.parametrize("side", ["left", "right"])
def test_thumbs_up_aligns_thumb_with_up_axis(forearm_roll, side):
    body_motion = build_body_motion(forearm_roll=forearm_roll)
    motion = animate_plan("thumbs_up", body_motion)
    bone_vector = compute_fingertips(motion, f"{side}_thumb")[1]
    assert (bone_vector[:, 1] / compute_norm(bone_vector)).min() > 0.95
    assert np.allclose(motion.positions, body_motion.positions)


def test_seed_determines_finger_noise():
    first_angles, same_seed_angles, other_seed_angles = (
        animate_plan("relaxed", build_body_motion(), seed=seed).finger_angles for seed in (1, 1, 2)
    )
    assert np.array_equal(first_angles, same_seed_angles)
    assert np.abs(first_angles - other_seed_angles).max() > np.radians(3)
    assert first_angles.std(axis=0).max() > np.radians(1)


@pytest.mark.parametrize("seed", range(3))
def test_looped_angles_are_continuous_at_seam(seed):
    angles = animate_plan("relaxed", build_body_motion(), loop=True, seed=seed).finger_angles
    assert np.abs(angles[0] - angles[-1]).max() <= 1.2 * np.abs(np.diff(angles, axis=0)).max()


def test_arm_features_are_symmetric_and_independent_of_heading():
    motion = build_body_motion(forearm_roll=30)
    features = compute_arm_features(motion)
    assert np.allclose(compute_arm_features(motion.mirror_sides()), features[:, ::-1])
    assert np.allclose(compute_arm_features(motion.rotate_yaw(1.0).translate_root(X)), features)


def test_inpainting_preserves_other_hand_and_blends_at_boundaries():
    original_motion = animate_plan("fist", build_body_motion(4))
    body_motion = replace(original_motion[20:60], finger_angles=None)
    regenerated_motion = animate_plan(
        "open", body_motion, InpaintingContext(original_motion, 1.0, ["right_arm"])
    )
    assert np.allclose(
        regenerated_motion.finger_angles[:, 0], original_motion.finger_angles[20:60, 0]
    )
    assert np.allclose(
        regenerated_motion.finger_angles[[0, -1]],
        original_motion.finger_angles[[20, 59]],
        atol=0.15,
    )
    assert regenerated_motion.fingers[20, 1].max() < 0.1


def test_invalid_model_file_is_rejected(tmp_path):
    (path := tmp_path / "fingers.npz").write_bytes(b"not an archive")
    with pytest.raises(FormatError, match="finger model"):
        FingerModel.load(path)
