"""Diffusion sampling of latents, with inpainting and classifier-free guidance."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.inference.control_signals import build_guidance_batch
from motiondoor.inference.model import Model
from motiondoor.inference.model_config import SamplingConfig

# Sigma is the ratio of noise to signal.
MAX_SIGMA, MIN_SIGMA = 14.0, 0.35
MIN_GUIDED_SIGMA = 0.9  # at lower noise levels, guidance adds jitter
STOCHASTICITY = 0.5


def inpaint_with_diffusion(
    model: Model,
    latents: Array,
    observed_mask: Array,
    model_inputs: dict[str, Array],
    rng: np.random.Generator,
    sampling: SamplingConfig,
) -> Array:
    """Return (samples, tokens, streams, latent) `latents`, resampled outside `observed_mask`.

    `observed_mask` is (samples, tokens, streams).
    """
    mean, standard_deviation = compute_latent_statistics(model.codebooks)
    observed_latents, guidance_inputs = (
        (latents - mean) / standard_deviation,
        build_guidance_batch(model_inputs),
    )
    denoised_latents, noise = (
        np.zeros_like(observed_latents),
        rng.standard_normal(observed_latents.shape, np.float32),
    )
    for sigma in np.geomspace(MAX_SIGMA, MIN_SIGMA, sampling.steps).tolist():
        signal_scale = float(compute_signal_scale(np.array(sigma)))
        new_noise = rng.standard_normal(observed_latents.shape, np.float32)
        noisy_latents = denoised_latents + sigma * (
            (1 - STOCHASTICITY**2) ** 0.5 * noise + STOCHASTICITY * new_noise
        )
        latent_inputs = {
            "latents": np.where(
                observed_mask[..., None], observed_latents, signal_scale * noisy_latents
            ),
            "known": np.where(observed_mask, 1, signal_scale).astype(np.float32),
        }
        if sigma < MIN_GUIDED_SIGMA:
            denoised_latents = model.base.run(None, model_inputs | latent_inputs)[0]
        else:
            doubled_inputs = {
                name: np.concatenate([value, value]) for name, value in latent_inputs.items()
            }
            conditional_output, unconditional_output = np.split(
                model.base.run(None, guidance_inputs | doubled_inputs)[0], 2
            )
            denoised_latents = unconditional_output + sampling.guidance * (
                conditional_output - unconditional_output
            )
        noise = (noisy_latents - denoised_latents) / sigma
    return np.where(observed_mask[..., None], latents, denoised_latents * standard_deviation + mean)


def compute_latent_statistics(codebooks: Array) -> tuple[Array, Array]:
    """Return the (streams, latent) mean and (streams, 1) standard deviation of the base codes."""
    base_codebooks = codebooks[:, 0]
    mean = base_codebooks.mean(axis=1)
    return mean, (base_codebooks - mean[:, None]).std(axis=(1, 2))[:, None].clip(1e-6)


def compute_signal_scale(sigma: Array) -> Array:
    """Return the factor that scales a latent with noise level `sigma` to unit variance."""
    return 1 / np.sqrt(1 + sigma**2)
