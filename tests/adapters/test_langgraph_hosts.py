"""The adapter in its host: concurrency, other telemetry, and any order of imports."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

import pytest
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ALWAYS_ON

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, scripted_model
from groundspan.demo.run import play
from support.graphs import DELIVERED, LOOK, ORDER, calls_of, chat_model, honest_run, observed_run, prebuilt

EXAMPLE = Path(__file__).parents[2] / "examples" / "langgraph_agent.py"


def users_provider(sampler=ALWAYS_ON):
    provider, exporter = TracerProvider(sampler), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter


def in_threads(graph, inputs):
    with ThreadPoolExecutor(len(inputs)) as pool:
        for job in [pool.submit(copy_context().run, graph.invoke, given) for given in inputs]:
            job.result()


def in_tasks(graph, inputs):
    async def gather():
        await asyncio.gather(*map(graph.ainvoke, inputs))

    asyncio.run(gather())


@pytest.mark.parametrize("run_all", [in_threads, in_tasks])
def test_fifty_runs_under_one_request_stay_fifty(run_all):
    def script(request):
        order_id = request.texts("user")[0]
        return f"{order_id} was delivered." if request.turn else Call("get_order", {"order_id": order_id})

    orders = [f"ORD-{number}" for number in range(70000, 70050)]
    tracer = users_provider()[0].get_tracer("host")
    with (
        chat_model(script=script) as model,
        groundspan.capture() as runs,
        tracer.start_as_current_span("GET") as request,
    ):
        run_all(groundspan.observe(prebuilt(model)), [{"messages": [order]} for order in orders])
    assert sorted((t.prompt, calls_of(t), t.final_answer) for t in runs.trajectories) == [
        (order, [("support", "get_order", {"order_id": order})], f"{order} was delivered.")
        for order in orders
    ]
    assert {t.trace_id for t in runs.trajectories} == {f"{request.get_span_context().trace_id:032x}"}
    assert {result.verdict for result in runs.results} == {"pass"}


@pytest.mark.parametrize(("sampler", "names"), [(ALWAYS_ON, ["query", "GET"]), (ALWAYS_OFF, [])])
def test_the_users_provider_gets_its_own_spans_and_none_of_ours(sampler, names):
    provider, exporter = users_provider(sampler)
    tracer = provider.get_tracer("host")

    def get_order(order_id: str) -> dict:
        """Look up one order."""
        with tracer.start_as_current_span("query"):
            return shop.get_order(order_id)

    with chat_model(LOOK, DELIVERED) as model, tracer.start_as_current_span("GET"):
        trajectory = honest_run(observed_run(prebuilt(model, [get_order])))
    assert calls_of(trajectory) == [("support", "get_order", ORDER)]
    assert [(span.name, dict(span.attributes)) for span in exporter.get_finished_spans()] == [
        (n, {}) for n in names
    ]


def test_another_instrumentor_records_what_it_did_without_us():
    provider, exporter = users_provider()
    instrumentor = LangChainInstrumentor()
    instrumentor.instrument(tracer_provider=provider)
    try:
        with chat_model(LOOK, DELIVERED) as model:
            prebuilt(model).invoke({"messages": [shop.QUESTION]})
            alone = [span.name for span in exporter.get_finished_spans()]
            exporter.clear()
            trajectory = honest_run(observed_run(prebuilt(model)))
    finally:
        instrumentor.uninstrument()
    assert "get_order" in alone and [span.name for span in exporter.get_finished_spans()] == alone
    assert calls_of(trajectory) == [("support", "get_order", ORDER)]


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


LAZY_IMPORTS = """
import groundspan
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider

@groundspan.observe
def answer(order_id):
    import {first}
    from langchain_core.tools import tool
    from langgraph.func import entrypoint
    from groundspan.demo.shop import get_order

    @entrypoint()
    def status(order_id):
        return tool(get_order).invoke(order_id)["status"]

    return status.invoke(order_id)

with groundspan.capture() as runs:
    answer("ORD-48213")
provider = TracerProvider()
trace.set_tracer_provider(provider)
(run,) = runs.trajectories
print(run.framework, *(call.name for call in run.tool_calls), trace.get_tracer_provider() is provider)
"""


@pytest.mark.parametrize("first", ["langgraph.pregel", "langchain_core.tools"])
def test_the_framework_may_be_imported_inside_the_run(first):
    assert python("-c", LAZY_IMPORTS.format(first=first)) == "langgraph get_order True"


def test_the_example_prints_its_answer_and_stores_a_passing_run(observed_store):
    with scripted_model(shop.SCRIPTS["careful"]) as url:
        assert python(str(EXAMPLE), OPENAI_BASE_URL=url, OPENAI_API_KEY="unused") == shop.ANSWER
    assert [result.verdict for result in groundspan.score(observed_store)] == ["pass"]


def test_the_demo_passes_the_careful_run_and_fails_the_hasty_one():
    found = {result.version: [f.check for f in result.findings] for result in play("langgraph").results}
    assert found["careful"] == [] and "skipped_precondition" in found["hasty"]
