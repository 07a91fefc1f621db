"""A studio's actions, read from TOML files and found in prompts by name. See docs/actions.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from motiondoor.errors import PlanError
from motiondoor.plan.action_files import ActionDefinition, list_action_files, read_actions
from motiondoor.plan.body_parts import ARM_PARTS, LEG_PARTS, BodyPart
from motiondoor.plan.hand_shapes import HandShape
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.posture import SPINE, Posture, get_resting_parts
from motiondoor.plan.schema import Period
from motiondoor.plan.stems import find_content_words
from motiondoor.plan.transforms import change_speed
from motiondoor.plan.typed_plan import FREE, TypedPeriod, convert_to_typed_period, sum_seconds
from motiondoor.planner.prompt_tokens import normalize_prompt
from motiondoor.planner.quantities import Quantity
from motiondoor.planner.timing import apply_quantity


class Action(ActionDefinition):
    def build_periods(
        self, quantities: Sequence[Quantity], modifiers: Sequence[str]
    ) -> list[TypedPeriod]:
        """`modifiers` are among ACTION_MODIFIERS. The `quantities` apply to the main periods."""
        intro_periods = [self._convert_period(period, self.starts, False) for period in self.before]
        end_posture, last_index = self.ends or self.starts, len(self.periods) - 1
        main_periods = [
            self._convert_period(
                period,
                end_posture if index == last_index else self.starts,
                self.kind == "cycle" or (self.kind == "hold" and index == last_index),
            )
            for index, period in enumerate(self.periods)
        ]
        if self.hands:
            main_periods = [_set_hand_shape(period, self.hands) for period in main_periods]
        outro_periods = [self._convert_period(period, end_posture, False) for period in self.after]
        for quantity in quantities:
            main_periods = self._apply_quantity(
                main_periods, quantity, sum_seconds([*intro_periods, *outro_periods])
            )
        periods = [*intro_periods, *main_periods, *outro_periods]
        if self.side and mirror_text(self.side) in modifiers:
            periods = [period.mirror() for period in periods]
        if {"slow", "fast"} & {*modifiers} and all(
            quantity_item.kind != "seconds" for quantity_item in quantities
        ):
            periods = change_speed(periods, "fast" in modifiers)
        return periods

    def _convert_period(self, period: Period, posture: Posture, is_elastic: bool) -> TypedPeriod:
        typed_period = convert_to_typed_period(period)
        default_phrases = dict.fromkeys(BodyPart, FREE) if self.free else {}
        if posture != "standing":
            default_phrases |= {
                part: get_resting_parts(posture)[part] for part in (SPINE, *LEG_PARTS)
            }
        return replace(
            typed_period, parts={**default_phrases, **typed_period.parts}, is_elastic=is_elastic
        )

    def _apply_quantity(
        self, main_periods: list[TypedPeriod], quantity: Quantity, other_seconds: float
    ) -> list[TypedPeriod]:
        if quantity.kind == "seconds":
            quantity = replace(
                quantity, value=max(quantity.value - other_seconds, quantity.value / 2)
            )
            if self.kind == "cycle" and len(main_periods) > 1:  # repeated, not slowed down
                main_periods = [replace(period, is_elastic=False) for period in main_periods]
        adjusted_periods = apply_quantity(main_periods, quantity) or main_periods
        if quantity.kind == "count" and self.kind == "cycle" and len(main_periods) == 1:
            return [
                replace(adjusted_periods[0], seconds=quantity.value * self.beat, is_elastic=False)
            ]
        return adjusted_periods


@dataclass(frozen=True)
class ActionMention:
    action: Action
    start: int  # character offsets in the prompt
    stop: int


class ActionLibrary:
    def __init__(self, directories: Sequence[Path] = ()) -> None:
        """Earlier directories win where two actions have the same name."""
        for directory in directories:
            if not directory.is_dir():
                raise PlanError(f"There is no directory of actions at {directory}.")
        paths = [path for directory in directories for path in list_action_files(directory)]
        self.actions = [action for path in paths for action in read_actions(path, Action)]
        self._actions_by_stems: dict[tuple[str, ...], Action] = {}
        for action in self.actions:
            for name in action.names:
                self._actions_by_stems.setdefault(_get_name_key(name), action)
                if mirror_text(name) != name:
                    self._actions_by_stems.setdefault(
                        _get_name_key(mirror_text(name)), _mirror_action(action)
                    )
        self._max_word_count = max(map(len, self._actions_by_stems), default=0)

    def find_mentions(self, prompt: str) -> list[ActionMention]:
        """The longest names first. Word order, word endings and stop words are ignored."""
        words, mentions, index = find_content_words(prompt), [], 0
        while index < len(words):
            for stop in range(min(index + self._max_word_count, len(words)), index, -1):
                key = tuple(sorted(word.stem for word in words[index:stop]))
                if action := self._actions_by_stems.get(key):
                    mentions.append(ActionMention(action, words[index].start, words[stop - 1].stop))
                    index = stop - 1
                    break
            index += 1
        return mentions


def _get_name_key(name: str) -> tuple[str, ...]:
    return tuple(sorted(word.stem for word in find_content_words(normalize_prompt(name))))


def _mirror_action(action: Action) -> Action:
    field_updates: dict[str, Any] = {
        section: tuple(period.mirror_sides() for period in getattr(action, section))
        for section in ("before", "periods", "after")
    }
    field_updates["names"] = tuple(map(mirror_text, action.names))
    return action.model_copy(
        update=field_updates | {"side": action.side and mirror_text(action.side)}
    )


def _set_hand_shape(period: TypedPeriod, shape: HandShape) -> TypedPeriod:
    arm_parts = [part for part in ARM_PARTS if period.get_phrase(part) != FREE]
    return period.update_parts(
        {part: period.parts[part].update_attributes({shape}) for part in arm_parts}
    )
