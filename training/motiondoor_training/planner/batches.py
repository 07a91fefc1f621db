"""Sampled prompts and plans as padded arrays. This runs in worker processes, without torch."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from motiondoor.arrays import Array
from motiondoor.planner.network import MAX_PROMPT_TOKENS, MAX_SYMBOLS
from motiondoor.planner.prompt_tokens import encode_prompt
from motiondoor.planner.symbols import START_SYMBOL, encode_blocks, list_symbols
from motiondoor_training.batching.text_features import load_backbone
from motiondoor_training.planner.grammar import Grammar, Sample

# The (prompt tokens, symbols) that samples are padded to. A sample takes the first that fits.
BUCKET_LENGTHS = ((16, 24), (32, 40), (48, 64), (MAX_PROMPT_TOKENS, MAX_SYMBOLS))
Buckets = dict[tuple[int, int], dict[str, Array]]


@dataclass(frozen=True, eq=False)
class PlannerBatchSource:
    grammar: Grammar
    backbone_directory: Path  # for its tokenizer, which the planner's encoder shares
    sample_count: int

    def __call__(self, rng: np.random.Generator, _index: int) -> Buckets:
        python_rng = Random(int(rng.integers(1 << 62)))
        return self.pad_samples(self.grammar.sample(python_rng) for _ in range(self.sample_count))

    def pad_samples(self, samples: Iterable[Sample]) -> Buckets:
        """Samples that fit no bucket are dropped. Index 0 is padding in both vocabularies."""
        encode_text = load_backbone(self.backbone_directory).encode_text
        symbol_indices = {symbol: index for index, symbol in enumerate(list_symbols())}
        rows_by_bucket: dict[tuple[int, int], list[tuple[list[int], list[int], int]]] = {}
        for sample in samples:
            token_ids = encode_prompt(sample.text, sample.marker_spans, encode_text)
            symbols = [
                symbol_indices[symbol] for symbol in (START_SYMBOL, *encode_blocks(sample.blocks))
            ]
            for token_count, symbol_count in BUCKET_LENGTHS:
                if len(token_ids) <= token_count and len(symbols) <= symbol_count + 1:
                    token_ids += [0] * (token_count - len(token_ids))
                    symbols += [0] * (symbol_count + 1 - len(symbols))
                    row = (token_ids, symbols, sample.example_index)
                    rows_by_bucket.setdefault((token_count, symbol_count), []).append(row)
                    break
        column_names = ("token_ids", "symbols", "example_index")
        return {
            bucket_lengths: {
                column_name: np.array(column, np.int32)
                for column_name, column in zip(
                    column_names, zip(*bucket_rows, strict=True), strict=True
                )
            }
            for bucket_lengths, bucket_rows in rows_by_bucket.items()
        }
