"""Caches the backbone's token features, and the embeddings of a frozen text encoder."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from motiondoor.inference.control_signals import TEXT_KINDS
from motiondoor.inference.text_backbone import TextBackbone
from motiondoor_training.batching.loader import WorkerPool
from motiondoor_training.batching.paraphrase_sampler import Text
from motiondoor_training.batching.text_features import compute_text_features

EncodeFunction = Callable[[Tensor, Tensor, Tensor], Tensor]
_GROUP_SIZE = 256  # texts of about the same length that are padded together
_TEXTS_PER_TASK = 500
_MAX_CACHE_SIZE = 150_000  # texts' features, at about 10 kB each


class TextFeatureCache:
    def __init__(self, backbone: TextBackbone, device: torch.device) -> None:
        self._backbone, self._device = backbone, device
        self._features: dict[str, Tensor] = {}
        self._embeddings: dict[Text, Tensor] = {}

    def prefetch_features(self, texts: Iterable[str], workers: WorkerPool) -> None:
        """Run the backbone on `texts` in the `workers`. Without any, it runs on first use."""
        if not workers.executor:
            return
        uncached_texts = sorted({*texts} - self._features.keys())[:_MAX_CACHE_SIZE]
        chunks = [
            uncached_texts[i : i + _TEXTS_PER_TASK]
            for i in range(0, len(uncached_texts), _TEXTS_PER_TASK)
        ]
        chunk_features = workers.map(
            partial(compute_text_features, self._backbone.directory), chunks
        )
        for chunk, features in zip(chunks, chunk_features, strict=True):
            self._features.update(zip(chunk, map(torch.from_numpy, features), strict=True))

    def encode_texts(self, encode: EncodeFunction, texts: Sequence[Text]) -> Tensor:
        """Run `encode` on the features of `texts`, and return (texts, embedding)."""
        if len(self._features) > _MAX_CACHE_SIZE:
            self._features.clear()
        for _, text in texts:
            if text not in self._features:
                self._features[text] = torch.from_numpy(
                    self._backbone.compute_features(text)
                ).half()
        features = [self._features[text] for _, text in texts]
        lengths = torch.tensor([len(tokens) for tokens in features])
        kind_indices = torch.tensor([TEXT_KINDS.index(kind) for kind, _ in texts])
        sort_indices, group_embeddings = lengths.argsort(), []
        for group_indices in sort_indices.tensor_split(-(-len(sort_indices) // _GROUP_SIZE)):
            tokens = pad_sequence(
                [features[index] for index in group_indices], batch_first=True
            ).to(self._device)
            token_mask = (torch.arange(tokens.shape[1]) < lengths[group_indices, None]).float()
            group_embeddings.append(
                encode(
                    tokens.float(),
                    token_mask.to(self._device),
                    kind_indices[group_indices].to(self._device),
                )
            )
        return torch.cat(group_embeddings)[sort_indices.argsort()]

    @torch.no_grad()
    def encode_texts_cached(self, encode: EncodeFunction, texts: Sequence[Text]) -> Tensor:
        """Return cached (texts, embedding) on the CPU. The weights of `encode` must be frozen."""
        if uncached_texts := list(
            dict.fromkeys(text for text in texts if text not in self._embeddings)
        ):
            self._embeddings.update(
                zip(
                    uncached_texts,
                    self.encode_texts(encode, uncached_texts).float().cpu(),
                    strict=True,
                )
            )
            self._features.clear()  # a large library's captions would fill the memory
        return torch.stack([self._embeddings[text] for text in texts])
