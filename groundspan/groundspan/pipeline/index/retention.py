"""Bounds a store by age and size. A trace goes whole, so that what is left scores as it did."""

import math
import time
from contextlib import suppress

from groundspan.pipeline.index.catalog import Index
from groundspan.pipeline.index.compaction import rewrite
from groundspan.pipeline.index.database import EACH, listed
from groundspan_core.store.store import OnError
from groundspan_core.store.tables import TABLES

_MOST_AT_ONCE = 20_000
_HEADROOM = 0.1  # Deleting a little more than is needed spares a rewrite for each new batch.


def expire(
    index: Index, on_error: OnError, max_age: float | None = None, max_bytes: int | None = None
) -> int:
    """Delete traces whose last record is over `max_age` seconds old, and the oldest past `max_bytes`.

    Traces that wait to be scored stay. Gives how many went; while that is not 0, more may be due.
    """
    subjects: set[str] = set()
    if max_age is not None:
        subjects |= _oldest(index, _MOST_AT_ONCE, max(0, time.time_ns() - int(max_age * 1e9)))
    if not subjects and max_bytes is not None and (size := _size(index)) > max_bytes:
        (count,) = index.database.execute("SELECT count(*) FROM subjects").fetchone()
        excess = math.ceil(count * (1 - max_bytes * (1 - _HEADROOM) / size))
        subjects |= _oldest(index, min(excess, _MOST_AT_ONCE), time.time_ns())
    if not subjects:
        return 0

    # Results go first: whenever the process dies, none is left without its records.
    for table in reversed(TABLES.values()):
        for file in index.files(table, subjects):
            rewrite(index, table, [file], on_error, without=subjects)
    with index.database:
        for name in ("runs", "texts", "places", "subjects"):
            index.database.execute(f"DELETE FROM {name} WHERE subject IN {EACH}", [listed(subjects)])
    return len(subjects)


def _oldest(index: Index, count: int, before_ns: int) -> set[str]:
    rows = index.database.execute(
        """SELECT subject FROM subjects WHERE stored_ns < ? AND subject NOT IN (SELECT subject FROM pending)
        ORDER BY stored_ns LIMIT ?""",
        [before_ns, count],
    )
    return {subject for (subject,) in rows}


def _size(index: Index) -> int:
    """The tables, and the part of the index that is in use: SQLite fills its free pages before it grows."""
    pages, free, page_size = (
        index.database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    size: int = (pages - free) * page_size
    for table in TABLES.values():
        for file in index.files(table):
            with suppress(FileNotFoundError):
                size += file.path.stat().st_size
    return size
