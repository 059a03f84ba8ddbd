"""Finds the derived rows of a store by their provenance, and reads only those that are wanted."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from groundspan_core.locations import Location
from groundspan_core.store.tables import TABLES, Provenance

if TYPE_CHECKING:
    import pyarrow as pa

_HELD_ROW_GROUPS = 32


class Pointer(Struct, array_like=True, gc=False):
    """Where a derived row lies, and what it was made from."""

    table: str
    file: str
    group: int
    row: int
    trace_id: str | None
    run_id: str
    stored_ns: int
    provenance: Provenance


def read_pointers(path: Location) -> Iterator[Pointer]:
    from groundspan_core.store import files, rows

    ids = ["trace_id", "run_id", files.STORED_NS]
    with files.opened(path) as (table, file):
        for group in range(file.num_row_groups):
            found = files.read_group(file, group, [*ids, *Provenance.__struct_fields__])
            columns = [found[name].to_pylist() for name in ids]
            for row, cells in enumerate(zip(*columns, rows.from_columns(Provenance, found), strict=True)):
                yield Pointer(table.name, path.name, group, row, *cells)


class RowReader:
    """A batch asks for rows in about the order that they were written, so a few row groups are held."""

    def __init__(self, store: Location) -> None:
        self._store = store
        self._group = lru_cache(_HELD_ROW_GROUPS)(self._read_group)

    def read(self, pointer: Pointer) -> Any:
        """Raises StoreError, or FileNotFoundError for a file that has been merged into another."""
        from groundspan_core.store.rows import from_row

        return from_row(
            TABLES[pointer.table].row, self._group(pointer.table, pointer.file, pointer.group)[pointer.row]
        )

    def _read_group(self, table: str, name: str, group: int) -> "pa.ChunkedArray":
        from groundspan_core.store import files

        with files.opened(self._store / table / name) as (_, file):
            return files.read_group(file, group).to_struct_array()
