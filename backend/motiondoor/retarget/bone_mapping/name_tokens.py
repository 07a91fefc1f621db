"""Tokenization of joint names, independent of rig family, prefix, namespace and case."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

# In each list, earlier keywords rank higher: SMPL's "foot" is a toe, Mixamo's "leg" a shin.
HAND_KEYWORDS = ("wrist", "hand")
FOREARM_KEYWORDS = ("forearm", "lowerarm", "loarm", "elbow", "radius")
UPPER_ARM_KEYWORDS = ("upperarm", "uparm", "shldr", "humerus", "arm", "shoulder")
COLLAR_KEYWORDS = ("clavicle", "collar", "shoulder")
FOOT_KEYWORDS = ("ankle", "foot")
SHIN_KEYWORDS = ("shin", "calf", "lowerleg", "lowleg", "knee", "tibia", "leg")
THIGH_KEYWORDS = ("thigh", "upperleg", "upleg", "femur", "leg", "hip")
TOE_KEYWORDS = ("toebase", "toes", "toe", "ball", "foot")
TWIST_KEYWORDS = ("twist", "roll")
SOCKET = ("root", "socket", "parent", "hinge", "hng")
END_KEYWORDS = ("end", "leaf", "tip", "nub", "top")
HELPER_KEYWORDS = frozenset(
    ("ik", "pole", "target", "ctrl", "control", "mch", *TWIST_KEYWORDS, *END_KEYWORDS)
)

_KEYWORD_PATTERN = "|".join(
    (
        *HAND_KEYWORDS,
        *FOREARM_KEYWORDS,
        *UPPER_ARM_KEYWORDS,
        *COLLAR_KEYWORDS,
        *FOOT_KEYWORDS,
        *SHIN_KEYWORDS,
        *THIGH_KEYWORDS,
        *TOE_KEYWORDS,
    )
)
_COMPOUND_WORD_PATTERNS = (
    re.compile(rf"(.*?)(left|right)(?:({_KEYWORD_PATTERN})(bend|twist|roll|stretch)?|(.*))"),
    re.compile(rf"(l|r)({_KEYWORD_PATTERN})(bend|twist|roll|joint)?"),
    re.compile(rf"({_KEYWORD_PATTERN})(l|r)"),
    re.compile(r"(.{3,})(head|neck|spine|hips)"),
    re.compile(r"(.+)(twist)"),
)
_JAPANESE_TRANSLATIONS = dict(
    pair.split("=")
    for pair in """全ての親=root 上半身=spine 足首=ankle 手首=wrist つま先=toe 足先=toe 親指=thumb
    ひざ=knee 膝=knee ひじ=elbow 肘=elbow 足=leg 腕=arm 肩=shoulder 頭=head 首=neck 捩=twist 先=end
    左=left 右=right""".split()
)
_JAPANESE_WORD_PATTERN = re.compile("|".join(_JAPANESE_TRANSLATIONS))


class BoneNames:
    """Keyword queries on the tokenized names of a skeleton's joints."""

    def __init__(self, names: Sequence[str]) -> None:
        tokenized_names = [_tokenize_name(name) for name in names]
        token_counts = Counter(token for tokens in tokenized_names for token in set(tokens))
        # A token in over 80% of the names is the character's name or the exporter's prefix.
        prefix_tokens = {
            token for token, count in token_counts.items() if count > max(0.8 * len(names), 8)
        }
        self.tokens = [
            [token for token in tokens if token not in prefix_tokens] for tokens in tokenized_names
        ]
        self._keys = [{*tokens, *map(str.__add__, tokens, tokens[1:])} for tokens in self.tokens]

    def has_keyword(self, joint: int, *keywords: str) -> bool:
        """Return whether a keyword equals a token, or two adjacent ones as in "UpperArm"."""
        return not self._keys[joint].isdisjoint(keywords)

    def get_side(self, joint: int) -> str | None:
        """Return "left" or "right", or None if the name has no side marker."""
        markers = (marker for marker in ("left", "right", "l", "r") if marker in self.tokens[joint])
        return next(("left" if marker[0] == "l" else "right" for marker in markers), None)

    def find_matches(self, joints: Iterable[int], keywords: tuple[str, ...]) -> list[int]:
        """Return the non-helper `joints` that match the first keyword with any match."""
        candidates = [joint for joint in joints if HELPER_KEYWORDS.isdisjoint(self.tokens[joint])]
        matches = (
            [joint for joint in candidates if keyword in self._keys[joint]] for keyword in keywords
        )
        return next(filter(None, matches), [])

    def rank_matches(self, joints: Iterable[int], keywords: tuple[str, ...]) -> list[int]:
        """Return the matches by ascending token count: duplicate and helper bones add tokens."""
        return sorted(
            self.find_matches(joints, keywords), key=lambda joint: len(self.tokens[joint])
        )

    def find_first_match(self, joints: Iterable[int], keywords: tuple[str, ...]) -> int | None:
        """Return the first result of `find_matches`, or None."""
        return next(iter(self.find_matches(joints, keywords)), None)


@lru_cache(4096)
def _tokenize_name(name: str) -> tuple[str, ...]:
    """Return lower-case tokens, such as ("left", "up", "leg") for "mixamorig:LeftUpLeg"."""
    base_name = unicodedata.normalize("NFKC", re.split(r"[:|]", name)[-1])
    base_name = _JAPANESE_WORD_PATTERN.sub(
        lambda match: f" {_JAPANESE_TRANSLATIONS[match[0]]} ", base_name
    )
    tokens: list[str] = []
    for token in map(str.lower, re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", base_name)):
        compound_match = next(
            filter(None, (pattern.fullmatch(token) for pattern in _COMPOUND_WORD_PATTERNS)), None
        )
        tokens += (
            filter(None, compound_match.groups())
            if compound_match and token != "forehead"
            else [token]
        )
    return tuple(tokens)
