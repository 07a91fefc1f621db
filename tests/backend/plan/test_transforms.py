import pytest

from motiondoor.plan.body_parts import BodyPart
from motiondoor.plan.compact_format import parse_compact
from motiondoor.plan.posture import classify_posture, fill_implicit_phrases
from motiondoor.plan.transforms import concatenate_plans, continue_from_posture, overlay_plans

WALK = parse_compact(["4 G:walks T:forward"])
WAVE_PERIODS = parse_compact(["0.6 R:>raised_bent", "2 R:raised_bent waves", "0.6 R:>hanging"])
SIT_AND_NOD_PERIODS = parse_compact(["0.5 G:standing", "1.5 G:>seated", "2 S:nods"])
STAND_UP_PERIODS = parse_compact(["0.5 G:seated", "1.5 G:>standing", "1 S:upright"])


def list_attributes(periods, part):
    return [period.get_phrase(part).attributes for period in fill_implicit_phrases(periods)]


def test_gesture_is_performed_in_the_starting_posture():
    assert (
        list_attributes(continue_from_posture(WAVE_PERIODS, "seated"), BodyPart.LEFT_LEG)
        == [{"seated"}] * 3
    )


def test_redundant_sit_transition_is_omitted():
    (period,) = continue_from_posture(SIT_AND_NOD_PERIODS, "seated")
    assert period.has_any([BodyPart.SPINE], {"nods"})
    assert classify_posture(period, "standing") == "seated"


@pytest.mark.parametrize("posture", ["seated", "kneeling", "on_back"])
@pytest.mark.parametrize("periods", [WALK, STAND_UP_PERIODS[1:] + WALK, STAND_UP_PERIODS + WALK])
def test_one_stand_transition_precedes_walking(posture, periods):
    continued_periods = continue_from_posture(periods, posture)
    transition_periods = [
        period for period in continued_periods if period.get_phrase(BodyPart.LEFT_LEG).arrives
    ]
    assert [period.get_phrase(BodyPart.LEFT_LEG).attributes for period in transition_periods] == [
        {"standing"}
    ]
    assert continued_periods[-1] == WALK[0]


def test_walk_stops_for_the_next_action():
    periods = concatenate_plans(WALK, WAVE_PERIODS)
    assert list_attributes(periods, BodyPart.TRAJECTORY)[1:] == [{"stationary"}] * 3
    assert list_attributes(periods, BodyPart.RIGHT_LEG)[1:] == [{"standing"}] * 3


def test_held_arm_and_style_persist_into_a_walk():
    raised_arm_periods = parse_compact(["1 M:zombie L:>forward"])
    last_period = concatenate_plans(raised_arm_periods, WALK, {BodyPart.LEFT_ARM})[-1]
    assert last_period.get_phrase(BodyPart.LEFT_ARM).attributes == {"forward"}
    assert last_period.styles == {"zombie"}


def test_overlay_preserves_base_leg_phrases_and_duration():
    periods = overlay_plans(WALK, WAVE_PERIODS)
    assert list_attributes(periods, BodyPart.LEFT_LEG) == [{"walks"}] * 3
    assert "waves" in list_attributes(periods, BodyPart.RIGHT_ARM)[1]
    assert sum(period.seconds for period in periods) == pytest.approx(4)


def test_main_pose_persists_under_a_detail():
    periods = parse_compact(["1 S:on_back G:flat_on_floor", "1 S:>head_left"])
    assert list_attributes(periods, BodyPart.SPINE)[1] == {"on_back", "head_left"}
