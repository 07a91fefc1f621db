"""The backbone's token features. This runs in worker processes, and does not import torch."""

from functools import cache
from pathlib import Path

import numpy as np

from motiondoor.arrays import Array
from motiondoor.inference.text_backbone import TextBackbone


def compute_text_features(backbone_directory: Path, texts: list[str]) -> list[Array]:
    """Return a half-precision (tokens, 384) array for each text."""
    backbone = load_backbone(backbone_directory)
    return [backbone.compute_features(text).astype(np.float16) for text in texts]


@cache
def load_backbone(directory: Path) -> TextBackbone:
    return TextBackbone(directory)
