"""Transferring finger joint angles from and to a rig's finger bones.

Angles are absolute: a bone points along its segment's frame, whatever the rig's rest pose is.
"""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, X, Y, compute_dot_product, compute_norm, normalize_vectors
from motiondoor.motion.canonical_skeleton import REFLECTION_SIGNS
from motiondoor.motion.fingers import (
    BASE_FRAMES,
    RELAXED_CURL,
    SPREAD,
    compute_joint_angles,
    compute_segment_frames,
    convert_curls_to_angles,
)
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    from_rotation_vectors,
    invert_rotations,
)
from motiondoor.motion.skeleton import Take
from motiondoor.retarget.bone_mapping.name_tokens import END_KEYWORDS
from motiondoor.retarget.humanoid import Humanoid

# By a rig's finger count, without the thumb: the finger that each follows, from the thumb's side.
_SOURCE_FINGERS = {1: (1,), 2: (1, 2), 3: (1, 2, 4)}
_MAX_PALM_PITCH = np.radians(20)
_MIN_TIP_COSINE = np.cos(np.radians(45))  # importers give leaf bones arbitrary tails
_MIN_KNUCKLE_DISTANCE = 0.1  # from the wrist, in forearm lengths
_REST_TOLERANCE = 1e-3  # of a rotation matrix's entries
# A finger without a third joint adds this fraction of that joint's flexion to its second.
_DISTAL_FRACTION = 0.5
_DISTAL_TO_MIDDLE_RATIO = 0.65


@dataclass(frozen=True)
class _Chain:
    finger: int  # index into FINGER_NAMES
    joints: list[int]  # one to three
    rest_frames: Array  # (len(joints), 3, 3) in hand space


def read_finger_angles(take: Take, humanoid: Humanoid) -> Array | None:
    """Return a take's (frames, 2, 5, 5) finger angles in radians.

    The result is None if no finger bone leaves its rest pose. A finger that the rig lacks copies
    the nearest one, and a missing thumb or hand is relaxed.
    """
    angles = convert_curls_to_angles(np.full((len(take.positions), 2, 2), RELAXED_CURL))
    is_animated = False
    for side, arm in enumerate(humanoid.bones.arms):
        rig_to_hand, chains = _calibrate_hand(humanoid, side)
        # Some capture skeletons have placeholder fingers that start at the wrist and hold noise.
        min_distance = _MIN_KNUCKLE_DISTANCE * humanoid.skeleton.compute_rest_distance(
            arm.lower, arm.end
        )
        knuckle_joints = [chain.joints[0] for chain in chains if chain.finger]
        if not any(
            humanoid.skeleton.compute_rest_distance(arm.end, joint) > min_distance
            for joint in knuckle_joints
        ):
            continue
        world_to_wrist = invert_rotations(take.world_rotations[:, [arm.end]])
        angles_by_finger: dict[int, Array] = {}
        for chain in chains:
            rotations = world_to_wrist @ take.world_rotations[:, chain.joints]
            is_animated |= bool(np.abs(rotations - np.eye(3)).max() > _REST_TOLERANCE)
            frames = rig_to_hand @ rotations @ (rig_to_hand.T @ chain.rest_frames)
            padded_frames = frames[:, np.minimum(range(3), len(chain.joints) - 1)]
            finger_angles = compute_joint_angles(padded_frames, chain.finger)
            if len(chain.joints) == 2:
                finger_angles[:, 1] /= 1 + _DISTAL_FRACTION * _DISTAL_TO_MIDDLE_RATIO
                finger_angles[:, 2] = _DISTAL_TO_MIDDLE_RATIO * finger_angles[:, 1]
            angles_by_finger.setdefault(chain.finger, finger_angles)
        if 0 in angles_by_finger:
            angles[:, side, 0] = angles_by_finger.pop(0)
        for finger_index in range(1, 5):
            nearest_finger_key = min(
                (abs(other_finger - finger_index), -other_finger)
                for other_finger in angles_by_finger
            )
            angles[:, side, finger_index] = angles_by_finger[-nearest_finger_key[1]]
    return angles if is_animated else None


def compute_bone_rotations(humanoid: Humanoid, side: int, angles: Array) -> dict[int, Array]:
    """Return joint -> (frames, 3, 3) rotation from rest, relative to the wrist, in the rig's axes.

    `angles` is (frames, 5, 5) radians for the hand on `side`, which is 0 for the left.
    """
    rig_to_hand, chains = _calibrate_hand(humanoid, side)
    if not chains:
        return {}
    angles = angles.copy()
    if len(humanoid.hands[side].fingers) == 1:  # a mitten neither spreads nor twists
        angles[:, 1:, SPREAD:] = 0
    for finger_index in {chain.finger for chain in chains if len(chain.joints) == 2}:
        angles[:, finger_index, 1] += _DISTAL_FRACTION * angles[:, finger_index, 2]
    frames = compute_segment_frames(angles)
    return {
        joint: rig_to_hand.T @ frames[:, chain.finger, index] @ (rest_frame.T @ rig_to_hand)
        for chain in chains
        for index, (joint, rest_frame) in enumerate(
            zip(chain.joints, chain.rest_frames, strict=True)
        )
    }


def _calibrate_hand(humanoid: Humanoid, side: int) -> tuple[Array, list[_Chain]]:
    """Return the (3, 3) map from the rig's rest axes to hand space, and the hand's bone chains.

    For the right hand the map includes a reflection.
    """
    skeleton, hand, wrist = humanoid.skeleton, humanoid.hands[side], humanoid.bones.arms[side].end
    rig_to_hand = (np.diag(REFLECTION_SIGNS) if side else np.eye(3)) @ humanoid.rest_to_tpose[wrist]
    finger_chains = hand.fingers
    if finger_chains:  # flexion is measured from the palm, which may rest slightly flexed
        knuckle_positions = skeleton.rest[[chain[0] for chain in finger_chains]]
        palm_vector = rig_to_hand @ (knuckle_positions.mean(axis=0) - skeleton.rest[wrist])
        pitch = np.clip(
            np.arctan2(palm_vector @ Y, palm_vector @ X + 1e-9), -_MAX_PALM_PITCH, _MAX_PALM_PITCH
        )
        rig_to_hand = from_rotation_vectors(np.array([0, 0, -pitch])) @ rig_to_hand
    if not hand.thumb:  # find_hand orders fingers by their distance from the thumb
        finger_chains = sorted(
            finger_chains, key=lambda chain: -rig_to_hand[2] @ skeleton.rest[chain[0]]
        )
    source_fingers = _SOURCE_FINGERS.get(len(finger_chains)) or [
        min(i + 1, 4) for i in range(len(finger_chains))
    ]
    chains = []
    for finger_index, chain in [(0, hand.thumb), *zip(source_fingers, finger_chains, strict=True)]:
        joints = [
            joint for joint in chain[:3] if not humanoid.names.has_keyword(joint, *END_KEYWORDS)
        ]
        if not joints:
            continue
        offsets = [
            *np.diff(skeleton.rest[chain], axis=0),
            skeleton.tips.get(chain[-1], np.zeros(3)),
        ]
        frames = [BASE_FRAMES[finger_index]]
        for index, offset in enumerate(offsets[: len(joints)]):
            direction, previous_direction = (
                normalize_vectors(rig_to_hand @ offset),
                frames[-1][:, 0],
            )
            is_tip = index == len(chain) - 1
            if compute_norm(direction) < 0.5 or (
                is_tip and compute_dot_product(direction, previous_direction) < _MIN_TIP_COSINE
            ):
                direction = previous_direction
            frames.append(compute_swing_rotation(previous_direction, direction) @ frames[-1])
        chains.append(_Chain(finger_index, joints, np.array(frames[1:])))
    return rig_to_hand, chains
