"""A batch of any size, streamed: group, normalize, join, score, store."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Protocol, cast, runtime_checkable

from groundspan.pipeline.errors import OnError
from groundspan.pipeline.grouping import Item, Sorter, pack_records
from groundspan.pipeline.inputs import Inputs, divided
from groundspan.pipeline.joining import CONVERSATION_CHARS, Earlier
from groundspan.pipeline.machine import usable_cores
from groundspan.pipeline.work import Counts, Done, Job, Trim, Work
from groundspan_core.contract import Contract
from groundspan_core.errors import GroundspanError, StoreError
from groundspan_core.marks import Marks
from groundspan_core.masking import masks_by_default
from groundspan_core.result import Result
from groundspan_core.selection import Selection
from groundspan_core.span import Record
from groundspan_core.store import Store
from groundspan_core.store.marks import read_marks
from groundspan_core.store.tables import RESULTS, TRAJECTORIES
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Support

if TYPE_CHECKING:
    from groundspan.pipeline.parallel import Workers

_BYTES_FOR_A_WORKER = 4 << 20  # Less is done before another process has paid for its start.
_WAITING_MEMORY = 8 << 20


@runtime_checkable
class Briefed(Protocol):
    """A tier that can be told what the team has said of earlier findings."""

    def with_notes(self, notes: Callable[[Trajectory, Result], list[str]]) -> Support: ...


class Batch:
    """Gives its runs once, in an order that depends neither on the records' nor on who did the work.

    Memory follows the largest run. Whatever was given is in the store once the iterator ends or is closed.
    Runs with a conversation id come last, joined to its earlier runs: those here, and any from `earlier`.
    A batch of `Inputs` takes from the store the results that still hold. Results are stored as they were
    scored, and given as the marks leave them: those in this store, and in the stores that are read.

    `workers` is a number of processes, or None to fit the input and the machine. `scheduler` is the
    address of a Dask cluster. A `support` tier keeps the work in this process, with its model or its cap.
    Secrets are masked in the runs unless `masks` or the environment says no, and with `masks_records` in
    the records that are stored.
    """

    def __init__(
        self,
        records: Iterable[Record],
        on_error: OnError,
        store: Store | None = None,
        support: Support | None = None,
        earlier: Earlier | None = None,
        *,
        workers: int | None = 1,
        scheduler: str | None = None,
        where: Selection | None = None,
        masks: bool | None = None,
        masks_records: bool = False,
    ) -> None:
        if workers is not None and workers < 1:
            raise GroundspanError(f"workers is {workers}; it must be at least 1")
        if scheduler is not None and support is not None:
            raise GroundspanError("a model or a judge works in this process, so it can't go with a scheduler")
        self._records = records
        self._inputs = records if isinstance(records, Inputs) else None
        self._on_error = on_error
        self._store = store
        self._support = support
        self._earlier = earlier
        self._workers = 1 if support or earlier else workers
        self._scheduler = scheduler
        self._where = where
        self._masks = masks_by_default() if masks is None else masks
        self._masks_records = masks_records
        self._counts = Counts()
        self._total_bytes = 0
        self._scores = False

    @property
    def runs(self) -> int:
        return self._counts.runs - self._counts.unselected

    @property
    def unselected(self) -> int:
        """The runs that `where` left out."""
        return self._counts.unselected

    @property
    def skipped_traces(self) -> int:
        """Traces without agent activity. They are stored all the same: the rest may yet arrive."""
        return self._counts.skipped_traces

    @property
    def reused(self) -> int:
        """How many of the results so far were the store's."""
        return self._counts.done - self._counts.scored if self._scores else 0

    @property
    def share_done(self) -> float | None:
        """From 0 to 1, once the input is read. Any thread may ask."""
        counts = self._counts
        if not self._total_bytes:
            return None
        return min(1.0, counts.grouped_bytes / self._total_bytes * counts.done / max(self.runs, 1))

    def normalize(self) -> Generator[Trajectory, None, None]:
        with closing(self._run(self._job(False, None, None))) as done:
            for run, _ in done:
                yield run

    def score(
        self, contract: Contract | None, trim: Trim | None = None
    ) -> Generator[tuple[Trajectory, Result], None, None]:
        """`trim` leaves out of a trajectory what the caller can do without, where that saves sending it."""
        marks, job = self.marks(), self._job(True, contract, trim)
        if marks.all and isinstance(job.support, Briefed):
            job = replace(job, support=job.support.with_notes(marks.notes))
        with closing(self._run(job)) as done:
            for run, result in done:
                yield run, marks.apply(cast("Result", result))

    def marks(self) -> Marks:
        """Those that apply to this batch."""
        stores = [*(self._inputs.stores if self._inputs else ()), *filter(None, [self._store])]
        try:
            return read_marks(*(store.location for store in stores))
        except StoreError as error:
            self._on_error(error)
            return Marks()

    def _job(self, scores: bool, contract: Contract | None, trim: Trim | None) -> Job:
        self._scores = scores
        is_stored = bool(self._inputs and self._store and self._inputs.are_only(self._store))
        return Job(
            scores,
            contract,
            self._store,
            not is_stored,
            self._support,
            self._earlier,
            trim,
            self._where,
            self._masks,
            self._masks_records,
        )

    def _run(self, job: Job) -> Generator[Done, None, None]:
        inputs = self._inputs
        if inputs and self._store:
            inputs.add_tables(self._store, (TRAJECTORIES, RESULTS) if job.scores else (TRAJECTORIES,))
        items = inputs.items() if inputs else pack_records(self._records, self._on_error)
        if inputs and any(piece.kind == "pipe" for piece in inputs.pieces):
            inputs = None  # Only this process can read it.
        workers = self._workers
        if workers is None:
            size, items = (_size_of(inputs), items) if inputs else _measured(items)
            workers = min(usable_cores(), size // _BYTES_FOR_A_WORKER)
        if workers > 1 or self._scheduler is not None:
            with closing(self._pool(job, workers)) as pool:
                if inputs:
                    self._read_with(pool, inputs)
                else:
                    pool.add(items)
                yield from self._shared(pool)
        else:
            yield from self._alone(job, items)
        if self._inputs and not self._counts.grouped_bytes:
            self._inputs.report_idle()

    def _alone(self, job: Job, items: Iterable[Item]) -> Iterator[Done]:
        work = Work(job, self._counts, self._on_error)
        with closing(Sorter()) as records, closing(Sorter(_WAITING_MEMORY)) as waiting:
            for item in items:
                records.add(item)
            self._total_bytes = records.total
            yield from work.traces(records.sorted(), waiting.add)
            yield from work.conversations(waiting.sorted())

    def _pool(self, job: Job, workers: int) -> "Workers":
        if self._scheduler is not None:
            from groundspan.pipeline.parallel.cluster import Cluster

            return Cluster(job, self._scheduler)
        from groundspan.pipeline.parallel.processes import Processes

        return Processes(job, workers)

    def _read_with(self, pool: "Workers", inputs: Inputs) -> None:
        size = pool.piece_bytes(_size_of(inputs))
        for pieces in inputs.rounds():
            for outcome in pool.read(divided(pieces, size)):
                for found in outcome.found:
                    inputs.settle(found)
        pool.add(pack_records(inputs.joined_turns(), self._on_error))

    def _shared(self, pool: "Workers") -> Iterator[Done]:
        self._total_bytes = pool.emitted_bytes
        store_failed = False
        for step in ("traces", "conversations"):
            for outcome in pool.work(step, CONVERSATION_CHARS if step == "conversations" else None):
                self._counts.add(outcome.counts)
                for error in outcome.errors:
                    if not (store_failed and isinstance(error, StoreError)):  # Every task would say so.
                        self._on_error(error)
                    store_failed |= isinstance(error, StoreError)
                yield from outcome.done


def _size_of(inputs: Inputs) -> int:
    return sum(piece.size for piece in inputs.pieces)


def _measured(items: Iterator[Item]) -> tuple[int, Iterator[Item]]:
    """The size of a stream, and its items. One that goes on past the first few megabytes counts as vast."""
    head, size = [], 0
    for item in items:
        head.append(item)
        size += len(item[1])
        if size >= 2 * _BYTES_FOR_A_WORKER:
            return usable_cores() * size, chain(head, items)
    return size, iter(head)
