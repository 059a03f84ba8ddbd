"""What task mode writes and prints."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from groundspan.task.running import TaskRun
from groundspan_core.lenient_json import loads
from groundspan_exporters.groundeval.observed_scores import observed_scores
from groundspan_scorers.rules import summarize
from groundspan_scorers.rules.terms import SCORE_NAMES

FORMAT_VERSION = 1
_LONGEST_NAME = 150


def results_name(model: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9._-]+", "_", model)
    return f"task_results_{safe[-_LONGEST_NAME:]}.json"


def task_results(runs: Sequence[TaskRun], model: str) -> dict[str, Any]:
    """The layout of `observed_scores`, with GroundEval's `meta` for task mode and each task's answer."""
    summary = summarize(run.result for run in runs)
    for row, run in zip(summary["per_task"], runs, strict=True):
        row |= {"submitted_answer": None if run.error else _answer(run), "error": run.error}
    meta = {"format": FORMAT_VERSION, "model": model, "n_tasks": len(runs), "evaluation_mode": "task"}
    return observed_scores([(run.trajectory, run.result) for run in runs], summary, {}) | {"meta": meta}


def summary_lines(summary: Mapping[str, Any]) -> list[str]:
    figures = (
        f"{name.removesuffix('_score')}={'n/a' if summary[name] is None else format(summary[name], '.3f')}"
        for name in (*SCORE_NAMES, "accuracy")
    )
    return [f"Overall - {'  '.join(figures)}", f"Total violations: {summary['total_violations']}"]


def _answer(run: TaskRun) -> Any:
    with suppress(ValueError):
        return loads(run.trajectory.final_answer or "")
    return run.trajectory.final_answer
