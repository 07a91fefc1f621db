"""The state that is preserved when a dataset is rebuilt in the same directory."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner

from factories import build_keyed_motion, build_walk_motion
from mock_llm_server import JSON_REPLY, serve_mock_llm
from motiondoor import write_motion
from motiondoor.errors import FormatError
from motiondoor.retarget.bone_mapping import schema
from motiondoor_training.cli import cli
from motiondoor_training.dataset import build, storage
from motiondoor_training.dataset.llm_summarizer import LlmSummarizer
from motiondoor_training.reports import dataset_report


@pytest.fixture(autouse=True)
def small_library(tmp_path, monkeypatch):
    """One captioned training clip in ./library, built without the slow report or subprocesses."""
    monkeypatch.setattr(dataset_report, "write_dataset_report", lambda *_: None)
    monkeypatch.setattr(build, "create_process_pool", ThreadPoolExecutor)
    monkeypatch.chdir(tmp_path)
    write_motion(build_walk_motion(), tmp_path / "library/walk.npz")
    (tmp_path / "library/walk.txt").write_text("walks forward")


@pytest.fixture
def run_dataset(tmp_path):
    def run_command(*options):
        result = CliRunner().invoke(cli, ["dataset", "library", "-o", "out", *options])
        assert result.exit_code == 0, result.exception
        return storage.Dataset(tmp_path / "out").index, result.stdout

    return run_command


@pytest.fixture
def summarized_index(run_dataset, tmp_path):
    run_dataset()
    with serve_mock_llm() as endpoint:
        endpoint.replies = [JSON_REPLY]
        assert list(LlmSummarizer(tmp_path / "out", "any", endpoint.url, 6000).run_requests(1)) == [
            None
        ]
    return storage.Dataset(tmp_path / "out").index


def list_summarized_captions(index):
    clips = (clip for recording in index.recordings for clip in recording.clips)
    return [
        clip.caption for clip in clips if clip.plan["0"].get("left_upper_limb") == "arm overhead"
    ]


def test_no_mirror_option_persists_until_overridden(run_dataset):
    options = [[], ["--no-mirror"], [], ["--mirror"], []]
    assert [run_dataset(*option)[0].mirror for option in options] == [
        True,
        False,
        False,
        True,
        True,
    ]


def test_bone_map_persists_until_removed(run_dataset, tmp_path):
    (tmp_path / "map.json").write_text(schema.serialize_bone_map({"hips": "Root"}))
    first_index, second_index = run_dataset("--bone-map", "map.json")[0], run_dataset()[0]
    assert first_index.files.keys() == second_index.files.keys()
    assert second_index.bone_map == {"hips": "Root"}
    assert run_dataset("--no-bone-map")[0].bone_map is None


@pytest.mark.parametrize("change", ["mtime", "name", "added caption", "small motion edit"])
def test_summary_persists_after_reconversion(summarized_index, run_dataset, tmp_path, change):
    path = tmp_path / "library/walk.npz"
    if change == "mtime":
        os.utime(path, (0, 0))
    elif change == "name":
        for file in (path, path.with_suffix(".txt")):
            file.rename(file.with_stem("stroll"))
    elif change == "added caption":
        path.with_suffix(".txt").write_text("strides\nwalks forward")
    else:
        motion = build_walk_motion()
        write_motion(
            motion.translate_root(np.linspace(0, 0.02, len(motion))[:, None] * (1, 0, 0)), path
        )
    index, output = run_dataset()
    assert index.files.keys() != summarized_index.files.keys()
    assert list_summarized_captions(index) == ["walks forward"]
    assert "summarise" not in output


def test_summary_without_its_flag_is_found_in_the_cache(summarized_index, run_dataset, tmp_path):
    summarized_index.recordings[0].clips[0].is_summarised = False  # as release 0.1.0 stored it
    storage.write_index(summarized_index, tmp_path / "out" / storage.INDEX_FILE)
    os.utime(tmp_path / "library/walk.npz", (0, 0))
    assert list_summarized_captions(run_dataset()[0]) == ["walks forward"]


@pytest.mark.parametrize("change", ["caption", "motion"])
def test_stale_summary_is_dropped_and_reported(summarized_index, run_dataset, tmp_path, change):
    if change == "caption":
        (tmp_path / "library/walk.txt").write_text("marches")
    else:
        write_motion(build_keyed_motion(4), tmp_path / "library/walk.npz")
    index, output = run_dataset()
    assert list_summarized_captions(index) == []
    assert "run `summarise` again" in output


def test_nested_library_splits_are_preserved(tmp_path):
    (tmp_path / "library/splits.csv").write_text("file,split\nwalk.npz,test")
    index, _ = build.build_dataset([tmp_path, tmp_path / "library"], tmp_path / "out")
    assert [recording.split for recording in index.recordings] == ["test"]


def test_format_version_1_is_rejected(run_dataset, tmp_path):
    index = run_dataset()[0].model_copy(update={"version": 1})
    storage.write_index(index, tmp_path / "out" / storage.INDEX_FILE)
    with pytest.raises(FormatError, match="unsupported format version 1"):
        storage.Dataset(tmp_path / "out")
