"""Reads the rows of a SQLite database as artifacts."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from groundspan_core.corpus.protocols import Artifact
from groundspan_core.corpus.rows import ID_COLUMNS, cell_value, column_name
from groundspan_core.errors import ContractError
from groundspan_core.lenient_json import plain

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name"


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_rows(path: Path, warnings: list[str]) -> Iterator[Artifact]:
    """Each row of each table that has an id column. The table's name stands in for a `subsystem`."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = bytes
            for table in [plain(name) for (name,) in database.execute(_TABLES)]:
                rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                columns = [column_name(entry[0]) for entry in rows.description]
                if ID_COLUMNS.isdisjoint(columns):
                    warnings.append(f"{path}: the table `{table}` has no `id` column, and is left out.")
                    continue
                for row in rows:
                    artifact = dict(zip(columns, map(cell_value, row), strict=True))
                    yield artifact | {"subsystem": artifact.get("subsystem") or table}
    except sqlite3.Error as error:
        raise ContractError(f"{path}: the database can't be read: {error}") from None
