"""The words around an action that say how to do it: side, direction, count, speed and manner."""

from dataclasses import dataclass, field

from motiondoor.plan.words import GLUE, PART_STEMS, Word, stem, stems


def _table(groups: dict[str, object]) -> dict:
    return {stem(word): value for words, value in groups.items() for word in words.split()}


SPEED_STEPS: dict[str, int] = _table(
    {
        "slowly leisurely gently gradually carefully cautiously lazily calmly casually": -1,
        "quickly fast rapidly briskly swiftly hurriedly suddenly sharply frantically speedily": 1,
    }
)
SIZES: dict[str, str] = _table(
    {
        "slightly small little bit tiny subtle lightly short": "slightly",
        "big large huge high far deep deeply wide widely hard long vigorously wildly": "a long way",
    }
)
# (phrase for the spine, speed step)
MANNERS: dict[str, tuple[str, int]] = _table(
    {
        "sad sadly depressed dejectedly gloomy gloomily miserable ashamed": (
            "hunched, looking down",
            -1,
        ),
        "tired tiredly wearily weary exhausted sleepy sleepily elderly": ("hunched", -1),
        "proud proudly confident confidently bold boldly": ("upright, looking ahead", 0),
        "angry angrily aggressively furiously determined": ("leaning forward", 1),
        "happy happily excited excitedly energetically enthusiastically": ("", 1),
        "nervous nervously anxiously scared warily suspiciously": ("looks around", 0),
        "drunk drunkenly dizzily unsteadily": ("sways from side to side", -1),
    }
)
_COUNTS: dict[str, int] = _table(
    {
        "once": 1,
        "twice double couple pair": 2,
        "thrice triple few several": 3,
        "repeatedly multiple many": 5,
    }
)
_DIRECTIONS: dict[str, str] = _table(
    {
        "forward front": "forward",
        "backward back reverse behind": "backward",
        "left counterclockwise": "left",
        "right clockwise": "right",
        "sideways side": "sideways",
        "sidetoside": "side to side",
        "backandforth": "back and forth",
        "diagonal diagonally": "diagonal",
        "circle circular round": "circle",
        "curve arc veer": "curve",
        "place spot stationary treadmill": "in place",
    }
)
_SILENT = stems(
    """time speed line direction way both again same around together still each motion movement
    action gesture pose position cycle mime make use give start begin get put come first it them
    straight low along away body floor full own other little then normal normally meanwhile
    all keep more"""
)
_ALTERNATELY = stem("alternately")
QUALIFYING = frozenset(
    (*SPEED_STEPS, *SIZES, *MANNERS, *_COUNTS, *_DIRECTIONS, *_SILENT, _ALTERNATELY)
)
MAX_COUNT = 100


@dataclass
class Qualifiers:
    side: str | None = None  # of the limb that acts; or "both", or "each" in turn
    directions: set[str] = field(default_factory=set)
    count: int | None = None
    seconds: float | None = None
    metres: float | None = None
    degrees: float | None = None
    speed: int = 0
    size: str | None = None
    spine: str = ""
    low: bool = False  # done from a crouch
    running: bool = False
    unused: list[str] = field(default_factory=list)

    def absorb(self, other: "Qualifiers") -> None:
        """Take from `other` whatever these leave open."""
        self.directions |= other.directions
        self.unused = self.unused + other.unused
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) or value)


def read_qualifiers(words: list[Word]) -> Qualifiers:
    """From the words of one action's clause that are not in the action's name."""
    found = Qualifiers()
    following = [word.stem for word in words[1:]] + [""]
    leads = [word.lead for word in words[1:]] + [""]
    for word, unit, lead in zip(words, following, leads, strict=False):
        hidden = word.stem == "behind" and lead in ("the", "a", "an")
        if hidden or (word.stem, word.lead) == ("place", "the"):
            continue  # "squats behind the plate" goes nowhere
        if word.stem[0].isdigit():
            _read_number(found, float(word.stem), unit)
        elif word.stem in PART_STEMS:
            found.side = found.side or word.side or ("both" if word.plural else None)
        elif word.text == "twohanded" or (word.text == "both" and not unit):
            found.side = "both"
        elif word.stem == _ALTERNATELY:
            found.side = "each"
        elif word.stem in SPEED_STEPS:
            found.speed = SPEED_STEPS[word.stem]
        elif word.stem in MANNERS:
            found.spine, speed = MANNERS[word.stem]
            found.speed = found.speed or speed
        elif word.stem in SIZES:
            found.size = SIZES[word.stem]
        elif word.stem in _COUNTS:
            found.count = _COUNTS[word.stem]
        elif word.stem in _DIRECTIONS:
            found.directions.add(_DIRECTIONS[word.stem])
            if "clockwise" in word.text:
                found.directions.add("circle")
        elif word.stem not in _SILENT | _UNITS | GLUE:
            found.unused.append(word.text)
    if found.count and any(word.text == "apiece" for word in words):
        found.count = min(2 * found.count, MAX_COUNT)
    return found


_LENGTHS: dict[str, float] = _table({"m meter metre": 1, "yard": 0.91, "ft": 0.305})
_UNITS = stems("second minute degree step pace and up down out loop") | _LENGTHS.keys()


def _read_number(found: Qualifiers, number: float, unit: str) -> None:
    if unit in (stem("second"), stem("minute")):
        found.seconds = number * (60 if unit == stem("minute") else 1) or None
    elif unit in _LENGTHS:
        found.metres = number * _LENGTHS[unit]
    elif unit == stem("degree") or (
        number in (45, 90, 135, 180, 270, 360) and unit != stem("time")
    ):
        found.degrees = number
    elif unit not in PART_STEMS and 1 <= number <= MAX_COUNT:
        found.count = round(number)
    elif number != 1:
        found.unused.append(f"{number:g}")
