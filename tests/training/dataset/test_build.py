import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories import (
    assert_one_line_error,
    build_keyed_motion,
    build_random_motion,
    build_walk_motion,
    run_cli,
)
from motiondoor import write_motion
from motiondoor.arrays import compute_norm
from motiondoor.motion.contacts import compute_floor_clearance
from motiondoor.motion.features import to_motion
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.batching.batch_sampler import BatchSampler
from motiondoor_training.dataset import joint_angle_bias, repair, storage
from motiondoor_training.dataset.feature_store import Corpus


def group_recordings_by_source(dataset, split="train"):
    return {
        recording.source: (recording, motion)
        for recording, motion in storage.Dataset(dataset).read_split(split)
    }


def test_captions_define_clips_and_splits_are_preserved(dataset):
    clips = group_recordings_by_source(dataset)["walk.bvh"][0].clips
    assert [(clip.start, clip.stop, clip.caption) for clip in clips] == [
        (0, 120, "a person walks forward"),
        (10, 60, "strides out"),
    ]
    assert "moves forward" in clips[0].plan["0"]["trajectory"]
    assert (
        group_recordings_by_source(dataset)["JumpOverSpike_02.npz"][0].clips[0].caption
        == "jump over spike"
    )
    assert list(group_recordings_by_source(dataset, "val")) == ["held_out.bvh"]


def test_floor_is_aligned_and_spike_is_removed(dataset):
    recordings = group_recordings_by_source(dataset)
    assert abs(np.median(compute_floor_clearance(recordings["walk.bvh"][1].positions))) < 0.01
    assert (
        compute_norm(
            recordings["JumpOverSpike_02.npz"][1].positions - recordings["walk.bvh"][1].positions
        ).max()
        < 0.02
    )


@pytest.mark.parametrize(
    ("reason", "expected_name"),
    [
        ("unreadable file", "broken.bvh"),
        ("too short", "blink.bvh"),
        ("off the floor", "ladder.bvh"),
        ("not there", "gone.bvh"),
        ("spikes", "JumpOver"),
    ],
)
def test_report_lists_file_under_its_reason(dataset, reason, expected_name):
    lines = (dataset / storage.REPORT_FILE).read_text().splitlines()
    assert expected_name in next(line for line in lines if reason in line)


@given(st.integers(0, 1000))
def test_packing_error_is_below_one_centimeter(seed):
    motion = build_random_motion(seed)
    assert (
        compute_norm(
            storage.unpack_motion(storage.pack_motion(motion)).positions - motion.positions
        ).max()
        < 0.01
    )


@pytest.mark.parametrize("mirror", [True, False])
def test_mirroring_applies_to_motion_and_caption_unless_disabled(
    library, dataset, tmp_path, mirror
):
    if not mirror:
        dataset = tmp_path
        run_cli("dataset", library, "-o", dataset, "--no-mirror", module="motiondoor_training")
    batch_sampler = BatchSampler(
        WindowSampler(
            Corpus.load(storage.Dataset(dataset), "train"), np.random.default_rng(0), False
        )
    )
    observed_pairs, rng = set(), np.random.default_rng(0)
    for _ in range(30):
        for features, caption in zip(*batch_sampler.sample_captioned(rng, 8), strict=True):
            if "arm" in caption:
                observed_pairs.add(
                    (caption, int(to_motion(features).positions[-1, 20:, 1].argmax()))
                )
    expected_pairs = [
        ("raises the left arm and turns clockwise", 0),
        ("raises the right arm and turns counterclockwise", 1),
    ]
    assert observed_pairs == set(expected_pairs[: 1 + mirror])


def test_root_motion_is_restored_only_for_in_place_gait():
    motion = build_walk_motion()
    restored_motion = repair.restore_root_motion(motion.translate_root(-motion.pelvis * (1, 0, 1)))
    assert restored_motion.pelvis[-1, 2] == pytest.approx(motion.pelvis[-1, 2], rel=0.1)
    assert repair.restore_root_motion(build_keyed_motion(2)) is None


def test_elbow_flexion_bias_is_measured_and_removed(tmp_path):
    flexed_motion = build_keyed_motion(0.5, left_elbow=(0, -20, 0), right_elbow=(0, 20, 0))
    write_motion(flexed_motion, tmp_path / "bent.npz")
    knee_bias, elbow_bias = joint_angle_bias.measure_flexion_bias(
        [tmp_path / "bent.npz"] * joint_angle_bias.MIN_FILE_COUNT
    )
    assert np.degrees([knee_bias, elbow_bias]) == pytest.approx([0, 15], abs=0.1)
    corrected_motion = joint_angle_bias.remove_flexion_bias(flexed_motion, (knee_bias, elbow_bias))
    assert np.degrees(2 * np.arccos(corrected_motion.rotations[0, 18, 3])) == pytest.approx(
        6, abs=0.5
    )


def test_library_without_valid_motion_fails_without_output(tmp_path):
    (tmp_path / "broken.bvh").write_text("HIERARCHY")
    assert_one_line_error(
        run_cli("dataset", tmp_path, "-o", tmp_path / "out", module="motiondoor_training"),
        "broken.bvh",
    )
    assert not list(tmp_path.glob("out/*"))
