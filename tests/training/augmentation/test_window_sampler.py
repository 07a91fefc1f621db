import numpy as np
import pytest

from factories import build_keyed_motion, build_walk_motion
from motiondoor.motion.features import ROOT_VELOCITY, compute_motion_features
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.dataset.feature_store import Corpus, tile_cycle
from motiondoor_training.dataset.storage import Clip, Dataset
from motiondoor_training.dataset.styles import STYLE_NAMES


def create_sampler(corpus):
    return WindowSampler(corpus, np.random.default_rng(0), augment=True)


def test_source_weights_scale_the_sampling_odds(dataset):
    def measure_odds(source_weights):
        corpus = Corpus.load(Dataset(dataset), "train", source_weights=source_weights)
        start_frames, _ = create_sampler(corpus).sample_positions(8000, 8)
        indices = np.searchsorted(corpus.recording_offsets, start_frames + 1e-3, "right") - 1
        fraction = (np.array(sources)[indices] == "walk.bvh").mean()
        return fraction / (1 - fraction)

    sources = [
        recording.source
        for recording in Dataset(dataset).index.recordings
        if recording.split == "train"
    ]
    odds_ratio = measure_odds({"walk*": 8, "*": 2}) / measure_odds({})
    assert odds_ratio == pytest.approx(4, rel=0.15)


def test_tiled_cycle_fills_long_windows_at_its_original_speed():
    cycle_features = compute_motion_features(build_walk_motion(2))
    features = tile_cycle(cycle_features)
    assert len(features) >= 200
    max_pose_deltas = [
        np.abs(np.diff(feature_sequence[:, 3:-4], axis=0)).max()
        for feature_sequence in (features, cycle_features)
    ]
    assert max_pose_deltas[0] < 1.2 * max_pose_deltas[1]
    sampler = create_sampler(Corpus(features, np.array([0, len(features)]), [], mirror=False))
    forward_speed = sampler.sample_windows(16, 120)[..., ROOT_VELOCITY][..., 1].mean()
    assert forward_speed == pytest.approx(cycle_features[:, ROOT_VELOCITY][:, 1].mean(), rel=0.1)


@pytest.mark.parametrize(
    "motion",
    [
        build_keyed_motion(2),
        build_walk_motion(9),
        build_keyed_motion(2, [(0, 0.96, 0), (0, 0.96, 2)], spine1=[(0, 0, 0), (70, 0, 0)]),
    ],
    ids=["stationary", "long", "aperiodic"],
)
def test_only_short_moving_cycles_are_tiled(motion):
    features = compute_motion_features(motion)
    assert tile_cycle(features) is features


def test_mirrored_window_has_the_mirrored_style_label():
    features = compute_motion_features(build_walk_motion(4))
    clip = Clip(start=0, stop=80, caption="limps on the left leg", loose=False, plan={})
    sampler = create_sampler(Corpus(features, np.array([0, 80]), [clip], mirror=True))
    styles = sampler.get_styles(np.array([10, 10]), np.array([False, True]))
    assert [STYLE_NAMES[index] for index in styles.nonzero()[1]] == ["limp_left", "limp_right"]
