"""The earlier turns of each conversation, for a run whose own input doesn't hold them."""

import os
import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from groundspan.live.earlier_turns import EarlierTurns
from groundspan.live.enforcement.journal import Began, Ended, Entry, Journal
from groundspan_adapters.recorder import safely
from groundspan_core import attributes as ours
from groundspan_core.span import Span
from groundspan_core.trajectory import Trajectory
from groundspan_normalizers.assembly.conversation import MAX_JOINED_RUNS

MAX_REMEMBERED_TURNS = 4096


@dataclass(eq=False)
class Turn:
    """One enforced run."""

    span: Span
    run_id: str | None = None
    journal: Journal = field(default_factory=Journal)
    resumes: bool = False
    """Whether the turn before it had paused."""

    @property
    def is_paused(self) -> bool:
        return bool(self.span.attributes.get(ours.PAUSED))

    @property
    def stands_alone(self) -> bool:
        """As in scoring, a run's own history is all of its history, unless it resumes another."""
        return bool(self.journal.history) and not self.resumes


class Conversations:
    """Forgets the conversation that has been quiet longest."""

    def __init__(self) -> None:
        self._turns: OrderedDict[Hashable, list[Turn]] = OrderedDict()
        self._count = 0
        self._lock = threading.Lock()

    def enter(self, conversation: Hashable, turn: Turn) -> list[Turn]:
        """Add a turn, and give the finished ones that it may need."""
        with self._lock:
            known = self._turns.pop(conversation, [])
            start = max((at for at, t in enumerate(known) if t.span.end_ns and t.stands_alone), default=0)
            kept = known[start:][-MAX_JOINED_RUNS:]
            self._turns[conversation] = [*kept, turn]
            self._count += len(kept) + 1 - len(known)
            while self._count > MAX_REMEMBERED_TURNS:
                self._count -= len(self._turns.popitem(last=False)[1])
            finished = [each for each in kept if each.span.end_ns]
            for each in finished:
                each.journal.settle()
            turn.resumes = bool(finished) and finished[-1].is_paused
            return finished


@safely
def stored_turns(store: Path, conversation_id: str) -> list[Turn]:
    """The turns that the store holds, whichever process served them."""
    reader, lock = _reader(store, os.getpid())
    with lock:
        reader.look_again()
        return list(map(_as_turn, reader.of(conversation_id)))


@lru_cache(maxsize=8)
def _reader(store: Path, _process: int) -> tuple[EarlierTurns, threading.Lock]:
    return EarlierTurns(store), threading.Lock()


def _as_turn(run: Trajectory) -> Turn:
    journal = Journal()
    journal.prompt = run.prompt
    shown = {id(run.call_of(step)) for step in run.steps if step.kind == "result"}
    for step in run.steps:
        entries: list[Entry] = journal.history if step.earlier else journal.own
        if step.kind not in ("call", "result"):
            entries.append(step)
        elif (call := run.call_of(step)).outcome == "paused":
            journal.waiting.append(call)
        elif call.outcome != "prevented":
            if step.kind == "call":
                entries.append(Began(call))
            if step.kind == "result" or id(call) not in shown:
                entries.append(Ended(call))
    span = Span(
        "", "", start_ns=run.start_ns or 0, end_ns=run.end_ns or 0, attributes={ours.PAUSED: run.paused}
    )
    return Turn(span, run.run_id, journal)
