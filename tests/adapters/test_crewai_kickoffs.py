"""Every way to start CrewAI gives one run."""

import asyncio
import gc
import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from crewai import Crew, Task
from crewai.flow import Flow, human_feedback, listen, start
from crewai.flow.async_feedback import HumanFeedbackPending
from crewai.flow.persistence import SQLiteFlowPersistence
from crewai.project import CrewBase, agent, crew, task
from crewai.telemetry.tracing import telemetry_session
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ALWAYS_ON
from pydantic import BaseModel

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call
from groundspan.demo.run import play
from support.crews import CAREFUL, LOOK, assert_careful, crew_of, playing


def read(stream):
    assert list(stream)
    return stream.result


async def read_async(starting):
    stream = await starting
    assert [chunk async for chunk in stream]
    return stream.result


KICKOFFS = {
    "kickoff": (False, lambda crew: crew.kickoff()),
    "kickoff_async": (False, lambda crew: asyncio.run(crew.kickoff_async())),
    "akickoff": (False, lambda crew: asyncio.run(crew.akickoff())),
    "stream": (True, lambda crew: read(crew.kickoff())),
    "stream_async": (True, lambda crew: asyncio.run(read_async(crew.kickoff_async()))),
    "astream": (True, lambda crew: asyncio.run(read_async(crew.akickoff()))),
}


@pytest.mark.parametrize("way", KICKOFFS)
def test_an_observed_crew_is_one_run(way):
    streams, kick_off = KICKOFFS[way]
    with playing(*CAREFUL) as model:
        observed = groundspan.observe(model.crew(stream=streams), contract=shop.CONTRACT)
        assert type(observed) is Crew
        assert kick_off(observed).raw == shop.ANSWER
    assert_careful(model)
    assert model.trajectory.prompt == shop.QUESTION
    assert all(call.input_tokens and call.output_tokens for call in model.trajectory.model_calls)


def test_an_unobserved_crew_is_left_alone():
    with playing(*CAREFUL) as model:
        groundspan.observe(model.crew())
        assert model.crew().kickoff().raw == shop.ANSWER
    assert model.runs.results == []


def test_each_input_of_a_batch_is_a_run():
    with playing(*CAREFUL) as model:
        observed = groundspan.observe(model.crew(question="{question}"))
        observed.kickoff_for_each([{"question": shop.QUESTION}] * 2)
    assert_careful(model, count=2)


def test_a_stream_outlives_the_decorated_call():
    with playing(*CAREFUL) as model:
        stream = groundspan.observe(lambda: model.crew(stream=True).kickoff())()
        assert read(stream).raw == shop.ANSWER
    assert_careful(model)


@pytest.mark.parametrize("closes", [True, False])
def test_an_unread_stream_ends_its_run(closes):
    with playing(*CAREFUL) as model:
        stream = groundspan.observe(lambda: model.crew(stream=True).kickoff())()
        if closes:
            stream.close()
        else:
            del stream
            gc.collect()
    assert model.trajectory.tool_calls == []


@pytest.mark.parametrize(
    "decorate",
    [
        lambda plain: groundspan.observe(CrewBase(plain))(),
        lambda plain: CrewBase(groundspan.observe(plain))(),
        lambda plain: groundspan.observe(CrewBase(plain)()),
    ],
    ids=["above", "below", "instance"],
)
def test_a_crew_class(decorate):
    with playing(*CAREFUL) as model:

        class Shop:
            agents_config = tasks_config = None

            @agent
            def support(self):
                return model.agent()

            @task
            def reply(self):
                return Task(description="{question}", expected_output="A reply.", agent=self.support())

            @crew
            def crew(self):
                return Crew(agents=self.agents, tasks=self.tasks)

        decorate(Shop).crew().kickoff({"question": shop.QUESTION})
    assert_careful(model)
    assert model.trajectory.name == "Shop"


@pytest.mark.parametrize("in_loop", [False, True])
def test_a_lone_agent(in_loop):
    async def ask(agent):
        return await agent.kickoff(shop.QUESTION)

    with playing(*CAREFUL) as model:
        lone = groundspan.observe(model.agent())
        assert (asyncio.run(ask(lone)) if in_loop else lone.kickoff(shop.QUESTION)).raw == shop.ANSWER
    assert_careful(model)


def test_a_second_turn_stands_on_the_first():
    history = [
        {"role": "user", "content": "My order is ORD-48213."},
        {"role": "assistant", "content": "How can I help?"},
        {"role": "user", "content": "Please refund it."},
    ]
    with playing(script=lambda request: CAREFUL[len(request.texts("tool"))]) as model:
        groundspan.observe(model.agent()).kickoff(history)
    assert_careful(model)
    assert model.trajectory.prompt == "Please refund it."


def test_structured_output():
    class Status(BaseModel):
        total: float

    with playing(
        script=lambda request: LOOK if request.tools and not request.turn else '{"total": 84.5}'
    ) as model:
        output = groundspan.observe(model.agent()).kickoff(shop.QUESTION, response_format=Status)
    assert output.pydantic == Status(total=84.5)
    assert "84.5" in model.trajectory.final_answer
    assert (len(model.trajectory.tool_calls), model.checks) == (1, [])


def test_a_conversational_flows_turns_share_their_session():
    with playing(*CAREFUL) as model:

        class Desk(Flow):
            conversational = True

            def route_turn(self, context):
                return "refund"

            @listen("refund")
            def settle(self):
                return model.crew().kickoff().raw

        desk = groundspan.observe(Desk())
        for _ in range(2):
            desk.handle_turn(shop.QUESTION, session_id="visit-7")
    assert_careful(model, count=2)
    assert [run.conversation_id for run in model.runs.trajectories] == ["visit-7"] * 2


@pytest.mark.parametrize("streams", [False, True])
def test_a_flow_class(streams):
    with playing(*CAREFUL) as model:

        @groundspan.observe
        class Refunds(Flow):
            @start()
            def take(self):
                return self.state["question"]

            @listen(take)
            def settle(self, question):
                return model.crew(question=question).kickoff().raw

        flow = Refunds(stream=streams)
        outcome = flow.kickoff({"question": shop.QUESTION})
        assert (read(outcome) if streams else outcome) == shop.ANSWER
    assert_careful(model)
    assert (model.trajectory.name, model.trajectory.conversation_id) == ("Refunds", flow.flow_id)


def test_a_pause_is_no_failure(tmp_path):
    class Later:
        def request_feedback(self, context, flow):
            raise HumanFeedbackPending(context=context)

    with playing(*CAREFUL) as model:

        @groundspan.observe
        class Approval(Flow):
            @start()
            @human_feedback(message="Refund?", provider=Later())
            def propose(self):
                return "A refund is due."

            @listen(propose)
            def settle(self, _feedback):
                return model.crew().kickoff().raw

        saved = SQLiteFlowPersistence(str(tmp_path / "flows.db"))
        pending = Approval(persistence=saved).kickoff()
        assert Approval.from_pending(pending.context.flow_id, saved).resume("yes") == shop.ANSWER
    paused, resumed = model.runs.trajectories
    assert (paused.error, resumed.final_answer, model.checks) == (None, shop.ANSWER, [])
    assert paused.conversation_id == resumed.conversation_id == pending.context.flow_id


def test_a_run_that_raises_keeps_its_trace():
    def script(request):
        return [LOOK][request.turn]

    with playing(script=script) as model, pytest.raises(Exception, match="IndexError") as raised:
        groundspan.observe(crew_of(model.agent(max_retry_limit=0))).kickoff()
    assert [call.name for call in model.trajectory.tool_calls] == ["get_order"]
    assert str(raised.value) in model.trajectory.error


@pytest.mark.parametrize(("threads", "sampler"), [(True, ALWAYS_ON), (False, ALWAYS_OFF)])
def test_fifty_runs_under_one_request_stay_apart(threads, sampler):
    def script(request):
        order = next(word for word in request.texts("user")[0].split() if word.startswith("ORD-"))
        return f"{order} was delivered." if request.turn else Call("get_order", {"order_id": order})

    async def gather(agents):
        await asyncio.gather(*(lone.kickoff_async(f"Find {order} now") for order, lone in agents.items()))

    exporter, provider = InMemorySpanExporter(), TracerProvider(sampler=sampler)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with playing(script=script) as model, provider.get_tracer("shop").start_as_current_span("request"):
        llm = model.llm()
        model.llm = lambda: llm
        agents = {f"ORD-{7000 + n}": groundspan.observe(model.agent(shop.get_order)) for n in range(50)}
        if threads:
            with ThreadPoolExecutor(50) as pool:
                list(pool.map(lambda order: agents[order].kickoff(f"Find {order} now"), agents))
        else:
            asyncio.run(gather(agents))
    assert sorted(
        (run.final_answer, [call.arguments for call in run.tool_calls]) for run in model.runs.trajectories
    ) == [(f"{order} was delivered.", [{"order_id": order}]) for order in agents]
    assert model.checks == []
    assert [dict(span.attributes) for span in exporter.get_finished_spans()] == [{}] * threads


def test_crewais_own_spans_keep_coming():
    exporter = InMemorySpanExporter()
    with playing(*CAREFUL) as model, telemetry_session(str(uuid.uuid4()), "shop", [exporter]):
        groundspan.observe(model.crew()).kickoff()
    assert_careful(model)
    assert [span.name for span in exporter.get_finished_spans()].count("call tool") == 2


@pytest.mark.parametrize("in_background", [False, True])
def test_two_tasks_of_two_agents(in_background):
    def script(request):
        return CAREFUL[request.turn] if request.tools else f"Dear customer, {shop.ANSWER}"

    with playing(script=script) as model:
        support, writer = model.agent(), model.agent(role="writer", tools=[])
        settle = Task(
            description=shop.QUESTION, expected_output="Facts.", agent=support, async_execution=in_background
        )
        write = Task(
            description="Write the reply.", expected_output="A letter.", agent=writer, context=[settle]
        )
        groundspan.observe(Crew(agents=[support, writer], tasks=[settle, write])).kickoff()
    run = model.trajectory
    assert ([call.agent for call in run.tool_calls], model.checks) == (["support", "support"], [])
    assert [(step.agent, step.source) for step in run.steps if step.kind == "heard"] == [
        ("writer", "support")
    ]
    assert (run.prompt, run.final_answer) == (shop.QUESTION, f"Dear customer, {shop.ANSWER}")


def test_the_demo(caplog):
    results = {result.version: result for result in play("crewai").results}
    assert (results["careful"].verdict, results["hasty"].verdict) == ("pass", "fail")
    assert "skipped_precondition" in [finding.check for finding in results["hasty"].findings]
    assert caplog.text == ""


EXAMPLE = Path(__file__).parents[2] / "examples" / "crewai_agent.py"
LAZY_IMPORT = """
import sys, groundspan
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

@groundspan.observe
def answer(url, question):
    import crewai.tools.base_tool
    from groundspan.demo.agents.crewai import ask
    return ask(url, question)

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(formatter=lambda span: span.name)))
trace.set_tracer_provider(provider)
with trace.get_tracer("shop").start_as_current_span("request"):
    print(answer(*sys.argv[1:]))
"""


@pytest.mark.parametrize(
    ("program", "own_spans"), [([EXAMPLE], ""), (["-c", LAZY_IMPORT], "request")], ids=["example", "lazy"]
)
def test_a_whole_program(program, own_spans, observed_store, tmp_path):
    with playing(*CAREFUL) as model:
        environment = {**os.environ, "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "unused"}
        command = [sys.executable, *program, model.url, shop.QUESTION]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == f"{shop.ANSWER}\n{own_spans}"
    assert "groundspan" not in done.stderr
    assert [result.verdict for result in groundspan.score(observed_store, contract=shop.CONTRACT)] == ["pass"]
