import pytest

from factories import build_keyed_motion
from motiondoor.describe.fine_grained import convert_to_fine_grained, list_descriptions
from motiondoor.describe.pose_batch import PoseBatch

RAISED_SHOULDER_ROTATION, LOWERED_SHOULDER_ROTATION = (0, 0, 80), (0, 0, -80)


@pytest.mark.parametrize(
    ("seconds", "degrees", "expected_sentence"),
    [
        (0.4, 120, "the left elbow is significantly bending, very fast"),
        (4.0, 25, "the left elbow is slightly bending, very slowly"),
    ],
)
def test_sentence_encodes_sign_intensity_and_speed(seconds, degrees, expected_sentence):
    pose_batch = PoseBatch.from_motion(
        build_keyed_motion(seconds, left_elbow=[(0, 0, 0), (0, -degrees, 0)])
    )
    assert [
        str(description)
        for description in list_descriptions(pose_batch)
        if description.descriptor == "left elbow"
    ] == [expected_sentence]


def test_descriptions_are_binned_by_start_and_sorted_by_rarity():
    bins = convert_to_fine_grained(
        build_keyed_motion(
            5, left_shoulder=[LOWERED_SHOULDER_ROTATION] * 4 + [RAISED_SHOULDER_ROTATION] * 2
        ),
        per_bin=100,
    )
    assert len(bins) == 10
    assert next(index for index, descriptions in enumerate(bins) if descriptions) == 5
    rarities = [
        description.rarity for description in bins[5] + bins[6] if description.intensity == 3
    ]
    first_bin_rarities = [
        description.rarity for description in bins[5] if description.intensity == 3
    ]
    assert first_bin_rarities == sorted(first_bin_rarities, reverse=True)
    assert len(set(rarities)) > 1
