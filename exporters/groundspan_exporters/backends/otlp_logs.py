"""Results as `gen_ai.evaluation.result` log events, and what OTLP's specification makes of the reply.

The SDK's exporters won't do. They retry only within their ten-second timeout, count a redirect or a partly
rejected batch as sent, and don't tell whether a batch that failed may be sent again.
"""

import gzip
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc
import requests
from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.util.re import parse_env_headers

from groundspan_core.errors import GroundspanError
from groundspan_core.otlp.event_names import with_event_name
from groundspan_exporters.backends.replies import Postponed, Refused, Reply, Send, Taken, failed_with
from groundspan_exporters.evaluations import EVENT_NAME, Evaluation
from groundspan_exporters.otlp import signal_url, uses_grpc

BATCH_EVENTS = 512

_SAMPLED = 1
_NO_LOGS = "(it takes no OTLP logs; for Phoenix or Langfuse, put phoenix+ or langfuse+ before its URL)"
_RETRIED_CODES = frozenset(
    {"CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE", "UNAVAILABLE", "DATA_LOSS"}
)
_UNANSWERED = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
_METHOD = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
# Unless told otherwise, gRPC fails calls for up to two minutes after a backend has come back.
_CHANNEL_OPTIONS = [("grpc.max_reconnect_backoff_ms", 5_000)]
_USUAL_TIMEOUT = 10.0


_Export = Callable[[ExportLogsServiceRequest], Reply]


def sender(endpoint: str) -> Send:
    """Set up by the OTEL_EXPORTER_OTLP_* variables. Nothing is sent yet."""
    _tls_files()
    export = _over_grpc(endpoint) if uses_grpc("LOGS") else _over_http(endpoint)
    return lambda batch: export(_request(batch))


def _request(batch: list[Evaluation]) -> ExportLogsServiceRequest:
    request = ExportLogsServiceRequest()
    logs = request.resource_logs.add()
    logs.resource.attributes.append(_attribute("service.name", "groundspan"))
    logs.scope_logs.add(scope={"name": "groundspan"}, log_records=map(_record, batch))
    return request


def _record(event: Evaluation) -> LogRecord:
    described: dict[str, str | float | None] = {
        "gen_ai.evaluation.name": event.name,
        "gen_ai.evaluation.score.value": event.value,
        "gen_ai.evaluation.score.label": event.label,
        "gen_ai.evaluation.explanation": event.explanation,
        **event.metadata,
    }
    record = LogRecord(
        time_unix_nano=event.time_ns,
        observed_time_unix_nano=event.time_ns,
        attributes=[_attribute(key, value) for key, value in described.items() if value is not None],
    )
    with_event_name(record, EVENT_NAME)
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


def _tls_files() -> list[str | None]:
    """The authority's certificate, our key and our certificate. Raises GroundspanError for a missing one."""
    return [_file(setting) for setting in ("CERTIFICATE", "CLIENT_KEY", "CLIENT_CERTIFICATE")]


def _over_http(endpoint: str) -> _Export:
    url, timeout, session = signal_url(endpoint, "logs"), _timeout(), requests.Session()
    authority, key, certificate = _tls_files()
    session.cert = (certificate, key) if certificate and key else certificate
    coding = {"Content-Encoding": "gzip"} if _compresses() else {}
    headers = {**_headers(), "Content-Type": "application/x-protobuf", **coding}

    def send(request: ExportLogsServiceRequest) -> Reply:
        body = gzip.compress(request.SerializeToString()) if coding else request.SerializeToString()
        try:
            response = session.post(url, body, headers=headers, timeout=timeout, verify=authority or True)
        except requests.RequestException as error:  # Its text may quote a header, and so a key.
            return (Postponed if isinstance(error, _UNANSWERED) else Refused)(type(error).__name__)
        if response.request.method != "POST":
            return Refused("it was redirected to a page")
        if 200 <= response.status_code < 300:
            return _taken(response.content)
        hint = _NO_LOGS if response.status_code in (404, 405) else _decoded(Status, response.content).message
        return failed_with(response.status_code, response.headers, hint)

    return send


def _over_grpc(endpoint: str) -> _Export:
    target, insecure = urlsplit(endpoint).netloc or endpoint, _setting("INSECURE").lower()
    compression = grpc.Compression.Gzip if _compresses() else None
    if endpoint.startswith("http://") or (insecure == "true" and not endpoint.startswith("https://")):
        channel = grpc.insecure_channel(target, _CHANNEL_OPTIONS, compression)
    else:
        files = [Path(name).read_bytes() if name else None for name in _tls_files()]
        channel = grpc.secure_channel(
            target, grpc.ssl_channel_credentials(*files), _CHANNEL_OPTIONS, compression
        )
    export, timeout, headers = channel.unary_unary(_METHOD), _timeout(), tuple(_headers().items())

    def send(request: ExportLogsServiceRequest) -> Reply:
        try:
            return _taken(export(request.SerializeToString(), timeout=timeout, metadata=headers))
        except grpc.RpcError as error:
            code, seconds = error.code().name, _retry_delay(dict(error.trailing_metadata() or ()))
            reason = f"{code} {error.details() or ''}".strip()
        if code in _RETRIED_CODES or (code == "RESOURCE_EXHAUSTED" and seconds is not None):
            return Postponed(reason, seconds or 0.0)
        return Refused(reason)

    return send


def _taken(body: bytes) -> Taken:
    partial = _decoded(ExportLogsServiceResponse, body).partial_success
    return Taken(max(partial.rejected_log_records, 0), partial.error_message)


def _retry_delay(trailers: dict[str, bytes]) -> float | None:
    for detail in _decoded(Status, trailers.get("grpc-status-details-bin", b"")).details:
        if detail.Is(RetryInfo.DESCRIPTOR):
            return float(_decoded(RetryInfo, detail.value).retry_delay.ToNanoseconds() / 1e9)
    return None


def _decoded(kind: Any, data: bytes) -> Any:
    """An empty message stands for anything else, such as a proxy's page."""
    try:
        return kind.FromString(data)
    except DecodeError:
        return kind()


def _setting(name: str) -> str:
    given = (os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}{name}", "").strip() for signal in ("LOGS_", ""))
    return next(filter(None, given), "")


def _headers() -> dict[str, str]:
    return dict(parse_env_headers(_setting("HEADERS"), liberal=True))


def _compresses() -> bool:
    return _setting("COMPRESSION").lower() == "gzip"


def _timeout() -> float:
    """In seconds, as Python's own exporters read it."""
    with suppress(ValueError):
        if 0 < (seconds := float(_setting("TIMEOUT"))) < float("inf"):
            return seconds
    return _USUAL_TIMEOUT


def _file(setting: str) -> str | None:
    name = _setting(setting)
    if name and not (Path(name).exists() and os.access(name, os.R_OK)):
        raise GroundspanError(f"{name}: the file that OTEL_EXPORTER_OTLP_{setting} names can't be read")
    return name or None
