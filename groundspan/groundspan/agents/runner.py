"""Runs an agent under observation, whatever kind of object it is."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from groundspan.agents.inputs import PROMPT_NAMES, AgentInput, Prompt, as_named, as_prompt, respelled
from groundspan.agents.loading import AgentError, describe_crash, import_target
from groundspan.agents.starters import Start, starter_for
from groundspan.live import capture, label, observe
from groundspan.live.settings import mode
from groundspan_core.result import Result

if TYPE_CHECKING:
    from groundspan_core.contract import Contract
    from groundspan_core.trajectory import Trajectory

_BUILDING_METHODS = ("crew", "compile", "build")
_RUNNING_METHODS = ("run", "invoke", "kickoff", "__call__")
_MOST_LAYERS = 6


@dataclass(frozen=True)
class ObservedRun:
    trajectory: "Trajectory"
    result: Result
    framework: str | None
    """None for plain functions."""
    raised: BaseException | None = None
    """What ended the run early. The trajectory holds all that came before it."""
    limited: bool = False
    """Whether `max_steps` could be applied. A function keeps its agent out of reach."""


class AgentRunner:
    """Runs a function, a framework's object, or a class or factory that makes one.

    Classes and factories are called anew for each run, so that no run inherits another's state. All runs
    share one event loop, because async clients are tied to the loop that first used them.
    """

    def __init__(
        self, target: Any, *, contract: "Contract | None" = None, max_steps: int | None = None
    ) -> None:
        """`target` is the agent, or its dotted path."""
        self.name = target if isinstance(target, str) else getattr(target, "__name__", type(target).__name__)
        self._target = import_target(target) if isinstance(target, str) else target
        self._observed: Callable[[Any], Any] = observe(contract=contract, store=False)
        self._max_steps = max_steps
        self._loop = asyncio.Runner()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.close()

    def run(self, prompt: Prompt) -> ObservedRun:
        """One run. An exception of the agent's is kept on it. Raises AgentError when it can't be started."""
        if mode() != "score":
            raise AgentError(f"GROUNDSPAN_MODE={mode()} keeps the run from being recorded. Unset it.")
        with label(case=prompt.case):
            return self._run(prompt.input)

    def _run(self, given: AgentInput) -> ObservedRun:
        target = self._target
        for _ in range(_MOST_LAYERS):
            if starter := starter_for(target):
                start = starter.prepare(self._observed(target), given, self._max_steps)
                return self._record(start, starter.framework)[0]
            if not (inspect.isroutine(target) or isinstance(target, partial)):
                target = self._unwrapped(target)
            elif (arguments := _arguments(target, given)) is not None:
                return self._record(partial(self._observed(target), *arguments.args, **arguments.kwargs))[0]
            else:
                # Only its result tells a factory from an agent that needs no input.
                run, made = self._record(partial(self._observed(target), *_factory_arguments(target)))
                if _is_agent(made):
                    target = made
                elif run.raised and not (run.trajectory.tool_calls or run.trajectory.model_calls):
                    raise AgentError(f"{self.name} raised {describe_crash(run.raised)}") from run.raised
                elif given is None:
                    return run
                else:
                    raise AgentError(f"{self.name} takes no input, and returned no agent to give it to")
        raise AgentError(f"{self.name} keeps making objects that are no agent")

    def _unwrapped(self, target: Any) -> Any:
        """What a class or a builder makes, or the method that runs an object of the user's own."""
        make = target if inspect.isclass(target) else _method(target, _BUILDING_METHODS)
        if make:
            try:
                return self._finished(make())
            except Exception as error:
                raise AgentError(f"{self.name} can't be built: {describe_crash(error)}") from error
        if method := _method(target, _RUNNING_METHODS):
            return method
        raise AgentError(
            f"{self.name} is a {type(target).__name__}, which can't be run. Name a function, crew, flow, "
            "graph, agent or workflow, or a class or function that makes one."
        )

    def _record(self, start: Start, framework: str | None = None) -> tuple[ObservedRun, Any]:
        value, raised = None, None
        with capture() as runs:
            try:
                value = self._finished(start())
            except (Exception, SystemExit, KeyboardInterrupt) as error:
                raised = error
        if not runs.results:
            cause = f"raised {describe_crash(raised)}" if raised else "ran, but nothing was recorded"
            raise AgentError(f"{self.name} {cause}") from raised
        trajectory, result = runs.trajectories[-1], runs.results[-1]
        found = framework or trajectory.framework
        return ObservedRun(trajectory, result, found, raised, limited=framework is not None), value

    def _finished(self, value: Any) -> Any:
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            value = self._loop.run(_awaited(value), context=contextvars.copy_context())
        return list(value) if inspect.isgenerator(value) else value


async def _awaited(value: Any) -> Any:
    while inspect.isawaitable(value):
        value = await value
    return [item async for item in value] if inspect.isasyncgen(value) else value


def _method(target: object, names: tuple[str, ...]) -> Any:
    return next(filter(callable, (getattr(target, name, None) for name in names)), None)


def _is_agent(made: object) -> bool:
    return bool(starter_for(made) or _method(made, _BUILDING_METHODS + _RUNNING_METHODS))


def _factory_arguments(function: Callable[..., Any]) -> list[Any]:
    """LangGraph's convention gives a graph's factory a `config`."""
    return [{"configurable": {}}] if _required(inspect.signature(function)) == ["config"] else []


def _required(signature: inspect.Signature) -> list[str]:
    named = (p for p in signature.parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [parameter.name for parameter in named if parameter.default is parameter.empty]


def _arguments(function: Callable[..., Any], given: AgentInput) -> inspect.BoundArguments | None:
    """How the function takes the input. None when it asks for none, as a factory does."""
    signature = inspect.signature(function)
    required = _required(signature)
    if required == ["config"]:
        return None
    names = required or [name for name in signature.parameters if name in (*PROMPT_NAMES, "messages")]
    if not names or (given is None and not required):
        return None
    if given is None:
        raise AgentError(f"the agent needs {' and '.join(required)}. Give it with --input.")
    if isinstance(given, dict):
        given = respelled(given, signature.parameters)
    if len(names) == 1 and not (isinstance(given, dict) and names[0] in given):
        given = {names[0]: _fitted(signature.parameters[names[0]], given)}
    named = as_named(given, names)
    by_position = [p.name for p in signature.parameters.values() if p.kind is p.POSITIONAL_ONLY]
    try:
        return signature.bind(
            *(named[name] for name in by_position if name in named),
            **{name: value for name, value in named.items() if name not in by_position},
        )
    except TypeError as error:
        raise AgentError(f"the input doesn't fit the agent's parameters {signature}: {error}") from None


def _fitted(parameter: inspect.Parameter, given: str | dict[str, Any]) -> Any:
    if parameter.name == "messages":
        return [{"role": "user", "content": as_prompt(given)}]
    is_plainly_text = parameter.annotation is parameter.empty and parameter.name in ("prompt", "question")
    return as_prompt(given) if is_plainly_text or parameter.annotation in (str, "str") else given
