"""A trained planner: a network writes the periods, and code applies quantities and timing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from motiondoor.errors import PlanError
from motiondoor.plan.action_files import list_action_directories
from motiondoor.plan.posture import Posture, fill_implicit_phrases
from motiondoor.plan.schema import MAX_PERIODS, MAX_SECONDS, Plan
from motiondoor.plan.stems import find_content_words
from motiondoor.plan.transforms import concatenate_plans, continue_from_posture, overlay_plans
from motiondoor.plan.typed_plan import TypedPeriod, render_period, sum_seconds
from motiondoor.planner.network import PlannerNetwork
from motiondoor.planner.prompt_tokens import EncodeText, encode_prompt, normalize_prompt
from motiondoor.planner.quantities import Quantity, find_quantities
from motiondoor.planner.studio_actions import Action, ActionLibrary, ActionMention
from motiondoor.planner.summary import summarize_periods
from motiondoor.planner.symbols import MAX_MARKERS, Block, decode_symbols
from motiondoor.planner.timing import apply_quantity, fit_to_seconds

PLANNER_SUBDIRECTORY = "planner"  # of a model directory
MAX_CHUNK_TOKENS = 56
_CACHE_SIZE = 1024
# Where a long prompt is split, in order of preference.
_BOUNDARY_PATTERNS = tuple(
    map(re.compile, (r"[.!?;]\s", r",?\s(?=(?:and )?then\b)", r",\s", r"\s"))
)

Marker = Quantity | ActionMention


@dataclass
class Interpretation:
    """What the planner understood of a prompt, before it is fitted to a posture and a length."""

    periods: list[TypedPeriod] = field(default_factory=list)
    confidence: float = 1.0
    actions: list[Action] = field(default_factory=list)
    unused_texts: list[str] = field(default_factory=list)


class LearnedPlanner:
    def __init__(self, encode_text: EncodeText, model_directory: Path) -> None:
        """`model_directory` holds the planner's weights, and may hold a studio's actions."""
        self.library = ActionLibrary(list_action_directories(model_directory))
        self.network = PlannerNetwork(model_directory / PLANNER_SUBDIRECTORY)
        self._encode_text = encode_text
        self._decode_chunk = lru_cache(_CACHE_SIZE)(self._run_network)

    def plan(
        self, prompt: str, seconds: float | None = None, posture: Posture | None = None
    ) -> Plan:
        """Sets the metadata `summary`, `confidence`, `notes` and the studio actions `matched`."""
        interpretation = self.interpret_prompt(prompt, seconds)
        periods = interpretation.periods
        if not periods:
            raise PlanError(
                "The planner found no motion in this prompt; describe one in English, "
                "or choose the LLM planner."
            )
        summary = summarize_periods(periods)
        periods = continue_from_posture(periods, posture) if posture else periods
        periods = fit_to_seconds(periods, seconds) if seconds else periods
        if len(periods) > MAX_PERIODS or sum_seconds(periods) > MAX_SECONDS + 0.1:
            raise PlanError(
                f"This prompt asks for more than {MAX_SECONDS:g} s or {MAX_PERIODS} periods."
            )
        notes = []
        if interpretation.confidence < self.network.settings.min_confidence:
            notes.append(f"The planner is unsure of this prompt. It understood: {summary}.")
        if interpretation.unused_texts:
            notes.append(f"The planner did not use: {', '.join(interpretation.unused_texts)}.")
        metadata = {
            "prompt": prompt,
            "summary": summary,
            "confidence": round(interpretation.confidence, 2),
            "matched": [action.names[0] for action in interpretation.actions],
            "notes": notes,
        }
        if len(interpretation.actions) == 1 and interpretation.actions[0].caption:
            metadata["caption"] = interpretation.actions[0].caption
        return Plan(tuple(map(render_period, fill_implicit_phrases(periods))), metadata)

    def interpret_prompt(self, prompt: str, seconds: float | None = None) -> Interpretation:
        """`seconds` is the length for a prompt that is only a studio action's name."""
        interpretation = Interpretation()
        for text, markers in self._split_prompt(normalize_prompt(prompt)):
            if len(markers) == 1 and _is_bare_action_name(text, markers[0]):
                blocks, confidence = [Block(markers=[0, 1] if seconds else [0])], 1.0
                markers = [*markers, Quantity("seconds", seconds, 0, 0)] if seconds else markers
            else:
                spans = tuple(map(get_marker_span, markers))
                blocks, confidence = self._decode_chunk(text, spans)
            interpretation.confidence *= confidence
            periods = _assemble_blocks(blocks, markers, text, interpretation)
            interpretation.periods = concatenate_plans(interpretation.periods, periods)
        return interpretation

    def _run_network(
        self, text: str, spans: tuple[tuple[int, int], ...]
    ) -> tuple[list[Block], float]:
        hypothesis = self.network.search(encode_prompt(text, spans, self._encode_text), len(spans))
        blocks = decode_symbols(self.network.get_symbols(hypothesis))
        return blocks, self.network.estimate_confidence(hypothesis)

    def _split_prompt(self, text: str) -> Iterator[tuple[str, list[Marker]]]:
        """Pieces that are short enough for the network, each with its markers in order."""
        mentions = self.library.find_mentions(text)
        quantities = [
            quantity
            for quantity in find_quantities(text)
            if not any(m.start < quantity.stop and quantity.start < m.stop for m in mentions)
        ]
        markers: list[Marker] = [*mentions, *quantities]
        markers.sort(key=lambda marker: marker.start)
        fits_in_chunk = (
            len(self._encode_text(text)) <= MAX_CHUNK_TOKENS and len(markers) <= MAX_MARKERS
        )
        split_offsets = next(
            filter(
                None, ([m.end() for m in pattern.finditer(text)] for pattern in _BOUNDARY_PATTERNS)
            ),
            None,
        )
        if fits_in_chunk or not split_offsets:
            yield text, markers[:MAX_MARKERS]
            return
        split_offset = min(split_offsets, key=lambda index: abs(index - len(text) / 2))
        yield from self._split_prompt(text[:split_offset].strip())
        yield from self._split_prompt(text[split_offset:].strip())


def get_marker_span(marker: Marker) -> tuple[int, int]:
    """The characters that a marker's token replaces: an action's name, and none of a quantity."""
    return marker.start, marker.stop if isinstance(marker, ActionMention) else marker.start


def _is_bare_action_name(text: str, marker: Marker) -> bool:
    remaining_text = text[: marker.start] + text[marker.stop :]
    return isinstance(marker, ActionMention) and not find_content_words(remaining_text)


def _assemble_blocks(
    blocks: list[Block], markers: list[Marker], text: str, interpretation: Interpretation
) -> list[TypedPeriod]:
    """The blocks' periods with their markers applied. Records actions and leftovers in
    `interpretation`.
    """
    periods: list[TypedPeriod] = []
    unused_markers, follows_action = list(markers), False
    for block in blocks:
        applied_markers = [markers[index] for index in dict.fromkeys(block.markers)]
        quantities = [marker for marker in applied_markers if isinstance(marker, Quantity)]
        mention = next(
            (marker for marker in applied_markers if isinstance(marker, ActionMention)), None
        )
        block_periods = block.periods
        if mention:
            action_periods = mention.action.build_periods(quantities, block.action_modifiers)
            block_periods = (
                overlay_plans(block_periods, action_periods) if block_periods else action_periods
            )
            interpretation.actions.append(mention.action)
        for quantity in quantities if block_periods and not mention else ():
            if not (adjusted_periods := apply_quantity(block_periods, quantity)):
                applied_markers.remove(quantity)
            block_periods = adjusted_periods or block_periods
        unused_markers = [marker for marker in unused_markers if marker not in applied_markers]
        is_joined = mention or follows_action
        periods = (
            concatenate_plans(periods, block_periods) if is_joined else periods + block_periods
        )
        follows_action = bool(mention)
    # The network writes small counts out by itself, and a bare number may count things.
    interpretation.unused_texts += [
        text[marker.start : marker.stop]
        for marker in unused_markers
        if isinstance(marker, ActionMention)
        or marker.kind in ("seconds", "meters")
        or marker.value > 4
    ]
    return periods
