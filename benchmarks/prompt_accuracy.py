"""Run a set of prompts through the planner and the generator, and test each motion's geometry.

python -m benchmarks.prompt_accuracy development --seeds 3
"""

from collections import defaultdict
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.suite.case import Case
from benchmarks.suite.geometry import FPS, Clip
from motiondoor import Generator, Motion, MotionDoorError
from motiondoor.plan.examples import read_examples
from motiondoor.preview import draw_contact_sheet


@dataclass(frozen=True)
class CaseResult:
    case: Case
    plan: dict[str, Any]  # empty if the planner refused the prompt
    motion: Motion | None  # of seed 0
    passes: list[bool]  # for each seed

    @property
    def has_warning(self) -> bool:
        return not self.plan or bool(self.plan.get("notes"))


def read_reference_plans(directory: Path) -> dict[str, dict[str, Any]]:
    """By prompt, the plans that a large language model wrote in the compact format."""
    examples = read_examples(directory, "reference_plans.txt")
    return {example.prompts[0]: example.render_plan().to_dict() for example in examples}


def run_case(
    generator: Generator, case: Case, seed_count: int, plan: dict[str, Any] | None = None
) -> CaseResult:
    try:
        plan = plan or generator.plan(case.prompt).to_dict()
        motions = [
            generator.generate(case.prompt, seed=seed, fps=FPS, plan=plan)
            for seed in range(seed_count)
        ]
    except MotionDoorError:
        return CaseResult(case, {}, None, [False] * seed_count)
    pass_flags = [bool(case.check(Clip(motion.positions))) for motion in motions]
    return CaseResult(case, plan, motions[0], pass_flags)


@click.command(help=__doc__)
@click.argument("set_name")
@click.option("--seeds", "seed_count", default=1, help="Seeds for each prompt, from 0.")
@click.option("--model", type=click.Path(path_type=Path))
@click.option("--reference-plans", is_flag=True, help="Use the set's own plans, not the planner's.")
@click.option("--list-failures", is_flag=True, help="Never use it on held_out.")
@click.option(
    "--sheets", type=click.Path(path_type=Path), help="Draw each group, seed 0, in this directory."
)
def main(
    set_name: str,
    seed_count: int,
    model: Path | None,
    reference_plans: bool,
    list_failures: bool,
    sheets: Path | None,
) -> None:
    generator, module = Generator.load(model), import_module(f"benchmarks.suite.{set_name}")
    plans = getattr(module, "PLANS", {})
    if reference_plans:
        plans = read_reference_plans(Path(module.__file__ or "").parent)
    results = [
        run_case(generator, case, seed_count, plans.get(case.prompt)) for case in module.CASES
    ]
    results_by_group = defaultdict(list)
    for result in results:
        results_by_group[result.case.group].append(result)
        if list_failures and not all(result.passes):
            summary = result.plan.get("summary", "")
            click.echo(f"{sum(result.passes)}/{seed_count} {result.case.prompt} -> {summary}")
    for group, group_results in {"all": results, **results_by_group}.items():
        pass_flags = [result.passes for result in group_results]
        click.echo(f"{group}: {np.mean(pass_flags):.0%} of {len(group_results)} prompts")
    silent_failure_rates = [
        (1 - np.mean(case_result.passes)) * (not case_result.has_warning) for case_result in results
    ]
    click.echo(f"with a warning: {np.mean([result.has_warning for result in results]):.0%}")
    click.echo(f"failed with no warning: {np.mean(silent_failure_rates):.0%}")
    for group, group_results in results_by_group.items() if sheets else ():
        assert sheets
        sheets.mkdir(parents=True, exist_ok=True)
        rows = [
            (
                f"{'pass' if case_result.passes[0] else 'FAIL'}: {case_result.case.prompt}",
                case_result.motion,
            )
            for case_result in group_results
            if case_result.motion
        ]
        draw_contact_sheet(rows).save(sheets / f"{set_name}-{group}.png")


if __name__ == "__main__":
    main()
