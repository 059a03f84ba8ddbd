"""Sends results to a backend from a thread of its own, so that an outage there delays nothing."""

import random
import threading
from collections import deque
from collections.abc import Callable

from groundspan_core.addresses import is_web_url
from groundspan_core.errors import GroundspanError
from groundspan_core.result import Result
from groundspan_core.text import clipped
from groundspan_exporters.backends import langfuse, otlp_logs, phoenix
from groundspan_exporters.backends.replies import Postponed, Refused, Reply, Send, Taken
from groundspan_exporters.evaluations import Evaluation, evaluations
from groundspan_exporters.otlp import signal_url
from groundspan_exporters.text import inert

_MOST_EVENTS = 50_000
_PATIENCE = 2.0
_BACKOFF = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 0.0)
"""Seconds to wait after each attempt, unless the backend asks for more."""
_LONGEST_PAUSE = 3_600.0
_LONGEST_REASON = 200


class Forwarder:
    """Counts the events that it has `sent`, and those `lost` to a full queue or a refusing backend.

    `on_fault` is told why, on the forwarder's thread.
    """

    def __init__(
        self, endpoint: str, capacity: int = _MOST_EVENTS, on_fault: Callable[[str], object] = lambda _: None
    ) -> None:
        self.sent = self.lost = 0
        self._export, self._batch_size = _sender(endpoint)
        self._capacity, self._on_fault = capacity, on_fault
        self._queue: deque[Evaluation] = deque()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._sending = 0
        self._stalled = False
        self._last_reason = ""
        threading.Thread(target=self._send_all, name="groundspan-forward", daemon=True).start()

    def add(self, result: Result, wait: bool = False) -> None:
        """With `wait`, a full queue holds the caller up for as long as the backend keeps taking events."""
        events = list(evaluations(result))
        with self._changed:
            if wait and not self._stalled:
                self._stalled = not self._changed.wait_for(
                    lambda: len(self._queue) < self._capacity, _PATIENCE
                )
            if len(self._queue) < self._capacity:
                self._queue += events
                self._changed.notify_all()
            else:
                self.lost += len(events)

    def close(self, patience: float = 5.0) -> None:
        """Send what is left. Gives up once the backend has taken nothing for `patience` seconds."""
        with self._changed:
            while self._queue or self._sending:
                before = self.sent + self.lost
                if not self._changed.wait_for(lambda: self.sent + self.lost > before, patience):  # noqa: B023
                    break
            self.lost += len(self._queue) + self._sending
            self._queue.clear()
            self._sending = 0
            self._closed.set()
            self._changed.notify_all()

    def _send_all(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closed.is_set())
                if self._closed.is_set():
                    return
                batch = [self._queue.popleft() for _ in range(min(len(self._queue), self._batch_size))]
                self._sending = len(batch)
            taken = self._send(batch)
            with self._changed:
                taken = min(taken, self._sending)  # Nothing, if `close` has given up on them.
                self.sent += taken
                self.lost += self._sending - taken
                self._stalled &= not taken
                self._sending = 0
                self._changed.notify_all()

    def _send(self, batch: list[Evaluation]) -> int:
        """How many of the events the backend took."""
        for backoff in _BACKOFF:
            reply = self._attempt(batch)
            self._explain(reply.reason)
            if not isinstance(reply, Postponed):
                return max(len(batch) - reply.rejected, 0) if isinstance(reply, Taken) else 0
            pause = max(reply.seconds, backoff) * random.uniform(1, 1.2)
            if self._closed.wait(min(pause, _LONGEST_PAUSE)):
                break
        return 0

    def _attempt(self, batch: list[Evaluation]) -> Reply:
        try:
            return self._export(batch)
        except Exception as crash:
            return Refused(type(crash).__name__)

    def _explain(self, reason: str) -> None:
        """A fault is named once for as long as it lasts."""
        if reason and reason != self._last_reason:
            self._on_fault(f"the backend for results: {inert(clipped(reason, _LONGEST_REASON))}")
        self._last_reason = reason


def check_endpoint(endpoint: str) -> None:
    """Raises GroundspanError for one that can't work. Nothing is sent."""
    _sender(endpoint)


def _sender(endpoint: str) -> tuple[Send, int]:
    """With the most events that go in one request."""
    name, plus, url = endpoint.partition("+")
    if backend := {"phoenix": phoenix, "langfuse": langfuse}.get(name):
        if plus and not is_web_url(url):
            raise GroundspanError(f"the endpoint to forward to must look like {name}+https://example.com")
        return backend.sender(url or None), backend.BATCH_EVENTS
    if not is_web_url(signal_url(endpoint, "logs")) or endpoint.endswith("://"):
        raise GroundspanError(
            "the endpoint to forward to must look like http://localhost:4318, or be phoenix or langfuse"
        )
    return otlp_logs.sender(endpoint), otlp_logs.BATCH_EVENTS
