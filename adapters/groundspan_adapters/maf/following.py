"""Keeps a span open for as long as the stream that a framework method returned."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from agent_framework import ResponseStream

from groundspan_adapters.recorder import Visit


class Follower(Visit):
    _is_read_out = False

    def takes_over(self, value: Any) -> bool:
        """Hooks go on the stream itself, since a workflow knows its active run by that object."""
        if not isinstance(value, ResponseStream):
            return False
        self.close_with(value)
        value.with_pull_context_manager(self._pulling)
        value.with_cleanup_hook(self._on_cleanup)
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
