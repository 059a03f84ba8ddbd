import asyncio

import pytest
from agent_framework import WorkflowBuilder, WorkflowContext, WorkflowExecutor, executor, tool, workflow
from agent_framework.orchestrations import ConcurrentBuilder, HandoffBuilder, SequentialBuilder

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call
from groundspan.live.context import surrounded
from groundspan_core.gate import Block
from support import maf
from support.maf import DELIVERED, LOOK, REFUND, Gate, asked, assert_clean, calls, findings, in_sequence

build = maf.build
either_way = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])

REFUNDED = "I have refunded $84.50 under reference RF-90417."
BOTH_CALLS = [("finder", "get_order"), ("payer", "issue_refund")]


@pytest.fixture
def pair(build):
    return [build(LOOK, DELIVERED, name="finder"), build(in_sequence(REFUND, REFUNDED), name="payer")]


@either_way
def test_a_sequence(pair, stream):
    run, result, _ = asked(SequentialBuilder(participants=pair).build(), stream=stream)
    assert (run.prompt, calls(run), run.final_answer) == (shop.QUESTION, BOTH_CALLS, REFUNDED)
    assert run.conversation_id is None
    assert_clean(result)


@either_way
def test_concurrent_agents(pair, stream):
    run, result, _ = asked(ConcurrentBuilder(participants=pair).build(), stream=stream)
    assert sorted(calls(run)) == BOTH_CALLS
    assert_clean(result)


def test_an_observed_workflow_is_one_run_however_it_is_entered(pair):
    groundspan.observe(pair[0])
    flow = groundspan.observe(SequentialBuilder(participants=pair).build(), name="desk")
    with groundspan.capture() as runs:
        asyncio.run(flow.as_agent().run(shop.QUESTION))
    (run,) = runs.trajectories
    assert (run.name, calls(run), run.final_answer) == ("desk", BOTH_CALLS, REFUNDED)


def handing_off(build, triage_script, payer_script):
    kept = {"require_per_service_call_history_persistence": True}
    triage = build(triage_script, name="triage", **kept)
    others = [build(payer_script, name="refund desk", **kept), build("Hello.", name="bystander", **kept)]
    return HandoffBuilder(participants=[triage, *others]).with_start_agent(triage).build()


HAND_OFF = Call("handoff_to_refund_desk")


@either_way
def test_a_handoff(build, stream):
    flow = handing_off(build, in_sequence(HAND_OFF), in_sequence(REFUND, REFUNDED))
    run, result, _ = asked(flow, stream=stream)
    assert [(call.agent, call.kind, call.target) for call in run.tool_calls] == [
        ("triage", "handoff", "refund desk"),
        ("refund desk", "tool", None),
    ]
    assert [(handoff.source, handoff.target) for handoff in run.handoffs] == [("triage", "refund desk")]
    assert run.final_answer == REFUNDED
    assert_clean(result)


def test_a_result_that_only_the_first_agent_saw_is_no_evidence_for_the_second(build):
    flow = handing_off(build, in_sequence(LOOK, HAND_OFF), in_sequence("Your order cost $84.50."))
    assert ("invented_value", "error") in findings(asked(flow)[1])


def test_a_blocked_handoff_leaves_the_first_agent_in_charge(build):
    flow = handing_off(build, in_sequence(HAND_OFF, "I could not pass you on."), in_sequence())
    with surrounded(gate=(gate := Gate(before={HAND_OFF.name: Block("Not allowed.")}))):
        run, _, _ = asked(flow)
    assert [call.kind for call in gate.calls] == ["handoff"]
    assert build.requests[-1].texts("tool") == ["Not allowed."]
    assert {call.agent for call in run.model_calls} == {"triage"}


def test_an_agent_as_a_tool(build):
    finder = build(LOOK, DELIVERED, name="finder")
    lead = build(
        Call("finder", {"task": "Find ORD-48213."}), DELIVERED, name="lead", tools=[finder.as_tool()]
    )
    run, result, _ = asked(lead)
    assert calls(run) == [("lead", "finder"), ("finder", "get_order")]
    assert (run.prompt, run.conversation_id) == (shop.QUESTION, None)
    assert_clean(result)


def test_an_approval_inside_a_workflow(build):
    guarded = tool(shop.issue_refund, approval_mode="always_require")
    agent = build(LOOK, REFUND, shop.ANSWER, tools=[shop.get_order, guarded])
    flow = groundspan.observe(SequentialBuilder(participants=[agent]).build(), contract=shop.CONTRACT)

    async def talk():
        (request,) = (await flow.run(shop.QUESTION)).get_request_info_events()
        await flow.run(responses={request.request_id: request.data.to_function_approval_response(True)})

    with groundspan.capture() as runs:
        asyncio.run(talk())
    paused, resumed = runs.trajectories
    assert [call.outcome for call in paused.tool_calls] == ["returned", "paused"]
    assert (calls(resumed), resumed.final_answer) == ([("refunds", "issue_refund")], shop.ANSWER)
    assert_clean(runs.results[0])
    assert_clean(runs.results[1])


def test_executors_of_ones_own_in_a_nested_workflow():
    get_order = tool(shop.get_order)

    @executor(id="look")
    async def look(question: str, context: WorkflowContext[str, str]) -> None:
        await context.yield_output(f"It is {get_order('ORD-48213')['status']}.")

    inner = WorkflowExecutor(WorkflowBuilder(start_executor=look).build(), "inner", allow_direct_output=True)
    flow = groundspan.observe(WorkflowBuilder(start_executor=inner).build())
    with groundspan.capture() as runs:
        asyncio.run(flow.run(shop.QUESTION))
    (run,) = runs.trajectories
    assert (run.name, run.final_answer) == ("workflow", "It is delivered.")
    assert [(call.name, call.arguments) for call in run.tool_calls] == [("get_order", LOOK.arguments)]


@pytest.mark.filterwarnings("ignore:.*experimental")
def test_a_functional_workflow(build):
    agent = build(LOOK, DELIVERED)

    @workflow
    async def desk(question: str) -> str:
        return (await agent.run(question)).text

    with groundspan.capture() as runs:
        asyncio.run(groundspan.observe(desk.build()).run(shop.QUESTION))
    (run,) = runs.trajectories
    assert (run.name, calls(run), run.final_answer) == ("desk", [("refunds", "get_order")], DELIVERED)
