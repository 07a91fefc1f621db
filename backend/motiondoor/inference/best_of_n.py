"""Best-of-N sampling of motion features, for one-shot clips and loops."""

import numpy as np

from motiondoor.arrays import Array, smoothstep
from motiondoor.inference.adherence import compute_adherence
from motiondoor.inference.control_signals import MAX_TOKENS
from motiondoor.inference.root_control import correct_root
from motiondoor.inference.sampler import Conditioning, Sampler
from motiondoor.motion.features import FRAMES_PER_TOKEN
from motiondoor.plan.attribute_vocabulary import get_style_indices

_CONFIDENCE_THRESHOLD = 0.35  # the distance from 0.5 at which an attribute is true or false
_SEAM_TOKENS = 4  # resampled at each end of a long loop
_DECODER_RECEPTIVE_FIELD = 8  # in tokens; a loop is padded circularly by this much


def sample_features(sampler: Sampler, conditioning: Conditioning, loop: bool = False) -> Array:
    """Return (frames, 140) features, before post-processing.

    A clip of at most MAX_TOKENS is resampled if its plan has uncertain attributes and its adherence
    is below `sampling.good_enough`. Resampling does not improve plans in canonical text.
    """
    sampling, features = sampler.sampling, _sample_candidates(sampler, conditioning, 1, loop)
    is_uncertain = np.abs(conditioning.phrases - 0.5) < _CONFIDENCE_THRESHOLD
    is_uncertain[:, 0, list(get_style_indices().values())] = False  # these are strengths
    has_uncertain_attributes = is_uncertain.any()
    is_scorable = (
        sampler.model.settings.anchored
        and has_uncertain_attributes
        and (conditioning.phrases > 0.5).any()
    )
    if not (sampling.redraws and is_scorable and len(conditioning.period_of_token) <= MAX_TOKENS):
        return features[0]
    if (score := compute_adherence(features, conditioning)[0]) >= sampling.good_enough:
        return features[0]
    candidate_features = _sample_candidates(sampler, conditioning, sampling.redraws, loop)
    scores = compute_adherence(candidate_features, conditioning)
    return candidate_features[scores.argmax()] if scores.max() > score else features[0]


def _sample_candidates(
    sampler: Sampler, conditioning: Conditioning, sample_count: int, loop: bool
) -> Array:
    token_count, margin_token_count = (
        len(conditioning.period_of_token),
        _DECODER_RECEPTIVE_FIELD * loop,
    )
    if not loop:
        latents = sampler.sample_latents(conditioning, sample_count)
    else:
        latents = (_sample_short_loop if 3 * token_count <= MAX_TOKENS else _sample_long_loop)(
            sampler, conditioning, sample_count
        )
    features = sampler.model.decode_latents(
        latents[:, np.arange(-margin_token_count, token_count + margin_token_count) % token_count]
    )
    features = features[
        :,
        margin_token_count * FRAMES_PER_TOKEN : (margin_token_count + token_count)
        * FRAMES_PER_TOKEN,
    ]
    correct_root(features, conditioning.root_control, conditioning.period_of_token)
    return features


def _sample_short_loop(sampler: Sampler, conditioning: Conditioning, sample_count: int) -> Array:
    """Sample three cycles with one phase signal, and cross-fade two consecutive ones."""
    token_count = len(conditioning.period_of_token)
    token_indices = np.arange(-(token_count // 2), 2 * token_count + token_count // 2) % token_count
    stream_count, _, _, latent_width = sampler.model.codebooks.shape
    empty_latents = np.zeros(
        (sample_count, len(token_indices), stream_count, latent_width), np.float32
    )
    cycle_latents = sampler.inpaint_latents(
        conditioning, token_indices, empty_latents, np.zeros(1, bool)
    )[:, token_count // 2 :]
    first_cycle, second_cycle = (
        cycle_latents[:, :token_count],
        cycle_latents[:, token_count : 2 * token_count],
    )
    blend_weights = smoothstep(np.arange(token_count, dtype=np.float32), 0, token_count - 1)[
        :, None, None
    ]
    return second_cycle + blend_weights * (first_cycle - second_cycle)


def _sample_long_loop(sampler: Sampler, conditioning: Conditioning, sample_count: int) -> Array:
    """Sample one cycle, then inpaint the tokens on both sides of its seam."""
    latents = sampler.sample_latents(conditioning, sample_count)
    half_window = min(latents.shape[1], MAX_TOKENS) // 2
    seam_indices = np.arange(-half_window, half_window)
    observed_mask = (np.abs(seam_indices + 0.5) > _SEAM_TOKENS)[:, None]
    latents[:, seam_indices] = sampler.inpaint_latents(
        conditioning, seam_indices, latents[:, seam_indices], observed_mask
    )
    return latents
