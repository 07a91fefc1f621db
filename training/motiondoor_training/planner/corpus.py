"""The planner's examples as typed plans, in one canonical form."""

import hashlib
import lzma
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from motiondoor.atomic_write import decode_text
from motiondoor.errors import FormatError
from motiondoor.plan.body_parts import LEG_PARTS, BodyPart
from motiondoor.plan.examples import Example
from motiondoor.plan.posture import TRAJECTORY, fill_implicit_phrases
from motiondoor.plan.typed_plan import FREE, PartPhrase, Periods, TypedPeriod

SENTENCE_ID_PREFIX = "@"
_HELD_OUT_MODULUS = 60  # one example in so many is for validation
# These follow from the other attributes, so they would only add noise to the target.
_IMPLIED_ATTRIBUTES = frozenset({"straight", "once", "moderate", "still"})
_HEIGHT_ATTRIBUTES = frozenset({"tall", "seat_height", "floor_level"})


@dataclass(frozen=True)
class TrainingExample:
    prompts: tuple[str, ...]
    periods: tuple[TypedPeriod, ...]
    core: slice | None
    is_held_out: bool


def get_sentence_id(sentence: str) -> str:
    return SENTENCE_ID_PREFIX + hashlib.sha256(sentence.encode()).hexdigest()[:7]


def read_sentences(path: Path) -> dict[str, str]:
    """By id, the lines of a text file, which may be xz-compressed."""
    try:
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    except (OSError, lzma.LZMAError) as error:
        raise FormatError(f"Cannot read the sentences in {path}: {error}.") from error
    return {
        get_sentence_id(line): line for line in map(str.strip, decode_text(content).splitlines())
    }


def convert_examples(
    examples: Iterable[Example], sentences: dict[str, str]
) -> list[TrainingExample]:
    """A prompt that is a sentence id becomes that sentence, or is dropped if it is not given."""
    training_examples = []
    for example in examples:
        prompts = [sentences.get(prompt, prompt) for prompt in example.prompts]
        if prompts := [prompt for prompt in prompts if not prompt.startswith(SENTENCE_ID_PREFIX)]:
            is_held_out = (
                not example.core and zlib.crc32(prompts[0].encode()) % _HELD_OUT_MODULUS == 0
            )
            periods = tuple(simplify_periods(example.parse_periods()))
            training_examples.append(
                TrainingExample(tuple(prompts), periods, example.core, is_held_out)
            )
    return training_examples


def simplify_periods(periods: Periods) -> list[TypedPeriod]:
    """Without what the planner fills in by itself: implied attributes, and leading rest."""
    periods = [
        replace(p, parts={part: _simplify_phrase(p, part) for part in p.parts}) for p in periods
    ]
    for part in BodyPart:
        periods_without_part = [
            replace(
                p,
                parts={
                    body_part: part_phrase
                    for body_part, part_phrase in p.parts.items()
                    if body_part is not part
                },
            )
            for p in periods
        ]
        period_pairs = zip(periods, fill_implicit_phrases(periods_without_part), strict=True)
        index = next(
            (
                index
                for index, (period, filled_period) in enumerate(period_pairs)
                if part in period.parts
                and not _is_default_phrase(part, period.parts[part], filled_period)
            ),
            len(periods),
        )
        periods = [*periods_without_part[:index], *periods[index:]]
    return periods


def _is_default_phrase(part: BodyPart, phrase: PartPhrase, filled_period: TypedPeriod) -> bool:
    default_attributes = filled_period.parts[part].attributes
    if part in LEG_PARTS and default_attributes != {"standing"}:  # the legs carry the posture
        return False
    if "pumps" in default_attributes:
        default_attributes |= {"bent_at_side"}
    return (
        bool(phrase.attributes) and phrase.attributes <= default_attributes and not phrase.arrives
    )


def _simplify_phrase(period: TypedPeriod, part: BodyPart) -> PartPhrase:
    phrase = period.parts[part]
    if part is TRAJECTORY and phrase != FREE:
        has_leg_phrase = any(period.get_phrase(leg) != FREE for leg in LEG_PARTS)
        attributes = (
            phrase.attributes
            - _IMPLIED_ATTRIBUTES
            - (_HEIGHT_ATTRIBUTES if has_leg_phrase else set())
        )
        has_onset = phrase.arrives and not attributes.isdisjoint({"low", *_HEIGHT_ATTRIBUTES})
        return PartPhrase(attributes or frozenset({"stationary"}), has_onset)
    return replace(phrase, attributes=phrase.attributes - _IMPLIED_ATTRIBUTES or phrase.attributes)


def count_prompts(examples: Sequence[TrainingExample]) -> int:
    return sum(len(example.prompts) for example in examples)
