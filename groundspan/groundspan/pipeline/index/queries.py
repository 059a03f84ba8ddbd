"""Lists and counts of the current runs, and one run in full."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, get_args

from groundspan.pipeline.index import problems
from groundspan.pipeline.index.catalog import Index
from groundspan.pipeline.index.database import EACH, listed
from groundspan_core.errors import StoreError
from groundspan_core.result import MarkKind, Verdict
from groundspan_core.selection import Facet
from groundspan_core.store.marks import read_marks
from groundspan_core.store.tables import RESULTS, TRAJECTORIES
from groundspan_exporters.problems import Ranking, bucket_seconds
from groundspan_exporters.titles import titles_of

VERDICTS: tuple[str, ...] = get_args(Verdict)

_MOST_GROUPS = 200
_MOST_KEYS = 50
_BY_VERDICT = ", ".join(f"count(*) FILTER (WHERE verdict = '{name}') AS {name}" for name in VERDICTS)
_TALLY = f"count(*) AS runs, {_BY_VERDICT}, avg(score) AS score"
_SUMS = ", ".join(
    f"CAST(total({name}) AS INTEGER) AS {name}"
    for name in ("input_tokens", "output_tokens", "verified", "unverified", "faulty")
)
_USAGE = f"{_SUMS}, avg(duration_ms) AS mean_duration_ms"
_WORDS = "(result_words || run_words)"
_START_OF_ID = re.compile("[0-9a-f]{8,}")

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class RunFilter:
    """A run must match every field that is set, and of a field's values any one."""

    verdict: tuple[str, ...] = ()
    agent: tuple[str, ...] = ()
    version: tuple[str, ...] = ()
    trace_id: tuple[str, ...] = ()
    conversation_id: tuple[str, ...] = ()
    check: tuple[str, ...] = ()
    severity: tuple[str, ...] = ()
    fingerprint: tuple[str, ...] = ()
    problem: tuple[str, ...] = ()
    mark: tuple[str, ...] = ()
    facets: tuple[Facet, ...] = ()
    """Models and labels."""
    arrived_after_ns: int | None = None
    since_ns: int | None = None
    until_ns: int | None = None
    text: str = ""
    """Words that must all occur, in any case, also inside longer ones. A number must be whole."""

    def sql(self) -> tuple[str, list[Any]]:
        """A condition on `runs`, and its parameters."""
        names = ("verdict", "agent", "version", "trace_id", "conversation_id")
        of_run = [_one_of(name, getattr(self, name)) for name in names if getattr(self, name)]
        limits = {
            "time_ns >= ?": self.since_ns,
            "time_ns < ?": self.until_ns,
            "arrived_ns > ?": self.arrived_after_ns,
        }
        of_run += [(test, limit) for test, limit in limits.items() if limit is not None]
        asked = {
            "name": self.check,
            "severity": self.severity,
            "fingerprint": self.fingerprint,
            "problem": self.problem,
            "mark": self.mark,
        }
        of_finding = [_one_of(name, values) for name, values in asked.items() if values]
        of_text = [test for word in self.text.casefold().split() for test in _holds_word(word)]

        conditions = [test for test, _ in of_run]
        for source, tests in (("run FROM findings", of_finding), ("id FROM texts", of_text)):
            if tests:
                conditions.append(f"id IN (SELECT {source} WHERE {' AND '.join(test for test, _ in tests)})")
        values = [value for _, value in (*of_run, *of_finding, *of_text)]
        for key in dict(self.facets):
            conditions.append(f"id IN (SELECT run FROM facets WHERE key = ? AND value IN {EACH})")
            values += [key, listed(value for other, value in self.facets if other == key)]
        return " AND ".join(conditions) or "1", values


def _holds_word(word: str) -> Iterator[tuple[str, str | int]]:
    """So `user3` doesn't find `user31`. The start of a random id, as the terminal prints it, finds the id."""
    yield f"instr({_WORDS}, ?)", word
    before, after = ("[^0-9]" * (edge in "0123456789") for edge in (word[0], word[-1]))
    if (before or after) and not _START_OF_ID.fullmatch(word):
        literal = re.sub(r"[*?\[]", r"[\g<0>]", word)
        yield f"{_WORDS} GLOB ?", f"*{before}{literal}{after}*"


def _one_of(column: str, values: tuple[str, ...]) -> tuple[str, str | int]:
    return f"{column} IN {EACH}", listed(values)


class RunQueries:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._database = index.database

    def page(self, wanted: RunFilter, limit: int, after: tuple[int, int] | None = None) -> Json:
        """Runs, newest first. `next` is the `after` of the following page, which new runs don't shift."""
        # A search is worth doing only once. Other filters are quicker beside the order by time.
        searched, tested = (wanted, RunFilter()) if wanted.text else (RunFilter(), wanted)
        condition, values = tested.sql()
        with self._chosen(searched) as chosen:
            (total,) = self._database.execute(
                f"SELECT count(*) FROM {chosen} WHERE {condition}", values
            ).fetchone()
            runs = self._rows(
                f"""SELECT id, run_key, run_id, trace_id, conversation_id, agent, version, model, verdict,
                score, time_ns, duration_ms, input_tokens, output_tokens, verified, unverified, prompt,
                answer, (SELECT message FROM findings WHERE run = id AND severity = 'error') AS reason FROM (
                    SELECT * FROM {chosen} WHERE {condition} {"AND (time_ns, id) < (?, ?)" if after else ""}
                    ORDER BY time_ns DESC, id DESC LIMIT ?
                ) JOIN texts USING (id) ORDER BY time_ns DESC, id DESC""",
                *values,
                *after or (),
                limit + 1,
            )
            following = (runs[limit - 1]["time_ns"], runs[limit - 1]["id"]) if len(runs) > limit else None
            for run in runs[:limit]:
                run["findings"] = self._rows(
                    """SELECT name AS "check", severity, problem, title, mark, count(*) AS count
                    FROM findings WHERE run = ? GROUP BY 1, 2, 3, 5""",
                    run.pop("id"),
                )
            (arrived,) = self._database.execute("SELECT coalesce(max(arrived_ns), 0) FROM runs").fetchone()
        return {"total": total, "runs": runs[:limit], "next": following, "arrived": str(arrived)}

    def counts(self, wanted: RunFilter, by: str | None = None) -> Json:
        """Verdicts, score and usage of the matching runs: in all, and by agent, version, time and `by`."""
        with self._chosen(wanted) as chosen:
            first, last = self._database.execute(
                f"SELECT min(time_ns), max(time_ns) FROM {chosen}"
            ).fetchone()
            bucket = bucket_seconds(((last or 0) - (first or 0)) / 1e9)
            most = f"ORDER BY runs DESC, 1, 2 LIMIT {_MOST_GROUPS}"
            return {
                **self._rows(f"SELECT {_TALLY}, {_USAGE} FROM {chosen}")[0],
                "by_agent": self._rows(f"SELECT agent, {_TALLY}, {_USAGE} FROM {chosen} GROUP BY 1 {most}"),
                "by_version": self._rows(
                    f"SELECT agent, version, {_TALLY}, {_USAGE} FROM {chosen} GROUP BY 1, 2 {most}"
                ),
                "keys": self._keys(),
                "by_value": self._rows(
                    f"""SELECT value, {_TALLY}, {_USAGE} FROM facets CROSS JOIN {chosen} ON id = run
                    WHERE key = ? GROUP BY 1 {most}""",
                    by,
                ),
                "by_check": self._rows(
                    f"""SELECT name AS "check", severity, count(*) AS findings, count(DISTINCT run) AS runs
                    FROM findings CROSS JOIN {chosen} ON id = run GROUP BY 1, 2 {most}"""
                ),
                "bucket_seconds": bucket,
                "by_time": self._rows(
                    f"SELECT time_ns / ?1 * ?1 AS time_ns, {_TALLY} FROM {chosen} GROUP BY 1", bucket * 10**9
                ),
            }

    def problems(self, wanted: RunFilter, by: Sequence[str] = ()) -> Ranking:
        with self._chosen(wanted) as chosen:
            return problems.ranking(self._database, chosen, by)

    def effect_of_mark(self, problem: str, kind: MarkKind) -> Json:
        return problems.effect_of_mark(self._database, problem, kind)

    def run(self, name: str) -> Json | None:
        """A run's trajectory and result, by its key, else the newest with that run id or trace id."""
        for column in ("run_key", "run_id", "runs.subject"):
            query = f"SELECT run_key, runs.subject FROM runs JOIN texts USING (id) WHERE {column} = ?"
            if found := self._database.execute(f"{query} ORDER BY time_ns DESC LIMIT 1", [name]).fetchone():
                break
        else:
            return None
        key, subject = found
        errors: list[StoreError] = []
        result, trajectory = (
            self._index.latest(table, [subject], errors.append).get(key) for table in (RESULTS, TRAJECTORIES)
        )
        if errors and not (result and trajectory):
            raise errors[0]
        if result is None:
            return None
        return {
            "run_key": key,
            "result": read_marks(self._index.store.path).apply(result.value),
            "titles": titles_of(result.value),
            "trajectory": trajectory and trajectory.value,
            "provenance": result.provenance,
        }

    def totals(self) -> list[Json]:
        """How much there has ever been, by `agent`, `version`, `model`, `family`, `name` and `severity`."""
        return self._rows("SELECT * FROM totals JOIN sources ON id = source")

    def _keys(self) -> list[str]:
        """Hops from key to key along the index, however many runs there are."""
        rows = self._database.execute(
            f"""WITH RECURSIVE found (key) AS (
                SELECT min(key) FROM facets UNION ALL
                SELECT (SELECT min(key) FROM facets WHERE key > found.key) FROM found WHERE key NOT NULL
            ) SELECT key FROM found WHERE key NOT NULL LIMIT {_MOST_KEYS}"""
        )
        return [key for (key,) in rows]

    @contextmanager
    def _chosen(self, wanted: RunFilter) -> Iterator[str]:
        """A table of the matching runs, which stands still. A probe's reruns never match."""
        self._database.execute("BEGIN")
        try:
            if wanted == RunFilter():
                yield "(SELECT * FROM runs WHERE NOT is_variant)"
            else:
                condition, values = wanted.sql()
                self._database.execute("CREATE TEMP TABLE matches (id INTEGER PRIMARY KEY)")
                self._database.execute(f"INSERT INTO matches SELECT id FROM runs WHERE {condition}", values)
                yield "(SELECT * FROM matches CROSS JOIN runs USING (id) WHERE NOT is_variant)"
        finally:
            self._database.rollback()

    def _rows(self, query: str, *values: Any) -> list[Json]:
        cursor = self._database.execute(query, values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]
