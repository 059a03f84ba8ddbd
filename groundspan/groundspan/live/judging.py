"""A judge's reviews of observed runs. Each follows the rules' result, and takes its place in the store."""

import os
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import cast

from groundspan.pipeline.batch import Briefed
from groundspan.pipeline.review_queue import DueReview, ReviewQueue, judged_provenance
from groundspan_adapters.recorder import report_once
from groundspan_core.contract import Contract
from groundspan_core.errors import GroundspanError
from groundspan_core.marks import Marks
from groundspan_core.result import Result
from groundspan_core.store import Provenance, Store
from groundspan_core.store.marks import read_marks
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Reviewer

_queue = ReviewQueue()


class JudgedStore(Store):
    """Remembers under what provenance each run's result went in, so that a revision can replace it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, create=True)
        self._origins: dict[str, Provenance] = {}

    def add_results(self, rows: Sequence[tuple[Result, Provenance]]) -> None:
        super().add_results(rows)
        self._origins.update((result.run_id, origin) for result, origin in rows)

    def add_revision(self, result: Result, judge: Reviewer) -> None:
        if origin := self._origins.get(result.run_id):
            super().add_results([(result, judged_provenance(origin, judge))])


def review_later(
    judge: Reviewer,
    contract: Contract | None,
    trajectory: Trajectory,
    by_rules: Result,
    store: JudgedStore | None,
    on_done: Callable[[Result], object],
) -> None:
    unmarked = Marks().apply(by_rules)  # The store keeps results as they were scored.

    def finish(revised: Result) -> None:
        try:
            if store and revised != unmarked:
                store.add_revision(revised, judge)
            if store:
                revised = read_marks(store.path).apply(revised)
        except (GroundspanError, OSError) as error:
            report_once("storing a judge's review", error)
        on_done(revised)

    briefed = _briefed(cast("Hashable", judge), store.path) if store and isinstance(judge, Briefed) else judge
    _queue.submit(DueReview(briefed, contract, trajectory, unmarked, finish))


@lru_cache(maxsize=16)
def _briefed(judge: Briefed, store: Path) -> Reviewer:
    """The same object each time, since the queue reviews runs together only when they have one judge."""
    return cast("Reviewer", judge.with_notes(lambda run, result: read_marks(store).notes(run, result)))


def wait_for_reviews(timeout: float | None) -> bool:
    return _queue.wait(timeout)


def _forget_parent() -> None:
    global _queue
    _queue = ReviewQueue()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent)
