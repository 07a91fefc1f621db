"""Pipeline step 1: the durations of a clip and of its plan's periods."""

from dataclasses import dataclass, replace

import numpy as np

from motiondoor.constraints.inpainting import InpaintingContext
from motiondoor.constraints.marks import get_remaining_path, resolve_durations
from motiondoor.constraints.touch_posture import classify_seated_touches
from motiondoor.errors import PlanError
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.inference.model import Model
from motiondoor.motion.features import FPS, FRAMES_PER_TOKEN
from motiondoor.motion.motion import Motion
from motiondoor.plan.schema import MAX_SECONDS, Period, Plan
from motiondoor.request import KeyPose, Request

DEFAULT_PERIOD_SECONDS, MIN_PLAN_SECONDS = 1.8, 3.0  # for a plan without durations
_IDLE_PADDING_SECONDS = 0.6  # the transition to the idle pose; leaving it takes half as long


@dataclass(frozen=True)
class ClipTiming:
    """A request and its plan, on a fixed timeline.

    Model frames are at FPS and include the context. Output frames are at `request.fps`.
    """

    request: Request  # with sorted marks, the idle key poses, and only the remaining path
    context: InpaintingContext | None
    plan: Plan  # including the idle padding
    reported_plan: Plan  # excluding it
    encoded_plan: EncodedPlan  # of `plan`, without context tokens
    seconds: float

    @property
    def output_frame_count(self) -> int:
        return max(1, round(self.seconds * self.request.fps))

    @property
    def context_token_counts(self) -> tuple[int, int]:
        """The number of context tokens before and after the clip."""
        return self.context.count_context_tokens(self.seconds) if self.context else (0, 0)

    @property
    def first_model_frame(self) -> int:
        """The model frame at second 0."""
        return self.context_token_counts[0] * FRAMES_PER_TOKEN

    def get_model_frame(self, second: float) -> int:
        """Return the model frame at `second`, clamped to the end of the clip."""
        frame_count = len(self.encoded_plan.period_of_token) * FRAMES_PER_TOKEN
        return self.first_model_frame + min(round(second * FPS), frame_count - 1)


def resolve_timing(
    model: Model, request: Request, plan: Plan, idle_pose: Motion | None = None
) -> ClipTiming:
    """Fit the periods of `plan` to the duration, path, marks and key poses of `request`.

    If `idle_pose` is given, it becomes a key pose at both ends.
    """
    context = InpaintingContext.from_request(request)
    seconds = request.seconds or compute_default_duration(plan)
    plan = padded_plan = context.filter_plan_parts(plan) if context else plan
    durations = plan.compute_durations(seconds)
    if idle_pose is not None:
        padded_plan, durations = _add_idle_padding(
            plan, durations, preserve_total=bool(request.seconds)
        )
    encoded_plan = EncodedPlan.from_plan(model, request.prompt, padded_plan, durations)
    if context:
        path = get_remaining_path(request, encoded_plan, context.start_position)
        request = request.model_copy(update={"path": path})
    if request.marks or request.path or request.poses:
        marks = sorted(request.marks, key=lambda mark: mark.second)
        request = request.model_copy(update={"marks": marks})
        durations = resolve_durations(encoded_plan, durations, request)
        encoded_plan = EncodedPlan.from_plan(model, request.prompt, padded_plan, durations)
        # Look marks only rotate the finished motion, so the later steps do not see them.
        request = request.model_copy(
            update={"marks": [sorted_mark for sorted_mark in marks if sorted_mark.kind != "look"]}
        )
        marks = classify_seated_touches(request, encoded_plan, context)
        request = request.model_copy(update={"marks": marks})
    seconds = request.seconds or sum(durations)
    if idle_pose is not None:
        idle_poses = [KeyPose(second=time_seconds, pose=idle_pose) for time_seconds in (0, seconds)]
        request = request.model_copy(update={"poses": idle_poses + request.poses})
    return ClipTiming(
        request=request,
        context=context,
        plan=padded_plan.set_durations(durations),
        reported_plan=plan.set_durations(durations if idle_pose is None else durations[1:-1]),
        encoded_plan=encoded_plan,
        seconds=seconds,
    )


def compute_default_duration(plan: Plan) -> float:
    """Return the duration of `plan` in seconds, for a request that specifies none."""
    seconds = sum(period.seconds or DEFAULT_PERIOD_SECONDS for period in plan.periods)
    if seconds > MAX_SECONDS + 1:
        raise PlanError(f"The plan lasts {seconds:.0f} s, and the limit is {MAX_SECONDS:g} s.")
    return seconds if plan.seconds else max(seconds, MIN_PLAN_SECONDS)


def _add_idle_padding(
    plan: Plan, durations: list[float], *, preserve_total: bool
) -> tuple[Plan, list[float]]:
    """Add an unconditioned period at each end, for the transitions from and to the idle pose."""
    padded_durations = np.array([_IDLE_PADDING_SECONDS / 2, *durations, _IDLE_PADDING_SECONDS])
    periods = (Period({}), *plan.periods, Period({}))
    scale = sum(durations) / padded_durations.sum() if preserve_total else 1
    return replace(plan, periods=periods), (scale * padded_durations).tolist()
