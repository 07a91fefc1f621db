"""Text and motion encoders for evaluation, trained once for each dataset and then frozen."""

import logging
from functools import partial

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from motiondoor.arrays import Array
from motiondoor.atomic_write import write_atomically
from motiondoor.errors import FormatError
from motiondoor.inference.model_config import compute_file_hash
from motiondoor.inference.text_backbone import TextBackbone
from motiondoor.motion.features import FRAMES_PER_TOKEN
from motiondoor_training.augmentation.window_sampler import WindowSampler
from motiondoor_training.batching.batch_sampler import BatchSampler
from motiondoor_training.batching.encoder_batches import sample_captioned_batch
from motiondoor_training.batching.text_feature_cache import TextFeatureCache
from motiondoor_training.config import AlignmentConfig, StageSchedule
from motiondoor_training.dataset.feature_store import Corpus
from motiondoor_training.dataset.storage import INDEX_FILE, Dataset
from motiondoor_training.networks.alignment import Alignment
from motiondoor_training.stages.alignment import compute_info_nce_loss
from motiondoor_training.stages.base import Stage
from motiondoor_training.stages.trainer import Trainer, start_accelerator

EVALUATOR_CONFIG = AlignmentConfig(
    width=128, layers=2, heads=4, feed_forward=256, embedding=32, anchored=False
)
BATCH_SIZE, MAX_STEPS, EPOCH_COUNT = 128, 1200, 15

_logger = logging.getLogger(__name__)


class Evaluator(Stage):
    """Shares no trained weights with the evaluated model, and is trained on captions only."""

    network: Alignment

    def __init__(self, corpus: Corpus, backbone: TextBackbone) -> None:
        super().__init__()
        torch.manual_seed(1)
        self.network = Alignment(EVALUATOR_CONFIG, dropout=0.1)
        self.corpus, self.backbone = corpus, backbone
        self.mean = nn.Buffer(torch.from_numpy(corpus.mean_and_std[0]))
        self.spread = nn.Buffer(torch.from_numpy(corpus.mean_and_std[1]))
        self.text_cache = TextFeatureCache(backbone, torch.device("cpu"))

    def load_or_train(self, dataset: Dataset, step_count: int | None) -> None:
        """Load the weights from the dataset directory, training and saving them if absent."""
        if len(self.corpus.clips) < 2:
            raise FormatError(
                f"Evaluation needs at least 2 captions in the train split of {dataset.directory}, "
                f"got {len(self.corpus.clips)}."
            )
        weights_path = (
            dataset.directory
            / f"evaluator-{compute_file_hash(dataset.directory / INDEX_FILE)[:12]}.safetensors"
        )
        if not weights_path.exists():
            _logger.info("Training this dataset's evaluator. This happens once.")
            step_count = step_count or int(
                np.clip(EPOCH_COUNT * len(self.corpus.clips) / BATCH_SIZE, 20, MAX_STEPS)
            )
            schedule = StageSchedule(
                steps=step_count, batch=BATCH_SIZE, learning_rate=2e-3, weight_decay=0.05
            )
            accelerator = start_accelerator()
            self.text_cache = TextFeatureCache(self.backbone, accelerator.device)
            sampler = BatchSampler(
                WindowSampler(self.corpus, np.random.default_rng(1), augment=False)
            )
            self.batch_source = partial(sample_captioned_batch, sampler, BATCH_SIZE)
            Trainer(accelerator).train_stage(
                "evaluator", self, schedule, weights_path.with_suffix(".pt")
            )
            with write_atomically(weights_path) as path:
                save_file(self.cpu().network.state_dict(), path)
            weights_path.with_suffix(".pt").unlink()
            self.text_cache = TextFeatureCache(self.backbone, torch.device("cpu"))
        self.network.load_state_dict(load_file(weights_path))
        self.eval()

    def count_epoch_examples(self) -> int:
        return len(self.corpus.clips)

    def store_batch(self, batch: tuple[Array, list[str]]) -> None:
        self._batch = batch

    def compute_loss(self, shape: None) -> Tensor:
        features, captions = self._batch
        text_embeddings = self.text_cache.encode_texts(
            self.network.text, [("prompt", text) for text in captions]
        )
        same_caption_mask = torch.tensor(
            [
                [first_caption == second_caption for second_caption in captions]
                for first_caption in captions
            ]
        )
        return compute_info_nce_loss(
            text_embeddings, self._encode_motions(features), same_caption_mask
        )

    @torch.no_grad()
    def embed_texts(self, captions: list[str]) -> Array:
        """Return (captions, embedding) vectors."""
        return self.text_cache.encode_texts(
            self.network.text, [("prompt", text.lower()) for text in captions]
        ).numpy()

    @torch.no_grad()
    def embed_motions(self, clips: list[Array]) -> Array:
        """Return (clips, embedding) unit vectors for a list of (frames, 140) features."""
        cropped_clips = (clip[None, : len(clip) - len(clip) % FRAMES_PER_TOKEN] for clip in clips)
        return functional.normalize(
            torch.cat([self._encode_motions(clip) for clip in cropped_clips]), dim=-1
        ).numpy()

    def _encode_motions(self, features: Array) -> Tensor:
        normalized_features = (
            torch.from_numpy(features).to(self.mean.device) - self.mean
        ) / self.spread
        period_of_token = torch.zeros(
            len(normalized_features),
            normalized_features.shape[1] // FRAMES_PER_TOKEN,
            dtype=torch.long,
            device=normalized_features.device,
        )
        return self.network.motion(normalized_features, period_of_token)[0]
