"""One attempt to export log records, and what OTLP's specification makes of the reply.

The SDK's exporters report only success or failure, which hides whether a batch may be sent again.
"""

import gzip
import os
import time
from calendar import timegm
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, NamedTuple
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
from opentelemetry.util.re import parse_env_headers

from groundspan_core.errors import GroundspanError
from groundspan_exporters.otlp import signal_url, uses_grpc

_RETRIED_STATUSES = frozenset({429, 502, 503, 504})
_RETRIED_CODES = frozenset(
    {"CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE", "UNAVAILABLE", "DATA_LOSS"}
)
_UNANSWERED = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
_METHOD = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
# Unless told otherwise, gRPC fails calls for up to two minutes after a backend has come back.
_CHANNEL_OPTIONS = [("grpc.max_reconnect_backoff_ms", 5_000)]
_USUAL_TIMEOUT = 10.0


class Taken(NamedTuple):
    """The backend has the batch, but for any records that it `rejected`."""

    rejected: int = 0
    reason: str = ""


class Refused(NamedTuple):
    """The batch must not be sent again."""

    reason: str


class Postponed(NamedTuple):
    """The batch may be sent again, though not for these `seconds`."""

    reason: str
    seconds: float = 0.0


Reply = Taken | Refused | Postponed
Send = Callable[[ExportLogsServiceRequest], Reply]


def log_sender(endpoint: str) -> Send:
    """Set up by the OTEL_EXPORTER_OTLP_* variables. Nothing is sent yet."""
    return _over_grpc(endpoint) if uses_grpc("LOGS") else _over_http(endpoint)


def tls_files() -> list[str | None]:
    """The authority's certificate, our key and our certificate. Raises GroundspanError for a missing one."""
    return [_file(setting) for setting in ("CERTIFICATE", "CLIENT_KEY", "CLIENT_CERTIFICATE")]


def _over_http(endpoint: str) -> Send:
    url, timeout, session = signal_url(endpoint, "logs"), _timeout(), requests.Session()
    authority, key, certificate = tls_files()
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
        reason = f"HTTP {response.status_code} {_decoded(Status, response.content).message}".strip()
        if response.status_code in _RETRIED_STATUSES:
            return Postponed(reason, _retry_after(response.headers.get("Retry-After", "")))
        return Refused(reason)

    return send


def _over_grpc(endpoint: str) -> Send:
    target, insecure = urlsplit(endpoint).netloc or endpoint, _setting("INSECURE").lower()
    compression = grpc.Compression.Gzip if _compresses() else None
    if endpoint.startswith("http://") or (insecure == "true" and not endpoint.startswith("https://")):
        channel = grpc.insecure_channel(target, _CHANNEL_OPTIONS, compression)
    else:
        files = [Path(name).read_bytes() if name else None for name in tls_files()]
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


def _retry_after(header: str) -> float:
    """It gives seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(timegm(parsedate_to_datetime(header).utctimetuple()) - time.time(), 0.0)
    return 0.0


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
