"""Reads the rows of a CSV or TSV file as artifacts. Cells stay text, so that `007` keeps its digits."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from groundspan_core.corpus.memory import TIME_FIELDS
from groundspan_core.corpus.protocols import Artifact
from groundspan_core.corpus.rows import ID_COLUMNS, cell_value, column_name
from groundspan_core.errors import ContractError

Row = tuple[int, list[str]]
"""Its first line's number, and its cells."""

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 10  # rows: a title or Excel's `sep=;` may come first
_UNIX_TIME = re.compile("[0-9]{9,19}")


def read_table(path: Path, text: str, warnings: list[str]) -> Iterator[Artifact]:
    if (header := _header(path, text)) is None:
        warnings.append(f"{path}: it has no `id` column, and is left out.")
        return
    start, delimiter, columns = header
    if twice := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise ContractError(f"{path}:{start}: the column `{twice[0]}` is given twice")
    for line, cells in _rows(path, text, delimiter):
        if line <= start:
            continue

        if any(cells[len(columns) :]):
            cause = f"the row has {len(cells)} cells, and the header {len(columns)}"
            raise ContractError(f"{path}:{line}: {cause}. Put quotes around a cell that holds {delimiter!r}.")
        pairs = enumerate(zip_longest(columns, cells, fillvalue=""), 1)
        yield {name or f"column_{n}": _value(name, cell) for n, (name, cell) in pairs if name or cell}


def _header(path: Path, text: str) -> tuple[int, str, list[str]] | None:
    """The line, delimiter and names of the first row that has an id column."""
    found = []
    for delimiter in _DELIMITERS:
        with suppress(ContractError):  # Quotes make no sense under the wrong delimiter.
            for line, cells in islice(_rows(path, text, delimiter), _HEADER_WITHIN):
                if ID_COLUMNS.intersection(columns := list(map(column_name, cells))):
                    found.append((line, delimiter, columns))
                    break
    return min(found, key=lambda header: (header[0], -len(header[2])), default=None)


def _rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ContractError(f"{path}:{line}: not valid CSV: {error}") from None


def _value(column: str, cell: str) -> Any:
    return int(cell) if column in TIME_FIELDS and _UNIX_TIME.fullmatch(cell) else cell_value(cell)
