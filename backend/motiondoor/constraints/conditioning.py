"""Pipeline step 3: the sampler's conditioning, from the plan and the constraints."""

from dataclasses import replace

import numpy as np

from motiondoor.arrays import Array
from motiondoor.constraints.inpainting import InpaintingContext
from motiondoor.constraints.plan_rewrite import TOKEN_CENTER_FRAMES, apply_plan_overrides
from motiondoor.constraints.root_planning import RootPlan
from motiondoor.constraints.root_trajectory import RootTrajectory
from motiondoor.constraints.timing import ClipTiming
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.inference.control_signals import POSE_CONTROLS, compute_control_values, set_controls
from motiondoor.inference.model import Model
from motiondoor.inference.root_control import set_velocity_controls
from motiondoor.inference.sampler import Conditioning
from motiondoor.motion.features import FPS, FRAMES_PER_TOKEN, compute_motion_features
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import sample_motion
from motiondoor.plan.body_parts import LEG_PARTS, BodyPart

_PHASE_MARGIN_TOKENS = 4  # next to the context, whose gait phase is unknown


def build_conditioning(model: Model, timing: ClipTiming, root_plan: RootPlan) -> Conditioning:
    """Return the conditioning for the clip's tokens and its context tokens."""
    request, encoded_plan, trajectory = timing.request, root_plan.encoded_plan, root_plan.trajectory
    if trajectory or request.marks:
        first_token = timing.context_token_counts[0]
        encoded_plan = apply_plan_overrides(encoded_plan, trajectory, request.marks, first_token)
    conditioning = Conditioning.from_encoded_plan(encoded_plan)
    if request.overrides_velocity:
        velocity = root_plan.velocity[TOKEN_CENTER_FRAMES]
        controls = set_velocity_controls(conditioning.root_control.controls, velocity)
        conditioning = conditioning.replace_controls(controls)
    if trajectory:
        conditioning = _add_trajectory_controls(conditioning, trajectory)
    for key_pose in request.poses:
        token_index = timing.get_model_frame(key_pose.second) // FRAMES_PER_TOKEN
        conditioning = _add_pose_controls(conditioning, key_pose.pose, token_index)
    if timing.context:
        conditioning = _observe_context(model, conditioning, timing.context, timing)
        has_gait = encoded_plan.has_attribute(BodyPart.LEFT_LEG, "walks", "runs").any()
        if request.generates_legs and has_gait:
            conditioning = _clear_boundary_leg_phases(conditioning, *timing.context_token_counts)
    return conditioning


def observe_key_poses(
    model: Model, conditioning: Conditioning, features: Array, timing: ClipTiming
) -> Conditioning:
    """Return `conditioning` with each key pose's token fixed to the (frames, 140) `features`."""
    latents = model.encode_features(features[None])[0]
    observed_mask = np.zeros(latents.shape[:2], bool)
    if conditioning.observed_mask is not None:
        observed_mask |= conditioning.observed_mask
    if conditioning.observed_latents is not None:
        latents[observed_mask] = conditioning.observed_latents[observed_mask]
    for key_pose in timing.request.poses:
        observed_mask[timing.get_model_frame(key_pose.second) // FRAMES_PER_TOKEN] = True
    return replace(conditioning, observed_latents=latents, observed_mask=observed_mask)


def _add_trajectory_controls(
    conditioning: Conditioning, trajectory: RootTrajectory
) -> Conditioning:
    token_mask = (trajectory.walk_mask | trajectory.turn_mask)[TOKEN_CENTER_FRAMES]
    velocity = trajectory.root_velocity[TOKEN_CENTER_FRAMES]
    yaw_rates = np.gradient(trajectory.facing)[TOKEN_CENTER_FRAMES] * FPS
    root_control = conditioning.root_control
    controls = set_velocity_controls(root_control.controls, velocity, token_mask)
    controls = set_controls(controls, {"turn": yaw_rates[:, None]}, token_mask)
    # In the periods that the trajectory constrains, the plan's yaw rate must not also be enforced.
    period_count = len(conditioning.phrases)
    is_unconstrained = np.bincount(conditioning.period_of_token, token_mask, period_count) == 0
    period_yaw_rates = np.where(is_unconstrained, root_control.yaw_rates, np.nan)
    root_control = replace(root_control, controls=controls, yaw_rates=period_yaw_rates)
    return replace(conditioning, root_control=root_control)


def _add_pose_controls(conditioning: Conditioning, pose: Motion, token: int) -> Conditioning:
    static_motion = sample_motion(pose, np.zeros(FRAMES_PER_TOKEN), FPS)
    control_values = compute_control_values(
        compute_motion_features(static_motion)[None], PoseBatch.from_motion(static_motion)
    )
    pose_values = {name: control_values[name][0] for name in POSE_CONTROLS}
    controls = conditioning.root_control.controls
    token_mask = np.arange(len(controls)) == token
    return conditioning.replace_controls(set_controls(controls, pose_values, token_mask))


def _observe_context(
    model: Model, conditioning: Conditioning, context: InpaintingContext, timing: ClipTiming
) -> Conditioning:
    leading_count, trailing_count = timing.context_token_counts
    token_count = len(conditioning.period_of_token) - leading_count - trailing_count
    latents, mask = context.encode_observed_latents(
        model, leading_count, token_count, trailing_count
    )
    return replace(conditioning, observed_latents=latents, observed_mask=mask)


def _clear_boundary_leg_phases(
    conditioning: Conditioning, leading_count: int, trailing_count: int
) -> Conditioning:
    """Zero the legs' phase signals in and near the leading and trailing context tokens."""
    phase_signals = conditioning.phase_signals.copy()
    token_count, signal_width = phase_signals.shape
    leg_columns = np.resize([part in LEG_PARTS for part in BodyPart], signal_width)
    if leading_count:
        phase_signals[: leading_count + _PHASE_MARGIN_TOKENS, leg_columns] = 0
    if trailing_count:
        phase_signals[token_count - trailing_count - _PHASE_MARGIN_TOKENS :, leg_columns] = 0
    return replace(conditioning, phase_signals=phase_signals)
