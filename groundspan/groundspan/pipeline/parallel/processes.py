"""A pool of processes on this machine. Items pass between them through files in one temporary folder."""

import os
import pickle
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, closing
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

from groundspan.pipeline.grouping import Item, Sorter
from groundspan.pipeline.grouping.stretches import Entry, Extent, merge_indexes, read_extent, temporary_room
from groundspan.pipeline.input_pieces import Piece
from groundspan.pipeline.parallel.pool import pool_size, process_pool
from groundspan.pipeline.parallel.workers import Outcome, Step, in_order, perform
from groundspan.pipeline.work import Job
from groundspan_core.errors import GroundspanError

_LEAST_TASK_BYTES = 128 << 10
_MOST_PIECE_BYTES = 20 << 20
_MOST_TASK_BYTES = 8 << 20


class _Emitted(NamedTuple):
    path: Path
    indexes: list[list[Extent]]
    size: int


class _Share(NamedTuple):
    paths: list[Path]
    entries: list[Entry]


class Processes:
    def __init__(self, job: Job, workers: int) -> None:
        self._job = pickle.dumps(job)
        self._workers = pool_size(workers)
        self._emitted: list[_Emitted] = []
        with temporary_room():
            self._folder = Path(tempfile.mkdtemp(prefix="groundspan-"))
        clear_up = partial(shutil.rmtree, self._folder, ignore_errors=True)
        self._pool = process_pool(workers, _Interruption.expect, clear_up)

    @property
    def emitted_bytes(self) -> int:
        return sum(each.size for each in self._emitted)

    def piece_bytes(self, total: int) -> int:
        return max(_LEAST_TASK_BYTES, min(total // (4 * self._workers), _MOST_PIECE_BYTES))

    def read(self, tasks: Iterable[list[Piece]]) -> Iterator[Outcome]:
        return self._map("read", tasks)

    def add(self, items: Iterable[Item]) -> None:
        path = _own_file(self._folder, "read")
        with closing(_sorter(path)) as sorter:
            for item in items:
                sorter.add(item)
            self._emitted.append(_Emitted(path, sorter.spill(), sorter.total))

    def work(self, step: Step, subject_chars: int | None) -> Iterator[Outcome]:
        total, emitted, self._emitted = self.emitted_bytes, self._emitted, []
        paths = list(dict.fromkeys(each.path for each in emitted))
        with ExitStack() as stack:
            indexes = ((paths.index(each.path), index) for each in emitted for index in each.indexes)
            entries = merge_indexes(_opened(paths, stack), indexes)
            yield from self._map(step, map(partial(_Share, paths), self._cut(entries, subject_chars, total)))

    def close(self) -> None:
        try:
            self._pool.shutdown(cancel_futures=True)
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _cut(self, entries: Iterable[Entry], subject_chars: int | None, left: int) -> Iterator[list[Entry]]:
        """Shares shrink toward the end, so that the workers finish together."""
        share: list[Entry] = []
        size = 0
        for _, own in groupby(entries, lambda entry: entry[0][:subject_chars]):
            for entry in own:
                share.append(entry)
                size += entry[3]
            if size >= max(_LEAST_TASK_BYTES, min(left // (3 * self._workers), _MOST_TASK_BYTES)):
                yield share
                share, size, left = [], 0, left - size
        if share:
            yield share

    def _map(self, step: Step, parts: Iterable[Any]) -> Iterator[Outcome]:
        def submit(part: Any) -> Future[Path]:
            return self._pool.submit(_task, self._job, self._folder, step, part)

        # Reading sends little back, so one slow file need not hold up the others.
        ahead = self._workers * (64 if step == "read" else 2)
        try:
            for future in in_order(parts, submit, ahead):
                outcome, emitted = _collected(future.result())
                if emitted.size:
                    self._emitted.append(emitted)
                yield outcome
        except BrokenExecutor:
            raise GroundspanError(
                "a worker process died, perhaps for lack of memory. Try fewer --workers; "
                "with --store, the batch then goes on where it stopped."
            ) from None


class _Interruption:
    """Ctrl-C reaches every worker. It ends the task in hand and all later ones, and prints nothing."""

    is_busy = False
    has_come = False

    @classmethod
    def expect(cls) -> None:
        signal.signal(signal.SIGINT, cls.note)

    @classmethod
    def note(cls, *_: object) -> None:
        cls.has_come = True
        if cls.is_busy:
            raise KeyboardInterrupt


def _task(job: bytes, folder: Path, step: Step, part: list[Piece] | _Share) -> Path:
    if _Interruption.has_come:
        raise KeyboardInterrupt
    path = _own_file(folder, step)
    with ExitStack() as stack:
        stack.callback(setattr, _Interruption, "is_busy", False)
        _Interruption.is_busy = True
        sorter = stack.enter_context(closing(_sorter(path)))
        outcome = perform(job, step, _items(part, stack) if isinstance(part, _Share) else part, sorter.add)
        return _left_in(folder, outcome, _Emitted(path, sorter.spill(), sorter.total))


def _left_in(folder: Path, outcome: Outcome, emitted: _Emitted) -> Path:
    """The pool would wait for ever on a worker that died half way through sending it a long message."""
    with temporary_room(), tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        pickle.dump((outcome, emitted), file, pickle.HIGHEST_PROTOCOL)
    return Path(file.name)


def _collected(path: Path) -> tuple[Outcome, _Emitted]:
    left: tuple[Outcome, _Emitted] = pickle.loads(path.read_bytes())
    path.unlink()
    return left


def _items(share: _Share, stack: ExitStack) -> Iterator[Item]:
    files = _opened(share.paths, stack)
    return (
        (key, read_extent(files[number], offset, length)) for key, number, offset, length in share.entries
    )


def _own_file(folder: Path, step: Step) -> Path:
    return folder / f"{step}-{os.getpid()}"


def _sorter(path: Path) -> Sorter:
    with temporary_room():
        return Sorter(file=path.open("ab", buffering=0))


def _opened(paths: list[Path], stack: ExitStack) -> list[IO[bytes]]:
    return [stack.enter_context(path.open("rb", buffering=0)) for path in paths]
