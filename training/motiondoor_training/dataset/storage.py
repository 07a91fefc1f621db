"""The files of a dataset directory: `motions.zip`, `index.json.xz` and `report.html`."""

import hashlib
import io
import lzma
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from pydantic import BaseModel, ValidationError
from scipy.spatial.transform import Rotation

from motiondoor.errors import FormatError, format_validation_error
from motiondoor.format_version import check_format_version
from motiondoor.motion.features import FPS
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import unwrap_quaternions
from motiondoor_training.dataset.build_log import BuildLogEntry

VERSION = 2
MOTIONS_FILE = "motions.zip"
INDEX_FILE = "index.json.xz"
REPORT_FILE = "report.html"
SUMMARY_DIRECTORY_NAME = "summaries"
ROTATION_STEP = np.radians(0.25)
POSITION_STEP = 0.0005

Split = Literal["train", "val", "test"]


class Draft(BaseModel):
    """The file, take and time range in seconds of a generated caption."""

    file: str
    take: str
    start: float
    end: float


class Clip(BaseModel):
    """One of the paper's triplets: a caption and a plan for frames of a recording."""

    start: int
    stop: int
    caption: str
    loose: bool  # the caption is of a longer take, and may not describe this clip
    plan: dict[str, Any]
    draft: Draft | None = None
    is_summarised: bool = False  # an LLM wrote `plan`

    @property
    def periods(self) -> list[dict[str, Any]]:
        return [period for key, period in self.plan.items() if key.isdecimal()]


class Recording(BaseModel):
    """A contiguous segment of valid motion."""

    source: str
    split: Split
    frames: int
    clips: list[Clip]
    file: str = ""  # its source's cache key
    entry: str = ""  # its member name in the zip


class DatasetIndex(BaseModel):
    version: int = VERSION
    mirror: bool
    bone_map: dict[str, str] | None = None
    recordings: list[Recording]
    files: dict[str, list[BuildLogEntry]] = {}  # log entries by cache key

    def compute_totals(self) -> list[tuple[str, float, int, int]]:
        """Return each split's name, seconds, recording count and triplet count."""
        splits = {
            name: [recording for recording in self.recordings if recording.split == name]
            for name in get_args(Split)
        }
        return [
            (
                name,
                sum(recording.frames for recording in recordings) / FPS,
                len(recordings),
                sum(len(recording.clips) for recording in recordings),
            )
            for name, recordings in splits.items()
        ]


class Dataset:
    def __init__(self, directory: Path, index: DatasetIndex | None = None) -> None:
        self.directory, self.index = directory, index or _read_index(directory)

    def read_split(self, split: Split) -> Iterator[tuple[Recording, Motion]]:
        """Yield each recording of `split` with its motion."""
        return self.read_recordings(
            index
            for index, recording in enumerate(self.index.recordings)
            if recording.split == split
        )

    def read_recordings(self, indices: Iterable[int]) -> Iterator[tuple[Recording, Motion]]:
        """Yield the recordings at `indices` with their motions."""
        return (
            (recording, unpack_motion(packed_motion))
            for recording, packed_motion in self.read_packed(indices)
        )

    def read_packed(self, indices: Iterable[int]) -> Iterator[tuple[Recording, bytes]]:
        """Yield the recordings at `indices` with their compressed motions."""
        try:
            for index in indices:
                recording = self.index.recordings[index]
                yield recording, self._archive.read(recording.entry)
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise FormatError(f"{self.directory / MOTIONS_FILE} is missing or damaged.") from error

    def verify_integrity(self) -> None:
        """Raise FormatError unless every recording's archive member can be read."""
        deque(self.read_packed(range(len(self.index.recordings))), 0)

    def close(self) -> None:
        if "_archive" in vars(self):
            vars(self).pop("_archive").close()

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(self.directory / MOTIONS_FILE)


def _read_index(directory: Path) -> DatasetIndex:
    try:
        index = DatasetIndex.model_validate_json(
            lzma.decompress((directory / INDEX_FILE).read_bytes())
        )
    except (OSError, lzma.LZMAError) as error:
        raise FormatError(
            f"{directory} is not a complete dataset; build it with `motiondoor-train dataset`."
        ) from error
    except ValidationError as error:
        raise FormatError(
            f"Cannot read the dataset {directory}: {format_validation_error(error)}."
        ) from None
    check_format_version(index.version, VERSION, f"The dataset {directory}", min_version=VERSION)
    return index


def compute_entry_name(packed_motion: bytes) -> str:
    """Return a content-addressed name, so that an index never matches another build's motions."""
    return f"{hashlib.sha256(packed_motion).hexdigest()[:24]}.npy.xz"


def write_index(index: DatasetIndex, path: Path) -> None:
    """Write `index` to `path` as LZMA-compressed JSON."""
    path.write_bytes(lzma.compress(index.model_dump_json(exclude_none=True).encode(), preset=2))


def pack_motion(motion: Motion) -> bytes:
    """Return the quantized, delta-encoded and compressed curves of `motion`, which is at FPS."""
    rotation_vectors = Rotation.from_quat(motion.rotations.reshape(-1, 4)).as_rotvec()
    curves = np.hstack(
        [motion.pelvis / POSITION_STEP, rotation_vectors.reshape(-1, 66) / ROTATION_STEP]
    )
    deltas = np.diff(curves.round().astype(np.int32), axis=0, prepend=0).T
    zigzag_deltas = np.where(deltas < 0, -2 * deltas - 1, 2 * deltas).astype("<u4", order="C")
    byte_planes = np.ascontiguousarray(zigzag_deltas[..., None].view(np.uint8).transpose(2, 0, 1))
    buffer = io.BytesIO()
    np.save(buffer, byte_planes)
    return lzma.compress(buffer.getvalue(), preset=2)


def unpack_motion(packed_motion: bytes) -> Motion:
    """Decode the output of `pack_motion`."""
    byte_planes = np.load(io.BytesIO(lzma.decompress(packed_motion)))
    zigzag_deltas = (
        np.ascontiguousarray(byte_planes.transpose(2, 1, 0)).view("<u4")[..., 0].astype(np.int64)
    )
    curves = np.cumsum(
        np.where(zigzag_deltas & 1, -(zigzag_deltas + 1) // 2, zigzag_deltas // 2), axis=0
    )
    rotations = Rotation.from_rotvec(curves[:, 3:].reshape(-1, 3) * ROTATION_STEP).as_quat()
    return Motion(
        unwrap_quaternions(rotations.reshape(-1, 22, 4)), curves[:, :3] * POSITION_STEP, FPS
    )
