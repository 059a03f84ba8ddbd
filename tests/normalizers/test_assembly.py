"""What real telemetry does to a run, and the trajectory that must come of it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from groundspan_core.span import LogRecord, Span
from groundspan_normalizers import normalize_trace
from support.telemetry import (
    DOCUMENTS,
    DONE,
    GET,
    USER,
    agent,
    ask,
    chat,
    gaps,
    kinds,
    lookup,
    one,
    raised,
    reply,
    retrieval,
    span,
    text,
    tool,
)


def test_a_plain_lookup():
    run = one(*lookup())
    (call,) = run.tool_calls
    assert kinds(run) == "user call result said"
    assert (run.prompt, run.final_answer, run.gaps) == ("Where is order A1?", "It shipped.", [])
    assert (call.arguments, call.result, call.offered) == ({"id": "A1"}, {"state": "shipped"}, True)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.data())
def test_order_and_duplicates_change_nothing(data):
    spans = lookup()
    mixed = data.draw(st.permutations([*spans, spans[1], replace(spans[2], attributes={})]))
    assert one(*mixed).model_dump_json() == one(*spans).model_dump_json()


def test_the_next_input_outranks_the_span_unless_it_is_cut():
    assert one(*lookup("replaced", "original")).tool_calls[0].result == "replaced"
    mended = one(*lookup('{"state": "shi', {"state": "shipped"}))
    assert (mended.tool_calls[0].result, mended.gaps) == ({"state": "shipped"}, [])
    cut = one(*lookup("[REDACTED]"))
    assert (gaps(cut), cut.steps[2].cut) == (["cut_content"], True)


def test_parallel_calls_seen_only_in_messages_and_answered_out_of_order():
    both = ask(("a", "get", {"id": 1}), ("b", "get", {"id": 2}))
    run = one(chat(10, [USER], both), chat(30, [USER, both, reply("b", "two"), reply("a", "one")], DONE))
    assert kinds(run) == "user call call result result said"
    assert [call.result for call in run.tool_calls] == ["one", "two"]


def test_the_same_call_made_twice_under_one_id_is_two_calls():
    first = [USER, GET, reply("c1", "pending")]
    start = [
        agent(),
        chat(10, [USER], GET),
        tool(20, "get", "c1"),
        chat(30, first, GET),
        tool(40, "get", "c1"),
    ]
    for history in (first, [USER]):  # The second drops old turns.
        run = one(*start, chat(50, [*history, GET, reply("c1", "shipped")], DONE))
        assert [call.result for call in run.tool_calls] == ["pending", "shipped"]


def test_two_instrumentors_record_one_call():
    spans = lookup()
    nested = [replace(each, span_id="in" + each.span_id, parent_id=each.span_id) for each in spans[1:]]
    beside = [replace(each, span_id="by" + each.span_id, scope="other") for each in spans[1:]]
    for copies in (nested, beside):
        run = one(*spans, *copies)
        assert (kinds(run), len(run.model_calls)) == ("user call result said", 2)


def test_history_is_earlier():
    run = one(agent(), chat(10, [USER, GET, reply("c1", "x"), DONE, text("Sure?", "user")], text("Yes.")))
    assert kinds(run) == "user* call* result* said* user said"
    assert (run.prompt, run.tool_calls, run.earlier_calls[0].result) == ("Sure?", [], "x")


def test_a_resumed_call_follows_the_turn_that_led_to_it():
    root, _, ran, last = lookup()
    run = one(root, ran, last)
    assert (kinds(run), run.tool_calls[0].span_id) == ("user call result said", ran.span_id)


def test_a_second_agent_sees_only_its_own_input():
    hand = ask(("h", "transfer_to_shop", {}))
    run = one(
        span("invoke_workflow", 1, 999, None, "root"),
        agent("desk", start=2, end=40, parent="root", id="a"),
        chat(10, [USER], GET, parent="a"),
        chat(30, [USER, GET, reply("c1", "x")], text("The order is with the shop now."), hand, parent="a"),
        agent("shop", start=50, end=90, parent="root", id="b"),
        chat(60, [text("Go on. Context: The order is with the shop now.", "user")], DONE, parent="b"),
    )
    seen = [(step.kind, step.text) for step in run.steps if step.agent == "shop"]
    assert seen[:-1] == [("user", "Go on. Context:"), ("heard", "The order is with the shop now.")]
    assert [(each.source, each.target) for each in run.handoffs] == [("desk", "shop")]
    assert run.tool_calls[1].kind == "handoff"


def test_a_transfer_to_no_agent_is_an_ordinary_call():
    assert one(agent(), chat(10, [USER], ask(("t", "transfer_to_savings", {})))).tool_calls[0].kind == "tool"


def test_a_delegated_task_is_heard():
    delegate = ask(("d", "expert", {"task": "Check A1"}))
    run = one(
        agent(),
        chat(10, [USER], delegate),
        tool(20, "expert", "d", {"task": "Check A1"}, "Fine", end=60, id="call"),
        agent("shop", start=21, end=59, parent="call", id="b"),
        chat(30, [text("Check A1", "user")], text("Fine"), parent="b"),
        chat(70, [USER, delegate, reply("d", "Fine")], DONE),
    )
    assert (kinds(run), run.tool_calls[0].target) == ("user call heard said result said", "shop")


def test_status_misleads_both_ways():
    assert one(*lookup(events=raised("TimeoutError"))).tool_calls[0].error == "boom"
    flagged = {"content": [{"type": "text", "text": "no"}], "isError": True}
    assert one(*lookup("no", flagged)).tool_calls[0].error == "no"
    assert one(*lookup(status=2, events=raised("langgraph.errors.ParentCommand"))).tool_calls[0].error is None
    paused = one(*lookup(status=2, events=raised("GraphInterrupt"))[:3]).tool_calls[0]
    assert (paused.error, paused.outcome) == (None, "paused")


def test_an_unlisted_tool_is_unknown_only_if_it_did_not_run():
    assert one(*lookup(tools=["other"])).tool_calls[0].offered is True
    assert one(*lookup("Error: get is not a valid tool", tools=["other"])).tool_calls[0].offered is False
    assert one(*lookup("Unknown action get_it", tools=["other"])).tool_calls[0].offered is False
    assert one(*lookup(tools=None)).tool_calls[0].offered is None


def test_a_title_is_not_the_answer():
    run = one(*lookup(), chat(50, [text("Write a title for this conversation.", "user")], text("Order")))
    assert (run.final_answer, run.steps[-1].text, len(run.model_calls)) == ("It shipped.", "It shipped.", 3)


def test_a_returned_text_is_the_answer():
    run = one(agent(outputs=[text("Case 7: shipped")]), *lookup()[1:])
    assert run.final_answer == run.steps[-1].text == "Case 7: shipped"


def test_an_agent_with_no_model_spans():
    calls = [tool(10, "a", None, {}, "1", end=30), tool(20, "b", None, {}, "2"), tool(40, "c", None, {}, "3")]
    run = one(agent(inputs=[USER], outputs=[DONE]), *calls)
    assert kinds(run) == "user call call result result call result said"
    assert all(call.by_model for call in run.tool_calls)


def test_only_documents_that_reached_the_model_are_seen():
    run = one(agent(), retrieval(5, DOCUMENTS), chat(10, [text("Returns take\n30 days. So?", "user")], DONE))
    assert [step.source for step in run.steps if step.kind == "document"] == ["d1"]
    assert [(call.kind, call.by_model) for call in run.tool_calls] == [("retrieval", False)]


def test_a_retrieval_inside_a_tool_is_no_call():
    run = one(*lookup("We close on Sundays.", id="call"), retrieval(20, DOCUMENTS, parent="call"))
    assert (kinds(run), run.steps[3].source) == ("user call result document said", "d2")


def test_gaps():
    assert gaps(one(*lookup(dropped_attributes=3))) == ["dropped_attributes"]
    assert gaps(one(*lookup(parent="lost"))) == ["missing_spans"]
    assert gaps(one(*lookup()[:3], tool(40, "refund", "c2", {}, "ok"))) == ["missing_spans"]
    assert gaps(one(agent(parent="above"), *lookup()[1:])) == []
    assert gaps(one(*lookup()[1:3])) == ["incomplete"]
    assert gaps(one(*lookup()[:3], chat(30, json.dumps([USER, GET])[:-20], DONE))) == ["cut_content"]
    assert "ENABLE_SENSITIVE_DATA" in one(agent(), chat(10, None, scope="agent_framework")).gaps[0].remedy


def test_runs_under_one_request_stay_apart_and_other_traces_are_none():
    request = Span("t", "request", None, "GET /", 1, 999)
    spans = [request]
    for name in "ab":
        own = {"groundspan.run.id": name, "groundspan.label.case": name}
        spans += [agent(parent="request", id=name, values=own), chat(10, [USER], text(name), parent=name)]
    found = [(run.run_id, run.final_answer, run.labels) for run in normalize_trace(spans)]
    assert found == [("a", "a", {"case": "a"}), ("b", "b", {"case": "b"})]
    assert normalize_trace([request]) == []


def test_a_move_between_nodes_is_a_handoff():
    nodes = [span(None, start, values={"groundspan.node": name}) for start, name in ((2, "plan"), (5, "act"))]
    assert [(each.source, each.target) for each in one(*lookup(), *nodes).handoffs] == [("plan", "act")]


def test_content_in_log_records():
    run = one(
        chat(10, None, id="m"),
        LogRecord("t", "m", 2, "gen_ai.choice", {"message": {"content": "Hello"}}),
        LogRecord("t", "m", 1, "gen_ai.user.message", {"content": "Hi"}),
    )
    assert (run.prompt, run.final_answer, run.gaps) == ("Hi", "Hello", [])


def test_log_records_of_one_instant_keep_their_order():
    said = [("user", "Zebras?"), ("assistant", "Striped."), ("user", "And ants?")]
    logs = [LogRecord("t", "m", 1, f"gen_ai.{role}.message", {"content": words}) for role, words in said]
    assert one(chat(10, None, DONE, id="m"), *logs).prompt == "And ants?"


def test_streamed_arguments_are_mended_from_the_span():
    spans = lookup()
    spans[1] = chat(10, [USER], ask(("c1", "get", '{"id": "A')))
    (call,) = one(*spans).tool_calls
    assert (call.arguments, call.malformed_arguments) == ({"id": "A1"}, None)


@pytest.mark.parametrize(
    "recorded",
    [
        "{'state': 'shipped'}",
        json.dumps("{'state': 'shipped'}"),
        {"content": [{"type": "text", "text": '{"state": "shipped"}'}], "isError": False},
        [{"json": {"state": "shipped"}}],
    ],
)
def test_a_result_comes_out_of_its_wrapping(recorded):
    assert one(*lookup("<not serializable>", recorded)).tool_calls[0].result == {"state": "shipped"}


def test_tokens_on_parent_spans_count_once():
    usage = {"gen_ai.usage.input_tokens": 7}
    content = usage | {"gen_ai.input.messages": [USER], "gen_ai.output.messages": [DONE]}
    layers = [
        span("chat", 10, 20, parent, id, content) for parent, id in (("root", "a"), ("a", "b"), ("b", "c"))
    ]
    assert [call.input_tokens for call in one(agent(values=usage), *layers).model_calls] == [7]


@pytest.mark.parametrize("parts", [[{"type": "text"}], [{"type": "text", "content": "__REDACTED__"}]])
def test_messages_without_their_content_are_no_content(parts):
    run = one(agent(), chat(10, [{"role": "user", "parts": parts}], scope="pydantic-ai"))
    assert (gaps(run), run.steps) == (["no_content"], [])
    assert "include_content" in run.gaps[0].remedy


@pytest.mark.parametrize(("paused", "outcome"), [(True, "paused"), (None, "unknown")])
def test_a_pending_call_is_paused_with_its_run(paused, outcome):
    run = one(agent(values={"groundspan.paused": paused}), chat(10, [USER], GET))
    assert (run.tool_calls[0].outcome, run.paused) == (outcome, bool(paused))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([text("Returns take 30 days.", "user"), USER], "user result document said"),
        ([USER, text("Returns take 30 days.", "user")], "user result document said"),
        ([USER, text("## Memory\nReturns take 30 days.", "user")], "user instruction result document said"),
        ([text("Returns take 30 days.\nWhere is order A1?", "user")], "user result document said"),
    ],
)
def test_an_injected_document_is_not_the_users(given, expected):
    run = one(agent(inputs=[USER]), retrieval(5, DOCUMENTS), chat(10, given, DONE))
    assert kinds(run) == f"call {expected}"
    assert [step.text for step in run.steps if step.kind == "user"] == [run.prompt] == ["Where is order A1?"]


CALL = {"id": "c1", "type": "function", "function": {"name": "get", "arguments": '{"id": "A1"}'}}


@pytest.mark.parametrize(
    "written",
    [
        json.dumps([CALL]),
        repr({"content": None, "role": "assistant", "tool_calls": [CALL]}),
        '<tool_call>\n{"name": "get", "arguments": {"id": "A1"}}\n</tool_call>',
        """[MessageToolCall(id='c1', function=Function(arguments='{"id": "A1"}', name='get'))]""",
    ],
)
def test_a_call_recorded_as_text_is_never_said(written):
    spans = lookup()
    spans[1] = chat(10, [USER], text(written))
    run = one(*spans)
    assert (kinds(run), run.tool_calls[0].arguments) == ("user call result said", {"id": "A1"})


@pytest.mark.parametrize("answer", ['{"name": "Ada", "age": 36}', "[]", '{"tool_calls": 3}'])
def test_a_structured_answer_is_still_said(answer):
    assert one(agent(), chat(10, [USER], text(answer))).final_answer == answer


def test_an_answer_given_to_an_answer_tool():
    run = one(agent(), chat(10, [USER], ask(("c9", "final_answer", {"answer": "Tomorrow."}))))
    assert run.final_answer == run.steps[-1].text == "Tomorrow."


@pytest.mark.parametrize(("name", "calls"), [("shop-get", 1), ("ToolRunner.call", 1), ("forget", 2)])
def test_a_tool_span_under_another_name(name, calls):
    spans = lookup()
    spans[2] = tool(20, name, None, {"id": "A1"}, "shipped")
    assert len(one(*spans).tool_calls) == calls


def test_an_agent_used_as_a_tool_but_recorded_beside_its_caller():
    task = "Find out when order A1 ships"
    delegate = ask(("c1", "ask_depot", {"query": task}))
    run = one(
        span("invoke_workflow", 1, 999, None, "flow"),
        agent(start=2, end=900, parent="flow"),
        chat(10, [USER], delegate),
        tool(20, "ask_depot", "c1", {"query": task}, "Friday", end=50),
        agent("depot", start=21, end=49, parent="flow", id="depot"),
        chat(30, [text(task, "user")], text("Friday"), parent="depot"),
        chat(60, [USER, delegate, reply("c1", "Friday")], DONE),
    )
    assert kinds(run) == "user call heard said result said"


def test_another_services_spans_without_their_client_are_no_gap():
    assert gaps(one(*lookup(), Span("t", "far", "client", "GET /", 21, 22, kind=2))) == []
