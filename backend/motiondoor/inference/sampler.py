"""Sampling of latent sequences of any length, in overlapping windows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from motiondoor.arrays import Array
from motiondoor.inference.control_signals import MAX_TOKENS, encode_period_timing
from motiondoor.inference.diffusion import inpaint_with_diffusion
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.inference.masked_decoding import inpaint_with_codes
from motiondoor.inference.model import Model
from motiondoor.inference.model_config import SamplingConfig
from motiondoor.inference.phase_signals import compute_phase_signals
from motiondoor.inference.root_control import RootControl, compute_root_control

LEAD_IN_TOKENS = 10  # observed from the previous window
LOOK_AHEAD_TOKENS = 5  # sampled at the end of a window, and resampled by the next

# Receives the completed fraction, from 0 to 1. It may raise to cancel sampling.
ProgressCallback = Callable[[float], None]


@dataclass(frozen=True)
class Conditioning:
    """The generator's inputs for one clip."""

    prompt: Array  # (embedding,)
    phrases: Array  # (periods, 6, embedding)
    period_of_token: Array  # (tokens,)
    phase_signals: Array  # (tokens, PHASE_SIGNAL_WIDTH)
    root_control: RootControl
    observed_latents: Array | None = None  # (tokens, streams, latent)
    observed_mask: Array | None = None  # (tokens, streams): where `observed_latents` is preserved

    @classmethod
    def from_encoded_plan(cls, encoded_plan: EncodedPlan, loop: bool = False) -> "Conditioning":
        """Derive the phase signals and root control, without modifying `encoded_plan`."""
        period_of_token = encoded_plan.period_of_token
        phase_signals, resolved_embeddings = compute_phase_signals(
            encoded_plan.stated_attributes,
            encoded_plan.repeat_counts,
            encoded_plan.alternating,
            period_of_token,
            loop,
        )
        phrase_embeddings = (
            resolved_embeddings if encoded_plan.is_attribute_aligned else encoded_plan.phrases
        )
        root_control = compute_root_control(encoded_plan)
        return cls(
            encoded_plan.prompt, phrase_embeddings, period_of_token, phase_signals, root_control
        )

    def replace_controls(self, controls: Array) -> "Conditioning":
        """Return a copy with the (tokens, CONTROL_WIDTH) `controls`."""
        return replace(self, root_control=replace(self.root_control, controls=controls))


@dataclass(frozen=True)
class Sampler:
    model: Model
    sampling: SamplingConfig
    rng: np.random.Generator
    progress: ProgressCallback | None = None

    def sample_latents(self, conditioning: Conditioning, sample_count: int = 1) -> Array:
        """Return (sample_count, tokens, streams, latent) latents."""
        stream_count, _, _, latent_width = self.model.codebooks.shape
        token_count = len(conditioning.period_of_token)
        latents = np.zeros((sample_count, token_count, stream_count, latent_width), np.float32)
        clip_mask = (
            np.zeros((token_count, stream_count), bool)
            if conditioning.observed_mask is None
            else conditioning.observed_mask
        )
        if conditioning.observed_latents is not None:
            latents[:] = conditioning.observed_latents
        for window, overlap_count in iterate_windows(token_count):
            if self.progress:
                self.progress(window.start / token_count)
            observed_mask = clip_mask[window].copy()
            observed_mask[:overlap_count] = True
            latents[:, window] = self.inpaint_latents(
                conditioning, window, latents[:, window], observed_mask
            )
        return latents

    def inpaint_latents(
        self,
        conditioning: Conditioning,
        token_indices: slice | Array,
        latents: Array,
        observed_mask: Array,
    ) -> Array:
        """Return the `latents` at `token_indices`, resampled outside `observed_mask`.

        `latents` is (samples, tokens, streams, latent), and the mask broadcasts to its first 3
        axes.
        """
        inpaint_function = (
            inpaint_with_diffusion if self.model.settings.is_diffusion else inpaint_with_codes
        )
        model_inputs = _build_model_inputs(conditioning, token_indices, len(latents))
        observed_mask = np.broadcast_to(observed_mask, latents.shape[:3])
        return inpaint_function(
            self.model, latents, observed_mask, model_inputs, self.rng, self.sampling
        )


def iterate_windows(token_count: int) -> Iterator[tuple[slice, int]]:
    """Yield each window, and the count of leading tokens that it observes from the previous one."""
    yield slice(0, min(token_count, MAX_TOKENS)), 0
    stop = MAX_TOKENS
    while stop < token_count:
        start = stop - LOOK_AHEAD_TOKENS - LEAD_IN_TOKENS
        stop = min(start + MAX_TOKENS, token_count)
        yield slice(start, stop), LEAD_IN_TOKENS


def _build_model_inputs(
    conditioning: Conditioning, window: slice | Array, sample_count: int
) -> dict[str, Array]:
    period_of_token = conditioning.period_of_token[window]
    is_period_start = np.diff(period_of_token, prepend=-1) != 0
    period_indices, window_periods = (
        period_of_token[is_period_start],
        np.cumsum(is_period_start) - 1,
    )
    sample_inputs = {
        "prompt": conditioning.prompt,
        "phrases": conditioning.phrases[period_indices],
        "period": window_periods.astype(np.int64),
        "timing": encode_period_timing(window_periods[None])[0],
        "beats": conditioning.phase_signals[window],
        "controls": conditioning.root_control.controls[window],
    }
    return {
        name: np.repeat(value[None], sample_count, axis=0) for name, value in sample_inputs.items()
    }
