"""Keeps a span open for as long as the coroutine or stream that a framework method returned."""

import inspect
import weakref
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from agent_framework import ResponseStream

from groundspan_adapters.recorder import OpenSpan, safely


class Follower:
    """Makes `span` current while the work runs, and gives `finish` its final result.

    With `holds_run`, the run stays open until the work ends or is dropped.
    """

    def __init__(self, span: OpenSpan, finish: Callable[[Any], object], *, holds_run: bool = False) -> None:
        self._span = span
        self._finish = finish
        self._release = span.recording.hold() if holds_run else None
        self._is_read_out = False

    def call(self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with self._working():
            value = method(*args, **kwargs)
        return self._follow(value)

    def _follow(self, value: Any) -> Any:
        if isinstance(value, ResponseStream):
            safely(self._watch)(value)
        elif inspect.iscoroutine(value):
            follower = self._await(value)
            weakref.finalize(follower, self._drop, value).atexit = False
            return follower
        else:
            self._complete(value)
        return value

    async def _await(self, work: Coroutine[Any, Any, Any]) -> Any:
        with self._working():
            value = await work
        return self._follow(value)

    def _watch(self, stream: ResponseStream[Any, Any]) -> None:
        """Hooks go on the stream itself, since a workflow knows its active run by that object."""
        weakref.finalize(stream, self._end).atexit = False
        stream.with_pull_context_manager(self._working)
        stream.with_cleanup_hook(self._on_cleanup)
        stream.with_result_hook(self._on_result)

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with self._span.active():
                yield
        except StopAsyncIteration:
            self._is_read_out = True
            raise
        except BaseException as error:
            if not isinstance(error, GeneratorExit):
                safely(self._span.fail)(error)
            self._end()
            raise

    def _on_cleanup(self) -> None:
        if not self._is_read_out:
            self._end()

    def _on_result(self, result: Any) -> None:
        # A stream that was closed early has a result too, but half a sentence is no answer to judge.
        if self._is_read_out:
            self._complete(result)

    def _complete(self, result: Any) -> None:
        if self._span.is_open:
            safely(self._finish)(result)
        self._end()

    def _drop(self, work: Coroutine[Any, Any, Any]) -> None:
        """A coroutine that is dropped before its first step never reaches its own clean-up."""
        if inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
            work.close()
            self._end()

    def _end(self) -> None:
        self._span.end()
        if self._release:
            self._release()
