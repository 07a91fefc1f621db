"""Collision resolution between a humanoid's arms and its torso, head, thighs and the floor."""

from collections.abc import Mapping

import numpy as np

from motiondoor.arrays import Array, X, Y, Z, compute_norm, smoothstep
from motiondoor.motion.collision import Arm, HandGoal, Obstacles, solve_arm
from motiondoor.motion.rotations import invert_rotations
from motiondoor.retarget.body_shape import BodyShape
from motiondoor.retarget.hand_contacts import HINGE_AXES
from motiondoor.retarget.pose_sequence import PoseSequence

_FOREARM_FRACTIONS = np.array([0, 0.3, 0.65, 1])
_PALM_RADIUS, _FINGER_RADIUS = 0.016, 0.008
# A hand with no finger bones: (along, towards the thumb) in metres, for a forearm of 0.25 m.
_RIGID_HAND_OFFSETS = np.array([(0.05, 0), (0.09, 0.03), (0.09, -0.03), (0.15, 0)])


def resolve_collisions(
    poses: PoseSequence,
    shape: BodyShape,
    fps: float,
    goals: Mapping[int, HandGoal | None] | None = None,
) -> None:
    """Correct the arms of `poses` in place.

    The keys of `goals` are the sides to correct, 0 for the left. By default they are both.
    """
    positions = poses.compute_positions()
    obstacles = _build_obstacles(poses, positions, shape)
    for side, goal in (dict.fromkeys((0, 1)) if goals is None else goals).items():
        corrections = solve_arm(_build_arm(poses, positions, shape, side), obstacles, fps, goal)
        if corrections is None:
            continue
        limb = poses.humanoid.bones.arms[side]
        segment_by_joint = {
            joint: segment_index
            for segment_index, segment_root in enumerate((limb.upper, limb.lower, limb.end))
            for joint in (segment_root, *poses.humanoid.skeleton.get_descendants(segment_root))
        }
        for joint in segment_by_joint.keys() & poses.world_rotations.keys():
            poses.world_rotations[joint] = (
                corrections[:, segment_by_joint[joint]] @ poses.world_rotations[joint]
            )


def _transform_point(
    poses: PoseSequence, positions: dict[int, Array], joint: int, point: Array
) -> Array:
    """Return the (frames, 3) world positions of a rest-pose `point` that is fixed to `joint`."""
    joint = poses.find_animated_ancestor(joint)
    return positions[joint] + poses.world_rotations[joint] @ (point - poses.rest[joint])


def _build_obstacles(
    poses: PoseSequence, positions: dict[int, Array], shape: BodyShape
) -> Obstacles:
    groups = [shape.torso, (shape.neck, shape.head), *shape.thighs]
    volumes = [volume for group in groups for volume in group]
    leg_joints = [
        joint for leg in poses.humanoid.bones.legs for joint in (leg.upper, leg.lower, leg.end)
    ]
    min_leg_height = np.min([positions[joint][:, 1] for joint in leg_joints], axis=0)
    return Obstacles(
        np.stack(
            [
                _transform_point(poses, positions, collision_volume.joint, collision_volume.center)
                for collision_volume in volumes
            ],
            axis=1,
        ),
        np.stack([poses.get_rotation(volume.joint) @ volume.axes for volume in volumes], axis=1),
        np.array([volume.radii for volume in volumes]),
        np.array([volume.half_length for volume in volumes]),
        np.repeat(np.arange(len(groups)), [len(group) for group in groups]),
        # For legs well below height 0, as on a slope or in a pit, the floor is at their height.
        min_leg_height * smoothstep(min_leg_height, -0.06, -0.16),
    )


def _build_arm(
    poses: PoseSequence, positions: dict[int, Array], shape: BodyShape, side: int
) -> Arm:
    limb = poses.humanoid.bones.arms[side]
    joint_positions = np.stack(
        [positions[joint] for joint in (limb.upper, limb.lower, limb.end)], axis=1
    )
    forearm_centers = joint_positions[:, 1:2] + _FOREARM_FRACTIONS[:, None] * (
        joint_positions[:, 2:] - joint_positions[:, 1:2]
    )
    spheres = _list_hand_spheres(poses, shape, side)
    hand_centers = [
        _transform_point(poses, positions, joint, center) for joint, center, _ in spheres
    ]
    forearm_radii = np.interp(
        _FOREARM_FRACTIONS, (0.3, 1), (shape.elbow_radius, shape.wrist_radius)
    )
    return Arm(
        joint_positions,
        poses.get_rotation(poses.humanoid.bones.chest),
        poses.get_rotation(limb.end),
        poses.transform_tpose_axis(limb.end, -Y),
        poses.transform_tpose_axis(limb.upper, HINGE_AXES[side]),
        np.concatenate([forearm_centers, np.stack(hand_centers, axis=1)], axis=1),
        np.concatenate([forearm_radii, [radius for *_, radius in spheres]]),
        len(forearm_radii),
    )


def _list_hand_spheres(
    poses: PoseSequence, shape: BodyShape, side: int
) -> list[tuple[int, Array, float]]:
    """Return the joint, the rest-pose center and the radius of each of a hand's spheres."""
    humanoid, rest_positions = poses.humanoid, poses.rest
    limb, hand = humanoid.bones.arms[side], humanoid.hands[side]
    if not hand.fingers:
        scale = compute_norm(rest_positions[limb.end] - rest_positions[limb.lower]) / 0.25
        tpose_offsets = scale * _RIGID_HAND_OFFSETS @ np.stack([X * (1 - 2 * side), Z])
        offsets = (
            tpose_offsets
            @ humanoid.rest_to_tpose[limb.end]
            @ invert_rotations(humanoid.rig_to_body)
        )
        radius = max(_PALM_RADIUS, 0.7 * shape.wrist_radius)
        return [(limb.end, rest_positions[limb.end] + offset, radius) for offset in offsets]
    outer_fingers = (hand.fingers[0], hand.fingers[-1])
    spheres = [(limb.end, rest_positions[chain[0]], _PALM_RADIUS) for chain in outer_fingers]
    for chain in filter(None, (*hand.fingers[:2], *hand.fingers[2:][-1:], hand.thumb)):
        # The fourth joint of a chain marks its tip; a shorter chain's tip is extrapolated.
        tip_position = rest_positions[chain[-1]] + (len(chain) < 4) * 0.8 * (
            rest_positions[chain[-1]] - rest_positions[chain[-2]]
        )
        spheres += [
            (chain[1], rest_positions[chain[1]], _FINGER_RADIUS),
            (chain[-1], tip_position, _FINGER_RADIUS),
        ]
    return spheres
