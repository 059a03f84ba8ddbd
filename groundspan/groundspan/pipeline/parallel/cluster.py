"""The workers of a Dask cluster. Items stay on the cluster, which makes again whatever a lost worker held."""

import pickle
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any

from groundspan.pipeline.grouping import Item
from groundspan.pipeline.grouping.stretches import by_key, weight
from groundspan.pipeline.input_pieces import Piece
from groundspan.pipeline.parallel.workers import Outcome, Step, in_order, perform
from groundspan.pipeline.saving import release
from groundspan.pipeline.work import Job
from groundspan_core.errors import GroundspanError, MissingExtraError
from groundspan_core.locations import resolved
from groundspan_core.store import Store

try:
    from distributed import Client, Future, KilledWorker
    from distributed.client import FutureCancelledError
except ImportError:
    raise MissingExtraError("--scheduler", "dask") from None

_LEAST_TASK_BYTES = 4 << 20
_MOST_TASK_BYTES = 64 << 20
_SAMPLES = 32
_FAN_OUT = 16
_PATIENCE_SECONDS = 30

_Sample = list[tuple[str, int]]
"""Some keys of a stretch, each with the bytes that it stands for."""


@dataclass
class _Stretch:
    """Sorted items. Dask would look into a bare list, item by item, whenever it moves one."""

    items: list[Item]

    def __sizeof__(self) -> int:
        return sum(map(weight, self.items))


class Cluster:
    def __init__(self, job: Job, scheduler: str) -> None:
        store = job.store and Store(resolved(job.store.location))  # Workers have other working directories.
        self._job = pickle.dumps(replace(job, store=store))
        self._scheduler = scheduler
        self._stretches: list[Future[_Stretch]] = []
        self._sample: _Sample = []
        try:
            self._client: Any = Client(scheduler, timeout=_PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise GroundspanError(f"can't reach a Dask scheduler at {scheduler}: {error}") from None
        try:
            self._threads = self._check_workers()
        except BaseException:
            self.close()
            raise

    @property
    def emitted_bytes(self) -> int:
        return sum(size for _, size in self._sample)

    def piece_bytes(self, total: int) -> int:
        return max(_LEAST_TASK_BYTES, min(total // (2 * self._threads), _MOST_TASK_BYTES))

    def read(self, tasks: Iterable[list[Piece]]) -> Iterator[Outcome]:
        return self._map("read", map(tuple, tasks))

    def add(self, items: Iterable[Item]) -> None:
        held: list[Item] = []
        size = 0
        for item in chain(items, [None]):
            if held and (item is None or size >= _LEAST_TASK_BYTES):
                stretch = _sorted(held)
                # As a task's argument it stays with the scheduler, and so outlives any worker.
                self._keep(self._submit(pickle.loads, pickle.dumps(stretch)), _sample_of(stretch))
                held, size = [], 0
            if item is not None:
                held.append(item)
                size += weight(item)

    def work(self, step: Step, subject_chars: int | None) -> Iterator[Outcome]:
        bounds = _bounds(self._sample, self.piece_bytes(self.emitted_bytes), subject_chars)
        shares = self._shuffled(self._stretches, bounds) if self._stretches else iter(())
        self._stretches, self._sample = [], []
        return self._map(step, shares)

    def close(self) -> None:
        self._client.close()

    def _check_workers(self) -> int:
        """Gives their threads in all."""
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise GroundspanError(f"the Dask scheduler at {self._scheduler} has no workers") from None
        from importlib.metadata import version

        for worker, theirs in self._client.run(version, "groundspan", on_error="return").items():
            if theirs != release() and not isinstance(theirs, OSError):  # That one has just gone.
                has = f"groundspan {theirs}" if isinstance(theirs, str) else "no groundspan"
                raise GroundspanError(
                    f"the Dask worker {worker} has {has}. Install {release()} on every worker."
                )
        return max(1, sum(self._client.nthreads().values()))

    def _shuffled(
        self, stretches: "list[Future[_Stretch]]", bounds: list[str | None]
    ) -> "Iterator[Future[_Stretch]]":
        """A stretch for each pair of neighbouring bounds.

        Cutting every stretch at every bound would take tasks by the square of the input, so each level
        cuts a few ways and merges as many.
        """
        stride = 1
        while stride * _FAN_OUT < len(bounds) - 1:
            stride *= _FAN_OUT
        ranges = [bounds[at : at + stride + 1] for at in range(0, len(bounds) - 1, stride)]
        cuts = [[self._submit(_cut, stretch, own[0], own[-1]) for stretch in stretches] for own in ranges]
        stretches.clear()  # The cluster frees what no future refers to.
        for own in ranges:
            parts = cuts.pop(0)
            if stride == 1:
                yield self._submit(_merge, *parts)
            else:
                ways = len(ranges)
                parts = [self._submit(_merge, *parts[at : at + ways]) for at in range(0, len(parts), ways)]
                yield from self._shuffled(parts, own)

    def _map(self, step: Step, parts: Iterable[Any]) -> Iterator[Outcome]:
        def submit(part: Any) -> tuple[Any, Any]:
            both = self._submit(partial(_task, self._job), step, part)
            return self._submit(itemgetter(0), both), self._submit(itemgetter(1), both)

        try:
            for report, stretch in in_order(parts, submit, self._threads * (16 if step == "read" else 3)):
                outcome, sample = pickle.loads(report.result())
                self._keep(stretch, sample)
                yield outcome
        except (KilledWorker, FutureCancelledError) as error:
            raise GroundspanError(
                f"the Dask cluster gave up a task: {error}\nWith --store, a new batch goes on from here."
            ) from None

    def _keep(self, stretch: "Future[_Stretch]", sample: _Sample) -> None:
        if sample:
            self._stretches.append(stretch)
            self._sample += sample

    def _submit(self, function: Any, *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, pure=False)


def _task(job: bytes, step: Step, part: Sequence[Piece] | _Stretch) -> tuple[bytes, _Stretch]:
    emitted: list[Item] = []
    outcome = perform(job, step, part.items if isinstance(part, _Stretch) else part, emitted.append)
    stretch = _sorted(emitted)
    return pickle.dumps((outcome, _sample_of(stretch))), stretch


def _sorted(items: Iterable[Item]) -> _Stretch:
    return _Stretch(sorted(items, key=by_key))


def _merge(*stretches: _Stretch) -> _Stretch:
    return _sorted(chain.from_iterable(stretch.items for stretch in stretches))


def _cut(stretch: _Stretch, low: str | None, high: str | None) -> _Stretch:
    start, end = (None if key is None else bisect_left(stretch.items, key, key=by_key) for key in (low, high))
    return _Stretch(stretch.items[start:end])


def _sample_of(stretch: _Stretch) -> _Sample:
    items = stretch.items
    edges = sorted({len(items) * at // _SAMPLES for at in range(_SAMPLES + 1)})
    return [
        (items[(start + end) // 2][0], sum(len(blob) for _, blob in items[start:end]))
        for start, end in pairwise(edges)
    ]


def _bounds(sample: _Sample, size: int, subject_chars: int | None) -> list[str | None]:
    """Keys that cut the sampled items into shares of about `size` bytes. None is an open end."""
    keys: dict[str, None] = {}
    held = 0
    for key, own in sorted(sample):
        if held >= size:
            keys[key[:subject_chars]], held = None, 0
        held += own
    return [None, *keys, None]
