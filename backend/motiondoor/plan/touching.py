"""Reading a clause in which a hand goes to a part of the character's own body."""

from dataclasses import replace

from motiondoor.plan.library import Action, Library
from motiondoor.plan.matching import find_actions
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.pieces import Piece
from motiondoor.plan.words import Word, stem, stems

_HOLDING = stems("touch hold grab grasp grip clutch clasp pat tap press feel nurse cradle")
_RUBBING = stems("rub scratch massage stroke")
_ONTO = stems("hand palm brush dust")
_PAIN = stems("sore aching hurt injured painful stiff wounded bruised throbbing pain")
_ON_THE_ARM = stems("shoulder elbow forearm wrist arm")
_TOUCHED = _ON_THE_ARM | stems(
    """head forehead temple face nose chin ear neck chest belly back lowerback hip thigh knee shin
    ankle foot"""
)
_ACROSS = ("opposite shoulder", "across the body", "arms fold")


def as_touch(piece: Piece, library: Library) -> Piece:
    """In "grabs her ankle", the part matters more than the verb."""
    part = _touched(piece.words)
    if part is None or (piece.match and part not in piece.rest):
        return piece
    said = {word.stem for word in piece.words}
    verbs = ["sore"] * bool(said & _PAIN) + ["rub"] * bool(said & _RUBBING) + ["touch"]
    others = [
        word
        for word in piece.words
        if word is not part and word.stem not in _HOLDING | _RUBBING | _PAIN
    ]
    for verb in verbs:
        words = [Word(verb, stem(verb)), part]
        for match in find_actions(words, library):
            if len(match.places) == 2:
                return replace(piece, words=words + others, match=match)
    return piece


def touching_hand(words: list[Word], action: Action) -> str | None:
    """The left elbow is scratched by the right hand."""
    part = _touched(words)
    if not (part and part.side and part.stem in _ON_THE_ARM):
        return None
    if any(word.side for word in words if word is not part):
        return next(word.side for word in words if word.side and word is not part)
    phrases = [period.phrases.get(f"{action.side}_upper_limb", "") for period in action.periods]
    crosses = any(words in phrase for words in _ACROSS for phrase in phrases)
    return mirror_text(part.side) if crosses else None


def _touched(words: list[Word]) -> Word | None:
    for place, word in enumerate(words):
        earlier = [other for other in words[:place] if other.stem not in _PAIN]
        if word.stem not in _TOUCHED or not place:
            continue
        verb = earlier[-1].stem if earlier else ""
        owned = word.lead or word.side or words[place - 1].stem in _PAIN
        posed = (
            verb == "hold"
            and word.stem in ("arm", "head", "foot", "knee")
            and word is not words[-1]
        )
        rests = verb in ("on", "off") and any(other.stem in _ONTO for other in earlier)
        reaches = verb in _HOLDING | _RUBBING or (rests and word.stem in _ON_THE_ARM)
        if (reaches or words[place - 1].stem in _PAIN) and not posed:
            return word if owned or word.stem != "back" else None
    return None
