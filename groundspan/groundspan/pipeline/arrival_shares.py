"""One share of a round of arrivals, scored by the batch's own steps in whichever process is given it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from groundspan.pipeline.errors import OnError
from groundspan.pipeline.grouping import Group, Item, group_records
from groundspan.pipeline.index import Index, Pending, Waiting
from groundspan.pipeline.runs import normalize_group
from groundspan.pipeline.shared_traces import Scored, as_scored
from groundspan.pipeline.work import Counts, Job, Work
from groundspan_core.contract import Contract
from groundspan_core.jsontext import valid_text
from groundspan_core.masking import masks_by_default
from groundspan_core.result import Result
from groundspan_core.span import Span
from groundspan_core.store import Provenance, Store
from groundspan_core.store.files import read_for_packing
from groundspan_core.store.tables import RESULTS, TRAJECTORIES, Table
from groundspan_core.trajectory import Trajectory
from groundspan_normalizers.assembly.conversation import MAX_JOINED_RUNS
from groundspan_scorers.case import Support

_JOINED_TURNS = MAX_JOINED_RUNS + 1  # The last only shows that there were more.


@dataclass
class Found:
    ready: set[str] = field(default_factory=set)
    """The traces to score."""
    added_to: set[str] = field(default_factory=set)
    """Those of them of which only new runs are scored."""
    open: set[str] = field(default_factory=set)
    starts: list[int] = field(default_factory=list)
    """The earliest and the latest start of a span, for each that is ready."""

    def add(self, other: "Found") -> None:
        self.ready |= other.ready
        self.added_to |= other.added_to
        self.open |= other.open
        self.starts += other.starts

    def note(self, group: Group) -> Group:
        self.ready.add(group.id)
        spans = (record for record in group.records if isinstance(record, Span))
        if starts := [span.start_ns for span in spans if 0 < span.start_ns < 1 << 63]:
            self.starts += [min(starts), max(starts)]
        return group


class Traces(NamedTuple):
    due: Sequence[Waiting]
    new_runs: dict[str, list[Span]]
    """For the traces of which no more need be read."""


class Conversations(NamedTuple):
    turns: Sequence[Item]
    """Sorted, and all that the round has of each conversation."""
    found: Found
    """By the whole round."""


Share = Traces | Conversations


@dataclass
class Outcome:
    """Its trajectories are in the store. Its results are left to the caller, who must also pass them on."""

    found: Found = field(default_factory=Found)
    shared: dict[str, Scored] = field(default_factory=dict)
    turns: list[Item] = field(default_factory=list)
    """The runs that wait to be joined to their conversations."""
    results: list[tuple[Result, Provenance]] = field(default_factory=list)
    """Those that the store lacks."""
    news: list[Result] = field(default_factory=list)
    """Those of them that say something new."""
    runs: dict[str, Trajectory] = field(default_factory=dict)
    """By run key, if they were asked for."""
    outdated: set[str] = field(default_factory=set)
    """Traces that are due again, since an earlier turn has changed."""


@dataclass(frozen=True)
class ShareScorer:
    """The index must not take in files while a round's shares are scored."""

    index: Index
    pending: Pending
    on_error: OnError
    on_progress: Callable[[], None]
    tier: Support | None = None

    def score(self, share: Share, contract: Contract | None, gives_runs: bool) -> Outcome:
        outcome, made = Outcome(), _Made(self.index.store.path)
        found = outcome.found if isinstance(share, Traces) else share.found
        earlier = partial(self._earlier_turns, found)
        job = Job(True, contract, made, False, self.tier, earlier, masks=masks_by_default())
        work = Work(job, Counts(), self.on_error)
        if isinstance(share, Traces):
            done = work.groups(self._ready(share, outcome), outcome.turns.append)
        else:
            done = work.conversations(share.turns)
        for _ in done:
            self.on_progress()

        trajectories, _, reread = self._changed(TRAJECTORIES, made.trajectory_rows, found)
        outcome.results, outcome.news, rescored = self._changed(RESULTS, made.result_rows, found)
        if gives_runs:
            outcome.runs = {origin.run_key: run for run, origin in made.trajectory_rows}
        # A round that died may have stored a turn's trajectory, but only its result lets later turns find it.
        outcome.outdated = self._later_turns([*reread, *rescored]) - (found.ready - found.added_to)
        # In this order, a death between the two leaves work to repeat and none forgotten.
        self.pending.reopen(outcome.outdated)
        self.index.store.add_trajectories(trajectories)
        return outcome

    def _ready(self, share: Traces, outcome: Outcome) -> Iterator[Group]:
        found = outcome.found
        found.added_to.update(share.new_runs)
        found.ready.update(share.new_runs)
        for spans in share.new_runs.values():
            yield from map(found.note, group_records(spans, self.on_error))
        age = {each.trace_id: each.age for each in share.due if each.trace_id not in share.new_runs}
        digests = self.index.input_digests(age)
        for group in self._groups(age):
            if digests.get(group.id) == {group.digest}:  # a retry, or a run that its writer has scored
                continue
            if age[group.id] >= self.pending.timeout or _has_ended(group):
                if scored := as_scored(self.index, group):
                    outcome.shared[group.id] = scored
                yield found.note(group)
            else:
                found.open.add(group.id)

    def _groups(self, traces: Collection[str]) -> Iterator[Group]:
        return group_records(self.index.records(traces, self.on_error, read_for_packing), self.on_error)

    def _earlier_turns(self, found: Found, conversation_id: str) -> list[Trajectory]:
        """From their records. A stored trajectory holds its own history, which would be joined again."""
        times = min(found.starts, default=0), max(found.starts, default=0)
        traces = self.index.conversation(valid_text(conversation_id), *times, before=_JOINED_TURNS)
        groups = self._groups(traces - found.ready)
        runs = (run for group in groups for run in normalize_group(group, lambda _: None) or ())
        return [run for run in runs if run.conversation_id == conversation_id]

    def _changed(
        self, table: Table, rows: list[tuple[Any, Provenance]], found: Found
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

    def _later_turns(self, turns: Iterable[Trajectory | Result]) -> set[str]:
        """The traces that may take their history from one of these."""
        later: set[str] = set()
        for conversation_id, start in {(turn.conversation_id, turn.start_ns) for turn in turns}:
            if conversation_id and start:
                later |= self.index.conversation(
                    valid_text(conversation_id), start, start, after=_JOINED_TURNS
                )
        return later


class _Made(Store):
    """Holds what a batch would store. Its records are stored already, and some of its rows may be."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.trajectory_rows: list[tuple[Trajectory, Provenance]] = []
        self.result_rows: list[tuple[Result, Provenance]] = []

    def add_trajectories(self, rows: Sequence[tuple[Trajectory, Provenance]]) -> None:
        self.trajectory_rows += rows

    def add_results(self, rows: Sequence[tuple[Result, Provenance]]) -> None:
        self.result_rows += rows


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
