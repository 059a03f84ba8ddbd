"""Copies of a run's spans in the host's own tracing, for a host that names its tracer provider."""

from collections.abc import Callable
from contextvars import Token
from functools import partial

from opentelemetry import context, trace

from groundspan_adapters.recorder.safety import report_once
from groundspan_core.span import STATUS_ERROR, Span


class Mirror:
    """A copy starts with its span, so that the host's spans nest under it.

    It gets its content and ends only once the run is over, when that content has been masked.
    """

    def __init__(self, provider: trace.TracerProvider) -> None:
        self._provider = provider
        self._copies: dict[str | None, trace.Span] = {}

    def start(self, span: Span) -> None:
        """The span takes its copy's ids, so that a verdict on it finds the one that the backend holds."""
        try:
            self._start(span)
        except Exception as error:  # Not `safely`, which would give the run a gap: its record is whole.
            report_once("mirroring spans", error)

    def _start(self, span: Span) -> None:
        parent = self._copies.get(span.parent_id) or trace.get_current_span()
        kind = trace.SpanKind(span.kind - 1)  # OTLP keeps 0 for "unspecified".
        copy = self._provider.get_tracer("groundspan").start_span(
            span.name, trace.set_span_in_context(parent), kind, span.attributes, start_time=span.start_ns
        )
        ids = copy.get_span_context()
        if ids.is_valid and ids.span_id != parent.get_span_context().span_id:  # A disabled SDK makes none.
            span.trace_id, span.span_id = (
                trace.format_trace_id(ids.trace_id),
                trace.format_span_id(ids.span_id),
            )
            self._copies[span.span_id] = copy

    def enter(self, span: Span, inside: trace.Span | None = None) -> Callable[[], trace.Span]:
        """Makes the copy current, or the span `inside` it at which a generator stopped.

        Gives the function that undoes this, which tells what was current by then.
        """
        current = inside or self._copies.get(span.span_id) or trace.get_current_span()
        return partial(_leave, context.attach(trace.set_span_in_context(current)))

    def finish(self, spans: list[Span]) -> None:
        for span in reversed(spans):
            if copy := self._copies.pop(span.span_id, None):
                copy.set_attributes(span.attributes)
                if span.status == STATUS_ERROR:
                    copy.set_status(trace.StatusCode.ERROR, span.status_message or None)
                copy.end(span.end_ns)


def _leave(token: Token[context.Context]) -> trace.Span:
    current = trace.get_current_span()
    context.detach(token)
    return current
