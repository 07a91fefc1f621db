import numpy as np
import pytest

from factories import build_keyed_motion
from motiondoor.motion.features import compute_motion_features
from motiondoor.plan.phrase_text import mirror_text
from motiondoor_training.dataset.styles import (
    MIRRORED_STYLE_INDICES,
    STYLE_NAMES,
    add_style_posture,
    label_caption,
    measure_style_postures,
)


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("A drunk old man walks", {"drunk", "old"}),
        ("a person limps on the left leg", {"limp_left"}),
        ("a person drags their right foot", {"drag_right"}),
        ("a child skips along", {"skipping"}),
        ("a person skips with a rope", set()),
        ("a person folds a towel", set()),
    ],
)
def test_captions_get_style_labels_that_mirror_with_the_text(caption, expected):
    labels = label_caption(caption)
    assert {STYLE_NAMES[index] for index in np.flatnonzero(labels)} == expected
    assert (labels[MIRRORED_STYLE_INDICES] == label_caption(mirror_text(caption))).all()


def test_measured_style_posture_transfers_to_unlabeled_motion():
    neutral_features = compute_motion_features(build_keyed_motion(6))
    stooped_features = compute_motion_features(build_keyed_motion(6, spine2=(25, 0, 0)))
    labels = np.zeros((2 * len(neutral_features), len(STYLE_NAMES)), bool)
    style_index = STYLE_NAMES.index("old")
    labels[len(neutral_features) :, style_index] = True
    offsets = measure_style_postures(np.concatenate([neutral_features, stooped_features]), labels)
    assert not np.delete(offsets, style_index, axis=0).any()
    add_style_posture(neutral_features, offsets[style_index])
    np.testing.assert_allclose(neutral_features, stooped_features, atol=1e-4)
