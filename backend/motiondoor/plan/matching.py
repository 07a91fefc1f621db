"""Finding the names of actions among a clause's words."""

from dataclasses import dataclass
from itertools import pairwise

from motiondoor.plan.library import Library, Name
from motiondoor.plan.qualifiers import QUALIFYING
from motiondoor.plan.words import GLUE, PART_STEMS, Word, stems

_NEAR_PARTS = {"hand": "arm", "arm": "hand", "leg": "foot", "foot": "leg", "fist": "hand"}
# These name an action only when nothing better does: "move the head" is not a walk.
WEAK = stems(
    "go move stand hit strike turn rest wait rise take hold play look swing cross stay step "
    "return come tell call"
)
PLACES = PART_STEMS | stems("head chest face mouth belly sky ceiling sidetoside")
LONGEST_CLAUSE = 60


@dataclass(frozen=True)
class Match:
    name: Name
    places: tuple[int, ...]  # in the clause, for each word of the name that was found
    score: float

    @property
    def start(self) -> int:
        return min(self.places)

    @property
    def stop(self) -> int:
        return max(self.places) + 1

    @property
    def weak(self) -> bool:
        return all(word.stem in WEAK or word.stem in GLUE for word in self.name.words)


def find_actions(words: list[Word], library: Library) -> list[Match]:
    """The matches, in order and not overlapping, that explain the most."""
    present = {word.stem for word in words} | GLUE | {"1"}
    present |= {_NEAR_PARTS[part] for part in present & _NEAR_PARTS.keys()}
    names = {
        id(name): name
        for word in sorted(present - GLUE - {"1"})
        for name in library.by_stem.get(word, ())
    }
    ending: dict[int, list[Match]] = {}
    for name in names.values():
        if all(word.stem in present for word in name.words):
            for start in range(len(words)):
                if match := _match(name, words, start, library):
                    ending.setdefault(match.stop, []).append(match)
    best: list[tuple[float, list[Match]]] = [(0.0, [])]
    for stop in range(1, len(words) + 1):
        options = [
            (best[m.start][0] + m.score, [*best[m.start][1], m]) for m in ending.get(stop, ())
        ]
        best.append(max([best[-1], *options], key=lambda option: option[0]))
    return best[-1][1]


def _match(name: Name, words: list[Word], start: int, library: Library) -> Match | None:
    places: list[int] = []
    score = -0.4 - 0.002 * name.rank  # so that one long name beats two short ones
    for wanted in name.words:
        fits = [
            (_fit(wanted, words[place]), -place)
            for place in range(start, min(len(words), start + len(name.words) + 4))
            if place not in places
        ]
        fit, place = max(fits, default=(0, 0))
        if not fit and len(name.words) == 2 and wanted.stem in ("on", "off", "at"):
            return None  # "rock on" is not every rock, nor "at ease" all ease
        if wanted.plural and words[-place].side and any(w.stem == "with" for w in name.words):
            return None  # "with the left hand" is not "with the hands"
        if wanted.stem in GLUE:
            score += 0.15 if fit else -0.02
        elif not fit and _is_one_limb(name, wanted) and any(word.side for word in words[start:]):
            score += 0.5  # the left foot is one foot
        elif not fit:
            return None
        else:
            # A word that could also qualify a shorter name is worth less here.
            score += fit * (0.55 if wanted.stem in QUALIFYING else 1) + 0.1 / len(
                library.by_stem[wanted.stem]
            )
        places += [-place] * bool(fit)
    if not places or min(places) != start:
        return None
    score -= sum(
        _skip_cost(words, place, places)
        for place in range(start, max(places))
        if place not in places
    )
    likened = any(word.stem == "like" for word in words[start : max(places)])
    if likened and places == sorted(places) and not any(w.stem == "like" for w in name.words):
        score -= 1.0 * (name.words[1].lead in ("a", "an", "the"))  # "falls like a tree" fells none
    directed = any(words[place].stem == "to" for place in places)  # "kneel to stand"
    score -= (1.0 if directed and len(name.words) == 3 else 0.25) * (places != sorted(places))
    # "Point Forward Left Hand" only says which hand.
    score -= 0.5 * (name.words[0].stem in PART_STEMS and places[0] == len(words) - 1 > 1)
    return Match(name, tuple(places), score) if score > 0.3 else None


def _is_one_limb(name: Name, word: Word) -> bool:
    return any(
        one is word and one.stem == "1" and part.stem in PART_STEMS
        for one, part in pairwise(name.words)
    )


def _skip_cost(words: list[Word], place: int, named: list[int]) -> float:
    """For a word that lies between the words of a name."""
    word, following = words[place].stem, words[place + 1].stem
    if word == "and" or (word[0].isdigit() and words[place - 1].stem == "and"):
        return 10.0
    if word == "with":  # "kick with the leg" is no "leg kick"
        return 1.0 if place + 1 in named else 0.3
    if word in ("to", "into"):  # "crouch to walk" is no "crouch walk"
        return 0.05 if following in QUALIFYING or following in PLACES else 1.0
    return 0.05 if word in QUALIFYING or word in GLUE or word[0].isdigit() else 0.3


def _fit(wanted: Word, word: Word) -> float:
    if word.stem not in PART_STEMS:
        return float(wanted.stem == word.stem)
    if wanted.side and word.side and wanted.side != word.side:
        return 0.0
    part = 1.0 if wanted.stem == word.stem else 0.8 * (_NEAR_PARTS.get(word.stem) == wanted.stem)
    return part and part - 0.25 * (wanted.plural != word.plural) - 0.1 * bool(
        wanted.side and not word.side
    )
