"""The Motion Diffusion Model's results.npy: a pickled dictionary of joint positions."""

from pathlib import Path
from typing import Any

import numpy as np

from motiondoor.errors import FormatError
from motiondoor.formats.humanml3d import FPS, convert_joint_positions
from motiondoor.formats.limits import check_size
from motiondoor.formats.pickle_parser import PickledCall, decode_numeric_array, parse_pickle
from motiondoor.motion.motion import Motion


def find_pickle_offset(path: Path) -> int | None:
    """Return the byte offset of a .npy file's pickle, or None if the file holds a plain array."""
    with path.open("rb") as file:
        read_header = (
            np.lib.format.read_array_header_1_0
            if np.lib.format.read_magic(file) == (1, 0)
            else np.lib.format.read_array_header_2_0
        )
        _, _, dtype = read_header(file)
        return file.tell() if dtype.hasobject else None


def read_mdm_results(path: Path, pickle_offset: int) -> dict[str, Motion]:
    """Return each sample at 20 fps, by its prompt. A repeated prompt gets the sample's number."""
    results = _extract_dictionary(parse_pickle(path.read_bytes()[pickle_offset:]))
    positions = decode_numeric_array(results["motion"], "motion")
    if positions.ndim != 4 or positions.shape[1:3] != (22, 3):
        raise FormatError(f"motion must be (samples, 22, 3, frames), got {positions.shape}")
    sample_count, max_length = len(positions), positions.shape[3]
    check_size(sample_count * max_length, 22, FPS)
    lengths = np.full(sample_count, max_length)
    if "lengths" in results:
        lengths = decode_numeric_array(results["lengths"], "lengths")
    if lengths.shape != (sample_count,) or not (lengths >= 1).all():
        raise FormatError(
            f"lengths must be {sample_count} frame counts of at least 1, got {lengths.ravel()[:5]}"
        )
    prompts = results.get("text")
    if not isinstance(prompts, list) or len(prompts) != sample_count:
        prompts = [None] * sample_count
    motions: dict[str, Motion] = {}
    for index, (sample, length, prompt) in enumerate(zip(positions, lengths, prompts, strict=True)):
        name = prompt if isinstance(prompt, str) and prompt else "sample"
        while name in motions:
            name = f"{name}.{index + 1}"
        frames = sample.transpose(2, 0, 1)[: int(min(length, max_length))]
        motions[name] = convert_joint_positions(frames.astype(float))
    return motions


def _extract_dictionary(array: Any) -> dict[str, Any]:
    match array:
        case PickledCall(state=[*_, [{"motion": _} as results]]):
            return dict(results)
    raise FormatError('a pickled .npy must hold MDM\'s results, a dictionary with "motion"')
