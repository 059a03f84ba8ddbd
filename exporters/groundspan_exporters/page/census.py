"""Counts of all the runs of a report, so that its charts stay true when it holds only some."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import asdict

from groundspan_core.result import Result, Statements
from groundspan_exporters.problems import bucket_seconds


class _Kind(NamedTuple):
    """All that the page can filter by, but for words and labels."""

    agent: str | None
    version: str | None
    models: tuple[str, ...]
    verdict: str
    findings: tuple[tuple[str, str, str, str], ...]
    """Each one's check, severity, problem and mark."""
    second: int | None


class Census:
    """Runs that are alike share one group, so memory follows their variety and not their number."""

    def __init__(self) -> None:
        self.bucket_seconds = bucket_seconds(0)
        self._groups: dict[_Kind, Counter[str]] = {}
        self._span: tuple[int, int] | None = None

    def add(self, result: Result) -> None:
        second = None if result.start_ns is None else result.start_ns // 10**9
        if second is not None:
            self._make_room_for(second)
        findings = {(f.check, f.severity, f.problem, f.mark.kind if f.mark else "") for f in result.findings}
        kind = _Kind(
            result.name, result.version, tuple(result.models), result.verdict, tuple(sorted(findings)), second
        )
        self._count(kind, sums_of(result))

    def groups(self) -> list[dict[str, Any]]:
        """Shaped like rows of the list, each with the sums of the runs that it stands for."""
        return [
            {
                "agent": kind.agent,
                "version": kind.version,
                "verdict": kind.verdict,
                "models": kind.models,
                "findings": [
                    dict(zip(("check", "severity", "problem", "mark"), f, strict=True)) for f in kind.findings
                ],
                "time_ns": None if kind.second is None else kind.second * 10**9,
                "sums": {name: round(total, 6) for name, total in sums.items()},
            }
            for kind, sums in self._groups.items()
        ]

    def _make_room_for(self, second: int) -> None:
        first, last = self._span or (second, second)
        first, last = self._span = min(first, second), max(last, second)
        if (size := bucket_seconds(last - first)) != self.bucket_seconds:
            self.bucket_seconds = size
            finer, self._groups = self._groups, {}
            for kind, counts in finer.items():
                self._count(kind, counts)

    def _count(self, kind: _Kind, sums: Mapping[str, Any]) -> None:
        if kind.second is not None:
            kind = kind._replace(second=kind.second - kind.second % self.bucket_seconds)
        self._groups.setdefault(kind, Counter()).update(sums)


def sums_of(result: Result) -> dict[str, float]:
    """What the page adds up, without the zeros. `scored` and `timed` count the runs that have the figure."""
    score = result.scores.get("overall_score")
    sums = {
        "runs": 1,
        "scored": int(score is not None),
        "score": score,
        "timed": int(result.duration_ms is not None),
        "duration_ms": result.duration_ms,
        "input_tokens": result.input_tokens,
        "output_tokens": result.output_tokens,
        **asdict(result.statements or Statements()),
    }
    return {name: amount for name, amount in sums.items() if amount}
