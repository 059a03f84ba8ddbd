"""A contract's `roles`: which agent may use which subsystem, tool and arguments."""

from collections.abc import Callable, Iterator

from groundspan_core.contract import Contract, Role, Task
from groundspan_core.contract.terms import EVERY_AGENT
from groundspan_core.corpus import id_of
from groundspan_core.result import Place
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.facts import excerpt, first_mismatch
from groundspan_scorers.memo import cached_property
from groundspan_scorers.rules.records import artifacts_asked, records_in
from groundspan_scorers.rules.terms import (
    Objection,
    Seen,
    about,
    has_hidden_arguments,
    matches_any,
    missing_arguments,
)

_CHECK = "forbidden_access"
_SUBSYSTEM_ARGUMENTS = ("artifact_type", "subsystem", "resource_type", "collection")


class Access:
    """Permissions don't depend on what came before, so this remembers nothing of the run."""

    def __init__(self, contract: Contract, task: Task | None) -> None:
        self._contract = contract
        self._task = task
        self._roles = contract.roles | task.roles if task else contract.roles
        self._actors = contract.actors | task.actors if task else contract.actors
        self._acting = contract.role_of(task) if task else None
        self._corpus = contract.corpus(task)
        self._hidden = contract.hidden(task)
        self._held: dict[str | None, list[str]] = {}

    def object_to(self, call: ToolCall) -> Objection | None:
        objections = (self._against_subsystem(call.agent, deed, name) for deed, name in self._asked(call))
        if objection := next(filter(None, objections), None):
            return objection
        for name in self._artifacts_of(call) if self._hidden else ():
            if objection := self._against_hidden(call.agent, f"asked {call.name} for {excerpt(name)}", name):
                return objection
        return self._against_tool(call)

    def object_to_result(self, seen: Seen) -> Objection | None:
        call = seen.call
        for path, record in records_in(call.result):
            name, subsystem = id_of(record), record.get("subsystem")
            if not self._is_subsystem(subsystem):
                subsystem = self._corpus.subsystem_of(name) if self._corpus and name else None
            deed = f"was shown {excerpt(name or 'a record')} by {call.name}"
            proof = (Place(seen.step, path=path, quote=excerpt(record)),) if subsystem or self._hidden else ()
            if subsystem and (objection := self._against_subsystem(call.agent, deed, subsystem, proof)):
                return objection
            if name and (objection := self._against_hidden(call.agent, deed, name, proof)):
                return objection
        return None

    def object_to_citation(self, name: str, subsystem: object, agent: str | None) -> Objection | None:
        deed = f"cited {excerpt(name)}"
        outside = (
            self._against_subsystem(agent, deed, str(subsystem)) if self._is_subsystem(subsystem) else None
        )
        return outside or self._against_hidden(agent, deed, name)

    def _artifacts_of(self, call: ToolCall) -> Iterator[str]:
        yield from (name for _, name, _ in artifacts_asked(call, self._corpus))
        if self._task and (fixture := self._task.fixtures.get(call.name)):
            yield fixture.artifact_id or call.name

    def _against_hidden(
        self, agent: str | None, deed: str, name: str, evidence: tuple[Place, ...] = ()
    ) -> Objection | None:
        if not (self._task and self._corpus and self._corpus.canonical(name) in self._hidden):
            return None
        message = f"{agent or 'the agent'} {deed}, which the access policy hides from {self._task.actor}"
        return Objection(_CHECK, message, evidence=evidence)

    def _asked(self, call: ToolCall) -> Iterator[tuple[str, str]]:
        """What the call does, and in which subsystem, as far as is known before it runs."""
        fixtures = self._task.fixtures if self._task else {}
        for terms in (self._contract.tools.get(call.name), fixtures.get(call.name)):
            if terms and terms.subsystem:
                yield f"called {call.name}", terms.subsystem
        for argument in _SUBSYSTEM_ARGUMENTS:
            if self._is_subsystem(named := (call.arguments or {}).get(argument)):
                yield f"called {call.name} with {about(call, [argument])}", str(named)
        for _, name, artifact in artifacts_asked(call, self._corpus):
            if self._is_subsystem(subsystem := artifact.get("subsystem")):
                yield f"asked {call.name} for {excerpt(name)}", str(subsystem)

    def _is_subsystem(self, name: object) -> bool:
        """Outside a task, a field called `subsystem` or `collection` may mean something else altogether."""
        return isinstance(name, str) and bool(name) and (self._task is not None or name in self._declared)

    @cached_property
    def _declared(self) -> set[str | None]:
        declared = {terms.subsystem for terms in self._contract.tools.values()}
        declared.update(name for role in self._roles.values() for name in role.subsystems or ())
        return declared.union(map(self._corpus.subsystem_of, self._corpus.artifacts) if self._corpus else ())

    def _roles_of(self, agent: str | None) -> list[str]:
        if agent not in self._held:
            roles, given = self._roles, set(self._actors.values())
            own = {n for n, r in roles.items() if r.agents != EVERY_AGENT and matches_any(agent, r.agents)}
            is_actor = self._task is not None and agent == self._contract.actor_of(self._task)
            if agent in self._actors and not (is_actor and self._acting):
                own.add(self._actors[agent])
            if self._acting:
                own = own or {self._acting}
            else:
                own |= {n for n, role in roles.items() if role.agents == EVERY_AGENT and n not in given}
            self._held[agent] = sorted(own & roles.keys())
        return self._held[agent]

    def _against_subsystem(
        self, agent: str | None, deed: str, subsystem: str, evidence: tuple[Place, ...] = ()
    ) -> Objection | None:
        def allows(role: Role) -> bool:
            return role.allows(subsystem)

        held = self._roles_of(agent)
        if any(allows(self._roles[name]) for name in held):
            return None
        if self._may_hold_another(agent, allows):
            return _unknown_agent(deed)
        limit = self._limit(held, lambda role: role.subsystems)
        message = f"{agent or 'the agent'} {deed}, which is in {excerpt(subsystem)}; {limit}"
        return Objection(_CHECK, message, evidence=evidence, subsystem=subsystem)

    def _against_tool(self, call: ToolCall) -> Objection | None:
        def allows(role: Role) -> bool:
            return role.tools is None or matches_any(call.name, role.tools)

        held, who, deed = self._roles_of(call.agent), call.agent or "the agent", f"called {call.name}"
        for name in held:
            for denial in self._roles[name].deny:
                if denial.when and has_hidden_arguments(call) and matches_any(call.name, [denial.tool]):
                    return Objection(_CHECK, missing_arguments(call), undecided=True)
            if (given := _denied(self._roles[name], call)) is not None:
                return Objection(_CHECK, f"{who} {deed}{given}, which its role {name} denies")
        if self._may_hold_another(call.agent, lambda role: _denied(role, call) is not None):
            return _unknown_agent(deed)
        if any(allows(self._roles[name]) for name in held) or all(
            r.tools is None for r in self._roles.values()
        ):
            return None
        if self._may_hold_another(call.agent, allows):
            return _unknown_agent(deed)
        return Objection(_CHECK, f"{who} {deed}; {self._limit(held, lambda role: role.tools)}")

    def _may_hold_another(self, agent: str | None, matters: Callable[[Role], bool]) -> bool:
        return agent is None and self._acting is None and any(map(matters, self._roles.values()))

    def _limit(self, held: list[str], allowed: Callable[[Role], tuple[str, ...] | None]) -> str:
        if not held:
            return "the contract gives it no role"
        names = sorted({name for role in held for name in allowed(self._roles[role]) or ()})
        return f"its role {' and '.join(held)} allows {', '.join(names) or 'nothing'}"


def _denied(role: Role, call: ToolCall) -> str | None:
    """The arguments for which a role denies the call, in words; None when it doesn't."""
    for denial in role.deny:
        if matches_any(call.name, [denial.tool]) and not first_mismatch(
            denial.when, call.arguments, call.arguments
        ):
            return f" with {about(call, denial.when)}" if denial.when else ""
    return None


def _unknown_agent(deed: str) -> Objection:
    message = (
        f"The trace doesn't say which agent {deed}, so its role is unknown. "
        "Record the agent's name (gen_ai.agent.name)."
    )
    return Objection(_CHECK, message, undecided=True)
