"""Height fields along +Z, and measurements of feet on them."""

import numpy as np

from motiondoor.arrays import GROUND_AXES, Y, compute_norm
from motiondoor.ground.height_field import HeightField
from motiondoor.ground.soles import compute_motion_soles

CELL = 0.02
TREAD_DEPTH = 0.3


def build_ground(compute_heights):
    heights = compute_heights(np.arange(-1, 10, CELL))
    return HeightField((0.0, -1.0), CELL, np.repeat(heights[:, None], 2, axis=1))


def build_stairs(riser_height, start=0.8, riser_count=6):
    return build_ground(
        lambda z: riser_height * np.ceil((z - start) / TREAD_DEPTH).clip(0, riser_count)
    )


def build_slope(degrees):
    return build_ground(lambda z: np.tan(np.radians(degrees)) * (z - 0.8).clip(0, 3))


def to_request_field(ground):
    return {"origin": ground.origin, "cell": ground.cell, "heights": ground.heights.tolist()}


def compute_rig_soles(poses):
    """Return (frames, 2 feet, heel and ball, 3) positions. A foot without toes gets a ball."""
    feet = []
    for leg in poses.humanoid.bones.legs:
        heel, toes = poses.rest[leg.end], poses.humanoid.get_toe_joints(leg)
        ball = poses.rest[toes[0]] if toes else heel + np.array([0, -0.06, 0.13])
        feet.append(
            [poses.transform_point(leg.end, point) - point[1] * Y for point in (heel, ball)]
        )
    return np.transpose(feet, (2, 0, 1, 3))


def measure_penetration(motion, ground):
    return ground.compute_depths(compute_motion_soles(motion)).max()


def measure_slide(soles, ground, fps):
    """Return the mean speed of planted feet, from (frames, 2 feet, heel and ball, 3) positions."""
    velocities = np.diff(soles, axis=0) * fps
    is_planted = (ground.compute_depths(soles[:-1]) > -0.02) & (compute_norm(velocities) < 0.3)
    assert is_planted.any(axis=(1, 2)).mean() > 0.7
    speeds = np.where(is_planted, compute_norm(velocities[..., GROUND_AXES]), np.inf).min(axis=2)
    return speeds[is_planted.any(axis=2)].mean()


GROUNDS = {
    **{f"stairs{height:+}": build_stairs(height) for height in (0.12, 0.2, -0.12, -0.2)},
    **{f"slope{degrees:+}": build_slope(degrees) for degrees in (20, -20)},
    "curb": build_stairs(0.15, riser_count=1),
}
