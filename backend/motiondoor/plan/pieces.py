"""Cutting a prompt's words into pieces of one action each, with the links between them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from motiondoor.plan.library import Library
from motiondoor.plan.matching import LONGEST_CLAUSE, Match, find_actions
from motiondoor.plan.qualifiers import QUALIFYING, read_qualifiers
from motiondoor.plan.scenery import aside_start, own_actions
from motiondoor.plan.words import GLUE, PART_STEMS, Word, stem, stems

LINKS = {
    **dict.fromkeys(stems("then afterwards next finally followed later lastly until"), "then"),
    **dict.fromkeys(stems("while during"), "while"),
    **dict.fromkeys(stems("without not"), "not"),
    **dict.fromkeys(stems(", but"), "and"),
    stem("before"): "before",
    stem("after"): "after",
}
INNER_LINKS = {"to": "then", "into": "then", "with": "while", "as": "while", "from": "after"}
NAMED_PARTS = PART_STEMS | stems("head torso chest neck")
_OF_THE_BODY = stems("roll slide sweep spin twirl flip chop")
_ARM = stems("hand arm forearm elbow wrist palm")


@dataclass(frozen=True)
class Piece:
    link: str  # to the piece before it: then, before, after, and, while, not, aside; or nothing
    words: list[Word]
    match: Match | None = None  # its places count within `words`

    @property
    def parts(self) -> list[Word]:
        return [word for word in self.words if word.stem in NAMED_PARTS]

    @property
    def rest(self) -> list[Word]:
        """The words that are not in the action's name."""
        named = self.match.places if self.match else ()
        return [word for place, word in enumerate(self.words) if place not in named]


def cut_into_pieces(words: list[Word], library: Library) -> Iterator[Piece]:
    for link, clause in _clauses(words):
        if link == "not":
            yield Piece(link, clause)
            continue
        at_once = any(word.text == "meanwhile" for word in clause)
        for start in range(0, len(clause), LONGEST_CLAUSE):
            run = clause[start : start + LONGEST_CLAUSE]
            stop = aside_start(run, library)
            for number, piece in enumerate(_cut(run[:stop], library)):
                joined = piece.link if number else link
                yield replace(piece, link="while" if at_once and joined == "and" else joined)
            if run[stop:]:
                yield Piece("aside", run[stop:])


def _clauses(words: list[Word]) -> Iterator[tuple[str, list[Word]]]:
    """Each run of words with the link that comes before it."""
    link, run = "", list[Word]()
    for word in [*words, Word(",", ",")]:
        if word.stem not in LINKS:
            run.append(word)
            continue
        while run and run[-1].stem == "and":
            run.pop()
        if run:
            yield link, run
            link, run = "", []
        link = LINKS[word.stem] if link in ("", "and") else "then" if link == "after" else link


def _cut(clause: list[Word], library: Library) -> Iterator[Piece]:
    matches = find_actions(clause, library)
    named = {place for match in matches for place in range(match.start, match.stop)}
    cuts = {at: "and" for at, word in enumerate(clause) if word.stem == "and" and at not in named}
    matches = [match for match in matches if not _is_only_a_verb(match, clause, list(cuts))]
    matches = own_actions(matches, clause)
    for earlier, later in pairwise(matches):
        between = range(earlier.stop, later.start)
        if any(place in cuts for place in between):
            continue
        if links := [place for place in between if clause[place].stem in INNER_LINKS]:
            cuts[links[-1]] = INNER_LINKS[clause[links[-1]].stem]
        elif holding := [place for place in (*between, later.start) if _keeps(clause[place])]:
            cuts[holding[0]] = "while"
        else:
            last = clause[between[-1]] if between else None
            leads_in = bool(last and read_qualifiers([last]).count and last.text != "twice")
            # "Walks forward swings a leg" has lost its "and"; "karate kick" never had one.
            two_verbs = all(clause[m.start].text.endswith("s") for m in (earlier, later))
            two_verbs |= clause[later.start].lead in ("he", "she", "they")
            cuts[later.start - leads_in] = "and" if two_verbs and not leads_in else ""
    for start, stop in pairwise([0, *sorted(cuts.keys() - {0}), len(clause)]):
        own = next((match for match in matches if start <= match.start < stop), None)
        shifted = own and replace(own, places=tuple(place - start for place in own.places))
        yield Piece(cuts.get(start, ""), clause[start:stop], shifted)


def _keeps(word: Word) -> bool:
    return word.text in ("holding", "keeping", "carrying")


def _is_only_a_verb(match: Match, clause: list[Word], ands: list[int]) -> bool:
    """In "moves a hand to the head", "move" is no walk."""
    stop = min([place for place in ands if place > match.start], default=len(clause))
    after = [w for w in clause[match.stop : stop] if w.stem not in QUALIFYING | GLUE - {"with"}]
    verb = clause[match.start].stem if len(match.places) == 1 else ""
    if verb in _OF_THE_BODY and after and after[0].stem in _ARM and after[0].lead:
        return True  # whoever "rolls his forearms" stays on his feet
    acts_on_a_part = bool(after) and after[0].stem in NAMED_PARTS
    return match.weak and acts_on_a_part and match.name.action.name != "stand"
