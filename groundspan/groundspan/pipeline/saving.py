"""Keeps what a batch reads and makes, in files of a useful size, unless the store has it already."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from msgspec.structs import replace

import groundspan_scorers
from groundspan.pipeline.errors import OnError, RunError
from groundspan.pipeline.grouping import Group
from groundspan.pipeline.joining import Turn
from groundspan.pipeline.resuming import holds_records, pointer_to
from groundspan.pipeline.stored_rows import Pointer, RowReader
from groundspan_core.contract import Contract
from groundspan_core.errors import StoreError
from groundspan_core.jsontext import portable_json
from groundspan_core.result import Result
from groundspan_core.store import Provenance, Store
from groundspan_core.store.tables import RESULTS, TRAJECTORIES
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Support

_FILE_BYTES = 8 << 20


class _Row(NamedTuple):
    value: Trajectory | Result
    provenance: Provenance


_Pending = Group | _Row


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
        self._rows = RowReader(store.location)
        self._contract_digest = None if contract is None else contract.digest
        tiers = [support.key] if support else []
        self._scorer = "+".join([str(groundspan_scorers.SCORER_VERSION), *tiers, *_plugins("checks")])
        self._on_error = on_error
        self._keeps_records = records
        self._pending: list[_Pending] = []
        self._size = 0
        self._failed = False

    def add_records(self, group: Group, stored: Sequence[Pointer]) -> None:
        """Call it before `add_run` for the group's runs."""
        self._make_room(group.size)
        if self._keeps_records and not holds_records(stored, group.digest):
            self._pending.append(group)

    def stored_result(self, turn: Turn) -> Result | None:
        """The store's result for the run, where it was made from the same records, scorers and contract."""
        pointer = pointer_to(turn.stored, RESULTS, self._scored(_provenance(turn))) if turn.stored else None
        try:
            return self._rows.read(pointer) if pointer else None
        except (StoreError, FileNotFoundError):
            return None

    def add_run(self, turn: Turn, new_result: Result | None) -> None:
        self._make_room(turn.size)
        origin = _provenance(turn)
        if not pointer_to(turn.stored, TRAJECTORIES, origin):
            self._pending.append(_Row(turn.run, origin))
        if new_result is not None:
            self._pending.append(_Row(new_result, self._scored(origin)))

    def flush(self) -> None:
        pending, self._pending, self._size = self._pending, [], 0
        self._save(pending)

    def _scored(self, origin: Provenance) -> Provenance:
        return replace(origin, scorer_version=self._scorer, contract_digest=self._contract_digest)

    def _make_room(self, size: int) -> None:
        if size and self._size >= _FILE_BYTES:
            self.flush()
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
                name = entry.id if isinstance(entry := pending[0], Group) else entry.value.run_id
                self._on_error(RunError.of(f"store {name}", crash))
                return
            # Halving finds the run that can't be written, and saves its neighbours.
            middle = len(pending) // 2
            self._save(pending[:middle])
            self._save(pending[middle:])

    def _write(self, pending: list[_Pending]) -> None:
        groups = [entry for entry in pending if isinstance(entry, Group)]
        rows = [entry for entry in pending if isinstance(entry, _Row)]
        # The truth goes first: whenever the process dies, no result is left without its records.
        self._store.add_records(record for group in groups for record in group.records)
        self._store.add_trajectories([(value, key) for value, key in rows if isinstance(value, Trajectory)])
        self._store.add_results([(value, key) for value, key in rows if isinstance(value, Result)])


def _provenance(turn: Turn) -> Provenance:
    # A joined run also changes when an earlier trace does.
    history = f"-{sha256(portable_json(turn.run)).hexdigest()[:16]}" if turn.is_joined else ""
    return Provenance(
        run_key=f"{turn.run.trace_id or turn.digest}/{turn.run.run_id}",
        input_digest=turn.digest + history,
        normalizer_version="+".join([release(), *_plugins("dialects")]),
    )


@cache
def release() -> str:
    from importlib.metadata import version

    return version("groundspan")


@cache
def _plugins(group: str) -> list[str]:
    """Adding or upgrading one may change any result."""
    from importlib.metadata import entry_points

    found = entry_points(group=f"groundspan.{group}")
    return sorted(f"{entry.name}@{entry.dist.version if entry.dist else ''}" for entry in found)
