import pytest

from motiondoor.plan.body_parts import BodyPart
from motiondoor.plan.typed_plan import render_period, sum_seconds
from motiondoor.planner.quantities import Quantity
from motiondoor.planner.studio_actions import ActionLibrary

ACTIONS = """
[[action]]
names = ["royal zorble", "flick left"]
side = "right"
kind = "cycle"
beat = 0.5
hands = "fist"
before = [{ seconds = 1, right_arm = "arm rises overhead" }]
periods = [{ seconds = 2, right_arm = "hand circles, like a lasso" }]
"""


@pytest.fixture
def library(tmp_path):
    (tmp_path / "studio.toml").write_text(ACTIONS)
    return ActionLibrary([tmp_path])


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("she does the royal zorble twice", ["royal zorble"]),
        ("zorbling royally", ["zorbling royally"]),
        ("flick to the right, then flick left", ["flick to the right", "flick left"]),
        ("a royal wave", []),
    ],
)
def test_names_match_by_stem_in_any_order(library, prompt, expected):
    assert [
        prompt[mention.start : mention.stop] for mention in library.find_mentions(prompt)
    ] == expected


def test_count_side_and_free_text_are_applied(library):
    periods = library.actions[0].build_periods([Quantity("count", 7, 0, 0)], ["left"])
    assert sum_seconds(periods) == pytest.approx(1 + 7 * 0.5)
    assert render_period(periods[-1]).phrases == {
        BodyPart.LEFT_ARM: "hand circles, fingers in a fist, 7 times, like a lasso"
    }
