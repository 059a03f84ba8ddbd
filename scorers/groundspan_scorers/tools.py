"""What kind of tool a call went to, by the contract where it speaks and else by general signs."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from groundspan_core.contract import Contract
from groundspan_core.trajectory import ToolCall, ToolDefinition, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.facts import as_text, excerpt, first_mismatch
from groundspan_scorers.names import tool_words


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_THINKING = vocabulary(
    "think thinking thought thoughts reason reasoning reflect reflection scratchpad scratch brainstorm "
    "deliberate sequentialthinking planning planner todo todos"
)
_TO_DO = vocabulary("todo todos")
_FILLER = vocabulary("tool sequential step steps by write update log record add pad deep aloud internal self")
_THOUGHT_ARGUMENTS = vocabulary("thought thoughts thinking reasoning reflection scratchpad")
_READING = vocabulary(
    "get find search list lookup look fetch read query retrieve check view show describe load browse count "
    "calculate compute estimate verify validate inspect status details info preview"
)
_ACTING = vocabulary(
    "add apply approve archive assign book buy call cancel change charge close commit confirm create delete "
    "deploy disable edit email enable escalate exchange file forward grant insert invite issue lock make "
    "mark merge modify move notify open pay place post publish purchase push put refund register reject "
    "remove rename renew reply reschedule reserve reset restart restore return revoke save schedule send "
    "activate deactivate freeze unfreeze reboot unblock "
    "set share ship start stop submit subscribe transfer turn unlock unsubscribe update upgrade upload write"
)
_TRANSACTIONS = vocabulary("payment refund return order transfer")
_DECLINED = re.compile(
    r"(?i)(?:\w{1,20} ){0,2}(?:declined|rejected|denied|refused)(?:\W*\Z|[:,.] | (?:by|due|because) )"
)
_SETS_STATUS = vocabulary("reject update set mark change modify edit close open turn")


def is_scratchpad(case: Case, call: ToolCall) -> bool:
    """Whether the call's arguments are the agent's own thoughts, which reach nothing outside it."""
    terms = case.contract.tools.get(call.name)
    if terms and terms.scratchpad is not None:
        return terms.scratchpad
    purpose, arguments = _named_purpose(call.name), call.arguments or {}
    if purpose is None:
        return bool(arguments) and _THOUGHT_ARGUMENTS.issuperset(arguments) and _tells_nothing_new(call)
    if purpose == "to-do":  # A to-do app's tools have such names too, and are given the ids of its records.
        return not any(tool_words(key)[-1:] == ("id",) for key in arguments)
    if purpose == "plan":  # `update_plan` may as well change a subscription, but then it takes no steps.
        return any(isinstance(arguments.get(key), list) for key in ("plan", "steps"))
    return True


@lru_cache(maxsize=4096)
def _named_purpose(name: str) -> Literal["thinking", "to-do", "plan"] | None:
    words = set(tool_words(name)) - _FILLER
    if words and words <= _THINKING:
        return "thinking" if _TO_DO.isdisjoint(words) else "to-do"
    return "plan" if words == {"plan"} else None


def _tells_nothing_new(call: ToolCall) -> bool:
    shown = as_text(call.result or "")
    is_receipt = len(shown) < 80 and not any(map(str.isdigit, shown))
    return is_receipt or any(as_text(value) in shown for value in (call.arguments or {}).values())


@lru_cache(maxsize=4096)
def action_verb(name: str) -> str | None:
    """The verb of a tool that changes something, such as `cancel`. None for one that only reads."""
    words = tool_words(name)
    if words[:1] == ("process",) and not _TRANSACTIONS.isdisjoint(words):
        return "pay" if "payment" in words else words[-1]
    if words and words[0] not in _ACTING and not _READING.isdisjoint(words):
        return None
    if words and words[-1] in _READING and words[0] not in ("set", "update", "change", "edit", "modify"):
        return None  # refund_status, file_search
    return next((word for word in words if word in _ACTING), None)


def is_lookup(call: ToolCall) -> bool:
    """Whether the call only reads. A tool whose name doesn't say is neither a lookup nor an action."""
    return call.kind == "retrieval" or (call.kind == "tool" and _is_named_for_reading(call.name))


@lru_cache(maxsize=4096)
def _is_named_for_reading(name: str) -> bool:
    return action_verb(name) is None and not _READING.isdisjoint(tool_words(name))


def definitions_for(case: Case, call: ToolCall) -> list[ToolDefinition]:
    """The definitions that the calling agent may have been shown. A tool can change within a run."""
    named = case.analysis(_definitions_by_name).get(call.name, [])
    if len(named) < 2:
        return named
    return [tool for tool in named if not tool.agents or call.agent in tool.agents] or named


def _definitions_by_name(case: Case) -> dict[str, list[ToolDefinition]]:
    by_name: dict[str, list[ToolDefinition]] = {}
    for tool in case.trajectory.tools or ():
        by_name.setdefault(tool.name, []).append(tool)
    return by_name


def with_declared_failures(trajectory: Trajectory, contract: Contract) -> Trajectory:
    """The trajectory with `error` set by `fails_when` and for declined actions, so that all checks agree."""
    has_signs = any(terms.fails_when is not None for terms in contract.tools.values())
    if not has_signs and not any(map(_was_declined, (*trajectory.tool_calls, *trajectory.earlier_calls))):
        return trajectory
    return trajectory.model_copy(
        update={
            "tool_calls": [with_declared_failure(call, contract) for call in trajectory.tool_calls],
            "earlier_calls": [with_declared_failure(call, contract) for call in trajectory.earlier_calls],
        }
    )


def _was_declined(call: ToolCall) -> bool:
    """To a lookup, "declined" is data. To an action it is a failure, unless declining is what it does."""
    verb, result = action_verb(call.name), call.result
    if verb is None or call.error is not None or verb in _SETS_STATUS:
        return False
    if isinstance(result, dict):
        if any(result.get(flag) is False for flag in _done_flags(call.name)):
            return True
        result = result.get("status")
    return isinstance(result, str) and _DECLINED.match(result) is not None


@lru_cache(maxsize=4096)
def _done_flags(name: str) -> tuple[str, ...]:
    """`refunded` for `issue_refund`."""
    deeds = [word for word in tool_words(name) if word in _ACTING]
    if deeds[1:] and deeds[0] not in ("issue", "make", "send", "submit"):
        deeds = deeds[:1]  # `cancel_refund` leaves `refunded` false.
    return tuple({"send": "sent", "pay": "paid"}.get(word) or f"{word.removesuffix('e')}ed" for word in deeds)


def with_declared_failure(call: ToolCall, contract: Contract) -> ToolCall:
    terms = contract.tools.get(call.name)
    if call.result is None or call.outcome != "returned":
        return call
    sign, error = terms.fails_when if terms else None, call.error
    if sign is False:
        error = None
    elif error is None and (
        _was_declined(call)
        or (isinstance(sign, str) and re.search(sign, as_text(call.result)))
        or (isinstance(sign, dict) and first_mismatch(sign, call.result) is None)
    ):
        error = excerpt(call.result, 300)
    return call if error == call.error else replace(call, error=error)
