"""The contract as a fold over a run. Offline scoring and live enforcement ask it the same questions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from groundspan_core.contract import ANSWER, Contract, Rule, Task
from groundspan_core.contract.effects import is_tool
from groundspan_core.trajectory import Gap, Step, ToolCall
from groundspan_scorers.facts import first_mismatch
from groundspan_scorers.gaps import explain
from groundspan_scorers.rules.access import Access
from groundspan_scorers.rules.calls import Calls
from groundspan_scorers.rules.confirmation import Dialogue, RequiredConfirmation
from groundspan_scorers.rules.cutoff import Cutoff
from groundspan_scorers.rules.limits import CallLimit
from groundspan_scorers.rules.precondition import RequiredCheck
from groundspan_scorers.rules.scope import Scope, applicable_tasks
from groundspan_scorers.rules.sources import AllowedSources, Origins
from groundspan_scorers.rules.tasks.evidence import Evidence
from groundspan_scorers.rules.tasks.guard import TaskGuard
from groundspan_scorers.rules.terms import (
    Doubt,
    Objection,
    Seen,
    has_hidden_arguments,
    missing_arguments,
    undecided,
)

T = TypeVar("T")
_EVERY_TOOL = ("*",)


class _ByCall(Generic[T]):
    """Things to do for some calls. Each tool's name is matched once."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._entries: list[tuple[Calls, T]] = []
        self._by_name: dict[str, list[tuple[Calls, T]]] = {}

    def add(self, names: Iterable[str], entry: T) -> None:
        self._entries.append((Calls(names, self._contract), entry))

    def may_cover(self, tool: str) -> bool:
        return any(calls.may_cover(tool) for calls, _ in self._entries)

    def __getitem__(self, call: ToolCall) -> list[T]:
        name = call.name
        if name not in self._by_name:
            self._by_name[name] = [e for e in self._entries if e[0].by_effect or e[0].names_tool(name)]
        return [entry for calls, entry in self._by_name[name] if not calls.by_effect or calls.covers(call)]


class ContractFold:
    """Is told what one run has seen and done, in order, and says at any point what a call would break.

    Steps are any numbers that rise. It holds no lock: to reserve a limit atomically, hold one across
    `would_break` and `see_call`.
    """

    def __init__(self, contract: Contract, tasks: Sequence[Task] | None = None) -> None:
        """`tasks` are those that apply to the run. Unset, those that apply to any."""
        self.scope = scope = Scope(contract, applicable_tasks(contract) if tasks is None else tasks)
        self.task_guards: list[TaskGuard] = []
        self.needed: set[str] = set()
        """The rules that have applied to some call or answer that was asked about."""
        self._guards: _ByCall[Callable[[ToolCall], Iterable[Objection | None]]] = _ByCall(contract)
        self._answer_guards: list[Callable[[None], Iterable[Objection | None]]] = []
        self._result_guards: list[Callable[[Seen], Objection | None]] = []
        self._on_call: _ByCall[Callable[[Seen], None]] = _ByCall(contract)
        self._on_result: _ByCall[Callable[[Seen], None]] = _ByCall(contract)
        self._on_text: list[Callable[[Step, int], None]] = []
        self._on_doubt: list[Callable[[Doubt], None]] = []
        self._guarded_effects: list[tuple[Rule, Calls]] = []
        self._dialogue: Dialogue | None = None
        self._origins = Origins(contract.known_values) if scope.sources else None

        for rule in scope.rules:
            self._add_rule(rule)
        self._add_limits()
        if self._origins:
            self._add_sources(self._origins)
        for task in scope.tasks:
            self._add_task(task)
        if not scope.tasks:
            self._add_bounds(None)

    def see_text(self, step: Step, index: int, tool: str | None = None) -> None:
        """An instruction, a user's turn, what an agent said, or a document, which `tool` fetched."""
        for see in self._on_text:
            see(step, index)
        if self._origins:
            self._origins.see_text(step, index, tool)

    def see_call(self, call: ToolCall, step: int) -> None:
        """`call` has started. One that groundspan prevented never did."""
        if call.outcome != "prevented":
            for see in self._on_call[call]:
                see(Seen(call, step))

    def see_result(self, call: ToolCall, step: int, *, cut: bool = False) -> None:
        """The agent was shown how `call` ended. Its `error` must already follow `fails_when`."""
        if call.outcome != "prevented":
            for see in self._on_result[call]:
                see(Seen(call, step, cut))

    def see_gap(self, gap: Gap, step: int) -> None:
        """Calls may have been made here that the trace doesn't show."""
        for see in self._on_doubt:
            see(Doubt(step, explain(gap)))

    def governs(self, tool: str) -> bool:
        """Whether some term could object to a call of this tool."""
        return self._guards.may_cover(tool)

    def would_break(self, call: ToolCall) -> list[Objection]:
        """What stands against making this call now. Asking changes no later answer."""
        unknown = (
            undecided("skipped_precondition", rule.name, missing_arguments(call))
            for rule, guarded in self._guarded_effects
            if guarded.may_hide_in(call)
        )
        return _distinct([*(each for guard in self._guards[call] for each in guard(call)), *unknown])

    def result_would_break(self, call: ToolCall, step: int, *, cut: bool = False) -> list[Objection]:
        """What stands against showing the agent this call's result: a forbidden or a late record."""
        if call.outcome != "returned":
            return []
        return _distinct(guard(Seen(call, step, cut)) for guard in self._result_guards)

    def answer_would_break(self) -> list[Objection]:
        """What the rules have against giving the final answer now."""
        return _distinct(objection for guard in self._answer_guards for objection in guard(None))

    def _guard(self, tools: Iterable[str], judge: Callable[[ToolCall], Objection | None]) -> None:
        self._guards.add(tools, lambda call: [judge(call)])

    def _add_rule(self, rule: Rule) -> None:
        judges: list[Callable[[ToolCall | None], Objection | None]] = []
        if rule.require:
            check = RequiredCheck(rule, self.scope.contract)
            judges.append(check.object_to)
            self._on_result.add(rule.require, check.see_check)
            self._on_doubt.append(check.see_doubt)
            if not all(map(is_tool, (*rule.require, *rule.writes))):
                self._on_call.add(_EVERY_TOOL, check.see_any_call)
            if rule.writes:
                self._on_call.add(rule.writes, check.see_write)
                self._on_result.add(rule.writes, check.see_write_end)
        if rule.confirm:
            judges.append(RequiredConfirmation(rule, rule.confirm, self._shared_dialogue()).object_to)

        def guard(call: ToolCall | None) -> list[Objection]:
            hidden = call is not None and bool(rule.when) and has_hidden_arguments(call)
            if (
                call
                and rule.when
                and not hidden
                and first_mismatch(rule.when, call.arguments, call.arguments)
            ):
                return []
            self.needed.add(rule.name)
            objections = [objection for judge in judges if (objection := judge(call))]
            if call and hidden:
                objections = [undecided(o.check, rule.name, missing_arguments(call)) for o in objections]
            return [replace(o, severity=rule.severity) for o in objections] if rule.severity else objections

        self._guards.add(rule.before, guard)
        if (guarded := Calls(rule.before, self.scope.contract)).by_effect:
            self._guarded_effects.append((rule, guarded))
        if ANSWER in rule.before:
            self._answer_guards.append(guard)

    def _shared_dialogue(self) -> Dialogue:
        if self._dialogue is None:
            self._dialogue = Dialogue()
            self._on_text.append(self._dialogue.see_text)
            self._on_doubt.append(self._dialogue.see_doubt)
        return self._dialogue

    def _add_limits(self) -> None:
        for limit in self.scope.limits:
            counter = CallLimit(limit)
            self._guard(limit.tools, counter.object_to)
            self._on_call.add(limit.tools, counter.see_call)
            self._on_result.add(limit.tools, counter.see_result)
            self._on_text.append(counter.see_text)

    def _add_sources(self, origins: Origins) -> None:
        self._on_result.add(_EVERY_TOOL, origins.see_result)
        self._on_doubt.append(origins.see_doubt)
        for source in self.scope.sources:
            self._guard(source.tools, AllowedSources(source, origins).object_to)

    def _add_bounds(self, task: Task | None) -> tuple[Access | None, Cutoff | None]:
        """A task's roles and cutoff take the place of the contract's, which hold alone where none applies."""
        contract = self.scope.contract
        as_of = (task.as_of if task else None) or contract.as_of
        access = Access(contract, task) if contract.roles or (task and task.roles) else None
        cutoff = Cutoff(contract, task, as_of) if as_of else None
        for bound in (access, cutoff):
            if bound:
                self._guard(_EVERY_TOOL, bound.object_to)
                self._result_guards.append(bound.object_to_result)
        return access, cutoff

    def _add_task(self, task: Task) -> None:
        evidence = Evidence(task, self.scope.contract.corpus(task))
        guard = TaskGuard(evidence, *self._add_bounds(task))
        self.task_guards.append(guard)
        self._guards.add(task.actions, guard.object_to)
        self._on_call.add(task.actions, guard.see_action)
        self._on_result.add(_EVERY_TOOL, evidence.see_result)
        self._on_text.append(evidence.see_text)
        self._on_doubt.append(evidence.see_doubt)


def _distinct(objections: Iterable[Objection | None]) -> list[Objection]:
    """Tasks that share a role or a cutoff raise the same objection."""
    return list(dict.fromkeys(filter(None, objections)))
