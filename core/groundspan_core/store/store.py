"""Reading and writing a store."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from groundspan_core.errors import StoreError
from groundspan_core.locations import Location, Url, locate
from groundspan_core.result import Result
from groundspan_core.span import Record
from groundspan_core.store.folder import check_store, is_store, make_store, table_files
from groundspan_core.store.tables import RECORD_TABLES, RESULTS, TRAJECTORIES, Provenance, Table
from groundspan_core.trajectory import Trajectory

_T = TypeVar("_T")
OnError = Callable[[StoreError], None]


def _raise(error: StoreError) -> None:
    raise error


class Store:
    """A folder of immutable Parquet files. Any number of threads and processes may read and write it.

    Each `add_` call has its rows on disk when it returns. It writes one file for each table, so a caller
    should bring a few megabytes at a time where it can.
    """

    def __init__(self, path: str | os.PathLike[str] | Url, *, create: bool = False) -> None:
        """Raises StoreError for a newer format, and with `create` for a folder that holds other things."""
        self.location = locate(path)
        if create and not is_store(self.location):
            make_store(self.location)
        check_store(self.location)

    @property
    def path(self) -> Path:
        """For what needs a local folder, such as the index."""
        if isinstance(self.location, Url):
            raise StoreError(f"{self.location} is a URL, and this needs a store in a local folder")
        return self.location

    def add_records(self, records: Iterable[Record]) -> None:
        records = list(records)
        for table in RECORD_TABLES:
            self._write(table, [record for record in records if isinstance(record, table.row)], [])

    def add_trajectories(self, rows: Sequence[tuple[Trajectory, Provenance]]) -> None:
        self._write(TRAJECTORIES, [row[0] for row in rows], [row[1] for row in rows])

    def add_results(self, rows: Sequence[tuple[Result, Provenance]]) -> None:
        self._write(RESULTS, [row[0] for row in rows], [row[1] for row in rows])

    def records(self, on_error: OnError = _raise) -> Iterator[Record]:
        """Every span, log and plain input, in no order. `group_records` drops those that come twice."""
        from groundspan_core.store.files import read_records

        for table in RECORD_TABLES:
            yield from self._scan(table, read_records, on_error)

    def trajectories(self, on_error: OnError = _raise) -> list[tuple[Trajectory, Provenance]]:
        """Each run's current trajectory, all in memory."""
        return self._current(TRAJECTORIES, on_error)

    def results(self, on_error: OnError = _raise) -> list[tuple[Result, Provenance]]:
        """Each run's current result, all in memory."""
        return self._current(RESULTS, on_error)

    def _write(self, table: Table, rows: Sequence[Any], provenance: Sequence[Provenance]) -> None:
        if not rows:
            return
        from groundspan_core.store.files import write_file

        try:
            write_file(self.location / table.name, table, rows, provenance)
        except OSError as error:
            raise StoreError(
                f"can't write to the store {self.location}: {error.strerror or error}"
            ) from error

    def _current(self, table: Table, on_error: OnError) -> list[tuple[Any, Provenance]]:
        from groundspan_core.store.files import DerivedRow, read_derived

        latest: dict[str, DerivedRow] = {}
        last_in_trace: dict[str | None, int] = {}
        for row in self._scan(table, read_derived, on_error):
            last_in_trace[row.value.trace_id] = max(row.stored_ns, last_in_trace.get(row.value.trace_id, 0))
            if row.stored_ns > latest.setdefault(row.provenance.run_key, row).stored_ns:
                latest[row.provenance.run_key] = row
        # A trace stands for its run only until the span that names the run arrives.
        return [
            (value, provenance)
            for value, provenance, stored_ns in map(latest.__getitem__, sorted(latest))
            if value.run_id != value.trace_id or stored_ns == last_in_trace[value.trace_id]
        ]

    def _scan(
        self, table: Table, read: Callable[[Location], Iterator[_T]], on_error: OnError
    ) -> Iterator[_T]:
        """Every row that the table held at the start, at least once, even if files are merged meanwhile."""
        tried: set[Location] = set()
        look_again = True
        while look_again:
            look_again = False
            try:
                paths = sorted(table_files(self.location / table.name) - tried, key=str)
            except StoreError as error:
                on_error(error)
                return
            for path in paths:
                tried.add(path)
                try:
                    yield from read(path)
                except FileNotFoundError:
                    look_again = True
                except StoreError as error:
                    on_error(error)


def read_table_file(path: Location) -> Iterator[Record]:
    """The records in one of a store's files, wherever it lies."""
    from groundspan_core.store.files import read_records

    return read_records(path)
