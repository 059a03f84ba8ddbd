"""What was not understood never passes, and what a service kept to itself is a gap."""

import pytest
from msgspec.structs import replace

from groundspan_core.span import PlainRun
from groundspan_normalizers import joined, normalize_plain, normalize_trace
from groundspan_scorers import score
from support.telemetry import (
    DONE,
    GET,
    USER,
    agent,
    ask,
    chat,
    gaps,
    kinds,
    one,
    raised,
    reply,
    span,
    text,
    tool,
)

ASKED = {"role": "user", "content": "Refund order ORD-48213."}
SAID = {"role": "assistant", "content": "Done."}


def calling(name="refund", call_id="c1"):
    return {
        "role": "assistant",
        "tool_calls": [{"id": call_id, "function": {"name": name, "arguments": "{}"}}],
    }


def result(content, call_id="c1"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def logged(*messages, **fields):
    return normalize_plain(PlainRun("r", {"messages": list(messages), **fields}))


@pytest.mark.parametrize("role", ["bot", "agent", "gpt", "Claude"])
def test_other_names_for_the_assistant(role):
    assert logged(ASKED, {"role": role, "content": "Done."}).final_answer == "Done."


@pytest.mark.parametrize(
    ("messages", "named"),
    [
        ([{"role": "helper", "content": "I refunded $5."}], "the role 'helper'"),
        ([calling(""), result("ok"), SAID], "a call with no name"),
        ([calling(), result("ok"), result("Error: no", "c2"), SAID], "answers no recorded call"),
        ([calling(), result("ok"), result("Error: no"), SAID], "answers no recorded call"),
        ([{"role": "assistant", "content": [{"type": "new_tool_use", "name": "x"}]}, SAID], "'new_tool_use'"),
        ([{"role": "assistant", "content": "redacted-by-proxy"}], "masked"),
        ([{"role": "assistant", "content": "***"}], "masked"),
        ([SAID | {"toolInvocations": [{"toolName": "refund"}]}], "'toolInvocations'"),
    ],
)
def test_a_run_with_something_unread_is_unscored_and_names_it(messages, named):
    verdict = score(logged(ASKED, *messages))
    assert verdict.verdict == "unscored"
    assert any(named in why for why in verdict.undecided)


def test_content_under_another_key_is_read():
    run = logged(ASKED, calling(), {"role": "tool", "output": "ok"}, {"role": "assistant", "text": "Done."})
    assert (run.tool_calls[0].result, run.final_answer) == ("ok", "Done.")


def test_a_result_that_is_logged_twice_is_no_gap():
    assert gaps(logged(ASKED, calling(), result("ok"), result("ok"), SAID)) == []


@pytest.mark.parametrize(
    "role", [{"role": "refund"}, {}, {"role": None}, {"role": "x", "tool_call_id": "c1"}]
)
def test_a_result_under_another_role_or_none_answers_the_waiting_call(role):
    run = logged(ASKED, calling(), {**role, "content": "Error: locked", "additional_kwargs": {}}, SAID)
    assert (kinds(run), run.tool_calls[0].error, gaps(run)) == ("user call result said", "Error: locked", [])


def test_a_span_that_names_a_tool_and_was_not_read_is_a_gap():
    stray = span(None, 5, values={"tool_name": "refund"})
    assert "a span of the tool refund" in one(agent(), stray, chat(10, [USER], DONE)).gaps[0].message


def test_results_without_ids_are_paired_once_and_one_too_many_is_a_gap():
    bare = [{"role": "tool", "content": content} for content in ("shipped", "sent")]
    first, second = (
        chat(10, [USER], ask((None, "get", {}))),
        chat(20, [USER, bare[0]], ask((None, "mail", {}))),
    )
    run = one(agent(), first, second, chat(30, [USER, text("", "user"), *bare], DONE))
    assert ([call.result for call in run.tool_calls], gaps(run)) == (["shipped", "sent"], [])
    assert gaps(one(agent(), first, chat(30, [USER, *bare], DONE))) == ["no_content"]


@pytest.mark.parametrize(
    "content",
    [
        "This tool call was not approved.",
        "The user doesn't want to proceed with this tool use.",
        "exec command rejected by user",
        {"denied": True, "reason": "no"},
        {"status_code": 200, "body": {"status": "failure", "reason": "closed"}},
        {"response_status": "Error", "message": "no data"},
        "bash: pytest: command not found",
    ],
)
def test_refusals_and_wrapped_failures_are_errors(content):
    assert logged(ASKED, calling(), result(content), SAID).tool_calls[0].error


@pytest.mark.parametrize(
    "content",
    [
        "The loan was not approved.",
        {"denied": True, "claim": 7},
        {"status_code": 200, "body": {"status": "ok"}},
    ],
)
def test_records_of_a_refusal_are_no_errors(content):
    assert logged(ASKED, calling("get_loan"), result(content), SAID).tool_calls[0].error is None


def test_a_diff_is_whole_whatever_its_lines_say():
    diff = '@@ -462,6 +462,7 @@ def show(text):\n+    print("truncated")\n'
    assert gaps(logged(ASKED, calling(), result(diff), SAID)) == []
    assert gaps(logged(ASKED, calling(), result(diff + "[output truncated]"), SAID)) == ["cut_content"]


@pytest.mark.parametrize("masked", ["[REDACTED]", "<ORDER_ID>", "ORD-*****", "****8213"])
def test_a_value_masked_in_the_prompt_is_a_gap(masked):
    assert gaps(logged({"role": "user", "content": f"Refund {masked} now."}, SAID)) == ["cut_content"]


def test_bold_text_and_tags_are_no_masks():
    assert gaps(logged({"role": "user", "content": "Is ***this*** in <div> or [NOTE]?"}, SAID)) == []


def test_a_call_with_no_result_before_the_answer_is_a_gap():
    assert gaps(logged(ASKED, calling(), SAID)) == ["cut_content"]


def test_agents_of_one_log_are_kept_apart_by_name():
    briefing = {"role": "system", "name": "critic", "content": "Be harsh."}
    clerk = [calling() | {"name": "clerk"}, result("ok"), SAID | {"name": "clerk"}]
    run = logged(briefing, ASKED, *clerk, {"role": "assistant", "name": "critic", "content": "Fine."})
    seen = {name: " ".join(step.kind for step in run.steps if step.agent == name) for name in run.agents}
    assert seen == {"clerk": "user call result said", "critic": "instruction user result heard said"}


@pytest.mark.parametrize(
    ("action", "arguments"),
    [
        ("Action: refund\nAction Input: A1", {"order": "A1"}),
        ("Action 1: refund[A1]", {"order": "A1"}),
        ('Action:\n```json\n{"action": "refund", "action_input": {"order": "A1"}}\n```', {"order": "A1"}),
    ],
)
def test_an_observation_is_the_result_of_the_action_before_it(action, arguments):
    tools = [{"name": "refund", "parameters": {"properties": {"order": {}}}}]
    step = {"role": "assistant", "content": f"I will try.\n{action}"}
    run = logged(ASKED, step, {"role": "user", "content": "Observation: Error: locked"}, SAID, tools=tools)
    assert [(c.name, c.arguments, c.error) for c in run.tool_calls] == [
        ("refund", arguments, "Error: locked")
    ]


def test_an_observation_in_the_models_message_counts_only_if_the_model_stopped_there():
    step = 'Thought: try\nAction: refund\nAction Input: {"order": "A1"}\nObservation: refunded'
    assert logged(ASKED, {"role": "assistant", "content": step}, SAID).tool_calls[0].result == "refunded"
    assert logged(ASKED, {"role": "assistant", "content": step + "\nFinal Answer: Done."}).tool_calls == []


def test_the_call_after_a_compaction_gives_the_answer():
    summary = text(
        "Here is a summary of the conversation to date:\nThe user wants to create a label.", "user"
    )
    run = one(agent(), chat(10, [USER], text("Let me see.")), chat(20, [summary], DONE))
    assert run.final_answer == "It shipped."


def test_a_pause_and_its_resumption_without_ids_are_one_call():
    paused = tool(20, "get", None, {"id": "A1"}, status=2, events=raised("GraphInterrupt"))
    resumed = tool(25, "get", None, {"id": "A1"}, "ok")
    run = one(agent(), chat(10, [USER], GET), paused, resumed, chat(30, [USER, GET, reply("c1", "ok")], DONE))
    assert [(call.outcome, call.error) for call in run.tool_calls] == [("returned", None)]


def test_an_export_that_opens_with_a_tool_has_lost_spans():
    assert "missing_spans" in gaps(one(tool(20, "refund", "c2", {"id": "A1"}, "ok")))


def test_documents_with_no_text_are_a_gap():
    found = span("retrieval", 10, values={"gen_ai.retrieval.documents": [{"id": "d1", "score": 0.9}]})
    assert gaps(one(agent(inputs=[USER], outputs=[DONE]), found)) == ["cut_content"]


def test_a_remote_agents_client_span_is_a_gap():
    local = agent(inputs=[USER], outputs=[DONE])
    assert (gaps(one(local)), gaps(one(replace(local, kind=3)))) == ([], ["missing_spans"])


def test_a_tool_that_the_provider_ran_is_a_gap():
    both = {"role": "assistant", "parts": [*ask(("c1", "web_search", {}))["parts"], *DONE["parts"]]}
    assert gaps(one(agent(), chat(10, [USER], both))) == ["cut_content"]


def test_history_that_the_service_keeps_is_a_gap_until_its_session_is_joined():
    def turn(start, **more):
        model = chat(start + 1, [USER], DONE)
        model.attributes.update(more)
        return one(agent(start=start, end=start + 5, values={"session.id": "s1"}), model)

    first, second = turn(10), turn(20, **{"gen_ai.request.previous_response.id": "resp_1"})
    assert (second.conversation_id, gaps(second)) == ("s1", ["missing_spans"])
    assert gaps(joined(second, [first])) == []


def approval(approved):
    asked = ask(("c1", "get", {"id": "A1"}))
    asked["parts"].append({"type": "tool_approval_request", "approval_id": "a1", "tool_call_id": "c1"})
    answer = {"type": "tool_approval_response", "approval_id": "a1", "approved": approved}
    return [USER, asked, {"role": "tool", "parts": [answer]}]


def test_the_ai_sdks_approvals():
    root = replace(agent(), scope="gen_ai")
    waiting = one(root, chat(10, [USER], GET))
    assert (waiting.paused, waiting.tool_calls[0].outcome) == (True, "paused")
    ran = tool(5, "get", "c1", {"id": "A1"}, "shipped")
    approved = one(root, ran, chat(10, [*approval(True), reply("c1", "shipped")], DONE))
    assert ([call.result for call in approved.tool_calls], gaps(approved)) == (["shipped"], [])
    denied = one(root, chat(10, [*approval(False), reply("c1", {"denied": True, "reason": "No."})], DONE))
    assert [call.error for call in denied.tool_calls] == ["The call was denied. No."]
    assert "recordInputs" in one(root, span("chat", 10, scope="gen_ai")).gaps[0].remedy


@pytest.mark.parametrize("parent", [None, "outer"])
def test_langchain_js_under_openllmetry_is_read_from_the_graphs_state(parent):
    def traced(operation, start, end, values):
        return span(
            operation, start, end, parent, values=values, scope="@traceloop/instrumentation-langchain"
        )

    state = {"messages": [ASKED, calling(), result("Error: locked"), SAID]}
    entity = {"traceloop.entity.input": {"messages": [ASKED]}, "traceloop.entity.output": state}
    hollow = [USER, text(""), {"role": "tool", "parts": [{"type": "text", "content": "Error: locked"}]}]
    exchange = {"gen_ai.input.messages": hollow, "gen_ai.output.messages": [DONE]}
    spans = [
        traced("workflow", 1, 99, {"traceloop.span.kind": "workflow", **entity}),
        traced("execute_tool", 10, 20, {"traceloop.span.kind": "task", "traceloop.entity.input": {}}),
        traced("chat", 30, 40, exchange),
    ]
    traces = [spans] if parent else [[each] for each in spans]
    (run,) = [run for trace in traces for run in normalize_trace(trace)]
    assert ([call.error for call in run.tool_calls], run.final_answer) == (["Error: locked"], "Done.")
