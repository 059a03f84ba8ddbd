"""A batch of any size, streamed: group, normalize, score, store."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing

from groundspan.pipeline.inputs import Inputs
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
    """

    def __init__(
        self,
        records: Iterable[Record],
        on_error: OnError,
        store: Store | None = None,
        support: Support | None = None,
    ) -> None:
        self.runs = 0
        self.skipped_traces = 0
        """Traces without agent activity. They are stored all the same: the rest may yet arrive."""
        self._records = records
        self._on_error = on_error
        self._store = store
        self._support = support

    def normalize(self) -> Generator[Trajectory, None, None]:
        with closing(self._process(None, scoring=False)) as groups:
            for trajectories, _ in groups:
                yield from trajectories

    def score(self, contract: Contract | None) -> Generator[tuple[Trajectory, Result], None, None]:
        with closing(self._process(contract, scoring=True)) as groups:
            for trajectories, results in groups:
                yield from zip(trajectories, results, strict=True)

    def _process(
        self, contract: Contract | None, scoring: bool
    ) -> Generator[tuple[Sequence[Trajectory], Sequence[Result]], None, None]:
        saver = self._saver(contract)
        try:
            for group in group_records(self._records, self._on_error):
                found = normalize_group(group, self._on_error)
                trajectories = found or ()
                self.runs += len(trajectories)
                self.skipped_traces += found is not None and not found
                results = [
                    score_run(run, contract, self._on_error, self._support) for run in trajectories if scoring
                ]
                if saver:
                    saver.add(group, trajectories, results)
                yield trajectories, results
        finally:
            if saver:
                saver.flush()

    def _saver(self, contract: Contract | None) -> Saver | None:
        if self._store is None:
            return None
        already_stored = isinstance(self._records, Inputs) and self._records.are_only(self._store)
        return Saver(self._store, contract, self._on_error, records=not already_stored, support=self._support)
