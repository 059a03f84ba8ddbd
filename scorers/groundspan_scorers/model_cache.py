"""Remembers what a model said, so that the same question is paid for once."""

import json
import logging
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

_FILE = "tiers-1.sqlite"
_MOST_ENTRIES = 100_000
_LOCK_SECONDS = 10


class Cache:
    """Questions are kept only as digests. A cache that can't be used is reported once, and costs only time.

    Each use opens its own connection, so threads and processes can share one folder.
    """

    def __init__(self, folder: Path | None, most_entries: int = _MOST_ENTRIES) -> None:
        self._path = None if folder is None else folder / _FILE
        self._most_entries = most_entries

    def get(self, question: object) -> Any:
        """None when it was never answered."""
        if path := self._path:
            with self._guarded(), closing(_open(path)) as database:
                query = "SELECT answer FROM answers WHERE question = ?"
                for (answer,) in database.execute(query, (_digest(question),)):
                    return json.loads(answer)
        return None

    def put(self, question: object, answer: object, run_id: str | None = None) -> None:
        """Name the run when the answer may quote it, so that `forget` finds it."""
        if path := self._path:
            with self._guarded(), closing(_open(path)) as database, database:
                entry = (_digest(question), json.dumps(answer))
                newest = database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", entry).lastrowid
                database.execute("DELETE FROM answers WHERE rowid <= ? - ?", (newest, self._most_entries))
                if run_id is not None:
                    owner = (_digest(run_id), entry[0])
                    newest = database.execute("INSERT INTO owners VALUES (?, ?)", owner).lastrowid
                    database.execute("DELETE FROM owners WHERE rowid <= ? - ?", (newest, self._most_entries))

    def forget(self, run_ids: Collection[str]) -> None:
        """Erase what was said of some runs. Unlike the other uses, a failure raises."""
        if self._path and self._path.exists():
            with closing(_open(self._path)) as database:
                runs = set(map(_digest, run_ids))
                if owned := [
                    row for row in database.execute("SELECT run, question FROM owners") if row[0] in runs
                ]:
                    with database:
                        database.executemany("DELETE FROM answers WHERE question = ?2", owned)
                    database.execute("VACUUM")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, ValueError) as error:
            logging.getLogger("groundspan").warning("Going on without the cache %s: %s", self._path, error)
            self._path = None


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=_LOCK_SECONDS)
    try:
        database.execute("CREATE TABLE IF NOT EXISTS answers (question BLOB UNIQUE, answer TEXT)")
        database.execute("CREATE TABLE IF NOT EXISTS owners (run BLOB, question BLOB)")
    except sqlite3.Error:
        database.close()
        raise
    return database


def _digest(question: object) -> bytes:
    return sha256(json.dumps(question, sort_keys=True).encode()).digest()
