"""What the index keeps of each run's current result and trajectory."""

import sqlite3
import time
from functools import cache
from typing import Any

from groundspan.pipeline.index import totals
from groundspan.pipeline.index.marks import mark_findings, target_of
from groundspan_core.jsontext import valid_text
from groundspan_core.probe import is_variant
from groundspan_core.result import Result, Statements
from groundspan_core.selection import facets_of
from groundspan_core.store.files import STORED_NS, read_group
from groundspan_core.store.rows import EXACT, from_columns
from groundspan_core.store.tables import RESULTS, Table
from groundspan_core.text import clipped
from groundspan_exporters.search import result_words, run_words
from groundspan_exporters.titles import problem_title

_SHOWN_CHARACTERS = 200
_IDENTITY = ["run_key", "run_id", "trace_id", STORED_NS]
_OF_CALL = ("name", "arguments", "result")
_OF_TRAJECTORY = [*_IDENTITY, "prompt", "final_answer", *(f"tool_calls.list.element.{f}" for f in _OF_CALL)]
_OF_RESULT = [
    *("run_id", "trace_id", "conversation_id", "name", "version", "models", "labels", "start_ns", "verdict"),
    *("scores", "findings", "undecided", "statements", "duration_ms", "input_tokens", "output_tokens", EXACT),
]

Row = dict[str, Any]


def add(database: sqlite3.Connection, table: Table, file: Any, group: int) -> None:
    """Take in one row group. The outcome doesn't depend on the order of files, or on repeats."""
    if table is RESULTS:
        rows = read_group(file, group, [*_IDENTITY, "input_digest"]).to_pylist()
        counted: dict[int, totals.Counts] = {}
        for row, result in zip(rows, from_columns(Result, read_group(file, group, _OF_RESULT)), strict=True):
            _add_result(database, row, result, counted)
        totals.count_again(database, counted)
    else:
        database.executemany(
            """INSERT INTO texts (run_key, subject, stored_ns, run_words, prompt, answer)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO
            UPDATE SET stored_ns = ?3, run_words = ?4, prompt = ?5, answer = ?6 WHERE stored_ns < ?3""",
            map(_trajectory_texts, read_group(file, group, _OF_TRAJECTORY).to_pylist()),
        )


def _subject(row: Row) -> str:
    return str(row.get("trace_id") or row["run_id"])


def _number_of(database: sqlite3.Connection, row: Row) -> int:
    key = row["run_key"]
    found = database.execute("SELECT id FROM texts WHERE run_key = ?", [key]).fetchone()
    insert = "INSERT INTO texts (run_key, subject) VALUES (?, ?)"
    return found[0] if found else database.execute(insert, [key, _subject(row)]).lastrowid or 0


def _trajectory_texts(row: Row) -> tuple[Any, ...]:
    prompt, answer = row.get("prompt"), row.get("final_answer")
    calls = [(c["name"], c["arguments"] or "", c["result"] or "") for c in row.get("tool_calls") or ()]
    shown = [text and text[:_SHOWN_CHARACTERS] for text in (prompt, answer)]
    return row["run_key"], _subject(row), row[STORED_NS], run_words(prompt, answer, calls), *shown


def _add_result(
    database: sqlite3.Connection, row: Row, result: Result, counted: dict[int, totals.Counts]
) -> None:
    """Notes in `counted` what the totals hold of the run so far."""
    number = _number_of(database, row)
    run_id, trace_id, stored_ns, subject = row["run_id"], row.get("trace_id"), row[STORED_NS], _subject(row)
    replaced, arrived_ns = None, time.time_ns()
    query = "SELECT id, run_id, stored_ns, arrived_ns FROM runs WHERE subject = ?"
    for other, other_id, other_ns, other_arrival in database.execute(query, [subject]).fetchall():
        # A trace stands for its run only until the span that names the run arrives.
        if (other == number and other_ns >= stored_ns) or (run_id == trace_id and other_ns > stored_ns):
            return
        if other == number or (other_id == trace_id and other_ns < stored_ns):
            replaced, arrived_ns = other, other_arrival
    if replaced is None:
        counted[number] = {}
    else:
        counted[number] = counted.pop(replaced, totals.counts_of(database, [replaced])[replaced])
        database.execute("DELETE FROM runs WHERE id IN (?, ?)", [replaced, number])

    statements = result.statements or Statements()
    _insert(
        database,
        "runs",
        id=number,
        subject=subject,
        run_id=run_id,
        trace_id=trace_id,
        conversation_id=result.conversation_id,
        agent=result.name,
        version=result.version,
        model=", ".join(result.models) or None,
        verdict=result.verdict,
        is_undecided=bool(result.undecided),
        score=result.scores.get("overall_score"),
        time_ns=result.start_ns or stored_ns,
        is_timed=bool(result.start_ns),
        stored_ns=stored_ns,
        arrived_ns=arrived_ns,
        input_digest=row["input_digest"],
        is_variant=is_variant(result.labels),
        duration_ms=result.duration_ms,
        input_tokens=result.input_tokens,
        output_tokens=result.output_tokens,
        verified=statements.verified,
        unverified=statements.unverified,
        faulty=statements.faulty,
    )
    database.executemany(
        "INSERT OR IGNORE INTO facets VALUES (?, ?, ?)",
        [(number, valid_text(key), valid_text(value)) for key, value in facets_of(result)],
    )
    for finding in result.findings:
        _insert(
            database,
            "findings",
            run=number,
            finding=finding.id,
            target=target_of(subject, finding.id),
            name=finding.check,
            fingerprint=finding.fingerprint,
            problem=finding.problem,
            title=problem_title(finding),
            message=clipped(finding.message, _SHOWN_CHARACTERS),
            scored=finding.severity,
            severity=finding.severity,
            prevented=finding.prevented,
        )
    if result.findings:
        mark_findings(database, number)
    database.execute(
        "UPDATE texts SET result_words = ? WHERE id = ?", [valid_text(result_words(result)), number]
    )


def _insert(database: sqlite3.Connection, table: str, **cells: Any) -> None:
    statement = _insertion(table, *cells)
    try:
        database.execute(statement, tuple(cells.values()))
    except (UnicodeEncodeError, OverflowError):
        database.execute(statement, [_fitted(cell) for cell in cells.values()])


@cache
def _insertion(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def _fitted(cell: Any) -> Any:
    """SQLite holds neither a lone surrogate nor a 65-bit number."""
    if isinstance(cell, str):
        return valid_text(cell)
    return float(cell) if isinstance(cell, int) and abs(cell) >= 2**63 else cell
