"""Training reads the dataset and the model that release 0.1.0 wrote."""

import json
import shutil

import numpy as np
import pytest

from factories import RELEASE_0_1_0_DIRECTORY, run_cli
from motiondoor import Generator, Plan, read_motion
from motiondoor.arrays import compute_norm
from motiondoor.constraints import corrections
from motiondoor.errors import ModelError
from motiondoor.inference.model_config import InputLayout
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART, load_vocabulary
from motiondoor_training.dataset.storage import Dataset
from motiondoor_training.export import load_networks

pytestmark = pytest.mark.training


def test_stored_dataset_preserves_splits_captions_plans_and_motions():
    dataset = Dataset(RELEASE_0_1_0_DIRECTORY / "dataset")
    assert dataset.index.mirror is False
    assert {recording.source: recording.split for recording in dataset.index.recordings} == {
        "backward.bvh": "val",
        "raise_left.bvh": "train",
        "raise_right.bvh": "train",
        "stroll.bvh": "test",
        "walk.bvh": "train",
    }
    (_, raised_arm_motion), _, (recording, walk_motion) = dataset.read_split("train")
    assert [(clip.start, clip.stop, clip.caption) for clip in recording.clips] == [
        (0, 80, "a person walks forward"),
        (10, 60, "strides out"),
    ]
    assert "moves forward" in recording.clips[0].plan["0"]["trajectory"]
    assert walk_motion.pelvis[-1] == pytest.approx([0, 0.9, 4.488], abs=1e-3)
    assert raised_arm_motion.positions[-1, Joint.LEFT_WRIST] == pytest.approx(
        [0.262, 1.952, 0], abs=1e-3
    )


def test_model_with_a_different_attribute_order_is_rejected(tmp_path):
    shutil.copytree(RELEASE_0_1_0_DIRECTORY / "model", tmp_path, dirs_exist_ok=True)
    settings_path = tmp_path / "settings.json"
    settings = json.loads(settings_path.read_text())
    settings |= {"version": 2, "layout": InputLayout().model_dump(mode="json")}
    settings_path.write_text(json.dumps(settings))
    assert load_networks(tmp_path)[1].layout == InputLayout()
    settings["layout"]["attribute_names"]["arm"].sort()
    settings_path.write_text(json.dumps(settings))
    for load_model in (load_networks, Generator.load):
        with pytest.raises(ModelError, match=r"attribute_names\.arm"):
            load_model(tmp_path)


def test_format_1_model_masks_attributes_added_after_its_training():
    settings = load_networks(RELEASE_0_1_0_DIRECTORY / "model")[1]
    mask = settings.layout.build_attribute_mask(settings.embedding)
    arm_mask = mask[list(KIND_BY_PART.values()).index("arm")]
    index_by_name = load_vocabulary("arm").index_by_name
    assert arm_mask[index_by_name["overhead"]] == 1
    assert arm_mask[index_by_name["trembles"]] == 0
    assert mask[0, load_vocabulary("spine").index_by_name["zombie"]] == 0
    assert InputLayout().build_attribute_mask(settings.embedding).all()


def test_fine_tuning_starts_from_the_stored_weights(tmp_path, monkeypatch):
    options = ("--from", RELEASE_0_1_0_DIRECTORY / "model", "--preset", "smoke", "--steps", "2")
    result = run_cli(
        "fit",
        RELEASE_0_1_0_DIRECTORY / "dataset",
        "-o",
        tmp_path,
        *options,
        module="motiondoor_training",
    )
    assert result.returncode == 0, result.stderr
    generator = Generator.load(tmp_path)
    assert (
        generator.model.version != Generator.load(RELEASE_0_1_0_DIRECTORY / "model").model.version
    )
    assert (
        generator.model.settings.layout
        == load_networks(RELEASE_0_1_0_DIRECTORY / "model")[1].layout
    )
    # Arm correction is post-processing that release 0.1.0 did not have.
    monkeypatch.setattr(corrections, "correct_arms", lambda motion, *_: motion)
    motion = generator.generate(
        plan=Plan.load(RELEASE_0_1_0_DIRECTORY / "plan.json"), seed=1, fps=20
    )
    expected_motion = read_motion(RELEASE_0_1_0_DIRECTORY / "motion.npz")
    # Another seed alone gives a mean difference of 1e-2.
    assert (
        np.mean(compute_norm(motion.rotations - expected_motion.rotations)[:, Joint.NECK :]) < 3e-3
    )
