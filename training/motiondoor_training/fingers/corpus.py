"""Reading the takes that have animated fingers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from motiondoor import console
from motiondoor.errors import FormatError, MotionDoorError
from motiondoor.formats import READABLE_EXTENSIONS, read_motions
from motiondoor.motion.motion import Motion


def read_finger_motions(directories: Sequence[Path]) -> Iterator[Motion]:
    """Yield each take with `finger_angles` under `directories`. Unreadable files are reported."""
    for directory in directories:
        if not directory.is_dir():
            raise FormatError(f"Cannot read {directory}: it is not a directory.")
        for path in sorted(directory.rglob("*")):
            if path.suffix.lower() not in READABLE_EXTENSIONS:
                continue
            try:
                motions = read_motions(path).values()
            except MotionDoorError as error:
                console.log_message(f"Skipped: {error}")
            else:
                yield from (motion for motion in motions if motion.finger_angles is not None)
