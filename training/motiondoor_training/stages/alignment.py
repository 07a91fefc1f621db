"""Aligns the text and motion encoders, on captions and on atomic phrases."""

from collections import deque
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from motiondoor.motion.features import mirror_features
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART
from motiondoor.plan.phrase_text import mirror_text
from motiondoor_training.batching.batch_sampler import AnnotatedBatch, BatchSampler
from motiondoor_training.batching.clause_dataset import LabeledClause, sample_labeled_clauses
from motiondoor_training.batching.encoder_batches import sample_alignment_batch
from motiondoor_training.batching.paraphrase_sampler import ParaphraseBatch
from motiondoor_training.batching.text_feature_cache import TextFeatureCache
from motiondoor_training.networks.alignment import ANCHOR_PRIOR, Alignment
from motiondoor_training.networks.tokenizer import Tokenizer
from motiondoor_training.stages.base import Stage

TEMPERATURE = 0.1
PHRASE_WEIGHT = 0.2
LABELED_CLAUSES_PER_WINDOW = 5
_STORED_BATCH_COUNT = 64


class AlignmentStage(Stage):
    network: Alignment

    def __init__(
        self,
        network: Alignment,
        tokenizer: Tokenizer,
        text_cache: TextFeatureCache,
        sampler: BatchSampler,
        validation: BatchSampler | None,
        batch_size: int,
    ) -> None:
        super().__init__()
        self.network, self.text_cache = network, text_cache
        self.sampler, self.validation, self._batch_size = sampler, validation, batch_size
        self.normalize_features, self.device = tokenizer.normalize_features, tokenizer.mean.device
        self.labeled_clauses = (
            sample_labeled_clauses(combinations_per_paraphrase=3) if network.text.anchored else []
        )
        self.batch_source = partial(sample_alignment_batch, sampler, batch_size)
        self._batches: deque[tuple[AnnotatedBatch, ParaphraseBatch]] = deque(
            maxlen=_STORED_BATCH_COUNT
        )

    def count_epoch_examples(self) -> int:
        return len(self.sampler.clips)

    def store_batch(self, batch: tuple[AnnotatedBatch, ParaphraseBatch]) -> None:
        self._batches.append(batch)

    def sample_shape(self, rng: np.random.Generator) -> int:
        return int(rng.integers(1 << 62))  # shapes depend on the texts that this seed selects

    def compute_loss(self, shape: int) -> Tensor:
        rng, batch_size = np.random.default_rng(shape), self._batch_size
        batch, paraphrases = self._batches[rng.integers(len(self._batches))]
        motion_embeddings, part_embeddings, captions = self._encode_motion(batch)
        loss = PHRASE_WEIGHT * self._compute_phrase_loss(batch, paraphrases, part_embeddings, rng)
        if len(captions) > 1:
            prompt_embeddings = self.text_cache.encode_texts(
                self.network.text, [("prompt", text) for text in captions]
            )
            is_same_caption = np.equal.outer(*[np.array(captions, object)] * 2).astype(bool)
            loss = loss + compute_info_nce_loss(
                prompt_embeddings, motion_embeddings, torch.from_numpy(is_same_caption)
            )
        if self.labeled_clauses:
            clause_indices = rng.integers(
                len(self.labeled_clauses), size=LABELED_CLAUSES_PER_WINDOW * batch_size
            )
            loss = loss + self._compute_attribute_loss(
                [self.labeled_clauses[index] for index in clause_indices]
            )
        return loss

    def compute_validation_metrics(self) -> dict[str, float]:
        """Return the top-3 accuracy of caption-to-motion retrieval, in batches of 32."""
        if self.validation is None or not self.validation.clips:
            return {}
        top3_hits, rng = [], np.random.default_rng(0)
        for _ in range(min(20, len(self.validation.clips))):
            batch, _ = self.validation.sample_batch(rng, 32, captioned_fraction=1)
            motion_embeddings, _, captions = self._encode_motion(batch, with_mirrors=False)
            prompt_embeddings = self.text_cache.encode_texts(
                self.network.text, [("prompt", text) for text in captions]
            )
            scores = prompt_embeddings @ functional.normalize(motion_embeddings.float(), dim=-1).T
            top3_hits.append(((scores > scores.diagonal()[:, None]).sum(dim=1) < 3).float())
        return {"caption_top3": torch.cat(top3_hits).mean().item()}

    def _encode_motion(
        self, batch: AnnotatedBatch, with_mirrors: bool = True
    ) -> tuple[Tensor, Tensor, list[str]]:
        """Return the captioned windows' embeddings, all part embeddings, and the captions.

        A caption that names a side adds its mirrored window as a hard negative.
        """
        captioned_rows = [index for index, text in enumerate(batch.captions) if text]
        captions = [batch.captions[index] for index in captioned_rows]
        mirrored_rows = [
            row for row in captioned_rows if mirror_text(batch.captions[row]) != batch.captions[row]
        ]
        mirrored_rows = (
            mirrored_rows if with_mirrors and self.sampler.window_sampler.corpus.mirror else []
        )
        features = np.concatenate([batch.features, mirror_features(batch.features[mirrored_rows])])
        periods = np.concatenate([batch.period_of_token, batch.period_of_token[mirrored_rows]])
        motion_embeddings, part_embeddings = self.network.motion(
            self.normalize_features(torch.from_numpy(features).to(self.device)),
            torch.from_numpy(periods).to(self.device),
        )
        rows = captioned_rows + list(range(len(batch.captions), len(features)))
        return (
            motion_embeddings[rows],
            part_embeddings,
            captions + [mirror_text(batch.captions[row]) for row in mirrored_rows],
        )

    def _compute_phrase_loss(
        self,
        batch: AnnotatedBatch,
        paraphrases: ParaphraseBatch,
        part_embeddings: Tensor,
        rng: np.random.Generator,
    ) -> Tensor:
        """Contrast one part's phrases. A period that satisfies a phrase is not its negative."""
        part_index = int(rng.integers(len(KIND_BY_PART)))
        part = list(KIND_BY_PART)[part_index]
        phrase_indices = np.unique(
            paraphrases.indices[paraphrases.indices[:, 2] == part_index], axis=0
        )
        if len(phrase_indices) < 2:
            return 0 * part_embeddings.sum()
        phrase_indices = rng.permutation(phrase_indices)[: max(self._batch_size // 2, 2)]
        phrase_rows, clause_indices = np.nonzero(
            (phrase_indices[:, None] == paraphrases.indices).all(axis=2)
        )
        clause_embeddings = self.text_cache.encode_texts(
            self.network.text, [paraphrases.texts[index] for index in clause_indices]
        )
        phrase_embeddings = clause_embeddings.new_zeros(
            len(phrase_indices), clause_embeddings.shape[1]
        )
        phrase_embeddings = phrase_embeddings.index_add(
            0, torch.from_numpy(phrase_rows).to(self.device), clause_embeddings
        )
        period_counts = batch.period_of_token[:, -1] + 1
        rows = (np.cumsum(period_counts) - period_counts)[phrase_indices[:, 0]] + phrase_indices[
            :, 1
        ]
        is_entailed = ~(
            paraphrases.stated_attributes[part][rows, None]
            & ~batch.attributes[part].active_mask[rows]
        ).any(axis=2)
        return compute_info_nce_loss(
            phrase_embeddings,
            part_embeddings[phrase_indices[:, 0], phrase_indices[:, 1], part_index],
            torch.from_numpy(is_entailed),
        )

    def _compute_attribute_loss(self, clauses: list[LabeledClause]) -> Tensor:
        logits = self.text_cache.encode_texts(
            self.network.text.compute_logits, [(c.kind, c.text) for c in clauses]
        )
        targets = np.zeros(logits.shape, np.float32)
        for row, clause in enumerate(clauses):
            targets[row, list(clause.attributes)] = 1
        target_tensor = torch.from_numpy(targets).to(self.device)
        return (
            functional.binary_cross_entropy_with_logits(logits - ANCHOR_PRIOR, target_tensor)
            * logits.shape[1]
        )


def compute_info_nce_loss(texts: Tensor, motion_embeddings: Tensor, match_mask: Tensor) -> Tensor:
    """Return the symmetric InfoNCE loss. Pairs in `match_mask` are not used as negatives."""
    scores = (
        functional.normalize(texts, dim=-1)
        @ functional.normalize(motion_embeddings.float(), dim=-1).T
    )
    ignored_mask = match_mask.fill_diagonal_(False).to(scores.device)
    scores = (scores.float() / TEMPERATURE).masked_fill(ignored_mask, -torch.inf)
    labels = torch.arange(len(scores), device=scores.device)
    return (
        functional.cross_entropy(scores, labels) + functional.cross_entropy(scores.T, labels)
    ) / 2
