from PIL import Image

from factories import (
    build_walk_motion,
)
from motiondoor import write_motion


def test_gif_duration_equals_the_motion_duration(tmp_path):
    write_motion(build_walk_motion(1), tmp_path / "clip.gif")
    with Image.open(tmp_path / "clip.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (20, 50)
