"""All the networks of one model."""

from torch import nn

from motiondoor_training.config import Architecture, Schedule, StageName
from motiondoor_training.networks.alignment import Alignment
from motiondoor_training.networks.generator import CodeGenerator, Denoiser
from motiondoor_training.networks.tokenizer import Tokenizer


class Networks(nn.Module):
    """Each attribute is named after the stage that trains it."""

    base: CodeGenerator | Denoiser
    residual: CodeGenerator | None

    def __init__(self, architecture: Architecture, schedule: Schedule | None = None) -> None:
        super().__init__()

        def get_dropout(stage: StageName) -> float:
            return schedule.get_stage_schedule(stage).dropout if schedule else 0.0

        self.architecture = architecture
        self.tokenizer = Tokenizer(architecture.tokenizer)
        self.alignment = Alignment(architecture.alignment, get_dropout("alignment"))
        codebooks, embedding_width = (
            self.tokenizer.get_codebooks(),
            architecture.alignment.embedding,
        )
        if architecture.residual:
            self.base = CodeGenerator(
                architecture.base, embedding_width, codebooks[:, :1], get_dropout("base")
            )
            self.residual = CodeGenerator(
                architecture.residual, embedding_width, codebooks[:, 1:], get_dropout("residual")
            )
        else:
            stream_count, _, _, latent_width = codebooks.shape
            self.base = Denoiser(
                architecture.base, embedding_width, stream_count, latent_width, get_dropout("base")
            )
            self.residual = None

    def share_codebooks(self) -> None:
        """Copy the tokenizer's codebooks to the code generators, after it is trained."""
        codebooks = self.tokenizer.get_codebooks()
        for generator, layer_codebooks in (
            (self.base, codebooks[:, :1]),
            (self.residual, codebooks[:, 1:]),
        ):
            if isinstance(generator, CodeGenerator):
                generator.set_codebooks(layer_codebooks, codebooks[:, 0])
