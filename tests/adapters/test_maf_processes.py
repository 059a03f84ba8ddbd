"""What can be done only once in a process: importing, and setting the global tracer provider."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import scripted_model
from groundspan.demo.run import play

HOST = """
import json, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, sampling
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

url, question, case = sys.argv[1:]
exporter = InMemorySpanExporter()
provider = TracerProvider(sampling.ALWAYS_OFF if case == "unsampled" else sampling.ALWAYS_ON)
provider.add_span_processor(SimpleSpanProcessor(exporter))
if case == "before":
    trace.set_tracer_provider(provider)
    import agent_framework_openai

import groundspan

@groundspan.observe
def answer(question):
    from groundspan.demo.agents.maf import ask
    return ask(url, question)

if case == "after":
    answer(question)
if case != "before":
    trace.set_tracer_provider(provider)
with groundspan.capture() as runs:
    answer(question)
print(json.dumps({
    "calls": [call.name for run in runs.trajectories for call in run.tool_calls],
    "verdicts": [result.verdict for result in runs.results],
    "spans": [json.loads(span.to_json()) for span in exporter.get_finished_spans()],
}))
"""


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("case", ["before", "after", "unsampled"])
def test_the_hosts_provider_keeps_the_frameworks_spans_and_gets_no_content(case):
    with scripted_model(shop.SCRIPTS["careful"]) as url:
        seen = json.loads(python("-c", HOST, url, shop.QUESTION, case))
    assert (seen["calls"], seen["verdicts"]) == (["get_order", "issue_refund"], ["pass"])
    tool_spans = [span["name"] for span in seen["spans"] if span["name"].startswith("execute_tool")]
    assert tool_spans == ([] if case == "unsampled" else [f"execute_tool {name}" for name in seen["calls"]])
    assert "ORD-48213" not in json.dumps(seen["spans"])


def test_the_example(observed_store):
    example = Path(__file__).parents[2] / "examples" / "maf_agent.py"
    with scripted_model(shop.SCRIPTS["careful"]) as url:
        printed = python(example, OPENAI_BASE_URL=url, OPENAI_API_KEY="unused", NO_PROXY="127.0.0.1")
    assert printed == shop.ANSWER + "\n"
    assert [result.verdict for result in groundspan.score(observed_store)] == ["pass"]


def test_the_demo():
    verdicts = {result.version: result.verdict for result in play("maf").results}
    assert verdicts == {"careful": "pass", "hasty": "fail"}
