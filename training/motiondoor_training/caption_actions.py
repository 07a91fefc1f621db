"""Writes a studio's captions as actions for the planner that goes with its model."""

import difflib
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w

from motiondoor.atomic_write import read_text, write_atomically
from motiondoor.inference.model import Model
from motiondoor.inference.text_backbone import TextBackbone
from motiondoor.plan.examples import read_examples
from motiondoor.plan.phrase_text import split_clauses
from motiondoor.plan.schema import PART_NAMES, Plan
from motiondoor.plan.stems import find_content_words, stem_word
from motiondoor_training.dataset.storage import Clip

ACTIONS_FILE = "actions/captions.toml"
MAX_ACTIONS, MAX_WORDS = 1000, 8
_MIN_COMMON_FRACTION = 0.6  # of a long take's periods, for a clause to belong to its caption
_MIN_FREQUENT_WORD_COUNT = 20  # of the planner's examples, for a word in them to be ordinary
_MIN_TYPO_SIMILARITY = 0.8
_CYCLE_SECONDS = 6


def write_actions(output_directory: Path, clips: list[Clip], model: Model) -> None:
    """Write an action for each caption with a word that is neither ordinary nor a typo of one.

    The actions of `model`, which is being fine-tuned, are kept after the new ones.
    """
    clips_by_caption = defaultdict(list)
    for clip in clips:
        if not clip.draft:
            clips_by_caption[" ".join(clip.caption.lower().split())].append(clip)
    tables, used_names = list[dict[str, Any]](), set[str]()
    for caption in sorted(clips_by_caption, key=lambda c: (-len(clips_by_caption[c]), len(c))):
        if len(tables) == MAX_ACTIONS:
            break
        if names := [
            name for name in list_action_names(caption, model.backbone) if name not in used_names
        ]:
            used_names.update(names)
            tables.append(_build_action_table(names, caption, clips_by_caption[caption]))
    texts = [tomli_w.dumps({"action": [table]}) for table in tables]
    if (previous_actions_path := model.directory / ACTIONS_FILE).exists():
        texts.append(read_text(previous_actions_path))
    if texts:
        with write_atomically(output_directory / ACTIONS_FILE) as path:
            path.write_text("\n".join(texts), "utf-8")


def list_action_names(caption: str, backbone: TextBackbone) -> list[str]:
    """Return a short caption that has a special word, and each invented word by itself."""
    words = [word.text for word in find_content_words(caption) if word.text.isalpha()]
    rare_words = [word for word in words if stem_word(word) not in _count_frequent_stems()]
    unknown_words = [word for word in rare_words if not backbone.is_in_vocabulary(word)]
    typos = [word for word in unknown_words if _is_typo(word)]
    is_distinctive_caption = len(rare_words) > len(typos) and len(words) <= MAX_WORDS
    names = [caption] * is_distinctive_caption + [
        word for word in unknown_words if word not in typos
    ]
    return list(dict.fromkeys(names))


@cache
def _count_example_words() -> Counter[str]:
    texts = (" ".join(example.prompts) for example in read_examples())
    return Counter(
        word
        for text in texts
        for word in {content_word.text for content_word in find_content_words(text)}
    )


@cache
def _count_frequent_stems() -> Counter[str]:
    counts = Counter[str]()
    for word, count in _count_example_words().items():
        counts[stem_word(word)] += count
    return Counter(
        {stem: count for stem, count in counts.items() if count >= _MIN_FREQUENT_WORD_COUNT}
    )


@cache
def _is_typo(word: str) -> bool:
    """Whether `word` is a misspelling of an ordinary word."""
    counts = _count_example_words()
    candidates = [
        candidate_word
        for candidate_word, count in counts.items()
        if count >= _MIN_FREQUENT_WORD_COUNT
        and abs(len(candidate_word) - len(word)) <= 1
        and candidate_word[0] == word[0]
    ]
    has_same_letters = any(sorted(candidate_word) == sorted(word) for candidate_word in candidates)
    return has_same_letters or bool(
        difflib.get_close_matches(word, candidates, 1, _MIN_TYPO_SIMILARITY)
    )


def _build_action_table(names: list[str], caption: str, clips: list[Clip]) -> dict[str, Any]:
    """A short clip gives its plan. A continuous style gives the clauses that usually hold."""
    median_clip = sorted(clips, key=lambda clip: clip.stop - clip.start)[len(clips) // 2]
    periods = [
        period.phrases | {"seconds": period.seconds or 1}
        for period in Plan.from_dict(median_clip.plan).periods
    ]
    if median_clip.loose:
        all_periods = [period for clip in clips for period in clip.periods]
        phrases = {}
        for part in PART_NAMES:
            counts = Counter(
                c for period in all_periods for c in split_clauses(period.get(part, ""))
            )
            min_count = _MIN_COMMON_FRACTION * len(all_periods)
            if common_clauses := [clause for clause, count in counts.items() if count > min_count]:
                phrases[str(part)] = ", ".join(common_clauses)
        periods = [phrases | {"seconds": _CYCLE_SECONDS}]
    kind = "cycle" if median_clip.loose else "once"
    return {"names": names, "caption": caption, "free": True, "kind": kind, "periods": periods}
