"""The actions that the built-in planner knows, read from TOML files. See docs/actions.md."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import model_validator

from motiondoor.errors import PlanError
from motiondoor.plan.action_files import ActionDefinition, list_action_files, read_actions
from motiondoor.plan.hand_shapes import HAND_SHAPE_PHRASES
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.posture import Posture as Posture
from motiondoor.plan.schema import PART_NAMES, Period
from motiondoor.plan.words import Word, split_words

BUILT_IN = Path(__file__).parent / "actions"
ARM_PARTS, LEG_PARTS = PART_NAMES[1:3], PART_NAMES[3:5]


class Action(ActionDefinition):
    @model_validator(mode="after")
    def _shape_hands(self) -> "Action":
        """It becomes a clause of each arm that the action itself moves."""
        for period in self.periods if self.hands else ():
            for part in period.phrases.keys() & ARM_PARTS:
                period.phrases[part] += f", {HAND_SHAPE_PHRASES[self.hands or 'relaxed']}"
        return self

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def final_posture(self) -> Posture:
        return self.ends or self.starts

    @property
    def parts(self) -> set[str]:
        return {
            part for period in (*self.before, *self.periods, *self.after) for part in period.phrases
        }

    def changed(self, **changes: object) -> "Action":
        return self.model_copy(update=changes)

    def mapped(self, change: Callable[[Period], Period]) -> "Action":
        return self.changed(**{key: tuple(map(change, getattr(self, key))) for key in _SECTIONS})

    def mirrored(self) -> "Action":
        side = self.side and mirror_text(self.side)
        return self.mapped(Period.mirror_sides).changed(
            side=side, names=tuple(map(mirror_text, self.names))
        )


_SECTIONS = ("before", "periods", "after")


@dataclass(frozen=True)
class Name:
    text: str
    words: tuple[Word, ...]
    action: Action
    rank: int  # 0 for an action's first name


class Library:
    def __init__(self, extra_folders: Sequence[Path] = ()) -> None:
        """Earlier folders win where two actions have the same name."""
        for folder in extra_folders:
            if not folder.is_dir():
                raise PlanError(f"There is no folder of actions at {folder}.")
        files = [
            path for folder in (*extra_folders, BUILT_IN) for path in list_action_files(folder)
        ]
        files.sort(key=lambda path: (path.parent == BUILT_IN, path != BUILT_IN / "basics.toml"))
        self.actions = [action for path in files for action in read_actions(path, Action)]
        self.names = list(_names(self.actions))
        self.by_stem: dict[str, list[Name]] = defaultdict(list)
        for name in self.names:
            for stem in {word.stem for word in name.words}:
                self.by_stem[stem].append(name)


def _names(actions: Iterable[Action]) -> Iterable[Name]:
    seen = set()
    for action in actions:
        sided = [name for name in action.names if mirror_text(name) != name]
        variants = [
            (action, action.names),
            *([(action.mirrored(), map(mirror_text, sided))] if sided else []),
        ]
        for variant, texts in variants:
            for rank, text in enumerate(texts):
                words = tuple(word for word in split_words(text) if word.stem != ",")
                key = tuple((word.stem, word.side, word.plural) for word in words)
                if words and key not in seen:
                    seen.add(key)
                    yield Name(text, words, variant, rank)
