"""What the counts support saying of a problem. Each test allows for how many were tried."""

from collections import Counter, defaultdict
from itertools import pairwise
from math import exp, lgamma
from typing import Literal, NamedTuple

from msgspec import Struct

from groundspan_core.selection import OWN_FACETS
from groundspan_exporters.problems.counts import Counts

Trend = Literal["new", "rising", "steady", "falling", "gone"]

FEWEST_RUNS = 3

_MOST_CHANCE = 0.01
_TREND_RATIO = 2
_LINK_RATIO = 3
_MOST_LINKS = 2


class Rate(NamedTuple):
    hits: int
    runs: int

    @property
    def share(self) -> float:
        return self.hits / self.runs if self.runs else 0.0


class Slice(Struct):
    """A problem's runs among those that have one value of a key."""

    key: str
    value: str
    runs: int
    of: int


def chance_of_excess(high: Rate, low: Rate) -> float:
    """Fisher's exact test: how likely so many of the hits were to fall in `high`, if the two are alike."""
    if high.share <= low.share or not low.runs:
        return 1.0
    hits, count = high.hits + low.hits, high.hits
    term = exp(_ways(high.runs, count) + _ways(low.runs, low.hits) - _ways(high.runs + low.runs, hits))
    total = 0.0
    while term > total * 1e-9:
        total += term
        term *= (high.runs - count) * (hits - count) / ((count + 1) * (low.runs - hits + count + 1))
        count += 1
    return total


def trend_of(hits: Counter[int], runs: Counter[int]) -> tuple[Trend | None, int | None]:
    """Which way the rate went, and from which bucket on. None for too few runs or buckets to tell."""
    buckets, whole = sorted(runs), Rate(hits.total(), runs.total())
    if len(buckets) < 2 or whole.hits < FEWEST_RUNS:
        return None, None
    before = Rate(0, 0)
    changes: list[tuple[float, int, Trend]] = []
    for earlier, bucket in pairwise(buckets):
        before = Rate(before.hits + hits[earlier], before.runs + runs[earlier])
        after = Rate(whole.hits - before.hits, whole.runs - before.runs)
        if after.share >= _TREND_RATIO * before.share:
            changes.append((chance_of_excess(after, before), bucket, "rising" if before.hits else "new"))
        elif before.share >= _TREND_RATIO * after.share:
            changes.append((chance_of_excess(before, after), bucket, "falling" if after.hits else "gone"))
    # "New" and "gone" each have only one place where they could begin, so they need no allowance.
    sure = [
        (chance, bucket, trend)
        for chance, bucket, trend in changes
        if chance * (1 if trend in ("new", "gone") else len(buckets) - 1) < _MOST_CHANCE
    ]
    for wanted in (("gone",), ("new",), ("rising", "falling")):
        if found := [change for change in sure if change[2] in wanted]:
            _, bucket, trend = min(found)
            return trend, bucket
    return "steady", None


def goes_with(problem: Counts, everything: Counts) -> list[Slice]:
    """The values that hold most of a problem's runs, at a far higher rate than the other runs have."""
    if not (candidates := leading_facets(problem)):
        return []
    values = Counter(key for key, _ in everything.by_facet)
    found = defaultdict(list)
    for key, value in candidates:
        inside = Rate(problem.by_facet[key, value], everything.by_facet[key, value])
        outside = Rate(problem.runs - inside.hits, everything.runs - inside.runs)
        if inside.runs >= inside.hits and inside.share >= _LINK_RATIO * outside.share:
            chance = chance_of_excess(inside, outside) * values[key]
            if chance < _MOST_CHANCE:
                found[key].append((chance, key not in OWN_FACETS, key, value, inside))
    best = sorted(map(min, found.values()))[:_MOST_LINKS]
    return [Slice(key, value, *inside) for _, _, key, value, inside in best]


def leading_facets(problem: Counts) -> list[tuple[str, str]]:
    least = max(FEWEST_RUNS, problem.runs / 2)
    return [facet for facet, runs in problem.by_facet.items() if runs >= least]


def _ways(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)
