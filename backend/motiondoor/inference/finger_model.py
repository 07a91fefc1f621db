"""A small model of finger motion, conditioned on each arm's motion and on a hand shape.

A hand's pose is the shape's pose, plus an offset that a perceptron predicts from the arm, plus
seeded noise with the spectrum and covariance of what the perceptron leaves unexplained. The noise
is weaker while the arm is still.
"""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from motiondoor.arrays import Array, compute_derivative, compute_norm
from motiondoor.atomic_write import write_atomically
from motiondoor.errors import FormatError
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    CANONICAL_SKELETON,
    REFLECTION_SIGNS,
    Joint,
)
from motiondoor.motion.fingers import FULL_CURL, POSE_SHAPE
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import from_quaternions
from motiondoor.plan.hand_shapes import HAND_SHAPES

FILE_NAME = "fingers.npz"
DEFAULT_MODEL_PATH = Path(__file__).with_name(FILE_NAME)
SLOW_BAND_COUNT = 2  # the noise bands whose amplitude does not depend on the arm's activity
_CHAINS = [[Joint.PELVIS, Joint.SPINE1, Joint.SPINE2, Joint.SPINE3, *arm] for arm in ARM_JOINTS]
_HAND_LENGTH = CANONICAL_SKELETON.tips[Joint.LEFT_WRIST][0]
_FEATURE_SIGMA_SECONDS = 0.1
_CONTEXT_SIGMA_SECONDS = 0.3
_MAX_STANDARD_SCORE = 3.0  # keeps the perceptron from extrapolating on unusual motion


def compute_arm_features(motion: Motion) -> Array:
    """Return (frames, 2 arms, 22) features, with the right arm reflected onto the left.

    They are the wrist's rotation (6), the elbow's cosine (1), the up axis in hand space (3), the
    wrist's offset from the shoulder in chest space (3, m) and its height there in world space (1),
    its velocity (3) and the rate of the hand's direction (3), and the running mean of both speeds.
    """
    local_rotations = from_quaternions(motion.rotations[:, _CHAINS])
    local_rotations[:, 1] *= np.outer(REFLECTION_SIGNS, REFLECTION_SIGNS)
    chest_rotations = (
        local_rotations[:, :, 0]
        @ local_rotations[:, :, 1]
        @ local_rotations[:, :, 2]
        @ local_rotations[:, :, 3]
    )
    upper_arm_rotations = local_rotations[:, :, 4] @ local_rotations[:, :, 5]
    forearm_rotations = upper_arm_rotations @ local_rotations[:, :, 6]
    wrist_rotations = local_rotations[:, :, 7]
    hand_rotations = forearm_rotations @ wrist_rotations
    upper_arm_length, forearm_length = CANONICAL_SKELETON.offsets[ARM_JOINTS[0][2:], 0]
    wrist_offset = (
        upper_arm_length * upper_arm_rotations[..., 0] + forearm_length * forearm_rotations[..., 0]
    )
    up_axis = chest_rotations[..., 1:2, :]
    pose_features = [
        wrist_rotations[..., 0],
        wrist_rotations[..., 1],
        local_rotations[:, :, 6, 0, :1],
        (up_axis @ hand_rotations)[..., 0, :],
        wrist_offset,
    ]
    velocity = (compute_derivative(wrist_offset, motion.fps)[..., None, :] @ hand_rotations)[
        ..., 0, :
    ]
    wrist_rate = compute_derivative(wrist_rotations[..., 0], motion.fps)
    height = (up_axis @ wrist_offset[..., None])[..., 0]
    speeds = np.stack([compute_norm(velocity), compute_norm(wrist_rate)], axis=-1)
    boundary_mode = "wrap" if motion.loop else "nearest"
    frame_features = np.concatenate([*pose_features, height, velocity, wrist_rate], axis=-1)
    return np.concatenate(
        [
            gaussian_filter1d(
                frame_features, _FEATURE_SIGMA_SECONDS * motion.fps, axis=0, mode=boundary_mode
            ),
            gaussian_filter1d(
                speeds, _CONTEXT_SIGMA_SECONDS * motion.fps, axis=0, mode=boundary_mode
            ),
        ],
        axis=-1,
    )


def compute_activity(features: Array) -> Array:
    """Return the (...) recent speed of the hand in m/s, from (..., 22) arm features."""
    return features[..., -2] + _HAND_LENGTH * features[..., -1]


def standardize_features(features: Array, mean: Array, scale: Array) -> Array:
    """Return the clipped standard scores of (..., 22) arm features."""
    return ((features - mean) / scale).clip(-_MAX_STANDARD_SCORE, _MAX_STANDARD_SCORE)


def compute_head_gates(shape_poses: Array) -> Array:
    """Return (shapes, 3, 5 fingers) weights of the output heads: relaxed, extended and flexed.

    A finger mixes the last two by its flexion in the (shapes, 25) `shape_poses`, so that a shape
    without training frames generalizes from the others.
    """
    flexions = shape_poses.reshape(-1, *POSE_SHAPE)[..., :3].sum(axis=-1)
    curls = (flexions / FULL_CURL.sum()).clip(0, 1)
    gates = np.stack([np.zeros_like(curls), 1 - curls, curls], axis=1)
    gates[HAND_SHAPES.index("relaxed")] = [[1], [0], [0]]
    return gates


@dataclass(frozen=True, eq=False)
class FingerModel:
    """The learned arrays. A pose is a hand's (5, 5) angles in radians, flattened to 25."""

    shape_poses: Array  # (shapes, 25)
    shape_gains: Array  # (shapes, 25) the fraction of offset and noise that a shape keeps
    feature_mean: Array  # (22,)
    feature_scale: Array  # (22,)
    hidden_weights: Array  # (22, units)
    hidden_bias: Array  # (units,)
    output_weights: Array  # (units, 3 heads, 25)
    output_bias: Array  # (3 heads, 25)
    noise_components: Array  # (components, 25)
    noise_band_edges: Array  # (bands + 1,) Hz
    noise_amplitudes: Array  # (bands, components) standard deviations in radians
    activity_gains: Array  # (2, bins) activities in m/s, and the gain of the fast bands at each
    angle_limits: Array  # (2, 25) minimum and maximum

    @classmethod
    def load(cls, path: str | Path = DEFAULT_MODEL_PATH) -> "FingerModel":
        """Read a file written by `motiondoor-train fingers`."""
        try:
            with np.load(path) as archive:
                model = cls(*(archive[field.name].astype(float) for field in fields(cls)))
                shape_names = tuple(archive["shapes"].tolist())
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise FormatError(f"Cannot read the finger model {path}: {error}.") from error
        if shape_names != HAND_SHAPES:
            raise FormatError(
                f"The finger model {path} has shapes {shape_names}, expected {HAND_SHAPES}."
            )
        return model

    def save(self, path: Path) -> None:
        """Write the arrays as float32, atomically."""
        arrays = {name: array.astype(np.float32) for name, array in vars(self).items()}
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            np.savez_compressed(file, shapes=np.array(HAND_SHAPES), **arrays)

    def predict_offsets(self, features: Array, shape_weights: Array) -> Array:
        """Return (..., 25) radians from the shape's pose, for (..., 22) arm features."""
        inputs = standardize_features(features, self.feature_mean, self.feature_scale)
        inputs = inputs.reshape(-1, inputs.shape[-1])
        hidden_activations = np.tanh(inputs @ self.hidden_weights + self.hidden_bias)
        head_outputs = (
            hidden_activations @ self.output_weights.reshape(hidden_activations.shape[1], -1)
            + self.output_bias.ravel()
        )
        gates = np.repeat(compute_head_gates(self.shape_poses), POSE_SHAPE[1], axis=-1)
        head_outputs *= shape_weights.reshape(-1, len(HAND_SHAPES)) @ gates.reshape(
            len(HAND_SHAPES), -1
        )
        return head_outputs.reshape(*features.shape[:-1], *self.output_bias.shape).sum(axis=-2)

    def sample_angles(self, motion: Motion, shape_weights: Array, seed: int | None) -> Array:
        """Return (frames, 2, 5, 5) radians for (frames, 2, shapes) weights.

        The same `seed` gives the same angles, and they are periodic if `motion.loop` is set.
        """
        features = compute_arm_features(motion)
        offsets = self.predict_offsets(features, shape_weights)
        offsets += self._sample_noise(motion, compute_activity(features), seed)
        gains = shape_weights @ self.shape_gains
        angles = shape_weights @ self.shape_poses + gains * offsets
        return angles.clip(*self.angle_limits).reshape(len(motion), 2, *POSE_SHAPE)

    def _sample_noise(self, motion: Motion, activity: Array, seed: int | None) -> Array:
        """Return (frames, 2, 25) radians: a sinusoid of random frequency and phase in each band."""
        rng = np.random.default_rng(seed)
        frequencies = rng.uniform(self.noise_band_edges[:-1], self.noise_band_edges[1:])
        if motion.loop:
            frequencies = np.round(frequencies * motion.seconds) / motion.seconds
        phases = np.outer(np.arange(len(motion)) * 2 * np.pi / motion.fps, frequencies)
        gains = np.ones((2, *phases.shape))
        gains[..., SLOW_BAND_COUNT:] = np.interp(activity.T, *self.activity_gains)[..., None]
        normal_samples = rng.standard_normal((2, 2, *self.noise_amplitudes.shape))
        cosine_coefficients, sine_coefficients = (
            normal_samples * self.noise_amplitudes
        ) @ self.noise_components
        return (
            gains * np.cos(phases) @ cosine_coefficients
            + gains * np.sin(phases) @ sine_coefficients
        ).swapaxes(0, 1)
