"""Words reduced to stems, for comparing names and finding similar prompts."""

import re
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

STOP_WORDS = frozenset(
    """a an the his her their its your my our him he she they you i we it is are was were be does do
    did doing to with as into on in at of by from for and person someone somebody""".split()
)
_WORD_PATTERN = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Word:
    text: str  # in lower case
    stem: str
    start: int  # character offsets
    stop: int


def find_content_words(text: str) -> list[Word]:
    words = ((match[0].lower(), match.span()) for match in _WORD_PATTERN.finditer(text))
    return [Word(word, stem_word(word), *span) for word, span in words if word not in STOP_WORDS]


@lru_cache(50_000)
def stem_word(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))
