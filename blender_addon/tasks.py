# SPDX-License-Identifier: GPL-3.0-or-later
"""Generator-based coroutines that wait for the backend, run either blocking or from a timer."""

from collections.abc import Generator
from typing import Any, Protocol, TypeVar


class Pollable(Protocol):
    progress: float  # from 0 to 1

    def poll(self, timeout: float) -> Any:
        """Return the result, or None if it is not ready within `timeout` seconds."""


Result = TypeVar("Result")
# Yields control to Blender's event loop, with the job to poll before resuming, or None.
Coroutine = Generator[Pollable | None, Any, Result]


class Task:
    """The driver of a coroutine that returns warnings for the user."""

    def __init__(self, coroutine: Coroutine[list[str]]) -> None:
        self._coroutine = coroutine
        self._job: Pollable | None = None
        self.notes: list[str] | None = None

    @property
    def progress(self) -> float:
        return self._job.progress if self._job else 0.0

    def advance_coroutine(self, timeout: float = 0.0) -> bool:
        """Poll for up to `timeout` seconds, resume the coroutine, and return whether it is done."""
        try:
            self._job = self._coroutine.send(self._job.poll(timeout) if self._job else None)
        except StopIteration as stop:
            self.notes = stop.value
        return self.notes is not None

    def cancel(self) -> None:
        self._coroutine.close()
