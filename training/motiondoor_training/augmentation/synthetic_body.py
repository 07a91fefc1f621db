"""Synthetic leg and trunk motion, for postures that are rare in mocap.

Key poses are interpolated. The arms and the head come from a window of real idle motion.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from motiondoor.arrays import Array, X, Y, Z, compute_norm, normalize_vectors, smoothstep
from motiondoor.motion import features as layout
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    CANONICAL_SKELETON,
    FLOOR_CLEARANCES,
    LEG_LENGTH,
    LEGS,
    REFLECTION_SIGNS,
    TRUNK_JOINTS,
    Joint,
)
from motiondoor.motion.ik import solve_two_bone_ik
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    from_6d,
    from_rotation_vectors,
    invert_rotations,
    rotate_vectors,
    slerp,
    to_6d,
    to_rotation_vectors,
)
from motiondoor_training.augmentation import key_poses as poses
from motiondoor_training.augmentation.interpolation import (
    Keyframe,
    interpolate_keyframes,
    sample_smooth_noise,
)
from motiondoor_training.augmentation.key_poses import STAND_POSTURE, LegPose, Posture
from motiondoor_training.augmentation.synthetic_arms import blend_arm_rotations, solve_arm_rotations

Rng = np.random.Generator
Step = tuple[Posture, float, float]  # with its transition and hold seconds
_HIP_COLUMNS, _TILT_COLUMNS, _FLEXION_COLUMNS, _ELBOW_COLUMNS, _HAND_SUPPORT_COLUMN = (
    slice(0, 3),
    slice(3, 6),
    slice(6, 9),
    slice(9, 12),
    12,
)
_LEGS = (slice(13, 18), slice(18, 23))
_WRISTS = (slice(23, 26), slice(26, 29))
_STEP_HEIGHT = 0.09
_MAX_DELAY_SECONDS = 2.5


def synthesize_body_motion(idle_features: Array, rng: Rng) -> Array:
    """Return (frames, 140) features of a random routine, as long as `idle_features`."""
    sample_routine: Callable[[Rng], list[Step]] = rng.choice(np.array(_ROUTINES))
    steps = sample_routine(rng)
    while (
        sum(transition_seconds + hold_seconds for _, transition_seconds, hold_seconds in steps)
        < len(idle_features) / layout.FPS + 4.5
    ):
        steps += sample_routine(rng)[1:] if steps[0][0] is STAND_POSTURE else steps[1:]
    pose_vectors = {posture: _flatten_posture(posture, rng) for posture, _, _ in steps}
    keyframes = [
        Keyframe(pose_vectors[posture], transition_seconds, hold_seconds)
        for posture, transition_seconds, hold_seconds in steps
    ]
    # Some windows have a start offset, so that short ones also cover holds and returns.
    start_seconds = rng.uniform(0, steps[0][2] + 0.6 + _MAX_DELAY_SECONDS * (rng.random() < 0.3))
    times = np.arange(len(idle_features)) / layout.FPS + start_seconds
    curves = interpolate_keyframes(keyframes, times)
    # The chest lags the pelvis.
    curves[:, _FLEXION_COLUMNS] = interpolate_keyframes(keyframes, times - 0.08)[
        :, _FLEXION_COLUMNS
    ]
    features = smooth_signal(_compute_features(curves, idle_features, rng), 0.8)
    return layout.mirror_features(features) if rng.random() < 0.5 else features


def _choose_posture(postures: Sequence[Posture], rng: Rng) -> Posture:
    return postures[int(rng.integers(len(postures)))]


def _build_round_trip(
    start_pose: Posture, target_pose: Posture, rng: Rng, base_seconds: float
) -> list[Step]:
    """Return steps to `target_pose` and back: one hold, or evenly timed repetitions."""
    transition_seconds, initial_hold_seconds = (
        base_seconds * rng.uniform(0.7, 1.4),
        rng.uniform(0.4, 1.5),
    )
    if rng.random() < 0.6:
        return [
            (start_pose, transition_seconds, initial_hold_seconds),
            (target_pose, transition_seconds, rng.uniform(0.5, 4)),
            (start_pose, transition_seconds, 0.3),
        ]
    hold_seconds = rng.uniform(0, 0.25)
    return [
        (start_pose, transition_seconds, initial_hold_seconds),
        *[
            (target_pose, 0.8 * transition_seconds, hold_seconds),
            (start_pose, 0.8 * transition_seconds, hold_seconds),
        ]
        * 4,
    ]


def _sample_one_leg_routine(rng: Rng) -> list[Step]:
    return _build_round_trip(
        STAND_POSTURE, _choose_posture(poses.SINGLE_LEG_POSTURES, rng), rng, 0.8
    )


def _sample_stance_routine(rng: Rng) -> list[Step]:
    return _build_round_trip(STAND_POSTURE, _choose_posture(poses.STANCE_POSTURES, rng), rng, 0.9)


def _sample_kick_routine(rng: Rng) -> list[Step]:
    wind_up_pose, impact_pose = poses.KICK_POSTURE_PAIRS[
        rng.integers(len(poses.KICK_POSTURE_PAIRS))
    ]
    time_scale = rng.uniform(0.85, 1.2)
    kick_steps = [
        (wind_up_pose, 0.42 * time_scale, -0.16),
        (impact_pose, 0.28 * time_scale, 0.04),
        (poses.CHAMBER_POSTURE, 0.34, -0.16),
    ]
    return [
        (STAND_POSTURE, 0.4, rng.uniform(0.4, 1.5)),
        *kick_steps,
        (STAND_POSTURE, 0.45, rng.uniform(0, 0.5)),
    ]


def _sample_footwork_routine(rng: Rng) -> list[Step]:
    """Sample stamping, tapping, marching, leg swings, bounces or hip circles."""
    half_cycle_seconds, left_raised_pose = (
        rng.uniform(0.28, 0.5),
        _choose_posture(
            [poses.CHAMBER_POSTURE, poses.FOOT_RAISED_POSTURE, poses.HEEL_RAISED_POSTURE], rng
        ),
    )
    right_raised_pose = replace(
        left_raised_pose,
        hips=(0.05, 0.95, 0),
        left=left_raised_pose.right,
        right=left_raised_pose.left,
    )
    dorsiflexed_pose = replace(STAND_POSTURE, left=LegPose(STAND_POSTURE.left.ankle, -28))
    left_shift_pose, _, right_shift_pose, _ = hip_circle_poses = [
        replace(
            STAND_POSTURE,
            hips=(x, 0.93, z),
            tilt=(-110 * z, 0, 120 * x),
            flexion=(90 * z, 0, -90 * x),
        )
        for x, z in [(0.1, 0), (0, 0.1), (-0.1, 0), (0, -0.1)]
    ]
    cycles: list[list[Step]] = [
        [(left_raised_pose, 0.4, 0.03), (STAND_POSTURE, 0.17, half_cycle_seconds)],
        [
            (left_raised_pose, 0.36, 0),
            (STAND_POSTURE, 0.17, 0.05),
            (right_raised_pose, 0.36, 0),
            (STAND_POSTURE, 0.17, 0.05),
        ],
        [(dorsiflexed_pose, 0.25, 0), (STAND_POSTURE, 0.2, 0.03)],
        *[
            [
                (left_raised_pose, half_cycle_seconds, 0),
                (STAND_POSTURE, half_cycle_seconds, -0.08),
                (right_raised_pose, half_cycle_seconds, 0),
                (STAND_POSTURE, half_cycle_seconds, -0.08),
            ]
        ]
        * 2,
        [
            (poses.LEG_FORWARD_POSTURE, half_cycle_seconds + 0.4, 0),
            (poses.LEG_BACKWARD_POSTURE, half_cycle_seconds + 0.4, 0),
        ],
        [
            (poses.SIDE_POSTURE, half_cycle_seconds + 0.2, 0),
            (poses.FOOT_RAISED_POSTURE, half_cycle_seconds + 0.2, 0),
        ],
        [(poses.HALF_SQUAT_POSTURE, half_cycle_seconds, 0), (STAND_POSTURE, half_cycle_seconds, 0)],
        [
            (left_shift_pose, half_cycle_seconds + 0.2, 0),
            (right_shift_pose, half_cycle_seconds + 0.2, 0),
        ],
        [(posture, 2 * half_cycle_seconds, -half_cycle_seconds) for posture in hip_circle_poses],
    ]
    return [(STAND_POSTURE, 0.4, rng.uniform(0.3, 1.2)), *cycles[rng.integers(len(cycles))] * 5]


def _sample_floor_routine(rng: Rng) -> list[Step]:
    transitions = poses.SUPINE_TRANSITIONS if rng.random() < 0.5 else poses.PRONE_TRANSITIONS
    start_pose = _choose_posture(list(transitions), rng)
    target_pose = _choose_posture(transitions[start_pose], rng)
    return _build_round_trip(
        *((start_pose, target_pose) if rng.random() < 0.7 else (target_pose, start_pose)), rng, 1.15
    )


def _sample_chair_routine(rng: Rng) -> list[Step]:
    return _build_round_trip(
        poses.SEATED_POSTURE, _choose_posture(poses.CHAIR_POSTURES, rng), rng, 0.9
    )


def _sample_descent_routine(rng: Rng) -> list[Step]:
    """Sample steps from standing, through a crouch or a kneel, to a floor pose and back."""
    posture_sequences = [
        (poses.CROUCH_POSTURE, poses.PLANK_POSTURE),
        (poses.CROUCH_POSTURE, poses.QUADRUPED_POSTURE),
        (poses.HALF_KNEELING_POSTURE, poses.KNEEL_POSTURE),
        (poses.HALF_KNEELING_POSTURE, poses.KNEEL_POSTURE, poses.ON_HEELS_POSTURE),
        (poses.HALF_KNEELING_POSTURE, poses.SPLITS_POSTURE),
    ]
    posture_sequence = posture_sequences[rng.integers(len(posture_sequences))]
    final_pose = _choose_posture(
        poses.PRONE_TRANSITIONS.get(posture_sequence[-1], [posture_sequence[-1]]), rng
    )
    descent_steps: list[Step] = [
        (posture, rng.uniform(0.7, 1.1), -0.1) for posture in posture_sequence
    ]
    hold_step = (final_pose, 1.0, rng.uniform(1.5, 4))
    return [
        (STAND_POSTURE, 1, rng.uniform(0.2, 0.8)),
        *descent_steps,
        hold_step,
        *descent_steps[::-1],
        (STAND_POSTURE, 1, 0.5),
    ]


def _sample_kneel_routine(rng: Rng) -> list[Step]:
    descent_steps: list[Step] = [
        (poses.HALF_KNEELING_POSTURE, rng.uniform(1.1, 1.6), rng.uniform(0, 2))
    ]
    if rng.random() < 0.6:
        descent_steps = [
            (poses.HALF_KNEELING_POSTURE, 1.2, -0.1),
            (poses.KNEEL_POSTURE, 0.8, rng.uniform(1, 3)),
        ]
        descent_steps.append((poses.HALF_KNEELING_POSTURE, 0.8, 0))
    return [(STAND_POSTURE, 1, rng.uniform(0.4, 1.2)), *descent_steps, (STAND_POSTURE, 1.2, 0.5)]


_COMMON_ROUTINES = [
    _sample_one_leg_routine,
    _sample_stance_routine,
    _sample_footwork_routine,
    _sample_floor_routine,
]
# Sampling is uniform, so repetition sets a routine's weight.
_ROUTINES = [
    *_COMMON_ROUTINES * 4,
    *[_sample_floor_routine] * 3,
    _sample_stance_routine,
    *[_sample_kick_routine] * 2,
    _sample_kneel_routine,
    *[_sample_chair_routine] * 2,
    *[_sample_descent_routine] * 2,
]


def _flatten_posture(posture: Posture, rng: Rng) -> Array:
    leg_parameters = [(*leg.ankle, leg.pitch, leg.turnout) for leg in (posture.left, posture.right)]
    left_wrist_position = np.array(posture.hands or (0.2, 0.3, 0.45))
    wrist_positions = (
        left_wrist_position,
        posture.right_hand or left_wrist_position * REFLECTION_SIGNS,
    )
    trunk_parameters = (posture.hips, posture.tilt, posture.flexion)
    values = np.concatenate(
        [
            *trunk_parameters,
            posture.elbows,
            [posture.hands is not None],
            *leg_parameters,
            *wrist_positions,
        ]
    )
    values[_FLEXION_COLUMNS] += rng.normal(0, 3.5, 3)
    for leg in _LEGS:
        values[leg][:3] += rng.normal(0, 0.04, 3) * (values[leg][1] > 0.2)
    return values


def _build_rotation(degrees: Array) -> Array:
    pitch, yaw, roll = (np.radians(degrees[:, [axis]]) for axis in range(3))
    return (
        from_rotation_vectors(pitch * X)
        @ from_rotation_vectors(yaw * Y)
        @ from_rotation_vectors(roll * Z)
    )


def _compute_features(curves: Array, idle_features: Array, rng: Rng) -> Array:
    frame_count = len(curves)
    world_rotations = np.empty((frame_count, len(Joint), 3, 3))
    pelvis_rotation = world_rotations[:, Joint.PELVIS] = _build_rotation(
        curves[:, _TILT_COLUMNS] + 0.8 * sample_smooth_noise(rng, frame_count)
    )
    flexion = curves[:, _FLEXION_COLUMNS] + 0.8 * sample_smooth_noise(rng, frame_count)
    for joint, fraction in zip(TRUNK_JOINTS[1:], (0.35, 0.7, 1, 1, 1), strict=True):
        world_rotations[:, joint] = pelvis_rotation @ _build_rotation(fraction * flexion)
    world_rotations[:, [*ARM_JOINTS[0], *ARM_JOINTS[1]]] = world_rotations[:, [Joint.SPINE3]]
    pelvis_position = curves[:, _HIP_COLUMNS] + 0.004 * sample_smooth_noise(rng, frame_count)
    ankle_positions = [
        _compute_ankle_path(curves[:, leg], signs)
        for leg, signs in zip(_LEGS, (np.ones(3), REFLECTION_SIGNS), strict=True)
    ]
    hip_offsets = [
        rotate_vectors(pelvis_rotation, CANONICAL_SKELETON.offsets[leg[0]]) for leg in LEGS
    ]
    for ankle_position, hip_offset in zip(ankle_positions, hip_offsets, strict=True):
        offset = pelvis_position + hip_offset - ankle_position
        height = np.sqrt(
            np.maximum((0.995 * LEG_LENGTH) ** 2 - compute_norm(offset * (X + Z)) ** 2, 0)
        )
        pelvis_position[:, 1] -= (
            np.maximum(offset[:, 1] - height, 0)
            * (ankle_position[:, 1] < 0.2)
            * (offset[:, 1] > 0.5)
        )
    for side, leg in enumerate(LEGS):
        offset = ankle_positions[side] - pelvis_position - hip_offsets[side]
        world_rotations[:, leg] = _solve_leg_rotations(
            pelvis_rotation,
            offset,
            ankle_positions[side][:, 1],
            curves[:, _LEGS[side]],
            1 - 2 * side,
        )
    motion = Motion.from_world(world_rotations, pelvis_position, layout.FPS)
    penetration = (FLOOR_CLEARANCES - motion.positions[..., 1])[
        :, [*TRUNK_JOINTS, *LEGS[0][:2], *LEGS[1][:2]]
    ]
    motion = motion.translate_root(smooth_signal(penetration.max(axis=1).clip(0), 1)[:, None] * Y)
    features = layout.compute_motion_features(motion)
    chest_rotation, chest_position = (
        world_rotations[:, Joint.SPINE3],
        motion.positions[:, Joint.SPINE3],
    )
    head_pitch = from_rotation_vectors(
        chest_rotation[:, 1, 2, None, None].clip(max=0) * np.outer([0.3, 0.5], X)
    )
    head_rotations = head_pitch @ from_6d(idle_features[:, layout.HEAD_COLUMNS].reshape(-1, 2, 6))
    features[:, layout.HEAD_COLUMNS] = to_6d(head_rotations).reshape(-1, 12)
    for arm, signs, columns in zip(
        (layout.LEFT_ARM, layout.RIGHT_ARM), (np.ones(3), REFLECTION_SIGNS), _WRISTS, strict=True
    ):
        features[:, arm] = _apply_arm_gravity(
            idle_features[:, arm], chest_rotation[:, 1] * signs, motion.pelvis[:, 1]
        )
        if curves[:, _HAND_SUPPORT_COLUMN].any():
            wrist_position = (
                rotate_vectors(
                    invert_rotations(chest_rotation), curves[:, columns] - chest_position
                )
                * signs
            )
            palm_normal = rotate_vectors(invert_rotations(chest_rotation), -Y) * signs
            arm_rotations = solve_arm_rotations(
                wrist_position + CANONICAL_SKELETON.rest[Joint.SPINE3],
                curves[:, _ELBOW_COLUMNS],
                palm_normal,
            )
            features[:, arm] = blend_arm_rotations(
                features[:, arm], arm_rotations, curves[:, _HAND_SUPPORT_COLUMN].clip(0, 1)
            )
    return features


def _apply_arm_gravity(arm_features: Array, up: Array, pelvis_height: Array) -> Array:
    """Let an arm's (frames, 24) features hang under gravity, unless the body is on the floor.

    `up` is the (frames, 3) world vertical in chest space, mirrored for the right arm.
    """
    gravity_direction = -up
    gravity_direction[:, 0] = gravity_direction[:, 0].clip(
        min=0
    )  # the torso blocks an inward swing
    weight = 0.85 * smoothstep(pelvis_height, 0.3, 0.5) * smoothstep(up[:, 1], -0.7, -0.3)
    rotations = from_6d(arm_features.reshape(-1, 4, 6))
    correction = from_rotation_vectors(
        to_rotation_vectors(compute_swing_rotation(-Y, gravity_direction)) * weight[:, None]
    )
    rotations[:, 1:] = correction[:, None] @ rotations[:, 1:]
    return to_6d(rotations).reshape(-1, 24)


def _compute_ankle_path(leg_curves: Array, signs: Array | int) -> Array:
    """Return (frames, 3) ankle positions, lifted while the foot moves horizontally."""
    ankle_position = leg_curves[:, :3] * signs
    speed = compute_norm(np.gradient(ankle_position * (X + Z), axis=0)) * layout.FPS
    ankle_position[:, 1] += (
        _STEP_HEIGHT * np.tanh(1.5 * speed) * np.clip((0.3 - ankle_position[:, 1]) / 0.2, 0, 1)
    )
    return ankle_position


def _solve_leg_rotations(
    pelvis: Array, offset: Array, height: Array, leg_curves: Array, sign: int
) -> Array:
    """Return (frames, 4, 3, 3) world rotations of the thigh, shin, foot and toes."""
    pitch, turnout = np.radians(leg_curves[:, 3:4]), np.radians(leg_curves[:, 4:5]) * sign
    leg_rotation = (
        pelvis
        @ compute_swing_rotation(
            -Y, rotate_vectors(invert_rotations(pelvis), normalize_vectors(offset))
        )
        @ from_rotation_vectors(turnout * Y)
    )
    direction, hinge_axis = -leg_rotation[..., 1], leg_rotation[..., 0]
    distance = np.clip(compute_norm(offset), 0.15 * LEG_LENGTH, 0.998 * LEG_LENGTH)[:, None]
    knee_offset = LEG_LENGTH / 2 * direction  # of the straight leg
    thigh_rotation, shin_rotation = (
        rotation @ leg_rotation
        for rotation in solve_two_bone_ik(
            np.zeros_like(knee_offset),
            knee_offset,
            2 * knee_offset,
            distance * direction,
            hinge_axis,
        )
    )
    grounded_foot_rotation = from_rotation_vectors(turnout * Y) @ from_rotation_vectors(pitch * X)
    # On its side, the body stands on the edge of the foot.
    airborne_weight = np.clip(
        np.maximum((height - 0.17) / 0.12, 2.5 * np.abs(pelvis[:, 1, 0]) - 1), 0, 1
    )
    foot_rotation = slerp(
        grounded_foot_rotation,
        shin_rotation @ from_rotation_vectors(pitch.clip(-0.3, 0.8) * X),
        airborne_weight,
    )
    toe_angle = (1 - airborne_weight[:, None]) * np.interp(pitch, (0, 1.1, 1.9), (0, 1.1, 0))
    return np.stack(
        [
            thigh_rotation,
            shin_rotation,
            foot_rotation,
            foot_rotation @ from_rotation_vectors(-toe_angle * X),
        ],
        axis=1,
    )
