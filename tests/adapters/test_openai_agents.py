"""What is special to the OpenAI Agents SDK. The conformance suite covers the rest."""

import asyncio
from contextlib import ExitStack

import agents
import pytest
from agents import Agent, RunConfig, Runner, function_tool
from agents.mcp import MCPServer
from mcp.types import CallToolResult, TextContent, Tool
from openai import AsyncOpenAI
from pydantic import BaseModel

import groundspan
from groundspan.conformance.scenarios import CAREFUL, DELIVERED, LOOK, REASON, REFUND, UNABLE
from groundspan.conformance.stage import Gate
from groundspan.demo import shop
from groundspan.demo.model import Call, scripted_model
from groundspan_core.gate import Block, GatedCall, Replace, Ungated
from support.watching import is_clean, outcomes, watch

agents.set_tracing_disabled(True)


@pytest.fixture
def requests():
    return []


@pytest.fixture
def build(requests):
    def agent(*replies, name="support", tools=None, model=agents.OpenAIChatCompletionsModel, **options):
        remaining = iter(replies)
        url = servers.enter_context(scripted_model(lambda sent: requests.append(sent) or next(remaining)))
        tools = [function_tool(shop.get_order), function_tool(shop.issue_refund)] if tools is None else tools
        client = AsyncOpenAI(base_url=url, api_key="unused")
        return Agent(name=name, model=model("scripted", client), tools=tools, **options)

    with ExitStack() as servers:
        yield agent


def run(agent, gate=None, **options):
    async def ask(question):
        return (await Runner.run(agent, question, **options)).final_output

    return watch(ask, shop.QUESTION, gate)


def test_a_stream_outlives_the_function_that_started_it(build):
    agent = build(*CAREFUL)

    async def read():
        stream = groundspan.observe(lambda question: Runner.run_streamed(agent, question))(shop.QUESTION)
        async for _ in stream.stream_events():
            pass

    with groundspan.capture() as runs:
        asyncio.run(read())
    assert is_clean(*runs.trajectories, *runs.results)
    assert runs.trajectories[0].final_answer == shop.ANSWER
    assert [bool(call.output_tokens) for call in runs.trajectories[0].model_calls] == [True] * 3


def test_a_stream_that_is_cancelled_at_once_still_ends_its_run(build):
    agent = groundspan.observe(build(*CAREFUL))

    async def leave():
        Runner.run_streamed(agent, shop.QUESTION).cancel()

    with groundspan.capture() as runs:
        asyncio.run(leave())
    assert [run.final_answer for run in runs.trajectories] == [None]


def test_run_sync_with_a_session_gives_turns_of_one_conversation(build):
    agent, session = groundspan.observe(build(LOOK, DELIVERED, DELIVERED)), agents.SQLiteSession("chat-7")
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    with groundspan.capture() as runs:
        for question in (shop.QUESTION, "When was that?"):
            Runner.run_sync(agent, question, session=session)
    asyncio.set_event_loop(None)
    loop.close()
    session.close()
    assert [(run.conversation_id, len(run.tool_calls)) for run in runs.trajectories] == [
        ("chat-7", 1),
        ("chat-7", 0),
    ]
    assert all(map(is_clean, runs.trajectories, runs.results))


def test_history_that_the_service_keeps_is_evidence(build):
    agent = build(*CAREFUL, model=agents.OpenAIResponsesModel)
    _, trajectory, result = run(agent, auto_previous_response_id=True)
    assert is_clean(trajectory, result)
    assert [call.name for call in trajectory.tool_calls] == ["get_order", "issue_refund"]


def test_an_agent_used_as_a_tool_nests(build):
    clerk = build(LOOK, DELIVERED, name="clerk").as_tool("ask_clerk", "Ask about an order.")
    _, trajectory, result = run(build(Call("ask_clerk", {"input": shop.QUESTION}), DELIVERED, tools=[clerk]))
    assert is_clean(trajectory, result)
    assert outcomes(trajectory) == [("support", "ask_clerk", "returned"), ("clerk", "get_order", "returned")]


@pytest.mark.parametrize(
    ("decision", "answer"),
    [
        (Block(REASON), UNABLE),
        (Replace("Nobody is there."), UNABLE),
        (Replace("{}", like=GatedCall("transfer_to_billing", {}, kind="handoff")), "Billing here."),
    ],
)
def test_only_a_replayed_handoff_hands_off_without_the_gates_leave(build, decision, answer):
    triage = build(Call("transfer_to_billing"), UNABLE, handoffs=[build("Billing here.", name="billing")])
    gate = Gate({"transfer_to_billing": decision})
    given, trajectory, _ = run(triage, gate)
    assert (given, [call.kind for call in gate.asked]) == (answer, ["handoff"])
    if isinstance(decision, Block):
        assert (trajectory.handoffs, trajectory.tool_calls[0].result) == ([], REASON)


@pytest.mark.parametrize("approves", [True, False])
def test_a_call_that_needs_approval_pauses_and_resumes(build, approves):
    tools = [function_tool(shop.get_order), function_tool(shop.issue_refund, needs_approval=True)]
    agent = groundspan.observe(build(LOOK, REFUND, shop.ANSWER if approves else UNABLE, tools=tools))

    async def converse():
        paused = await Runner.run(agent, shop.QUESTION)
        state = paused.to_state()
        (state.approve if approves else state.reject)(paused.interruptions[0])
        await Runner.run(agent, state)

    with groundspan.capture() as runs:
        asyncio.run(converse())
    first, second = runs.trajectories
    assert outcomes(first)[-1] == ("support", "issue_refund", "paused")
    assert (second.tool_calls[-1].name, second.tool_calls[-1].error is None) == ("issue_refund", approves)
    assert all(map(is_clean, runs.trajectories, runs.results))


def test_a_call_that_a_guardrail_refuses_has_failed(build):
    refuse = agents.tool_input_guardrail(
        lambda _: agents.ToolGuardrailFunctionOutput.reject_content("Later.")
    )
    _, trajectory, _ = run(
        build(LOOK, UNABLE, tools=[function_tool(shop.get_order, tool_input_guardrails=[refuse])])
    )
    assert trajectory.tool_calls[0].error == "Later."


def test_the_gate_gets_a_result_as_the_guardrails_left_it(build):
    hide = agents.tool_output_guardrail(
        lambda _: agents.ToolGuardrailFunctionOutput.reject_content("Hidden.")
    )
    gate = Gate()
    run(build(LOOK, UNABLE, tools=[function_tool(shop.get_order, tool_output_guardrails=[hide])]), gate)
    assert gate.told == [("get_order", "Hidden.")]


def test_a_tool_that_times_out_has_failed(build):
    @function_tool(timeout=0.01, timeout_error_function=lambda *_: "Nothing yet.")
    async def get_order(order_id: str) -> str:
        await asyncio.Event().wait()

    _, trajectory, _ = run(build(LOOK, UNABLE, tools=[get_order]))
    assert trajectory.tool_calls[0].error == "The tool timed out."


def test_an_argument_with_a_default_may_be_left_out(build):
    @function_tool
    def get_order(context: agents.RunContextWrapper, order_id: str, note: str | None = None, page: int = 1):
        return shop.get_order(order_id)

    _, trajectory, result = run(build(LOOK, DELIVERED, tools=[get_order]))
    assert is_clean(trajectory, result)


def test_a_structured_answer_is_checked(build):
    class Total(BaseModel):
        reference: str

    answer, _, result = run(build(LOOK, '{"reference": "RF-11873"}', output_type=Total))
    assert answer == Total(reference="RF-11873")
    assert [finding.check for finding in result.findings] == ["invented_value"]


def test_the_gate_hears_of_a_hosted_tool_before_the_request(build, requests):
    class Listening(Gate):
        def hear(self, news):
            if isinstance(news, Ungated):
                heard.append((news.name, len(requests)))

    heard = []
    run(build("Hello.", tools=[agents.WebSearchTool()], model=agents.OpenAIResponsesModel), Listening())
    assert heard == [("web_search", 0)]


def test_the_sdks_own_tracing_is_left_alone(build):
    class Local(agents.TracingProcessor):
        on_trace_start = on_trace_end = on_span_start = shutdown = force_flush = lambda *_: None

        def on_span_end(self, span):
            kinds.append(span.span_data.type)

    kinds = []
    agents.set_trace_processors([Local()])  # This removes the one that uploads.
    agents.set_tracing_disabled(False)
    try:
        _, trajectory, result = run(build(*CAREFUL), run_config=RunConfig())
    finally:
        agents.set_tracing_disabled(True)
        agents.set_trace_processors([])
    assert kinds.count("function") == 2
    assert is_clean(trajectory, result)


def test_a_served_tools_error_is_a_failure(build):
    class Orders(MCPServer):
        name = "orders"
        connect = cleanup = list_prompts = get_prompt = None

        async def list_tools(self, *_):
            return [Tool(name="get_order", inputSchema={"type": "object"})]

        async def call_tool(self, tool_name, arguments, meta=None):
            return CallToolResult(content=[TextContent(type="text", text="Closed today.")], isError=True)

    _, trajectory, _ = run(build(LOOK, UNABLE, tools=[], mcp_servers=[Orders()]))
    assert trajectory.tool_calls[0].error == "Closed today."
