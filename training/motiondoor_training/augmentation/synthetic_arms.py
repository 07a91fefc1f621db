"""Synthetic arm gestures, for poses that are rare in mocap. They are used only in training.

Every pose is for the left arm, in chest space.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from motiondoor.arrays import Array, X, Y, Z, compute_dot_product, compute_norm, normalize_vectors
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, Joint
from motiondoor.motion.features import FPS
from motiondoor.motion.ik import solve_two_bone_ik
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import (
    build_orthonormal_basis,
    compute_swing_rotation,
    from_6d,
    from_quaternions,
    from_rotation_vectors,
    invert_rotations,
    rotate_vectors,
    to_6d,
    to_quaternions,
    unwrap_quaternions,
)
from motiondoor_training.augmentation.interpolation import (
    Keyframe,
    compute_fade_envelope,
    interpolate_keyframes,
    sample_smooth_noise,
)

_UPPER_ARM_LENGTH, _FOREARM_LENGTH = CANONICAL_SKELETON.offsets[
    [Joint.LEFT_ELBOW, Joint.LEFT_WRIST], 0
]
_COLLAR_OFFSET = CANONICAL_SKELETON.offsets[Joint.LEFT_SHOULDER]
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class _ArmPose:
    wrist: Vector  # position with the trunk in the rest pose, in metres
    elbow: Vector  # pole vector
    palm: Vector | None  # normal; None for a random one
    jitter: float = 0.02  # standard deviation of the wrist position, in metres
    both_arms_probability: float = 0.5


_POSES = {
    "on_hip": _ArmPose((0.19, 1.04, 0.01), (1, 0, -0.4), (-1, -0.3, 0), 0.02, 0.7),
    "on_head": _ArmPose((0.13, 1.77, 0.03), (1, 0, 0.4), (0, -1, 0)),
    "behind_head": _ArmPose((0.09, 1.65, -0.13), (1, 0.3, 0.2), (0, 0, 1), 0.02, 0.7),
    "at_mouth": _ArmPose((0.06, 1.5, 0.17), (0.4, -1, 0.4), (0, 0, -1)),
    "over_eyes": _ArmPose((0.06, 1.57, 0.16), (0.3, -1, 0.6), (0, 0, -1)),
    "at_brow": _ArmPose((0.18, 1.66, 0.14), (1, -0.2, 0.3), (0, -1, 0), 0.02, 0.1),
    "at_ear": _ArmPose((0.14, 1.54, 0.05), (0.7, -1, 0.6), (-1, 0, 0)),
    "on_chest": _ArmPose((0.04, 1.3, 0.15), (1, -1, 0), (0, 0, -1), 0.02, 0.3),
    "on_belly": _ArmPose((0.07, 1.08, 0.15), (1, -0.3, -0.3), (0, 0, -1)),
    "on_other_shoulder": _ArmPose((-0.07, 1.42, 0.13), (0, -1, 1), (0, 0, -1)),
    "behind_back": _ArmPose((0.06, 0.99, -0.15), (1, 0, -1), (0, 0, -1), 0.02, 0.8),
    "folded": _ArmPose((-0.09, 1.22, 0.16), (1, -1, 0.4), (0, 0, -1), 0.02, 0.95),
    "palms_together": _ArmPose((0.035, 1.3, 0.22), (1, -1, 0), (-1, 0, 0), 0.008, 1.0),
    "clasped_low": _ArmPose((0.04, 0.99, 0.19), (1, 0, -0.5), (-1, 0, -0.5), 0.008, 1.0),
    "clasped_overhead": _ArmPose((0.04, 1.9, 0.06), (1, 0, 0), (-1, 0, 0), 0.008, 1.0),
    "clasped_forward": _ArmPose((0.04, 1.4, 0.48), (1, -1, 0), (-1, 0, 0), 0.008, 1.0),
    "forearms_crossed": _ArmPose((-0.08, 1.45, 0.25), (1, -1, 0.5), (-1, 0, 0), 0.02, 0.95),
    "guard": _ArmPose((0.13, 1.47, 0.25), (0.2, -1, 0.2), (-1, 0, -0.4), 0.03, 0.8),
    "raised_bent": _ArmPose((0.42, 1.66, 0.1), (1, -0.6, 0), (0, 0, 1), 0.04),
    "flexing": _ArmPose((0.33, 1.64, 0.0), (1, -0.2, 0), (-1, -0.3, 0), 0.03, 0.7),
    "palm_up": _ArmPose((0.36, 1.22, 0.23), (0.3, -1, -0.3), (0, 1, 0), 0.04, 0.7),
    "forearm_forward": _ArmPose((0.18, 1.18, 0.29), (0.3, -1, -0.5), None, 0.04),
    "overhead": _ArmPose((0.22, 1.99, 0.05), (1, 0, 0.3), (-0.5, 0, 1), 0.05),
    "up_out": _ArmPose((0.55, 1.84, 0.05), (1, -1, -0.5), (0, 0.3, 1), 0.05, 0.7),
    "up_forward": _ArmPose((0.19, 1.82, 0.4), (1, -1, 0.5), None, 0.05),
    "forward": _ArmPose((0.17, 1.42, 0.55), (0.7, -1, 0), None, 0.05),
    "out": _ArmPose((0.73, 1.43, 0.04), (0, -0.4, -1), None, 0.05),
    "across": _ArmPose((-0.17, 1.38, 0.38), (0.3, -1, 0.5), None, 0.05, 0.0),
    "down_out": _ArmPose((0.57, 1.05, 0.04), (0, 0, -1), None, 0.04),
    "down_forward": _ArmPose((0.18, 1.05, 0.4), (0.5, -1, -1), None, 0.04),
    "back": _ArmPose((0.24, 1.04, -0.39), (0.3, 1, -1), (-0.5, 1, 0), 0.04, 0.7),
    "hanging": _ArmPose((0.24, 0.92, 0.05), (0.3, 0, -1), (-1, 0, 0), 0.03),
    "bent_at_side": _ArmPose((0.21, 1.1, 0.14), (0.3, -0.6, -1), (-1, 0, 0), 0.03),
    "waist_grip": _ArmPose((0.045, 1.15, 0.33), (0.6, -1, -0.3), (-1, 0, 0), 0.01, 1.0),
    "on_forehead": _ArmPose((0.1, 1.66, 0.16), (0.6, -0.6, 1), (0, -0.5, -1), 0.02, 0.3),
    "on_own_shoulder": _ArmPose((0.22, 1.43, 0.13), (0.5, -1, 0.5), (0, -0.3, -1), 0.012),
    "at_throat": _ArmPose((0.05, 1.41, 0.11), (0.5, -1, 0.3), (0, 0, -1), 0.01, 0.3),
    "on_other_arm": _ArmPose((-0.14, 1.22, 0.09), (0.2, -1, 0.6), (0.6, 0, -1), 0.02, 0.15),
    "on_other_hip": _ArmPose((-0.09, 1.05, 0.13), (0.6, -0.6, 1), (0, 0, -1), 0.02, 0.15),
}
# Self-contact poses must be exact, so they are oversampled.
_CONTACT_POSE_NAMES = """on_hip on_head behind_head at_mouth over_eyes at_brow at_ear on_chest
on_belly on_other_shoulder behind_back on_forehead on_own_shoulder at_throat on_other_arm
on_other_hip""".split()
_WAVE_POSE_NAMES = ("raised_bent", "raised_bent", "overhead", "up_out")
# Pairs of a wind-up pose and an impact pose.
_STRIKE_POSE_PAIRS = [
    (_POSES["guard"], _POSES["forward"]),
    (_POSES["guard"], _POSES["forward"]),
    (_ArmPose((0.2, 1.16, 0.1), (0.3, -1, -1), (0, 1, 0)), _POSES["forward"]),
    (_ArmPose((0.27, 1.8, -0.1), (1, 0, 0.6), (0, 0, 1)), _POSES["down_forward"]),
    (_ArmPose((0.22, 1.1, 0.24), (0.3, -1, -0.5), (0, 1, 0)), _POSES["up_forward"]),
    (_ArmPose((0.55, 1.38, 0.25), (1, -0.2, -1), (0, -1, 0)), _POSES["across"]),
    (_POSES["across"], _POSES["out"]),
]
_GESTURE_PROBABILITIES = {
    "hold": 0.18,
    "sequence": 0.16,
    "alternation": 0.08,
    "strike": 0.1,
    "wave": 0.08,
    "clap": 0.06,
    "shake": 0.19,
    "circle": 0.08,
    "windmill": 0.02,
    "shrug": 0.05,
}


def add_gesture(
    arm_features: Array, rng: np.random.Generator, phase_lag: float = 0
) -> tuple[Array, bool]:
    """Blend a random gesture into one arm's (frames, 24) features.

    `phase_lag` is the delay behind the other arm, in cycles. Return the new features, and whether
    the other arm should perform the same gesture.
    """
    times = np.arange(len(arm_features)) / FPS
    gesture = str(rng.choice(list(_GESTURE_PROBABILITIES), p=list(_GESTURE_PROBABILITIES.values())))
    pose = _sample_pose(_CONTACT_POSE_NAMES if rng.random() < 0.3 else list(_POSES), rng)
    if gesture in ("sequence", "alternation", "strike"):
        rotations = _interpolate_poses(
            _sample_pose_steps(gesture, pose, rng), times, phase_lag, rng
        )
    elif gesture == "shrug":
        rotations = _sample_held_pose(_POSES["palm_up"], "hold", times, 0, rng)
        rotations[:, 0] = from_rotation_vectors(rng.uniform(0.4, 0.62) * Z)
        if rng.random() < 0.5:
            rotations[:, 1:] = from_6d(arm_features.reshape(-1, 4, 6))[:, 1:]
    else:
        if gesture == "wave":
            pose = replace(
                _sample_pose(_WAVE_POSE_NAMES, rng), palm=(0, 0, 1), both_arms_probability=0.2
            )
        elif gesture == "clap":
            pose = _ArmPose(
                (0.035, rng.uniform(1.15, 1.45), 0.3), (1, -1, -0.3), (-1, 0, 0), 0.005, 1
            )
        rotations = _sample_held_pose(
            pose, gesture, times, phase_lag * (pose.both_arms_probability < 1), rng
        )
    is_symmetric = gesture == "shrug" or rng.random() < pose.both_arms_probability
    blend_weight = compute_fade_envelope(times, rng, gesture == "shrug")
    return blend_arm_rotations(arm_features, rotations, blend_weight), is_symmetric


def _sample_pose(names: Sequence[str], rng: np.random.Generator) -> _ArmPose:
    return _POSES[names[int(rng.integers(len(names)))]]


def _sample_held_pose(
    pose: _ArmPose, gesture: str, times: Array, phase_lag: float, rng: np.random.Generator
) -> Array:
    """Sample (frames, 4, 3, 3) rotations that hold `pose` with the oscillation of `gesture`."""
    frequency = rng.uniform(0.6, 1.6) if gesture == "circle" else rng.uniform(0.8, 2.1)
    noise = sample_smooth_noise(rng, len(times))[:, :1]
    phase = 2 * np.pi * (times[:, None] * frequency - phase_lag) + 0.4 * noise
    wrist_position = (
        np.array(pose.wrist)
        + rng.normal(0, pose.jitter, 3)
        + 0.006 * sample_smooth_noise(rng, len(times))
    )
    elbow_pole_vector, amplitude = (
        np.array(pose.elbow) + rng.normal(0, 0.12, 3),
        rng.uniform(0.06, 0.19),
    )
    amplitude *= 1 if pose.jitter > 0.025 or gesture == "clap" else 0.4
    shoulder_position = CANONICAL_SKELETON.rest[Joint.LEFT_SHOULDER]
    if gesture == "wave":
        pivot = shoulder_position + (wrist_position - shoulder_position) * (0.8, 0.1, 0.5)
        wrist_position = pivot + rotate_vectors(
            from_rotation_vectors(np.sin(phase) * (0.12 + 2.6 * amplitude) * Z),
            wrist_position - pivot,
        )
    elif gesture == "clap":
        wrist_position += np.abs(np.sin(phase / 1.8)) * (0.04 + amplitude) * X
    elif gesture == "shake":
        wrist_position += np.sin(phase) * amplitude * np.eye(3)[rng.integers(3)]
    elif gesture == "circle":
        # The direction of rotation is fixed, or the model would average the two into a line.
        is_extended = compute_norm(wrist_position[0] - shoulder_position) > 0.45
        axis = (
            wrist_position[0] - shoulder_position
            if is_extended
            else [X, X, Z, Y + 0.5 * Z][rng.integers(4)]
        )
        u_axis = normalize_vectors(np.cross(axis, Y + 0.1 * X))
        v_axis = normalize_vectors(np.cross(axis, u_axis))
        wrist_position += (
            (1.2 + is_extended / 2) * amplitude * (u_axis * np.sin(phase) + v_axis * np.cos(phase))
        )
    elif gesture == "windmill":
        wrist_position = (
            shoulder_position + 0.2 * X + 0.48 * (np.sin(0.6 * phase) * Z + np.cos(0.6 * phase) * Y)
        )
        return solve_arm_rotations(wrist_position, X, -X)
    palm_normal = pose.palm or [(0, -1, 0), (0, 1, 0), (-1, -0.5, 0.3), (0, 0, 1)][rng.integers(4)]
    return solve_arm_rotations(
        wrist_position, elbow_pole_vector, np.array(palm_normal) + rng.normal(0, 0.1, 3)
    )


def _sample_pose_steps(
    gesture: str, first_pose: _ArmPose, rng: np.random.Generator
) -> list[tuple[_ArmPose, float, float]]:
    """Sample (pose, transition seconds, hold seconds) tuples."""
    poses = list(_POSES.values())
    other_poses = [poses[index] for index in rng.integers(len(poses), size=5)]
    if gesture == "sequence":
        return [
            (pose, rng.uniform(0.45, 1), rng.uniform(0.2, 1.6))
            for pose in (first_pose, *other_poses)
        ]
    if gesture == "alternation":
        transition_seconds, hold_seconds = rng.uniform(0.45, 1), rng.uniform(0, 0.2)
        return [
            (first_pose, transition_seconds, hold_seconds),
            (other_poses[0], transition_seconds, hold_seconds),
        ] * 8
    wind_up_pose, impact_pose = _STRIKE_POSE_PAIRS[rng.integers(len(_STRIKE_POSE_PAIRS))]
    wind_up_seconds = rng.choice([0.05, 0.3, rng.uniform(0.5, 2)])
    return [
        (wind_up_pose, rng.uniform(0.3, 0.5), wind_up_seconds),
        (impact_pose, rng.uniform(0.2, 0.3), 0.16),
    ] * 12


def _interpolate_poses(
    steps: list[tuple[_ArmPose, float, float]],
    times: Array,
    phase_lag: float,
    rng: np.random.Generator,
) -> Array:
    rotations_by_pose = {
        pose: _sample_held_pose(pose, "hold", times[:2], 0, rng)[0] for pose, _, _ in steps
    }
    quaternions = unwrap_quaternions(
        _convert_to_local_quaternions(np.stack([rotations_by_pose[pose] for pose, _, _ in steps]))
    )
    keyframes = [
        Keyframe(values.ravel(), *step[1:]) for values, step in zip(quaternions, steps, strict=True)
    ]
    cycle_seconds = sum(
        keyframe.transition_seconds + keyframe.hold_seconds for keyframe in keyframes[:2]
    )
    curves = interpolate_keyframes(
        keyframes, times + rng.uniform(-0.5, 0.5) - phase_lag * cycle_seconds
    ).reshape(-1, 4, 4)
    curves[..., :3] += 0.008 * sample_smooth_noise(rng, len(times))[:, None]
    return _convert_from_local_quaternions(curves)


def solve_arm_rotations(wrist_position: Array, elbow_direction: Array, palm: Array) -> Array:
    """Return (frames, 4, 3, 3) chest-space rotations of the collar, upper arm, forearm and hand.

    `wrist_position` is (frames, 3), in metres with the trunk in the rest pose. The pole vector
    `elbow_direction` and the normal `palm` are (3,) or (frames, 3).
    """
    elevation = np.clip((wrist_position[:, 1:2] - 1.35) * 0.5, -0.05, 0.3)
    collar_rotation = from_rotation_vectors(
        elevation * Z - np.clip(wrist_position[:, 2:] * 0.3, -0.1, 0.2) * Y
    )
    offset = (
        wrist_position
        - CANONICAL_SKELETON.rest[Joint.LEFT_COLLAR]
        - rotate_vectors(collar_rotation, _COLLAR_OFFSET)
    )
    direction = normalize_vectors(offset)
    arm_length = _UPPER_ARM_LENGTH + _FOREARM_LENGTH
    target_position = direction * np.clip(compute_norm(offset), 0.12, 0.99 * arm_length)[:, None]
    hinge_axis = normalize_vectors(np.cross(direction, elbow_direction))
    upper_arm_vector, forearm_vector = _UPPER_ARM_LENGTH * direction, _FOREARM_LENGTH * direction
    upper_rotation, lower_rotation = solve_two_bone_ik(
        np.zeros_like(direction),
        upper_arm_vector,
        upper_arm_vector + forearm_vector,
        target_position,
        -hinge_axis,
    )
    upper_arm_vector, forearm_vector = (
        rotate_vectors(upper_rotation, upper_arm_vector),
        rotate_vectors(lower_rotation, forearm_vector),
    )
    forearm_rotation = build_orthonormal_basis(forearm_vector, hinge_axis)
    # The palm faces -Y in the T-pose. The forearm twists first; the wrist supplies the remainder.
    hand_up_axis = rotate_vectors(invert_rotations(forearm_rotation), -normalize_vectors(palm))
    twist_angle = np.clip(np.arctan2(hand_up_axis[:, 2], hand_up_axis[:, 1] + 0.05), -2.2, 1.4)
    twist_angle = np.where(
        (hand_up_axis[:, 1] < 0) & (twist_angle > 0) & (hand_up_axis[:, 2] < 0.6), -2.2, twist_angle
    )
    twist_angle = smooth_signal(twist_angle, 3)[:, None] * X
    hand_rotation = forearm_rotation @ from_rotation_vectors(twist_angle)
    hand_rotation = (
        compute_swing_rotation(
            hand_rotation[..., 1], hand_rotation[..., 1] - 0.9 * normalize_vectors(palm)
        )
        @ hand_rotation
    )
    return np.stack(
        [
            collar_rotation,
            build_orthonormal_basis(upper_arm_vector, hinge_axis),
            forearm_rotation @ from_rotation_vectors(twist_angle / 2),
            hand_rotation,
        ],
        axis=1,
    )


def blend_arm_rotations(arm_features: Array, rotations: Array, blend_weight: Array) -> Array:
    """Blend (frames, 24) features towards (frames, 4, 3, 3) `rotations` by (frames,)
    `blend_weight`.

    Local rotations are interpolated, so that the hand moves on an arc.
    """
    start_quaternions, end_quaternions = (
        unwrap_quaternions(_convert_to_local_quaternions(chain_rotations))
        for chain_rotations in (from_6d(arm_features.reshape(-1, 4, 6)), rotations)
    )
    end_quaternions *= np.where(
        compute_dot_product(start_quaternions, end_quaternions).mean(axis=0) < 0, -1, 1
    )[:, None]
    return to_6d(
        _convert_from_local_quaternions(
            start_quaternions + (end_quaternions - start_quaternions) * blend_weight[:, None, None]
        )
    ).reshape(-1, 24)


def _convert_to_local_quaternions(chain_rotations: Array) -> Array:
    """Convert (frames, 4, 3, 3) chest-space rotations to parent-space quaternions."""
    return to_quaternions(
        np.concatenate(
            [
                chain_rotations[:, :1],
                invert_rotations(chain_rotations[:, :-1]) @ chain_rotations[:, 1:],
            ],
            1,
        )
    )


def _convert_from_local_quaternions(quaternions: Array) -> Array:
    chain_rotations = from_quaternions(quaternions)
    for bone_index in range(1, 4):
        chain_rotations[:, bone_index] = (
            chain_rotations[:, bone_index - 1] @ chain_rotations[:, bone_index]
        )
    return chain_rotations
