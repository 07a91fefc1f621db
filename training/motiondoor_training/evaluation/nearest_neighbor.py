"""The distance from a motion to its nearest neighbor in the training set."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motiondoor.arrays import Array
from motiondoor.motion import features as layout
from motiondoor.motion.canonical_skeleton import compute_joint_positions
from motiondoor_training.dataset.feature_store import Corpus

WINDOW_FRAMES, FRAME_STRIDE = 40, 2
_COMPARED_JOINTS = [0, 4, 5, 7, 8, 15, 18, 19, 20, 21]


def compute_nearest_training_distance(clips: list[Array], corpus: Corpus) -> Array:
    """Return the RMS joint distance in meters from each clip to its nearest training window.

    Each clip is (frames, 140). Its central WINDOW_FRAMES are compared; shorter clips are skipped.
    """
    center_windows = [
        clip[(len(clip) - WINDOW_FRAMES) // 2 :][:WINDOW_FRAMES]
        for clip in clips
        if len(clip) >= WINDOW_FRAMES
    ]
    if not center_windows:
        return np.zeros(1)
    symmetric_windows = np.concatenate(
        [center_windows, layout.mirror_features(np.array(center_windows))]
    )
    queries = _extract_pose_vectors(symmetric_windows[:, :: 2 * FRAME_STRIDE]).reshape(
        len(symmetric_windows), -1
    )
    min_distances = np.full(len(queries), np.inf)
    for start in range(0, len(corpus.features) - WINDOW_FRAMES, 20_000):
        poses = _extract_pose_vectors(
            corpus.features[start : start + 20_000 + WINDOW_FRAMES : FRAME_STRIDE]
        )
        windows = sliding_window_view(poses, WINDOW_FRAMES // FRAME_STRIDE, axis=0)[..., ::2]
        keys = np.moveaxis(windows, -1, 1).reshape(len(windows), -1)
        min_distances = np.minimum(
            min_distances, ((keys**2).sum(axis=1) - 2 * queries @ keys.T).min(axis=1)
        )
    squared_distances = (
        np.maximum(min_distances + (queries**2).sum(axis=1), 0).reshape(2, -1).min(axis=0)
    )
    return np.sqrt(squared_distances / (queries.shape[1] / 3))


def _extract_pose_vectors(features: Array) -> Array:
    return compute_in_place_positions(features)[..., _COMPARED_JOINTS, :]


def compute_in_place_positions(features: Array) -> Array:
    """Return (..., frames, 22, 3) positions in meters, without root translation and yaw."""
    in_place_features = features.copy()
    in_place_features[..., : layout.ROOT_HEIGHT] = 0
    return compute_joint_positions(*layout.to_pose(in_place_features))
