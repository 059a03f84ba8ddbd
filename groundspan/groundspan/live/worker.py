"""This process's background work, which keeps scoring and I/O off the agent's thread."""

import os
import sys
import time
import weakref
from functools import cache, partial, wraps
from typing import Any

from groundspan.live.background import BackgroundQueue
from groundspan.live.delivery import Delivery, Destinations, FinishedRun, send
from groundspan_adapters.recorder import Recording, current_span
from groundspan_core.span import Span

MAX_WAITING_RUNS = 8192
MAX_WAITING_BYTES = 64 << 20
MAX_UNSENT_BYTES = 32 << 20
FORK_WAIT_SECONDS = 10.0

_SPAN_BYTES = 1024


class Worker:
    """Scoring has one queue, and each endpoint its own, so that one that is down holds up nothing else."""

    def __init__(self, capacity: int = MAX_WAITING_RUNS) -> None:
        self.unfinished: weakref.WeakSet[Recording] = weakref.WeakSet()
        self.scoring = BackgroundQueue("scored and stored", self._deliver, capacity, MAX_WAITING_BYTES)
        self._capacity = capacity
        self._delivery = Delivery(self._forward)
        self._senders: dict[str, BackgroundQueue[list[Span]]] = {}
        self._reported = 0

    @property
    def queues(self) -> list[BackgroundQueue[Any]]:
        return [self.scoring, *self._senders.values()]

    def expect(self, recording: Recording, endpoint: str | None) -> None:
        """Note a run that has started, so that it is kept even if the process ends in the middle of it."""
        self.unfinished.add(recording)
        _guard_forks()
        self.scoring.start()
        if endpoint and endpoint not in self._senders:
            sender = BackgroundQueue("sent", partial(send, endpoint), self._capacity, MAX_UNSENT_BYTES)
            self._senders.setdefault(endpoint, sender).start()

    def submit(self, recording: Recording, destinations: Destinations) -> None:
        self.unfinished.discard(recording)
        if not self.scoring.put(FinishedRun(recording, destinations), _size_of(recording.spans)):
            recording.discard()

    def wait(self, timeout: float | None = None) -> bool:
        if self.scoring.is_own_thread:
            return False  # Called from `on_result`: the worker can't wait for itself.
        deadline = None if timeout is None else time.monotonic() + timeout
        waits = [*(queue.wait for queue in self.queues), _wait_for_reviews]
        return all(wait(deadline and max(0, deadline - time.monotonic())) for wait in waits)

    def flush(self, timeout: float | None) -> bool:
        is_done = self.wait(timeout)
        reported, self._reported = self._reported, sum(queue.lost for queue in self.queues)
        return is_done and reported == self._reported

    def _deliver(self, runs: list[FinishedRun]) -> int:
        return self._delivery.deliver(runs, is_behind=self.scoring.is_half_full)

    def _forward(self, endpoint: str, spans: list[Span]) -> None:
        self._senders[endpoint].put(spans, _size_of(spans))


def _wait_for_reviews(timeout: float | None) -> bool:
    if "groundspan.live.judging" not in sys.modules:  # Nothing was scored, and loading it takes time.
        return True
    from groundspan.live.judging import wait_for_reviews

    return wait_for_reviews(timeout)


def _size_of(spans: list[Span]) -> int:
    values = (value for span in list(spans) for value in list(span.attributes.values()))
    return len(spans) * _SPAN_BYTES + sum(len(value) for value in values if isinstance(value, str))


_worker = Worker()


def current() -> Worker:
    return _worker


def flush(timeout: float | None = None) -> bool:
    """Wait until every run that has ended is scored, stored, reviewed and sent.

    False if `timeout` seconds pass, or if a run was dropped, or not stored or sent, since the last call.
    """
    return _worker.flush(timeout)


@cache
def _guard_forks() -> None:
    """A child would inherit the locks and half-imported modules of a thread that it doesn't have.

    `register_at_fork` comes too late to wait for that thread: other libraries' hooks hold their locks by
    then, and a module that it goes on to import would get only the second half of its own hooks.
    """
    if not hasattr(os, "fork"):
        return
    original = os.fork

    @wraps(original)
    def fork() -> int:
        parent = _worker
        parent.scoring.pause(FORK_WAIT_SECONDS)
        try:
            return original()
        finally:
            if parent is _worker:
                parent.scoring.resume()

    os.fork = fork


def _begin_afresh() -> None:
    global _worker
    _worker = Worker()
    # A pool's worker may be forked during a run, and its own runs must not vanish into a copy of that one.
    if (span := current_span()) and span.gate is None:
        span.recording.is_over = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_begin_afresh)
