"""Discovery of a library's motion files, with their captions and splits."""

import hashlib
import json
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import cast, get_args
from urllib.parse import unquote

from motiondoor import __version__
from motiondoor.atomic_write import read_text
from motiondoor.csv_table import Row, read_table
from motiondoor.errors import FormatError
from motiondoor.formats import READABLE_EXTENSIONS
from motiondoor_training.dataset.build_log import BuildLog
from motiondoor_training.dataset.storage import Split

MAX_CAPTION_CHARACTERS = 1000
_UNMATCHED_ROW_REASON = "row for a file that is not there"
_SPLIT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_STOP_WORDS = frozenset(
    """take clip anim animation action loop rm mixamo com session scene shot trial subject actor
    capture mocap armature layer base rig final test""".split()
)


@dataclass(frozen=True)
class Caption:
    text: str
    take: str = ""  # empty for every take of the file
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # relative to the library
    split: Split | None
    captions: list[Caption] = field(default_factory=list)
    bone_map: dict[str, str] | None = None
    overbend: tuple[float, float] = (0, 0)  # (knee, elbow) bias in radians; the name is hashed
    duplicate_count: int = field(default=0, repr=False)  # earlier sources with the same key

    @cached_property
    def cache_key(self) -> str:
        """A hash of every input that the source's recordings depend on."""
        linked_paths = _find_linked_files(self.path) if self.path.suffix.lower() == ".gltf" else ()
        file_stats = [
            (path.stat().st_size, path.stat().st_mtime_ns)
            for path in (self.path, *sorted(linked_paths))
        ]
        dependencies = (__version__, file_stats, replace(self, path=Path()))
        return (
            hashlib.sha256(repr(dependencies).encode()).hexdigest()[:24]
            + "+" * self.duplicate_count
        )

    def get_split(self, take: str) -> Split:
        """Return the listed split, or else deterministically assign 1 take in 20 to validation."""
        is_held_out = zlib.crc32(f"{self.name}/{take}".encode()) % 20 == 0
        return self.split or ("val" if is_held_out else "train")

    def get_captions(self, take: str) -> list[Caption]:
        """Return the captions of `take`, or else the words in its name or in the file name.

        A caption with empty text is generated from the motion later.
        """
        explicit_captions = [caption for caption in self.captions if caption.take in ("", take)]
        name_words = _extract_words(
            take.partition(" ")[0] if self.path.suffix.lower() == ".fbx" else take
        )
        name_words = name_words or _extract_words(self.path.stem)
        return explicit_captions or [Caption(name_words)]


def find_sources(library: Path, build_log: BuildLog) -> list[Source]:
    """Return a source for each motion file under the directory `library`."""
    if not library.is_dir():
        raise FormatError(f"The library {library} is not a directory.")
    paths = _find_motion_files(library, build_log)
    name_index = _NameIndex(paths)
    paths_by_lowercase_name = {path.name.lower(): path for path in library.iterdir()}
    captions = _read_caption_table(
        paths_by_lowercase_name.get("captions.csv"), name_index, build_log
    )
    split_by_stem = _read_split_lists(library)
    splits = {
        name: split_by_stem[stem]
        for name, path in paths.items()
        if (stem := unicodedata.normalize("NFC", path.stem)) in split_by_stem
    }
    if "splits.csv" in paths_by_lowercase_name:
        table_splits, unmatched_rows = _read_split_table(
            paths_by_lowercase_name["splits.csv"], name_index
        )
        splits |= table_splits
        unassigned_names = [name for name in paths if name not in splits]
        for row in unmatched_rows:
            if (
                unassigned_names
            ):  # the row may be a misspelling of one, which would then be trained on
                raise FormatError(
                    f"{paths_by_lowercase_name['splits.csv']}, line {row.line}: no motion file "
                    "matches "
                    f"{row.get_text('file')!r}; give its path relative to the library, such as "
                    f"{unassigned_names[0]!r}, or delete the row."
                )
            build_log.log_drop(
                _UNMATCHED_ROW_REASON, f"splits.csv:{row.line} {row.get_text('file')}"
            )
    return [
        Source(
            path, name, splits.get(name), captions[name] or _read_sidecar_captions(path, build_log)
        )
        for name, path in paths.items()
    ]


class _NameIndex:
    """Resolves a table's `file` cell to the names of motion files."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._by_path: dict[str, list[str]] = defaultdict(list)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in self._names:
            self._by_path[_normalize_name(name)].append(name)
            self._by_stem[_normalize_name(name.rpartition(".")[0])].append(name)

    def find_names(self, cell_text: str) -> list[str]:
        """Match `cell_text` exactly, else ignoring case and normalization, else also the
        extension.
        """
        path = str(PurePosixPath(cell_text.replace("\\", "/")))
        if path in self._names:
            return [path]
        key = _normalize_name(path)
        return sorted(self._by_path.get(key) or self._by_stem.get(key, []))


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _read_caption_table(
    path: Path | None, name_index: _NameIndex, build_log: BuildLog
) -> defaultdict[str, list[Caption]]:
    captions = defaultdict[str, list[Caption]](list)
    for row in read_table(path, ("file", "caption")) if path else []:
        try:
            names = name_index.find_names(row.get_text("file"))
            if not names:
                build_log.log_drop(
                    _UNMATCHED_ROW_REASON, f"captions.csv:{row.line} {row.get_text('file')}"
                )
            for name in names:
                captions[name].append(_parse_caption(row))
        except FormatError as error:
            build_log.log_drop("unreadable caption", f"captions.csv:{row.line} {error}")
    return captions


def _read_split_table(path: Path, name_index: _NameIndex) -> tuple[dict[str, Split], list[Row]]:
    """Return the split of each file that a row matches, and the rows that match no file."""
    splits, unmatched_rows = dict[str, Split](), []
    for row in read_table(path, ("file", "split")):
        try:
            names = name_index.find_names(row.get_text("file"))
            if not names:
                unmatched_rows.append(row)
            for name in names:
                split = _parse_split(row)
                if splits.setdefault(name, split) != split:
                    raise FormatError(f"{name!r} is in both {splits[name]} and {split}.")
        except FormatError as error:
            raise FormatError(f"{path}, line {row.line}: {error}") from error
    return splits, unmatched_rows


def _find_motion_files(library: Path, build_log: BuildLog) -> dict[str, Path]:
    paths = {}
    for path in sorted(library.rglob("*")):
        name = path.relative_to(library).as_posix()
        sanitized_name = name.encode(errors="replace").decode()
        if path.is_symlink() and path.is_dir():
            build_log.log_drop(
                "a symlink to a directory; pass that directory as a library", sanitized_name
            )
        elif (
            path.suffix.lower() in READABLE_EXTENSIONS
            and not path.name.startswith(".")
            and path.is_file()
            and not _is_mirrored_duplicate(path)
        ):
            if name == sanitized_name:
                paths[name] = path
            else:
                build_log.log_drop("a file name that is not UTF-8", sanitized_name)
    return paths


def _find_linked_files(gltf_path: Path) -> list[Path]:
    """Return the existing files that the glTF file references by URI."""
    with suppress(OSError, ValueError):  # converting it reports a broken file
        text = gltf_path.read_text("utf-8-sig")
        names = re.findall(r'"uri"\s*:\s*("(?!data:)[^"]*")', text)
        linked_paths = (gltf_path.parent / unquote(json.loads(name)) for name in names)
        return [path for path in linked_paths if path.is_file()]
    return []


def _is_mirrored_duplicate(path: Path) -> bool:
    """Return whether `path` is a HumanML3D duplicate (joints or mirrored) or statistics file."""
    if path.suffix != ".npy":
        return False
    has_vector_copy = (
        path.parent.name == "new_joints"
        and (path.parents[1] / "new_joint_vecs" / path.name).exists()
    )
    is_mirrored = path.name.startswith("M") and path.with_name(path.name[1:]).exists()
    return has_vector_copy or is_mirrored or path.stem in ("Mean", "Std")


def _read_sidecar_captions(path: Path, build_log: BuildLog) -> list[Caption]:
    """Read one caption per line from NAME.txt, beside `path` or in HumanML3D's `texts`."""
    candidate_paths = (
        path.with_suffix(".txt"),
        path.with_suffix(".TXT"),
        path.parent.parent / "texts" / f"{path.stem}.txt",
    )
    caption_path = next((candidate for candidate in candidate_paths if candidate.is_file()), None)
    captions = []
    try:
        for line in filter(str.strip, read_text(caption_path).splitlines()) if caption_path else ():
            timing_match = re.fullmatch(r"(.*)#[^#]*#([\d.]+|nan)#([\d.]+|nan)\s*", line)
            start, end = (
                (float(value.replace("nan", "0")) or None for value in timing_match.groups()[1:])
                if timing_match
                else (None, None)
            )
            captions.append(
                Caption(
                    _validate_caption_text(timing_match[1] if timing_match else line),
                    "",
                    start,
                    end,
                )
            )
    except (OSError, ValueError, FormatError) as error:
        build_log.log_drop("unreadable caption", f"{caption_path}: {error}")
    return captions


def _read_split_lists(library: Path) -> dict[str, Split]:
    """Read HumanML3D's train.txt, val.txt and test.txt."""
    files = {split: library / f"{split}.txt" for split in get_args(Split)}
    return {
        unicodedata.normalize("NFC", name): split
        for split, file in files.items()
        if file.is_file() and (library / "texts").is_dir()
        for name in _read_names(file)
    }


def _read_names(path: Path) -> list[str]:
    try:
        return read_text(path).split()
    except (OSError, UnicodeError) as error:
        raise FormatError(f"Cannot read {path}: {error}.") from error


def _validate_caption_text(raw_text: str) -> str:
    text = " ".join(raw_text.split())
    if not 0 < len(text) <= MAX_CAPTION_CHARACTERS:
        raise FormatError(
            f"A caption must have 1 to {MAX_CAPTION_CHARACTERS} characters, got {len(text)}."
        )
    return text


def _parse_caption(row: Row) -> Caption:
    return Caption(
        _validate_caption_text(row.get_text("caption")),
        row.get_text("take"),
        row.parse_float("start"),
        row.parse_float("end"),
    )


def _parse_split(row: Row) -> Split:
    name = row.get_text("split").lower()
    name = _SPLIT_NAMES.get(name, name)
    if name not in get_args(Split):
        raise FormatError(f"The split {name!r} is not one of {', '.join(get_args(Split))}.")
    return cast(Split, name)


def _extract_words(name: str) -> str:
    # Combining marks are removed, so that accented letters match the ASCII pattern.
    name = "".join(
        character
        for character in unicodedata.normalize("NFKD", name)
        if not unicodedata.combining(character)
    )
    words = re.findall(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+", name.rpartition("|")[2])
    return " ".join(
        word for word in map(str.lower, words) if len(word) > 1 and word not in _STOP_WORDS
    )
