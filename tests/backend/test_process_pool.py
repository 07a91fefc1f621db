import os
from types import SimpleNamespace

from motiondoor import process_pool


def test_worker_count_is_capped_on_windows(monkeypatch):
    monkeypatch.setattr(process_pool, "sys", SimpleNamespace(platform="win32"))
    with process_pool.create_process_pool(128) as pool:
        assert pool._max_workers == 61


def test_workers_inherit_the_thread_limit_at_startup(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    with process_pool.create_process_pool(1):
        assert os.environ["OPENBLAS_NUM_THREADS"] == "1"
    assert os.environ["OPENBLAS_NUM_THREADS"] == "8"
