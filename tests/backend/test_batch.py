import csv
import subprocess
import sys
import time

import numpy as np
import pytest

from factories import assert_one_line_error, run_cli
from motiondoor import read_motion

pytestmark = pytest.mark.model


def read_manifest(directory):
    with (directory / "manifest.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_loop_and_locomotion_columns_are_applied(tmp_path):
    rows = ["name;prompt;Loop;In Place;From Idle;Speed;Direction;Frames"]
    rows += ["strafe;walk;yes;;;0,8;left;36", "spot;run;TRUE;x;;;;24", "hit;punch;;;1;;;"]
    (tmp_path / "moves.csv").write_text("\n".join([*rows, "bad;walk;maybe;;;;;"]))
    assert "yes or no" in run_cli("batch", tmp_path / "moves.csv", "-o", tmp_path).stderr
    strafe_motion, in_place_run, punch_motion = (
        read_motion(tmp_path / f"{name}.npz") for name in ("strafe", "spot", "hit")
    )
    assert (len(strafe_motion), len(in_place_run)) == (36, 24)
    assert (strafe_motion.pelvis[-1] - strafe_motion.pelvis[0]) * 30 / 35 == pytest.approx(
        (0.8, 0, 0), abs=0.04
    )
    assert np.ptp(in_place_run.pelvis[:, 2]) < 0.2
    assert np.allclose(punch_motion.positions[0], punch_motion.positions[-1], atol=0.005)


def test_killed_batch_resumes_and_regenerates_only_changed_rows(generator, tmp_path):
    rows = ["name,prompt,seconds", *(f"clip{index},walk,1" for index in range(150))]
    csv_path, output_directory = tmp_path / "prompts.csv", tmp_path / "out"
    csv_path.write_text("\n".join(rows))
    with subprocess.Popen(
        [sys.executable, "-m", "motiondoor", "batch", csv_path, "-o", output_directory]
    ) as process:
        while process.poll() is None and not (
            (output_directory / "manifest.csv").exists() and read_manifest(output_directory)[5:]
        ):
            time.sleep(0.01)
        process.kill()
    modification_times = {
        row["file"]: (output_directory / row["file"]).stat().st_mtime_ns
        for row in read_manifest(output_directory)
    }
    assert 1 < len(modification_times) < 150
    csv_path.write_text("\n".join([rows[0], "clip0,=wave,1", *rows[2:]]))
    assert run_cli("batch", csv_path, "-o", output_directory).returncode == 0
    assert [
        file
        for file, mtime in modification_times.items()
        if (output_directory / file).stat().st_mtime_ns != mtime
    ] == ["clip0.npz"]
    entries = read_manifest(output_directory)
    assert [row["file"] for row in entries] == [f"clip{index}.npz" for index in range(150)]
    assert entries[0]["prompt"] == "'=wave"
    expected_motion = generator.generate("walk", 1, int(entries[-1]["seed"]))
    assert np.allclose(
        read_motion(output_directory / "clip149.npz").positions,
        expected_motion.positions,
        atol=0.01,
    )


def test_unrelated_manifest_file_is_not_overwritten(tmp_path):
    (tmp_path / "manifest.csv").write_text("prompt\nwalk")
    assert_one_line_error(
        run_cli("batch", tmp_path / "manifest.csv", "-o", tmp_path), "manifest.csv"
    )
    assert (tmp_path / "manifest.csv").read_text() == "prompt\nwalk"
