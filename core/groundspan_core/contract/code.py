"""The user's own code that a contract names. None of it is imported without the user's say."""

import inspect
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from groundspan_core.contract.model import Contract
from groundspan_core.contract.own_checks import CheckFile
from groundspan_core.contract.task import Task
from groundspan_core.contract.terms import Role
from groundspan_core.corpus import AccessPolicy, CorpusAdapter, MemoryCorpus
from groundspan_core.errors import GroundspanError, InputError
from groundspan_core.plugins import load_plugins

CONSENT_VARIABLE = "GROUNDSPAN_RUN_CODE"


class CodeError(GroundspanError):
    """What a key of the contract names can't be used."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(key, cause)
        self.key = key
        self.cause = cause

    def __str__(self) -> str:
        return f"`{self.key}` {self.cause}"


def require_consent(contract: Contract) -> None:
    if os.environ.get(CONSENT_VARIABLE, "").strip().lower() in ("1", "true", "yes", "on"):
        return
    named = {"corpus_path": contract.corpus_path, "policy_path": contract.policy_path}
    for key, path in (named | {"checks": ", ".join(contract.checks)}).items():
        if path:
            raise CodeError(key, f"would run the code at {path}. If you trust it, set {CONSENT_VARIABLE}=1.")


@contextmanager
def blamed_on(key: str) -> Iterator[None]:
    """A crash in the user's code is a mistake in the set-up, and is told as one."""
    try:
        yield
    except CodeError:
        raise
    except (Exception, SystemExit) as error:
        raise CodeError(key, f"can't be used: {type(error).__name__}: {str(error)[:300]}") from error


def find_object(path: str, home: Path) -> Any:
    """The object at `module.name` or `module:name`. A module may lie in `home` or the current folder."""
    for folder in (Path("src"), Path(), home):
        if folder.is_dir() and (name := str(folder.resolve())) not in sys.path:
            sys.path.insert(0, name)
    return resolve_name(path.strip())


def made(found: Any, options: Mapping[str, Any], protocol: type) -> Any:
    """An instance as it is; what a class or function makes of the options."""
    instance = found(**options) if inspect.isclass(found) or inspect.isroutine(found) else found
    if missing := [name for name in vars(protocol) if name[0] != "_" and not hasattr(instance, name)]:
        raise TypeError(f"{type(instance).__name__} is no {protocol.__name__}: it lacks {', '.join(missing)}")
    return instance


def with_own_corpus(contract: Contract, home: Path) -> Contract:
    if not (path := contract.corpus_path):
        return contract

    from groundspan_core.corpus.copied import CopiedCorpus

    def make() -> Any:
        found = load_plugins("corpora").get(path) or find_object(path, home)
        return made(found, contract.corpus_options, CorpusAdapter)

    with blamed_on("corpus_path"):
        return contract.with_corpora({None: CopiedCorpus(make)})


def with_check_files(contract: Contract | None, paths: Iterable[str | Path]) -> Contract | None:
    """For files named on the command line, which is consent enough."""
    files = [CheckFile.read(Path(path).expanduser()) for path in paths]
    return (contract or Contract()).with_checks(files) if files else contract


def with_own_checks(contract: Contract, home: Path) -> Contract:
    try:
        files = [CheckFile.read(home / Path(name).expanduser()) for name in contract.checks]
    except InputError as error:
        raise CodeError("checks", f"can't be used: {error}") from error
    return contract.with_checks(files) if files else contract


def with_own_policy(contract: Contract, home: Path) -> Contract:
    """The policy is asked once for each task. Its answers become the task's role and hidden artifacts."""
    if not contract.policy_path:
        return contract
    if not contract.tasks:
        raise CodeError("policy_path", "needs `tasks`, each with the `actor` that the policy is asked about.")
    with blamed_on("policy_path"):
        policy = made(find_object(contract.policy_path, home), contract.policy_options, AccessPolicy)
        tasks = tuple(_in_its_role(contract, task, policy) for task in contract.tasks)
        hidden = {task.name: _hidden(contract, task, policy) for task in tasks}
    return contract.model_copy(update={"tasks": tasks}).with_hidden(hidden)


def _in_its_role(contract: Contract, task: Task, policy: AccessPolicy) -> Task:
    if not (actor := contract.actor_of(task)):
        raise CodeError("policy_path", f"is asked about an actor, and `{task.name}` names none.")
    if not (role := task.role or policy.role_for_actor(actor) or contract.role_of(task)):
        raise CodeError("policy_path", f"knows no role for the actor `{actor}`.")
    declared = (contract.roles | task.roles).get(role, Role())
    granted = declared.model_copy(update={"subsystems": tuple(sorted(policy.subsystems_for_role(role)))})
    return task.model_copy(update={"actor": actor, "role": role, "roles": task.roles | {role: granted}})


def _hidden(contract: Contract, task: Task, policy: AccessPolicy) -> frozenset[str]:
    """Those after the cutoff are left to the cutoff, so that asking for one is one finding."""
    corpus, as_of = contract.corpus(task) or MemoryCorpus(), contract.cutoff_of(task)
    visible = set(map(str, policy.visible_artifacts(task.actor or "", corpus.list_ids(), as_of, corpus)))
    return frozenset(n for n in corpus.artifacts if n not in visible and corpus.fetch(n, as_of) is not None)
