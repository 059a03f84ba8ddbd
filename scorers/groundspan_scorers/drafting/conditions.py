"""What a check had returned whenever the action went ahead. Ids, dates and amounts are never pinned."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from groundspan_core.trajectory import ToolCall
from groundspan_scorers.drafting.inventory import is_field_name
from groundspan_scorers.drafting.sample import Sample
from groundspan_scorers.text.names import tool_words
from groundspan_scorers.text.words import word_set

_STATES = word_set("status state stage phase")
_PERMISSIONS = word_set(
    "active allowed approved authenticated authorized available banned blocked can cancellable consent "
    "eligible enabled expired flagged frozen locked permitted refundable suspended valid verified"
)
_CEILINGS = word_set("total balance limit available remaining max maximum")
_ADDRESS = word_set("city zip zipcode postcode country street")
_STATE_WORD = re.compile(r"[^\W\d][^\W\d]{2,20}(?:[ -][^\W\d]{1,20})?")
_MOST_CONDITIONS = 3


def steady_conditions(sample: Sample, pairs: list[tuple[ToolCall, ToolCall]]) -> dict[str, Any]:
    """A rule's `result`, from each action with the check that preceded it."""
    if sample.mode == "conservative":
        return {}
    bold = sample.mode == "aggressive"
    facts = Counter(fact for _, check in pairs for fact in _states(check.result, bold))
    conditions: dict[str, Any] = {
        path: value
        for (path, value), held in sorted(facts.items(), key=str)
        if sample.is_enough(held, len(pairs))
    }
    if bold:
        ceilings = Counter(ceiling for action, check in pairs for ceiling in _ceilings(action, check.result))
        for (path, argument), held in sorted(ceilings.items()):
            if held == len(pairs):
                conditions.setdefault(path, {"at_least": f"${argument}"})
    return dict(list(conditions.items())[:_MOST_CONDITIONS])


def _fields(result: Any, lead: str = "") -> Iterator[tuple[str, Any]]:
    """The fields of a record, and of the records directly in it."""
    if not isinstance(result, dict):
        return
    for key, value in result.items():
        if not is_field_name(key) or (key == "state" and not _ADDRESS.isdisjoint(result)):
            continue
        yield f"{lead}{key}", value
        if not lead:
            yield from _fields(value, f"{key}.")


def _states(result: Any, bold: bool) -> Iterator[tuple[str, str | bool]]:
    for path, value in _fields(result):
        words = tool_words(path)
        if isinstance(value, bool):
            if bold or not _PERMISSIONS.isdisjoint(words):
                yield path, value
        elif isinstance(value, str) and not _STATES.isdisjoint(words[-1:]) and _STATE_WORD.fullmatch(value):
            yield path, value


def _ceilings(action: ToolCall, result: Any) -> Iterator[tuple[str, str]]:
    amounts = {
        name: value
        for name, value in (action.arguments or {}).items()
        if type(value) in (int, float) and is_field_name(name) and "id" not in tool_words(name)
    }
    for path, value in _fields(result):
        if type(value) in (int, float) and not _CEILINGS.isdisjoint(tool_words(path)):
            yield from ((path, name) for name, amount in amounts.items() if amount <= value)
