"""The running totals behind /metrics. They only grow: a run counts again for what is new when it changes."""

import sqlite3
from collections import Counter

OTHER = "(other)"

# Each is a time series, and a sender may make up names without end.
_MOST_AGENTS = 200
_MOST_SOURCES = 1_000
_LONGEST_NAME = 200

Counted = tuple[str, str, str, str]
"""A family such as `runs`; its verdict, check or direction; and a finding's severity and fingerprint."""


def counts_of(database: sqlite3.Connection, run: int) -> Counter[Counted]:
    query = (
        "SELECT verdict, input_tokens, output_tokens, duration_ms FROM runs WHERE id = ? AND NOT is_variant"
    )
    if not (row := database.execute(query, [run]).fetchone()):
        return Counter()
    verdict, taken, given, duration_ms = row
    query = "SELECT 'findings', name, severity, fingerprint FROM findings WHERE run = ?"
    counts: Counter[Counted] = Counter(database.execute(query, [run]))
    amounts = {
        ("runs", verdict): 1,
        ("tokens", "input"): taken,
        ("tokens", "output"): given,
        ("timed", ""): duration_ms is not None,
        ("milliseconds", ""): duration_ms,
    }
    counts.update({(*key, "", ""): amount for key, amount in amounts.items() if amount})
    return counts


def count_again(database: sqlite3.Connection, run: int, before: Counter[Counted]) -> None:
    if fresh := counts_of(database, run) - before:
        names = database.execute("SELECT agent, version, model FROM runs WHERE id = ?", [run]).fetchone()
        source = _source(database, *((name or "")[:_LONGEST_NAME] for name in names))
        database.executemany(
            "INSERT INTO totals VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET total = total + excluded.total",
            [(source, *key[:3], amount) for key, amount in fresh.items()],
        )


def _source(database: sqlite3.Connection, agent: str, version: str, model: str) -> int:
    find = "SELECT id FROM sources WHERE agent = ? AND version = ? AND model = ?"
    if not (found := database.execute(find, [agent, version, model]).fetchone()):
        query = "SELECT count(*), count(DISTINCT agent), max(agent = ?) FROM sources"
        sources, agents, is_known = database.execute(query, [agent]).fetchone()
        if agents >= _MOST_AGENTS and not is_known:
            agent, version, model = OTHER, "", ""
        elif sources >= _MOST_SOURCES:
            version = model = OTHER
        database.execute("INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, ?)", [agent, version, model])
        found = database.execute(find, [agent, version, model]).fetchone()
    return int(found[0])
