"""Inflection, numbers and typing noise for generated prompts."""

import re
from functools import cache
from random import Random
from typing import Literal

import lemminflect

VerbForm = Literal["VB", "VBZ", "VBG", "VBD"]  # base, third person, -ing, past
_SMALL_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve
thirteen fourteen fifteen sixteen seventeen eighteen nineteen""".split()
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety".split()


@cache
def is_verb(word: str) -> bool:
    return word in lemminflect.getAllLemmas(word, "VERB").get("VERB", ())


def starts_with_verb(text: str) -> bool:
    return text[:1].islower() and is_verb(text.split()[0])


def inflect_phrase(phrase: str, form: VerbForm) -> str:
    """`phrase` starts with a verb in its base form."""
    return re.sub(r"^[a-z]+(?![\w-])", lambda match: _inflect_verb(match[0], form), phrase)


@cache
def _inflect_verb(verb: str, form: VerbForm) -> str:
    forms = lemminflect.getAllInflections(verb, "VERB").get(form)
    return forms[0] if forms and form != "VB" else verb


def spell_number(number: int) -> str:
    if number < len(_SMALL_NUMBER_WORDS):
        return _SMALL_NUMBER_WORDS[number]
    if number < 100:
        return _TENS_WORDS[number // 10 - 2] + (
            f"-{_SMALL_NUMBER_WORDS[number % 10]}" if number % 10 else ""
        )
    remainder = f" and {spell_number(number % 100)}" if number % 100 else ""
    return f"{spell_number(number // 100)} hundred{remainder}"


def add_typo(text: str, rng: Random) -> str:
    """Swap, drop or double a letter inside one word."""
    word_matches = list(re.finditer(r"[a-z]{4,}", text))
    if not word_matches:
        return text
    word_match = rng.choice(word_matches)
    index = rng.randrange(word_match.start() + 1, word_match.end() - 1)
    first_character, second_character = text[index], text[index + 1]
    return (
        text[:index]
        + rng.choice(
            [
                second_character + first_character,
                second_character,
                first_character * 2 + second_character,
            ]
        )
        + text[index + 2 :]
    )
