"""A model's own samples, replayed while it is fine-tuned on a studio's clips."""

import numpy as np
from tqdm import tqdm

from motiondoor.generator import Generator
from motiondoor.inference.model import Model
from motiondoor.motion.features import FPS, compute_motion_features
from motiondoor.plan.examples import LIBRARY_PATTERN, read_examples
from motiondoor_training.dataset.feature_store import Corpus
from motiondoor_training.dataset.storage import Clip

# Most prompts build on these actions, so they are replayed more often.
_BASIC_NAMES = frozenset({"stand", "walk", "run", "jog", "jump", "sit down", "stand up", "wave"})
_BASIC_FRACTION = 0.25


def generate_replay_corpus(model: Model, clip_count: int, excluded_names: set[str]) -> Corpus:
    """Generate the library's actions, except those in `excluded_names`, which are learned anew."""
    generator, rng = Generator(model), np.random.default_rng(0)
    generator.sampling = generator.sampling.model_copy(update={"redraws": 0})
    examples = read_examples(pattern=LIBRARY_PATTERN)
    actions = [example for example in examples if excluded_names.isdisjoint(example.prompts)]
    basic_actions = [action for action in actions if action.prompts[0] in _BASIC_NAMES] or actions
    features, clips, start = [], [], 0
    for seed in tqdm(range(clip_count), "replay", disable=None):
        candidates = basic_actions if rng.random() < _BASIC_FRACTION else actions
        action = candidates[rng.integers(len(candidates))]
        name, plan = action.prompts[0], action.render_plan()
        motion = generator.generate(name, seed=seed, plan=plan, fps=FPS)
        features.append(compute_motion_features(motion))
        stop = start + len(motion)
        clips.append(Clip(start=start, stop=stop, caption=name, loose=False, plan=plan.to_dict()))
        start = stop
    recording_offsets = np.array([0, *(clip.stop for clip in clips)])
    return Corpus(np.concatenate(features), recording_offsets, clips, mirror=True)
