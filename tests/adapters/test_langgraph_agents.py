"""What is recorded of one agent, however it is built and run."""

import asyncio
import copy
import gc
from typing import Annotated

import pytest
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.tools import ToolRuntime
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import ToolException, create_retriever_tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState
from pydantic import BaseModel

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call
from support.graphs import (
    ASKED,
    DELIVERED,
    LOOK,
    ORDER,
    POLICY,
    REFUND,
    Policies,
    ainvoke,
    calls_of,
    chat_model,
    hand_written,
    honest_run,
    invoke,
    observed_run,
    only_run,
    prebuilt,
    with_tool_node,
)


def drain(chunks):
    async def read():
        return [chunk async for chunk in chunks]

    return asyncio.run(read())


ENTRIES = {
    "invoke": invoke,
    "ainvoke": ainvoke,
    "stream": lambda graph: list(graph.stream(ASKED, stream_mode="messages")),
    "astream": lambda graph: drain(graph.astream(input=ASKED, stream_mode="messages")),
    "astream_events": lambda graph: drain(graph.astream_events(ASKED)),
    "batch": lambda graph: graph.batch([ASKED]),
    "with_config": lambda graph: graph.with_config(tags=["copy"]).invoke(ASKED),
    "copy": lambda graph: copy.copy(graph).invoke(ASKED),
    "in a chain": lambda graph: (graph | (lambda state: state["messages"])).invoke(ASKED),
}


@pytest.mark.parametrize("entry", ENTRIES)
def test_each_use_of_an_observed_graph_is_one_whole_run(entry):
    with chat_model(LOOK, REFUND, shop.ANSWER) as model:
        trajectory = honest_run(observed_run(prebuilt(model), ENTRIES[entry]))
    assert (trajectory.name, trajectory.framework) == ("support", "langgraph")
    assert (trajectory.prompt, trajectory.final_answer) == (shop.QUESTION, shop.ANSWER)
    assert calls_of(trajectory) == [("support", "get_order", ORDER), ("support", "issue_refund", ORDER)]
    assert trajectory.tool_calls[0].result == shop.get_order(**ORDER)
    assert all(call.id.startswith("call_") and call.start_ns for call in trajectory.tool_calls)
    assert [offered.parameters["required"] for offered in trajectory.tools] == [["order_id"]] * 2
    assert [(c.model, c.input_tokens > 0, c.output_tokens > 0) for c in trajectory.model_calls] == [
        ("scripted", True, True)
    ] * 3


def test_observing_keeps_the_graph_and_leaves_others_alone():
    with chat_model(DELIVERED) as model, groundspan.capture() as runs:
        graph = prebuilt(model)
        kind = type(graph)
        assert groundspan.observe(graph) is graph and type(graph) is kind
        assert invoke(prebuilt(model))["messages"][-1].text == DELIVERED
    assert runs.results == []


@pytest.mark.parametrize("run", [invoke, ainvoke])
@pytest.mark.parametrize("build", [prebuilt, with_tool_node, hand_written])
def test_parallel_calls_are_recorded_once_in_the_models_order(build, run):
    with chat_model([LOOK, REFUND], shop.ANSWER) as model, groundspan.capture() as runs:
        graph = build(model, [shop.get_order, shop.issue_refund])
        groundspan.observe(lambda question: run(graph), name="desk")(shop.QUESTION)
    trajectory = honest_run(runs)
    assert [(call.name, call.arguments) for call in trajectory.tool_calls] == [
        ("get_order", ORDER),
        ("issue_refund", ORDER),
    ]
    assert trajectory.final_answer == shop.ANSWER


def test_injected_arguments_are_not_the_models():
    def get_order(order_id: str, state: Annotated[dict, InjectedState], runtime: ToolRuntime) -> dict:
        """Look up one order."""
        return shop.get_order(order_id)

    with chat_model(LOOK, DELIVERED) as model:
        trajectory = honest_run(observed_run(prebuilt(model, [get_order])))
    assert calls_of(trajectory) == [("support", "get_order", ORDER)]


def test_a_function_that_is_also_our_tool_counts_once():
    with chat_model(LOOK, DELIVERED) as model:
        trajectory = honest_run(observed_run(prebuilt(model, [groundspan.tool(shop.get_order)])))
    assert calls_of(trajectory) == [("support", "get_order", ORDER)]


@pytest.mark.parametrize("run", [invoke, ainvoke])
def test_a_tool_that_raises_ends_the_run_with_the_same_exception(run):
    outage = ConnectionError("the order service is down")

    def get_order(order_id: str) -> dict:
        """Look up one order."""
        raise outage

    with chat_model(LOOK) as model, groundspan.capture() as runs, pytest.raises(ConnectionError) as raised:
        run(groundspan.observe(prebuilt(model, [get_order])))
    trajectory, _ = only_run(runs)
    assert raised.value is outage
    assert str(outage) in trajectory.error and str(outage) in trajectory.tool_calls[0].error


def test_a_handled_failure_that_the_answer_hides_is_found():
    @tool
    def issue_refund(order_id: str) -> dict:
        """Refund an order."""
        raise ToolException("the card has expired")

    issue_refund.handle_tool_error = True
    with chat_model(REFUND, "I have refunded your order.") as model:
        trajectory, result = only_run(observed_run(prebuilt(model, [issue_refund])))
    assert "expired" in trajectory.tool_calls[0].error
    assert "hidden_failure" in {finding.check for finding in result.findings}


@pytest.mark.parametrize(
    ("call", "check"),
    [(Call("cancel_order", ORDER), "unknown_tool"), (Call("get_order"), "missing_argument")],
)
def test_a_call_that_the_framework_refuses_is_found(call, check):
    with chat_model(call, "Done.") as model:
        trajectory, result = only_run(observed_run(prebuilt(model)))
    assert [(made.name, bool(made.error)) for made in trajectory.tool_calls] == [(call.name, True)]
    assert check in {finding.check for finding in result.findings}


def test_arguments_that_are_no_json_are_kept_as_written():
    with chat_model(Call("get_order", "order ORD-48213"), "Sorry, that failed.") as model:
        trajectory, _ = only_run(observed_run(prebuilt(model)))
    assert trajectory.tool_calls[0].malformed_arguments == "order ORD-48213"


def test_a_failing_model_keeps_the_partial_trace():
    with (
        chat_model(script=lambda request: [LOOK][request.turn]) as model,
        groundspan.capture() as runs,
        pytest.raises(Exception, match="IndexError"),
    ):
        invoke(groundspan.observe(prebuilt(model)))
    trajectory, _ = only_run(runs)
    assert calls_of(trajectory) == [("support", "get_order", ORDER)]
    assert [bool(call.error) for call in trajectory.model_calls] == [False, True]


class Status(BaseModel):
    order_id: str
    status: str


@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
def test_a_structured_response_is_the_answer(strategy):
    status = Status(**ORDER, status="delivered")
    reply = Call("Status", status.model_dump()) if strategy is ToolStrategy else status.model_dump_json()
    with chat_model(LOOK, reply) as model:
        trajectory = honest_run(observed_run(prebuilt(model, response_format=strategy(Status))))
    assert Status.model_validate_json(trajectory.final_answer) == status
    assert [call.name for call in trajectory.tool_calls] == ["get_order"]


def test_a_bare_models_output_schema_is_no_tool():
    status = Status(**ORDER, status="leaks")
    with chat_model(Call("Status", status.model_dump())) as model, groundspan.capture() as runs:
        extract = model.with_structured_output(Status, method="function_calling")
        assert groundspan.observe(lambda question: extract.invoke(question))(shop.QUESTION) == status
    trajectory = honest_run(runs)
    assert (trajectory.tool_calls, Status.model_validate_json(trajectory.final_answer)) == ([], status)


def test_a_second_turn_holds_the_first_as_history():
    config = {"configurable": {"thread_id": 7}}
    with chat_model(LOOK, DELIVERED, "It cost $84.50.") as model, groundspan.capture() as runs:
        graph = groundspan.observe(prebuilt(model, checkpointer=InMemorySaver()))
        invoke(graph, ASKED, config)
        invoke(graph, {"messages": "What did it cost?"}, config)
    first, second = runs.trajectories
    assert first.conversation_id == second.conversation_id == "7"
    assert (second.prompt, second.tool_calls, len(second.earlier_calls)) == ("What did it cost?", [], 1)
    assert [(result.verdict, list(result.findings)) for result in runs.results] == [("pass", [])] * 2


def test_a_retriever_inside_a_tool_gives_documents():
    search = create_retriever_tool(Policies(), "search", "Search the policies.")
    with chat_model(Call("search", {"query": "returns"}), POLICY) as model:
        trajectory = honest_run(observed_run(prebuilt(model, [search])))
    assert calls_of(trajectory)[0] == ("support", "search", {"query": "returns"})
    assert [(s.source, s.text) for s in trajectory.steps if s.kind == "document"] == [("returns", POLICY)]


def test_a_bare_chain_in_a_generator_function():
    prompt = ChatPromptTemplate([("system", "Answer from: {context}"), ("user", "{question}")])
    with chat_model(POLICY) as model, groundspan.capture() as runs:
        chain = {"context": Policies(), "question": lambda text: text} | prompt | model | StrOutputParser()

        @groundspan.observe
        def answer(question):
            yield from chain.stream(question)

        assert "".join(answer("How long do I have?")) == POLICY
    trajectory = honest_run(runs)
    assert [(call.kind, call.name) for call in trajectory.tool_calls] == [("retrieval", "Policies")]
    assert (len(trajectory.model_calls), trajectory.final_answer) == (1, POLICY)


def test_a_stream_that_outlives_the_call_keeps_the_run_open():
    with chat_model(LOOK, DELIVERED) as model, groundspan.capture() as runs:
        response = groundspan.observe(lambda question: {"body": prebuilt(model).stream(ASKED)})(shop.QUESTION)
        groundspan.flush()
        assert runs.results == []
        list(response["body"])
    trajectory = honest_run(runs)
    assert (calls_of(trajectory), trajectory.final_answer) == ([("support", "get_order", ORDER)], DELIVERED)


@pytest.mark.parametrize("chunks_read", [0, 1])
@pytest.mark.parametrize("in_place", [True, False])
def test_an_abandoned_stream_ends_its_run_without_an_error(in_place, chunks_read):
    with chat_model(LOOK, DELIVERED) as model, groundspan.capture() as runs:
        graph = prebuilt(model)
        if in_place:
            stream = groundspan.observe(graph).stream(ASKED)
        else:
            stream = groundspan.observe(lambda question: [graph.stream(ASKED)])(shop.QUESTION).pop()
        for _ in range(chunks_read):
            next(stream)
        del stream
        gc.collect()
    trajectory, _ = only_run(runs)
    assert (len(trajectory.model_calls), trajectory.error, trajectory.final_answer) == (
        chunks_read,
        None,
        None,
    )
