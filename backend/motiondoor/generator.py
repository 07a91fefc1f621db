"""Text to motion: the library's entry point."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from motiondoor.arrays import Array
from motiondoor.constraints.ground import generate_on_ground
from motiondoor.constraints.inpainting import InpaintingContext
from motiondoor.constraints.pipeline import run_pipeline
from motiondoor.constraints.plan_rewrite import compute_planned_velocity
from motiondoor.constraints.sequence import run_blocks
from motiondoor.constraints.timing import compute_default_duration
from motiondoor.constraints.tracking import apply_tracking_marks
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.inference.finger_model import FILE_NAME, FingerModel
from motiondoor.inference.model import Model
from motiondoor.inference.sampler import Conditioning, ProgressCallback, Sampler
from motiondoor.motion.motion import Motion, concatenate_motions
from motiondoor.motion.root_motion import get_initial_root_transform, remove_root_translation
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, BodyPart
from motiondoor.plan.builtin import BuiltInPlanner
from motiondoor.plan.library import Posture
from motiondoor.plan.schema import Plan
from motiondoor.planner.learned_planner import PLANNER_SUBDIRECTORY, LearnedPlanner
from motiondoor.request import (
    BODY_PARTS,
    DEFAULT_FPS,
    Block,
    Ground,
    JointGroup,
    KeyPose,
    Mark,
    Request,
)

_IDLE_PHRASES = {
    BodyPart.SPINE: "upright, looking ahead",
    BodyPart.TRAJECTORY: "stays in place",
    **dict.fromkeys(ARM_PARTS, "arm hangs at the side"),
    **dict.fromkeys(LEG_PARTS, "stands planted"),
}


class Planner(Protocol):
    def plan(
        self, prompt: str, seconds: float | None = None, posture: Posture | None = None
    ) -> Plan: ...


class Generator:
    """A motion model and a planner. Create one with `Generator.load()`."""

    def __init__(self, model: Model, planner: Planner | None = None) -> None:
        self.model, self._planner_override = model, planner
        self.sampling = model.settings.sampling

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        backbone: str | Path | None = None,
        planner: Planner | None = None,
    ) -> "Generator":
        """Load the `model` and `backbone` directories. None selects the default."""
        generator = cls(Model(model, backbone), planner)
        if model is not None and (path := Path(model) / FILE_NAME).is_file():
            generator.finger_model = FingerModel.load(path)
        return generator

    @cached_property
    def finger_model(self) -> FingerModel:
        """The default finger model, unless the model directory contains one."""
        return FingerModel.load()

    @cached_property
    def planner(self) -> Planner:
        """The given planner, else the model directory's own, else the built-in one."""
        if self._planner_override:
            return self._planner_override
        if (self.model.directory / PLANNER_SUBDIRECTORY).is_dir():
            return LearnedPlanner(self.model.backbone.encode_text, self.model.directory)
        return BuiltInPlanner(self.model)

    @cached_property
    def idle_pose(self) -> Motion:
        """One standing frame at the origin, on which `from_idle` clips start and end."""
        pose = self.generate("stand", 2, 0, plan={"0": _IDLE_PHRASES})[30:31]
        return get_initial_root_transform(pose, 0).to_local(pose)

    def plan(self, prompt: str, seconds: float | None = None) -> Plan:
        """Return the plan for `prompt`, without generating motion."""
        request = Request.from_fields({"prompt": prompt, "seconds": seconds})
        return self.planner.plan(request.prompt, request.seconds)

    def generate(
        self,
        prompt: str = "",
        seconds: float | None = None,
        seed: int | None = None,
        *,
        plan: Plan | dict[str, Any] | None = None,
        fps: float = DEFAULT_FPS,
        blocks: Sequence[Block | Mapping[str, Any]] = (),
        loop: bool = False,
        in_place: bool = False,
        from_idle: bool = False,
        speed: float | None = None,
        direction: float | None = None,
        path: Sequence[Sequence[float]] | Array = (),
        marks: Sequence[Mark | Mapping[str, Any]] = (),
        poses: Sequence[KeyPose | Mapping[str, Any]] = (),
        ground: Ground | Mapping[str, Any] | None = None,
        over: Motion | None = None,
        start: float | None = None,
        parts: Sequence[JointGroup] = BODY_PARTS,
    ) -> Motion:
        """Generate a motion. Positions are in meters, in world space with Y up.

        Args:
            prompt: A description of the motion.
            seconds: The duration. By default the plan determines it.
            seed: The random seed. Equal arguments with equal seeds give equal motions.
            plan: A plan to use instead of the planner's.
            fps: The frame rate of the result.
            blocks: Consecutive prompts, instead of `prompt`.
            loop: Make the first frame follow the last.
            in_place: Remove the horizontal root translation.
            from_idle: Start and end on `idle_pose`.
            speed: The root speed in m/s.
            direction: The direction of travel, in degrees to the left of the facing.
            path: (points, 2) positions (x, z) for the root to follow.
            marks: Timed targets to stand at, sit on, touch or look at. `until` holds one.
            poses: Timed key poses.
            ground: A height field to walk on, with `origin`, `cell` and `heights`.
            over: An existing motion that the result continues or is inpainted into.
            start: The time in `over`, in seconds, at which the result starts; by default its end.
            parts: The joint groups to generate. The others are copied from `over`.

        Raises:
            RequestError: An argument is invalid, or conflicts with another.
            PlanError: The prompt, the plan or the constraints cannot be turned into motion.
        """
        request_fields = {
            "prompt": prompt,
            "seconds": seconds,
            "seed": seed,
            "plan": plan.to_dict() if isinstance(plan, Plan) else plan,
            "fps": fps,
            "blocks": blocks,
            "loop": loop,
            "in_place": in_place,
            "from_idle": from_idle,
            "speed": speed,
            "direction": direction,
            "path": path,
            "marks": marks,
            "poses": poses,
            "ground": ground,
            "over": over,
            "start": start,
            "parts": parts,
        }
        motion, _ = self.run_request(Request.from_fields(request_fields))
        return motion

    def regenerate(
        self,
        motion: Motion,
        prompt: str = "",
        start: float = 0.0,
        stop: float | None = None,
        parts: Sequence[JointGroup] = BODY_PARTS,
        *,
        seed: int | None = None,
        plan: Plan | dict[str, Any] | None = None,
        in_place: bool = False,
        from_idle: bool = False,
        speed: float | None = None,
        direction: float | None = None,
        path: Sequence[Sequence[float]] | Array = (),
        marks: Sequence[Mark | Mapping[str, Any]] = (),
        poses: Sequence[KeyPose | Mapping[str, Any]] = (),
        ground: Ground | Mapping[str, Any] | None = None,
    ) -> Motion:
        """Return `motion` with `parts` regenerated from `start` to `stop`, in seconds.

        The other arguments are those of `generate`. Marks and poses are timed from `start`.
        """
        start_frame = round(start * motion.fps)
        stop_frame = len(motion) if stop is None else min(round(stop * motion.fps), len(motion))
        replacement_motion = self.generate(
            prompt,
            (stop_frame - start_frame) / motion.fps,
            seed,
            plan=plan,
            fps=motion.fps,
            in_place=in_place,
            from_idle=from_idle,
            speed=speed,
            direction=direction,
            path=path,
            marks=marks,
            poses=poses,
            ground=ground,
            over=motion,
            start=start_frame / motion.fps,
            parts=parts,
        )
        return concatenate_motions([motion[:start_frame], replacement_motion, motion[stop_frame:]])

    def run_request(
        self, request: Request, progress: ProgressCallback | None = None
    ) -> tuple[Motion, Plan]:
        """Return the motion, and the plan with its resolved durations."""
        if request.ground is None:
            motion, plan = self._generate_on_flat_ground(request, progress)
        else:
            motion, plan = generate_on_ground(self._generate_on_flat_ground, request, progress)
        if request.marks:
            motion = apply_tracking_marks(motion, request)
        if request.in_place:
            motion = remove_root_translation(motion, request.loop)
        return replace(motion, loop=request.loop), plan

    def build_conditioning(self, prompt: str, plan: Plan, seconds: float) -> Conditioning:
        """Return the conditioning for an unconstrained clip that lasts `seconds`."""
        return Conditioning.from_encoded_plan(self._encode_plan(prompt, plan, seconds))

    def create_sampler(self, seed: int | None, progress: ProgressCallback | None = None) -> Sampler:
        """Return a sampler with a new random state."""
        return Sampler(self.model, self.sampling, np.random.default_rng(seed), progress)

    def _generate_on_flat_ground(
        self, request: Request, progress: ProgressCallback | None
    ) -> tuple[Motion, Plan]:
        if request.blocks:
            return run_blocks(self._generate_clip, self._has_root_motion, request, progress)
        return self._generate_clip(request, progress)

    def _generate_clip(
        self, request: Request, progress: ProgressCallback | None
    ) -> tuple[Motion, Plan]:
        plan = self._resolve_plan(request)
        idle_pose = self.idle_pose if request.from_idle else None
        sampler = self.create_sampler(request.seed, progress)
        return run_pipeline(sampler, self.finger_model, request, plan, idle_pose)

    def _resolve_plan(self, request: Request) -> Plan:
        if request.plan is not None:
            return Plan.from_dict(request.plan)
        context = InpaintingContext.from_request(request)
        posture = context.classify_start_posture() if context else None
        plan = self.planner.plan(request.prompt, request.seconds, posture)
        return Plan.from_dict(plan.to_dict())  # rounded like a saved plan, so that both agree

    def _has_root_motion(self, prompt: str) -> bool:
        plan = self.planner.plan(prompt)
        encoded_plan = self._encode_plan(prompt, plan, compute_default_duration(plan))
        return bool(compute_planned_velocity(encoded_plan).any())

    def _encode_plan(self, prompt: str, plan: Plan, seconds: float) -> EncodedPlan:
        return EncodedPlan.from_plan(self.model, prompt, plan, plan.compute_durations(seconds))
