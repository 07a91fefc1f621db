"""HumanML3D's .npy files: `new_joint_vecs` (frames, 263), or `new_joints` (frames, 22, 3)."""

from pathlib import Path

import numpy as np

from motiondoor.arrays import Array, X, Y, compute_norm, normalize_vectors
from motiondoor.errors import FormatError
from motiondoor.formats.limits import check_size
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    CANONICAL_SKELETON,
    LEG_LENGTH,
    LEGS,
    Joint,
)
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import (
    build_orthonormal_basis,
    build_yaw_rotation,
    compute_swing_rotation,
    invert_rotations,
    rotate_vectors,
    slerp,
)

FPS = 20.0
VECTOR_WIDTH = 263
_HEAD_FORWARD_OFFSET = np.array([0, 0.87, 0.5])  # the rest direction from neck to head


def read_humanml3d(path: Path) -> Motion:
    """Read either array layout as a motion at 20 fps, scaled to the canonical leg length."""
    values = np.lib.format.open_memmap(path, "r")
    if values.shape[1:] not in ((VECTOR_WIDTH,), (22, 3)) or values.dtype.kind != "f":
        raise FormatError(
            f"a HumanML3D array must be (frames, {VECTOR_WIDTH}) or (frames, 22, 3) floats, "
            f"got {values.dtype} {values.shape}"
        )
    check_size(len(values), 22, FPS)
    positions = (
        np.array(values, float) if values.ndim == 3 else decode_positions(np.array(values, float))
    )
    return convert_joint_positions(positions)


def convert_joint_positions(positions: Array) -> Motion:
    """Return the 20 fps motion of (frames, 22, 3) Y-up world positions, in any unit of length."""
    if not (
        np.isfinite(positions).all() and compute_norm(positions[:, 4] - positions[:, 1]).min() > 0
    ):
        raise FormatError("a position is not finite, or the left thigh has no length")
    return _build_motion_from_positions(positions)


def decode_positions(vectors: Array) -> Array:
    """Return (frames, 22, 3) world positions in meters from (frames, 263) feature vectors."""
    # The stored yaw rate is a half angle, and each displacement is in the next frame's heading.
    heading_rotations = build_yaw_rotation(-2 * (np.cumsum(vectors[:, 0]) - vectors[:, 0]))
    displacements = np.insert(np.pad(vectors[:-1, 1:3], ((1, 0), (0, 0))), 1, 0, axis=1)
    root_positions = np.cumsum(rotate_vectors(heading_rotations, displacements), axis=0)
    joint_offsets = rotate_vectors(heading_rotations[:, None], vectors[:, 4:67].reshape(-1, 21, 3))
    return root_positions[:, None] + np.concatenate(
        [vectors[:, 3, None, None] * Y, joint_offsets], axis=1
    )


def _build_motion_from_positions(positions: Array) -> Motion:
    """Estimate rotations from (frames, 22, 3) positions. A hand takes its forearm's rotation."""
    world_rotations = np.empty((len(positions), len(Joint), 3, 3))
    hip_center = positions[:, [Joint.LEFT_HIP, Joint.RIGHT_HIP]].mean(axis=1)
    pelvis_rotations = build_orthonormal_basis(
        positions[:, Joint.LEFT_HIP] - positions[:, Joint.RIGHT_HIP],
        positions[:, Joint.SPINE2] - hip_center,
    )
    lateral_axis = positions[:, Joint.LEFT_COLLAR] - positions[:, Joint.RIGHT_COLLAR]
    chest_rotations = build_orthonormal_basis(
        lateral_axis, positions[:, Joint.NECK] - positions[:, Joint.SPINE2]
    )
    world_rotations[:] = chest_rotations[:, None]
    for index, joint in enumerate((Joint.PELVIS, Joint.SPINE1, Joint.SPINE2)):
        world_rotations[:, joint] = slerp(pelvis_rotations, chest_rotations, index / 3)
    neck_rotations = compute_swing_rotation(
        chest_rotations @ _HEAD_FORWARD_OFFSET, positions[:, Joint.HEAD] - positions[:, Joint.NECK]
    )
    world_rotations[:, [Joint.NECK, Joint.HEAD]] = (neck_rotations @ chest_rotations)[:, None]
    limbs = [
        (arm[1:], chest_rotations, hinge_axis)
        for arm, hinge_axis in zip(ARM_JOINTS, (-Y, Y), strict=True)
    ]
    for (root_joint, middle_joint, end_joint), parent_rotations, hinge_axis in limbs + [
        (leg[:3], pelvis_rotations, X) for leg in LEGS
    ]:
        upper_direction = normalize_vectors(positions[:, middle_joint] - positions[:, root_joint])
        lower_direction = normalize_vectors(positions[:, end_joint] - positions[:, middle_joint])
        rest_direction = normalize_vectors(CANONICAL_SKELETON.offsets[middle_joint])
        # The default axis defines the limb's plane when the limb is straight.
        default_axis = (
            compute_swing_rotation(parent_rotations @ rest_direction, upper_direction)
            @ parent_rotations
            @ hinge_axis
        )
        normal = np.cross(upper_direction, lower_direction) + 0.2 * default_axis
        inverse_rest_basis = invert_rotations(build_orthonormal_basis(rest_direction, hinge_axis))
        world_rotations[:, root_joint] = (
            build_orthonormal_basis(upper_direction, normal) @ inverse_rest_basis
        )
        world_rotations[:, middle_joint] = world_rotations[:, end_joint] = (
            build_orthonormal_basis(lower_direction, normal) @ inverse_rest_basis
        )
    for *_, ankle, ball in LEGS:
        foot_rotations = compute_swing_rotation(
            world_rotations[:, ankle] @ CANONICAL_SKELETON.offsets[ball],
            positions[:, ball] - positions[:, ankle],
        )
        world_rotations[:, ankle] = world_rotations[:, ball] = (
            foot_rotations @ world_rotations[:, ankle]
        )
    scale = compute_norm(np.diff(positions[:, LEGS[0][:3]], axis=1)).sum(axis=1).mean() / LEG_LENGTH
    return Motion.from_world(
        world_rotations,
        hip_center / scale - pelvis_rotations @ (CANONICAL_SKELETON.offsets[Joint.LEFT_HIP] * Y),
        FPS,
    )
