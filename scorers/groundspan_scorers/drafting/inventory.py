"""The tools in some runs: what kind each is, and what it seems to give access to."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from groundspan_core.contract import Contract
from groundspan_core.draft import ObservedTool
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.effects.failures import has_failed
from groundspan_scorers.effects.tools import action_verb, is_lookup, is_scratchpad
from groundspan_scorers.text.names import tool_words
from groundspan_scorers.text.words import word_set

_NO_SUBJECT = word_set(
    "a all and by current data detail details for from id ids in info information latest my new of on or "
    "status the to tool with"
)
# A key with digits or punctuation is more likely a record's id than a field's name.
_FIELD_NAME = re.compile(r"[^\W\d]{1,40}[0-9]?")


def inventory(runs: Sequence[Trajectory]) -> dict[str, ObservedTool]:
    """Every tool that was offered or called, by name."""
    tools: dict[str, ObservedTool] = {}
    of_many_subsystems = set()
    no_contract = Contract()
    for run in runs:
        case = Case(run, no_contract)
        for call in (*run.earlier_calls, *run.tool_calls):
            if call.name not in tools:
                tools[call.name] = ObservedTool(call.name, _kind(case, call))
            if subsystems_in(call):
                of_many_subsystems.add(call.name)
        for call in run.tool_calls:
            _count(tools[call.name], call)
        for offered in run.tools or ():
            if offered.name not in tools:
                tools[offered.name] = ObservedTool(offered.name, _kind(case, ToolCall(name=offered.name)))
    real = {tool.name for run in runs for tool in run.tools or ()}
    real |= {call.name for run in runs for call in run.tool_calls if call.offered is not False}
    _name_subsystems([tools[name] for name in real - of_many_subsystems])
    return dict(sorted(tools.items()))


def is_field_name(key: str) -> bool:
    return _FIELD_NAME.fullmatch(key) is not None


def records_in(result: Any) -> Iterator[dict[str, Any]]:
    return (item for item in (result if isinstance(result, list) else [result]) if isinstance(item, dict))


def subsystems_in(call: ToolCall) -> set[str]:
    """The subsystems that a call's arguments or records name themselves, as GroundEval's artifacts do."""
    arguments = call.arguments or {}
    named = [arguments.get(key) for key in ("subsystem", "artifact_type", "resource_type", "collection")]
    named += [record.get("subsystem") for record in records_in(call.result)]
    return {name for name in named if name and isinstance(name, str)}


def _kind(case: Case, call: ToolCall) -> Literal["lookup", "action", "handoff", "scratchpad", "other"]:
    if call.kind == "handoff":
        return "handoff"
    if is_scratchpad(case.contract, call):
        return "scratchpad"
    return "lookup" if is_lookup(call) else "action" if action_verb(call.name) else "other"


def _count(tool: ObservedTool, call: ToolCall) -> None:
    tool.calls += 1
    tool.failures += has_failed(call)
    tool.agents.update(filter(None, [call.agent]))
    tool.arguments.update(call.arguments or ())
    if not has_failed(call):
        tool.returns.update(key for record in records_in(call.result) for key in record if is_field_name(key))


def _name_subsystems(tools: list[ObservedTool]) -> None:
    """A tool's server, else the noun in its name that the most other tools share."""
    nouns = {tool.name: _nouns(tool) for tool in tools if tool.kind not in ("handoff", "scratchpad")}
    counts = Counter(noun for words in nouns.values() for noun in set(words))
    for tool in tools:
        if tool.name in nouns:
            server = re.split(r"__|[./:]", tool.name)[-2:-1]
            tool.subsystem = "".join(server) or max(nouns[tool.name], key=counts.__getitem__, default=None)


def _nouns(tool: ObservedTool) -> list[str]:
    words = list(tool_words(tool.name))
    verbs = (word for word in words if action_verb(word) or is_lookup(ToolCall(name=word)))
    if verb := next(verbs, None):
        words.remove(verb)
    return [re.sub(r"(?<![isue])s$", "", word) for word in words if word not in _NO_SUBJECT]
