"""One observed run while it is being recorded."""

import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from groundspan_adapters.recorder.mirror import Mirror
from groundspan_adapters.recorder.safety import safely
from groundspan_core import attributes as ours
from groundspan_core.gate import ToolGate
from groundspan_core.span import STATUS_ERROR, Span

if TYPE_CHECKING:
    from groundspan_core.trajectory import GapKind

T = TypeVar("T")

_OUTPUT = "gen_ai.output.messages"
_ABANDONED = {
    _OUTPUT: "[]",
    ours.GAP_KIND: "incomplete",
    ours.GAP_MESSAGE: "the model's reply was not read to its end, as when a client disconnects",
    ours.GAP_REMEDY: "",
}


def new_id(size: int) -> str:
    # Not `random`: that would move the host's seeded generator, and repeat ids after each reseeding.
    return os.urandom(size).hex()


class Recording:
    """The spans of one run, its gate, and whatever the adapters keep for it."""

    def __init__(
        self,
        on_over: Callable[["Recording"], object],
        *,
        trace_id: str | None = None,
        gate: ToolGate | None = None,
        captures_content: bool = True,
        mirror: Mirror | None = None,
    ) -> None:
        self.run_id = new_id(16)
        self.trace_id = trace_id or self.run_id
        self.gate = gate
        self.mirror = mirror
        self.captures_content = captures_content
        self.spans: list[Span] = []
        """In the order they started, so the run's own span is first."""
        self.has_model_calls = False
        self.is_over = False
        self._on_over = on_over
        self._holds = 0
        self._lock = threading.RLock()
        self._states: dict[Callable[..., Any], Any] = {}
        self._finishers: list[Callable[[], object]] = []

    def state(self, factory: Callable[["Recording"], T]) -> T:
        """An adapter's own object for this run, made on first use."""
        with self._lock:
            if factory not in self._states:
                self._states[factory] = factory(self)
            state: T = self._states[factory]
            return state

    @property
    def is_streaming(self) -> bool:
        """Whether anything but its own span holds the run open."""
        return self._holds > 1

    def hold(self) -> Callable[[], None]:
        """Keep the run open, as for a stream that outlives the decorated call. Returns the release."""
        with self._lock:
            self._holds += 1
        once = threading.Lock()

        def release() -> None:
            if once.acquire(blocking=False):
                with self._lock:
                    self._holds -= 1
                    last = self._holds == 0
                if last:
                    self.end()

        return release

    def end(self) -> None:
        """Hand the run on, whatever still holds it."""
        with self._lock:
            was_over, self.is_over = self.is_over, True
        if not was_over:
            safely(self._on_over)(self)

    def before_reading(self, finisher: Callable[[], object]) -> None:
        """Have `finisher` called off the agent's thread once the run is over. It may wait and add spans."""
        self._finishers.append(finisher)

    def collect(self) -> list[Span]:
        """The finished spans. One that never ended is closed with the run."""
        while self._finishers:
            safely(self._finishers.pop(0))()
        spans = list(self.spans)
        last = max(span.end_ns for span in spans) if spans[0].end_ns else time.time_ns()
        for span in spans:
            span.end_ns = span.end_ns or max(last, span.start_ns)
            if self.captures_content and _was_abandoned(span):
                span.attributes |= _ABANDONED
        spans[0].end_ns = max(span.end_ns for span in spans)
        return spans

    def discard(self) -> None:
        """Free the content now. A recording is full of cycles, and the collector may be long in coming."""
        del self.spans[1:]
        self._states.clear()
        self._finishers.clear()

    def gap(self, kind: "GapKind", message: str, remedy: str | None) -> None:
        """Declare a gap that may lie anywhere in the run. Of several, the first that hides most stays."""
        attributes = self.spans[0].attributes
        if ours.GAP_KIND not in attributes or kind == "no_content" != attributes[ours.GAP_KIND]:
            attributes |= {ours.GAP_KIND: kind, ours.GAP_MESSAGE: message, ours.GAP_REMEDY: remedy or ""}

    def set_conversation(self, conversation_id: str) -> None:
        """Name the run's conversation, unless the user's label or an outer agent already has."""
        self.spans[0].attributes.setdefault("gen_ai.conversation.id", conversation_id)

    def resume(self) -> None:
        """The run goes on after a pause, so it no longer waits. The calls that waited stay marked."""
        self.spans[0].attributes.pop(ours.PAUSED, None)


def _was_abandoned(span: Span) -> bool:
    is_request = span.attributes.get("gen_ai.operation.name") == "chat"
    return is_request and _OUTPUT not in span.attributes and span.status != STATUS_ERROR
