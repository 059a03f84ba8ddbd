"""What both transports do with a request: admit it, decode it, and have it on disk before the reply."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from itertools import groupby
from typing import Any, Final

from google.protobuf.duration_pb2 import Duration
from google.rpc import code_pb2, error_details_pb2, status_pb2
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from groundspan.server.messages import log
from groundspan_core.errors import StoreError
from groundspan_core.jsontext import valid_text
from groundspan_core.masking import mask_records
from groundspan_core.otlp import OtlpError, Signal, decode_json, decode_protobuf
from groundspan_core.span import TraceRecord
from groundspan_core.store import Store
from groundspan_exporters.evaluations import is_our_evaluation

Reserve = Callable[[int], None]

RETRY_SECONDS: Final = 2
MOST_REQUESTS: Final = 64

_LEAST_BUDGET = 128 << 20
_DECODERS = 3  # Enough to decode while another waits for the disk. Each holds a request several times over.
_REASONS_SHOWN = 3
_CODES = {
    HTTPStatus.UNAUTHORIZED: code_pb2.UNAUTHENTICATED,
    HTTPStatus.FORBIDDEN: code_pb2.PERMISSION_DENIED,
    HTTPStatus.NOT_FOUND: code_pb2.NOT_FOUND,
    HTTPStatus.METHOD_NOT_ALLOWED: code_pb2.UNIMPLEMENTED,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: code_pb2.RESOURCE_EXHAUSTED,
    HTTPStatus.INTERNAL_SERVER_ERROR: code_pb2.INTERNAL,
    HTTPStatus.SERVICE_UNAVAILABLE: code_pb2.UNAVAILABLE,
}


class Refusal(Exception):
    """A request is not served. Each transport says so in its own way."""

    def __init__(self, http_status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.http_status = http_status
        self.status = status_pb2.Status(
            code=_CODES.get(http_status, code_pb2.INVALID_ARGUMENT), message=valid_text(message)
        )
        self.retry = None
        if self.status.code == code_pb2.UNAVAILABLE:
            self.retry = error_details_pb2.RetryInfo(retry_delay=Duration(seconds=RETRY_SECONDS))
            self.status.details.add().Pack(self.retry)
        elif http_status is HTTPStatus.BAD_REQUEST:
            violation = {"description": self.status.message}
            self.status.details.add().Pack(error_details_pb2.BadRequest(field_violations=[violation]))


class Intake:
    def __init__(self, store: Store, max_request_bytes: int, masks_records: bool = False) -> None:
        self.max_request_bytes = max_request_bytes
        self.budget = max(_LEAST_BUDGET, 2 * max_request_bytes)
        """How many bytes of requests may be in memory at once."""
        self.behind = False
        """Set while scoring has more to do than it may."""
        self.last_stored = 0.0
        self._store = store
        self._masks_records = masks_records
        self._lock = threading.Lock()
        self._decoders = threading.Semaphore(_DECODERS)
        self._requests = self._bytes = 0
        self._counts: Counter[tuple[str, str]] = Counter()

    @contextmanager
    def admitted(self) -> Iterator[Reserve]:
        """Holds a request's place. It must reserve its bytes as it reads them, and may be refused then."""
        held = 0

        def reserve(size: int) -> None:
            nonlocal held
            with self._lock:
                if self._bytes + size > self.budget:
                    raise _try_later("too many bytes are on their way to the disk")
                self._bytes += size
                held += size

        with self._lock:
            self._requests += 1
        try:
            if self._requests > MOST_REQUESTS:
                raise _try_later("too many requests are open at once")
            if self.behind:
                raise _try_later("scoring is too far behind")
            yield reserve
        except Refusal as refusal:
            self._count("refused", str(refusal.http_status.value), 1)
            raise
        finally:
            with self._lock:
                self._requests -= 1
                self._bytes -= held

    def check_size(self, size: int) -> None:
        if size > self.max_request_bytes:
            message = (
                f"a request may hold {self.max_request_bytes:,} bytes once decompressed; send smaller batches"
            )
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)

    def export(self, signal: Signal, data: bytes, is_json: bool = False) -> Any:
        """Store a request's records durably, and give OTLP's response."""
        with self._decoders:
            try:
                batch = decode_json(data) if is_json else decode_protobuf(data, signal)
            except OtlpError as error:
                raise Refusal(HTTPStatus.BAD_REQUEST, str(error)) from None
            # A Collector may hand forwarded results back. Kept, each would have its run scored again.
            logs = [record for record in batch.logs if not is_our_evaluation(record)]
            records: list[TraceRecord] = [*batch.spans, *logs]
            if self._masks_records:
                for _, trace in groupby(sorted(records, key=_trace_of), _trace_of):
                    mask_records(list(trace))
            try:
                self._store.add_records(records)
            except StoreError as error:
                log.error("%s; senders are told to retry", error)
                raise _try_later("the store can't be written just now") from None
        if batch.spans or logs:
            self.last_stored = time.time()
        self._count("stored", "traces", len(batch.spans))
        self._count("stored", "logs", len(logs))
        self._count("rejected", signal, len(batch.rejected))
        return _response(signal, batch.rejected)

    def counts(self, outcome: str) -> dict[str, int]:
        """Records `stored` or `rejected`, by signal; or requests `refused`, by HTTP status."""
        with self._lock:
            return {key: count for (kind, key), count in self._counts.items() if kind == outcome}

    def _count(self, outcome: str, key: str, count: int) -> None:
        with self._lock:
            self._counts[outcome, key] += count


def _trace_of(record: TraceRecord) -> str:
    return record.trace_id


def _try_later(reason: str) -> Refusal:
    """OTLP allows 429 too, but Python's HTTP exporter long dropped a batch that got one."""
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, reason)


def _response(signal: Signal, rejected: list[str]) -> Any:
    response: Any = ExportTraceServiceResponse() if signal == "traces" else ExportLogsServiceResponse()
    if rejected:
        partial = response.partial_success
        setattr(partial, "rejected_spans" if signal == "traces" else "rejected_log_records", len(rejected))
        partial.error_message = valid_text("; ".join(rejected[:_REASONS_SHOWN]))
    return response
