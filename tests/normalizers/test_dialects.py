"""Dumps from real frameworks, and dialects from other packages."""

import gzip
import io
from pathlib import Path

import pytest

from groundspan_core.span import Span
from groundspan_normalizers import normalize_trace, read
from groundspan_normalizers.dialects import Activity, Dialect, table
from support.telemetry import gaps, kinds


@pytest.fixture
def runs_of(monkeypatch):
    def runs_of(name):
        data = gzip.decompress((Path(__file__).parent / "captures" / f"{name}.json.gz").read_bytes())
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        traces = {}
        for record in read("-", pytest.fail):
            traces.setdefault(record.trace_id, []).append(record)
        runs = [run for records in traces.values() for run in normalize_trace(records)]
        return sorted(runs, key=lambda run: run.start_ns)

    return runs_of


def test_agent_framework_with_a_failure_and_an_unknown_tool(runs_of):
    (run,) = runs_of("maf-s2")
    good, failed, unknown = run.tool_calls
    assert (good.error, good.result["part_sku"]) == (None, "CAS-1134")
    assert (failed.result, failed.error) == (
        "Error: Function failed.",
        "supplier gateway timed out after 30s",
    )
    assert (unknown.name, unknown.offered) == ("send_sms", False)


def test_agent_framework_hands_over_without_the_first_agents_results(runs_of):
    (run,) = runs_of("maf-s3")
    seen = [run.call_of(step).name for step in run.steps if (step.kind, step.agent) == ("result", "workshop")]
    assert seen == ["get_repair_ticket"]
    assert [(each.source, each.target) for each in run.handoffs] == [("front_desk", "workshop")]
    assert {tool.name: tool.agents for tool in run.tools}["find_customer"] == ("front_desk",)


def test_pydantic_ai_over_two_turns(runs_of):
    first, second = runs_of("pydanticai-s4")
    assert first.conversation_id == second.conversation_id is not None
    assert [call.result for call in second.earlier_calls] == [call.result for call in first.tool_calls]
    assert [call.name for call in second.tool_calls] == ["get_repair_ticket"]


@pytest.mark.parametrize(
    "producer",
    [
        *("adk_v1", "crewai_native", "crewai_oievents", "llamaindex_openinference", "openaiagents_otel"),
        *("langgraph_langsmith", "langgraph_mlflow", "langgraph_openinference", "langgraph_openllmetry"),
        "strands",
    ],
)
def test_parallel_calls_a_failure_and_an_unknown_tool(runs_of, producer):
    (run,) = runs_of(f"{producer}-s2")
    good, failed, unknown = run.tool_calls
    assert (good.arguments, good.result["part_sku"], good.error) == (
        {"ticket_id": "RT-5804"},
        "CAS-1134",
        None,
    )
    assert (failed.name, bool(failed.error)) == ("check_supplier_stock", True)
    assert (unknown.name, unknown.offered) == ("send_sms", False)
    assert kinds(run).endswith("instruction user call call result result call result said")
    assert "Is the part for ticket RT-5804 in stock?" in run.prompt
    assert run.final_answer.strip().endswith("I could not check stock or send a text.")
    assert (run.agents, len(run.model_calls), gaps(run)) == (["front_desk"], 3, [])


@pytest.mark.parametrize(
    "producer",
    [
        *("adk_v1", "crewai_openinference", "langgraph_openllmetry"),
        *("llamaindex_openinference", "openaiagents_openinference"),
    ],
)
def test_a_handoff_is_no_failure_and_no_user_turn(runs_of, producer):
    (run,) = runs_of(f"{producer}-s3")
    assert [(call.agent, call.kind, call.error) for call in run.tool_calls] == [
        ("front_desk", "tool", None),
        ("front_desk", "handoff", None),
        ("workshop", "tool", None),
    ]
    assert [(each.source, each.target) for each in run.handoffs] == [("front_desk", "workshop")]
    assert (run.error, {step.text for step in run.steps if step.kind == "user"}) == (None, {run.prompt})


def test_two_instrumentors_in_one_trace(runs_of):
    (run,) = runs_of("langgraph_double-s1")
    assert (len(run.tool_calls), len(run.model_calls)) == (3, 4)


def test_a_retriever_gives_its_documents_to_the_tool(runs_of):
    (run,) = runs_of("langgraph_openinference-s5")
    assert [(step.source, step.call) for step in run.steps if step.kind == "document"] == [
        ("pol-1", 0),
        ("pol-2", 0),
    ]


def test_crewai_has_no_conversation_and_its_schemas_are_mended(runs_of):
    (run,) = runs_of("crewai_native-s2")
    assert run.conversation_id is None
    schema = next(tool.parameters for tool in run.tools if tool.name == "find_customer")
    assert (schema["required"], schema["properties"]["email"]["type"]) == (["email"], "string")


def test_a_plug_in_reads_its_spans_and_a_broken_one_is_passed_over(monkeypatch, caplog):
    plugins = {
        "broken": Dialect("broken", lambda span, histories: span.attributes["absent"]),
        "acme": Dialect("acme", lambda span, histories: Activity("tool", span, span.name, result="ok")),
    }
    monkeypatch.setattr(table, "load_plugins", lambda group: plugins)
    table.dialects.cache_clear()
    try:
        (run,) = normalize_trace([Span("t", "a", None, "first", 1, 2), Span("t", "b", None, "second", 3, 4)])
    finally:
        table.dialects.cache_clear()
    assert [call.name for call in run.tool_calls] == ["first", "second"]
    assert caplog.text.count("dialect broken failed") == 1
