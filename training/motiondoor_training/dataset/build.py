"""Parallel, incremental construction of a dataset directory from mocap libraries."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from motiondoor.atomic_write import write_atomically
from motiondoor.csv_table import read_table, write_table
from motiondoor.errors import FormatError
from motiondoor.formats import READABLE_EXTENSIONS
from motiondoor.process_pool import create_process_pool
from motiondoor_training.dataset import storage
from motiondoor_training.dataset.build_log import UNREADABLE_REASON, BuildLog, BuildLogEntry
from motiondoor_training.dataset.conversion import convert_source
from motiondoor_training.dataset.joint_angle_bias import measure_flexion_bias
from motiondoor_training.dataset.sources import Source, find_sources
from motiondoor_training.dataset.storage import Dataset, DatasetIndex, Recording
from motiondoor_training.dataset.stored_summaries import StoredSummaries

_DRAFT_COLUMNS = ("file", "take", "start", "end", "caption")
ConversionResult = tuple[list[tuple[Recording, bytes]], list[BuildLogEntry]]


def build_dataset(
    libraries: Sequence[Path],
    output_directory: Path,
    mirror: bool | None = None,
    bone_map: dict[str, str] | None = None,
) -> tuple[DatasetIndex, BuildLog]:
    """Convert the motion files in `libraries` to a dataset in `output_directory`.

    If `mirror` or `bone_map` is None, the existing dataset's value is used. An empty `bone_map`
    removes the stored one. The LLM summaries of unchanged clips are preserved.
    """
    build_log, previous_dataset = BuildLog(), None
    with suppress(FormatError):  # the dataset is missing or corrupt
        previous_dataset = Dataset(output_directory)
    if mirror is None:
        mirror = previous_dataset.index.mirror if previous_dataset else True
    if bone_map is None and previous_dataset:
        bone_map = previous_dataset.index.bone_map
    bone_map = bone_map or None
    sources = _collect_sources(libraries, bone_map, build_log)
    if not sources:
        raise FormatError(
            f"There are no motion files ({', '.join(READABLE_EXTENSIONS)}) in {libraries[0]}."
        )
    index = DatasetIndex(mirror=mirror, bone_map=bone_map, recordings=[])
    summaries = StoredSummaries(previous_dataset) if previous_dataset else None
    with (
        write_atomically(output_directory / storage.INDEX_FILE) as index_path,
        write_atomically(output_directory / storage.MOTIONS_FILE) as motions_path,
        zipfile.ZipFile(motions_path, "w") as archive,
        create_process_pool() as pool,
        closing(previous_dataset)
        if previous_dataset
        else nullcontext(),  # Windows cannot replace an open file
    ):
        sources = _disambiguate_names(_add_joint_angle_biases(sources, bone_map, pool, build_log))
        conversion_results = tqdm(
            _convert_sources(sources, previous_dataset, pool), "files", len(sources), disable=None
        )
        for source, (recordings, entries) in zip(sources, conversion_results, strict=True):
            build_log.entries += entries
            index.files[source.cache_key] = entries
            for recording, packed_motion in recordings:
                recording.file, recording.entry = (
                    source.cache_key,
                    storage.compute_entry_name(packed_motion),
                )
                if recording.entry not in archive.NameToInfo:
                    archive.writestr(zipfile.ZipInfo(recording.entry), packed_motion)
                if summaries:
                    summaries.restore_plans(recording, packed_motion)
                index.recordings.append(recording)
        if summaries:
            summaries.report_unrestored(build_log)
        if not index.recordings:
            last_entry = build_log.entries[-1]
            raise FormatError(
                f"No usable motion was found ({last_entry.reason}: {last_entry.what})."
            )
        storage.write_index(index, index_path)
    _write_drafts(index, output_directory, build_log)
    return index, build_log


def _collect_sources(
    libraries: Sequence[Path], bone_map: dict[str, str] | None, build_log: BuildLog
) -> list[Source]:
    """Return each file once. For nested libraries, the first library's source is used."""
    sources_by_path: dict[Path, Source] = {}
    for library in libraries:
        library_root = library.resolve()
        for source in find_sources(library, build_log):
            first_source = sources_by_path.setdefault(
                library_root / source.name, replace(source, bone_map=bone_map)
            )
            sources_by_path[library_root / source.name] = replace(
                first_source, split=first_source.split or source.split
            )
    return list(sources_by_path.values())


def _disambiguate_names(sources: list[Source]) -> list[Source]:
    """Make cache keys unique: files in two libraries can have the same name, size and mtime."""
    key_counts, unique_sources = Counter[str](), []
    for source in sources:
        unique_sources.append(
            replace(source, duplicate_count=key_counts[source.cache_key])
            if key_counts[source.cache_key]
            else source
        )
        key_counts[source.cache_key] += 1
    return unique_sources


def _convert_sources(
    sources: list[Source], previous_dataset: Dataset | None, pool: Executor
) -> Iterator[ConversionResult]:
    """Yield each source's recordings, copied from `previous_dataset` if it is unchanged."""
    reusable_indices = _find_reusable_recordings(previous_dataset) if previous_dataset else {}
    conversion_results = pool.map(
        convert_source,
        [source for source in sources if source.cache_key not in reusable_indices],
        chunksize=4,
    )
    for source in sources:
        if previous_dataset and source.cache_key in reusable_indices:
            yield (
                list(previous_dataset.read_packed(reusable_indices[source.cache_key])),
                previous_dataset.index.files[source.cache_key],
            )
        else:
            recordings, build_log = next(conversion_results)
            yield recordings, build_log.entries


def _find_reusable_recordings(dataset: Dataset) -> dict[str, list[int]]:
    """Return the recording indices by source key, or no keys if the archive is corrupt."""
    try:
        dataset.verify_integrity()
    except FormatError:
        return {}
    indices: dict[str, list[int]] = {
        key: []
        for key, entries in dataset.index.files.items()
        if not any(entry.reason == UNREADABLE_REASON for entry in entries)
    }
    for index, recording in enumerate(dataset.index.recordings):
        indices.get(recording.file, []).append(index)
    return indices


def _add_joint_angle_biases(
    sources: list[Source], bone_map: dict[str, str] | None, pool: Executor, build_log: BuildLog
) -> list[Source]:
    paths_by_directory: dict[Path, list[Path]] = defaultdict(list)
    for source in sources:
        paths_by_directory[source.path.parent] += [source.path] * (
            source.path.suffix.lower() != ".fbx"
        )
    bias_by_directory, measure_bias = {}, partial(measure_flexion_bias, bone_map=bone_map)
    for directory, flexion_bias in zip(
        paths_by_directory, pool.map(measure_bias, paths_by_directory.values()), strict=True
    ):
        # Rounded to degrees, so that adding a file does not change the other files' cache keys.
        knee_degrees, elbow_degrees = np.degrees(flexion_bias).round()
        bias_by_directory[directory] = (
            float(np.radians(knee_degrees)),
            float(np.radians(elbow_degrees)),
        )
        if knee_degrees or elbow_degrees:
            detail = (
                f"{directory.name}: knees by {knee_degrees:.0f} degrees, "
                f"elbows by {elbow_degrees:.0f}"
            )
            build_log.log_repair("a directory whose limbs never straighten", detail)
    return [replace(source, overbend=bias_by_directory[source.path.parent]) for source in sources]


def _write_drafts(index: DatasetIndex, output_directory: Path, build_log: BuildLog) -> None:
    """Write the generated captions to a CSV file, without overwriting an existing file."""
    clips = (clip for recording in index.recordings for clip in recording.clips)
    rows = [clip.draft.model_dump() | {"caption": clip.caption} for clip in clips if clip.draft]
    if rows:
        path = next(
            candidate
            for candidate in _iterate_draft_paths(output_directory)
            if not candidate.exists() or _has_recordings(candidate, rows)
        )
        if not path.exists():
            write_table(path, _DRAFT_COLUMNS, rows)
        build_log.entries += [
            BuildLogEntry("drafted", f"captions to edit, in {path}", row["file"], 0) for row in rows
        ]


def _iterate_draft_paths(output_directory: Path) -> Iterator[Path]:
    yield output_directory / "draft_captions.csv"
    yield from (output_directory / f"draft_captions_{suffix}.csv" for suffix in count(2))


def _has_recordings(path: Path, rows: list[dict[str, Any]]) -> bool:
    with suppress(FormatError):
        return {row["file"] for row in rows} <= {
            row.cells.get("file") for row in read_table(path, ("file",))
        }
    return False
