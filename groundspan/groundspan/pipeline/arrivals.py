"""Scores the traces of a store that is still being written, by the same road as a batch."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from groundspan.pipeline.batch import Batch, Briefed
from groundspan.pipeline.errors import OnError
from groundspan.pipeline.grouping import Group, group_records
from groundspan.pipeline.index import Index, Pending, Waiting
from groundspan.pipeline.review_queue import DueReview, ReviewQueue, judged_provenance
from groundspan.pipeline.runs import normalize_group
from groundspan.pipeline.shared_traces import SharedTraces
from groundspan_core.contract import Contract
from groundspan_core.jsontext import valid_text
from groundspan_core.result import Result
from groundspan_core.span import Record, Span
from groundspan_core.store import Provenance, Store
from groundspan_core.store.marks import read_marks
from groundspan_core.store.tables import RESULTS, TRAJECTORIES, Table
from groundspan_core.trajectory import Trajectory
from groundspan_normalizers.assembly.conversation import MAX_JOINED_RUNS
from groundspan_scorers.case import Reviewer, Support

_MOST_ATTEMPTS = 2
_JOINED_TURNS = MAX_JOINED_RUNS + 1  # The last only shows that there were more.


@dataclass
class _Found:
    ready: set[str] = field(default_factory=set)
    """The traces to score."""
    added_to: set[str] = field(default_factory=set)
    """Those of them of which only new runs are scored."""
    open: set[str] = field(default_factory=set)
    starts: list[int] = field(default_factory=list)
    """The earliest and the latest start of a span, for each that is ready."""


@dataclass
class ArrivalScorer:
    index: Index
    pending: Pending
    on_error: OnError
    support: Support | None = None
    on_progress: Callable[[], None] = lambda: None
    """Called after each run, for a caller that watches for a scorer that hangs."""
    _shared: SharedTraces = field(default_factory=SharedTraces)
    reviews: ReviewQueue = field(default_factory=ReviewQueue)
    reviewed: deque[tuple[Provenance, Result, Provenance]] = field(default_factory=deque)
    """A judge's results for the next `score` to store, between the rules' provenance and their own."""

    def __post_init__(self) -> None:
        if isinstance(self.support, Briefed):
            store = self.index.store.path
            self.support = self.support.with_notes(lambda run, result: read_marks(store).notes(run, result))

    def score(self, due: Sequence[Waiting], contract: Contract | None) -> list[Result]:
        """Score and store the traces that are ready, and give the results that are new or have changed."""
        return [*self._store_reviewed(), *(self._score_due(due, contract) if due else ())]

    def _score_due(self, due: Sequence[Waiting], contract: Contract | None) -> list[Result]:
        if fatal := [each.trace_id for each in due if each.attempts >= _MOST_ATTEMPTS]:
            return self._give_up(*fatal)
        found, made = _Found(), _Made(self.index.store.path)
        self._shared.begin_round()
        earlier = partial(self._earlier_turns, found)
        tier = None if isinstance(self.support, Reviewer) else self.support
        for _ in Batch(self._ready(due, found), self.on_error, made, tier, earlier).score(contract):
            self.on_progress()

        trajectories, _, reread = self._changed(TRAJECTORIES, made.trajectory_rows, found)
        results, news, _ = self._changed(RESULTS, made.result_rows, found)
        # In this order, a death between any two steps leaves work to repeat and none forgotten.
        outdated = self._later_turns(reread) - (found.ready - found.added_to)
        self.pending.reopen(outdated)
        self.index.store.add_trajectories(trajectories)
        self.index.store.add_results(results)
        self.pending.postpone(found.open)
        self.pending.finish({each.trace_id for each in due} - found.open - outdated)
        self._shared.end_round(outdated)
        if isinstance(self.support, Reviewer):
            self._queue_reviews(self.support, contract, made.trajectory_rows, results)
        return news

    def _queue_reviews(
        self,
        judge: Reviewer,
        contract: Contract | None,
        trajectories: Sequence[tuple[Trajectory, Provenance]],
        results: Sequence[tuple[Result, Provenance]],
    ) -> None:
        def keep(by_rules: Result, origin: Provenance, revised: Result) -> None:
            if revised != by_rules:
                self.reviewed.append((origin, revised, judged_provenance(origin, judge)))

        runs = {origin.run_key: run for run, origin in trajectories}
        for result, origin in results:
            if run := runs.get(origin.run_key):
                self.reviews.submit(DueReview(judge, contract, run, result, partial(keep, result, origin)))

    def _store_reviewed(self) -> list[Result]:
        """A run may have been scored again, or deleted, while the judge read it."""
        if not (ready := [self.reviewed[at] for at in range(len(self.reviewed))]):
            return []
        traces = {result.trace_id for _, result, _ in ready if result.trace_id}
        stored = self.index.latest(RESULTS, traces, self.on_error)
        rows = [
            (result, judged)
            for origin, result, judged in ready
            if origin.run_key in stored and stored[origin.run_key].provenance == origin
        ]
        self.index.store.add_results(rows)
        for _ in ready:
            self.reviewed.popleft()
        return [result for result, _ in rows]

    def _ready(self, due: Sequence[Waiting], found: _Found) -> Iterator[Record]:
        age = {each.trace_id: each.age for each in due}
        for trace_id in list(age):
            if (spans := self._shared.new_runs(self.index, trace_id)) is not None:
                del age[trace_id]
                found.added_to.add(trace_id)
                yield from _noted(found, trace_id, spans)
        for group in group_records(self.index.records(age, self.on_error), self.on_error):
            digests = self.index.input_digests(group.id)
            if digests and digests == {group.digest}:  # a retry, or a run that its writer has scored
                continue
            if age[group.id] >= self.pending.timeout or _has_ended(group):
                self._shared.note(self.index, group)
                yield from _noted(found, group.id, group.records)
            else:
                found.open.add(group.id)

    def _earlier_turns(self, found: _Found, conversation_id: str) -> list[Trajectory]:
        """From their records. A stored trajectory holds its own history, which would be joined again."""
        times = min(found.starts, default=0), max(found.starts, default=0)
        traces = self.index.conversation(valid_text(conversation_id), *times, before=_JOINED_TURNS)
        groups = group_records(self.index.records(traces - found.ready, self.on_error), self.on_error)
        runs = (run for group in groups for run in normalize_group(group, lambda _: None) or ())
        return [run for run in runs if run.conversation_id == conversation_id]

    def _changed(
        self, table: Table, rows: list[tuple[Any, Provenance]], found: _Found
    ) -> tuple[list[tuple[Any, Provenance]], list[Any], list[Any]]:
        """The rows that the store lacks, the values that differ, and those whose own records do too."""
        subjects = {value.trace_id for value, _ in rows} - found.added_to
        stored = self.index.latest(table, subjects, self.on_error)
        lacking, news, reread = [], [], []
        for value, provenance in rows:
            before = stored.get(provenance.run_key)
            if before is None or before.value != value:
                news.append(value)
                if before is None or _own_digest(before.provenance) != _own_digest(provenance):
                    reread.append(value)
            elif before.provenance == provenance:
                continue
            lacking.append((value, provenance))
        return lacking, news, reread

    def _later_turns(self, turns: Iterable[Trajectory]) -> set[str]:
        """The traces that may take their history from one of these."""
        later: set[str] = set()
        for turn in turns:
            if turn.conversation_id and (start := turn.start_ns):
                later |= self.index.conversation(
                    valid_text(turn.conversation_id), start, start, after=_JOINED_TURNS
                )
        return later

    def _give_up(self, trace_id: str) -> list[Result]:
        reason = "Scoring hung, or ended the scoring process, so nothing was checked."
        result = Result(run_id=trace_id, trace_id=trace_id, verdict="unscored", undecided=[reason])
        origin = Provenance(run_key=f"{trace_id}/{trace_id}", input_digest="", normalizer_version="")
        self.index.store.add_results([(result, origin)])
        self.pending.finish([trace_id])
        return [result]


class _Made(Store):
    """Holds what a batch would store. Its records are stored already, and some of its rows may be."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.trajectory_rows: list[tuple[Trajectory, Provenance]] = []
        self.result_rows: list[tuple[Result, Provenance]] = []

    def add_records(self, records: Iterable[Record]) -> None:
        pass

    def add_trajectories(self, rows: Sequence[tuple[Trajectory, Provenance]]) -> None:
        self.trajectory_rows += rows

    def add_results(self, rows: Sequence[tuple[Result, Provenance]]) -> None:
        self.result_rows += rows


def _noted(found: _Found, trace_id: str, records: Sequence[Record]) -> Sequence[Record]:
    found.ready.add(trace_id)
    if starts := [
        span.start_ns for span in records if isinstance(span, Span) and 0 < span.start_ns < 1 << 63
    ]:
        found.starts += [min(starts), max(starts)]
    return records


def _own_digest(provenance: Provenance) -> str:
    """Without the part that stands for the turns joined to the run."""
    return provenance.input_digest.partition("-")[0]


def _has_ended(group: Group) -> bool:
    """Whether the trace's root has ended, or else the outermost agent or workflow of each of its runs."""
    spans = {span.span_id: span for span in group.records if isinstance(span, Span)}
    if any(span.parent_id is None and span.end_ns >= span.start_ns for span in spans.values()):
        return True
    runs = normalize_group(group, lambda _: None)  # The batch reports a crash, after the timeout.
    return bool(runs) and all(_is_whole(run, spans.get(run.span_id or "")) for run in runs or ())


def _is_whole(run: Trajectory, outermost: Span | None) -> bool:
    """A sub-agent whose parent is still running gives itself away by the calls made before it."""
    if outermost is None or any(gap.kind == "incomplete" for gap in run.gaps):
        return False
    calls = [(call.span_id, call.start_ns) for call in run.model_calls]
    calls += [(call.span_id, call.start_ns) for call in run.tool_calls]
    return all(
        span_id != outermost.span_id and (start is None or outermost.start_ns <= start <= outermost.end_ns)
        for span_id, start in calls
    )
