"""Applies every augmentation to a batch of windows, and records which ones each received."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion import features as layout
from motiondoor_training.augmentation import transforms
from motiondoor_training.augmentation.reaching import pose_reaching_arms
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.config import AugmentationRates
from motiondoor_training.dataset.styles import add_style_posture

AUGMENTATION_NAMES = tuple(AugmentationRates.model_fields)
_STYLE_STRENGTH_RANGE = (0.45, 1.4)
_MIN_STYLED_HEIGHT = 0.45  # of the pelvis, in metres
_UPRIGHT_REACHING_FRACTION = 0.1  # most windows are upright, and few targets are in their reach


def augment_windows(
    features: Array, styles: Array, window_sampler: WindowSampler, rates: AugmentationRates
) -> dict[str, Array]:
    """Change (count, frames, 140) `features` and (count, styles) strengths in place.

    Returns (count,) booleans for each of AUGMENTATION_NAMES.
    """
    augmentation_masks = {
        "reversed": transforms.reverse_windows(features, window_sampler, rates.reversed),
        "joined": transforms.splice_windows(
            features, window_sampler, rates.joined * ~styles.any(axis=1)
        ),
        "held": transforms.insert_holds(features, window_sampler, rates.held),
    }
    is_replaced = transforms.add_synthetic_bodies(features, window_sampler, rates.posed_body)
    augmentation_masks = {name: mask & ~is_replaced for name, mask in augmentation_masks.items()}
    styles[is_replaced] = 0
    # A style shows in the arms too, so styled windows keep theirs more often.
    arm_factor = np.where(styles.any(axis=1), 0.4, 1)
    augmentation_masks |= {
        "posed_body": is_replaced,
        "spine_motion": transforms.augment_spine(features, window_sampler, rates.spine_motion),
        "spliced_arms": transforms.augment_arms(
            features, window_sampler, rates.spliced_arms * arm_factor, 0
        ),
        "posed_arms": transforms.augment_arms(
            features, window_sampler, 0, rates.posed_arms * arm_factor
        ),
        "reaching_arms": _pose_reaching_arms(
            features, window_sampler, rates.reaching_arms, is_replaced
        ),
        "head_motion": transforms.augment_head(features, window_sampler, rates.head_motion),
        "perturbed": transforms.perturb_posture(features, window_sampler, rates.perturbed),
        "tremor": transforms.add_tremor(features, window_sampler, rates.tremor),
    }
    _add_style_postures(features, styles, window_sampler, rates.style_posture)
    # The style label explains this change, so the generator must show it without the flag.
    return augmentation_masks | {"style_posture": np.zeros(len(features), bool)}


def _pose_reaching_arms(
    features: Array, window_sampler: WindowSampler, probability: float, is_synthetic: Array
) -> Array:
    is_low = features[..., layout.ROOT_HEIGHT].min(axis=1) < 0.8
    is_tilted = features[..., transforms.CHEST_UP_COLUMN].min(axis=1) < 0.7
    probability_factor = np.where(
        is_synthetic, 1, np.where(is_low | is_tilted, 0.5, _UPRIGHT_REACHING_FRACTION)
    )
    is_selected = window_sampler.sample_bernoulli(len(features), probability * probability_factor)
    for index in np.flatnonzero(is_selected):
        is_selected[index] = pose_reaching_arms(features[index], window_sampler.rng)
    return is_selected


def _add_style_postures(
    features: Array, styles: Array, window_sampler: WindowSampler, probability: float
) -> None:
    style_offsets = window_sampler.corpus.style_postures
    available_styles = np.flatnonzero(style_offsets.any(axis=(1, 2)))
    is_selected = window_sampler.sample_bernoulli(len(features), probability) & ~styles.any(axis=1)
    is_selected &= features[..., layout.ROOT_HEIGHT].min(axis=1) > _MIN_STYLED_HEIGHT
    for index in np.flatnonzero(is_selected) if len(available_styles) else ():
        style_index = window_sampler.rng.choice(available_styles)
        # Only a style that changes the posture can be shown by a posture.
        if np.abs(style_offsets[style_index]).max() > np.radians(7):
            styles[index, style_index] = strength = window_sampler.rng.uniform(
                *_STYLE_STRENGTH_RANGE
            )
            add_style_posture(features[index], strength * style_offsets[style_index])
