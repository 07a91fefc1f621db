"""Augmentations of motion windows.

Each public function modifies (count, frames, 140) features in place, and returns (count,) booleans
for the windows that it selected.
"""

from collections.abc import Sequence

import numpy as np

from motiondoor.arrays import Array, compute_derivative, compute_norm
from motiondoor.motion import features as layout
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import from_6d, from_rotation_vectors, to_6d
from motiondoor_training.augmentation.interpolation import compute_fade_envelope
from motiondoor_training.augmentation.synthetic_arms import add_gesture
from motiondoor_training.augmentation.synthetic_body import synthesize_body_motion
from motiondoor_training.augmentation.window_sampler import WindowSampler, retime_features

_ARMS = (layout.LEFT_ARM, layout.RIGHT_ARM)
# (axis, degrees, frequency in Hz or 0 for a constant rotation)
_HEAD_PRESETS = [(0, -38, 0.0), (0, 35, 0), (1, 58, 0), (1, -58, 0), (2, 27, 0), (2, -27, 0)]
_HEAD_PRESETS += [(0, 13, 1.5), (0, 13, 1.5), (1, 23, 1.5), (1, 23, 1.5), (1, 55, 0.4)]
# There is no constant forward flexion, because people bend at the hips.
_SPINE_PRESETS = [(0, -30, 0.0), (0, -30, 0), (1, 45, 0), (1, -45, 0), (2, 35, 0)]
_SPINE_PRESETS += [(2, -35, 0), (0, 22, 0.6), (1, 35, 0.55), (2, 24, 0.55), (2, 24, 0.55)]
_MAX_JOIN_DISTANCE = 2.2
# (columns, standard deviation in degrees), from each shoulder, from each elbow, and for the head.
_PERTURBED_CHAINS = [
    *((slice(arm.start + 6, arm.stop), 10) for arm in _ARMS),
    *((slice(arm.start + 12, arm.stop), 7) for arm in _ARMS),
    (layout.HEAD_COLUMNS, 5),
]
_THIGH_START_COLUMNS = [layout.HEAD_COLUMNS.stop, layout.HEAD_COLUMNS.stop + 24]
# (columns, amplitude in degrees about each axis)
_TREMOR_CHAINS = {
    "left arm": (slice(layout.LEFT_ARM.start + 12, layout.LEFT_ARM.stop), (2, 1.5, 2)),
    "right arm": (slice(layout.RIGHT_ARM.start + 12, layout.RIGHT_ARM.stop), (2, 1.5, 2)),
    "spine": (layout.SPINE_COLUMNS, (0.3, 1.2, 1.1)),
    "left leg": (slice(_THIGH_START_COLUMNS[0], _THIGH_START_COLUMNS[0] + 6), (1, 0, 1.6)),
    "right leg": (slice(_THIGH_START_COLUMNS[1], _THIGH_START_COLUMNS[1] + 6), (1, 0, -1.6)),
}
_TREMOR_GROUPS = [
    ["left arm"],
    ["right arm"],
    ["left arm", "right arm"],
    ["spine"],
    ["spine", "left arm", "right arm"],
    ["left leg", "right leg"],
    list(_TREMOR_CHAINS),
]
CHEST_UP_COLUMN = (
    layout.BODY_ROTATION_COLUMNS.start + 6 * layout.BODY_JOINTS.index(Joint.SPINE3) + 4
)


def augment_arms(
    features: Array,
    window_sampler: WindowSampler,
    splice_probability: Array | float,
    gesture_probability: Array | float,
) -> Array:
    """Splice another clip's arms, or blend a gesture, into windows whose arms bear no weight."""
    rng, (window_count, frame_count, _) = window_sampler.rng, features.shape
    is_upright = (features[..., CHEST_UP_COLUMN] > 0.6).all(axis=1)
    is_supine = (features[..., CHEST_UP_COLUMN + 1] < -0.3).any(axis=1)
    random_values = np.where(is_upright | is_supine, rng.random(window_count), 1)
    target_indices = np.flatnonzero(random_values < splice_probability)
    if len(target_indices):
        for index, source_features in zip(
            target_indices,
            window_sampler.sample_windows(len(target_indices), frame_count, True),
            strict=True,
        ):
            if source_features[:, CHEST_UP_COLUMN].min() > 0.5:
                for arm in [_ARMS[:1], _ARMS[1:], _ARMS][rng.integers(3)]:
                    features[index, :, arm] = source_features[:, arm]
    for index in np.flatnonzero(
        (splice_probability <= random_values)
        & (random_values < splice_probability + gesture_probability)
    ):
        side, seed = rng.integers(2), rng.integers(1 << 32)
        for arm, phase_lag in ((_ARMS[side], 0), (_ARMS[1 - side], 0.5 * (rng.random() < 0.25))):
            features[index, :, arm], is_symmetric = add_gesture(
                features[index, :, arm], np.random.default_rng(seed), phase_lag
            )
            if not is_symmetric:
                if rng.random() > 0.35:
                    break
                seed += 1
    return random_values < splice_probability + gesture_probability


def add_synthetic_bodies(
    features: Array, window_sampler: WindowSampler, probability: float
) -> Array:
    """Replace the last windows, which have no captions, with synthetic leg and trunk motion."""
    window_count, frame_count, _ = features.shape
    is_selected = np.arange(window_count) >= window_count - window_sampler.rng.binomial(
        window_count, probability
    )
    for index in np.flatnonzero(is_selected):
        features[index] = synthesize_body_motion(
            window_sampler.sample_idle_features(frame_count), window_sampler.rng
        )
    return is_selected


def augment_spine(features: Array, window_sampler: WindowSampler, probability: float) -> Array:
    """Add a lean, a twist or a sway to upright windows."""
    rng, times = window_sampler.rng, np.arange(features.shape[1]) / layout.FPS
    is_selected = window_sampler.sample_bernoulli(len(features), probability) & (
        features[..., CHEST_UP_COLUMN] > 0.85
    ).all(axis=1)
    for index in np.flatnonzero(is_selected):
        _add_rotation(
            features[index, :, layout.SPINE_COLUMNS], _SPINE_PRESETS, (0.55, 0.85, 1), times, rng
        )
    return is_selected


def _add_rotation(
    columns: Array,
    presets: Sequence[tuple[int, float, float]],
    joint_weights: tuple[float, ...],
    times: Array,
    rng: np.random.Generator,
) -> None:
    axis, degrees, frequency = presets[int(rng.integers(len(presets)))]
    amplitude = rng.uniform(0.35, 1.4) if frequency > 1 else rng.uniform(0.75, 1.2)
    angle = np.radians(degrees) * amplitude * compute_fade_envelope(times, rng, rng.random() < 0.2)
    if frequency:
        angle *= np.sin(2 * np.pi * (frequency * rng.uniform(0.7, 1.3) * times + rng.random()))
    rotations = from_rotation_vectors(
        angle[:, None, None] * np.outer(joint_weights, np.eye(3)[axis])
    )
    columns[:] = to_6d(rotations @ from_6d(columns.reshape(len(times), -1, 6))).reshape(
        len(times), -1
    )


def augment_head(features: Array, window_sampler: WindowSampler, probability: float) -> Array:
    """Add a look, a tilt, a nod or a shake. In mocap the head mostly follows the body."""
    rng, times = window_sampler.rng, np.arange(features.shape[1]) / layout.FPS
    is_selected = window_sampler.sample_bernoulli(len(features), probability)
    for index in np.flatnonzero(is_selected):
        _add_rotation(features[index, :, layout.HEAD_COLUMNS], _HEAD_PRESETS, (0.4, 1), times, rng)
    return is_selected


def perturb_posture(features: Array, window_sampler: WindowSampler, probability: float) -> Array:
    """Add constant rotations to the arms and head of upright windows, against memorization."""
    is_selected = window_sampler.sample_bernoulli(len(features), probability)
    is_selected &= (features[..., CHEST_UP_COLUMN] > 0.6).all(axis=1)
    for index in np.flatnonzero(is_selected):
        for columns, degrees in _PERTURBED_CHAINS:
            offset = window_sampler.rng.normal(0, np.radians(degrees), (1, 3))
            _rotate_chain(features[index, :, columns], offset)
    return is_selected


def add_tremor(features: Array, window_sampler: WindowSampler, probability: float) -> Array:
    """Add a 5 Hz tremor: one cycle per token, the highest frequency that the tokenizer keeps."""
    rng, frame_count = window_sampler.rng, features.shape[1]
    is_selected = window_sampler.sample_bernoulli(len(features), probability)
    tremor_signal = np.sin(2 * np.pi * (np.arange(frame_count) + 0.5) / layout.FRAMES_PER_TOKEN)
    for index in np.flatnonzero(is_selected):
        fade_weight = compute_fade_envelope(
            np.arange(frame_count) / layout.FPS, rng, is_brief=False
        )
        for group in _TREMOR_GROUPS[rng.integers(len(_TREMOR_GROUPS))]:
            columns, degrees = _TREMOR_CHAINS[group]
            angles = np.outer(
                tremor_signal * fade_weight, np.radians(degrees) * rng.uniform(0.8, 1.3)
            )
            _rotate_chain(features[index, :, columns], angles)
    return is_selected


def _rotate_chain(columns: Array, rotation_vectors: Array) -> None:
    """Rotate (frames, 6 x bones) 6D rotations in place by (frames or 1, 3) `rotation_vectors`."""
    rotations = from_6d(columns.reshape(len(columns), -1, 6))
    columns[:] = to_6d(from_rotation_vectors(rotation_vectors)[:, None] @ rotations).reshape(
        columns.shape
    )


def reverse_windows(features: Array, window_sampler: WindowSampler, probability: float) -> Array:
    """Reverse windows in time, except those with fast horizontal or vertical root motion."""
    is_slow = compute_norm(features[..., layout.ROOT_VELOCITY]).max(axis=1) < 0.8
    is_slow &= np.abs(np.diff(features[..., layout.ROOT_HEIGHT])).max(axis=1) * layout.FPS < 1.1
    is_selected = is_slow & window_sampler.sample_bernoulli(len(features), probability)
    features[is_selected] = features[is_selected, ::-1]
    features[is_selected, :, : layout.ROOT_HEIGHT] *= -1
    return is_selected


def insert_holds(features: Array, window_sampler: WindowSampler, probability: float) -> Array:
    """Hold the most distinctive slow pose of a window. Prompts ask for holds that mocap lacks."""
    frame_count = features.shape[1]
    is_selected = window_sampler.sample_bernoulli(len(features), probability) & (frame_count >= 60)
    for index in np.flatnonzero(is_selected):
        window = features[index]
        pose_features = window[:, layout.ROOT_HEIGHT : layout.CONTACT_COLUMNS.start]
        pose_speed = compute_norm(compute_derivative(pose_features, layout.FPS)) + 6 * compute_norm(
            window[:, layout.ROOT_VELOCITY]
        )
        scores = compute_norm(pose_features - np.median(pose_features, axis=0)) - 0.4 * pose_speed
        scores[(pose_speed > 4) | ~window[:, layout.CONTACT_COLUMNS].any(axis=1)] = -np.inf
        hold_start = 5 + int(scores[5:-25].argmax())
        is_selected[index] = scores[hold_start] > 0.3
        if is_selected[index]:
            hold_length = window_sampler.rng.integers(15, min(70, frame_count - hold_start - 5))
            playback_speed = np.where(
                (np.arange(frame_count) - hold_start) % frame_count < hold_length, 0.04, 1.0
            )
            features[index] = retime_features(
                window, np.cumsum(smooth_signal(playback_speed, 3)) - 1, 0, frame_count
            )
    return is_selected


def splice_windows(
    features: Array, window_sampler: WindowSampler, probability: Array | float
) -> Array:
    """Cross-fade into another window of the batch, at the frame where the two are most similar."""
    window_count, frame_count, _ = features.shape
    split_frames = np.arange(12, frame_count - 12, 4)
    is_selected = (
        window_sampler.sample_bernoulli(window_count, probability)
        & (len(split_frames) > 0)
        & (window_count > 1)
    )
    original_features = features.copy()
    feature_weights = np.ones(layout.FEATURE_COUNT, np.float32)
    feature_weights[: layout.ROOT_HEIGHT + 1], feature_weights[layout.LEFT_ARM.start :] = (
        (0.5, 2, 2, 5),
        0.4,
    )
    boundary_features = np.concatenate(
        [original_features[:, split_frames + step] * feature_weights for step in (-3, 3)], axis=-1
    )
    for index in np.flatnonzero(is_selected):
        distances = compute_norm(boundary_features - boundary_features[index])
        distances[index] = np.inf
        other_index, split_index = np.unravel_index(distances.argmin(), distances.shape)
        is_selected[index] = distances[other_index, split_index] < _MAX_JOIN_DISTANCE
        if is_selected[index]:
            blend_fraction = np.clip(
                (np.arange(frame_count) - split_frames[split_index]) / 12 + 0.5, 0, 1
            )[:, None]
            features[index] += (
                blend_fraction
                * blend_fraction
                * (3 - 2 * blend_fraction)
                * (original_features[other_index] - original_features[index])
            )
    return is_selected
