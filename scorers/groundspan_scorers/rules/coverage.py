"""Finds the names in a contract that no run bears out, so that a typo can't pass in silence."""

from collections.abc import Iterable, Iterator

from groundspan_core.contract import ANSWER, Contract, Task
from groundspan_core.contract.conditions import references
from groundspan_core.contract.effects import is_tool
from groundspan_core.contract.mistakes import did_you_mean
from groundspan_core.contract.task import Terms
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.rules.scope import tasks_of
from groundspan_scorers.rules.sources import TEXT_SOURCES
from groundspan_scorers.rules.terms import matches_any


class Coverage:
    """Is shown every run of a batch. Its memory follows the number of tools, not of runs."""

    def __init__(self, contract: Contract | None) -> None:
        self._contract = contract
        self._arguments: dict[str, set[str]] = {}
        """By tool: every argument that a schema or a call has."""
        self._tasks: set[str] = set()
        self._runs = 0
        self._has_definitions = False

    def add(self, run: Trajectory) -> None:
        if self._contract is None:
            return
        self._runs += 1
        self._has_definitions |= run.tools is not None
        for tool in run.tools or ():
            properties = (tool.parameters or {}).get("properties")
            self._arguments.setdefault(tool.name, set()).update(
                properties if isinstance(properties, dict) else ()
            )
        for call in (*run.earlier_calls, *run.tool_calls):
            if call.offered is not False:
                self._arguments.setdefault(call.name, set()).update(call.arguments or ())
        self._tasks.update(task.name for task in tasks_of(self._contract, run))

    def warnings(self) -> list[str]:
        contract = self._contract
        if contract is None or not self._runs:
            return []
        found = list(self._unknown("`tools`", contract.tools))
        for terms in (contract, *contract.tasks):
            if isinstance(terms, Task) and terms.name not in self._tasks:
                found.append(f'the task "{terms.name}" applied to no run.')
            else:
                found += self._about(terms)
        return list(dict.fromkeys(found))

    def _about(self, terms: Terms) -> Iterator[str]:
        for rule in terms.rules:
            owner, actions = f'the rule "{rule.name}"', [name for name in rule.before if name != ANSWER]
            mentions = (rule.confirm.mentions if rule.confirm else None) or ()
            yield from self._unknown(
                owner, actions, [*rule.same, *rule.when, *references(rule.result), *mentions]
            )
            yield from self._unknown(owner, rule.require, rule.same.values())
            yield from self._unknown(owner, () if rule.fresh is True else rule.writes)
        for limit in terms.limits:
            yield from self._unknown(f'the limit "{limit.name}"', limit.tools, (*limit.per, *limit.distinct))
        for source in terms.sources:
            owner = f'the source rule "{source.name}"'
            yield from self._unknown(owner, source.tools, source.arguments)
            yield from self._unknown(
                owner, [n for n in (*source.allowed, *source.never) if n not in TEXT_SOURCES]
            )
        for name, role in terms.roles.items():
            yield from self._unknown(f'the role "{name}"', role.tools or ())
            for denial in role.deny:
                yield from self._unknown(f'the role "{name}"', [denial.tool], denial.when)
        for wanted in terms.required_agent_tool_expectations:
            yield from self._unknown(
                f"the call required of {wanted.names[0]}", [wanted.tool], wanted.match_args
            )
        if isinstance(terms, Task):
            owner = f'the task "{terms.name}"'
            yield from self._unknown(owner, [*terms.actions, *(p.required_tool for p in terms.preconditions)])
            for expectation in terms.tool_expectations:
                yield from self._unknown(owner, [expectation.tool], expectation.match_args)

    def _unknown(self, owner: str, tools: Iterable[str | None], paths: Iterable[str] = ()) -> Iterator[str]:
        arguments: set[str] = set()
        for pattern in filter(is_tool, filter(None, tools)):
            matching = [name for name in self._arguments if matches_any(name, [pattern])]
            arguments.update(*map(self._arguments.__getitem__, matching))
            advice = "" if matching else did_you_mean(pattern, self._arguments)
            if not advice and pattern.lower() in (ANSWER, f"final_{ANSWER}", f"final {ANSWER}"):
                advice = f" The final answer is `before: {ANSWER}`."
            if not matching and self._has_definitions:
                yield f"{owner} names the tool `{pattern}`, which no run was offered.{advice}"
            elif not matching:
                yield f"{owner} names the tool `{pattern}`, which no run called or lists as offered.{advice}"
        for path in paths if arguments else ():
            if path not in arguments and (name := path.partition(".")[0]) not in (*arguments, "$", "*"):
                advice = did_you_mean(name, arguments)
                yield f"{owner} names the argument `{name}`, which its tools lack.{advice}"
