"""Sends results to an OTLP backend from a thread of its own, so that an outage there delays nothing."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from importlib import import_module
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import NonRecordingSpan, SpanContext, TraceFlags, set_span_in_context

from groundspan_core.addresses import is_web_url
from groundspan_core.errors import GroundspanError
from groundspan_core.result import Result
from groundspan_exporters.evaluations import EVENT_NAME, Evaluation, evaluations
from groundspan_exporters.otlp import signal_url, uses_grpc

_BATCH_EVENTS = 512
_MOST_EVENTS = 50_000
_PATIENCE = 2.0
_ROUNDS = 6  # In each, the exporter itself retries until its timeout.
_PAUSE = 5.0


class Forwarder:
    """Counts the events that it has `sent`, and those `lost` to a full queue or a refusing backend."""

    def __init__(self, endpoint: str, capacity: int = _MOST_EVENTS) -> None:
        check_endpoint(endpoint)
        self.sent = self.lost = 0
        self._export = _exporter(endpoint)
        self._capacity = capacity
        self._queue: deque[Evaluation] = deque()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._sending = 0
        self._stalled = False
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
                if taken:
                    self.sent += self._sending
                    self._stalled = False
                else:
                    self.lost += self._sending
                self._sending = 0
                self._changed.notify_all()

    def _send(self, batch: list[Evaluation]) -> bool:
        for _ in range(_ROUNDS):
            try:
                if self._export(batch):
                    return True
            except Exception as crash:
                logging.getLogger("groundspan").warning("could not forward results: %r", crash)
            if self._closed.wait(_PAUSE):
                break
        return False


def check_endpoint(endpoint: str) -> None:
    if not is_web_url(signal_url(endpoint, "logs")) or endpoint.endswith("://"):
        raise GroundspanError("the endpoint to forward to must look like http://localhost:4318")


def _exporter(endpoint: str) -> Callable[[list[Evaluation]], bool]:
    """The standard exporter, with no logger provider: OTEL_SDK_DISABLED and its limits don't apply."""
    api, sdk = _logs_module("opentelemetry", "logs"), _logs_module("opentelemetry.sdk", "logs")
    grpc = uses_grpc("LOGS")
    transport = _logs_module(
        f"opentelemetry.exporter.otlp.proto.{'grpc' if grpc else 'http'}", "log_exporter"
    )
    exporter = transport.OTLPLogExporter(endpoint=endpoint if grpc else signal_url(endpoint, "logs"))
    resource, scope = Resource({"service.name": "groundspan"}), InstrumentationScope("groundspan")

    def readable(event: Evaluation) -> Any:
        record = api.LogRecord(
            timestamp=event.time_ns,
            context=set_span_in_context(NonRecordingSpan(_judged_span(event))),
            event_name=EVENT_NAME,
            attributes=event.attributes,
        )
        return sdk.ReadableLogRecord(record, resource, scope)

    return lambda batch: bool(exporter.export(list(map(readable, batch))).name == "SUCCESS")


def _judged_span(event: Evaluation) -> SpanContext:
    try:
        trace_id, span_id = int(event.trace_id or "", 16), int(event.span_id or "", 16)
    except ValueError:  # a chat log has no ids, and some platforms' are not OTLP's
        trace_id = span_id = 0
    if not (0 < trace_id < 2**128 and 0 < span_id < 2**64):
        trace_id = span_id = 0
    return SpanContext(trace_id, span_id, is_remote=True, trace_flags=TraceFlags(TraceFlags.SAMPLED))


def _logs_module(package: str, name: str) -> Any:
    """Before OpenTelemetry 1.46, the modules of logs had a leading underscore."""
    try:
        return import_module(f"{package}.{name}")
    except ModuleNotFoundError:
        return import_module(f"{package}._{name}")
