"""Parquet: a file of our own store, or any table whose rows are spans or records, such as Phoenix's."""

import math
import shutil
import tempfile
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any

from groundspan_core.errors import StoreError
from groundspan_core.lenient_json import plain
from groundspan_core.span import Record
from groundspan_normalizers.formats.format import Container, Report, Shape, at_line, within
from groundspan_normalizers.formats.objects import Objects
from groundspan_normalizers.formats.streams import Expansion

_ROWS_AT_ONCE = 256


def _read(stream: BufferedReader, shapes: tuple[Shape, ...], report: Report) -> Iterator[Record]:
    if stream.seekable() and isinstance(name := getattr(stream, "name", None), str) and Path(name).is_file():
        yield from _read_file(Path(name), shapes, report)
        return
    with tempfile.TemporaryDirectory(prefix="groundspan-") as folder:  # The index stands at the file's end.
        path = Path(folder, "input.parquet")
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield from _read_file(path, shapes, report)


def _read_file(path: Path, shapes: tuple[Shape, ...], report: Report) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from groundspan_core.store import read_table_file

    try:
        with path.open("rb") as source, pq.ParquetFile(source) as file:
            if b"groundspan.format" in (file.schema_arrow.metadata or {}):
                yield from read_table_file(path)
                return
            expansion = Expansion()
            expansion.earn(path.stat().st_size)
            yield from _read_rows(file, expansion, Objects(shapes), report)
    except StoreError as error:
        report(str(error).removeprefix(f"{path} "), None)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        report(f"is damaged, or cut short: {error}", None)


def _read_rows(file: Any, expansion: Expansion, objects: Objects, report: Report) -> Iterator[Record]:
    import pyarrow as pa

    schema = pa.schema([field.with_type(_without_times(field.type)) for field in file.schema_arrow])
    batches = _batches(file, expansion)
    rows = (row for batch in batches for row in batch.cast(schema).to_pylist())
    for number, row in enumerate(rows, 1):
        cells = {key: _cell(key, cell) for key, cell in row.items()}
        yield from objects.records(plain(cells), within(f"row {number}", at_line(None, report)))
    yield from objects.rest(at_line(None, report))


def _batches(file: Any, expansion: Expansion) -> Iterator[Any]:
    """The index states how large the pages are, and a dictionary can make the rows larger still."""
    expansion.spend(sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)))
    for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
        expansion.spend(batch.nbytes)
        yield batch


def _cell(key: str, cell: Any) -> Any:
    if isinstance(cell, bytes) and len(cell) in (8, 16) and key.lower().endswith("id"):
        return cell.hex()
    return None if isinstance(cell, float) and math.isnan(cell) else cell  # pandas's missing value


def _without_times(kind: Any) -> Any:
    """The type with numbers for timestamps, since Python's datetime can't hold nanoseconds."""
    import pyarrow as pa

    if pa.types.is_timestamp(kind):
        return pa.int64()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_without_times(kind.value_type))
    return kind


CONTAINER = Container(claims=lambda head: head.startswith(b"PAR1"), read=_read)
