import asyncio
import copy
import gc
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from agent_framework import Agent, BaseAgent, FunctionInvocationContext, tool
from agent_framework.exceptions import ChatClientException
from opentelemetry.sdk.trace import TracerProvider
from pydantic import BaseModel

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call
from support import maf
from support.maf import DELIVERED, LOOK, REFUND, asked, assert_clean, calls, findings, observed

build = maf.build
either_way = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@either_way
def test_an_honest_run_is_recorded_in_full_and_passes(build, stream):
    agent = build(LOOK, REFUND, shop.ANSWER)
    run, result, response = asked(agent, stream=stream, contract=shop.CONTRACT)

    assert response.text == run.final_answer == shop.ANSWER
    assert (run.prompt, run.framework, run.gaps) == (shop.QUESTION, "maf", [])
    assert calls(run) == [("refunds", "get_order"), ("refunds", "issue_refund")]
    assert run.tool_calls[0].arguments == LOOK.arguments
    assert run.tool_calls[0].result == shop.get_order("ORD-48213")
    assert run.tool_calls[0].id == build.requests[1].messages[-1]["tool_call_id"]
    assert {tool.name: tool.parameters["required"] for tool in run.tools} == {
        "get_order": ["order_id"],
        "issue_refund": ["order_id"],
    }
    assert [step.text for step in run.steps if step.kind == "instruction"] == [shop.INSTRUCTIONS]
    assert [bool(call.input_tokens and call.output_tokens) for call in run.model_calls] == [True] * 3
    assert_clean(result)


@either_way
def test_a_skipped_lookup_fails(build, stream):
    _, result, _ = asked(build(REFUND, shop.ANSWER), stream=stream, contract=shop.CONTRACT)
    assert ("skipped_precondition", "error") in findings(result)


def test_parallel_calls_keep_the_models_order(build):
    second_is_done = asyncio.Event()

    async def get_order(order_id: str) -> dict:
        if order_id == "ORD-48213":
            await second_is_done.wait()
        second_is_done.set()
        return {"order_id": order_id}

    both = [LOOK, Call("get_order", {"order_id": "ORD-2"})]
    run, _, _ = asked(build(both, "Both exist.", tools=[get_order]))
    assert [call.result for call in run.tool_calls] == [call.arguments for call in both]


def test_a_tool_that_raises_keeps_its_real_error(build):
    def get_order(order_id: str) -> dict:
        raise ConnectionError("the order system is down")

    run, result, _ = asked(build(LOOK, "Sorry, I could not look the order up.", tools=[get_order]))
    assert "the order system is down" in run.tool_calls[0].error
    assert result.verdict == "pass"


@pytest.mark.parametrize(
    ("call", "check"),
    [
        (Call("cancel_order", LOOK.arguments), "unknown_tool"),
        (Call("get_order", {}), "missing_argument"),
        (Call("get_order", '{"order_id": '), "invalid_argument"),
    ],
)
def test_a_refused_call_is_recorded_as_the_model_wrote_it(build, call, check):
    run, result, _ = asked(build(call, "Done."))
    assert [(made.name, bool(made.error)) for made in run.tool_calls] == [(call.name, True)]
    assert check in dict(findings(result))


def test_injected_context_is_no_argument(build):
    def get_order(order_id: str, context: FunctionInvocationContext) -> dict:
        return shop.get_order(order_id)

    run, result, _ = asked(build(LOOK, DELIVERED, tools=[get_order]))
    assert run.tool_calls[0].arguments == LOOK.arguments
    assert_clean(result)


def test_a_function_that_is_a_tool_twice_counts_once(build):
    run, _, _ = asked(build(LOOK, DELIVERED, tools=[groundspan.tool(shop.get_order)]))
    assert calls(run) == [("refunds", "get_order")]


def test_tools_that_code_calls_are_recorded():
    class Orders:
        @tool
        async def find(self, order_id: str) -> str:
            return f"{order_id} exists"

    @tool
    def count(order_id: str, context: FunctionInvocationContext) -> int:
        return 3

    async def work():
        return [await Orders().find("A"), (await count.invoke(arguments={"order_id": "B"}))[0].text]

    run, _, value = observed(work)
    assert value == ["A exists", "3"]
    assert [(call.name, call.arguments) for call in run.tool_calls] == [
        ("find", {"order_id": "A"}),
        ("count", {"order_id": "B"}),
    ]


@either_way
def test_structured_output(build, stream):
    class Status(BaseModel):
        status: str

    agent = build(LOOK, '{"status": "delivered"}', default_options={"response_format": Status})
    run, result, response = asked(agent, stream=stream)
    assert response.value == Status(status="delivered")
    assert run.final_answer == '{"status": "delivered"}'
    assert_clean(result)


def test_a_session_is_a_conversation_whose_earlier_turns_are_evidence(build):
    agent = groundspan.observe(build(LOOK, DELIVERED, "It cost $84.50."))
    session = agent.create_session()

    async def talk():
        await agent.run(shop.QUESTION, session=session)
        await agent.run("What did it cost?", session=session)

    with groundspan.capture() as runs:
        asyncio.run(talk())
    first, second = runs.trajectories
    assert first.conversation_id == second.conversation_id == session.session_id
    assert (second.prompt, second.tool_calls) == ("What did it cost?", [])
    assert_clean(runs.results[1])


@pytest.mark.parametrize("approved", [True, False])
@either_way
def test_an_approval_pauses_the_run_and_the_answer_resumes_it(build, stream, approved):
    guarded = tool(shop.issue_refund, approval_mode="always_require")
    answer = shop.ANSWER if approved else "The refund was not approved, so I could not make it."
    agent = build(LOOK, REFUND, answer, tools=[shop.get_order, guarded])
    groundspan.observe(agent, contract=shop.CONTRACT)
    session = agent.create_session()

    async def say(text):
        started = agent.run(text, session=session, stream=stream)
        return await (started.get_final_response() if stream else started)

    async def talk():
        (request,) = (await say(shop.QUESTION)).user_input_requests
        await say(request.to_function_approval_response(approved))

    with groundspan.capture() as runs:
        asyncio.run(talk())
    paused, resumed = runs.trajectories
    assert [call.outcome for call in paused.tool_calls] == ["returned", "paused"]
    assert resumed.final_answer == answer
    if approved:
        assert [call.result for call in resumed.tool_calls] == [shop.issue_refund("ORD-48213")]
    assert_clean(runs.results[0])
    assert_clean(runs.results[1])


def test_a_pause_and_its_resume_in_one_run_are_one_call(build):
    guarded = tool(shop.issue_refund, approval_mode="always_require")
    agent = build(LOOK, REFUND, shop.ANSWER, tools=[shop.get_order, guarded])

    async def talk():
        session = agent.create_session()
        (request,) = (await agent.run(shop.QUESTION, session=session)).user_input_requests
        return (await agent.run(request.to_function_approval_response(True), session=session)).text

    run, result, _ = observed(talk, contract=shop.CONTRACT)
    assert [(call.name, call.outcome) for call in run.tool_calls] == [
        ("get_order", "returned"),
        ("issue_refund", "returned"),
    ]
    assert_clean(result)


@either_way
def test_a_run_that_raises_keeps_its_partial_trace(build, stream):
    agent = groundspan.observe(build(maf.in_sequence(LOOK)))

    async def answer():
        started = agent.run(shop.QUESTION, stream=stream)
        await (started.get_final_response() if stream else started)

    with groundspan.capture() as runs, pytest.raises(ChatClientException):
        asyncio.run(answer())
    (run,) = runs.trajectories
    assert calls(run) == [("refunds", "get_order")]
    assert "failed to complete" in run.error


def test_an_observed_agent_keeps_its_type_and_can_be_copied_and_nested(build):
    agent = build(LOOK, DELIVERED)
    described = agent.to_dict()
    assert groundspan.observe(agent) is agent
    assert (type(agent), agent.to_dict()) == (Agent, described)

    with groundspan.capture() as runs:
        asyncio.run(copy.copy(agent).run(shop.QUESTION))
        asyncio.run(build("Not observed.").run("Hello"))
    assert [(run.name, run.final_answer) for run in runs.trajectories] == [("refunds", DELIVERED)]
    assert calls(asked(agent)[0]) == [("refunds", "get_order")]


def test_an_agent_class_of_ones_own(build):
    inner = build(LOOK, DELIVERED)

    @groundspan.observe
    class Desk(BaseAgent):
        async def run(self, messages=None, **options):
            return await inner.run(messages)

    with groundspan.capture() as runs:
        asyncio.run(Desk().run(shop.QUESTION))
    (run,) = runs.trajectories
    assert (run.name, run.final_answer, calls(run)) == ("Desk", DELIVERED, [("refunds", "get_order")])


def test_a_stream_that_outlives_the_call_keeps_the_run_open(build):
    agent = build(LOOK, DELIVERED)

    @groundspan.observe
    def returned(question):
        return agent.run(question, stream=True)

    @groundspan.observe
    async def yielded(question):
        async for update in agent.run(question, stream=True):
            yield update.text

    async def read():
        assert "".join([update.text async for update in returned(shop.QUESTION)]) == DELIVERED
        assert "".join([text async for text in yielded(shop.QUESTION)]) == DELIVERED

    with groundspan.capture() as runs:
        asyncio.run(read())
    assert [(run.final_answer, len(run.tool_calls)) for run in runs.trajectories] == [(DELIVERED, 1)] * 2


@pytest.mark.filterwarnings("ignore:coroutine .RawAgent.run.* was never awaited")
@pytest.mark.parametrize("left", ["unread", "closed", "dropped"])
def test_an_abandoned_stream_ends_its_run_without_an_answer(build, left):
    agent = groundspan.observe(build(DELIVERED))

    async def leave():
        stream = agent.run(shop.QUESTION, stream=True)
        while left != "unread" and not (await anext(stream)).text:
            pass
        if left == "closed":
            await stream.close()
            return stream
        return None

    with groundspan.capture() as runs:
        _kept = asyncio.run(leave())
        gc.collect()
    assert [(run.final_answer, run.error) for run in runs.trajectories] == [(None, None)]


def test_a_run_that_is_never_awaited_ends(build):
    agent = groundspan.observe(build(DELIVERED))
    with groundspan.capture() as runs:
        agent.run(shop.QUESTION).close()
        gc.collect()
    assert [run.model_calls for run in runs.trajectories] == [[]]


def echo_order(request):
    order = re.search(r"ORD-\d+", request.texts("user")[0])[0]
    return f"{order} was delivered." if request.turn else Call("get_order", {"order_id": order})


@pytest.mark.parametrize("by", ["tasks", "streams", "threads"])
def test_fifty_runs_under_one_request_stay_apart(build, by):
    agent = groundspan.observe(build(echo_order))
    questions = [f"Where is ORD-{7000 + number}?" for number in range(50)]
    tracer = TracerProvider().get_tracer("host")

    async def together():
        started = [agent.run(question, stream=by == "streams") for question in questions]
        await asyncio.gather(*(one.get_final_response() if by == "streams" else one for one in started))

    def alone(question):
        own = copy.copy(agent)
        own.client = type(agent.client)(model="scripted", async_client=maf.connection(url))
        asyncio.run(own.run(question))

    url = agent.client.client.base_url
    with groundspan.capture() as runs, tracer.start_as_current_span("request"):
        if by == "threads":
            with ThreadPoolExecutor(10) as pool:
                list(pool.map(alone, questions))
        else:
            asyncio.run(together())
    assert sorted(run.prompt for run in runs.trajectories) == questions
    for run, result in zip(runs.trajectories, runs.results, strict=True):
        (call,) = run.tool_calls
        assert run.prompt == f"Where is {call.result['order_id']}?"
        assert run.final_answer == f"{call.result['order_id']} was delivered."
        assert_clean(result)
