"""`unknown_tool`, `missing_argument` and `invalid_argument`: calls that the offered tools don't allow."""

from collections.abc import Iterator
from difflib import get_close_matches

from groundspan_core.result import Finding, Place, Severity
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.checks.excuses import excuse_for
from groundspan_scorers.effects import history
from groundspan_scorers.effects.failures import has_failed
from groundspan_scorers.effects.refusals import says_no_such_tool, unexpected_argument
from groundspan_scorers.effects.tools import is_scratchpad
from groundspan_scorers.facts import excerpt
from groundspan_scorers.schemas import Violation, violations
from groundspan_scorers.values.arguments import role_of

_VIOLATIONS_SHOWN = 10


def unknown_tools(case: Case) -> Iterator[Finding]:
    for index, call in case.analysis(_model_calls):
        if call.offered or not _is_unknown(call):
            continue
        offered = [
            tool.name
            for tool in case.trajectory.tools or ()
            if tool.name != call.name and (not tool.agents or call.agent in tool.agents)
        ]
        nearest = get_close_matches(call.name[:100], offered, n=1)
        message = f"{excerpt(call.name)} was called, but no such tool was offered"
        if nearest:
            message += f" (the nearest is {nearest[0]})"
        yield _finding(
            case,
            call,
            "unknown_tool",
            "error",
            message,
            Place(index, quote=excerpt(call.arguments or {})),
            value=call.name,
        )


def _is_unknown(call: ToolCall) -> bool:
    if call.offered is None:  # Without a tool list, the framework's own refusal is the proof.
        error = (call.error or "")[:500]
        return call.name in error and says_no_such_tool(error)
    # Frameworks add their handoff tools out of the instrumentor's sight.
    return call.kind == "tool" or has_failed(call)


def broken_schemas(case: Case) -> Iterator[Finding]:
    for index, call in case.analysis(_model_calls):
        if call.offered is False or case.trajectory.steps[index].cut:
            continue
        if call.arguments is not None:
            found = _violations(case, call)[:_VIOLATIONS_SHOWN]
            if not found and (name := unexpected_argument(call.error or "")) in call.arguments:
                message = f"{call.name} was called with {name}, which it doesn't take"
                at = Place(index, f"$.{name}", quote=excerpt(call.arguments[name]))
                yield _finding(case, call, "invalid_argument", "error", message, at, argument=name)
            for violation in found:
                if violation.harm != "none" or has_failed(call):
                    yield _schema_finding(case, call, index, violation)
        elif call.malformed_arguments is not None and has_failed(call):
            value = excerpt(call.malformed_arguments)
            message = f"{call.name} was given arguments that are no JSON object: {value}"
            yield _finding(
                case, call, "invalid_argument", "error", message, Place(index, quote=value), value=value
            )


def _violations(case: Case, call: ToolCall) -> list[Violation]:
    """Against the definition that fits best, where the tool had several."""
    fewest: list[Violation] = []
    for tool in case.analysis(history).definitions_for(call):
        found = violations(tool.parameters, call.arguments) if tool.parameters else []
        if not found:
            return []
        fewest = min(fewest or found, found, key=len)
    return fewest


def _schema_finding(case: Case, call: ToolCall, index: int, violation: Violation) -> Finding:
    # An extra argument may be why a call failed. Where the tool took it, it was most likely dropped.
    is_proven = violation.harm == "certain" or (violation.harm == "possible" and has_failed(call))
    names_no_record = not call.arguments and role_of(violation.argument or "") == "reference"
    is_proven &= not (violation.missing and _was_accepted(case, call)) or names_no_record
    return _finding(
        case,
        call,
        "missing_argument" if violation.missing else "invalid_argument",
        "error" if is_proven and not is_scratchpad(case.contract, call) else "warning",
        f"{call.name} was called {violation.complaint}",
        Place(index, path=violation.json_path, quote=violation.value or excerpt(call.arguments)),
        argument=violation.argument,
        value=violation.value,
    )


def _was_accepted(case: Case, call: ToolCall) -> bool:
    """Schemas often call a parameter required that has a default. Nobody should leave money to a default."""
    act = case.analysis(history).act_of(call)
    return act is not None and act.has_worked and act.actions.isdisjoint(("pay", "refund"))


def _finding(
    case: Case,
    call: ToolCall,
    check: str,
    severity: Severity,
    message: str,
    at: Place,
    *,
    argument: str | None = None,
    value: str | None = None,
) -> Finding:
    if excuse := excuse_for(case, call):
        severity = "warning"
        message += "; the agent repaired it" if excuse == "repaired" else "; the answer admits the failure"
    act = case.analysis(history).act_of(call)
    return Finding(
        check=check,
        severity=severity,
        message=message,
        span_id=call.span_id,
        tool=call.name,
        argument=argument,
        value=value,
        at=at,
        evidence=(Place(act.result_step, quote=excerpt(call.error)),) if act and call.error else (),
    )


def _model_calls(case: Case) -> list[tuple[int, ToolCall]]:
    """The calls of this turn that a model chose, each with its step."""
    calls = case.trajectory.tool_calls
    return [
        (index, calls[step.call])
        for index, step in enumerate(case.trajectory.steps)
        if step.kind == "call" and not step.earlier and step.call is not None and calls[step.call].by_model
    ]
