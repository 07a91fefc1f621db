"""The reader and writer of each file extension. pygltflib and Pillow are imported on first use."""

from collections.abc import Callable
from pathlib import Path

from motiondoor.formats.amass import convert_amass_arrays
from motiondoor.formats.bvh import read_bvh, write_bvh
from motiondoor.formats.fbx import read_fbx
from motiondoor.formats.humanml3d import read_humanml3d
from motiondoor.formats.mdm import find_pickle_offset, read_mdm_results
from motiondoor.formats.npz import open_npz, read_npz, write_npz
from motiondoor.motion.motion import Motion
from motiondoor.motion.skeleton import Take


def _read_gltf(path: Path) -> list[Take]:
    from motiondoor.formats.gltf_reader import read_gltf

    return read_gltf(path)


def _read_npz_motions(path: Path) -> dict[str, Motion]:
    with open_npz(path) as archive:
        if "poses" in archive and "rotations" not in archive:
            return {"": convert_amass_arrays(archive)}
    return {"": read_npz(path)}


def _read_npy_motions(path: Path) -> dict[str, Motion]:
    if (pickle_offset := find_pickle_offset(path)) is not None:
        return read_mdm_results(path, pickle_offset)
    return {"": read_humanml3d(path)}


def _write_glb(motion: Motion, path: Path) -> None:
    from motiondoor.formats.gltf_writer import write_glb

    write_glb(motion, path)


def _write_gif(motion: Motion, path: Path) -> None:
    from motiondoor.formats.gif import write_gif

    write_gif(motion, path)


# Formats that store a skeleton, whose takes must be retargeted.
TAKE_READERS: dict[str, Callable[[Path], list[Take]]] = {
    ".bvh": read_bvh,
    ".glb": _read_gltf,
    ".gltf": _read_gltf,
    ".fbx": read_fbx,
}
# Formats that store motions, by take name, on the canonical skeleton's joints.
MOTION_READERS: dict[str, Callable[[Path], dict[str, Motion]]] = {
    ".npz": _read_npz_motions,
    ".npy": _read_npy_motions,
}
WRITERS: dict[str, Callable[[Motion, Path], None]] = {
    ".bvh": write_bvh,
    ".npz": write_npz,
    ".glb": _write_glb,
    ".gif": _write_gif,
}
READABLE_EXTENSIONS = (*TAKE_READERS, *MOTION_READERS)
