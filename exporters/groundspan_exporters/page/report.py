"""The page as one file, for a batch of any size."""

import heapq
from collections import Counter
from itertools import count
from math import inf
from typing import Any, NamedTuple

from groundspan_core.probe import Probe, is_variant
from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.page.census import Census
from groundspan_exporters.page.document import document
from groundspan_exporters.page.entries import MOST_BYTES, MOST_RUNS, full_entry, list_entry
from groundspan_exporters.problems import ProblemTally
from groundspan_exporters.text import counted

_URGENCY = {"fail": 3, "unscored": 2}
_VARIANT = -1


class _Held(NamedTuple):
    rank: tuple[int, int, int]
    """Unique, and higher for a run that matters more."""
    row: dict[str, Any]
    run: bytes


class PageReport:
    """Counts every run, and holds as many as fit: failed, unscored, warned, then clean, the newest first."""

    def __init__(self, most_runs: int | None = None) -> None:
        """Naming a number of runs lifts the limit on the file's size."""
        self.verdicts: Counter[str] = Counter()
        self._most_runs = most_runs or MOST_RUNS
        self._most_bytes = inf if most_runs else MOST_BYTES
        self._census = Census()
        self._problems = ProblemTally()
        self._heap: list[_Held] = []
        self._bytes = 0
        self._arrivals = count()
        self._best_left_out = (_VARIANT - 1, 0, 0)

    @property
    def held(self) -> int:
        return sum(each.rank[0] != _VARIANT for each in self._heap)

    def add(self, trajectory: Trajectory | None, result: Result, probe: Probe | None = None) -> None:
        """A probe's rerun is neither counted nor listed. It is held, if there is room, for links to it."""
        if is_variant(result.labels):
            urgency = _VARIANT
        else:
            urgency = _URGENCY.get(result.verdict, int(bool(result.findings or probe)))
            self.verdicts[result.verdict] += 1
            self._census.add(result)
            self._problems.add(result)
        rank = (urgency, result.start_ns or 0, -next(self._arrivals))
        if rank < self._best_left_out:
            return
        run = full_entry(trajectory, result, probe)
        if len(run) > self._most_bytes:  # Its findings are still worth having, and it must not oust the rest.
            run = full_entry(None, result, probe)
        heapq.heappush(self._heap, _Held(rank, list_entry(trajectory, result, probe), run))
        self._bytes += len(run)
        while len(self._heap) > self._most_runs or (self._bytes > self._most_bytes and len(self._heap) > 1):
            ousted = heapq.heappop(self._heap)
            self._bytes -= len(ousted.run)
            self._best_left_out = ousted.rank

    def render(self, notices: tuple[str, ...] = (), store: str | None = None) -> bytes:
        """`notices` stand above the list, for what a reader who has only the file must know.

        `store` is where the runs are kept, for the commands that the page offers.
        """
        held = sorted(self._heap, reverse=True)
        data = {
            "mode": "report",
            "rows": [each.row for each in held],
            "groups": self._census.groups(),
            "bucket_seconds": self._census.bucket_seconds,
            "notices": notices,
            "ranking": self._problems.ranking(),
            "slice_keys": self._problems.keys,
            "store": store,
        }
        return document(data, (each.run for each in held), f"{self.synopsis()}.")

    def synopsis(self) -> str:
        words = {"fail": "failed", "unscored": "unscored", "pass": "passed"}
        parts = (f"{self.verdicts[name]:,} {word}" for name, word in words.items() if self.verdicts[name])
        return f"{counted(self.verdicts.total(), 'run')}: {', '.join(parts)}"
