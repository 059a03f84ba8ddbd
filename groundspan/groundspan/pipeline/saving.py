"""Keeps what a batch reads and makes, in files of a useful size."""

from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

import groundspan_scorers
from groundspan.pipeline.joining import Turn
from groundspan.pipeline.problems import OnError, RunError
from groundspan_core.contract import Contract
from groundspan_core.errors import StoreError
from groundspan_core.grouping import Group
from groundspan_core.result import Result
from groundspan_core.store import Provenance, Store
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Support

_FILE_BYTES = 8 << 20


class _Scored(NamedTuple):
    turn: Turn
    result: Result | None


_Pending = Group | _Scored


class Saver:
    """Once the store fails, the error is reported and the batch goes on without it."""

    def __init__(
        self,
        store: Store,
        contract: Contract | None,
        on_error: OnError,
        records: bool,
        support: Support | None = None,
    ) -> None:
        self._store = store
        self._contract_digest = None if contract is None else contract.digest
        self._scorer = f"{groundspan_scorers.SCORER_VERSION}{f'+{support.key}' if support else ''}"
        self._on_error = on_error
        self._keeps_records = records
        self._pending: list[_Pending] = []
        self._size = 0
        self._failed = False

    def add_records(self, group: Group) -> None:
        """Call it before `add_run` for the group's runs."""
        self._add(group, group.size)

    def add_run(self, turn: Turn, result: Result | None) -> None:
        self._add(_Scored(turn, result), turn.size)

    def flush(self) -> None:
        pending, self._pending, self._size = self._pending, [], 0
        self._save(pending)

    def _add(self, entry: _Pending, size: int) -> None:
        if size and self._size >= _FILE_BYTES:
            self.flush()
        self._pending.append(entry)
        self._size += size

    def _save(self, pending: list[_Pending]) -> None:
        if self._failed or not pending:
            return
        try:
            self._write(pending)
        except StoreError as error:
            self._failed = True
            self._on_error(error)
        except Exception as crash:
            if len(pending) == 1:
                name = entry.id if isinstance(entry := pending[0], Group) else entry.turn.run.run_id
                self._on_error(RunError.of(f"store {name}", crash))
                return
            # Halving finds the run that can't be written, and saves its neighbours.
            middle = len(pending) // 2
            self._save(pending[:middle])
            self._save(pending[middle:])

    def _write(self, pending: list[_Pending]) -> None:
        # The truth goes first: whenever the process dies, no result is left without its records.
        if self._keeps_records:
            self._store.add_records(
                record for entry in pending if isinstance(entry, Group) for record in entry.records
            )
        trajectories: list[tuple[Trajectory, Provenance]] = []
        results: list[tuple[Result, Provenance]] = []
        for turn, result in (entry for entry in pending if isinstance(entry, _Scored)):
            origin = _provenance(turn)
            trajectories.append((turn.run, origin))
            if result is not None:
                scored = replace(origin, scorer_version=self._scorer, contract_digest=self._contract_digest)
                results.append((result, scored))
        self._store.add_trajectories(trajectories)
        self._store.add_results(results)


def _provenance(turn: Turn) -> Provenance:
    return Provenance(
        run_key=f"{turn.run.trace_id or turn.digest}/{turn.run.run_id}",
        input_digest=turn.digest,
        normalizer_version=_release(),
    )


@cache
def _release() -> str:
    from importlib.metadata import version

    return version("groundspan")
