"""Producers that record a run in part, or with stand-ins for what they lack."""

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from groundspan_core.span import LogRecord, SpanEvent
from groundspan_scorers import score
from support.reading import read_clean
from support.telemetry import DONE, GET, USER, agent, ask, chat, gaps, kinds, one, reply, span, text, tool

ARGUMENTS, RESULT = {"id": "A1"}, {"state": "shipped"}


def calls(run):
    return [(call.name, call.arguments, call.result, call.error) for call in run.tool_calls]


def generation(start, inputs, output, values=(), **fields):
    content = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": [output]}
    return span("generate_content", start, values=content | dict(values), **fields)


def elided(span_id):
    names = ("gen_ai.system.message", "gen_ai.user.message", "gen_ai.choice")
    return [LogRecord("t", span_id, 11, name, {"content": "<elided>"}) for name in names]


def test_elided_log_records_yield_to_the_content_on_adks_own_span():
    content = {
        "gcp.vertex.agent.llm_request": {"contents": [{"role": "user", "parts": [{"text": "Open today?"}]}]},
        "gcp.vertex.agent.llm_response": {"content": {"role": "model", "parts": [{"text": "We are."}]}},
    }
    outer = replace(span(None, 10, 20, id="outer", values=content), name="call_llm")
    run = one(agent(), outer, span("generate_content", 11, 19, "outer", "inner"), *elided("inner"))
    assert (run.prompt, run.final_answer, kinds(run)) == ("Open today?", "We are.", "user said")


def test_elided_log_records_alone_are_no_content():
    run = one(agent(), span("generate_content", 10, id="inner"), *elided("inner"))
    assert (run.prompt, run.final_answer, gaps(run)) == (None, None, ["no_content"])


def test_ids_made_of_a_parts_place_do_not_pair_a_result_with_another_call():
    asked = ask(("get_1", "get", {"id": "A1"}), ("get_2", "get", {"id": "B2"}))
    asked["parts"].insert(0, {"type": "text", "content": "Let me look."})
    history = [USER, asked, reply("get_0", "shipped"), reply("get_1", "lost")]
    run = one(agent(), generation(10, [USER], asked), generation(30, history, DONE))
    assert calls(run) == [("get", {"id": "A1"}, "shipped", None), ("get", {"id": "B2"}, "lost", None)]


def test_real_ids_that_end_in_a_number_still_pair():
    asked = ask(("call_1", "get", {"id": "A1"}), ("call_2", "get", {"id": "B2"}))
    history = [USER, asked, reply("call_2", "lost"), reply("call_1", "shipped")]
    run = one(agent(), generation(10, [USER], asked), generation(30, history, DONE))
    assert [call.result for call in run.tool_calls] == ["shipped", "lost"]


def test_parallel_calls_written_as_one_repr_each():
    spelt = "ResponseFunctionToolCall(arguments='{{}}', call_id='{0}', name='{0}', type='function_call')"
    parts = [{"type": "text", "content": spelt.format(name)} for name in ("hours", "stock")]
    run = one(agent(), chat(10, [USER], {"role": "assistant", "parts": parts}))
    assert [(call.name, call.arguments) for call in run.tool_calls] == [("hours", {}), ("stock", {})]


def test_a_providers_own_tool_has_its_arguments_and_result():
    parts = [
        {"type": "server_tool_call", "name": "search", "server_tool_call": {"query": "hours"}},
        {"type": "server_tool_call_response", "server_tool_call_response": {"hits": ["9 to 5"]}},
        *DONE["parts"],
    ]
    run = one(agent(), chat(10, [USER], {"role": "assistant", "parts": parts}))
    assert calls(run) == [("search", {"query": "hours"}, {"hits": ["9 to 5"]}, None)]


@pytest.mark.parametrize("passed", [ARGUMENTS, {}])
def test_any_agents_empty_arguments_yield_to_the_tools_span(passed):
    asked = {"gen_ai.input.messages": [USER], "gen_ai.output": [{"tool.name": "get", "tool.args": "{}"}]}
    ran = {"gen_ai.tool.name": "get", "gen_ai.tool.args": passed, "gen_ai.output": RESULT}
    run = one(agent(), span("call_llm", 10, values=asked), span("execute_tool", 20, values=ran))
    assert calls(run) == [("get", passed, RESULT, None)]


def traced_agent(given):
    def traced(kind, start, end, inputs, **fields):
        values = {"mlflow.spanType": f'"{kind}"', "mlflow.spanInputs": inputs, "mlflow.spanOutputs": '"Done"'}
        return replace(span(None, start, end, values=values, **fields), name=kind.lower())

    return one(
        traced("AGENT", 1, 99, given, parent=None, id="root"),
        traced("TOOL", 10, 20, {"order_id": "ORD-4471"}),
    )


@pytest.mark.parametrize(("given", "verdict"), [("ORD-4471", "pass"), ("ORD-9000", "fail")])
def test_with_no_model_spans_named_inputs_are_the_users_turn(given, verdict):
    assert score(traced_agent({"order": given})).verdict == verdict


def test_an_objects_repr_is_no_users_turn():
    assert traced_agent({"ticket": "<shop.Ticket object at 0x7f00>"}).prompt is None


OPENLLMETRY = "opentelemetry.instrumentation.google_generativeai"
OPENLIT = "openlit.instrumentation.google_ai_studio"
DECLARED = [{"function_declarations": [{"name": "get", "parameters": {"type": "object"}}]}]


@pytest.mark.parametrize(
    ("scope", "inputs", "values", "verdict"),
    [
        (OPENLLMETRY, [USER], {"gen_ai.tool.definitions": [{"name": "get"}]}, "unscored"),
        (OPENLLMETRY, [USER], {"gen_ai.usage.input_tokens": 140}, "unscored"),
        (OPENLIT, [text("Help the customer.", "system")], {}, "unscored"),
        (
            OPENLLMETRY,
            [USER],
            {"gen_ai.tool.definitions": DECLARED, "gen_ai.usage.input_tokens": 140},
            "fail",
        ),
        (OPENLIT, [USER], {"gen_ai.usage.input_tokens": 8}, "fail"),
        ("another", [USER], {"gen_ai.tool.definitions": [{"name": "get"}]}, "fail"),
    ],
)
def test_a_sign_that_geminis_client_ran_tools_leaves_a_value_undecided(scope, inputs, values, verdict):
    answer = text("Your order, ORD-4471, came to $61.20.")
    run = one(generation(10, inputs, answer, values, scope=scope, parent=None))
    assert score(run).verdict == verdict


def claude_code(step, start, end, values, **fields):
    return replace(
        span(None, start, end, values={"span.type": step, **values}, **fields), name=f"claude_code.{step}"
    )


def test_claude_codes_calls_have_their_arguments_results_and_failures():
    shown = (SpanEvent("tool.output", 0, {"output": "3 files"}),)
    detailed = {"tool_input": '[TOOL INPUT: get]\n{"id": "A1"}', "new_context": "[TOOL RESULT: get]\nshipped"}
    run = one(
        claude_code("interaction", 1, 99, {"user_prompt": "Look around."}, parent=None, id="root"),
        claude_code("llm_request", 2, 9, {"model": "m", "input_tokens": 7}),
        claude_code("tool", 10, 19, {"tool_name": "Bash", "full_command": "ls"}, id="a", events=shown),
        claude_code("tool.execution", 11, 18, {"success": True}, parent="a"),
        claude_code("tool", 20, 29, {"tool_name": "Read", "file_path": "x.txt"}, id="b"),
        claude_code("tool.execution", 21, 28, {"success": False, "error": "No such file"}, parent="b"),
        claude_code("tool", 30, 39, {"tool_name": "get", **detailed}),
        claude_code("llm_request", 40, 49, {"model": "m", "response.model_output": "There are 3 files."}),
    )
    assert (run.prompt, run.final_answer, gaps(run)) == ("Look around.", "There are 3 files.", [])
    assert calls(run) == [
        ("Bash", {"command": "ls"}, "3 files", None),
        ("Read", {"file_path": "x.txt"}, None, "No such file"),
        ("get", ARGUMENTS, "shipped", None),
    ]


def test_claude_code_without_content_names_its_switches():
    run = one(
        claude_code("interaction", 1, 99, {"user_prompt": "<REDACTED>"}, parent=None, id="root"),
        claude_code("llm_request", 2, 9, {"model": "m"}),
    )
    assert gaps(run) == ["no_content"]
    assert "OTEL_LOG_TOOL_CONTENT" in run.gaps[0].remedy


def test_another_producers_span_type_changes_nothing():
    ran = tool(20, "get", "c1", ARGUMENTS, RESULT)
    ran.attributes["span.type"] = "tool"
    assert calls(one(agent(), chat(10, [USER], GET), ran)) == [("get", ARGUMENTS, RESULT, None)]


@pytest.mark.parametrize(("result", "error"), [(RESULT, None), (None, "The shop is closed")])
def test_mastras_stored_spans(result, error):
    def stored(kind, parent, start, end, given=None, output=None, **fields):
        ids = {"traceId": "t", "spanId": f"s{start}", "parentSpanId": parent and f"s{parent}", "name": kind}
        times = {"startedAt": f"2026-01-05T09:00:{start:02}Z", "endedAt": f"2026-01-05T09:00:{end:02}Z"}
        return ids | times | {"spanType": kind, "isEvent": False, "input": given, "output": output} | fields

    asked, said = [{"role": "user", "content": "Where is A1?"}], {"text": "I looked."}
    request = {"text": "", "toolCalls": [{"toolCallId": "c1", "toolName": "get", "args": ARGUMENTS}]}
    spans = [
        stored("agent_run", None, 1, 30, asked, said, attributes={"availableTools": ["get"]}),
        stored("model_generation", 1, 2, 29, {"messages": asked}, said),
        stored("model_step", 2, 3, 10, asked, request),
        stored("tool_call", 3, 5, 9, ARGUMENTS, result, entityId="get", error=error and {"message": error}),
        stored("model_step", 2, 11, 28, [*asked, {"role": "tool", "content": "[tool-result: get]"}], said),
    ]
    run = one(*read_clean({"traceId": "t", "spans": spans}))
    assert (run.prompt, run.final_answer, run.gaps) == ("Where is A1?", "I looked.", [])
    assert (calls(run), kinds(run)) == ([("get", ARGUMENTS, result, error)], "user call result said")


def client_records(span_id, *turns):
    return [
        LogRecord("t", span_id, 11 + at, f"gen_ai.{role}.message", {"content": words})
        for at, (role, words) in enumerate(turns)
    ] + [LogRecord("t", span_id, 18, "gen_ai.choice", {"message": {"content": "It shipped."}})]


def moved_input(span_id, content):
    return LogRecord(
        "t", span_id, 20, "scope", {"input": {"messages": [{"role": "user", "content": content}]}}
    )


def test_a_log_group_without_spans_is_read_from_the_clients_records():
    run = one(moved_input("outer", "Where is it?"), *client_records("inner", ("user", "Where is it?")))
    assert (run.prompt, run.final_answer) == ("Where is it?", "It shipped.")


def test_the_clients_records_restore_the_history_that_awss_distribution_dropped():
    run = one(
        span("chat", 10, 20, None, "outer", resource={"aws.service.type": "gen_ai_agent"}),
        span("chat", 11, 19, "outer", "inner"),
        moved_input("outer", {"content": "Where is it?"}),
        *client_records(
            "inner", ("user", "I ordered A1."), ("assistant", "Noted."), ("user", "Where is it?")
        ),
    )
    assert kinds(run) == "user* said* user said"


def test_an_apps_own_log_lines_are_passed_over():
    line = {"timestamp": "2026-01-05T09:00:00Z", "level": "INFO", "message": "Started"}
    record = {"traceId": "t", "spanId": "s", "name": "chat", "startTimeUnixNano": 1}
    assert [each.name for each in read_clean([{"row": line}, {"row": record}, line])] == ["chat"]


def test_results_beside_their_trajectories_are_no_spans():
    run = one(agent(), chat(10, [USER], DONE))
    saved = {"results": [to_builtins(score(run))], "trajectories": [run.model_dump(mode="json")]}
    records = read_clean(saved)
    assert [type(record).__name__ for record in records] == ["PlainRun"]
