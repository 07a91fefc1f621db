"""The generator's inputs other than text: each token's timing in its period, and controls."""

from typing import Literal

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array, X, Z, compute_norm
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.describe.segments import Segments
from motiondoor.motion import features as layout
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.plan.attribute_vocabulary import PART_KINDS, Kind

TextKind = Kind | Literal["prompt"]
TEXT_KINDS: tuple[TextKind, ...] = (*PART_KINDS, "prompt")
MAX_TOKENS = 50  # the longest window that the generators are trained on: 10 s
TIMING_WIDTH = 12
ROOT_VELOCITY_GAIN = 2.0  # controls are scaled to a standard deviation of about 1

# Each control can be set independently at any token. The names are stored in settings.json.
CONTROL_WIDTHS = {
    "body_pose": 84,
    "left_arm_pose": 24,
    "right_arm_pose": 24,
    "left_hand": 3,  # relative to the pelvis's ground projection, in heading space
    "right_hand": 3,
    "place": 2,  # the pelvis's ground position, relative to the window's first frame
    "facing": 2,  # the cosine and sine of the yaw since that frame
    "speed": 1,
    "travel": 2,  # root velocity in heading space
    "turn": 1,
    "height": 1,
}
POSE_CONTROLS = ("body_pose", "left_arm_pose", "right_arm_pose", "height")
CONTROL_WIDTH = sum(CONTROL_WIDTHS.values()) + len(CONTROL_WIDTHS)


def encode_period_timing(period_of_token: Array) -> Array:
    """Return (clips, tokens, TIMING_WIDTH) features for (clips, tokens) period indices."""
    periods = Segments.from_equal_values(period_of_token)
    token_centers = np.arange(period_of_token.shape[1]) + 0.5
    elapsed_tokens, remaining_tokens = (
        token_centers - periods.broadcast_to_frames(periods.start),
        periods.broadcast_to_frames(periods.stop) - token_centers,
    )
    phase = np.pi * elapsed_tokens / (elapsed_tokens + remaining_tokens)
    sinusoids = [
        trigonometric_function(harmonic * phase)
        for harmonic in (1, 2, 4)
        for trigonometric_function in (np.cos, np.sin)
    ]
    boundary_decays = [
        2 * np.exp(-distance / decay_length)
        for distance in (elapsed_tokens, remaining_tokens)
        for decay_length in (1.5, 5)
    ]
    start_decay = np.broadcast_to(np.exp(-token_centers / 3), phase.shape)
    return np.stack(
        [
            *sinusoids,
            *boundary_decays,
            np.log((elapsed_tokens + remaining_tokens) / 8),
            start_decay,
        ],
        axis=-1,
        dtype=np.float32,
    )


def compute_control_values(features: Array, pose_batch: PoseBatch) -> dict[str, Array]:
    """Return each control's scaled (clips, tokens, width) values, at each token's center frame.

    `features` is (clips, frames, 140), and `pose_batch` holds the same frames.
    """
    ground_position = pose_batch.get_position(Joint.PELVIS) * (X + Z)
    relative_yaw = np.radians(pose_batch.facing - pose_batch.facing[:, :1])
    control_values = {
        "body_pose": features[..., layout.BODY_ROTATION_COLUMNS],
        "left_arm_pose": features[..., layout.LEFT_ARM],
        "right_arm_pose": features[..., layout.RIGHT_ARM],
        "left_hand": 3
        * (
            pose_batch.to_heading_space(pose_batch.get_position(Joint.LEFT_WRIST) - ground_position)
            - (0, 1, 0)
        ),
        "right_hand": 3
        * (
            pose_batch.to_heading_space(
                pose_batch.get_position(Joint.RIGHT_WRIST) - ground_position
            )
            - (0, 1, 0)
        ),
        "place": ground_position[..., GROUND_AXES],
        "facing": np.stack([np.cos(relative_yaw), np.sin(relative_yaw)], axis=-1),
        "speed": ROOT_VELOCITY_GAIN * compute_norm(pose_batch.root_velocity)[..., None],
        "travel": ROOT_VELOCITY_GAIN * pose_batch.root_velocity,
        "turn": features[..., [layout.YAW_RATE]],
        "height": 5 * (features[..., [layout.ROOT_HEIGHT]] - 0.9),
    }
    stride = layout.FRAMES_PER_TOKEN
    return {name: value[:, stride // 2 :: stride] for name, value in control_values.items()}


def set_controls(controls: Array, values: dict[str, Array], token_mask: Array) -> Array:
    """Return a copy of `controls` with `values` set at the (..., tokens) `token_mask`.

    `controls` is (..., tokens, CONTROL_WIDTH). Each control is followed by a presence flag, and is
    zero where it is absent.
    """
    controls, column_offset = controls.copy(), 0
    for name, width in CONTROL_WIDTHS.items():
        if name in values:
            control_values = np.broadcast_to(values[name], (*token_mask.shape, width))
            controls[token_mask, column_offset : column_offset + width] = control_values[token_mask]
            controls[token_mask, column_offset + width] = 1
        column_offset += width + 1
    return controls


def pack_controls(
    values: dict[str, Array], token_masks: dict[str, Array], shape: tuple[int, ...]
) -> Array:
    """Return (*shape, CONTROL_WIDTH) controls, each set at its mask in `token_masks`."""
    controls = np.zeros((*shape, CONTROL_WIDTH), np.float32)
    for name, token_mask in token_masks.items():
        controls = set_controls(controls, {name: values[name]}, token_mask)
    return controls


def build_guidance_batch(model_inputs: dict[str, Array]) -> dict[str, Array]:
    """Concatenate the conditional and unconditional inputs for classifier-free guidance."""
    dropped_names = ("prompt", "phrases", "beats")
    return {
        name: np.concatenate([value, value * (name not in dropped_names)])
        for name, value in model_inputs.items()
    }
