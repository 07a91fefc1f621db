"""The existing motion around a new clip: the adjacent frames, and the joints that stay fixed."""

from dataclasses import dataclass, replace

import numpy as np

from motiondoor.arrays import GROUND_AXES, Array
from motiondoor.inference.model import Model
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, LEGS, TRUNK_JOINTS, Joint
from motiondoor.motion.features import FPS, FRAMES_PER_TOKEN, compute_motion_features
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import sample_motion
from motiondoor.plan.body_parts import ARM_BY_SIDE, LEG_PARTS, BodyPart
from motiondoor.plan.library import Posture
from motiondoor.plan.schema import Plan
from motiondoor.request import ARM_GROUP_BY_SIDE, JointGroup, Request

CONTEXT_TOKEN_COUNT = 5
JOINTS_BY_GROUP: dict[JointGroup, list[int]] = {
    "head": TRUNK_JOINTS[4:],
    "spine": TRUNK_JOINTS[1:4],
    "left_arm": ARM_JOINTS[0],
    "right_arm": ARM_JOINTS[1],
    "legs": [Joint.PELVIS, *LEGS[0], *LEGS[1]],
}
_PARTS_BY_GROUP: dict[JointGroup, tuple[BodyPart, ...]] = {
    "head": (BodyPart.SPINE,),
    "spine": (BodyPart.SPINE,),
    "left_arm": (BodyPart.LEFT_ARM,),
    "right_arm": (BodyPart.RIGHT_ARM,),
    "legs": (*LEG_PARTS, BodyPart.TRAJECTORY),
}
_STREAMS_BY_CODER: dict[str, tuple[JointGroup, ...]] = {"arms": ("left_arm", "right_arm")}


@dataclass(frozen=True)
class InpaintingContext:
    """Method arguments that are times are in seconds from the start of the new clip."""

    context_motion: Motion
    start: float  # of the new clip, in seconds of `context_motion`
    parts: list[JointGroup]  # the groups to generate

    @classmethod
    def from_request(cls, request: Request) -> "InpaintingContext | None":
        """Return None if `request.over` is None."""
        if request.over is None:
            return None
        start = request.over.seconds if request.start is None else request.start
        return cls(request.over, start, request.parts)

    def sample_context(self, times: Array, fps: float = FPS) -> Motion:
        """Return the context's poses at (frames,) `times`, as a motion at `fps`."""
        frames = (self.start + times) * self.context_motion.fps
        return sample_motion(self.context_motion, frames, fps)

    @property
    def start_position(self) -> Array:
        """The pelvis's (x, z) at the start of the new clip, in meters and world space."""
        return self.sample_context(np.zeros(1)).pelvis[0, GROUND_AXES]

    def count_context_tokens(self, seconds: float) -> tuple[int, int]:
        """Return the number of context tokens before and after a clip that lasts `seconds`."""
        end_time = self.context_motion.seconds - 0.5 / self.context_motion.fps
        has_leading_context, has_trailing_context = self.start > 0, self.start + seconds < end_time
        return CONTEXT_TOKEN_COUNT * has_leading_context, CONTEXT_TOKEN_COUNT * has_trailing_context

    def classify_start_posture(self) -> Posture | None:
        """Return the posture at the start of the new clip, or None if it is unconstrained."""
        if self.start == 0 and "legs" in self.parts:
            return None
        pose = self.sample_context(np.zeros(1))
        positions, chest_rotation = pose.positions[0], pose.world_rotations[0, Joint.SPINE3]
        pelvis_position, chest_position = positions[Joint.PELVIS], positions[Joint.SPINE3]
        knee_positions, ankle_positions = (
            positions[[leg[index] for leg in LEGS]] for index in (1, 2)
        )
        if pelvis_position[1] < 0.3 and chest_position[1] < 0.3:
            return "on_back" if chest_rotation[1, 2] > 0 else "on_front"
        if knee_positions[:, 1].min() < 0.16 and pelvis_position[1] > 0.22:
            return "kneeling" if chest_rotation[1, 1] > 0.5 else "all_fours"
        if pelvis_position[1] < 0.3:
            return "on_floor"
        ankle_offset = ankle_positions.mean(axis=0) - (pelvis_position + chest_position) / 2
        if pelvis_position[1] < 0.8 and np.hypot(*ankle_offset[GROUND_AXES]) > 0.18:
            return "seated"
        return "crouched" if pelvis_position[1] < 0.65 else "standing"

    def filter_plan_parts(self, plan: Plan) -> Plan:
        """Keep the phrases of the generated parts. Mirror a one-armed plan to the generated arm."""
        sides = [side for side, group in ARM_GROUP_BY_SIDE.items() if group in self.parts]
        is_single_arm = len(sides) == 1 and "legs" not in self.parts
        if is_single_arm and _is_arm_idle(plan, ARM_BY_SIDE[sides[0]]):
            plan = plan.mirror_sides()
        generated_parts = {part for group in self.parts for part in _PARTS_BY_GROUP[group]}
        periods = []
        for period in plan.periods:
            phrases = {
                part: text for part, text in period.phrases.items() if part in generated_parts
            }
            periods.append(replace(period, phrases=phrases))
        return replace(plan, periods=tuple(periods))

    def encode_observed_latents(
        self, model: Model, leading_count: int, token_count: int, trailing_count: int
    ) -> tuple[Array, Array]:
        """Return the (tokens, streams, latent) latents, and the (tokens, streams) observed mask.

        They cover the clip's `token_count` tokens and its leading and trailing context tokens.
        """
        frames = np.arange(
            -leading_count * FRAMES_PER_TOKEN, (token_count + trailing_count) * FRAMES_PER_TOKEN
        )
        features = compute_motion_features(self.sample_context(frames / FPS))
        latents = model.encode_features(features[None])[0]
        coders = model.settings.architecture["tokenizer"]["coders"]
        streams = [stream for coder in coders for stream in _STREAMS_BY_CODER.get(coder, (coder,))]
        observed_mask = np.ones(latents.shape[:2], bool)
        observed_mask[leading_count : leading_count + token_count] = [
            stream in JOINTS_BY_GROUP and stream not in self.parts for stream in streams
        ]
        return latents, observed_mask

    def restore_fixed_parts(self, motion: Motion, times: Array) -> Motion:
        """Copy the joints that are not generated into `motion`, whose frames are at `times`."""
        fixed_groups = [group for group in JOINTS_BY_GROUP if group not in self.parts]
        fixed_joints = [joint for group in fixed_groups for joint in JOINTS_BY_GROUP[group]]
        if not fixed_joints:
            return motion
        original_motion, rotations = self.sample_context(times), motion.rotations.copy()
        rotations[:, fixed_joints] = original_motion.rotations[:, fixed_joints]
        return Motion(
            rotations, (motion if "legs" in self.parts else original_motion).pelvis, motion.fps
        )


def _is_arm_idle(plan: Plan, arm: BodyPart) -> bool:
    return all("hangs at" in period.phrases.get(arm, "hangs at") for period in plan.periods)
