"""All that can be said of a contract before any run: what is wrong, and what is probably not meant."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from groundspan_core.contract.artifacts import locate
from groundspan_core.contract.loader import ContractSource, parse_contract
from groundspan_core.contract.mistakes import Mistake, did_you_mean
from groundspan_core.contract.model import Contract
from groundspan_core.contract.references import bad_references
from groundspan_core.contract.spelling import misspelt_tools
from groundspan_core.contract.task import ALL_PASS, SHOULD_ACT, Precondition, Task
from groundspan_core.corpus import MemoryCorpus
from groundspan_core.errors import ContractError
from groundspan_core.paths import ABSENT, value_at

if TYPE_CHECKING:
    from groundspan_core.yaml_document import Location

_DECISION_FIELDS = (SHOULD_ACT, ALL_PASS, "should_escalate")
_OUTPUT_MODES = ("auto", "pydantic", "raw")


@dataclass(frozen=True)
class Validation:
    contract: Contract | None
    """None when it could not even be read."""
    errors: list[str]
    """Each is `file:line: cause`, as is each warning."""
    warnings: list[str]


def validate_contract(
    source: ContractSource, *, run_code: bool = False, defaults: Path | None = None
) -> Validation:
    """Resolve every reference. Being a draft is neither an error nor a warning.

    The options are those of `load_contract`.
    """
    try:
        contract, place = parse_contract(source, run_code=run_code, defaults=defaults)
    except ContractError as error:
        return Validation(None, str(error).splitlines(), [])
    errors = [f"{place(at)}: {cause}" for at, cause in (*bad_references(contract), *_errors(contract))]
    warnings = [f"{place(at)}: {cause}" for at, cause in _warnings(contract)]
    return Validation(contract, errors, list(dict.fromkeys([*warnings, *_about_files(contract)])))


def blind_spots(contract: Contract, name: object) -> list[str]:
    """The faults that let a breach pass unseen, for those who score without `validate`."""
    mistakes = (*_about_folder(contract), *_about_roles(contract), *_unresolved_truths(contract))
    return list(dict.fromkeys([*(f"{name}: {cause}" for _, cause in mistakes), *_about_files(contract)]))


def _errors(contract: Contract) -> Iterator[Mistake]:
    if contract.agent and contract.agent.framework and not contract.agent.agent_class:
        yield ("agent",), "`agent` names a framework, and needs `agent_class`."
    for index, task in enumerate(contract.tasks):
        asks = (task.preconditions, task.tool_expectations, task.team, task.rules, task.limits, task.sources)
        if not (any(asks) or task.roles or task.as_of or task.expected_action is not None or contract.rules):
            yield ("tasks", index), f"`{task.name}` asks nothing: give it `preconditions` or other terms."
    yield from _unresolved_truths(contract)
    yield from misspelt_tools(contract)


def _unresolved_truths(contract: Contract) -> Iterator[Mistake]:
    for index, task in enumerate(contract.tasks):
        for number, item in enumerate(task.preconditions):
            if cause := _unresolved_truth(contract, task, item):
                yield ("tasks", index, "preconditions", number, "ground_truth_field"), cause


def _unresolved_truth(contract: Contract, task: Task, item: Precondition) -> str | None:
    corpus = contract.corpus(task)
    if not (item.ground_truth_field and corpus and corpus.artifacts):
        return None
    name, path = locate(item.ground_truth_field, corpus)
    if (artifact := corpus.fetch(name)) is None:
        return f"there is no artifact `{name}`.{did_you_mean(name, corpus.artifacts)}"
    if path and value_at(artifact, path) is ABSENT:
        return f"the artifact `{name}` has no `{path}`.{did_you_mean(path, artifact)}"
    return None


def _warnings(contract: Contract) -> Iterator[Mistake]:
    if not contract.has_terms:
        yield (), "the contract has no rules, roles, limits or tasks, so it gives no track scores."
    if contract.agent and contract.agent.output_mode not in _OUTPUT_MODES:
        yield ("agent", "output_mode"), f"`output_mode` is none of {', '.join(_OUTPUT_MODES)}."
    if contract.api_key:
        yield ("api_key",), "the file holds a key. `api_key_env` would keep it out of version control."
    if len({bool(task.fixtures) for task in contract.tasks}) > 1:
        yield ("tasks",), "some tasks have fixtures, and others read a folder of artifacts."
    yield from _about_folder(contract)
    yield from _about_roles(contract)
    for index, task in enumerate(contract.tasks):
        yield from _about_task(contract, task, ("tasks", index))
        for number, item in enumerate(task.preconditions):
            at: Location = ("tasks", index, "preconditions", number)
            yield from (
                (at, f"`{item.check}` {cause}") for cause in _about_precondition(contract, task, item)
            )


def _about_folder(contract: Contract) -> Iterator[Mistake]:
    if contract.artifacts_dir and not any(map(contract.corpus, (None, *contract.tasks))):
        yield ("artifacts_dir",), f"the `artifacts_dir` {contract.artifacts_dir} does not exist."


def _about_files(contract: Contract) -> Iterator[str]:
    for corpus in filter(None, map(contract.corpus, (None, *contract.tasks))):
        yield from corpus.warnings


def _about_roles(contract: Contract) -> Iterator[Mistake]:
    roles = {name for terms in (contract, *contract.tasks) for name in terms.roles}
    for actor, role_name in contract.actors.items():
        if role_name not in roles and not contract.policy_path:
            yield ("actors", actor), f"there is no role `{role_name}`.{did_you_mean(role_name, roles)}"
    used = {terms.subsystem for terms in contract.tools.values() if terms.subsystem}
    for corpus in filter(None, map(contract.corpus, (None, *contract.tasks))):
        used.update(filter(None, map(corpus.subsystem_of, corpus.artifacts)))
    declared = used.union(*(role.subsystems or () for role in contract.roles.values()))
    for name, role in contract.roles.items():
        is_list = role.subsystems is not None and "*" not in role.subsystems
        if is_list and not (used or contract.tasks) and all(map(role.allows, declared)):
            cause = f"no tool has a `subsystem`, so the `subsystems` of `{name}` forbid nothing."
            yield ("roles", name, "subsystems"), f"{cause} Give each tool one under `tools`."
        for subsystem in role.subsystems or ():
            if used and subsystem != "*" and subsystem not in used:
                cause = f"no tool or artifact is in the subsystem `{subsystem}`."
                yield ("roles", name, "subsystems"), cause + did_you_mean(subsystem, used)


def _about_task(contract: Contract, task: Task, at: "Location") -> Iterator[Mistake]:
    roles, actors = contract.roles | task.roles, contract.actors | task.actors
    if task.actor and task.actor not in actors and not contract.policy_path:
        yield (*at, "actor"), f"the actor `{task.actor}` is not declared.{did_you_mean(task.actor, actors)}"
    elif task.actor in actors and task.role not in (None, actors[task.actor]):
        yield (*at, "role"), f"`{task.actor}` is declared as `{actors[task.actor]}`; the task's role is used."
    if task.role and not roles:
        yield (*at, "role"), f"the role `{task.role}` is not declared, so it forbids nothing."
    if task.decision_field not in _DECISION_FIELDS:
        yield (*at, "decision_field"), f"the answer must give true or false under `{task.decision_field}`."
    if task.valid_action != ALL_PASS:
        yield (*at, "valid_action"), f"only `{ALL_PASS}` is understood, so no decision is derived."
    for number, expectation in enumerate(task.tool_expectations):
        if not expectation.expected_return:
            cause = f"`{expectation.tool}` has no `expected_return`, so any result will do."
            yield (*at, "tool_expectations", number), cause
    for tool, fixture in task.fixtures.items():
        if not (fixture.returns or fixture.action):
            yield at, f"the fixture `{tool}` returns nothing."
        if not (fixture.artifact_id or fixture.action):
            yield at, f"the fixture `{tool}` has no `artifact_id`, so it is cited by the tool's name."
        allowed = (r.subsystems is None or fixture.subsystem in r.subsystems for r in roles.values())
        if fixture.subsystem and roles and not any(allowed):
            yield at, f"no role has the subsystem `{fixture.subsystem}` of the fixture `{tool}`."


def _about_precondition(contract: Contract, task: Task, item: Precondition) -> Iterator[str]:
    tools = {expectation.tool for expectation in task.tool_expectations}
    is_satisfied = any(item.check in expectation.satisfies for expectation in task.tool_expectations)
    if not (item.required_tool or item.ground_truth_field or is_satisfied):
        yield "has neither `required_tool` nor `ground_truth_field`, so any record may satisfy it."
    if item.required_tool and tools and item.required_tool not in tools:
        advice = did_you_mean(item.required_tool, tools)
        yield f"needs `{item.required_tool}`, which is not among the `tool_expectations`.{advice}"
    if not (item.required_facts or item.expected_field):
        yield "has no `required_facts`."
    if item.ground_truth_field:
        corpus = contract.corpus(task)
        name, path = locate(item.ground_truth_field, corpus)
        if corpus and corpus.fetch(name) and (barrier := _barrier(contract, task, corpus, name)):
            yield f"has its ground truth in `{name}`, which {barrier}, so no run can make this check."
        if not path:
            yield "has a `ground_truth_field` that names no field. Write `artifact_id.field`."
        elif item.required_facts and {path, path.rpartition(".")[2]}.isdisjoint(item.required_facts):
            yield f"has its ground truth in `{path}`, which is not among its `required_facts`."


def _barrier(contract: Contract, task: Task, corpus: MemoryCorpus, name: str) -> str | None:
    role = (contract.roles | task.roles).get(contract.role_of(task) or "")
    subsystem = corpus.subsystem_of(name)
    if role and subsystem and not role.allows(subsystem) and not (task.team or contract.team):
        return f"is in `{subsystem}`, outside the task's role"
    if corpus.fetch(name, contract.cutoff_of(task)) is None:
        return "is dated after the cutoff"
    return "the policy hides from the actor" if name in contract.hidden(task) else None
