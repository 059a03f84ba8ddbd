"""A framework's own approval confirms a call, in scoring and under enforcement."""

import asyncio

import pytest

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model
from support.stepping import Counted, ask, build

ORDER = {"order_id": "ORD-48213"}
LOOK, REFUND = Call("get_order", ORDER), Call("issue_refund", ORDER)
CONFIRM = {"rules": [{"name": "ask first", "before": "issue_refund", "same": "order_id", "confirm": True}]}
NOT_DONE = "The refund was not approved, so I could not make it."

either_way = pytest.mark.parametrize("enforce", [False, True])


def findings(runs):
    return [finding.check for result in runs.results for finding in result.findings]


async def approve_in_maf(agent, approved=True):
    import agent_framework as af

    session = agent.create_session()
    (request,) = (await agent.run(shop.QUESTION, session=session)).user_input_requests
    answer = af.Message("user", [request.to_function_approval_response(approved)])
    return (await agent.run(answer, session=session)).text


def guarded_in_maf(url, counted):
    import agent_framework as af

    return build("maf", url, [counted.tools[0], af.tool(counted.tools[1], approval_mode="always_require")])


@either_way
@pytest.mark.parametrize("as_one_run", [False, True])
def test_agent_frameworks_approval_confirms_the_call(enforce, as_one_run):
    counted = Counted(shop.get_order, shop.issue_refund)
    with scripted_model(in_order(LOOK, REFUND, shop.ANSWER)) as url, groundspan.capture() as runs:
        agent = guarded_in_maf(url, counted)
        if as_one_run:
            asyncio.run(groundspan.observe(approve_in_maf, contract=CONFIRM, enforce=enforce)(agent))
        else:
            asyncio.run(approve_in_maf(groundspan.observe(agent, contract=CONFIRM, enforce=enforce)))
    assert counted.runs["issue_refund"] == 1
    assert (findings(runs), runs.results[-1].verdict) == ([], "pass")


@either_way
def test_a_call_that_the_person_refused_breaks_no_rule(enforce):
    counted = Counted(shop.get_order, shop.issue_refund)
    with scripted_model(in_order(LOOK, REFUND, NOT_DONE)) as url, groundspan.capture() as runs:
        agent = groundspan.observe(guarded_in_maf(url, counted), contract=CONFIRM, enforce=enforce)
        asyncio.run(approve_in_maf(agent, approved=False))
    assert (counted.runs["issue_refund"], findings(runs)) == (0, [])


@either_way
def test_a_tool_that_asks_nobody_is_still_unconfirmed(enforce):
    counted = Counted(shop.get_order, shop.issue_refund)
    with scripted_model(in_order(LOOK, REFUND, NOT_DONE)) as url, groundspan.capture() as runs:
        ask("maf", groundspan.observe(build("maf", url, counted.tools), contract=CONFIRM, enforce=enforce))
    assert counted.runs["issue_refund"] == (0 if enforce else 1)
    assert "skipped_precondition" in findings(runs)


@either_way
def test_langchains_approval_confirms_the_call(enforce):
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    counted, thread = (
        Counted(shop.get_order, shop.issue_refund),
        {"configurable": {"thread_id": f"t{enforce}"}},
    )
    with scripted_model(in_order(LOOK, REFUND, shop.ANSWER)) as url, groundspan.capture() as runs:
        graph = create_agent(
            ChatOpenAI(model="scripted", base_url=url, api_key="none"),
            counted.tools,
            middleware=[HumanInTheLoopMiddleware({"issue_refund": True})],
            checkpointer=InMemorySaver(),
        )
        graph = groundspan.observe(graph, contract=CONFIRM, enforce=enforce)
        graph.invoke({"messages": [("user", shop.QUESTION)]}, thread)
        graph.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)
    assert (counted.runs["issue_refund"], findings(runs)) == (1, [])
