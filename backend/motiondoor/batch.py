"""Generating a clip for each row of a CSV file, on every core, and resuming from a manifest."""

import itertools
import json
import logging
import os
import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from motiondoor.atomic_write import translate_write_errors
from motiondoor.csv_table import SECONDS_UNITS, Column, Row, read_table
from motiondoor.errors import FileLockedError, FormatError, MotionDoorError
from motiondoor.formats import write_motion
from motiondoor.generator import Generator
from motiondoor.inference.model_config import DEFAULT_MODEL_DIRECTORY
from motiondoor.manifest import (
    Manifest,
    ManifestEntry,
    compute_hash,
    compute_legacy_key,
    list_legacy_versions,
)
from motiondoor.process_pool import create_process_pool
from motiondoor.request import Request, generate_seed

MAX_NAME_BYTES = 200
_ROWS_PER_WORKER = 24  # fewer rows do not amortize the start-up of a process
_FORBIDDEN_CHARACTERS = re.compile(
    r'[\\/:*?"<>|\x00-\x1f]|^\.|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE
)
_DEFAULT_STEM = re.compile(r"\d{4,}(_[a-z0-9]+)*")
_DIRECTION_DEGREES = {"left": 90, "right": -90}
_DIRECTION_DEGREES |= dict.fromkeys(("forward", "forwards", "ahead"), 0)
_DIRECTION_DEGREES |= dict.fromkeys(("backward", "backwards", "back"), 180)
_COLUMNS = (
    Column("name", ("clip name", "file name")),
    Column("seconds", ("duration", "secs", "length (s)", "length (seconds)"), SECONDS_UNITS),
    Column("frames", ("frame count", "duration (frames)", "length (frames)")),
    Column("fps", ("frame rate",)),
    Column("seed"),
    Column("loop", ("looping", "looped", "cyclic")),
    Column("in_place"),
    Column("from_idle"),
    Column("speed", units=("m/s", "mps", "m/sec")),
    Column("direction", units=("degrees", "deg", "°")),
)
_logger = logging.getLogger(__name__)
_generator_loader: Callable[[], Generator]  # of this process


@dataclass(frozen=True)
class _Task:
    request: Request
    entry: ManifestEntry  # `file` is empty for an unnamed row until it is assigned one
    row_number: int
    previous_entry: ManifestEntry | None = None  # the manifest's entry for `entry.file`
    legacy_key: str = ""  # the key that version 0.1.0 would have written


def read_batch(path: Path) -> list[Row]:
    """Read the rows of a batch CSV file, or raise FormatError."""
    rows = read_table(path, ("prompt",), _COLUMNS)
    if not rows:
        raise FormatError(f"{path} has no rows under its header.")
    for row in rows:
        if line_count := sum(cell.count("\n") for cell in row.cells.values()):
            _logger.warning(
                "Lines %d to %d of %s are one row, because a quoted cell spans them.",
                *(row.line, row.line + line_count, path),
            )
    return rows


def run_batch(
    load_generator: Callable[[], Generator],
    rows: list[Row],
    output_directory: Path,
    extension: str,
    fps: float,
    source: str = "",
) -> Iterator[ManifestEntry]:
    """Yield an entry for each row. An invalid row's entry has no file, and the other rows proceed.

    `load_generator` must be picklable. `source` is the name of the CSV file that holds `rows`.
    """
    tasks, skipped_entries = _parse_rows(rows, extension, fps, source)
    run_tasks = partial(_run_tasks, tasks, skipped_entries, output_directory, extension)
    # One single-threaded process per core: the networks are too small to parallelize.
    worker_count = min(os.cpu_count() or 1, len(rows) // _ROWS_PER_WORKER)
    if worker_count < 2:
        _set_loader(load_generator)
        yield from run_tasks(map, _get_legacy_versions(0))
        return
    with create_process_pool(worker_count, partial(_set_loader, load_generator)) as pool:
        legacy_versions, *_ = pool.map(_get_legacy_versions, range(worker_count))  # starts them all
        yield from run_tasks(pool.map, legacy_versions)


def _run_tasks(
    tasks: list[_Task],
    skipped_entries: list[ManifestEntry],
    output_directory: Path,
    extension: str,
    map_function: Callable[..., Iterator[ManifestEntry]],
    legacy_versions: list[str],
) -> Iterator[ManifestEntry]:
    manifest = Manifest(output_directory)
    existing_entries = list(manifest.load_entries().values())
    tasks = _assign_legacy_keys(tasks, existing_entries, legacy_versions)
    tasks = _assign_seeds(_assign_files(tasks, existing_entries, extension), existing_entries)
    manifest.skipped += skipped_entries
    # Reserve new files first, so that a clip written just before a crash has an entry.
    manifest.record_entries(
        task.entry
        for task in tasks
        if not (task.previous_entry or (output_directory / task.entry.file).exists())
    )
    yield from skipped_entries
    for entry in map_function(partial(_run_task, output_directory), tasks):
        if entry.file:
            manifest.record_entries([entry])
        else:
            manifest.skipped.append(entry)
        yield entry
    try:
        manifest.commit_journal()
    except FileLockedError as error:
        _logger.warning("%s The clips are recorded, and the next run updates it.", error)


def _parse_rows(
    rows: list[Row], extension: str, fps: float, source: str
) -> tuple[list[_Task], list[ManifestEntry]]:
    """Return the valid rows' tasks and the invalid rows' entries."""
    tasks, skipped_entries, line_by_file = [], [], dict[str, int]()
    for row_number, row in enumerate(rows, 1):
        entry = ManifestEntry(row.line, prompt=row.cells.get("prompt", ""), source=source)
        try:
            request, file_name = _parse_request(row, fps), _parse_file_name(row, extension)
            first_line = line_by_file.setdefault(_normalize_file_name(file_name), row.line)
            if file_name and first_line != row.line:
                raise FormatError(
                    f"name {row.get_text('name')!r} is already used on line {first_line}."
                )
        except MotionDoorError as error:
            skipped_entries.append(replace(entry, prompt=entry.prompt[:200], notes=str(error)))
            continue
        request_fields = request.model_dump(exclude={"seed"}, exclude_defaults=True)
        request_hash = compute_hash("r", json.dumps(request_fields, sort_keys=True))
        tasks.append(
            _Task(request, replace(entry, file=file_name, request=request_hash), row_number)
        )
    return tasks, skipped_entries


def _parse_request(row: Row, default_fps: float) -> Request:
    fps = row.parse_float("fps")
    fps = default_fps if fps is None else fps
    seconds, frame_count = row.parse_float("seconds"), row.parse_integer("frames")
    if frame_count is not None and fps > 0:
        if seconds is not None and abs(seconds * fps - frame_count) > 1:
            raise FormatError(
                f"seconds ({seconds:g}) and frames ({frame_count}) disagree at {fps:g} fps."
            )
        seconds = frame_count / fps
    direction = row.get_text("direction").lower()
    if direction.isalpha() and direction not in _DIRECTION_DEGREES:
        raise FormatError(
            f"direction must be degrees, forward, backward, left or right, got {direction!r}."
        )
    return Request.from_fields(
        {
            "prompt": row.get_text("prompt"),
            "seconds": seconds,
            "seed": row.parse_integer("seed"),
            "fps": fps,
            "loop": row.parse_boolean("loop"),
            "in_place": row.parse_boolean("in_place"),
            "from_idle": row.parse_boolean("from_idle"),
            "speed": row.parse_float("speed"),
            "direction": _DIRECTION_DEGREES[direction]
            if direction.isalpha()
            else row.parse_float("direction"),
        }
    )


def _parse_file_name(row: Row, extension: str) -> str:
    """Return an empty string for an unnamed row."""
    stem = row.get_text("name").removesuffix(f".{extension}")
    if _FORBIDDEN_CHARACTERS.search(stem) or len(stem.encode()) > MAX_NAME_BYTES:
        raise FormatError(
            f"name {stem[:60]!r} is not a valid file name; use at most {MAX_NAME_BYTES} "
            "letters, digits, - and _."
        )
    return stem and f"{stem}.{extension}"


def _normalize_file_name(file_name: str) -> str:
    """Many file systems ignore case and Unicode normalization."""
    return unicodedata.normalize("NFC", file_name).casefold()


def _get_stem(file_name: str) -> str:
    return _normalize_file_name(file_name.rpartition(".")[0])


def _assign_legacy_keys(
    tasks: list[_Task], existing_entries: list[ManifestEntry], legacy_versions: list[str]
) -> list[_Task]:
    """One run wrote all legacy entries, so the first matching version holds for every task."""
    legacy_entries = [entry for entry in existing_entries if not entry.request]
    legacy_keys, prompts = (
        {entry.key for entry in legacy_entries},
        {entry.prompt for entry in legacy_entries},
    )
    candidate_requests = (task.request for task in tasks if task.request.prompt in prompts)
    for request, version in itertools.product(candidate_requests, legacy_versions):
        if compute_legacy_key(request, version) in legacy_keys:
            return [
                replace(task, legacy_key=compute_legacy_key(task.request, version))
                for task in tasks
            ]
    return tasks


def _assign_files(
    tasks: list[_Task], existing_entries: list[ManifestEntry], extension: str
) -> list[_Task]:
    """Name the unnamed rows. A row that has a clip keeps its name when its row number changes."""
    used_stems = {_get_stem(task.entry.file) for task in tasks}
    entries_by_prompt = defaultdict(list)
    for entry in existing_entries:
        if _DEFAULT_STEM.fullmatch(_get_stem(entry.file)):
            entries_by_prompt[entry.prompt].append(entry)
    stems: dict[int, str] = {}
    unnamed_tasks = [task for task in tasks if not task.entry.file]
    unnamed_tasks.sort(
        key=lambda task: task.request.seed is None
    )  # explicit seeds are matched first
    for match_predicate in (_has_same_request, _has_same_source):
        for task in (task for task in unnamed_tasks if task.row_number not in stems):
            for entry in entries_by_prompt[task.entry.prompt]:
                if (
                    match_predicate(task, entry)
                    and (stem := _get_stem(entry.file)) not in used_stems
                ):
                    stems[task.row_number] = stem
                    used_stems.add(stem)
                    break
    used_stems |= {_get_stem(entry.file) for entry in existing_entries}
    for task in (task for task in unnamed_tasks if task.row_number not in stems):
        words = re.findall(r"[a-z0-9]{1,20}", task.request.prompt.lower())[:6]
        base_stem = "_".join([f"{task.row_number:04d}", *words])
        candidate_stems = itertools.chain(
            [base_stem], (f"{base_stem}_{index}" for index in itertools.count(2))
        )
        stems[task.row_number] = next(stem for stem in candidate_stems if stem not in used_stems)
        used_stems.add(stems[task.row_number])
    file_names = (task.entry.file or f"{stems[task.row_number]}.{extension}" for task in tasks)
    return [
        replace(task, entry=replace(task.entry, file=file_name))
        for task, file_name in zip(tasks, file_names, strict=True)
    ]


def _has_same_request(task: _Task, entry: ManifestEntry) -> bool:
    if not entry.request:
        return entry.key == task.legacy_key
    is_same_seed = task.request.seed is None or entry.seed == str(task.request.seed)
    return entry.request == task.entry.request and is_same_seed


def _has_same_source(task: _Task, entry: ManifestEntry) -> bool:
    return entry.source in ("", task.entry.source)


def _assign_seeds(tasks: list[_Task], existing_entries: list[ManifestEntry]) -> list[_Task]:
    """A row without a seed reuses the one recorded for its file, or for another format of it."""
    entries_by_stem = defaultdict(list)
    for entry in existing_entries:
        entries_by_stem[_get_stem(entry.file)].append(entry)
    seeded_tasks = []
    for task in tasks:
        entries = entries_by_stem[_get_stem(task.entry.file)]
        previous_entry = next((entry for entry in entries if entry.file == task.entry.file), None)
        seed = task.request.seed
        if seed is None:
            seed = next(_parse_seeds(filter(None, [previous_entry, *entries])), generate_seed())
        entry = replace(task.entry, seed=str(seed))
        seeded_tasks.append(replace(task, entry=entry, previous_entry=previous_entry))
    return seeded_tasks


def _parse_seeds(entries: Iterable[ManifestEntry]) -> Iterator[int]:
    return (int(entry.seed) for entry in entries if entry.seed.isdecimal())


def _set_loader(load_generator: Callable[[], Generator]) -> None:
    global _generator_loader
    _generator_loader = cache(load_generator)


def _get_llm_name(generator: Generator) -> str | None:
    return None if getattr(generator.planner, "deterministic", True) else repr(generator.planner)


def _get_legacy_versions(_worker_index: int) -> list[str]:
    model = _generator_loader().model
    return list_legacy_versions(
        model.version,
        model.directory == DEFAULT_MODEL_DIRECTORY,
        _get_llm_name(_generator_loader()),
    )


def _compute_key(generator: Generator, task: _Task) -> str:
    """Hash the plan, so that editing an action invalidates only the clips that use it.

    An LLM is identified by its name instead, because its plans are billed and not reproducible.
    """
    plan_identity: object = _get_llm_name(generator)
    if plan_identity is None:
        plan = generator.plan(task.request.prompt, task.request.seconds).to_dict()
        plan_identity = {key: plan[key] for key in plan if key.isdecimal() or key == "caption"}
    settings = generator.model.settings
    model_identity = [settings.hashes[name] for name in settings.inference_files]
    hash_inputs = [
        task.entry.request,
        plan_identity,
        model_identity,
        generator.sampling.model_dump(),
    ]
    return compute_hash("k", json.dumps(hash_inputs, sort_keys=True))


def _run_task(output_directory: Path, task: _Task) -> ManifestEntry:
    generator, entry, previous_entry = _generator_loader(), task.entry, task.previous_entry
    path, notes = output_directory / entry.file, []
    try:
        entry = replace(entry, key=_compute_key(generator, task))
        is_same_source = previous_entry is not None and _has_same_source(task, previous_entry)
        if (
            previous_entry
            and _is_up_to_date(previous_entry, entry, task.legacy_key)
            and path.exists()
        ):
            if not is_same_source:
                return previous_entry
            return replace(entry, frames=previous_entry.frames, notes=previous_entry.notes)
        motion, plan = generator.run_request(
            task.request.model_copy(update={"seed": int(entry.seed)})
        )
        if path.is_file() and not is_same_source:
            notes.append(f"The existing {path.name} was copied to {_back_up_file(path).name}.")
        write_motion(motion, path)
    except MotionDoorError as error:
        _logger.debug("Line %d failed.", entry.line, exc_info=True)
        return ManifestEntry(entry.line, prompt=entry.prompt, notes=str(error), source=entry.source)
    return replace(entry, frames=str(len(motion)), notes=" ".join([*plan.notes, *notes]))


def _is_up_to_date(previous_entry: ManifestEntry, entry: ManifestEntry, legacy_key: str) -> bool:
    is_same_key = previous_entry.key in (entry.key, legacy_key)
    return bool(previous_entry.frames) and is_same_key and previous_entry.seed == entry.seed


def _back_up_file(path: Path) -> Path:
    candidate_paths = (path.with_name(f"{path.name}.bak{index}") for index in itertools.count(1))
    backup_path = next(candidate for candidate in candidate_paths if not candidate.exists())
    with translate_write_errors(backup_path):
        shutil.copy2(path, backup_path)
    return backup_path
