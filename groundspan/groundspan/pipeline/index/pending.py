"""The traces that have records which no result has seen. It is on disk, so a backlog costs no memory."""

import sqlite3
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from groundspan.pipeline.index.database import EACH, listed

_ROUND_RECORDS = 3_000
_USUAL_RECORDS = 10
_FEW_TRACES = 24


class Suspicion(IntEnum):
    """What the rounds that never ended say against a trace. The `attempts` column holds it.

    There are few steps, since each costs a restart, or the whole wait for a run that hangs.
    """

    NONE = 0
    ONE_OF_MANY = 1
    ONE_OF_FEW = 2
    CULPRIT = 3
    """After that, it ended a round of its own."""


class Waiting(NamedTuple):
    trace_id: str
    age: float
    """Seconds since the first record that no result has seen."""
    suspicion: Suspicion


@dataclass(frozen=True)
class Pending:
    """A trace is due once it has been `quiet` for some seconds. One that never is, after `timeout`."""

    database: sqlite3.Connection
    quiet: float = 0
    timeout: float = 0

    def add(self, records: Mapping[str, int]) -> None:
        """Joins the caller's transaction, so that no file is indexed without its traces being due."""
        self.database.executemany(
            """INSERT INTO pending (subject, first, last, due, records) VALUES (?1, ?2, ?2, ?2 + ?3, ?5)
            ON CONFLICT DO UPDATE SET last = ?2, due = min(?2 + ?3, first + ?4), records = records + ?5""",
            ((trace, time.time(), self.quiet, self.timeout, count) for trace, count in records.items()),
        )

    def reopen(self, traces: Collection[str]) -> None:
        """Have traces scored again although their own records are the same."""
        self._change("UPDATE runs SET input_digest = NULL", traces)
        with self.database:
            self.add(dict.fromkeys(traces, _USUAL_RECORDS))

    def take(self, early: bool = False, workers: int = 1) -> list[Waiting]:
        """A round of due traces, longest due first. `early` doesn't wait for them to be quiet.

        The traces of a round that never ended come a few at a time, and those of such a few alone.
        """
        now, room = time.time(), workers * _ROUND_RECORDS
        rows = self.database.execute(
            "SELECT subject, first, attempts, records FROM pending WHERE due <= ? ORDER BY due LIMIT ?",
            [now + self.quiet * early, room // 4],
        ).fetchall()
        if not rows:
            return []
        suspicion = Suspicion(rows[0][2])
        most = {Suspicion.NONE: len(rows), Suspicion.ONE_OF_MANY: _FEW_TRACES}.get(suspicion, 1)
        taken: list[Waiting] = []
        for trace_id, first, _, records in [row for row in rows if row[2] == suspicion][:most]:
            room -= records
            if taken and room < 0:
                break
            taken.append(Waiting(trace_id, now - first, suspicion))
        # Noted beforehand, since a round that dies can note nothing.
        least = Suspicion.ONE_OF_MANY if len(taken) > _FEW_TRACES else Suspicion.ONE_OF_FEW
        raised = min(max(suspicion + 1, least), Suspicion.CULPRIT)
        self._change("UPDATE pending SET attempts = ?", [each.trace_id for each in taken], raised)
        return taken

    def finish(self, traces: Collection[str]) -> None:
        self._change("DELETE FROM pending", traces)

    def postpone(self, traces: Collection[str]) -> None:
        """Until their next record, or else their timeout."""
        self._change("UPDATE pending SET attempts = 0, due = first + ?", traces, self.timeout)

    def forgive(self) -> None:
        """Forget the rounds that never ended, when no trace is to blame for that."""
        with self.database:
            self.database.execute("UPDATE pending SET attempts = 0 WHERE attempts")

    def backlog(self) -> tuple[int, int, float]:
        """How many traces wait, how many of them are due, and for how many seconds the first has been."""
        now = time.time()
        query = "SELECT (SELECT count(*) FROM pending), count(*), min(due) FROM pending WHERE due <= ?"
        waiting, due, first = self.database.execute(query, [now]).fetchone()
        return waiting, due, now - (first or now)

    def _change(self, statement: str, traces: Collection[str], *values: float) -> None:
        if traces:
            with self.database:
                self.database.execute(f"{statement} WHERE subject IN {EACH}", [*values, listed(traces)])
