"""Counts a batch's problems as its results stream by, in bounded memory."""

from collections import Counter
from collections.abc import Iterable

from groundspan_core.result import Finding, Result
from groundspan_core.selection import Facet, facets_of
from groundspan_core.text import clipped
from groundspan_exporters.problems.counts import Counts, Example, Occurrences, bucket_seconds, standing
from groundspan_exporters.problems.ranking import STANDINGS, Ranking, rank
from groundspan_exporters.titles import problem_title

LONGEST_MESSAGE = 200

_MOST_PROBLEMS = 5_000
_MOST_VALUES = 10_000
"""Of one key. A label such as a request's id has a new one in each run."""


class ProblemTally:
    def __init__(self) -> None:
        self.left_out = 0
        """Findings that came after there were too many problems."""
        self._everything = Counts()
        self._found: dict[tuple[str, str], Occurrences] = {}
        self._marked: Counter[tuple[str, str]] = Counter()
        self._values: Counter[str] = Counter()
        self._span: tuple[int, int] | None = None
        self._bucket_seconds = 1

    @property
    def keys(self) -> list[str]:
        """What these runs can be sliced by."""
        return sorted(self._values)

    def add(self, result: Result) -> None:
        bucket = None if result.start_ns is None else self._bucket_of(result.start_ns // 10**9)
        facets = [facet for facet in facets_of(result) if self._has_room_for(facet)]
        self._marked.update(
            (f.check, f.mark.kind) for f in result.findings if f.mark and f.mark.scope != "problem"
        )
        found = (self._occurrences(result, *each) for each in worst_findings(result.findings))
        for counts in (self._everything, *filter(None, found)):
            counts.runs += 1
            counts.by_facet.update(facets)
            if bucket is not None:
                counts.by_time[bucket] += 1

    def ranking(self, by: Iterable[str] = ()) -> Ranking:
        return rank(self._everything, self._found.values(), self._marked, by)

    def _occurrences(self, result: Result, its_standing: str, finding: Finding) -> Occurrences | None:
        example = Example(result.run_id, finding.id, clipped(finding.message, LONGEST_MESSAGE))
        start = result.start_ns
        if (known := self._found.get((finding.problem, its_standing))) is None:
            if len(self._found) >= _MOST_PROBLEMS:
                self.left_out += 1
                return None
            known = self._found[finding.problem, its_standing] = Occurrences(
                problem=finding.problem,
                standing=its_standing,
                check=finding.check,
                title=problem_title(finding),
                example=example,
            )
        if (start or 0, result.run_id) > (known.last_ns or 0, known.example.run_id):
            known.example = example
        if start is not None:
            known.first_ns, known.last_ns = (
                min(known.first_ns or start, start),
                max(known.last_ns or start, start),
            )
        return known

    def _has_room_for(self, facet: Facet) -> bool:
        if facet not in self._everything.by_facet:
            if self._values[facet[0]] >= _MOST_VALUES:
                return False
            self._values[facet[0]] += 1
        return True

    def _bucket_of(self, second: int) -> int:
        first, last = self._span or (second, second)
        first, last = self._span = min(first, second), max(last, second)
        if (size := bucket_seconds(last - first)) != self._bucket_seconds:
            self._bucket_seconds = size
            for counts in (self._everything, *self._found.values()):
                finer, counts.by_time = counts.by_time, Counter()
                for start, runs in finer.items():
                    counts.by_time[start - start % size] += runs
        return second - second % size


def worst_findings(findings: Iterable[Finding]) -> list[tuple[str, Finding]]:
    """A run's worst finding of each problem, with its standing."""
    standing_ones = [(word, finding) for finding in findings if (word := standing(finding))]
    worst: dict[str, tuple[str, Finding]] = {}
    for word, finding in sorted(standing_ones, key=lambda each: STANDINGS.index(each[0])):
        worst.setdefault(finding.problem, (word, finding))
    return list(worst.values())
