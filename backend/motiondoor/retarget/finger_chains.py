"""Detection of a hand's finger chains, and their rotations for a curl value."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, Y, Z, compute_norm, normalize_vectors
from motiondoor.motion.fingers import FULL_CURL, THUMB_FULL_CURL
from motiondoor.motion.rotations import from_rotation_vectors
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.bone_mapping.name_tokens import END_KEYWORDS, BoneNames

_NON_FINGER_KEYWORDS = "slot handslot weapon prop item socket attach ik twist master".split()


@dataclass(frozen=True)
class Hand:
    """Joint indices per finger, from the knuckle. The last joint may only mark the tip."""

    thumb: list[int]
    fingers: list[list[int]]


def _is_in_palm(skeleton: Skeleton, names: BoneNames, joint: int) -> bool:
    is_branching = len(skeleton.get_children(joint)) > 1
    has_palm_name = names.has_keyword(joint, "metacarpal", "carpal", "palm")
    return (is_branching or has_palm_name) and not names.has_keyword(joint, "thumb")


def find_hand(skeleton: Skeleton, names: BoneNames, wrist: int, forearm_length: float) -> Hand:
    """Return the chains below `wrist`, index finger first. `forearm_length` is in rig units."""
    chains: dict[int, list[int]] = {}
    for leaf in skeleton.get_descendants(wrist):
        chain = skeleton.get_ancestors(leaf)[len(skeleton.get_ancestors(wrist)) :]
        if skeleton.get_children(leaf) or any(
            names.has_keyword(joint, *_NON_FINGER_KEYWORDS) for joint in chain
        ):
            continue
        while len(chain) > 2 and _is_in_palm(skeleton, names, chain[0]):
            chain = chain[1:]
        if len(chain) > 1 and skeleton.compute_rest_distance(wrist, leaf) < 1.6 * forearm_length:
            chains[chain[0]] = chain
    candidates = list(chains.values())
    thumb_chain = next((chain for chain in candidates if names.has_keyword(chain[0], "thumb")), [])
    if not thumb_chain and len(candidates) > 1:  # the thumb is the chain nearest to the wrist
        thumb_chain = min(
            candidates,
            key=lambda chain: (
                skeleton.compute_rest_distance(wrist, chain[1])
                + skeleton.compute_rest_distance(wrist, chain[-1])
            ),
        )
    finger_chains = [
        _trim_chain_to_knuckle(skeleton, wrist, chain)
        for chain in candidates
        if chain is not thumb_chain
    ]
    if thumb_chain:
        finger_chains.sort(
            key=lambda chain: skeleton.compute_rest_distance(thumb_chain[1], chain[0])
        )
        finger_chains.sort(key=lambda chain: not names.has_keyword(chain[0], "index"))
    return Hand(thumb_chain[:4], finger_chains)


def _trim_chain_to_knuckle(skeleton: Skeleton, wrist: int, chain: list[int]) -> list[int]:
    is_metacarpal = skeleton.compute_rest_distance(
        wrist, chain[0]
    ) < 0.5 * skeleton.compute_rest_distance(wrist, chain[1])
    return chain[is_metacarpal and len(chain) > 3 :][:4]


def compute_curl_rotations(
    skeleton: Skeleton, names: BoneNames, hand: Hand, rest_to_tpose: Array, sign: int, curls: Array
) -> dict[int, Array]:
    """Return joint -> (frames, 3, 3) rotation relative to the wrist, in the rig's axes.

    `curls` is (frames, 2), from 0 to 1: the index finger, then the other fingers. `rest_to_tpose`
    is the wrist's (3, 3) `rest_to_tpose`. `sign` is 1 for the left hand and -1 for the right.
    """
    rotations: dict[int, Array] = {}
    for finger_index, chain in enumerate([*hand.fingers, hand.thumb]):
        directions = np.diff(skeleton.rest[chain], axis=0) @ rest_to_tpose.T
        joints = [joint for joint in chain[:3] if not names.has_keyword(joint, *END_KEYWORDS)]
        curl = curls[:, min(finger_index, 1), None]
        if chain is hand.thumb:
            if not chain:
                break
            # The thumb flexes across the palm, relative to its rest direction.
            flexion_direction = np.array([0.25 * sign, -0.75, -1])
            axis = normalize_vectors(np.cross(directions.sum(axis=0), flexion_direction))
            angles = (curls[:, 1:] - 0.1) * np.cumsum(THUMB_FULL_CURL)
        else:
            axis = -sign * Z
            rest_angles = np.arctan2(-directions @ Y, compute_norm(directions * (1, 0, 1)))
            angles = curl * np.cumsum(FULL_CURL) - np.pad(rest_angles, (0, 3), "edge")[:3]
        chain_rotations = from_rotation_vectors(angles[..., None] * (axis @ rest_to_tpose))
        rotations |= {
            joint: chain_rotations[:, segment_index] for segment_index, joint in enumerate(joints)
        }
    return rotations
