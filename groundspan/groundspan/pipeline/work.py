"""The steps of a batch. They are the same in one process, in several and on a cluster."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import chain
from typing import TypeVar

from groundspan.pipeline.errors import OnError
from groundspan.pipeline.grouping import Group, Item, unpack_groups
from groundspan.pipeline.joining import Earlier, Turn, joined_turns, pack_turn
from groundspan.pipeline.resuming import current_pointers
from groundspan.pipeline.runs import normalize_group, score_runs
from groundspan.pipeline.saving import Saver
from groundspan_core.contract import Contract
from groundspan_core.jsontext import valid_text
from groundspan_core.masking import mask_records, masked_run
from groundspan_core.result import Result
from groundspan_core.selection import Selection
from groundspan_core.store import Store
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Reviewer, Support

Done = tuple[Trajectory, Result | None]
Emit = Callable[[Item], None]
Trim = Callable[[Trajectory, Result], Trajectory]
_Sized = TypeVar("_Sized", Group, Turn)

_STAGE_BYTES = 2 << 20
"""A hundred runs or so go through each step together, which keeps its code in the CPU's caches."""
_RUNS_FOR_A_JUDGE = 64
"""Enough to keep its requests under way side by side."""


@dataclass(frozen=True)
class Job:
    scores: bool
    """False to stop at trajectories."""
    contract: Contract | None = None
    store: Store | None = None
    keeps_records: bool = True
    support: Support | None = None
    earlier: Earlier | None = None
    trim: Trim | None = None
    where: Selection | None = None
    masks: bool = True
    """Whether secrets are masked in trajectories, and so in all that is made of them."""
    masks_records: bool = False


@dataclass
class Counts:
    runs: int = 0
    skipped_traces: int = 0
    unselected: int = 0
    scored: int = 0
    done: int = 0
    grouped_bytes: int = 0

    def add(self, other: "Counts") -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name) + getattr(other, field.name))


class Work:
    """Each step takes sorted items. What it has given is in the store once it ends or is closed."""

    def __init__(self, job: Job, counts: Counts, on_error: OnError) -> None:
        self._job = job
        self._counts = counts
        self._on_error = on_error
        self._saver = job.store and Saver(job.store, job.contract, on_error, job.keeps_records, job.support)

    def traces(self, items: Iterable[Item], emit: Emit) -> Generator[Done, None, None]:
        """A run with a conversation id goes to `emit`, to be sorted for `conversations`."""
        return self.groups(unpack_groups(items, self._on_error), emit)

    def groups(self, groups: Iterable[Group], emit: Emit) -> Generator[Done, None, None]:
        """As `traces`, for a caller that has unpacked them."""
        return self._finish(self._turns(groups, emit))

    def conversations(self, items: Iterable[Item]) -> Generator[Done, None, None]:
        return self._finish(_stages(joined_turns(items, self._job.earlier)))

    def _turns(self, groups: Iterable[Group], emit: Emit) -> Iterator[list[Turn]]:
        for stage in _stages(groups):
            ready = []
            for turn in chain.from_iterable(map(self._turns_of, stage)):
                if turn.run.conversation_id is None or turn.run.trace_id is None:
                    ready.append(turn)
                else:
                    emit(pack_turn(turn))
            yield ready

    def _turns_of(self, group: Group) -> list[Turn]:
        counts, saver = self._counts, self._saver
        if self._job.masks_records:
            mask_records(group.records)
        found = normalize_group(group, self._on_error)
        counts.runs += len(found or ())
        counts.skipped_traces += found is not None and not found
        counts.grouped_bytes += group.size
        stored = current_pointers(group.notes) if group.notes else ()
        if saver:
            saver.add_records(group, stored)
        digest = group.digest if saver else "-"  # Only the store needs the real one.
        by_run = defaultdict(list)  # A trace may hold thousands of runs.
        for pointer in stored:
            by_run[pointer.run_id].append(pointer)
        return [Turn(run, digest, by_run.get(valid_text(run.run_id), ())) for run in found or ()]

    def _finish(self, stages: Iterable[list[Turn]]) -> Generator[Done, None, None]:
        if self._job.support:  # A tier takes seconds for a run, and results should show soon.
            size = _RUNS_FOR_A_JUDGE if isinstance(self._job.support, Reviewer) else 1
            stages = (turns[at : at + size] for turns in stages for at in range(0, len(turns), size))
        try:
            for turns in stages:
                yield from self._finish_stage(turns)
        finally:
            if self._saver:
                self._saver.flush()

    def _finish_stage(self, turns: list[Turn]) -> Iterator[Done]:
        job, saver = self._job, self._saver
        if job.where:  # Only now, since a run that is left out may be another's history.
            chosen = [turn for turn in turns if job.where.holds(turn.run)]
            self._counts.unselected += len(turns) - len(chosen)
            turns = chosen
        if job.masks:  # Only now, since an earlier turn may show that a word of this one is a secret.
            turns = [turn._replace(run=masked_run(turn.run)) for turn in turns]
        stored = [saver.stored_result(turn) if saver and job.scores else None for turn in turns]
        # What was left undecided may have been a crash, or a judge that was out of reach.
        due = [at for at, known in enumerate(stored) if job.scores and (known is None or known.undecided)]
        scored = score_runs([turns[at].run for at in due], job.contract, self._on_error, job.support)
        fresh = dict(zip(due, scored, strict=True))
        for at, (turn, known) in enumerate(zip(turns, stored, strict=True)):
            result = fresh.get(at, known)
            if saver:
                saver.add_run(turn, None if result == known else result)
            self._counts.scored += at in fresh
            self._counts.done += 1
            yield turn.run, result


def _stages(items: Iterable[_Sized]) -> Iterator[list[_Sized]]:
    stage, size = [], 0
    for item in items:
        stage.append(item)
        size += item.size
        if size >= _STAGE_BYTES:
            yield stage
            stage, size = [], 0
    if stage:
        yield stage
