import pytest

from motiondoor.plan.attribute_vocabulary import PART_KINDS, load_vocabulary


@pytest.mark.parametrize("kind", PART_KINDS)
def test_paraphrases_are_unique_across_attributes(kind):
    attributes = load_vocabulary(kind).attributes
    paraphrases = [
        text
        for attribute in attributes
        for text in {*attribute.paraphrases, *attribute.onset_paraphrases}
    ]
    assert len(set(paraphrases)) == len(paraphrases)
    assert len(attributes) <= 128
