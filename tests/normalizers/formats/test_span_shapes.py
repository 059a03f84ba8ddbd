"""Each backend's JSON for the same two spans."""

import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_normalizers.content.times import read_time
from groundspan_normalizers.formats.attributes import read_attributes
from groundspan_normalizers.formats.fields import read_id
from support.reading import read_bytes, read_clean

TRACE, ROOT, CHILD = f"{0xAB:032x}", f"{1:016x}", f"{2:016x}"
START, ISO, ISO_END = 1_700_000_000 * 10**9, "2023-11-14T22:13:20Z", "2023-11-14T22:13:21.5Z"
END = START + 1_500_000_000
TYPED = [{"key": "a.b", "value": {"stringValue": "c"}}]
OTLP = {
    "traceId": TRACE,
    "spanId": CHILD,
    "parentSpanId": ROOT,
    "name": "tool",
    "startTimeUnixNano": str(START),
    "endTimeUnixNano": END,
    "attributes": TYPED,
    "status": {"code": 2, "message": "boom"},
}
JAEGER = {
    "traceID": "ab",
    "spanID": "2",
    "operationName": "tool",
    "startTime": START // 1000,
    "duration": 1_500_000,
    "references": [{"refType": "CHILD_OF", "traceID": "ab", "spanID": "1"}],
    "processID": "p1",
    "tags": [
        {"key": "a.b", "value": "c"},
        {"key": "error", "value": True},
        {"key": "otel.status_description", "value": "boom"},
    ],
    "logs": [
        {"timestamp": START // 1000, "fields": [{"key": "event", "value": "seen"}, {"key": "n", "value": 1}]}
    ],
}
ZIPKIN = {
    "traceId": TRACE,
    "id": CHILD,
    "parentId": ROOT,
    "name": "tool",
    "timestamp": START // 1000,
    "duration": 1_500_000,
    "tags": {"a.b": "c", "error": "boom"},
    "localEndpoint": {"serviceName": "shop"},
}
MLFLOW_2 = {
    "name": "tool",
    "context": {"trace_id": "0x" + TRACE, "span_id": "0x" + CHILD},
    "parent_id": "0x" + ROOT,
    "start_time": START,
    "end_time": END,
    "status_code": "ERROR",
    "status_message": "boom",
    "attributes": {"a.b": "c"},
}
NESTED = {
    "span_id": CHILD,
    "span_name": "tool",
    "timestamp": ISO,
    "duration": "PT1.5S",
    "status_code": "Error",
    "status_message": "boom",
    "span_attributes": {"a.b": "c"},
}
TREE = {"trace_id": TRACE, "spans": [{"span_id": ROOT, "timestamp": ISO, "child_spans": [NESTED]}]}
OBSERVATION = {
    "id": CHILD,
    "traceId": TRACE,
    "parentObservationId": ROOT,
    "type": "TOOL",
    "name": "tool",
    "startTime": ISO,
    "endTime": ISO_END,
    "level": "ERROR",
    "statusMessage": "boom",
    "metadata": '{"attributes": {"a.b": "c"}}',
    "input": {"n": 1},
    "output": '"done"',
}

EXPORTS = {
    "tempo": {"batches": [{"instrumentationLibrarySpans": [{"spans": [OTLP]}]}]},
    "tempo 2": {"trace": {"resourceSpans": [{"scopeSpans": [{"spans": [OTLP]}]}]}},
    "home-made otlp": {"resourceSpans": [{"scopeSpans": [{"spans": [OTLP | {"attributes": {"a.b": "c"}}]}]}]},
    "jaeger": {"data": [{"traceID": "ab", "spans": [JAEGER], "processes": {"p1": {"serviceName": "shop"}}}]},
    "zipkin": [[ZIPKIN]],
    "flat otlp": {"spans": [OTLP]},
    "mlflow 2": {"info": {"request_id": "tr-1"}, "data": {"spans": [MLFLOW_2]}},
    "mlflow row": {"trace": json.dumps({"info": {}, "data": {"spans": [MLFLOW_2]}}), "response": "x"},
    "integer ids": [MLFLOW_2 | {"context": {"trace_id": 0xAB, "span_id": 2}, "parent_id": {"span_id": 1}}],
    "children": TREE,
    "as text": {"trace": json.dumps(TREE)},
    "langfuse api": {"data": [OBSERVATION], "meta": {"page": 1}},
    "langfuse download": {
        "trace": {"id": TRACE, "observations": [OBSERVATION | {"metadata": "{}"}]},
        "observations": [OBSERVATION],
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_span(name):
    span = read_clean(EXPORTS[name])[-1]
    assert (span.trace_id, span.span_id, span.parent_id, span.name) == (TRACE, CHILD, ROOT, "tool")
    assert (span.start_ns, span.end_ns, span.status, span.status_message) == (START, END, 2, "boom")
    assert span.attributes["a.b"] == "c"


@pytest.mark.parametrize("text", ['seen: {"n": 1}', '"seen":{"n":1}', 'seen|{"n":1}|0', '{"seen": {"n": 1}}'])
def test_zipkin_and_jaeger_events(text):
    (zipkin,) = read_clean([ZIPKIN | {"annotations": [{"timestamp": START // 1000, "value": text}]}])
    (jaeger,) = read_clean(EXPORTS["jaeger"])
    assert [(event.name, event.time_ns, event.attributes) for event in zipkin.events] == [
        ("seen", START, {"n": 1})
    ]
    assert (jaeger.events, jaeger.resource) == (zipkin.events, {"service.name": "shop"})


def test_a_langfuse_trace_gets_one_root_with_its_input():
    tops = [OBSERVATION | {"id": name, "parentObservationId": None} for name in "ab"]
    first, second, root = read_clean({"id": TRACE, "input": '"Hi"', "sessionId": "s", "observations": tops})
    assert first.parent_id == second.parent_id == root.span_id
    assert (root.attributes["langfuse.trace.input"], root.attributes["session.id"]) == ("Hi", "s")
    assert [first.attributes[f"langfuse.observation.{key}"] for key in ("type", "input", "output")] == [
        "tool",
        '{"n":1}',
        "done",
    ]


def test_a_langfuse_trace_without_its_observations_is_refused():
    spans, [(_, cause)] = read_bytes({"id": TRACE, "timestamp": ISO, "observations": [CHILD]})
    assert not spans
    assert "has no observations" in cause


def test_langsmith_runs():
    tool = {
        "id": "t",
        "name": "find",
        "run_type": "tool",
        "inputs": {"n": 1},
        "error": "boom",
        "start_time": ISO,
    }
    root = {"id": "r", "name": "agent", "run_type": "chain", "extra": {"metadata": {"thread_id": "7"}}}
    parent, child = read_clean(root | {"child_runs": [tool]})
    assert parent.attributes["langsmith.metadata.thread_id"] == "7"
    assert (child.trace_id, child.parent_id, child.status, child.start_ns) == ("r", "r", 2, START)
    assert (child.attributes["gen_ai.tool.name"], child.attributes["gen_ai.prompt"]) == ("find", '{"n":1}')


def test_a_flat_log_record_belongs_to_its_span():
    (log,) = read_clean({"traceId": TRACE, "spanId": CHILD, "timeUnixNano": START, "body": {"content": "Hi"}})
    assert (log.span_id, log.time_ns, log.body) == (CHILD, START, {"content": "Hi"})


def test_a_bad_span_costs_that_span():
    spans, faults = read_bytes({"spans": [ZIPKIN, ZIPKIN | {"timestamp": "soon"}, 7, ZIPKIN]})
    assert (len(spans), [cause[:7] for _, cause in faults]) == (2, ["span 2:", "span 3:"])


def test_nested_attributes_are_flattened_up_to_their_values():
    nested = {
        "gen_ai": {"tool": {"name": "find", "call": {"arguments": {"id": {"n": 1}}}}},
        "llm": {"input_messages": [{"message": {"role": "user"}}]},
        "input": {"value": "Hi"},
        "metadata": {"a": 1},
    }
    assert read_attributes(nested) == {
        "gen_ai.tool.name": "find",
        "gen_ai.tool.call.arguments": '{"id":{"n":1}}',
        "llm.input_messages.0.message.role": "user",
        "input.value": "Hi",
        "metadata": '{"a":1}',
    }


@pytest.mark.parametrize(
    "spelled",
    [
        END,
        str(END),
        END // 1000,
        END // 10**6,
        END / 10**9,
        float(END),
        [1_700_000_001, 500_000_000],
        ISO_END,
        "2023-11-14 22:13:21.500000000",
        "2023-11-15T03:43:21,5+05:30",
        {"seconds": "1700000001", "nanos": 5 * 10**8},
    ],
)
def test_times(spelled):
    assert read_time(spelled) == END


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 2**64 - 1))
def test_ids(number):
    forms = [number, hex(number), f"{number:X}", base64.b64encode(number.to_bytes(8)).decode()]
    assert {read_id(form, 8) for form in forms} == {f"{number:016x}"}
