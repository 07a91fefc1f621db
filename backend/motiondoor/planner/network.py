"""The planner's sequence model in ONNX Runtime, with grammar-constrained beam search."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError
from scipy.special import expit, log_softmax, logsumexp

from motiondoor.errors import ModelError, format_validation_error
from motiondoor.inference.model_config import compute_file_hash
from motiondoor.inference.onnx_session import open_session
from motiondoor.planner.symbols import START_SYMBOL, SymbolGrammar, list_symbols

SETTINGS_FILE, ENCODER_FILE, DECODER_FILE = "planner.json", "encoder.onnx", "decoder.onnx"
PLANNER_VERSION = 1
MAX_PROMPT_TOKENS, MAX_SYMBOLS = 80, 128
_BEAM_MARGIN = 2.5  # hypotheses whose log probability is this far below the best are dropped


class PlannerSettings(BaseModel):
    version: int = PLANNER_VERSION
    symbols: list[str]
    beam_width: int = 2
    # Logistic regression on the log probability of the plan and of its least probable symbol.
    confidence_weights: tuple[float, float, float] = (0.2, 1.0, 2.0)
    min_confidence: float = 0.5  # a lower one adds a note to the plan
    metrics: dict[str, float] = {}
    hashes: dict[str, str] = {}


@dataclass(frozen=True)
class Hypothesis:
    indices: tuple[int, ...] = ()
    log_probability: float = 0.0
    min_log_probability: float = 0.0  # of any one symbol


class PlannerNetwork:
    def __init__(self, directory: Path) -> None:
        self.settings = _read_settings(directory)
        self._grammar = SymbolGrammar(self.settings.symbols)
        self._encoder = open_session(directory / ENCODER_FILE)
        self._decoder = open_session(directory / DECODER_FILE)

    def estimate_confidence(self, hypothesis: Hypothesis) -> float:
        """The probability that the plan is right, from 0 to 1."""
        features = (hypothesis.log_probability, hypothesis.min_log_probability, 1)
        return float(expit(np.dot(self.settings.confidence_weights, features)))

    def get_symbols(self, hypothesis: Hypothesis) -> list[str]:
        return [self.settings.symbols[index] for index in hypothesis.indices]

    def search(self, token_ids: list[int], marker_count: int) -> Hypothesis:
        """The most probable symbol sequence. It is cut off after MAX_SYMBOLS."""
        memory = self._encoder.run(None, {"token_ids": np.array([token_ids], np.int64)})[0]
        kv_layer_count, _, head_count, _, head_width = memory.shape
        cache = np.zeros((kv_layer_count, 1, head_count, 0, head_width), np.float32)
        beam, best_hypothesis = [Hypothesis()], None
        last_indices = [self.settings.symbols.index(START_SYMBOL)]
        for position in range(MAX_SYMBOLS):
            inputs = {"symbols": np.array(last_indices, np.int64), "memory": memory, "cache": cache}
            logits, cache = self._decoder.run(None, inputs | {"position": np.array([position])})
            candidates = self._extend_beam(beam, logits, marker_count)
            for _, hypothesis in candidates:
                is_better = (
                    not best_hypothesis
                    or hypothesis.log_probability > best_hypothesis.log_probability
                )
                if self._grammar.is_final[hypothesis.indices[-1]] and is_better:
                    best_hypothesis = hypothesis
            threshold = best_hypothesis.log_probability if best_hypothesis else -np.inf
            candidates = [
                candidate for candidate in candidates if candidate[1].log_probability > threshold
            ]
            if not candidates:
                break
            beam = [hypothesis for _, hypothesis in candidates]
            cache = cache[:, [row for row, _ in candidates]]
            last_indices = [hypothesis.indices[-1] for hypothesis in beam]
        return best_hypothesis or beam[0]

    def _extend_beam(
        self, beam: list[Hypothesis], logits: np.ndarray, marker_count: int
    ) -> list[tuple[int, Hypothesis]]:
        """The best extensions, each with the row of the hypothesis that it extends."""
        allowed_mask = np.stack(
            [
                self._grammar.get_allowed_mask(hypothesis.indices, marker_count)
                for hypothesis in beam
            ]
        )
        scores = log_softmax(np.where(allowed_mask, logits, -1e9), axis=1)
        # Many durations are equally right, so the best one stands for them all.
        duration_indices = np.flatnonzero(self._grammar.is_duration)
        duration_scores = scores[:, duration_indices]
        scores[:, duration_indices] = -1e9
        best_duration_indices = duration_indices[duration_scores.argmax(axis=1)]
        scores[np.arange(len(beam)), best_duration_indices] = logsumexp(duration_scores, axis=1)
        total_scores = scores + np.array([[hypothesis.log_probability] for hypothesis in beam])
        top_indices = np.argsort(-total_scores, axis=None, kind="stable")[
            : self.settings.beam_width
        ]
        return [
            (
                row,
                Hypothesis(
                    (*beam[row].indices, index),
                    float(total_scores[row, index]),
                    min(beam[row].min_log_probability, float(scores[row, index])),
                ),
            )
            for row, index in (
                divmod(int(flat_index), total_scores.shape[1]) for flat_index in top_indices
            )
            if total_scores[row, index] > total_scores.max() - _BEAM_MARGIN
        ]


def _read_settings(directory: Path) -> PlannerSettings:
    try:
        settings = PlannerSettings.model_validate(
            json.loads((directory / SETTINGS_FILE).read_bytes())
        )
        modified_files = [
            file_name
            for file_name in (ENCODER_FILE, DECODER_FILE)
            if compute_file_hash(directory / file_name) != settings.hashes.get(file_name)
        ]
    except ValidationError as error:
        raise ModelError(
            f"In {directory / SETTINGS_FILE}, check {format_validation_error(error)}."
        ) from None
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot read the planner in {directory}: {error}.") from error
    if settings.version > PLANNER_VERSION or not set(settings.symbols) <= set(list_symbols()):
        raise ModelError(f"The planner in {directory} comes from a newer Motion Door.")
    if modified_files:
        raise ModelError(f"The planner in {directory} is damaged: {modified_files[0]} has changed.")
    return settings
