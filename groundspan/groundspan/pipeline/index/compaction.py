"""Merges small files while others read: the merged file is in place before its parts are deleted."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

import pyarrow as pa

from groundspan.pipeline.index.catalog import Index, IndexedFile
from groundspan.pipeline.merging import FAN_IN, crowded_tiers
from groundspan_core.errors import StoreError
from groundspan_core.store import files
from groundspan_core.store.store import OnError
from groundspan_core.store.tables import TABLES, Table

# Sizes are before compression.
_SMALL_BYTES = 16 << 20
_MERGED_BYTES = 96 << 20
_MOST_PARTS = 512


def compact(index: Index, on_error: OnError, fan_in: int = FAN_IN) -> int:
    """Do one merge in each table that has `fan_in` small files of about one size. Gives how many."""
    merges = 0
    for table in TABLES.values():
        small = (
            file
            for file in index.files(table)
            if file.raw_bytes is not None and file.raw_bytes < _SMALL_BYTES
        )
        crowded = crowded_tiers(small, lambda file: file.raw_bytes or 0, fan_in)
        if parts := next(filter(None, (_alike(index, table, tier, on_error) for tier in crowded)), None):
            merges += rewrite(index, table, parts, on_error)
    return merges


def rewrite(
    index: Index, table: Table, parts: Sequence[IndexedFile], on_error: OnError, without: Collection[str] = ()
) -> bool:
    """Put one file in the place of some that have the same columns, leaving out some subjects' rows."""
    rows = chain.from_iterable(_row_groups(index, table, part, without) for part in parts)
    try:
        merged = files.write_groups(parts[0].path.parent, rows)
    except FileNotFoundError:
        return False
    except StoreError as error:
        on_error(error)
        return False
    index.replace(table, parts, merged)
    return True


def _alike(index: Index, table: Table, tier: list[IndexedFile], on_error: OnError) -> list[IndexedFile]:
    """Files with the same columns. Copying only those keeps what another release wrote exactly as it is."""
    by_schema = defaultdict(list)
    room = _MERGED_BYTES
    for part in tier[:_MOST_PARTS]:
        try:
            with files.opened(part.path) as (_, file):
                by_schema[file.schema_arrow.serialize().to_pybytes()].append(part)
        except FileNotFoundError:
            continue
        except StoreError as error:
            index.set_aside(table, part)
            on_error(error)
        if (room := room - (part.raw_bytes or 0)) < 0:
            break
    return next((parts for parts in by_schema.values() if len(parts) > 1), [])


def _row_groups(
    index: Index, table: Table, part: IndexedFile, without: Collection[str]
) -> Iterator[pa.Table]:
    try:
        with files.opened(part.path) as (_, file):
            for group in range(file.num_row_groups):
                if not without:
                    yield files.read_group(file, group)
                elif any(kept := [subject not in without for subject in files.subjects_of(file, group)]):
                    yield files.read_group(file, group).filter(kept)
    except StoreError:
        index.set_aside(table, part)
        raise
