"""Runs a contract's tasks, several at a time, each as one observed run."""

import asyncio
import inspect
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from threading import Event
from typing import Any, Literal

from groundspan.agents.loading import describe_crash
from groundspan.live import capture, label, observe
from groundspan.live.settings import mode
from groundspan.task.config import load_tasks
from groundspan.task.loop import run_loop
from groundspan.task.models import client_for, model_name, secrets_of
from groundspan.task.session import TaskSession
from groundspan_adapters.recorder import current_span
from groundspan_adapters.recorder.content import as_text
from groundspan_core.attributes import LABEL_PREFIX
from groundspan_core.contract import Contract, ContractSource, Task
from groundspan_core.contract.code import blamed_on, find_object
from groundspan_core.errors import GroundspanError
from groundspan_core.model_client import ModelClient, ModelError
from groundspan_core.result import Result
from groundspan_core.secrets import mask
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.rules.labels import BUDGET_EXCEEDED, INTERRUPTED, STRUCTURED_ANSWER

Runner = Callable[[TaskSession], Any]
StoreChoice = str | os.PathLike[str] | Literal[False] | None


@dataclass(frozen=True)
class TaskRun:
    name: str
    trajectory: Trajectory
    result: Result
    error: str | None = None
    """Why it was interrupted, as by a provider's failure. The trajectory holds all that came before."""


def run_tasks(
    config: ContractSource,
    *,
    model: str | ModelClient | None = None,
    runner: Runner | None = None,
    max_steps: int = 10,
    concurrency: int = 4,
    store: StoreChoice = None,
) -> list[TaskRun]:
    """Run each task of a contract, as `groundspan task` does. Any code that the contract names is run.

    Args:
        config: A contract's path, or its content.
        model: A model's name or a client. Default: the contract's.
        runner: Is given a TaskSession and returns the answer, in place of the built-in loop.
        max_steps: The most model turns for a task.
        concurrency: How many tasks run at once.
        store: The store's folder, or False for none. Default: `GROUNDSPAN_STORE`, else `.groundspan`.

    Raises:
        GroundspanError: Before any call, when the contract, a key or a setting can't be used.
    """
    plan = Plan(config, model=model, runner=runner, warn=logging.getLogger("groundspan").warning)
    return plan.run(max_steps=max_steps, concurrency=concurrency, store=store)


class Plan:
    """A contract with its model and runner. Making one checks all that can be checked without a call."""

    def __init__(
        self,
        config: ContractSource,
        *,
        model: str | ModelClient | None,
        runner: Runner | None = None,
        warn: Callable[[str], object],
    ) -> None:
        if mode() != "score":
            raise GroundspanError(f"GROUNDSPAN_MODE={mode()} keeps the tasks from being scored. Unset it.")
        self.contract = contract = load_tasks(config, own_runner=runner is not None, warn=warn)
        home = Path(config).expanduser().parent if isinstance(config, str | os.PathLike) else Path()
        self._warn, self._secrets, self._stopped = warn, secrets_of(contract), Event()
        self._runner = runner or _named_runner(contract, home) or run_loop
        self._connect: Callable[[], ModelClient]
        if model is None or isinstance(model, str):
            self.model = model_name(contract, model)
            self._connect = cache(partial(client_for, contract, model, home))
        else:
            self.model, self._connect = model.model, lambda: model
        if self._runner is run_loop:  # Another runner may bring its own model, and need no key of ours.
            try:
                self._connect()
            except GroundspanError as error:
                raise GroundspanError(self._without_keys(str(error))) from None

    def run(
        self,
        *,
        max_steps: int,
        concurrency: int,
        store: StoreChoice,
        on_result: Callable[[Result], object] | None = None,
    ) -> list[TaskRun]:
        """The runs, in the contract's order."""
        if min(max_steps, concurrency) < 1:
            raise GroundspanError("max_steps and concurrency must be at least 1")
        tasks = self.contract.tasks
        observing = partial(
            observe, store=store, version=self.model, redact=self._without_keys, on_result=on_result
        )
        with capture() as runs, ThreadPoolExecutor(concurrency, "groundspan-task") as pool:
            try:
                started = [pool.submit(copy_context().run, self._run, t, max_steps, observing) for t in tasks]
                errors = [future.result() for future in started]
            except BaseException:
                self._stopped.set()
                pool.shutdown(cancel_futures=True)
                raise
        scored = {r.labels.get("task"): (t, r) for t, r in zip(runs.trajectories, runs.results, strict=True)}
        if lost := [task.name for task in tasks if task.name not in scored]:
            raise GroundspanError(f"The run of {', '.join(lost)} could not be scored")
        return [TaskRun(t.name, *scored[t.name], error) for t, error in zip(tasks, errors, strict=True)]

    def _run(self, task: Task, max_steps: int, observing: Callable[..., Any]) -> str | None:
        """Gives what interrupted the task, if anything did."""
        session = TaskSession(self.contract, task, self._client, max_steps)
        observed = observing(
            lambda messages: self._answer(session), contract=self.contract.only(task), name=session.actor
        )
        opening = [
            {"role": "system", "content": session.instructions},
            {"role": "user", "content": session.prompt},
        ]
        try:
            with label(case=task.name, task=task.name, **{STRUCTURED_ANSWER: "true"}):
                observed(opening)
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, GroundspanError) else describe_crash(error)
            return mask(self._without_keys(cause))
        if session.was_cut:
            self._warn(f"{task.name}: {self._cut_off}")
        return None

    def _answer(self, session: TaskSession) -> str | None:
        try:
            answer = self._runner(session)
            if inspect.iscoroutine(answer):
                answer = asyncio.run(answer)
            if session.was_cut and not answer:
                raise ModelError(self._cut_off)
        except BaseException:
            _flag_run(INTERRUPTED)
            raise
        if session.budget_exceeded:
            _flag_run(BUDGET_EXCEEDED)
        return None if answer is None else as_text(answer)

    @property
    def _cut_off(self) -> str:
        return f"a reply was cut off at {self.contract.max_tokens} tokens; raise `max_tokens`"

    def _client(self) -> ModelClient:
        if self._stopped.is_set():
            raise ModelError("The run was stopped")
        return self._connect()

    def _without_keys(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[masked]")
        return text


def _named_runner(contract: Contract, home: Path) -> Runner | None:
    if not contract.runner_path:
        return None
    with blamed_on("runner_path"):
        found = find_object(contract.runner_path, home)
        runner: Runner = found() if isinstance(found, type) else found
        inspect.signature(runner).bind("session")
    return runner


def _flag_run(name: str) -> None:
    if run := current_span():
        run.set(LABEL_PREFIX + name, "true")
