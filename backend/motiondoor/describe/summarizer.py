"""Rule-based conversion of detected attributes to a plan."""

from functools import cache

import numpy as np

from motiondoor.arrays import Array, X, Z, compute_norm
from motiondoor.describe.attribute_detection import PartAttributes, detect_attributes
from motiondoor.describe.fine_grained import BIN_COUNT
from motiondoor.describe.pose_batch import PoseBatch, compute_velocity
from motiondoor.describe.statistics import load_statistics
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.motion.features import FPS
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.plan.attribute_vocabulary import (
    KIND_BY_PART,
    MODIFIERS,
    SPEED_ATTRIBUTES,
    Kind,
    load_vocabulary,
    mirror_to_left_side,
)
from motiondoor.plan.schema import Period, Plan

MIN_PERIOD_SECONDS = 1.0
MAX_PERIOD_SECONDS = 2.0
ATTRIBUTES_PER_PHRASE = 3
# Attributes that qualify another attribute, and have low salience.
_DETAIL_ATTRIBUTES = frozenset(
    "knee_straight curved along_torso "
    "still straight head_level tall elbow_straight elbow_bent elbow_raised palm_up palm_down "
    "palm_forward moves_up moves_down moves_forward moves_back moves_out moves_in moves_left "
    "moves_right rotates_left rotates_right bends extends long_steps short_steps starts".split()
)
_OMITTED_ATTRIBUTES = ("moderate", "steady", "once")


def describe_motion(motion: Motion) -> Plan:
    """Return the plan of `motion`, with at most 10 periods unless it is longer than 20 s."""
    pose_batch = PoseBatch.from_motion(motion)
    frame_count = pose_batch.facing.shape[1]
    period_count = int(np.clip(frame_count / FPS // MIN_PERIOD_SECONDS, 1, BIN_COUNT))
    period_count = max(period_count, int(np.ceil(frame_count / FPS / MAX_PERIOD_SECONDS)))
    boundaries = snap_boundaries_to_pauses(
        np.linspace(0, frame_count, period_count + 1),
        compute_pose_change_rate(pose_batch)[0],
        0.25 * frame_count / period_count,
    )
    attributes_by_part = detect_attributes(
        pose_batch, np.repeat(np.arange(period_count), np.diff(boundaries))[None]
    )
    periods: list[Period] = []
    for period_index, seconds in enumerate(
        (np.diff(boundaries) / frame_count * motion.seconds).tolist()
    ):
        phrases = {
            part: _build_phrase(part, part_attributes, period_index)
            for part, part_attributes in attributes_by_part.items()
        }
        periods.append(Period({part: text for part, text in phrases.items() if text}, seconds))
    return Plan(tuple(periods))


def compute_pose_change_rate(pose_batch: PoseBatch) -> Array:
    """Return the (clips, frames) mean joint speed in m/s, without the root's translation.

    Its minima are the boundaries between movements.
    """
    relative_positions = pose_batch.positions - pose_batch.get_position(Joint.PELVIS)[
        :, :, None
    ] * (X + Z)
    return smooth_signal(
        compute_norm(compute_velocity(relative_positions)).mean(axis=-1), 1.5, axis=1
    )


def snap_boundaries_to_pauses(boundaries: Array, change_rate: Array, radius_frames: float) -> Array:
    """Move each inner boundary to the minimum of (frames,) `change_rate` within `radius_frames`.

    `boundaries` is (periods + 1,) fractional frame indices; the result is integer.
    """
    boundaries = boundaries.round().astype(int)
    shifts = np.arange(-int(radius_frames), int(radius_frames) + 1)
    candidate_frames = np.clip(boundaries[1:-1, None] + shifts, 1, len(change_rate) - 1)
    cost = change_rate[candidate_frames].round(4) + 1e-3 * np.abs(shifts)
    boundaries[1:-1] = candidate_frames[np.arange(len(candidate_frames)), cost.argmin(axis=1)]
    return boundaries


@cache
def compute_salience(kind: Kind) -> Array:
    """Return (attributes,) priorities for a phrase, higher for rare ones, as in the paper."""
    frequencies = load_statistics()["facts"][kind]
    names = list(load_vocabulary(kind).index_by_name)
    rarity = np.array([-np.log(frequencies[name] + 0.002) for name in names])
    return np.where([name in _DETAIL_ATTRIBUTES for name in names], 0.4 * rarity, 2 + rarity)


def _build_phrase(part: str, part_attributes: PartAttributes, period_index: int) -> str:
    kind = KIND_BY_PART[part]
    attributes = load_vocabulary(kind).attributes
    active_indices = np.flatnonzero(part_attributes.active_mask[period_index]).tolist()
    candidate_indices = [index for index in active_indices if index >= len(MODIFIERS)]
    selected_indices = sorted(
        sorted(candidate_indices, key=lambda index: -compute_salience(kind)[index])[
            :ATTRIBUTES_PER_PHRASE
        ]
    )
    clauses = [
        (
            attributes[index].onset_paraphrases
            if part_attributes.onset_mask[period_index, index]
            else attributes[index].paraphrases
        )[0]
        for index in selected_indices
    ]
    if clauses:
        modifiers = [attributes[index] for index in active_indices if index < len(MODIFIERS)]
        stated_modifiers = [
            modifier
            for modifier in modifiers
            if modifier.name not in _OMITTED_ATTRIBUTES
            or (kind == "trajectory" and modifier.name in SPEED_ATTRIBUTES)
        ]
        clauses += [modifier.paraphrases[0] for modifier in stated_modifiers]
    return mirror_to_left_side(part, ", ".join(clauses))
