"""Counts of all the runs of a report, so that its charts stay true when it holds only some."""

from typing import Any, NamedTuple

from groundspan_core.result import Result

_DAY = 86_400
# Each divides the next, so that buckets can be merged.
_BUCKET_SECONDS = (1, 10, 60, 600, 3_600, 21_600, _DAY, 7 * _DAY, 28 * _DAY, 364 * _DAY, 3_640 * _DAY)
_MOST_BUCKETS = 120


class _Kind(NamedTuple):
    """All that the page can filter by, but for words."""

    agent: str | None
    version: str | None
    verdict: str
    findings: tuple[tuple[str, str], ...]
    second: int | None


class Census:
    """Runs that are alike share one group, so memory follows their variety and not their number."""

    def __init__(self) -> None:
        self.bucket_seconds = _BUCKET_SECONDS[0]
        self._groups: dict[_Kind, tuple[int, int, float]] = {}
        self._span: tuple[int, int] | None = None

    def add(self, result: Result) -> None:
        second = None if result.start_ns is None else result.start_ns // 10**9
        if second is not None:
            self._make_room_for(second)
        findings = tuple(sorted({(finding.check, finding.severity) for finding in result.findings}))
        score = result.scores.get("overall_score")
        kind = _Kind(result.name, result.version, result.verdict, findings, second)
        self._count(kind, 1, score is not None, score or 0.0)

    def groups(self) -> list[dict[str, Any]]:
        """Shaped like rows of the list, each standing for `runs` of them, of which `scored` have a score."""
        return [
            {
                "agent": kind.agent,
                "version": kind.version,
                "verdict": kind.verdict,
                "findings": [{"check": check, "severity": severity} for check, severity in kind.findings],
                "time_ns": None if kind.second is None else kind.second * 10**9,
                "runs": runs,
                "scored": scored,
                "score": round(total / scored, 6) if scored else None,
            }
            for kind, (runs, scored, total) in self._groups.items()
        ]

    def _make_room_for(self, second: int) -> None:
        first, last = self._span or (second, second)
        first, last = self._span = min(first, second), max(last, second)
        fitting = (size for size in _BUCKET_SECONDS if last - first < size * _MOST_BUCKETS)
        if (size := next(fitting, _BUCKET_SECONDS[-1])) != self.bucket_seconds:
            self.bucket_seconds = size
            finer, self._groups = self._groups, {}
            for kind, counts in finer.items():
                self._count(kind, *counts)

    def _count(self, kind: _Kind, runs: int, scored: int, total: float) -> None:
        if kind.second is not None:
            kind = kind._replace(second=kind.second - kind.second % self.bucket_seconds)
        before = self._groups.get(kind, (0, 0, 0.0))
        self._groups[kind] = before[0] + runs, before[1] + scored, before[2] + total
