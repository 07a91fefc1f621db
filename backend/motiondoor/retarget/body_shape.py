"""A character's collision volumes, estimated from its skeleton or fitted to its skin.

All values are for the rest pose, in canonical space: metres, Y up, facing +Z.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from motiondoor.arrays import Array, Y, compute_norm, normalize_vectors
from motiondoor.motion.rotations import compute_swing_rotation
from motiondoor.retarget.humanoid import Humanoid, compute_hip_center

# The torso's slices, as fractions of the height from the hip joints to the shoulder joints.
_TORSO_EDGES = (-0.12, 0.08, 0.28, 0.48, 0.68, 0.86, 1.0, 1.1)
# Their half widths and half depths on a slim body, in metres.
_TORSO_RADII = (
    (0.14, 0.09),
    (0.135, 0.09),
    (0.115, 0.085),
    (0.115, 0.09),
    (0.135, 0.095),
    (0.135, 0.085),
    (0.05, 0.045),
)
_SHOULDER_WIDTH, _HIP_WIDTH = 0.34, 0.18  # between the joints
_THIGH_EDGES = (0.1, 0.4, 0.7, 0.95)  # fractions of the bone
_THIGH_RADII = (0.065, 0.06, 0.055)
_CAP_RADIUS = 0.03
_MIN_POINT_COUNT = 9  # a volume with fewer skin points keeps its estimate
_ENCLOSED_FRACTION = 0.9  # of a volume's skin points
_MAX_RADIUS = 2.0  # metres


@dataclass(frozen=True)
class Volume:
    """A capsule with an elliptical cross-section, along its local Y axis, attached to a joint."""

    joint: int
    center: Array  # (3,)
    axes: Array  # (3, 3) from local space to the rest pose
    radii: Array  # (3,); Y is that of the caps
    half_length: float  # of the part between the caps


@dataclass(frozen=True)
class BodyShape:
    """The volumes that the arms must not intersect, and the arms' radii in metres."""

    torso: tuple[Volume, ...]
    neck: Volume
    head: Volume
    thighs: tuple[tuple[Volume, ...], ...]  # left, then right
    elbow_radius: float = 0.033
    wrist_radius: float = 0.022


def estimate_shape(humanoid: Humanoid) -> BodyShape:
    """Return the volumes of a slim body with the proportions of `humanoid`'s skeleton."""
    bone_map, rest_positions = humanoid.bones, humanoid.to_canonical_points(humanoid.skeleton.rest)
    hip_center, shoulder_positions = (
        compute_hip_center(rest_positions, bone_map),
        rest_positions[[arm.upper for arm in bone_map.arms]],
    )
    shoulder_scale = (
        humanoid.skeleton.compute_rest_distance(*(arm.upper for arm in bone_map.arms))
        / _SHOULDER_WIDTH
    )
    hip_scale = (
        humanoid.skeleton.compute_rest_distance(*(leg.upper for leg in bone_map.legs)) / _HIP_WIDTH
    )
    scales = np.array([min(hip_scale, shoulder_scale), shoulder_scale]) / humanoid.units_per_meter
    spine_joints, torso_volumes = [bone_map.hips, *bone_map.spine], []
    for (lower_bound, upper_bound), (width, depth) in zip(
        pairwise(_TORSO_EDGES), _TORSO_RADII, strict=True
    ):
        torso_vector = shoulder_positions.mean(axis=0) - hip_center
        center = hip_center + (lower_bound + upper_bound) / 2 * torso_vector
        joint = [
            bone_map.hips,
            *(joint for joint in spine_joints if rest_positions[joint, 1] <= center[1]),
        ][-1]
        width_scale = np.interp((lower_bound + upper_bound) / 2, (0.3, 0.95), scales)
        radii = np.array([width * width_scale, _CAP_RADIUS, depth * np.sqrt(width_scale)])
        torso_volumes.append(
            Volume(
                joint,
                center,
                np.eye(3),
                radii,
                abs(torso_vector[1]) * (upper_bound - lower_bound) / 2,
            )
        )
    thigh_volumes = []
    for leg in bone_map.legs:
        thigh_vector = rest_positions[leg.lower] - rest_positions[leg.upper]
        thigh_volumes.append(
            tuple(
                Volume(
                    leg.upper,
                    rest_positions[leg.upper] + (lower_bound + upper_bound) / 2 * thigh_vector,
                    compute_swing_rotation(Y, -thigh_vector),
                    np.array([radius, 0.05, radius]),
                    float(compute_norm(thigh_vector)) * (upper_bound - lower_bound) / 2,
                )
                for (lower_bound, upper_bound), radius in zip(
                    pairwise(_THIGH_EDGES), _THIGH_RADII, strict=True
                )
            )
        )
    head_center = rest_positions[bone_map.head] + (0, 0.07, 0.01)
    head_volume = Volume(bone_map.head, head_center, np.eye(3), np.full(3, 0.085), 0.02)
    neck_base = (shoulder_positions.mean(axis=0) + rest_positions[bone_map.head]) / 2
    neck_volume = Volume(
        (bone_map.chest, *bone_map.neck[:1])[-1],
        (neck_base + rest_positions[bone_map.head]) / 2,
        compute_swing_rotation(Y, rest_positions[bone_map.head] - neck_base),
        np.full(3, 0.045),
        float(compute_norm(rest_positions[bone_map.head] - neck_base)) / 2,
    )
    return BodyShape(tuple(torso_volumes), neck_volume, head_volume, tuple(thigh_volumes))


def fit_shape(humanoid: Humanoid, points: Array, joints: Array) -> BodyShape:
    """Return volumes fitted to the skin. A part with too few points keeps its estimate.

    `points` is (n, 3) on the skin at rest, in the skeleton's space and units. `joints` is (n,):
    the joint of `humanoid` that moves each point, or -1.
    """
    bone_map, shape = humanoid.bones, estimate_shape(humanoid)
    points, rest_positions = (
        humanoid.to_canonical_points(points),
        humanoid.to_canonical_points(humanoid.skeleton.rest),
    )

    def select_points(start_joint: int, stop_joint: int) -> Array:
        """Return the points of joint `start_joint` and of its descendants, without those of
        `stop_joint`.
        """
        segment_joints = {start_joint, *humanoid.skeleton.get_descendants(start_joint)} - {
            stop_joint,
            *humanoid.skeleton.get_descendants(stop_joint),
        }
        return points[np.isin(joints, list(segment_joints))]

    limb_roots = [limb.upper for limb in (*bone_map.arms, *bone_map.legs)]
    non_torso_joints = [
        j
        for subtree_root in (*limb_roots, bone_map.head)
        for j in (subtree_root, *humanoid.skeleton.get_descendants(subtree_root))
    ]
    thigh_points = [select_points(leg.upper, leg.lower) for leg in bone_map.legs]
    # The hips' skin is shared with the thighs.
    hip_points = [
        skin_points[skin_points[:, 1] > compute_hip_center(rest_positions, bone_map)[1] - 0.06]
        for skin_points in thigh_points
    ]
    torso_points = np.concatenate([points[~np.isin(joints, [-1, *non_torso_joints])], *hip_points])
    shape = replace(
        shape,
        torso=tuple(_fit_slice(volume, torso_points) for volume in shape.torso),
        neck=_fit_slice(shape.neck, torso_points),
        head=_fit_head(
            shape.head,
            points[
                np.isin(joints, [bone_map.head, *humanoid.skeleton.get_descendants(bone_map.head)])
            ],
        ),
        thighs=tuple(
            tuple(_fit_slice(volume, skin_points) for volume in volumes)
            for volumes, skin_points in zip(shape.thighs, thigh_points, strict=True)
        ),
    )
    arm = bone_map.arms[0]
    forearm_vector = rest_positions[arm.end] - rest_positions[arm.lower]
    offsets = select_points(arm.lower, arm.end) - rest_positions[arm.lower]
    fractions, distances = (
        offsets @ forearm_vector / (forearm_vector @ forearm_vector),
        compute_norm(np.cross(offsets, normalize_vectors(forearm_vector))),
    )
    end_distances = distances[fractions < 0.4], distances[fractions > 0.7]
    if min(map(len, end_distances)) < _MIN_POINT_COUNT / 3:
        return shape
    elbow_radius, wrist_radius = (min(float(np.median(samples)), 0.1) for samples in end_distances)
    return replace(shape, elbow_radius=elbow_radius, wrist_radius=wrist_radius)


def _fit_slice(volume: Volume, points: Array) -> Volume:
    """Fit the cross-section to those of the (n, 3) `points` that lie between the caps."""
    local_points = (points - volume.center) @ volume.axes
    local_points = local_points[np.abs(local_points[:, 1]) <= volume.half_length][:, ::2]
    if len(local_points) < _MIN_POINT_COUNT:
        return volume
    (x, z), (width, depth) = _fit_ellipsoid(local_points)
    center = volume.center + volume.axes @ (x, 0, z)
    return replace(volume, center=center, radii=np.array([width, volume.radii[1], depth]))


def _fit_head(volume: Volume, points: Array) -> Volume:
    if len(points) < _MIN_POINT_COUNT:
        return volume
    center, radii = _fit_ellipsoid(points - volume.center)
    return replace(volume, center=volume.center + center, radii=radii, half_length=0.0)


def _fit_ellipsoid(points: Array) -> tuple[Array, Array]:
    """Return the (d,) center and radii of an axis-aligned ellipsoid around (n, d) `points`."""
    lower_bound, upper_bound = np.quantile(points, (0.02, 0.98), axis=0)
    center, radii = (
        (lower_bound + upper_bound) / 2,
        np.maximum((upper_bound - lower_bound) / 2, 0.01),
    )
    radii *= np.quantile(compute_norm((points - center) / radii), _ENCLOSED_FRACTION)
    return center, radii.clip(0.01, _MAX_RADIUS)
