"""The paper's sampler: masked decoding of the base codes, then of the residual layers."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.inference.control_signals import build_guidance_batch
from motiondoor.inference.model import Model
from motiondoor.inference.model_config import SamplingConfig

_MIN_PROBABILITY = 0.002  # relative to the most probable code; rarer codes cause artifacts


def quantize_latents(latents: Array, codebooks: Array) -> list[Array]:
    """Return each quantizer layer's code vectors for (clips, tokens, streams, latent) `latents`."""
    layer_latents = []
    for layer_codebooks in codebooks.swapaxes(0, 1):
        similarities = 2 * np.einsum("ctsl,skl->ctsk", latents, layer_codebooks) - (
            layer_codebooks**2
        ).sum(axis=-1)
        layer_latents.append(
            layer_codebooks[np.arange(len(layer_codebooks)), similarities.argmax(axis=-1)]
        )
        latents = latents - layer_latents[-1]
    return layer_latents


def inpaint_with_codes(
    model: Model,
    latents: Array,
    observed_mask: Array,
    model_inputs: dict[str, Array],
    rng: np.random.Generator,
    sampling: SamplingConfig,
) -> Array:
    """Return (samples, tokens, streams, latent) `latents`, resampled outside `observed_mask`."""
    (base_latents,) = quantize_latents(latents, model.codebooks[:, :1])
    sampled_latents = _add_residual_codes(
        model,
        _decode_base_codes(model, base_latents, observed_mask, model_inputs, rng, sampling),
        model_inputs,
        sampling,
    )
    return np.where(observed_mask[..., None], latents, sampled_latents)


def _decode_base_codes(
    model: Model,
    latents: Array,
    observed_mask: Array,
    model_inputs: dict[str, Array],
    rng: np.random.Generator,
    sampling: SamplingConfig,
) -> Array:
    """Unmask the unobserved base codes on a cosine schedule."""
    sample_count = len(observed_mask)
    guidance_inputs = build_guidance_batch(model_inputs)
    guidance_inputs["layer"] = np.zeros(1, np.int64)
    # The order is random, because ordering by confidence favors static poses.
    decoding_priorities = np.where(observed_mask, np.inf, rng.random(observed_mask.shape)).reshape(
        sample_count, -1
    )
    ranks = decoding_priorities.argsort(axis=1).argsort(axis=1).reshape(observed_mask.shape)
    masked_count, latents = (~observed_mask[0]).sum(), latents.copy()
    for step in range(1, sampling.steps + 1):
        step_mask = ~observed_mask & (
            ranks >= int(masked_count * np.cos(step / sampling.steps * np.pi / 2))
        )
        if step_mask.any():
            guidance_inputs["latents"] = np.concatenate([latents, latents])
            guidance_inputs["known"] = np.concatenate(
                [observed_mask, observed_mask], dtype=np.float32
            )
            logits = model.base.run(None, guidance_inputs)[0].transpose(1, 2, 0, 3)
            codes = _sample_codes(
                logits[:sample_count][step_mask], logits[sample_count:][step_mask], rng, sampling
            )
            latents[step_mask] = model.codebooks[np.nonzero(step_mask)[2], 0, codes]
            observed_mask = observed_mask | step_mask
    return latents


def _sample_codes(
    conditional_output: Array,
    unconditional_output: Array,
    rng: np.random.Generator,
    sampling: SamplingConfig,
) -> Array:
    """Return (rows,) code indices from conditional and unconditional (rows, codes) logits."""
    # Guidance would promote a code that is improbable with the text and even more so without it.
    is_plausible = conditional_output > conditional_output.max(axis=1, keepdims=True) + np.log(
        _MIN_PROBABILITY
    )
    logits = np.where(
        is_plausible,
        unconditional_output + sampling.guidance * (conditional_output - unconditional_output),
        np.float32(-1e4),
    )
    cumulative_probabilities = _compute_softmax(logits / np.float32(sampling.temperature)).cumsum(
        axis=1
    )
    return (
        cumulative_probabilities <= rng.random((len(logits), 1)) * cumulative_probabilities[:, -1:]
    ).sum(axis=1)


def _add_residual_codes(
    model: Model, latents: Array, model_inputs: dict[str, Array], sampling: SamplingConfig
) -> Array:
    sample_count, guidance_inputs = len(latents), build_guidance_batch(model_inputs)
    guidance_inputs["known"] = np.ones((2 * sample_count, *latents.shape[1:3]), np.float32)
    for layer in range(1, min(1 + sampling.residual_layers, model.codebooks.shape[1])):
        guidance_inputs["latents"], guidance_inputs["layer"] = (
            np.concatenate([latents, latents]),
            np.array([layer - 1], np.int64),
        )
        logits = model.residual.run(None, guidance_inputs)[0]
        conditional_output, unconditional_output = (
            logits[:, :sample_count],
            logits[:, sample_count:],
        )
        logits = unconditional_output + sampling.residual_guidance * (
            conditional_output - unconditional_output
        )
        codes = logits.argmax(axis=-1).transpose(1, 2, 0)
        latents = latents + model.codebooks[np.arange(len(logits)), layer, codes]
    return latents


def _compute_softmax(logits: Array) -> Array:
    exponentials = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -50))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)
