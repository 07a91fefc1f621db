"""Training the finger model."""

from dataclasses import replace

import numpy as np
import pytest

from factories import build_keyed_motion
from motiondoor.errors import MotionDoorError
from motiondoor.formats import write_motion
from motiondoor.inference.finger_model import FingerModel, compute_arm_features
from motiondoor.motion.fingers import convert_curls_to_angles
from motiondoor.plan.hand_shapes import HAND_SHAPES
from motiondoor_training.fingers.corpus import read_finger_motions
from motiondoor_training.fingers.fit import fit_finger_model


def build_motion(wrist_degrees):
    """Return a motion whose left fingers extend as the wrist flexes."""
    motion = build_keyed_motion(4, left_wrist=[(0, 0, degrees) for degrees in wrist_degrees])
    curls = np.full((len(motion), 2, 2), 0.25)
    curls[:, 0] += 0.3 * motion.rotations[:, 20, 2:3]
    return replace(motion, finger_angles=convert_curls_to_angles(curls))


def test_model_predicts_finger_flexion_from_wrist_rotation(tmp_path):
    for index, degrees in enumerate(np.random.default_rng(0).uniform(-50, 50, (4, 5))):
        write_motion(build_motion(degrees), tmp_path / f"{index}.bvh")
    write_motion(build_keyed_motion(1), tmp_path / "without_fingers.bvh")
    model, report = fit_finger_model(read_finger_motions([tmp_path]), sample_count=2000)
    assert report["take_count"] == 4
    model.save(tmp_path / "fingers.npz")
    held_out_motion = build_motion([-40, 40, -40])
    weights = np.tile(
        np.eye(len(HAND_SHAPES))[HAND_SHAPES.index("relaxed")], (len(held_out_motion), 2, 1)
    )
    model = FingerModel.load(tmp_path / "fingers.npz")
    predicted_offsets = model.predict_offsets(
        compute_arm_features(held_out_motion), weights
    ).reshape(-1, 2, 5, 5)
    assert (
        np.corrcoef(predicted_offsets[:, 0, 2, 1], held_out_motion.finger_angles[:, 0, 2, 1])[0, 1]
        > 0.9
    )


def test_corpus_without_fingers_is_rejected():
    with pytest.raises(MotionDoorError, match="finger bones"):
        fit_finger_model([])
