"""Passings of control: those that a model asks for by a call, and those that the spans show."""

import re
from collections import Counter
from functools import lru_cache

from groundspan_core.trajectory import Handoff, ToolCall
from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.content.tools import read_arguments, slug
from groundspan_normalizers.content.values import label
from groundspan_normalizers.dialects import Activity

_TARGET_ARGUMENTS = {
    "transfer_to_agent": "agent_name",
    "handoff": "to_agent",
    "handoff_to_agent": "agent_name",
    "delegate_work_to_coworker": "coworker",
    "ask_question_to_coworker": "coworker",
}
_NAMES_TARGET = re.compile(r"(handoff|hand_off|transfer|transfer_back|delegate)_to_(.+)")


class Transitions:
    """Told of each agent and node as it starts."""

    def __init__(self) -> None:
        self.handoffs: list[Handoff] = []
        self._visits: dict[tuple[Activity | None, bool], list[Activity]] = {}

    def enter(self, activity: Activity, step: int) -> None:
        if activity.name is None:
            return
        is_node, within = activity.kind == "node", activity.within
        peers = self._visits.setdefault((activity.parent if is_node else activity.owner, is_node), [])
        ended = [peer for peer in peers[-64:] if peer.span.end_ns <= activity.span.start_ns]
        peers.append(activity)
        if ended:
            source = max(ended, key=lambda peer: peer.span.end_ns).name
        elif within is not None and not is_node and within.target == activity.name:
            source = within.agent
        else:
            return
        last = self.handoffs[-1] if self.handoffs else None
        # An agent often is the whole of a node that bears its name.
        repeated = last is not None and (last.source, last.target, last.step) == (source, activity.name, step)
        if source != activity.name and not repeated:
            handoff = Handoff(source=source, target=activity.name, step=step, span_id=activity.span.span_id)
            self.handoffs.append(handoff)


def mark_handoff(call: ToolCall, agents: list[str]) -> None:
    """Recognizes a handoff by the names that frameworks give one."""
    argument, verb, target = _read_name(call.name)
    if call.kind != "tool" or not (argument or target):
        return
    if argument:
        target = label((call.arguments or {}).get(argument))
    known = next((agent for agent in agents if target and slug(agent) == slug(target)), None)
    # `transfer_to_savings` may move money: that verb needs an agent of the name.
    if known or (target and (argument or not verb.startswith("transfer"))):
        call.kind, call.target = "handoff", known or target


def worker_in(call: Activity) -> str | None:
    """A name for the model that works inside a call: the agent that the call asks for, else the tool."""
    argument = _read_name(call.name or "")[0]
    asked = (read_arguments(call.arguments)[0] or {}).get(argument) if argument else None
    return label(asked) or call.name


def all_handoffs(shown: list[Handoff], calls: list[ToolCall], drafts: list[Call]) -> list[Handoff]:
    """Those that the spans show, and one for each successful handoff call that they don't."""
    unmatched = Counter((handoff.source, handoff.target) for handoff in shown) if shown else None
    handoffs = list(shown)
    for call, draft in zip(calls, drafts, strict=True):
        if call.target is None or call.error or call.outcome in ("paused", "prevented"):
            continue
        if unmatched and unmatched[call.agent, call.target] > 0:
            unmatched[call.agent, call.target] -= 1
        else:
            handoffs.append(
                Handoff(source=call.agent, target=call.target, step=draft.step + 1, span_id=call.span_id)
            )
    return sorted(handoffs, key=lambda handoff: handoff.step)


@lru_cache(maxsize=1024)
def _read_name(name: str) -> tuple[str | None, str, str | None]:
    """The argument that holds the target, or else the verb and the target in the name itself."""
    if slug(name) in _TARGET_ARGUMENTS:
        return _TARGET_ARGUMENTS[slug(name)], "", None
    named = _NAMES_TARGET.fullmatch(slug(name))
    return (None, named[1], named[2]) if named else (None, "", None)
