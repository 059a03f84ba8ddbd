import json

import pytest
from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import StatusCode

from groundspan_core.otlp import OtlpError, decode_json

GOOD = {"traceId": "AB" * 16, "spanId": "cd" * 8, "parentSpanId": "0" * 16, "startTimeUnixNano": "5"}


def request(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]})


@pytest.mark.parametrize("snake_case", [False, True])
def test_protobufs_own_json(snake_case):
    values = {"my_text": "", "n": 0, "x": 1.5, "flag": False, "list": ["a", "b"]}
    sent = TracerProvider().get_tracer("scope").start_span("work", attributes=values)
    sent.set_status(StatusCode.ERROR, "boom")
    sent.end()
    (span,) = decode_json(MessageToJson(encode_spans([sent]), preserving_proto_field_name=snake_case)).spans
    assert (span.trace_id, span.span_id) == (f"{sent.context.trace_id:032x}", f"{sent.context.span_id:016x}")
    assert (span.attributes, span.status, span.kind, span.end_ns) == (values, 2, 1, sent.end_time)


@pytest.mark.parametrize("bad", [7, {}, GOOD | {"spanId": "xyz"}, GOOD | {"endTimeUnixNano": "soon"}])
def test_one_bad_span_is_refused_among_good_ones(bad):
    batch = decode_json(request(GOOD, bad, GOOD))
    assert [(span.trace_id, span.parent_id, span.start_ns) for span in batch.spans] == [
        ("ab" * 16, None, 5)
    ] * 2
    assert [cause[:7] for cause in batch.rejected] == ["span 2:"]


def test_half_an_emoji_is_replaced():
    assert decode_json(request(GOOD | {"name": "a\ud83d"})).spans[0].name == "a\ufffd"


def test_logs_of_no_span_are_left_out():
    logs = [GOOD | {"eventName": "e", "body": {"stringValue": "hi"}}, {"body": {"stringValue": "noise"}}]
    batch = decode_json(json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}))
    assert ([(log.event_name, log.body) for log in batch.logs], batch.rejected) == ([("e", "hi")], [])


@pytest.mark.parametrize("data", [b"", b"[]", b'{"resourceSpans": 1}', b"\xff", b"[" * 99_999], ids=range(5))
def test_no_request(data):
    with pytest.raises(OtlpError):
        decode_json(data)
