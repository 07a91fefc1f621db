"""Measuring a rig's skinned meshes, for its collision volumes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.retarget.armature import COPY_CONSTRAINT_TYPES
from motiondoor.retarget.body_shape import BodyShape, estimate_shape, fit_shape
from motiondoor.retarget.bone_mapping.name_tokens import TWIST_KEYWORDS, BoneNames
from motiondoor.retarget.control_rig import ControlRig

_SAMPLE_COUNT = 2000
_MAX_TRIANGLE_COUNT = 20_000  # per mesh; a denser one is subsampled
_ACCESSORY_KEYWORDS = (
    "hair ponytail skirt dress coat cape cloak cloth tail wing weapon prop".split()
)


@dataclass(frozen=True)
class SkinnedMesh:
    """A mesh at rest, in the armature's space and units."""

    vertices: Array  # (n, 3)
    triangles: Array  # (m, 3) vertex indices
    get_bone: Callable[[int], int]  # from a vertex to its bone of greatest weight, or -1


def measure_shape(rig: ControlRig, meshes: Sequence[SkinnedMesh]) -> BodyShape:
    """Return `rig`'s collision volumes, from points spread evenly over the area of `meshes`."""
    strides = [len(mesh.triangles) // _MAX_TRIANGLE_COUNT + 1 for mesh in meshes]
    triangles = [mesh.triangles[::stride] for mesh, stride in zip(meshes, strides, strict=True)]
    corners = [mesh.vertices[indices] for mesh, indices in zip(meshes, triangles, strict=True)]
    areas = [
        stride
        * compute_norm(
            np.cross(
                mesh_corners[:, 1] - mesh_corners[:, 0], mesh_corners[:, 2] - mesh_corners[:, 0]
            )
        )
        for mesh_corners, stride in zip(corners, strides, strict=True)
    ]
    total_area = sum(float(mesh_areas.sum()) for mesh_areas in areas)
    if not 0 < total_area < np.inf:
        return estimate_shape(rig.humanoid)
    rng, area_per_sample = np.random.default_rng(0), total_area / _SAMPLE_COUNT
    points, bones = [], list[int]()
    for mesh, indices, positions, mesh_areas in zip(meshes, triangles, corners, areas, strict=True):
        cumulative_areas = np.cumsum(mesh_areas, dtype=float)
        mesh_area = cumulative_areas[-1] if len(cumulative_areas) else 0
        triangle_indices = np.searchsorted(
            cumulative_areas, np.arange(area_per_sample / 2, mesh_area, area_per_sample)
        )
        triangle_indices = triangle_indices.clip(max=len(cumulative_areas) - 1)
        barycentric_weights = rng.dirichlet(np.ones(3), len(triangle_indices))
        points.append(np.einsum("ni,nij->nj", barycentric_weights, positions[triangle_indices]))
        bones += map(
            mesh.get_bone, indices[triangle_indices, barycentric_weights.argmax(axis=1)].tolist()
        )
    joint_by_bone = _map_bones_to_joints(rig, set(bones))
    joints = np.array([joint_by_bone[bone] for bone in bones], int)
    return fit_shape(rig.humanoid, np.concatenate(points), joints)


def _map_bones_to_joints(rig: ControlRig, bones: set[int]) -> dict[int, int]:
    """Return the humanoid's joint that moves each of `bones`, or -1 for an accessory's bone."""
    armature, bone_map = rig.armature, rig.humanoid.bones
    names = BoneNames(armature.skeleton.names)
    # In reverse, so that a forearm takes precedence over its virtual wrist.
    joint_by_bone = {bone: joint for joint, bone in reversed(list(enumerate(rig.body_bones)))}
    collar_joints = {
        rig.body_bones[arm.collar_or_toes]
        for arm in bone_map.arms
        if arm.collar_or_toes is not None
    }

    def find_joint(index: int) -> int:
        while index >= 0 and not names.has_keyword(index, *_ACCESSORY_KEYWORDS):
            bone = armature.bones[index]
            if bone.parent in collar_joints and names.has_keyword(index, *TWIST_KEYWORDS):
                break  # this bone deforms the upper arm
            rigify_name = bone.name.replace("DEF-", "ORG-")
            original_index = armature.index_by_name.get(rigify_name, index)
            copy_targets = [
                constraint.target
                for constraint in bone.constraints
                if constraint.kind in COPY_CONSTRAINT_TYPES
            ]
            for candidate in (index, original_index, *copy_targets):
                if candidate in joint_by_bone:
                    return joint_by_bone[candidate]
            index = bone.parent
        return -1

    return {bone: find_joint(bone) for bone in bones}
