"""Many results in one, under GroundEval's names."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

from msgspec import to_builtins

from groundspan_core.result import Result
from groundspan_scorers.rules.labels import BUDGET_EXCEEDED
from groundspan_scorers.rules.terms import SCORE_NAMES

_COUNTS = (
    "horizon_violations",
    "actor_gate_violations",
    "subsystem_violations",
    "total_violations",
    "dead_ends_hit",
    "dead_ends_recovered",
    "tool_call_count",
    "prompt_tokens",
    "completion_tokens",
)
_PREFIXES = {"cf": "counterfactual", "sl": "silence", "ps": "perspective"}


def task_result(result: Result) -> dict[str, Any]:
    """One run's row. Its `budget_exceeded` label, if "true", says that it ran out of turns."""
    report = result.tracks
    meta: dict[str, Any] = {
        f"{prefix}_{part}": getattr(getattr(report, track), part) if report else None
        for prefix, track in _PREFIXES.items()
        for part in ("answer", "trajectory")
    }
    if report and report.multi_agent:
        meta["multi_agent"] = to_builtins(list(report.multi_agent))
    return {
        "task_name": " + ".join(report.tasks if report else ()) or result.labels.get("case") or result.run_id,
        "run_id": result.run_id,
        "verdict": result.verdict,
        **{name: result.scores.get(name) for name in SCORE_NAMES},
        "answer_correct": result.verdict == "pass",
        "precondition_results": to_builtins(list(report.preconditions if report else ())),
        **{name: getattr(report, name) if report else 0 for name in _COUNTS},
        BUDGET_EXCEEDED: result.labels.get(BUDGET_EXCEEDED) == "true",
        "meta": meta,
    }


def summarize(results: Iterable[Result]) -> dict[str, Any]:
    """Plain means, over the runs that have the score. `accuracy` is the share of all runs that passed."""
    rows = [task_result(result) for result in results]
    return {
        "n_tasks": len(rows),
        **{name: _mean(row[name] for row in rows) for name in SCORE_NAMES},
        "accuracy": _mean(row["answer_correct"] for row in rows),
        "total_violations": sum(row["total_violations"] for row in rows),
        "per_task": rows,
    }


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 4) if known else None
