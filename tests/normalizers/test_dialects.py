"""Dumps from real frameworks, and dialects from other packages."""

import gzip
import io
from pathlib import Path

import pytest

from groundspan_core.span import Span
from groundspan_normalizers import normalize_trace, read
from groundspan_normalizers.dialects import Activity, Dialect, table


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
