"""Sends results to an OTLP backend from a thread of its own, so that an outage there delays nothing."""

import random
import threading
from collections import deque
from collections.abc import Callable

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from groundspan_core.addresses import is_web_url
from groundspan_core.errors import GroundspanError
from groundspan_core.result import Result
from groundspan_core.text import clipped
from groundspan_exporters.evaluations import EVENT_NAME, Evaluation, evaluations
from groundspan_exporters.log_sender import Postponed, Refused, Reply, Taken, log_sender, tls_files
from groundspan_exporters.otlp import signal_url
from groundspan_exporters.text import inert

_BATCH_EVENTS = 512
_MOST_EVENTS = 50_000
_PATIENCE = 2.0
_BACKOFF = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 0.0)
"""Seconds to wait after each attempt, unless the backend asks for more."""
_LONGEST_PAUSE = 3_600.0
_LONGEST_REASON = 200
_SAMPLED = 1


class Forwarder:
    """Counts the events that it has `sent`, and those `lost` to a full queue or a refusing backend.

    `on_fault` is told why, on the forwarder's thread.
    """

    def __init__(
        self, endpoint: str, capacity: int = _MOST_EVENTS, on_fault: Callable[[str], object] = lambda _: None
    ) -> None:
        check_endpoint(endpoint)
        self.sent = self.lost = 0
        self._export = log_sender(endpoint)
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
                batch = [self._queue.popleft() for _ in range(min(len(self._queue), _BATCH_EVENTS))]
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
            return self._export(_request(batch))
        except Exception as crash:
            return Refused(type(crash).__name__)

    def _explain(self, reason: str) -> None:
        """A fault is named once for as long as it lasts."""
        if reason and reason != self._last_reason:
            self._on_fault(f"the backend for results: {inert(clipped(reason, _LONGEST_REASON))}")
        self._last_reason = reason


def check_endpoint(endpoint: str) -> None:
    if not is_web_url(signal_url(endpoint, "logs")) or endpoint.endswith("://"):
        raise GroundspanError("the endpoint to forward to must look like http://localhost:4318")
    tls_files()


def _request(batch: list[Evaluation]) -> ExportLogsServiceRequest:
    request = ExportLogsServiceRequest()
    logs = request.resource_logs.add()
    logs.resource.attributes.append(_attribute("service.name", "groundspan"))
    logs.scope_logs.add(scope={"name": "groundspan"}, log_records=map(_record, batch))
    return request


def _record(event: Evaluation) -> LogRecord:
    record = LogRecord(
        time_unix_nano=event.time_ns,
        observed_time_unix_nano=event.time_ns,
        event_name=EVENT_NAME,
        attributes=[_attribute(key, value) for key, value in event.attributes.items()],
    )
    try:
        trace_id, span_id = int(event.trace_id or "", 16), int(event.span_id or "", 16)
    except ValueError:  # a chat log has no ids, and some platforms' are not OTLP's
        return record
    if 0 < trace_id < 2**128 and 0 < span_id < 2**64:
        record.trace_id, record.span_id, record.flags = trace_id.to_bytes(16), span_id.to_bytes(8), _SAMPLED
    return record


def _attribute(key: str, value: str | float) -> KeyValue:
    held = AnyValue(string_value=value) if isinstance(value, str) else AnyValue(double_value=value)
    return KeyValue(key=key, value=held)
