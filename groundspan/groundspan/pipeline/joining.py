"""The one step that spans traces: runs of a conversation are sorted together, and come out joined."""

import heapq
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import groupby, tee
from typing import NamedTuple

from groundspan.pipeline.grouping import Item
from groundspan.pipeline.stored_rows import Pointer
from groundspan_core.trajectory import Trajectory
from groundspan_normalizers import joined, turn_order, with_predecessors

Earlier = Callable[[str], Iterable[Trajectory]]
"""Gives a conversation's runs that were scored before, in any order."""

CONVERSATION_CHARS = 32
"""How much of a turn's key names its conversation."""


class Turn(NamedTuple):
    run: Trajectory
    digest: str
    """Of the records that it was made from. Empty for a run that is only history."""
    stored: Sequence[Pointer] = ()
    """What the store holds of its trace."""
    size: int = 0
    """Roughly its bytes, where it has outlived its records."""
    is_joined: bool = False


def pack_turn(turn: Turn) -> Item:
    start, trace_id, run_id = _order(turn)
    conversation = sha256(ascii(turn.run.conversation_id).encode()).hexdigest()[:CONVERSATION_CHARS]
    return f"{conversation}{max(start, 0):030}{trace_id}\0{run_id}", pickle.dumps(turn)


def joined_turns(items: Iterable[Item], earlier: Earlier | None) -> Iterator[Turn]:
    """From sorted items: conversation by conversation, each in the order of time."""
    held: Iterator[Turn] = (pickle.loads(blob)._replace(size=len(blob)) for _, blob in items)
    for conversation_id, own in groupby(held, lambda turn: turn.run.conversation_id or ""):
        turns, runs = tee(_with_earlier(own, conversation_id, earlier))
        for turn, (run, before) in zip(turns, with_predecessors(each.run for each in runs), strict=True):
            if turn.digest:
                size = turn.size * (1 + len(before))
                yield turn._replace(run=joined(run, before), size=size, is_joined=bool(before))


def _with_earlier(own: Iterator[Turn], conversation_id: str, earlier: Earlier | None) -> Iterator[Turn]:
    if earlier is None:
        return own
    known = [Turn(run, "") for run in sorted(earlier(conversation_id), key=turn_order)]
    merged = heapq.merge(own, known, key=_order)
    return (next(copies) for _, copies in groupby(merged, _order))  # A run that is read again stands.


def _order(turn: Turn) -> tuple[int, str, str]:
    return turn_order(turn.run)
