"""A pool of worker processes that exit with their parent, even if it is killed."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager

from motiondoor.errors import MotionDoorError

MAX_WINDOWS_WORKERS = 61  # ProcessPoolExecutor's limit
_THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@contextmanager
def create_process_pool(
    worker_count: int | None = None, initializer: Callable[[], None] | None = None
) -> Iterator[ProcessPoolExecutor]:
    """Yield a pool of single-threaded workers; by default one per core."""
    if worker_count and sys.platform == "win32":
        worker_count = min(worker_count, MAX_WINDOWS_WORKERS)
    pool = ProcessPoolExecutor(
        worker_count, multiprocessing.get_context("spawn"), _initialize_worker, (initializer,)
    )
    with _limit_child_threads():
        try:
            yield pool
        except BrokenExecutor as error:
            raise MotionDoorError(f"A worker process failed: {error}") from error
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _limit_child_threads() -> Iterator[None]:
    """Workers must inherit the variables: they import numpy before their initializer runs."""
    previous_values = {
        name: os.environ[name] for name in _THREAD_COUNT_VARIABLES if name in os.environ
    }
    os.environ.update(dict.fromkeys(_THREAD_COUNT_VARIABLES, "1"))
    try:
        yield
    finally:
        for name in _THREAD_COUNT_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(previous_values)


def _initialize_worker(initializer: Callable[[], None] | None) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if initializer:
        initializer()


def _exit_with_parent() -> None:
    if parent_process := multiprocessing.parent_process():
        parent_process.join()
        os._exit(1)
