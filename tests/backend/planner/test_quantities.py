import pytest
from hypothesis import given
from hypothesis import strategies as st

from motiondoor.errors import PlanError
from motiondoor.plan.body_parts import BodyPart
from motiondoor.plan.compact_format import parse_compact
from motiondoor.plan.typed_plan import render_period, sum_seconds
from motiondoor.planner.quantities import Quantity, find_quantities
from motiondoor.planner.timing import apply_quantity, fit_to_seconds

WALK = parse_compact(["4 G:walks T:forward"])
KICK_PERIODS = parse_compact(["1 r:kicks_forward", "0.6 G:standing"])


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("turn forty-five degrees", [("degrees", 45)]),
        ("take twenty-five small steps", [("steps", 25)]),
        ("dance for 1 minute 30 seconds", [("seconds", 90)]),
        ("wait a minute and a half", [("seconds", 90)]),
        ("walk 2,5 m, then jump twice", [("meters", 2.5), ("count", 2)]),
        ("run 1,000 cm", [("meters", 10)]),
        ("Two and a half yards", [("meters", 2.286)]),
        ("spin one hundred and eighty°", [("degrees", 180)]),
        ("do 12 push-ups", [("count", 12)]),
        ("stand on one leg and take a step at a time", []),
        ("land on two feet", [("count", 2)]),
        ("Walk 02", []),
    ],
)
def test_quantities_are_exact(prompt, expected):
    actual_quantities = find_quantities(prompt)
    assert [quantity.kind for quantity in actual_quantities] == [kind for kind, _ in expected]
    assert [quantity.value for quantity in actual_quantities] == pytest.approx(
        [value for _, value in expected]
    )


@given(st.integers(1, 999), st.text("abc ,.-\n", max_size=8))
def test_number_of_seconds_is_found_after_any_words(number, prefix):
    prompt = f"{prefix} {number} seconds"
    (quantity,) = find_quantities(prompt)
    assert (quantity.value, prompt[quantity.start : quantity.stop]) == (number, f"{number} seconds")


@given(
    st.sampled_from([WALK, KICK_PERIODS, WALK + KICK_PERIODS]), st.floats(0.2, 300), st.booleans()
)
def test_plan_is_fitted_to_any_duration(periods, seconds, is_repeatable):
    assert sum_seconds(fit_to_seconds(periods, seconds, is_repeatable)) == pytest.approx(seconds)


def test_event_keeps_its_speed_in_a_long_clip():
    assert fit_to_seconds(KICK_PERIODS, 10)[0].seconds == 1


def test_event_is_repeated_and_gait_is_counted():
    kick_periods = apply_quantity(KICK_PERIODS, Quantity("count", 7, 0, 0))
    assert (
        sum(period.has_any([BodyPart.RIGHT_LEG], {"kicks_forward"}) for period in kick_periods) == 7
    )
    (walk_period,) = apply_quantity(WALK, Quantity("steps", 9, 0, 0))
    assert render_period(walk_period).phrases["left_lower_limb"].endswith("9 steps")


def test_inapplicable_quantity_is_ignored():
    assert apply_quantity(KICK_PERIODS, Quantity("meters", 3, 0, 0)) is None


def test_excessive_count_is_rejected():
    with pytest.raises(PlanError, match="periods"):
        apply_quantity(KICK_PERIODS, Quantity("count", 1e9, 0, 0))


@pytest.mark.parametrize("meters", [1.5, 6])
def test_root_displacement_matches_the_requested_distance(generator, meters):
    (period,) = apply_quantity(WALK, Quantity("meters", meters, 0, 0))
    plan = {"0": render_period(period).phrases | {"seconds": period.seconds}}
    pelvis_positions = generator.generate("walk", seed=0, plan=plan).pelvis
    assert pelvis_positions[-1, 2] - pelvis_positions[0, 2] == pytest.approx(meters, abs=0.2)
