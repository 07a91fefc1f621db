"""Text decoding and atomic file writes."""

import io
import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from motiondoor.errors import FileLockedError, FormatError

# Windows cannot replace a file that another process, such as a virus scanner, has open.
LOCK_RETRY_DELAYS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6) if sys.platform == "win32" else ()


def decode_text(content: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, UTF-16 or Windows-1252 with universal newlines, or raise UnicodeError."""
    # The extension cannot bundle chardet or charset-normalizer: they would shadow the versions
    # that Blender's requests accepts. json detects Unicode encodings by the BOM or by NUL bytes.
    encoding: str = json.detect_encoding(content)
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except UnicodeError:
        encoding = "cp1252" if encoding == "utf-8" else encoding
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding, errors).read()
    except UnicodeError as error:
        raise UnicodeError("it is not UTF-8, UTF-16 or Windows-1252 text") from error


def read_text(path: Path, errors: str = "strict") -> str:
    """Read a user's text file with `decode_text`. Raises OSError or UnicodeError."""
    return decode_text(path.read_bytes(), errors)


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block succeeds.

    A symlink is followed, and an existing file keeps its mode and group.
    """
    with translate_write_errors(path):
        target_path = Path(os.path.realpath(path))
        if os.path.lexists(target_path) and not target_path.is_file():
            raise FormatError(f"Cannot write {path}: it is not a regular file.")
        target_path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = target_path.with_name(
            f".part{os.getpid()}-{threading.get_native_id()}{path.suffix.lower()}"
        )
        try:
            yield temporary_path
            _copy_permissions(target_path, temporary_path)
            _replace_with_retries(temporary_path, target_path)
        finally:
            with suppress(OSError):  # a cleanup failure must not mask the original exception
                temporary_path.unlink()


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an OSError in the block to a FormatError that names `path`."""
    try:
        yield
    except OSError as error:
        raise FormatError(f"Cannot write {path}: {error.strerror or error}.") from error


def _copy_permissions(source: Path, destination: Path) -> None:
    """Best effort: `source` may not exist, and some file systems have no permissions."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(destination, -1, source.stat().st_gid)
        with suppress(OSError):
            shutil.copymode(source, destination)


def _replace_with_retries(source: Path, destination: Path) -> None:
    for delay in LOCK_RETRY_DELAYS:
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(delay)
    try:
        source.replace(destination)
    except PermissionError as error:
        raise FileLockedError(f"Cannot replace {destination}: {error.strerror}.") from error
