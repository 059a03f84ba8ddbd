"""`observe(tracer_provider=…)`: our spans in the host's tracing, with the host's own nested under them."""

from functools import wraps

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model
from support.stepping import FRAMEWORKS, ask, build

QUESTION = "Where is order ORD-48213?"


class Host:
    def __init__(self, **options):
        self.exporter, self.provider = InMemorySpanExporter(), TracerProvider(**options)
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.span = self.provider.get_tracer("host").start_as_current_span

    def named(self, name):
        return next(span for span in self.exporter.get_finished_spans() if span.name == name)

    def ancestry(self, name):
        spans = {span.context.span_id: span for span in self.exporter.get_finished_spans()}
        names = [(span := self.named(name)).name]
        while span.parent:
            names.append((span := spans[span.parent.span_id]).name)
        return names


def observed(host, provider=None, **options):
    @groundspan.tool
    def get_order(order_id):
        with host.span("SELECT"):
            return {"order_id": order_id, "status": "shipped"}

    @groundspan.observe(tracer_provider=provider or host.provider, store=False, **options)
    def answer(question):
        get_order("ORD-99517")
        return "It has shipped."

    return answer


def test_the_hosts_spans_nest_under_ours_and_a_finding_names_a_span_that_it_holds():
    host = Host()
    with groundspan.capture() as runs, host.span("request") as request:
        observed(host)(QUESTION)
        assert trace.get_current_span() is request
    assert host.ancestry("SELECT") == ["SELECT", "execute_tool get_order", "invoke_agent answer", "request"]
    (result,), call, run = (
        runs.results,
        host.named("execute_tool get_order"),
        host.named("invoke_agent answer"),
    )
    assert (int(result.trace_id, 16), int(result.span_id, 16)) == (run.context.trace_id, run.context.span_id)
    assert int(result.errors[0].span_id, 16) == call.context.span_id
    assert (run.attributes["input.value"], run.attributes["output.value"]) == (QUESTION, "It has shipped.")


def test_the_host_gets_content_only_once_it_is_redacted():
    host = Host()
    with groundspan.capture():
        observed(host, redact=lambda text: text.replace("ORD-", "#"))(QUESTION)
    told = str([dict(span.attributes) for span in host.exporter.get_finished_spans()])
    assert "#48213" in told
    assert "ORD-" not in told


class Broken(TracerProvider):
    def get_tracer(self, *_):
        raise RuntimeError


@pytest.mark.parametrize(
    "provider", [TracerProvider(sampler=ALWAYS_OFF), trace.NoOpTracerProvider(), Broken()]
)
def test_a_run_is_scored_whatever_the_provider_does(provider):
    host = Host()
    with groundspan.capture() as runs, host.span("request"):
        assert observed(host, provider)(QUESTION) == "It has shipped."
    assert [finding.check for finding in runs.results[0].errors] == ["invented_argument"]


def test_a_generator_goes_on_inside_its_own_span_and_leaves_its_reader_outside():
    host = Host()

    @groundspan.observe(tracer_provider=host.provider, store=False)
    def answer(question):
        with host.span("outer"):
            yield "It has "
            with host.span("inner"):
                yield "shipped."

    with groundspan.capture():
        assert not any(trace.get_current_span().is_recording() for _ in answer(QUESTION))
    assert host.ancestry("inner") == ["inner", "outer", "invoke_agent answer"]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_span_inside_a_frameworks_tool_nests_under_that_call(framework):
    host = Host()

    @wraps(shop.get_order)
    def get_order(*args, **kwargs):
        with host.span("SELECT"):
            return shop.get_order(*args, **kwargs)

    script = in_order(Call("get_order", {"order_id": "ORD-48213"}), "It was delivered.")
    with scripted_model(script) as url, groundspan.capture():
        agent = groundspan.observe(
            build(framework, url, [get_order]), tracer_provider=host.provider, store=False
        )
        ask(framework, agent)
    above = host.ancestry("SELECT")
    assert above[1] == "execute_tool get_order"
    assert host.named(above[-1]).attributes["output.value"] == "It was delivered."


def test_what_is_no_provider_is_refused():
    with pytest.raises(TypeError, match="TracerProvider"):
        groundspan.observe(tracer_provider="http://localhost:4318")
