"""Scores the traces of a store that is still being written, by the same road as a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from groundspan.pipeline.batch import Batch
from groundspan.pipeline.problems import OnError
from groundspan.pipeline.runs import normalize_group
from groundspan_core.contract import Contract
from groundspan_core.grouping import Group, group_records
from groundspan_core.result import Result
from groundspan_core.span import Record, Span
from groundspan_core.store import Provenance, Store
from groundspan_core.store.index import Index, Pending, Waiting
from groundspan_core.store.tables import RESULTS, TRAJECTORIES, Table
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Support

_MOST_ATTEMPTS = 2


@dataclass
class ArrivalScorer:
    index: Index
    pending: Pending
    on_error: OnError
    support: Support | None = None
    on_progress: Callable[[], None] = lambda: None
    """Called after each run, for a caller that watches for a scorer that hangs."""

    def score(self, due: Sequence[Waiting], contract: Contract | None) -> list[Result]:
        """Score and store the traces that are ready, and give the results that are new or have changed."""
        if fatal := [each.trace_id for each in due if each.attempts >= _MOST_ATTEMPTS]:
            return self._give_up(*fatal)
        open_traces: set[str] = set()
        made = _Made(self.index.store.path)
        batch = Batch(self._ready(due, open_traces), self.on_error, made, self.support)
        for _ in batch.score(contract):
            self.on_progress()

        trajectories, _ = self._changed(TRAJECTORIES, made.trajectory_rows)
        results, news = self._changed(RESULTS, made.result_rows)
        self.index.store.add_trajectories(trajectories)
        self.index.store.add_results(results)
        scored = {each.trace_id for each in due} - open_traces
        self.pending.reopen(self._later_turns(trajectory for trajectory, _ in trajectories) - scored)
        self.pending.postpone(open_traces)
        self.pending.finish(scored)
        return news

    def _ready(self, due: Sequence[Waiting], open_traces: set[str]) -> Iterator[Record]:
        idle = {each.trace_id: each.idle for each in due}
        for group in group_records(self.index.records(idle, self.on_error), self.on_error):
            digests = self.index.input_digests(group.id)
            if digests and digests == {group.digest}:  # a retry, or a run that its writer has scored
                continue
            if idle[group.id] >= self.pending.timeout or _has_ended(group):
                yield from group.records
            else:
                open_traces.add(group.id)

    def _changed(
        self, table: Table, rows: list[tuple[Any, Provenance]]
    ) -> tuple[list[tuple[Any, Provenance]], list[Any]]:
        """The rows that the store lacks, and the values that differ by more than their provenance."""
        stored = self.index.latest(table, {value.trace_id for value, _ in rows}, self.on_error)
        lacking, news = [], []
        for value, provenance in rows:
            before = stored.get(provenance.run_key)
            if before is None or before.value != value:
                news.append(value)
            elif before.provenance == provenance:
                continue
            lacking.append((value, provenance))
        return lacking, news

    def _later_turns(self, trajectories: Iterable[Trajectory]) -> set[str]:
        """The traces that may take their history from one of these."""
        return {
            trace_id
            for turn in trajectories
            if turn.conversation_id and turn.start_ns
            for trace_id in self.index.conversation(turn.conversation_id, after_ns=turn.start_ns)
        }

    def _give_up(self, trace_id: str) -> list[Result]:
        reason = "Scoring hung, or ended the scoring process, so nothing was checked."
        result = Result(run_id=trace_id, trace_id=trace_id, verdict="unscored", undecided=[reason])
        origin = Provenance(run_key=f"{trace_id}/{trace_id}", input_digest="", normalizer_version="")
        self.index.store.add_results([(result, origin)])
        self.pending.finish([trace_id])
        return [result]


class _Made(Store):
    """Holds what a batch would store. Its records are stored already, and some of its rows may be."""

    def __init__(self, path: Any) -> None:
        super().__init__(path)
        self.trajectory_rows: list[tuple[Trajectory, Provenance]] = []
        self.result_rows: list[tuple[Result, Provenance]] = []

    def add_records(self, records: Iterable[Record]) -> None:
        pass

    def add_trajectories(self, rows: Sequence[tuple[Trajectory, Provenance]]) -> None:
        self.trajectory_rows += rows

    def add_results(self, rows: Sequence[tuple[Result, Provenance]]) -> None:
        self.result_rows += rows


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
