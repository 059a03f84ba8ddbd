"""Results as evaluation events, over both transports, and which failures are retried."""

import socket

import grpc
import pytest
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from msgspec.structs import replace
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceResponse,
)

from groundspan_core.errors import GroundspanError
from groundspan_core.otlp.event_names import event_name_of
from groundspan_core.result import Finding, Result
from groundspan_exporters import forwarding
from groundspan_exporters.backends.otlp_logs import sender
from groundspan_exporters.backends.replies import Postponed
from groundspan_exporters.forwarding import Forwarder
from support.otlp_backend import grpc_backend, http_backend

RESULT = Result(
    run_id="r",
    trace_id="a" * 32,
    span_id="b" * 16,
    verdict="fail",
    scores={"overall_score": 0.5, "silence_score": None},
    findings=[Finding(check="invented_value", severity="error", message="$9 \ud83d", span_id="c" * 16)],
)


def described(log):
    values = {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in log.attributes}
    fields = ("name", "score.value", "score.label", "explanation")
    return log.span_id.hex(), *(values.get(f"gen_ai.evaluation.{field}") for field in fields)


@pytest.mark.parametrize(("protocol", "listening"), [("http/protobuf", http_backend), ("grpc", grpc_backend)])
def test_events_are_tied_to_the_spans_that_they_judge(monkeypatch, protocol, listening):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
    with listening() as backend:
        forwarder = Forwarder(backend.endpoint)
        forwarder.add(RESULT)
        forwarder.close(60)
    assert {(event_name_of(log), log.trace_id.hex()) for log in backend.logs} == {
        ("gen_ai.evaluation.result", "a" * 32)
    }
    assert list(map(described, backend.logs)) == [
        ("b" * 16, "verdict", 0, "fail", "$9 \ufffd"),
        ("b" * 16, "overall_score", 0.5, None, None),
        ("c" * 16, "invented_value", None, "error", "$9 \ufffd"),
    ]
    assert (forwarder.sent, forwarder.lost) == (3, 0)


def test_a_run_without_otlp_ids_is_sent_untied():
    with http_backend() as backend:
        forwarder = Forwarder(f"{backend.endpoint}/v1/traces")
        for trace_id in (None, "tr-17", "a" * 40):
            forwarder.add(replace(RESULT, trace_id=trace_id))
        forwarder.close(60)
    assert [log.trace_id for log in backend.logs] == [b""] * 9


def test_a_backend_that_never_answers_holds_nobody_up_and_the_loss_is_counted():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        forwarder = Forwarder(f"127.0.0.1:{silent.getsockname()[1]}", capacity=6)
        for _ in range(100):
            forwarder.add(RESULT)
        assert forwarder.lost >= 288
        forwarder.close(0)
    assert (forwarder.sent, forwarder.lost) == (0, 300)


@pytest.mark.parametrize("endpoint", ["", "http://", "ftp://localhost", "localhost:port"])
def test_an_endpoint_that_cannot_work_is_refused(endpoint):
    with pytest.raises(GroundspanError, match="must look like"):
        Forwarder(endpoint)


@pytest.fixture
def forward(monkeypatch):
    """Sends one result, with no backoff. Gives the requests made, and the events sent and lost."""
    monkeypatch.setattr(forwarding, "_BACKOFF", (0.0,) * 3)

    def run(listening, **options):
        with listening as backend:
            forwarder = Forwarder(backend.endpoint, **options)
            forwarder.add(RESULT)
            forwarder.close(60)
        return backend.requests, forwarder.sent, forwarder.lost

    return run


DROPPED, RETRIED = (1, 0, 3), (2, 3, 0)


def retry_info(**delay):
    status = Status()
    status.details.add().Pack(RetryInfo(retry_delay=delay))
    return [("grpc-status-details-bin", status.SerializeToString())]


@pytest.mark.parametrize("status", [400, 401, 403, 404, 408, 413, 415, 429, 500, 501, 502, 503, 504, 505])
def test_only_four_http_statuses_are_retried(forward, status):
    expected = RETRIED if status in (429, 502, 503, 504) else DROPPED
    assert forward(http_backend((status, {"Retry-After": "0"}, b"<html>"))) == expected


@pytest.mark.parametrize("code", [code for code in grpc.StatusCode if code.name != "OK"], ids=str)
def test_grpc_codes_are_retried_as_the_specification_lists_them(forward, monkeypatch, code):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    listed = ("CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE", "UNAVAILABLE", "DATA_LOSS")
    assert forward(grpc_backend((code, []))) == (RETRIED if code.name in listed else DROPPED)
    can_recover = code.name in (*listed, "RESOURCE_EXHAUSTED")
    assert forward(grpc_backend((code, retry_info(nanos=1)))) == (RETRIED if can_recover else DROPPED)


def test_a_hang_up_is_retried_and_retries_end(forward):
    assert forward(http_backend(None)) == RETRIED
    assert forward(http_backend(*[(503,)] * 9)) == (3, 0, 3)


def test_a_redirect_counts_only_if_the_events_follow_it(forward):
    assert forward(http_backend((307, {"Location": "/v1/logs"}))) == (2, 3, 0)
    assert forward(http_backend((302, {"Location": "/login"}))) == DROPPED


def test_a_partial_success_is_counted_and_explained_and_not_retried(forward):
    partial = {"rejected_log_records": 2, "error_message": "too \x1b[2Jold"}
    body = ExportLogsServiceResponse(partial_success=partial).SerializeToString()
    said = []
    assert forward(http_backend((200, {}, body)), on_fault=said.append) == (1, 1, 2)
    assert said == [r"the backend for results: too \x1b[2Jold"]


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [
        ("120", 120, 120),
        ("Fri, 01 Jan 2300 00:00:00 GMT", 1e9, 1e11),
        ("Mon, 01 Jan 2001 00:00:00 GMT", 0, 0),
        ("soon", 0, 0),
    ],
)
def test_retry_after_is_read_as_seconds_or_a_date(header, least, most):
    with http_backend((429, {"Retry-After": header})) as backend:
        assert least <= sender(backend.endpoint)([]).seconds <= most


def test_a_grpc_backend_names_its_pause_in_the_status(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    with grpc_backend((grpc.StatusCode.UNAVAILABLE, retry_info(seconds=30, nanos=500_000_000))) as backend:
        assert sender(backend.endpoint)([]) == Postponed("UNAVAILABLE no", 30.5)


def test_nothing_is_sent_during_a_pause_that_the_backend_asked_for(monkeypatch):
    monkeypatch.setattr(forwarding, "_BACKOFF", (0.0,) * 3)
    with http_backend((503, {"Retry-After": "600"})) as backend:
        forwarder = Forwarder(backend.endpoint)
        forwarder.add(RESULT)
        forwarder.close(0.5)
    assert (backend.logs, forwarder.sent, forwarder.lost) == ([], 0, 3)


@pytest.mark.parametrize(("protocol", "listening"), [("http/protobuf", http_backend), ("grpc", grpc_backend)])
def test_the_standard_variables_set_headers_and_compression(monkeypatch, protocol, listening):
    settings = {"PROTOCOL": protocol, "HEADERS": "a=1", "LOGS_HEADERS": "Key=b%20c", "COMPRESSION": "gzip"}
    for name, value in settings.items():
        monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{name}", value)
    with listening() as backend:
        forwarder = Forwarder(backend.endpoint)
        forwarder.add(RESULT)
        forwarder.close(60)
    assert (len(backend.logs), backend.headers["key"], "a" in backend.headers) == (3, "b c", False)


def test_a_missing_certificate_is_named_at_the_start(monkeypatch, tmp_path):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", str(tmp_path / "ca.pem"))
    with pytest.raises(GroundspanError, match=r"ca\.pem: the file that OTEL_EXPORTER_OTLP_CERTIFICATE"):
        forwarding.check_endpoint("https://127.0.0.1:4318")
