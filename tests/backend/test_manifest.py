"""Repeated batches into one output directory."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from motiondoor import Generator, read_motion
from motiondoor.batch import read_batch, run_batch
from motiondoor.inference.model_config import DEFAULT_MODEL_DIRECTORY

ACTION = '[[action]]\nnames = ["house salute"]\nperiods = [{{ seconds = 1, right_arm = "{}" }}]'
# Written by version 0.1.0 with its shipped model, for LEGACY_ROWS.
LEGACY_MANIFEST = """line,file,prompt,seed,frames,notes,key
2,café.npz,walk,680756,30,,k5c367ed1505b2373
3,0002_jump.npz,jump,179242,30,,kc4e1d1c34207181d
"""
LEGACY_ROWS = "prompt,name,seconds,direction,loop\nwalk,café,1,left,yes\njump,,1,,\n"


class BatchRunner:
    def __init__(self, root, generator):
        self.root, self.output_directory, self.generator = root, root / "out", generator

    def start_rows(self, text, source="a.csv", extension="npz"):
        (self.root / source).write_text(text, "utf-8")
        rows = read_batch(self.root / source)
        return run_batch(lambda: self.generator, rows, self.output_directory, extension, 30, source)

    def run_rows(self, *arguments, **options):
        """Return the names of the clips that were written."""
        previous_identities = self.get_file_identities()
        assert not [entry for entry in self.start_rows(*arguments, **options) if not entry.file]
        return sorted(name for name, *_ in self.get_file_identities() - previous_identities)

    def get_file_identities(self):
        paths = [path for path in self.output_directory.glob("*") if "manifest" not in path.name]
        return {(path.name, path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}

    def read_seeds(self):
        with (self.output_directory / "manifest.csv").open(encoding="utf-8-sig") as file:
            return {row["file"]: row["seed"] for row in csv.DictReader(file) if row["file"]}


@pytest.fixture
def batch(tmp_path, generator):
    return BatchRunner(tmp_path, generator)


def test_second_csv_preserves_completed_clips_and_seeds(batch):
    batch.run_rows("prompt,name,seconds\nwalk,walk,1")
    seeds = batch.read_seeds()
    assert batch.run_rows("prompt,name,seconds\njump,jump,1", "b.csv") == ["jump.npz"]
    assert batch.run_rows("prompt,name,seconds\nwalk,walk,1") == []
    assert batch.read_seeds().items() > seeds.items()


def test_format_change_preserves_the_motion(batch):
    text = "prompt,name,seconds\nwalk,walk,1\njump,,1"
    batch.run_rows(text)
    assert batch.run_rows(text, extension="bvh") == ["0002_jump.bvh", "walk.bvh"]
    assert batch.run_rows(text) == []
    seeds = batch.read_seeds()
    assert (seeds["walk.npz"], seeds["0002_jump.npz"]) == (
        seeds["walk.bvh"],
        seeds["0002_jump.bvh"],
    )


def test_inserted_row_does_not_rename_or_overwrite_unnamed_clips(batch):
    batch.run_rows("prompt,seconds\nwalk,1\nwalk,1\njump,1")
    assert batch.run_rows("prompt,seconds\nwalk,2\nwalk,1\nwalk,1\njump,1") == ["0001_walk_2.npz"]
    assert batch.run_rows("prompt,seconds\nwalk,2\nwalk,1\nwalk,1\njump,2") == ["0003_jump.npz"]
    assert batch.run_rows("prompt,seconds\nwalk,3", "b.csv") == ["0001_walk_3.npz"]


def test_seed_persists_after_edits_errors_and_deletion(batch):
    batch.run_rows("prompt,name,seconds\nwalk,a,1")
    seeds = batch.read_seeds()
    assert batch.run_rows(f"prompt,name,seconds,seed\nwalk,a,1,{seeds['a.npz']}") == []
    assert not next(batch.start_rows("prompt,name,seconds\nwalk,a,soon")).file
    assert batch.run_rows("prompt,name,seconds\nwalk,a,2") == ["a.npz"]
    (batch.output_directory / "a.npz").unlink()
    assert batch.run_rows("prompt,name,seconds\nwalk,a,2") == ["a.npz"]
    assert batch.read_seeds() == seeds
    assert batch.run_rows("prompt,name,seconds,seed\nwalk,a,2,1000001") == ["a.npz"]


def test_clip_from_another_source_is_backed_up(batch):
    batch.output_directory.mkdir()
    (batch.output_directory / "a.npz").write_text("hand-made")
    assert batch.run_rows("prompt,name,seconds\nwalk,a,1") == ["a.npz", "a.npz.bak1"]
    assert batch.run_rows("prompt,name,seconds\njump,a,1", "b.csv") == ["a.npz", "a.npz.bak2"]
    assert (batch.output_directory / "a.npz.bak1").read_text() == "hand-made"


def test_edited_action_regenerates_only_its_clips(batch, tmp_path, monkeypatch):
    monkeypatch.setenv("MOTIONDOOR_ACTIONS", str(tmp_path))
    for phrase, expected in (("hand raised", ["s.npz", "w.npz"]), ("hand on the hip", ["s.npz"])):
        (tmp_path / "studio.toml").write_text(ACTION.format(phrase))
        batch.generator = Generator(batch.generator.model)
        assert batch.run_rows("prompt,name,seconds\nhouse salute,s,1\nwalk,w,1") == expected


def test_model_change_regenerates_clips(batch, tmp_path):
    batch.run_rows("prompt,name,seconds\nwalk,a,1")
    batch.generator = Generator.load(shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path / "model"))
    assert batch.run_rows("prompt,name,seconds\nwalk,a,1") == []
    batch.generator.sampling = batch.generator.sampling.model_copy(update={"steps": 2})
    assert batch.run_rows("prompt,name,seconds\nwalk,a,1") == ["a.npz"]


def test_version_0_1_manifest_resumes(batch):
    batch.output_directory.mkdir()
    (batch.output_directory / "manifest.csv").write_text(LEGACY_MANIFEST, "utf-8-sig")
    seeds = batch.read_seeds()
    for name in seeds:
        (batch.output_directory / name).touch()
    assert batch.run_rows(LEGACY_ROWS.replace("\n", "\nbow,,1,,\n", 1)) == ["0001_bow.npz"]
    assert batch.run_rows(LEGACY_ROWS.replace("left", "right")) == ["café.npz"]
    assert batch.read_seeds().items() > seeds.items()


def test_locked_manifest_does_not_stop_the_batch(batch, monkeypatch):
    text, original_replace = "prompt,name,seconds\nwalk,a,1\njump,b,1", Path.replace

    def replace_unless_manifest(source, destination):
        if destination.name == "manifest.csv":
            raise PermissionError(13, "Access is denied")
        return original_replace(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_unless_manifest)
        assert batch.run_rows(text) == ["a.npz", "b.npz"]
    with (batch.output_directory / ".manifest.journal").open("a") as journal:
        journal.write('\n{"line": 4, "fi')
    assert batch.run_rows(text) == []
    assert list(batch.read_seeds()) == ["a.npz", "b.npz"]


def test_aliased_columns_map_to_request_fields(batch):
    batch.run_rows("prompt,name,duration,looping,fps,direction\nwalk,w,2,yes,60,backwards")
    motion = read_motion(batch.output_directory / "w.npz")
    assert (len(motion), motion.fps, motion.loop) == (120, 60, True)
    assert np.ptp(motion.pelvis[:, 2]) > 0.5
    assert "disagree" in next(batch.start_rows("prompt,seconds,frames\nwalk,2,10")).notes
