"""Keeps what a batch reads and makes, in files of a useful size."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

import groundspan_scorers
from groundspan.pipeline.problems import OnError, RunError
from groundspan_core.contract import Contract
from groundspan_core.errors import StoreError
from groundspan_core.grouping import Group
from groundspan_core.result import Result
from groundspan_core.span import Record
from groundspan_core.store import Provenance, Store
from groundspan_core.trajectory import Trajectory

_FILE_BYTES = 8 << 20


class Saver:
    """Once the store fails, the error is reported and the batch goes on without it."""

    def __init__(self, store: Store, contract: Contract | None, on_error: OnError, records: bool) -> None:
        self._store: Store | None = store
        self._contract_digest = None if contract is None else contract.digest
        self._on_error = on_error
        self._keeps_records = records
        self._clear()

    def add(self, group: Group, trajectories: Sequence[Trajectory], results: Sequence[Result]) -> None:
        """`results` has one for each trajectory, or none at all."""
        if self._store is None:
            return
        if self._keeps_records:
            self._records += group.records
        origins = [_provenance(group, trajectory) for trajectory in trajectories]
        self._trajectories += zip(trajectories, origins, strict=True)
        version = str(groundspan_scorers.SCORER_VERSION)
        self._results += (
            (result, replace(origin, scorer_version=version, contract_digest=self._contract_digest))
            for result, origin in zip(results, origins, strict=False)
        )
        self._size += group.size
        if self._size >= _FILE_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._store is None:
            return
        try:
            # The truth goes first: whenever the process dies, no result is left without its records.
            self._store.add_records(self._records)
            self._store.add_trajectories(self._trajectories)
            self._store.add_results(self._results)
        except StoreError as error:
            self._store = None
            self._on_error(error)
        except Exception as crash:
            self._on_error(RunError.of(f"store {len(self._trajectories)} runs", crash))
        finally:
            self._clear()

    def _clear(self) -> None:
        self._records: list[Record] = []
        self._trajectories: list[tuple[Trajectory, Provenance]] = []
        self._results: list[tuple[Result, Provenance]] = []
        self._size = 0


def _provenance(group: Group, trajectory: Trajectory) -> Provenance:
    return Provenance(
        run_key=f"{trajectory.trace_id or group.digest}/{trajectory.run_id}",
        input_digest=group.digest,
        normalizer_version=_release(),
    )


@cache
def _release() -> str:
    from importlib.metadata import version

    return version("groundspan")
