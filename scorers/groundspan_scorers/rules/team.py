"""Required agents, handoffs, and calls by a certain agent."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from groundspan_core.contract import AgentToolExpectation, RequiredAgent, RequiredHandoff
from groundspan_core.tracks import Requirement
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.effects.failures import has_succeeded
from groundspan_scorers.facts import excerpt, first_mismatch
from groundspan_scorers.gaps import HIDES_STEPS, explain
from groundspan_scorers.rules.tasks.evidence import is_call_of
from groundspan_scorers.rules.terms import Objection, matches_any, undecided

_CHECK = "missed_handoff"
_HIDES_AGENTS = HIDES_STEPS | {"incomplete"}
_NO_NAMES = "The trace names no agent. Record each agent's name (gen_ai.agent.name)."


def judge_team(
    team: Iterable[RequiredAgent | RequiredHandoff], run: Trajectory
) -> Iterator[tuple[Requirement, Objection | None]]:
    handoffs = _handoffs(run)
    named = (
        *run.agents,
        *(call.agent for call in run.tool_calls),
        *(end for pair in handoffs for end in pair),
    )
    agents = sorted(set(filter(None, named)))
    doubt = next(
        (explain(gap) for gap in run.gaps if gap.kind in _HIDES_AGENTS), None if agents else _NO_NAMES
    )
    for wanted in team:
        if isinstance(wanted, RequiredHandoff):
            name = f"handoff from {wanted.from_agent} to {wanted.to_agent}"
            met = any(_is(a, [wanted.from_agent]) and _is(b, [wanted.to_agent]) for a, b in handoffs)
            instead = "handoffs: " + (", ".join(f"{a or '?'} to {b}" for a, b in handoffs) or "none")
        elif isinstance(wanted, AgentToolExpectation):
            name = f"call of {wanted.tool} by {wanted.names[0]}"
            calls = [
                c for c in (*run.earlier_calls, *run.tool_calls) if is_call_of(wanted, c) and has_succeeded(c)
            ]
            own = [call for call in calls if _is(call.agent, wanted.names)]
            fitting = (not first_mismatch(wanted.expected_return, call.result, literal=True) for call in own)
            met = any(fitting) or not (own or wanted.required)
            callers = ", ".join(sorted({call.agent or "?" for call in calls})) or "nobody"
            instead = f"it returned {excerpt(own[-1].result)}" if own else f"it was made by {callers}"
        else:
            name = f"agent {wanted.names[0]}"
            met = any(_is(agent, wanted.names) for agent in agents)
            instead = f"agents: {', '.join(agents)}"
        if met:
            yield Requirement(name, True), None
        elif doubt:
            yield Requirement(name, None), undecided(_CHECK, name, doubt)
        else:
            message = f"the run lacks the required {name} ({excerpt(instead, 200)})"
            yield Requirement(name, False), Objection(_CHECK, message, name)


def _handoffs(run: Trajectory) -> list[tuple[str | None, str | None]]:
    """Those recorded. Where a framework records none, each change of the acting agent is one."""
    pairs: list[tuple[str | None, str | None]] = [
        (handoff.source, handoff.target) for handoff in run.handoffs
    ]
    pairs += [(c.agent, c.target) for c in run.tool_calls if c.kind == "handoff" and has_succeeded(c)]
    if not pairs:
        actors = (step.agent for step in run.steps if step.kind in ("call", "said") and step.agent)
        pairs = [(before, after) for before, after in pairwise(actors) if before != after]
    return list(dict.fromkeys(pairs))


def _is(agent: str | None, names: Iterable[str]) -> bool:
    return agent is not None and matches_any(agent.strip().lower(), (name.strip().lower() for name in names))
