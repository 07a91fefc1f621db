"""Measures each part's phase in periodic motion, for `motiondoor.inference.phase_signals`."""

import numpy as np

from motiondoor.arrays import Array, compute_norm
from motiondoor.describe.attribute_detection import PartAttributes
from motiondoor.describe.detectors.spine import compute_yaw_from_pelvis
from motiondoor.describe.pose_batch import PoseBatch, compute_slope_degrees
from motiondoor.describe.segments import MonotonicRuns, Segments
from motiondoor.inference.phase_signals import CYCLE_FREQUENCIES, GAITS
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.motion.features import FPS
from motiondoor.motion.resample import smooth_signal
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART, Kind, load_vocabulary

_MIN_FRACTION = 0.25  # of the period's range, for a run to be half a cycle


def measure_phases(
    poses: PoseBatch, attributes: dict[str, PartAttributes], period_of_frame: Array
) -> tuple[Array, Array]:
    """Return (clips, frames, 6) phases in radians, or NaN, and their source attributes.

    The sources are (periods, 6) attribute indices, or -1 where a part is not periodic.
    """
    periods, bilateral_poses = Segments.from_equal_values(period_of_frame), poses.append_mirrored()
    signals = {kind: _compute_rhythm_signals(kind, bilateral_poses) for kind in CYCLE_FREQUENCIES}
    phases = np.full((*period_of_frame.shape, len(KIND_BY_PART)), np.nan, np.float32)
    source_attributes = np.full((len(periods.clip_index), len(KIND_BY_PART)), -1)
    for part_index, (part, kind) in enumerate(KIND_BY_PART.items()):
        active_mask, index_by_name = (
            attributes[part].active_mask,
            load_vocabulary(kind).index_by_name,
        )
        for name in CYCLE_FREQUENCIES[kind]:
            is_selected = active_mask[:, index_by_name[name]] & (
                source_attributes[:, part_index] < 0
            )
            if is_selected.any():
                source_attributes[is_selected, part_index] = index_by_name[name]
                signal = np.split(signals[kind][name], 2)[part.startswith("right")]
                frame_mask = periods.broadcast_to_frames(is_selected)
                phases[frame_mask, part_index] = _compute_phase(signal, periods)[frame_mask]
    return phases, source_attributes


def _compute_phase(signal: Array, periods: Segments) -> Array:
    """Return 0 to pi along each large rise and pi to 2 pi along each large fall, else constant."""
    runs = MonotonicRuns(signal)
    segments, frame_indices = runs.segments, np.arange(signal.shape[1])
    signal_range = periods.broadcast_to_frames(
        periods.compute_max(signal) + periods.compute_max(-signal)
    )
    is_large = segments.broadcast_to_frames(
        np.abs(runs.amplitude) > _MIN_FRACTION * segments.compute_mean(signal_range)
    )
    phase = np.pi * (
        (frame_indices - segments.broadcast_to_frames(segments.start))
        / segments.broadcast_to_frames(segments.frame_counts)
        + segments.broadcast_to_frames(runs.amplitude < 0)
    )
    last_large_frame = np.maximum.accumulate(np.where(is_large, frame_indices, -1), axis=1)
    held_phase = np.take_along_axis(phase, np.maximum(last_large_frame, 0), axis=1)
    return np.where(
        (last_large_frame >= 0) & (frame_indices - last_large_frame < 0.5 * FPS), held_phase, np.nan
    )


def _compute_rhythm_signals(kind: Kind, poses: PoseBatch) -> dict[str, Array]:
    pelvis_height = poses.get_height(Joint.PELVIS)
    if kind == "arm":
        hand_offset = poses.compute_offset(Joint.LEFT_WRIST, Joint.LEFT_SHOULDER)
        lateral_offset, vertical_offset, forward_offset = np.moveaxis(
            hand_offset + 0.1 * poses.to_heading_space(poses.get_axis(Joint.LEFT_WRIST, 0)), -1, 0
        )
        wrist_distance = compute_norm(poses.compute_offset(Joint.LEFT_WRIST, Joint.RIGHT_WRIST))
        lateral_signals = dict.fromkeys(
            ("waves", "side_to_side", "sweeps_in", "sweeps_out"), lateral_offset
        )
        vertical_signals = dict.fromkeys(
            ("circles", "up_and_down", "strikes_down", "strikes_up"), vertical_offset
        )
        return (
            lateral_signals
            | vertical_signals
            | {
                "claps": wrist_distance,
                "back_and_forth": forward_offset,
                "punches": compute_norm(hand_offset),
            }
        )
    if kind == "leg":
        foot_offset = poses.compute_offset(Joint.LEFT_ANKLE, Joint.LEFT_HIP)
        ankle_height_difference = smooth_signal(
            poses.compute_offset(Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE)[..., 1], 1.5, axis=1
        )
        kick_signals = dict.fromkeys(
            ("kicks_forward", "kicks_side", "kicks_back", "stomps"),
            poses.get_height(Joint.LEFT_ANKLE),
        )
        return (
            dict.fromkeys(GAITS, ankle_height_difference)
            | kick_signals
            | {
                "hops": pelvis_height,
                "jumps": pelvis_height,
                "bounces": -foot_offset[..., 1],
                "swings": foot_offset[..., 2],
            }
        )
    if kind == "spine":
        chest_yaw, head_yaw = (
            compute_yaw_from_pelvis(poses, Joint.SPINE3),
            compute_yaw_from_pelvis(poses, Joint.HEAD),
        )
        lateral_lean, _, forward_lean = np.moveaxis(poses.torso_direction, -1, 0)
        sway_offset = poses.compute_offset(Joint.PELVIS, Joint.NECK) + poses.compute_offset(
            Joint.PELVIS, Joint.LEFT_ANKLE
        )
        head_pitch = compute_slope_degrees(poses.get_axis(Joint.HEAD, 2)[..., 1])
        yaw_signals = {
            "shakes_head": head_yaw - chest_yaw,
            "looks_around": head_yaw,
            "twists": chest_yaw,
        }
        return yaw_signals | {
            "nods": head_pitch,
            "sways": lateral_lean,
            "rocks": forward_lean,
            "hips_sway": sway_offset[..., 0],
        }
    displacement = np.cumsum(poses.root_velocity, axis=1)
    return {
        "jumps": pelvis_height,
        "bobs": pelvis_height,
        "side_to_side": displacement[..., 0],
        "back_and_forth": displacement[..., 1],
    }
