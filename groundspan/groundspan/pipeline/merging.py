"""Merges small files while others read: the merged file is in place before its parts are deleted."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from groundspan_core.errors import StoreError
from groundspan_core.store import files
from groundspan_core.store.folder import table_files
from groundspan_core.store.tables import TABLES

FAN_IN = 16

_T = TypeVar("_T")
_TINY_BYTES = 64 << 10
_SMALL_ON_DISK = 1 << 20
_MOST_PARTS = 128


def crowded_tiers(parts: Iterable[_T], size: Callable[[_T], int], fan_in: int = FAN_IN) -> list[list[_T]]:
    """The sets of `fan_in` or more files of about one size, smallest first.

    Merging like with like rewrites a row a few times in all, however long the store grows.
    """
    tiers = defaultdict(list)
    for part in parts:
        tiers[int(math.log(max(1, size(part) / _TINY_BYTES), fan_in))].append(part)
    return [tiers[tier] for tier in sorted(tiers) if len(tiers[tier]) >= fan_in]


def merge_small_files(store: Path) -> None:
    """Upkeep for a store with no index. The caller keeps out all others who merge or delete."""
    for table in TABLES:
        stats = {path: path.stat() for path in table_files(store / table)}
        sizes = {path: stat.st_size for path, stat in stats.items() if stat.st_size < _SMALL_ON_DISK}
        for tier in crowded_tiers(sizes, sizes.__getitem__):
            for parts in _by_columns(tier[:_MOST_PARTS]):
                files.write_groups(store / table, chain.from_iterable(map(_row_groups, parts)))
                for part in parts:
                    if part.stat().st_ino == stats[part].st_ino:  # Else its rows were just stored anew.
                        part.unlink()


def _by_columns(parts: list[Path]) -> list[list[Path]]:
    """Copying only like into like keeps what another release wrote exactly as it is."""
    alike = defaultdict(list)
    for part in parts:
        with suppress(StoreError), files.opened(part) as (_, file):  # Readers report a damaged one.
            schema = file.schema_arrow.serialize().to_pybytes()
            for group in range(file.num_row_groups):
                files.read_group(file, group)
            alike[schema].append(part)
    return [each for each in alike.values() if len(each) > 1]


def _row_groups(part: Path) -> Iterator[pa.Table]:
    with files.opened(part) as (_, file):
        for group in range(file.num_row_groups):
            yield files.read_group(file, group)
