"""Results as evaluation events, through the real exporters."""

import socket

import pytest
from msgspec.structs import replace

from groundspan_core.errors import GroundspanError
from groundspan_core.result import Finding, Result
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
    assert {(log.event_name, log.trace_id.hex()) for log in backend.logs} == {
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
