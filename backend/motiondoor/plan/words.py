"""Prompts and action names as comparable words."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import snowballstemmer

from motiondoor.plan.idioms import plain_text

SMALL_WORDS = frozenset(
    """a an the his her their its your my our him he she they you i we is are was were be been being
    person someone somebody man woman guy girl boy lady figure character human individual avatar
    subject people sim himself herself themselves themself itself oneself yourself that this
    who which there if though some something does did do doing done perform performs performing
    performed please appears appear seems seem pretends pretend pretending proceeds continues has
    have having very really just only also animation anim clip s""".split()
)
BODY_PARTS = frozenset(
    """hand arm leg foot knee elbow shoulder hip fist palm wrist ankle heel thigh ear forearm
    toe""".split()
)
_SPELLINGS = {
    word: group.split()[0]
    for group in """run ran|sit sat|stand stood|throw threw thrown|fall fell fallen|kneel knelt
    |bend bent|hold held|catch caught|swing swung|spin spun|shake shook shaken|take took taken
    |get got|make made|on onto upon|go went goes|lie lying lies lay laying lays
    |die dying dies|drink drank|eat ate
    |leap leapt|sweep swept|dig dug|draw drew drawn|strike struck|creep crept|sneak snuck|swim swam
    |raise lift lifts lifting lifted elevate elevates|floor ground|belly stomach tummy abdomen
    |forward forwards fwd ahead|backward backwards bwd|left leftward leftwards
    |right rightward rightwards|up upward upwards|down downward downwards
    |sideways sideward laterally
    |counterclockwise anticlockwise|to toward towards|while whilst
    |not dont doesnt never no|slowly slow slower|quickly quick quicker faster
    |happily cheerfully|alternately apiece|spectacles glasses|straight strait
    |1 one single|2 two|3 three|4 four|5 five|6 six|7 seven|8 eight|9 nine|10 ten|12 twelve dozen
    |11 eleven|15 fifteen|16 sixteen|20 twenty|30 thirty|40 forty|50 fifty|60 sixty|90 ninety
    |second seconds sec secs
    |minute minutes min|degree degrees deg""".split("|")
    for word in group.split()
}
_FOREIGN = frozenset(
    """je il elle et le la les un une du des en vers puis avec personne homme el una uno hacia
    los las luego persona hombre der das ein eine und nach mit dann er sie um uma para pessoa
    homem di verso poi uomo een het naar""".split()
)


@dataclass(frozen=True)
class Word:
    text: str  # as typed, or as corrected
    stem: str
    side: str | None = None  # of a body part: "left hand" is one word
    plural: bool = False  # of a body part
    lead: str = ""  # the small word that came just before it


@lru_cache(20_000)
def stem(text: str) -> str:
    spelled = _SPELLINGS.get(text, text)
    return "foot" if text == "feet" else str(snowballstemmer.stemmer("english").stemWord(spelled))


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


PART_STEMS = frozenset(map(stem, BODY_PARTS))
GLUE = stems("to with as into on in at of by from for like off")  # a name matches without them


def is_foreign(text: str) -> bool:
    """By its small words. Otherwise "saute" or "marche" would be taken for an English slip."""
    tokens = re.findall(r"[^\W\d_]+", text.lower())
    return 4 * sum(token in _FOREIGN for token in tokens) >= max(len(tokens), 2)


def split_words(text: str, correct: Callable[[str], str] = str) -> list[Word]:
    """The words that carry meaning, and punctuation as ","."""
    words: list[Word] = []
    lead = ""
    plain = plain_text(text)
    if (mended := re.sub(r"[^\W\d_]+", lambda found: correct(found[0]), plain)) != plain:
        plain = plain_text(mended)  # a mended word may belong to an idiom
    for token in re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+|[,;.!?\n]", plain):
        token = token if token.isalpha() or token[0].isdigit() else ","
        if token in SMALL_WORDS:
            lead = token
            continue
        word, lead = Word(token, stem(token), lead=lead), ""
        if word.stem in PART_STEMS:
            word = replace(word, plural=token == "feet" or token.endswith("s"))
            if words and words[-1].stem in ("left", "right") and not word.plural:
                side = words.pop()
                word = replace(word, text=f"{side.stem} {token}", side=side.stem, lead=side.lead)
        words.append(word)
    return words
