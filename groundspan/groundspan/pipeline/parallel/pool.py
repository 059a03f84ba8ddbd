"""Starts worker processes that end with the one that started them."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from groundspan.pipeline.machine import collect_seldom

_MOST_ON_WINDOWS = 61


def pool_size(wanted: int) -> int:
    return min(wanted, _MOST_ON_WINDOWS) if sys.platform == "win32" else wanted


def process_pool(
    workers: int, on_start: Callable[[], object], on_orphaned: Callable[[], object] | None = None
) -> ProcessPoolExecutor:
    """Each worker calls `on_start`, and `on_orphaned` before it follows a parent that was killed."""
    # A fork saves each worker its imports, but is safe only where no other thread could hold a lock.
    forks = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forks else "spawn")
    return ProcessPoolExecutor(pool_size(workers), context, _start_worker, (on_start, on_orphaned))


def _start_worker(on_start: Callable[[], object], on_orphaned: Callable[[], object] | None) -> None:
    on_start()
    threading.Thread(target=_end_with_parent, args=(on_orphaned,), daemon=True).start()
    collect_seldom()


def _end_with_parent(on_orphaned: Callable[[], object] | None) -> None:
    """A parent that is killed can neither stop its workers nor clear up."""
    if parent := multiprocessing.parent_process():
        parent.join()
        if on_orphaned:
            on_orphaned()
        os._exit(1)
