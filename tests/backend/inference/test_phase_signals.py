"""Phase signals for periodic movements."""

import numpy as np
import pytest

from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.inference.sampler import Conditioning
from motiondoor.plan.attribute_vocabulary import decode_attributes, load_vocabulary
from motiondoor.plan.body_parts import BodyPart

ARM_INDEX = list(BodyPart).index(BodyPart.LEFT_ARM)


def build_waving_plan(is_attribute_aligned):
    """Return a 2 s plan in which the left arm waves repeatedly, at the default 1.5 Hz."""
    index_by_name = load_vocabulary("arm").index_by_name
    attribute_weights = np.zeros((1, len(BodyPart), 256), np.float32)
    attribute_weights[0, ARM_INDEX, [index_by_name["waves"], index_by_name["repeatedly"]]] = 1
    attribute_weights.flags.writeable = False
    return EncodedPlan(
        prompt=np.zeros(256, np.float32),
        phrases=attribute_weights,
        repeat_counts=np.zeros((1, len(BodyPart)), int),
        alternating=np.zeros(1, bool),
        period_of_token=np.zeros(10, int),
        is_attribute_aligned=is_attribute_aligned,
        root_rates=np.full((1, 2), np.nan),
    )


@pytest.mark.parametrize(
    ("is_attribute_aligned", "expected_count"), [(True, "three_times"), (False, "repeatedly")]
)
def test_repeat_count_is_resolved_without_mutating_input(is_attribute_aligned, expected_count):
    conditioning = Conditioning.from_encoded_plan(build_waving_plan(is_attribute_aligned))
    assert decode_attributes("arm", conditioning.phrases[0, ARM_INDEX]) == {"waves", expected_count}
    assert conditioning.phase_signals.any() == is_attribute_aligned
