"""AWS's distribution takes a span's content away, and logs it without its keys."""

import csv
import io
import json
import re

import pytest
from msgspec.structs import replace

from groundspan_core.span import LogRecord, SpanEvent
from groundspan_normalizers import normalize_trace
from support.reading import read_clean
from support.telemetry import gaps, kinds, lookup, one, span

QUESTION, ANSWER, ARGUMENTS, RESULT = "Where is order A1?", "It shipped.", {"id": "A1"}, {"state": "shipped"}
SIDES = {
    "input": r"input\.value|gen_ai\.input\.messages|traceloop\.entity\.input",
    "output": r"output\.value|gen_ai\.output\.messages|traceloop\.entity\.output",
}
NUMBERED = {
    "input": r"llm\.input_messages\.\d+\.message\.content|gen_ai\.prompt\.\d+\.content",
    "output": r"llm\.output_messages\.\d+\.message\.content|gen_ai\.completion\.\d+\.content",
}
ROLES = {"input": "user", "output": "assistant"}


def moved(spans):
    """Each span without its content, and the record that holds it."""
    records = []
    for each in spans:
        values, sides = dict(each.attributes), {"input": [], "output": []}
        for patterns in (SIDES, NUMBERED):
            for side, pattern in patterns.items():
                keys = [key for key in values if re.fullmatch(pattern, key)]
                sides[side] += [{"role": ROLES[side], "content": values.pop(key)} for key in keys]
        for name, fields in {event.name: event.attributes for event in each.events}.items():
            role = "assistant" if name == "gen_ai.choice" else name.split(".")[1]
            sides["output" if role == "assistant" else "input"].append({"role": role, "content": fields})
        records.append(replace(each, attributes=values, events=()))
        if body := {side: {"messages": messages} for side, messages in sides.items() if messages}:
            records.append(LogRecord("t", each.span_id, each.end_ns, each.scope, body))
    return records


def numbered(prefix, *messages):
    return {
        f"{prefix.format(number)}.{key}": value
        for number, message in enumerate(messages)
        for key, value in message.items()
    }


def turns(call_key, beside_call=None):
    call = {
        "tool_calls.0." + call_key.format(key): value
        for key, value in (("name", "get"), ("arguments", ARGUMENTS))
    }
    return (
        {"role": "user", "content": QUESTION},
        {"role": "assistant", **call, "content": beside_call},
        {"role": "tool", "content": RESULT},
        {"role": "assistant", "content": ANSWER},
    )


def openinference(beside_call=None):
    messages = turns("tool_call.function.{}", beside_call)
    return [
        span(
            None,
            10 * count,
            values={"openinference.span.kind": "LLM"}
            | numbered("llm.input_messages.{}.message", *messages[:count])
            | numbered("llm.output_messages.{}.message", messages[count]),
        )
        for count in (1, 3)
    ]


def openllmetry():
    messages = turns("{}")
    values = {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "get",
        "traceloop.entity.input": ARGUMENTS,
    }
    return [span(None, 20, values=values | {"traceloop.entity.output": RESULT})] + [
        span(
            None,
            10 * count,
            values={"llm.request.type": "chat"}
            | numbered("gen_ai.prompt.{}", *messages[:count])
            | numbered("gen_ai.completion.{}", messages[count]),
        )
        for count in (1, 3)
    ]


def strands():
    asked = json.dumps([{"toolUse": {"toolUseId": "c1", "name": "get", "input": ARGUMENTS}}])
    shown = json.dumps([{"toolResult": {"toolUseId": "c1", "content": [{"json": RESULT}]}}])
    user = SpanEvent("gen_ai.user.message", 0, {"content": json.dumps([{"text": QUESTION}])})
    history = (
        SpanEvent("gen_ai.assistant.message", 0, {"content": asked}),
        SpanEvent("gen_ai.tool.message", 0, {"content": shown}),
    )

    def choice(message):
        return SpanEvent("gen_ai.choice", 0, {"message": message, "finish_reason": "end_turn"})

    scope = "strands.telemetry.tracer"
    return [
        span("invoke_agent", 1, 99, None, "root", events=(user, choice(ANSWER)), scope=scope),
        span("chat", 10, events=(user, choice(asked)), scope=scope),
        span("chat", 30, events=(user, *history, choice(json.dumps([{"text": ANSWER}]))), scope=scope),
    ]


def langchain():
    def step(kind, start, given, returned):
        values = {"openinference.span.kind": kind, "input.value": given, "output.value": returned}
        return span(None, start, values=values, scope="openinference.instrumentation.langchain")

    user = {"type": "human", "content": QUESTION}
    asked = {"type": "ai", "content": "", "tool_calls": [{"id": "c1", "name": "get", "args": ARGUMENTS}]}
    shown = {"type": "tool", "name": "get", "tool_call_id": "c1", "content": json.dumps(RESULT)}
    return [
        step("LLM", 10, {"messages": [[user]]}, {"generations": [[{"message": asked}]]}),
        step("TOOL", 20, ARGUMENTS, shown),
        step("LLM", 30, {"messages": [[user, asked, shown]]}, {"generations": [[{"text": ANSWER}]]}),
    ]


def assert_is_the_lookup(run):
    assert (run.prompt, run.final_answer, gaps(run)) == (QUESTION, ANSWER, [])
    assert [(call.name, call.arguments, call.result) for call in run.tool_calls] == [
        ("get", ARGUMENTS, RESULT)
    ]


@pytest.mark.parametrize(
    "spans", [lookup(), openinference(), openinference("One moment."), openllmetry(), langchain()]
)
def test_a_run_reads_as_it_did_before_its_content_was_moved(spans):
    run = one(*moved(spans))
    assert_is_the_lookup(run)
    assert run == one(*spans)


def test_the_history_that_is_filed_as_output_is_not_said_again():
    run = one(*moved(strands()))
    assert_is_the_lookup(run)
    assert kinds(run) == "user call result said"


@pytest.mark.parametrize("spans", [strands(), langchain()])
def test_the_records_are_read_without_their_spans(spans):
    assert_is_the_lookup(one(*(each for each in moved(spans) if isinstance(each, LogRecord))))


def test_an_unrelated_record_with_input_and_output_is_no_run():
    body = {"input": {"messages": [{"content": "a"}]}, "output": {"messages": [{"content": "b"}]}}
    assert normalize_trace([LogRecord("t", "s", 1, "queue", body)]) == []


def test_spans_with_no_kind_that_hold_their_own_record():
    spans = [
        {"trace_id": "t", "span_id": log.span_id, "name": log.event_name, "start_time": log.time_ns}
        | {"span_events": [{"event_name": log.event_name, "body": log.body}]}
        for log in moved(langchain())
        if isinstance(log, LogRecord)
    ]
    assert_is_the_lookup(one(*read_clean(spans)))


def test_records_without_names_are_told_apart_by_their_fields_and_order():
    call = {"id": "c1", "function": {"name": "get", "arguments": ARGUMENTS}}
    opening = [{"content": "Be brief."}, {"content": "Hello."}, {"content": "Hi."}, {"content": QUESTION}]
    bodies = {
        "a": [*opening, {"finish_reason": "tool_use", "message": {"tool_calls": [call]}}],
        "b": [
            *opening,
            {"tool_calls": [call]},
            {"id": "c1", "content": RESULT},
            {"finish_reason": "stop", "message": {"content": ANSWER}},
        ],
    }
    logs = [
        LogRecord("t", span_id, time, "", body, {"gen_ai.system": "aws.bedrock"})
        for span_id, own in bodies.items()
        for time, body in enumerate(own)
    ]
    run = one(span("chat", 10, id="a"), span("chat", 30, id="b"), *logs)
    assert_is_the_lookup(run)
    assert kinds(run) == "instruction user* said* user call result said"


def test_spans_without_their_records_ask_for_the_other_log_group():
    (gap,) = one(span("chat", 10, resource={"aws.service.type": "gen_ai_agent"})).gaps
    assert "log group" in gap.remedy


def test_a_logs_insights_table_holds_a_record_in_each_row():
    table = io.StringIO()
    rows = [
        [
            "2030-01-01 00:00:00.000",
            json.dumps(
                {"traceId": "t", "spanId": log.span_id, "timeUnixNano": log.time_ns, "body": log.body}
            ),
        ]
        for log in moved(strands())
        if isinstance(log, LogRecord)
    ]
    csv.writer(table).writerows([["@timestamp", "@message"], *rows])
    assert_is_the_lookup(one(*read_clean(table.getvalue())))
