"""Post-processing of decoded features: smoothing, resampling and foot locking."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion import features as layout
from motiondoor.motion.contacts import detect_foot_contacts
from motiondoor.motion.foot_lock import lock_feet
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import sample_motion, smooth_signal

SMOOTHING_FRAMES = 0.45


def postprocess_motion(features: Array, fps: float, frame_indices: Array | None = None) -> Motion:
    """Convert (frames, 140) features to a smooth motion at `fps`, with locked feet.

    `frame_indices` holds each output frame's fractional index into `features`; by default they span
    all of it.
    """
    features, step = smooth_signal(features, SMOOTHING_FRAMES), layout.FPS / fps
    if frame_indices is None:
        frame_indices = np.arange(max(1, round(len(features) / step))) * step
    if step > 1:  # contact detection needs at least the features' frame rate
        return sample_motion(postprocess_motion(features, layout.FPS), frame_indices, fps)
    # Resample first: spline interpolation after locking would reintroduce foot sliding.
    motion = sample_motion(layout.to_motion(features), frame_indices, fps)
    predicted_contacts = features[
        (frame_indices + step / 2).astype(int).clip(0, len(features) - 1), layout.CONTACT_COLUMNS
    ]
    return lock_feet(motion, (predicted_contacts > 0.5) | detect_foot_contacts(motion))
