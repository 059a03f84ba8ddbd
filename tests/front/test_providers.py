import json
import sys
import traceback
from dataclasses import replace

import pytest

from groundspan.providers import (
    CallResult,
    ModelError,
    ModelReply,
    ModelRequest,
    OfferedTool,
    UserTurn,
    connect,
)
from groundspan_core.errors import GroundspanError, MissingExtraError
from support.model_server import KEY, Fail, Hangup, Raw, Say, model_server

SEARCH = OfferedTool(
    "search", "Find records.", {"type": "object", "properties": {"query": {"type": "string"}}}
)
HELLO = ModelRequest(messages=[UserTurn("Hello")])

both = pytest.mark.parametrize("provider", ["openai", "anthropic"])


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


def converse(provider):
    """Two parallel calls and their results. Gives the body of the second request."""
    with model_server(Say("Looking.", [("search", {"query": "a"}), ("search", {})]), Say("Done.")) as server:
        client = server.client(provider)
        reply = client.complete(HELLO)
        first, second = reply.calls
        messages = [*HELLO.messages, reply, CallResult(first.id, "1 hit"), CallResult(second.id, "no", True)]
        request = ModelRequest(
            instructions="Be brief.", messages=messages, tools=[SEARCH], forced_tool="search", temperature=0
        )
        assert client.complete(request).text == "Done."
    assert [call.arguments for call in reply.calls] == [{"query": "a"}, {}]
    assert server.bodies[1]["temperature"] == 0
    assert "temperature" not in server.bodies[0]
    return server.bodies[1]


def test_openai_conversation():
    body = converse("openai")
    assert [message["role"] for message in body["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "tool",
    ]
    assert body["messages"][2]["tool_calls"][0]["function"] == {
        "name": "search",
        "arguments": '{"query": "a"}',
    }
    assert body["messages"][3] == {"role": "tool", "tool_call_id": "call_1_0", "content": "1 hit"}
    assert body["tools"][0]["function"]["parameters"] == SEARCH.parameters
    assert body["tool_choice"] == "required"


def test_openai_names_the_forced_tool_among_several():
    tools = [SEARCH, OfferedTool("fetch", "Fetch.", {"type": "object"})]
    with model_server(Say("Done.")) as server:
        server.client().complete(ModelRequest(messages=[UserTurn("Go.")], tools=tools, forced_tool="fetch"))
    assert server.bodies[0]["tool_choice"] == {"type": "function", "function": {"name": "fetch"}}


def test_anthropic_conversation():
    body = converse("anthropic")
    assert body["system"] == "Be brief."
    assert [turn["role"] for turn in body["messages"]] == ["user", "assistant", "user"]
    results = body["messages"][2]["content"]
    assert [(r["tool_use_id"], r["is_error"]) for r in results] == [("toolu_1_0", False), ("toolu_1_1", True)]
    assert body["tools"][0]["input_schema"] == SEARCH.parameters
    assert body["tool_choice"] == {"type": "tool", "name": "search"}


def sent_back(provider, response):
    """The assistant's turn as the next request holds it."""
    with model_server(Raw(json.dumps(response)), Say("Done.")) as server:
        client = server.client(provider)
        reply = client.complete(HELLO)
        results = [CallResult(call.id, "1 hit") for call in reply.calls]
        client.complete(ModelRequest(messages=[*HELLO.messages, reply, *results]))
    return server.bodies[1]["messages"][1]


def test_anthropics_thinking_goes_back_as_it_came():
    content = [
        {"type": "thinking", "thinking": "", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "c2VhbGVk"},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "a", "name": "search", "input": {}},
        {"type": "thinking", "thinking": " And the other. ", "signature": "dHdv"},
        {"type": "tool_use", "id": "b", "name": "search", "input": {"query": "b"}},
    ]
    assert sent_back("anthropic", {"content": [*content, {"type": "text", "text": ""}]})["content"] == content


def test_a_compatible_servers_thinking_goes_back_with_its_calls():
    call = {
        "id": "a",
        "type": "function",
        "function": {"name": "search", "arguments": "{}"},
        "extra_content": {"google": {"thought_signature": "c2ln"}},
    }
    turn = {"role": "assistant", "content": None, "reasoning_content": "", "tool_calls": [call]}
    assert sent_back("openai", {"choices": [{"message": turn | {"annotations": []}}]}) == turn


@both
@pytest.mark.parametrize("stop", ["done", "cut", "refused"])
def test_reply_tells_why_it_stopped_and_what_it_cost(provider, stop):
    with model_server(Say("The total is", stop=stop, tokens=(12, 3))) as server:
        assert server.client(provider).complete(HELLO) == ModelReply("The total is", (), stop, 12, 3)


@both
@pytest.mark.parametrize("written", ['{"query": "Ac', "[1]", "null"])
def test_malformed_arguments_are_kept_as_written(provider, written):
    with model_server(Say(calls=[("search", written)])) as server:
        (call,) = server.client(provider).complete(HELLO).calls
    assert (call.arguments, call.malformed_arguments) == (None, written)


@both
def test_passing_failures_are_retried(provider):
    with model_server(Fail(429), Fail(529), Hangup(), Say("Here.")) as server:
        assert server.client(provider).complete(HELLO).text == "Here."
    assert len(server.bodies) == 4


@both
def test_a_model_that_cannot_be_forced_is_asked(provider):
    def reply(body):
        refusal = Fail(400, "This model takes no tool_choice but auto.")
        return refusal if "tool_choice" in body else Say(calls=[("search", {})])

    request = ModelRequest(messages=HELLO.messages, tools=[SEARCH], forced_tool="search")
    with model_server(reply) as server:
        client = server.client(provider)
        assert [client.complete(request).calls[0].name for _ in range(2)] == ["search", "search"]
    assert ["tool_choice" in body for body in server.bodies] == [True, False, False]
    assert "calling the tool search" in str(server.bodies[1])


@pytest.mark.parametrize(("code", "lasting"), [("insufficient_quota", True), ("rate_limit_exceeded", False)])
def test_a_spent_quota_is_no_rate_limit(code, lasting):
    with model_server(Fail(429, code=code)) as server, pytest.raises(ModelError) as raised:
        server.client(retries=0).complete(HELLO)
    assert raised.value.lasting is lasting


@both
def test_retries_end(provider):
    with model_server(Fail(500, "Overloaded")) as server, pytest.raises(ModelError) as raised:
        server.client(provider, retries=2).complete(HELLO)
    assert str(raised.value) == f"scripted at {server.url} answered 500: Overloaded"
    assert not raised.value.lasting
    assert len(server.bodies) == 3


@both
def test_a_refused_key_is_not_retried_or_repeated(provider):
    with model_server(Fail(401, f"Wrong key {KEY}.")) as server, pytest.raises(ModelError) as raised:
        server.client(provider).complete(HELLO)
    assert raised.value.lasting
    assert len(server.bodies) == 1
    assert KEY in str(server.headers[0])
    assert KEY not in "".join(traceback.format_exception(raised.value))
    assert raised.value.__context__ is None
    assert f"{provider.upper()}_API_KEY" in str(raised.value)


@both
@pytest.mark.parametrize("reply", [Raw("<html>Sign in</html>", "text/html"), Raw("{}"), Raw("{"), Raw("[]")])
def test_a_reply_in_another_format_is_a_model_error(provider, reply):
    with model_server(reply) as server, pytest.raises(ModelError, match=f"no reply in the {provider} format"):
        server.client(provider).complete(HELLO)


@both
def test_half_a_surrogate_pair_is_sent(provider):
    with model_server(Say("Fine.")) as server:
        assert server.client(provider).complete(ModelRequest(messages=[UserTurn("a\ud83d")])).text == "Fine."


@both
def test_a_server_on_this_machine_needs_no_key(provider, monkeypatch):
    with model_server(Say("Hi.")) as server:
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url)
        assert connect("scripted", provider=provider).complete(HELLO).text == "Hi."


@pytest.mark.parametrize(
    ("model", "settings", "complaint"),
    [
        ("gpt-x", {}, "Set OPENAI_API_KEY"),
        ("claude-x", {}, "Set ANTHROPIC_API_KEY"),
        ("gpt-x", {"api_key": "sk-one\ntwo"}, "line break"),
        ("gpt-x", {"base_url": "localhost:8080"}, "must look like"),
        ("gpt-x", {"provider": "acme"}, "openai or anthropic"),
        ("openai:gpt-x", {"provider": "anthropic"}, "another provider"),
        ("openai:", {}, "empty"),
    ],
)
def test_a_wrong_setting_is_reported_before_any_call(model, settings, complaint):
    with pytest.raises(GroundspanError, match=complaint):
        connect(model, **settings)


def test_a_colon_in_a_name_is_no_provider():
    with model_server(Say()) as server:
        client = connect("llama3:8b", base_url=server.url)
    assert (client.provider, client.model) == ("openai", "llama3:8b")


@both
def test_a_missing_sdk_gives_the_install_line(provider, monkeypatch):
    monkeypatch.setitem(sys.modules, provider, None)
    monkeypatch.delitem(sys.modules, f"groundspan.providers.{provider}", raising=False)
    with model_server(Say()) as server, pytest.raises(MissingExtraError, match=r"groundspan\[llm\]"):
        server.client(provider)


def test_the_token_limit_is_named_as_the_server_asks():
    def reply(body):
        refusal = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return Fail(400, refusal) if "max_tokens" in body else Say("Hi.")

    with model_server(reply) as server:
        client = server.client()
        assert [client.complete(HELLO).text for _ in range(2)] == ["Hi.", "Hi."]
    assert [body.get("max_completion_tokens") for body in server.bodies] == [None, 4096, 4096]


@both
def test_a_schema_is_sent_unless_the_server_refuses_it(provider):
    key = {"openai": "response_format", "anthropic": "output_config"}[provider]
    request = ModelRequest(messages=HELLO.messages, reply_schema=SEARCH.parameters)
    with model_server(lambda body: Fail(400, f"Unknown field {key}") if key in body else Say("{}")) as server:
        assert server.client(provider).complete(request).text == "{}"
    assert json.dumps(SEARCH.parameters) in json.dumps(server.bodies[0][key])


def test_a_refusal_that_stays_is_an_error():
    with (
        model_server(Fail(400, "Bad tool_choice")) as server,
        pytest.raises(ModelError, match="Bad tool_choice"),
    ):
        server.client().complete(HELLO)
    assert len(server.bodies) == 2


def reasoning_model(*replies):
    """It takes tools only on the Responses API."""
    refusal = (
        "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses."
    )
    return model_server(Fail(400, refusal), *replies)


def test_a_reasoning_model_gets_its_tools_and_its_reasoning_back_on_the_responses_api():
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"}
    with reasoning_model(Say(calls=[("search", {"query": "a"})], thinking=[thought]), Say("Done.")) as server:
        client = server.client()
        reply = client.complete(ModelRequest(messages=HELLO.messages, tools=[SEARCH]))
        for sent in (reply, replace(reply, text="Rewritten.")):
            messages = [*HELLO.messages, sent, CallResult(reply.calls[0].id, "1 hit")]
            last = client.complete(ModelRequest(messages=messages, tools=[SEARCH], forced_tool="search"))
    assert (reply.calls[0].arguments, last) == ({"query": "a"}, ModelReply("Done.", (), "done", 30, 7))
    as_it_came, rewritten = (body["input"] for body in server.bodies[2:])
    assert as_it_came[1] == thought
    assert as_it_came[3] == {
        "type": "function_call_output",
        "call_id": as_it_came[2]["call_id"],
        "output": "1 hit",
    }
    assert [item.get("type") for item in rewritten] == [None, None, "function_call", "function_call_output"]
    body = server.bodies[2]
    assert (body["store"], body["tool_choice"]) == (False, {"type": "function", "name": "search"})
    assert body["tools"] == [{"type": "function", **vars(SEARCH), "strict": False}]


@pytest.mark.parametrize("stop", ["cut", "refused"])
def test_the_responses_api_tells_why_it_stopped(stop):
    with reasoning_model(Say(stop=stop)) as server:
        assert server.client().complete(HELLO).stop == stop
