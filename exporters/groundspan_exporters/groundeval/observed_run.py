"""A run in GroundEval's `observed_run.json`, with the canonical trajectory under one more key."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from groundspan_core import lenient_json
from groundspan_core.trajectory import ToolCall, Trajectory


def observed_run(trajectory: Trajectory, framework: str, agent_class: str) -> dict[str, Any]:
    identity = {"run_id": trajectory.run_id, "framework": framework, "agent_class": agent_class}
    calls = [_call(call) for call in trajectory.tool_calls]
    answer = _answer(trajectory.final_answer)
    return {
        **identity,
        "final_answer": answer,
        "total_latency_ms": latency_ms(trajectory.start_ns, trajectory.end_ns),
        "tool_calls": calls,
        "framework_extra": {**identity, "tool_calls": calls, "final_output": answer, **_details(trajectory)},
        "trajectory": trajectory,
    }


def latency_ms(start_ns: int | None, end_ns: int | None) -> float | None:
    return None if start_ns is None or end_ns is None else round((end_ns - start_ns) / 1e6, 1)


def instant(time_ns: int | None) -> str | None:
    if time_ns is None:
        return None
    return datetime.fromtimestamp(time_ns / 1e9, UTC).isoformat(timespec="milliseconds")


def _answer(text: str | None) -> Any:
    with suppress(ValueError):
        if text and isinstance(fields := lenient_json.loads(text), dict):
            return fields
    return text


def _call(call: ToolCall) -> dict[str, Any]:
    return {
        "tool_name": call.name,
        "arguments": call.arguments or {},
        "return_value": call.result,
        "error": call.error,
        "latency_ms": latency_ms(call.start_ns, call.end_ns),
        "agent_id": call.agent,
        "agent_name": call.agent,
        **dict.fromkeys(("node_name", "workflow_run_id", "branch_id", "parent_event_id")),
    }


def _details(run: Trajectory) -> dict[str, Any]:
    calls_by_agent = Counter(call.agent for call in run.tool_calls)
    error_type, _, message = (run.error or "").partition(": ")
    return {
        "started_at": instant(run.start_ns),
        "completed_at": instant(run.end_ns),
        "capabilities": {
            "tool_calls": bool(run.tool_calls),
            "model_events": bool(run.model_calls),
            "agents": bool(run.agents),
            "handoffs": bool(run.handoffs),
        },
        "errors": [{"error_type": error_type, "message": message, "timestamp": instant(run.end_ns)}]
        if run.error
        else [],
        "model_events": [
            {
                "model_name": call.model,
                "agent_name": call.agent,
                "input_tokens": call.input_tokens,
                "output_tokens": call.output_tokens,
            }
            for call in run.model_calls
        ],
        "agents": [
            {"agent_id": agent, "agent_name": agent, "tool_call_count": calls_by_agent[agent]}
            for agent in run.agents
        ],
        "workflow": {
            "workflow_id": run.name,
            "handoffs": [
                {"from_executor_id": handoff.source, "to_executor_id": handoff.target}
                for handoff in run.handoffs
            ],
        },
    }
