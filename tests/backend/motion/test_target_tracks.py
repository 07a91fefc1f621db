import numpy as np
import pytest

from motiondoor.motion.target_tracks import TargetKey, build_tracks


def test_keys_within_one_second_share_a_track():
    keys = [TargetKey(frame, frame + 5, (0, 0, frame)) for frame in (100, 0, 35)]
    assert [track.span for track in build_tracks(keys, 30)] == [slice(0, 41), slice(100, 106)]


def test_hold_ends_early_for_the_transition():
    (track,) = build_tracks([TargetKey(0, 30, (0, 0, 0)), TargetKey(30, 60, (1, 0, 0))], 30)
    assert [key[:2] for key in track.keys] == [(0, 18), (30, 60)]


@pytest.mark.parametrize("seed", range(10))
def test_interpolation_is_exact_on_holds_and_does_not_overshoot(seed):
    rng = np.random.default_rng(seed)
    frames = rng.integers(0, 150, 8).tolist()
    keys = [
        TargetKey(frame, frame + int(rng.integers(20)), tuple(rng.normal(size=3)))
        for frame in frames
    ]
    for track in build_tracks(keys, 30):
        points = track.interpolate_values(track.key_points, 200)
        for first_frame, last_frame, point in track.keys:
            assert np.allclose(points[first_frame : last_frame + 1], point)
        assert (points[track.span] <= track.key_points.max(axis=0) + 1e-9).all()
        assert (points[track.span] >= track.key_points.min(axis=0) - 1e-9).all()
        assert (track.compute_weights(200, 10)[track.span] == 1).all()
