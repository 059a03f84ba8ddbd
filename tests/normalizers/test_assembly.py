"""What real telemetry does to a run, and the trajectory that must come of it."""

import json
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from groundspan_core.span import LogRecord, Span, SpanEvent
from groundspan_normalizers import normalize_trace

_ids = count(1)


def span(operation, start, end=None, parent="root", id=None, values=(), **fields):
    values = {"gen_ai.operation.name": operation, **dict(values)}
    attributes = {
        k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in values.items() if v is not None
    }
    return Span("t", id or f"s{next(_ids)}", parent, "", start, end or start + 1, attributes, **fields)


def agent(name="desk", inputs=None, outputs=None, start=1, end=999, parent=None, id="root", values=()):
    content = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": outputs, "gen_ai.agent.name": name}
    return span("invoke_agent", start, end, parent, id, content | dict(values))


def chat(start, inputs, *outputs, tools=None, **fields):
    offered = tools and [{"name": name} for name in tools]
    content = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": list(outputs) or None}
    return span("chat", start, values=content | {"gen_ai.tool.definitions": offered}, **fields)


def tool(start, name, call_id=None, arguments=None, result=None, **fields):
    call = {"id": call_id, "arguments": arguments, "result": result}
    values = {"gen_ai.tool.name": name} | {f"gen_ai.tool.call.{key}": value for key, value in call.items()}
    return span("execute_tool", start, values=values, **fields)


def retrieval(start, documents, **fields):
    values = {"gen_ai.retrieval.query.text": "q", "gen_ai.retrieval.documents": documents}
    return span("retrieval", start, values=values, **fields)


def text(content, role="assistant"):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def ask(*calls):
    parts = [{"type": "tool_call", "id": id, "name": name, "arguments": args} for id, name, args in calls]
    return {"role": "assistant", "parts": parts}


def reply(call_id, response):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": response}]}


def raised(kind):
    return (SpanEvent("exception", 0, {"exception.type": kind, "exception.message": "boom"}),)


def one(*spans):
    (run,) = normalize_trace(spans)
    return run


def kinds(run):
    return " ".join(step.kind + "*" * step.earlier for step in run.steps)


def gaps(run):
    return [gap.kind for gap in run.gaps if gap.kind != "no_tool_definitions"]


USER, DONE = text("Where is order A1?", "user"), text("It shipped.")
GET = ask(("c1", "get", {"id": "A1"}))
DOCUMENTS = [
    {"id": "d1", "content": "Returns take 30 days."},
    {"id": "d2", "content": "We close on Sundays."},
]


def lookup(shown='{"state": "shipped"}', recorded=None, tools=("get",), **fields):
    return [
        agent(),
        chat(10, [USER], GET, tools=tools),
        tool(20, "get", "c1", {"id": "A1"}, recorded or shown, **fields),
        chat(30, [USER, GET, reply("c1", shown)], DONE, tools=tools),
    ]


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
