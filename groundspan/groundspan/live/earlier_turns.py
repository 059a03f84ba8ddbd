"""A conversation's earlier runs, whichever process served them, so that a turn is judged as in a batch."""

from collections import OrderedDict
from pathlib import Path
from typing import TYPE_CHECKING

from groundspan_core.trajectory import Trajectory
from groundspan_normalizers import turn_order
from groundspan_normalizers.assembly.conversation import MAX_JOINED_RUNS

if TYPE_CHECKING:
    from groundspan.live.stored_conversations import StoredConversations

MAX_REMEMBERED_STEPS = 20_000

_JOINED_TURNS = MAX_JOINED_RUNS + 1  # The last only shows that there were more.


class EarlierTurns:
    """Those of one store, or of none. It remembers the latest, to read each once. Not thread-safe."""

    def __init__(self, store: Path | None) -> None:
        self._store = store
        self._stored: StoredConversations | None = None
        self._is_stale = True
        self._runs: OrderedDict[str, dict[str, Trajectory]] = OrderedDict()
        self._steps = 0

    def look_again(self) -> None:
        """Other processes may have stored more since the last call."""
        self._is_stale = True

    def of(self, conversation_id: str) -> list[Trajectory]:
        known = self._runs.get(conversation_id, {})
        for run in sorted(self._from_store(conversation_id, known), key=turn_order):
            self._keep(conversation_id, run)
        runs = list(self._runs.get(conversation_id, {}).values())
        self._forget_quietest()
        return runs

    def add(self, run: Trajectory) -> None:
        if run.conversation_id is not None:
            self._keep(run.conversation_id, run)
            self._forget_quietest()

    def _from_store(self, conversation_id: str, known: dict[str, Trajectory]) -> list[Trajectory]:
        if self._store is None:
            return []
        from groundspan.live.stored_conversations import StoredConversations

        self._stored = self._stored or StoredConversations(self._store)
        if self._is_stale:
            self._stored.refresh()
            self._is_stale = False
        return self._stored.runs(conversation_id, known, _JOINED_TURNS)

    def _keep(self, conversation_id: str, run: Trajectory) -> None:
        runs = self._runs.setdefault(conversation_id, {})
        self._runs.move_to_end(conversation_id)
        if run.run_id in runs:
            return
        if any(turn_order(other) < turn_order(run) for other in runs.values()):
            # The turns before it hold its history. With a copy in each, memory would grow by the square.
            own = [step for step in run.steps if not step.earlier]
            run = run.model_copy(update={"steps": own, "earlier_calls": []})
        runs[run.run_id] = run
        self._steps += len(run.steps) + 1
        if len(runs) > _JOINED_TURNS:
            self._steps -= len(runs.pop(min(runs.values(), key=turn_order).run_id).steps) + 1

    def _forget_quietest(self) -> None:
        while self._steps > MAX_REMEMBERED_STEPS and len(self._runs) > 1:
            self._steps -= sum(len(run.steps) + 1 for run in self._runs.popitem(last=False)[1].values())
