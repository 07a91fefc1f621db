"""A phase signal for each part with a periodic movement, for even rhythms and exact counts.

Tokens that are sampled in parallel do not converge on a common phase without it. Phase 0 is the
movement's minimum (hands together, feet down), and pi is its maximum.
"""

from collections.abc import Collection

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.features import FPS, FRAMES_PER_TOKEN
from motiondoor.plan.attribute_vocabulary import (
    COUNT_ATTRIBUTES,
    KIND_BY_PART,
    SPEED_ATTRIBUTES,
    Kind,
    decode_attributes,
    load_vocabulary,
)
from motiondoor.plan.schema import PART_NAMES

PHASE_SIGNAL_WIDTH = len(PART_NAMES) * 4
# Default frequencies in Hz. The first listed attribute that a phrase states sets its part's phase.
CYCLE_FREQUENCIES: dict[Kind, dict[str, float]] = {
    "arm": {
        "claps": 1.7,
        "waves": 1.5,
        "circles": 1.0,
        "side_to_side": 1.2,
        "up_and_down": 1.4,
        "back_and_forth": 1.4,
        "punches": 1.3,
        **dict.fromkeys(("strikes_down", "strikes_up", "sweeps_in", "sweeps_out"), 1.0),
    },
    "leg": {
        "hops": 1.8,
        "jumps": 1.5,
        "runs": 1.35,
        "walks": 0.85,
        "steps_in_place": 0.85,
        "high_steps": 0.85,
        "crawls": 0.6,
        "bounces": 1.0,
        "swings": 0.7,
        **dict.fromkeys(("kicks_forward", "kicks_side", "kicks_back", "stomps"), 0.9),
    },
    "spine": {
        "nods": 1.4,
        "shakes_head": 1.4,
        "looks_around": 0.35,
        "sways": 0.55,
        "twists": 0.55,
        "rocks": 0.6,
        "hips_sway": 0.7,
    },
    "trajectory": {"jumps": 1.5, "bobs": 0.9, "side_to_side": 0.5, "back_and_forth": 0.5},
}
# A cycle of these is two steps, and the legs alternate.
GAITS = ("runs", "walks", "steps_in_place", "high_steps", "crawls")
# These occur once, at the center of their period, unless the phrase states a count.
EVENT_ATTRIBUTES = ("punches", "hops", "jumps", "strikes", "sweeps", "kicks", "stomps")
_SPEED_EXPONENTS = {"jumps": 0, "hops": 0, "runs": 0.4}  # gravity constrains these frequencies
_SPEED_FACTORS = np.array([0.72, 0.86, 1.0, 1.15, 1.28])


def encode_phases(phase: Array) -> Array:
    """Return (..., tokens, PHASE_SIGNAL_WIDTH) sinusoids, at two samples per token.

    `phase` is (..., frames, 6) radians, and NaN for a part without a periodic movement.
    """
    phase_samples = phase[..., :: FRAMES_PER_TOKEN // 2, :]
    sinusoids = np.nan_to_num(
        np.concatenate([np.cos(phase_samples), np.sin(phase_samples)], axis=-1)
    )
    return sinusoids.reshape(*phase.shape[:-2], -1, PHASE_SIGNAL_WIDTH).astype(np.float32)


def compute_phase_signals(
    phrases: Array,
    repeat_counts: Array,
    alternating: Array,
    period_of_token: Array,
    loop: bool = False,
) -> tuple[Array, Array]:
    """Return (tokens, PHASE_SIGNAL_WIDTH) signals, and a copy of `phrases` with resolved counts.

    `phrases` is attribute-aligned (periods, 6, embedding). The other arrays are the fields of an
    EncodedPlan. In the copy, "repeatedly" is replaced by the signal's cycle count, because the
    model reads it as five or more cycles, which is too fast for a short period.
    """
    phrases = phrases.copy()
    frame_counts = np.bincount(period_of_token, minlength=len(phrases)) * FRAMES_PER_TOKEN
    phase_increments, phase_offsets = np.zeros((2, frame_counts.sum(), len(PART_NAMES)))
    for period_index in np.flatnonzero(frame_counts):
        stated_attributes = {
            part: decode_attributes(kind, embedding)
            for (part, kind), embedding in zip(
                KIND_BY_PART.items(), phrases[period_index], strict=True
            )
        }
        period_frames = slice(
            frame_counts[:period_index].sum(), frame_counts[: period_index + 1].sum()
        )
        for part_index, (part, kind) in enumerate(KIND_BY_PART.items()):
            if attribute := next(
                (name for name in CYCLE_FREQUENCIES[kind] if name in stated_attributes[part]), None
            ):
                # Gaits and jumps also take their speed and count from the trajectory.
                trajectory_attributes = (
                    stated_attributes["trajectory"] if attribute in (*GAITS, "jumps") else set()
                )
                phase_increments[period_frames, part_index] = _compute_phase_increments(
                    kind,
                    attribute,
                    stated_attributes[part] | trajectory_attributes,
                    repeat_counts[period_index, part_index],
                    int(frame_counts[period_index]),
                )
                if COUNT_ATTRIBUTES[-1] in stated_attributes[part]:
                    cycle_count = min(
                        round(phase_increments[period_frames, part_index].sum()),
                        len(COUNT_ATTRIBUTES),
                    )
                    count_indices = [
                        load_vocabulary(kind).index_by_name[name] for name in COUNT_ATTRIBUTES
                    ]
                    phrases[period_index, part_index, count_indices] = (
                        np.arange(1, len(COUNT_ATTRIBUTES) + 1) == cycle_count
                    )
                is_alternating = attribute in GAITS or (kind == "arm" and alternating[period_index])
                phase_offsets[period_frames, part_index] = 0.5 * (
                    is_alternating and part.startswith("right")
                )
    if loop:  # an integer cycle count makes the phase periodic
        total_cycles = phase_increments.sum(axis=0)
        phase_increments *= np.maximum(total_cycles.round(), 1) / np.maximum(total_cycles, 1e-9)
    cumulative_cycles = np.cumsum(phase_increments, axis=0) - phase_increments
    # The phase restarts at 0 after each frame without a periodic movement.
    cumulative_cycles -= np.maximum.accumulate(
        np.where(phase_increments == 0, cumulative_cycles, 0), axis=0
    )
    phase = np.where(phase_increments > 0, 2 * np.pi * (cumulative_cycles + phase_offsets), np.nan)
    return encode_phases(phase), phrases


def compute_tempo(kind: Kind, attribute: str, stated_attributes: Collection[str]) -> float:
    """Return the frequency in Hz of `attribute`, at the speed that `stated_attributes` include."""
    speed_factors = (
        factor
        for name, factor in zip(SPEED_ATTRIBUTES, _SPEED_FACTORS, strict=True)
        if name in stated_attributes
    )
    return float(
        CYCLE_FREQUENCIES[kind][attribute]
        * next(speed_factors, 1.0) ** _SPEED_EXPONENTS.get(attribute, 1)
    )


def _compute_phase_increments(
    kind: Kind, attribute: str, stated_attributes: set[str], repeat_count: float, frame_count: int
) -> Array:
    """Return the (frame_count,) fraction of a cycle that elapses in each frame of a period."""
    repeat_count = repeat_count or next(
        (value for value, name in enumerate(COUNT_ATTRIBUTES[:-1], 1) if name in stated_attributes),
        0,
    )
    increment = compute_tempo(kind, attribute, stated_attributes) / FPS
    if (
        attribute.startswith(EVENT_ATTRIBUTES)
        and repeat_count < 2
        and COUNT_ATTRIBUTES[-1] not in stated_attributes
    ):
        cycle_frame_count = min(frame_count, round(1 / increment))
        return np.pad(
            np.full(cycle_frame_count, 1 / cycle_frame_count),
            ((frame_count - cycle_frame_count) // 2, (frame_count - cycle_frame_count + 1) // 2),
        )
    return np.full(
        frame_count,
        (repeat_count / 2 if attribute in GAITS else repeat_count) / frame_count
        if repeat_count
        else increment,
    )
