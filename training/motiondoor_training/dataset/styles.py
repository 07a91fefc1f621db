"""Style labels from captions, and the transfer of a style's posture to other motion."""

import re
import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion import features as layout
from motiondoor.motion.rotations import (
    from_6d,
    from_rotation_vectors,
    invert_rotations,
    to_6d,
    to_rotation_vectors,
)
from motiondoor.plan.attribute_vocabulary import get_style_indices
from motiondoor.plan.phrase_text import mirror_text

STYLE_NAMES = tuple(get_style_indices())
MIRRORED_STYLE_INDICES = [
    STYLE_NAMES.index(mirror_text(name.replace("_", " ")).replace(" ", "_")) for name in STYLE_NAMES
]
# The 6D rotations of the spine, the neck, the head and both collars.
_POSTURE_COLUMNS = np.r_[
    layout.SPINE_COLUMNS.start : layout.HEAD_COLUMNS.stop,
    layout.LEFT_ARM.start : layout.LEFT_ARM.start + 6,
    layout.RIGHT_ARM.start : layout.RIGHT_ARM.start + 6,
]
_MIN_STYLE_FRAMES = 100
_MIN_STANDING_HEIGHT = 0.75


def label_caption(caption: str) -> Array:
    """Return (styles,) booleans for the styles that `caption` names."""
    texts = {False: caption.lower(), True: mirror_text(caption.lower())}
    patterns = _read_caption_patterns()
    return np.array(
        [
            bool(patterns[name.replace("_right", "_left")].search(texts[name.endswith("_right")]))
            for name in STYLE_NAMES
        ]
    )


def measure_style_postures(features: Array, labels: Array) -> Array:
    """Return (styles, 7, 3) rotation vectors from the unlabeled mean posture to each style's.

    `features` is (frames, 140) and `labels` is (frames, styles). A style with too few standing
    frames has a zero offset.
    """

    def compute_mean_posture(mask: Array) -> Array:
        standing_features = features[
            mask & (features[:, layout.ROOT_HEIGHT] > _MIN_STANDING_HEIGHT)
        ]
        if len(standing_features) < _MIN_STYLE_FRAMES:
            return np.full((7, 3, 3), np.nan)
        symmetric_features = np.concatenate(
            [standing_features, layout.mirror_features(standing_features)]
        )
        return from_6d(np.median(symmetric_features[:, _POSTURE_COLUMNS], axis=0).reshape(-1, 6))

    neutral_posture = compute_mean_posture(~labels.any(axis=1))
    offsets = np.stack(
        [compute_mean_posture(mask) @ invert_rotations(neutral_posture) for mask in labels.T]
    )
    return to_rotation_vectors(np.where(np.isnan(offsets), np.eye(3), offsets))


def add_style_posture(features: Array, offset: Array) -> None:
    """Rotate the posture of (frames, 140) `features` in place by (7, 3) rotation vectors."""
    rotations = from_6d(features[:, _POSTURE_COLUMNS].reshape(len(features), -1, 6))
    features[:, _POSTURE_COLUMNS] = to_6d(from_rotation_vectors(offset) @ rotations).reshape(
        len(features), -1
    )


@cache
def _read_caption_patterns() -> dict[str, re.Pattern[str]]:
    table = tomllib.loads(Path(__file__).with_name("style_captions.toml").read_text("utf-8"))
    return {name: re.compile(pattern) for name, pattern in table.items()}
