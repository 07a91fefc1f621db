"""Operations on the text of prompts and phrases."""

import re

_SIDE_WORD_PATTERN = re.compile(
    r"\b(?:(?P<side>left|right(?! (?:angles?|away|after|before|now)\b))"
    r"(?P<suffix>wards?|most|hand(?:ed)?)?|(?P<counter>(?:counter|anti)[- ]?)?clock[- ]?wise)\b",
    re.IGNORECASE,
)


def mirror_text(text: str) -> str:
    """Swap left with right, and clockwise with counterclockwise."""

    def mirror_match(match: re.Match[str]) -> str:
        if match["side"]:
            return ("right" if match["side"].lower() == "left" else "left") + (
                match["suffix"] or ""
            )
        return "clockwise" if match["counter"] else "counterclockwise"

    return _SIDE_WORD_PATTERN.sub(mirror_match, text)


def split_clauses(phrase: str) -> list[str]:
    """Return the lowercase clauses of `phrase`, which are embedded separately."""
    clauses = (" ".join(clause.split()) for clause in re.split(r"[,;]|\.(?!\d)", phrase.lower()))
    return [clause for clause in clauses if clause]


def parse_repeat_count(phrase: str) -> int:
    """Return the count in digits in `phrase`, such as 7 for "claps 7 times", or 0."""
    match = re.search(r"\b(\d{1,3}) (times|steps)\b", phrase)
    return int(match[1]) if match else 0


ALTERNATING_TEXT = "in turn"  # as a whole clause, it is not embedded


def is_alternating(phrase: str) -> bool:
    """Return whether `phrase` states that the two arms alternate."""
    return bool(
        re.search(
            rf"\b({ALTERNATING_TEXT}\b|alternat|hand over hand|in opposition)", phrase.lower()
        )
    )


_AMOUNT_PATTERN = re.compile(r"(\d{1,6}(?:\.\d+)?) (m|degrees)")


def parse_amount(clause: str) -> tuple[float, str] | None:
    """Return the value and unit of a clause of the exact form "2.5 m" or "45 degrees"."""
    match = _AMOUNT_PATTERN.fullmatch(clause)
    return (float(match[1]), match[2]) if match else None
