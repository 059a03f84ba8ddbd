"""Which files hold which trace or run."""

import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from groundspan.pipeline.index import marks, summaries
from groundspan.pipeline.index.database import EACH, connect, listed
from groundspan.pipeline.index.pending import Pending
from groundspan_core.errors import StoreError
from groundspan_core.span import Record
from groundspan_core.store import files
from groundspan_core.store.store import OnError, Store
from groundspan_core.store.tables import INPUTS, RECORD_TABLES, RESULTS, TABLES, Table

_Read = Callable[[Path, Collection[str]], Iterator[Any]]
_LOOKUP_ATTEMPTS = 4
_NAMED = f"files WHERE folder = ? AND name IN {EACH}"


class IndexedFile(NamedTuple):
    path: Path
    inode: str
    """Changes when the same rows are stored again, which gives them a new time."""
    raw_bytes: int | None


class Index:
    """One thread's connection to a prepared index. Any number may read, and one at a time may write."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.database = connect(store.path)
        self._marks_fault = ""

    def close(self) -> None:
        self.database.close()

    def refresh(self, on_error: OnError, pending: Pending | None = None) -> None:
        """Take in the files that have appeared or gone, whoever wrote them. New spans join `pending`."""
        try:
            self.follow_marks()
        except StoreError as error:
            if str(error) != self._marks_fault:  # It is looked at several times a second.
                on_error(error)
            self._marks_fault = str(error)
        for table in TABLES.values():
            folder = self.store.path / table.name
            known, present = self._inodes(table), _inodes_in(folder)
            for name in sorted(name for name in present if present[name] != known.get(name)):
                self._add(table, folder / name, present[name], on_error, pending)
            if gone := known.keys() - present.keys():
                with self.database:
                    self._forget(table, gone)

    def follow_marks(self) -> None:
        marks.follow_marks(self.database, self.store.path)

    def records(
        self, subjects: Collection[str], on_error: OnError, read: _Read = files.read_records
    ) -> Iterator[Record]:
        """The records of some traces or plain runs, each at least once."""
        for table in RECORD_TABLES:
            yield from self._look_up(table, subjects, read, on_error)

    def latest(
        self, table: Table, subjects: Collection[str], on_error: OnError
    ) -> dict[str, files.DerivedRow]:
        """The last stored trajectory or result of each run of some subjects, by run key."""
        rows = self._look_up(table, subjects, files.read_derived, on_error)
        return {row.provenance.run_key: row for row in sorted(rows, key=lambda row: row.stored_ns)}

    def input_digests(self, subjects: Collection[str]) -> dict[str, set[str]]:
        """What the current results of some subjects were made from."""
        digests: dict[str, set[str]] = {}
        query = f"SELECT subject, input_digest FROM runs WHERE subject IN {EACH}"
        for subject, digest in self.database.execute(query, [listed(subjects)]):
            digests.setdefault(subject, set()).add(digest)
        return digests

    def conversation(
        self, conversation_id: str, from_ns: int, to_ns: int, before: int = 0, after: int = 0
    ) -> set[str]:
        """The traces of a conversation's scored turns between two times, and of a number on either side."""
        turns = "SELECT trace_id FROM runs WHERE conversation_id = ?1 AND trace_id NOT NULL"
        rows = self.database.execute(
            f"""{turns} AND time_ns BETWEEN ?2 AND ?3
            UNION SELECT * FROM ({turns} AND time_ns < ?2 ORDER BY time_ns DESC LIMIT ?4)
            UNION SELECT * FROM ({turns} AND time_ns > ?3 ORDER BY time_ns LIMIT ?5)""",
            [conversation_id, from_ns, to_ns, before, after],
        )
        return {trace_id for (trace_id,) in rows}

    def files(self, table: Table, subjects: Collection[str] | None = None) -> list[IndexedFile]:
        """A table's files, or those that hold some subjects, oldest first."""
        holding = "" if subjects is None else f"AND id IN (SELECT file FROM places WHERE subject IN {EACH})"
        rows = self.database.execute(
            f"SELECT name, inode, raw_bytes FROM files WHERE +folder = ? {holding} ORDER BY id",
            [table.name] if subjects is None else [table.name, listed(subjects)],
        )
        return [IndexedFile(self.store.path / table.name / name, *rest) for name, *rest in rows]

    def file_at(self, table: Table, path: Path) -> IndexedFile | None:
        """None for a file that has not been taken in as it now is."""
        query = "SELECT inode, raw_bytes FROM files WHERE folder = ? AND name = ? AND inode = ?"
        found = self.database.execute(query, [table.name, path.name, str(path.stat().st_ino)]).fetchone()
        return IndexedFile(path, *found) if found else None

    def erase(self, subjects: Collection[str], spared_keys: Collection[str]) -> None:
        """Leave nothing of some subjects' runs, not even in free pages or the log."""
        these = [listed(subjects)]
        texts = f"texts WHERE subject IN {EACH} AND run_key NOT IN {EACH}"
        with self.database:
            self.database.execute(
                f"DELETE FROM runs WHERE id IN (SELECT id FROM {texts})", [*these, listed(spared_keys)]
            )
            self.database.execute(f"DELETE FROM {texts}", [*these, listed(spared_keys)])
            for name in ("places", "subjects", "pending"):
                wholly = f"subject IN {EACH} AND subject NOT IN (SELECT subject FROM texts)"
                self.database.execute(f"DELETE FROM {name} WHERE {wholly}", these)
        self.follow_marks()
        self.database.execute("VACUUM")
        if self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise StoreError(f"a reader keeps the log of the index in {self.store.path} from being emptied")

    def replace(self, table: Table, old: Sequence[IndexedFile], new: Path | None) -> None:
        """Delete files whose rows are now in `new`, or are no longer wanted."""
        names = [table.name, listed(file.path.name for file in old)]
        with self.database:
            if new is not None:
                with files.opened(new) as (_, file):
                    new_id = self._register(table, new.name, str(new.stat().st_ino), _raw_bytes(file))
                move = f"UPDATE OR IGNORE places SET file = ? WHERE file IN (SELECT id FROM {_NAMED})"
                self.database.execute(move, [new_id, *names])
            self.database.execute(f"DELETE FROM {_NAMED}", names)
        for part in old:
            with suppress(FileNotFoundError):
                if str(part.path.stat().st_ino) == part.inode:
                    part.path.unlink()

    def set_aside(self, table: Table, file: IndexedFile) -> None:
        """Keep a damaged file out of merges."""
        with self.database:
            update = "UPDATE files SET raw_bytes = NULL WHERE folder = ? AND name = ?"
            self.database.execute(update, [table.name, file.path.name])

    def note(self, **readings: float) -> None:
        with self.database:
            self.database.executemany("REPLACE INTO readings VALUES (?, ?)", readings.items())

    def readings(self) -> dict[str, float]:
        return dict(self.database.execute("SELECT name, value FROM readings"))

    def _inodes(self, table: Table) -> dict[str, str]:
        return dict(self.database.execute("SELECT name, inode FROM files WHERE folder = ?", [table.name]))

    def _add(self, table: Table, path: Path, inode: str, on_error: OnError, pending: Pending | None) -> None:
        try:
            with self.database, files.opened(path) as (_, file):
                file_id = self._register(table, path.name, inode, _raw_bytes(file))
                for group in range(file.num_row_groups):
                    subjects = files.subjects_of(file, group)
                    self._place(table, file_id, subjects, files.read_group(file, group, [files.STORED_NS]))
                    if table.derived:
                        summaries.add(self.database, table, file, group)
                    elif pending and table is not INPUTS:
                        pending.add(Counter(subjects))
        except FileNotFoundError:
            pass
        except StoreError as error:
            on_error(error)
            with self.database:
                self._register(table, path.name, inode, None)

    def _register(self, table: Table, name: str, inode: str, raw_bytes: int | None) -> int | None:
        insert = "REPLACE INTO files (folder, name, inode, raw_bytes) VALUES (?, ?, ?, ?)"
        return self.database.execute(insert, [table.name, name, inode, raw_bytes]).lastrowid

    def _place(self, table: Table, file_id: int | None, subjects: list[str], times: Any) -> None:
        stored = dict(zip(subjects, times[files.STORED_NS].to_pylist(), strict=True))
        self.database.executemany(
            "INSERT OR IGNORE INTO places VALUES (?, ?)", ((s, file_id) for s in stored)
        )
        # Scoring a trace again doesn't make it younger.
        known = "NOTHING" if table.derived else "UPDATE SET stored_ns = max(stored_ns, excluded.stored_ns)"
        self.database.executemany(
            f"INSERT INTO subjects VALUES (?, ?) ON CONFLICT DO {known}", stored.items()
        )

    def _forget(self, table: Table, names: Collection[str]) -> None:
        self.database.execute(f"DELETE FROM {_NAMED}", [table.name, listed(names)])
        if table is RESULTS:
            kept = "SELECT subject FROM places JOIN files ON id = file WHERE folder = ?"
            self.database.execute(f"DELETE FROM runs WHERE subject NOT IN ({kept})", [table.name])

    def _look_up(
        self, table: Table, subjects: Collection[str], read: _Read, on_error: OnError
    ) -> Iterator[Any]:
        wanted = frozenset(subjects)
        done: set[Path] = set()
        for attempt in range(_LOOKUP_ATTEMPTS):
            paths = [file.path for file in self.files(table, wanted)]
            for path in paths:
                try:
                    if path not in done:
                        yield from read(path, wanted)
                except FileNotFoundError:  # merged meanwhile, and the index says into what
                    continue
                except StoreError as error:
                    on_error(error)
                done.add(path)
            if done.issuperset(paths):
                return
            time.sleep(0.01 * attempt)


def _inodes_in(folder: Path) -> dict[str, str]:
    try:
        with os.scandir(folder) as entries:
            finished = (
                entry for entry in entries if entry.name.endswith(".parquet") and entry.name[0] != "."
            )
            return {entry.name: str(entry.inode()) for entry in finished}
    except FileNotFoundError:
        return {}


def _raw_bytes(file: Any) -> int:
    return sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
