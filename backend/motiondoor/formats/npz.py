"""The native motion format: NumPy arrays on the canonical skeleton."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np

from motiondoor.arrays import Array, compute_norm, normalize_vectors
from motiondoor.errors import FormatError
from motiondoor.format_version import check_format_version
from motiondoor.formats.limits import check_byte_count, check_size
from motiondoor.motion.canonical_skeleton import JOINT_NAMES
from motiondoor.motion.fingers import POSE_SHAPE, convert_angles_to_curls
from motiondoor.motion.motion import Motion

VERSION = 1


def write_npz(motion: Motion, file: Path | BinaryIO, **metadata: str | int) -> None:
    """Write the documented arrays of `motion`, and one scalar array for each `metadata` item."""
    optional_arrays: dict[str, Any] = dict(metadata)
    if motion.fingers is not None:
        optional_arrays["fingers"] = motion.fingers.astype(np.float32)
    if motion.finger_angles is not None:
        optional_arrays["finger_angles"] = motion.finger_angles.astype(np.float32)
    if motion.loop:
        optional_arrays["loop"] = np.True_
    archive = io.BytesIO()  # on a full disk, a ZipFile raises again in its finalizer
    np.savez(
        archive,
        positions=motion.positions.astype(np.float32),
        rotations=motion.rotations.astype(np.float32),
        joint_names=np.array(JOINT_NAMES),
        fps=np.float64(motion.fps),
        version=VERSION,
        **optional_arrays,
    )
    (file.write_bytes if isinstance(file, Path) else file.write)(archive.getbuffer())


@contextmanager
def open_npz(file: Path | BinaryIO) -> Iterator[Any]:
    """Yield the `NpzFile` of `file` after checking its size. It does not load pickled arrays."""
    try:
        archive = np.lib.npyio.NpzFile(cast(Any, file))
    except zipfile.BadZipFile as error:
        raise FormatError(f"it is not a valid .npz archive ({error})") from error
    with archive:
        entries = archive.zip.infolist() if archive.zip else []
        check_byte_count(sum(entry.file_size for entry in entries), "the uncompressed archive")
        yield archive


def read_npz(file: Path | BinaryIO) -> Motion:
    """Read and validate a motion. Only the pelvis is taken from the `positions` array."""
    with open_npz(file) as archive:
        missing_keys = [key for key in ("positions", "rotations", "fps") if key not in archive]
        if missing_keys:
            raise FormatError(f"it has no {missing_keys[0]} array")
        version = np.asarray(archive.get("version", VERSION)).item()
        if isinstance(version, float) and version.is_integer():  # from a tool without integers
            version = int(version)
        check_format_version(version, VERSION, "it")
        if tuple(archive.get("joint_names", JOINT_NAMES)) != JOINT_NAMES:
            raise FormatError("joint_names must be the 22 canonical joint names, in order")
        positions, rotations = (archive[key].astype(float) for key in ("positions", "rotations"))
        fps, finger_curls = float(archive["fps"].item()), archive.get("fingers")
        finger_angles = archive.get("finger_angles")
        loop_flag = archive.get("loop", np.False_)
    if positions.shape[1:] != (22, 3) or rotations.shape != (len(positions), 22, 4):
        raise FormatError(
            "positions must be (frames, 22, 3) and rotations (frames, 22, 4), "
            f"got {positions.shape} and {rotations.shape}"
        )
    check_size(len(positions), 22, fps)
    if not (np.isfinite(positions).all() and (np.abs(compute_norm(rotations) - 1) < 0.1).all()):
        raise FormatError("positions must be finite, and rotations must be unit quaternions")
    if finger_curls is not None and not (
        finger_curls.shape == (len(positions), 2, 2)
        and (abs(finger_curls.astype(float) - 0.5) <= 0.5).all()
    ):
        raise FormatError(
            f"fingers must be ({len(positions)}, 2, 2) values from 0 to 1, "
            f"got shape {finger_curls.shape}"
        )
    if loop_flag.size != 1 or loop_flag.dtype != bool:
        raise FormatError(f"loop must be one boolean, got {loop_flag.dtype} {loop_flag.shape}")
    if finger_angles is not None:
        finger_angles = _validate_finger_angles(finger_angles, finger_curls, len(positions))
    return Motion(
        normalize_vectors(rotations),
        positions[:, 0],
        fps,
        finger_curls,
        loop_flag.item(),
        finger_angles,
    )


def _validate_finger_angles(angles: Array, curls: Array | None, frame_count: int) -> Array | None:
    """Return `angles` as floats, or None if `curls` was edited and no longer matches them."""
    if angles.shape[1:] != (2, *POSE_SHAPE) or not (abs(angles.astype(float)) < 2 * np.pi).all():
        raise FormatError(
            "finger_angles must be (frames, 2, 5, 5) radians between -2 pi and 2 pi, "
            f"got shape {angles.shape}"
        )
    angles = angles.astype(float)
    if curls is not None:
        derived_curls = convert_angles_to_curls(angles)
        if derived_curls.shape != curls.shape or not np.allclose(
            derived_curls, curls.astype(float), atol=1e-3
        ):
            return None
    if len(angles) != frame_count:
        raise FormatError(f"finger_angles has {len(angles)} frames, expected {frame_count}")
    return angles
