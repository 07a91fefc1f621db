"""Repair of a raw take, and extraction of the segments that are valid for training."""

import numpy as np
from scipy.ndimage import binary_dilation

from motiondoor.arrays import Array, compute_derivative, compute_norm, find_true_spans
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, CANONICAL_SKELETON, LEGS, TRUNK_JOINTS
from motiondoor.motion.contacts import compute_floor_clearance
from motiondoor.motion.features import FPS
from motiondoor.motion.floor import align_to_floor
from motiondoor.motion.foot_lock import lock_feet
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import resample_motion
from motiondoor.motion.rotations import compute_angle_between
from motiondoor_training.dataset import repair
from motiondoor_training.dataset.build_log import BuildLog
from motiondoor_training.dataset.joint_angle_bias import measure_knee_bias, remove_flexion_bias

MIN_SECONDS = 0.8
MAX_FLIGHT_SECONDS = 1.1
MAX_ROTATION_PER_FRAME = np.radians(110)
MAX_PELVIS_ACCELERATION = 120.0
_MAIN_JOINTS = [*TRUNK_JOINTS, *(joint for limb in (*ARM_JOINTS, *LEGS) for joint in limb[:3])]


def clean_take(
    raw_motion: Motion, name: str, build_log: BuildLog
) -> tuple[list[tuple[int, Motion]], range]:
    """Return each valid (start frame, segment), and the frame range without calibration poses.

    Frame indices and segments are at FPS. `name` identifies the take in `build_log`.
    """
    if repeated_motion := repair.repeat_cycle(raw_motion):
        build_log.log_repair("short cycle, repeated", name)
    motion = resample_motion(repeated_motion or raw_motion, FPS)
    if motion.seconds < MIN_SECONDS:
        build_log.log_drop("too short", name, motion.seconds)
        return [], range(len(motion))
    if _detect_tpose_frames(motion, 0.15).all():
        build_log.log_drop("a still T-pose", name, motion.seconds)
        return [], range(len(motion))
    motion, spike_frame_count = repair.remove_spikes(motion)
    if spike_frame_count:
        build_log.log_repair("marker spikes", name, spike_frame_count / FPS)
    motion = repair.smooth_extremities(repair.align_elbow_hinges(motion))
    motion = align_to_floor(repair.level_head_and_feet(motion))
    if knee_bias := measure_knee_bias(motion):
        build_log.log_repair("knees that never straighten", name)
        motion = remove_flexion_bias(motion, (knee_bias, 0))
    if translated_motion := repair.restore_root_motion(motion):
        build_log.log_repair("in-place motion, root motion restored", name)
        motion = translated_motion
    performance_range = _trim_calibration(motion)
    valid_mask = np.isin(np.arange(len(motion)), performance_range)
    if not valid_mask.all():
        build_log.log_drop("a calibration T-pose", name, (~valid_mask).sum() / FPS)
    for reason, fault_mask in _detect_faults(motion).items():
        if (fault_mask & valid_mask).any():
            build_log.log_drop(reason, name, (fault_mask & valid_mask).sum() / FPS)
            valid_mask &= ~fault_mask
    segments = []
    for start, stop in find_true_spans(valid_mask):
        if stop - start >= MIN_SECONDS * FPS:
            segments.append((start, lock_feet(motion[start:stop])))
        else:
            build_log.log_drop("too short", name, (stop - start) / FPS)
    return segments, performance_range


def _detect_tpose_frames(motion: Motion, tolerance: float) -> Array:
    """Return a (frames,) mask of T-poses, within `tolerance` meters per joint, at any heading."""
    local_positions = (motion.positions - motion.pelvis[:, None]) @ motion.world_rotations[:, 0]
    return (
        compute_norm(local_positions - (CANONICAL_SKELETON.rest - CANONICAL_SKELETON.rest[0])).max(
            axis=1
        )
        < tolerance
    )


def _trim_calibration(motion: Motion) -> range:
    """Return the frame range without leading or trailing T-poses and their transitions."""
    first_frame, stop_frame = 0, len(motion)
    for start, stop in find_true_spans(_detect_tpose_frames(motion, 0.25)):
        margin = min(2 * (stop - start), round(0.6 * FPS))  # a single frame has no transition
        first_frame = stop + margin if start < 0.5 * FPS else first_frame
        stop_frame = start - margin if stop > len(motion) - 0.5 * FPS else stop_frame
    return range(first_frame, max(first_frame, stop_frame))


def _detect_faults(motion: Motion) -> dict[str, Array]:
    """Return a (frames,) mask for each reason to drop frames."""
    clearance = compute_floor_clearance(motion.positions)
    elevated_mask = np.zeros(len(motion), bool)
    for start, stop in find_true_spans(clearance > 0.09):
        elevated_mask[start:stop] = stop - start > MAX_FLIGHT_SECONDS * FPS
    rotations = motion.rotations[:, _MAIN_JOINTS]
    rotation_deltas = np.append(compute_angle_between(rotations[1:], rotations[:-1]).max(axis=1), 0)
    accelerations = compute_norm(compute_derivative(compute_derivative(motion.pelvis, FPS), FPS))
    discontinuity_mask = (rotation_deltas > MAX_ROTATION_PER_FRAME) | (
        accelerations > MAX_PELVIS_ACCELERATION
    )
    return {
        "off the floor (stairs, ladders, high seats, swimming)": binary_dilation(
            elevated_mask, iterations=8
        ),
        "under the floor": binary_dilation(clearance < -0.2, iterations=4),
        "a discontinuity that could not be repaired": binary_dilation(
            discontinuity_mask, iterations=2
        ),
    }
