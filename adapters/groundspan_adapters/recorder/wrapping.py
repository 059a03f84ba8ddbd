"""A span around each call of a function, whether it is sync, async or a generator."""

import inspect
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from functools import wraps
from typing import Any, TypeVar, cast

from groundspan_adapters.recorder.safety import safely
from groundspan_adapters.recorder.spans import OpenSpan
from groundspan_core.gate import Replace

F = TypeVar("F", bound=Callable[..., Any])

Opener = Callable[[tuple[Any, ...], dict[str, Any]], OpenSpan | Replace | None]
"""Given a call's arguments: its span, a result to give without calling, or None to record nothing."""


def spanning(function: F, open_span: Opener) -> F:
    """Wrap a function as one of the same kind, which gives and raises what the original does.

    The span is current only while the function's own code runs, never between two items of a
    generator. A plain function that returns a coroutine or a generator is followed into it.
    """
    opened = safely(open_span)

    def call(*args: Any, **kwargs: Any) -> Any:
        span = opened(args, kwargs)
        if span is None:
            return function(*args, **kwargs)
        if isinstance(span, Replace):
            return span.result
        try:
            with span.active():
                value = function(*args, **kwargs)
        except BaseException as error:
            safely(span.fail)(error)
            raise
        return _followed(value, span)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        span = opened(args, kwargs)
        if span is None:
            return await function(*args, **kwargs)
        if isinstance(span, Replace):
            return span.result
        return await _awaited(lambda: function(*args, **kwargs), span)

    def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        items = call(*args, **kwargs)
        return (yield from items if inspect.isgenerator(items) else _as_items(items))

    if inspect.isasyncgenfunction(function):
        wrapper: Callable[..., Any] = _async_generator(lambda args, kwargs: (opened(args, kwargs), function))
    elif inspect.iscoroutinefunction(function):
        wrapper = call_async
    else:
        wrapper = generate if inspect.isgeneratorfunction(function) else call
    return cast(F, wraps(function)(wrapper))


def _followed(value: Any, span: OpenSpan) -> Any:
    follower: Any
    if inspect.iscoroutine(value):
        follower = _awaited(lambda: value, span)
    elif inspect.isgenerator(value):
        follower = _iterated(value, span)
    elif inspect.isasyncgen(value):
        follower = _async_generator(lambda _args, _kwargs: (span, lambda: value))()
    else:
        return _ended(span, value)
    # One that is dropped before its first step never reaches its own clean-up.
    weakref.finalize(follower, span.end).atexit = False
    return follower


def _ended(span: OpenSpan, value: Any) -> Any:
    outcome = safely(lambda: (span.returned(value),))()
    return value if outcome is None else outcome[0]


async def _awaited(start: Callable[[], Awaitable[Any]], span: OpenSpan) -> Any:
    try:
        with span.active():
            value = await start()
    except BaseException as error:
        safely(span.fail)(error)
        raise
    return _followed(value, span)


def _iterated(items: Generator[Any, Any, Any], span: OpenSpan) -> Generator[Any, Any, Any]:
    given = _Given(span)
    advance: Callable[[Any], Any] = items.send
    sent: Any = None
    while True:
        try:
            with span.active():
                item = advance(sent)
        except StopIteration as stop:
            _ended(span, given.whole() if stop.value is None else stop.value)
            return stop.value
        except BaseException as error:
            given.stop(error)
            raise
        given.add(item)
        try:
            advance, sent = items.send, (yield item)
        except BaseException as thrown:
            advance, sent = items.throw, thrown


def _async_generator(
    start: Callable[[tuple[Any, ...], dict[str, Any]], tuple[OpenSpan | Replace | None, Callable[..., Any]]],
) -> Callable[..., AsyncGenerator[Any, Any]]:
    """Async generators have no `yield from`, so one body serves both the wrapped and the returned kind."""

    async def generate(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        span, function = start(args, kwargs)
        if isinstance(span, Replace):
            for item in _as_items(span.result):
                yield item
            return
        given = _Given(span)
        try:
            items = function(*args, **kwargs)
            advance, sent = items.asend, None
            while True:
                if span is None:
                    item = await advance(sent)
                else:
                    with span.active():
                        item = await advance(sent)
                given.add(item)
                try:
                    advance, sent = items.asend, (yield item)
                except BaseException as thrown:
                    advance, sent = items.athrow, thrown
        except StopAsyncIteration:
            given.stop(None)
        except BaseException as error:
            given.stop(error)
            raise

    return generate


def _as_items(result: Any) -> list[Any]:
    return result if isinstance(result, list) else [result]


class _Given:
    """What a generator has yielded, which stands for its result."""

    def __init__(self, span: OpenSpan | None) -> None:
        self._span = span
        self._items: list[Any] = []

    def add(self, item: Any) -> None:
        # A framework's stream of states can be long, and its model calls already hold the answer.
        if self._span and (isinstance(item, str) or not self._span.recording.has_model_calls):
            self._items.append(item)

    def whole(self) -> Any:
        if all(isinstance(item, str) for item in self._items):
            return "".join(self._items) or None
        return self._items

    def stop(self, error: BaseException | None) -> None:
        if self._span is None:
            return
        if error is None:
            _ended(self._span, self.whole())
        elif isinstance(error, GeneratorExit):
            # The reader left early. Half a sentence is no answer to judge.
            self._span.end()
        else:
            safely(self._span.fail)(error)
