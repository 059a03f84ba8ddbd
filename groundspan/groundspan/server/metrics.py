"""/metrics, in Prometheus's text format."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from groundspan.pipeline.index import Index, Pending, RunQueries
from groundspan.server.intake import Intake
from groundspan_core.result import Verdict

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})

Sample = tuple[dict[str, str], float]


def render(index: Index, intake: Intake, restarts: int) -> str:
    totals, readings = RunQueries(index).totals(), index.readings()
    waiting, _, lag = Pending(index.database).backlog()
    if intake.last_stored > (looked := readings.get("looked_at", time.time())):
        lag = max(lag, time.time() - looked)  # Spans that the scoring process has not even seen.

    def of(family: str) -> list[dict[str, Any]]:
        return [row for row in totals if row["family"] == family]

    def by(label: str, outcome: str) -> list[Sample]:
        return [({label: key}, count) for key, count in intake.counts(outcome).items()]

    families: dict[str, tuple[str, Iterable[Sample]]] = {
        "runs_total": ("Runs scored. A run counts again when its verdict changes.", _runs(of("runs"))),
        "findings_total": (
            "Findings in scored runs.",
            [
                (_source(row) | {"check": row["name"], "severity": row["severity"]}, row["total"])
                for row in of("findings")
            ],
        ),
        "tokens_total": (
            "Tokens of the agents' own model calls.",
            [(_source(row) | {"direction": row["name"]}, row["total"]) for row in of("tokens")],
        ),
        "run_seconds_total": (
            "How long the timed runs took.",
            [(_source(row), round(row["total"] / 1_000, 3)) for row in of("milliseconds")],
        ),
        "runs_timed_total": (
            "Runs whose duration is known.",
            [(_source(row), row["total"]) for row in of("timed")],
        ),
        "scoring_lag_seconds": ("How long the most overdue trace has waited.", [({}, round(lag, 3))]),
        "pending_traces": ("Traces that are open, or wait to be scored.", [({}, waiting)]),
        "records_stored_total": ("Spans and log records stored, with repeats.", by("signal", "stored")),
        "records_rejected_total": ("Spans and log records that were invalid.", by("signal", "rejected")),
        "requests_refused_total": ("Export requests refused, by HTTP status.", by("status", "refused")),
        "scorer_restarts_total": ("Times that the scoring process ended unasked.", [({}, restarts)]),
        "contract_broken": (
            "1 while the contract's file can't be loaded.",
            [({}, readings.get("broken", 0))],
        ),
        "forwarded_events_total": (
            "Evaluation events sent on, or given up.",
            [({"outcome": name}, readings[name]) for name in ("sent", "lost") if name in readings],
        ),
    }
    return "".join(
        line for name, family in families.items() for line in _lines(f"groundspan_{name}", *family)
    )


def _source(row: dict[str, Any]) -> dict[str, str]:
    return {"agent": row["agent"]} | {name: row[name] for name in ("version", "model") if row[name]}


def _runs(rows: list[dict[str, Any]]) -> Iterator[Sample]:
    """A series that starts at zero lets `increase` see an agent's first failure."""
    counted = {(row["source"], row["name"]): row["total"] for row in rows}
    for source, labels in {row["source"]: _source(row) for row in rows}.items():
        for verdict in get_args(Verdict):
            yield labels | {"verdict": verdict}, counted.get((source, verdict), 0)


def _lines(name: str, meaning: str, samples: Iterable[Sample]) -> Iterator[str]:
    yield f"# HELP {name} {meaning}\n# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}\n"
    for labels, value in samples:
        pairs = ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in labels.items())
        yield f"{name}{{{pairs}}} {value}\n" if pairs else f"{name} {value}\n"
