"""Rewriting the many ways of saying a thing as the one that the planner reads."""

import re
import unicodedata

_ORDERS = (
    "stop|halt|wait|stay|sit|stand|come|go|leave|move|back|be|calm|slow|hurry|follow|keep|pull"
    "|take|step|get (down|up|back|out|in|off|on|away|low|moving|going)"
)
_IDIOMS = {
    # What somebody else is told to do is a signal, and what a gesture says is no action.
    r"(tell|order|signal|ask|command|motion|gestur|warn|urg|wav|beckon|invit)\w* (\w+ ){0,4}?to "
    f"(?={_ORDERS})": "signal ",
    r"(order|signal|command|instruct|tell|ask)(s|ing)? ((?!and|then)\w+ ){1,3}to "
    r"(?!(the|an?|his|her|left|right)\b)((?!and|then)\w+ ?)+": "give an order ",
    r"(?<=\w )(as if |as though )?to (say|show|indicate|express) ((?!then)\w+ ?)+": "",
    r"(turn|pivot)\w* (\w+ )?over (\w+ )?(left|right) shoulder": r"turn \4 180 degrees",
    r"(left|right)[- ](?:(hand|foot)ed)": r"\1 \2",
    r"^(in|inside|at|outside|near|(out )?behind) the (?!floor|ground|left|right|same|air)"
    r"(\w+ ){0,5}?\w+(,|(?= (an?|s?he) ))": "",  # where it happens
    r"^(45|90|135|180|270|360)(?: degrees)?(?= (to the )?(left|right)$)": r"turn \1 degrees",
    r"(?<!er )(?<!more )(?<!less )than": "then",
    r"(at an? )?(easy|slow|gentle|leisurely|relaxed|steady) (pace|tempo|speed)": "slowly",
    r"(at (an? )?)?(fast|quick|brisk|rapid) (pace|tempo|speed)": "quickly",
    r"(in )?slow[- ]?mo(tion)?": "slowly",
    r"(on|with) (every|each) (step|stride|beat)": "repeatedly meanwhile",
    r"((bend|lean|look|sway|twist|tilt)\w*( \w+ head)?) to "
    "(each|either|both) sides?": r"\1 sidetoside",
    r"(wait|paus)\w* (for )?a (moment|beat|bit|while|second)": "pause",
    r"(?:(?<=, )|(?<=and )|(?<=then ))(hold|stay|remain)s?( it| that| there| the (pose|position))?"
    r"(?=( for)?( \w+ sec\w*)?(,| and| then|$))": "",
    r"(?:take|do|make)e?s? (\w+) more(?=$|,| and| then)": r"again \1 times",
    r"the other one": "the other",
    r"go(es|ing)? into": "",
    r"(?<=\d) feet": " ft",
    "half[- ]speed": "slowly",
    "time[- ]out": "timeout",
    # These verbs only lend themselves to a noun, and these purposes and pasts are not shown.
    r"(thr[oe]w|land|shoot|fire|deliver|cast|steal)(s|ing)? (off )?(?=(an?|two|three|some) "
    r"(\w+ ){0,2}?(kick|punch|glance|glare|look|jab|uppercut|salute|roundhouse|wave|tantrum)"
    r"(e?s)?\b)": "",
    r"throw(?:s|ing)? (?:some )?(punches|jabs|hooks|kicks)": r"\1 alternately 4 times",
    r"(hit|strike)s? (?=an? (\w+ ){0,3}pose)": "",
    r"(throw|toss)(e?s|ing)? (\w+ )?head back": "look up",
    r"(throw|fling|hurl)(s|ing)? \w+self (on)?to the (floor|ground)": "hit the deck",
    r"to (catch|make|get) (the|an?|his|her) (last )?(bus|train|tram|flight|plane|cab|taxi|ferry)"
    r"|to (warm up|cool down|(keep|stay|get) (fit|awake|in shape))": "",
    r"(?<=\w )(after|before) (an?|the|his|her) (\w+ )?(run|jog|nap|day|night|workout|race|game"
    r"|match|fight|win|loss|meal|swim|shift|climb|marathon)(?=\W*$)": "",
    r"(?<=\w )after (scoring|winning|losing|waking|working|missing|hearing|seeing)( \w+)*$": "",
    r"(left,? right,? left|right,? left,? right)": "alternately 3 times",
    r"each (knee|elbow|shoulder|heel)(?= twice| \w+ times|$)": r"\1 apiece",
    r"and (spin|turn|twist)s? in (mid[- ]?|the )air": "while spinning",
    "(two|three|four|five) fingers": "fingers",
    r"cross(es|ing)? \w+self": "sign of the cross",
    r"catch(es|ing)? \w+self": "keep balance",
    r"(leave|exit)s? (stage )?(left|right)(?! \w)": r"walk \3",
    r"struggl(es?|ing) to": "slowly",
    r"(pat\w* \w+self|giv\w+ \w+self a pat) on the back": "hand behind neck",
    r"hug(s|ging)? \w+self": "wrap arms around body",
    r"point(s|ing)? (at|to) \w+self": "point at own chest",
    r"pick(s|ing)? \w+self up": "get up from the floor",
    r"(pick|step)(s|p?ing)? up the pace": "power walk",
    "a?round and a?round": "repeatedly",
    r"(chin up|chest out|shoulders back)(?=,)": "proudly",
    r"go(es|ing)? (?=from an? )": "",
    r"hurr(ies|ying)(?= to\b| home| off| away|$)": "power walk",
    r"(almost|nearly) (fall|trip)\w*( over| down)?": "stumble",
    r"too (scared|afraid|frightened) to \w+": "tremble",
    r"(?:(?<=then )|(?<=and ))(switch|swap)(e?s)?( sides| legs| arms| hands| feet)?$": "then other",
    r"^(i )?(dont know|no idea)( gesture)?$": "shrug",
    "u[- ]turn": "turn 180 degrees",
    r"(do|does|doing|pulls?) an? (180|360)(?=\W*$| and| then| to)": r"turn \2 degrees",
    r"(take|hang|make)s? a (?:sharp |hard |quick )?(left|right)(?=\W*$| and| then| at)": r"turn \2",
    "instead of|rather than": "not",
    "prior to": "before",
    r"until (\w+ is )?(tired|exhausted|dizzy)|and (stay|remain)s? (down|there)": "",
    r"couple(?=\W*$| and)": "people",
    "cheerful": "happy",
    "upper cut": "uppercut",
    "southpaw|lefty": "left hand",
    "half a dozen": "6",
    r"in a row|(keep|continue)s? (on )?(?=\w+ing)|(break|burst)s? into (?=an? )": "",
    "reps|repetitions": "times",
    "once (?=s?he |they |you )": "after ",
    r"(before|during) the \w+$": "",
    r"(?<=then )back (?=to (the |his |her )?(left|right))": "",
    "(three|3)[- ]quarters?": "270 degree",
    "w(?= )": "with",
    r"(?<=on )(a )?pair of": "",
    r"(on each|per) (leg|foot)": "on one leg apiece",
    r"on alternat\w+ (legs|feet)": "on one leg alternately",
    r"(each|per) (?:side|(hand|arm|leg|foot|fist))(?! rais)": r"\2 apiece",
    r"(alternat\w+|either) (hand|arm|leg|foot|feet|fist|side)s?(?! rais)": "alternately",
    r"one (hand|arm|leg|foot|knee) (at a time|after the other)": r"\1 alternately",
    r"(left and right|right and left) (hand|arm|leg|knee)s?": r"both \2s",
    r"(?<=\w )back (?=down|up\b)": "",
    r"(is|was|being|been) (?=\w+ed\b|hit|shot|struck|thrown)": "get ",
    r"g[eo]t(s|ting)? (kicked|punched|struck|stabbed|smacked|elbowed|kneed|whacked)": "get hit",
    r"plac(es|ed|ing)|place(?= (it|them|the|an?|his|her|your|something)\b)": "put",
    "over and over( again)?|again and again|(a )?series of": "repeatedly",
    r"(?:(?<=and )|(?<=then ))(continues?|carr(y|ies) on|keeps? going)"
    r"(?=( more)?( \w+ly)?$)": "walk",
    r"stand(s|ing)? from": "stand up from",
    r"standing up(right)?(?= \w+s\b)": "standing",
    r"facing (forwards?|ahead|front|the camera)": "",
    "to face the (camera|audience|crowd|viewer)": "around",
    r"(forward|backward|back)s? and (?:to the )?(left|right)(?! (hand|arm|leg|foot))": r"\1 \2",
    r"(?<!to )lower back": "lowerback",
    r"quarter(?=[- ]turn)": "90 degree",
    r"(stay|remain|keep)(s|ing)? (?=crouch|low|seated|sitting|kneeling)": "",
    r"figure[- ](of[- ])?(8|eight)": "figureeight",
    r"and after(?! \w+ing)": "then",
    "side to side|left (and|to) right|right (and|to) left": "sidetoside",
    "back and forth|to and fro|there and back": "backandforth",
    "(up )?(over|above) (the |his |her |their |your |my )?heads?": "overhead",
    "(up )?in(to)? the air": "up",
    "tip[- ]?toes?": "tiptoe",
    "(?:double|two(?= thumbs)|two[- ](?:hand|arm)(?:ed)?) "
    "(fist pump|high five|thumbs up|wave)": r"\1 both arms",
    "(2|two)[- ]handed": "twohanded",
    "(out )?in front( of (him|her|them|you)(self|selves)?)?": "forward",
    r"(go|goes|going|(mov|transition|chang|shift|switch|get)\w*) from(?= (\w+ ){1,4}(in)?to )": "",
    r"overhead ((squat|lung|walk|march|jog|run)\w*)": r"\1 with arms overhead",
    "as (if|though)": "like",
    "after (that|this|which)": "then",
    "(at the same time|simultaneously|at once)": "meanwhile",
}
_SHORT_FORMS = {
    "l": "left",
    "r": "right",
    "f": "forward",
    "b": "backward",
    "lh": "left hand",
    "rh": "right hand",
    "cw": "clockwise",
    "ccw": "counterclockwise",
    "alt": "alternating",
    "atk": "attack",
}
_ANY_IDIOM = re.compile(rf"\b(?:{'|'.join(_IDIOMS)})")


def plain_text(text: str) -> str:
    plain = _from_clip_name(unicodedata.normalize("NFKC", text)).lower().rstrip(" .!?")
    plain = plain.replace("&", " and ").replace("+", " and ")
    plain = re.sub(r"['\u2019]s\b|['\u2019]", "", re.sub(r"[-=]>|\u2192", " then ", plain))
    plain = re.sub(
        r"\b(counter|anti)[- ]clock", r"\1clock", re.sub(r"(?<=\d) ?s\b", " seconds", plain)
    )
    plain = re.sub(r"\bx(\d+)\b|\b(\d+)x\b", r"\1\2 times", plain.replace("\u00b0", " degrees"))
    plain = re.sub(r"(?<=\d)(?=[a-z]{3})", " ", plain)
    if _ANY_IDIOM.search(plain):  # few of the library's thousands of names hold one
        for idiom, meaning in _IDIOMS.items():
            plain = re.sub(rf"\b(?:{idiom})(?:\b|(?<= ))", meaning, plain)
    return plain


def _from_clip_name(text: str) -> str:
    """As in "StrafeWalk_L_02", whose number is the take's and no count."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|[LR](?![A-Z]))|_", " ", text)
    text = re.sub(r"(?<=[a-zA-Z]) ?0\d+\b|\bv\d+\b", "", text)
    letter = r"(?i:(?<!letter )(?<!\ban )(?<!\ba )(?<!\bthe ))\b[LRFB]\b(?![- ](?i:shape|pose))"
    short = rf"{letter}|\b([LR]H|(?i:c?cw|alt|atk))\b"
    return re.sub(short, lambda found: _SHORT_FORMS[found[0].lower()], text)
