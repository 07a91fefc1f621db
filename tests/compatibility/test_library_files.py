"""The library reads the files that release 0.1.0 wrote."""

import shutil

import numpy as np
import pytest

from factories import RELEASE_0_1_0_DIRECTORY, build_random_rig, run_cli
from motiondoor import Generator, Plan, read_motion
from motiondoor.constraints import corrections
from motiondoor.csv_table import read_table
from motiondoor.retarget.bone_mapping import schema

# Foot locking is not stored in a model, and may change the legs and the pelvis height.
UPPER_BODY_JOINTS = [0, 3, 6, 9, *range(12, 22)]


def load_stored_plan():
    return Plan.load(RELEASE_0_1_0_DIRECTORY / "plan.json")


def assert_same_motion(actual, expected, tolerance):
    np.testing.assert_allclose(
        actual.rotations[:, UPPER_BODY_JOINTS],
        expected.rotations[:, UPPER_BODY_JOINTS],
        atol=tolerance,
    )
    np.testing.assert_allclose(actual.pelvis[:, ::2], expected.pelvis[:, ::2], atol=tolerance)


def test_stored_plan_preserves_periods_and_phrases():
    plan = load_stored_plan().to_dict()
    periods = [plan[key] for key in plan if key.isdecimal()]
    assert plan["prompt"] == "walk forward, then crouch and wave the left hand"
    assert [period["seconds"] for period in periods] == [2.6, 0.4, 1.4, 0.8, 2.4, 0.8]
    assert periods[0]["trajectory"] == "moves forward, in a straight line, at a moderate pace"
    assert periods[3]["left_upper_limb"] == "hand rises beside the head"
    assert not periods[3].get("right_upper_limb")


def test_stored_npz_preserves_joint_positions_and_fingers():
    motion = read_motion(RELEASE_0_1_0_DIRECTORY / "motion.npz")
    assert (len(motion), motion.fps) == (168, 20)
    with np.load(RELEASE_0_1_0_DIRECTORY / "motion.npz") as arrays:
        np.testing.assert_allclose(motion.positions, arrays["positions"], atol=1e-5)
        np.testing.assert_allclose(motion.fingers, arrays["fingers"])


def test_bone_map_assembles_on_its_skeleton():
    bone_name_by_role, (skeleton, _) = (
        schema.load_bone_map(RELEASE_0_1_0_DIRECTORY / "bone_map.json"),
        build_random_rig(),
    )
    roles = {role: skeleton.names.index(name) for role, name in bone_name_by_role.items()}
    _, bones = schema.assemble_bone_map(skeleton, roles)
    joints = (bones.hips, bones.chest, bones.arms[0].lower, bones.legs[1].collar_or_toes)
    expected = ["pelvis", "spine_03", "lowerarm_l", "ball_r"]
    assert [skeleton.names[joint] for joint in joints] == expected


@pytest.mark.model
def test_action_file_is_planned_and_mirrored(monkeypatch):
    monkeypatch.setenv("MOTIONDOOR_ACTIONS", str(RELEASE_0_1_0_DIRECTORY / "actions"))
    plan = Generator.load().plan("guild salute with the left arm")
    (period,) = (
        candidate
        for candidate in plan.periods
        if "leaning back" in candidate.phrases.get("spine", "")
    )
    assert "arm straight overhead" in period.phrases["left_upper_limb"]
    assert "fist" in period.phrases["left_upper_limb"]
    assert "overhead" not in period.phrases.get("right_upper_limb", "")


@pytest.mark.model
def test_model_reproduces_motion_for_stored_plan(monkeypatch):
    """Swapping two attributes in the model's input moves some rotation by 1e-3 or more."""
    # Arm correction is post-processing that release 0.1.0 did not have.
    monkeypatch.setattr(corrections, "correct_arms", lambda motion, *_: motion)
    motion = Generator.load(RELEASE_0_1_0_DIRECTORY / "model").generate(
        plan=load_stored_plan(), seed=1, fps=20
    )
    assert_same_motion(motion, read_motion(RELEASE_0_1_0_DIRECTORY / "motion.npz"), tolerance=5e-5)


@pytest.mark.model
def test_model_reproduces_motion_for_free_text():
    """The int8 backbone varies between CPUs. Another text moves some rotation by 1e-2."""
    plan = {"0": {"left_upper_limb": "flung skyward like a mast"}}
    generator = Generator.load(RELEASE_0_1_0_DIRECTORY / "model")
    motion = generator.generate("the zorblat hail", 1, 2, plan=plan, fps=20)
    assert_same_motion(
        motion, read_motion(RELEASE_0_1_0_DIRECTORY / "free_text.npz"), tolerance=1e-3
    )


@pytest.mark.model
def test_stored_model_preserves_its_learned_action():
    plan = Generator.load(RELEASE_0_1_0_DIRECTORY / "model").plan("do a zorblat")
    assert any(
        "arm overhead" in candidate.phrases.get("left_upper_limb", "") for candidate in plan.periods
    )


@pytest.mark.model
def test_resumed_batch_preserves_clips_and_seeds(tmp_path):
    output_directory = shutil.copytree(RELEASE_0_1_0_DIRECTORY / "batch", tmp_path / "batch")
    options = ("-o", output_directory, "--model", RELEASE_0_1_0_DIRECTORY / "model")
    result = run_cli("batch", RELEASE_0_1_0_DIRECTORY / "prompts.csv", *options)
    assert result.returncode == 0, result.stderr
    rows = read_table(output_directory / "manifest.csv", ("file", "seed"))
    seeds = {row.get_text("file"): row.get_text("seed") for row in rows}
    assert seeds == {"seeded.npz": "7", "unseeded.npz": "43379"}
    for name in seeds:
        expected = (RELEASE_0_1_0_DIRECTORY / "batch" / name).read_bytes()
        assert (output_directory / name).read_bytes() == expected
