"""The describer labels synthetic motion, so it must detect what each pose is meant to show."""

import numpy as np
import pytest

from factories import build_keyed_motion
from motiondoor.describe.attribute_detection import detect_attributes
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.motion.features import FPS, LEFT_ARM, compute_motion_features, to_pose
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART, load_vocabulary
from motiondoor_training.augmentation import key_poses, synthetic_arms, synthetic_body, transforms
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.dataset.feature_store import Corpus

LEFT_ARM_PART, LEFT_LEG_PART, SPINE_PART = (
    next(part for part, kind in KIND_BY_PART.items() if kind == name and "right" not in part)
    for name in ("arm", "leg", "spine")
)
SAME_NAME_POSES = """on_hip on_head behind_head at_brow at_ear on_chest on_belly on_other_shoulder
behind_back guard raised_bent forearm_forward overhead up_out up_forward forward out across down_out
down_forward back hanging on_own_shoulder at_throat on_other_arm on_other_hip""".split()


@pytest.fixture
def standing():
    return compute_motion_features(build_keyed_motion(3))


def detect_attribute_names(features, part):
    poses = PoseBatch.from_pose(*to_pose(features[None]))
    (is_active,) = detect_attributes(poses, np.zeros((1, len(features)), int))[part].active_mask
    index_by_name = load_vocabulary(KIND_BY_PART[part]).index_by_name
    return {name for name, index in index_by_name.items() if is_active[index]}


@pytest.mark.parametrize(
    ("posture", "expected"),
    [*((name, name) for name in SAME_NAME_POSES), ("at_mouth", "at_face"), ("palm_up", "palm_up")],
)
def test_arm_pose_is_detected_as_its_attribute(standing, posture, expected):
    pose, frame_count = synthetic_arms._POSES[posture], len(standing)
    rotations = synthetic_arms.solve_arm_rotations(
        np.tile(pose.wrist, (frame_count, 1)),
        np.array(pose.elbow),
        np.array(pose.palm or (0, -1, 0), float),
    )
    standing[:, LEFT_ARM] = synthetic_arms.blend_arm_rotations(
        standing[:, LEFT_ARM], rotations, np.ones(frame_count)
    )
    assert expected in detect_attribute_names(standing, LEFT_ARM_PART)


@pytest.mark.parametrize(
    ("posture", "part", "expected"),
    [
        (key_poses.STAND_POSTURE, LEFT_LEG_PART, "standing"),
        (key_poses.SQUAT_POSTURE, LEFT_LEG_PART, "squatting"),
        (key_poses.TIPTOE_POSTURE, LEFT_LEG_PART, "tiptoe"),
        (key_poses.KNEEL_POSTURE, LEFT_LEG_PART, "kneeling"),
        (key_poses.SEATED_POSTURE, LEFT_LEG_PART, "seated"),
        (key_poses.CHAMBER_POSTURE, LEFT_LEG_PART, "knee_raised"),
        (key_poses.SIDE_POSTURE, LEFT_LEG_PART, "raised_side"),
        (key_poses.ON_HEELS_POSTURE, LEFT_LEG_PART, "sitting_on_heel"),
        (key_poses.SPLITS_POSTURE, LEFT_LEG_PART, "split"),
        (key_poses.SUPINE_POSTURE, SPINE_PART, "on_back"),
        (key_poses.PRONE_POSTURE, SPINE_PART, "on_front"),
        (key_poses.PIKE_POSTURE, SPINE_PART, "piked"),
        (key_poses.PLANK_POSTURE, LEFT_ARM_PART, "on_floor"),
        (key_poses.FOREARM_PLANK_POSTURE, LEFT_ARM_PART, "elbow_on_floor"),
    ],
)
def test_body_pose_is_detected_as_its_attribute(standing, posture, part, expected):
    rng = np.random.default_rng(0)
    values = synthetic_body._flatten_posture(posture, rng)
    features = synthetic_body._compute_features(np.tile(values, (len(standing), 1)), standing, rng)
    assert expected in detect_attribute_names(features, part)


@pytest.mark.parametrize(
    ("chain", "part"),
    [("left arm", LEFT_ARM_PART), ("left leg", LEFT_LEG_PART), ("spine", SPINE_PART)],
)
def test_tremor_is_detected_as_trembling(standing, chain, part, monkeypatch):
    monkeypatch.setattr(transforms, "_TREMOR_GROUPS", [[chain]])
    monkeypatch.setattr(transforms, "compute_fade_envelope", lambda *_, **__: 1)
    corpus = Corpus(standing, np.array([0, 3 * FPS]), [], mirror=False)
    sampler = WindowSampler(corpus, np.random.default_rng(0), augment=False)
    windows = np.tile(standing, (10, 1, 1))
    assert transforms.add_tremor(windows, sampler, 1).all()
    assert "trembles" not in detect_attribute_names(standing, part)
    assert all("trembles" in detect_attribute_names(window, part) for window in windows)
