from motiondoor.describe.descriptors import DESCRIPTORS, LANDMARK_PAIRS


def test_descriptor_count_matches_the_paper():
    assert len(LANDMARK_PAIRS) == 22
    assert len(DESCRIPTORS) == 4 + 3 + 3 + 22 * 4
