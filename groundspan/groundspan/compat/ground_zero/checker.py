"""Scores a task, and answers in Ground Zero's shape."""

import asyncio
from typing import Any, Self

from groundspan.compat.ground_zero.tasks import SimpleTask, ToolCallTask, record_of
from groundspan.pipeline import score_records
from groundspan.pipeline.support import SupportSource, load_support
from groundspan_core.errors import GroundspanError
from groundspan_core.result import Finding, Result
from groundspan_core.span import PlainRun
from groundspan_scorers.case import Assessment
from groundspan_scorers.weighing.severity import severity_of
from groundspan_scorers.weighing.weigh import PROVEN_DOUBT

Answers = dict[str, dict[str, Any]]

_EXACT_FLAGS = {"called_nonexistent_tool": "unknown_tool", "missing_required_arguments": "missing_argument"}
_DISPROVING = ("hidden_failure", "phantom_action")
"""An error of these checks proves that a sentence of the output is unfounded."""
_LIKELY = 0.7
"""The flag's value for a warning. It ranks between proof and none, and is not calibrated."""


class _Checker:
    def __init__(
        self,
        api_key: str | None = None,
        client: object = None,
        timeout: float | None = None,
        *,
        support: SupportSource = "rules",
    ) -> None:
        """The first three arguments are accepted so that existing code runs, and are never used."""
        self._support = load_support(support)

    def explain(self, task: SimpleTask | ToolCallTask) -> Result:
        """The whole result, with each claim, its evidence and the findings."""
        if not isinstance(task, SimpleTask | ToolCallTask):
            raise TypeError(f"expected a SimpleTask or a ToolCallTask, not {type(task).__name__}")
        scored = score_records([PlainRun("task", record_of(task))], None, None, self._support)
        if not scored:
            raise GroundspanError("The task can't be read as a run. The groundspan logger has the cause.")
        return scored[0][1]

    def _answers(self, task: SimpleTask | ToolCallTask) -> Answers:
        result = self.explain(task)
        answers = {"hallucination_severity": _severity(result)}
        if isinstance(task, ToolCallTask):
            for flag, check in _EXACT_FLAGS.items():
                found = [finding for finding in result.findings if finding.check == check]
                answers[flag] = _flag(float(bool(found)), found)
            found = [finding for finding in result.findings if finding.check == "timeframe_conflict"]
            chance = max((1.0 if finding.severity == "error" else _LIKELY for finding in found), default=0.0)
            answers["has_timeframe_conflict"] = _flag(chance, found)
        return answers


class HallucinationsChecker(_Checker):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        """It holds nothing that needs closing."""

    def evaluate(self, task: SimpleTask | ToolCallTask) -> Answers:
        return self._answers(task)


class AsyncHallucinationsChecker(_Checker):
    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *raised: object) -> None:
        """It holds nothing that needs closing."""

    async def evaluate(self, task: SimpleTask | ToolCallTask) -> Answers:
        return await asyncio.to_thread(self._answers, task)


def _severity(result: Result) -> dict[str, Any]:
    chance = result.scores.get("hallucination_probability")
    if chance is None and result.undecided:
        raise GroundspanError(" ".join(result.undecided))
    if any(finding.check in _DISPROVING for finding in result.errors):
        chance = max(chance or 0.0, PROVEN_DOUBT)
    # An output that claims nothing has made nothing up.
    severity = severity_of(Assessment(result.claims, chance or 0.0))
    assert severity is not None
    return {
        "type": "score",
        "score": severity.score,
        "legend": severity.legend,
        "probabilities": severity.probabilities,
        "confidence": severity.confidence,
    }


def _flag(chance: float, findings: list[Finding]) -> dict[str, Any]:
    return {"type": "noul", "noul": chance, "reasons": [finding.message for finding in findings]}
