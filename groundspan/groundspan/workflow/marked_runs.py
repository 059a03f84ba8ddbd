"""The runs in a store that people mark."""

from collections.abc import Iterator
from typing import Any

from groundspan.pipeline import Batch
from groundspan.pipeline.runs import score_run
from groundspan.workflow.lookup import pick, stored_run
from groundspan_core.contract import Contract
from groundspan_core.errors import GroundspanError
from groundspan_core.marks import Mark, Marks
from groundspan_core.result import Result
from groundspan_core.selection import Selection
from groundspan_core.store import Store
from groundspan_core.store.marks import read_marks
from groundspan_core.trajectory import Trajectory


def judgements_of(name: str, store: Store, contract: Contract | None) -> list[Result]:
    """A run's stored result, and today's. People see either, and an upgrade can make them differ."""
    if stored := stored_run(name, store, _raise):
        return [stored[1], score_run(stored[0], contract, _raise)]
    return [
        score_run(pick(name, ((run, run) for run in _runs(store)), str(store.location)), contract, _raise)
    ]


def marks_on(store: Store, where: Selection) -> list[Mark]:
    """Those on the chosen runs, and those on whole problems."""
    marks = read_marks(store.location).all
    if not where:
        return marks
    chosen = {(run.trace_id, run.run_id) for run in _runs(store) if where.holds(run)}
    return [mark for mark in marks if not mark.finding or (mark.trace_id, mark.run_id) in chosen]


def labelled_cases(store: Store, chosen: list[Mark]) -> Iterator[dict[str, Any]]:
    """Each run with a mark of its own, as a trajectory that any command reads, with `labelled` beside it."""
    marks = Marks(chosen)
    stored = {(r.trace_id, r.run_id): r for r, _ in store.results() if marks.on_run(r)}
    for run in _runs(store):
        if own := marks.on_run(run):
            result = marks.apply(stored.get((run.trace_id, run.run_id)) or score_run(run, None, _raise))
            yield {**vars(run), "labelled": {"verdict": result.verdict, "marks": own}}


def _runs(store: Store) -> Iterator[Trajectory]:
    return Batch(store.records(), _raise).normalize()


def _raise(error: GroundspanError) -> None:
    raise error
