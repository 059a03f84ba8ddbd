"""A span that is still open, and which one is current."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from groundspan_adapters.recorder.content import as_text, describe_error
from groundspan_adapters.recorder.recording import Recording, new_id
from groundspan_adapters.recorder.safety import ON_FAILURE, safely
from groundspan_core import attributes as ours
from groundspan_core.gate import ListeningGate, News, ToolGate
from groundspan_core.span import STATUS_ERROR, Span

if TYPE_CHECKING:
    from groundspan_core.trajectory import GapKind

KIND_INTERNAL, KIND_CLIENT = 1, 3

# Without a mirror our spans never become OpenTelemetry's current span. The host's own spans then keep their
# parents and their sampling decision, and its backend gets no span whose parent it lacks.
CURRENT: ContextVar["OpenSpan | None"] = ContextVar("groundspan.span", default=None)


def current_span() -> "OpenSpan | None":
    """The innermost active span, or None outside an observed run, where every hook must be inert."""
    span = CURRENT.get()
    return None if span is None or span.recording.is_over else span


def _note_failure(cause: str) -> None:
    """What a hook failed to read is missing from the run, and must not count against the agent."""
    if span := current_span():
        message = f"groundspan could not record part of this run ({cause})"
        span.recording.gap("missing_spans", message, "run `groundspan doctor`")


ON_FAILURE.append(_note_failure)


@contextmanager
def unrecorded() -> Iterator[None]:
    """Suspend recording, for a framework's own housekeeping. Calls in the block don't meet the gate."""
    token = CURRENT.set(None)
    try:
        yield
    finally:
        CURRENT.reset(token)


def _nothing() -> None:
    pass


class OpenSpan:
    """A span that has started. It ends once: later calls to end it are ignored.

    `at` is a time in nanoseconds, for events that a framework delivers late. It defaults to now.
    """

    def __init__(
        self,
        parent: "OpenSpan | Recording",
        name: str,
        attributes: dict[str, Any],
        *,
        kind: int = KIND_INTERNAL,
        at: int | None = None,
    ) -> None:
        self.parent = parent if isinstance(parent, OpenSpan) else None
        self.recording: Recording = parent.recording if isinstance(parent, OpenSpan) else parent
        self.agent: str | None = self.parent.agent if self.parent else None
        self.gate: ToolGate | None = (self.parent or self.recording).gate
        self.in_call: bool = self.parent is not None and self.parent.in_call
        """Whether it is a tool call or retrieval, or lies inside one."""
        self.span: Span = Span(
            trace_id=self.recording.trace_id,
            span_id=new_id(8),
            parent_id=self.parent.span.span_id if self.parent else None,
            name=as_text(name),
            start_ns=at or time.time_ns(),
            attributes={key: value for key, value in attributes.items() if value is not None},
            kind=kind,
            scope="groundspan",
        )
        if self.recording.mirror:
            self.recording.mirror.start(self.span)
            self.recording.trace_id = self.span.trace_id
        self.recording.spans.append(self.span)

    @property
    def is_open(self) -> bool:
        return not self.span.end_ns

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this the current span. Don't yield or hand over to another task inside the block."""
        token, leave = CURRENT.set(self), self.enter_mirror()
        try:
            yield
        finally:
            leave()
            CURRENT.reset(token)

    def enter_mirror(self, inside: Any = None) -> Callable[[], Any]:
        """See `Mirror.enter`. With no mirror it does nothing."""
        mirror = self.recording.mirror
        return mirror.enter(self.span, inside) if mirror else _nothing

    def tell_gate(self, news: News) -> None:
        if self.gate and isinstance(self.gate, ListeningGate):
            safely(self.gate.hear)(news)

    def set(self, key: str, value: str | int | float | bool | None) -> None:
        if value is not None:
            self.span.attributes[key] = value

    def set_content(self, key: str, value: object) -> None:
        """Set an attribute that is left out when content capture is off."""
        if self.recording.captures_content:
            self.span.attributes[key] = as_text(value)

    def gap(self, kind: "GapKind", message: str, remedy: str | None = None) -> None:
        """Declare that from this span on something can't be seen, so that it is unknown rather than wrong."""
        self.set(ours.GAP_KIND, kind)
        self.set(ours.GAP_MESSAGE, message)
        self.set(ours.GAP_REMEDY, remedy)

    def end(self, *, at: int | None = None) -> None:
        if self.is_open:
            self.span.end_ns = max(at or time.time_ns(), self.span.start_ns)

    def returned(self, value: Any) -> Any:
        """End the span of a Python function that gave `value`. Returns what its caller should get."""
        self.end()
        return value

    def fail(self, error: BaseException | str, *, at: int | None = None) -> None:
        if self.is_open:
            self.span.status = STATUS_ERROR
            self.set("error.type", "_OTHER" if isinstance(error, str) else type(error).__qualname__)
            if self.recording.captures_content:
                self.span.status_message = as_text(error) if isinstance(error, str) else describe_error(error)
            self.end(at=at)

    def pause(self, *, at: int | None = None) -> None:
        """End the span because the run waits for a person. A pause is no failure."""
        if self.is_open:
            self.set(ours.PAUSED, True)
            self.recording.spans[0].attributes[ours.PAUSED] = True
            self.end(at=at)
