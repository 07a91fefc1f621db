"""Two-bone inverse kinematics."""

import numpy as np

from motiondoor.arrays import Array, compute_dot_product, compute_norm, normalize_vectors
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    from_rotation_vectors,
    rotate_vectors,
)


def solve_two_bone_ik(
    root_position: Array, middle_position: Array, end: Array, target: Array, hinge_axis: Array
) -> tuple[Array, Array]:
    """Return the two bones' (..., 3, 3) world-space corrections that move `end` to `target`.

    `root_position`, `middle_position`, `end` and `target` are (..., 3) world positions. The limb
    keeps its plane; the (..., 3) flexion axis `hinge_axis` defines that plane when the limb is
    straight. A target that is out of range extends the limb toward it.
    """
    upper_bone, lower_bone = middle_position - root_position, end - middle_position
    upper_length, lower_length = compute_norm(upper_bone), compute_norm(lower_bone)
    normal = np.cross(upper_bone, lower_bone) / (upper_length * lower_length)[..., None]
    axis = normalize_vectors(
        normal * np.sign(compute_dot_product(normal, hinge_axis))[..., None] + 0.05 * hinge_axis
    )
    flexion = np.arctan2(
        compute_norm(normal) * np.sign(compute_dot_product(normal, axis)),
        compute_dot_product(upper_bone, lower_bone) / (upper_length * lower_length),
    )
    target_flexion = np.arccos(
        np.clip(
            (compute_norm(target - root_position) ** 2 - upper_length**2 - lower_length**2)
            / (2 * upper_length * lower_length),
            -1,
            1,
        )
    )
    flexion_rotation = from_rotation_vectors(axis * (target_flexion - flexion)[..., None])
    swing_rotation = compute_swing_rotation(
        upper_bone + rotate_vectors(flexion_rotation, lower_bone), target - root_position
    )
    return swing_rotation, swing_rotation @ flexion_rotation
