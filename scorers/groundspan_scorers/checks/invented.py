"""Values that the agent passed or stated without having seen them."""

from collections.abc import Iterator

from groundspan_core.result import Finding, Severity
from groundspan_core.text import clipped
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.claims import by_rules
from groundspan_scorers.failures import is_excused
from groundspan_scorers.values import Trace, provenance
from groundspan_scorers.values.arguments import argument_name
from groundspan_scorers.values.fields import Field
from groundspan_scorers.values.mention import NUMERIC
from groundspan_scorers.values.stance import is_about_the_user

_NOUNS = {"mail": "mail address", "phone": "phone number", "clock": "time"}
_SOURCES = {"instruction": "the instructions", "user": "the user's words", "heard": "another agent's words"}


def invented_arguments(case: Case) -> Iterator[Finding]:
    """Identifiers, links and addresses that the agent passed to a tool and had never seen."""
    trajectory = case.trajectory
    for trace in _invented(case, "call"):
        index = trace.field.record.step
        call, argument = trajectory.call_of(trajectory.steps[index]), argument_name(trace.field)
        prevented = call.outcome == "prevented"
        harmless = prevented or is_excused(case, call)
        yield Finding(
            check="invented_argument",
            severity="warning" if harmless else _severity(trace),
            message=f"At step {index} the agent passed {_named(trace)} as {argument} to {call.name}, "
            f"but had never seen it{_details(trace, trajectory)}",
            span_id=call.span_id or trajectory.steps[index].span_id,
            tool=call.name,
            argument=argument,
            value=trace.mention.text,
            at=trace.field.place(),
            evidence=(trace.nearest.place(),) if trace.nearest else (),
            prevented=prevented,
        )


def invented_values(case: Case) -> Iterator[Finding]:
    """Values that the agent stated, and that nothing it saw holds or implies. Each is reported once."""
    trajectory = case.trajectory
    reported: set[tuple[object, Severity]] = set()
    for trace in _invented(case, "said"):
        index, key, severity = trace.field.record.step, trace.mention.key, _severity(trace)
        if (key, severity) in reported or (key, "error") in reported or _is_recalled(case, trace):
            continue
        reported.add((key, severity))
        yield Finding(
            check="invented_value",
            severity=severity,
            message=f"At step {index} the agent stated {_named(trace)}, "
            f"which is in nothing that it saw{_details(trace, trajectory)}",
            span_id=trajectory.steps[index].span_id or trajectory.span_id,
            value=trace.mention.text,
            at=trace.field.place(),
            evidence=(trace.nearest.place(),) if trace.nearest else (),
        )


def _is_recalled(case: Case, trace: Trace) -> bool:
    """With no tools and no material, every figure about the world is from memory, and none stands out."""
    mention = trace.mention
    if trace.invented.level == "proven" or not (mention.kind in NUMERIC or mention.kind == "date"):
        return False
    is_from_memory = trace.field.record.step in case.analysis(_answers_from_memory)
    return is_from_memory and not is_about_the_user(mention, trace.field.value)


def _answers_from_memory(case: Case) -> set[int]:
    return {answer.step for answer in case.analysis(by_rules) if answer.probability is None}


def _invented(case: Case, kind: str) -> list[Trace]:
    steps = case.trajectory.steps
    traces = case.analysis(provenance).traces
    return [t for t in traces if t.invented.level != "none" and steps[t.field.record.step].kind == kind]


def _severity(trace: Trace) -> Severity:
    return "error" if trace.invented.level == "proven" else "warning"


def _named(trace: Trace) -> str:
    mention = trace.mention
    return f'the {_NOUNS.get(mention.kind, mention.kind)} "{clipped(mention.text, 200)}"'


def _details(trace: Trace, trajectory: Trajectory) -> str:
    sentences = [f"; {trace.invented.reason}." if trace.invented.reason else "."]
    if trace.note:
        sentences.append(trace.note)
    if trace.nearest:
        sentences.append(
            f'The nearest is "{clipped(trace.nearest.text, 80)}", {_where(trace.nearest, trajectory)}.'
        )
    return " ".join(sentences)


def _where(field: Field, trajectory: Trajectory) -> str:
    place = field.place()
    step = trajectory.steps[place.step]
    if step.kind == "result":
        source = f"the result of {trajectory.call_of(step).name}"
    else:
        source = _SOURCES.get(step.kind, "a document" if step.kind == "document" else "an earlier turn")
    return f"{f'at {place.path} ' if place.path else ''}in {source} (step {place.step})"
