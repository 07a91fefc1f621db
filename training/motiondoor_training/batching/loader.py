"""Produces seeded batches ahead of the training steps, in worker processes."""

import os
import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from motiondoor.process_pool import create_process_pool

# A picklable function of a random generator and the batch's index.
BatchSource = Callable[[np.random.Generator, int], Any]

_PREFETCH_PER_WORKER = 4


@dataclass(frozen=True, eq=False)
class JointBatchSource:
    """A list with one batch from each of `sources`."""

    sources: list[BatchSource]

    def __call__(self, rng: np.random.Generator, index: int) -> list[Any]:
        return [source(rng, index) for source in self.sources]


@dataclass(frozen=True)
class WorkerPool:
    """A process pool, or with `worker_count` 0 the calling process."""

    worker_count: int = 0
    executor: Executor | None = None

    def map(self, function: Callable[..., Any], items: Any) -> Iterator[Any]:
        return self.executor.map(function, items) if self.executor else map(function, items)


@contextmanager
def start_workers(worker_count: int | None, rank_count: int) -> Iterator[WorkerPool]:
    """Start a pool. By default each rank has its fraction of the cores, minus two."""
    if worker_count is None:
        worker_count = max((os.cpu_count() or 1) // rank_count - 2, 0)
    with create_process_pool(worker_count) if worker_count else nullcontext() as executor:
        yield WorkerPool(worker_count, executor)


class BatchLoader:
    """Batch `index` depends only on `seed` and `index`, whatever the number of workers."""

    def __init__(self, source: BatchSource, seed: tuple[int, ...], workers: WorkerPool) -> None:
        self._source, self._seed, self._executor = source, seed, workers.executor
        self._indices, self._pending = count(), deque[Future[Any]]()
        if self._executor:
            # Each worker reads the source once, instead of receiving it with every task.
            self._directory = tempfile.TemporaryDirectory()
            self._source_path = Path(self._directory.name, "source.pickle")
            self._source_path.write_bytes(pickle.dumps(source))
            for _ in range(_PREFETCH_PER_WORKER * workers.worker_count):
                self._submit_batch()

    def has_ready_batch(self) -> bool:
        return bool(self._pending) and self._pending[0].done()

    def load_batch(self) -> Any:
        """Return the next batch, blocking until it is ready."""
        if not self._executor:
            return _produce_batch(self._source, self._seed, next(self._indices))
        self._submit_batch()
        return self._pending.popleft().result()

    def close(self) -> None:
        for future in self._pending:
            if not future.cancel():
                future.exception()  # waits, so that no worker still reads the source
        if self._executor:
            self._directory.cleanup()

    def _submit_batch(self) -> None:
        assert self._executor
        arguments = (self._source_path, self._seed, next(self._indices))
        self._pending.append(self._executor.submit(_produce_batch_in_worker, *arguments))


def _produce_batch(source: BatchSource, seed: tuple[int, ...], index: int) -> Any:
    return source(np.random.default_rng([*seed, index]), index)


def _produce_batch_in_worker(source_path: Path, seed: tuple[int, ...], index: int) -> Any:
    return _produce_batch(_read_source(source_path), seed, index)


@lru_cache(maxsize=1)
def _read_source(path: Path) -> BatchSource:
    return pickle.loads(path.read_bytes())
