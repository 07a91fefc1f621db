"""A plan in a few words, to tell the user what the planner understood."""

from motiondoor.plan.attribute_groups import MODIFIER_ATTRIBUTES
from motiondoor.plan.compact_format import PARTS_BY_CODE, STYLE_CODE, find_changed_fields
from motiondoor.plan.transforms import is_idle
from motiondoor.plan.typed_plan import PartPhrase, Periods, render_clauses

_LABEL_BY_CODE = {"A": "arms", "L": "left arm", "R": "right arm", "l": "left leg", "r": "right leg"}
_MAX_CHARACTERS = 220


def summarize_periods(periods: Periods) -> str:
    """The first clause of each phrase that changes, period by period."""
    period_summaries = []
    for previous_period, period in zip([None, *periods], periods, strict=False):
        texts = []
        for code, phrase in find_changed_fields(previous_period, period):
            if code == STYLE_CODE:
                texts += [
                    name.replace("_", " ")
                    for name in sorted(phrase.attributes - MODIFIER_ATTRIBUTES)
                ]
            elif not is_idle(phrase):
                previous_attributes = (
                    previous_period
                    and previous_period.get_phrase(PARTS_BY_CODE[code][0]).attributes
                )
                added_phrase = PartPhrase(
                    phrase.attributes - (previous_attributes or set()) - MODIFIER_ATTRIBUTES,
                    phrase.arrives,
                )
                clauses = (
                    render_clauses(PARTS_BY_CODE[code][0], added_phrase)[:1] or phrase.free_text[:1]
                )
                texts += [
                    f"{_LABEL_BY_CODE[code]}: {clause}" if code in _LABEL_BY_CODE else clause
                    for clause in clauses
                ]
        period_summaries += [", ".join(texts)] if texts else []
    summary = "; then ".join(dict.fromkeys(period_summaries)) or "stands still"
    return summary if len(summary) <= _MAX_CHARACTERS else summary[:_MAX_CHARACTERS] + "..."
