"""The built-in planner: offline, from a library of actions."""

from motiondoor.errors import PlanError
from motiondoor.inference.model import Model
from motiondoor.plan.action_files import list_action_directories
from motiondoor.plan.composing import compose
from motiondoor.plan.library import Library, Posture
from motiondoor.plan.reading import Reader
from motiondoor.plan.schema import MAX_PERIODS, MAX_SECONDS, Plan
from motiondoor.plan.words import is_foreign


class BuiltInPlanner:
    def __init__(self, model: Model) -> None:
        self.library = Library(list_action_directories(model.directory))
        self._reader = Reader(self.library, model)

    def __repr__(self) -> str:
        return f"the built-in planner with {len(self.library.actions)} actions"

    def plan(
        self, prompt: str, seconds: float | None = None, posture: Posture | None = None
    ) -> Plan:
        """Its metadata has the actions `matched`, whether all were `named` outright, `unused` words
        and `notes`.
        """
        reading = self._reader.read(prompt)
        if not reading.steps and reading.negated:
            reading.steps = self._reader.read("stand").steps
        if not reading.steps or is_foreign(prompt):
            raise PlanError(
                "The built-in planner found no action that it knows in this prompt; "
                "use plain English words, or choose the LLM planner."
            )
        periods = compose(reading, seconds, posture)
        if (
            len(periods) > MAX_PERIODS
            or sum(p.seconds or 0 for p in periods) > MAX_SECONDS + len(periods) * 0.1
        ):
            raise PlanError(
                f"This prompt asks for more than {MAX_SECONDS:g} s or {MAX_PERIODS} periods."
            )
        requests = [request for step in reading.steps for request in step]
        unused = list(dict.fromkeys(reading.unused))
        metadata = {
            "prompt": prompt,
            "matched": [request.action.name for request in requests],
            "named": all(request.match for request in requests),
            "unused": unused,
            "notes": reading.notes
            + ([f"The planner could not use: {', '.join(unused)}."] if unused else []),
        }
        if (
            reading.negated
        ):  # the generator's own reading of a prompt cannot take "not" into account
            metadata["caption"] = " and ".join(" ".join(w.text for w in r.words) for r in requests)
        if len(requests) == 1 and requests[0].action.caption:
            metadata["caption"] = requests[0].action.caption
        return Plan(tuple(periods), metadata)
