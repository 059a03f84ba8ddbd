"""The running totals behind /metrics. They only grow: a run counts again for what is new when it changes."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Mapping

from groundspan.pipeline.index.database import EACH, listed

OTHER = "(other)"

# Each is a time series, and a sender may make up names without end.
_MOST_AGENTS = 200
_MOST_SOURCES = 1_000
_LONGEST_NAME = 200

Counts = dict[tuple[str, str, str, str], float]
"""By a family such as `runs`; its verdict, check or direction; and a finding's severity and fingerprint."""


def counts_of(database: sqlite3.Connection, runs: Collection[int]) -> dict[int, Counts]:
    these = [listed(runs)]
    query = f"SELECT id, verdict, input_tokens, output_tokens, duration_ms FROM runs WHERE id IN {EACH}"
    counts: dict[int, Counts] = {
        run: {
            ("runs", verdict, "", ""): 1,
            ("tokens", "input", "", ""): taken or 0,
            ("tokens", "output", "", ""): given or 0,
            ("timed", "", "", ""): duration_ms is not None,
            ("milliseconds", "", "", ""): duration_ms or 0,
        }
        for run, verdict, taken, given, duration_ms in database.execute(query, these)
    }
    query = f"SELECT run, name, severity, fingerprint, count(*) FROM findings WHERE run IN {EACH}"
    for run, check, severity, fingerprint, count in database.execute(f"{query} GROUP BY 1, 2, 3, 4", these):
        counts[run]["findings", check, severity, fingerprint] = count
    return counts


def count_again(database: sqlite3.Connection, before: Mapping[int, Counts]) -> None:
    """Add what some runs now have beyond the counts that they had."""
    now = counts_of(database, before)
    fresh: dict[tuple[str | None, ...], Counts] = defaultdict(lambda: defaultdict(float))
    query = f"SELECT id, agent, version, model FROM runs WHERE id IN {EACH} AND NOT is_variant"
    for run, *names in database.execute(query, [listed(before)]):
        for key, amount in now[run].items():
            if (more := amount - before[run].get(key, 0)) > 0:
                fresh[tuple(names)][key] += more
    for named, counts in fresh.items():
        source = _source(database, *((name or "")[:_LONGEST_NAME] for name in named))
        database.executemany(
            "INSERT INTO totals VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET total = total + excluded.total",
            [(source, *key[:3], amount) for key, amount in counts.items()],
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
