"""The named training configurations."""

from motiondoor.inference.model_config import SamplingConfig
from motiondoor_training.config import (
    AlignmentConfig,
    Architecture,
    GeneratorConfig,
    Preset,
    Schedule,
    StageSchedule,
    TokenizerConfig,
)

_DEFAULT_PRESET = Preset(
    architecture=Architecture(
        tokenizer=TokenizerConfig(
            coders={"legs": 256, "spine": 96, "head": 64, "arms": 128},
            strides=(4,),
            dilations=(1, 2, 1, 1),
            latent=32,
        ),
        alignment=AlignmentConfig(
            width=192, layers=2, heads=4, feed_forward=384, embedding=128, anchored=True
        ),
        base=GeneratorConfig(
            width=288, layers=5, heads=6, feed_forward=768, timed=True, flagged=True
        ),
    ),
    schedule=Schedule(
        stages={
            "tokenizer": StageSchedule(steps=7500, batch=128, learning_rate=2e-3),
            "alignment": StageSchedule(steps=3000, batch=64, learning_rate=2e-3, dropout=0.1),
            "base": StageSchedule(
                steps=14000, batch=96, learning_rate=2e-3, weight_decay=0.05, reuse_count=5
            ),
        },
        augment=True,
        kinematic_losses=True,
    ),
)

_LARGE_DENOISER = GeneratorConfig(
    width=384, layers=9, heads=6, feed_forward=1280, timed=True, flagged=True
)
_LARGE_PRESET = Preset(
    architecture=_DEFAULT_PRESET.architecture.model_copy(update={"base": _LARGE_DENOISER}),
    schedule=Schedule(
        stages={
            "tokenizer": StageSchedule(
                steps=6000, batch=1024, learning_rate=1e-3, reuse_count=0, buffer_windows=200_000
            ),
            "alignment": StageSchedule(
                steps=5000, batch=128, learning_rate=1e-3, dropout=0.1, reuse_count=0
            ),
            "base": StageSchedule(
                steps=30_000,
                batch=640,
                learning_rate=1.3e-3,
                dropout=0.1,
                weight_decay=0.08,
                reuse_count=0,
                buffer_windows=800_000,
            ),
        },
        augment=True,
        kinematic_losses=True,
    ),
)

_MOMASK_GENERATOR = GeneratorConfig(
    width=384, layers=8, heads=6, feed_forward=1024, code_rank=384, timed=False
)
_PAPER_GENERATOR_SCHEDULE = StageSchedule(
    epochs=500, batch=64, learning_rate=2e-4, optimizer="adamw", dropout=0.2
)
_PAPER_PRESET = Preset(
    architecture=Architecture(
        tokenizer=TokenizerConfig(
            coders={"whole": 512}, strides=(2, 2), dilations=(9, 3, 1), latent=512
        ),
        alignment=AlignmentConfig(
            width=256, layers=6, heads=4, feed_forward=1024, embedding=256, anchored=False
        ),
        base=_MOMASK_GENERATOR,
        residual=_MOMASK_GENERATOR,
    ),
    schedule=Schedule(
        stages={
            "tokenizer": StageSchedule(
                epochs=100, batch=512, learning_rate=2e-4, optimizer="adamw"
            ),
            "alignment": StageSchedule(
                epochs=500, batch=32, learning_rate=1e-4, optimizer="adamw", dropout=0.1
            ),
            "base": _PAPER_GENERATOR_SCHEDULE,
            "residual": _PAPER_GENERATOR_SCHEDULE,
        },
        augment=False,
        kinematic_losses=False,
    ),
    sampling=SamplingConfig(steps=10, guidance=4, redraws=0),
)

_TINY_GENERATOR = GeneratorConfig(
    width=48, layers=1, heads=2, feed_forward=64, timed=True, flagged=True
)
_SMOKE_SCHEDULE = StageSchedule(steps=10, batch=8, learning_rate=2e-3)
_SMOKE_PRESET = Preset(
    architecture=Architecture(
        tokenizer=TokenizerConfig(
            coders={"legs": 48, "spine": 16, "head": 16, "arms": 32},
            strides=(4,),
            dilations=(1,),
            latent=8,
        ),
        alignment=AlignmentConfig(
            width=32, layers=1, heads=2, feed_forward=64, embedding=128, anchored=True
        ),
        base=_TINY_GENERATOR,
    ),
    schedule=Schedule(
        stages={
            "tokenizer": _SMOKE_SCHEDULE,
            "alignment": _SMOKE_SCHEDULE,
            "base": _SMOKE_SCHEDULE,
        },
        replay_clip_count=12,
        worker_count=0,
        augment=True,
        kinematic_losses=True,
    ),
)

PRESETS = {
    "smoke": _SMOKE_PRESET,
    "default": _DEFAULT_PRESET,
    "large": _LARGE_PRESET,
    "paper": _PAPER_PRESET,
}
