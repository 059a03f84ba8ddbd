"""Names in a contract that are well formed, and still can't mean what was intended."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from groundspan_core.contract.artifacts import DEFAULT_FOLDER, needs_artifacts
from groundspan_core.contract.mistakes import Mistake, did_you_mean
from groundspan_core.contract.model import Contract
from groundspan_core.contract.task import Task, Terms
from groundspan_core.plugins import load_plugins
from groundspan_core.result import CHECK_NAMES

if TYPE_CHECKING:
    from groundspan_core.yaml_document import Location


def bad_references(contract: Contract) -> Iterator[Mistake]:
    """What keeps a contract from being used at all."""
    shared = list(_term_names(contract, ()))
    yield from _repeated(shared, "rules")
    yield from _repeated(
        [(("tasks", n, "name"), task.name) for n, task in enumerate(contract.tasks)], "tasks"
    )
    yield from _unknown_checks(contract)
    for index, task in enumerate(contract.tasks):
        at: Location = ("tasks", index)
        checks = [((*at, "preconditions", n), item.check) for n, item in enumerate(task.preconditions)]
        names = [*_term_names(task, at), *checks]
        yield from _repeated(names, "rules or preconditions", taken={name for _, name in shared})
        yield from _unknown_preconditions(task, at)
        yield from _unresolved_role(contract, task, at)
        corpus = contract.corpus(task)
        if needs_artifacts(task) and not (corpus and corpus.artifacts):
            folder = task.artifacts_dir or contract.artifacts_dir or DEFAULT_FOLDER
            if contract.corpus_path and not task.artifacts_dir:
                yield ("corpus_path",), f"`{task.name}` has ground truth, but the corpus lists no artifacts."
                continue
            state = "holds no artifacts" if corpus else "does not exist"
            location = ("artifacts_dir",) if folder == contract.artifacts_dir else (*at, "artifacts_dir")
            yield location, f"`{task.name}` has ground truth, but the `artifacts_dir` {folder} {state}."


def _term_names(terms: Terms, at: "Location") -> Iterator[tuple["Location", str]]:
    for key in ("rules", "limits", "sources"):
        yield from (((*at, key, n, "name"), term.name) for n, term in enumerate(getattr(terms, key)))


def _repeated(
    names: list[tuple["Location", str]], kind: str, taken: set[str] | None = None
) -> Iterator[Mistake]:
    seen = set(taken or ())
    for location, name in names:
        if name in seen:
            yield location, f"two {kind} are named `{name}`. Findings are grouped by it."
        seen.add(name)


def _unknown_checks(contract: Contract) -> Iterator[Mistake]:
    named: list[tuple[Location, str | None]] = [
        *((("ignore", n, "check"), entry.check) for n, entry in enumerate(contract.ignore)),
        *((("severity", name), name) for name in contract.severity),
        *((("scoring", "penalties", name), name) for name in contract.scoring.penalties),
    ]
    own = dict(contract.own_checks)
    for location, name in named:
        if name and name not in CHECK_NAMES and name not in own and name not in load_plugins("checks"):
            advice = did_you_mean(name, [*CHECK_NAMES, *own, *load_plugins("checks")])
            yield location, f"there is no check `{name}`.{advice}"


def _unknown_preconditions(task: Task, at: "Location") -> Iterator[Mistake]:
    checks = [item.check for item in task.preconditions]
    for index, expectation in enumerate(task.tool_expectations):
        for name in expectation.satisfies:
            if name not in checks:
                cause = f"`{task.name}` has no precondition `{name}`.{did_you_mean(name, checks)}"
                yield (*at, "tool_expectations", index, "satisfies"), cause


def _unresolved_role(contract: Contract, task: Task, at: "Location") -> Iterator[Mistake]:
    """Where roles are declared, a task that resolves to none of them would gate nothing, in silence."""
    roles, actors = contract.roles | task.roles, contract.actors | task.actors
    role = contract.role_of(task)
    if not roles or role in roles:
        return
    if role is not None:
        yield (*at, "role"), f"there is no role `{role}`.{did_you_mean(role, roles)}"
    elif task.actor:
        yield (*at, "actor"), f"the actor `{task.actor}` has no role.{did_you_mean(task.actor, actors)}"
    elif actors and not (task.team or contract.team):
        yield at, f"`{task.name}` needs `actor` or `role`: it could be any of {', '.join(actors)}."
