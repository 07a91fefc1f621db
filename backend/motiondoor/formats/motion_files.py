"""Format-independent reading and writing: dispatch, retargeting and error translation."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from motiondoor.atomic_write import write_atomically
from motiondoor.errors import FormatError, RigError
from motiondoor.formats.limits import MAX_COORDINATE, check_byte_count
from motiondoor.formats.registry import MOTION_READERS, READABLE_EXTENSIONS, TAKE_READERS, WRITERS
from motiondoor.motion.floor import align_to_floor
from motiondoor.motion.motion import Motion
from motiondoor.motion.skeleton import Take
from motiondoor.retarget.mocap_calibration import calibrate_rest_pose, split_performers
from motiondoor.retarget.solver import retarget_to_body


def read_motions(path: str | Path, bone_map: dict[str, str] | None = None) -> dict[str, Motion]:
    """Return each take of a file by name, on the canonical skeleton, without floor alignment.

    `bone_map` maps roles to bone names. It applies to each skeleton that has all of its bones.
    """
    path = Path(path)
    with _translate_read_errors(path):
        extension = path.suffix.lower()
        check_byte_count(path.stat().st_size, "the file")
        if extension not in READABLE_EXTENSIONS:
            raise FormatError(
                f"the file extension must be one of {', '.join(READABLE_EXTENSIONS)}, "
                f"got {path.suffix!r}"
            )
        if extension in MOTION_READERS:
            return MOTION_READERS[extension](path)
        takes = [
            performer_take
            for take in TAKE_READERS[extension](path)
            for performer_take in split_performers(take)
        ]
        motions, errors = dict[str, Motion](), []
        for index, take in enumerate(takes, 1):
            try:
                motion = _retarget_to_canonical_skeleton(take, bone_map)
            except RigError as error:  # a prop is skipped if the file also has a humanoid
                errors.append(error)
            else:
                motions[f"{take.name}.{index}" if take.name in motions else take.name] = motion
        if not motions:
            raise errors[0]
        return motions


def _retarget_to_canonical_skeleton(take: Take, bone_map: dict[str, str] | None) -> Motion:
    if (max_coordinate := np.abs(take.positions).max()) > MAX_COORDINATE:
        raise FormatError(f"coordinates must be at most {MAX_COORDINATE:g}, got {max_coordinate:g}")
    bone_names = {name.rpartition(":")[2] for name in take.skeleton.names}  # without namespaces
    is_bone_map_applicable = (
        bone_map and {name.rpartition(":")[2] for name in bone_map.values()} <= bone_names
    )
    take, humanoid = calibrate_rest_pose(take, bone_map if is_bone_map_applicable else None)
    return retarget_to_body(take, humanoid, np.zeros(3))


def read_motion(path: str | Path, take: str | None = None) -> Motion:
    """Return the take named `take`, by default the first. It is floor-aligned, except from .npz."""
    motions = read_motions(path)
    if take and take not in motions:
        raise FormatError(f"{path} has no take {take!r}; it has {', '.join(map(repr, motions))}.")
    motion = motions[take] if take else next(iter(motions.values()))
    return motion if Path(path).suffix.lower() == ".npz" else align_to_floor(motion)


def check_writable(path: Path) -> None:
    """Raise FormatError if the extension of `path` has no writer."""
    if path.suffix.lower() not in WRITERS:
        raise FormatError(
            f"Cannot write {path}: the file extension must be one of {', '.join(WRITERS)}, "
            f"got {path.suffix!r}."
        )


def write_motion(motion: Motion, path: str | Path) -> None:
    """Write `motion` atomically, in the format of the extension of `path`."""
    path = Path(path)
    check_writable(path)
    with write_atomically(path) as temporary_path:
        WRITERS[path.suffix.lower()](motion, temporary_path)


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except RigError as error:
        raise RigError(
            f"Cannot use {path}: {str(error).replace('This rig', 'its skeleton')}"
        ) from error
    except OSError as error:
        raise FormatError(
            f"Cannot read {path}: {str(error.strerror or error).rstrip('.')}."
        ) from error
    except MemoryError as error:
        raise FormatError(f"Cannot read {path}: it does not fit in memory.") from error
    except (TokenError, SyntaxError, NotImplementedError) as error:  # NumPy's and zip's headers
        raise FormatError(f"Cannot read {path}: invalid header ({error!r}).") from error
    except (
        FormatError,
        ValueError,
        EOFError,
        RecursionError,
        struct.error,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise FormatError(f"Cannot read {path}: {str(error).rstrip('.')}.") from error
