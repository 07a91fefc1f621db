"""A capsule mesh on the canonical skeleton, for previews, GLB files and Blender."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, Y
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, CANONICAL_SKELETON, LEGS, Joint
from motiondoor.motion.fingers import SKELETON_WITH_FINGERS
from motiondoor.motion.rotations import compute_swing_rotation, rotate_vectors


@dataclass(frozen=True)
class Segment:
    """A capsule that moves with one joint; its ends are offsets from that joint at rest."""

    joint: int
    start: tuple[float, ...]
    end: tuple[float, ...]
    radius: float


def _build_limb_segments(joints: list[int], radii: tuple[float, ...]) -> list[Segment]:
    end_points = [CANONICAL_SKELETON.offsets[joint] for joint in joints[1:]] + [
        0.8 * CANONICAL_SKELETON.tips[joints[-1]]
    ]
    return [
        Segment(joint, (0, 0, 0), tuple(end), radius)
        for joint, end, radius in zip(joints, end_points, radii, strict=True)
    ]


SEGMENTS = [
    Segment(Joint.PELVIS, (-0.05, -0.02, 0), (0.05, -0.02, 0), 0.09),
    Segment(Joint.SPINE1, (0, 0, 0), (0, 0.1, 0), 0.08),
    Segment(Joint.SPINE2, (0, 0.02, 0), (0, 0.1, 0), 0.09),
    Segment(Joint.SPINE3, (-0.05, 0.06, 0), (0.05, 0.06, 0), 0.095),
    Segment(Joint.NECK, (0, -0.02, 0), (0, 0.09, 0), 0.04),
    Segment(Joint.HEAD, (0, 0.05, 0.01), (0, 0.09, 0.01), 0.085),
    Segment(Joint.HEAD, (-0.035, 0.08, 0.085), (0.035, 0.08, 0.085), 0.02),  # marks the face
    *(segment for leg in LEGS for segment in _build_limb_segments(leg, (0.06, 0.045, 0.02, 0.02))),
    *(Segment(leg[2], (0, -0.045, -0.02), (0, -0.045, 0.1), 0.035) for leg in LEGS),
    *(
        segment
        for arm in ARM_JOINTS
        for segment in _build_limb_segments(arm, (0.04, 0.04, 0.033, 0.025))
    ),
]


def _build_hand_segments() -> list[Segment]:
    """Return a capsule for each finger bone, and one across the palm to each first joint."""
    skeleton, segments = SKELETON_WITH_FINGERS, []
    for joint in range(len(CANONICAL_SKELETON.names), len(skeleton.names)):
        if (parent := skeleton.parents[joint]) in _WRISTS:
            offset = skeleton.offsets[joint]
            segments.append(Segment(parent, tuple(offset * (0.1, 0, 0.5)), tuple(offset), 0.0135))
        end = skeleton.tips[joint] * 0.7 if joint in skeleton.tips else skeleton.offsets[joint + 1]
        segments.append(Segment(joint, (0, 0, 0), tuple(end), 0.009))
    return segments


_WRISTS = [arm[-1] for arm in ARM_JOINTS]
# SEGMENTS has one capsule for a whole hand, which is enough for a preview.
_MESH_SEGMENTS = [
    *(segment for segment in SEGMENTS if segment.joint not in _WRISTS),
    *_build_hand_segments(),
]


def build_mannequin_mesh(
    side_count: int = 12, cap_ring_count: int = 4
) -> tuple[Array, Array, Array]:
    """Return (n, 3) rest vertices in meters, (m, 3) triangles and (n,) joint indices.

    Each vertex is bound to one joint of `SKELETON_WITH_FINGERS`.
    """
    cap_latitudes = np.linspace(0, np.pi / 2 - 0.02, cap_ring_count)
    latitude = np.repeat(np.concatenate([-cap_latitudes[::-1], cap_latitudes]), side_count)
    longitude = np.tile(np.arange(side_count) * 2 * np.pi / side_count, 2 * cap_ring_count)
    ring_radii = np.cos(latitude)
    sphere_vertices = np.stack(
        [ring_radii * np.sin(longitude), np.sin(latitude), ring_radii * np.cos(longitude)], 1
    )
    is_end_cap = (np.arange(len(sphere_vertices)) >= len(sphere_vertices) // 2)[:, None]
    vertex_indices = np.arange(len(sphere_vertices) - side_count)
    next_indices = vertex_indices - vertex_indices % side_count + (vertex_indices + 1) % side_count
    faces = np.concatenate(
        [
            np.stack([vertex_indices, next_indices, next_indices + side_count], 1),
            np.stack([vertex_indices, next_indices + side_count, vertex_indices + side_count], 1),
        ]
    )
    vertices = []
    for segment in _MESH_SEGMENTS:
        start, end = np.array(segment.start), np.array(segment.end)
        origin = SKELETON_WITH_FINGERS.rest[segment.joint]
        surface_offsets = (
            rotate_vectors(compute_swing_rotation(Y, end - start), sphere_vertices) * segment.radius
        )
        vertices.append(origin + np.where(is_end_cap, end, start) + surface_offsets)
    triangles = [faces + index * len(sphere_vertices) for index in range(len(_MESH_SEGMENTS))]
    joints = np.repeat([segment.joint for segment in _MESH_SEGMENTS], len(sphere_vertices))
    return np.concatenate(vertices), np.concatenate(triangles), joints
