import numpy as np
import pytest

from factories import build_keyed_motion, build_walk_motion, run_cli
from motiondoor import write_motion

CAPTIONS_CSV = """Shot list

File;Start;End;Caption
walk.bvh;;;a person walks forward
walk.bvh;0,5;3;strides out
sub\\Raise.BVH;;;raises the left arm and turns clockwise
held_out.bvh;;;walks backward
held_out.bvh;;;backs away
gone.bvh;;;not there
"""


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """A mocap library with typical artifacts and invalid files."""
    directory = tmp_path_factory.mktemp("library")
    raised_arm_motion = build_keyed_motion(
        4, left_shoulder=[(0, 0, -80), (0, 0, 80), (0, 0, 70)], fps=30
    )
    spiked_motion = build_walk_motion(6)
    spiked_motion.rotations[40, 18] = (0, -0.7, 0, 0.714)
    standing_positions = [(0, 0.96, 0)] * 2
    clips = {
        "walk.bvh": build_walk_motion(6).translate_root(np.array([0, 0.5, 0])),
        "sub/raise.bvh": raised_arm_motion,
        "held_out.bvh": build_walk_motion(4, direction=-1),
        "JumpOverSpike_02.npz": spiked_motion,
        "ladder.bvh": build_keyed_motion(
            9, [*standing_positions, *[(0, 2, 0)] * 2, *standing_positions]
        ),
        "blink.bvh": build_keyed_motion(0.3),
    }
    for name, motion in clips.items():
        write_motion(motion, directory / name)
    (directory / "broken.bvh").write_text("HIERARCHY")
    (directory / "captions.csv").write_text(CAPTIONS_CSV, encoding="utf-8-sig")
    split_rows = [f"{name},{'Validation' if 'held' in name else 'train'}" for name in clips]
    (directory / "splits.csv").write_text("\n".join(["file,split", *split_rows]))
    return directory


@pytest.fixture(scope="session")
def dataset(library, tmp_path_factory):
    directory = tmp_path_factory.mktemp("dataset")
    result = run_cli("dataset", library, "-o", directory, module="motiondoor_training")
    assert result.returncode == 0, result.stderr
    return directory
