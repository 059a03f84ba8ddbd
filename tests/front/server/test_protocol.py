"""The receiver against the OTLP specification, with the real exporters."""

import gzip
import json
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import grpc
import pyarrow as pa
import pytest
from google.rpc import error_details_pb2, status_pb2
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from groundspan.server.intake import MOST_REQUESTS
from groundspan_core.result import Result
from groundspan_core.span import LogRecord
from groundspan_core.store import Store
from groundspan_exporters.forwarding import Forwarder
from support.dumps import INVENTED, agent_spans, otlp_trace
from support.serving import JSON, SERVE, eventually, one_request, serving

PROTOBUF = {"Content-Type": "application/x-protobuf"}
ZSTD = JSON | {"Content-Encoding": "zstd"}
ZIPPED = JSON | {"Content-Encoding": "gzip"}
TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
LOGS = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
TOO_MUCH = b" " * (2**20 + 1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("store"), "--max-request-mib", "1") as running:
        yield running


def call(server, method, data, **options):
    with grpc.insecure_channel(server.grpc) as channel:
        return channel.unary_unary(method)(data, timeout=60, **options)


@pytest.mark.parametrize(
    "exporter",
    [
        lambda server: HttpExporter(f"{server.url}/v1/traces", timeout=60),
        lambda server: HttpExporter(f"{server.url}/v1/traces", timeout=60, compression=Compression.Gzip),
        lambda server: GrpcExporter(server.grpc, insecure=True, timeout=60),
        lambda server: GrpcExporter(
            server.grpc, insecure=True, timeout=60, compression=grpc.Compression.Gzip
        ),
    ],
    ids=["http", "http gzip", "grpc", "grpc gzip"],
)
def test_a_run_from_a_real_exporter_is_scored(server, exporter):
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter(server)))
    tracer = provider.get_tracer("test")
    (name, attributes), *children = agent_spans(INVENTED)
    with tracer.start_as_current_span(name, attributes=attributes) as root:
        for name, attributes in children:
            tracer.start_span(name, attributes=attributes).end()
    provider.shutdown()
    result = eventually(lambda: server.result(root.get_span_context().trace_id))
    assert result["verdict"] == "fail"
    assert "invented_argument" in [finding["check"] for finding in result["findings"]]


def test_a_decorated_agent_in_another_process_is_scored(server):
    agent = f"""
import groundspan
lookup = groundspan.tool(lambda order_id: {{"total": 12.5}})

@groundspan.observe(name="remote", endpoint={server.url!r})
def answer(question):
    lookup("ORD-48213")
    return "The total is $98.40."

answer("What does ORD-48213 cost?")
groundspan.flush()
"""
    subprocess.run(
        [sys.executable, "-c", "import os; os.environ['GROUNDSPAN_MODE'] = 'export'" + agent], check=True
    )
    [run] = eventually(lambda: server.get("/api/runs?agent=remote")["runs"])
    assert (run["verdict"], run["answer"]) == ("fail", "The total is $98.40.")


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "words"),
    [
        ("/v1/traces", b'{"resourceSpans": [', JSON, 400, "JSON"),
        ("/v1/traces", b'{"resourceSpans": 3}', JSON, 400, "OTLP"),
        ("/v1/traces", b"not gzip", ZIPPED, 400, "gzip"),
        ("/v1/traces", gzip.compress(b"{}")[:-3], ZIPPED, 400, "cut short"),
        ("/v1/traces", TOO_MUCH, JSON, 413, "1,048,576"),
        ("/v1/traces", [TOO_MUCH[:9], TOO_MUCH], JSON, 413, "1,048,576"),
        ("/v1/logs", gzip.compress(TOO_MUCH), ZIPPED, 413, "decompressed"),
        ("/v1/traces", b"not zstd", ZSTD, 400, "zstd"),
        ("/v1/traces", pa.compress(b"{}", "zstd", asbytes=True)[:-1], ZSTD, 400, "cut short"),
        ("/v1/logs", pa.compress(TOO_MUCH, "zstd", asbytes=True), ZSTD, 413, "decompressed"),
        ("/v1/traces", b"{}", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        ("/v1/traces", b"{}", JSON | {"Content-Encoding": "br"}, 415, "Content-Encoding"),
        ("/v1/metrics", b"{}", JSON, 404, "/v1/traces"),
        ("/v1/traces", None, {}, 405, "posted"),
    ],
    ids=lambda value: value if isinstance(value, int | str) else "",
)
def test_a_bad_request_gets_a_status_that_says_why(server, path, body, headers, status, words):
    response = server.request(path, body, headers)
    assert (response.status, response.getheader("Content-Type")) == (status, "application/json")
    assert words in json.loads(response.body)["message"]
    assert response.getheader("Retry-After") is None


def test_broken_protobuf_is_refused_in_protobuf(server):
    response = server.request("/v1/traces", b"\xff\xff", PROTOBUF)
    assert (response.status, response.getheader("Content-Type")) == (400, "application/x-protobuf")
    [detail] = status_pb2.Status.FromString(response.body).details
    assert detail.Is(error_details_pb2.BadRequest.DESCRIPTOR)


@pytest.mark.parametrize(
    ("body", "headers", "reply"),
    [
        (b"", PROTOBUF, b""),
        (b'{"later": 1}', {"Content-Type": "Application/JSON; charset=utf-8"}, b"{}"),
        (gzip.compress(b"{") + gzip.compress(b"}"), ZIPPED, b"{}"),
        (gzip.compress(b"{}".ljust(2**20)), ZIPPED, b"{}"),
        (pa.compress(b"{", "zstd", asbytes=True) + pa.compress(b"}", "zstd", asbytes=True), ZSTD, b"{}"),
    ],
    ids=["empty", "unknown field", "two gzip members", "exactly the limit", "two zstd frames"],
)
def test_a_request_without_spans_succeeds(server, body, headers, reply):
    response = server.request("/v1/traces", body, headers)
    assert (response.status, response.body) == (200, reply)


def test_a_bad_span_costs_only_itself(server):
    bad = otlp_trace(2)[:1]
    bad[0]["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["traceId"] = "nonsense"
    response = server.request("/v1/traces", one_request(bad + otlp_trace(1)), JSON)
    partial = json.loads(response.body)["partialSuccess"]
    assert (response.status, partial["rejectedSpans"]) == (200, "1")
    assert "nonsense" in partial["errorMessage"]
    assert eventually(lambda: server.result(1))["verdict"] == "pass"

    spans = [{"trace_id": b"short", "span_id": b"s" * 8}, {"trace_id": b"t" * 16, "span_id": b"s" * 8}]
    request = ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": spans}]}])
    reply = ExportTraceServiceResponse.FromString(call(server, TRACES, request.SerializeToString()))
    assert reply.partial_success.rejected_spans == 1


def test_logs_are_stored_from_both_transports(server):
    def logs(name):
        records = [{"trace_id": b"l" * 16, "span_id": b"s" * 8, "event_name": name}, {"trace_id": b"short"}]
        request = ExportLogsServiceRequest(resource_logs=[{"scope_logs": [{"log_records": records}]}])
        return request.SerializeToString()

    for reply in (server.request("/v1/logs", logs("http"), PROTOBUF).body, call(server, LOGS, logs("grpc"))):
        assert ExportLogsServiceResponse.FromString(reply).partial_success.rejected_log_records == 1
    stored = {each.event_name for each in Store(server.store).records() if isinstance(each, LogRecord)}
    assert stored == {"http", "grpc"}


def test_forwarded_results_that_come_back_are_taken_and_not_kept(server):
    forwarder = Forwarder(server.url)
    forwarder.add(Result(run_id="r", trace_id="e" * 32, span_id="f" * 16, verdict="pass"))
    forwarder.close(60)
    assert (forwarder.sent, forwarder.lost) == (1, 0)
    assert "e" * 32 not in {record.trace_id for record in Store(server.store).records()}


@pytest.mark.parametrize(
    ("data", "compression", "code"),
    [
        (b"\xff\xff", None, "INVALID_ARGUMENT"),
        (TOO_MUCH, None, "RESOURCE_EXHAUSTED"),
        (TOO_MUCH, grpc.Compression.Gzip, "RESOURCE_EXHAUSTED"),
    ],
    ids=["broken", "large", "large once unzipped"],
)
def test_grpc_refuses_for_good(server, data, compression, code):
    with pytest.raises(grpc.RpcError) as refused:
        call(server, TRACES, data, compression=compression)
    assert refused.value.code().name == code
    assert "google.rpc.retryinfo-bin" not in dict(refused.value.trailing_metadata() or ())


def test_a_crowded_server_asks_for_a_retry_and_then_recovers(server):
    def refusal():
        response = server.request("/v1/traces", b"{}", JSON)
        return response if response.status != 200 else None

    with ExitStack() as stack:
        for _ in range(MOST_REQUESTS):
            unfinished = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port)))
            unfinished.request("POST", "/v1/traces", b"{", JSON | {"Content-Length": "2"})
        response = eventually(refusal)
        assert (response.status, response.getheader("Retry-After")) == (503, "2")
        with pytest.raises(grpc.RpcError) as refused:
            call(server, TRACES, b"")
    assert refused.value.code() is grpc.StatusCode.UNAVAILABLE
    status = status_pb2.Status.FromString(dict(refused.value.trailing_metadata())["grpc-status-details-bin"])
    assert status.details[0].Is(error_details_pb2.RetryInfo.DESCRIPTOR)
    eventually(lambda: refusal() is None)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:4318"}, 200),
        ({"Host": "[::1]:4318"}, 200),
        ({"Host": "localhost:4318", "Origin": "http://localhost:4318"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Host": "localhost:4318", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
    ids=str,
)
def test_without_a_token_a_foreign_host_or_origin_is_refused(server, headers, status):
    assert server.request("/api/runs", headers=headers).status == status
    assert server.request("/v1/traces", b"{}", JSON | headers).status == status


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=x", "cursor=1", "verdict=good", "since=yesterday", "verdikt=fail"]
)
def test_the_api_names_a_bad_parameter(server, query):
    response = server.request(f"/api/runs?{query}")
    assert response.status == 400
    assert query.partition("=")[0] in json.loads(response.body)["message"]


def test_the_api_reads_times_as_people_write_them(server):
    assert server.send(otlp_trace(3)) == 200
    eventually(lambda: server.result(3))
    totals = {
        query: server.get(f"/api/counts?trace_id={3:032x}&{query}")["runs"]
        for query in ("until=1970-01-02", "since=1970-01-01T01:00:00+01:00", "since=1970-01-01T00:00:01Z")
    }
    assert list(totals.values()) == [1, 1, 0]


def test_a_second_server_on_the_store_is_refused(server):
    second = subprocess.run([*SERVE, "--store", server.store], capture_output=True, text=True, timeout=120)
    assert second.returncode == 2
    assert "another `groundspan serve`" in second.stderr
