"""Keeps a span open for as long as the stream that a framework method returned."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from agent_framework import ResponseStream

from groundspan_adapters.recorder import Visit

OWN_HOOK_SINCE = "1.10"
"""From this version on, a stream surely has `with_pull_context_manager`. Before it, `pull` stands in."""

_FOLLOWERS = "_groundspan_followers"


async def pull(step: Callable[..., Awaitable[Any]], stream: Any, args: Any, kwargs: Any) -> Any:
    with ExitStack() as contexts:
        for follower in getattr(stream, _FOLLOWERS, ()):
            contexts.enter_context(follower.working(StopAsyncIteration))
        return await step(*args, **kwargs)


class Follower(Visit):
    _is_read_out = False

    def takes_over(self, value: Any) -> bool:
        """Hooks go on the stream itself, since a workflow knows its active run by that object."""
        if not isinstance(value, ResponseStream):
            return False
        self.close_with(value)
        if hasattr(value, "with_pull_context_manager"):
            value.with_pull_context_manager(self._pulling)
            value.with_cleanup_hook(self._on_cleanup)
        else:
            setattr(value, _FOLLOWERS, (self, *getattr(value, _FOLLOWERS, ())))
            self._is_read_out = True  # Such a stream can't be closed early.
        value.with_result_hook(self._on_result)
        return True

    @contextmanager
    def _pulling(self) -> Iterator[None]:
        try:
            with self.working(StopAsyncIteration):
                yield
        except StopAsyncIteration:
            self._is_read_out = True
            raise

    def _on_cleanup(self) -> None:
        if not self._is_read_out:
            self.close()

    def _on_result(self, result: Any) -> None:
        # A stream that was closed early has a result too, but half a sentence is no answer to judge.
        if self._is_read_out and self.span.is_open:
            self.complete(result)
