"""The index's database. All of it is derived from the Parquet files, so a new layout simply starts afresh."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Final

from groundspan_core.errors import StoreError

INDEX_FOLDER: Final = ".index"
EACH: Final = "(SELECT value FROM json_each(?))"
"""After `IN`, takes any number of values as the one parameter that `listed` makes."""

_NAME = "index.sqlite"
_LAYOUT = 3
_TABLES = """
-- `raw_bytes` is the size before compression, and null for a file that can't be read.
CREATE TABLE files (
    id INTEGER PRIMARY KEY, folder TEXT, name TEXT, inode TEXT, raw_bytes INTEGER, UNIQUE (folder, name)
);

-- A subject is a trace, or a run that has none.
CREATE TABLE subjects (subject TEXT PRIMARY KEY, stored_ns INTEGER) WITHOUT ROWID;
CREATE INDEX subjects_by_age ON subjects (stored_ns);
CREATE TABLE places (
    subject TEXT, file INTEGER REFERENCES files ON DELETE CASCADE, PRIMARY KEY (subject, file)
) WITHOUT ROWID;
CREATE INDEX places_by_file ON places (file);

CREATE TABLE pending (
    subject TEXT PRIMARY KEY, first REAL, last REAL, due REAL, records INTEGER, attempts INTEGER DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX pending_by_due ON pending (due);

-- Text stands apart from `runs`, which keeps counting quick. The two share their ids.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY, run_key TEXT UNIQUE, subject TEXT, stored_ns INTEGER DEFAULT 0,
    result_words TEXT DEFAULT '', run_words TEXT DEFAULT '', prompt TEXT, answer TEXT
);
CREATE INDEX texts_by_subject ON texts (subject);
-- `verdict` and `severity` are as the marks leave them. Unless `is_timed`, `time_ns` is when it was stored.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, subject TEXT, run_id TEXT, trace_id TEXT, conversation_id TEXT, agent TEXT,
    version TEXT, model TEXT, verdict TEXT, is_undecided INTEGER, score REAL, time_ns INTEGER,
    is_timed INTEGER, stored_ns INTEGER, arrived_ns INTEGER, input_digest TEXT, is_variant INTEGER,
    duration_ms REAL, input_tokens INTEGER, output_tokens INTEGER,
    verified INTEGER, unverified INTEGER, faulty INTEGER
);
CREATE INDEX runs_by_time ON runs (time_ns);
CREATE INDEX runs_by_arrival ON runs (arrived_ns);
CREATE INDEX runs_by_subject ON runs (subject);
CREATE INDEX runs_by_id ON runs (run_id);
CREATE INDEX runs_by_conversation ON runs (conversation_id, time_ns) WHERE conversation_id IS NOT NULL;
CREATE TABLE facets (
    run INTEGER REFERENCES runs ON DELETE CASCADE, key TEXT, value TEXT, PRIMARY KEY (run, key, value)
) WITHOUT ROWID;
CREATE INDEX facets_by_value ON facets (key, value);
CREATE TABLE findings (
    run INTEGER REFERENCES runs ON DELETE CASCADE, finding TEXT, target TEXT, name TEXT, fingerprint TEXT,
    problem TEXT, title TEXT, message TEXT, scored TEXT, severity TEXT, prevented INTEGER,
    mark TEXT, is_own_mark INTEGER DEFAULT 0
);
CREATE INDEX findings_by_run ON findings (run);
CREATE INDEX findings_by_target ON findings (target);
CREATE INDEX findings_by_problem ON findings (problem, severity);
CREATE TABLE marks (target TEXT PRIMARY KEY, kind TEXT) WITHOUT ROWID;

-- Running totals, which retention leaves alone.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY, agent TEXT, version TEXT, model TEXT, UNIQUE (agent, version, model)
);
CREATE TABLE totals (
    source INTEGER, family TEXT, name TEXT, severity TEXT, total NUMERIC,
    PRIMARY KEY (source, family, name, severity)
) WITHOUT ROWID;
-- What the writer tells readers in other processes.
CREATE TABLE readings (name TEXT PRIMARY KEY, value REAL) WITHOUT ROWID;
"""


def listed(values: Iterable[str | int]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


def connect(store: Path) -> sqlite3.Connection:
    database = sqlite3.connect(store / INDEX_FOLDER / _NAME, timeout=30)
    # A power cut may cost the last transactions, which the files then supply again.
    database.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
    return database


def prepare_index(store: Path) -> None:
    """Make the index, or replace one that is damaged or of another layout. Nobody may have it open."""
    folder = store / INDEX_FOLDER
    try:
        folder.mkdir(exist_ok=True)
        if _is_sound(store):
            return
        delete_index(store)
        with closing(connect(store)) as database:
            database.executescript(f"PRAGMA journal_mode = WAL; {_TABLES} PRAGMA user_version = {_LAYOUT}")
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"can't open the index in {folder}: {error}") from error


def delete_index(store: Path) -> None:
    """Nobody may have it open."""
    for path in (store / INDEX_FOLDER).glob(f"{_NAME}*"):
        path.unlink()


def _is_sound(store: Path) -> bool:
    try:
        with closing(connect(store)) as database:
            checks = [
                database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("user_version", "quick_check")
            ]
    except sqlite3.OperationalError:  # such as a full disk, which says nothing against the index
        raise
    except sqlite3.DatabaseError:
        return False
    return checks == [_LAYOUT, "ok"]
