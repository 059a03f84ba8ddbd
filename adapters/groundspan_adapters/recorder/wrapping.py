"""A span around each call of a user's function or a framework's method, of whatever kind."""

import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator
from contextlib import asynccontextmanager, nullcontext
from functools import wraps
from typing import Any, TypeVar, cast

import wrapt

from groundspan_adapters.recorder.safety import safely
from groundspan_adapters.recorder.spans import OpenSpan, current_span, unrecorded
from groundspan_adapters.recorder.wrapped_call import Visit, relaying
from groundspan_core.attributes import GATE_ACTION
from groundspan_core.gate import EnforcementError, Replace

F = TypeVar("F", bound=Callable[..., Any])

Opening = Visit | OpenSpan | Replace | None
"""What becomes of a call: it is recorded, answered without running, or left alone."""

Opener = Callable[[tuple[Any, ...], dict[str, Any]], Opening]
"""Is given a call's positional and keyword arguments."""

Begin = Callable[[Any, dict[str, Any]], Opening]
"""Is given the instance, and the arguments by name. Any that only `*args` takes are under "*"."""


def spanning(function: F, open_span: Opener) -> F:
    """Wrap a function as one of the same kind, which gives and raises what the original does."""
    opened = _guarded(open_span)

    def call(*args: Any, **kwargs: Any) -> Any:
        return _call(opened(args, kwargs), function, args, kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await _call_async(opened(args, kwargs), function, args, kwargs)

    def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        items = call(*args, **kwargs)
        return (yield from items if inspect.isgenerator(items) else _as_items(items))

    def start(*args: Any, **kwargs: Any) -> tuple[AsyncGenerator[Any, Any], Visit | None]:
        opening = opened(args, kwargs)
        if opening is None:
            return function(*args, **kwargs), None
        if isinstance(opening, Replace):
            return _each_of(opening.result), None
        visit = _as_visit(opening)
        with visit.working():
            return function(*args, **kwargs), visit

    if inspect.isasyncgenfunction(function):
        wrapper: Callable[..., Any] = relaying(start)
    elif inspect.iscoroutinefunction(function):
        wrapper = call_async
    else:
        wrapper = generate if inspect.isgeneratorfunction(function) else call
    return cast(F, wraps(function)(wrapper))


def in_run(_instance: object = None) -> bool:
    return current_span() is not None


def patch(
    owner: Any, name: str, begin: Begin, *, when: Callable[[Any], object] = in_run, overrides: bool = False
) -> None:
    """Wrap a class's method or a module's function. Unless `when(instance)` holds, a call goes through.

    With `overrides`, each subclass's own version is wrapped too, also in classes defined later. One that
    calls its base's then begins twice.
    """
    if overrides:
        each_subclass(owner, lambda cls: patch(cls, name, begin, when=when) if name in vars(cls) else None)
        return
    original = getattr(owner, name)
    opened = _opener(original, begin, when)

    def call(wrapped: Callable[..., Any], instance: Any, args: Any, kwargs: Any) -> Any:
        return _call(opened(instance, args, kwargs), wrapped, args, kwargs)

    async def call_async(wrapped: Callable[..., Any], instance: Any, args: Any, kwargs: Any) -> Any:
        return await _call_async(opened(instance, args, kwargs), wrapped, args, kwargs)

    wrapt.wrap_function_wrapper(owner, name, call_async if inspect.iscoroutinefunction(original) else call)


def patch_context(owner: Any, name: str, begin: Begin, *, when: Callable[[Any], object] = in_run) -> None:
    """Like `patch`, for a method that gives an async context manager.

    The span is current throughout the block. The visit's result is the value that was entered.
    """
    opened = _opener(getattr(owner, name), begin, when)

    @asynccontextmanager
    async def entered(manager: Any, instance: Any, args: Any, kwargs: Any) -> AsyncIterator[Any]:
        opening = opened(instance, args, kwargs)
        visit = _as_visit(opening) if isinstance(opening, Visit | OpenSpan) else None
        with visit.working() if visit else nullcontext():
            async with manager as value:
                if visit:
                    safely(visit.entered)(value)
                yield value
        if visit:
            visit.complete(value)

    def call(wrapped: Callable[..., Any], instance: Any, args: Any, kwargs: Any) -> Any:
        manager = wrapped(*args, **kwargs)
        return entered(manager, instance, args, kwargs) if when(instance) else manager

    wrapt.wrap_function_wrapper(owner, name, call)


def leave_unrecorded(owner: Any, name: str) -> None:
    """Wrap a method, sync or async, that does a framework's housekeeping, so that it runs `unrecorded`."""

    def call(wrapped: Callable[..., Any], _instance: Any, args: Any, kwargs: Any) -> Any:
        with unrecorded():
            return wrapped(*args, **kwargs)

    async def call_async(wrapped: Callable[..., Any], _instance: Any, args: Any, kwargs: Any) -> Any:
        with unrecorded():
            return await wrapped(*args, **kwargs)

    is_async = inspect.iscoroutinefunction(getattr(owner, name))
    wrapt.wrap_function_wrapper(owner, name, call_async if is_async else call)


def each_subclass(base: Any, act: Callable[[type], object]) -> None:
    """Call `act` once with a class and with each of its subclasses, also those defined later."""
    waiting, seen = [base], set()
    while waiting:
        if (cls := waiting.pop()) not in seen:
            seen.add(cls)
            safely(act)(cls)
            waiting += type.__subclasses__(cls)
    original = vars(base).get("__init_subclass__")

    def init_subclass(cls: type, /, **kwargs: Any) -> None:
        (original.__get__(None, cls) if original else super(base, cls).__init_subclass__)(**kwargs)
        safely(act)(cls)

    base.__init_subclass__ = classmethod(init_subclass)


def when_imported(module: str, hook: Callable[[Any], object]) -> None:
    """Give `hook` a module once it is imported, now or later. This doesn't import it."""
    register: Callable[..., None] = wrapt.register_post_import_hook
    register(safely(hook), module)


def _opener(
    original: Callable[..., Any], begin: Begin, when: Callable[[Any], object]
) -> Callable[[Any, tuple[Any, ...], dict[str, Any]], Opening]:
    parameters = inspect.signature(original).parameters.values()
    positional = (each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD)
    names = [name for name in positional if name.strip("_") != "self"]

    @_guarded
    @wraps(begin)
    def opened(instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Opening:
        if not when(instance):
            return None
        unnamed = {"*": args[len(names) :]} if len(args) > len(names) else {}
        return begin(instance, dict(zip(names, args, strict=False)) | unnamed | kwargs)

    return opened


def _guarded(open_span: Callable[..., Opening]) -> Callable[..., Opening]:
    """After a failure of ours the call goes ahead unrecorded, unless the gate had already refused it."""

    @wraps(open_span)
    def opened(*args: Any) -> Opening:
        parent = current_span()
        spans = parent.recording.spans if parent else []
        known = len(spans)
        try:
            return open_span(*args)
        except Exception as error:
            if any(span.attributes.get(GATE_ACTION) == "block" for span in spans[known:]):
                raise EnforcementError(f"a call was refused, and the model can't be told: {error}") from error
            raise

    return safely(opened)


def _call(opening: Opening, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    if opening is None:
        return function(*args, **kwargs)
    if isinstance(opening, Replace):
        return opening.result
    return _as_visit(opening).call(function, *args, **kwargs)


async def _call_async(opening: Opening, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    if opening is None:
        return await function(*args, **kwargs)
    if isinstance(opening, Replace):
        return opening.result
    return await _as_visit(opening).call_async(function, *args, **kwargs)


def _as_visit(opening: Visit | OpenSpan) -> Visit:
    return opening if isinstance(opening, Visit) else Visit(opening)


def _as_items(result: Any) -> list[Any]:
    return result if isinstance(result, list) else [result]


async def _each_of(result: Any) -> AsyncGenerator[Any, Any]:
    for item in _as_items(result):
        yield item
