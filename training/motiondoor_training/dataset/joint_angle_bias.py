"""Detection and removal of a constant flexion bias in knees and elbows.

Motion retargeted to a skeleton with flexed rest limbs has that flexion added to every frame. It is
measurable over a directory, where every limb is straight in some frame, and for the knees also in
one take of standing or walking.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from motiondoor.arrays import (
    GROUND_AXES,
    Array,
    compute_derivative,
    compute_dot_product,
    compute_norm,
    normalize_vectors,
)
from motiondoor.errors import MotionDoorError
from motiondoor.formats import read_motions
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, LEGS
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import from_rotation_vectors

MIN_FILE_COUNT, SAMPLED_FILE_COUNT = 100, 120
STRAIGHT_ANGLE = np.radians(5)
MAX_CORRECTION = np.radians(22)
# The lower quartile of the straighter knee's flexion in degrees, and the bias that it implies.
# Above 30 degrees the knees are bent on purpose.
_STANCE_FLEXION_DEGREES, _KNEE_BIAS_DEGREES = (10, 24, 30, 36), (0, 14, 14, 0)
_MAX_WALK_SPEED, _MIN_STANDING_HEIGHT = 2.0, 0.85  # m/s and metres, of the pelvis
_LIMB_JOINTS = np.array([*(leg[:3] for leg in LEGS), *(arm[1:] for arm in ARM_JOINTS)])


def measure_flexion_bias(
    paths: Sequence[Path], bone_map: dict[str, str] | None = None
) -> tuple[float, float]:
    """Return the (knee, elbow) bias in radians of `paths`, or zeros below MIN_FILE_COUNT."""
    flexions = []
    for path in (
        paths[:: max(1, len(paths) // SAMPLED_FILE_COUNT)] if len(paths) >= MIN_FILE_COUNT else ()
    ):
        with suppress(MotionDoorError):  # the build itself reports a broken file
            flexions += [
                _compute_flexion(motion[::4])[0] for motion in read_motions(path, bone_map).values()
            ]
    if not flexions:
        return 0.0, 0.0
    min_flexions = np.quantile(np.concatenate(flexions), 0.01, axis=0).reshape(2, 2).mean(axis=1)
    knee_bias, elbow_bias = np.clip(min_flexions - STRAIGHT_ANGLE, 0, MAX_CORRECTION)
    return float(knee_bias), float(elbow_bias)


def measure_knee_bias(motion: Motion) -> float:
    """Return the knee bias in radians, from the frames in which `motion` stands or walks."""
    speed = compute_norm(compute_derivative(motion.pelvis, motion.fps)[:, GROUND_AXES])
    is_standing = (speed < _MAX_WALK_SPEED) & (motion.pelvis[:, 1] > _MIN_STANDING_HEIGHT)
    if is_standing.sum() < motion.fps:
        return 0.0
    flexion = np.degrees(
        np.quantile(_compute_flexion(motion)[0][is_standing, :2].min(axis=1), 0.25)
    )
    return float(np.radians(np.interp(flexion, _STANCE_FLEXION_DEGREES, _KNEE_BIAS_DEGREES)))


def remove_flexion_bias(motion: Motion, flexion_bias: tuple[float, float]) -> Motion:
    """Extend the limbs by the (knee, elbow) `flexion_bias` in radians.

    The knee's correction is split between thigh and shin, so that the foot stays under the hip.
    """
    flexions, axes = _compute_flexion(motion)
    # A fully folded limb is at its limit whatever the skeleton, so the correction tapers.
    corrections = np.minimum(
        np.repeat(flexion_bias, 2) * (1 - flexions / (1.5 * np.pi)), 0.7 * flexions
    )
    world_rotations = motion.world_rotations.copy()
    for limb_index, (upper_joint, lower_joint, end_joint) in enumerate(_LIMB_JOINTS):
        rotation_vectors = axes[:, limb_index] * corrections[:, limb_index, None]
        if limb_index < len(LEGS):
            world_rotations[:, upper_joint] = (
                from_rotation_vectors(rotation_vectors / 2) @ world_rotations[:, upper_joint]
            )
            world_rotations[:, lower_joint] = (
                from_rotation_vectors(-rotation_vectors / 2) @ world_rotations[:, lower_joint]
            )
        else:
            world_rotations[:, [lower_joint, end_joint]] = (
                from_rotation_vectors(-rotation_vectors)[:, None]
                @ world_rotations[:, [lower_joint, end_joint]]
            )
    corrected_motion = Motion.from_world(world_rotations, motion.pelvis, motion.fps)
    ankle_offsets = (motion.positions - corrected_motion.positions)[:, _LIMB_JOINTS[: len(LEGS), 2]]
    return corrected_motion.translate_root(ankle_offsets.mean(axis=1) * (0, 1, 0))


def _compute_flexion(motion: Motion) -> tuple[Array, Array]:
    """Return the limbs' (frames, 4) flexion in radians and (frames, 4, 3) world-space axes."""
    upper_positions, middle_positions, end_positions = (
        motion.positions[:, joints] for joints in _LIMB_JOINTS.T
    )
    normal = np.cross(middle_positions - upper_positions, end_positions - middle_positions)
    return np.arctan2(
        compute_norm(normal),
        compute_dot_product(middle_positions - upper_positions, end_positions - middle_positions),
    ), normalize_vectors(normal)
