"""One Parquet file of a table. Each names its table and format, so that it can be read on its own."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from groundspan_core.errors import StoreError
from groundspan_core.locations import Location
from groundspan_core.span import UndecodedSpan
from groundspan_core.store.folder import FORMAT_VERSION, atomic_file, check_format, sync_folder
from groundspan_core.store.rows import EXACT, from_columns, has_exact, to_columns, to_exact_columns
from groundspan_core.store.tables import SPANS, TABLES, Provenance, Table

STORED_NS = "stored_ns"
ROW_GROUP_BYTES = 2 << 20

_FORMAT_KEY, _TABLE_KEY = b"groundspan.format", b"groundspan.table"
# Statistics let a reader skip row groups. On content columns they would only fatten the footer.
_SEARCHED = ["trace_id", "run_id", "run_key", "conversation_id", "verdict", "start_ns", STORED_NS]


class DerivedRow(NamedTuple):
    value: Any
    provenance: Provenance
    stored_ns: int


def arrow_schema(table: Table) -> pa.Schema:
    return _stamped(table, _to_arrow(table, [], [])).schema


def write_file(folder: Location, table: Table, rows: Sequence[Any], provenance: Sequence[Provenance]) -> None:
    """Add one file. It is named after its content, so the same rows written again replace it."""
    content = _to_arrow(table, rows, provenance)
    digest = sha256()
    for batch in content.to_batches():
        digest.update(batch.serialize())
    if isinstance(folder, Path) and not folder.is_dir():
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)
    with atomic_file(folder / f"{digest.hexdigest()[:32]}.parquet") as file:
        stamped = _stamped(table, content)
        with writer(file, stamped.schema) as parquet:
            parquet.write_table(
                stamped, max(1, len(rows) * ROW_GROUP_BYTES // max(content.nbytes, ROW_GROUP_BYTES))
            )


def write_groups(folder: Path, parts: Iterator[pa.Table]) -> Path | None:
    """Add one file with rows that were read from others. None when there are no rows."""
    groups = _gathered(parts)
    if (first := next(groups, None)) is None:
        return None
    path = folder / f"{os.urandom(16).hex()}.parquet"
    with atomic_file(path) as file, writer(file, first.schema) as parquet:
        for group in chain([first], groups):
            parquet.write_table(group)
    return path


def _gathered(groups: Iterator[pa.Table]) -> Iterator[pa.Table]:
    held, size = [], 0
    for group in groups:
        held.append(group)
        if (size := size + group.nbytes) >= ROW_GROUP_BYTES // 2:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def writer(file: BinaryIO, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        file,
        schema,
        compression="zstd",
        use_dictionary=False,
        write_statistics=_SEARCHED,
        write_page_checksum=True,
        store_schema=True,
    )


def read_records(path: Location, subjects: Collection[str] | None = None) -> Iterator[Any]:
    """The spans, logs or plain inputs of a file, or only some subjects'. A derived table has none."""
    with opened(path) as (table, file):
        if not table.derived:
            for batch in _batches(file, subjects):
                yield from from_columns(table.row, batch)


def read_for_packing(path: Location, subjects: Collection[str] | None = None) -> Iterator[Any]:
    """Like `read_records`, and quicker, for a caller that only hands them to `pack_records`."""
    with opened(path) as (table, file):
        for batch in () if table.derived else _batches(file, subjects):
            yield from from_columns(
                UndecodedSpan if table is SPANS and not has_exact(batch) else table.row, batch
            )


def read_derived(path: Location, subjects: Collection[str] | None = None) -> Iterator[DerivedRow]:
    with opened(path) as (table, file):
        for batch in _batches(file, subjects):
            values = from_columns(table.row, batch)
            provenance = from_columns(Provenance, batch.drop_columns(EXACT))
            yield from map(DerivedRow, values, provenance, batch[STORED_NS].to_pylist())


def read_group(file: pq.ParquetFile, group: int, columns: Sequence[str] | None = None) -> pa.Table:
    """One row group. A column that the file lacks is left out."""
    return file.read_row_group(group, columns, use_threads=False)


def subjects_of(file: pq.ParquetFile, group: int) -> list[str]:
    """What each row of a group is about: its trace, or the id of a run that has none."""
    ids = read_group(file, group, ["trace_id", "run_id"]).to_pydict()
    traces = ids.get("trace_id") or ids["run_id"]
    return [trace or run for trace, run in zip(traces, ids.get("run_id", traces), strict=True)]


def _batches(file: pq.ParquetFile, subjects: Collection[str] | None) -> Iterator[pa.RecordBatch]:
    for group in range(file.num_row_groups):
        if subjects is None:
            yield from read_group(file, group).to_batches()
        elif any(wanted := [subject in subjects for subject in subjects_of(file, group)]):
            rows = read_group(file, group)
            yield from (rows if all(wanted) else rows.filter(wanted)).to_batches()


def _to_arrow(table: Table, rows: Sequence[Any], provenance: Sequence[Provenance]) -> pa.Table:
    columns = to_exact_columns(table.row, rows)
    if table.derived:
        columns |= to_columns(Provenance, provenance)[0]
    return pa.table(columns)


def _stamped(table: Table, content: pa.Table) -> pa.Table:
    now = pa.repeat(pa.scalar(time.time_ns(), pa.int64()), len(content))
    metadata = {_FORMAT_KEY: str(FORMAT_VERSION), _TABLE_KEY: table.name}
    return content.append_column(STORED_NS, now).replace_schema_metadata(metadata)


@contextmanager
def opened(path: Location) -> Iterator[tuple[Table, pq.ParquetFile]]:
    """FileNotFoundError passes through, since a file may have been merged into another."""
    try:
        with path.open("rb") as source, pq.ParquetFile(source, page_checksum_verification=True) as file:
            metadata = file.schema_arrow.metadata or {}
            if _FORMAT_KEY not in metadata:
                raise StoreError(f"{path} is a Parquet file that groundspan did not write")
            check_format(int(metadata[_FORMAT_KEY]), path)
            yield TABLES[metadata[_TABLE_KEY].decode()], file
    except FileNotFoundError:
        raise
    except PermissionError as error:
        raise StoreError(f"can't read {path}: {error.strerror}") from error
    except (OSError, pa.ArrowException, ValueError, TypeError, KeyError) as error:
        raise StoreError(f"{path} is damaged: {error}") from error
