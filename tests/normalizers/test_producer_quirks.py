"""Ways in which real producers bend their own dialect, each on one small lookup."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core.span import LogRecord, Span
from groundspan_normalizers.content.messages import parse_messages
from groundspan_normalizers.content.parts import Document, Request, Response, Text
from groundspan_normalizers.content.values import parse_objects
from support.reading import read_clean
from support.telemetry import DONE, GET, USER, agent, ask, chat, gaps, kinds, one, reply, span, tool

QUESTION, ANSWER, ARGUMENTS, RESULT = "Where is order A1?", "It shipped.", {"id": "A1"}, {"state": "shipped"}
CALL = {"function": {"name": "get", "arguments": json.dumps(ARGUMENTS)}, "id": "c1", "type": "function"}


def openinference(start, values, kind="LLM", **fields):
    return span(None, start, values={"openinference.span.kind": kind, **values}, **fields)


def flattened(side, *messages):
    return {
        f"llm.{side}_messages.{number}.{key}": value
        for number, message in enumerate(messages)
        for key, value in message.items()
    }


ASKED = {"message.role": "user", "message.content": QUESTION}
CALLED = {
    "message.role": "assistant",
    "message.tool_calls.0.tool_call.function.name": "get",
    "message.tool_calls.0.tool_call.function.arguments": ARGUMENTS,
}


def openinference_lookup(second_input):
    return [
        openinference(10, flattened("input", ASKED) | flattened("output", CALLED)),
        openinference(30, second_input | {"output.value": ANSWER}),
    ]


def haystack():
    call = f"ToolCall(tool_name='get', arguments={ARGUMENTS}, id='c1')"
    contents = {
        "user": f"TextContent(text={QUESTION!r})",
        "assistant": call,
        "tool": f"ToolCallResult(result={json.dumps(RESULT)!r}, origin={call}, error=False)",
    }
    request = {
        "messages": [
            f"ChatMessage(_role=<ChatRole.{role.upper()}: '{role}'>, _content=[{content}], _meta={{}})"
            for role, content in contents.items()
        ],
        "tools": ["Tool(name='get', parameters={'type': 'object'}, function=<function get at 0x7f>)"],
    }
    hollow = flattened("input", ASKED, {"message.role": "assistant"}, {"message.role": "tool"})
    return openinference_lookup(hollow | {"input.value": request})


def autogen():
    result = {"name": "get", "content": repr(RESULT), "call_id": "c1", "is_error": False}
    shown = {"message.role": "function", "function.0": result}
    return openinference_lookup(flattened("input", ASKED, CALLED, shown))


def result_on_the_span_alone():
    ran = openinference(20, {"tool.name": "get", "input.value": ARGUMENTS, "output.value": RESULT}, "TOOL")
    return [ran, *openinference_lookup(flattened("input", ASKED, CALLED, {"message.role": "tool"}))]


def koog():
    calls = json.dumps([CALL])
    seen = [USER, {"role": "tool", "content": calls}, {"role": "tool", "content": json.dumps(RESULT)}]
    return [chat(10, [USER], {"role": "assistant", "content": calls}), chat(30, seen, DONE)]


def item_ids():
    asked = ask(("fc_1", "get", ARGUMENTS))
    return [chat(10, [USER], asked), chat(30, [USER, asked, reply("call_1", RESULT)], DONE)]


def tool_turns_left_out():
    return [chat(10, [USER], GET), tool(20, "get", "c1", ARGUMENTS, RESULT), chat(30, [USER], DONE)]


def logs_under_the_parent():
    def logs(time, *events):
        provider = {"gen_ai.provider.name": "anthropic"}
        return [LogRecord("t", "root", time, f"gen_ai.{name}", body, provider) for name, body in events]

    asked = ("user.message", {"content": QUESTION})
    use = {"type": "tool_use", "id": "c1", "name": "get", "input": ARGUMENTS}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": json.dumps(RESULT)}
    return [
        Span("t", "root", None, "handler", 1, 99, {}),
        span("chat", 10, 15),
        *logs(
            11,
            asked,
            ("user.message", {"content": {"tools": [{"name": "get"}]}}),
            ("choice", {"index": 0, "message": {"content": "Let me look."}}),
            ("choice", {"index": 1, "message": {"content": None}, "tool_calls": [CALL]}),
        ),
        span("chat", 30, 35),
        *logs(
            31,
            asked,
            ("assistant.message", {"content": [use]}),
            ("user.message", {"content": [result]}),
            ("choice", {"index": 0, "message": {"content": ANSWER}}),
        ),
    ]


def early_any_agent():
    generation = {"message": {"type": "ai", "content": "", "additional_kwargs": {"tool_calls": [CALL]}}}
    block = {"type": "text", "text": json.dumps(RESULT)}
    ran = {"gen_ai.tool.name": "get", "gen_ai.tool.args": repr(ARGUMENTS), "genai.output": block}
    return [
        agent(inputs=[USER]),
        span("call_llm", 10, values={"genai.output": generation}),
        span("execute_tool", 20, values=ran),
        span("call_llm", 30, values={"genai.output": ANSWER}),
    ]


@pytest.mark.parametrize(
    "recording",
    [
        *(haystack, autogen, result_on_the_span_alone, koog, item_ids),
        *(tool_turns_left_out, logs_under_the_parent, early_any_agent),
    ],
)
def test_the_call_and_its_result_are_read(recording):
    run = one(*recording())
    assert (run.prompt, run.final_answer, gaps(run)) == (QUESTION, ANSWER, [])
    assert [(call.name, call.arguments, call.result) for call in run.tool_calls] == [
        ("get", ARGUMENTS, RESULT)
    ]
    assert kinds(run).endswith("call result said")


@pytest.mark.parametrize("recording", [haystack, logs_under_the_parent])
def test_tools_in_odd_places_are_definitions(recording):
    assert [each.name for each in one(*recording()).tools] == ["get"]


def test_a_result_that_no_span_records_is_a_gap():
    assert gaps(one(chat(10, [USER], GET), chat(30, [USER], DONE))) == ["cut_content"]


def test_an_input_that_repeats_a_call_without_its_result_has_not_shown_it():
    first, ran, _ = tool_turns_left_out()
    assert kinds(one(first, ran, chat(30, [USER, GET], DONE))) == "user call said"


@pytest.mark.parametrize(("name", "offered"), [("billing", True), ("shipping", False)])
def test_an_agent_that_ran_as_a_tool_was_offered(name, offered):
    helper = agent("billing", [USER], [DONE], 20, 25, "root", "helper")
    run = one(agent(), chat(10, [USER], ask(("c1", name, {})), tools=["get"]), helper)
    assert run.tool_calls[0].offered is offered


def test_a_transcript_is_split_into_its_messages():
    values = {"gen_ai.prompt": f"system: Be brief.\nuser: {QUESTION}", "gen_ai.completion": ANSWER}
    run = one(span("chat", 10, values=values))
    assert (kinds(run), run.prompt) == ("instruction user said", QUESTION)


def test_a_smolagents_observation_is_not_the_users_words():
    messages = [
        {"role": "assistant", "content": f"I will look.\nCalling tools:\n{[CALL]}"},
        {"role": "user", "content": "Observation:\nshipped\nNew task:\nAnd B2?"},
    ]
    assert parse_messages(messages) == [
        Text("assistant", "I will look."),
        Document("Observation:\nshipped"),
        Text("user", "New task:\nAnd B2?"),
    ]
    assert parse_messages(messages[1:]) == [Text("user", messages[1]["content"])]


def test_a_smolagents_text_object_is_the_answer():
    values = {
        "mlflow.spanType": '"AGENT"',
        "mlflow.spanInputs": {"task": QUESTION},
        "mlflow.spanOutputs": {"_value": ANSWER},
    }
    assert one(span(None, 1, parent=None, values=values)).final_answer == ANSWER


def test_haystack_messages_as_dictionaries():
    call = {"tool_name": "get", "arguments": ARGUMENTS, "id": "c1"}
    messages = [
        {"role": "assistant", "content": [{"tool_call": call}]},
        {
            "role": "tool",
            "content": [{"tool_call_result": {"result": "down", "origin": call, "error": True}}],
        },
    ]
    assert parse_messages(messages) == [Request("get", "c1", ARGUMENTS), Response("c1", "down", "get", True)]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(["<Role.A: 'a'>", "<f at 0x1>", "'", '"', "\\", "\n", "x"])).map("".join))
def test_a_text_inside_a_repr_is_kept_whole(text):
    spelt = f"Message(role=<Role.TOOL_CALL: 'tool-call'>, text={text!r}, run=<function run at 0x7f>)"
    assert parse_objects(spelt) == {"role": "tool-call", "text": text, "run": None}


def test_a_phoenix_table_with_its_index_as_csv():
    table = io.StringIO()
    csv.writer(table).writerows(
        [
            ["context.span_id", "name", "start_time", "context.span_id", "context.trace_id"],
            ["ab" * 8, "chat", "2025-01-01 10:00:00+00:00", "ab" * 8, "cd" * 16],
        ]
    )
    (read,) = read_clean(table.getvalue().encode())
    assert (read.span_id, read.name) == ("ab" * 8, "chat")


def test_a_langsmith_run_may_list_its_ancestors():
    run = {"id": "c", "trace_id": "a", "name": "get", "run_type": "TOOL", "parent_run_ids": ["a", "b"]}
    (read,) = read_clean(json.dumps(run | {"start_time": "2025-01-01T10:00:00Z"}).encode())
    assert (read.parent_id, read.attributes["gen_ai.tool.name"]) == ("b", "get")


def test_a_bookmarked_langfuse_observation_is_no_trace():
    row = {
        "id": "o",
        "traceId": "t",
        "type": "TOOL",
        "startTime": "2025-01-01T10:00:00Z",
        "bookmarked": False,
    }
    (read,) = read_clean({"data": [row], "meta": {}})
    assert (read.trace_id, read.span_id) == ("t", "o")
