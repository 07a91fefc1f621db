"""The record of the clips in a batch's output directory, across runs."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from motiondoor.atomic_write import translate_write_errors
from motiondoor.csv_table import read_table, write_table
from motiondoor.errors import FileLockedError
from motiondoor.request import Request

MANIFEST_FILE = "manifest.csv"
JOURNAL_FILE = ".manifest.journal"
MIN_SAVE_INTERVAL_SECONDS = 0.5

# Version 0.1.0 hashed the request with the model's version and the planner's action count.
_LEGACY_DEFAULT_MODEL = "6a4c7ba1a142"
_LEGACY_ACTION_COUNTS = range(937, 3000)
_LEGACY_REQUEST_FIELDS = (
    "prompt seconds seed fps plan blocks loop in_place from_idle speed direction".split()
)
_LEGACY_REQUEST_SUFFIX = (
    ',"path":[],"marks":[],"poses":[],"over":null,"start":null,'
    '"parts":["head","spine","left_arm","right_arm","legs"]}'
)


@dataclass(frozen=True)
class ManifestEntry:
    """A row of the manifest. `file` is empty if the input row was skipped."""

    line: int
    file: str = ""
    prompt: str = ""
    seed: str = ""
    frames: str = ""  # empty until the clip is written
    notes: str = ""
    key: str = ""  # hash of the request without its seed, the plan and the model
    source: str = ""  # name of the CSV file that the clip was generated from
    request: str = ""  # hash of the request without its seed; empty in version 0.1.0


_COLUMNS = [field.name for field in fields(ManifestEntry)]


class Manifest:
    """Entries are appended to a journal first, so they survive a crash or a locked manifest."""

    def __init__(self, directory: Path) -> None:
        self._path, self._journal_path = directory / MANIFEST_FILE, directory / JOURNAL_FILE
        self._next_save_time = 0.0
        self._recorded: dict[str, ManifestEntry] = {}
        self.skipped: list[ManifestEntry] = []

    def load_entries(self) -> dict[str, ManifestEntry]:
        """Return the entries by file name, including those of other runs."""
        entries = []
        for row in read_table(self._path, ("file", "key")) if self._path.exists() else []:
            line = row.cells.get("line", "")
            cell_values = (row.cells.get(column, "") for column in _COLUMNS[1:])
            entries.append(ManifestEntry(int(line) if line.isdecimal() else 0, *cell_values))
        with suppress(FileNotFoundError):
            for record in self._journal_path.read_bytes().splitlines():
                with suppress(ValueError):  # a record that was truncated by a crash
                    entries.append(ManifestEntry(**json.loads(record)))
        return {entry.file: entry for entry in entries if entry.file} | self._recorded

    def record_entries(self, entries: Iterable[ManifestEntry]) -> None:
        """Append `entries` to the journal, and rewrite the manifest at a limited rate."""
        with translate_write_errors(self._journal_path):
            self._journal_path.parent.mkdir(parents=True, exist_ok=True)
            with self._journal_path.open("a", encoding="ascii") as journal:
                for entry in entries:
                    journal.write("\n" + json.dumps(asdict(entry)))
                    self._recorded[entry.file] = entry
        if (start_time := time.monotonic()) >= self._next_save_time:
            with suppress(FileLockedError):
                self._write_manifest()
            elapsed_seconds = time.monotonic() - start_time
            self._next_save_time = start_time + max(MIN_SAVE_INTERVAL_SECONDS, 20 * elapsed_seconds)

    def commit_journal(self) -> None:
        """Merge the journal into the manifest. After FileLockedError the journal is intact."""
        self._write_manifest()
        self._journal_path.unlink(missing_ok=True)

    def _write_manifest(self) -> None:
        entries = [entry for entry in self.load_entries().values() if entry.frames] + self.skipped
        entries.sort(key=lambda entry: (entry.source, entry.line))
        write_table(self._path, _COLUMNS, map(asdict, entries))


def compute_hash(prefix: str, text: str) -> str:
    """Hash `text`. `prefix` stops a spreadsheet from converting the hash to a number."""
    return prefix + hashlib.sha256(text.encode()).hexdigest()[:16]


def compute_legacy_key(request: Request, version: str) -> str:
    """Return the manifest key that version 0.1.0 computed for `request`."""
    request_fields = {name: getattr(request, name) for name in _LEGACY_REQUEST_FIELDS}
    text = json.dumps(request_fields, separators=(",", ":"), ensure_ascii=False)
    return compute_hash("k", text[:-1] + _LEGACY_REQUEST_SUFFIX + version)


def list_legacy_versions(
    model_version: str, is_default_model: bool, llm_name: str | None
) -> list[str]:
    """Return the version strings of 0.1.0 that are equivalent to this model and planner."""
    model_versions = {model_version, _LEGACY_DEFAULT_MODEL} if is_default_model else {model_version}
    builtin_planner_names = [
        f"the built-in planner with {action_count} actions"
        for action_count in _LEGACY_ACTION_COUNTS
    ]
    return [
        model + planner_name
        for planner_name in ([llm_name] if llm_name else builtin_planner_names)
        for model in model_versions
    ]
