"""`observe_report.md`: one run, to read."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.result import Result
from groundspan_core.text import clipped
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_exporters.calls import WITHOUT_RESULT
from groundspan_exporters.groundeval.observed_run import instant, latency_ms
from groundspan_exporters.markdown import block, code, table
from groundspan_exporters.values import json_text

_LONGEST_RESULT = 500


def observe_report(trajectory: Trajectory, result: Result, framework: str, agent_class: str) -> str:
    parts = [
        f"# Observed run of {code(agent_class)}",
        table(("", ""), _facts(trajectory, result, framework)),
        *_judgement(result),
        "## Input",
        block(trajectory.prompt) if trajectory.prompt else "None.",
        "## Tool calls",
        *(list(_calls(trajectory)) or ["None."]),
        *_handoffs(trajectory),
        *(["## The run raised", block(trajectory.error)] if trajectory.error else []),
        "## Answer",
        block(trajectory.final_answer) if trajectory.final_answer else "None.",
    ]
    return "\n\n".join(parts) + "\n"


def _facts(run: Trajectory, result: Result, framework: str) -> Iterator[tuple[str, str]]:
    yield "Verdict", f"**{result.verdict}**{', but the run raised' if run.error else ''}"
    yield "Run", code(run.run_id)
    if case := run.labels.get("case"):
        yield "Case", code(case)
    yield "Framework", code(framework)
    if run.agents:
        yield "Agents", ", ".join(map(code, run.agents))
    if (took := latency_ms(run.start_ns, run.end_ns)) is not None:
        yield "Started", f"{instant(run.start_ns)}, and took {took:,.0f} ms"
    if calls := run.model_calls:
        sent, received = sum(c.input_tokens or 0 for c in calls), sum(c.output_tokens or 0 for c in calls)
        tokens = f", with {sent:,} tokens in and {received:,} out" if sent or received else ""
        yield "Model calls", f"{len(calls)}{tokens}"


def _judgement(result: Result) -> Iterator[str]:
    if result.findings:
        yield "## Findings"
        yield "\n".join(f"- **{f.severity}** {code(f.check)}: {code(f.message)}" for f in result.findings)
    if result.undecided:
        yield "## Not judged"
        yield "\n".join(f"- {code(reason)}" for reason in result.undecided)
    if scores := [(code(name), f"{score:.2f}") for name, score in result.scores.items() if score is not None]:
        yield "## Scores"
        yield table(("score", "value"), scores)


def _calls(run: Trajectory) -> Iterator[str]:
    for number, call in enumerate(run.tool_calls, 1):
        by = f" by {code(call.agent)}" if call.agent and len(run.agents) > 1 else ""
        yield f"### {number}. {code(call.name)}{by}"
        yield _value(call.malformed_arguments or call.arguments or {})
        yield from _outcome(call)


def _outcome(call: ToolCall) -> tuple[str, ...]:
    if call.outcome == "returned" or (call.outcome == "unknown" and call.error):
        return ("Failed:", _value(call.error)) if call.error else ("Returned:", _value(call.result))
    return (WITHOUT_RESULT[call.outcome],)


def _value(value: Any) -> str:
    if isinstance(value, str):
        return block(clipped(value, _LONGEST_RESULT))
    return block(clipped(json_text(value), _LONGEST_RESULT), "json")


def _handoffs(run: Trajectory) -> Iterator[str]:
    if run.handoffs:
        yield "## Handoffs"
        yield "\n".join(f"1. {code(h.source or 'start')} to {code(h.target)}" for h in run.handoffs)
