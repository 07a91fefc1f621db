"""Sample points on the soles of the canonical skeleton."""

from dataclasses import replace

import numpy as np

from motiondoor.arrays import Array, X, Y, Z, normalize_vectors
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON, LEGS, Joint
from motiondoor.motion.contacts import SOLE_HEIGHTS
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import compute_swing_rotation, invert_rotations, rotate_vectors

HIPS, KNEES, ANKLES, BALLS = (list(pair) for pair in zip(*LEGS, strict=True))
_ANKLE_HEIGHT, _BALL_HEIGHT = SOLE_HEIGHTS[:2]
_BALL_OFFSET = CANONICAL_SKELETON.offsets[Joint.LEFT_FOOT]
_TOE_LENGTH = CANONICAL_SKELETON.tips[Joint.LEFT_FOOT][2]
_FOOT_POINTS = np.array([(x, -_ANKLE_HEIGHT, z) for z in (-0.04, 0.05) for x in (-0.025, 0.025)])
_TOE_POINTS = np.array([(x, -_BALL_HEIGHT, z) for z in (0, _TOE_LENGTH) for x in (-0.025, 0.025)])


def compute_sole_points(ankles: Array, foot_rotations: Array, toe_rotations: Array) -> Array:
    """Return (..., 10, 3) world points on a sole. The first two are under the ankle and the ball.

    `ankles` is (..., 3) world positions in meters, with (..., 3, 3) world rotations.
    """
    balls = ankles + rotate_vectors(foot_rotations, _BALL_OFFSET)
    return np.concatenate(
        [
            np.stack([ankles - _ANKLE_HEIGHT * Y, balls - _BALL_HEIGHT * Y], axis=-2),
            ankles[..., None, :] + _FOOT_POINTS @ invert_rotations(foot_rotations),
            balls[..., None, :] + _TOE_POINTS @ invert_rotations(toe_rotations),
        ],
        axis=-2,
    )


def compute_motion_soles(motion: Motion) -> Array:
    """Return the (frames, 2 feet, 10, 3) world sole points of `motion`, in meters."""
    rotations = motion.world_rotations
    return compute_sole_points(
        motion.positions[:, ANKLES], rotations[:, ANKLES], rotations[:, BALLS]
    )


def lift_toes(motion: Motion) -> Motion:
    """Return `motion` with the toe joints bent so that their tips stay above the flat floor."""
    rotations = motion.world_rotations.copy()
    directions = rotations[:, BALLS] @ Z
    min_sines = ((_BALL_HEIGHT - motion.positions[:, BALLS, 1]) / _TOE_LENGTH).clip(-1, 0)
    sines = np.maximum(directions[..., 1], min_sines)[..., None]
    # Toes that point straight down have no heading, but their lateral axis has.
    headings = normalize_vectors(directions * (X + Z) + 0.5 * np.cross(rotations[:, BALLS] @ X, Y))
    targets = sines * Y + np.sqrt((1 - sines**2).clip(0)) * headings
    targets = np.where(sines > directions[..., 1:2], targets, directions)
    rotations[:, BALLS] = compute_swing_rotation(directions, targets) @ rotations[:, BALLS]
    return replace(
        motion, rotations=Motion.from_world(rotations, motion.pelvis, motion.fps).rotations
    )
