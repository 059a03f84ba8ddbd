"""Whether a call failed outright, by its trace, by the contract or by an action's own refusal."""

import re
from dataclasses import replace

from groundspan_core.contract import Contract
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.effects.effect import CHECKS
from groundspan_scorers.effects.outcomes import record_setback, text_setback
from groundspan_scorers.effects.tools import action_verb, tool_action
from groundspan_scorers.facts import as_text, excerpt, first_mismatch
from groundspan_scorers.text.names import vocabulary


def has_failed(call: ToolCall) -> bool:
    return call.outcome == "prevented" or (call.error is not None and call.outcome != "paused")


def has_succeeded(call: ToolCall) -> bool:
    return call.outcome == "returned" and call.error is None


def with_declared_failures(trajectory: Trajectory, contract: Contract) -> Trajectory:
    """The trajectory with `error` set by `fails_when` and for refused actions, so that all checks agree."""
    calls = {
        name: [with_declared_failure(call, contract) for call in getattr(trajectory, name)]
        for name in ("tool_calls", "earlier_calls")
    }
    is_same = all(
        new is old for name in calls for new, old in zip(calls[name], getattr(trajectory, name), strict=True)
    )
    return trajectory if is_same else trajectory.model_copy(update=calls)


def with_declared_failure(call: ToolCall, contract: Contract) -> ToolCall:
    if call.result is None or call.outcome != "returned":
        return call
    terms = contract.tools.get(call.name)
    sign, error = terms.fails_when if terms else None, call.error
    if sign is False:
        error = None
    elif error is None and (
        _was_refused(call, terms.effect if terms else ())
        or (isinstance(sign, str) and re.search(sign, as_text(call.result)))
        or (isinstance(sign, dict) and first_mismatch(sign, call.result) is None)
    ):
        error = excerpt(call.result, 300)
    return call if error == call.error else replace(call, error=error)


def _was_refused(call: ToolCall, declared: tuple[str, ...]) -> bool:
    """To a lookup, "declined" is data. To an action it is a failure, unless its job is to set a status."""
    verb = action_verb(call.name)
    if (CHECKS.issuperset(declared) if declared else verb is None) or verb in vocabulary("sets_status"):
        return False
    if isinstance(call.result, str):
        setback = text_setback(call.result, changes=True)
    else:
        actions = declared or (tool_action(call.name),)
        setback = record_setback(call.result, True, frozenset(f"did:{action}" for action in actions))
    return setback is not None and setback.outcome == "failed"
