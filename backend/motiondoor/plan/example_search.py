"""BM25 search for the examples whose prompts are nearest to a given prompt."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from motiondoor.plan.examples import Example, read_examples
from motiondoor.plan.stems import STOP_WORDS, stem_word

# Queries for varied examples, which complete a result that has too few matches.
_DEFAULT_QUERIES = (
    "wave hello",
    "an old man walks slowly",
    "sit down on a chair",
    "run and then jump",
    "turn left and kick",
    "get up from the floor",
)
_BM25_K1, _BM25_B = 1.2, 0.75
_WORD_PATTERN = re.compile(r"[^\W_]+")


class ExampleIndex:
    """Each prompt is a document, in which a stem counts once."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self._documents = [
            (prompt, example)
            for example in examples
            for prompt in example.prompts
            if not prompt.startswith("@")  # the ID of a caption that is not distributed
        ]
        self._documents.sort(key=lambda document: len(document[0]))  # the shorter wins a tie
        self._postings: dict[str, list[int]] = defaultdict(list)
        word_counts = []
        for index, (prompt, _) in enumerate(self._documents):
            words = _extract_words(prompt)
            word_counts.append(len(words))
            for word in words:
                self._postings[word].append(index)
        self._words_by_initial: dict[str, list[str]] = defaultdict(list)
        for word in self._postings:
            self._words_by_initial[word[0]].append(word)
        mean_count = sum(word_counts) / len(word_counts)
        self._length_weights = [
            1 / (1 + _BM25_K1 * (1 - _BM25_B + _BM25_B * count / mean_count))
            for count in word_counts
        ]

    def rank_examples(self, query: str) -> Iterator[Example]:
        """Yield an example for each matching prompt, best first, with only that prompt."""
        scores: dict[int, float] = defaultdict(float)
        # A fixed order of summation keeps ties, and so cache keys, equal across processes.
        for stem in sorted(set(map(stem_word, _extract_words(query)))):
            indices = self._find_documents(stem)
            idf = math.log((len(self._documents) + 1) / (len(indices) + 0.5))
            for index in indices:
                scores[index] += idf * self._length_weights[index]
        for index, _ in Counter(scores).most_common():
            prompt, example = self._documents[index]
            yield replace(example, prompts=(prompt,))

    def _find_documents(self, stem: str) -> list[int]:
        """Stem only words that share a prefix with `stem`, to keep stemming out of the build."""
        prefix = stem[:-2]  # stemming rewrites at most the last two letters that it keeps
        candidates = self._words_by_initial.get(stem[0], [])
        words = (word for word in candidates if word.startswith(prefix) and stem_word(word) == stem)
        return sorted({index for word in words for index in self._postings[word]})


@cache
def get_example_index() -> ExampleIndex:
    """Return the cached index of the built-in examples."""
    return ExampleIndex(read_examples())


def find_nearest_examples(prompt: str, max_count: int) -> list[Example]:
    """Return up to `max_count` distinct examples, nearest first, padded with the defaults."""
    example_index = get_example_index()
    default_examples = chain.from_iterable(
        islice(example_index.rank_examples(query), 1) for query in _DEFAULT_QUERIES
    )
    examples: list[Example] = []
    for example in chain(example_index.rank_examples(prompt), default_examples):
        if len(examples) == max_count:
            break
        if not any(_is_duplicate(example, selected_example) for selected_example in examples):
            examples.append(example)
    return examples


def _is_duplicate(first_example: Example, second: Example) -> bool:
    return (
        first_example.period_lines == second.period_lines
        or first_example.prompts[0].lower() == second.prompts[0].lower()
    )


def _extract_words(text: str) -> set[str]:
    return set(_WORD_PATTERN.findall(text.lower())) - STOP_WORDS
