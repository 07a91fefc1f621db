from motiondoor.plan.phrase_text import mirror_text


def test_text_is_mirrored_word_by_word():
    text = "Left foot leftwards, anti-clockwise then clockwise, upright, at a right angle"
    assert (
        mirror_text(text)
        == "right foot rightwards, clockwise then counterclockwise, upright, at a right angle"
    )
