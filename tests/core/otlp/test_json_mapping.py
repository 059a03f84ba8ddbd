"""Corners of protobuf's JSON mapping that senders without an SDK reach."""

import json

from groundspan_core.otlp import decode_json


def only_span(resource=None, **fields):
    span = {"traceId": "ab" * 16, "spanId": "cd" * 8, **fields}
    group = {"resource": resource or {}, "scopeSpans": [{"spans": [span]}]}
    (decoded,) = decode_json(json.dumps({"resourceSpans": [group]})).spans
    return decoded


def test_a_time_may_have_an_exponent_and_a_large_double_stays_one():
    span = only_span(startTimeUnixNano=1.7e18, attributes=[{"key": "mass", "value": {"doubleValue": 2e18}}])
    assert span.start_ns == 1_700_000_000_000_000_000
    assert repr(span.attributes["mass"]) == "2e+18"


def test_a_resource_ignores_a_field_that_only_a_scope_has():
    assert only_span(resource={"name": 5}).resource == {}
