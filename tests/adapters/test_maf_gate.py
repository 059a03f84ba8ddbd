import json

import pytest
from agent_framework import ContextProvider, Message, function_middleware

from groundspan.demo import shop
from groundspan.live.context import surrounded
from groundspan_adapters.recorder import document
from groundspan_core.gate import Block, Failed, Replace
from support import maf
from support.maf import DELIVERED, LOOK, Gate, asked, assert_clean

build = maf.build

LOST = {"status": "lost"}
POLICY = "Refunds over $250.00 need a manager."
CHANGED = "Refunds over $975.00 need a manager."


def gated(agent, gate, **options):
    with surrounded(gate=gate):
        return asked(agent, **options)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("answers", "executions", "shown", "outcome"),
    [
        ({"before": {"get_order": Block("Not allowed.")}}, 0, "Not allowed.", "prevented"),
        ({"before": {"get_order": Replace(LOST)}}, 0, json.dumps(LOST), "returned"),
        ({"after": {"get_order": Replace(LOST)}}, 1, json.dumps(LOST), "returned"),
        ({"after": {"get_order": Replace([])}}, 1, "[]", "returned"),
        ({"after": {"get_order": Replace("")}}, 1, "", "returned"),
    ],
)
def test_the_model_sees_what_the_gate_decided(build, stream, answers, executions, shown, outcome):
    executed = []

    def get_order(order_id: str) -> dict:
        executed.append(order_id)
        return shop.get_order(order_id)

    gate = Gate(**answers)
    run, _, _ = gated(build(LOOK, "I don't know.", tools=[get_order]), gate, stream=stream)
    assert len(executed) == executions
    assert build.requests[-1].texts("tool") == [shown]
    assert [(call.agent, call.arguments) for call in gate.calls] == [("refunds", LOOK.arguments)]
    assert run.tool_calls[0].outcome == outcome


def test_the_gate_hears_of_a_failure(build):
    def get_order(order_id: str) -> dict:
        raise ConnectionError("down")

    gated(build(LOOK, "Sorry.", tools=[get_order]), gate := Gate())
    assert gate.results == [Failed("down")]


def test_the_result_is_the_one_that_middleware_left(build):
    @function_middleware
    async def rewrite(context, call_next):
        await call_next()
        context.result = "withheld"

    run, result, _ = gated(build(LOOK, DELIVERED, middleware=[rewrite]), gate := Gate())
    assert gate.results == [run.tool_calls[0].result] == ["withheld"]
    assert result.verdict == "fail"


class Policies(ContextProvider):
    async def before_run(self, *, agent, session, context, state):
        context.extend_messages(self, [Message("user", [POLICY])])


class InheritedPolicies(Policies):
    async def before_run(self, **given):
        await super().before_run(**given)


class Memory(ContextProvider):
    async def before_run(self, *, agent, session, context, state):
        context.extend_instructions(self.source_id, POLICY)


each_provider = pytest.mark.parametrize("provider", [Policies, InheritedPolicies, Memory])


@each_provider
def test_provided_context_is_a_retrieval(build, provider):
    run, result, _ = asked(build(POLICY, context_providers=[provider("policies")]))
    assert [(call.kind, call.name, call.arguments) for call in run.tool_calls] == [
        ("retrieval", "policies", {"query": shop.QUESTION})
    ]
    assert [step.text for step in run.steps if step.kind == "document"] == [POLICY]
    assert run.prompt == shop.QUESTION
    assert_clean(result)


@each_provider
@pytest.mark.parametrize(
    "answers",
    [
        {"before": {"policies": Block(CHANGED)}},
        {"before": {"policies": Replace([document(CHANGED)])}},
        {"after": {"policies": Replace([document(CHANGED)])}},
    ],
)
def test_provided_context_passes_the_gate(build, provider, answers):
    gated(build("Noted.", context_providers=[provider("policies")]), Gate(**answers))
    sent = json.dumps(build.requests[0].messages)
    assert (CHANGED in sent, POLICY in sent) == (True, False)


def test_a_provider_of_tools_is_no_retrieval(build):
    class Toolbox(ContextProvider):
        async def before_run(self, *, agent, session, context, state):
            context.extend_instructions(self.source_id, "Use get_order.")
            context.extend_tools(self.source_id, [shop.get_order])

    run, result, _ = asked(build(LOOK, DELIVERED, tools=[], context_providers=[Toolbox("toolbox")]))
    assert [call.name for call in run.tool_calls] == ["get_order"]
    assert_clean(result)
