"""Graphs of several agents, the functional API, and pauses."""

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call
from groundspan_adapters import registry
from groundspan_adapters.recorder import AgentSpan, Recording
from groundspan_core.attributes import PAUSED
from support.graphs import (
    ASKED,
    DELIVERED,
    LOOK,
    ORDER,
    REFUND,
    ainvoke,
    calls_of,
    chat_model,
    honest_run,
    invoke,
    observed_run,
    only_run,
    prebuilt,
    team,
    with_tool_node,
)

THREAD = {"configurable": {"thread_id": "t-1"}}
REFUNDED = "I have refunded $84.50 under reference RF-90417."


@pytest.mark.parametrize("run", [invoke, ainvoke])
def test_a_handoff_is_no_failure_and_names_its_target(run):
    with chat_model(Call("transfer_to_billing"), LOOK, DELIVERED) as model:
        trajectory = honest_run(observed_run(team(model), run))
    assert calls_of(trajectory) == [("triage", "transfer_to_billing", {}), ("billing", "get_order", ORDER)]
    transfer = trajectory.tool_calls[0]
    assert (transfer.kind, transfer.target, transfer.result) == ("handoff", "billing", "Transferred.")
    assert (trajectory.name, trajectory.final_answer) == ("team", DELIVERED)


@pytest.mark.parametrize("run", [invoke, ainvoke])
@pytest.mark.parametrize("inner_is_observed", [False, True])
def test_an_agent_inside_a_tool_belongs_to_the_same_run(inner_is_observed, run):
    with (
        chat_model(Call("ask_clerk", ORDER), DELIVERED) as model,
        chat_model(LOOK, DELIVERED) as clerks_model,
    ):
        clerk = prebuilt(clerks_model, name="clerk")
        if inner_is_observed:
            groundspan.observe(clerk)

        def ask_clerk(order_id: str) -> str:
            """Ask the clerk about an order."""
            return invoke(clerk, {"messages": [("user", order_id)]})["messages"][-1].text

        trajectory = honest_run(observed_run(prebuilt(model, [ask_clerk]), run))
    assert calls_of(trajectory) == [("support", "ask_clerk", ORDER), ("clerk", "get_order", ORDER)]


@pytest.mark.parametrize("run", [invoke, ainvoke])
def test_parallel_unnamed_subgraphs_are_agents_named_after_their_nodes(run):
    with chat_model(LOOK, DELIVERED) as model:
        graph = StateGraph(MessagesState)
        for name in ("north", "south"):
            graph.add_node(name, with_tool_node(model, [shop.get_order])).add_edge(START, name)
        trajectory = honest_run(observed_run(graph.compile(), run))
    assert sorted(calls_of(trajectory)) == [("north", "get_order", ORDER), ("south", "get_order", ORDER)]


def test_the_functional_api():
    with chat_model(DELIVERED) as model:

        @task
        def look_up(order_id):
            return tool(shop.get_order).invoke(order_id)

        @entrypoint()
        def order_status(order_id):
            return model.invoke(f"Describe {look_up(order_id).result()}").text

        trajectory = honest_run(observed_run(order_status, lambda graph: graph.invoke("ORD-48213")))
    assert (trajectory.name, trajectory.final_answer) == ("order_status", DELIVERED)
    assert [(call.name, call.arguments) for call in trajectory.tool_calls] == [("get_order", ORDER)]


def asks_in_the_tool(model):
    def issue_refund(order_id: str) -> dict:
        """Refund an order."""
        interrupt("May I?")
        return shop.issue_refund(order_id)

    return prebuilt(model, [issue_refund], checkpointer=InMemorySaver()), Command(resume=True)


def asks_in_middleware(model):
    approval = HumanInTheLoopMiddleware({"issue_refund": True})
    graph = prebuilt(model, middleware=[approval], checkpointer=InMemorySaver())
    return graph, Command(resume={"decisions": [{"type": "approve"}]})


def stops_at_a_breakpoint(model):
    tools = [shop.issue_refund]
    return with_tool_node(model, tools, checkpointer=InMemorySaver(), interrupt_before=["tools"]), None


PAUSES = [asks_in_the_tool, asks_in_middleware, stops_at_a_breakpoint]


@pytest.mark.parametrize("run", [invoke, ainvoke])
@pytest.mark.parametrize("build", PAUSES)
def test_a_pause_and_its_resumption_are_two_runs_that_pass(build, run):
    with chat_model(REFUND, REFUNDED) as model, groundspan.capture() as runs:
        graph, resume = build(model)
        run(groundspan.observe(graph), ASKED, THREAD)
        run(graph, resume, THREAD)
    paused, resumed = runs.trajectories
    assert [(call.name, call.result, call.error) for call in paused.tool_calls] == [
        ("issue_refund", None, None)
    ]
    assert [call.result for call in resumed.tool_calls] == [shop.issue_refund(**ORDER)]
    assert (paused.error, paused.final_answer, resumed.final_answer) == (None, None, REFUNDED)
    assert [(result.verdict, list(result.findings)) for result in runs.results] == [("pass", [])] * 2


@pytest.mark.parametrize("build", PAUSES)
def test_a_pause_resumed_inside_one_function_is_one_call(build):
    with chat_model(REFUND, REFUNDED) as model, groundspan.capture() as runs:
        graph, resume = build(model)

        @groundspan.observe
        def answer(question):
            invoke(graph, ASKED, THREAD)
            return invoke(graph, resume, THREAD)["messages"][-1].text

        answer(shop.QUESTION)
    assert [(call.name, call.outcome) for call in honest_run(runs).tool_calls] == [
        ("issue_refund", "returned")
    ]


def test_a_graph_without_messages_or_a_model():
    graph = StateGraph(dict)
    graph.add_node("look", lambda state: tool(shop.get_order).invoke(state)).add_edge(START, "look")
    trajectory, _ = only_run(observed_run(graph.compile(), lambda graph: graph.invoke(ORDER)))
    assert trajectory.prompt == "ORD-48213"
    assert "delivered" in trajectory.final_answer


def spans_of(graph, run):
    recording = Recording(lambda _recording: None)
    registry.attach(graph, lambda name, inputs, **kind: AgentSpan(recording, name, inputs=inputs, **kind))
    run(graph, ASKED, THREAD)
    assert all(span.end_ns and not span.status for span in recording.spans)
    return recording.spans


@pytest.mark.parametrize("run", [invoke, ainvoke])
@pytest.mark.parametrize("build", PAUSES)
def test_each_kind_of_pause_marks_the_run(build, run):
    with chat_model(REFUND) as model:
        assert spans_of(build(model)[0], run)[0].attributes[PAUSED] is True


@pytest.mark.parametrize("run", [invoke, ainvoke])
def test_spans_nest_as_the_graph_does(run):
    with chat_model(LOOK, DELIVERED) as model:
        graph = StateGraph(MessagesState)
        graph.add_node("orders", with_tool_node(model, [shop.get_order])).add_edge(START, "orders")
        spans = spans_of(graph.compile(name="shop"), run)
    names = {span.span_id: span.name for span in spans}
    assert [(names.get(span.parent_id), span.name) for span in spans] == [
        (None, "invoke_workflow shop"),
        ("invoke_workflow shop", "node orders"),
        ("node orders", "invoke_agent orders"),
        ("invoke_agent orders", "node think"),
        ("node think", "chat scripted"),
        ("invoke_agent orders", "node tools"),
        ("node tools", "execute_tool get_order"),
        ("invoke_agent orders", "node think"),
        ("node think", "chat scripted"),
    ]


def test_a_check_made_before_a_pause_still_counts_after_it():
    with chat_model(LOOK, REFUND, shop.ANSWER) as model, groundspan.capture() as runs:
        graph, resume = asks_in_middleware(model)
        invoke(groundspan.observe(graph, contract=shop.CONTRACT), ASKED, THREAD)
        invoke(graph, resume, THREAD)
    assert [(result.verdict, list(result.findings)) for result in runs.results] == [("pass", [])] * 2


def test_the_answer_in_a_state_of_the_users_own_is_the_last_reply():
    with chat_model(DELIVERED) as model:
        graph = StateGraph(dict)
        graph.add_node("write", lambda state: {"text": model.invoke(str(state)).text, "tries": 31337})
        compiled = graph.add_edge(START, "write").compile()
        trajectory = honest_run(observed_run(compiled, lambda graph: graph.invoke(shop.get_order(**ORDER))))
    assert trajectory.final_answer == DELIVERED
