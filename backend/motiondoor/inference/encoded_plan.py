"""A plan as embeddings on a token timeline, which constraints can edit before sampling."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

import numpy as np

from motiondoor.arrays import Array
from motiondoor.inference.model import Model
from motiondoor.motion.features import TOKENS_PER_SECOND
from motiondoor.plan.attribute_vocabulary import (
    KIND_BY_PART,
    decode_attributes,
    get_style_indices,
    load_vocabulary,
)
from motiondoor.plan.body_parts import ARM_PARTS
from motiondoor.plan.phrase_text import (
    is_alternating,
    parse_amount,
    parse_repeat_count,
    split_clauses,
)
from motiondoor.plan.schema import PART_NAMES, Plan

MIN_TOKENS = 4
Label = TypeVar("Label", bound=Hashable)


@dataclass(frozen=True)
class EncodedPlan:
    prompt: Array  # (embedding,)
    phrases: Array  # (periods, 6, embedding)
    repeat_counts: Array  # (periods, 6): the count that a phrase states in digits, or 0
    alternating: Array  # (periods,): whether the arms alternate
    period_of_token: Array  # (tokens,) period indices
    is_attribute_aligned: bool  # whether embedding dimensions correspond to attributes
    # (periods, 2): the speed in m/s and yaw rate in rad/s implied by exact amounts, or NaN.
    root_rates: Array

    @classmethod
    def from_plan(
        cls, model: Model, prompt: str, plan: Plan, durations: Sequence[float]
    ) -> "EncodedPlan":
        """Embed `prompt` and `plan`, whose periods last `durations` seconds."""
        token_count = max(MIN_TOKENS, math.ceil(sum(durations) * TOKENS_PER_SECOND - 1e-6))
        period_ends = np.cumsum(durations)[:-1] * TOKENS_PER_SECOND
        if plan.metadata.get("prompt") == prompt:
            prompt = str(plan.metadata.get("caption", prompt))
        phrase_texts = [
            [period.phrases.get(part, "") for part in PART_NAMES] for period in plan.periods
        ]
        period_of_token = np.searchsorted(period_ends, np.arange(token_count) + 0.5)
        period_durations = (
            np.bincount(period_of_token, minlength=len(phrase_texts)).clip(1) / TOKENS_PER_SECOND
        )
        return cls(
            model.embed_prompt(prompt),
            model.embed_plan(plan),
            np.array(
                [
                    [parse_repeat_count(text) for text in period_texts]
                    for period_texts in phrase_texts
                ]
            ),
            np.array(
                [
                    is_alternating(
                        " ".join(period_texts[PART_NAMES.index(arm)] for arm in ARM_PARTS)
                    )
                    for period_texts in phrase_texts
                ]
            ),
            period_of_token,
            model.settings.anchored,
            np.array([_parse_distance_and_angle(phrases[-1]) for phrases in phrase_texts])
            / period_durations[:, None],
        )

    @property
    def stated_attributes(self) -> Array:
        """The (periods, 6, embedding) phrases if they are attribute-aligned, else zeros."""
        return self.phrases if self.is_attribute_aligned else 0 * self.phrases

    def has_attribute(self, part: str, *names: str) -> Array:
        """Return (periods,) booleans: whether the phrase of `part` states any of `names`."""
        index_by_name = load_vocabulary(KIND_BY_PART[part]).index_by_name
        return (
            self.stated_attributes[
                :, PART_NAMES.index(part), [index_by_name[name] for name in names]
            ]
            > 0.5
        ).any(axis=1)

    def apply_token_labels(
        self, labels: Sequence[Label], edit_callback: Callable[["PeriodEmbeddings", Label], None]
    ) -> "EncodedPlan":
        """Split periods where the tokens' `labels` change, and call `edit_callback` on each new
        period.
        """
        period_label_pairs = zip(self.period_of_token.tolist(), labels, strict=True)
        runs = [(key, len(list(run))) for key, run in groupby(period_label_pairs)]
        source_periods = [period for (period, _), _ in runs]
        phrase_embeddings = self.phrases[source_periods]
        for embeddings, ((_, label), _) in zip(
            phrase_embeddings, runs if self.is_attribute_aligned else (), strict=False
        ):
            edit_callback(PeriodEmbeddings(embeddings), label)
        period_of_token = np.repeat(np.arange(len(runs)), [token_count for _, token_count in runs])
        is_edited = (phrase_embeddings[:, -1] != self.phrases[source_periods, -1]).any(
            axis=1, keepdims=True
        )
        root_rates = np.where(is_edited, np.nan, self.root_rates[source_periods])
        repeat_counts, alternation_mask = (
            self.repeat_counts[source_periods],
            self.alternating[source_periods],
        )
        return EncodedPlan(
            self.prompt,
            phrase_embeddings,
            repeat_counts,
            alternation_mask,
            period_of_token,
            self.is_attribute_aligned,
            root_rates,
        )

    def pad_tokens(self, leading_count: int, trailing_count: int) -> "EncodedPlan":
        """Add unconstrained periods of the given token counts before and after the plan."""
        period_of_token = np.pad(
            self.period_of_token + 1,
            (leading_count, trailing_count),
            constant_values=(0, len(self.phrases) + 1),
        )
        arrays = (self.phrases, self.repeat_counts, self.alternating)
        phrase_embeddings, repeat_counts, alternation_mask = (
            np.concatenate([array[:1] * False, array, array[:1] * False]) for array in arrays
        )
        root_rates = np.pad(self.root_rates, ((1, 1), (0, 0)), constant_values=np.nan)
        return EncodedPlan(
            self.prompt,
            phrase_embeddings,
            repeat_counts,
            alternation_mask,
            period_of_token,
            self.is_attribute_aligned,
            root_rates,
        )


def _parse_distance_and_angle(trajectory_phrase: str) -> tuple[float, float]:
    """Return the distance in meters and the angle in radians that a phrase states, or NaN."""
    value_by_unit = {
        unit: value
        for value, unit in filter(None, map(parse_amount, split_clauses(trajectory_phrase)))
    }
    return value_by_unit.get("m", math.nan), math.radians(value_by_unit.get("degrees", math.nan))


@dataclass(frozen=True)
class PeriodEmbeddings:
    """One period's attribute-aligned (6, embedding) phrases, edited in place."""

    values: Array

    def get_attributes(self, part: str) -> set[str]:
        """Return the names of the attributes that the phrase of `part` states."""
        return decode_attributes(KIND_BY_PART[part], self.values[PART_NAMES.index(part)])

    def set_attributes(self, parts: Iterable[str], names: Iterable[str]) -> None:
        """Replace the attributes of `parts` with `names`. The spine keeps its styles."""
        for part in parts:
            embedding, index_by_name = (
                self.values[PART_NAMES.index(part)],
                load_vocabulary(KIND_BY_PART[part]).index_by_name,
            )
            style_indices = list(get_style_indices().values()) if part == "spine" else []
            embedding[np.setdiff1d(np.arange(len(embedding)), style_indices)] = 0
            embedding[[index_by_name[name] for name in names]] = 1
