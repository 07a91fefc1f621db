"""The bind pose of a glTF file, from its skins' inverse bind matrices."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.motion.rotations import remove_scale

_ROTATION_TOLERANCE = 1e-3  # of a rotation matrix's elements
_SCALE_TOLERANCE = 0.01  # relative


@dataclass(frozen=True)
class Skin:
    """A glTF skin, with node indices in the order of the pose arrays."""

    joints: list[int]  # node indices
    inverse_bind_matrices: Array  # (joints, 4, 4) from the mesh's vertex space to joint space
    meshes: list[int]  # indices of the nodes that use this skin


def compute_bind_pose(default_pose: Array, parents: list[int], skins: list[Skin]) -> Array:
    """Return (nodes, 4, 4) world matrices. Parents must precede their children.

    `default_pose` holds the world matrices that are stored in the file. A node that is in no skin
    keeps its transform relative to its parent. Where skins share a joint, the largest has priority.
    """
    bind_matrices: dict[int, Array] = {}
    for skin in sorted(filter(_is_valid_skin, skins), key=lambda skin: -len(skin.joints)):
        shared_indices = [
            index for index, joint in enumerate(skin.joints) if joint in bind_matrices
        ]
        if shared_indices:
            vertex_to_world_matrix = (
                bind_matrices[skin.joints[shared_indices[0]]]
                @ skin.inverse_bind_matrices[shared_indices[0]]
            )
        else:
            vertex_to_world_matrix = _estimate_vertex_to_world_matrix(skin, default_pose, parents)
        matrices = vertex_to_world_matrix @ np.linalg.inv(skin.inverse_bind_matrices)
        bind_matrices = dict(zip(skin.joints, matrices, strict=True)) | bind_matrices
    bind_pose = default_pose.copy()
    if not bind_matrices:
        return bind_pose
    for node, parent in enumerate(parents):
        if node in bind_matrices:
            bind_pose[node] = bind_matrices[node]
        elif parent >= 0:
            bind_pose[node] = (
                bind_pose[parent] @ np.linalg.pinv(default_pose[parent]) @ default_pose[node]
            )
    return bind_pose


def _is_valid_skin(skin: Skin) -> bool:
    """Reject singular matrices and identical matrices, which some exporters write."""
    matrices = skin.inverse_bind_matrices
    return bool(
        len(matrices) == len(skin.joints) > 1
        and np.isfinite(matrices).all()
        and np.linalg.det(matrices).all()
        and np.ptp(matrices, axis=0).any()
    )


def _estimate_vertex_to_world_matrix(skin: Skin, default_pose: Array, parents: list[int]) -> Array:
    """Return the (4, 4) transform that gives the bind pose the scene's axes and units.

    glTF does not store it, and exporters differ: vertex space is world space, the mesh node's
    space or the armature's. Of those in which the body is upright, one with the skin's scale is
    preferred, and then the one whose rotation is nearest to the root joint's.
    """
    joint_transforms = default_pose[skin.joints] @ skin.inverse_bind_matrices
    root_index = int(np.argmin(skin.joints))
    root, root_transform = skin.joints[root_index], joint_transforms[root_index]
    rotations = remove_scale(joint_transforms)
    root_rotation = rotations[root_index]
    scale = np.median(compute_norm(joint_transforms[:, :3, 0]))
    nodes = [node for node in (*skin.meshes, parents[root]) if node >= 0]
    space_transforms = np.stack([np.eye(4), *default_pose[nodes]])
    space_rotations = remove_scale(space_transforms)
    if _is_same_rotation(rotations, root_rotation).all() and (
        _is_same_rotation(np.stack([root_rotation.round(), *space_rotations]), root_rotation).any()
    ):
        return root_transform  # the default pose is the bind pose
    has_different_scale = ~np.isclose(
        compute_norm(space_transforms[:, :3, 0]), scale, rtol=_SCALE_TOLERANCE
    )
    distances = np.linalg.norm(space_rotations - root_rotation, axis=(1, 2))
    candidate_rotations = [
        *space_rotations[np.lexsort((distances, has_different_scale))],
        root_rotation,
    ]
    positions = np.linalg.inv(skin.inverse_bind_matrices)[:, :3, 3]
    upright_rotations = (
        matrix for matrix in candidate_rotations if _find_vertical_axis(positions @ matrix.T) == 1
    )
    rotation = next(upright_rotations, np.eye(3))
    if np.linalg.det(rotation @ root_rotation) < 0:  # a mirrored armature
        rotation = rotation * (-1, 1, 1)
    transform = np.eye(4)
    transform[:3, :3] = rotation * scale
    transform[:3, 3] = default_pose[root, :3, 3] - transform[:3, :3] @ positions[root_index]
    return transform


def _is_same_rotation(rotations: Array, reference: Array) -> Array:
    """Compare (count, 3, 3) `rotations` with a (3, 3) `reference`; return (count,) booleans."""
    return np.abs(rotations - reference).max(axis=(1, 2)) < _ROTATION_TOLERANCE


def _find_vertical_axis(positions: Array) -> int:
    """Return a body's head-to-foot axis: neither its thinnest axis nor its axis of symmetry."""
    coordinates = np.sort(positions - np.median(positions, axis=0), axis=0)
    asymmetry = np.abs(coordinates + coordinates[::-1]).mean(axis=0)
    asymmetry[positions.std(axis=0).argmin()] = -1
    return int(asymmetry.argmax())
