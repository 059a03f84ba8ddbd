"""Frameworks whose tool turns are not the provider's own messages, each on one small lookup."""

import json

import pytest

from groundspan_normalizers.content.messages import parse_messages
from groundspan_normalizers.content.parts import Text
from support.reading import read_clean
from support.telemetry import DONE, GET, USER, agent, ask, chat, gaps, kinds, one, reply, span, text, tool

QUESTION, ANSWER, ARGUMENTS, RESULT = "Where is order A1?", "It shipped.", {"id": "A1"}, {"state": "shipped"}


def openinference(kind, start, given, returned, **fields):
    values = {"openinference.span.kind": kind, "input.value": given, "output.value": returned}
    return span(None, start, values=values, **fields)


def named(name, each):
    each.name = name
    return each


def react():
    step = text(f"Thought: I must look.\nAction: get\nAction Input: {json.dumps(ARGUMENTS)}")
    restated = text(f"Thought: I must look.\nAction: get\nAction Input: {ARGUMENTS}")
    seen = text(f"Observation: {RESULT}", "user")
    return [
        chat(10, [USER], step),
        chat(30, [USER, restated, seen], text(f"Thought: Done.\nAnswer: {ANSWER}")),
    ]


def dspy():
    user = f"Message(role='user', parts=(TextPart(text='<question>{QUESTION}</question>', type='text'),))"
    call = f"ToolCallPart(id='c1', name='get', input={ARGUMENTS}, type='tool_call')"
    asked = f"Message(role='assistant', parts=({call},))"
    content = f"(TextPart(text={json.dumps(RESULT)!r}, continuation=(), type='text'),)"
    shown = f"Message(role='tool', parts=(ToolResultPart(id='c1', content={content}, type='tool_result'),))"

    def model(start, messages, response):
        request = {"prompt": f"Request(model='m', messages=({messages},), system='Be brief.')"}
        return openinference(
            "LLM", start, request, json.dumps(f"Response(\n {response}, data=<dict: 6 keys>)")
        )

    given = {"input_args": {"question": QUESTION}}
    return [
        openinference("CHAIN", 1, given, {"answer": ANSWER}, end=99, parent=None, id="root"),
        model(10, user, f"message={asked}"),
        named("get.__call__", openinference("TOOL", 20, {"kwargs": ARGUMENTS}, RESULT, scope="otel.dspy")),
        model(30, f"{user}, {asked}, {shown}", f"text={ANSWER!r}"),
    ]


def gemini_running_its_own_tools():
    user = {"role": "user", "parts": [{"text": QUESTION}]}
    history = [
        user,
        {"role": "model", "parts": [{"function_call": {"name": "get", "args": ARGUMENTS}}]},
        {"role": "user", "parts": [{"function_response": {"name": "get", "response": RESULT}}]},
    ]
    returned = {
        "candidates": [{"content": {"role": "model", "parts": [{"text": ANSWER}]}}],
        "automatic_function_calling_history": history,
    }
    model = openinference("LLM", 10, {"contents": [user]}, returned, scope="openinference.google_genai")
    model.attributes["llm.output_messages.0.message.content"] = ANSWER
    return [model]


def haystack():
    call = {"tool_name": "get", "arguments": ARGUMENTS, "id": "c1"}
    user = {"role": "user", "content": [{"text": QUESTION}]}
    asked = {"role": "assistant", "content": [{"tool_call": call}]}
    shown = {
        "role": "tool",
        "content": [{"tool_call_result": {"result": json.dumps(RESULT), "origin": call}}],
    }

    def generator(start, messages, said):
        fields = {"type": "ChatGenerator", "input": {"messages": messages}, "output": {"replies": [said]}}
        return span(None, start, values={f"haystack.component.{key}": each for key, each in fields.items()})

    tools = [{"type": "haystack.tools.tool.Tool", "data": {"name": "get"}}]
    return [
        span(None, 1, 99, None, "root", {"haystack.agent.max_steps": 9, "haystack.agent.tools": tools}),
        generator(10, [user], asked),
        generator(30, [user, asked, shown], {"role": "assistant", "content": [{"text": ANSWER}]}),
    ]


def spring():
    def model(start, prompt, completion):
        texts = {"gen_ai.prompt": prompt, "gen_ai.completion": completion}
        return span("chat", start, values=texts | {"spring.ai.model.request.tool.names": ["get"]})

    ran = {"definition.name": "get", "call.arguments": ARGUMENTS, "call.result": RESULT}
    return [
        model(10, f'["Say "hello".", "{QUESTION}"]', "[]"),
        span("framework", 20, values={f"spring.ai.tool.{key}": value for key, value in ran.items()}),
        model(30, f'["Say "hello".", "{QUESTION}", "null", ""]', [ANSWER]),
    ]


def mlflow(kind, name, start, given, returned, /, **values):
    fields = {"mlflow.spanType": kind, "mlflow.spanInputs": given, "mlflow.spanOutputs": returned, **values}
    return named(name, span(None, start, values={key: json.dumps(each) for key, each in fields.items()}))


def mlflow_on_llamaindex():
    first, second = {"messages": [USER]}, {"messages": [USER, GET, reply("c1", RESULT)]}
    return [
        mlflow("CHAT_MODEL", "Client.astream_chat", 10, first, "<async_generator object chat at 0x7f>"),
        mlflow(
            "TOOL", "FunctionTool.acall", 20, {"kwargs": ARGUMENTS}, RESULT, name="get", description="Gets."
        ),
        mlflow("LLM", "Client._prepare_chat_with_tools", 25, second, second),
        mlflow("CHAT_MODEL", "Client.chat", 30, second, DONE),
    ]


def tool_that_states_its_output_type():
    ran = tool(20, "get", None, ARGUMENTS, RESULT)
    ran.attributes["gen_ai.output.type"] = "text"
    return [chat(10, [USER], GET), ran, chat(30, [USER], DONE)]


@pytest.mark.parametrize(
    "spans",
    [
        react,
        dspy,
        gemini_running_its_own_tools,
        haystack,
        spring,
        mlflow_on_llamaindex,
        tool_that_states_its_output_type,
    ],
)
def test_the_lookup_is_read(spans):
    run = one(*spans())
    assert (run.prompt, run.final_answer, gaps(run)) == (QUESTION, ANSWER, [])
    assert [(call.name, call.arguments, call.result) for call in run.tool_calls] == [
        ("get", ARGUMENTS, RESULT)
    ]
    assert kinds(run).endswith("call result said")


def test_haystack_names_its_tools_and_its_content_switch():
    assert [each.name for each in one(*haystack()).tools] == ["get"]
    (gap,) = one(span(None, 1, values={"haystack.component.type": "ChatGenerator"})).gaps
    assert "HAYSTACK_CONTENT_TRACING_ENABLED" in gap.remedy


@pytest.mark.parametrize(
    "words",
    [
        "Thought: a penny for it.",
        "Thought: hm.\nAction: rest\nAction Input: none",
        "Question: why?\nAnswer: so.",
    ],
)
def test_prose_that_looks_like_react_stays_text(words):
    assert parse_messages([text(words)]) == [Text("assistant", words)]


@pytest.mark.parametrize(
    "values",
    [
        {"traceloop.span.kind": "tool", "traceloop.entity.name": "get"}
        | {"traceloop.entity.output": "status='failure' result=None error='no line' images=None"},
        {"traceloop.span.kind": "task", "tool.name": "get", "tool.arguments": ARGUMENTS}
        | {
            "traceloop.entity.output": {
                "tool_output": {"tool_name": "get", "content": "no line", "raw_output": "", "is_error": True}
            }
        },
    ],
    ids=["Agno", "LlamaIndex"],
)
def test_a_failure_that_only_the_frameworks_own_result_shows(values):
    run = one(
        chat(10, [USER], GET),
        span(None, 20, values=values),
        chat(30, [USER, GET, reply("c1", "no line")], DONE),
    )
    assert [call.error for call in run.tool_calls] == ["no line"]


def test_only_the_last_of_two_parallel_requests_is_recorded():
    run = one(
        agent(),
        chat(10, [USER], ask(("c2", "get", {"id": "B2"}))),
        tool(20, "get", None, {"id": "A1"}, "first"),
        tool(22, "get", None, {"id": "B2"}, "second"),
        chat(30, [USER], DONE),
    )
    assert {call.arguments["id"]: call.result for call in run.tool_calls} == {"A1": "first", "B2": "second"}
    assert kinds(run) == "user call call result result said"


def test_jaeger_holds_an_event_as_the_text_that_zipkin_gave_it():
    logs = [
        {"timestamp": 1, "fields": [{"key": "event", "value": json.dumps({name: fields})}]}
        for name, fields in (
            ("gen_ai.user.message", {"content": QUESTION}),
            ("gen_ai.choice", {"message": ANSWER}),
        )
    ]
    tags = [{"key": "gen_ai.operation.name", "value": "chat"}]
    model = {
        "traceID": "a1",
        "spanID": "b2",
        "operationName": "chat",
        "startTime": 1,
        "tags": tags,
        "logs": logs,
    }
    run = one(*read_clean({"data": [{"spans": [model]}]}))
    assert (run.prompt, run.final_answer) == (QUESTION, ANSWER)


def test_mlflow_names_the_answer_tool_of_smolagents_by_its_class():
    values = {
        "spanType": '"TOOL"',
        "spanInputs": {"kwargs": {"answer": ANSWER}},
        "spanOutputs": {"_value": ANSWER},
    }
    ran = span(None, 20, values={f"mlflow.{key}": value for key, value in values.items()})
    run = one(agent(inputs=[USER]), named("FinalAnswerTool.__call__", ran))
    assert [(call.name, call.result) for call in run.tool_calls] == [("final_answer", ANSWER)]


def test_a_dspy_module_is_not_the_request_inside_it():
    given = {"question": QUESTION, "tools": ["get, whose description is <desc>Gets.</desc>."]}
    module = mlflow("LLM", "Predict.forward", 5, given, {"answer": ANSWER}, signature="question -> answer")
    run = one(agent(), module, chat(10, [USER], DONE, tools=["get"], parent=module.span_id))
    assert ([each.name for each in run.tools], len(run.model_calls)) == (["get"], 1)


@pytest.mark.parametrize("role", ["AIMessageChunk", "helper"])
def test_a_reply_under_a_strange_role_is_never_the_users_words(role):
    run = one(chat(10, [USER], text(ANSWER, role)))
    assert (kinds(run), run.final_answer) == ("user said", ANSWER)


def test_a_call_in_the_providers_form_and_the_conventions_is_one():
    native = {"type": "tool_use", "id": "c1", "name": "get", "input": ARGUMENTS}
    asked = {"role": "assistant", "parts": [native, *GET["parts"]]}
    run = one(chat(10, [USER], asked), chat(30, [USER, asked, reply("c1", RESULT)], DONE))
    assert kinds(run) == "user call result said"
