import math

import pytest
from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import Link, StatusCode

from groundspan_core.otlp import OtlpError, decode_json, decode_protobuf


@pytest.fixture
def message():
    tracer = TracerProvider().get_tracer("scope")
    values = {"text": "", "n": 0, "x": 1.5, "flag": False, "list": ["a"], "far": -math.inf, "nan": math.nan}
    first = tracer.start_span("first")
    second = tracer.start_span("second", attributes=values, links=[Link(first.context, {"why": "after"})])
    second.add_event("seen", {"n": 2})
    second.set_status(StatusCode.ERROR, "boom")
    first.end()
    second.end()
    request = encode_spans([first, second])
    request.resource_spans[0].resource.attributes.add(key="raw", value={"bytes_value": b"\xff\0"})
    return request


def test_it_gives_the_spans_of_the_json_form(message):
    batch = decode_protobuf(message.SerializeToString(), "traces")
    assert batch == decode_json(MessageToJson(message))
    assert [span.name for span in batch.spans] == ["first", "second"]


@pytest.mark.parametrize(
    ("field", "value"), [("trace_id", b"short"), ("span_id", bytes(8)), ("end_time_unix_nano", 2**63)]
)
def test_one_bad_span_is_refused_among_good_ones(message, field, value):
    setattr(message.resource_spans[0].scope_spans[0].spans[0], field, value)
    batch = decode_protobuf(message.SerializeToString(), "traces")
    assert ([span.name for span in batch.spans], [why[:7] for why in batch.rejected]) == (
        ["second"],
        ["span 1:"],
    )


def test_logs_of_spans_are_kept():
    body = {"kvlist_value": {"values": [{"key": "content", "value": {"string_value": "Hi"}}]}}
    own = {"trace_id": b"t" * 16, "span_id": b"s" * 8, "event_name": "gen_ai.user.message", "body": body}
    request = LogsData(resource_logs=[{"scope_logs": [{"log_records": [own, {"body": body}]}]}])
    batch = decode_protobuf(request.SerializeToString(), "logs")
    assert batch == decode_json(MessageToJson(request))
    assert [log.body for log in batch.logs] == [{"content": "Hi"}]


def test_a_cut_message_is_refused_whole(message):
    with pytest.raises(OtlpError, match="cut short"):
        decode_protobuf(message.SerializeToString()[:-5], "traces")
