"""Run every library action through the model, and check it with the describer.

An action counts if the motion has its plan's rarest attribute, and at least 60% of all its
attributes, weighted by rarity.

    python -m benchmarks.action_coverage
"""

import math
from pathlib import Path

import click

from motiondoor import Generator
from motiondoor.inference.adherence import compute_attribute_scores
from motiondoor.inference.encoded_plan import MIN_TOKENS
from motiondoor.motion.features import FPS, TOKENS_PER_SECOND, compute_motion_features
from motiondoor.plan.examples import LIBRARY_PATTERN, read_examples

MIN_ADHERENCE = 0.6


@click.command(help=__doc__)
@click.option("--model", type=click.Path(path_type=Path))
@click.option("--every", "stride", default=1, help="Check only one action in this many.")
def main(model: Path | None, stride: int) -> None:
    generator = Generator.load(model)
    actions = list(read_examples(pattern=LIBRARY_PATTERN))[::stride]
    pass_count = 0
    for action in actions:
        name, plan = action.prompts[0], action.render_plan()
        token_count = max(math.ceil((plan.seconds or 0) * TOKENS_PER_SECOND - 1e-6), MIN_TOKENS)
        seconds = token_count / TOKENS_PER_SECOND
        motion = generator.generate(name, seconds, 0, plan=plan, fps=FPS)
        conditioning = generator.build_conditioning(name, plan, seconds)
        attributes, weights, scores = compute_attribute_scores(
            compute_motion_features(motion)[None], conditioning
        )
        adherence = float(scores[0] @ weights / weights.sum())
        rarest_attribute = attributes[weights.argmax()]
        has_rarest_attribute = any(
            score
            for attribute, score in zip(attributes, scores[0], strict=True)
            if attribute == rarest_attribute
        )
        pass_count += adherence >= MIN_ADHERENCE and has_rarest_attribute
        if adherence < MIN_ADHERENCE or not has_rarest_attribute:
            click.echo(
                f"{name}: "
                f"{adherence:.0%}{'' if has_rarest_attribute else f', without {rarest_attribute}'}"
            )
    click.echo(f"{pass_count} of {len(actions)} actions are produced")


if __name__ == "__main__":
    main()
