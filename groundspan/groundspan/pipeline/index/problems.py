"""Asks the index for what ranking problems needs, and what a mark on a whole problem would change."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import Any

from groundspan.pipeline.index.database import EACH, listed
from groundspan.pipeline.index.marks import VERDICT_BY_FINDINGS
from groundspan_core.marks import marked_severity
from groundspan_core.result import MarkKind
from groundspan_exporters.problems import Counts, Example, Occurrences, Ranking, bucket_seconds, rank
from groundspan_exporters.problems.ranking import STANDINGS
from groundspan_exporters.problems.significance import FEWEST_RUNS, leading_facets

_MOST_PROBLEMS = 200
_MOST_NAMED = 20
_STANDING = "CASE WHEN mark = 'false_alarm' THEN 2 WHEN severity = 'error' THEN 0 ELSE 1 END"


def ranking(database: sqlite3.Connection, chosen: str, by: Sequence[str]) -> Ranking:
    """`chosen` is a table of runs. Call it in a transaction that is rolled back."""
    runs, first, last = database.execute(
        f"SELECT count(*), min(iif(is_timed, time_ns, NULL)), max(iif(is_timed, time_ns, NULL)) FROM {chosen}"
    ).fetchone()
    size = bucket_seconds((last or 0) // 10**9 - (first or 0) // 10**9)
    bucket = f"time_ns / {size * 10**9} * {size}"
    everything = Counts(runs)
    everything.by_time.update(
        dict(database.execute(f"SELECT {bucket}, count(*) FROM {chosen} WHERE is_timed GROUP BY 1"))
    )

    # Beside a lone min(), SQLite takes the other columns from the row that has the minimum.
    database.execute(
        f"""CREATE TEMP TABLE hits AS
        SELECT problem, run, min({_STANDING}) AS standing, findings.rowid AS finding, run_id,
            iif(is_timed, time_ns, NULL) AS time_ns
        FROM findings CROSS JOIN {chosen} ON id = run WHERE severity != 'info' OR mark = 'false_alarm'
        GROUP BY 1, 2"""
    )
    database.execute("CREATE INDEX temp.hits_in_order ON hits (problem, standing, time_ns, run_id)")
    found = _occurrences(database)
    for problem, standing, second, count in database.execute(
        f"SELECT problem, standing, {bucket}, count(*) FROM hits WHERE time_ns NOT NULL GROUP BY 1, 2, 3"
    ):
        if each := found.get((problem, standing)):
            each.by_time[second] = count
    for problem, standing, key, value, count in database.execute(
        f"""SELECT problem, standing, key, value, count(*) FROM hits CROSS JOIN facets USING (run)
        GROUP BY 1, 2, 3, 4 HAVING count(*) >= {FEWEST_RUNS} OR key IN {EACH}""",
        [listed(by)],
    ):
        if each := found.get((problem, standing)):
            each.by_facet[key, value] = count
    keys = {*by, *(key for each in found.values() for key, _ in leading_facets(each))}
    for key, value, count in database.execute(
        f"""SELECT key, value, count(*) FROM facets CROSS JOIN {chosen} ON id = run
        WHERE key IN {EACH} GROUP BY 1, 2""",
        [listed(keys)],
    ):
        everything.by_facet[key, value] = count
    marked = f"SELECT name, mark FROM findings CROSS JOIN {chosen} ON id = run WHERE is_own_mark"
    return rank(everything, found.values(), Counter(database.execute(marked)), by)


def _occurrences(database: sqlite3.Connection) -> dict[tuple[str, int], Occurrences]:
    found = {}
    for problem, standing, runs, first, last in database.execute(
        f"""SELECT problem, standing, count(*), min(time_ns), max(time_ns) FROM hits GROUP BY 1, 2
        ORDER BY 2, 3 DESC, 1 LIMIT {len(STANDINGS) * _MOST_PROBLEMS}"""
    ).fetchall():
        check, title, *example = database.execute(
            """SELECT name, title, hits.run_id, findings.finding, message, run_key
            FROM hits JOIN findings ON findings.rowid = hits.finding JOIN texts ON texts.id = hits.run
            WHERE hits.problem = ? AND standing = ? ORDER BY time_ns DESC, hits.run_id DESC LIMIT 1""",
            [problem, standing],
        ).fetchone()
        found[problem, standing] = Occurrences(
            runs=runs,
            problem=problem,
            standing=STANDINGS[standing],
            check=check,
            title=title,
            example=Example(*example),
            first_ns=first,
            last_ns=last,
        )
    return found


def effect_of_mark(database: sqlite3.Connection, problem: str, kind: MarkKind) -> dict[str, Any]:
    """How many runs have the problem, and which would get another verdict if all of it had this mark."""
    database.create_function("marked_severity", 3, marked_severity, deterministic=True)
    severity = "iif(problem = ?1 AND NOT is_own_mark, marked_severity(scored, ?2, prevented), severity)"
    fails = f"EXISTS (SELECT 1 FROM findings WHERE run = runs.id AND {severity} = 'error')"
    rows = database.execute(
        f"""SELECT id, run_id, verdict, {VERDICT_BY_FINDINGS.format(fails=fails)} FROM runs
        WHERE id IN (SELECT run FROM findings WHERE problem = ?1) AND NOT is_variant ORDER BY time_ns DESC""",
        [problem, kind],
    ).fetchall()
    changed = [row for row in rows if row[2] != row[3]]
    examples = []
    for number, run_id, verdict, becomes in changed[:_MOST_NAMED]:
        key, prompt = database.execute("SELECT run_key, prompt FROM texts WHERE id = ?", [number]).fetchone()
        examples.append(
            {"run_key": key, "run_id": run_id, "prompt": prompt, "verdict": verdict, "becomes": becomes}
        )
    return {"runs": len(rows), "changed": len(changed), "examples": examples}
