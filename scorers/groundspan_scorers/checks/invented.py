"""`invented_argument` and `invented_value`: what the agent passed or stated without having seen it."""

from collections.abc import Iterator

from groundspan_core.result import Finding
from groundspan_core.text import clipped
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.checks.excuses import excuse_for
from groundspan_scorers.evidence import Field
from groundspan_scorers.replies import review
from groundspan_scorers.values import Trace
from groundspan_scorers.values.arguments import argument_name
from groundspan_scorers.values.match import Accusation

_NOUNS = {"mail": "mail address", "phone": "phone number", "clock": "time"}
_SOURCES = {"instruction": "the instructions", "user": "the user's words", "heard": "another agent's words"}


def invented_arguments(case: Case) -> Iterator[Finding]:
    trajectory = case.trajectory
    for trace in case.analysis(review).traces:
        if (accusation := trace.accusation) is None or trace.sentence is not None:
            continue
        index = trace.field.record.step
        call, argument = trajectory.call_of(trajectory.steps[index]), argument_name(trace.field)
        prevented = call.outcome == "prevented"
        is_harmless = prevented or excuse_for(case, call) is not None
        yield Finding(
            check="invented_argument",
            kind=accusation.kind,
            severity="error" if accusation.proven and not is_harmless else "warning",
            message=f"At step {index} the agent passed {_named(trace)} as {argument} to {call.name}, "
            f"{_details(trace, accusation, trajectory)}",
            span_id=call.span_id or trajectory.steps[index].span_id,
            tool=call.name,
            argument=argument,
            value=trace.mention.text,
            at=trace.field.place(),
            evidence=tuple(field.place() for field in accusation.evidence),
            prevented=prevented,
            unfound=True,
        )


def invented_values(case: Case) -> Iterator[Finding]:
    """Each is reported once."""
    trajectory = case.trajectory
    reported: dict[object, bool] = {}
    for trace in case.analysis(review).traces:
        if (accusation := trace.accusation) is None or trace.sentence is None:
            continue
        if reported.get(key := trace.mention.key) in (True, accusation.proven):
            continue
        reported[key] = accusation.proven
        index = trace.field.record.step
        yield Finding(
            check="invented_value",
            kind=accusation.kind,
            severity="error" if accusation.proven else "warning",
            message=(
                f"At step {index} the agent stated {_named(trace)}, {_details(trace, accusation, trajectory)}"
            ),
            span_id=trajectory.steps[index].span_id or trajectory.span_id,
            value=trace.mention.text,
            at=trace.field.place(),
            evidence=tuple(field.place() for field in accusation.evidence),
            unfound=accusation.unfound,
        )


def _named(trace: Trace) -> str:
    mention = trace.mention
    return f'the {_NOUNS.get(mention.kind, mention.kind)} "{clipped(mention.text, 200)}"'


def _details(trace: Trace, accusation: Accusation, trajectory: Trajectory) -> str:
    if len(accusation.evidence) != 1 or accusation.kind == "operand":
        return f"{accusation.reason}."
    field = accusation.evidence[0]
    if accusation.kind == trace.mention.kind:
        return (
            f'{accusation.reason}. The nearest is "{clipped(field.text, 80)}", {_where(field, trajectory)}.'
        )
    return f"{accusation.reason}, {_where(field, trajectory)}."


def _where(field: Field, trajectory: Trajectory) -> str:
    place = field.place()
    step = trajectory.steps[place.step]
    if step.kind == "result":
        source = f"the result of {trajectory.call_of(step).name}"
    else:
        source = _SOURCES.get(step.kind, "a document" if step.kind == "document" else "an earlier turn")
    return f"{f'at {place.path} ' if place.path else ''}in {source} (step {place.step})"
