"""The latest runs of each conversation, so that a resumed run is judged live as it would be in a batch."""

from collections import OrderedDict
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory

MAX_REMEMBERED_STEPS = 20_000

_Key = tuple[Path | None, str]


class RecentRuns:
    """Forgets the conversation that has been quiet longest. Only the worker's thread uses it."""

    def __init__(self) -> None:
        self._runs: OrderedDict[_Key, list[Trajectory]] = OrderedDict()
        self._steps = 0

    def of(self, store: Path | None, conversation_id: str) -> list["Trajectory"]:
        return self._runs.get((store, conversation_id), [])

    def add(self, store: Path | None, run: "Trajectory") -> None:
        if run.conversation_id is None:
            return
        key = (store, run.conversation_id)
        self._runs.setdefault(key, []).append(run)
        self._runs.move_to_end(key)
        self._steps += len(run.steps) + 1
        while self._steps > MAX_REMEMBERED_STEPS and self._runs:
            oldest, runs = next(iter(self._runs.items()))
            self._steps -= len(runs.pop(0).steps) + 1
            if not runs:
                del self._runs[oldest]
