"""What any pool does, and the one task that its workers perform."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, Protocol, TypeVar

from groundspan.pipeline.grouping import Item
from groundspan.pipeline.input_pieces import Found, Piece
from groundspan.pipeline.work import Counts, Done, Emit, Job, Work
from groundspan_core.errors import GroundspanError

Step = Literal["read", "traces", "conversations"]

_T = TypeVar("_T")
_F = TypeVar("_F")


@dataclass
class Outcome:
    """All that a task sends back. The items that it emits stay with the pool."""

    found: list[Found] = field(default_factory=list)
    done: list[Done] = field(default_factory=list)
    errors: list[GroundspanError] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)


class Workers(Protocol):
    """Outcomes come in the order of the tasks, whoever performed them."""

    @property
    def emitted_bytes(self) -> int:
        """Of the items that wait for the next `work`."""

    def piece_bytes(self, total: int) -> int:
        """How much of an input of this size one task should read."""

    def read(self, tasks: Iterable[list[Piece]]) -> Iterator[Outcome]: ...

    def add(self, items: Iterable[Item]) -> None:
        """Take items that were read in this process."""

    def work(self, step: Step, subject_chars: int | None) -> Iterator[Outcome]:
        """Sort the waiting items, and share them out. Keys that begin alike for so long stay together."""

    def close(self) -> None: ...


def perform(job: bytes, step: Step, part: Iterable[Any], emit: Emit) -> Outcome:
    """`part` has the pieces to read, or else sorted items. A task may be performed twice without harm."""
    outcome = Outcome()
    if step == "read":
        for found in map(Found, part):
            for item in found.items(found.errors.append):
                emit(item)
            outcome.found.append(found)
        return outcome
    terms = _unpacked_job(job)
    work = Work(terms, outcome.counts, outcome.errors.append)
    for run, result in work.traces(part, emit) if step == "traces" else work.conversations(part):
        outcome.done.append((terms.trim(run, result) if terms.trim and result else run, result))
    return outcome


def in_order(tasks: Iterable[_T], submit: Callable[[_T], _F], ahead: int) -> Iterator[_F]:
    """Each task's future, once `ahead` more are under way. Outcomes so never pile up unread."""
    pending: deque[_F] = deque()
    for task in tasks:
        pending.append(submit(task))
        if len(pending) > ahead:
            yield pending.popleft()
    while pending:
        yield pending.popleft()


@lru_cache(maxsize=1)  # What the scorers compile from a contract lasts as long as that object.
def _unpacked_job(job: bytes) -> Job:
    unpacked: Job = pickle.loads(job)
    return unpacked
