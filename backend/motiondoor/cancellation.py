"""Cooperative cancellation of blocking calls from another thread."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from motiondoor.errors import JobCancelledError

POLL_INTERVAL_SECONDS = 0.02
_cancel_event: ContextVar[threading.Event | None] = ContextVar("cancel_event", default=None)
T = TypeVar("T")


@contextmanager
def bind_cancel_event(event: threading.Event) -> Iterator[None]:
    """Within the block, cancellable calls raise JobCancelledError once `event` is set."""
    token = _cancel_event.set(event)
    try:
        yield
    finally:
        _cancel_event.reset(token)


def raise_if_cancelled() -> None:
    """Raise JobCancelledError if the event bound to this context is set."""
    event = _cancel_event.get()
    if event is not None and event.is_set():
        raise JobCancelledError("The job was cancelled.")


def run_coroutine(coroutine: Coroutine[Any, Any, T]) -> T:
    """Block until `coroutine` returns. Cancellation or KeyboardInterrupt cancels its task.

    The event loop runs on its own thread, because the caller's thread may already run one.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    def run_loop() -> None:
        loop.run_until_complete(asyncio.wait([task]))
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()

    thread = threading.Thread(target=run_loop, daemon=True)
    thread.start()
    try:
        while thread.is_alive():
            raise_if_cancelled()
            thread.join(POLL_INTERVAL_SECONDS)
    except BaseException:
        with suppress(RuntimeError):  # the loop has already closed
            loop.call_soon_threadsafe(task.cancel)
        raise
    return task.result()
