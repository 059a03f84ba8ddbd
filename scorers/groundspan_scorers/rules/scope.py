"""Which of a contract's terms hold for one run."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from groundspan_core.contract import Contract, Limit, Rule, Selector, Source, Task
from groundspan_core.contract.task import Terms
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.rules.terms import matches_any

_TASK_LABELS = ("task", "case")


def applicable_tasks(
    contract: Contract,
    prompt: str | None = None,
    labels: Mapping[str, str] | None = None,
    agents: Iterable[str | None] = (),
) -> tuple[Task, ...]:
    """A task without `applies_to` steps back when a run names or quotes another such task."""
    labels, prompt, names = labels or {}, prompt or "", list(filter(None, agents))
    open_tasks = [task for task in contract.tasks if task.applies_to is None]
    chosen = (
        [task for task in open_tasks if task.name in map(labels.get, _TASK_LABELS)]
        or [task for task in open_tasks if task.description and task.description.strip() in prompt]
        or open_tasks
    )
    picked = {task.name for task in chosen}
    return tuple(
        task
        for task in contract.tasks
        if task.name in picked or (task.applies_to and _selects(task.applies_to, prompt, labels, names))
    )


def tasks_of(contract: Contract, run: Trajectory) -> tuple[Task, ...]:
    return (
        applicable_tasks(contract, run.prompt, run.labels, (run.name, *run.agents)) if contract.tasks else ()
    )


def _selects(selector: Selector, prompt: str, labels: Mapping[str, str], agents: list[str]) -> bool:
    return (
        (not selector.case or ("case" in labels and matches_any(labels["case"], selector.case)))
        and (not selector.agent or any(matches_any(agent, selector.agent) for agent in agents))
        and (selector.prompt is None or re.search(selector.prompt, prompt, re.IGNORECASE) is not None)
        and all(key in labels and matches_any(labels[key], [value]) for key, value in selector.labels.items())
    )


@dataclass(frozen=True)
class Scope:
    contract: Contract
    tasks: Sequence[Task]

    @property
    def levels(self) -> tuple[Terms, ...]:
        return (self.contract, *self.tasks)

    @property
    def rules(self) -> list[Rule]:
        return [rule for terms in self.levels for rule in terms.call_rules]

    @property
    def limits(self) -> list[Limit]:
        return [limit for terms in self.levels for limit in terms.limits]

    @property
    def sources(self) -> list[Source]:
        return [source for terms in self.levels for source in terms.sources]

    @property
    def is_empty(self) -> bool:
        contract = self.contract
        shared = (
            contract.call_rules,
            contract.roles,
            contract.limits,
            contract.sources,
            contract.as_of,
            contract.team,
        )
        return not (self.tasks or any(shared))
