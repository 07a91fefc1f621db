"""Arm correction on the canonical skeleton: close planned contacts, and resolve collisions."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from motiondoor.arrays import (
    Array,
    X,
    Y,
    compute_derivative,
    compute_dot_product,
    compute_norm,
    normalize_vectors,
    smoothstep,
)
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    CANONICAL_SKELETON,
    MIRRORED_JOINTS,
    REFLECTION_SIGNS,
    Joint,
)
from motiondoor.motion.collision import HandGoal
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    from_rotation_vectors,
    invert_rotations,
    rotate_vectors,
    to_quaternions,
    to_rotation_vectors,
    unwrap_quaternions,
)
from motiondoor.plan.body_parts import ARM_PARTS
from motiondoor.retarget.body_shape import BodyShape, estimate_shape
from motiondoor.retarget.collisions import resolve_collisions
from motiondoor.retarget.hand_contacts import PALM_OFFSET
from motiondoor.retarget.humanoid import Humanoid
from motiondoor.retarget.pose_sequence import PoseSequence

Point = tuple[float, float, float]

MAX_CONTACT_GAP = 0.2  # meters; the correction fades out between this and _IGNORED_GAP
_IGNORED_GAP = 0.28
_FADE_SECONDS = 0.12  # the standard deviation of the filter on a contact's weight
_PALM_SPACING = 0.04  # meters between the centers of two palms that touch
_FINGERTIP_OFFSET = 0.14  # meters from the wrist
_FLAT_WRIST_HEIGHT = 0.025
_ARM_LENGTH = CANONICAL_SKELETON.compute_rest_distance(Joint.LEFT_SHOULDER, Joint.LEFT_WRIST)


@dataclass(frozen=True)
class Region:
    """A capsule on which the left palm's center lies in a contact. Meters, in `joint`'s space."""

    joint: Joint
    start: Point
    end: Point
    radius: float = 0.0
    allows_fingers: bool = False  # the contact may be anywhere from the palm to the fingertips


REGIONS = {
    "on_head": Region(Joint.HEAD, (0.01, 0.195, 0.01), (0.06, 0.175, 0.01)),
    "behind_head": Region(Joint.HEAD, (0.02, 0.08, -0.095), (0.05, 0.03, -0.08)),
    "at_brow": Region(Joint.HEAD, (0, 0.125, 0.11), (0.07, 0.125, 0.08), 0, True),
    "at_face": Region(Joint.HEAD, (0.02, 0, 0.09), (0.03, 0.08, 0.1), 0.02, True),
    "at_ear": Region(Joint.HEAD, (0.105, 0.04, 0.02), (0.105, 0.08, 0.01), 0, True),
    "at_throat": Region(Joint.SPINE3, (-0.02, 0.19, 0.075), (0.03, 0.19, 0.075), 0, True),
    "on_own_shoulder": Region(Joint.LEFT_COLLAR, (0.1, 0.05, 0.02), (0.14, 0.05, 0.02), 0, True),
    "on_other_shoulder": Region(Joint.RIGHT_COLLAR, (-0.08, 0.03, 0.06), (-0.14, 0.03, 0.05)),
    "on_chest": Region(Joint.SPINE3, (-0.06, 0.05, 0.095), (0.06, 0.05, 0.095), 0.02),
    "on_belly": Region(Joint.SPINE1, (-0.04, 0.04, 0.085), (0.05, 0.04, 0.085), 0.02),
    "on_hip": Region(Joint.PELVIS, (0.155, 0.03, 0.01), (0.14, 0.1, 0.01)),
    "on_other_hip": Region(Joint.PELVIS, (-0.13, 0.02, 0.07), (-0.11, 0.1, 0.07)),
    "on_other_arm": Region(Joint.RIGHT_SHOULDER, (-0.14, 0, 0), (-0.28, 0, 0), 0.055),
    "on_knee": Region(Joint.LEFT_HIP, (0, -0.27, 0), (0, -0.41, 0), 0.075),
    "on_other_knee": Region(Joint.RIGHT_HIP, (0, -0.3, 0), (0, -0.41, 0), 0.075),
    "on_shin": Region(Joint.LEFT_KNEE, (0, -0.12, 0), (0, -0.25, 0), 0.06),
    "at_foot": Region(Joint.LEFT_ANKLE, (0, 0, 0), (0, -0.045, 0.13), 0.045, True),
    "at_other_foot": Region(Joint.RIGHT_ANKLE, (0, 0, 0), (0, -0.045, 0.13), 0.045, True),
}


def correct_arms(
    motion: Motion,
    encoded_plan: EncodedPlan,
    token_positions: Array,
    sides: Collection[int] = (0, 1),
) -> Motion:
    """Return `motion` with its hands at the planned contacts, and outside the body.

    `token_positions` is (frames,): each frame's time in the plan, in tokens. Only the shoulder,
    elbow and wrist of `sides` change, where 0 is the left.
    """
    period_indices = encoded_plan.period_of_token[
        token_positions.astype(int).clip(0, len(encoded_plan.period_of_token) - 1)
    ]
    humanoid, body_shape = _get_canonical_body()
    rotations = {int(joint): motion.world_rotations[:, joint] for joint in Joint}
    pose_sequence = PoseSequence(humanoid, rotations, motion.pelvis)

    def get_attribute_mask(side: int, attribute: str) -> Array:
        return encoded_plan.has_attribute(ARM_PARTS[side], attribute)[period_indices]

    goals = {side: HandGoal(np.zeros((len(motion), 3)), np.zeros(len(motion))) for side in sides}
    for side in sides:
        for attribute, region in REGIONS.items():
            if (is_planned := get_attribute_mask(side, attribute)).any():
                goals[side] = _add_contact(motion, side, goals[side], region, is_planned)
        goals[side] = _flatten_hand(
            motion, pose_sequence, side, goals[side], get_attribute_mask(side, "on_floor")
        )
    hands_together_mask = get_attribute_mask(0, "hands_together") | get_attribute_mask(
        1, "hands_together"
    )
    hands_together_mask &= ~(get_attribute_mask(0, "claps") | get_attribute_mask(1, "claps"))
    if hands_together_mask.any():
        goals = _join_hands(motion, goals, hands_together_mask)
    resolve_collisions(pose_sequence, body_shape, motion.fps, goals)
    corrected_rotations = motion.rotations.copy()
    for side in sides:
        world_rotations = np.stack(
            [pose_sequence.world_rotations[joint] for joint in ARM_JOINTS[side]], axis=1
        )
        local_rotations = invert_rotations(world_rotations[:, :-1]) @ world_rotations[:, 1:]
        corrected_rotations[:, ARM_JOINTS[side][1:]] = unwrap_quaternions(
            to_quaternions(local_rotations)
        )
    return replace(motion, rotations=corrected_rotations)


def measure_gaps(motion: Motion, side: int, region: Region, offsets: Array | float = 0) -> Array:
    """Return (frames, 3) world vectors in meters from a hand, moved by `offsets`, to `region`."""
    joint = MIRRORED_JOINTS[region.joint] if side else region.joint
    endpoints = np.array([region.start, region.end]) * (REFLECTION_SIGNS if side else 1)
    start, end = (
        motion.positions[:, joint] + motion.world_rotations[:, joint] @ endpoint
        for endpoint in endpoints
    )
    palm_position = contact_point = _get_hand_point(motion, side, PALM_OFFSET) + offsets
    if region.allows_fingers:
        fingertip_position = _get_hand_point(motion, side, _FINGERTIP_OFFSET) + offsets
        contact_point = _project_points_on_segment(
            _project_points_on_segment(palm_position, start, end), palm_position, fingertip_position
        )
    axis_offset = _project_points_on_segment(contact_point, start, end) - contact_point
    return (
        normalize_vectors(axis_offset)
        * np.maximum(compute_norm(axis_offset) - region.radius, 0)[:, None]
    )


def detect_flat_palms(motion: Motion) -> Array:
    """Return (frames, 2) weights from 0 to 1: whether each palm is on the floor and faces it."""
    wrists = [arm[3] for arm in ARM_JOINTS]
    proximity_weights = smoothstep(np.abs(motion.positions[:, wrists, 1]), 0.12, 0.06)
    weights = proximity_weights * smoothstep(motion.world_rotations[:, wrists, 1, 1], 0.5, 0.85)
    boundary_mode = "wrap" if motion.loop else "nearest"
    return gaussian_filter1d(weights, _FADE_SECONDS / 3 * motion.fps, axis=0, mode=boundary_mode)


@cache
def _get_canonical_body() -> tuple[Humanoid, BodyShape]:
    humanoid = Humanoid.from_rest(CANONICAL_SKELETON)
    return humanoid, estimate_shape(humanoid)


def _get_hand_point(motion: Motion, side: int, distance: float) -> Array:
    wrist, offset = ARM_JOINTS[side][3], distance * (1 - 2 * side) * X
    return motion.positions[:, wrist] + motion.world_rotations[:, wrist] @ offset


def _project_points_on_segment(points: Array, start: Array, end: Array) -> Array:
    axis = end - start
    fractions = compute_dot_product(points - start, axis) / compute_dot_product(axis, axis)
    return start + fractions.clip(0, 1)[:, None] * axis


def _smooth_values(values: Array, fps: float, seconds: float = _FADE_SECONDS) -> Array:
    return gaussian_filter1d(values, seconds * fps, axis=0, mode="nearest")


def _compute_contact_weights(
    motion: Motion, side: int, gaps: Array, speeds: Array, is_planned: Array
) -> Array:
    """Return (frames,) from 0 to 1: whether the contact is planned, near, slow and reachable."""
    _, shoulder, _, wrist = ARM_JOINTS[side]
    displacement = motion.positions[:, wrist] + gaps - motion.positions[:, shoulder]
    weights = (
        is_planned
        * smoothstep(compute_norm(gaps), _IGNORED_GAP, MAX_CONTACT_GAP)
        * smoothstep(speeds, 1.0, 0.5)
    )
    return _smooth_values(
        weights * smoothstep(compute_norm(displacement), _ARM_LENGTH + 0.04, _ARM_LENGTH),
        motion.fps,
    )


def _add_contact(
    motion: Motion, side: int, goal: HandGoal, region: Region, is_planned: Array
) -> HandGoal:
    joint = MIRRORED_JOINTS[region.joint] if side else region.joint
    rotations, gaps = (
        motion.world_rotations[:, joint],
        measure_gaps(motion, side, region, goal.offsets),
    )
    palm_position = _get_hand_point(motion, side, PALM_OFFSET) - motion.positions[:, joint]
    speeds = compute_norm(
        compute_derivative(rotate_vectors(invert_rotations(rotations), palm_position), motion.fps)
    )
    weights = _compute_contact_weights(motion, side, goal.offsets + gaps, speeds, is_planned)
    # The gap is low-pass filtered in the part's space, which preserves rubbing and tapping.
    local_gaps = _smooth_values(
        rotate_vectors(invert_rotations(rotations), gaps) * weights[:, None], motion.fps
    )
    local_gaps /= _smooth_values(weights, motion.fps)[:, None] + 1e-6
    offsets = goal.offsets + weights[:, None] * rotate_vectors(rotations, local_gaps)
    return HandGoal(offsets, np.maximum(goal.weights, weights))


def _join_hands(
    motion: Motion, goals: dict[int, HandGoal], is_planned: Array
) -> dict[int, HandGoal]:
    """Close the gap between the palms, dividing it equally among the hands in `goals`."""
    palm_positions = [
        _get_hand_point(motion, side, PALM_OFFSET) + (goals[side].offsets if side in goals else 0)
        for side in (0, 1)
    ]
    displacement = palm_positions[1] - palm_positions[0]
    speeds = compute_norm(compute_derivative(displacement, motion.fps))
    gaps = (
        normalize_vectors(displacement)
        * np.maximum(compute_norm(displacement) - _PALM_SPACING, 0)[:, None]
    )
    weights = _smooth_values(
        is_planned * smoothstep(compute_norm(gaps), _IGNORED_GAP, MAX_CONTACT_GAP), motion.fps
    )
    joined_goals = {}
    for side, goal in goals.items():
        hand_gaps = gaps * (1 - 2 * side) / len(goals)
        hand_weights = np.minimum(
            weights, _compute_contact_weights(motion, side, hand_gaps, speeds, is_planned)
        )
        offsets = goal.offsets + hand_weights[:, None] * _smooth_values(
            hand_gaps, motion.fps, _FADE_SECONDS / 2
        )
        joined_goals[side] = HandGoal(offsets, np.maximum(goal.weights, hand_weights))
    return joined_goals


def _flatten_hand(
    motion: Motion, pose_sequence: PoseSequence, side: int, goal: HandGoal, is_planned: Array
) -> HandGoal:
    """Rotate a supporting hand palm down in `pose_sequence`, and lower its goal to the floor."""
    wrist = ARM_JOINTS[side][3]
    positions, rotations = motion.positions[:, wrist], motion.world_rotations[:, wrist]
    heights = positions[:, 1]
    proximity_weights = smoothstep(heights, 0.13, 0.08) * smoothstep(heights, -0.05, 0)
    if not (proximity_weights.any() or is_planned.any()):
        return goal
    gaps = (_FLAT_WRIST_HEIGHT - heights)[:, None] * Y
    # The factor halves the speed threshold, so that a crawling hand can lift off.
    speeds = 2 * compute_norm(compute_derivative(positions, motion.fps))
    weights = _compute_contact_weights(
        motion, side, gaps, speeds, np.maximum(is_planned, proximity_weights)
    )
    # A palm-up hand is not rotated.
    dorsal_normals = rotations[..., 1]
    rotation_vectors = (
        to_rotation_vectors(compute_swing_rotation(dorsal_normals, Y))
        * smoothstep(dorsal_normals[:, 1], -0.7, -0.3)[:, None]
    )
    rotation_vectors = weights[:, None] * _smooth_values(
        rotation_vectors, motion.fps, _FADE_SECONDS / 3
    )
    pose_sequence.world_rotations[wrist] = from_rotation_vectors(rotation_vectors) @ rotations
    offsets = goal.offsets + (weights * (1 - goal.weights))[:, None] * gaps
    return HandGoal(offsets, np.maximum(goal.weights, weights))
