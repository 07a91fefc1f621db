"""Sequences of blocks. Each block is generated with the end of the previous one as its context."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from motiondoor.constraints.root_trajectory import Polyline
from motiondoor.errors import PlanError
from motiondoor.inference.sampler import ProgressCallback
from motiondoor.motion.motion import Motion, concatenate_motions
from motiondoor.plan.schema import MAX_SECONDS, Period, Plan
from motiondoor.request import KeyPose, Mark, Request

RequestRunner = Callable[[Request, ProgressCallback | None], tuple[Motion, Plan]]
_CONTEXT_SECONDS = 2
_ESTIMATED_BLOCK_SECONDS = 3  # for splitting a path, if a block has no duration


def run_blocks(
    run_request: RequestRunner,
    has_root_motion: Callable[[str], bool],
    request: Request,
    progress: ProgressCallback | None,
) -> tuple[Motion, Plan]:
    """Run each of `request.blocks` as a request, and concatenate the motions and the plans.

    `has_root_motion` takes a block's prompt. The path, speed and direction apply where it is true.
    """
    motions, periods, notes = list[Motion](), list[Period](), list[str]()
    context_motion, start_time = request.over, 0.0
    paths = _split_path_by_block(request, has_root_motion)
    for index, block in enumerate(request.blocks):
        is_last_block = index == len(request.blocks) - 1
        end_time = (
            np.inf if is_last_block else start_time + (block.seconds or 0) - 0.5 / request.fps
        )
        fields: dict[str, object] = block.model_dump() | {
            "blocks": [],
            "marks": _select_marks_in_range(request.marks, start_time, end_time),
            "poses": _select_poses_in_range(request.poses, start_time, end_time),
            "over": context_motion,
            "path": paths[index],
        }
        if block.seed is None and request.seed is not None:
            fields["seed"] = (request.seed + index) % 2**64
        if request.overrides_velocity and not has_root_motion(block.prompt):
            fields |= {"speed": None, "direction": None}
        block_progress = _scale_progress(progress, index, len(request.blocks))
        motion, plan = run_request(request.model_copy(update=fields), block_progress)
        motions.append(motion)
        periods += plan.periods
        notes += plan.notes
        context_motion = concatenate_motions(motions[-2:])[-round(_CONTEXT_SECONDS * request.fps) :]
        start_time += motion.seconds
        if start_time > MAX_SECONDS + 1:
            raise PlanError(
                f"The first {index + 1} blocks last {start_time:.0f} s, "
                f"and the limit is {MAX_SECONDS:g} s."
            )
    return concatenate_motions(motions), Plan(tuple(periods), {"notes": notes})


def _scale_progress(
    progress: ProgressCallback | None, block_index: int, block_count: int
) -> ProgressCallback | None:
    return (lambda fraction: progress((block_index + fraction) / block_count)) if progress else None


def _split_path_by_block(
    request: Request, has_root_motion: Callable[[str], bool]
) -> list[list[list[float]]]:
    """Divide the path among the blocks with root motion, in proportion to their durations.

    A stationary first block gets the first two points, which set its position and facing.
    """
    if len(request.path) < 2:
        return [[] for _ in request.blocks]
    weights = np.array(
        [
            (block.seconds or _ESTIMATED_BLOCK_SECONDS) * has_root_motion(block.prompt)
            for block in request.blocks
        ]
    )
    if not weights.any():
        raise PlanError('A path requires a block with root motion, such as "walk"; none has any.')
    points = Polyline(np.array(request.path)).points
    split_indices = (
        (np.cumsum([0, *weights]) / weights.sum() * (len(points) - 1)).round().astype(int)
    )
    paths: list[list[list[float]]] = [
        points[first_index : last_index + 1].tolist() if last_index > first_index else []
        for first_index, last_index in pairwise(split_indices)
    ]
    return [paths[0] or points[:2].tolist(), *paths[1:]]


def _select_marks_in_range(marks: list[Mark], start_time: float, end_time: float) -> list[Mark]:
    """Return the marks in the range, relative to `start_time`. A hold is clipped to the range."""
    selected_marks = []
    for mark in marks:
        if (
            start_time - 1e-6 <= mark.second < end_time
            or mark.second < start_time < mark.end_second
        ):
            field_updates = {"second": max(mark.second - start_time, 0)}
            if mark.until is not None:
                field_updates["until"] = max(min(mark.until, end_time) - start_time, 0)
            selected_marks.append(mark.model_copy(update=field_updates))
    return selected_marks


def _select_poses_in_range(
    poses: list[KeyPose], start_time: float, end_time: float
) -> list[KeyPose]:
    """Return the key poses in the range, with their times relative to `start_time`."""
    return [
        key_pose.model_copy(update={"second": max(key_pose.second - start_time, 0)})
        for key_pose in poses
        if start_time - 1e-6 <= key_pose.second < end_time
    ]
