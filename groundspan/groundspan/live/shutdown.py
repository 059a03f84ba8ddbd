"""Keeps finished runs when the process ends: by returning, by SIGTERM, or as a pool's worker."""

import atexit
import logging
import os
import signal
import sys
import threading
import time
from dataclasses import dataclass
from types import FrameType
from typing import Any

from groundspan.live import worker
from groundspan.live.settings import exit_wait
from groundspan_adapters.recorder import safely

HANDLER_WAIT_SECONDS = 5.0
"""The host's own handler has its clean-up to do, within the same period of grace."""

_CLOSING_SECONDS = 120.0


@dataclass
class _State:
    has_hooks: bool = False
    waited: float = 0.0
    closing_until: float = 0.0


_state = _State()


@dataclass(frozen=True, eq=False)
class _OnSigterm:
    """Waits for the finished runs, and then does what the process would have done."""

    previous: Any

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if callable(self.previous):
            # A server now finishes its requests, and may then die by the signal, with no exit hook.
            _state.closing_until = time.monotonic() + _CLOSING_SECONDS
            safely(worker.current().wait)(min(HANDLER_WAIT_SECONDS, exit_wait()))
            self.previous(number, frame)
        elif signal.getsignal(number) is self:  # Else a later handler calls us, and the default is gone.
            _finish()
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)  # A container's first process ignores it, as it would have.
        else:
            safely(worker.current().wait)(min(HANDLER_WAIT_SECONDS, exit_wait()))


@safely
def watch_sigterm() -> None:
    """Called again for each run, since a server may have put its own handler in the place of ours."""
    if threading.current_thread() is threading.main_thread():
        handler = signal.getsignal(signal.SIGTERM)
        if not isinstance(handler, _OnSigterm) and handler not in (signal.SIG_IGN, None) and exit_wait():
            signal.signal(signal.SIGTERM, _OnSigterm(handler))


def prepare() -> None:
    """A run is starting."""
    watch_sigterm()
    if _state.has_hooks:
        return
    _state.has_hooks = True
    # Once threading has shut down, modules that register such a hook of their own (as those that
    # the first scoring imports do) fail to load. So wait before that too, as concurrent.futures does.
    if threading.main_thread().is_alive():
        safely(threading._register_atexit)(_wait)  # type: ignore[attr-defined]
    atexit.register(_finish)
    # The children of multiprocessing and of Celery leave without running atexit.
    if util := sys.modules.get("multiprocessing.util"):
        util.Finalize(None, _finish, exitpriority=0)
    if celery := sys.modules.get("celery.signals"):
        celery.worker_process_shutdown.connect(_finish, weak=False)


def settle_if_closing() -> None:
    """A run has ended. After SIGTERM there may be no later chance to keep it."""
    if time.monotonic() < _state.closing_until:
        worker.current().scoring.wait(min(HANDLER_WAIT_SECONDS, exit_wait()))


def _wait() -> bool:
    """All the waits of one exit share one allowance."""
    began = time.monotonic()
    is_done = worker.current().wait(max(0.0, exit_wait() - _state.waited))
    _state.waited += time.monotonic() - began
    return is_done


@safely
def _finish(**_details: object) -> None:
    for recording in list(worker.current().unfinished):
        recording.gap("incomplete", "the process ended before the run did", None)
        recording.end()
    _wait()
    for queue in worker.current().queues:
        if count := queue.lost + queue.unfinished:
            logging.getLogger("groundspan").warning(
                "groundspan: %d of all runs were not %s", count, queue.task
            )


def _begin_afresh() -> None:
    """A child that runs no agent must die by SIGTERM as promptly as it would without us."""
    global _state
    _state = _State()
    if isinstance(handler := signal.getsignal(signal.SIGTERM), _OnSigterm):
        signal.signal(signal.SIGTERM, handler.previous)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_begin_afresh)
