"""Results as `gen_ai.evaluation.result` events, each tied to the span that it judges."""

import time
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from groundspan_core.attributes import RUN_ID
from groundspan_core.jsontext import valid_text
from groundspan_core.result import Result
from groundspan_core.span import LogRecord

EVENT_NAME: Final = "gen_ai.evaluation.result"

_NAME = "gen_ai.evaluation.name"
_VALUE = "gen_ai.evaluation.score.value"
_LABEL = "gen_ai.evaluation.score.label"
_EXPLANATION = "gen_ai.evaluation.explanation"
_LONGEST_TEXT = 2_000


class Evaluation(NamedTuple):
    trace_id: str | None
    span_id: str | None
    time_ns: int
    attributes: dict[str, str | float]


def is_our_evaluation(record: LogRecord) -> bool:
    return record.event_name == EVENT_NAME and RUN_ID in record.attributes


def evaluations(result: Result) -> Iterator[Evaluation]:
    """One for the verdict, one for each score that applies, and one for each finding."""
    now = time.time_ns()
    of_run = {
        RUN_ID: result.run_id,
        "gen_ai.agent.name": result.name,
        "gen_ai.conversation.id": result.conversation_id,
    }

    def event(span_id: str | None, attributes: dict[str, Any]) -> Evaluation:
        given = {
            key: valid_text(value[:_LONGEST_TEXT]) if isinstance(value, str) else value
            for key, value in (attributes | of_run).items()
            if value not in (None, "")
        }
        return Evaluation(result.trace_id, span_id or result.span_id, now, given)

    reasons = [finding.message for finding in result.errors] or result.undecided
    value = {"pass": 1.0, "fail": 0.0}.get(result.verdict)
    yield event(
        None, {_NAME: "verdict", _LABEL: result.verdict, _VALUE: value, _EXPLANATION: "\n".join(reasons)}
    )
    for name, score in result.scores.items():
        if score is not None:
            yield event(None, {_NAME: name, _VALUE: float(score)})
    for finding in result.findings:
        described = {_NAME: finding.check, _LABEL: finding.severity, _EXPLANATION: finding.message}
        yield event(finding.span_id, described | {"groundspan.finding.fingerprint": finding.fingerprint})
