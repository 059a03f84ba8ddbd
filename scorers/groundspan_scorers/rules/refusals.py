"""Enforcement's side of the rules: what stops a call, how the model is told, and what is left to scoring."""

import re
from collections.abc import Iterable, Iterator

from groundspan_core.contract import ANSWER, Contract
from groundspan_core.gate import REFUSAL
from groundspan_core.patterns import lazy_pattern
from groundspan_core.result import Finding, Place
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.rules.terms import Objection
from groundspan_scorers.silencing import is_ignored, with_severity

_REASON = lazy_pattern(r"^- \[(\w+)(?:: ([^\]\n]*))?\] (.*)$", re.MULTILINE)
# An objection to a result quotes the record, which is just what the model must not see.
_WITHHELD = {
    "past_cutoff": "held a record dated after the cutoff",
    "forbidden_access": "held a record that the agent's role may not see",
}


def stopping(objections: Iterable[Objection], call: ToolCall, contract: Contract) -> list[Objection]:
    """Those that would fail the run, or keep it from passing."""

    def stops(objection: Objection) -> bool:
        finding = Finding(
            check=objection.check,
            severity=objection.severity,
            message=objection.message,
            rule=objection.rule,
            tool=call.name,
            argument=objection.argument,
            value=objection.value,
        )
        return with_severity(finding, contract).severity == "error" and not is_ignored(finding, contract)

    return list(filter(stops, objections))


def refusal_of_call(call: ToolCall, objections: Iterable[Objection]) -> str:
    reasons = (_line(objection, objection.message) for objection in objections)
    advice = "Do what is missing first and call it again, or tell the user that you can't."
    return "\n".join((f"{REFUSAL} this call. {call.name} did not run.", *reasons, advice))


def refusal_of_result(call: ToolCall, objections: Iterable[Objection]) -> str:
    reasons = (_line(o, f"the result of {call.name} {_WITHHELD[o.check]}") for o in objections)
    return "\n".join((f"{REFUSAL} this result. {call.name} ran, but what it returned is withheld.", *reasons))


def _line(objection: Objection, message: str) -> str:
    name = f"{objection.check}: {objection.rule}" if objection.rule else objection.check
    return f"- [{name}] {' '.join(message.splitlines())}"


def prevented_calls(case: Case) -> Iterator[Finding]:
    """The stops that a replay of the rules doesn't find again, read from our refusal.

    A withheld result is not in the trace, parallel calls reach a limit in any order, and the contract
    that was enforced may not be the one being scored.
    """
    trajectory = case.trajectory
    if all(call.outcome != "prevented" for call in trajectory.tool_calls):
        return
    from groundspan_scorers.rules.replay import replay

    found = case.analysis(replay).findings if case.contract.has_terms else []
    explained = {finding.at.step for finding in found if finding.prevented and finding.at}
    for index, step in enumerate(trajectory.steps):
        if step.kind != "call" or step.earlier or index in explained:
            continue
        call = trajectory.call_of(step)
        if call.outcome == "prevented" and isinstance(call.result, str):
            for check, rule, message in _REASON.findall(call.result):
                yield Finding(
                    check=check,
                    severity="warning",
                    message=f"prevented: {message}",
                    span_id=call.span_id,
                    rule=rule or None,
                    tool=call.name,
                    at=Place(index),
                    prevented=True,
                )


def can_stop_calls(contract: Contract) -> bool:
    return any(task.actions for task in contract.tasks) or any(
        terms.roles
        or terms.as_of
        or terms.limits
        or terms.sources
        or any(set(rule.before) - {ANSWER} for rule in terms.rules)
        for terms in (contract, *contract.tasks)
    )


def only_scored(contract: Contract) -> list[str]:
    """The terms that no call can be stopped for, because only the finished run shows them broken."""
    levels = (contract, *contract.tasks)
    named = [f'"{rule.name}" (before: answer)' for t in levels for rule in t.rules if ANSWER in rule.before]
    named += [f'"{rule.name}" (in plain words)' for t in levels for rule in t.rules if rule.says]
    if contract.instructions:
        named.append("the agent's instructions")
    named += [f'the answer and decision of the task "{task.name}"' for task in contract.tasks]
    if any(terms.team for terms in levels):
        named.append("the required agents and handoffs")
    if contract.grounding:
        named.append("the grounding policy")
    return list(dict.fromkeys(named))
