"""Writing an animated GIF preview."""

from pathlib import Path

from PIL.Image import Dither

from motiondoor.errors import FormatError
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import resample_motion
from motiondoor.preview import draw_frames

FPS = 20  # GIF delays are multiples of 10 ms, which cannot represent 30 fps
IMAGE_SIZE = (320, 320)
MAX_SECONDS = 120


def write_gif(motion: Motion, path: Path) -> None:
    """Render `motion` at `FPS` to a looping GIF."""
    if motion.seconds > MAX_SECONDS:
        raise FormatError(
            f"A GIF's duration must be at most {MAX_SECONDS} s, got {motion.seconds:g} s."
        )
    motion = resample_motion(motion, FPS)
    first_image, *other_images = draw_frames(motion, range(len(motion)), IMAGE_SIZE)
    palette = first_image.quantize(64)
    quantized_images = (
        image.quantize(palette=palette, dither=Dither.NONE) for image in other_images
    )
    palette.save(
        path, "GIF", save_all=True, append_images=quantized_images, duration=1000 // FPS, loop=0
    )
