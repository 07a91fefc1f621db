"""Seamless cycles at an exact speed. Every gait cycle starts at a left footfall."""

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.constraints.plan_rewrite import override_speed
from motiondoor.constraints.root_trajectory import rotate_ground_vectors
from motiondoor.constraints.self_contact import correct_arms
from motiondoor.constraints.timing import ClipTiming
from motiondoor.inference.best_of_n import sample_features
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.inference.root_control import set_velocity_controls
from motiondoor.inference.sampler import Conditioning, Sampler
from motiondoor.motion.contacts import detect_footfalls
from motiondoor.motion.features import FPS, ROOT_VELOCITY, TOKENS_PER_SECOND, YAW_RATE
from motiondoor.motion.motion import Motion
from motiondoor.motion.postprocess import postprocess_motion
from motiondoor.motion.root_motion import RootTransform, compute_facing_angles
from motiondoor.plan.body_parts import BodyPart

_MAX_STRAIGHT_YAW = np.radians(60)  # a smaller net yaw per cycle is treated as drift
_MAX_DRIFT_SPEED = 0.15  # m/s
_LANDING_SECONDS = 0.07  # the cycle starts this long after the impact, to keep it off the seam
_ARM_MARGIN_SECONDS = 2.0  # of the adjacent cycles, so that the arm correction is periodic


def generate_loop(sampler: Sampler, timing: ClipTiming) -> Motion:
    """Return a cyclic motion at the origin: its first frame follows its last frame."""
    request, frame_count = timing.request, timing.output_frame_count
    encoded_plan, velocity = timing.encoded_plan, None
    if request.overrides_velocity:
        encoded_plan, velocity = override_speed(encoded_plan, request.speed, request.direction)
        # Compensate for the speed-up from resampling whole tokens to `frame_count` frames.
        velocity = velocity * frame_count / request.fps * TOKENS_PER_SECOND / len(velocity)
    conditioning = Conditioning.from_encoded_plan(encoded_plan, loop=True)
    if velocity is not None:
        controls = set_velocity_controls(conditioning.root_control.controls, velocity)
        conditioning = conditioning.replace_controls(controls)
    features = sample_features(sampler, conditioning, loop=True)
    if is_straight := bool(abs(features[:, YAW_RATE].sum() / FPS) < _MAX_STRAIGHT_YAW):
        features = _straighten_trajectory(features, velocity)
    cycle, facing = _extract_cycle(features, encoded_plan, frame_count, request.fps)
    x, _, z = cycle.pelvis[0].tolist()
    return RootTransform((x, 0, z), facing.mean() if is_straight else facing[0]).to_local(cycle)


def _straighten_trajectory(features: Array, velocity: Array | None) -> Array:
    """Remove the net yaw, and match the mean of `velocity`. If it is None, remove only drift."""
    features = features.copy()
    features[:, YAW_RATE] -= features[:, YAW_RATE].mean()
    facing = np.cumsum(features[:, YAW_RATE]) / FPS
    facing -= facing.mean()
    mean_velocity = rotate_ground_vectors(features[:, ROOT_VELOCITY], facing).mean(axis=0)
    if velocity is None:
        target_velocity = mean_velocity * (compute_norm(mean_velocity) > _MAX_DRIFT_SPEED)
    else:
        target_velocity = velocity.mean(axis=0)
    features[:, ROOT_VELOCITY] += rotate_ground_vectors(target_velocity - mean_velocity, -facing)
    return features


def _extract_cycle(
    features: Array, encoded_plan: EncodedPlan, frame_count: int, fps: float
) -> tuple[Motion, Array]:
    """Postprocess tiled `features`. Return the middle cycle and its (frames,) facing in radians."""
    cycle_count = 2 * int(np.ceil(3 * FPS / len(features))) + 3  # so that edge effects decay
    tiled_motion = postprocess_motion(
        np.tile(features, (cycle_count, 1)), frame_count / len(features) * FPS
    )
    start_frame = cycle_count // 2 * frame_count
    if encoded_plan.has_attribute(BodyPart.LEFT_LEG, "walks", "runs", "steps_in_place").all():
        left_footfalls = [
            frame
            for frame, side in detect_footfalls(tiled_motion)
            if side == 0 and frame >= start_frame - frame_count // 2
        ]
        start_frame = min(
            left_footfalls, key=lambda frame: abs(frame - start_frame), default=start_frame
        )
        start_frame += round(_LANDING_SECONDS * fps)
    stop_frame, margin_frames = start_frame + frame_count, round(_ARM_MARGIN_SECONDS * fps)
    frame_indices = np.arange(
        max(start_frame - margin_frames, 0), min(stop_frame + margin_frames, len(tiled_motion))
    )
    token_positions = frame_indices % frame_count / frame_count * len(encoded_plan.period_of_token)
    padded_cycle = Motion(
        tiled_motion.rotations[frame_indices], tiled_motion.pelvis[frame_indices], fps
    )
    padded_cycle = correct_arms(padded_cycle, encoded_plan, token_positions)
    cycle = padded_cycle[start_frame - frame_indices[0] :][:frame_count]
    return cycle, compute_facing_angles(tiled_motion)[start_frame:stop_frame]
