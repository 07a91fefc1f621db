"""The LLM planner: a language model writes a compact plan, from instructions and similar examples.

It uses any OpenAI-compatible endpoint, and sends nothing unless the user selects it.
"""

import re
from collections.abc import Iterable
from functools import cache

from motiondoor.plan.attribute_groups import MODIFIER_ATTRIBUTES, get_poses
from motiondoor.plan.compact_format import (
    PARTS_BY_CODE,
    STYLE_CODE,
    list_code_attributes,
    parse_compact,
)
from motiondoor.plan.example_search import find_nearest_examples
from motiondoor.plan.llm_client import MAX_PERIODS, LlmClient, Messages, build_message
from motiondoor.plan.posture import Posture, fill_implicit_phrases
from motiondoor.plan.schema import MAX_SECONDS, Plan
from motiondoor.plan.transforms import continue_from_posture
from motiondoor.plan.typed_plan import TypedPeriod, render_period, sum_seconds

CONTEXT_TOKENS = 4096  # the default of Ollama and LM Studio
MIN_REPLY_TOKENS = 400
RETRY_TOKENS = 500  # a rejected reply and the error message
MAX_EXAMPLES = 8
_MESSAGE_OVERHEAD_TOKENS = 5  # a chat template's delimiters
_TOKEN_PATTERN = re.compile(r"[A-Za-z]{1,5}|[^ ]")

_CODE_BLOCK_PATTERN = re.compile(r"^ *```[^`\n]*\n(.*?)```", re.DOTALL | re.MULTILINE)
_LIST_MARKER_PATTERN = re.compile(r"^(?:-|\d+[.)])\s+")
_PERIOD_LINE_PATTERN = re.compile(r"(\d*\.?\d+)(?: ?s(?:ec(?:onds?)?)?\b)?:?(\s+[A-Za-z]:.*)?")
_FIELD_CODE_PATTERN = re.compile(r"(?<!\S)([A-Za-z]+):")
_FIELD_CODES = (*PARTS_BY_CODE, STYLE_CODE)

_SYSTEM_PROMPT_HEADER = f"""You plan human motion for an animation system. The user describes a \
motion, in any language. Reply with the plan only: 1 to {MAX_PERIODS} lines, one for each \
consecutive period, with its seconds and then the parts that change. For example, a wave:
0.7 R:>raised_bent
2 R:raised_bent waves repeatedly
0.7 R:>hanging

- Parts: S spine and head, L R left and right arm, A both arms, l r left and right leg, G both \
legs, T trajectory, M style. Each takes 1 to 4 of its attributes below, or free for no constraint.
- The initial state is S:upright A:hanging G:standing T:stationary. A motion that starts seated or \
lying states that in its first line, without >.
- An omitted part keeps its pose, rhythm, gait and travel, but not a one-time movement or count.
- >pose moves into the pose during the period.
- Sides are the character's own. An unnamed side is the right.
- Moving into a pose takes 0.5 to 1 s, a strike 0.4 s, going to the floor or getting up 1.5 to 2 s.
- A:swings goes with G:walks, A:bent_at_side pumps with G:runs, and A:free with dances and falls.
- A turn has a direction and an amount: T:turns_left quarter_turn.
- State M once for a character, mood or injury, and also the posture and speed that show it.

Use only these attributes."""


class LlmPlanner(LlmClient):
    def plan(
        self, prompt: str, seconds: float | None = None, posture: Posture | None = None
    ) -> Plan:
        """Request a plan for `prompt` that lasts `seconds` and starts from `posture`."""
        messages = build_messages(prompt, seconds)
        # Reasoning counts as part of the reply, so the reply gets all of the remaining context.
        remaining_tokens = CONTEXT_TOKENS - RETRY_TOKENS - estimate_tokens(messages)
        periods = self.complete_text(messages, parse_reply, max(remaining_tokens, MIN_REPLY_TOKENS))
        if posture:
            periods = continue_from_posture(periods, posture)
        return Plan(tuple(map(render_period, fill_implicit_phrases(periods))), {"prompt": prompt})


@cache
def build_instructions() -> str:
    """Return the system message: the compact format's conventions and every attribute name."""
    lines = [_SYSTEM_PROMPT_HEADER]
    for code, label in (("S", "S"), ("A", "A L R"), ("G", "G l r"), ("T", "T")):
        names = [name for name in list_code_attributes(code) if name not in MODIFIER_ATTRIBUTES]
        poses = get_poses(PARTS_BY_CODE[code][0].kind)
        lines.append(f"{label} poses: {' '.join(name for name in names if name in poses)}")
        lines.append(f"{label} other: {' '.join(name for name in names if name not in poses)}")
    modifiers = (name for name in list_code_attributes("S") if name in MODIFIER_ATTRIBUTES)
    lines.append(f"Any part except {STYLE_CODE}: {' '.join(modifiers)}")
    lines.append(f"{STYLE_CODE}: {' '.join(list_code_attributes(STYLE_CODE))}")
    return "\n".join(lines)


def build_messages(prompt: str, seconds: float | None = None) -> Messages:
    """Return the instructions, the examples that fit the context (nearest last) and `prompt`."""
    system_message = build_message("system", build_instructions())
    messages = [build_message("user", prompt + (f"\n(It lasts {seconds:g} s.)" if seconds else ""))]
    token_budget = CONTEXT_TOKENS - MIN_REPLY_TOKENS - RETRY_TOKENS
    for example in find_nearest_examples(prompt, MAX_EXAMPLES):
        reply = "\n".join(example.period_lines)
        extended_messages = [
            build_message("user", example.prompts[0]),
            build_message("assistant", reply),
            *messages,
        ]
        if estimate_tokens([system_message, *extended_messages]) <= token_budget:
            messages = extended_messages
    return [system_message, *messages]


def estimate_tokens(messages: Iterable[dict[str, str]]) -> int:
    """Count a token per 5 ASCII letters of a word, and per other character except a space."""
    return sum(
        _MESSAGE_OVERHEAD_TOKENS + len(_TOKEN_PATTERN.findall(message["content"]))
        for message in messages
    )


def parse_reply(reply: str) -> list[TypedPeriod]:
    """Parse the last code block that has periods, or else all of `reply`, skipping prose.

    Raises ValueError with a message for the model.
    """
    candidates = map(_extract_period_lines, [*reversed(_CODE_BLOCK_PATTERN.findall(reply)), reply])
    periods = parse_compact(next(filter(None, candidates), []))
    if not any(period.parts or period.styles for period in periods):
        raise ValueError("expected lines of seconds and parts, such as '2 G:walks T:forward'")
    if sum_seconds(periods) > MAX_SECONDS:
        raise ValueError(f"the total duration exceeds {MAX_SECONDS:g} s")
    return periods


def _extract_period_lines(text: str) -> list[str]:
    lines = []
    for raw_line in text.splitlines():
        line = re.sub(r"(?<=\d),(?=\d)", ".", raw_line)  # a decimal comma
        line = re.sub(r"(#|//|\().*|[`*,;]", " ", line).strip()  # comments and punctuation
        line = _LIST_MARKER_PATTERN.sub("", line).rstrip(".")
        if match := _PERIOD_LINE_PATTERN.fullmatch(line):
            fields = match[2] or ""
            if unknown_codes := [
                code for code in _FIELD_CODE_PATTERN.findall(fields) if code not in _FIELD_CODES
            ]:
                raise ValueError(
                    f"unknown part {unknown_codes[0]!r}; use one of {' '.join(_FIELD_CODES)}"
                )
            lines.append(match[1] + fields)
        elif re.match(rf"([\d.]+\s+[A-Za-z]+|[{''.join(_FIELD_CODES)}]):[>a-z]", line):
            # Skipping a malformed period as prose would silently shorten the plan.
            raise ValueError(f"expected seconds and then one-letter parts, got {line[:80]!r}")
    return lines
