"""The default model, evaluated with geometric tests that share no code with the describer."""

import inspect
import json
import shutil

import numpy as np
import pytest

from benchmarks.suite.geometry import Clip
from benchmarks.suite.tuning import CASES
from motiondoor import Generator, Plan
from motiondoor.arrays import compute_norm
from motiondoor.errors import ModelError, PlanError
from motiondoor.inference.model_config import DEFAULT_MODEL_DIRECTORY
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.motion.contacts import compute_floor_clearance, compute_foot_slide
from motiondoor.motion.heading import compute_heading
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART, decode_attributes
from motiondoor.plan.schema import PART_NAMES
from motiondoor.request import Request

CHECK_BY_PROMPT = {case.prompt: case.check for case in CASES}
# The prompt, and the suite's prompt whose check it must pass.
CHECK_PROMPTS = {
    "a person walks forward": "walk",
    "run": "Jogging",
    "jump": "Jump",
    "sit down": "take a seat on a chair",
    "kick": "kick a football",
    "wave": "wave hello",
}


@pytest.mark.parametrize("prompt", CHECK_PROMPTS)
def test_basic_action_passes_its_check_without_foot_artifacts(generator, prompt):
    # Only 7 of 10 must pass, because rounding on another CPU can change a seed's sample.
    motions = [generator.generate(prompt, seed=seed, fps=20) for seed in range(10)]
    assert (
        sum(CHECK_BY_PROMPT[CHECK_PROMPTS[prompt]](Clip(motion.positions)) for motion in motions)
        >= 7
    )
    assert min(compute_floor_clearance(motion.positions).min() for motion in motions) > -0.01
    assert np.mean([compute_foot_slide(motion) for motion in motions]) < (
        0.1 if prompt == "run" else 0.015
    )


def test_seed_determines_the_motion(generator):
    first_positions, same_seed_positions, other_seed_positions = (
        generator.generate("dance", 3, seed).positions for seed in (1, 1, 2)
    )
    assert np.array_equal(first_positions, same_seed_positions)
    assert compute_norm(first_positions - other_seed_positions).mean() > 0.02


@pytest.mark.parametrize(
    ("seconds", "fps", "frame_count"),
    [(0.2, 30, 6), (1.23, 24, 30), (4, 29.97, 120), (25, 60, 1500)],
)
def test_frame_count_and_fps_match_the_request(generator, seconds, fps, frame_count):
    motion = generator.generate("walk", seconds, 0, fps=fps)
    assert (motion.positions.shape, motion.fps) == ((frame_count, 22, 3), fps)


def test_plan_sets_the_default_duration(generator):
    assert (
        generator.generate("jump 4 times", seed=0).seconds
        > generator.generate("jump", seed=0).seconds + 3
    )


def test_serialized_plan_reproduces_the_motion(generator):
    plan = json.loads(generator.plan("kick without moving the arms").to_json())
    prompt_motion, plan_motion = (
        generator.generate("kick without moving the arms", seed=3, plan=plan_argument)
        for plan_argument in (None, plan)
    )
    assert np.array_equal(prompt_motion.positions, plan_motion.positions)


@pytest.mark.parametrize("side", ["left", "right"])
def test_plan_overrides_the_prompt(generator, side):
    plan = generator.plan("walk").to_dict()
    plan["0"][f"{side}_upper_limb"] = "held straight up above the head"
    motion = generator.generate("a person walks forward", seed=0, plan=plan)
    is_raised = (motion.positions[:, 20:, 1] > motion.positions[:, [Joint.HEAD], 1]).mean(
        axis=0
    ) > 0.7
    assert is_raised.tolist() == [side == "left", side == "right"]
    assert motion.pelvis[-1, 2] > 1.5


def test_long_walk_maintains_its_speed(generator):
    pelvis_positions = generator.generate("walk", 60, 0, fps=20).pelvis
    assert compute_norm(np.diff(pelvis_positions[::40], axis=0)).min() > 1.0


@pytest.mark.parametrize("in_place", [False, True])
def test_loop_is_continuous_at_the_seam(generator, in_place):
    motion = generator.generate("walk", 3.1, 0, loop=True, in_place=in_place)
    joint_positions = motion.positions - motion.pelvis[:, None] * (not in_place)
    displacements = compute_norm(np.roll(joint_positions, -1, axis=0) - joint_positions).mean(
        axis=1
    )
    assert len(motion) == 93
    assert displacements[-1] <= 1.1 * displacements[:-1].max()
    assert (np.ptp(motion.pelvis[:, 2]) < 0.5) == in_place


def test_phrase_embedding_is_independent_of_other_phrases(generator):
    isolated_embedding, combined_embedding = (
        Generator.load().model.embed_plan(
            Plan.from_dict({"0": {"spine": "leans to the left"} | other_phrases})
        )
        for other_phrases in ({}, {"trajectory": "wanders about in a wide and lazy circle"})
    )
    assert np.array_equal(isolated_embedding[0, 0], combined_embedding[0, 0])
    assert isolated_embedding[0, 0].max() > 0.9


@pytest.mark.parametrize(
    "options",
    [{"seconds": 0}, {"seconds": float("nan")}, {"seconds": 601}, {"seed": -1}, {"fps": 0}],
)
def test_out_of_range_error_names_the_parameter(generator, options):
    with pytest.raises(PlanError, match=next(iter(options))):
        generator.generate("walk", **options)


def test_generate_has_a_parameter_for_every_request_field():
    parameters = inspect.signature(Generator.generate).parameters
    assert parameters.keys() - {"self"} == Request.model_fields.keys()


def _edit_settings(directory, **changes):
    path = directory / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("corrupt_model", "expected_message"),
    [
        (
            lambda directory: (directory / "weights.safetensors").write_bytes(b"cut"),
            "weights.safetensors",
        ),
        (
            lambda directory: (directory / "settings.json").write_text("{}"),
            "not a Motion Door model",
        ),
        (lambda directory: _edit_settings(directory, version=3), "newer"),
        (lambda directory: _edit_settings(directory, backbone_hash="0"), "backbone"),
    ],
)
def test_corrupt_model_is_rejected(tmp_path, corrupt_model, expected_message):
    corrupt_model(shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path / "model"))
    with pytest.raises(ModelError, match=expected_message):
        Generator.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("prompt", "degrees"), [("turn left", 90), ("turn right 180 degrees", -180), ("walk", 0)]
)
def test_heading_changes_by_the_requested_angle(generator, prompt, degrees):
    motion = generator.generate(prompt, seed=0)
    heading_degrees = np.degrees(
        compute_heading(motion.world_rotations[:, Joint.PELVIS], motion.fps)
    )
    assert heading_degrees[-1] - heading_degrees[0] == pytest.approx(degrees, abs=20)


@pytest.mark.parametrize(
    ("phrase", "expected_count"),
    [("claps three times", 3), ("claps, 7 times", 7), ("hangs at the side", 0)],
)
def test_repeat_count_sets_the_phase_of_only_its_limb(generator, phrase, expected_count):
    conditioning = generator.build_conditioning(
        "", Plan.from_dict({"0": {"left_upper_limb": phrase}}), 4
    )
    cosines, sines = conditioning.phase_signals.reshape(-1, 2, 6).transpose(1, 2, 0)
    cycle_counts = np.ptp(np.unwrap(np.arctan2(sines, cosines)), axis=1) / (2 * np.pi)
    assert cycle_counts == pytest.approx([0, expected_count, 0, 0, 0, 0], abs=0.2)


def test_phrase_can_refer_to_the_opposite_limb_or_previous_period(generator):
    first_period = {"left_upper_limb": "hand on the hip", "right_upper_limb": "mirrors the left"}
    phrase_embeddings = generator.model.embed_plan(
        Plan.from_dict({"0": first_period, "1": {"left_upper_limb": "unchanged"}})
    )
    assert all(
        "on_hip" in decode_attributes("arm", embedding)
        for embedding in (phrase_embeddings[0, 1], phrase_embeddings[0, 2], phrase_embeddings[1, 1])
    )
    assert not phrase_embeddings[1, 2].any()


@pytest.mark.parametrize(
    ("part", "phrase", "expected", "unexpected"),
    [
        ("right_upper_limb", "right hand goes up beside the left", "overhead", "out"),
        ("right_upper_limb", "right arm follows", "overhead", "hanging"),
        ("right_upper_limb", "right arm also hangs at the side", "hanging", "overhead"),
        ("right_lower_limb", "right foot stays planted", "squatting", "standing"),
        ("right_lower_limb", "right leg holds", "squatting", "seated"),
        ("trajectory", "hips move backward, sinking", "sinks", "backward"),
    ],
)
def test_phrase_is_resolved_in_context(generator, part, phrase, expected, unexpected):
    plan = {
        "0": {"right_lower_limb": "deep squat"},
        "1": {"left_upper_limb": "arm straight overhead", part: phrase},
    }
    embedding = generator.model.embed_plan(Plan.from_dict(plan))[1, PART_NAMES.index(part)]
    assert decode_attributes(KIND_BY_PART[part], embedding) & {expected, unexpected} == {expected}
