"""One small lookup, as each producer and each of its versions records it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from groundspan_core.span import LogRecord, Span, SpanEvent
from groundspan_normalizers import normalize_trace
from support.telemetry import gaps, kinds, one

QUESTION, ANSWER, ARGUMENTS, RESULT = "Where is order A1?", "It shipped.", {"id": "A1"}, {"state": "shipped"}
FUNCTION = {"name": "get", "arguments": json.dumps(ARGUMENTS)}
CHAT = [
    {"role": "user", "content": QUESTION},
    {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": FUNCTION}]},
    {"role": "tool", "tool_call_id": "c1", "content": json.dumps(RESULT)},
    {"role": "assistant", "content": ANSWER},
]


def span(start, values, name="", parent="root", **fields):
    texts = {key: json.dumps(each) if isinstance(each, dict | list) else each for key, each in values.items()}
    return Span("t", f"s{start}", parent, name, start, start + 5, texts, **fields)


def root(values, name=""):
    return replace(span(1, values, name, None), span_id="root", end_ns=999)


def two_calls(record, messages=CHAT):
    """`record` gives a model span's attributes from its input messages and its reply."""
    return [span(10, record(messages[:1], messages[1])), span(30, record(messages[:3], messages[3]))]


def flat(prefix, value):
    if not isinstance(value, dict | list):
        return {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, each in items for key, leaf in flat(f"{prefix}.{name}", each).items()}


def openllmetry_indexed():
    chat = [
        CHAT[0],
        {"role": "assistant", "content": "null", "tool_calls": [{"id": "c1", **FUNCTION}]},
        *CHAT[2:],
    ]
    framed = {"traceloop.entity.input": {"args": [], "kwargs": ARGUMENTS}, "traceloop.entity.output": RESULT}
    return [
        root({"traceloop.span.kind": "workflow", "traceloop.entity.output": '"done"'}, "desk.workflow"),
        span(20, {"traceloop.span.kind": "tool", **framed}, "get.tool"),
        *two_calls(
            lambda seen, said: (
                {"llm.request.type": "chat"} | flat("gen_ai.prompt", seen) | flat("gen_ai.completion", [said])
            ),
            chat,
        ),
    ]


def vercel(arguments_key, result):
    call = {"toolCallId": "c1", "toolName": "get"}
    seen = [
        CHAT[0],
        {"role": "assistant", "content": [{"type": "tool-call", **call, arguments_key: ARGUMENTS}]},
        {"role": "tool", "content": [{"type": "tool-result", **call, **result}]},
    ]
    step = {"ai.operationId": "ai.generateText.doGenerate"}
    asked = [{"toolCallType": "function", **call, arguments_key: json.dumps(ARGUMENTS)}]
    return [
        root(
            {
                "ai.operationId": "ai.generateText",
                "ai.prompt": {"prompt": QUESTION},
                "ai.response.text": ANSWER,
            }
        ),
        span(10, step | {"ai.prompt.messages": seen[:1], "ai.response.toolCalls": asked}),
        span(20, {"ai.toolCall.name": "get", "ai.toolCall.id": "c1", "ai.toolCall.args": ARGUMENTS}),
        span(30, step | {"ai.prompt.messages": seen, "ai.response.text": ANSWER}),
    ]


def as_events(*messages):
    return [{**each, "event.name": f"gen_ai.{each['role']}.message"} for each in messages]


def logfire_events():
    def record(seen, said):
        choice = {"event.name": "gen_ai.choice", "index": 0, "message": said}
        return {"gen_ai.operation.name": "chat", "logfire.msg": "chat", "events": [*as_events(*seen), choice]}

    ran = {"gen_ai.tool.name": "get", "tool_arguments": ARGUMENTS, "tool_response": RESULT}
    return [
        root({"agent_name": "desk", "final_result": ANSWER}, "agent run"),
        span(20, ran),
        *two_calls(record),
    ]


def semantic_kernel(as_logs):
    records = []
    for start, seen, said in ((10, CHAT[:1], CHAT[1]), (30, CHAT[:3], CHAT[3])):
        bodies = [(f"gen_ai.{each['role']}.message", json.dumps(each)) for each in seen]
        bodies.append(("gen_ai.choice", json.dumps({"message": said})))
        model = span(start, {"gen_ai.operation.name": "chat.completions"}, parent=None)
        if as_logs:
            records += [
                LogRecord("t", model.span_id, 1, "", body, {"event.name": name}) for name, body in bodies
            ]
        else:
            model.events = tuple(SpanEvent(name, 1, {"gen_ai.event.content": body}) for name, body in bodies)
        records.append(model)
    return records


def any_agent():
    model = {"gen_ai.operation.name": "call_llm"}
    ran = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get", "gen_ai.tool.args": ARGUMENTS}
    asked = [{"tool.name": "get", "tool.args": ARGUMENTS}]
    return [
        root({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "desk"}),
        span(10, model | {"gen_ai.input.messages": CHAT[:1], "gen_ai.output": asked}),
        span(20, ran | {"gen_ai.output": RESULT}),
        span(30, model | {"gen_ai.output": ANSWER}),
    ]


def claude_agent_sdk():
    said = [{"role": "assistant", "tool_calls": [{"tool_call": CHAT[1]["tool_calls"][0]}]}, CHAT[3]]
    outputs = flat("llm.output_messages", [{"message": each} for each in said])
    ran = {"tool.name": "get", "tool.id": "c1", "input.value": ARGUMENTS, "output.value": RESULT}
    return [
        root({"openinference.span.kind": "AGENT", "input.value": QUESTION, **outputs}),
        span(20, {"openinference.span.kind": "TOOL", **ran}),
    ]


def langfuse(messages, request, reply):
    return two_calls(
        lambda seen, said: {
            "langfuse.observation.type": "generation",
            "langfuse.observation.input": request(seen),
            "langfuse.observation.output": reply(said),
        },
        messages,
    )


def blocks(key, roles, *contents):
    return [{"role": role, key: [block]} for role, block in zip(roles.split(), contents, strict=True)]


GEMINI = blocks(
    "parts",
    "user model user model",
    {"text": QUESTION},
    {"functionCall": {"name": "get", "args": ARGUMENTS}},
    {"functionResponse": {"name": "get", "response": RESULT}},
    {"text": ANSWER},
)
BEDROCK = blocks(
    "content",
    "user assistant user assistant",
    {"text": QUESTION},
    {"toolUse": {"toolUseId": "c1", "name": "get", "input": ARGUMENTS}},
    {"toolResult": {"toolUseId": "c1", "content": [{"json": RESULT}]}},
    {"text": ANSWER},
)
RESPONSES = [
    CHAT[0],
    {"type": "function_call", "call_id": "c1", **FUNCTION},
    {"type": "function_call_output", "call_id": "c1", "output": json.dumps(RESULT)},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
]
AUTOGEN = [
    {"type": "UserMessage", "source": "user", "content": QUESTION},
    {"type": "AssistantMessage", "content": [{"id": "c1", **FUNCTION}]},
    {"type": "FunctionExecutionResultMessage", "content": [{"call_id": "c1", "content": repr(RESULT)}]},
    {"type": "AssistantMessage", "content": ANSWER},
]
PYDANTIC_AI = [
    {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": QUESTION}]},
    {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "get", "args": ARGUMENTS}]},
    {"kind": "request", "parts": [{"part_kind": "tool-return", "tool_name": "get", "content": RESULT}]},
    {"kind": "response", "parts": [{"part_kind": "text", "content": ANSWER}]},
]
RECORDINGS = {
    "OpenLLMetry, indexed": openllmetry_indexed(),
    "Vercel 4": vercel("args", {"result": RESULT}),
    "Vercel 5": vercel("input", {"output": {"type": "json", "value": RESULT}}),
    "Logfire's events": logfire_events(),
    "Logfire's OpenAI": two_calls(
        lambda seen, said: {
            "logfire.msg": "",
            "request_data": {"messages": seen},
            "response_data": {"message": said},
        }
    ),
    "Logfire's Responses": two_calls(
        lambda seen, said: {
            "logfire.msg": "",
            "request_data": {"model": "m"},
            "events": as_events(*seen, said),
        }
    ),
    "Strands in Langfuse": langfuse(
        BEDROCK,
        lambda seen: [{**each, "content": json.dumps(each["content"])} for each in seen],
        lambda said: {"message": json.dumps(said["content"])},
    ),
    "Semantic Kernel, Python": semantic_kernel(as_logs=True),
    "Semantic Kernel, .NET": semantic_kernel(as_logs=False),
    "any-agent": any_agent(),
    "Claude Agent SDK": claude_agent_sdk(),
    "MLflow 2": two_calls(
        lambda seen, said: {"mlflow.spanType": '"LLM"', "mlflow.chat.messages": [*seen, said]}
    ),
    "Gemini": langfuse(
        GEMINI, lambda seen: {"contents": seen}, lambda said: {"candidates": [{"content": said}]}
    ),
    "Bedrock": langfuse(BEDROCK, lambda seen: {"messages": seen}, lambda said: {"output": {"message": said}}),
    "Responses": langfuse(RESPONSES, lambda seen: {"input": seen}, lambda said: {"output": [said]}),
    "AutoGen": langfuse(AUTOGEN, lambda seen: {"messages": seen}, lambda said: {"content": said["content"]}),
    "Pydantic AI's messages": langfuse(PYDANTIC_AI, list, dict),
}


@pytest.mark.parametrize("producer", RECORDINGS)
def test_every_recording_gives_the_same_run(producer):
    run = one(*RECORDINGS[producer])
    assert [(call.name, call.arguments, call.result) for call in run.tool_calls] == [
        ("get", ARGUMENTS, RESULT)
    ]
    assert (run.prompt, run.final_answer, kinds(run), gaps(run)) == (
        QUESTION,
        ANSWER,
        "user call result said",
        [],
    )


@pytest.mark.parametrize(
    ("values", "switch"),
    [
        ({"llm.request.type": "chat", "gen_ai.prompt.0.role": "user"}, "TRACELOOP_TRACE_CONTENT"),
        ({"openinference.span.kind": "LLM", "input.value": "__REDACTED__"}, "OPENINFERENCE_HIDE_INPUTS"),
        (
            {"langsmith.span.kind": "llm", "gen_ai.operation.name": "chat", "gen_ai.prompt": {}},
            "LANGSMITH_HIDE",
        ),
        ({"ai.operationId": "ai.streamText.doStream"}, "recordInputs"),
        (
            {"langfuse.observation.type": "generation", "langfuse.observation.model.name": "m"},
            "capture_input",
        ),
    ],
)
def test_content_capture_off_names_the_switch(values, switch):
    (gap,) = one(span(10, values, parent=None, scope="langsmith")).gaps
    assert (gap.kind, switch in gap.remedy) == ("no_content", True)


def test_an_embedding_is_no_model_call():
    values = {
        "langfuse.observation.type": "generation",
        "langfuse.observation.model.name": "text-embedding-3",
    }
    assert one(*RECORDINGS["Gemini"], span(50, values)) == one(*RECORDINGS["Gemini"], span(50, {}))


def test_message_10_sorts_after_9():
    turns = [
        {"message": {"role": ("user", "assistant")[at % 2], "content": f"turn {at}"}} for at in range(11)
    ]
    values = dict(sorted(flat("llm.input_messages", turns).items()))
    run = one(span(10, {"openinference.span.kind": "LLM", "output.value": ANSWER, **values}))
    assert [step.text for step in run.steps] == [*(f"turn {at}" for at in range(11)), ANSWER]


def test_the_whole_request_outranks_flattened_messages_that_were_dropped():
    values = {
        "openinference.span.kind": "LLM",
        "input.value": {"messages": CHAT[:3]},
        "output.value": CHAT[3],
    }
    run = one(span(10, values | flat("llm.input_messages.2.message", CHAT[2]), dropped_attributes=4))
    assert (run.prompt, gaps(run)) == (QUESTION, ["dropped_attributes"])


def test_a_retriever_that_code_ran_gives_documents_and_no_call():
    policy = "Orders ship within two working days."
    retriever = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": policy}
    prompt = [{"role": "user", "content": f"{policy}\n\nQuestion: {QUESTION}"}]
    chain = root({"openinference.span.kind": "CHAIN", "input.value": QUESTION})
    model = span(20, {"openinference.span.kind": "LLM", "input.value": prompt, "output.value": ANSWER})
    run = one(chain, span(10, retriever), model)
    assert (run.prompt, kinds(run), run.tool_calls) == (QUESTION, "user document said", [])
    assert normalize_trace([chain, span(10, retriever)]) == []


def test_a_graph_that_returns_an_interrupt_is_paused():
    graph = root(
        {"mlflow.spanType": '"CHAIN"', "mlflow.spanOutputs": {"__interrupt__": [{"value": "Sure?"}]}}
    )
    run = one(graph, RECORDINGS["MLflow 2"][0])
    assert (run.paused, run.tool_calls[0].outcome) == (True, "paused")


KEYS = st.sampled_from(
    [
        "role",
        "content",
        "parts",
        "type",
        "text",
        "messages",
        "message",
        "tool_calls",
        "function",
        "name",
        "arguments",
        "args",
        "kwargs",
        "id",
        "data",
        "input",
        "output",
        "choices",
        "toolCallId",
        "toolUse",
        "toolResult",
        "additional_kwargs",
        "kind",
        "part_kind",
        "tools",
        "event.name",
    ]
)
WORDS = st.sampled_from(
    [
        "user",
        "assistant",
        "tool",
        "ai",
        "text",
        "function",
        "tool_call",
        "constructor",
        "request",
        "tool-result",
    ]
)
ODD = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(sorted(RECORDINGS)), ODD, st.booleans(), st.data())
def test_any_value_in_any_attribute_is_survived(producer, value, as_json, data):
    records = list(RECORDINGS[producer])
    at = data.draw(st.integers(0, len(records) - 1))
    key = data.draw(st.sampled_from(sorted(records[at].attributes)))
    changed = records[at].attributes | {key: json.dumps(value) if as_json else value}
    records[at] = replace(records[at], attributes=changed)
    for run in normalize_trace(records):
        assert type(run).model_validate_json(run.model_dump_json()) == run
