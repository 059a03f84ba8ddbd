"""What is particular to Pydantic AI. The conformance suite covers what all frameworks share."""

import asyncio
import copy
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    BinaryContent,
    DeferredToolRequests,
    InstrumentationSettings,
    ModelRetry,
    RunContext,
    Tool,
    ToolReturn,
)
from pydantic_ai.agent import WrapperAgent
from pydantic_ai.capabilities import Instrumentation, NativeTool, ProcessHistory
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.providers.openai import OpenAIProvider

import groundspan
from groundspan.agents import AgentRunner, Prompt
from groundspan.conformance.careful import CAREFUL, LOOK, ORDER, REFUND
from groundspan.conformance.scenarios import DELIVERED, REASON, UNABLE
from groundspan.conformance.stage import Gate
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model
from groundspan.live.context import surrounded
from groundspan_core.gate import Block, Ungated

EXAMPLE = Path(__file__).parents[2] / "examples" / "pydantic_ai_agent.py"
BOTH_CALLS = [("support", "get_order"), ("support", "issue_refund")]


@pytest.fixture
def build():
    def agent(*replies, kind=OpenAIChatModel, tools=(shop.get_order, shop.issue_refund), **options):
        url = servers.enter_context(scripted_model(in_order(*replies)))
        model = kind("scripted", provider=OpenAIProvider(base_url=url, api_key="unused"))
        return Agent(model, instructions=shop.INSTRUCTIONS, tools=tools, **{"name": "support", **options})

    with ExitStack() as servers:
        yield agent


def observed(work, gate=None):
    with groundspan.capture() as runs, surrounded(gate=gate):
        asyncio.run(groundspan.observe(work)())
    (run,), (result,) = runs.trajectories, runs.results
    return run, [finding.check for finding in result.findings]


def asked(agent, gate=None, **options):
    async def work():
        return (await agent.run(shop.QUESTION, **options)).output

    return observed(work, gate)


def calls(run):
    return [(call.agent, call.name) for call in run.tool_calls]


async def by_nodes(agent):
    async with agent.iter(shop.QUESTION) as run:
        async for _node in run:
            pass


async def by_events(agent):
    async with agent.run_stream_events(shop.QUESTION) as events:
        async for _event in events:
            pass


WAYS = {
    "run_sync": lambda agent: agent.run_sync(shop.QUESTION),
    "run_stream_sync": lambda agent: read_sync(agent),
    "iter": lambda agent: asyncio.run(by_nodes(agent)),
    "run_stream_events": lambda agent: asyncio.run(by_events(agent)),
    "wrapped": lambda agent: WrapperAgent(agent).run_sync(shop.QUESTION),
    "copied": lambda agent: copy.copy(agent).run_sync(shop.QUESTION),
}


def read_sync(agent):
    with agent.run_stream_sync(shop.QUESTION) as stream:
        return stream.get_output()


@pytest.mark.parametrize("way", WAYS)
def test_each_way_to_run_an_observed_agent_is_one_run(build, way):
    agent = groundspan.observe(build(*CAREFUL), contract=shop.CONTRACT)
    with groundspan.capture() as runs, ThreadPoolExecutor(1) as own_loop:
        own_loop.submit(WAYS[way], agent).result()
    (run,), (result,) = runs.trajectories, runs.results
    assert (calls(run), run.final_answer, run.prompt) == (BOTH_CALLS, shop.ANSWER, shop.QUESTION)
    assert (result.verdict, list(result.findings)) == ("pass", [])


def test_an_unobserved_agent_is_left_alone(build):
    groundspan.observe(build("Hello."))
    gate = Gate({"get_order": Block(REASON)})
    with groundspan.capture() as runs, surrounded(gate=gate):
        assert asyncio.run(build(*CAREFUL).run(shop.QUESTION)).output == shop.ANSWER
    assert (runs.results, gate.asked) == ([], [])


def test_an_agent_keeps_the_name_of_its_variable(build):
    clerk = build(LOOK, DELIVERED, name=None)

    async def work():
        await clerk.run(shop.QUESTION)

    assert calls(observed(work)[0]) == [("clerk", "get_order")]


def test_a_generator_that_yields_between_nodes_stays_in_its_agent(build):
    agent = build(*CAREFUL)

    @groundspan.observe
    async def progress():
        async with agent.iter(shop.QUESTION) as run:
            async for node in run:
                yield node

    async def read():
        return [node async for node in progress()]

    with groundspan.capture() as runs:
        asyncio.run(read())
    assert [(calls(run), run.final_answer) for run in runs.trajectories] == [(BOTH_CALLS, shop.ANSWER)]


def test_half_a_streamed_sentence_is_no_answer(build):
    agent = build(LOOK, shop.ANSWER)

    async def work():
        async with agent.run_stream(shop.QUESTION) as stream:
            async for _piece in stream.stream_text(delta=True, debounce_by=None):
                break

    run, checks = observed(work)
    assert (run.final_answer, run.error, checks) == (None, None, [])


class Status(BaseModel):
    order_id: str
    total: float


@pytest.mark.parametrize(("total", "found"), [(84.5, False), (977.31, True)])
def test_structured_output_is_the_answer(build, total, found):
    output = {**ORDER, "total": total}
    gate = Gate()
    run, checks = asked(build(LOOK, Call("final_result", output), output_type=Status), gate)
    assert json.loads(run.final_answer) == output
    assert (checks, calls(run), run.gaps) == (["invented_value"] * found, BOTH_CALLS[:1], [])
    assert [call.name for call in gate.asked] == ["get_order"]


@pytest.mark.parametrize("streams", [False, True])
def test_an_observed_agents_structured_output_is_said_once(build, streams):
    agent = groundspan.observe(
        build(LOOK, Call("final_result", {**ORDER, "total": 84.5}), output_type=Status)
    )

    async def read():
        async with agent.run_stream(shop.QUESTION) as stream:
            return await stream.get_output()

    with groundspan.capture() as runs:
        asyncio.run(read() if streams else agent.run(shop.QUESTION))
    (run,) = runs.trajectories
    assert [json.loads(step.text) for step in run.steps if step.kind == "said"] == [{**ORDER, "total": 84.5}]
    assert (json.loads(run.final_answer)["total"], list(runs.results[0].findings)) == (84.5, [])


def test_an_output_function_passes_the_gate(build):
    refunded = []

    def refund(order_id: str) -> str:
        refunded.append(order_id)
        return "Done."

    agent = build(Call("final_result", ORDER), UNABLE, output_type=[refund, str])
    run, _ = asked(agent, Gate({"final_result": Block(REASON)}))
    assert (refunded, run.final_answer) == ([], UNABLE)
    assert [call.outcome for call in run.tool_calls] == ["prevented"]
    run, _ = asked(agent)
    assert (refunded, run.final_answer) == (["ORD-48213"], "Done.")


def test_a_retry_is_a_failed_call(build):
    def get_order(context: RunContext[None], order_id: str) -> dict:
        if not context.retry:
            raise ModelRetry("The order system is busy.")
        return shop.get_order(order_id)

    run, checks = asked(build(LOOK, LOOK, DELIVERED, tools=[get_order]))
    first, second = run.tool_calls
    assert "busy" in first.error
    assert (first.arguments, second.error, checks) == (ORDER, None, [])


@pytest.mark.parametrize(
    ("written", "check"), [({}, "missing_argument"), ('{"order_id": ', "invalid_argument")]
)
def test_refused_arguments_never_reach_the_gate(build, written, check):
    gate = Gate()
    run, checks = asked(build(Call("get_order", written), UNABLE), gate)
    assert (bool(run.tool_calls[0].error), gate.asked) == (True, [])
    assert check in checks


def refund_if_approved(context: RunContext[None], order_id: str) -> dict:
    if not context.tool_call_approved:
        raise ApprovalRequired
    return shop.issue_refund(order_id)


each_approval = pytest.mark.parametrize(
    "refund", [Tool(shop.issue_refund, requires_approval=True), Tool(refund_if_approved, name="issue_refund")]
)


async def approving(agent):
    first = await agent.run(shop.QUESTION)
    approvals = first.output.build_results(approve_all=True)
    await agent.run(message_history=first.all_messages(), deferred_tool_results=approvals)


@each_approval
def test_a_pause_for_approval_and_the_run_that_resumes_it(build, refund):
    agent = build(*CAREFUL, tools=[shop.get_order, refund], output_type=[str, DeferredToolRequests])
    with groundspan.capture() as runs:
        asyncio.run(approving(groundspan.observe(agent, contract=shop.CONTRACT)))
    first, second = runs.trajectories
    assert (first.paused, [call.outcome for call in first.tool_calls]) == (True, ["returned", "paused"])
    assert (second.paused, calls(second), second.final_answer) == (False, BOTH_CALLS[1:], shop.ANSWER)
    assert first.conversation_id == second.conversation_id is not None
    assert [list(result.findings) for result in runs.results] == [[], []]


@each_approval
def test_a_pause_that_ends_within_the_run_is_undone(build, refund):
    agent = build(*CAREFUL, tools=[shop.get_order, refund], output_type=[str, DeferredToolRequests])
    run, checks = observed(lambda: approving(agent))
    assert (run.paused, calls(run), run.final_answer, checks) == (False, BOTH_CALLS, shop.ANSWER, [])


def test_an_agent_that_a_tool_runs_is_handed_to(build):
    billing = build(LOOK, DELIVERED, name="billing")

    async def investigate(task: str) -> str:
        return (await billing.run(task)).output

    run, checks = asked(build(Call("investigate", {"task": shop.QUESTION}), DELIVERED, tools=[investigate]))
    assert (calls(run), checks) == ([("support", "investigate"), ("billing", "get_order")], [])
    assert [(each.source, each.target) for each in run.handoffs] == [("support", "billing")]


def test_what_a_delegating_tool_adds_is_evidence(build):
    writer = build("It has arrived.", name="writer")

    async def get_order(order_id: str) -> dict:
        return {**shop.get_order(order_id), "note": (await writer.run("Write a note.")).output}

    assert asked(build(LOOK, "It cost $84.50.", tools=[get_order]))[1] == []


def test_a_tool_return_shows_its_value_and_content_but_not_its_metadata(build):
    def get_order(order_id: str) -> ToolReturn:
        return ToolReturn({"status": "delivered"}, content="It cost $84.50.", metadata={"cost": 61.25})

    run, checks = asked(build(LOOK, "It cost $84.50.", tools=[get_order]))
    assert (run.tool_calls[0].result, run.prompt, checks) == ({"status": "delivered"}, shop.QUESTION, [])
    assert asked(build(LOOK, "It cost $61.25.", tools=[get_order]))[1] != []


def test_a_value_that_may_be_in_a_picture_is_not_called_invented(build):
    def get_order(order_id: str) -> BinaryContent:
        return BinaryContent(b"receipt" * 1000, media_type="image/png")

    run, checks = asked(build(LOOK, "It cost $84.50.", tools=[get_order]))
    assert (checks, [gap.kind for gap in run.gaps]) == ([], ["cut_content"])
    assert len(str(run.tool_calls[0].result)) < 200


def test_history_that_a_processor_drops_is_no_evidence(build):
    earlier = asyncio.run(build(LOOK, DELIVERED).run(shop.QUESTION)).all_messages()
    forgetful = build("It cost $84.50.", capabilities=[ProcessHistory(lambda messages: messages[-1:])])
    assert "invented_value" in asked(forgetful, message_history=earlier)[1]
    assert asked(build("It cost $84.50."), message_history=earlier)[1] == []


def test_a_response_that_the_service_stored_is_evidence_if_it_was_recorded(build):
    agent = build(LOOK, DELIVERED, "It cost $84.50.", kind=OpenAIResponsesModel)

    async def continued(first):
        settings = {"openai_previous_response_id": (await first(shop.QUESTION)).response.provider_response_id}
        await groundspan.observe(agent.run)("What did it cost?", model_settings=settings)

    with groundspan.capture() as runs:
        asyncio.run(continued(groundspan.observe(agent.run)))
        asyncio.run(continued(agent.run))
    assert [list(result.findings) for result in runs.results] == [[], [], []]
    assert [[gap.kind for gap in run.gaps] for run in runs.trajectories] == [[], [], ["missing_spans"]]


def test_the_gate_hears_of_a_hosted_tool(build):
    class Listening(Gate):
        def hear(self, news):
            if isinstance(news, Ungated):
                heard.append(news.name)

    heard = []
    asked(build("Hello.", kind=OpenAIResponsesModel), Listening())
    asked(build("Hello.", kind=OpenAIResponsesModel, capabilities=[NativeTool(WebSearchTool())]), Listening())
    assert heard == ["web_search"]


def test_the_users_instrumentation_works_as_before(build):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    settings = InstrumentationSettings(tracer_provider=provider, include_content=False)
    run, checks = asked(build(*CAREFUL, capabilities=[Instrumentation(settings)]))
    theirs = exporter.get_finished_spans()
    assert (calls(run), checks, len(theirs)) == (BOTH_CALLS, [], 6)
    assert "ORD-48213" not in str([dict(span.attributes) for span in theirs])


def test_the_runner_limits_the_steps(build):
    run = AgentRunner(build(LOOK, REFUND), max_steps=2).run(Prompt(shop.QUESTION))
    assert (run.framework, len(run.trajectory.model_calls)) == ("pydantic_ai", 2)


def test_the_example_runs_and_passes(observed_store):
    with scripted_model(shop.SCRIPTS["careful"]) as url:
        environment = {**os.environ, "OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        printed = subprocess.check_output([sys.executable, EXAMPLE], env=environment, text=True)
    assert printed == f"{shop.ANSWER}\n"
    assert [result.verdict for result in groundspan.score(observed_store)] == ["pass"]
