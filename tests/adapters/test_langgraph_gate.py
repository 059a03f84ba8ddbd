"""The gate's decisions reach the model in the form of a real result."""

import json

import pytest
from langchain_core.documents import Document

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call
from groundspan.live.context import surrounded
from groundspan_core.gate import Block, Failed, Replace
from support.graphs import (
    LOOK,
    ORDER,
    POLICY,
    Policies,
    ainvoke,
    chat_model,
    hand_written,
    invoke,
    only_run,
    prebuilt,
    team,
    with_tool_node,
)


class Gate:
    def __init__(self, before=None, after=None):
        self.decisions = before, after
        self.calls, self.results = [], []

    def before(self, call):
        self.calls.append(call)
        return self.decisions[0]

    def after(self, call, result):
        self.results.append(result)
        return self.decisions[1]


def echo_after(call):
    return lambda request: request.texts("tool")[-1] if request.turn else call


def gated(gate, function):
    with surrounded(gate=gate), groundspan.capture() as runs:
        value = groundspan.observe(lambda question: function())(shop.QUESTION)
    return value, only_run(runs)[0]


@pytest.mark.parametrize("run", [invoke, ainvoke])
@pytest.mark.parametrize("build", [prebuilt, with_tool_node, hand_written])
@pytest.mark.parametrize(
    ("before", "after", "seen", "executions"),
    [
        (Block("Not allowed."), None, "Not allowed.", 0),
        (Replace("lost"), None, "lost", 0),
        (None, Replace("lost"), "lost", 1),
    ],
)
def test_the_model_sees_the_gates_decision(before, after, seen, executions, build, run):
    executed = []

    def get_order(order_id: str) -> str:
        """Look up one order."""
        executed.append(order_id)
        return "delivered"

    gate = Gate(before, after)
    with chat_model(script=echo_after(LOOK)) as model:
        graph = build(model, [get_order])
        state, trajectory = gated(gate, lambda: run(graph))
    assert (state["messages"][-1].text, len(executed)) == (seen, executions)
    assert [(call.name, call.arguments) for call in gate.calls] == [("get_order", ORDER)]
    assert gate.results == ["delivered"] * executions
    assert [call.outcome for call in trajectory.tool_calls] == [
        "prevented" if isinstance(before, Block) else "returned"
    ]


def test_a_structure_is_replaced_as_json():
    with chat_model(script=echo_after(LOOK)) as model:
        state, _ = gated(Gate(Replace({"status": "lost"})), lambda: invoke(prebuilt(model)))
    assert json.loads(state["messages"][-1].text) == {"status": "lost"}


def test_a_replaced_handoff_still_hands_off():
    with chat_model(script=echo_after(Call("transfer_to_billing"))) as model:
        state, _ = gated(Gate(after=Replace("Over to you.")), lambda: invoke(team(model)))
    assert (state["messages"][-1].name, state["messages"][-1].text) == ("billing", "Over to you.")


def test_the_gate_hears_of_a_failure():
    def get_order(order_id: str) -> str:
        """Look up one order."""
        raise LookupError("no such order")

    gate = Gate()
    with chat_model(LOOK) as model, surrounded(gate=gate), pytest.raises(LookupError):
        invoke(groundspan.observe(prebuilt(model, [get_order])))
    assert gate.results == [Failed("no such order")]


@pytest.mark.parametrize("run", [invoke, ainvoke])
@pytest.mark.parametrize(
    ("before", "after", "documents", "executions"),
    [
        (None, None, [Document(POLICY, id="returns", metadata={"page": 3})], 1),
        (Block("Not allowed."), None, [Document("Not allowed.")], 0),
        (Replace([]), None, [], 0),
        (None, Replace([{"id": "new", "content": "No returns."}]), [Document("No returns.", id="new")], 1),
    ],
)
def test_retrievals_pass_the_gate(before, after, documents, executions, run):
    retriever, gate = Policies(), Gate(before, after)
    found, _ = gated(gate, lambda: run(retriever, "returns"))
    assert (found, len(retriever.queries)) == (documents, executions)
    assert [(call.kind, call.arguments) for call in gate.calls] == [("retrieval", {"query": "returns"})]


def test_the_gate_is_not_asked_outside_a_run():
    gate = Gate(Block("Not allowed."))
    with chat_model(script=echo_after(LOOK)) as model, surrounded(gate=gate):
        assert "delivered" in invoke(prebuilt(model))["messages"][-1].text
    assert gate.calls == []
