"""The shape of each hand, as a plan's arm phrases give it. The body model has no fingers."""

import re
from typing import Literal, get_args

import numpy as np
from scipy.ndimage import gaussian_filter1d

from motiondoor.arrays import Array
from motiondoor.plan.body_parts import ARM_PARTS
from motiondoor.plan.phrase_text import split_clauses
from motiondoor.plan.schema import Plan

HandShape = Literal[
    "relaxed",
    "fist",
    "open",
    "pointing",
    "thumbs_up",
    "v_sign",
    "pinch",
    "cup_grip",
    "handle_grip",
    "claw",
]
HAND_SHAPES: tuple[HandShape, ...] = get_args(HandShape)
# A clause that is exactly one of these is not embedded for the body model.
HAND_SHAPE_PHRASES: dict[HandShape, str] = {
    "relaxed": "fingers relaxed",
    "fist": "fingers in a fist",
    "open": "fingers open",
    "pointing": "finger points",
    "thumbs_up": "thumb up",
    "v_sign": "fingers in a v sign",
    "pinch": "fingers pinch",
    "cup_grip": "fingers around a cup",
    "handle_grip": "fingers around a handle",
    "claw": "fingers clawed",
}
_SHAPE_BY_PHRASE = {phrase: shape for shape, phrase in HAND_SHAPE_PHRASES.items()}
# For free-text phrases. The first match wins.
_SHAPE_PATTERNS: tuple[tuple[HandShape, str], ...] = (
    ("relaxed", r"\bfingers relaxed"),
    ("thumbs_up", r"\bthumbs[ -]up\b|\bthumb points up"),
    ("v_sign", r"\b(v|peace|victory)[ -]sign"),
    ("open", r"\bfingers (open|spread|splay)|\bopen(ed)? (hand|palm)"),
    ("pointing", r"(?<!elbow )(?<!elbows )\bpoint(s|ing)\b|\bindex finger"),
    ("pinch", r"\bpinch"),
    ("claw", r"\bclaw"),
    ("cup_grip", r"\b(a|the) (cup|mug|glass|bottle)\b"),
    ("fist", r"\b(fist|punch|jab|uppercut|clench)"),
    ("handle_grip", r"\b(grip|grasp|clutch|sword\b|handle\b)"),
    ("open", r"\b(wav(e|es|ing)|clap\w*|palms?|salut\w+|flat|on the floor)\b"),
)
_TRANSITION_SIGMA_SECONDS = 0.08


def parse_hand_shape(phrase: str) -> HandShape:
    """Return the shape of the last clause in HAND_SHAPE_PHRASES, or else of the first keyword."""
    for clause in reversed(split_clauses(phrase)):
        if clause in _SHAPE_BY_PHRASE:
            return _SHAPE_BY_PHRASE[clause]
    text = phrase.lower()
    return next(
        (shape for shape, pattern in _SHAPE_PATTERNS if re.search(pattern, text)), "relaxed"
    )


def compute_shape_weights(plan: Plan, frame_count: int, fps: float, loop: bool = False) -> Array:
    """Return (frame_count, 2 hands, shapes) weights that sum to 1, cross-faded over time."""
    shape_indices = [
        [HAND_SHAPES.index(parse_hand_shape(period.phrases.get(part, ""))) for part in ARM_PARTS]
        for period in plan.periods
    ]
    period_end_frames = np.cumsum(plan.compute_durations(frame_count / fps))[:-1] * fps
    weights = np.eye(len(HAND_SHAPES))[shape_indices][
        np.searchsorted(period_end_frames, np.arange(frame_count) + 0.5)
    ]
    sigma = _TRANSITION_SIGMA_SECONDS * fps
    return gaussian_filter1d(weights, sigma, axis=0, mode="wrap" if loop else "nearest")
