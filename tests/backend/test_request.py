import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories import build_walk_motion
from motiondoor.errors import RequestError
from motiondoor.request import BODY_PARTS, Request

PATH = [(0, 0), (0, 2)]
MARKS = [{"second": 1, "point": (0, 0, 1)}]
BLOCKS = [{"prompt": "walk", "seconds": 2}, {"prompt": "bow"}]


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"prompt": " "}, "prompt is empty"),
        ({"blocks": [{"prompt": ""}]}, "prompt is empty"),
        ({"loop": True, "path": PATH, "from_idle": True}, "loop .* with path, from_idle"),
        ({"blocks": BLOCKS, "start": 0}, "blocks .* with start"),
        ({"in_place": True, "marks": MARKS}, "in_place .* with marks"),
        ({"over": build_walk_motion(1), "start": 2}, "between 0 and 1 s.* got 2"),
        ({"over": build_walk_motion(1), "parts": ["head"]}, "requires over and start"),
        ({"path": [(0, 0), (0, 0.1)]}, "at least 0.3 m long, got 0.1"),
        ({"blocks": BLOCKS, "marks": MARKS}, r"blocks\[1\].seconds is required"),
        ({"blocks": [{"prompt": "walk", "seconds": 400}] * 2}, "800 s, and the limit is 600"),
    ],
)
def test_constructor_rejects_conflicting_fields(fields, expected_message):
    with pytest.raises(RequestError, match=expected_message):
        Request(**{"prompt": "walk"} | fields)


@given(st.floats(0, 1), st.lists(st.sampled_from(BODY_PARTS), min_size=1, unique=True))
def test_any_parts_can_start_anywhere_in_the_context(start, parts):
    fields = {"prompt": "wave", "over": build_walk_motion(1), "start": start, "parts": parts}
    assert Request.from_fields(fields).generates_legs == ("legs" in parts)


def test_zero_direction_overrides_the_velocity():
    assert Request(prompt="walk", direction=0).overrides_velocity
    assert not Request(prompt="walk").overrides_velocity
