"""Loads a contract for task mode, and refuses one that no model could pass."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from groundspan.task.gate import FETCH
from groundspan.task.tools import SEARCH
from groundspan_core.contract import Contract, ContractSource, Task, validate_contract
from groundspan_core.contract.loader import task_defaults
from groundspan_core.errors import ContractError


def load_tasks(source: ContractSource, *, own_runner: bool, warn: Callable[[str], object]) -> Contract:
    """To ask for a task run is to ask for the contract's code to be run."""
    is_file = isinstance(source, str | os.PathLike)
    where = f"{source}" if is_file else "contract"
    if defaults := task_defaults(Path(where)) if is_file else None:
        warn(f"{defaults} supplies the keys that {where} lacks")
    found = validate_contract(source, run_code=True, defaults=defaults)
    if found.contract is None or found.errors:
        raise ContractError("\n".join(found.errors))
    contract = found.contract
    if not contract.tasks:
        raise ContractError(
            f"{where}: there are no `tasks` to run. `groundspan task --init DIR` writes some."
        )
    if not (own_runner or contract.runner_path):
        lines = [
            f"{where}: `{task.name}` {cause}" for task in contract.tasks for cause in _lacks(contract, task)
        ]
        if lines:
            raise ContractError("\n".join(lines))
    for warning in found.warnings:
        warn(warning)
    if contract.is_draft:
        warn(f"{where} is a draft that nobody has reviewed, so its scores may mislead")
    return contract.model_copy(update={"reviewed": True})


def _lacks(contract: Contract, task: Task) -> Iterator[str]:
    """What the built-in loop can't supply."""
    corpus = contract.corpus(task)
    if not (corpus and corpus.artifacts):
        yield "has no artifacts to read. Give `artifacts_dir`, `corpus_path` or `fixtures`."
    wanted = {item.required_tool for item in task.preconditions if item.required_tool}
    wanted |= {expectation.tool for expectation in task.tool_expectations if expectation.required}
    for tool in sorted(wanted - {FETCH, SEARCH, *task.fixtures, *task.actions}):
        yield f"needs the tool `{tool}`. List it under `fixtures`, or run your own agent with `observe`."
    if task.required_handoffs or contract.required_handoffs:
        yield "needs a handoff, and task mode runs one agent. Run your own with `observe`."
