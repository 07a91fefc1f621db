"""Reading a prompt as steps that follow each other, each of actions that happen at once."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from motiondoor.inference.model import Model
from motiondoor.plan.adapting import travels
from motiondoor.plan.arranging import Request, arrange, says_stand
from motiondoor.plan.library import Action, Library
from motiondoor.plan.literal import literal_action
from motiondoor.plan.matching import Match, find_actions
from motiondoor.plan.meaning import Meanings
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.pieces import Piece, cut_into_pieces
from motiondoor.plan.qualifiers import SIZES, SPEED_STEPS, Qualifiers, read_qualifiers
from motiondoor.plan.refining import refined
from motiondoor.plan.scenery import subject_length, without_goal
from motiondoor.plan.schema import MAX_PERIODS
from motiondoor.plan.spelling import Speller
from motiondoor.plan.touching import touching_hand
from motiondoor.plan.words import PART_STEMS, Word, split_words, stem, stems

SIMILAR_ENOUGH = 0.64
CLEARLY_CLOSER = 0.15
_SOME_STEPS = 5
_WAYS = {"left", "right", "both", "forward", "backward", "sideways"}
_ANYWHERE = stems("forward around anywhere")
_ONWARD = stems("to across over through down up along around away past out in into")
_IN_POSTURE = {
    ("stand with legs crossed", "seated"): "cross legs",
    ("lift leg", "on_back"): "lying leg raises",
}
_TUMBLING, _HANDLING = stems("flip roll spin twirl"), "fiddle with hands"


@dataclass
class Reading:
    steps: list[list[Request]] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    opening: Qualifiers = field(default_factory=Qualifiers)  # said before the first action
    still_arms: bool = False
    negated: bool = False


class Reader:
    def __init__(self, library: Library, model: Model) -> None:
        self._library, self._model = library, model
        self._meanings = Meanings(library, model.backbone)
        self._speller = Speller(library, model.backbone)

    def read(self, prompt: str) -> Reading:
        reading, requests = Reading(), list[Request]()

        def corrected(text: str) -> str:
            if (meant := self._speller.correct(text)) != text:
                reading.notes.append(f'Read "{text}" as "{meant}".')
            return meant

        for piece in cut_into_pieces(split_words(prompt, corrected), self._library):
            previous = requests[-1] if requests else None
            if piece.link == "aside":
                how = read_qualifiers(piece.words)
                reading.unused += how.unused
                if previous:  # "claps to wake them three times"
                    previous.how.absorb(Qualifiers(count=how.count, seconds=how.seconds))
                continue
            if piece.link == "not":
                reading.negated = True
                reading.still_arms |= any(word.stem in ("arm", "hand") for word in piece.words)
                said = [word.stem for word in piece.words if word.stem not in _ANYWHERE]
                if previous and said == [stem("move")]:
                    previous.how.directions.add("in place")
                continue
            if previous and _says_repeat(piece):
                requests += _repeated(requests, read_qualifiers(piece.words[1:]))
                continue
            if previous and not piece.match and read_qualifiers(piece.words).seconds is None:
                previous = _last_move(requests)  # "kick, pause, and again"
            piece = refined(piece, previous and _last_move(requests), self._library)
            if request := self._request(piece, previous, reading):
                requests.append(self._in_posture(request, requests))
        if plain := [request for request in requests if not _is_incidental(request)]:
            reading.unused += [w.text for r in requests if _is_incidental(r) for w in r.words]
            requests = plain
        if requests:
            requests[0].how.absorb(reading.opening)
        reading.steps = arrange(requests)
        reading.unused += [text for step in reading.steps for r in step for text in r.how.unused]
        return reading

    def _named(self, name: str) -> Action:
        return find_actions(split_words(name), self._library)[0].name.action

    def _in_posture(self, request: Request, earlier: list[Request]) -> Request:
        """Some words mean another move when the character is not standing."""
        name = request.action.name
        if _gets_up(request, earlier):
            return replace(request, action=self._named("stand up"))
        if name == "lift leg" and request.how.side != "both":
            return request
        other = _IN_POSTURE.get((name, _posture(earlier)))
        return replace(request, action=self._named(other)) if other else request

    def _request(self, piece: Piece, previous: Request | None, reading: Reading) -> Request | None:
        how, match = read_qualifiers(piece.rest), piece.match
        if how.count == 1 and any(word.text == "one" for word in piece.rest) and piece.parts:
            how.count = None  # "one hand on the hip" is not "once"
        if not match and not how.unused:
            how.side = how.side or _other_side(piece, previous)
        bare = previous and not how.unused
        literal = None if match or bare else literal_action(piece.words, self._model)
        unexplained = how.unused or not (match or previous)
        if unexplained and (closer := self._by_meaning(piece, strict=bool(literal))):
            reading.notes.append(f'Took "{_gist(piece)}" to mean "{closer.name}".')
            return Request(
                closer, replace(read_qualifiers(piece.words), unused=[]), piece.link, piece.words
            )
        if any(
            a.stem in SIZES | SPEED_STEPS and b.text == "steps" for a, b in pairwise(piece.words)
        ):
            how.count = how.count or _SOME_STEPS
        if match and match.name.action.name.startswith("step ") and (how.count or 0) > 1:
            how.absorb(
                read_qualifiers(split_words(match.name.action.name))
            )  # several steps are a walk
            match = find_actions(split_words("walk"), self._library)[0]
            return Request(
                match.name.action,
                replace(how, speed=how.speed or -1),
                piece.link,
                piece.words,
                match,
            )
        if match and _turns_a_thing(piece, how):
            handling = self._named(_HANDLING)
            reading.notes.append(f'Took "{_gist(piece)}" to mean "{handling.name}".')
            return Request(handling, replace(how, unused=[]), piece.link, piece.words)
        if match:
            how.count = None if _counts_things(piece.words[match.start :], how) else how.count
            hand = touching_hand(piece.words, match.name.action)
            how.side = hand or how.side or _side_in_name(piece.words, match)
            leading = _leading_side(piece.words, match)
            how.side = how.side or _other_side(piece, previous) or leading
            if how.directions == {how.side} == {leading}:
                how.directions.clear()
            return Request(match.name.action, how, piece.link, piece.words, match)
        if literal:
            return Request(
                literal, replace(how, unused=[], directions=set()), piece.link, piece.words
            )
        if previous is None and not how.unused:  # "slowly, he bows"
            reading.opening.absorb(how)
        elif previous is None or not bare:
            reading.unused += how.unused or [word.text for word in piece.words]
        elif (how.side or how.directions) and (piece.link == "then" or _differs(how, previous.how)):
            # "then the left"
            return Request(previous.action, how, "then", previous.words, previous.match)
        elif (piece.link == "then" and how.speed) or any(w.text == "again" for w in piece.words):
            how.absorb(previous.how)
            return replace(previous, how=how, link="then")
        else:
            previous.how.absorb(how)  # "jump, three times"
        return None

    def _by_meaning(self, piece: Piece, strict: bool) -> Action | None:
        text, match = _gist(piece), piece.match
        if match and not set(text.split()) & set(read_qualifiers(piece.rest).unused):
            return None
        english = all(map(self._model.backbone.is_in_vocabulary, text.split()))
        name, similarity = self._meanings.nearest(text)
        needed = SIMILAR_ENOUGH + 0.1 * (not english) + 0.15 * strict
        if match and match.stop > subject_length(piece.words):
            spelled = float(self._meanings.vector(match.name.text) @ self._meanings.vector(text))
            needed = max(needed + 0.08 * (not match.weak), spelled + CLEARLY_CLOSER)
        known = [match, *find_actions(piece.rest, self._library)] if match else []
        changes = all(name.action.name != found.name.action.name for found in known)
        return name.action if similarity >= needed and changes else None


def _differs(how: Qualifiers, before: Qualifiers) -> bool:
    """ "Hop left, right" is two hops. In "walk a circle, clockwise" there is one walk."""
    ways, earlier = ({*own.directions, own.side} & _WAYS for own in (how, before))
    return bool(ways and earlier and not (ways <= earlier or earlier <= ways))


def _gist(piece: Piece) -> str:
    """What is done, without who does it or to whom."""
    words = without_goal(piece.words, piece.match) if piece.match else piece.words
    return " ".join(word.text for word in words[subject_length(words) :] if word.stem != "and")


def _gets_up(request: Request, earlier: list[Request]) -> bool:
    """After sitting, "stands" is a move, where "waits" is none."""
    follows = request.link in ("then", "and") or [w.text for w in request.words] == ["stand"]
    return says_stand(request) and follows and _posture(earlier) != "standing"


def _posture(requests: list[Request]) -> str:
    return next((r.action.ends for r in reversed(requests) if r.action.ends), "standing")


def _last_move(requests: list[Request]) -> Request:
    return next((r for r in reversed(requests) if r.action.name != "stand"), requests[-1])


def _says_repeat(piece: Piece) -> bool:
    return not piece.match and piece.words[0].text in ("repeat", "repeats")


def _repeated(requests: list[Request], how: Qualifiers) -> list[Request]:
    """What "repeat three times" or "repeat on the left" adds to everything before it."""
    added: list[Request] = []
    for _ in range(max((how.count or 2) - 1, 1)):
        if len(requests) + len(added) > MAX_PERIODS:
            break
        for number, request in enumerate(requests):
            asked = replace(how, count=None, directions={*how.directions}, unused=[])
            asked.absorb(request.how)
            added.append(replace(request, how=asked, link=request.link if number else "then"))
    return added


def _is_incidental(request: Request) -> bool:
    """Nobody walks in "the alarm goes off" or "on moving day"."""
    match, how = request.match, request.how
    if not (match and match.weak and request.action.name == "walk" and how.unused):
        return False
    onward = {word.stem for word in request.words[match.stop :]}
    return not (how.directions or onward & _ONWARD)


def _turns_a_thing(piece: Piece, how: Qualifiers) -> bool:
    """Whoever "flips a mattress" or "rolls a marble" stays on their feet."""
    if not piece.match or len(piece.match.places) > 1:
        return False
    verb, *after = piece.words[piece.match.start :]
    thing = after and after[0].lead in ("a", "an", "the") and after[0].text in how.unused
    return verb.stem in _TUMBLING and bool(thing)


def _counts_things(words: list[Word], how: Qualifiers) -> bool:
    """As in "pulls on two boots", where the number is no number of times."""
    return any(
        read_qualifiers([number]).count and thing.text in how.unused
        for number, thing in pairwise(word for word in words if word.stem != "of")
        if number.text not in ("once", "twice", "repeatedly")
    )


def _other_side(piece: Piece, previous: Request | None) -> str | None:
    """As in "lifts one knee, then the other"."""
    if not previous or not any(word.text == "other" for word in piece.rest):
        return None
    side = previous.how.side or previous.action.side
    return mirror_text(side) if side in ("left", "right") else None


def _leading_side(words: list[Word], match: Match) -> str | None:
    """A "left lunge" goes forward, on the left leg."""
    action, before = match.name.action, words[: match.start][-1:]
    sided = action.side and action.kind == "once" and travels(action)
    return next((word.stem for word in before if sided and word.stem in ("left", "right")), None)


def _side_in_name(words: list[Word], match: Match) -> str | None:
    """Both "raise the left arm" and "raise both arms" may have matched "raise arm"."""
    typed = [words[place] for place in match.places if words[place].stem in PART_STEMS]
    named = [word for word in match.name.words if word.stem in PART_STEMS]
    if not typed or any(word.side for word in named):
        return None
    sides = [word.side for word in typed if word.side]
    if sides or typed[0].plural == named[0].plural:
        return sides[0] if sides else None
    if typed[0].plural:
        return "both"
    single = typed[0] is not words[match.start] or words[match.start - 1].stem == "1"
    return "right" if single else None  # a "shoulder shrug" takes both
