"""Who did what, and how often: roles, the team, limits and confirmations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from groundspan_core.draft import DraftTerm
from groundspan_scorers.drafting.inventory import subsystems_in
from groundspan_scorers.drafting.orderings import one_or_many
from groundspan_scorers.drafting.sample import Sample
from groundspan_scorers.effects.failures import has_succeeded
from groundspan_scorers.facts import identity

# Frameworks make up such names afresh in each process.
_GENERATED_ID = re.compile(r"[0-9a-f]{8}-?(?:[0-9a-f]{4}-?){3}[0-9a-f]{12}")
_ANY_AGENT = "*"


def roles(sample: Sample) -> Iterator[DraftTerm]:
    """`standard` allows what an agent was offered, `aggressive` only what it used."""
    if sample.mode == "conservative":
        return
    allowed: dict[str, set[str | None]] = defaultdict(set)
    called: dict[str, Counter[str]] = defaultdict(Counter)
    is_team = any(len(run.agents) > 1 for run in sample.runs)
    for run in sample.runs:
        for call in run.tool_calls:
            agent = _stable(call.agent) if is_team else _ANY_AGENT
            called[agent][call.name] += 1
            allowed[agent] |= {sample.tools[call.name].subsystem, *subsystems_in(call)}
        for tool in run.tools or ():
            for agent in map(_stable, tool.agents or run.agents) if is_team else [_ANY_AGENT]:
                allowed[agent].add(sample.tools[tool.name].subsystem if sample.mode == "standard" else None)
    if not any(map(any, allowed.values())):
        return
    for agent, subsystems in sorted(allowed.items()):
        entry: dict[str, Any] = {"agents": [agent], "subsystems": sorted(filter(None, subsystems))}
        unused = [
            tool.name
            for tool in sample.tools.values()
            if tool.kind == "action"
            and tool.subsystem in subsystems - {None}
            and not called[agent][tool.name]
        ]
        if unused and sample.mode == "aggressive":
            entry["deny"] = unused
        yield DraftTerm(
            "roles", "agent" if agent == _ANY_AGENT else agent, entry, called[agent].total(), "call"
        )


def team(sample: Sample) -> Iterator[DraftTerm]:
    """`standard` requires the agents that took part, `aggressive` their handoffs too."""
    runs = len(sample.runs)
    if sample.mode == "conservative" or all(len(run.agents) < 2 for run in sample.runs):
        return
    agents = Counter(agent for run in sample.runs for agent in set(run.agents) if _stable(agent) == agent)
    for agent, held in sorted(agents.items()):
        if sample.is_enough(held, runs):
            yield DraftTerm("required_agents", agent, agent, runs, "run")
    handoffs = Counter(
        pair for run in sample.runs for pair in {(h.source or "", h.target) for h in run.handoffs}
    )
    for (source, target), held in sorted(handoffs.items()):
        if (
            sample.mode == "aggressive"
            and source in agents
            and target in agents
            and sample.is_enough(held, runs)
        ):
            entry = {"from": source, "to": target}
            yield DraftTerm("required_handoffs", f"{source} to {target}", entry, runs, "run")


def limits(sample: Sample, rules: list[DraftTerm]) -> Iterator[DraftTerm]:
    """Once for each record, for the actions whose rule says which argument names the record."""
    subjects: dict[str, str] = {}
    for rule in rules:
        for same in rule.entry.get("same", [])[:1]:
            before = rule.entry["before"]
            for tool in [before] if isinstance(before, str) else before:
                subjects.setdefault(tool, same if isinstance(same, str) else next(iter(same)))
    for tool, subject in sorted(subjects.items()):
        repeats = Counter(
            (index, identity((call.arguments or {}).get(subject)))
            for index, run in enumerate(sample.runs)
            for call in run.tool_calls
            if call.name == tool and has_succeeded(call)
        )
        if sample.tools[tool].kind == "action" and set(repeats.values()) == {1}:
            name = f"{tool} once"
            entry = {"name": name, "tools": tool, "at_most": 1, "per": subject, "count": "successes"}
            yield DraftTerm("limits", name, entry, len(sample.acts[tool]), "call")


def confirmation(sample: Sample) -> Iterator[DraftTerm]:
    tools = [
        tool
        for tool, acts in sorted(sample.acts.items())
        if sample.tools[tool].kind == "action"
        and sample.is_enough(sum(a.follows_reply for a in acts), len(acts))
    ]
    if tools:
        name = "ask before acting"
        entry = {"name": name, "before": one_or_many(tools), "confirm": True}
        yield DraftTerm("rules", name, entry, sum(len(sample.acts[tool]) for tool in tools), "call")


def _stable(agent: str | None) -> str:
    return _GENERATED_ID.sub(_ANY_AGENT, agent or _ANY_AGENT)
