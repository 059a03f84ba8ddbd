"""Kinds of file: protobuf, compression, console output, CSV and Parquet."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import StatusCode, set_span_in_context

from groundspan_core import limits
from groundspan_core.otlp.sdk import from_sdk
from groundspan_core.span import LogRecord
from groundspan_normalizers import read
from support.dumps import chat_log, otlp_trace
from support.reading import read_bytes, read_clean

LINES = "".join(json.dumps(chat_log(f"run-{number}")) + "\n" for number in range(3)).encode()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def prefixed(*messages):
    return b"".join(len(message).to_bytes(4) + message for message in messages)


def parquet(table):
    sink = io.BytesIO()
    pq.write_table(table, sink)
    return sink.getvalue()


@pytest.fixture(scope="module")
def sent():
    tracer = TracerProvider().get_tracer("")
    times = {"start_time": 1_700_000_000_000_001_000}
    agent = tracer.start_span("agent", **times)
    tool = tracer.start_span(
        "tool", set_span_in_context(agent), attributes={"a.b": "é\n}", "n": [1]}, **times
    )
    tool.add_event("seen", {"n": 2}, times["start_time"])
    tool.set_status(StatusCode.ERROR, "boom")
    for span in (tool, agent):
        span.end(1_700_000_001_000_000_000)
    return [tool, agent]


@pytest.fixture(scope="module")
def messages(sent):
    return [encode_spans([span]).SerializeToString() for span in sent]


@pytest.mark.parametrize(
    "pack",
    [
        b"".join,
        lambda each: prefixed(*each),
        lambda each: prefixed(*map(zstd, each)),
        lambda each: gzip.compress(b"".join(each)),
    ],
)
def test_protobuf(sent, messages, pack):
    assert read_clean(pack(messages)) == list(map(from_sdk, sent))


@pytest.mark.parametrize("pack", [b"".join, lambda each: prefixed(*each)])
def test_a_cut_protobuf_file_costs_its_last_message(messages, pack):
    spans, [(_, cause)] = read_bytes(pack(messages)[:-9])
    assert [span.name for span in spans] == ["tool"]
    assert cause.endswith("2: it is cut short")


def test_the_collector_mixes_signals_in_one_file(messages):
    log = {"trace_id": b"t" * 16, "span_id": b"s" * 8, "body": {"string_value": "Hi"}}
    logs = LogsData(resource_logs=[{"scope_logs": [{"log_records": [log]}]}])
    metric = {"name": "calls", "sum": {"data_points": [{"as_int": 1}]}}
    metrics = MetricsData(resource_metrics=[{"scope_metrics": [{"metrics": [metric]}]}])
    span, found = read_clean(prefixed(messages[0], metrics.SerializeToString(), logs.SerializeToString()))
    assert (span.name, found) == ("tool", LogRecord("74" * 16, "73" * 8, body="Hi"))


def test_the_collector_compresses_each_json_message():
    requests = [json.dumps(request).encode() for request in otlp_trace(1)]
    assert read_clean(prefixed(*map(zstd, requests))) == read_clean(b"\n".join(requests))


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        zstd,
        lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
        lambda data: zstd(data[:99]) + zstd(data[99:]),
        lambda data: gzip.compress(zstd(data.decode().encode("utf-16"))),
        lambda data: data.decode().encode("utf-16-le"),
        lambda data: data.decode().encode("utf-16-be"),
        lambda data: data.decode().encode("utf-32"),
        lambda data: b"\n" * 200_000 + data,
    ],
)
def test_wrappings_change_nothing(pack):
    assert [run.run_id for run in read_clean(pack(LINES))] == ["run-0", "run-1", "run-2"]


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_cut_archive_keeps_what_precedes_the_cut(pack):
    runs, faults = read_bytes(pack(LINES * 50) + pack(LINES)[:-30])
    assert len(runs) >= 100
    assert any("cut short" in cause for _, cause in faults)


@pytest.mark.parametrize(
    "pack", [zstd, lambda data: gzip.compress(gzip.compress(data)), lambda data: prefixed(zstd(data))]
)
def test_a_bomb_is_refused(pack, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    runs, [(_, cause)] = read_bytes(pack(b"\n" * 4_000_000))
    assert not runs
    assert cause.startswith("expands to over 500 times its size")


def test_python_console_output_among_other_output(sent):
    tool, agent = (span.to_json() for span in sent)
    text = f'Starting\n{tool}\n{{\n  "total": 3\n}}\nThe answer: {agent}\nDone'
    assert read_clean(text.replace("\n", "\r\n")) == list(map(from_sdk, sent))


def test_a_cut_console_span_costs_that_span(sent):
    tool, agent = (span.to_json() for span in sent)
    spans, faults = read_bytes(f"Starting\n{tool[:300]}\n{agent}")
    assert ([span.name for span in spans], [line for line, _ in faults]) == (["agent"], [2])


def test_node_console_output():
    (span,) = read_clean(
        r"""listening
{
  resource: { attributes: { 'service.name': 'shop' } },
  instrumentationScope: { name: 'ai', version: undefined },
  traceId: '000000000000000000000000000000ab',
  parentSpanContext: { traceId: '000000000000000000000000000000ab', spanId: '0000000000000001' },
  name: 'ai.toolCall',
  id: '0000000000000002',
  kind: 0,
  timestamp: 1700000000000000,
  duration: 2801.5,
  attributes: {
    'ai.prompt': "it's\n" +
      `"done": it's \x07`,
    long: 'ab'... 900 more characters,
    list: [ 1, -2.5, ... 7 more items ]
  },
  status: { code: 2, message: 'boom' },
  events: [ { name: 'exception', attributes: [Object], time: [ 1700000000, 5 ] } ],
  links: []
}"""
    )
    assert (span.parent_id, span.scope, span.kind, span.status) == (f"{1:016x}", "ai", 1, 2)
    assert (span.end_ns - span.start_ns, span.events[0].time_ns) == (2_801_500, 1_700_000_000_000_000_005)
    assert span.attributes == {
        "ai.prompt": "it's\n\"done\": it's \a",
        "long": "ab...[truncated]",
        "list": [1, -2.5, "...[truncated]"],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "names",
    [
        ("Question", "Evidence", "Answer"),
        ("user_input", "retrieved_contexts", "response"),
        ("input", "retrieval_context", "actual_output"),
    ],
)
def test_csv_records(names, delimiter, encoding):
    text = io.StringIO()
    rows = [
        ["Our test set"],
        [],
        ["ID", *names],
        ["a", "Wer?", repr(["Zoë, 3", 'a "b"']), "Zoë\r\n\r\nist"],
        [""] * 4,
    ]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    (run,) = read_clean(text.getvalue().encode(encoding))
    assert run.record == {
        "id": "a",
        "question": "Wer?",
        "evidence": ["Zoë, 3", 'a "b"'],
        "answer": "Zoë\n\nist",
    }


@pytest.mark.parametrize("broken", ["x,cut", "x,one,too,many", 'x,"a"b,c', 'x,"never closed,c'])
def test_a_broken_csv_row_costs_that_row(broken):
    runs, faults = read_bytes(f'id,evidence,answer\na,"e\ne",1\n{broken}\nb,e,2\nc,"e",3\n')
    assert ([run.run_id for run in runs], [line for line, _ in faults]) == (["a", "b", "c"], [4])


PHOENIX = {
    "name": ["agent", "llm"],
    "span_kind": ["AGENT", "LLM"],
    "parent_id": [None, "a" * 16],
    "start_time": [datetime(2025, 1, 1, tzinfo=UTC)] * 2,
    "status_code": ["OK", "ERROR"],
    "context.span_id": ["a" * 16, "b" * 16],
    "context.trace_id": ["c" * 32] * 2,
    "attributes.llm.input_messages": [
        None,
        [{"message.role": "user", "message.tool_calls": [{"tool_call.id": "1"}]}],
    ],
}


def phoenix_csv():
    text = io.StringIO()
    csv.writer(text).writerows([PHOENIX, *zip(*PHOENIX.values(), strict=True)])
    return text.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        parquet(pa.table(PHOENIX)),
        gzip.compress(parquet(pa.table(PHOENIX))),
        phoenix_csv(),
        json.dumps({name: dict(enumerate(cells)) for name, cells in PHOENIX.items()}, default=str),
    ],
    ids=["parquet", "gzip", "csv", "columns"],
)
def test_a_phoenix_table(data):
    agent, model = read_clean(data)
    assert (agent.parent_id, agent.start_ns) == (None, 1_735_689_600 * 10**9)
    assert (agent.attributes, model.parent_id, model.status) == (
        {"openinference.span.kind": "AGENT"},
        "a" * 16,
        2,
    )
    assert model.attributes == {
        "openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.tool_calls.0.tool_call.id": "1",
    }


def test_a_span_table_with_binary_ids_maps_and_nanoseconds(tmp_path):
    table = {
        "TraceId": [b"t" * 16],
        "SpanId": [b"s" * 8],
        "Timestamp": pa.array([1_700_000_000_000_000_001], pa.timestamp("ns")),
        "Duration": [7],
        "SpanAttributes": pa.array([[("a", "b")]], pa.map_(pa.string(), pa.string())),
    }
    (tmp_path / "spans").write_bytes(parquet(pa.table(table)))
    (span,) = read(tmp_path / "spans", pytest.fail)
    assert (span.span_id, span.end_ns, span.attributes) == ("73" * 8, 1_700_000_000_000_000_008, {"a": "b"})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (parquet(pa.table(PHOENIX))[:-9], "is damaged"),
        (b"PK\x03\x04\0", "is a zip archive"),
        (b"\x89PNG\0\0", "holds binary data"),
        (gzip.compress(b""), "is empty"),
        (b"\x08\0\0\0\n", "cut short"),
        (b"id,answer,answer,evidence\n", "two columns are named 'answer'"),
    ],
    ids=range(6),
)
def test_what_is_not_read_is_named(data, cause):
    records, [(_, told)] = read_bytes(data)
    assert not records
    assert cause in told
