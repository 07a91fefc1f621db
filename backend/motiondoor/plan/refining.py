"""Second looks at a piece of a prompt, for a name that fits it better than the one it has."""

from itertools import pairwise

from motiondoor.plan.adapting import jumps, travels
from motiondoor.plan.arranging import Request
from motiondoor.plan.library import Library
from motiondoor.plan.matching import find_actions
from motiondoor.plan.pieces import NAMED_PARTS, Piece
from motiondoor.plan.qualifiers import read_qualifiers
from motiondoor.plan.touching import as_touch
from motiondoor.plan.words import Word, split_words, stem, stems

_PRONOUNS = ("it", "them")
_UNAIMED = stems("to at out shoulder height")


def refined(piece: Piece, previous: Request | None, library: Library) -> Piece:
    if previous:
        piece = _completed(piece, previous, library)
    for look in (as_touch, _narrowed, _sideways, _aimed):
        piece = look(piece, library)
    return piece


def _completed(piece: Piece, previous: Request, library: Library) -> Piece:
    """In "lower it", the last body part is meant; in "and the right leg", the last verb."""
    parts = [word for word in previous.words if word.stem in NAMED_PARTS]
    if parts and any(word.text in _PRONOUNS for word in piece.rest):
        words = [parts[0] if word.text in _PRONOUNS else word for word in piece.words]
    elif parts and not piece.parts and piece.words[-1].text == "other" and piece.rest[:-1]:
        words = [*piece.words, Word(parts[0].stem, parts[0].stem)]
    elif not piece.match and previous.match and bool(parts) == bool(piece.parts):
        words = [
            previous.words[previous.match.start],
            *(w for w in piece.words if w.stem != "and"),
        ]
    else:
        return piece
    found = find_actions(words, library)
    completed = Piece(piece.link, words, found[0] if len(found) == 1 else None)
    whole = completed.match and len(completed.match.places) > 1
    return (
        completed
        if whole and (piece.match or not read_qualifiers(completed.rest).unused)
        else piece
    )


def _sideways(piece: Piece, library: Library) -> Piece:
    """A kick to the left is the library's kick to the side, on the left."""
    for place, (to, way) in enumerate(pairwise(piece.words), 1):
        if to.stem != "to" or way.stem not in ("left", "right") or way not in piece.rest:
            continue
        words = [*piece.words[:place], Word("side", "side"), *piece.words[place + 1 :]]
        agrees = all(word.side in (None, way.stem) for word in words)
        for match in find_actions(words, library):
            if agrees and place in match.places and match.name.action.side:
                return Piece(piece.link, [*words, way], match)
    return piece


def _narrowed(piece: Piece, library: Library) -> Piece:
    """Under its first name, an action may be in a longer one: "take a seat on the floor"."""
    match = piece.match
    if not match or not match.name.rank or match.weak:
        return piece
    sided = {word.stem: word for word in piece.words if word.side}
    usual = [sided.get(word.stem, word) for word in split_words(match.name.action.name)]
    after = [w for at, w in enumerate(piece.words) if at > match.start and at not in match.places]
    words = [*piece.words[: match.start], *usual, *after]
    found = find_actions(words, library)
    own = set(range(match.start, match.start + len(usual)))
    longer = len(found) == 1 and set(found[0].places) > own
    changes = longer and found[0].name.action.name != match.name.action.name
    return Piece(piece.link, words, found[0]) if changes else piece


def _aimed(piece: Piece, library: Library) -> Piece:
    """A direction that is left over may belong to another name: "leg straight behind you"."""
    match, ways = piece.match, read_qualifiers(piece.rest).directions
    if not match or len(ways) != 1 or travels(match.name.action) or jumps(match.name.action):
        return piece
    (way,) = ways
    verb, *named = (piece.words[place] for place in sorted(match.places))
    limb = [word for word in named if word.stem in NAMED_PARTS][:1]
    if verb.stem in NAMED_PARTS and len(named) == 1:  # "leg extended"
        verb, limb, named = named[0], [verb], []
    if any(word.stem not in _UNAIMED for word in named if word not in limb):
        return piece
    words = [verb, *limb, Word(way, stem(way))]
    found = find_actions(words, library)
    if len(found) != 1 or len(found[0].places) < len(words):
        return piece
    rest = [word for word in piece.rest if not read_qualifiers([word]).directions]
    return Piece(piece.link, words + rest, found[0])
