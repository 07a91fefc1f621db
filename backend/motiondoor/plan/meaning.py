"""Finding an action by meaning, when a prompt uses none of its names.

Run this module after changing the built-in actions, to store their names' vectors.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from motiondoor.arrays import Array, normalize_vectors
from motiondoor.inference.text_backbone import TextBackbone
from motiondoor.plan.library import Library, Name

STORED = Path(__file__).parent / "meanings.npz"
# Sentence vectors cannot tell sides apart, so sides are left to the words.
_SIDE = re.compile(r"\b(left|right|(counter)?clockwise)\b")


class Meanings:
    def __init__(self, library: Library, backbone: TextBackbone) -> None:
        self._backbone = backbone
        self.names = [name for name in library.names if not _SIDE.search(name.text)]

    def vector(self, text: str) -> Array:
        return normalize_vectors(self._backbone.compute_features(_SIDE.sub("", text)).mean(axis=0))

    def nearest(self, text: str) -> tuple[Name, float]:
        """The closest name, and its cosine similarity."""
        similarity = self._vectors @ self.vector(text)
        return self.names[int(similarity.argmax())], float(similarity.max())

    @cached_property
    def _vectors(self) -> Array:
        with np.load(STORED) as stored:
            known = dict(zip(stored["texts"].tolist(), stored["vectors"], strict=True))
        rows = [known[n.text] if n.text in known else self.vector(n.text) for n in self.names]
        return normalize_vectors(np.array(rows, np.float32))

    def store(self, texts: Sequence[str]) -> None:
        vectors = np.array([self.vector(text) for text in texts])
        steps = np.round(vectors / np.abs(vectors).max(axis=1, keepdims=True) * 31).astype(np.int8)
        np.savez_compressed(STORED, texts=np.array(texts), vectors=steps)


if __name__ == "__main__":
    meanings = Meanings(Library(), TextBackbone())
    meanings.store(sorted({name.text for name in meanings.names}))
