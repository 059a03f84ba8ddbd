"""Wraps CrewAI's methods so that a span is current while they run.

CrewAI's bus hands events to its listeners late, out of order and on other threads. A listener could
neither make a span current nor stop a call, so spans open and close around the calls themselves.
"""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import wrapt

from groundspan_adapters.recorder import OpenSpan, safely
from groundspan_core.gate import Replace


class Visit(Protocol):
    """One call of a wrapped method."""

    @property
    def span(self) -> OpenSpan: ...

    def gave(self, value: Any) -> Any:
        """Returns what the caller should get."""

    def raised(self, error: BaseException) -> None: ...


Begin = Callable[[Any, dict[str, Any]], Visit | Replace | None]
"""Given the instance and the arguments by name: the visit, a result to give instead, or None."""


def patch(owner: Any, name: str, begin: Begin, *, when: Callable[[Any], object]) -> None:
    """Wrap a sync or async method. Unless `when(instance)` holds, a call goes straight through."""
    original = getattr(owner, name)
    names = [name for name in inspect.signature(original).parameters if name != "self"]

    @safely
    def started(instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Visit | Replace | None:
        return begin(instance, dict(zip(names, args, strict=False)) | kwargs) if when(instance) else None

    def call(wrapped: Callable[..., Any], instance: Any, args: Any, kwargs: Any) -> Any:
        visit = started(instance, args, kwargs)
        if visit is None:
            return wrapped(*args, **kwargs)
        if isinstance(visit, Replace):
            return visit.result
        try:
            with visit.span.active():
                value = wrapped(*args, **kwargs)
        except BaseException as error:
            safely(visit.raised)(error)
            raise
        # Inside an event loop, `Agent.kickoff` gives a coroutine.
        return _awaited(visit, lambda: value) if inspect.iscoroutine(value) else _given(visit, value)

    async def call_async(wrapped: Callable[..., Any], instance: Any, args: Any, kwargs: Any) -> Any:
        visit = started(instance, args, kwargs)
        if visit is None:
            return await wrapped(*args, **kwargs)
        if isinstance(visit, Replace):
            return visit.result
        return await _awaited(visit, lambda: wrapped(*args, **kwargs))

    wrapt.wrap_function_wrapper(owner, name, call_async if inspect.iscoroutinefunction(original) else call)


async def _awaited(visit: Visit, start: Callable[[], Awaitable[Any]]) -> Any:
    try:
        with visit.span.active():
            value = await start()
    except BaseException as error:
        safely(visit.raised)(error)
        raise
    return _given(visit, value)


def _given(visit: Visit, value: Any) -> Any:
    outcome = safely(lambda: (visit.gave(value),))()
    return value if outcome is None else outcome[0]
