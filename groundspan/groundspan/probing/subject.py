"""The agent under a probe: run as it is observed, and put back as it was before each rerun."""

import asyncio
import contextvars
import copy
import inspect
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from groundspan.agents import AgentRunner, ObservedRun, Prompt
from groundspan.agents.starters import starter_for
from groundspan.live.context import surroundings
from groundspan.live.decorator import observed, observer_of
from groundspan.live.delivery import Destinations
from groundspan.live.runs import Observer
from groundspan.live.settings import Settings
from groundspan_adapters.recorder import AgentSpan, Message, Recording, current_span

T = TypeVar("T")

_MAX_DEPTH = 16


class _OnlyInProbes(Observer):
    """A framework's object keeps its observer. This one leaves it unobserved once the probe is over."""

    def __call__(
        self, name: str, inputs: list[Message], *, workflow: bool = False, framework: str | None = None
    ) -> AgentSpan | None:
        if surroundings().overrides is None and current_span() is None:
            return None
        return super().__call__(name, inputs, workflow=workflow, framework=framework)

    def submit(self, recording: Recording, destinations: Destinations) -> None:
        # A factory is called as if it were the agent, and that is no run to keep.
        is_idle = len(recording.spans) == 1
        super().submit(
            recording, replace(destinations, store=None, endpoint=None) if is_idle else destinations
        )


class Subject(AgentRunner):
    """An agent that is already observed keeps its own contract, redaction and enforcement."""

    def __init__(self, target: Any) -> None:
        super().__init__(target)
        self._observed = lambda part: part if observer_of(part) else observed(part, _OnlyInProbes(Settings()))

    def run(self, prompt: Prompt) -> ObservedRun:
        return _outside_loop(partial(super().run, prompt))

    def __exit__(self, *details: object) -> None:
        _outside_loop(partial(super().__exit__, *details))

    @property
    def settings(self) -> Settings:
        observer = observer_of(self._target)
        return observer.settings if observer else Settings()

    def remember(self) -> Callable[[], None]:
        """Note the data that the agent object holds now. Gives the function that puts it back."""
        holder = getattr(self._target, "__self__", self._target)
        if inspect.isclass(holder) or inspect.isroutine(holder):
            return lambda: None
        # Of a framework's objects, only a flow carries data from one run into the next.
        state = getattr(holder, "state", None) if starter_for(holder) else holder
        held = state if isinstance(state, dict) else getattr(state, "__dict__", None)
        if not isinstance(held, dict):
            return lambda: None
        saved = _containers_copied(held)

        def restore() -> None:
            for name in held.keys() - saved.keys():
                del held[name]
            for name, value in _containers_copied(saved).items():
                _put_back(held, name, value)

        return restore


def _outside_loop(work: Callable[[], T]) -> T:
    """In a notebook a loop is already running, and the agent's own can't start on that thread."""
    if asyncio._get_running_loop() is None:
        return work()
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.copy_context().run, work).result()


def _put_back(held: dict[str, Any], name: str, value: Any) -> None:
    """In place where it can be, since the caller may hold the same list."""
    now = held.get(name)
    if now is value or not isinstance(now, type(value)) or not isinstance(now, list | deque | dict | set):
        held[name] = value
        return
    now.clear()
    (now.update if isinstance(now, dict | set) else now.extend)(value)


def _containers_copied(value: Any, depth: int = 0) -> Any:
    """Not a deep copy: clients, tools and locks are shared."""
    if depth > _MAX_DEPTH or not isinstance(value, list | deque | dict | set):
        return value
    duplicate = copy.copy(value)
    if not isinstance(duplicate, set):
        for key in list(duplicate) if isinstance(duplicate, dict) else range(len(duplicate)):
            duplicate[key] = _containers_copied(duplicate[key], depth + 1)
    return duplicate
