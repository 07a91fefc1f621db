"""Deciding which of a prompt's actions happen at once, and in what order the rest follow."""

import itertools
import re
from dataclasses import dataclass, replace

from motiondoor.plan.adapting import jumps, travels
from motiondoor.plan.library import ARM_PARTS, LEG_PARTS, Action
from motiondoor.plan.matching import Match
from motiondoor.plan.qualifiers import QUALIFYING, Qualifiers, read_qualifiers
from motiondoor.plan.schema import Period
from motiondoor.plan.words import GLUE, PART_STEMS, Word, stems

_UPPER = {*ARM_PARTS}
_CLOSE_LINKS = ("", "while")
_OPENINGS = {"before": "then", "after": "then", "while": "while", "with": "while"}
# A mood, an occasion or a genre names an action only when no plainer word does.
_GENERAL = stems(
    """victory triumph win celebrate celebration defeat greet taunt warm up workout exercise martial
    arts karate zombie monster attack smile grin happy sad angry anger annoyed impatient bored shy
    nervous confused excited frustrated frustration approval disbelief despair surprise surprised
    shocked disgust disgusted relief relieved scared terrified panic tired pain"""
)
_TITLE_PAUSES = ("pause", "stop", "freeze")
_PAUSES = stems("pause stop wait freeze")
_AT_REST, _HANGING = "stands planted", "arm hangs at the side"
_ON_ITS_FEET = Period(dict.fromkeys(LEG_PARTS, _AT_REST), 2.4)
_BENDING, _LOWERING = ("bend down", "bend forward"), ("squat", "squat down", "crouch", "kneel")
_REACHING = ("raise arm", "raise arms", "reach forward", "reach up", "reach down", "hold out hand")
# Legs that only carry what the arms do.
_SUPPORT = re.compile(
    r"stands planted|planted with|foot (in front|behind)|knee bends and|feet apart"
)


@dataclass
class Request:
    """One action as the prompt asks for it."""

    action: Action
    how: Qualifiers
    link: str  # to the request before it: then, before, after, and, while, or nothing
    words: list[Word]
    match: Match | None = None


def arrange(requests: list[Request]) -> list[list[Request]]:
    steps: list[list[Request]] = []
    links = []
    if len(requests) > 1 and requests[1].link == "and":  # "before sitting, he waves"
        opening = requests[0].link or requests[0].words[0].text
        requests[1].link = _OPENINGS.get(opening, "and")
    for request in requests:
        if not (steps and _join(steps[-1], request, opening=len(steps) == 1)):
            steps.append([request])
            links.append(request.link)
    for number in range(1, len(steps)):
        if links[number] == "after" or (number == 1 and links[0] == "before"):
            steps[number - 1], steps[number] = steps[number], steps[number - 1]
    for earlier, later in itertools.pairwise(steps):
        if _turn(earlier[-1].action) and any(word.text == "back" for word in later[0].words):
            later[0].how.directions.discard("backward")  # "turn around and walk back"
        if len(earlier) == len(later) == 1 and _corners(earlier[0], later[0]):
            onward = replace(earlier[0], how=Qualifiers(speed=earlier[0].how.speed))
            later[0] = _as_curve(onward, later[0]) or later[0]
        ends = earlier[0].action.final_posture
        if ends != "standing" and says_stand(later[0]):
            later[0].action = later[0].action.changed(periods=(_ON_ITS_FEET,))
    return steps


def _corners(moving: Request, turning: Request) -> bool:
    """Whoever "runs and turns left" does not stop to turn."""
    steady = moving.action.kind == "cycle" and travels(moving.action)
    open_ended = not (moving.how.count or moving.how.seconds or moving.how.metres)
    ahead = moving.how.directions <= {"forward"} and not turning.how.degrees
    aside = turning.action.name in ("turn left", "turn right")
    return steady and open_ended and ahead and aside and turning.link == "and"


def says_stand(request: Request) -> bool:
    """After a crawl, "stop" stays down and "stand" does not."""
    return request.action.name == "stand" and any(word.stem == "stand" for word in request.words)


def _join(step: list[Request], request: Request, opening: bool) -> bool:
    """Take the request into the step if it belongs there."""
    last, link = step[-1], request.link
    if link == "after" and request.words[0].text == "from" and last.action.starts != "standing":
        return True  # "stands up from sitting" already starts there
    purpose = link == "then" and request.words[0].stem == "to"
    if (purpose or link == "and") and _leads_into(last, request):
        request.how.absorb(Qualifiers(side=last.how.side, speed=last.how.speed))
        step[-1] = replace(request, link=last.link)
        return True
    if purpose and len(request.words) > 2 and _is_general(request):  # "runs to win the race"
        last.how.unused += [word.text for word in request.words[1:]]
        return True
    lowered = last.action.kind == "hold" and last.action.ends in ("crouched", "kneeling")
    if purpose and (lowered or jumps(last.action)) and is_handwork(request.action):
        step.append(request)  # "jumps to catch it", "kneels to scrub"
        return True
    if _is_a_pause(request) and last.action.kind == "hold" and _is_a_gesture(last.action):
        last.how.seconds = request.how.seconds and request.how.seconds + 1  # the arm stays up
        return True
    if link in ("then", "before", "after") or (link == "" and _listed_in_order(last, request)):
        return False
    if link == "and" and any(word.text in ("keep", "keeps") for word in last.words):
        request.link = link = "while"
    if last.action.name == "stand" and not last.how.seconds and (opening or link in _CLOSE_LINKS):
        step[-1] = request  # "stands and waves" is a wave
    elif request.action.name == "stand" and link in _CLOSE_LINKS:
        last.how.seconds = last.how.seconds or request.how.seconds
    elif link in _CLOSE_LINKS and (curving := _as_curve(last, request) or _as_curve(request, last)):
        step[-1] = curving
    elif link in _CLOSE_LINKS and (
        styled := _as_manner(last, request) or _as_manner(request, last)
    ):
        step[-1] = styled
    elif link == "while" and (last.action, last.how.side) == (request.action, request.how.side):
        last.how.absorb(request.how)  # "digs with a shovel"
    elif _accompanies(step, request) or (
        _at_once(step, request) and not (link == "" and _only_labels(last, request))
    ):
        step.append(request)
    elif link == "" or (_repeats(last, request) and link != "while"):  # one action, named twice
        keep, drop = sorted([last, request], key=_specificity, reverse=True)
        keep.how.absorb(drop.how)
        if drop.match:  # the name that loses may still hold a direction, as "steps back" does
            keep.how.absorb(
                replace(read_qualifiers(list(drop.match.name.words)), side=None, unused=[])
            )
            if not _is_vague(drop) and drop.action.name != keep.action.name:
                keep.how.unused.append(drop.match.name.text)
        step[-1] = keep
    else:
        return False
    return True


def _is_a_pause(request: Request) -> bool:
    return request.action.name == "stand" and any(word.stem in _PAUSES for word in request.words)


def _listed_in_order(*pair: Request) -> bool:
    """ "Stand Up Turn Around" and "Jab Hook" are two moves each; "Soccer Penalty Kick" is one."""
    if any(_is_a_pause(one) and _moves_legs(other.action) for one, other in (pair, pair[::-1])):
        return all(
            request.words[0].text in _TITLE_PAUSES for request in pair if _is_a_pause(request)
        )
    names = [request.match.name for request in pair if request.match]
    plain = [len(name.words) > 1 or name.action.name.startswith(name.text) for name in names]
    titled = not any(word.lead for request in pair for word in request.words)
    if plain != [True, True] or not titled or any(_is_general(r) or _is_vague(r) for r in pair):
        return False
    events = [request.action.kind == "once" for request in pair]
    phrasal = [name.words[-1].stem in ("up", "down", "around") for name in names]
    if pair[0].action.name == pair[1].action.name:
        first, second = (request.how.directions for request in pair)
        return bool(first and second and first != second)
    if any(phrasal):  # but "Sit Down Clapping" is at once
        moved = [
            _moves_legs(request.action) and not is_handwork(request.action) for request in pair
        ]
        return all(moved) or all(events)
    if events[0] and all(travels(request.action) for request in pair):  # "Leap Run"
        return True
    return all(events) and bool(_limbs(pair[0]) & _limbs(pair[1]))


def _leads_into(last: Request, request: Request) -> bool:
    """In "bends down to pick it up" there is one bend, and the second action has it."""
    if last.how.count or last.how.seconds:
        return False
    if last.action.name in _REACHING and request.words[0].stem == "to":
        return _is_a_gesture(request.action)
    if last.action.name in _LOWERING:
        stoops = _stoops(request.action) and _moves_legs(request.action)
        return stoops or (last.action.name == "kneel" and request.action.ends == "kneeling")
    return last.action.name in _BENDING and _stoops(request.action)


def _stoops(action: Action) -> bool:
    spine = " ".join(p.phrases.get("spine", "") for p in (*action.before, *action.periods))
    return "bends " in spine or action.name == "bow"


def _moves_legs(action: Action) -> bool:
    said = [p.phrases.get(part, _AT_REST) for p in action.periods for part in LEG_PARTS]
    return travels(action) or any(phrase != _AT_REST for phrase in said)


def is_handwork(action: Action) -> bool:
    """It can be done on top of a jump, a walk or another posture."""
    said = [p.phrases.get(part, _AT_REST) for p in action.periods for part in LEG_PARTS]
    return _is_a_gesture(action) and all(map(_SUPPORT.match, said))


def _is_ongoing(request: Request) -> bool:
    """Said with a participle, or as a pose with no verb: "waving", "arms out"."""
    word = next((w for w in request.words if w.stem not in QUALIFYING | GLUE | {"and"}), None)
    said = word and (word.text.endswith("ing") or word.stem in PART_STEMS)
    return bool(said) and not _is_vague(request)


def _accompanies(step: list[Request], request: Request) -> bool:
    """The arms of a hop or a march are free for "waving"; a stance's legs, for "bouncing"."""
    last, action = step[-1], request.action
    first, counted = last.action, last.how.count or last.how.seconds
    if request.link not in ("", "and") or (request.link == "and" and counted):
        return False
    if not _is_ongoing(request) or _is_general(last) or first.name in ("stand", action.name):
        return False
    if first.ends == "standing" or {"turn", "kick"} & {*first.name.split()}:  # these come first
        return False
    posture = first.final_posture
    if travels(action) or jumps(action):
        return first.kind == "hold" and posture == "standing" and action.kind == "cycle"
    if _moves_legs(action) and not is_handwork(action):
        idle = posture == "seated" or not _moves_legs(first)
        return idle and action.kind == "cycle" and not action.parts & _UPPER
    busy = set().union(*(_limbs(other) for other in step if not _lends_arms(other.action)))
    return not (_limbs(request) - {*LEG_PARTS, "trajectory"}) & busy


def _lends_arms(action: Action) -> bool:
    """Its arms only go along with what the body does."""
    low = action.final_posture != "standing"
    footwork = action.kind != "once" and _moves_legs(action) and not is_handwork(action)
    return low or footwork or bool(_turn(action)) or travels(action) or jumps(action)


def _arrives(request: Request) -> bool:
    """ "Jogs to the door and knocks" gets there first."""
    goal = any(
        to.text == "to" and place.lead and place.stem not in QUALIFYING
        for to, place in itertools.pairwise(request.words)
    )
    return goal and travels(request.action)


def _is_general(request: Request) -> bool:
    match = request.match
    return bool(match and all(word.stem in _GENERAL for word in match.name.words))


def _only_labels(last: Request, request: Request) -> bool:
    """ "Greeting Bow" is a bow; but a jump leaves the arms free to show "victory"."""
    pairs = ((last, request), (request, last))
    labelled = any(_is_general(one) and not _moves_legs(other.action) for one, other in pairs)
    return labelled or _is_vague(request)


def _repeats(last: Request, request: Request) -> bool:
    """ "Strokes his beard, pondering" is one action; "kicks and kicks" is two."""
    same = last.action.name == request.action.name and not (
        request.how.side or request.how.directions
    )
    again = {word.stem for word in last.words} & {word.stem for word in request.words} - {"and"}
    return same and not (again and request.match)


def _turn(action: Action) -> str | None:
    said = action.periods[0].phrases.get("trajectory", "")
    return next((side for side in ("left", "right") if f"in place, turns {side}" in said), None)


def _as_curve(moving: Request, turning: Request) -> Request | None:
    """Turning while walking is walking on a curve; while jumping, it is a turn in the air."""
    side = _turn(turning.action)
    if not (side and (travels(moving.action) or jumps(moving.action))):
        return None
    asked = turning.how.directions & {"left", "right"}
    moving.how.directions = moving.how.directions - {"forward"} | {"curve"} | (asked or {side})
    moving.how.degrees = turning.how.degrees
    return moving


def _as_manner(main: Request, manner: Request) -> Request | None:
    """Crouching and running, said of another way of getting about, only say how."""
    ways = (
        ("crouch", "run", "jog") if travels(main.action) else ("crouch",) * bool(_turn(main.action))
    )
    if manner.action.name not in ways:
        return None
    manner.how.low, manner.how.running = (
        manner.action.name == "crouch",
        manner.action.name != "crouch",
    )
    main.how.absorb(manner.how)
    return main


def _limbs(request: Request) -> set[str]:
    """The parts that an action needs for itself."""
    action = request.action
    said = [period.phrases for period in (*action.before, *action.periods)]
    hanging = {arm for arm in _UPPER if all(p.get(arm, _HANGING) == _HANGING for p in said)}
    parts = action.parts - hanging - {"spine"} or {"spine"}
    side = request.how.side or request.action.side
    if (
        parts <= _UPPER
        and side in ("left", "right")
        and (len(parts) == 1 or not request.action.side)
    ):
        return {f"{side}_upper_limb"}
    return parts | (_UPPER if side == "both" and parts & _UPPER else set())


def _is_vague(request: Request) -> bool:
    return bool(request.match and (request.match.weak or request.action.name.startswith("step ")))


def _specificity(request: Request) -> tuple[bool, bool, bool, bool, float]:
    """A verb beats a pose that starts with a body part, and an event beats a way of moving."""
    match = request.match
    pose = bool(match and match.name.words[0].stem in PART_STEMS)
    return (
        not _is_vague(request),
        not _is_general(request),
        not pose,
        request.action.kind == "once",
        match.score if match else 0,
    )


def _is_a_gesture(action: Action) -> bool:
    standing = action.starts == "standing" and not action.ends
    return standing and bool(action.parts & _UPPER) and not travels(action)


def _at_once(step: list[Request], request: Request) -> bool:
    taken, wanted = set().union(*map(_limbs, step)), _limbs(request)
    if request.link == "while":  # one can have the arms and the other the legs
        free = (wanted | taken) - {*LEG_PARTS, "trajectory"} or not wanted & taken
        seated = {request.action.ends, step[-1].action.ends} & {"seated", "on_floor"}
        return bool(free or seated)
    held = step[-1].action
    if request.link == "" and held.kind == "hold" and held.final_posture != "standing":
        return not wanted & taken or _is_a_gesture(request.action)  # "a seated man cheers"
    lasting = all(r.action.kind != "once" and not (r.how.count or r.how.seconds) for r in step)
    lasting &= "stand" not in (step[-1].action.name, request.action.name)  # a pause
    lasting &= not _arrives(step[-1])
    ongoing = any(word.text.endswith("ing") for word in request.words)
    ongoing |= any(word.stem in ("hold", "keep") for word in step[-1].words)
    if (_stoops(request.action) or wanted & {*LEG_PARTS}) and not ongoing:
        lasting = False  # "waves and walks off" is in order; "walks and waves" need not be
    lasting |= all(r.words[0].side for r in (*step, request))  # "left hand up, right hand out"
    return request.link in ("", "and") and not wanted & taken and (lasting or request.link == "")
