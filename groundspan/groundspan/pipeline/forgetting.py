"""Deletes runs for good.

What must go is first written down as an order, which stays until all of it is gone. So whoever comes after
a killed process can finish, even when the span that named the user went first. While a server runs, its
scoring process carries orders out, since only it can be sure that no result or merge is under way.
"""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from groundspan.pipeline.grouping import Group, group_records
from groundspan.pipeline.index import INDEX_FOLDER, Index, delete_index
from groundspan.pipeline.runs import normalize_group
from groundspan_core.errors import GroundspanError, StoreError
from groundspan_core.jsontext import valid_text
from groundspan_core.probe import ORIGINAL_LABEL
from groundspan_core.selection import Selection, facets_of
from groundspan_core.span import PlainRun, Span
from groundspan_core.store import Store, files
from groundspan_core.store.folder import atomic_file, remove_unfinished, sync_folder, table_files
from groundspan_core.store.marks import read_marks, remove_mark
from groundspan_core.store.probes import remove_probe
from groundspan_core.store.rows import from_columns
from groundspan_core.store.tables import INPUTS, TABLES, Table
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.model_cache import Cache

_FOLDER = "forgetting"
_ABANDONED_SECONDS = 60
_PATIENCE_SECONDS = 900


class Order(msgspec.Struct):
    """It holds only ids."""

    subjects: set[str]
    """Traces, and plain runs."""
    run_ids: set[str]
    spared: set[str]
    """The keys of other plain runs that happen to have one of these ids."""


@dataclass
class Found:
    order: Order
    total: int
    matching: int
    related: int
    """Runs that don't match, and yet hold what the matching ones held."""
    runless: int
    """Old traces with no agent activity."""


class _Run(NamedTuple):
    group: tuple[str, str | None]
    """Its subject, and for a plain run its key."""
    run_id: str
    conversation_id: str | None
    original: str | None
    matches: bool
    is_unnamed: bool
    """Whether it has no value for any key that was asked for."""


def find_runs(store: Store, where: Selection, before_ns: int | None) -> Found:
    """Goes by the records, since what was derived from them may be missing or from an older release."""
    stored_at = _stored_times(store)
    runs, runless = [], []
    for group in group_records(store.records(), _raise):
        found = normalize_group(group, _raise) or ()
        is_old = (
            before_ns is None or (_time_of(group, found) or stored_at.get(group.id, before_ns)) < before_ns
        )
        is_plain = isinstance(group.records[0], PlainRun)
        place = valid_text(group.id), _key_of(group) if is_plain else None
        if is_old and not (found or where):
            runless.append(place)
        for run in found:
            is_unnamed = bool(where.keys) and where.keys.isdisjoint(key for key, _ in facets_of(run))
            original = run.labels.get(ORIGINAL_LABEL)
            matches = is_old and where.holds(run)
            runs.append(
                _Run(place, run.run_id, run.conversation_id, original, matches, is_unnamed and is_old)
            )

    matching = [run for run in runs if run.matches]
    # A turn that doesn't name its user still repeats what that user said in the turns that do.
    follows = where.keys.isdisjoint(("run", "agent", "version", "model")) and not (
        where.since_ns or where.until_ns
    )
    talks = {run.conversation_id for run in matching if run.conversation_id and follows}
    ids = {run.run_id for run in matching}
    groups = {
        *runless,
        *(
            r.group
            for r in runs
            if r.matches or r.original in ids or (r.is_unnamed and r.conversation_id in talks)
        ),
    }
    gone = [run for run in runs if run.group in groups]
    subjects = {subject for subject, _ in groups}
    spared = {key for subject, key in {run.group for run in runs} - groups if key and subject in subjects}
    order = Order(subjects, {valid_text(run.run_id) for run in gone}, spared)
    return Found(order, len(runs), len(matching), len(gone) - len(matching), len(runless))


def forget_runs(store: Store, order: Order | None, cache: Cache) -> None:
    """Returns once this order, and any earlier one, has been carried out: here, or by the server."""
    folder = store.path / _FOLDER
    try:
        (store.path / INDEX_FOLDER).mkdir(exist_ok=True)
        if order:
            cache.forget(order.run_ids)  # First, since only the store knows which runs these are.
            folder.mkdir(exist_ok=True)
            with atomic_file(folder / f"{os.urandom(8).hex()}.json") as file:
                file.write(msgspec.json.encode(order))
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while unfinished_orders(store.path):
            with (
                suppress(Timeout),
                FileLock(store.path / INDEX_FOLDER / "server.lock", timeout=0.2),
                FileLock(store.path / INDEX_FOLDER / "scorer.lock", timeout=5),  # It may outlive its server.
            ):
                carry_out_orders(store, None)
            if time.monotonic() > deadline:
                raise StoreError(
                    f"the server that uses {store.path} has not deleted the runs yet; its messages may say "
                    "why. Stop it, and run this again."
                )
    except sqlite3.Error as error:
        raise StoreError(f"can't delete from the judge's cache: {error}. Run this again.") from error
    except OSError as error:
        raise StoreError(f"can't delete from {store.path}: {error.strerror}. Run this again.") from error


def unfinished_orders(store: Path) -> list[Path]:
    return sorted((store / _FOLDER).glob("*.json"))


def carry_out_orders(store: Store, index: Index | None) -> None:
    """`index` is the running server's. Without one the index is deleted, for the next server to make."""
    for path in unfinished_orders(store.path):
        try:
            order = msgspec.json.decode(path.read_bytes(), type=Order)
        except msgspec.DecodeError as error:
            raise StoreError(f"{path} is damaged: {error}. Delete it, and run `forget` again.") from error
        # Results go first, so that none is ever left without its records.
        for table in reversed(TABLES.values()):
            _purge(store, table, order, index)
        for mark in read_marks(store.path).all:
            if (mark.trace_id or mark.run_id) in order.subjects:
                remove_mark(store.path, mark)
        for run_id in order.run_ids:
            remove_probe(store.path, run_id)
        if index:
            index.erase(order.subjects, order.spared)
        else:
            delete_index(store.path)
        path.unlink()
        sync_folder(path.parent)


def _purge(store: Store, table: Table, order: Order, index: Index | None) -> None:
    """Looks again until no file is new, since another writer may have merged some meanwhile."""
    folder = store.path / table.name
    clean: set[Path] = set()
    while paths := table_files(folder) - clean:
        for path in sorted(paths):
            with suppress(FileNotFoundError):
                if not _is_touched(path, table, order):
                    clean.add(path)
                    continue
                new = files.write_groups(folder, _kept_rows(path, table, order))
                if index and (known := index.file_at(table, path)):
                    index.replace(table, [known], new)
                else:
                    path.unlink()
    remove_unfinished(folder, _ABANDONED_SECONDS)
    sync_folder(folder)


def _is_touched(path: Path, table: Table, order: Order) -> bool:
    with files.opened(path) as (_, file):
        return not all(all(_kept(file, group, table, order)) for group in range(file.num_row_groups))


def _kept_rows(path: Path, table: Table, order: Order) -> Iterator[pa.Table]:
    with files.opened(path) as (_, file):
        for group in range(file.num_row_groups):
            if any(kept := _kept(file, group, table, order)):
                yield files.read_group(file, group).filter(kept)


def _kept(file: pq.ParquetFile, group: int, table: Table, order: Order) -> list[bool]:
    kept = [subject not in order.subjects for subject in files.subjects_of(file, group)]
    if all(kept) or not order.spared or not (table.derived or table is INPUTS):
        return kept
    if table.derived:
        keys = files.read_group(file, group, ["run_key"])["run_key"].to_pylist()
    else:
        runs = from_columns(PlainRun, files.read_group(file, group))
        keys = [_key_of(Group(run.run_id, [run], 0)) for run in runs]
    return [stays or key in order.spared for stays, key in zip(kept, keys, strict=True)]


def _key_of(plain: Group) -> str:
    return valid_text(f"{plain.digest}/{plain.id}")


def _time_of(group: Group, runs: Sequence[Trajectory]) -> int:
    ends = [record.end_ns for record in group.records if isinstance(record, Span)]
    return max([*ends, *(run.start_ns or 0 for run in runs)], default=0)


def _stored_times(store: Store) -> dict[str, int]:
    """When each subject was last stored, which is the age of one that gives no time of its own.

    It opens every table's files, so that a damaged one is told of before anything is deleted.
    """
    times: defaultdict[str, int] = defaultdict(int)
    for table in TABLES.values():
        for path in table_files(store.path / table.name):
            with suppress(FileNotFoundError), files.opened(path) as (_, file):
                for group in range(0 if table.derived else file.num_row_groups):
                    stored = files.read_group(file, group, [files.STORED_NS])[files.STORED_NS].to_pylist()
                    for subject, stored_ns in zip(files.subjects_of(file, group), stored, strict=True):
                        times[subject] = max(times[subject], stored_ns)
    return times


def _raise(error: GroundspanError) -> None:
    """What can't be read may hold the very runs, so nothing can be promised."""
    raise error
