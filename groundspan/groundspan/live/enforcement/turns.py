"""The earlier turns of each conversation, for a run whose own input doesn't hold them."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

from groundspan.pipeline.journal import Journal
from groundspan_core import attributes as ours
from groundspan_core.span import Span
from groundspan_normalizers.assembly.conversation import MAX_JOINED_RUNS

MAX_REMEMBERED_TURNS = 4096


@dataclass(eq=False)
class Turn:
    """One enforced run."""

    span: Span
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
