"""A batch of any size, streamed: group, normalize, join, score, store."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager

from groundspan.pipeline.inputs import Inputs
from groundspan.pipeline.joining import Conversations, Earlier, Turn
from groundspan.pipeline.problems import OnError
from groundspan.pipeline.runs import normalize_group, score_run
from groundspan.pipeline.saving import Saver
from groundspan_core.contract import Contract
from groundspan_core.grouping import group_records
from groundspan_core.result import Result
from groundspan_core.span import Record
from groundspan_core.store import Store
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Support


class Batch:
    """Gives its runs once, in an order that does not depend on the records'.

    Memory follows the largest run. Whatever was given is in the store once the iterator ends or is closed.
    Runs with a conversation id come last, joined to its earlier runs: those here, and any from `earlier`.
    """

    def __init__(
        self,
        records: Iterable[Record],
        on_error: OnError,
        store: Store | None = None,
        support: Support | None = None,
        earlier: Earlier | None = None,
    ) -> None:
        self.runs = 0
        self.skipped_traces = 0
        """Traces without agent activity. They are stored all the same: the rest may yet arrive."""
        self._records = records
        self._on_error = on_error
        self._store = store
        self._support = support
        self._earlier = earlier

    def normalize(self) -> Generator[Trajectory, None, None]:
        with self._turns(None) as (turns, saver):
            for turn in turns:
                if saver:
                    saver.add_run(turn, None)
                yield turn.run

    def score(self, contract: Contract | None) -> Generator[tuple[Trajectory, Result], None, None]:
        with self._turns(contract) as (turns, saver):
            for turn in turns:
                result = score_run(turn.run, contract, self._on_error, self._support)
                if saver:
                    saver.add_run(turn, result)
                yield turn.run, result

    @contextmanager
    def _turns(self, contract: Contract | None) -> Iterator[tuple[Iterator[Turn], Saver | None]]:
        saver = self._saver(contract)
        try:
            with closing(self._read(saver)) as turns:
                yield turns, saver
        finally:
            if saver:
                saver.flush()

    def _read(self, saver: Saver | None) -> Generator[Turn, None, None]:
        with closing(Conversations(self._earlier)) as conversations:
            for group in group_records(self._records, self._on_error):
                found = normalize_group(group, self._on_error)
                self.runs += len(found or ())
                self.skipped_traces += found is not None and not found
                digest = group.digest if saver else group.id  # Only the store needs the real one.
                if saver:
                    saver.add_records(group)
                for run in found or ():
                    if run.conversation_id is None or run.trace_id is None:
                        yield Turn(run, digest)
                    else:
                        conversations.add(run, digest)
            yield from conversations.joined()

    def _saver(self, contract: Contract | None) -> Saver | None:
        if self._store is None:
            return None
        already_stored = isinstance(self._records, Inputs) and self._records.are_only(self._store)
        return Saver(self._store, contract, self._on_error, records=not already_stored, support=self._support)
