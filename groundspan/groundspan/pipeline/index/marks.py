"""Keeps the index's severities and verdicts in step with the store's marks."""

import sqlite3
from pathlib import Path

from groundspan.pipeline.index import totals
from groundspan.pipeline.index.database import EACH, listed
from groundspan_core.marks import marked_severity
from groundspan_core.store.marks import read_marks

VERDICT_BY_FINDINGS = "CASE WHEN {fails} THEN 'fail' WHEN is_undecided THEN 'unscored' ELSE 'pass' END"


def target_of(subject: str, finding_id: str) -> str:
    """A problem's key has no slash, so one column holds both."""
    return f"{subject}/{finding_id}"


def follow_marks(database: sqlite3.Connection, store: Path) -> None:
    """Any thread or process may call it, also while results are being indexed."""
    if _wanted(store) == _known(database):
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        wanted = _wanted(store)  # Again under the lock, so that no older reading overwrites a newer.
        changed = listed(target for target, _ in wanted ^ _known(database))
        database.execute("DELETE FROM marks")
        database.executemany("REPLACE INTO marks VALUES (?, ?)", wanted)
        query = f"SELECT DISTINCT run FROM findings WHERE target IN {EACH} OR problem IN {EACH}"
        runs = [run for (run,) in database.execute(query, [changed, changed])]
        before = totals.counts_of(database, runs)
        for run in runs:
            mark_findings(database, run)
        totals.count_again(database, before)


def mark_findings(database: sqlite3.Connection, run: int) -> None:
    """Does to one run what `Marks.apply` does to a result."""
    rows = database.execute(
        """SELECT f.rowid, scored, prevented, own.kind, wide.kind, mark FROM findings AS f
        LEFT JOIN marks AS own ON own.target = f.target LEFT JOIN marks AS wide ON wide.target = problem
        WHERE run = ?""",
        [run],
    ).fetchall()
    changes = [
        (own or wide, bool(own), marked_severity(scored, own or wide, prevented), row)
        for row, scored, prevented, own, wide, before in rows
        if own or wide or before
    ]
    if changes:
        database.executemany(
            "UPDATE findings SET mark = ?, is_own_mark = ?, severity = ? WHERE rowid = ?", changes
        )
        fails = "EXISTS (SELECT 1 FROM findings WHERE run = ?1 AND severity = 'error')"
        database.execute(
            f"UPDATE runs SET verdict = {VERDICT_BY_FINDINGS.format(fails=fails)} WHERE id = ?1", [run]
        )


def _wanted(store: Path) -> set[tuple[str, str]]:
    return {
        (
            target_of(mark.trace_id or mark.run_id or "", mark.finding) if mark.finding else mark.problem,
            mark.kind,
        )
        for mark in read_marks(store).all
    }


def _known(database: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(database.execute("SELECT target, kind FROM marks"))
