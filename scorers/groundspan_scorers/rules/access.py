"""A contract's `roles`: which agent may use which subsystem."""

from fnmatch import fnmatchcase

from groundspan_core.contract import Contract, Role
from groundspan_core.trajectory import Gap, ToolCall
from groundspan_scorers.rules.terms import Objection


class Access:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract

    def see_result(self, call: ToolCall, step: int, cut: bool) -> None:
        """Permissions don't depend on what came before."""

    def see_gap(self, gap: Gap, step: int) -> None:
        """Nor on what may have."""

    def object_to(self, call: ToolCall | None) -> Objection | None:
        if call is None or (subsystem := self._contract.tools[call.name].subsystem) is None:
            return None
        roles = self._contract.roles
        held = sorted(name for name, role in roles.items() if _holds(call.agent, role))
        allowing = {name for name, role in roles.items() if _allows(role, subsystem)}
        if allowing.intersection(held):
            return None
        if call.agent is None and allowing:
            message = (
                f"The trace doesn't say which agent called {call.name}, so its role is unknown. "
                "Record the agent's name (gen_ai.agent.name)."
            )
            return Objection("forbidden_access", message, undecided=True)
        who = call.agent or "the agent"
        if held:
            open_to_it = sorted({name for role in held for name in roles[role].subsystems or ()})
            limit = f"its role {' and '.join(held)} allows {', '.join(open_to_it) or 'nothing'}"
        else:
            limit = "the contract gives it no role"
        return Objection("forbidden_access", f"{who} called {call.name}, which is in {subsystem}; {limit}")


def _holds(agent: str | None, role: Role) -> bool:
    return any(name == agent or fnmatchcase(agent or "", name) for name in role.agents)


def _allows(role: Role, subsystem: str) -> bool:
    return role.subsystems is None or subsystem in role.subsystems or "*" in role.subsystems
