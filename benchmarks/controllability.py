"""Two checks of control: changing one limb's phrase, and the seams of long clips.

python -m benchmarks.controllability
"""

from itertools import product
from pathlib import Path

import click
import numpy as np

from benchmarks.suite.geometry import Clip
from benchmarks.suite.tuning import CASES
from motiondoor import Generator, Motion
from motiondoor.arrays import Array, compute_norm
from motiondoor.inference.sampler import iterate_windows
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, SIDES, Joint
from motiondoor.motion.features import FPS, FRAMES_PER_TOKEN, TOKENS_PER_SECOND
from motiondoor.motion.heading import compute_heading
from motiondoor.motion.rotations import build_yaw_rotation, rotate_vectors

ACTION_PROMPTS = (
    "walk",
    "Jogging",
    "Walking Backwards",
    "take a seat on a chair",
    "Jump",
    "kick a football",
)
# Phrase -> the wrist's expected offset from the shoulder, as (out, up, forward) metres.
WRIST_BOUNDS_BY_PHRASE = {
    "held straight up above the head": ((-0.3, 0.35), (0.3, 1), (-0.3, 0.4)),
    "stretched out to the side at shoulder height": ((0.35, 1), (-0.25, 0.25), (-0.3, 0.35)),
    "points straight ahead": ((-0.3, 0.3), (-0.25, 0.25), (0.35, 1)),
    "hand resting on top of the head": ((-0.2, 0.15), (0.2, 0.45), (-0.2, 0.25)),
}
LONG_PROMPTS = ("walk", "jog", "dance", "jumping jacks", "wave")


@click.command(help=__doc__)
@click.option("--model", type=click.Path(path_type=Path))
@click.option("--seconds", default=120.0, help="The duration of each long clip.")
def main(model: Path | None, seconds: float) -> None:
    generator = Generator.load(model)
    check_by_prompt = {case.prompt: case.check for case in CASES}
    trials = []
    for seed, (prompt, side, phrase) in enumerate(
        product(ACTION_PROMPTS, range(2), WRIST_BOUNDS_BY_PHRASE)
    ):
        plan = generator.plan(prompt).to_dict()
        for key in filter(str.isdecimal, plan):
            plan[key][f"{SIDES[side]}_upper_limb"] = phrase
        motion = generator.generate(prompt, seed=seed, fps=FPS, plan=plan)
        edited_fraction, other_fraction = (
            _compute_fraction_within(motion, arm_side, WRIST_BOUNDS_BY_PHRASE[phrase])
            for arm_side in (side, 1 - side)
        )
        trials.append(
            (
                edited_fraction > 0.6 and other_fraction < 0.5,
                check_by_prompt[prompt](Clip(motion.positions)),
            )
        )
    is_edit_applied, is_action_preserved = np.array(trials).T
    click.echo(
        f"Limb edits, {len(trials)} trials: {(is_edit_applied & is_action_preserved).mean():.0%} "
        f"(edit applied {is_edit_applied.mean():.0%}, "
        f"action preserved {is_action_preserved.mean():.0%})"
    )
    for prompt in LONG_PROMPTS:
        positions = generator.generate(prompt, seconds, 0, fps=FPS).positions
        jerk = compute_norm(np.diff(positions, 3, axis=0)).mean(axis=1)
        window_boundaries = [
            (window.start + overlap_token_count) * FRAMES_PER_TOKEN
            for window, overlap_token_count in iterate_windows(int(seconds * TOKENS_PER_SECOND))
            if overlap_token_count
        ]
        boundary_frames = np.add.outer(
            window_boundaries, np.arange(-8, 8)
        )  # the decoder's blend range
        local_positions = positions - positions[:, :1]
        first_speed, *_, last_speed = (
            quarter_speeds.mean()
            for quarter_speeds in np.array_split(compute_norm(np.diff(local_positions, axis=0)), 4)
        )
        click.echo(
            f"{prompt}: jerk at the seams is "
            f"{jerk[boundary_frames].mean() / np.delete(jerk, boundary_frames.ravel()).mean():.2f} "
            f"of other frames'; "
            f"speed in the last quarter is {last_speed / first_speed:.2f} of the first's"
        )


def _compute_fraction_within(
    motion: Motion, side: int, bounds: tuple[tuple[float, float], ...]
) -> float:
    """Return the fraction of frames whose shoulder-to-wrist offset is within `bounds`."""
    _, shoulder, _, wrist = ARM_JOINTS[side]
    inverse_heading = build_yaw_rotation(
        -compute_heading(motion.world_rotations[:, Joint.PELVIS], FPS)
    )
    world_offsets = motion.positions[:, wrist] - motion.positions[:, shoulder]
    wrist_offsets: Array = rotate_vectors(inverse_heading, world_offsets) * (1 - 2 * side, 1, 1)
    lower_bounds, upper_bounds = np.transpose(bounds)
    return float(
        ((wrist_offsets > lower_bounds) & (wrist_offsets < upper_bounds)).all(axis=1).mean()
    )


if __name__ == "__main__":
    main()
