"""Fitting the finger model: the shapes' poses, the perceptron and the residual's spectrum."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import dct, idct
from scipy.ndimage import gaussian_filter1d
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from motiondoor.arrays import Array, compute_norm
from motiondoor.errors import MotionDoorError
from motiondoor.inference.finger_model import (
    SLOW_BAND_COUNT,
    FingerModel,
    compute_activity,
    compute_arm_features,
    compute_head_gates,
    standardize_features,
)
from motiondoor.motion.motion import Motion
from motiondoor.plan.hand_shapes import HAND_SHAPES
from motiondoor_training.fingers.shapes import (
    build_shape_gains,
    compute_pose_distances,
    find_shape_poses,
)

HIDDEN_UNIT_COUNT = 48
EPOCH_COUNT = 20
SAMPLE_COUNT = 100_000
COMPONENT_COUNT = 12
BAND_EDGES = np.array([0, 0.02, 0.08, 0.15, 0.25, 0.4, 0.6, 0.9, 1.3, 1.8, 2.5])  # Hz
ACTIVITY_BIN_COUNT = 8
VALIDATION_INTERVAL = 10  # every tenth take is held out
_LABEL_SIGMA_SECONDS = 0.5
# Most of a take's constant residual is its performer's or its rig's, which a character keeps.
_CONSTANT_RESIDUAL_GAIN = 0.4
_MIN_MOVEMENT = np.radians(0.5)  # a hand that moves less holds one keyframed pose
_RIDGE_PENALTY = 0.005  # per sample
_LIMIT_PERCENTILES = (0.1, 99.9)
_LIMIT_MARGIN = np.radians(5)
_RELAXED_SHAPE_INDEX = HAND_SHAPES.index("relaxed")
# An arm phrase without a shape covers these, so the arm's motion alone has to predict them.
_UNCONSTRAINED_SHAPE_INDICES = [
    HAND_SHAPES.index(shape) for shape in ("relaxed", "open", "cup_grip")
]


@dataclass(frozen=True)
class _Track:
    """One hand of one take."""

    features: Array  # (frames, 22)
    poses: Array  # (frames, 25) radians
    fps: float
    is_validation: bool


def fit_finger_model(
    motions: Iterable[Motion], seed: int = 0, sample_count: int = SAMPLE_COUNT
) -> tuple[FingerModel, dict[str, object]]:
    """Return the model for `motions`, which have `finger_angles`, and a report on the fit."""
    tracks = [
        _Track(
            features[:, side_index],
            motion.get_finger_angles()[:, side_index].reshape(len(motion), -1),
            motion.fps,
            index % VALIDATION_INTERVAL == VALIDATION_INTERVAL - 1,
        )
        for index, motion in enumerate(motions)
        for features in [compute_arm_features(motion)]
        for side_index in range(2)
    ]
    training_tracks = [track for track in tracks if not track.is_validation]
    if not any(_is_moving(track) for track in training_tracks):
        raise MotionDoorError("No take has animated finger bones.")
    rng = np.random.default_rng(seed)
    poses = np.concatenate([track.poses for track in training_tracks])
    shape_poses, match_counts = find_shape_poses(poses)
    model = _fit_perceptron(training_tracks, shape_poses, sample_count, rng)
    model = _fit_noise(model, [track for track in training_tracks if _is_moving(track)])
    report: dict[str, object] = {
        "take_count": len(tracks) // 2,
        "minutes": round(sum(len(track.poses) / track.fps for track in tracks) / 120, 1),
        "captured_frames_by_shape": match_counts,
    }
    if validation_tracks := [track for track in tracks if track.is_validation]:
        report["validation_rms_degrees"] = _compute_validation_error(model, validation_tracks)
    return model, report


def _is_moving(track: _Track) -> bool:
    return bool(track.poses.std(axis=0).max() > _MIN_MOVEMENT)


def _label_frames(track: _Track, shape_poses: Array) -> Array:
    """Return (frames,) indices of the shape nearest to the low-pass filtered pose."""
    smoothed_poses = gaussian_filter1d(track.poses, _LABEL_SIGMA_SECONDS * track.fps, axis=0)
    return compute_pose_distances(smoothed_poses, shape_poses).argmin(axis=1)


def _fit_perceptron(
    tracks: list[_Track], shape_poses: Array, sample_count: int, rng: np.random.Generator
) -> FingerModel:
    """Return a model without noise. A track is sampled by the square root of its duration."""
    features = np.concatenate([track.features for track in tracks])
    poses = np.concatenate([track.poses for track in tracks])
    labels = np.concatenate([_label_frames(track, shape_poses) for track in tracks])
    weights = np.concatenate(
        [np.full(len(track.poses), (len(track.poses) * track.fps) ** -0.5) for track in tracks]
    )
    rows = rng.choice(len(poses), sample_count, p=weights / weights.sum())
    features, labels = features[rows], labels[rows]
    labels[np.isin(labels, _UNCONSTRAINED_SHAPE_INDICES) & (rng.random(sample_count) < 0.7)] = (
        _RELAXED_SHAPE_INDEX
    )
    mean, scale = features.mean(axis=0), features.std(axis=0) + 1e-3
    network = MLPRegressor(
        hidden_layer_sizes=(HIDDEN_UNIT_COUNT,),
        activation="tanh",
        alpha=0.02,
        batch_size=256,
        learning_rate_init=2e-3,
        max_iter=EPOCH_COUNT,
        random_state=int(rng.integers(2**32)),
    )
    inputs = standardize_features(features, mean, scale)
    targets = poses[rows] - shape_poses[labels]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the epoch count is fixed
        network.fit(inputs, targets)
    hidden_activations = np.tanh(inputs @ network.coefs_[0] + network.intercepts_[0])
    head_weights = _fit_heads(hidden_activations, compute_head_gates(shape_poses)[labels], targets)
    lower_limits, upper_limits = np.percentile(poses, _LIMIT_PERCENTILES, axis=0)
    return FingerModel(
        shape_poses=shape_poses,
        shape_gains=build_shape_gains(),
        feature_mean=mean,
        feature_scale=scale,
        hidden_weights=network.coefs_[0],
        hidden_bias=network.intercepts_[0],
        output_weights=head_weights[:-1],
        output_bias=head_weights[-1],
        noise_components=np.zeros((COMPONENT_COUNT, poses.shape[1])),
        noise_band_edges=BAND_EDGES,
        noise_amplitudes=np.zeros((len(BAND_EDGES) - 1, COMPONENT_COUNT)),
        activity_gains=np.ones((2, ACTIVITY_BIN_COUNT)),
        angle_limits=np.array(
            [
                np.minimum(lower_limits, shape_poses.min(axis=0) - _LIMIT_MARGIN),
                np.maximum(upper_limits, shape_poses.max(axis=0) + _LIMIT_MARGIN),
            ]
        ),
    )


def _fit_heads(hidden: Array, gates: Array, targets: Array) -> Array:
    """Return (units + 1, 3, 25) output weights and biases, by ridge regression for each finger.

    `hidden` is (n, units), `gates` is (n, 3, 5) and `targets` is (n, 25) radians.
    """
    hidden = np.column_stack([hidden, np.ones(len(hidden))])
    head_weights = []
    for finger_index, finger_targets in enumerate(np.split(targets, 5, axis=1)):
        design_matrix = (hidden[:, :, None] * gates[:, None, :, finger_index]).reshape(
            len(hidden), -1
        )
        gram_matrix = design_matrix.T @ design_matrix + _RIDGE_PENALTY * len(
            design_matrix
        ) * np.eye(design_matrix.shape[1])
        head_weights.append(np.linalg.solve(gram_matrix, design_matrix.T @ finger_targets))
    return np.hstack(head_weights).reshape(hidden.shape[1], gates.shape[1], -1)


def _compute_residuals(model: FingerModel, track: _Track, labels: Array) -> Array:
    """Return (frames, 25) radians that the perceptron does not explain."""
    offsets = model.predict_offsets(track.features, np.eye(len(HAND_SHAPES))[labels])
    return track.poses - model.shape_poses[labels] - offsets


def _fit_noise(model: FingerModel, tracks: list[_Track]) -> FingerModel:
    """Add the principal components of unconstrained hands' residuals, and their power by band."""
    is_unconstrained = [
        np.isin(_label_frames(track, model.shape_poses), _UNCONSTRAINED_SHAPE_INDICES).all()
        for track in tracks
    ]
    tracks = [
        track for track, is_selected in zip(tracks, is_unconstrained, strict=True) if is_selected
    ] or tracks
    residuals = [
        _compute_residuals(model, track, np.full(len(track.poses), _RELAXED_SHAPE_INDEX))
        for track in tracks
    ]
    residuals = [
        residual - (1 - _CONSTANT_RESIDUAL_GAIN) * residual.mean(axis=0) for residual in residuals
    ]
    all_residuals = np.concatenate(residuals)
    components = np.linalg.eigh(all_residuals.T @ all_residuals)[1].T[::-1][:COMPONENT_COUNT]
    band_powers, high_frequency_norms = np.zeros_like(model.noise_amplitudes), []
    for track, residual in zip(tracks, residuals, strict=True):
        spectrum = dct(residual @ components.T, axis=0, norm="ortho")
        frequencies = np.arange(len(residual)) * track.fps / (2 * len(residual))
        band_indices = np.searchsorted(BAND_EDGES, frequencies, side="right") - 1
        is_modelled = band_indices < len(band_powers)
        np.add.at(
            band_powers, band_indices[is_modelled], spectrum[is_modelled] ** 2 / len(all_residuals)
        )
        spectrum[(band_indices < SLOW_BAND_COUNT) | ~is_modelled] = 0
        high_frequency_norms.append(compute_norm(idct(spectrum, axis=0, norm="ortho")))
    activity = np.concatenate([compute_activity(track.features) for track in tracks])
    return replace(
        model,
        noise_components=components,
        noise_amplitudes=np.sqrt(band_powers),
        activity_gains=_fit_activity_gains(activity, np.concatenate(high_frequency_norms)),
    )


def _fit_activity_gains(activity: Array, norms: Array) -> Array:
    """Return (2, bins): the median of `activity` in each quantile bin, and the gain there.

    A gain is the median of `norms` over their global RMS, so that rare jumps do not inflate it.
    """
    bins = np.array_split(np.argsort(activity), min(ACTIVITY_BIN_COUNT, len(activity)))
    rms = max(np.sqrt(np.mean(norms**2)), 1e-9)
    return np.array([[np.median(activity[rows]), np.median(norms[rows]) / rms] for rows in bins]).T


def _compute_validation_error(model: FingerModel, tracks: list[_Track]) -> dict[str, float]:
    """Return the RMS error in degrees of the nearest shape's pose, and with the perceptron."""
    squared_errors = []
    for track in tracks:
        labels = _label_frames(track, model.shape_poses)
        errors = (track.poses - model.shape_poses[labels], _compute_residuals(model, track, labels))
        squared_errors.append([np.mean(error**2) for error in errors])
    shape_only_error, arm_conditioned_error = (
        np.degrees(np.sqrt(np.mean(squared_errors, axis=0))).round(2).tolist()
    )
    return {"shape_only": shape_only_error, "with_arm_motion": arm_conditioned_error}
