"""The sequence that the planner's network writes: a plan in the compact format, with markers.

A period is its changed parts, each a part symbol and attributes, followed by a duration symbol.
The prompt has a numbered marker before each quantity and each studio action. `[` opens a block of
periods, and `@k` closes it and applies marker k to it; code then makes the quantity exact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from motiondoor.arrays import Array
from motiondoor.plan.compact_format import (
    PARTS_BY_CODE,
    STYLE_CODE,
    apply_fields,
    find_changed_fields,
    list_code_attributes,
    sort_attributes,
)
from motiondoor.plan.typed_plan import PartPhrase, TypedPeriod

MAX_MARKERS = 6
PADDING_SYMBOL, START_SYMBOL, END, REFUSAL_SYMBOL, BLOCK_START_SYMBOL = (
    "<pad>",
    "<start>",
    "<end>",
    "<refuse>",
    "[",
)
DURATIONS = (
    0.2,
    0.4,
    0.6,
    0.8,
    1.0,
    1.2,
    1.4,
    1.6,
    2.0,
    2.4,
    3.0,
    3.6,
    4.2,
    5.0,
    6.0,
    7.0,
    8.5,
    11.0,
)
MARKER_SYMBOLS = tuple(f"@{number}" for number in range(MAX_MARKERS))
ACTION_MODIFIERS = ("left", "right", "slow", "fast")  # of a studio action
_MODIFIER_SYMBOLS = tuple(f"@{name}" for name in ACTION_MODIFIERS)
_DURATION_SYMBOLS = tuple(f"{seconds:g}s" for seconds in DURATIONS)
_FIELD_CODES = (STYLE_CODE, *PARTS_BY_CODE)
_PART_SYMBOLS = {f"{code}:{arrow}": code for code in _FIELD_CODES for arrow in ("", ">")}


@dataclass
class Block:
    """Consecutive periods, and the indices of the markers that apply to them, in order."""

    periods: list[TypedPeriod] = field(default_factory=list)
    markers: list[int] = field(default_factory=list)
    action_modifiers: list[str] = field(default_factory=list)


@cache
def list_symbols() -> tuple[str, ...]:
    """This version's symbols. A trained planner stores its own list."""
    attributes = (name for code in _FIELD_CODES for name in list_code_attributes(code))
    special_symbols = (
        PADDING_SYMBOL,
        START_SYMBOL,
        END,
        REFUSAL_SYMBOL,
        BLOCK_START_SYMBOL,
        *MARKER_SYMBOLS,
        *_MODIFIER_SYMBOLS,
    )
    return tuple(dict.fromkeys((*special_symbols, *_DURATION_SYMBOLS, *_PART_SYMBOLS, *attributes)))


def encode_blocks(blocks: Sequence[Block]) -> list[str]:
    """The symbols after START. No blocks give a refusal."""
    symbols, previous_period = [], None
    for block in blocks:
        symbols += [BLOCK_START_SYMBOL] if block.markers else []
        for period in block.periods:
            for code, phrase in find_changed_fields(previous_period, period):
                symbols += [f"{code}:{'>' * phrase.arrives}", *sort_attributes(code, phrase)]
            log_ratios = np.abs(np.log(np.divide(DURATIONS, period.seconds)))
            symbols.append(_DURATION_SYMBOLS[log_ratios.argmin()])
            previous_period = period
        symbols += [f"@{name}" for name in block.action_modifiers]
        symbols += [MARKER_SYMBOLS[index] for index in block.markers]
    return [*symbols, END] if blocks else [REFUSAL_SYMBOL]


def decode_symbols(symbols: Sequence[str]) -> list[Block]:
    """The inverse of `encode_blocks`, up to the rounding of durations."""
    blocks, previous_period = [Block()], None
    fields: list[tuple[str, list[str]]] = []
    for symbol in symbols:
        if symbol == BLOCK_START_SYMBOL:
            blocks.append(Block())
        elif symbol in MARKER_SYMBOLS:
            blocks[-1].markers.append(MARKER_SYMBOLS.index(symbol))
        elif symbol in _MODIFIER_SYMBOLS:
            blocks[-1].action_modifiers.append(symbol.removeprefix("@"))
        elif symbol in _PART_SYMBOLS:
            fields.append((_PART_SYMBOLS[symbol], [symbol.partition(":")[2]]))
        elif symbol in _DURATION_SYMBOLS:
            phrases = [(code, PartPhrase.from_names(" ".join(names))) for code, names in fields]
            previous_period = apply_fields(
                previous_period, DURATIONS[_DURATION_SYMBOLS.index(symbol)], phrases
            )
            blocks += [Block()] if blocks[-1].markers else []
            blocks[-1].periods.append(previous_period)
            fields = []
        elif fields and symbol not in (END, REFUSAL_SYMBOL):
            fields[-1][1].append(symbol)
    return [block for block in blocks if block.periods or block.markers]


class SymbolGrammar:
    """Which of a planner's `symbols` may come next, so that every decoded sequence is a plan."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self.symbols = symbols
        self.is_duration = np.isin(symbols, _DURATION_SYMBOLS)
        self.is_final = np.isin(symbols, (END, REFUSAL_SYMBOL))
        self._marker_indices = [symbols.index(symbol) for symbol in MARKER_SYMBOLS]
        period_mask = self.is_duration | np.isin(symbols, list(_PART_SYMBOLS))
        self._after_part = {
            code: period_mask | np.isin(symbols, list_code_attributes(code))
            for code in _FIELD_CODES
        }
        boundary_symbols = (END, BLOCK_START_SYMBOL, *MARKER_SYMBOLS, *_MODIFIER_SYMBOLS)
        self._after_period = period_mask | np.isin(symbols, boundary_symbols)
        self._at_start = period_mask | np.isin(symbols, (BLOCK_START_SYMBOL, REFUSAL_SYMBOL))

    def get_allowed_mask(self, prefix: Sequence[int], marker_count: int) -> Array:
        """(symbols,) booleans, after the symbol indices `prefix`, which exclude START."""
        if not prefix:
            return self._at_start
        if code := next(self._find_open_codes(prefix), None):
            return self._after_part[code]
        mask = self._after_period.copy()
        for number, index in enumerate(self._marker_indices):
            mask[index] = number < marker_count
        return mask

    def _find_open_codes(self, prefix: Sequence[int]) -> Iterator[str]:
        """The part codes of the unfinished period, last first."""
        for index in reversed(prefix):
            if self.is_duration[index]:
                return
            if code := _PART_SYMBOLS.get(self.symbols[index]):
                yield code
