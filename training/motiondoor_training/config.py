"""The training configuration: the architecture, and each stage's schedule."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from motiondoor.errors import FormatError, format_validation_error
from motiondoor.inference.model_config import SamplingConfig

CoderName = Literal["whole", "legs", "spine", "head", "arms"]
Fusion = Literal["parts", "joined", "none"]
StageName = Literal["tokenizer", "alignment", "base", "residual"]
Probability = Annotated[float, Field(ge=0, le=1)]


class _Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class TokenizerConfig(_Config):
    coders: dict[CoderName, int]  # hidden widths; "arms" has two streams, the others one
    strides: tuple[int, ...]  # their product is 4
    dilations: tuple[int, ...]  # one residual block for each, after every stride
    latent: int
    codes: int = 512
    layers: int = 6


class TransformerConfig(_Config):
    width: int
    layers: int
    heads: int
    feed_forward: int


class AlignmentConfig(TransformerConfig):
    embedding: int
    # Each attribute has one dimension of a phrase's embedding, so the text encoder can learn
    # new paraphrases without retraining the generators.
    anchored: bool
    pooled: bool = False  # for the ablation: only the backbone's sentence vector, never trained


class GeneratorConfig(TransformerConfig):
    code_rank: int = 0  # learned dimensions for each code, in addition to its codebook vector
    timed: bool  # uses period timing and relative position biases, not positional encodings
    fusion: Fusion = "parts"  # for the ablation: phrases added to the prompt, or omitted
    flagged: bool = False  # a denoiser reads which augmentations each training window received


class Architecture(_Config):
    tokenizer: TokenizerConfig
    alignment: AlignmentConfig
    base: GeneratorConfig
    residual: GeneratorConfig | None = None  # without one, the base generator is a denoiser


class StageSchedule(_Config):
    steps: NonNegativeInt = 0
    epochs: NonNegativeInt = 0  # used when steps is 0
    seconds: PositiveFloat | None = None  # a time limit; the learning rate decays within it
    batch: PositiveInt  # in windows of DEFAULT_TOKENS
    learning_rate: PositiveFloat
    pretrained_rate_factor: PositiveFloat = 0.1  # for the planner's text encoder
    optimizer: Literal["adamw", "muon"] = "muon"
    dropout: Probability = 0.0
    weight_decay: NonNegativeFloat = 0.01
    # The mean number of steps that use each loaded window. With 0, steps never wait for the
    # loader, and the result then depends on timing as well as on the seed.
    reuse_count: NonNegativeFloat = 1
    buffer_windows: PositiveInt = 16_384  # kept on the device


class AugmentationRates(_Config):
    """The probability that a training window receives each augmentation."""

    reversed: Probability = 0.1
    joined: Probability = 0.18
    held: Probability = 0.2
    posed_body: Probability = 0.19
    spine_motion: Probability = 0.1
    spliced_arms: Probability = 0.16
    posed_arms: Probability = 0.24
    reaching_arms: Probability = 0.45  # of the windows where a target is feasible
    head_motion: Probability = 0.09
    perturbed: Probability = 0.15
    tremor: Probability = 0.03
    style_posture: Probability = 0.1


class Schedule(_Config):
    stages: dict[StageName, StageSchedule]
    augment: bool  # speed changes, synthetic poses, splices, partial plans and controls
    augmentation_rates: AugmentationRates = AugmentationRates()
    kinematic_losses: bool
    replay_clip_count: PositiveInt = 400  # when fine-tuning
    # Sampling weights by glob pattern on a recording's file name. The first match applies.
    source_weights: dict[str, PositiveFloat] = {}
    worker_count: NonNegativeInt | None = None  # loader processes; by default all cores but two
    cuda_graphs: bool = True

    def get_stage_schedule(self, stage: StageName) -> StageSchedule:
        """Fall back to the base schedule: a fine-tuned model may have a stage the preset lacks."""
        return self.stages.get(stage, self.stages["base"])


class Preset(_Config):
    architecture: Architecture
    schedule: Schedule
    sampling: SamplingConfig = SamplingConfig()
    seed: NonNegativeInt = 0

    def apply_config_file(self, path: Path) -> "Preset":
        """Return a copy with the overrides in the TOML file at `path`."""
        try:
            overrides = tomllib.loads(path.read_text("utf-8-sig"))
            return Preset.model_validate(_merge_tables(self.model_dump(), overrides))
        except ValidationError as error:
            raise FormatError(
                f"In the config {path}, check {format_validation_error(error)}."
            ) from None
        except (OSError, ValueError) as error:
            raise FormatError(f"Cannot read the config {path}: {error}.") from error


def _merge_tables(base: Any, overrides: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(overrides, dict)):
        return overrides
    return base | {key: _merge_tables(base.get(key), value) for key, value in overrides.items()}
