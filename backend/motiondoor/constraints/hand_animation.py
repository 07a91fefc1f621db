"""Adding fingers to a generated body motion, and orienting the wrist for a thumbs up."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from motiondoor.arrays import Array, X, compute_norm, normalize_vectors, smoothstep
from motiondoor.constraints.inpainting import InpaintingContext
from motiondoor.constraints.self_contact import detect_flat_palms
from motiondoor.inference.finger_model import FingerModel
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, REFLECTION_SIGNS
from motiondoor.motion.fingers import FLAT_ANGLES, POSE_SHAPE, compute_segment_frames
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    from_quaternions,
    from_rotation_vectors,
    rotate_vectors,
    slerp,
    to_quaternions,
    to_rotation_vectors,
    unwrap_quaternions,
    wrap_angle,
)
from motiondoor.plan.hand_shapes import HAND_SHAPES, compute_shape_weights
from motiondoor.plan.schema import Plan
from motiondoor.request import Request

_THUMBS_UP = HAND_SHAPES.index("thumbs_up")
# The shapes that lie flat on the floor, unlike a grip.
_FLATTENED_SHAPES = [HAND_SHAPES.index("relaxed"), HAND_SHAPES.index("open")]
_BLEND_SECONDS = 0.3  # from a pose that must be kept
_WRIST_SIGMA_SECONDS = 0.1
_MAX_ROLL = np.radians(100)
_MAX_DEVIATION = np.radians(35)


def animate_hands(
    model: FingerModel,
    motion: Motion,
    plan: Plan,
    request: Request,
    context: InpaintingContext | None,
) -> Motion:
    """Return `motion` with finger angles for the hand shapes in `plan`.

    Arms that `context` preserves keep its finger angles; the others blend from and to them.
    """
    motion = replace(motion, loop=request.loop)
    shape_weights = compute_shape_weights(plan, len(motion), motion.fps, request.loop)
    times = np.arange(len(motion)) / motion.fps
    context_weights = np.zeros((len(motion), 2))
    if context:
        context_weights[:, [f"{side}_arm" not in context.parts for side in ("left", "right")]] = 1
        context_token_counts = context.count_context_tokens(motion.seconds)
        for token_count, boundary_time in zip(
            context_token_counts, (0, motion.seconds), strict=True
        ):
            if token_count:
                context_weights = np.maximum(
                    context_weights, _compute_falloff(times, boundary_time)
                )
    if shape_weights[..., _THUMBS_UP].any():
        sigma, boundary_mode = (
            _WRIST_SIGMA_SECONDS * motion.fps,
            "wrap" if motion.loop else "nearest",
        )
        wrist_weights = gaussian_filter1d(
            shape_weights[..., _THUMBS_UP], sigma, axis=0, mode=boundary_mode
        )
        wrist_weights *= 1 - context_weights
        for pose in request.poses:
            wrist_weights *= 1 - _compute_falloff(times, min(pose.second, times[-1]))
        thumb_basis = compute_segment_frames(model.shape_poses[_THUMBS_UP].reshape(POSE_SHAPE))[0]
        motion = orient_thumbs_up(
            motion, normalize_vectors(thumb_basis[1:, :, 0].sum(axis=0)), wrist_weights
        )
    angles = model.sample_angles(motion, shape_weights, request.seed)
    flat_palm_weights = shape_weights[..., _FLATTENED_SHAPES].sum(axis=-1) * detect_flat_palms(
        motion
    )
    angles += flat_palm_weights[..., None, None] * (FLAT_ANGLES - angles)
    if context and context_weights.any():
        context_angles = context.sample_context(times, motion.fps).get_finger_angles()
        angles += context_weights[..., None, None] * (context_angles - angles)
    return replace(motion, finger_angles=angles)


def orient_thumbs_up(motion: Motion, thumb_direction: Array, weights: Array) -> Motion:
    """Rotate the wrists, within their range, so that the thumbs point up. No joint is moved.

    `thumb_direction` is a (3,) unit vector in hand space, and `weights` is (frames, 2), 0 to 1.
    """
    rotations = motion.rotations.copy()
    for side, (*_, elbow, wrist) in enumerate(ARM_JOINTS):
        if not weights[:, side].any():
            continue
        reflection_signs = REFLECTION_SIGNS if side else np.ones(3)
        side_thumb_direction = thumb_direction * reflection_signs
        up_axis = motion.world_rotations[:, elbow, 1]  # in the forearm's space
        roll = np.arctan2(side_thumb_direction[1], side_thumb_direction[2]) - np.arctan2(
            up_axis[:, 1], up_axis[:, 2]
        )
        # The roll fades out where it is undefined: a vertical forearm, or half a turn.
        roll = wrap_angle(roll)
        roll = roll.clip(-_MAX_ROLL, _MAX_ROLL) * smoothstep(np.abs(roll), np.pi, 0.75 * np.pi)
        roll *= smoothstep(compute_norm(up_axis[:, 1:]), 0.05, 0.4)
        roll_rotation = from_rotation_vectors(roll[:, None] * X)
        deviation = to_rotation_vectors(
            compute_swing_rotation(rotate_vectors(roll_rotation, side_thumb_direction), up_axis)
        )
        deviation *= (_MAX_DEVIATION / np.maximum(compute_norm(deviation), _MAX_DEVIATION))[:, None]
        target_rotations = from_rotation_vectors(deviation) @ roll_rotation
        wrist_rotations = slerp(
            from_quaternions(rotations[:, wrist]), target_rotations, weights[:, side]
        )
        rotations[:, wrist] = unwrap_quaternions(to_quaternions(wrist_rotations))
    return replace(motion, rotations=rotations)


def _compute_falloff(times: Array, center_time: float) -> Array:
    """Return (frames, 1) weights that are 1 at `center_time`, and 0 from `_BLEND_SECONDS` away."""
    return smoothstep(np.abs(times - center_time), _BLEND_SECONDS, 0)[:, None]
