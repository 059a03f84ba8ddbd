"""Problems in the order in which they deserve attention."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct

from groundspan_exporters.problems.counts import Counts, Example, Occurrences
from groundspan_exporters.problems.significance import Slice, Trend, goes_with, trend_of

STANDINGS = ("error", "warning", "false_alarm")


class Problem(Struct, kw_only=True):
    problem: str
    title: str
    check: str
    severity: str
    """The worst that it has in any run, or `false_alarm` when marks have dismissed it everywhere."""
    runs: int
    """Those in which it has that severity. All the figures below are of these."""
    rate: float
    milder: int
    """Further runs, in which it only warns."""
    false_alarms: int
    """Runs in which it was marked as one."""
    trend: Trend | None
    trend_since_ns: int | None
    first_ns: int | None
    last_ns: int | None
    goes_with: list[Slice]
    example: Example
    by_time: list[int]
    """Its runs in each of the ranking's buckets."""
    by: list[Slice]
    """Its runs for each value of the keys that were asked for."""


class Precision(Struct):
    """How a check's findings were marked, one by one."""

    check: str
    confirmed: int
    false_alarms: int
    precision: float


class Ranking(Struct, kw_only=True):
    runs: int
    problems: list[Problem]
    precision: list[Precision]
    buckets_ns: list[int]
    """When each bucket that holds runs starts."""
    bucket_runs: list[int]


def rank(
    everything: Counts,
    found: Iterable[Occurrences],
    marked: Mapping[tuple[str, str], int],
    by: Iterable[str] = (),
) -> Ranking:
    """Errors first, and the one in most runs first among them. `marked` counts by check and kind of mark."""
    standings: defaultdict[str, dict[str, Occurrences]] = defaultdict(dict)
    for each in found:
        standings[each.problem][each.standing] = each
    facets = [facet for key in by for facet in sorted(everything.by_facet) if facet[0] == key]
    problems = [_problem(own, everything, facets) for own in standings.values()]
    buckets = sorted(everything.by_time)
    return Ranking(
        runs=everything.runs,
        problems=sorted(problems, key=lambda p: (STANDINGS.index(p.severity), -p.runs, p.problem)),
        precision=precisions(marked),
        buckets_ns=[second * 10**9 for second in buckets],
        bucket_runs=[everything.by_time[second] for second in buckets],
    )


def _problem(own: dict[str, Occurrences], everything: Counts, facets: list[tuple[str, str]]) -> Problem:
    worst = own[min(own, key=STANDINGS.index)]
    runs = {standing: own[standing].runs if standing in own else 0 for standing in STANDINGS}
    trend, since = trend_of(worst.by_time, everything.by_time)
    return Problem(
        problem=worst.problem,
        title=worst.title,
        check=worst.check,
        severity=worst.standing,
        runs=worst.runs,
        rate=round(worst.runs / everything.runs, 6),
        milder=runs["warning"] if worst.standing == "error" else 0,
        false_alarms=runs["false_alarm"],
        trend=trend,
        trend_since_ns=None if since is None else since * 10**9,
        first_ns=worst.first_ns,
        last_ns=worst.last_ns,
        goes_with=goes_with(worst, everything),
        example=worst.example,
        by_time=[worst.by_time[second] for second in sorted(everything.by_time)],
        by=[Slice(*f, worst.by_facet[f], everything.by_facet[f]) for f in facets],
    )


def precisions(marked: Mapping[tuple[str, str], int]) -> list[Precision]:
    return [_precision(check, marked) for check in sorted({check for check, _ in marked})]


def _precision(check: str, marked: Mapping[tuple[str, str], int]) -> Precision:
    right, wrong = marked.get((check, "confirmed"), 0), marked.get((check, "false_alarm"), 0)
    return Precision(check, right, wrong, round(right / (right + wrong), 4))
