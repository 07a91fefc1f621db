"""Two-bone IK over a whole clip, which keeps an arm outside convex volumes and above the floor.

The unknowns of a frame are 7 angles: 3 at the shoulder, 1 at the elbow and 3 at the wrist. They
minimize the sum of squared penetration depths, distances from the arm's targets and angular
accelerations. Each Gauss-Newton iteration is one banded solve for all frames.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from motiondoor.arrays import Array, compute_dot_product, compute_norm, normalize_vectors
from motiondoor.motion.rotations import from_rotation_vectors, invert_rotations

PENETRATION_TOLERANCE = 0.006  # meters; a clip with no deeper penetration is left unchanged
_ANGLE_COUNT = 7
_JOINT_OF_ANGLE = np.array([0, 0, 0, 1, 2, 2, 2])
# Each iteration's factor on the acceleration weights, and its Levenberg damping in m^2 / rad^2.
# High initial weights make adjacent frames exit a volume on the same side.
_SOLVER_SCHEDULE = ((1000, 0), (100, 0.04), (10, 0.1), (3, 0.25), (1, 0.6), *[(1, 0.3)] * 3)
_MIN_ITERATIONS = 5
_CONVERGED_DEPTH = 0.025  # meters; the later iterations run only for a deeper penetration
_MAX_STEP = 0.8  # radians per iteration
_COLLISION_WEIGHT = 60.0  # of a squared depth, where a squared distance from a target has 1
# One per point of _get_tracked_points. The elbow is displaced in preference to the hand.
_TARGET_WEIGHTS = np.array([0.15, 0.4, 0.6, 0])
_GOAL_WEIGHTS = np.array([0, 4.0, 6.0, 4.0])  # added to them while the hand has a goal
# Per squared arm length and radian: the shoulder rotates in preference to the elbow and wrist.
_ANGLE_WEIGHTS = np.array([0.015, 0.015, 0.015, 0.06, 0.05, 0.05, 0.05])
_ACCELERATION_WEIGHTS = 0.07**4 * np.array([0.25, 0.25, 0.25, 0.1, 0.05, 0.05, 0.05])  # m^2 s^4
_FILTER_SECONDS = 0.045  # the standard deviation of the filter on the solved angles
_MAX_FLEXION = np.radians(155)
_LIMIT_WEIGHT = 10.0


@dataclass(frozen=True)
class Obstacles:
    """Capsules with an elliptical cross-section, each along its local Y. Meters, world space."""

    centers: Array  # (frames, volumes, 3)
    rotations: Array  # (frames, volumes, 3, 3) from a volume's space to the world
    radii: Array  # (volumes, 3); Y is that of the caps
    half_lengths: Array  # (volumes,) of the part between the caps
    groups: Array  # (volumes,) ascending; a sphere collides with one volume of each group at most
    floor_heights: Array  # (frames,)


@dataclass(frozen=True)
class Arm:
    """An arm's motion, and the spheres that approximate it. Meters, world space."""

    joints: Array  # (frames, 3, 3): the positions of the shoulder, elbow and wrist
    chest_rotations: Array  # (frames, 3, 3)
    hand_rotations: Array  # (frames, 3, 3)
    palm_normals: Array  # (frames, 3)
    hinge_axes: Array  # (frames, 3): the elbow's flexion axis, used where the arm is straight
    centers: Array  # (frames, spheres, 3), the forearm's first
    radii: Array  # (spheres,)
    forearm_sphere_count: int  # the other spheres are on the hand


@dataclass(frozen=True)
class HandGoal:
    """A displacement of a hand, which keeps its rotation where no collision prevents that."""

    offsets: Array  # (frames, 3) meters, world space
    weights: Array  # (frames,) from 0 to 1: the weight of the position constraint


class _Contacts(NamedTuple):
    """Spheres that are inside an obstacle. Each array has n rows."""

    frames: Array
    spheres: Array
    depths: Array  # meters
    normals: Array  # (n, 3) outward


class _Pose(NamedTuple):
    rotations: Array  # (frames, 3, 3, 3): the corrections of the upper arm, forearm and hand
    joints: Array  # (frames, 3, 3)
    centers: Array  # (frames, spheres, 3)


def solve_arm(
    arm: Arm, obstacles: Obstacles, fps: float, goal: HandGoal | None = None
) -> Array | None:
    """Return (frames, 3, 3, 3) world rotations to apply to the upper arm, forearm and hand.

    Returns None if the arm penetrates nothing and `goal` does not move it.
    """
    frame_count = len(arm.joints)
    goal = goal or HandGoal(np.zeros((frame_count, 3)), np.zeros(frame_count))
    distance_field = _DistanceField(obstacles, arm.radii)
    contacts = distance_field.find_contacts(arm.centers)
    if contacts.depths.max(initial=0) < PENETRATION_TOLERANCE and np.abs(goal.offsets).max() < 1e-4:
        return None
    upper_arm_direction, forearm_direction = np.moveaxis(
        normalize_vectors(np.diff(arm.joints, axis=1)), 1, 0
    )
    normal = np.cross(upper_arm_direction, forearm_direction)
    hyperextension = np.maximum(-compute_dot_product(normal, arm.hinge_axes), 0)[:, None]
    hinge_axes = normalize_vectors(normal + (0.05 + 2 * hyperextension) * arm.hinge_axes)
    flexion = np.arctan2(
        compute_dot_product(normal, hinge_axes),
        compute_dot_product(upper_arm_direction, forearm_direction),
    )
    flexion_limits = np.minimum(-flexion, 0), np.maximum(_MAX_FLEXION - flexion, 0)
    angles = np.zeros((frame_count, _ANGLE_COUNT))
    pose = _Pose(np.tile(np.eye(3), (frame_count, 3, 1, 1)), arm.joints, arm.centers)
    targets = (
        _get_tracked_points(arm, pose) + np.array([[0], [1], [1], [1]]) * goal.offsets[:, None]
    )
    weights = _TARGET_WEIGHTS + _GOAL_WEIGHTS * goal.weights[:, None]
    angle_weights = _ANGLE_WEIGHTS * compute_norm(np.diff(arm.joints[0], axis=0)).sum() ** 2
    angle_weights = angle_weights * (1 - 0.8 * goal.weights[:, None])  # a goal takes precedence
    has_collided = np.zeros(frame_count, bool)
    for iteration, (stiffness, damping) in enumerate(_SOLVER_SCHEDULE):
        if iteration:
            pose = _compute_arm_pose(arm, hinge_axes, angles)
            contacts = distance_field.find_contacts(pose.centers)
            if iteration >= _MIN_ITERATIONS and contacts.depths.max(initial=0) < _CONVERGED_DEPTH:
                break
        twists = _compute_twists(arm, hinge_axes, pose)
        normal_equations = _linearize_targets(
            _get_tracked_points(arm, pose), targets, weights, twists
        )
        _add_collisions(normal_equations, contacts, pose.centers, arm.forearm_sphere_count, twists)
        normal_equations[..., :-1] += angle_weights[..., None] * np.eye(_ANGLE_COUNT)
        normal_equations[..., -1] -= angle_weights * angles
        limit_violation = angles[:, 3] - angles[:, 3].clip(*flexion_limits)
        normal_equations[:, 3, 3] += _LIMIT_WEIGHT * (limit_violation != 0)
        normal_equations[:, 3, -1] -= _LIMIT_WEIGHT * limit_violation
        has_collided[contacts.frames] = True  # only these frames can oscillate
        normal_equations[has_collided, :, :-1] += damping * np.eye(_ANGLE_COUNT)
        step = _solve_step(normal_equations, angles, stiffness * _ACCELERATION_WEIGHTS * fps**4)
        angles += _MAX_STEP * np.tanh(step / _MAX_STEP)
    angles = gaussian_filter1d(angles, _FILTER_SECONDS * fps, axis=0, mode="nearest")
    return _compute_arm_pose(arm, hinge_axes, angles).rotations


class _DistanceField:
    """The obstacles, each enlarged by the radius of each sphere."""

    def __init__(self, obstacles: Obstacles, sphere_radii: Array) -> None:
        self._obstacles, self._sphere_radii = obstacles, sphere_radii
        # Coordinates are (frames, 3, volumes, spheres) in float32, relative to the first volume.
        self._origins = obstacles.centers[:, :1]
        axes = obstacles.rotations.transpose(0, 3, 1, 2)
        shifts = compute_dot_product(axes, (self._origins - obstacles.centers)[:, None])[..., None]
        transforms = np.concatenate([axes, shifts], axis=-1, dtype=np.float32)
        self._transforms = transforms.reshape(len(axes), -1, 4)
        radii = obstacles.radii.T[..., None] + sphere_radii
        self._inverse_radii = (1 / radii).astype(np.float32)
        self._half_lengths = (obstacles.half_lengths[:, None] / radii[1]).astype(np.float32)

    def find_contacts(self, centers: Array) -> _Contacts:
        """Return the contacts of (frames, spheres, 3) `centers`, the floor's included."""
        obstacles, (frame_count, sphere_count, _) = self._obstacles, centers.shape
        homogeneous_centers = np.ones((frame_count, 4, sphere_count), np.float32)
        homogeneous_centers[:, :3] = invert_rotations(centers - self._origins)
        local_points = (self._transforms @ homogeneous_centers).reshape(
            frame_count, 3, -1, sphere_count
        )
        local_points *= self._inverse_radii
        local_points[:, 1] -= np.minimum(
            np.maximum(local_points[:, 1], -self._half_lengths), self._half_lengths
        )
        squared_distances = (
            local_points[:, 0] ** 2 + local_points[:, 1] ** 2 + local_points[:, 2] ** 2
        )
        inside_indices = np.flatnonzero(squared_distances < 1)
        frames, volumes, spheres = np.unravel_index(inside_indices, squared_distances.shape)
        keys = (frames * sphere_count + spheres) * len(obstacles.groups) + obstacles.groups[volumes]
        sort_indices = np.argsort(keys + squared_distances.ravel()[inside_indices] / 2)
        deepest_indices = sort_indices[np.diff(keys[sort_indices], prepend=-1) > 0]
        frames, volumes, spheres = (
            frames[deepest_indices],
            volumes[deepest_indices],
            spheres[deepest_indices],
        )
        scaled_points = local_points[frames, :, volumes, spheres] + (0, 0, 1e-6)
        gradients = normalize_vectors(scaled_points) * self._inverse_radii[:, volumes, spheres].T
        depths = (1 - compute_norm(scaled_points)) / compute_norm(gradients)
        normals = compute_dot_product(
            obstacles.rotations[frames, volumes], normalize_vectors(gradients)[:, None]
        )
        floor_depths = obstacles.floor_heights[:, None] + self._sphere_radii - centers[..., 1]
        below_floor_indices = np.nonzero(floor_depths > 0)
        floor_contacts = (
            *below_floor_indices,
            floor_depths[below_floor_indices],
            np.tile((0, 1.0, 0), (len(below_floor_indices[0]), 1)),
        )
        body_contacts = (frames, spheres, depths, normals)
        return _Contacts(*map(np.concatenate, zip(body_contacts, floor_contacts, strict=True)))


def _get_tracked_points(arm: Arm, pose: _Pose) -> Array:
    """Return (frames, 4, 3): the elbow, the wrist, the hand's center, and a point off the palm."""
    hand_centers = np.einsum("tsi->ti", pose.centers[:, arm.forearm_sphere_count :])
    hand_centers /= len(arm.radii) - arm.forearm_sphere_count
    palm_normal_points = pose.joints[:, 2] + 0.2 * compute_dot_product(
        pose.rotations[:, 2], arm.palm_normals[:, None]
    )
    return np.concatenate(
        [pose.joints[:, 1:], hand_centers[:, None], palm_normal_points[:, None]], axis=1
    )


def _compute_arm_pose(arm: Arm, hinge_axes: Array, angles: Array) -> _Pose:
    vectors = [
        compute_dot_product(arm.chest_rotations, angles[:, None, :3]),
        hinge_axes * angles[:, 3:4],
        compute_dot_product(arm.hand_rotations, angles[:, None, 4:]),
    ]
    rotations, joints = from_rotation_vectors(np.stack(vectors, axis=1)), arm.joints.copy()
    for joint in (1, 2):
        bone_vector = arm.joints[:, joint] - arm.joints[:, joint - 1]
        joints[:, joint] = joints[:, joint - 1] + compute_dot_product(
            rotations[:, joint - 1], bone_vector[:, None]
        )
        rotations[:, joint] = rotations[:, joint - 1] @ rotations[:, joint]
    forearm_offsets, hand_offsets = np.split(
        arm.centers - arm.joints[:, 2:], [arm.forearm_sphere_count], axis=1
    )
    inverse_rotations = invert_rotations(rotations).copy()
    offsets = np.concatenate(
        [forearm_offsets @ inverse_rotations[:, 1], hand_offsets @ inverse_rotations[:, 2]], axis=1
    )
    return _Pose(rotations, joints, joints[:, 2:] + offsets)


def _compute_twists(arm: Arm, hinge_axes: Array, pose: _Pose) -> Array:
    """Return (frames, 6, 7): each angle's axis, and the velocity that it gives the origin."""
    elbow_axis = pose.rotations[:, 0] @ hinge_axes[..., None]
    hand_axes = pose.rotations[:, 2] @ arm.hand_rotations
    axes = np.concatenate([arm.chest_rotations, elbow_axis, hand_axes], axis=2)
    pivots = invert_rotations(pose.joints[:, _JOINT_OF_ANGLE])
    return np.concatenate([axes, np.cross(pivots, axes, axis=1)], axis=1)


def _linearize_targets(points: Array, targets: Array, weights: Array, twists: Array) -> Array:
    """Return (frames, 7, 8): each frame's normal equations, with the right-hand side last."""
    wrenches = np.zeros((*points.shape, 6))  # of a unit force along each axis, at each point
    wrenches[..., 3:] = np.eye(3)
    wrenches[..., [1, 2, 0], [2, 0, 1]] = points
    wrenches[..., [2, 0, 1], [1, 2, 0]] = -points
    rows = np.empty((len(points), 12, _ANGLE_COUNT + 1))
    rows[..., :-1] = wrenches.reshape(-1, 12, 6) @ twists
    rows[..., -1] = (targets - points).reshape(-1, 12)
    rows[:, :6, 4:-1] = 0  # the wrist's angles move the hand only
    return (invert_rotations(rows[..., :-1]) * weights.repeat(3, axis=1)[:, None]) @ rows


def _add_collisions(
    normal_equations: Array,
    contacts: _Contacts,
    centers: Array,
    forearm_sphere_count: int,
    twists: Array,
) -> None:
    """Add each contact's equation to the (frames, 7, 8) `normal_equations`."""
    sort_indices = np.argsort(contacts.frames, kind="stable")
    frames, spheres, depths, normals = (values[sort_indices] for values in contacts)
    wrenches = np.concatenate([np.cross(centers[frames, spheres], normals), normals], axis=1)
    rows = np.empty((len(frames), _ANGLE_COUNT + 1))
    rows[:, :-1] = np.einsum("ni,nij->nj", wrenches, twists[frames])
    rows[:, -1] = depths
    rows[spheres < forearm_sphere_count, 4:-1] = 0
    row_indices = np.arange(len(frames)) - np.searchsorted(frames, frames)
    padded_rows = np.zeros(
        (len(normal_equations), row_indices.max(initial=0) + 1, _ANGLE_COUNT + 1)
    )
    padded_rows[frames, row_indices] = rows
    normal_equations += _COLLISION_WEIGHT * (invert_rotations(padded_rows[..., :-1]) @ padded_rows)


def _solve_step(normal_equations: Array, angles: Array, acceleration_weights: Array) -> Array:
    """Return the (frames, 7) Newton step, with a penalty on the acceleration of `angles`."""
    frame_count = len(angles)
    bands = np.zeros((2 * _ANGLE_COUNT + 1, frame_count, _ANGLE_COUNT))
    for offset in range(_ANGLE_COUNT):
        bands[offset, :, : _ANGLE_COUNT - offset] = np.diagonal(normal_equations, -offset, 1, 2)
    negative_gradient = normal_equations[..., -1].copy()
    if frame_count > 2:
        accelerations, stencil = acceleration_weights * np.diff(angles, 2, axis=0), (1, -2, 1)
        for row in range(3):
            frames = slice(row, frame_count - 2 + row)
            negative_gradient[frames] -= stencil[row] * accelerations
            for offset in range(3 - row):
                stencil_product = stencil[row] * stencil[row + offset]
                bands[offset * _ANGLE_COUNT, frames] += stencil_product * acceleration_weights
    matrix = bands.reshape(len(bands), -1)[: angles.size]
    step = solveh_banded(matrix, negative_gradient.ravel(), lower=True, check_finite=False)
    return step.reshape(angles.shape)
