"""Turns a finished script into the parts of a trajectory that spans and plain inputs share."""

from typing import Any

from groundspan_core.trajectory import Handoff, ToolCall, ToolDefinition
from groundspan_normalizers.assembly import gaps as remedies
from groundspan_normalizers.assembly.calls import settle_offers
from groundspan_normalizers.assembly.gaps import Gaps
from groundspan_normalizers.assembly.handoffs import all_handoffs, mark_handoff
from groundspan_normalizers.assembly.script import Script
from groundspan_normalizers.assembly.unread import note_unread
from groundspan_normalizers.content.tools import Toolset

Offers = list[tuple[str | None, Toolset]]
"""Each agent with each list of tools that it was given."""


def finish(
    script: Script, gaps: Gaps, offers: Offers, agents: list[str], shown: list[Handoff]
) -> dict[str, Any]:
    """Fields of a Trajectory, by name."""
    drafts = script.ledger.calls
    calls = [draft.record() for draft in drafts]
    earlier_calls = [draft.record() for draft in script.ledger.earlier_calls]
    for call in calls:
        if call.offered is False and call.name in agents and call.error is None:
            call.offered = True  # An agent that serves as a tool may be missing from the list, yet it ran.
    settle_offers(calls, drafts)
    for call in calls + earlier_calls:
        mark_handoff(call, agents)
    _note_cuts(script, gaps, calls, earlier_calls)
    note_unread(script, calls, gaps)
    if not offers and any(call.by_model and call.kind == "tool" for call in calls):
        message = "the tools that the model was offered are not recorded"
        gaps.add("no_tool_definitions", message, remedies.DEFINITIONS, None, None)
    return {
        "agents": agents,
        "tools": _definitions(offers, agents) if offers else None,
        "tool_calls": calls,
        "earlier_calls": earlier_calls,
        "steps": script.steps,
        "handoffs": all_handoffs(shown, calls, drafts),
        "gaps": gaps.all(),
    }


def _note_cuts(script: Script, gaps: Gaps, calls: list[ToolCall], earlier_calls: list[ToolCall]) -> None:
    for position, draft in script.results:
        call = (earlier_calls if draft.earlier else calls)[draft.index]
        if draft.cut or (call.outcome == "unknown" and call.kind != "handoff"):
            script.steps[position].cut = True
            if draft.cut or not gaps.has("no_content"):
                message = (
                    f"the result of {call.name} is {'recorded only in part' if draft.cut else 'not recorded'}"
                )
                remedy = remedies.LENGTH_LIMIT if draft.cut and draft.ran else None
                gaps.add("cut_content", message, remedy, position, call.span_id)
    for position, step in enumerate(script.steps):
        if step.cut and step.kind != "result" and not gaps.stands_at(position):
            message = "a message is cut short, or holds an image, a sound or a file"
            gaps.add("cut_content", message, None, position, step.span_id)


def _definitions(offers: Offers, agents: list[str]) -> list[ToolDefinition]:
    """Each distinct definition once. It names its agents unless all of them had it."""
    if len(offers) == 1 and len(agents) <= 1:
        return list(offers[0][1].values())
    versions: dict[str, list[tuple[ToolDefinition, dict[str | None, None]]]] = {}
    for agent, toolset in offers:
        for name, tool in toolset.items():
            known = versions.setdefault(name, [])
            holders = next((holders for other, holders in known if other is tool or other == tool), None)
            if holders is None:
                known.append((tool, holders := {}))
            holders[agent] = None
    return [
        tool
        if None in holders or holders.keys() >= set(agents)
        else tool.model_copy(update={"agents": tuple(holders)})
        for known in versions.values()
        for tool, holders in known
    ]
