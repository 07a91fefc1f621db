import contextlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motiondoor import Generator, Plan
from motiondoor.errors import PlanError
from motiondoor.plan import meaning
from motiondoor.plan.library import Library
from motiondoor.plan.schema import PART_NAMES

json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda child_strategy: (
        st.lists(child_strategy)
        | st.dictionaries(st.sampled_from(["0", "1", "seconds", "x", *PART_NAMES]), child_strategy)
    ),
    max_leaves=8,
)


def test_paper_json_periods_are_sorted_by_numeric_key():
    plan = Plan.from_dict(
        {"10": {"Spine": " bent "}, "2": {"trajectory": "", "seconds": 1.5}, "by": "me"}
    )
    assert plan.to_dict() == {"0": {"seconds": 1.5}, "1": {"spine": "bent"}, "by": "me"}
    assert Plan.from_dict(json.loads(plan.to_json())) == plan


@pytest.mark.parametrize(
    ("given_seconds", "wanted"), [((None, None), [3, 3]), ((1, None), [1, 5]), ((1, 2), [2, 4])]
)
def test_duration_is_distributed_over_periods(given_seconds, wanted):
    plan = Plan.from_dict(
        {
            period_index: {"seconds": period_seconds}
            for period_index, period_seconds in enumerate(given_seconds)
        }
    )
    assert plan.compute_durations(6) == pytest.approx(wanted)


@given(json_values)
def test_arbitrary_json_parses_or_raises_plan_error(data):
    with contextlib.suppress(PlanError):
        assert sum(Plan.from_dict(data).compute_durations(5)) == pytest.approx(5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"0": {"left_arm": "up"}}', "left_upper_limb"),
        ('{"0": {"seconds": -1}}', "seconds"),
        ('{"0": {}, "0": {}}', "twice"),
        ('{"0": {}, "version": 2}', "newer"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_plan_file_error_reports_the_cause(tmp_path, text, cause):
    (tmp_path / "plan.json").write_text(text)
    with pytest.raises(PlanError, match=cause):
        Plan.load(tmp_path / "plan.json")


def join_phrases(plan, part):
    return " / ".join(period.phrases.get(part, "") for period in plan.periods)


@pytest.mark.parametrize(
    ("prompt", "actions"),
    [
        ("a man walks and then sits down", ["walk", "sit down"]),
        ("sit down after jumping", ["jump", "sit down"]),
        ("before you kick, wave", ["wave", "kick"]),
        ("Walk To Run", ["walk", "run"]),
        ("he wlaks and then jumsp", ["walk", "jump"]),
        ("stand and wave", ["wave"]),
        ("dig with a shovel", ["dig"]),
        ("raise the right hand 3 times", ["raise arm"]),
        ("walk, but don't wave", ["walk"]),
        ("wave instead of bowing", ["wave"]),
        ("before sitting down, he waves", ["wave", "sit down"]),
        ("Kneel To Stand", ["stand up from kneeling"]),
        ("waves and does it again", ["wave", "wave"]),
        ("walk slowly then quickly", ["walk", "walk"]),
        ("four steps forward and two steps back", ["walk", "walk"]),
        ("bow three times in a row", ["bow"]),
        ("a fan cheers for the singer", ["cheer"]),
        ("the waiter bows to the dancing crowd", ["bow"]),
        ("ducks to avoid a punch", ["duck"]),
        ("pours milk into a bowl", ["pour a drink"]),
        ("wait for the elevator", ["stand"]),
        ("slows from a run to a walk", ["run", "walk"]),
        ("a guard orders a car to halt", ["stop gesture"]),
        ("Sitting Cheering", ["sit down", "cheer"]),
        ("nods to say yes", ["nod"]),
        ("gets kicked in the head", ["get hit in the head"]),
        ("clutches his aching lower back", ["back pain"]),
        ("grabs her right ankle", ["touch foot"]),
        ("running to catch the bus", ["run"]),
        ("claps to wake everyone up", ["clap"]),
        ("walks over to open the door", ["walk", "open a door"]),
        ("bends over to pick up a pen", ["pick up"]),
        ("sits, then stands", ["sit down", "stand up"]),
        ("throw a kick", ["kick"]),
        ("looks around like she's lost", ["look around"]),
        ("limps like a pirate", ["limp"]),
        ("jumps like a frog", ["frog jump"]),
        ("Victory Fist Pump", ["fist pump"]),
        ("a singer bowing to the crowd", ["bow"]),
        ("flips a mattress", ["fiddle with hands"]),
        ("Stand Up Turn Around Sit Down", ["stand up", "turn around", "sit down"]),
        ("Soccer Penalty Kick", ["kick a ball"]),
        ("bow, then clap. Repeat twice.", ["bow", "clap", "bow", "clap"]),
        ("kicks, waits a moment, and does it again", ["kick", "stand", "kick"]),
        ("raise an arm, pause, then raise the other one", ["raise arm", "raise arm"]),
        ("extend a leg straight behind you", ["lift leg backward"]),
        ("the bell goes off and he jumps", ["jump"]),
        ("in the garden a man is sweeping", ["sweep"]),
        ("hop twice on each foot", ["hop on one leg"]),
        ("take a seat on the ground", ["sit on the floor"]),
        ("Sneak Pause Sneak", ["sneak", "stand", "sneak"]),
        ("sitdown than standup", ["sit down", "stand up"]),
    ],
)
def test_actions_are_matched_in_prompt_order(generator, prompt, actions):
    assert generator.plan(prompt).metadata["matched"] == actions


@pytest.mark.parametrize(
    ("prompt", "part", "phrase", "absent"),
    [
        ("wave with the left hand", "left_upper_limb", "waves", "hangs at the side, swings"),
        ("wave with the left hand", "right_upper_limb", "hangs", "waves"),
        ("wave both hands", "left_upper_limb", "waves", "swings"),
        ("kick with the left leg", "left_lower_limb", "kicks forward", "kicks to the side"),
        ("walk backwards", "trajectory", "moves backward", "moves forward"),
        ("walk slowly", "trajectory", "slowly", "moderate"),
        ("run in a clockwise circle", "trajectory", "turns right", "straight"),
        ("turn right 180 degrees", "trajectory", "turns right, a half turn", "quarter"),
        ("turn around and walk back", "trajectory", "moves forward", "backward"),
        ("walk without swinging the arms", "left_upper_limb", "arm still", "swings"),
        ("back away diagonally", "trajectory", "diagonally backward", "forward"),
        ("jump while turning right", "trajectory", "turns right, a half turn, jumps", "left"),
        ("walk backwards while crouching", "trajectory", ", low", "forward"),
        ("walk sadly", "spine", "looking down", "upright"),
        ("turn over your right shoulder", "trajectory", "turns right, a half turn", "left"),
        ("Walk_Circle_CW", "trajectory", "turns right", "left"),
        ("Wave_LH_v2", "left_upper_limb", "waves", "twice"),
        ("jump straight up", "trajectory", "stays in place", "forward"),
        ("three steps forward and back", "trajectory", "moves forward", "diagonally"),
        ("reach up with the left hand", "right_upper_limb", "hangs", "overhead"),
        ("Left Flying Kick", "left_lower_limb", "kicks", "sideways"),
        ("runs and turns right", "trajectory", "moves forward, turns right", "stays in place"),
        ("sit down, then punch", "left_lower_limb", "seated", "straightens to stand"),
        ("Turn_R_90", "trajectory", "turns right, a quarter turn", "left"),
        ("veers left while running", "trajectory", "turns left", "straight"),
        ("kick to the left", "left_lower_limb", "kicks to the side", "kicks forward"),
        ("kick while sitting", "right_lower_limb", "kicks forward", "stands planted"),
        ("touch your right shoulder", "left_upper_limb", "opposite shoulder", "swings"),
        ("scratch your left elbow", "right_upper_limb", "across the", "swings"),
        ("touch your left knee", "left_upper_limb", "the knee", "swings"),
    ],
)
def test_qualifiers_modify_the_target_phrase(generator, prompt, part, phrase, absent):
    text = join_phrases(generator.plan(prompt), part)
    assert phrase in text
    assert absent not in text


@pytest.mark.parametrize(
    ("prompt", "arm", "leg", "together"),
    [
        ("jumping up and down waving both arms for help", "waves", "pushes off", True),
        ("boxer idle, guard up, bouncing a little", "front of the chest", "pushes off", True),
        ("crouching and pointing ahead", "points", "deep squat", True),
        ("marching and saluting", "brow", "high knees", True),
        ("jogs to the door and knocks", "forward and back", "run cycle", False),
    ],
)
def test_simultaneous_actions_share_a_period(generator, prompt, arm, leg, together):
    periods = [period.phrases for period in generator.plan(prompt).periods]
    leg_phrases = [
        period_phrases["right_lower_limb"]
        for period_phrases in periods
        if arm in period_phrases.get("right_upper_limb", "")
    ]
    assert leg_phrases
    assert any(leg in phrase for phrase in leg_phrases) == together


def test_other_limb_resolves_to_the_opposite_side(generator):
    plan = generator.plan("kick with one leg, then the other")
    assert all(
        "kicks forward" in join_phrases(plan, f"{side}_lower_limb") for side in ("left", "right")
    )


def test_counts_durations_and_simultaneous_actions_are_parsed(generator):
    assert (
        join_phrases(generator.plan("jump three times"), "left_lower_limb").count("pushes off") == 3
    )
    assert generator.plan("walk for 7 seconds").seconds == pytest.approx(7)
    simultaneous_phrases = [
        period.phrases
        for period in generator.plan("wave while walking").periods
        if "waves" in period.phrases["right_upper_limb"]
    ]
    assert simultaneous_phrases
    assert all("walk cycle" in phrases["left_lower_limb"] for phrases in simultaneous_phrases)


@pytest.mark.parametrize(
    ("prompt", "right", "left"),
    [
        ("a pair of kicks", 2, 0),
        ("kick with each leg", 1, 1),
        ("KickLeft_03", 0, 1),
        ("kicks two pebbles", 1, 0),
    ],
)
def test_kick_count_per_leg_matches_the_prompt(generator, prompt, right, left):
    plan = generator.plan(prompt)
    assert join_phrases(plan, "right_lower_limb").count("kicks forward") == right
    assert join_phrases(plan, "left_lower_limb").count("kicks forward") == left


def test_repeated_pose_is_reset_between_repetitions(generator):
    assert (
        join_phrases(generator.plan("touch your toes twice"), "spine").count("straightens up") == 2
    )


def test_posture_persists_for_a_gesture_and_resets_before_a_walk(generator):
    leg_phrases = join_phrases(
        generator.plan("sit down, then wave, then walk"), "left_lower_limb"
    ).split(" / ")
    assert leg_phrases[-3:] == [
        "seated on a chair",
        "straightens to stand",
        "steps in a walk cycle",
    ]


def test_unknown_word_is_matched_by_embedding_and_reported(generator):
    plan = generator.plan("hello there")
    assert not plan.metadata["named"]
    assert plan.notes == ['Took "hello" to mean "wave".']


def test_unmatched_words_are_reported(generator):
    assert generator.plan("walk like a teapot").metadata["unused"] == ["teapot"]


@pytest.mark.parametrize(
    "prompt",
    [
        "qwzx vbnm",
        "je marche et je saute",
        "una persona camina hacia adelante",
        "人が歩く",
        "the quarterly tax report",
        "!!!",
    ],
)
def test_unrecognized_and_non_english_prompts_are_rejected(generator, prompt):
    with pytest.raises(PlanError, match="LLM planner"):
        generator.plan(prompt)


PROMPT_WORDS = """walk jump wave sit kick turn left right hand both then and while after before not
3 100 times seconds for slowly with to , it back circle""".split()


@settings(max_examples=200)
@given(
    words=st.lists(st.sampled_from(PROMPT_WORDS) | st.text(max_size=4), max_size=10),
    seconds=st.none() | st.floats(0.2, 60),
)
def test_arbitrary_prompt_returns_a_valid_plan_or_raises_plan_error(generator, words, seconds):
    try:
        plan = generator.plan(" ".join(words), seconds)
    except PlanError:
        return
    assert Plan.from_dict(plan.to_dict()).seconds > 0


def test_custom_actions_override_built_in_actions(generator, tmp_path, monkeypatch):
    (tmp_path / "ours.toml").write_text(
        '[[action]]\nnames = ["zorble", "wave"]\nperiods = [{ seconds = 2, arms = "arm overhead" }]'
    )
    monkeypatch.setenv("MOTIONDOOR_ACTIONS", str(tmp_path))
    assert Generator(generator.model).plan("she waves").metadata["matched"] == ["zorble"]
    (tmp_path / "ours.toml").write_text(
        '[[action]]\nnames = ["zorble"]\nperiods = [{ seconds = 2, tail = "wags" }]'
    )
    with pytest.raises(PlanError, match=r"ours\.toml"):
        Generator(generator.model).plan("wave")


def test_stored_embeddings_cover_all_action_names(generator):
    names = meaning.Meanings(Library(), generator.model.backbone).names
    with np.load(meaning.STORED) as stored_embeddings:
        assert {name.text for name in names} == set(stored_embeddings["texts"].tolist())


def test_intensity_scales_flexion_and_transition_phrase_adds_no_walk(generator):
    spine_phrases = [
        generator.plan(prompt).periods[-2].phrases["spine"]
        for prompt in ("a slight bow", "bow", "bow deeply")
    ]
    assert spine_phrases == ["leaning forward", "bent forward", "bent double"]
    assert generator.plan("go from standing to kneeling").metadata["matched"] == ["kneel"]


@pytest.mark.parametrize(
    ("prompt", "last_words", "part"),
    [
        ("jog in a circle, clockwise", "turns right", "trajectory"),
        ("crawl to stand", "stands planted", "left_lower_limb"),
        ("crawl, then stop", "knee on the floor", "left_lower_limb"),
        ("sits with the left leg crossed over the right", "seat height", "trajectory"),
        ("overhead lunge", "overhead", "left_upper_limb"),
    ],
)
def test_trailing_modifier_updates_the_action_without_adding_one(
    generator, prompt, last_words, part
):
    plan = generator.plan(prompt)
    assert len({*plan.metadata["matched"]}) == len(plan.metadata["matched"])
    assert any(last_words in period.phrases[part] for period in plan.periods[-2:])


@pytest.mark.parametrize(("prompt", "metres"), [("walk 3 m", 3), ("jog for 30 feet", 9.15)])
def test_root_displacement_matches_the_prompt_distance(generator, prompt, metres):
    pelvis_positions = generator.generate(prompt, seed=0).positions[:, 0]
    assert pelvis_positions[-1, 2] - pelvis_positions[0, 2] == pytest.approx(metres, rel=0.15)


@pytest.mark.parametrize("prompt", ["side lunge {}", "{} side lunge", "dodge {}", "sidestep {}"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_lateral_motion_starts_in_the_requested_direction(generator, prompt, side):
    trajectory_phrase = join_phrases(generator.plan(prompt.format(side)), "trajectory").partition(
        "sideways to the "
    )[2]
    assert trajectory_phrase.startswith(side)
