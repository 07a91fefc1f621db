import pytest

from motiondoor_training.caption_actions import list_action_names


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("turn rigth", []),
        ("wlak forward", []),
        ("a person waves", []),
        ("zorblat hail", ["zorblat hail", "zorblat"]),
        ("indian dance", ["indian dance"]),
    ],
)
def test_only_unknown_words_become_action_names(generator, caption, expected):
    assert list_action_names(caption, generator.model.backbone) == expected
