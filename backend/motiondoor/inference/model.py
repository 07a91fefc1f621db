"""A loaded model, whose networks are exposed as functions on arrays."""

from functools import cached_property, lru_cache
from itertools import filterfalse
from pathlib import Path

import numpy as np

from motiondoor.arrays import Array
from motiondoor.inference.control_signals import TEXT_KINDS, TextKind
from motiondoor.inference.coreference import (
    add_implied_attributes,
    resolve_conflicts,
    resolve_references,
)
from motiondoor.inference.model_config import (
    CODEBOOKS_FILE,
    DEFAULT_MODEL_DIRECTORY,
    WEIGHTS_FILE,
    ModelSettings,
    read_settings,
)
from motiondoor.inference.onnx_session import Session, open_session
from motiondoor.inference.text_backbone import TextBackbone
from motiondoor.plan.attribute_vocabulary import (
    KIND_BY_PART,
    get_style_clauses,
    get_style_indices,
    load_vocabulary,
)
from motiondoor.plan.hand_shapes import HAND_SHAPE_PHRASES
from motiondoor.plan.phrase_text import ALTERNATING_TEXT, parse_amount, split_clauses
from motiondoor.plan.schema import PART_NAMES, Plan

TEXT_CACHE_SIZE = 8192
_NON_EMBEDDED_CLAUSES = {ALTERNATING_TEXT, *HAND_SHAPE_PHRASES.values()}


class Model:
    """The ONNX sessions, codebooks and settings of a model directory."""

    def __init__(
        self, model_directory: str | Path | None = None, backbone: str | Path | None = None
    ) -> None:
        model_directory = Path(model_directory) if model_directory else DEFAULT_MODEL_DIRECTORY
        settings = read_settings(model_directory)
        self._initialize_sessions(
            model_directory,
            settings,
            TextBackbone(backbone, settings.backbone_hash),
            np.load(model_directory / CODEBOOKS_FILE),
        )

    def _initialize_sessions(
        self,
        model_directory: Path,
        settings: ModelSettings,
        backbone: TextBackbone,
        codebooks: Array,
    ) -> None:
        self.directory, self.settings, self.backbone, self.codebooks = (
            model_directory,
            settings,
            backbone,
            codebooks,
        )
        self.base, self._text, self._decoder = map(self._open_graph, ("base", "text", "decoder"))
        self._attribute_mask = settings.layout.build_attribute_mask(settings.embedding)
        self.embed_text = lru_cache(TEXT_CACHE_SIZE)(self._embed_uncached)

    @property
    def version(self) -> str:
        """An identifier derived from the hash of the weights."""
        return self.settings.hashes[WEIGHTS_FILE][:12]

    def embed_prompt(self, prompt: str) -> Array:
        """Return the (embedding,) vector of `prompt`, or zeros if it is empty."""
        text = " ".join(prompt.lower().split())
        return (
            self.embed_text("prompt", text)
            if text
            else np.zeros(self.settings.embedding, np.float32)
        )

    def embed_plan(self, plan: Plan) -> Array:
        """Return (periods, 6, embedding) sums of clause embeddings, and zeros for a free part."""
        phrase_embeddings = np.zeros(
            (len(plan.periods), len(PART_NAMES), self.settings.embedding), np.float32
        )
        for period_index, period in enumerate(plan.periods):
            for part in period.phrases:
                part_index, kind, text = (
                    PART_NAMES.index(part),
                    KIND_BY_PART[part],
                    resolve_references(period, part),
                )
                embedding = phrase_embeddings[period_index, part_index]
                for clause in filterfalse(_NON_EMBEDDED_CLAUSES.__contains__, split_clauses(text)):
                    embedding += self.embed_text(kind, clause)
                if self.settings.anchored:
                    embedding[:] = add_implied_attributes(
                        kind,
                        text,
                        embedding,
                        phrase_embeddings[period_index - 1, part_index] * (period_index > 0),
                    )
            if self.settings.anchored:
                resolve_conflicts(period, phrase_embeddings[period_index])
                _set_style_strengths(
                    period.phrases.get("spine", ""), phrase_embeddings[period_index, 0]
                )
        return (
            phrase_embeddings * self._attribute_mask
            if self.settings.anchored
            else phrase_embeddings
        )

    def decode_latents(self, latents: Array) -> Array:
        """Decode (clips, tokens, streams, latent) `latents` to (clips, frames, 140) features."""
        return self._decoder.run(None, {"latents": latents})[0]

    def encode_features(self, features: Array) -> Array:
        """Encode (clips, frames, 140) `features` to (clips, tokens, streams, latent) latents.

        The frame count must be a multiple of FRAMES_PER_TOKEN.
        """
        return self._encoder.run(None, {"features": features})[0]

    @cached_property
    def residual(self) -> Session:
        return self._open_graph("residual")

    @cached_property
    def _encoder(self) -> Session:
        return self._open_graph("encoder")

    def _open_graph(self, graph_name: str) -> Session:
        return open_session(self.directory / f"{graph_name}.onnx", self.directory / WEIGHTS_FILE)

    def _embed_uncached(self, kind: TextKind, text: str) -> Array:
        if (
            kind != "prompt"
            and self.settings.anchored
            and text in load_vocabulary(kind).attributes_by_canonical_text
        ):
            embedding = np.zeros(self.settings.embedding, np.float32)
            embedding[load_vocabulary(kind).attributes_by_canonical_text[text]] = 1
            return embedding
        if kind == "spine" and text in get_style_clauses():  # set by _set_style_strengths
            return np.zeros(self.settings.embedding, np.float32)
        if kind == "trajectory" and parse_amount(text):  # root control applies it
            return np.zeros(self.settings.embedding, np.float32)
        token_features = self.backbone.compute_features(text)[None]
        attention_mask = np.ones(token_features.shape[:2], np.float32)
        inputs = {
            "tokens": token_features,
            "present": attention_mask,
            "kind": np.array([TEXT_KINDS.index(kind)], np.int64),
        }
        return self._text.run(None, inputs)[0][0]


def _set_style_strengths(phrase: str, embedding: Array) -> None:
    """Write the strength of each style that the spine's `phrase` states into its `embedding`."""
    for name, strength in filter(None, map(get_style_clauses().get, split_clauses(phrase))):
        embedding[get_style_indices()[name]] = strength
