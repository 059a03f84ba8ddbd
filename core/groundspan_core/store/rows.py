"""Objects to Arrow columns and back, without loss.

Parquet can't hold a lone surrogate or a 65-bit number, and JSON has no NaN. A row with such a value has
the nearest valid ones in its columns, so that queries work, and the whole object in the `exact` column.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa

from groundspan_core.jsontext import exact_json
from groundspan_core.store.cells import Cell, cells_of, convert_all, read_object

EXACT = "exact"

_DOES_NOT_FIT = (ValueError, OverflowError, TypeError)


def to_columns(model: type, objects: Sequence[Any]) -> tuple[dict[str, pa.Array], set[int]]:
    """A column for each field, and the positions of the objects that had to be approximated."""
    inexact: set[int] = set()
    columns = {
        name: _fitted(cell, list(map(attrgetter(name), objects)), 0, inexact)
        for name, cell in cells_of(model).items()
    }
    return columns, inexact


def _fitted(cell: Cell, values: list[Any], start: int, inexact: set[int]) -> pa.Array:
    """Halving finds the values that don't fit, and their positions join `inexact`."""
    with suppress(*_DOES_NOT_FIT):
        return cell.column(values)
    if half := len(values) // 2:
        first = _fitted(cell, values[:half], start, inexact)
        return pa.concat_arrays([first, _fitted(cell, values[half:], start + half, inexact)])
    inexact.add(start)
    return pa.array([cell.approximate(values[0])], cell.arrow)


def to_exact_columns(model: type, objects: Sequence[Any]) -> dict[str, pa.Array]:
    columns, inexact = to_columns(model, objects)
    exact = [exact_json(item) if position in inexact else None for position, item in enumerate(objects)]
    return {**columns, EXACT: pa.array(exact, pa.string())}


def from_columns(model: type, batch: pa.RecordBatch | pa.Table) -> list[Any]:
    """The batch's objects. A field with no column takes its default; an unknown column is passed over."""
    names = batch.schema.names
    cells = {name: cell for name, cell in cells_of(model).items() if name in names}
    columns = [convert_all(cell.read, batch[name].to_pylist()) for name, cell in cells.items()]
    rows = (dict(zip(cells, values, strict=True)) for values in zip(*columns, strict=True))
    if not has_exact(batch):
        if tuple(cells) == getattr(model, "__match_args__", None):  # By position, it takes half the time.
            return list(map(model, *columns))
        return [model(**row) for row in rows]
    return [
        model(**row) if exact is None else _from_exact(model, exact)
        for row, exact in zip(rows, batch[EXACT].to_pylist(), strict=True)
    ]


def has_exact(batch: pa.RecordBatch | pa.Table) -> bool:
    return EXACT in batch.schema.names and batch[EXACT].null_count < len(batch)


def from_row(model: type, row: pa.StructScalar) -> Any:
    fields = row.as_py()
    return read_object(model)(fields) if fields.get(EXACT) is None else _from_exact(model, fields[EXACT])


def _from_exact(model: type, text: str) -> Any:
    fields = json.loads(text)
    return msgspec.convert(fields, model) if issubclass(model, msgspec.Struct) else model(**fields)
