"""The settings and file hashes of a model directory, which contains no executable code.

settings.json            format version, architecture, input layouts, sampling and hashes
*.onnx                   the graphs; their weights are in weights.safetensors
weights.safetensors      half-precision weights, for inference and fine-tuning
codebooks.npy            (streams, layers, codes, latent)
training.safetensors     the weights that only training needs
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from motiondoor.arrays import Array
from motiondoor.errors import ModelError, format_validation_error
from motiondoor.format_version import check_format_version
from motiondoor.inference.control_signals import CONTROL_WIDTHS
from motiondoor.motion.features import FEATURE_LAYOUT
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART, PART_KINDS, Kind, load_vocabulary

FORMAT, VERSION = "motiondoor-model", 2
SETTINGS_FILE = "settings.json"
WEIGHTS_FILE = "weights.safetensors"
CODEBOOKS_FILE = "codebooks.npy"
TRAINING_WEIGHTS_FILE = "training.safetensors"
DEFAULT_MODEL_DIRECTORY = Path(__file__).parents[1] / "model"
_FORMAT_1_LAYOUT = Path(__file__).with_name("format_1_layout.json")  # format 1 stores none


class SamplingConfig(BaseModel):
    steps: int = Field(default=4, ge=1, le=100)
    guidance: float = Field(default=2.8, ge=1, le=20)  # 1 disables guidance
    # Below the adherence `good_enough`, `redraws` more samples are generated and the best is used.
    good_enough: float = Field(default=0.72, ge=0, le=1)
    redraws: int = Field(default=3, ge=0, le=16)
    # Only for a model that predicts codes.
    temperature: float = Field(default=1, gt=0, le=5)
    residual_layers: int = Field(default=5, ge=0)
    residual_guidance: float = Field(default=5, ge=1, le=20)


class InputLayout(BaseModel):
    """The meaning of the networks' input columns. The defaults are this version's."""

    attribute_names: dict[Kind, list[str]] = Field(
        default_factory=lambda: {
            kind: list(load_vocabulary(kind).index_by_name) for kind in PART_KINDS
        }
    )
    feature_layout: dict[str, tuple[int, int]] = FEATURE_LAYOUT
    control_layout: list[tuple[str, int]] = list(CONTROL_WIDTHS.items())

    def find_mismatch(self) -> str | None:
        """Return the first field that differs from this version's, ignoring appended attributes."""
        current_layout = InputLayout()
        for kind, names in current_layout.attribute_names.items():
            stored_names = self.attribute_names.get(kind)
            if not stored_names or stored_names != names[: len(stored_names)]:
                return f"attribute_names.{kind}"
        field_names = ("feature_layout", "control_layout")
        return next(
            (name for name in field_names if getattr(self, name) != getattr(current_layout, name)),
            None,
        )

    def build_attribute_mask(self, embedding_width: int) -> Array:
        """Return a (6, embedding_width) mask that is 0 for attributes added after training."""
        mask = np.ones((len(KIND_BY_PART), embedding_width), np.float32)
        for row, kind in zip(mask, KIND_BY_PART.values(), strict=True):
            row[len(self.attribute_names[kind]) : len(load_vocabulary(kind).attributes)] = 0
        return mask


class ModelSettings(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    backbone_hash: str
    embedding: int
    anchored: bool
    sampling: SamplingConfig
    architecture: dict[str, Any]
    training: dict[str, Any]  # each stage's steps, seconds and validation metrics
    hashes: dict[str, str]
    layout: InputLayout
    config: dict[str, Any] = {}  # of the training run

    @property
    def is_diffusion(self) -> bool:
        """Whether it denoises latents, instead of predicting base and residual codes."""
        return not self.architecture.get("residual")

    @property
    def inference_files(self) -> list[str]:
        graph_names = [
            "text",
            "base",
            "encoder",
            "decoder",
            *([] if self.is_diffusion else ["residual"]),
        ]
        return [WEIGHTS_FILE, CODEBOOKS_FILE, *(f"{graph_name}.onnx" for graph_name in graph_names)]


def compute_file_hash(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_settings(model_directory: Path, required_files: tuple[str, ...] = ()) -> ModelSettings:
    """Read the settings, and verify the hashes of `required_files` or of the inference files."""
    try:
        raw_settings = json.loads((model_directory / SETTINGS_FILE).read_bytes())
    except (OSError, ValueError, RecursionError):
        raw_settings = None
    if not isinstance(raw_settings, dict) or raw_settings.get("format") != FORMAT:
        raise ModelError(
            f"{model_directory} is not a Motion Door model directory: "
            f"it has no valid {SETTINGS_FILE}."
        )
    check_format_version(
        raw_settings.get("version"),
        VERSION,
        f"The model in {model_directory}",
        error_type=ModelError,
    )
    if raw_settings["version"] == 1:
        raw_settings["layout"] = json.loads(_FORMAT_1_LAYOUT.read_bytes())
    try:
        settings = ModelSettings.model_validate(raw_settings)
    except ValidationError as error:
        raise ModelError(
            f"The settings in {model_directory} are invalid ({format_validation_error(error)})."
        ) from None
    if mismatch := settings.layout.find_mismatch():
        raise ModelError(
            f"The model in {model_directory} was trained with another layout.{mismatch} "
            "than this version of Motion Door uses."
        )
    for name in required_files or settings.inference_files:
        path = model_directory / name
        if not path.is_file() or compute_file_hash(path) != settings.hashes.get(name):
            raise ModelError(
                f"The model in {model_directory} is damaged: {name} is missing, or does not match "
                f"its hash in {SETTINGS_FILE}."
            )
    return settings
