"""Pipeline step 5: decode the sampled features, and remove the residual constraint errors."""

from collections.abc import Mapping

import numpy as np

from motiondoor.arrays import Array
from motiondoor.constraints.marks import PELVIS_HEIGHT_ABOVE_SEAT, align_pelvis_to_seat
from motiondoor.constraints.position_marks import SeatedTouch
from motiondoor.constraints.root_planning import RootPlan
from motiondoor.constraints.root_trajectory import correct_root_features
from motiondoor.constraints.self_contact import correct_arms
from motiondoor.constraints.timing import ClipTiming
from motiondoor.motion.canonical_skeleton import SIDES
from motiondoor.motion.features import (
    FPS,
    FRAMES_PER_TOKEN,
    ROOT_VELOCITY,
    TOKENS_PER_SECOND,
    compute_motion_features,
)
from motiondoor.motion.foot_lock import lock_feet
from motiondoor.motion.motion import Motion
from motiondoor.motion.postprocess import postprocess_motion
from motiondoor.motion.root_motion import (
    RootTransform,
    compute_facing_angles,
    get_initial_root_transform,
)
from motiondoor.motion.warping import warp_to_poses
from motiondoor.request import ARM_GROUP_BY_SIDE
from motiondoor.retarget.hand_targets import (
    HandTarget,
    apply_hand_targets_to_motion,
    requires_tracking,
)

# Output frames added at each end, to match both the pose and the velocity of the context.
_MARGIN_FRAMES = 2


def apply_constraints(features: Array, timing: ClipTiming, root_plan: RootPlan) -> Motion:
    """Convert (model frames, 140) `features` to the output frames, in world space."""
    request = timing.request
    times = np.arange(-_MARGIN_FRAMES, timing.output_frame_count + _MARGIN_FRAMES) / request.fps
    motion = _decode_output_frames(features, timing, root_plan)
    motion = _apply_seats(motion, timing)
    if timing.context:
        motion = timing.context.restore_fixed_parts(motion, times)
    sides = [
        SIDES.index(side) for side, group in ARM_GROUP_BY_SIDE.items() if group in request.parts
    ]
    motion = correct_arms(motion, timing.encoded_plan, times * TOKENS_PER_SECOND, sides)
    boundary_poses = _sample_boundary_poses(timing, times)
    motion = _apply_key_poses(motion, timing, root_plan, _MARGIN_FRAMES, boundary_poses)
    motion = apply_hand_targets_to_motion(motion, _build_hand_targets(timing))
    return motion[_MARGIN_FRAMES:-_MARGIN_FRAMES]


def compute_posed_features(features: Array, timing: ClipTiming, root_plan: RootPlan) -> Array:
    """Return (model frames, 140) `features`, warped to pass through the key poses."""
    motion = _decode_features(features, timing, root_plan, FPS)
    motion = _apply_key_poses(motion, timing, root_plan, timing.first_model_frame, {})
    return compute_motion_features(motion)


def _decode_features(
    features: Array,
    timing: ClipTiming,
    root_plan: RootPlan,
    fps: float,
    model_frames: Array | None = None,
) -> Motion:
    """Correct the root, postprocess at `model_frames`, and transform to world space."""
    features = features.copy()
    if root_plan.trajectory:
        correct_root_features(features, root_plan.trajectory)
    elif timing.request.overrides_velocity and timing.request.generates_legs:
        is_moving = root_plan.velocity.any(axis=1)
        velocity_residual = root_plan.velocity - features[:, ROOT_VELOCITY]
        features[is_moving, ROOT_VELOCITY] += velocity_residual[is_moving].mean(axis=0)
    return root_plan.origin.to_world(postprocess_motion(features, fps, model_frames))


def _decode_output_frames(features: Array, timing: ClipTiming, root_plan: RootPlan) -> Motion:
    """Return the output frames and their margins. The context is postprocessed with them."""
    fps, frame_count = timing.request.fps, timing.output_frame_count
    leading_count, trailing_count = (
        int(token_count * FRAMES_PER_TOKEN / FPS * fps)
        for token_count in timing.context_token_counts
    )
    times = np.arange(-leading_count, frame_count + trailing_count) / fps
    model_frames = timing.first_model_frame + times * FPS
    motion = _decode_features(features, timing, root_plan, fps, model_frames)
    frame_indices = leading_count + np.arange(-_MARGIN_FRAMES, frame_count + _MARGIN_FRAMES)
    frame_indices = frame_indices.clip(0, len(motion) - 1)
    return Motion(motion.rotations[frame_indices], motion.pelvis[frame_indices], fps)


def _get_output_frame(timing: ClipTiming, second: float) -> int:
    """Return the output frame at `second`, counting the leading margin."""
    return _MARGIN_FRAMES + min(round(second * timing.request.fps), timing.output_frame_count - 1)


def _apply_seats(motion: Motion, timing: ClipTiming) -> Motion:
    for mark in timing.request.marks:
        if mark.kind == "sit":
            frame = _get_output_frame(timing, mark.second)
            motion = align_pelvis_to_seat(motion, frame, seat_height=mark.point[1])
        elif timing.context and isinstance(mark, SeatedTouch) and mark.overrides_plan:
            pelvis_height = timing.context.sample_context(np.zeros(1)).pelvis[0, 1]
            frame = _get_output_frame(timing, mark.end_second)
            motion = align_pelvis_to_seat(motion, frame, pelvis_height - PELVIS_HEIGHT_ABOVE_SEAT)
    return motion


def _build_hand_targets(timing: ClipTiming) -> list[HandTarget]:
    """Return the single-frame touches. Held and moving ones are solved on the whole shot."""
    targets = [
        HandTarget(_get_output_frame(timing, mark.second), SIDES.index(mark.hand), mark.point)
        for mark in timing.request.marks
        if mark.kind == "touch" and mark.end_second == mark.second
    ]
    return [] if requires_tracking(targets, timing.request.fps) else targets


def _sample_boundary_poses(timing: ClipTiming, times: Array) -> dict[int, Motion]:
    """Return the context's poses at each boundary of the clip, by index into `times`."""
    context, fps = timing.context, timing.request.fps
    if context is None:
        return {}
    # If the context covers the first output frame, that frame is kept: it is the user's pose.
    keeps_first_frame = context.context_motion.seconds - context.start > 0.5 / fps
    first_frames = (int(keeps_first_frame), _MARGIN_FRAMES + timing.output_frame_count)
    return {
        frame: context.sample_context(times[[frame]], fps)
        for first_frame, token_count in zip(first_frames, timing.context_token_counts, strict=True)
        if token_count
        for frame in range(first_frame, first_frame + _MARGIN_FRAMES)
    }


def _apply_key_poses(
    motion: Motion,
    timing: ClipTiming,
    root_plan: RootPlan,
    first_frame: int,
    boundary_poses: Mapping[int, Motion],
) -> Motion:
    """Warp `motion` through the boundary poses and key poses. `first_frame` is at second 0."""
    request, poses = timing.request, dict(boundary_poses)
    max_offset = max(round(timing.seconds * motion.fps) - 1, 0)
    for key_pose, is_absolute in zip(request.poses, root_plan.is_pose_absolute, strict=True):
        frame = first_frame + min(round(key_pose.second * motion.fps), max_offset)
        pose = key_pose.pose[:1]
        poses[frame] = pose if is_absolute else _align_pose_to_root(pose, motion, frame)
    if poses and request.generates_legs and not request.marks:
        motion = lock_feet(warp_to_poses(motion, poses))
    return warp_to_poses(motion, poses)


def _align_pose_to_root(pose: Motion, motion: Motion, frame: int) -> Motion:
    x, _, z = motion.pelvis[frame].tolist()
    root_transform = RootTransform((x, 0, z), float(compute_facing_angles(motion)[frame]))
    return root_transform.to_world(get_initial_root_transform(pose, 0).to_local(pose))
