"""Building datasets from other file formats, sidecar captions and modified libraries."""

import os
import shutil
from functools import partial

import numpy as np
import pytest

import fbx_writer
from factories import (
    SHARED_DATA_DIRECTORY,
    build_keyed_motion,
    build_walk_motion,
    requires_shared_data,
    run_cli,
)
from mock_llm_server import JSON_REPLY, serve_mock_llm
from motiondoor import write_motion
from motiondoor.arrays import compute_dot_product, compute_norm, normalize_vectors
from motiondoor.csv_table import read_table
from motiondoor.formats import read_motions
from motiondoor.formats.humanml3d import decode_positions
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, MIRRORED_JOINTS
from motiondoor.motion.motion import concatenate_motions
from motiondoor.retarget.bone_mapping.detection import find_roles
from motiondoor_training.dataset import conversion, storage
from motiondoor_training.dataset.build import build_dataset
from motiondoor_training.dataset.build_log import BuildLog
from motiondoor_training.dataset.sources import Source, find_sources
from motiondoor_training.reports.dataset_report import write_dataset_report

T_POSE = build_keyed_motion(2, left_shoulder=(0, 0, 0), right_shoulder=(0, 0, 0))


def assert_same_poses(actual, expected):
    assert abs(len(actual) - len(expected)) <= 1
    expected_positions, actual_positions = (
        motion.positions[:70] - motion.pelvis[:70, None] for motion in (expected, actual)
    )
    assert compute_norm(expected_positions - actual_positions).max() < 0.01
    assert actual.pelvis[69, 2] - actual.pelvis[0, 2] == pytest.approx(
        expected.pelvis[69, 2], abs=0.02
    )


def test_binary_fbx_imports_each_performer_and_skips_props(tmp_path, bpy_python):
    motions = {
        "Anna": concatenate_motions([T_POSE, build_walk_motion()]),
        "Ben": build_walk_motion(6, -1),
    }
    fbx_writer.write_binary_fbx(motions, tmp_path / "stage.fbx", bpy_python)
    imported_motions = {
        name.split()[-1]: motion for name, motion in read_motions(tmp_path / "stage.fbx").items()
    }
    assert imported_motions.keys() == motions.keys()
    for name, motion in motions.items():
        assert_same_poses(imported_motions[name], motion)


def test_ascii_fbx_imports_without_bind_pose(tmp_path, bpy_python):
    fbx_writer.write_ascii_fbx(build_walk_motion(), tmp_path / "take.fbx")
    (imported_motion,) = read_motions(tmp_path / "take.fbx").values()
    assert_same_poses(imported_motion, build_walk_motion())


@requires_shared_data
def test_humanml3d_decodes_and_builds(tmp_path):
    directory = SHARED_DATA_DIRECTORY / "formats/humanml3d"
    joint_positions = np.load(directory / "new_joints/012314.npy")
    assert (
        compute_norm(
            decode_positions(np.load(directory / "new_joint_vecs/012314.npy")) - joint_positions
        ).max()
        < 0.001
    )
    (motion,) = read_motions(directory / "new_joint_vecs/012314.npy").values()
    bone_vectors = (
        normalize_vectors(positions[:, [4, 7, 18, 21]] - positions[:, [1, 4, 16, 19]])
        for positions in (joint_positions, motion.positions)
    )
    assert compute_dot_product(*bone_vectors).min() > 0.999
    index, _ = build_dataset([directory], tmp_path)
    assert (
        len(
            {
                clip.caption
                for recording in index.recordings
                for clip in recording.clips
                if "#" not in clip.caption
            }
        )
        == 3
    )


def test_sidecar_and_draft_captions_apply_across_rebuilds(tmp_path):
    library, output_directory = tmp_path / "library", tmp_path / "out"
    write_motion(concatenate_motions([T_POSE, build_walk_motion()]), library / "=Take_014.bvh")
    write_motion(build_walk_motion(direction=-1), captioned_path := library / "S02_T03.bvh")
    captioned_path.with_suffix(".txt").write_text(
        "backs off <script>x</script>\r\n\r\nretreats", "utf-8-sig"
    )
    index, build_log = build_dataset([library], output_directory)
    write_dataset_report(storage.Dataset(output_directory, index), build_log)
    drafted_recording, captioned_recording = index.recordings
    assert [clip.caption for clip in captioned_recording.clips] == [
        "backs off <script>x</script>",
        "retreats",
    ]
    assert "<script>" not in (output_directory / storage.REPORT_FILE).read_text()
    assert 60 < drafted_recording.frames < 80  # without its T-pose
    text = (output_directory / "draft_captions.csv").read_text("utf-8-sig")
    assert "'=Take_014.bvh" in text
    (row,) = read_table(output_directory / "draft_captions.csv", ("file",))
    assert {"walks", "moves forward"} <= {*row.get_text("caption").split("; ")}

    (library / "captions.csv").write_text(text.replace(row.get_text("caption"), "struts"))
    file_stat = captioned_path.stat()
    captioned_path.write_bytes(b" " * file_stat.st_size)  # invalid, so the build must use its cache
    os.utime(captioned_path, ns=(file_stat.st_atime_ns, file_stat.st_mtime_ns))
    edited_recording, cached_recording = build_dataset([library], output_directory)[0].recordings
    assert ([clip.caption for clip in edited_recording.clips], cached_recording) == (
        ["struts"],
        captioned_recording,
    )


def test_overlapping_or_identical_libraries_include_each_file_once(tmp_path):
    write_motion(build_walk_motion(), tmp_path / "a/Détente.npz")
    libraries = [tmp_path / "a", tmp_path / "a", shutil.copytree(tmp_path / "a", tmp_path / "b")]
    for _ in range(2):
        index, _ = build_dataset(libraries, tmp_path / "out")
        assert [recording.clips[0].caption for recording in index.recordings] == ["detente"] * 2


def test_gltf_cache_key_depends_only_on_referenced_buffers(tmp_path):
    (tmp_path / "a.gltf").write_text('{"buffers": [{"uri": "data/a%201.bin"}]}')
    (tmp_path / "data").mkdir()
    cache_keys = []
    for name, content in (("data/a 1.bin", "1"), ("b.bin", "1"), ("data/a 1.bin", "22")):
        (tmp_path / name).write_text(content)
        cache_keys += [source.cache_key for source in find_sources(tmp_path, BuildLog())]
    assert cache_keys[0] == cache_keys[1] != cache_keys[2]


def test_failed_take_is_logged_and_skipped(tmp_path, monkeypatch):
    write_motion(build_walk_motion(), tmp_path / "odd.npz")
    monkeypatch.setattr(conversion, "clean_take", lambda *_: 1 / 0)
    recordings, build_log = conversion.convert_source(Source(tmp_path / "odd.npz", "odd.npz", None))
    assert not recordings
    assert "odd.npz" in build_log.entries[0].what


def test_bone_map_overrides_detection(tmp_path):
    write_motion(build_walk_motion(), tmp_path / "walk.bvh")
    mirrored_bone_map = {
        role: CANONICAL_SKELETON.names[MIRRORED_JOINTS[joint]]
        for role, joint in find_roles(CANONICAL_SKELETON).items()
    }
    (imported_motion,) = read_motions(tmp_path / "walk.bvh", mirrored_bone_map).values()
    assert imported_motion.pelvis[-1, 2] == pytest.approx(
        -build_walk_motion().pelvis[-1, 2], abs=0.05
    )


def test_summarizer_estimates_usage_limits_rate_and_caches_replies(dataset, tmp_path):
    directory = shutil.copytree(dataset, tmp_path / "dataset")
    with serve_mock_llm() as endpoint:
        options = ("summarise", directory, "--llm-model=any", f"--llm-url={endpoint.url}")
        run_summarize = partial(run_cli, *options, module="motiondoor_training")
        assert "tokens in" in run_summarize().stderr
        assert not endpoint.requests  # the confirmation prompt was not accepted
        endpoint.replies = [JSON_REPLY, 429, JSON_REPLY, 401]
        assert (
            "run it again" in run_summarize("--yes", "--concurrency=1", "--per-minute=6000").stderr
        )
        endpoint.requests, endpoint.request_times, endpoint.replies = [], [], [JSON_REPLY]
        assert run_summarize("--yes", "--per-minute=150").returncode == 0
    clips = [
        clip
        for recording, _ in storage.Dataset(directory).read_split("train")
        for clip in recording.clips
    ]
    assert len(endpoint.requests) == len(clips) - 2 > 1
    assert np.ptp(endpoint.request_times) > 0.2 * (len(endpoint.request_times) - 1)
    assert all(clip.plan["0"]["left_upper_limb"] == "arm overhead" for clip in clips)
