"""What is special to LlamaIndex. The conformance suite covers the rest."""

import asyncio
import copy
from contextlib import ExitStack

import pytest
from llama_index.core import MockEmbedding, PromptTemplate, VectorStoreIndex
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.objects import ObjectIndex
from llama_index.core.schema import TextNode
from llama_index.core.tools import FunctionTool, QueryEngineTool
from llama_index.core.workflow import (
    Context,
    HumanResponseEvent,
    InputRequiredEvent,
    StartEvent,
    StopEvent,
    Workflow,
    step,
)
from llama_index.llms.openai import OpenAI
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

import groundspan
from groundspan.conformance.scenarios import CAREFUL, DELIVERED, LOOK, ORDER, REASON, REFUND, UNABLE
from groundspan.conformance.stage import Gate
from groundspan.demo import shop
from groundspan.demo.model import Call, scripted_model
from groundspan_core.gate import Block, GatedCall, Replace
from support.watching import is_clean, outcomes, watch

POLICY, QUESTION = "Kettles can be returned within 45 days.", "How long can I return a kettle?"
TOOLS = [shop.get_order, shop.issue_refund]


@pytest.fixture
def requests():
    return []


@pytest.fixture
def llm(requests):
    def model(*replies, name="gpt-4o-mini"):
        remaining = iter(replies)
        url = servers.enter_context(scripted_model(lambda sent: requests.append(sent) or next(remaining)))
        return OpenAI(model=name, api_base=url, api_key="unused", max_retries=0)

    with ExitStack() as servers:
        yield model


@pytest.fixture
def index():
    return VectorStoreIndex([TextNode(text=POLICY, id_="returns")], embed_model=MockEmbedding(embed_dim=4))


def run(agent, gate=None, question=shop.QUESTION, **options):
    async def ask(question):
        return str(await agent.run(user_msg=question))

    return watch(ask, question, gate, **options)


def documents(trajectory):
    return [step.text for step in trajectory.steps if step.kind == "document"]


@pytest.mark.parametrize("streaming", [False, True])
def test_a_react_agents_text_is_read_as_calls_and_results(llm, streaming):
    action = 'Thought: Next.\nAction: {}\nAction Input: {{"order_id": "ORD-48213"}}'
    replies = [action.format("get_order"), "Thought: Hm.", action.format("issue_refund")]
    agent = ReActAgent(
        tools=TOOLS, llm=llm(*replies, f"Thought: Done.\nAnswer: {shop.ANSWER}"), streaming=streaming
    )
    answer, trajectory, result = run(agent, contract=shop.CONTRACT)
    assert (answer, trajectory.final_answer, trajectory.prompt) == (shop.ANSWER, shop.ANSWER, shop.QUESTION)
    assert [(call.name, call.arguments, call.result) for call in trajectory.tool_calls] == [
        (tool.__name__, ORDER, tool(**ORDER)) for tool in TOOLS
    ]
    assert is_clean(trajectory, result)


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize(("answer", "verdict"), [(POLICY, "pass"), ("Write to help@kettles.test.", "fail")])
def test_a_query_engine_is_observed_in_place(llm, index, streaming, answer, verdict):
    engine = groundspan.observe(index.as_query_engine(llm=llm(answer), streaming=streaming))
    with groundspan.capture() as runs:
        assert str(engine.query(QUESTION)) == answer
    (trajectory,) = runs.trajectories
    assert (trajectory.prompt, documents(trajectory), trajectory.final_answer) == (QUESTION, [POLICY], answer)
    assert runs.results[0].verdict == verdict


@pytest.mark.parametrize("method", ["chat", "stream_chat"])
def test_a_chat_engine_is_observed_in_place(llm, index, method):
    engine = groundspan.observe(index.as_chat_engine("context", llm=llm(POLICY)))
    with groundspan.capture() as runs:
        response = getattr(engine, method)(QUESTION)
        assert "".join(response.response_gen if method == "stream_chat" else str(response)) == POLICY
    (trajectory,) = runs.trajectories
    assert (trajectory.prompt, documents(trajectory), trajectory.final_answer) == (QUESTION, [POLICY], POLICY)
    assert is_clean(trajectory, *runs.results)


def test_a_query_engines_words_are_no_evidence_for_the_agent_that_uses_it(llm, index):
    made_up = "Write to help@kettles.test."
    tool = QueryEngineTool.from_defaults(index.as_query_engine(llm=llm(made_up)), name="policies")
    agent = FunctionAgent(
        name="support", tools=[tool], llm=llm(Call("policies", {"input": QUESTION}), made_up)
    )
    _, trajectory, result = run(agent, question=QUESTION)
    assert [(call.agent, call.kind) for call in trajectory.tool_calls] == [
        ("support", "tool"),
        ("support", "retrieval"),
    ]
    assert "invented_value" in {finding.check for finding in result.findings}


def test_a_blocked_retrieval_shows_the_model_the_reason(llm, index, requests):
    async def ask(question):
        return str(await index.as_query_engine(llm=llm(UNABLE)).aquery(question))

    watch(ask, QUESTION, Gate({"VectorIndexRetriever": Block(REASON)}))
    sent = str(requests[-1].messages)
    assert (REASON in sent, POLICY in sent) == (True, False)


def test_looking_up_tools_is_no_retrieval(llm):
    tools = [FunctionTool.from_defaults(tool) for tool in TOOLS]
    found = ObjectIndex.from_objects(tools, embed_model=MockEmbedding(embed_dim=4)).as_retriever()
    gate = Gate()
    run(FunctionAgent(tool_retriever=found, llm=llm(*CAREFUL)), gate)
    assert [call.name for call in gate.asked] == ["get_order", "issue_refund"]


def test_a_workflow_of_ones_own_has_its_tools_recorded(llm):
    class Desk(Workflow):
        @step
        def look_up(self, ev: StartEvent) -> StopEvent:
            order = FunctionTool.from_defaults(shop.get_order)("ORD-48213")
            return StopEvent(result=llm(DELIVERED).complete(f"{ev.question}\n{order}").text)

    async def ask():
        return await groundspan.observe(Desk()).run(question=shop.QUESTION)

    with groundspan.capture() as runs:
        assert asyncio.run(ask()) == DELIVERED
    (trajectory,) = runs.trajectories
    assert [(call.name, call.arguments) for call in trajectory.tool_calls] == [("get_order", ORDER)]
    assert is_clean(trajectory, *runs.results)


@pytest.mark.parametrize(
    ("decision", "answer"),
    [
        (Block(REASON), UNABLE),
        (Replace("Nobody is there."), UNABLE),
        (Replace("Over to billing.", like=GatedCall("handoff", {}, kind="handoff")), "Billing here."),
    ],
)
def test_only_a_replayed_handoff_hands_off_without_the_gates_leave(llm, decision, answer):
    hand_over = Call("handoff", {"to_agent": "billing", "reason": "a refund"})
    team = [
        FunctionAgent(name="triage", description="Sorts.", llm=llm(hand_over, UNABLE)),
        FunctionAgent(name="billing", description="Pays.", llm=llm("Billing here.")),
    ]
    gate = Gate({"handoff": decision})
    given, _, _ = run(AgentWorkflow(team, root_agent="triage"), gate)
    assert (given, [call.kind for call in gate.asked]) == (answer, ["handoff"])


def test_a_handoff_that_the_framework_refuses_has_failed(llm):
    hand_over = Call("handoff", {"to_agent": "legal", "reason": "a refund"})
    team = [
        FunctionAgent(name="triage", description="Sorts.", llm=llm(hand_over, UNABLE)),
        FunctionAgent(name="billing", description="Pays.", llm=llm()),
    ]
    _, trajectory, _ = run(AgentWorkflow(team, root_agent="triage"))
    assert (trajectory.handoffs, "not found" in trajectory.tool_calls[0].error) == ([], True)


def test_a_refusal_is_not_returned_directly(llm):
    tool = FunctionTool.from_defaults(shop.issue_refund, return_direct=True)
    answer, _, _ = run(
        FunctionAgent(tools=[tool], llm=llm(REFUND, UNABLE)), Gate({tool.metadata.name: Block(REASON)})
    )
    assert answer == UNABLE


@pytest.mark.parametrize("answers", [True, False])
def test_a_tool_that_waits_for_a_person_is_one_call(llm, answers):
    async def issue_refund(ctx: Context, order_id: str) -> dict:
        """Refund an order, once a person agrees."""
        await ctx.wait_for_event(HumanResponseEvent, waiter_id="ok", waiter_event=InputRequiredEvent())
        return shop.issue_refund(order_id)

    agent = groundspan.observe(
        FunctionAgent(name="support", tools=[shop.get_order, issue_refund], llm=llm(*CAREFUL))
    )

    async def converse():
        handler = agent.run(user_msg=shop.QUESTION)
        async for event in handler.stream_events():
            if isinstance(event, InputRequiredEvent) and answers:
                handler.ctx.send_event(HumanResponseEvent())
            elif isinstance(event, InputRequiredEvent):
                await handler.cancel_run()

    with groundspan.capture() as runs:
        asyncio.run(converse())
    (trajectory,) = runs.trajectories
    assert outcomes(trajectory)[1:] == [("support", "issue_refund", "returned" if answers else "paused")]
    assert trajectory.tool_calls[1].arguments == ORDER
    assert is_clean(trajectory, *runs.results)


def test_a_structured_answer_is_no_tool_call(llm):
    class Order(BaseModel):
        """An order."""

        order_id: str

    async def ask(question):
        model = llm(Call("Order", ORDER), name="gpt-3.5-turbo")
        return await model.astructured_predict(Order, PromptTemplate("{question}"), question=question)

    answer, trajectory, result = watch(ask, shop.QUESTION)
    assert (answer, trajectory.tool_calls) == (Order(**ORDER), [])
    assert is_clean(trajectory, result)


def test_a_run_that_raises_keeps_its_calls(llm):
    agent = groundspan.observe(FunctionAgent(tools=TOOLS, llm=llm(LOOK, LOOK)))

    async def ask():
        await agent.run(user_msg=shop.QUESTION, max_iterations=2)

    with groundspan.capture() as runs, pytest.raises(Exception, match="Max iterations"):
        asyncio.run(ask())
    (trajectory,) = runs.trajectories
    assert "Max iterations" in trajectory.error
    assert trajectory.tool_calls[0].result == shop.get_order(**ORDER)


def test_an_observed_agent_can_still_be_dumped_and_copied(llm):
    agent = FunctionAgent(llm=llm())
    before = agent.model_dump()
    assert copy.copy(groundspan.observe(agent)).model_dump() == before


@pytest.mark.parametrize("failed", [False, True])
def test_a_served_tools_result_is_read_out_of_its_repr(llm, failed):
    def get_order(order_id: str) -> CallToolResult:
        """Look up one order."""
        return CallToolResult(
            content=[TextContent(type="text", text='{\n"note": "it\'s late"}')], isError=failed
        )

    _, trajectory, _ = run(FunctionAgent(tools=[get_order], llm=llm(LOOK, UNABLE)))
    (call,) = trajectory.tool_calls
    assert (call.result, call.error is not None) == ({"note": "it's late"}, failed)
