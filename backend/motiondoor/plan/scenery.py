"""Telling the actions that the character does from those that only set the scene."""

from itertools import pairwise

from motiondoor.plan.adapting import jumps, travels
from motiondoor.plan.library import ARM_PARTS, Action, Library
from motiondoor.plan.matching import PLACES, Match, find_actions
from motiondoor.plan.qualifiers import QUALIFYING
from motiondoor.plan.words import GLUE, PART_STEMS, Word, stems

_ARTICLES = frozenset("a an the his her their its your my our some".split())
# What these lead to is somebody else's doing: "points at a dancer", "blocks a kick".
_OUTSIDE = stems("at of by under behind near past beside against through across about")
_REACTIONS = stems(
    "block dodge avoid evade parry duck deflect flinch recoil reel watch see hear wait away"
)
_PERFORMING = stems("throw land dance")
_KINDS = PART_STEMS | stems("stance posture state pattern shape style manner fashion up down out")
_PREPOSITIONS = GLUE | _OUTSIDE | stems("over and")
_PURPOSES = stems("get keep make give start")
_SUBJECTS = frozenset("he she they you i is was were are has someone somebody".split())
_PREPARING = ("bend", "lean", "reach", "turn", "squat", "raise", "lift", "step", "look", "stand")


def aside_start(clause: list[Word], library: Library) -> int:
    """Where the words begin that only say why, or what it looks like; else the clause's end."""
    for place, (word, following) in enumerate(pairwise(clause)):
        if word.stem not in ("to", "like") or not (done := find_actions(clause[:place], library)):
            continue
        verb, tail = done[-1], clause[place + 1 :]
        if verb.weak or any(other.stem == "and" for other in clause[verb.stop :]):
            continue
        whole = find_actions(clause, library)
        named = any(match.start < place < match.stop for match in whole)
        if word.stem == "like":
            told = following.lead in _SUBJECTS or following.text in ("it", "get")
            gait = not told and travels(verb.name.action) and travels(whole[-1].name.action)
            aside = not (_is_open(verb) or (named and not told) or gait)
        else:
            aside = _is_a_purpose(clause[verb.start], tail)
            aside &= not (named or _prepares(verb.name.action))
        if aside:
            return place
    return len(clause)


def _is_open(verb: Match) -> bool:
    """A simile completes these: "swings his arms like he is skiing"."""
    return verb.name.action.name in ("walk", "dance") or verb.name.words[-1].stem in PART_STEMS


def _is_a_purpose(verb: Word, tail: list[Word]) -> bool:
    """Unlike "to the left", "to chest height" and the "Punch To Kick" of a clip's name."""
    first = tail[0]
    if first.lead or first.stem in (QUALIFYING | PLACES) - _PURPOSES or first.stem[0].isdigit():
        return False
    sentence = _is_verb(verb) or any(word.lead for word in tail)
    return sentence and len(tail) > 1 and not first.text.endswith("ing")


def _prepares(action: Action) -> bool:
    """One walks or kneels to do a thing and then does it; one claps to wake somebody, and stops."""
    return (
        travels(action) or jumps(action) or bool(action.ends) or action.name.startswith(_PREPARING)
    )


def own_actions(matches: list[Match], clause: list[Word]) -> list[Match]:
    """Without the names that are the sentence's subject, or nouns after its verb."""
    if len(matches) > 1 and matches[0].stop <= subject_length(clause) <= matches[1].start:
        posed = clause[matches[0].start].text.endswith(("ed", "ing"))  # "a seated man waves"
        matches = matches if posed else matches[1:]
    elif len(matches) > 1 and _is_a_doer(matches[0], matches[1], clause):
        matches = matches[1:]
    own: list[Match] = []
    for match in matches:
        if not (_is_scenery(match, own[-1], clause) if own else _is_a_place(match, clause)):
            own.append(match)
    return own


def subject_length(words: list[Word]) -> int:
    """How many words come before the verb in "traffic cop orders a halt"; or 0."""
    for place, word in enumerate(words[:4]):
        if word.stem in _PREPOSITIONS | PART_STEMS or word.stem[0].isdigit():
            break
        if word.text.endswith("s") and not word.text.endswith("ss"):
            return 0 if word.stem in QUALIFYING or word.lead in _ARTICLES else place
        if word.text.endswith("ing") and word.lead not in _ARTICLES:
            break
    return 0


def without_goal(words: list[Word], match: Match) -> list[Word]:
    """Whom or what an action is aimed at does not make it another action."""
    ends = [at for at in range(match.stop, len(words)) if words[at].stem in ("to", "for", "at")]
    aimed = ends and not any(word.stem in PLACES for word in words[ends[0] :])
    return words[: ends[0]] if aimed else words


def _is_a_doer(match: Match, following: Match, clause: list[Word]) -> bool:
    """As in "a guard pacing", but not "a jump turning left"."""
    noun, verb = clause[match.start], clause[following.start]
    titled = clause[0].lead in _ARTICLES and not noun.text.endswith(("ed", "ing", "s"))
    role = match.name.rank > 0 and len(match.places) == 1 and match.start < 3
    return titled and role and following.start == match.stop and verb.text.endswith("ing")


def _is_a_place(match: Match, clause: list[Word]) -> bool:
    """As in "hangs a coat on a hook" and "to the conductor", but not "into a run"."""
    noun, preposition = clause[match.start], clause[match.start - 1].stem
    if match.start < 1 or len(match.places) > 1 or noun.lead not in _ARTICLES:
        return False
    definite = noun.lead not in ("a", "an") and preposition in GLUE - {"into", "like"}
    return definite or (match.start > 1 and preposition in _OUTSIDE | {"on"})


def _is_scenery(match: Match, verb: Match, clause: list[Word]) -> bool:
    opening = _noun_phrase_start(clause, verb.stop, match.start)
    if opening is None:
        return False
    leading, preposition = {w.stem for w in clause[verb.start : opening]}, clause[opening - 1].stem
    if "and" in leading or preposition == "like":
        return False
    outside = preposition in _OUTSIDE or clause[opening - 1].text.startswith("toward")
    if outside or leading & _REACTIONS or _is_a_place(match, clause):
        return True
    if verb.weak or leading & _PERFORMING:  # "goes for a run", "throws a high kick"
        return False
    if clause[match.start].lead == "the" and len(match.places) == 1:  # "to admire the painting"
        return True
    parts = verb.name.action.parts - {"spine"}
    by_hand = parts and parts <= {*ARM_PARTS} and preposition in ("into", "in")
    an_object = opening == verb.stop and len(match.places) == 1
    after = clause[match.stop : match.stop + 1]  # "the dancing crowd"
    describes = any(word.stem not in _PREPOSITIONS | QUALIFYING | _KINDS for word in after)
    return describes or bool(by_hand) or an_object or preposition == "for"


def _noun_phrase_start(clause: list[Word], earliest: int, noun: int) -> int | None:
    for place in range(noun, max(earliest, noun - 2) - 1, -1):
        word = clause[place]
        if word.stem in _PREPOSITIONS | PART_STEMS or (place < noun and word.text.endswith("s")):
            break
        if word.lead in _ARTICLES:
            return place
        if word.lead or (place == noun > earliest and clause[place - 1].lead and _is_verb(word)):
            break
    return None


def _is_verb(word: Word) -> bool:
    """As after the noun in "sits on a bench reading"."""
    return word.text.endswith(("ing", "s"))
