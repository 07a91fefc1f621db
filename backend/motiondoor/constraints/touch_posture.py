"""The posture at a touch mark, where the mark's height or a seat contradicts the plan."""

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array, compute_norm, find_true_spans
from motiondoor.constraints.inpainting import InpaintingContext
from motiondoor.constraints.position_marks import MAX_SEATED_REACH, SeatedTouch
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.inference.root_control import BEARINGS
from motiondoor.motion.features import TOKENS_PER_SECOND
from motiondoor.plan.body_parts import ARM_PARTS, BodyPart
from motiondoor.request import Mark, Request

LOW_REACH_ATTRIBUTES = ("on_floor", "at_foot", "down_forward")  # of an arm
MAX_SQUAT_HEIGHT = 0.5  # meters: a higher point is touched without a squat
_MAX_LOW_REACH_GAP_SECONDS = 4.0  # a low reach further from a touch is a separate action
_SEAT_HEIGHT = 0.45  # meters, assumed without a sit mark


def classify_seated_touches(
    request: Request, encoded_plan: EncodedPlan, context: InpaintingContext | None
) -> list[Mark]:
    """Return the sorted `request.marks`, with SeatedTouch for each touch from the initial seat.

    That is a touch within reach, before any root motion, for which the plan or `context` is seated.
    """
    marks, period_indices = list(request.marks), encoded_plan.period_of_token
    if request.path or request.overrides_velocity:
        return marks
    is_moving = encoded_plan.has_attribute(BodyPart.TRAJECTORY, *BEARINGS)[period_indices]
    is_seated = encoded_plan.has_attribute(BodyPart.LEFT_LEG, "seated")[period_indices]
    seat_position, starts_seated = np.array([0, _SEAT_HEIGHT, 0]), False
    if context:
        seat_position[GROUND_AXES] = context.start_position
        starts_seated = context.classify_start_posture() == "seated"
    is_low_reach = _detect_low_reaches(encoded_plan)
    for index, mark in enumerate(marks):
        token_index = min(int(mark.second * TOKENS_PER_SECOND), len(period_indices) - 1)
        if mark.kind != "touch" or is_moving[: token_index + 1].any():
            break
        if compute_norm(mark.point - seat_position) >= MAX_SEATED_REACH:
            break
        # From a seat, a plan stands up only to reach down; any other standing plan is kept.
        if not (is_seated[token_index] or (starts_seated and is_low_reach.any())):
            break
        marks[index] = SeatedTouch(**dict(mark), overrides_plan=not is_seated[token_index])
    return marks


def find_contradicted_reaches(
    encoded_plan: EncodedPlan, marks: list[Mark], first_token: int
) -> list[tuple[int, int]]:
    """Return the half-open token ranges in which the plan reaches down for a raised touch.

    Each touch is matched to the nearest low reach. `first_token` is the token at second 0.
    """
    spans = find_true_spans(_detect_low_reaches(encoded_plan))
    min_height_by_span: dict[tuple[int, int], float] = {}
    for mark in marks:
        if mark.kind == "touch" and spans:
            token_index = first_token + mark.second * TOKENS_PER_SECOND
            gap, span = min(
                (max(span[0] - token_index, token_index - span[1]), span) for span in spans
            )
            if gap <= _MAX_LOW_REACH_GAP_SECONDS * TOKENS_PER_SECOND:
                min_height_by_span[span] = min(min_height_by_span.get(span, np.inf), mark.point[1])
    return [span for span, height in min_height_by_span.items() if height >= MAX_SQUAT_HEIGHT]


def _detect_low_reaches(encoded_plan: EncodedPlan) -> Array:
    """Return a (tokens,) mask of the periods that bend to reach down, and of the rise after."""
    is_low_posture = encoded_plan.has_attribute(BodyPart.SPINE, "bent_forward", "bent_double")
    is_low_posture = is_low_posture | encoded_plan.has_attribute(BodyPart.LEFT_LEG, "squatting")
    is_low_posture &= np.any(
        [encoded_plan.has_attribute(arm, *LOW_REACH_ATTRIBUTES) for arm in ARM_PARTS], axis=0
    )
    is_rising = encoded_plan.has_attribute(BodyPart.TRAJECTORY, "rises")
    is_low_posture[1:] |= is_low_posture[:-1] & is_rising[1:]
    return is_low_posture[encoded_plan.period_of_token]
