"""What the index keeps of each run's current result and trajectory."""

import sqlite3
from collections import Counter
from typing import Any

from groundspan_core.probe import is_variant
from groundspan_core.store.files import STORED_NS, read_group
from groundspan_core.store.tables import RESULTS, Table

OTHER_AGENTS = "(other)"

_MOST_AGENTS = 200  # Each is a time series, and a sender may make up names without end.
_SEARCHED_CHARACTERS = 1_000
_SHOWN_CHARACTERS = 200
_IDENTITY = ["run_key", "run_id", "trace_id", STORED_NS]
_OF_TRAJECTORY = [*_IDENTITY, "prompt", "final_answer", "tool_calls.list.element.name"]
_OF_RESULT = [
    *_IDENTITY,
    *("conversation_id", "name", "version", "labels", "verdict", "scores", "start_ns", "input_digest"),
    *(f"findings.list.element.{field}" for field in ("check", "severity", "fingerprint", "message")),
]

Row = dict[str, Any]


def add(database: sqlite3.Connection, table: Table, file: Any, group: int) -> None:
    """Take in one row group. The outcome doesn't depend on the order of files, or on repeats."""
    columns, add_row = (_OF_RESULT, _add_result) if table is RESULTS else (_OF_TRAJECTORY, _add_trajectory)
    for row in read_group(file, group, columns).to_pylist():
        subject = row.get("trace_id") or row["run_id"]
        database.execute(
            "INSERT OR IGNORE INTO texts (run_key, subject) VALUES (?, ?)", [row["run_key"], subject]
        )
        (number,) = database.execute("SELECT id FROM texts WHERE run_key = ?", [row["run_key"]]).fetchone()
        add_row(database, number, subject, row)


def _add_trajectory(database: sqlite3.Connection, number: int, _subject: str, row: Row) -> None:
    prompt, answer = row.get("prompt"), row.get("final_answer")
    tools = " ".join(dict.fromkeys(call["name"] for call in row.get("tool_calls") or ()))
    shown = [text and text[:_SHOWN_CHARACTERS] for text in (prompt, answer)]
    database.execute(
        "UPDATE texts SET run_words = ?, prompt = ?, answer = ?, stored_ns = ?4 "
        "WHERE id = ?5 AND stored_ns < ?4",
        [_words(prompt, answer, tools), *shown, row[STORED_NS], number],
    )


def _add_result(database: sqlite3.Connection, number: int, subject: str, row: Row) -> None:
    run_id, trace_id, stored_ns = row["run_id"], row.get("trace_id"), row[STORED_NS]
    verdict_before = None
    query = "SELECT id, run_id, verdict, stored_ns FROM runs WHERE subject = ?"
    for other, other_id, verdict, other_ns in database.execute(query, [subject]).fetchall():
        # A trace stands for its run only until the span that names the run arrives.
        if (other == number and other_ns >= stored_ns) or (run_id == trace_id and other_ns > stored_ns):
            return
        if other == number or (other_id == trace_id and other_ns < stored_ns):
            verdict_before, replaced = verdict, other
    found = row.get("findings") or ()
    findings = [(each["check"], each["severity"], each.get("fingerprint")) for each in found]
    fresh = Counter(findings)
    if verdict_before:
        query = "SELECT name, severity, fingerprint FROM findings WHERE run = ?"
        fresh -= Counter(database.execute(query, [replaced]))
        database.execute("DELETE FROM runs WHERE id IN (?, ?)", [replaced, number])

    described = [row.get(name) for name in ("conversation_id", "name", "version", "verdict")]
    score = dict(row.get("scores") or ()).get("overall_score")
    times = [row.get("start_ns") or stored_ns, stored_ns]
    is_rerun = is_variant(dict(row.get("labels") or ()))
    database.execute(
        "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [number, subject, run_id, trace_id, *described, score, *times, row["input_digest"], is_rerun],
    )
    database.executemany("INSERT INTO findings VALUES (?, ?, ?, ?)", [(number, *each) for each in findings])
    labels = " ".join(f"{key}={value}" for key, value in row.get("labels") or ())
    messages = " ".join(f"{each['check']} {each['message']}" for each in found)
    words = _words(run_id, trace_id if trace_id != run_id else None, *described[:3], labels, messages)
    reason = next(
        (each["message"][:_SHOWN_CHARACTERS] for each in found if each["severity"] == "error"), None
    )
    database.execute("UPDATE texts SET result_words = ?, reason = ? WHERE id = ?", [words, reason, number])
    if is_rerun:
        return

    counted = [(check, severity, count) for (check, severity, _), count in fresh.items()]
    if row["verdict"] != verdict_before:
        counted.append((row["verdict"], "", 1))
    _count(database, row.get("name") or "", counted)


def _count(database: sqlite3.Connection, agent: str, counted: list[tuple[str, str, int]]) -> None:
    agent = agent[:_SHOWN_CHARACTERS]
    if not database.execute("SELECT 1 FROM totals WHERE agent = ?", [agent]).fetchone():
        (agents,) = database.execute("SELECT count(DISTINCT agent) FROM totals").fetchone()
        agent = agent if agents < _MOST_AGENTS else OTHER_AGENTS
    database.executemany(
        "INSERT INTO totals VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET total = total + excluded.total",
        [(agent, *each) for each in counted],
    )


def _words(*texts: str | None) -> str:
    return "".join(f"{text[:_SEARCHED_CHARACTERS]}\n" for text in texts if text).casefold()
