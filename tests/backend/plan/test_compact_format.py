import pytest
from hypothesis import given
from hypothesis import strategies as st

from motiondoor.plan.body_parts import BodyPart
from motiondoor.plan.compact_format import (
    PARTS_BY_CODE,
    STYLE_CODE,
    format_compact,
    list_code_attributes,
    parse_compact,
)
from motiondoor.plan.examples import read_examples
from motiondoor.plan.typed_plan import convert_to_typed_period, render_period
from motiondoor.planner.symbols import DURATIONS, Block, decode_symbols, encode_blocks


@st.composite
def draw_line(draw):
    fields = []
    for code in draw(st.lists(st.sampled_from([*PARTS_BY_CODE, STYLE_CODE]), unique=True)):
        names = draw(st.lists(st.sampled_from(list_code_attributes(code)), max_size=3))
        fields.append(f"{code}:{draw(st.sampled_from(['', '>']))}{' '.join(names) or 'free'}")
    return " ".join([str(draw(st.sampled_from(DURATIONS))), *fields])


plans = st.lists(draw_line(), min_size=1, max_size=5).map(parse_compact)


@given(plans)
def test_text_round_trips(periods):
    assert parse_compact(format_compact(periods).splitlines()) == periods


@given(plans, st.integers(0, 4))
def test_symbols_round_trip(periods, split_index):
    blocks = [Block(periods[:split_index]), Block(periods[split_index:], [1, 0], ["left"])]
    assert decode_symbols(encode_blocks(blocks)) == [
        block for block in blocks if block.periods or block.markers
    ]


@given(plans)
def test_rendered_english_parses_to_the_same_attributes(periods):
    for period in periods:
        parsed_period = convert_to_typed_period(render_period(period))
        for part in BodyPart:
            expected, actual = period.get_phrase(part), parsed_period.get_phrase(part)
            assert (actual.attributes, actual.arrives) == (expected.attributes, expected.arrives)


@given(plans)
def test_mirroring_commutes_with_rendering(periods):
    for period in periods:
        assert period.mirror().mirror() == period
        expected = convert_to_typed_period(render_period(period).mirror_sides()).parts
        actual = convert_to_typed_period(render_period(period.mirror())).parts
        assert {part: actual_phrase.attributes for part, actual_phrase in actual.items()} == {
            part: expected_phrase.attributes for part, expected_phrase in expected.items()
        }


def test_only_poses_persist_across_periods():
    _, second_period = parse_compact(["1 M:old L:>overhead r:kicks_forward twice", "1 S:nods"])
    assert second_period.get_phrase(BodyPart.LEFT_ARM).attributes == {"overhead"}
    assert not second_period.get_phrase(BodyPart.LEFT_ARM).arrives
    assert not second_period.get_phrase(BodyPart.RIGHT_LEG).attributes
    assert second_period.styles == {"old"}


@pytest.mark.parametrize(
    ("line", "cause"), [("1 R:walks", "'walks' for part R"), ("0 S:nods", "0.1")]
)
def test_invalid_line_error_reports_the_cause(line, cause):
    with pytest.raises(ValueError, match=cause):
        parse_compact([line])


def test_every_built_in_example_parses():
    assert sum(bool(example.parse_periods()) for example in read_examples()) > 18_000
