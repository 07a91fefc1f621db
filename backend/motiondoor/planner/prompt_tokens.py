"""A prompt as the token ids that the planner's encoder reads."""

import re
import unicodedata
from collections.abc import Callable, Sequence

FIRST_MARKER_ID = 1  # BERT's vocabulary has unused ids from here
_CAMEL_CASE_PATTERN = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

EncodeText = Callable[[str], list[int]]  # with the leading CLS and the trailing SEP


def normalize_prompt(prompt: str) -> str:
    """Clip names such as CrouchWalk_L_02 become separate words."""
    text = _CAMEL_CASE_PATTERN.sub(" ", unicodedata.normalize("NFKC", prompt)).replace("_", " ")
    return " ".join(re.sub(r"(?<![.,;:!?\s])[^\S\n]*\n", ". ", text.strip()).split())


def encode_prompt(
    text: str, marker_spans: Sequence[tuple[int, int]], encode_text: EncodeText
) -> list[int]:
    """The ids of `text`, in which marker k replaces the characters `marker_spans[k]`."""
    first_id, last_id = encode_text("")
    token_ids, position = [first_id], 0
    for index, (start, stop) in enumerate(marker_spans):
        token_ids += [*encode_text(text[position:start])[1:-1], FIRST_MARKER_ID + index]
        position = stop
    return [*token_ids, *encode_text(text[position:])[1:-1], last_id]
