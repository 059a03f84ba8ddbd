"""A result as evaluations, each tied to the span that it judges."""

import time
from collections.abc import Iterator
from hashlib import sha256
from typing import Final, NamedTuple

from groundspan_core.attributes import RUN_ID
from groundspan_core.jsontext import valid_text
from groundspan_core.result import Result
from groundspan_core.span import LogRecord

EVENT_NAME: Final = "gen_ai.evaluation.result"

_LONGEST_TEXT = 2_000


class Evaluation(NamedTuple):
    name: str
    key: str
    """The same when the run is scored again."""
    trace_id: str | None
    span_id: str | None
    run_span_id: str | None
    run_start_ns: int | None
    time_ns: int
    metadata: dict[str, str]
    """Under the names of attributes."""
    environment: str | None
    value: float | None = None
    label: str | None = None
    explanation: str | None = None
    by_model: bool = False


def is_our_evaluation(record: LogRecord) -> bool:
    return record.event_name == EVENT_NAME and RUN_ID in record.attributes


def evaluations(result: Result) -> Iterator[Evaluation]:
    """One for the verdict, one for each score that applies, and one for each finding."""
    about = {RUN_ID: result.run_id, "gen_ai.agent.name": result.name}
    about["gen_ai.conversation.id"] = result.conversation_id
    of_run = Evaluation(
        name="verdict",
        key=_key(result, "verdict"),
        trace_id=result.trace_id,
        span_id=result.span_id,
        run_span_id=result.span_id,
        run_start_ns=result.start_ns,
        time_ns=time.time_ns(),
        metadata={name: valid_text(text[:_LONGEST_TEXT]) for name, text in about.items() if text},
        environment=result.labels.get("environment"),
    )
    reasons = [finding.message for finding in result.errors] or result.undecided
    value = {"pass": 1.0, "fail": 0.0}.get(result.verdict)
    yield of_run._replace(value=value, label=result.verdict, explanation=_text("\n".join(reasons)))
    for name, score in result.scores.items():
        if score is not None:
            yield of_run._replace(name=name, key=_key(result, name), value=float(score))
    for finding in result.findings:
        yield of_run._replace(
            name=finding.check,
            key=_key(result, finding.check, finding.id),
            span_id=finding.span_id or result.span_id,
            metadata=of_run.metadata | {"groundspan.finding.fingerprint": finding.fingerprint},
            label=finding.severity,
            explanation=_text(finding.message),
            by_model=finding.tier == "judge",
        )


def _key(result: Result, *names: str) -> str:
    return sha256(ascii((result.trace_id, result.run_id, *names)).encode()).hexdigest()[:32]


def _text(text: str) -> str | None:
    return valid_text(text[:_LONGEST_TEXT]) or None
