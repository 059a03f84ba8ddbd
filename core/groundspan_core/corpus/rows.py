"""What a database's rows and a spreadsheet's share: column names and cells."""

from contextlib import suppress
from typing import Any

from groundspan_core.corpus.memory import TIME_FIELDS
from groundspan_core.lenient_json import loads, plain

ID_COLUMNS = frozenset({"id", "_id"})


def column_name(name: str) -> str:
    """Tables ignore case, and a `Timestamp` column that went unnoticed would escape the cutoff."""
    folded = name.lower().replace(" ", "_")
    return folded if folded in (*ID_COLUMNS, "subsystem", *TIME_FIELDS) else name


def cell_value(stored: Any) -> Any:
    """A table keeps a structure as JSON text."""
    value = plain(stored)
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            return loads(value)
    return value
