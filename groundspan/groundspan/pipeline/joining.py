"""The one step that spans traces: runs of a conversation wait here, and come out joined."""

import heapq
import pickle
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import groupby, tee
from typing import NamedTuple

from groundspan_core.grouping import Sorter
from groundspan_core.trajectory import Trajectory
from groundspan_normalizers import joined, turn_order, with_predecessors

Earlier = Callable[[str], Iterable[Trajectory]]
"""Gives a conversation's runs that were scored before, in any order."""

_MEMORY = 8 << 20
_ID_CHARS = 32


class Turn(NamedTuple):
    run: Trajectory
    digest: str
    """Of the records that it was made from. Empty for a run that is only history."""
    size: int = 0
    """Roughly its bytes, where it has outlived its records."""


class Conversations:
    """Holds runs in bounded memory, spilling to a temporary file. `add` all, read `joined`, then `close`."""

    def __init__(self, earlier: Earlier | None = None) -> None:
        self._sorter = Sorter(_MEMORY)
        self._earlier = earlier

    def add(self, run: Trajectory, digest: str) -> None:
        start, trace_id, run_id = turn_order(run)
        conversation = sha256(ascii(run.conversation_id).encode()).hexdigest()[:_ID_CHARS]
        key = f"{conversation}{max(start, 0):030}{trace_id}\0{run_id}"
        self._sorter.add((key, pickle.dumps((run, digest))))

    def joined(self) -> Iterator[Turn]:
        """Conversation by conversation, each in the order of time."""
        held = (Turn(*pickle.loads(blob), len(blob)) for _, blob in self._sorter.sorted())
        for conversation_id, own in groupby(held, lambda turn: turn.run.conversation_id or ""):
            turns, runs = tee(self._with_earlier(conversation_id, own))
            for turn, (run, before) in zip(turns, with_predecessors(each.run for each in runs), strict=True):
                if turn.digest:
                    whole = joined(run, before)
                    yield Turn(
                        whole,
                        _digest(turn.digest, whole) if before else turn.digest,
                        turn.size * (1 + len(before)),
                    )

    def close(self) -> None:
        self._sorter.close()

    def _with_earlier(self, conversation_id: str, own: Iterator[Turn]) -> Iterator[Turn]:
        if self._earlier is None:
            return own
        known = [Turn(run, "") for run in sorted(self._earlier(conversation_id), key=turn_order)]
        merged = heapq.merge(own, known, key=_order)
        return (next(copies) for _, copies in groupby(merged, _order))  # A run that is read again stands.


def _order(turn: Turn) -> tuple[int, str, str]:
    return turn_order(turn.run)


def _digest(own: str, run: Trajectory) -> str:
    """It changes when an earlier trace arrives late."""
    return sha256(f"{own} {len(run.steps)} {len(run.gaps)} {run.earlier_calls!a}".encode()).hexdigest()[
        :_ID_CHARS
    ]
