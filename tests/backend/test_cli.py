import json

import numpy as np
import pytest
from PIL import Image

from factories import assert_one_line_error, build_walk_motion, run_cli
from motiondoor import read_motion, write_motion

pytestmark = pytest.mark.model


def test_generate_matches_the_library_and_does_not_import_torch(generator, tmp_path):
    process = run_cli(
        "generate",
        "walk",
        "-o",
        tmp_path / "new/walk.bvh",
        "--seconds",
        2,
        "--seed",
        5,
        "--fps",
        24,
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert (process.returncode, process.stdout) == (0, "")
    imported_modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "onnxruntime" in imported_modules
    assert not imported_modules & {"torch", "bpy", "openai"}
    expected_motion = generator.generate("walk", 2, 5, fps=24)
    assert np.allclose(
        read_motion(tmp_path / "new/walk.bvh").positions, expected_motion.positions, atol=0.01
    )


def test_describe_output_is_a_valid_plan_for_generate(tmp_path):
    write_motion(build_walk_motion(), tmp_path / "walk.npz")
    (tmp_path / "plan.json").write_text(run_cli("describe", tmp_path / "walk.npz").stdout)
    assert (
        run_cli(
            "generate", "--plan", tmp_path / "plan.json", "-o", tmp_path / "again.npz", "--seed", 0
        ).returncode
        == 0
    )
    regenerated_motion = read_motion(tmp_path / "again.npz")
    assert regenerated_motion.seconds == pytest.approx(4, abs=0.05)
    assert regenerated_motion.pelvis[-1, 2] > 1.5


def test_plan_prints_json_to_stdout_and_notes_to_stderr():
    process = run_cli("plan", "walk like a teapot")
    assert "walk cycle" in json.loads(process.stdout)["0"]["left_lower_limb"]
    assert "teapot" in process.stderr


def test_batch_skips_invalid_rows_and_writes_valid_rows(tmp_path):
    rows = [
        "Name;Prompt;Seconds;Seed",
        "a;walk;1,5;1",
        "b;;;",
        "../c;run;;",
        "d;jump;soon;",
        "A;kick;;",
        ";wave;1;",
    ]
    (tmp_path / "shots.csv").write_text("\n".join(rows))
    process = run_cli("batch", tmp_path / "shots.csv", "-o", tmp_path / "out", "--format", "npz")
    assert process.returncode == 1
    assert [line.split()[1] for line in process.stderr.splitlines() if "skipped" in line] == [
        "3",
        "4",
        "5",
        "6",
    ]
    assert sorted(path.name for path in tmp_path.rglob("*.npz")) == ["0006_wave.npz", "a.npz"]
    assert read_motion(tmp_path / "out/a.npz").seconds == 1.5


def test_contact_sheet_has_one_row_per_prompt_and_seed(tmp_path):
    assert (
        run_cli(
            "sheet", "walk", "wave", "--seeds", 2, "--seconds", 1, "-o", tmp_path / "sheet.png"
        ).returncode
        == 0
    )
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.height == 4 * 170


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["generate", " ", "-o", "{}/x.bvh"], "prompt is empty"),
        (["generate", "walk", "-o", "{}/x.bvh", "--pace", "2"], "--pace"),
        (["generate", "walk", "-o", "{}/x.bvh", "--seconds", "long"], "--seconds"),
        (["generate", "walk " * 1000, "-o", "{}/x.bvh"], "2000 characters"),
        (["generate", "walk", "-o", "{}/x.fbx"], ".bvh"),
        (["generate", "walk", "-o", "{}/broken.bvh/x.bvh"], "Cannot write"),
        (["generate", "walk", "-o", "{}/x.bvh", "--plan", "{}/none.json"], "none.json"),
        (["generate", "walk", "-o", "{}/x.bvh", "--model", "{}"], "not a Motion Door model"),
        (["describe", "{}/broken.bvh"], "broken.bvh"),
        (["batch", "{}/none.csv", "-o", "{}/out"], "none.csv"),
        (["serve", "--backbone", "{}"], "backbone directory"),
    ],
)
def test_invalid_arguments_print_one_line_and_write_no_file(tmp_path, arguments, expected_message):
    (tmp_path / "broken.bvh").write_text("HIERARCHY")
    assert_one_line_error(
        run_cli(*(argument.format(tmp_path) for argument in arguments)), expected_message
    )
    assert [path.name for path in tmp_path.iterdir()] == ["broken.bvh"]


def test_missing_backbone_is_reported_when_offline(tmp_path):
    process = run_cli("plan", "walk", env={"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)})
    assert process.returncode == 1
    assert process.stderr.splitlines()[-1].startswith("Error: Cannot download the text backbone")
    assert "Traceback" not in process.stderr
