import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories import build_keyed_motion, build_random_motion, build_walk_motion
from motiondoor.describe.summarizer import describe_motion

RAISED_SHOULDER_ROTATION, LOWERED_SHOULDER_ROTATION = (0, 0, 80), (0, 0, -80)
STANDING_PELVIS_POSITION, SEATED_PELVIS_POSITION = (0, 0.96, 0), (0, 0.55, -0.41)
SITTING_KEYFRAMES = {
    f"{side}_{joint}": [(0, 0, 0), (degrees, 0, 0), (degrees, 0, 0)]
    for side in ("left", "right")
    for joint, degrees in (("hip", -90), ("knee", 90))
}
JUMP_KEYFRAMES = (
    [STANDING_PELVIS_POSITION] * 6
    + [
        (0, 0.96 + 0.4 * (1 - normalized_time * normalized_time), 0)
        for normalized_time in np.linspace(-1, 1, 7)
    ]
    + [STANDING_PELVIS_POSITION] * 6
)
EXPECTED_DESCRIPTIONS = {
    "raise": (
        build_keyed_motion(
            1.5, left_shoulder=[LOWERED_SHOULDER_ROTATION, RAISED_SHOULDER_ROTATION]
        ),
        "left_upper_limb",
        "arm rises overhead",
    ),
    "lower": (
        build_keyed_motion(
            1.5, right_shoulder=[LOWERED_SHOULDER_ROTATION, RAISED_SHOULDER_ROTATION]
        ),
        "right_upper_limb",
        "arm lowers to the side",
    ),
    "hold": (
        build_keyed_motion(1.5, left_shoulder=(0, -90, 0)),
        "left_upper_limb",
        "arm stretched forward",
    ),
    "wave": (
        build_keyed_motion(2, left_shoulder=(0, 0, 0), left_elbow=[(0, 0, 65), (0, 0, 110)] * 4),
        "left_upper_limb",
        "hand waves",
    ),
    "bow": (
        build_keyed_motion(1.5, spine1=[(0, 0, 0), (65, 0, 0)]),
        "spine",
        "bends forward at the waist",
    ),
    "lean": (build_keyed_motion(1.5, spine1=(0, 0, -25)), "spine", "leaning to the left"),
    "look": (build_keyed_motion(1.5, head=(0, -60, 0)), "spine", "looking to the right"),
    "nod": (build_keyed_motion(2, head=[(15, 0, 0), (-15, 0, 0)] * 4), "spine", "head nods"),
    "lie": (build_keyed_motion(1.5, (0, 0.1, 0), hips=(-90, 0, 0)), "spine", "lying on the back"),
    "kick": (
        build_keyed_motion(1.5, right_hip=[(0, 0, 0)] * 2 + [(-85, 0, 0)] + [(0, 0, 0)] * 2),
        "right_lower_limb",
        "kicks forward",
    ),
    "sit": (
        build_keyed_motion(
            3,
            [STANDING_PELVIS_POSITION, SEATED_PELVIS_POSITION, SEATED_PELVIS_POSITION],
            **SITTING_KEYFRAMES,
        ),
        "left_lower_limb",
        "seated on a chair",
    ),
    "walk": (build_walk_motion(), "left_lower_limb", "steps in a walk cycle"),
    "forward": (build_walk_motion(), "trajectory", "moves forward"),
    "backward": (build_walk_motion(direction=-1), "trajectory", "moves backward"),
    "turn": (
        build_keyed_motion(1.5, hips=[(0, 0, 0), (0, 90, 0)]),
        "trajectory",
        "turns left, a quarter turn",
    ),
    "jump": (build_keyed_motion(1.8, JUMP_KEYFRAMES), "trajectory", "jumps"),
}


def join_phrases(motion, part):
    return " / ".join(period.phrases.get(part, "") for period in describe_motion(motion).periods)


@pytest.mark.parametrize("case", EXPECTED_DESCRIPTIONS)
def test_phrase_is_detected_in_its_motion_and_not_in_standing(case):
    motion, part, expected_phrase = EXPECTED_DESCRIPTIONS[case]
    assert expected_phrase in join_phrases(motion, part)
    assert expected_phrase not in join_phrases(build_keyed_motion(2), part)


def test_stationary_limb_is_described_as_still():
    assert (
        join_phrases(EXPECTED_DESCRIPTIONS["raise"][0], "right_upper_limb")
        == "arm hangs at the side, arm still"
    )


@pytest.mark.parametrize("case", EXPECTED_DESCRIPTIONS)
def test_description_commutes_with_mirroring(case):
    motion = EXPECTED_DESCRIPTIONS[case][0]
    assert describe_motion(motion.mirror_sides()) == describe_motion(motion).mirror_sides()


@given(st.integers(0, 1000))
def test_description_of_a_random_motion_commutes_with_mirroring(seed):
    motion = build_random_motion(seed, frames=80)
    assert describe_motion(motion.mirror_sides()) == describe_motion(motion).mirror_sides()


@pytest.mark.parametrize("seconds", [0.05, 0.1, 7, 20])
def test_plan_has_at_most_ten_periods_and_the_clip_duration(seconds):
    plan = describe_motion(build_keyed_motion(seconds))
    assert 1 <= len(plan.periods) <= 10
    assert plan.seconds == pytest.approx(seconds)
