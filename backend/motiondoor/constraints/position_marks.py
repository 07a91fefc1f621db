"""The marks that constrain the root, and the time for which each one holds it."""

import numpy as np

from motiondoor.arrays import GROUND_AXES, compute_norm
from motiondoor.motion.target_tracks import MAX_GAP_SECONDS, MIN_TRANSITION_SECONDS
from motiondoor.plan.body_parts import Side
from motiondoor.request import Mark

MAX_SEATED_REACH = 0.95  # meters from the seat
_MAX_STATIONARY_RADIUS = 0.4  # meters: a target that stays within it is followed without steps


class SeatedTouch(Mark):
    """A touch by a character that is seated without a sit mark."""

    overrides_plan: bool  # the plan stands up for it


class FollowingTouch(Mark):
    """A later point of a moving target that the character walks with."""


def select_position_marks(marks: list[Mark]) -> list[Mark]:
    """Return the marks that constrain the root, sorted by time.

    A touch does not if it starts while the previous mark holds, or is within reach of its seat.
    If it is held, it extends that mark's hold instead.
    """
    candidates = [mark for mark in marks if mark.kind in ("stand", "sit")]
    for side in Side:
        for touches in _group_touches(marks, side):
            candidates += _reduce_touches(touches)
    position_marks: list[Mark] = []
    # Of two simultaneous touches, the one that is listed first positions the root.
    touch_order = [(mark.second, mark.hand) for mark in marks if mark.kind == "touch"]
    candidates.sort(
        key=lambda mark: (
            mark.second,
            touch_order.index((mark.second, mark.hand)) if mark.kind == "touch" else -1,
        )
    )
    for candidate in candidates:
        previous_mark = position_marks[-1] if position_marks else None
        mark = candidate
        if isinstance(mark, FollowingTouch):
            if previous_mark and (previous_mark.kind, previous_mark.hand) == ("touch", mark.hand):
                release_time = min(previous_mark.end_second, mark.second - MIN_TRANSITION_SECONDS)
                position_marks[-1] = previous_mark.model_copy(
                    update={"until": max(release_time, previous_mark.second)}
                )
                position_marks.append(mark)
                continue
            mark = Mark(**dict(mark))
        if previous_mark and mark.kind == "touch":
            is_within_reach = (
                compute_norm(np.subtract(mark.point, previous_mark.point)) < MAX_SEATED_REACH
            )
            if mark.second <= previous_mark.end_second or (
                previous_mark.kind == "sit" and is_within_reach
            ):
                if mark.until is not None and mark.until > previous_mark.end_second:
                    position_marks[-1] = previous_mark.model_copy(update={"until": mark.until})
                continue
        position_marks.append(mark)
    return position_marks


def _group_touches(marks: list[Mark], side: Side) -> list[list[Mark]]:
    """Group one hand's touches, except the seated ones, into target tracks."""
    groups: list[list[Mark]] = []
    for mark in sorted(marks, key=lambda mark: mark.second):
        if mark.kind != "touch" or mark.hand != side or isinstance(mark, SeatedTouch):
            continue
        if groups and mark.second - groups[-1][-1].end_second <= MAX_GAP_SECONDS + 1e-6:
            groups[-1].append(mark)
        else:
            groups.append([mark])
    return groups


def _reduce_touches(touches: list[Mark]) -> list[Mark]:
    """Return one held mark if the track is within reach of one position, and else all of them."""
    if len(touches) == 1:
        return touches
    points = np.array([touch.point for touch in touches])
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    if compute_norm((points - center)[:, GROUND_AXES]).max() <= _MAX_STATIONARY_RADIUS:
        field_updates = {"point": tuple(center.tolist()), "until": touches[-1].end_second}
        return [touches[0].model_copy(update=field_updates)]
    return [touches[0], *(FollowingTouch(**dict(touch)) for touch in touches[1:])]
