"""Mending slips of the finger."""

import difflib
import re
from functools import cached_property, lru_cache

from motiondoor.inference.text_backbone import TextBackbone
from motiondoor.plan.library import Library
from motiondoor.plan.pieces import LINKS
from motiondoor.plan.qualifiers import QUALIFYING
from motiondoor.plan.words import SMALL_WORDS, stem

_COMMON = "slowly quickly backward backwards forwards right twice times while before after then"

_JOINED = frozenset("in up down out around over back left right side forward".split())
# Too short to be mended by likeness, or words themselves.
_SLIPS = {"teh": "the", "thn": "then", "adn": "and", "ur": "your", "twise": "twice"}


class Speller:
    def __init__(self, library: Library, backbone: TextBackbone) -> None:
        self._library, self._backbone = library, backbone
        self._stems = frozenset(library.by_stem) | QUALIFYING | frozenset(LINKS)
        self.correct = lru_cache(4096)(self._correct)

    def _correct(self, text: str) -> str:
        """Only a word that is neither ours nor ordinary English is changed."""
        if text in _SLIPS:
            return _SLIPS[text]
        if len(text) < 3 or self._is_ours(text) or self._backbone.is_in_vocabulary(text):
            return text
        near = [
            word for word in self._words if abs(len(word) - len(text)) <= 1 and word[0] == text[0]
        ]
        shuffled = [word for word in near if sorted(word) == sorted(text)]
        close = difflib.get_close_matches(text, shuffled, 1, 0.74)
        close = close or self._run_together(text) or difflib.get_close_matches(text, near, 1, 0.83)
        return (close or self._doubled(text) or [text])[0]

    def _is_ours(self, text: str) -> bool:
        return text in SMALL_WORDS or stem(text) in self._stems

    def _run_together(self, text: str) -> list[str]:
        """As in "inplace" and "lookaround"."""
        pairs = ((text[:cut], text[cut:]) for cut in range(2, min(len(text), 20) - 1))
        return [
            f"{first} {second}"
            for first, second in pairs
            if {first, second} & _JOINED and all(map(self._is_ours, (first, second)))
        ]

    def _doubled(self, text: str) -> list[str]:
        """As in "joging"."""
        guess = re.sub(r"([^aeiou])(ing|ed)$", r"\1\1\2", text)
        return [guess] * self._is_ours(guess)

    @cached_property
    def _words(self) -> list[str]:
        bare = {word.text.split()[-1] for name in self._library.names for word in name.words}
        return sorted(bare | {word + "s" for word in bare} | SMALL_WORDS | set(_COMMON.split()))
