"""The last step, on the whole shot: held and moving touches, and look marks."""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from motiondoor.arrays import Array, X, compute_dot_product, compute_norm, smoothstep
from motiondoor.constraints.inpainting import InpaintingContext
from motiondoor.errors import PlanError
from motiondoor.motion import gaze
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, LEGS, SIDES
from motiondoor.motion.ik import solve_two_bone_ik
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import slerp
from motiondoor.motion.target_tracks import TargetKey, TargetTrack, build_tracks
from motiondoor.request import ARM_GROUP_BY_SIDE, Mark, Request
from motiondoor.retarget import hand_tracks
from motiondoor.retarget.hand_contacts import HINGE_AXES, PALM_OFFSET
from motiondoor.retarget.hand_targets import (
    HandTarget,
    apply_hand_targets_to_motion,
    build_hand_tracks,
    requires_tracking,
)

# Lengths are in meters.
MAX_CONTACT_ERROR = 0.01
_MAX_PELVIS_DROP = 0.45
_MAX_WRIST_DISTANCE = 0.525  # from the shoulder, short of a fully extended elbow
_CHEST_SCALES = (0.2, 0.4, 0.6, 0.8, 1.0)


def apply_tracking_marks(motion: Motion, request: Request) -> Motion:
    """Return `motion` with the palms on their target tracks, and the head on the look marks.

    Raise PlanError if a held touch is out of reach.
    """
    touch_marks = [mark for mark in request.marks if mark.kind == "touch"]
    targets = [_build_hand_target(mark, motion) for mark in touch_marks]
    gaze_keys = [_build_target_key(mark, motion) for mark in request.marks if mark.kind == "look"]
    corrected_motion = motion
    if requires_tracking(targets, motion.fps) or any(mark.until for mark in touch_marks):
        targets = [_allow_pelvis_drop(target, motion, request) for target in targets]
        corrected_motion = apply_hand_targets_to_motion(motion, targets)
        _validate_contacts(corrected_motion, targets)
    if gaze_keys and "head" in request.parts:
        tracks, weights = (
            build_tracks(gaze_keys, motion.fps),
            _compute_gaze_weights(motion, request),
        )
        if {"spine", *ARM_GROUP_BY_SIDE.values()} <= {*request.parts}:
            corrected_motion = _turn_chest(
                corrected_motion, tracks, weights, _compute_pin_weights(corrected_motion, targets)
            )
        corrected_motion = gaze.aim_head(corrected_motion, tracks, weights)
    return replace(motion, rotations=corrected_motion.rotations, pelvis=corrected_motion.pelvis)


def _build_target_key(mark: Mark, motion: Motion) -> TargetKey:
    first_frame, last_frame = (
        min(round(time_seconds * motion.fps), len(motion) - 1)
        for time_seconds in (mark.second, mark.end_second)
    )
    return TargetKey(first_frame, last_frame, mark.point)


def _build_hand_target(mark: Mark, motion: Motion) -> HandTarget:
    first_frame, last_frame, point = _build_target_key(mark, motion)
    return HandTarget(first_frame, SIDES.index(mark.hand), point, last_frame - first_frame)


def _allow_pelvis_drop(target: HandTarget, motion: Motion, request: Request) -> HandTarget:
    context = InpaintingContext(motion, max(target.frame, 1e-6) / motion.fps, request.parts)
    if request.generates_legs and context.classify_start_posture() in ("standing", "crouched"):
        return replace(target, max_pelvis_drop=_MAX_PELVIS_DROP)
    return target


def _validate_contacts(motion: Motion, targets: list[HandTarget]) -> None:
    for side, track, _ in build_hand_tracks(targets, motion.fps):
        wrist = ARM_JOINTS[side][-1]
        palm_offset = PALM_OFFSET * X * (1 - 2 * side)
        palm_positions = motion.positions[:, wrist] + motion.world_rotations[:, wrist] @ palm_offset
        for first_frame, last_frame, point in track.keys:
            contact_errors = compute_norm(palm_positions[first_frame : last_frame + 1] - point)
            if last_frame > first_frame and contact_errors.max() > MAX_CONTACT_ERROR:
                raise PlanError(
                    f"The touch mark held from {first_frame / motion.fps:.2f} s is "
                    f"{contact_errors.max():.2f} m beyond the {SIDES[side]} hand's reach at "
                    f"{(first_frame + contact_errors.argmax()) / motion.fps:.2f} s, and the "
                    "limit is "
                    f"{MAX_CONTACT_ERROR:g} m; move its point nearer, or lower its until."
                )


def _compute_gaze_weights(motion: Motion, request: Request) -> Array:
    """Return (frames,) weights that are 0 at the key poses, and next to the context."""
    times = np.arange(len(motion)) / motion.fps
    fixed_times = [key_pose.second for key_pose in request.poses]
    if request.from_idle:
        fixed_times += [0, motion.seconds]
    if context := InpaintingContext.from_request(request):
        token_counts = context.count_context_tokens(motion.seconds)
        fixed_times += compress((0, motion.seconds), token_counts)
    fixed_frames = np.round(np.multiply(fixed_times, motion.fps)).clip(max=len(motion) - 1)
    distances = np.abs(times[:, None] - fixed_frames / motion.fps)
    return smoothstep(distances, 0, gaze.EASE_SECONDS).prod(axis=1)


def _compute_pin_weights(motion: Motion, targets: list[HandTarget]) -> Array:
    """Return (frames, 2) weights that are 1 for a hand on a mark, a thigh, a hip or the floor."""
    shoulders, wrists = (
        motion.positions[:, [arm[index] for arm in ARM_JOINTS]] for index in (1, 3)
    )
    hips, knees = (motion.positions[:, [leg[index] for leg in LEGS]] for index in (0, 1))
    thigh_vectors = knees - hips
    fractions = compute_dot_product(wrists - hips, thigh_vectors) / compute_dot_product(
        thigh_vectors, thigh_vectors
    )
    distances = compute_norm(wrists - hips - fractions.clip(-0.3, 1)[..., None] * thigh_vectors)
    # A straight arm beside a vertical thigh is only hanging.
    is_supported = (compute_norm(wrists - shoulders) < 0.45) | (thigh_vectors[..., 1] > -0.25)
    weights = np.maximum(
        smoothstep(distances, 0.22, 0.16) * is_supported, smoothstep(wrists[..., 1], 0.2, 0.1)
    )
    weights = smooth_signal(weights, 0.15 * motion.fps).clip(0, 1)
    for side, track, _ in build_hand_tracks(targets, motion.fps):
        track_weights = track.compute_weights(len(motion), hand_tracks.EASE_SECONDS * motion.fps)
        weights[:, side] = np.maximum(weights[:, side], track_weights)
    return weights


def _turn_chest(
    motion: Motion, tracks: list[TargetTrack], frame_weights: Array, pin_weights: Array
) -> Motion:
    """Turn the chest as far as the pinned hands allow, and restore those hands by IK."""
    _, shoulders, elbows, wrists = (list(pair) for pair in zip(*ARM_JOINTS, strict=True))
    original_wrist_positions = motion.positions[:, wrists]
    max_distances = compute_norm(original_wrist_positions - motion.positions[:, shoulders])
    max_distances = max_distances.clip(_MAX_WRIST_DISTANCE) + 1e-3

    def compute_wrist_targets(rotated_motion: Motion) -> Array:
        rotated_wrist_positions = rotated_motion.positions[:, wrists]
        return rotated_wrist_positions + pin_weights[..., None] * (
            original_wrist_positions - rotated_wrist_positions
        )

    scales, is_feasible = np.zeros(len(motion)), np.ones(len(motion), bool)
    for scale in _CHEST_SCALES:
        rotated_motion = gaze.turn_chest(motion, tracks, scale * frame_weights)
        distances = compute_norm(
            compute_wrist_targets(rotated_motion) - rotated_motion.positions[:, shoulders]
        )
        is_feasible &= (distances <= max_distances).all(axis=1)
        scales[is_feasible] = scale
    # Two box filters within the minimum filter's window never exceed the feasible scale.
    filter_radius = max(round(gaze.EASE_SECONDS * motion.fps / 3), 1)
    scales = minimum_filter1d(scales, 4 * filter_radius + 1)
    scales = uniform_filter1d(
        uniform_filter1d(scales, 2 * filter_radius + 1), 2 * filter_radius + 1
    )
    rotated_motion = gaze.turn_chest(motion, tracks, scales * frame_weights)
    positions, rotations = rotated_motion.positions, rotated_motion.world_rotations.copy()
    hinge_axes = np.einsum("fsij,sj->fsi", rotations[:, shoulders], np.array(HINGE_AXES))
    upper_correction, lower_correction = solve_two_bone_ik(
        positions[:, shoulders],
        positions[:, elbows],
        positions[:, wrists],
        compute_wrist_targets(rotated_motion),
        hinge_axes,
    )
    rotations[:, shoulders] = upper_correction @ rotations[:, shoulders]
    rotations[:, elbows] = lower_correction @ rotations[:, elbows]
    rotations[:, wrists] = slerp(
        rotations[:, wrists], motion.world_rotations[:, wrists], pin_weights
    )
    return Motion.from_world(rotations, motion.pelvis, motion.fps)
