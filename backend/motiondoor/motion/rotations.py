"""Rotations with any leading shape. Matrices are (..., 3, 3); quaternions are (..., 4), xyzw."""

import warnings

import numpy as np
from scipy.spatial.transform import Rotation

from motiondoor.arrays import Array, X, Y, compute_dot_product, compute_norm, normalize_vectors


def from_quaternions(quaternions: Array) -> Array:
    """Convert (..., 4) xyzw quaternions to (..., 3, 3) matrices."""
    matrices = Rotation.from_quat(quaternions.reshape(-1, 4)).as_matrix()
    return matrices.reshape(*quaternions.shape[:-1], 3, 3)


def to_quaternions(matrices: Array) -> Array:
    """Convert (..., 3, 3) matrices to (..., 4) xyzw unit quaternions."""
    # Not scipy's from_matrix: its orthogonality check costs more than generating a clip.
    (m00, m01, m02), (m10, m11, m12), (m20, m21, m22) = np.moveaxis(matrices, (-2, -1), (0, 1))
    candidates = np.array(
        [
            [1 + m00 - m11 - m22, m01 + m10, m02 + m20, m21 - m12],
            [m01 + m10, 1 - m00 + m11 - m22, m12 + m21, m02 - m20],
            [m02 + m20, m12 + m21, 1 - m00 - m11 + m22, m10 - m01],
            [m21 - m12, m02 - m20, m10 - m01, 1 + m00 + m11 + m22],
        ]
    )
    best_indices = np.argmax(np.einsum("ii...->i...", candidates), axis=0)
    quaternions = np.take_along_axis(candidates, best_indices[None, None], axis=0)[0]
    return normalize_vectors(np.moveaxis(quaternions, 0, -1))


def from_rotation_vectors(rotation_vectors: Array) -> Array:
    """Convert (..., 3) axis-angle vectors in radians to (..., 3, 3) matrices."""
    matrices = Rotation.from_rotvec(rotation_vectors.reshape(-1, 3)).as_matrix()
    return matrices.reshape(*rotation_vectors.shape[:-1], 3, 3)


def to_rotation_vectors(matrices: Array) -> Array:
    """Convert (..., 3, 3) matrices to (..., 3) axis-angle vectors in radians."""
    vectors = Rotation.from_quat(to_quaternions(matrices).reshape(-1, 4)).as_rotvec()
    return vectors.reshape(*matrices.shape[:-2], 3)


def build_yaw_rotation(radians: Array | float) -> Array:
    """Return (..., 3, 3) rotations about Y. A positive angle turns the character to its left."""
    return from_rotation_vectors(np.asarray(radians)[..., None] * Y)


def wrap_angle(radians: Array | float) -> Array:
    """Return the equivalent angles in [-pi, pi), in the shape of `radians`."""
    return (np.asarray(radians) + np.pi) % (2 * np.pi) - np.pi


def to_6d(matrices: Array) -> Array:
    """Return the (..., 6) representation of (..., 3, 3) matrices: their first two columns."""
    return np.concatenate([matrices[..., 0], matrices[..., 1]], axis=-1)


def from_6d(columns: Array) -> Array:
    """Convert the (..., 6) representation to (..., 3, 3) matrices, by Gram-Schmidt."""
    return build_orthonormal_basis(columns[..., :3], columns[..., 3:])


def to_euler(quaternions: Array, order: str) -> Array:
    """Convert (frames, 4) quaternions to continuous (frames, 3) radians in scipy's `order`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # at gimbal lock any split between two axes is valid
        angles = Rotation.from_quat(quaternions).as_euler(order)
    # Every rotation has a second solution; crossing 90 degrees on the middle axis needs it.
    alternate_angles = angles * (1, -1, 1) + np.pi

    def compute_distance(start: Array, end: Array) -> Array:
        return np.abs(wrap_angle(end - start)).sum(axis=1)

    is_solution_switch = compute_distance(angles[:-1], alternate_angles[1:]) < compute_distance(
        angles[:-1], angles[1:]
    )
    uses_alternate = np.cumsum(np.append(False, is_solution_switch)) % 2 == 1
    return np.unwrap(np.where(uses_alternate[:, None], alternate_angles, angles), axis=0)


def build_orthonormal_basis(x_axis: Array, y_hint: Array) -> Array:
    """Return (..., 3, 3) rotations with X along (..., 3) `x_axis` and Y nearest to `y_hint`."""
    x = normalize_vectors(x_axis)
    y = normalize_vectors(y_hint - compute_dot_product(y_hint, x)[..., None] * x)
    return np.stack([x, y, np.cross(x, y)], axis=-1)


def invert_rotations(matrices: Array) -> Array:
    """Return the transposes of (..., 3, 3) matrices."""
    return np.swapaxes(matrices, -1, -2)


def remove_scale(transforms: Array) -> Array:
    """Return the (..., 3, 3) rotations of (..., 3, 3) or (..., 4, 4) transforms without shear."""
    return invert_rotations(normalize_vectors(invert_rotations(transforms[..., :3, :3])))


def rotate_vectors(matrices: Array, vectors: Array) -> Array:
    """Apply (..., 3, 3) matrices to (..., 3) vectors, with broadcasting."""
    return np.einsum("...ij,...j->...i", matrices, vectors)


def compute_swing_rotation(start: Array, end: Array) -> Array:
    """Return the minimal (..., 3, 3) rotations from (..., 3) directions `start` to `end`."""
    start, end = np.broadcast_arrays(normalize_vectors(start), normalize_vectors(end))
    axis = np.cross(start, end)
    angle = np.arctan2(compute_norm(axis), compute_dot_product(start, end))
    fallback_axis = np.cross(start, np.where(np.abs(start[..., :1]) < 0.9, X, Y))
    axis = np.where(compute_norm(axis)[..., None] < 1e-8, fallback_axis, axis)
    return from_rotation_vectors(normalize_vectors(axis) * angle[..., None])


def slerp(start: Array, end: Array, fraction: Array | float) -> Array:
    """Interpolate (..., 3, 3) rotations spherically; `fraction` broadcasts against (...)."""
    return start @ from_rotation_vectors(
        to_rotation_vectors(invert_rotations(start) @ end) * np.asarray(fraction)[..., None]
    )


def compute_twist_angle(matrices: Array, axis: Array) -> Array:
    """Return the unwrapped (frames,) twist in radians of (frames, 3, 3) about the unit `axis`."""
    quaternions = unwrap_quaternions(to_quaternions(matrices))
    angles = np.unwrap(2 * np.arctan2(quaternions[:, :3] @ axis, quaternions[:, 3]))
    return angles - 2 * np.pi * np.round(np.median(angles) / (2 * np.pi))


def compute_angle_between(first_rotations: Array, second: Array) -> Array:
    """Return the (...) angle in radians between two (..., 4) unit quaternions."""
    return 2 * np.arccos(np.clip(np.abs(compute_dot_product(first_rotations, second)), 0, 1))


def unwrap_quaternions(quaternions: Array) -> Array:
    """Return (frames, ..., 4) quaternions with signs that are continuous in time."""
    relative_signs = np.where(compute_dot_product(quaternions[1:], quaternions[:-1]) < 0, -1, 1)
    initial_signs = np.where(quaternions[:1, ..., 3] < 0, -1, 1)
    signs = np.cumprod(np.concatenate([initial_signs, relative_signs]), axis=0)
    return quaternions * signs[..., None].astype(quaternions.dtype)
