"""One call of a function that we wrap, followed until its work is done."""

import inspect
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from groundspan_adapters.recorder.safety import safely
from groundspan_adapters.recorder.spans import CURRENT, OpenSpan


class Visit:
    """Keeps `span` current while a call works, and ends it with the outcome.

    A returned coroutine or generator is followed. The span is then current only while that one's own
    code runs, never between two items. To read the outcome, pass `finish` or override `gave`.
    With `holds_run`, the run stays open until the work ends or is dropped.
    """

    def __init__(
        self, span: OpenSpan, finish: Callable[[Any], object] | None = None, *, holds_run: bool = False
    ) -> None:
        self.span = span
        self._innermost: OpenSpan | None = span
        self._hosts_innermost: object = None
        self._finish = finish
        self._release = span.recording.hold() if holds_run else None

    def gave(self, value: Any) -> Any:
        """Record the result. Returns what the caller should get."""
        if self._finish is None:
            return self.span.returned(value)
        self._finish(value)
        return value

    def raised(self, error: BaseException) -> None:
        """Record an exception, which then travels on. Override this where one means a pause."""
        self.span.fail(error)

    def entered(self, value: Any) -> None:
        """Under `patch_context`, is given the value of the block as it begins."""

    def yielded(self, item: Any) -> None:
        """Read one item of a followed generator, before its reader gets it."""

    def takes_over(self, value: Any) -> bool:
        """True if `value` is a framework's own stream, hooked here to call `complete` or `close` later."""
        return False

    def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with self.working():
            value = function(*args, **kwargs)
        return self._followed(value)

    async def call_async(self, function: Callable[..., Awaitable[Any]], /, *args: Any, **kwargs: Any) -> Any:
        with self.working():
            value = await function(*args, **kwargs)
        return self._followed(value)

    @contextmanager
    def working(self, *expected: type[BaseException]) -> Iterator[None]:
        """One stretch of the work. Any exception but the `expected` ones ends the visit."""
        token, leave = CURRENT.set(self._innermost), self.span.enter_mirror(self._hosts_innermost)
        try:
            yield
        except expected:
            raise
        except BaseException as error:
            self.stop(error)
            raise
        finally:
            # A generator may yield from inside another span's block, and must be back in it when it goes on.
            self._innermost, self._hosts_innermost = CURRENT.get(), leave()
            with suppress(ValueError):  # An abandoned generator is closed by another task.
                CURRENT.reset(token)

    def complete(self, value: Any) -> Any:
        """End the visit with a result. Returns what the caller should get."""
        try:
            outcome = safely(self._outcome)(value)
        except BaseException as error:  # The gate ends the run.
            self.stop(error)
            raise
        self.close()
        return value if outcome is None else outcome[0]

    def stop(self, error: BaseException) -> None:
        """End the visit with an exception. A reader that leaves early is no failure."""
        try:
            if not isinstance(error, GeneratorExit):
                safely(self.raised)(error)
        finally:
            self.close()

    def close(self) -> None:
        """End the visit with no result: half a sentence is no answer to judge."""
        self.span.end()
        if self._release:
            self._release()

    def close_with(self, holder: object) -> None:
        """Close the visit at the latest when `holder`, such as an unread stream, is garbage-collected."""
        weakref.finalize(holder, self.close).atexit = False

    def _outcome(self, value: Any) -> tuple[Any]:
        return (self.gave(value),)

    def _followed(self, value: Any) -> Any:
        follower: Any
        if inspect.iscoroutine(value):
            follower = self.call_async(lambda: value)
            weakref.finalize(follower, self._drop, value).atexit = False
        elif inspect.isgenerator(value):
            self.close_with(follower := self._iterated(value))
        elif inspect.isasyncgen(value):
            self.close_with(follower := relaying(lambda: (value, self))())
        else:
            return value if safely(self.takes_over)(value) else self.complete(value)
        return follower

    def _drop(self, work: Coroutine[Any, Any, Any]) -> None:
        """A coroutine that is dropped before its first step never reaches its own clean-up."""
        if inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
            work.close()
            self.close()

    def _iterated(self, items: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        given = _Given(self.span)
        advance: Callable[[Any], Any] = items.send
        sent: Any = None
        while True:
            try:
                with self.working(StopIteration):
                    item = advance(sent)
                    safely(self.yielded)(item)
            except StopIteration as stop:
                self.complete(given.whole() if stop.value is None else stop.value)
                return stop.value
            given.add(item)
            try:
                advance, sent = items.send, (yield item)
            except BaseException as thrown:
                advance, sent = items.throw, thrown


def relaying(
    start: Callable[..., tuple[AsyncGenerator[Any, Any], Visit | None]],
) -> Callable[..., AsyncGenerator[Any, Any]]:
    """An async generator function that relays the generator which `start` makes of its arguments.

    Async generators have no `yield from`, so one body serves both the wrapped and the returned kind.
    """

    async def relay(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        items, visit = start(*args, **kwargs)
        given = _Given(visit.span if visit else None)
        advance: Callable[[Any], Awaitable[Any]] = items.asend
        sent: Any = None
        while True:
            try:
                if visit is None:
                    item = await advance(sent)
                else:
                    with visit.working(StopAsyncIteration):
                        item = await advance(sent)
                        safely(visit.yielded)(item)
            except StopAsyncIteration:
                if visit:
                    visit.complete(given.whole())
                return
            given.add(item)
            try:
                advance, sent = items.asend, (yield item)
            except BaseException as thrown:
                advance, sent = items.athrow, thrown

    return relay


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
