"""The background worker, which keeps scoring and I/O off the agent's thread."""

import atexit
import logging
import os
import sys
import threading
import time
import weakref
from collections import deque

from groundspan.live.delivery import Destinations, FinishedRun, deliver
from groundspan_adapters.recorder import Recording, safely

MAX_WAITING_RUNS = 2048
MAX_BATCH_RUNS = 256
EXIT_WAIT_SECONDS = 60.0


class Worker:
    """Takes finished runs from a bounded queue, in batches of whatever has gathered."""

    def __init__(self, capacity: int = MAX_WAITING_RUNS) -> None:
        self.dropped = 0
        self._capacity = capacity
        self._waiting: deque[FinishedRun] = deque()
        self._accepted = self._done = 0
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        with self._changed:
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="groundspan", daemon=True)
                self._thread.start()

    def submit(self, run: FinishedRun) -> None:
        with self._changed:
            if len(self._waiting) < self._capacity:
                self._waiting.append(run)
                self._accepted += 1
                self._changed.notify_all()
                return
            self.dropped += 1
            dropped = self.dropped
        if dropped.bit_count() == 1:
            _log.warning("groundspan: runs end faster than they are scored; %d dropped so far", dropped)

    def flush(self, timeout: float | None) -> bool:
        if threading.current_thread() is self._thread:
            return False  # Called from `on_result`: the worker can't wait for itself.
        with self._changed:
            goal = self._accepted
            return self._changed.wait_for(lambda: self._done >= goal, timeout)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), MAX_BATCH_RUNS))]
            safely(deliver)(batch)
            with self._changed:
                self._done += len(batch)
                self._changed.notify_all()
            del batch


_log = logging.getLogger("groundspan")
_worker = Worker()
_unfinished: weakref.WeakSet[Recording] = weakref.WeakSet()
_exit_hooks_are_set = False


def expect(recording: Recording) -> None:
    """Note a run that has started, so that it is kept even if the process exits in the middle of it."""
    global _exit_hooks_are_set
    _unfinished.add(recording)
    _worker.start()
    if not _exit_hooks_are_set:
        _exit_hooks_are_set = True
        _set_exit_hooks()


def submit(recording: Recording, destinations: Destinations) -> None:
    _unfinished.discard(recording)
    _worker.submit(FinishedRun(recording, destinations))


def flush(timeout: float | None = None) -> bool:
    """Wait until every run that has ended is scored, reviewed and sent. False if `timeout` seconds pass."""
    started = time.monotonic()
    if not _worker.flush(timeout):
        return False
    if "groundspan.live.judging" not in sys.modules:  # Nothing was scored, and loading it takes time.
        return True
    from groundspan.live.judging import wait_for_reviews

    return wait_for_reviews(None if timeout is None else max(0.0, timeout - (time.monotonic() - started)))


def _set_exit_hooks() -> None:
    # Once threading has shut down, modules that register such a hook of their own (as those that
    # the first scoring imports do) fail to load. So wait before that too, as concurrent.futures does.
    if threading.main_thread().is_alive():
        safely(threading._register_atexit)(lambda: flush(EXIT_WAIT_SECONDS))  # type: ignore[attr-defined]
    atexit.register(_finish)
    # A multiprocessing child leaves without running atexit.
    if util := sys.modules.get("multiprocessing.util"):
        util.Finalize(None, _finish, exitpriority=0)


def _finish() -> None:
    for recording in list(_unfinished):
        recording.end()
    if not flush(EXIT_WAIT_SECONDS):
        _log.warning("groundspan: gave up waiting for the last runs after %d seconds", EXIT_WAIT_SECONDS)
    if _worker.dropped:
        _log.warning("groundspan: %d runs were dropped in all", _worker.dropped)


def _forget_parent() -> None:
    global _worker, _exit_hooks_are_set
    _worker, _exit_hooks_are_set = Worker(), False
    _unfinished.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent)
